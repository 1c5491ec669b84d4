//! The fixed-point number of constants, and of sums between `Px`.

use core::fmt;
use core::ops::{Add, Div, Mul, Neg, Sub};

use super::wide;

/// A number within ±524,288, in steps of 1/4,096. Its operators round to the nearest value and
/// saturate, also on a division by zero, so none can panic.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[cfg_attr(feature = "snapshot", derive(Serialize, Deserialize, crate::Reflect))]
pub struct Fix(i32);

/// The [`Fix`] nearest to `value`. In a constant, this needs no floating point at run time.
pub const fn fix(value: f64) -> Fix {
    let steps = value * Fix::ONE.0 as f64;
    Fix((steps + 0.5_f64.copysign(steps)) as i32)
}

impl Fix {
    /// The bits after the point.
    pub const FRACTION_BITS: u32 = 12;
    /// 0.
    pub const ZERO: Self = Self(0);
    /// 1.
    pub const ONE: Self = Self(1 << Self::FRACTION_BITS);
    /// The greatest.
    pub const MAX: Self = Self(i32::MAX);

    /// A whole number, saturated.
    #[inline]
    pub const fn from_int(value: i32) -> Self {
        Self::saturated((value as i64) << Self::FRACTION_BITS)
    }

    /// So many 4,096ths.
    #[inline]
    pub const fn from_bits(bits: i32) -> Self {
        Self(bits)
    }

    /// Its 4,096ths.
    #[inline]
    pub const fn to_bits(self) -> i32 {
        self.0
    }

    #[inline]
    pub(crate) const fn saturated(bits: i64) -> Self {
        if bits as i32 as i64 == bits {
            Self(bits as i32)
        } else {
            Self(if bits < 0 { i32::MIN } else { i32::MAX })
        }
    }

    /// Rounds a product of two numbers' bits.
    #[inline]
    pub(crate) const fn from_product(product: i64) -> Self {
        Self::saturated(((product >> (Self::FRACTION_BITS - 1)) + 1) >> 1)
    }

    /// The number whose bits are the quotient.
    pub(crate) const fn quotient(dividend: i64, divisor: i64) -> Self {
        let (size, by) = (dividend.unsigned_abs(), divisor.unsigned_abs());
        let bits = match wide::quotient(size.saturating_add(by / 2), by) {
            Some(bits) => bits,
            None if size == 0 => 0,
            None => i32::MAX,
        };
        Self(if (dividend < 0) == (divisor < 0) {
            bits
        } else {
            -bits
        })
    }

    /// The root of a product of two numbers' bits, rounded up, so that no length falls short of a
    /// straight line.
    pub(crate) const fn root(square: i64) -> Self {
        if square <= 0 {
            return Self::ZERO;
        }
        Self::saturated(wide::root_up(square as u64) as i64)
    }
}

impl Add for Fix {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl Sub for Fix {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl Mul for Fix {
    type Output = Self;

    #[inline]
    fn mul(self, other: Self) -> Self {
        Self::from_product(wide::product(self.0, other.0))
    }
}

impl Div for Fix {
    type Output = Self;

    #[inline]
    fn div(self, other: Self) -> Self {
        super::Real::scale(self, Self::ONE, other)
    }
}

impl Neg for Fix {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        Self(self.0.saturating_neg())
    }
}

impl From<Fix> for f32 {
    #[inline]
    fn from(value: Fix) -> Self {
        value.0 as f32 * (1.0 / Fix::ONE.0 as f32)
    }
}

/// With four decimals, which tell any two apart.
impl fmt::Display for Fix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (sign, size) = (if self.0 < 0 { "-" } else { "" }, self.0.unsigned_abs());
        let decimals = (size % 4096 * 10_000 + 2048) / 4096;
        write!(f, "{sign}{}.{decimals:04}", size / 4096)
    }
}

impl fmt::Debug for Fix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
