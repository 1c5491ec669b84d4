//! Element-wise kernels.

use crate::kernel;

/// Adds to each value its addend.
///
/// ```
/// use ecs_kernels::{Q15, add};
///
/// let mut values = [Q15::lit("0.25"), Q15::lit("0.75")];
/// add(&mut values, &[Q15::lit("0.5"); 2], None)?;
/// assert_eq!(values, [Q15::lit("0.75"), Q15::MAX]);
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
#[kernel(fields)]
pub fn add<T: Element>(values: &mut T, addends: &T) {
    *values += *addends;
}

/// Takes from each value its subtrahend.
///
/// ```
/// let mut levels = [200_u8, 10];
/// ecs_kernels::subtract(&mut levels, &[50, 50], None)?;
/// assert_eq!(levels, [150, 0]);
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
#[kernel(fields)]
pub fn subtract<T: Element>(values: &mut T, subtrahends: &T) {
    *values -= *subtrahends;
}

/// Adds one `addend` to every value.
///
/// ```
/// let mut speeds = [0.0, 5.0];
/// ecs_kernels::offset(&mut speeds, -2.0, None)?;
/// assert_eq!(speeds, [-2.0, 3.0]);
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
#[kernel(fields)]
pub fn offset<T: Element>(values: &mut T, addend: T) {
    *values += addend;
}

/// Multiplies each value by its factor.
///
/// ```
/// let mut levels = [255_u8, 100];
/// ecs_kernels::multiply(&mut levels, &[51, 255], None)?;
/// assert_eq!(levels, [51, 100]);
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
#[kernel(fields)]
pub fn multiply<T: Element>(values: &mut T, factors: &T::Ratio) {
    *values *= *factors;
}

/// Multiplies every value by one `factor`.
///
/// ```
/// use ecs_kernels::{Px, Q15, scale};
///
/// let mut widths = [Px::lit("240")];
/// scale(&mut widths, Q15::lit("0.75"), None)?;
/// assert_eq!(widths, [Px::lit("180")]);
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
#[kernel(fields)]
pub fn scale<T: Element>(values: &mut T, factor: T::Ratio) {
    *values *= factor;
}

/// Adds a product to each value: `value += term * factor`. Fixed point saturates only the sum.
///
/// ```
/// let mut values = [1.0, 1.0];
/// ecs_kernels::multiply_add(&mut values, &[2.0, 3.0], &[10.0, -1.0], None)?;
/// assert_eq!(values, [21.0, -2.0]);
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
#[kernel(fields, strict, fast)]
pub fn multiply_add<T: Element>(values: &mut T, terms: &T, factors: &T::Ratio) {
    *values += *terms * *factors;
}

/// Moves each value a `fraction` of the way to its target: `value + (target - value) * fraction`.
///
/// In fixed point the difference is exact, and a negative fraction counts as zero. Where rounding would
/// leave a value where it is, a positive fraction moves it by a step, or by two of a float, so it arrives.
///
/// ```
/// use ecs_kernels::{Q15, lerp};
///
/// let mut values = [Q15::lit("-0.75")];
/// lerp(&mut values, &[Q15::lit("0.75")], Q15::lit("0.5"), None)?;
/// assert_eq!(values, [Q15::ZERO]);
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
#[kernel(fields, strict, fast)]
pub fn lerp<T: Element>(values: &mut T, targets: &T, fraction: T::Ratio) {
    *values = values.lerp(*targets, fraction);
}

/// Replaces each value with its other, if that is less. A NaN on either side leaves the value.
///
/// ```
/// let mut lowest = [1.0, 5.0];
/// ecs_kernels::min(&mut lowest, &[3.0, 3.0], None)?;
/// assert_eq!(lowest, [1.0, 3.0]);
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
#[kernel(fields)]
pub fn min<T: Element>(values: &mut T, others: &T) {
    *values = values.at_most(*others);
}

/// Replaces each value with its other, if that is greater. A NaN on either side leaves the value.
///
/// ```
/// let mut highest = [1.0, 5.0];
/// ecs_kernels::max(&mut highest, &[3.0, 3.0], None)?;
/// assert_eq!(highest, [3.0, 5.0]);
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
#[kernel(fields)]
pub fn max<T: Element>(values: &mut T, others: &T) {
    *values = values.at_least(*others);
}

/// Raises each value that is below `min` to it, then lowers each that is above `max` to that.
///
/// So if `min > max`, every value but NaN becomes `max`. A NaN value keeps its bits, a NaN bound
/// has no effect, and a zero keeps its sign against a bound of zero.
///
/// ```
/// let mut values = [-3.0, 0.5, 7.0, f32::NAN];
/// ecs_kernels::clamp(&mut values, 0.0, 1.0, None)?;
/// assert_eq!(values[..3], [0.0, 0.5, 1.0]);
/// assert!(values[3].is_nan());
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
#[kernel(fields)]
pub fn clamp<T: Element>(values: &mut T, min: T, max: T) {
    *values = values.at_least(min).at_most(max);
}

/// Replaces each value with its magnitude.
///
/// ```
/// use ecs_kernels::{Q15, abs};
///
/// let mut values = [Q15::lit("-0.5"), Q15::MIN];
/// abs(&mut values, None)?;
/// assert_eq!(values, [Q15::lit("0.5"), Q15::MAX]);
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
#[kernel(fields)]
pub fn abs<T: Element>(values: &mut T) {
    *values = values.abs();
}

/// Sets every value to `value`.
///
/// ```
/// let mut colours = [[9_u8; 3]; 2];
/// ecs_kernels::fill(&mut colours, 0, Some(&[0b01]))?;
/// assert_eq!(colours, [[0; 3], [9; 3]]);
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
#[kernel(fields)]
pub fn fill<T: Element>(values: &mut T, value: T) {
    *values = value;
}

/// Writes each value in another format, or copies it in the same one.
///
/// From `f32`, a tie rounds to the even neighbour, and NaN becomes zero. A `u8` level is multiplied
/// by `1.0 / 255.0` to become `f32`, and `f32` by 255 to become a level.
///
/// ```
/// use ecs_kernels::{Q15, convert};
///
/// let mut samples = [Q15::ZERO; 3];
/// convert(&mut samples, &[0.5, 7.0, f32::NAN], None)?;
/// assert_eq!(samples, [Q15::lit("0.5"), Q15::MAX, Q15::ZERO]);
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
#[kernel(fields)]
pub fn convert<To: Element, From: Element>(out: &mut To, values: &From) {
    *out = To::from(*values);
}

/// Replaces each value with e to the power of it.
///
/// ```
/// let mut values = [0.0, f32::NEG_INFINITY];
/// ecs_kernels::exp(&mut values, None)?;
/// assert_eq!(values, [1.0, 0.0]);
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
#[kernel(fields, strict, fast)]
pub fn exp(values: &mut f32) {
    *values = values.exp();
}
