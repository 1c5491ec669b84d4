//! Kernels over 2D and 3D vectors, which come as one slice per axis.

use crate::kernel;

/// Writes the dot product of each pair of 2D or 3D vectors.
///
/// ```
/// let mut out = [0.0];
/// ecs_kernels::dot(&mut out, [&[1.0], &[2.0]], [&[3.0], &[4.0]], None)?;
/// assert_eq!(out, [11.0]);
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
#[kernel(N = [2, 3], strict, fast)]
pub fn dot<T: Coordinate, const N: usize>(out: &mut T, a: [&T; N], b: [&T; N]) {
    *out = dot(a, b);
}

/// Writes the length of each 2D or 3D vector.
///
/// ```
/// use ecs_kernels::{Px, length};
///
/// let mut out = [Px::ZERO];
/// length(&mut out, [&[Px::lit("300")], &[Px::lit("-400")]], None)?;
/// assert_eq!(out, [Px::lit("500")]);
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
#[kernel(N = [2, 3], strict, fast, coarse)]
pub fn length<T: Coordinate, const N: usize>(out: &mut T, vectors: [&T; N]) {
    *out = length(vectors);
}

/// Writes the distance from each 2D or 3D point to the point `to`.
///
/// ```
/// let mut out = [0.0];
/// ecs_kernels::distance(&mut out, [&[4.0], &[5.0]], [1.0, 1.0], None)?;
/// assert_eq!(out, [5.0]);
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
#[kernel(N = [2, 3], strict, fast, coarse)]
pub fn distance<T: Coordinate, const N: usize>(out: &mut T, points: [&T; N], to: [T; N]) {
    *out = length(difference(points, to));
}

/// Gives each 2D or 3D vector this `length`, and keeps its direction. A vector that is zero,
/// or has a NaN, keeps its bits.
///
/// In `f32`, each field is multiplied by `length / sqrt(x*x + y*y + z*z)`, and a vector whose
/// squares would overflow or vanish first by a power of two. In fixed point, each
/// is within two steps of the exact result.
///
/// ```
/// use ecs_kernels::{Px, normalize};
///
/// let (mut x, mut y) = ([Px::lit("3"), Px::ZERO], [Px::lit("4"), Px::ZERO]);
/// normalize([&mut x, &mut y], Px::lit("10"), None)?;
/// assert_eq!((x, y), ([Px::lit("6"), Px::ZERO], [Px::lit("8"), Px::ZERO]));
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
#[kernel(N = [2, 3], strict, fast, coarse)]
pub fn normalize<T: Coordinate, const N: usize>(vectors: [&mut T; N], length: T) {
    // In fixed point, the maths keeps a zero as it is.
    if !T::IS_FLOAT || is_longer(vectors, T::ZERO) {
        vectors = with_length(vectors, length);
    }
}

/// Maps each 2D or 3D point: `point[i] = dot(point, matrix[i]) + translation[i]`.
///
/// ```
/// let (mut x, mut y) = ([1.0], [0.0]);
/// let quarter_turn = [[0.0, -1.0], [1.0, 0.0]];
/// ecs_kernels::transform([&mut x, &mut y], quarter_turn, [10.0, 20.0], None)?;
/// assert_eq!((x, y), ([10.0], [21.0]));
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
#[kernel(N = [2, 3], strict, fast)]
pub fn transform<T: Coordinate, const N: usize>(
    points: [&mut T; N],
    matrix: [[T::Gain; N]; N],
    translation: [T; N],
) {
    let old = points;
    for axis in 0..N {
        points[axis] = dot(old, matrix[axis]) + translation[axis];
    }
}

/// Writes the sine and the cosine of each angle.
///
/// An `f32` angle is in radians. From -10,000 to 10,000, the results are within 3 × 10⁻⁷. Beyond
/// that they lose precision as the angle does, and stay from -1 to 1.
/// A fixed-point angle is in half turns, so that it wraps round as its bits do. The results are
/// within one step of a [`Q15`](crate::Q15), or three of a [`Q31`](crate::Q31).
///
/// ```
/// use ecs_kernels::{Q15, sin_cos};
///
/// let (mut sines, mut cosines) = ([Q15::ZERO], [Q15::ZERO]);
/// sin_cos(&mut sines, &mut cosines, &[Q15::lit("-0.5")], None)?;
/// assert_eq!((sines, cosines), ([Q15::MIN], [Q15::ZERO]));
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
#[kernel(strict, fast, coarse)]
pub fn sin_cos<T: Sample>(sines: &mut T, cosines: &mut T, angles: &T) {
    let [sine, cosine] = sin_cos(*angles);
    *sines = sine;
    *cosines = cosine;
}

/// Writes the angle of each vector `[x, y]` from the x axis, in radians from -π to π, as `y.atan2(x)` does.
///
/// ```
/// let mut angles = [0.0];
/// ecs_kernels::atan2(&mut angles, &[1.0], &[1.0], None)?;
/// assert_eq!(angles, [core::f32::consts::FRAC_PI_4]);
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
#[kernel(strict, fast)]
pub fn atan2(angles: &mut f32, y: &f32, x: &f32) {
    *angles = y.atan2(*x);
}
