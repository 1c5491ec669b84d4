//! The back ends without vector registers. Each reduction is a [`Fold`], one element at a time,
//! and the DSP instructions or the FPU take over its runs of elements that are all on.

#[cfg(backend = "dsp")]
#[allow(unsafe_code)]
mod dsp;
mod folds;

#[allow(unsafe_code)]
mod walk;

use folds::{Bounds, Exact, Extreme, Keyed, Rounded};
use walk::fold;

use super::format::{Raw, Reductions, add_partial_sums};
use super::input::Input;

/// `extreme` and `bounds`, which are the same for both types.
macro_rules! extremes {
    () => {
        #[inline]
        fn extreme<const MAX: bool>(input: Input<'_, Self>) -> (usize, Self) {
            let start = input.parts().0.as_ptr().addr();
            let (best, address) = (Self::worst::<MAX>().key(), start);
            let Extreme { best, address } = fold(input, Extreme::<Self, MAX> { best, address });
            let index = address.wrapping_sub(start) / size_of::<Self>();
            (index, Self::from_key(best))
        }

        #[inline]
        fn bounds(input: Input<'_, Self>) -> (Self, Self) {
            let (low, high) = (Self::HIGHEST.key(), Self::LOWEST.key());
            let Bounds { low, high } = fold(input, Bounds::<Self> { low, high });
            (Self::from_key(low), Self::from_key(high))
        }
    };
}

impl Reductions for i16 {
    #[inline]
    fn total<const DOT: bool, const FAST: bool>(input: Input<'_, Self>) -> i64 {
        fold(input, Exact::<DOT>::default()).total
    }

    extremes!();
}

impl Reductions for f32 {
    #[inline]
    fn total<const DOT: bool, const FAST: bool>(input: Input<'_, Self>) -> Self {
        add_partial_sums(fold(input, Rounded::<DOT>([0.0; 4])).0)
    }

    extremes!();
}
