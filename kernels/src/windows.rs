//! Filters over the last samples of each channel, which lie side by side in an array.

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use crate::lanes::scalar::{add, mul};
use crate::reduce::Reducible;
use crate::{Error, Mask, Reading, WORD, check};

/// The arithmetic of a window, on the bits of a [`Reading`].
pub trait Window: Pod {
    /// The bits of its `Ratio`.
    type Tap: Pod;

    fn weighted<const N: usize>(window: &[Self], taps: &[Self::Tap]) -> Self;

    fn mean<const N: usize>(window: &[Self]) -> Self;
}

impl Window for f32 {
    type Tap = Self;

    #[inline(always)]
    fn weighted<const N: usize>(window: &[Self], taps: &[Self]) -> Self {
        window
            .iter()
            .zip(taps)
            .fold(0.0, |sum, (&sample, &tap)| add(sum, mul(sample, tap)))
    }

    #[inline(always)]
    fn mean<const N: usize>(window: &[Self]) -> Self {
        window.iter().fold(0.0, |sum, &sample| add(sum, sample)) / N as Self
    }
}

/// Each has its tap, the types of a product and of a sum of those, and that of a sum of samples.
macro_rules! windows {
    ($($raw:ty: $tap:ty, $product:ty, $total:ty, $sum:ty;)*) => {$(
        impl Window for $raw {
            type Tap = $tap;

            #[inline(always)]
            fn weighted<const N: usize>(window: &[Self], taps: &[$tap]) -> Self {
                const SHIFT: u32 = <$tap>::BITS - 1;
                let products = window.iter().zip(taps).map(|(&sample, &tap)| <$product>::from(sample) * <$product>::from(tap));
                let total = products.fold(1 << (SHIFT - 1), |total: $total, product| total + <$total>::from(product));
                (total >> SHIFT).clamp(Self::MIN.into(), Self::MAX.into()) as Self
            }

            #[inline(always)]
            fn mean<const N: usize>(window: &[Self]) -> Self {
                let sum = window.iter().fold(N as $sum / 2, |sum, &sample| sum + <$sum>::from(sample));
                sum.div_euclid(N as $sum) as Self
            }
        }
    )*};
}

windows! {
    i16: i16, i32, i64, i32;
    i32: i32, i64, i128, i64;
    u32: i32, i64, i128, i64;
}

/// Moves each sample into its window, and replaces it with what `filter` makes of that.
#[inline(always)]
fn each_window<T: Reading + Reducible, const N: usize>(
    samples: &mut [T],
    windows: &mut [[T; N]],
    mask: Mask<'_>,
    filter: impl Fn(&[T::Raw]) -> T::Raw,
) -> Result<(), Error> {
    const {
        assert!(
            N >= 1 && N <= 1 << 15,
            "a window has from 1 to 32,768 samples"
        )
    };
    check::length(samples.len(), windows.len())?;
    let words = mask
        .map(|mask| check::trim(mask, samples.len()))
        .transpose()?;
    let samples: &mut [T::Raw] = cast_slice_mut(samples);
    for (index, (sample, window)) in samples.iter_mut().zip(windows).enumerate() {
        let word = words.and_then(|words| words.get(index / WORD));
        if word.is_none_or(|word| word >> (index % WORD) & 1 == 1) {
            let window: &mut [T::Raw] = cast_slice_mut(window);
            window
                .iter_mut()
                .fold(*sample, |newer, older| core::mem::replace(older, newer));
            *sample = filter(window);
        }
    }
    Ok(())
}

/// One step of a finite impulse response filter on each channel: the sum of `window[i] * taps[i]`.
///
/// Each sample goes to the front of its channel's window, and is replaced with the output. Fixed point
/// and integers are exact until the sum is rounded and saturated.
///
/// # Errors
///
/// If the slices differ in length, or the mask is short. Nothing is written then.
///
/// ```
/// use ecs_kernels::{Q31, fir};
///
/// let (mut microvolts, mut windows) = ([4_000_000_u32], [[2_000_000, 0]]);
/// fir(&mut microvolts, &mut windows, &[Q31::lit("0.75"), Q31::lit("0.25")], None)?;
/// assert_eq!((microvolts, windows), ([3_500_000], [[4_000_000, 2_000_000]]));
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
pub fn fir<T: Reading + Reducible, const N: usize>(
    samples: &mut [T],
    windows: &mut [[T; N]],
    taps: &[T::Ratio; N],
    mask: Mask<'_>,
) -> Result<(), Error> {
    each_window(samples, windows, mask, |window| {
        T::Raw::weighted::<N>(window, cast_slice(taps))
    })
}

/// Moves each sample into its channel's window as [`fir`] does, and replaces it with the nearest number to
/// their mean. To start without a ramp from zero, fill a window with its first sample.
///
/// # Errors
///
/// If the slices differ in length, or the mask is short. Nothing is written then.
///
/// ```
/// let (mut counts, mut windows) = ([9], [[3, 3, 100]]);
/// ecs_kernels::moving_average(&mut counts, &mut windows, None)?;
/// assert_eq!((counts, windows), ([5], [[9, 3, 3]]));
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
pub fn moving_average<T: Reading + Reducible, const N: usize>(
    samples: &mut [T],
    windows: &mut [[T; N]],
    mask: Mask<'_>,
) -> Result<(), Error> {
    each_window(samples, windows, mask, T::Raw::mean::<N>)
}
