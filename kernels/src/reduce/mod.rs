//! Kernels that reduce slices to one result: sums, extremes and counts.
//!
//! ```
//! use ecs_kernels::reduce;
//!
//! let heights = [2.0, 9.0, -1.0, 5.0];
//! let alive = Some(&[0b1101][..]);
//!
//! let mean = reduce::sum(&heights, alive)? / reduce::count(heights.len(), alive)? as f32;
//! assert_eq!(mean, 2.0);
//! assert_eq!(reduce::max(&heights, alive)?, Some((3, 5.0)));
//! # Ok::<(), ecs_kernels::Error>(())
//! ```
//!
//! # Results
//!
//! An element that is off contributes nothing, even if it is NaN.
//!
//! Fixed-point sums are exact. They have 64 bits, or 128 for products of 32, so only 2³² elements or more
//! can overflow, and then they wrap.
//!
//! Sums of `f32` are *strict*. Four partial sums `s0` to `s3` start at `+0.0`. In order of index,
//! the term of element `i` is added to partial sum `i % 4`, and the result is
//! `(s0 + s2) + (s1 + s3)`. Each product and each sum is rounded, and nothing is fused. The
//! functions in [`fast`] may take any order.
//!
//! So every result outside [`fast`] has the same bits on every back end, with two exceptions. The
//! sign and payload of a NaN are unspecified; and Helium takes a subnormal operand or result as
//! zero, in comparisons too.

pub mod fast;
mod format;
mod input;
mod long;
#[cfg(any(backend = "dsp", backend = "helium"))]
#[allow(unsafe_code)]
mod long_dot;

// Each of these implements `Reductions`.
#[cfg(backend = "helium")]
#[allow(unsafe_code)]
mod helium;
#[cfg(not(any(backend = "helium", backend = "wide")))]
mod scalar;
#[cfg(backend = "wide")]
mod wide;

use bytemuck::cast;

pub use format::Reducible;
use format::{Raw, Reductions};
use input::{Input, Selection};

use crate::{Error, Mask};

use crate::WORD;

/// The sum of the values that are on, or zero if none is.
///
/// It is exact in fixed point, and in `f32` it follows the [strict order](self#results).
///
/// # Errors
///
/// If the mask is short.
///
/// ```
/// use ecs_kernels::{Q15, reduce::sum};
///
/// assert_eq!(sum(&[Q15::lit("0.75"); 4], None)?, 3);
/// assert_eq!(sum(&[1.0, f32::NAN, 2.0], Some(&[0b101]))?, 3.0);
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
#[inline]
pub fn sum<T: Reducible>(values: &[T], mask: Mask<'_>) -> Result<T::Sum, Error> {
    let input = Input::new(values, values, mask)?;
    Ok(cast(T::Raw::sum_of(T::Raw::total::<false, false>(input))))
}

/// The sum of `a[i] * b[i]` over the elements that are on, or zero if none is.
///
/// It is exact in fixed point, and in `f32` it follows the [strict order](self#results).
///
/// # Errors
///
/// If the slices differ in length, or the mask is short.
///
/// ```
/// use ecs_kernels::{Q15, reduce::dot};
///
/// assert_eq!(dot(&[Q15::NEG_ONE; 3], &[Q15::NEG_ONE; 3], None)?, 3);
/// assert_eq!(dot(&[1.0, 2.0, 3.0], &[4.0, 5.0, 6.0], Some(&[0b011]))?, 14.0);
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
#[inline]
pub fn dot<T: Reducible>(a: &[T], b: &[T], mask: Mask<'_>) -> Result<T::Product, Error> {
    Ok(cast(T::Raw::total::<true, false>(Input::new(a, b, mask)?)))
}

