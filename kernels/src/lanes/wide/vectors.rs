//! The operations on `wide`'s vectors.

use bytemuck::cast;

use crate::Q15;
use crate::lanes::{FloatLanes, Lanes};

cfg_select! {
    target_feature = "avx" => { pub use wide::{f32x16 as F32Lanes, i32x16 as F32Bits}; }
    target_feature = "avx" => { pub use wide::{f32x8 as F32Lanes, i32x8 as F32Bits}; }
    _ => { pub use wide::{f32x4 as F32Lanes, i32x4 as F32Bits}; }
}

// `Q15Part` is the widest vector that has a rounding multiply, and whose mask fits in one lane.
cfg_select! {
    target_feature = "avx2" => { pub use wide::{i16x32 as Q15Lanes, i16x16 as Q15Part}; }
    target_feature = "avx2" => { pub use wide::{i16x16 as Q15Lanes, i16x16 as Q15Part}; }
    _ => { pub use wide::{i16x8 as Q15Lanes, i16x8 as Q15Part}; }
}

type Q15Parts = [Q15Part; size_of::<Q15Lanes>() / size_of::<Q15Part>()];

/// Lanes that can be merged under a mask.
pub trait VectorLanes: Lanes {
    /// All ones in each lane whose bit is set, and zeros in the others.
    fn from_bitmask(bits: u32) -> Self;

    /// `on` in the lanes where `self` is all ones, and `off` in the others.
    fn choose(self, on: Self, off: Self) -> Self;
}

/// The operations that are the same for both formats.
macro_rules! comparisons {
    () => {
        #[inline(always)]
        fn greater(self, other: Self) -> u32 {
            self.simd_gt(other).to_bitmask()
        }

        #[inline(always)]
        fn greater_or_equal(self, other: Self) -> u32 {
            self.simd_ge(other).to_bitmask()
        }

        #[inline(always)]
        fn equal(self, other: Self) -> u32 {
            self.simd_eq(other).to_bitmask()
        }
    };
}

impl Lanes for F32Lanes {
    type Element = f32;

    comparisons!();

    #[inline(always)]
    fn splat(element: f32) -> Self {
        Self::splat(element)
    }

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        self + other
    }

    #[inline(always)]
    fn add_product<const FAST: bool>(self, a: Self, b: Self) -> Self {
        if FAST {
            a.mul_add(b, self)
        } else {
            self + a * b
        }
    }

    // `max` and `min` would replace a NaN with the bound, and may return either zero.
    #[inline(always)]
    fn at_least(self, bound: Self) -> Self {
        bound.simd_gt(self).select(bound, self)
    }

    #[inline(always)]
    fn at_most(self, bound: Self) -> Self {
        self.simd_gt(bound).select(bound, self)
    }
}

impl FloatLanes for F32Lanes {
    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        self * other
    }

    #[inline(always)]
    fn sub_product<const FAST: bool>(self, a: Self, b: Self) -> Self {
        if FAST {
            a.mul_neg_add(b, self)
        } else {
            self - a * b
        }
    }

    #[inline(always)]
    fn inverse_sqrt(self) -> Self {
        Self::splat(1.0) / self.sqrt()
    }
}

impl VectorLanes for F32Lanes {
    #[inline(always)]
    fn from_bitmask(bits: u32) -> Self {
        let lane_bits = F32Bits::from_array(core::array::from_fn(|lane| 1 << lane));
        cast((F32Bits::splat(bits.cast_signed()) & lane_bits).simd_eq(lane_bits))
    }

    #[inline(always)]
    fn choose(self, on: Self, off: Self) -> Self {
        // If the compiler sees a selection, it makes a masked store of it, which takes several
        // times as long on some AMD processors.
        core::hint::black_box(self).bitselect(on, off)
    }
}

impl Lanes for Q15Lanes {
    type Element = Q15;

    comparisons!();

    #[inline(always)]
    fn splat(element: Q15) -> Self {
        Self::splat(element.to_bits())
    }

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        self.saturating_add(other)
    }

    #[inline(always)]
    fn add_product<const FAST: bool>(self, a: Self, b: Self) -> Self {
        let (a_parts, b_parts): (Q15Parts, Q15Parts) = (cast(a), cast(b));
        let product: Q15Parts = core::array::from_fn(|i| a_parts[i].mul_scale_round(b_parts[i]));
        // -1 × -1 does not fit in a lane, and wraps or saturates by instruction set. Every negated
        // product does fit, so those are subtracted.
        let minus_one = Self::splat(i16::MIN);
        let overflows = a.max(b).simd_eq(minus_one);
        self.saturating_sub(overflows.select(minus_one, -cast::<_, Self>(product)))
    }

    #[inline(always)]
    fn at_least(self, bound: Self) -> Self {
        self.max(bound)
    }

    #[inline(always)]
    fn at_most(self, bound: Self) -> Self {
        self.min(bound)
    }
}

impl VectorLanes for Q15Lanes {
    #[inline(always)]
    fn from_bitmask(bits: u32) -> Self {
        let lane_bits = Q15Part::from_array(core::array::from_fn(|lane| 1 << lane));
        cast::<Q15Parts, Self>(core::array::from_fn(|part| {
            let bits = Q15Part::splat((bits >> (16 * part)) as i16);
            (bits & lane_bits).simd_eq(lane_bits)
        }))
    }

    #[inline(always)]
    fn choose(self, on: Self, off: Self) -> Self {
        self.select(on, off)
    }
}
