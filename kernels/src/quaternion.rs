//! Kernels over quaternions that are stored field by field.

use crate::{Error, Mask};

/// The maths of one element.
pub(crate) mod maths {
    use crate::lanes::kernel;

    #[kernel]
    pub fn normalize_multiply<const FAST: bool>(
        qx: &mut f32,
        qy: &mut f32,
        qz: &mut f32,
        qw: &mut f32,
        rx: &f32,
        ry: &f32,
        rz: &f32,
        rw: &f32,
    ) {
        let scale = (*qx * *qx + *qy * *qy + *qz * *qz + *qw * *qw).inverse_sqrt();
        let x = *qx * scale;
        let y = *qy * scale;
        let z = *qz * scale;
        let w = *qw * scale;
        *qx = w * *rx + x * *rw + y * *rz - z * *ry;
        *qy = w * *ry - x * *rz + y * *rw + z * *rx;
        *qz = w * *rz + x * *ry - y * *rx + z * *rw;
        *qw = w * *rw - x * *rx - y * *ry - z * *rz;
    }
}

/// Normalises each quaternion, then multiplies it by its factor: `q = normalize(q) * r`.
///
/// Both arguments are the slices `[x, y, z, w]`, with the real part last. Each field of `q` is
/// first multiplied by `1 / sqrt(x*x + y*y + z*z + w*w)`. Then, with each sum taken from the left:
///
/// ```text
/// q.x = w*r.x + x*r.w + y*r.z - z*r.y
/// q.y = w*r.y - x*r.z + y*r.w + z*r.x
/// q.z = w*r.z + x*r.y - y*r.x + z*r.w
/// q.w = w*r.w - x*r.x - y*r.y - z*r.z
/// ```
///
/// A quaternion of zeros becomes NaN. The factor is not normalised.
/// [`fast::normalize_multiply`](crate::fast::normalize_multiply) may fuse and approximate.
///
/// # Errors
///
/// If the slices differ in length, or the mask is short.
///
/// ```
/// // 2i, normalised, times j is k.
/// let (mut x, mut y, mut z, mut w) = ([2.0], [0.0], [0.0], [0.0]);
/// let j: [&[f32]; 4] = [&[0.0], &[1.0], &[0.0], &[0.0]];
/// ecs_kernels::normalize_multiply([&mut x, &mut y, &mut z, &mut w], j, None)?;
/// assert_eq!([x, y, z, w], [[0.0], [0.0], [1.0], [0.0]]);
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
#[inline]
pub fn normalize_multiply(
    quaternions: [&mut [f32]; 4],
    factors: [&[f32]; 4],
    mask: Mask<'_>,
) -> Result<(), Error> {
    let ([qx, qy, qz, qw], [rx, ry, rz, rw]) = (quaternions, factors);
    maths::normalize_multiply::<false>(qx, qy, qz, qw, rx, ry, rz, rw, mask)
}
