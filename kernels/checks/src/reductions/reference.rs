//! What each reduction must return, worked out one element at a time.

use bytemuck::{Pod, cast};
use ecs_kernels::reduce::Reducible;
use ecs_kernels::{BACKEND, Backend, Mask, Px, Q15, Q31};

use crate::inputs::bit;

/// A format, as the checks of reductions see it.
pub trait Format: Reducible + Pod {
    const NAME: &str;
    /// The values that break reductions.
    const EXTREMES: &[Self];

    /// An ordinary number made of these random bits.
    fn usual(bits: u32) -> Self;

    /// A number near zero made of these random bits.
    fn tiny(bits: u32) -> Self;

    /// The number as a comparison takes it, without a negative zero.
    fn compared(self) -> Self;

    /// Whether `found` has the bits of the strict sum of `terms`.
    fn is_strict(found: impl Pod, terms: impl Iterator<Item = Term<Self>>) -> bool;

    /// Whether `found` is within the fast mode's bound of the sum of `terms`.
    fn is_near(found: impl Pod, terms: impl Iterator<Item = Term<Self>>) -> bool {
        Self::is_strict(found, terms)
    }
}

/// An index, a value, and for a dot product its factor.
pub type Term<T> = (usize, T, Option<T>);

macro_rules! fixed_format {
    ($format:ty, $name:literal) => {
        impl Format for $format {
            const NAME: &str = $name;
            const EXTREMES: &[Self] = &[
                Self::MIN,
                Self::MAX,
                Self::ZERO,
                Self::DELTA,
                Self::from_bits(-1),
                Self::from_bits(-0x7fff),
                Self::from_bits(0x7ffe),
            ];

            fn usual(bits: u32) -> Self {
                Self::from_bits(bits as i16)
            }

            fn tiny(bits: u32) -> Self {
                Self::from_bits(bits as i16 >> 12)
            }

            fn compared(self) -> Self {
                self
            }

            fn is_strict(found: impl Pod, terms: impl Iterator<Item = Term<Self>>) -> bool {
                let wide = |value: Self| i64::from(value.to_bits());
                let terms = terms.map(|(_, a, b)| wide(a) * b.map_or(1, wide));
                cast::<_, i64>(found) == terms.sum::<i64>()
            }
        }
    };
}

fixed_format!(Q15, "q15");
fixed_format!(Px, "px");

macro_rules! long_format {
    ($format:ty, $raw:ty, $name:literal) => {
        impl Format for $format {
            const NAME: &str = $name;
            const EXTREMES: &[Self] = &[Self::MIN, Self::MAX];

            fn usual(bits: u32) -> Self {
                cast(bits)
            }

            fn tiny(bits: u32) -> Self {
                cast(bits as $raw >> 28)
            }

            fn compared(self) -> Self {
                self
            }

            fn is_strict(found: impl Pod, terms: impl Iterator<Item = Term<Self>>) -> bool {
                let wide = |value: Self| i128::from(cast::<_, $raw>(value));
                let total: i128 = terms.map(|(_, a, b)| wide(a) * b.map_or(1, wide)).sum();
                total.to_le_bytes().starts_with(bytemuck::bytes_of(&found))
            }
        }
    };
}

long_format!(Q31, i32, "q31");
long_format!(u32, u32, "u32");

impl Format for f32 {
    const NAME: &str = "f32";
    const EXTREMES: &[Self] = &[
        Self::NEG_INFINITY,
        Self::INFINITY,
        0.0,
        -0.0,
        Self::MAX,
        Self::MIN,
        Self::from_bits(1),
        -Self::from_bits(1),
        Self::NAN,
        Self::from_bits(u32::MAX),
        // Signalling, and as near to the infinities as bits can be.
        Self::from_bits(0x7f80_0001),
        Self::from_bits(0xff80_0001),
    ];

    /// From 1/16 to 16, of either sign, so that the order of a sum shows in its bits.
    fn usual(bits: u32) -> Self {
        Self::from_bits((123 << 23) + (bits & 0x83ff_ffff))
    }

    /// Half of these are subnormal.
    fn tiny(bits: u32) -> Self {
        Self::from_bits(bits & 0x80ff_ffff)
    }

    fn compared(self) -> Self {
        flushed(self) + 0.0
    }

    // `black_box` keeps the compiler from using Helium here.
    fn is_strict(found: impl Pod, terms: impl Iterator<Item = Term<Self>>) -> bool {
        let add = |a: f32, b: f32| flushed(core::hint::black_box(a + b));
        let mut sums = [0.0; 4];
        for (index, a, b) in terms {
            let term = b.map_or(a, |b| flushed(a) * flushed(b));
            sums[index % 4] = add(sums[index % 4], flushed(term));
        }
        let expected = add(add(sums[0], sums[2]), add(sums[1], sums[3]));
        let found: f32 = cast(found);
        found.to_bits() == expected.to_bits() || (found.is_nan() && expected.is_nan())
    }

    fn is_near(found: impl Pod, terms: impl Iterator<Item = Term<Self>>) -> bool {
        let (mut exact, mut magnitude, mut count) = (0.0, 0.0, 0_u32);
        for (_, a, b) in terms {
            let term = f64::from(flushed(a)) * f64::from(b.map_or(1.0, flushed));
            // The bound holds only if nothing overflows or underflows.
            if !(1e-20..1e20).contains(&term.abs()) {
                return true;
            }
            (exact, magnitude, count) = (exact + term, magnitude + term.abs(), count + 1);
        }
        let error = f64::from(cast::<_, f32>(found)) - exact;
        error.abs() <= f64::from(count) * f64::from(f32::EPSILON) * magnitude
    }
}

fn flushed(value: f32) -> f32 {
    if BACKEND == Backend::Helium && value.is_subnormal() {
        0.0_f32.copysign(value)
    } else {
        value
    }
}

/// The indices below `len` that are on.
pub fn on(len: usize, mask: Mask<'_>) -> impl Iterator<Item = usize> {
    (0..len).filter(move |&index| mask.is_none_or(|words| bit(words, index)))
}

/// The first element that is on and not NaN, and that no other `beats`.
pub fn first_best<T: Format>(
    values: &[T],
    mask: Mask<'_>,
    beats: fn(&T, &T) -> bool,
) -> Option<(usize, T)> {
    on(values.len(), mask)
        .map(|index| (index, values[index].compared()))
        .filter(|(_, value)| value.partial_cmp(value).is_some())
        .reduce(|old, new| if beats(&new.1, &old.1) { new } else { old })
        .map(|(index, _)| (index, values[index]))
}
