//! The operations on `wide`'s vectors, which have the meaning of the compiler's of the same names.
//!
//! All vectors of one lane width have one type. With 128-bit registers each takes two, so that
//! narrow columns still fill one. Bytes have at most the 32 lanes of a mask's word.

#![allow(missing_docs)]

use bytemuck::cast;
pub use wide::i8x32 as Bits8;
use wide::{i16x16, u8x32};

use super::memory::{self, each};
use crate::inlined::{self, select};

cfg_select! {
    target_feature = "avx512f" => { pub use wide::{f32x16 as Floats, i32x16 as Bits32, u32x16 as Unsigned32}; }
    _ => { pub use wide::{f32x8 as Floats, i32x8 as Bits32, u32x8 as Unsigned32}; }
}

cfg_select! {
    target_feature = "avx512bw" => { pub use wide::{i16x32 as Bits16, u16x32 as Unsigned16}; }
    _ => { pub use wide::{i16x16 as Bits16, u16x16 as Unsigned16}; }
}

/// Functions of vectors, whose bodies see them as `$view`.
macro_rules! functions {
    ($bits:ty as $view:ty; $(fn $name:ident $(<$shift:ident>)? ($($input:ident),+) $body:block)*) => {$(
        #[inline(always)]
        pub fn $name $(<const $shift: u32>)? ($($input: $bits),+) -> $bits {
            $(let $input: $view = cast($input);)+
            cast($body)
        }
    )*};
}

macro_rules! numbers {
    ($bits:ty as $view:ty) => {
        functions! { $bits as $view;
            fn add(a, b) { a + b }
            fn sub(a, b) { a - b }
            fn if_greater(no, yes, a, b) { select(a.simd_gt(b), yes, no) }
            fn if_greater_or_equal(no, yes, a, b) { select(a.simd_ge(b), yes, no) }
            fn if_equal(no, yes, a, b) { select(a.simd_eq(b), yes, no) }
        }
    };
}

macro_rules! integers {
    ($bits:ty as $view:ty) => {
        numbers!($bits as $view);
        functions! { $bits as $view;
            fn add_saturating(a, b) { a.saturating_add(b) }
            fn sub_saturating(a, b) { a.saturating_sub(b) }
            fn min(a, b) { a.min(b) }
            fn max(a, b) { a.max(b) }
        }
    };
}

macro_rules! signed {
    ($bits:ty, $lane:ty) => {
        integers!($bits as $bits);
        functions! { $bits as $bits;
            fn abs(a) { a.saturating_abs() }
        }

        pub const LANES: usize = size_of::<$bits>() / size_of::<$lane>();

        #[inline(always)]
        pub fn splat(bits: u32) -> $bits {
            let lane = u32::MAX >> (u32::BITS - <$lane>::BITS);
            inlined::splat((bits & lane) * (u32::MAX / lane))
        }

        #[inline(always)]
        pub fn lane_bits() -> $bits {
            splat(u32::MAX)
        }

        #[inline(always)]
        pub fn gather(lanes: $bits) -> u32 {
            lanes.to_bitmask()
        }

        /// All ones in each lane whose bit is set. A lane gets the part of `bits` that has its own.
        #[inline(always)]
        pub fn from_bitmask(bits: u32) -> $bits {
            const WIDTH: usize = <$lane>::BITS as usize;
            const OWN: [$lane; LANES] = {
                let (mut own, mut lane) = ([0; LANES], 0);
                while lane < LANES {
                    own[lane] = 1 << (lane % WIDTH);
                    lane += 1;
                }
                own
            };
            let own: $bits = cast(OWN);
            (spread(bits) & own).simd_eq(own)
        }
    };
}

macro_rules! multiplied {
    ($bits:ty, $unsigned:ty) => {
        functions! { $bits as $bits;
            fn mul(a, b) { a * b }
            fn shl<SHIFT>(a) { a << SHIFT }
            fn shr<SHIFT>(a) { a >> SHIFT }
        }
        functions! { $bits as $unsigned;
            fn shr_logical<SHIFT>(a) { a >> SHIFT }
        }
    };
}

