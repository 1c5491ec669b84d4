//! Results worked out from the documentation, which hold the reference to account as well.

use ecs_kernels::{self as kernels, BACKEND, Backend, Comparison, Q15};

use crate::inputs::Number;
use crate::{Failure, Outcome, ensure};

/// Long enough for each back end's vectors, and odd for its tail.
const LEN: usize = 37;
const NAN: f32 = f32::NAN;

pub fn run(report: &mut dyn FnMut(Outcome)) {
    for (kernel, format, result) in [
        ("add", Q15::NAME, add_q15()),
        ("integrate", Q15::NAME, integrate_q15()),
        ("integrate", f32::NAME, integrate_f32()),
        ("clamp", f32::NAME, clamp_f32()),
        ("compare", f32::NAME, compare_f32()),
        ("normalize_multiply", f32::NAME, normalize_multiply()),
    ] {
        report(Outcome {
            check: "literals",
            kernel,
            format,
            result,
        });
    }
}

fn expect<T: Number>(row: usize, is_ok: bool, found: &[T], expected: T) -> Result<(), Failure> {
    let is_right = found.iter().all(|value| value.bits() == expected.bits());
    ensure(is_ok && is_right, "not the value in this row", LEN, row)
}

fn add_q15() -> Result<(), Failure> {
    let rows = [[100, -300, -200], [32767, 1, 32767], [-32768, -1, -32768]];
    for (row, bits) in rows.into_iter().enumerate() {
        let [value, addend, expected] = bits.map(Q15::from_bits);
        let mut values = [value; LEN];
        let result = kernels::add(&mut values, &[addend; LEN], None);
        expect(row, result.is_ok(), &values, expected)?;
    }
    Ok(())
}

fn integrate_q15() -> Result<(), Failure> {
    let rows = [
        [0x1000, 0x4000, 0x4000, 0x3000],
        // Ties go up, and anything less than a tie goes nowhere.
        [0, 1, 0x4000, 1],
        [0, -1, 0x4000, 0],
        [0, 1, 0x3fff, 0],
        [0, -1, 0x4001, -1],
        // -1 × -1 is exactly 1, until the sum saturates.
        [-32768, -32768, -32768, 0],
        [0, -32768, -32768, 32767],
        [-32000, 32767, -32768, -32768],
    ];
    for (row, bits) in rows.into_iter().enumerate() {
        let [value, rate, dt, expected] = bits.map(Q15::from_bits);
        let mut values = [value; LEN];
        let result = kernels::integrate(&mut values, &[rate; LEN], dt, None);
        expect(row, result.is_ok(), &values, expected)?;
    }
    Ok(())
}

fn integrate_f32() -> Result<(), Failure> {
    let subnormal = f32::MIN_POSITIVE / 2.0;
    let flushed = if BACKEND == Backend::Helium {
        0.0
    } else {
        subnormal
    };
    let rows = [
        [1.0, -3.0, 0.5, -0.5],
        // 4097² is 2²⁴ + 8193, whose last bit is rounded off. Fused, the result would be 8193.
        [-16_777_216.0, 4097.0, 4097.0, 8192.0],
        [0.0, f32::MIN_POSITIVE, 0.5, flushed],
    ];
    for (row, [value, rate, dt, expected]) in rows.into_iter().enumerate() {
        let mut values = [value; LEN];
        let result = kernels::integrate(&mut values, &[rate; LEN], dt, None);
        expect(row, result.is_ok(), &values, expected)?;
    }
    Ok(())
}

fn clamp_f32() -> Result<(), Failure> {
    let rows = [
        [-5.0, -1.0, 1.0, -1.0],
        [5.0, -1.0, 1.0, 1.0],
        [0.0, 2.0, 1.0, 1.0],
        [NAN, -1.0, 1.0, NAN],
        [5.0, NAN, 1.0, 1.0],
        [5.0, -1.0, NAN, 5.0],
        [-0.0, 0.0, 0.0, -0.0],
    ];
    for (row, [value, min, max, expected]) in rows.into_iter().enumerate() {
        let mut values = [value; LEN];
        let result = kernels::clamp(&mut values, min, max, None);
        expect(row, result.is_ok(), &values, expected)?;
    }
    Ok(())
}

fn compare_f32() -> Result<(), Failure> {
    // The fifth value is masked off, and the sixth bit is past the end.
    let (values, mask) = ([-1.0, -0.0, 1.0, NAN, 0.0], [0b10_1111]);
    let rows = [
        (Comparison::Less, 0b11_0001),
        (Comparison::LessOrEqual, 0b11_0011),
        (Comparison::Greater, 0b11_0100),
        (Comparison::GreaterOrEqual, 0b11_0110),
        (Comparison::Equal, 0b11_0010),
        (Comparison::NotEqual, 0b11_1101),
    ];
    for (row, (comparison, expected)) in rows.into_iter().enumerate() {
        let mut out = [0b11_1010];
        let result = kernels::compare(&values, comparison, 0.0, Some(&mask), &mut out);
        ensure(
            result.is_ok() && out == [expected],
            "not the bits in this row",
            values.len(),
            row,
        )?;
    }
    Ok(())
}

fn normalize_multiply() -> Result<(), Failure> {
    // (i + j + k + 1) / 2 times (i + 2j + 4k + 8).
    let mut q = [[4.0; LEN]; 4];
    let r = [1.0, 2.0, 4.0, 8.0].map(|field| [field; LEN]);
    let (written, read) = (
        q.each_mut().map(|f| &mut f[..]),
        r.each_ref().map(|f| &f[..]),
    );
    let result = kernels::normalize_multiply(written, read, None);
    for (field, expected) in [5.5, 3.5, 6.5, 0.5].into_iter().enumerate() {
        expect(field, result.is_ok(), &q[field], expected)?;
    }
    Ok(())
}
