//! Kernels whose `f32` results may differ between back ends, in return for speed.
//!
//! Each has the signature of its strict namesake at the top level. In one build, an element's
//! result still depends on its inputs alone, and q15 results are exactly the strict ones.
//! A kernel that has nothing to gain, such as [`add`](crate::add), has no fast form.

use crate::{Element, Error, Mask, arithmetic, quaternion};

/// As [`integrate`](crate::integrate), but in `f32` the result is either the strict one or that of
/// a fused multiply-add, which rounds once.
///
/// # Errors
///
/// If the slices differ in length, or the mask is short.
///
/// ```
/// let mut positions = [0.0, 10.0];
/// ecs_kernels::fast::integrate(&mut positions, &[2.0, 4.0], 0.5, None)?;
/// assert_eq!(positions, [1.0, 12.0]);
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
#[inline]
pub fn integrate<T: Element>(
    values: &mut [T],
    rates: &[T],
    dt: T,
    mask: Mask<'_>,
) -> Result<(), Error> {
    arithmetic::maths::integrate::<true, T>(values, rates, dt, mask)
}

/// As [`normalize_multiply`](crate::normalize_multiply), but it may fuse, and approximate the
/// square root.
///
/// Where both lengths are between 10⁻¹⁵ and 10¹⁵, each field differs from the exact result by at
/// most 10⁻⁶ times the length of the factor. Otherwise the result is unspecified: a quaternion of
/// zeros may become NaN or stay zero.
///
/// # Errors
///
/// If the slices differ in length, or the mask is short.
///
/// ```
/// let (mut x, mut y, mut z, mut w) = ([0.0], [0.0], [3.0], [4.0]);
/// let one: [&[f32]; 4] = [&[0.0], &[0.0], &[0.0], &[1.0]];
/// ecs_kernels::fast::normalize_multiply([&mut x, &mut y, &mut z, &mut w], one, None)?;
/// assert!((z[0] - 0.6).abs() < 1e-6 && (w[0] - 0.8).abs() < 1e-6);
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
#[inline]
pub fn normalize_multiply(
    quaternions: [&mut [f32]; 4],
    factors: [&[f32]; 4],
    mask: Mask<'_>,
) -> Result<(), Error> {
    let ([qx, qy, qz, qw], [rx, ry, rz, rw]) = (quaternions, factors);
    quaternion::maths::normalize_multiply::<true>(qx, qy, qz, qw, rx, ry, rz, rw, mask)
}
