//! Kernels that update one slice in place.

use crate::{Element, Error, Mask};

/// The maths of one element.
pub(crate) mod maths {
    use crate::lanes::kernel;

    #[kernel]
    pub fn add<T: Element>(value: &mut T, addend: &T) {
        *value += *addend;
    }

    #[kernel]
    pub fn integrate<const FAST: bool, T: Element>(value: &mut T, rate: &T, dt: T) {
        *value += *rate * dt;
    }

    #[kernel]
    pub fn clamp<T: Element>(value: &mut T, min: T, max: T) {
        *value = (*value).at_least(min).at_most(max);
    }
}

/// Adds to each value its addend. In q15 the sum saturates.
///
/// # Errors
///
/// If the slices differ in length, or the mask is short.
///
/// ```
/// use ecs_kernels::{Q15, add};
///
/// let mut values = [Q15::lit("0.25"), Q15::lit("0.75")];
/// add(&mut values, &[Q15::lit("0.5"); 2], None)?;
/// assert_eq!(values, [Q15::lit("0.75"), Q15::MAX]);
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
#[inline]
pub fn add<T: Element>(values: &mut [T], addends: &[T], mask: Mask<'_>) -> Result<(), Error> {
    maths::add(values, addends, mask)
}

/// Advances each value by its rate: `value += rate * dt`.
///
/// In q15 the exact result is rounded to the nearest value, a tie upwards, and then saturated.
/// In `f32` the product is rounded, and then the sum; [`fast::integrate`](crate::fast::integrate)
/// may fuse them.
///
/// # Errors
///
/// If the slices differ in length, or the mask is short.
///
/// ```
/// let mut positions = [0.0, 10.0, 20.0];
/// ecs_kernels::integrate(&mut positions, &[2.0, 4.0, 6.0], 0.5, Some(&[0b011]))?;
/// assert_eq!(positions, [1.0, 12.0, 20.0]);
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
#[inline]
pub fn integrate<T: Element>(
    values: &mut [T],
    rates: &[T],
    dt: T,
    mask: Mask<'_>,
) -> Result<(), Error> {
    maths::integrate::<false, T>(values, rates, dt, mask)
}

/// Raises each value that is below `min` to it, then lowers each that is above `max` to that.
///
/// So if `min > max`, every value but NaN becomes `max`. A NaN value keeps its bits, a NaN bound
/// has no effect, and a zero keeps its sign against a bound of zero.
///
/// # Errors
///
/// If the mask is short.
///
/// ```
/// let mut values = [-3.0, 0.5, 7.0, f32::NAN];
/// ecs_kernels::clamp(&mut values, 0.0, 1.0, None)?;
/// assert_eq!(values[..3], [0.0, 0.5, 1.0]);
/// assert!(values[3].is_nan());
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
#[inline]
pub fn clamp<T: Element>(values: &mut [T], min: T, max: T, mask: Mask<'_>) -> Result<(), Error> {
    maths::clamp(values, min, max, mask)
}
