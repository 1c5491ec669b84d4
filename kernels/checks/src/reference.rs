//! What each operation should give, worked out without the library's code.

use core::cmp::Ordering;

use ecs_kernels::{BACKEND, Backend, Q15};

use crate::inputs::Number;

/// The arithmetic that the documentation promises.
pub trait Reference: Number {
    fn plus(self, other: Self) -> Self;

    /// `self + a * b` in strict mode.
    fn plus_product(self, a: Self, b: Self) -> Self;

    /// `self + a * b`, rounded once.
    fn plus_fused_product(self, a: Self, b: Self) -> Self;

    fn order(self, other: Self) -> Option<Ordering>;

    /// Whether a computed result is right. One NaN is as good as another.
    fn is(self, expected: Self) -> bool {
        let is_nan = |value: Self| value.partial_cmp(&value).is_none();
        self.bits() == expected.bits() || (is_nan(self) && is_nan(expected))
    }

    fn clamped(self, min: Self, max: Self) -> Self {
        let raised = if self.order(min) == Some(Ordering::Less) {
            min
        } else {
            self
        };
        if raised.order(max) == Some(Ordering::Greater) {
            max
        } else {
            raised
        }
    }
}

impl Reference for Q15 {
    fn plus(self, other: Self) -> Self {
        self.saturating_add(other)
    }

    fn plus_product(self, a: Self, b: Self) -> Self {
        let [sum, a, b] = [self, a, b].map(|value| i64::from(value.to_bits()));
        let nearest = (sum * 32768 + a * b + 16384).div_euclid(32768);
        Self::from_bits(nearest.clamp(-32768, 32767) as i16)
    }

    fn plus_fused_product(self, a: Self, b: Self) -> Self {
        self.plus_product(a, b)
    }

    fn order(self, other: Self) -> Option<Ordering> {
        self.partial_cmp(&other)
    }
}

const FLUSHES: bool = matches!(BACKEND, Backend::Helium);

fn operand(value: f32) -> f32 {
    if FLUSHES && value.is_subnormal() {
        0_f32.copysign(value)
    } else {
        value
    }
}

/// `rounded`, or zero if it is flushed. Arm decides that by the exact result: the sum of `terms`.
fn result(rounded: f32, terms: impl FnOnce() -> [f64; 2]) -> f32 {
    if !FLUSHES {
        return rounded;
    }
    let [a, b] = terms();
    let (sum, smallest) = (a + b, f64::from(f32::MIN_POSITIVE));
    // Even an `f64` sum may have been rounded up to the smallest normal number.
    let lost = if a.abs() > b.abs() {
        (a - sum) + b
    } else {
        (b - sum) + a
    };
    let is_tiny = sum.abs() < smallest || (sum.abs() == smallest && lost * sum.signum() < 0.0);
    if is_tiny {
        0_f32.copysign(rounded)
    } else {
        rounded
    }
}

pub fn times(a: f32, b: f32) -> f32 {
    let (a, b) = (operand(a), operand(b));
    result(a * b, || [f64::from(a) * f64::from(b), 0.0])
}

impl Reference for f32 {
    fn plus(self, other: Self) -> Self {
        let (a, b) = (operand(self), operand(other));
        result(a + b, || [a.into(), b.into()])
    }

    fn plus_product(self, a: Self, b: Self) -> Self {
        self.plus(times(a, b))
    }

    fn plus_fused_product(self, a: Self, b: Self) -> Self {
        let [sum, a, b] = [self, a, b].map(operand);
        let terms = || [sum.into(), f64::from(a) * f64::from(b)];
        result(libm::fmaf(a, b, sum), terms)
    }

    fn order(self, other: Self) -> Option<Ordering> {
        operand(self).partial_cmp(&operand(other))
    }
}

/// The products of `a[i]` and `b[i]`, summed from the left.
pub fn dot<const N: usize>(a: [f32; N], b: [f32; N]) -> f32 {
    (1..N).fold(times(a[0], b[0]), |sum, i| sum.plus_product(a[i], b[i]))
}

/// The matrix that multiplies `[w, x, y, z]` by `r` from the right, and yields `[x, y, z, w]`.
fn right_product([x, y, z, w]: [f32; 4]) -> [[f32; 4]; 4] {
    [[x, w, z, -y], [y, -z, w, x], [z, y, -x, w], [w, -x, -y, -z]]
}

/// `normalize(q) * r` in strict mode.
pub fn normalize_multiply(q: [f32; 4], r: [f32; 4]) -> [f32; 4] {
    let scale = 1.0 / libm::sqrtf(dot(q, q));
    let [x, y, z, w] = q.map(|field| times(field, scale));
    right_product(r).map(|row| dot([w, x, y, z], row))
}

/// Whether `found` is as near to `normalize(q) * r` as fast mode promises.
pub fn is_near_normalize_multiply(found: [f32; 4], q: [f32; 4], r: [f32; 4]) -> bool {
    let dot = |a: [f32; 4], b: [f32; 4]| (0..4).map(|i| f64::from(a[i]) * f64::from(b[i])).sum();
    let [q_length, r_length] = [q, r].map(|fields| libm::sqrt(dot(fields, fields)));
    let is_promised = [q_length, r_length]
        .iter()
        .all(|length| (1e-15..=1e15).contains(length));
    let [x, y, z, w] = q;
    !is_promised
        || right_product(r).into_iter().zip(found).all(|(row, found)| {
            (dot([w, x, y, z], row) / q_length - f64::from(found)).abs() <= 1e-6 * r_length
        })
}
