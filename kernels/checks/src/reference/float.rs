//! Strict `f32` arithmetic: IEEE 754, except that Helium's vectors have no subnormal numbers.

use core::cmp::Ordering;

use ecs_kernels::{BACKEND, Backend};

pub const FLUSHES: bool = matches!(BACKEND, Backend::Helium);

pub fn flushed(value: f32) -> f32 {
    if FLUSHES && value.is_subnormal() {
        0_f32.copysign(value)
    } else {
        value
    }
}

#[derive(Clone, Copy)]
pub struct Float {
    pub value: f32,
    /// Whether it follows from uniforms alone. Like quotients and roots, such maths is left to the
    /// scalar FPU, which does not flush.
    pub is_uniform: bool,
}

impl Float {
    /// The result of an operation on `self` and `other`.
    fn with(self, other: Self, value: f32) -> Self {
        let is_uniform = self.is_uniform && other.is_uniform;
        Self { value, is_uniform }
    }

    fn operands(self, other: Self) -> (f32, f32) {
        if self.is_uniform && other.is_uniform {
            (self.value, other.value)
        } else {
            (flushed(self.value), flushed(other.value))
        }
    }

    /// Arm flushes by the result before rounding, which `exact` gives.
    fn apply(self, other: Self, rounded: fn(f32, f32) -> f32, exact: fn(f64, f64) -> f64) -> Self {
        let (a, b) = self.operands(other);
        let mut result = self.with(other, rounded(a, b));
        let may_flush = FLUSHES && !result.is_uniform && result.value.abs() <= f32::MIN_POSITIVE;
        if may_flush && exact(a.into(), b.into()).abs() < f64::from(f32::MIN_POSITIVE) {
            result.value = 0_f32.copysign(result.value);
        }
        result
    }

    pub fn plus(self, other: Self) -> Self {
        self.apply(other, |a, b| a + b, |a, b| a + b)
    }

    pub fn times(self, other: Self) -> Self {
        self.apply(other, |a, b| a * b, |a, b| a * b)
    }

    pub fn over(self, other: Self) -> Self {
        self.with(other, self.value / other.value)
    }

    pub fn map(self, function: fn(f32) -> f32) -> Self {
        self.with(self, function(self.value))
    }

    pub fn order(self, other: Self) -> Option<Ordering> {
        let (a, b) = self.operands(other);
        a.partial_cmp(&b)
    }
}
