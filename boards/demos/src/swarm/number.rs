//! The numbers that the swarm computes in.

use ecs_kernels::{Q15, Sample};

/// `f32` for a core with an FPU, or [`Q15`] for one without. All values stay within ±1.
pub trait Number: Sample {
    /// The number that is `steps` 32,768ths.
    fn from_steps(steps: i16) -> Self;
    /// The inverse of [`from_steps`](Self::from_steps), rounded towards zero.
    fn steps(self) -> i16;
    /// The sum, saturated in fixed point.
    fn plus(self, other: Self) -> Self;
    /// The difference, saturated in fixed point.
    fn minus(self, other: Self) -> Self;
}

impl Number for f32 {
    #[inline]
    fn from_steps(steps: i16) -> Self {
        f32::from(steps) * (1.0 / 32768.0)
    }

    #[inline]
    fn steps(self) -> i16 {
        (self * 32768.0) as i16
    }

    #[inline]
    fn plus(self, other: Self) -> Self {
        self + other
    }

    #[inline]
    fn minus(self, other: Self) -> Self {
        self - other
    }
}

impl Number for Q15 {
    #[inline]
    fn from_steps(steps: i16) -> Self {
        Self::from_bits(steps)
    }

    #[inline]
    fn steps(self) -> i16 {
        self.to_bits()
    }

    #[inline]
    fn plus(self, other: Self) -> Self {
        self.saturating_add(other)
    }

    #[inline]
    fn minus(self, other: Self) -> Self {
        self.saturating_sub(other)
    }
}
