//! Kernels over quaternions, which come as the slices `[x, y, z, w]`, with the real part last.

use crate::kernel;

/// Multiplies each field of each quaternion `[x, y, z, w]` by `1 / sqrt(x*x + y*y + z*z + w*w)`.
///
/// A quaternion of zeros becomes NaN.
///
/// ```
/// let (mut x, mut y, mut z, mut w) = ([0.0], [0.0], [0.0], [4.0]);
/// ecs_kernels::normalize_quaternions([&mut x, &mut y, &mut z, &mut w], None)?;
/// assert_eq!(w, [1.0]);
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
#[kernel(strict, fast, coarse)]
pub fn normalize_quaternions(quaternions: [&mut f32; 4]) {
    quaternions = unit(quaternions);
}

/// Multiplies each quaternion `[x, y, z, w]` by its factor `r`:
///
/// ```text
/// x = w*r.x + x*r.w + y*r.z - z*r.y
/// y = w*r.y - x*r.z + y*r.w + z*r.x
/// z = w*r.z + x*r.y - y*r.x + z*r.w
/// w = w*r.w - x*r.x - y*r.y - z*r.z
/// ```
///
/// ```
/// // i times j is k.
/// let (mut x, mut y, mut z, mut w) = ([1.0], [0.0], [0.0], [0.0]);
/// let j: [&[f32]; 4] = [&[0.0], &[1.0], &[0.0], &[0.0]];
/// ecs_kernels::multiply_quaternions([&mut x, &mut y, &mut z, &mut w], j, None)?;
/// assert_eq!([x, y, z, w], [[0.0], [0.0], [1.0], [0.0]]);
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
#[kernel(strict, fast)]
pub fn multiply_quaternions(quaternions: [&mut f32; 4], factors: [&f32; 4]) {
    quaternions = quaternion_product(quaternions, factors);
}

/// Does [`normalize_quaternions`] and then [`multiply_quaternions`], in one pass.
///
/// ```
/// let (mut x, mut y, mut z, mut w) = ([2.0], [0.0], [0.0], [0.0]);
/// let j: [&[f32]; 4] = [&[0.0], &[1.0], &[0.0], &[0.0]];
/// ecs_kernels::normalize_multiply([&mut x, &mut y, &mut z, &mut w], j, None)?;
/// assert_eq!([x, y, z, w], [[0.0], [0.0], [1.0], [0.0]]);
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
#[kernel(strict, fast, coarse)]
pub fn normalize_multiply(quaternions: [&mut f32; 4], factors: [&f32; 4]) {
    quaternions = quaternion_product(unit(quaternions), factors);
}

/// Normalises each quaternion, and turns it about its own `axis`, which has a length of 1, by
/// `speed * dt` radians.
///
/// The factor is `[axis * sine, cosine]`, from the [`sin_cos`](crate::sin_cos) of
/// `speed * (dt * 0.5)`.
///
/// ```
/// let (mut x, mut y, mut z, mut w) = ([0.0], [0.0], [0.0], [1.0]);
/// let half_turn = [core::f32::consts::PI];
/// ecs_kernels::spin([&mut x, &mut y, &mut z, &mut w], &half_turn, [0.0, 1.0, 0.0], 1.0, None)?;
/// assert!((y[0] - 1.0).abs() < 1e-6 && w[0].abs() < 1e-6);
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
#[kernel(strict, fast, coarse)]
pub fn spin(quaternions: [&mut f32; 4], speeds: &f32, axis: [f32; 3], dt: f32) {
    quaternions = spun(quaternions, axis, *speeds * (dt * 0.5));
}
