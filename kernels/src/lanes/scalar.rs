//! One element as a single lane. This is the definition of each operation.

use super::{FloatLanes, Lanes};
use crate::Q15;

/// The operations that need nothing but the order of `$key(element)`.
macro_rules! ordered_by {
    ($key:path) => {
        type Element = Self;

        #[inline(always)]
        fn splat(element: Self) -> Self {
            element
        }

        #[inline(always)]
        fn at_least(self, bound: Self) -> Self {
            if $key(bound) > $key(self) {
                bound
            } else {
                self
            }
        }

        #[inline(always)]
        fn at_most(self, bound: Self) -> Self {
            if $key(self) > $key(bound) {
                bound
            } else {
                self
            }
        }

        #[inline(always)]
        fn greater(self, other: Self) -> u32 {
            u32::from($key(self) > $key(other))
        }

        #[inline(always)]
        fn greater_or_equal(self, other: Self) -> u32 {
            u32::from($key(self) >= $key(other))
        }

        #[inline(always)]
        fn equal(self, other: Self) -> u32 {
            u32::from($key(self) == $key(other))
        }
    };
}

impl Lanes for f32 {
    ordered_by!(core::convert::identity);

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        self + other
    }

    #[inline(always)]
    fn add_product<const FAST: bool>(self, a: Self, b: Self) -> Self {
        self + a * b
    }
}

impl FloatLanes for f32 {
    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        self * other
    }

    #[inline(always)]
    fn sub_product<const FAST: bool>(self, a: Self, b: Self) -> Self {
        self - a * b
    }

    #[inline(always)]
    fn inverse_sqrt(self) -> Self {
        1.0 / cfg_select! {
            vfp => super::backend::sqrt(self),
            _ => libm::sqrtf(self),
        }
    }
}

impl Lanes for Q15 {
    // The operators of `fixed` compare any two formats, and are not always inlined.
    ordered_by!(widen);

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        saturate(widen(self) + widen(other))
    }

    #[inline(always)]
    fn add_product<const FAST: bool>(self, a: Self, b: Self) -> Self {
        // Adding the half after a first shift saves a register for the constant.
        let halves = (widen(a) * widen(b)) >> (Q15::FRAC_NBITS - 1);
        saturate(widen(self) + ((halves + 1) >> 1))
    }
}

#[inline(always)]
fn widen(value: Q15) -> i32 {
    value.to_bits().into()
}

#[inline(always)]
fn saturate(bits: i32) -> Q15 {
    Q15::from_bits(bits.max(i16::MIN.into()).min(i16::MAX.into()) as i16)
}
