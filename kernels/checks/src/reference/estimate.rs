//! Results that may differ from the exact one.

use core::ops::RangeInclusive;

use super::Value;

/// The error of a sum of products in fast mode, relative to the sum of its terms' magnitudes.
pub const SUM_BOUND: f64 = 1e-6;
/// The lengths for which the bounds on roots hold.
pub const ROOT_RANGE: RangeInclusive<f64> = 1e-15..=1e15;
/// The magnitudes at which neither overflow nor underflow spoils a sum.
const SUM_RANGE: RangeInclusive<f64> = 1e-30..=f32::MAX as f64;

/// A result within `bound * unit` of `exact`.
///
/// If `exact` is NaN, so is the result. Otherwise a `unit` that is not finite promises nothing.
#[derive(Clone, Copy)]
pub struct Estimate {
    pub exact: f64,
    pub unit: f64,
    pub bound: f64,
}

impl Estimate {
    pub const UNSPECIFIED: Self = Self {
        exact: 0.0,
        unit: f64::INFINITY,
        bound: 0.0,
    };

    /// A sum whose terms have magnitudes that add up to `unit`.
    pub fn sum(exact: f64, unit: f64) -> Self {
        let is_promised = unit == 0.0 || SUM_RANGE.contains(&unit);
        Self {
            exact,
            unit: if is_promised { unit } else { f64::INFINITY },
            bound: SUM_BOUND,
        }
    }

    pub fn plus(self, other: Self) -> Self {
        Self::sum(self.exact + other.exact, self.unit + other.unit)
    }

    pub fn times(self, other: Self) -> Self {
        Self::sum(self.exact * other.exact, self.unit * other.unit)
    }

    /// How far off `found` is, in units, unless nothing is promised.
    pub fn error(self, found: f64) -> Option<f64> {
        if found == self.exact || (found.is_nan() && self.exact.is_nan()) {
            Some(0.0)
        } else if self.exact.is_nan() || (found.is_nan() && self.unit.is_finite()) {
            Some(f64::INFINITY)
        } else {
            let error = (found - self.exact).abs() / self.unit;
            self.unit.is_finite().then_some(error)
        }
    }
}

/// The exact length of a vector, which for fixed point is in steps.
pub fn length(vector: &[Value]) -> f64 {
    libm::sqrt(vector.iter().map(|field| field.real() * field.real()).sum())
}