/// The index and value of the least element that is on and not NaN, or `None` if there is none.
///
/// Of equal values the first wins, and `-0.0` equals `0.0`. The value has that element's bits.
///
/// # Errors
///
/// If the mask is short.
///
/// ```
/// use ecs_kernels::reduce::min;
///
/// let distances = [f32::NAN, 4.0, 1.0, 1.0];
/// assert_eq!(min(&distances, None)?, Some((2, 1.0)));
/// assert_eq!(min(&distances, Some(&[0b0001]))?, None);
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
#[inline]
pub fn min<T: Reducible>(values: &[T], mask: Mask<'_>) -> Result<Option<(usize, T)>, Error> {
    extreme::<false, T>(values, mask)
}

/// The index and value of the greatest element that is on and not NaN, or `None` if there is none.
///
/// Of equal values the first wins, and `-0.0` equals `0.0`. The value has that element's bits.
///
/// # Errors
///
/// If the mask is short.
///
/// ```
/// use ecs_kernels::{Px, reduce::max};
///
/// let depths = [10, 240, 90, 90].map(Px::from_num);
/// assert_eq!(max(&depths, Some(&[0b1101]))?, Some((2, Px::lit("90"))));
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
#[inline]
pub fn max<T: Reducible>(values: &[T], mask: Mask<'_>) -> Result<Option<(usize, T)>, Error> {
    extreme::<true, T>(values, mask)
}

#[inline(always)]
fn extreme<const MAX: bool, T: Reducible>(
    values: &[T],
    mask: Mask<'_>,
) -> Result<Option<(usize, T)>, Error> {
    let input = Input::new(values, values, mask)?;
    let (from, best) = T::Raw::extreme::<MAX>(input);
    let found = input.find(from, best);
    Ok(found.map(|(index, value)| (index, cast(value))))
}

/// The least and the greatest value that is on and not NaN, or `None` if there is none.
///
/// A bound of zero is always `+0.0`, whatever the signs of the zeros among the values.
///
/// # Errors
///
/// If the mask is short.
///
/// ```
/// use ecs_kernels::reduce::bounds;
///
/// assert_eq!(bounds(&[3.0, f32::NAN, -2.0, 8.0], Some(&[0b0111]))?, Some((-2.0, 3.0)));
/// assert_eq!(bounds::<f32>(&[], None)?, None);
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
#[inline]
pub fn bounds<T: Reducible>(values: &[T], mask: Mask<'_>) -> Result<Option<(T, T)>, Error> {
    let (low, high) = T::Raw::bounds(Input::new(values, values, mask)?);
    let bound = |bound: T::Raw| cast(bound.without_negative_zero());
    Ok((low <= high).then(|| (bound(low), bound(high))))
}

/// How many of `len` elements are on.
///
/// # Errors
///
/// If the mask is short.
///
/// ```
/// use ecs_kernels::reduce::count;
///
/// assert_eq!(count(4, Some(&[0b1111_0110]))?, 2);
/// assert_eq!(count(4, None)?, 4);
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
#[inline]
pub fn count(len: usize, mask: Mask<'_>) -> Result<usize, Error> {
    let Selection { words, last } = Selection::new(len, mask)?;
    let Some(words) = words else { return Ok(len) };
    let ones = |word: &u32| word.count_ones() as usize;
    let mut count = if last == 0 { 0 } else { ones(&last) };
    let mut rest = words;
    // Cortex-M has no instruction for this. Three words can share its later steps.
    while let (true, [a, b, c, others @ ..]) = (cfg!(target_arch = "arm"), rest) {
        let by_nibble = |word: &u32| {
            let pairs = word - (word >> 1 & 0x5555_5555);
            (pairs & 0x3333_3333) + (pairs >> 2 & 0x3333_3333)
        };
        let nibbles = by_nibble(a) + by_nibble(b) + by_nibble(c);
        let bytes = (nibbles & 0x0f0f_0f0f) + (nibbles >> 4 & 0x0f0f_0f0f);
        count += (bytes.wrapping_mul(0x0101_0101) >> 24) as usize;
        rest = others;
    }
    Ok(count + rest.iter().map(ones).sum::<usize>())
}
