//! Sums whose `f32` results may differ between back ends, in return for speed.
//!
//! They may add the terms in any order, and fuse a product with its sum. Fixed-point results are
//! exactly the strict ones.
//!
//! With `n` elements on, an `f32` result differs from the exact one by at most `n` × 2⁻²³ times
//! the sum of the terms' magnitudes. That holds for `n` up to 2²³, if nothing overflows or
//! underflows. Helium takes a subnormal operand as zero here too. An element that is off
//! contributes nothing, even if it is NaN.

use bytemuck::cast;

use super::format::{Raw, Reducible, Reductions};
use super::input::Input;
use crate::{Error, Mask};

/// As [`sum`](super::sum), but in `f32` within the [bound](self) for any order.
///
/// # Errors
///
/// If the mask is short.
///
/// ```
/// let total = ecs_kernels::reduce::fast::sum(&[0.1; 100], None)?;
/// assert!((total - 10.0).abs() <= 100.0 * f32::EPSILON * 10.0);
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
#[inline]
pub fn sum<T: Reducible>(values: &[T], mask: Mask<'_>) -> Result<T::Sum, Error> {
    let input = Input::new(values, values, mask)?;
    Ok(cast(T::Raw::sum_of(T::Raw::total::<false, true>(input))))
}

/// As [`dot`](super::dot), but in `f32` within the [bound](self) for any order.
///
/// # Errors
///
/// If the slices differ in length, or the mask is short.
///
/// ```
/// let total = ecs_kernels::reduce::fast::dot(&[1.0, 2.0], &[3.0, 4.0], None)?;
/// assert_eq!(total, 11.0);
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
#[inline]
pub fn dot<T: Reducible>(a: &[T], b: &[T], mask: Mask<'_>) -> Result<T::Product, Error> {
    Ok(cast(T::Raw::total::<true, true>(Input::new(a, b, mask)?)))
}
