//! The kernel that turns values into a mask.

use crate::{Element, Error, Mask};

/// The maths of one element.
mod maths {
    use crate::lanes::kernel;

    #[kernel]
    pub fn less<T: Element>(value: &T, threshold: T) -> bool {
        *value < threshold
    }

    #[kernel]
    pub fn less_or_equal<T: Element>(value: &T, threshold: T) -> bool {
        *value <= threshold
    }

    #[kernel]
    pub fn greater<T: Element>(value: &T, threshold: T) -> bool {
        *value > threshold
    }

    #[kernel]
    pub fn greater_or_equal<T: Element>(value: &T, threshold: T) -> bool {
        *value >= threshold
    }

    #[kernel]
    pub fn equal<T: Element>(value: &T, threshold: T) -> bool {
        *value == threshold
    }

    #[kernel]
    pub fn not_equal<T: Element>(value: &T, threshold: T) -> bool {
        *value != threshold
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
/// `out` is laid out as a [`Mask`]. The bits of values that are masked off, and those past the
/// last value, stay as they were.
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
        Comparison::Less => maths::less(values, threshold, mask, out),
        Comparison::LessOrEqual => maths::less_or_equal(values, threshold, mask, out),
        Comparison::Greater => maths::greater(values, threshold, mask, out),
        Comparison::GreaterOrEqual => maths::greater_or_equal(values, threshold, mask, out),
        Comparison::Equal => maths::equal(values, threshold, mask, out),
        Comparison::NotEqual => maths::not_equal(values, threshold, mask, out),
    }
}