pub mod unsigned8 {
    use super::*;

    integers!(Bits8 as u8x32);
}

pub mod unsigned16 {
    use super::*;

    integers!(Bits16 as Unsigned16);
}

pub mod unsigned32 {
    use super::*;

    integers!(Bits32 as Unsigned32);
}

pub mod signed8 {
    pub use super::memory::signed8::*;
    use super::*;

    signed!(Bits8, i8);

    #[inline(always)]
    fn spread(bits: u32) -> Bits8 {
        let eight = |nth: u32| u64::from(bits >> (8 * nth) & 0xff) * 0x0101_0101_0101_0101;
        cast([eight(0), eight(1), eight(2), eight(3)])
    }
}

pub mod signed16 {
    pub use super::memory::signed16::*;
    use super::*;

    /// The widest vector that has a rounding multiply, and whose mask fits in one lane.
    type Parts = [i16x16; LANES / 16];

    signed!(Bits16, i16);
    multiplied!(Bits16, Unsigned16);

    #[inline(always)]
    fn spread(bits: u32) -> Bits16 {
        let mut parts: Parts = cast(splat(bits >> 16));
        parts[0] = cast::<_, Parts>(splat(bits))[0];
        cast(parts)
    }

    /// -1 × -1 does not fit in a lane, and wraps or saturates by instruction set. Every negated
    /// product does fit.
    #[inline(always)]
    fn negated_product(a: Bits16, b: Bits16) -> Bits16 {
        let (left, right): (Parts, Parts) = (cast(a), cast(b));
        let mut pairs = [(left[0], right[0]); LANES / 16];
        pairs[LANES / 16 - 1] = (left[LANES / 16 - 1], right[LANES / 16 - 1]);
        let product: Bits16 = cast(each(pairs, |(a, b)| a.mul_scale_round(b)));
        let minus_one = splat(0x8000);
        select(a.max(b).simd_eq(minus_one), minus_one, -product)
    }

    functions! { Bits16 as Bits16;
        fn scale<FIFTEEN>(a, b) { splat(0).saturating_sub(negated_product(a, b)) }
        fn scale_add(sum, a, b) { sum.saturating_sub(negated_product(a, b)) }
    }
}

pub mod signed32 {
    pub use super::memory::signed32::*;
    use super::*;

    signed!(Bits32, i32);
    multiplied!(Bits32, Unsigned32);

    #[inline(always)]
    fn spread(bits: u32) -> Bits32 {
        splat(bits)
    }

    functions! { Bits32 as Bits32;
        fn shl_by(a, b) { a.unbounded_shl(cast(b)) }
        fn shr_by(a, b) { a.unbounded_shr(cast(b)) }
        // A float's exponent is the place of the highest bit, once the bit below that is cleared
        // so that nothing rounds up.
        fn leading_zeros(a) {
            let exponent = shr::<23>(float::from_fixed::<0>(a & !shr_logical::<1>(a)));
            !shr::<31>(a) & (splat(158) - exponent).min(splat(32))
        }
    }
}

pub mod float {
    use super::*;

    numbers!(Bits32 as Floats);

    functions! { Bits32 as Floats;
        fn mul(a, b) { a * b }
        fn div(a, b) { a / b }
        fn sqrt(a) { a.sqrt() }
        fn abs(a) { a.abs() }
        fn neg(a) { -a }
        fn fma(a, b, c) { b.mul_add(c, a) }
        fn fms(a, b, c) { b.mul_neg_add(c, a) }
        fn round_to_even(a) { a.round_int() }
        fn truncate(a) { a.trunc_int() }
    }

    functions! { Bits32 as Bits32;
        fn from_fixed<BITS>(a) { a.round_float() * inlined::splat::<Floats>((127 - BITS) << 23) }
    }
}
