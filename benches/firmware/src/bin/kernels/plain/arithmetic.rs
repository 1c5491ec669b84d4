//! Sums and products of one element.

use bytemuck::Pod;

/// The kernels' arithmetic on a raw number. A factor is a fraction with as many bits.
pub trait Arithmetic: Pod + Default + PartialOrd {
    fn plus(self, other: Self) -> Self;
    fn minus(self, other: Self) -> Self;
    fn magnitude(self) -> Self;
    fn times(self, factor: Self) -> Self;
    fn plus_product(self, term: Self, factor: Self) -> Self;
    /// It moves by at least a step, or by two of a float, as the kernel does. The fraction is positive.
    fn towards(self, target: Self, fraction: Self) -> Self;

    /// `slowed`, but in fixed point nearer to zero than `self`.
    #[inline(always)]
    fn slowed_to(self, slowed: Self) -> Self {
        slowed
    }

    #[inline(always)]
    fn at_least(self, min: Self) -> Self {
        if self < min { min } else { self }
    }

    #[inline(always)]
    fn at_most(self, max: Self) -> Self {
        if self > max { max } else { self }
    }
}

impl Arithmetic for f32 {
    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        self + other
    }

    #[inline(always)]
    fn minus(self, other: Self) -> Self {
        self - other
    }

    #[inline(always)]
    fn magnitude(self) -> Self {
        self.abs()
    }

    #[inline(always)]
    fn times(self, factor: Self) -> Self {
        self * factor
    }

    #[inline(always)]
    fn plus_product(self, term: Self, factor: Self) -> Self {
        self + term * factor
    }

    #[inline(always)]
    fn towards(self, target: Self, fraction: Self) -> Self {
        let moved = self + (target - self) * fraction;
        let step = || self.abs() * Self::EPSILON + Self::MIN_POSITIVE;
        if moved == self {
            target.at_least(self - step()).at_most(self + step())
        } else {
            moved
        }
    }
}

macro_rules! signed_fractions {
    ($($raw:ty),*) => {$(
        impl Arithmetic for $raw {
            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                self.saturating_add(other)
            }

            #[inline(always)]
            fn minus(self, other: Self) -> Self {
                self.saturating_sub(other)
            }

            #[inline(always)]
            fn magnitude(self) -> Self {
                self.saturating_abs()
            }

            #[inline(always)]
            fn times(self, factor: Self) -> Self {
                Self::plus_product(0, self, factor)
            }

            #[inline(always)]
            fn plus_product(self, term: Self, factor: Self) -> Self {
                let step = round(i32::from(term) * i32::from(factor), Self::BITS - 1);
                (i32::from(self) + step).clamp(Self::MIN.into(), Self::MAX.into()) as Self
            }

            #[inline(always)]
            fn towards(self, target: Self, fraction: Self) -> Self {
                let gap = i32::from(target) - i32::from(self);
                let step = round(gap * i32::from(fraction), Self::BITS - 1);
                (i32::from(self) + if step == 0 { gap.signum() } else { step }) as Self
            }

            #[inline(always)]
            fn slowed_to(self, slowed: Self) -> Self {
                if slowed == self { self - self.signum() } else { slowed }
            }
        }
    )*};
}

signed_fractions!(i16, i8);

impl Arithmetic for u8 {
    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        self.saturating_add(other)
    }

    #[inline(always)]
    fn minus(self, other: Self) -> Self {
        self.saturating_sub(other)
    }

    #[inline(always)]
    fn magnitude(self) -> Self {
        self
    }

    #[inline(always)]
    fn times(self, factor: Self) -> Self {
        over_255(u32::from(self) * u32::from(factor))
    }

    #[inline(always)]
    fn plus_product(self, term: Self, factor: Self) -> Self {
        self.saturating_add(term.times(factor))
    }

    #[inline(always)]
    fn towards(self, target: Self, fraction: Self) -> Self {
        let fraction = u32::from(fraction);
        let moved = over_255(u32::from(self) * (255 - fraction) + u32::from(target) * fraction);
        if moved == self {
            self.wrapping_add_signed(target.cmp(&self) as i8)
        } else {
            moved
        }
    }
}

/// The nearest level to `product / 255`, without a division.
#[inline(always)]
fn over_255(product: u32) -> u8 {
    let biased = product + 128;
    ((biased + (biased >> 8)) >> 8) as u8
}

/// Drops the lowest `bits`, and rounds a tie upwards.
#[inline(always)]
pub fn round(value: i32, bits: u32) -> i32 {
    (value + (1 << (bits - 1))) >> bits
}

#[inline(always)]
pub fn saturate(value: i32) -> i16 {
    value.clamp(i16::MIN.into(), i16::MAX.into()) as i16
}

/// Has no bits to spare for a fraction, so adding it rounds a float below 2²².
pub const ROUNDER: f32 = 12_582_912.0;

/// Rounds a tie to even. A cast straight to 16 or 8 bits would saturate with float comparisons.
#[inline(always)]
pub fn nearest(value: f32) -> i32 {
    ((value + ROUNDER) - ROUNDER) as i32
}

/// The `u8` for an `f32` level.
#[inline(always)]
pub fn byte(level: f32) -> u8 {
    nearest(level * 255.0).clamp(0, 255) as u8
}
