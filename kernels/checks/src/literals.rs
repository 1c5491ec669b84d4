//! Results worked out from the documentation, which hold the reference to account as well.

use crate::Failure;
use crate::batch::Batch;
use crate::case::Case;
use crate::format::Format;
use crate::reference::FLUSHES;

const NAN: f32 = f32::NAN;
const MIN: f32 = -32768.0;
const MAX: f32 = 32767.0;
const HALF: f32 = 16384.0;
const SUBNORMAL: f32 = if FLUSHES {
    0.0
} else {
    f32::MIN_POSITIVE / 2.0
};

/// A kernel, its format, its columns and uniforms, and its first columns afterwards.
/// Fixed point is in steps.
type Literal = (&'static str, &'static str, &'static [f32], &'static [f32]);

#[rustfmt::skip]
pub const LITERALS: &[Literal] = &[
    ("add", "Q15", &[100.0, -300.0], &[-200.0]),
    ("add", "Q15", &[MAX, 1.0], &[MAX]),
    ("add", "Q15", &[MIN, -1.0], &[MIN]),
    ("subtract", "u8", &[10.0, 50.0], &[0.0]),
    ("abs", "Q7", &[-128.0], &[127.0]),
    ("multiply", "u8", &[1.0, 127.0], &[0.0]),
    ("multiply", "u8", &[1.0, 128.0], &[1.0]),
    ("scale", "Px", &[7680.0, 24576.0], &[5760.0]),
    // Ties go up, and anything less than a tie goes nowhere.
    ("integrate", "Q15", &[0.0, 1.0, HALF], &[1.0]),
    ("integrate", "Q15", &[0.0, -1.0, HALF], &[0.0]),
    ("integrate", "Q15", &[0.0, 1.0, HALF - 1.0], &[0.0]),
    ("integrate", "Q15", &[0.0, -1.0, HALF + 1.0], &[-1.0]),
    // -1 × -1 is exactly 1, until the sum saturates.
    ("integrate", "Q15", &[MIN, MIN, MIN], &[0.0]),
    ("integrate", "Q15", &[0.0, MIN, MIN], &[MAX]),
    // 4097² is 2²⁴ + 8193, whose last bit is rounded off. Fused, the result would be 8193.
    ("integrate", "f32", &[-16_777_216.0, 4097.0, 4097.0], &[8192.0]),
    ("integrate", "f32", &[0.0, f32::MIN_POSITIVE, 0.5], &[SUBNORMAL]),
    ("lerp", "Q15", &[MIN, MAX, HALF], &[0.0]),
    ("lerp", "Q15", &[5.0, MAX, -HALF], &[5.0]),
    ("lerp", "u8", &[200.0, 10.0, 255.0], &[10.0]),
    ("clamp", "f32", &[0.0, 2.0, 1.0], &[1.0]),
    ("clamp", "f32", &[NAN, -1.0, 1.0], &[NAN]),
    ("clamp", "f32", &[5.0, NAN, 1.0], &[1.0]),
    ("clamp", "f32", &[5.0, -1.0, NAN], &[5.0]),
    ("clamp", "f32", &[-0.0, 0.0, 0.0], &[-0.0]),
    ("convert", "Px, f32", &[9.0, 2.5 / 32.0], &[2.0]),
    ("convert", "Px, f32", &[9.0, 3.5 / 32.0], &[4.0]),
    ("convert", "Px, f32", &[9.0, NAN], &[0.0]),
    ("convert", "Q7, Q15", &[9.0, -384.0], &[-1.0]),
    ("convert", "Q15, u8", &[9.0, 128.0], &[16448.0]),
    ("convert", "u8, Q15", &[9.0, HALF], &[128.0]),
    ("convert", "f32, u8", &[9.0, 255.0], &[1.0]),
    ("wrap", "Q15", &[MAX, MIN, MAX], &[MIN]),
    ("bounce", "Px", &[11.0, 3.0, 0.0, 10.0, HALF], &[10.0, -2.0]),
    // Each product is half a step, and only their sum is rounded.
    ("dot", "Q15, 2", &[9.0, 1.0, 1.0, HALF, HALF], &[1.0]),
    ("length", "Px, 2", &[9.0, 2.0, 3.0], &[4.0]),
    ("length", "Px, 3", &[9.0, 2.0, 2.0, 2.0], &[3.0]),
    ("pack_rgb565", "u8", &[9.0, 15.0, 7.0, 255.0], &[0x083f as f32]),
    // (i + j + k + 1) / 2 times (i + 2j + 4k + 8).
    ("normalize_multiply", "f32", &[4.0, 4.0, 4.0, 4.0, 1.0, 2.0, 4.0, 8.0], &[5.5, 3.5, 6.5, 0.5]),
];

fn bits(format: Format, number: f32) -> u32 {
    if format.is_float() {
        number.to_bits()
    } else {
        format.truncate(number as i32 as u32)
    }
}

pub fn of(case: &Case) -> impl Iterator<Item = Literal> {
    let all = LITERALS.iter().copied();
    all.filter(|&(name, format, ..)| (name, format) == (case.name, case.format))
}

pub fn run(case: &Case, (.., inputs, results): Literal) -> Result<(), Failure> {
    let mut batch = Batch::new(case);
    let (columns, uniforms) = inputs.split_at(case.columns().len());
    for (column, &number) in columns.iter().enumerate() {
        batch.before[column].fill(bits(case.columns()[column], number));
    }
    for (uniform, &number) in uniforms.iter().enumerate() {
        batch.uniforms[uniform] = bits(case.uniforms()[uniform], number);
    }
    batch.check()?;
    for (column, &number) in results.iter().enumerate() {
        let (expected, found) = (bits(case.columns()[column], number), batch.after[column][0]);
        if found != expected {
            return Err(batch.failure("not the literal", 0, column, [expected, found]));
        }
    }
    Ok(())
}
