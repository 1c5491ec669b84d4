//! Kernels that test each element, and write the results as a mask.

use crate::{Element, Error, Mask, kernel};

mod relations {
    use crate::kernel;

    #[kernel]
    pub fn less<T: Element>(values: &T, threshold: T) -> bool {
        *values < threshold
    }

    #[kernel]
    pub fn less_or_equal<T: Element>(values: &T, threshold: T) -> bool {
        *values <= threshold
    }

    #[kernel]
    pub fn greater<T: Element>(values: &T, threshold: T) -> bool {
        *values > threshold
    }

    #[kernel]
    pub fn greater_or_equal<T: Element>(values: &T, threshold: T) -> bool {
        *values >= threshold
    }

    #[kernel]
    pub fn equal<T: Element>(values: &T, threshold: T) -> bool {
        *values == threshold
    }

    #[kernel]
    pub fn not_equal<T: Element>(values: &T, threshold: T) -> bool {
        *values != threshold
    }
}

/// How [`compare`] tests a value against its threshold.
///
/// As with Rust's operators, the two zeros are equal, and NaN passes only [`Self::NotEqual`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Comparison {
    /// `value < threshold`
    Less,
    /// `value <= threshold`
    LessOrEqual,
    /// `value > threshold`
    Greater,
    /// `value >= threshold`
    GreaterOrEqual,
    /// `value == threshold`
    Equal,
    /// `value != threshold`
    NotEqual,
}

/// Sets or clears the bit in `out` of each value that is on, by whether it passes `comparison`.
///
/// # Errors
///
/// If the mask or `out` is short.
///
/// ```
/// use ecs_kernels::{Comparison, compare};
///
/// let mut alive = [0b1111];
/// compare(&[5.0, 0.0, 0.0], Comparison::Greater, 0.0, Some(&[0b011]), &mut alive)?;
/// assert_eq!(alive, [0b1101]);
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
// Where `comparison` is a constant, inlining leaves the other five loops out of the image.
#[inline(always)]
pub fn compare<T: Element>(
    values: &[T],
    comparison: Comparison,
    threshold: T,
    mask: Mask<'_>,
    out: &mut [u32],
) -> Result<(), Error> {
    match comparison {
        Comparison::Less => relations::less(values, threshold, mask, out),
        Comparison::LessOrEqual => relations::less_or_equal(values, threshold, mask, out),
        Comparison::Greater => relations::greater(values, threshold, mask, out),
        Comparison::GreaterOrEqual => relations::greater_or_equal(values, threshold, mask, out),
        Comparison::Equal => relations::equal(values, threshold, mask, out),
        Comparison::NotEqual => relations::not_equal(values, threshold, mask, out),
    }
}

/// Tests whether each value is from `min` to `max`, both included.
///
/// ```
/// let mut out = [0];
/// ecs_kernels::in_range(&[0.0, 1.0, 2.0, 3.0], 1.0, 2.0, None, &mut out)?;
/// assert_eq!(out, [0b0110]);
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
#[kernel]
pub fn in_range<T: Element>(values: &T, min: T, max: T) -> bool {
    *values >= min && *values <= max
}

/// Tests whether each 2D or 3D point is nearer to `centre` than `radius`.
///
/// It compares squares, which fixed point does exactly. No point is within a radius of zero or less.
///
/// ```
/// let mut near = [0];
/// ecs_kernels::in_radius([&[3.0, 3.0], &[3.0, 4.0]], [0.0, 0.0], 5.0, None, &mut near)?;
/// assert_eq!(near, [0b01]);
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
#[kernel(N = [2, 3], strict, fast)]
pub fn in_radius<T: Coordinate, const N: usize>(
    points: [&T; N],
    centre: [T; N],
    radius: T,
) -> bool {
    let offset = difference(points, centre);
    let radius = radius.at_least(0);
    dot(offset, offset) < radius * radius
}

/// Tests whether each 2D or 3D box, from its corner to `corner + size`, overlaps the box from `min`
/// to `max`. Boxes that only touch do not overlap.
///
/// ```
/// let (x, y, sizes) = ([0.0, 2.0], [0.0, 0.0], [8.0, 8.0]);
/// let mut hit = [0];
/// ecs_kernels::overlaps([&x, &y], [&sizes, &sizes], [8.0, 0.0], [16.0, 8.0], None, &mut hit)?;
/// assert_eq!(hit, [0b10]);
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
#[kernel(N = [2, 3])]
pub fn overlaps<T: Coordinate, const N: usize>(
    corners: [&T; N],
    sizes: [&T; N],
    min: [T; N],
    max: [T; N],
) -> bool {
    let mut overlaps = true;
    for axis in 0..N {
        overlaps = overlaps
            && corners[axis] < max[axis]
            && corners[axis].saturating_add(sizes[axis]) > min[axis];
    }
    overlaps
}

/// A threshold with hysteresis, whose state is the bits of `out`. A clear bit is set once its value
/// is at least `high`, and a set bit stays set while its value is above `low`.
///
/// ```
/// let mut alarms = [0b1100];
/// ecs_kernels::threshold(&[25.0, 30.0, 25.0, 20.0], 20.0, 30.0, None, &mut alarms)?;
/// assert_eq!(alarms, [0b0110]);
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
#[kernel]
pub fn threshold<T: Element>(values: &T, low: T, high: T, was_set: bool) -> bool {
    if was_set {
        *values > low
    } else {
        *values >= high
    }
}

/// Takes `elapsed` from each timer, stops it at zero, and tests whether it is there.
///
/// ```
/// let (mut fuses, mut expired) = ([3_u8, 1, 0], [0]);
/// ecs_kernels::countdown(&mut fuses, 1, None, &mut expired)?;
/// assert_eq!((fuses, expired), ([2, 0, 0], [0b110]));
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
#[kernel]
pub fn countdown<T: Element>(timers: &mut T, elapsed: T) -> bool {
    *timers = timers.saturating_sub(elapsed).at_least(0);
    *timers <= 0
}
