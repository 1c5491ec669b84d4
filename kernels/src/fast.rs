//! Kernels whose `f32` results may differ between builds, in return for speed.
//!
//! Each has the signature of its strict namesake at the top level, and its results in fixed point.
//! It may fuse a product with a sum, and approximate a square root or its inverse. A kernel that
//! has nothing to gain, such as [`add`](crate::add), has no fast form.
//!
//! | Result | Differs from the exact one by at most |
//! | --- | --- |
//! | a sum of products | 10⁻⁶ × the sum of its terms' magnitudes |
//! | a length or a root, and a field of a normalised vector or quaternion | 10⁻⁶ × that length |
//! | a sine or a cosine, from -10,000 to 10,000 radians | 6 × 10⁻⁷ |
//! | [`atan2`], where the vector's length is from 10⁻¹⁵ to 10¹⁵ | 2 × 10⁻⁵, with a zero's sign ignored |
//! | [`exp`], from -87 to 87, where it stops | 2 × 10⁻⁵ × the result |
//! | a field after [`normalize_multiply`] | 10⁻⁶ × the factor's length |
//! | a field after [`spin`] | 2 × 10⁻⁶, beyond the rounding of the angle |
//!
//! Sums keep these bounds while no term overflows or underflows, and roots for lengths from 10⁻¹⁵ to
//! 10¹⁵. The root of zero is zero. Other results are unspecified: a quaternion of zeros may become
//! NaN or stay zero. A test or a limit may go either way where its two sides are within the bound.
//!
//! ```
//! let mut positions = [0.0, 10.0];
//! ecs_kernels::fast::integrate(&mut positions, &[2.0, 4.0], 0.5, None)?;
//! assert_eq!(positions, [1.0, 12.0]);
//! # Ok::<(), ecs_kernels::Error>(())
//! ```

pub use crate::arithmetic::{
    exp_fast as exp, lerp_fast as lerp, multiply_add_fast as multiply_add,
};
pub use crate::geometry::{
    atan2_fast as atan2, distance_fast as distance, dot_fast as dot, length_fast as length,
    normalize_fast as normalize, sin_cos_fast as sin_cos, transform_fast as transform,
};
pub use crate::motion::{
    accelerate_fast as accelerate, integrate_fast as integrate, limit_speed_fast as limit_speed,
};
pub use crate::predicates::in_radius_fast as in_radius;
pub use crate::quaternion::{
    multiply_quaternions_fast as multiply_quaternions,
    normalize_multiply_fast as normalize_multiply,
    normalize_quaternions_fast as normalize_quaternions, spin_fast as spin,
};
pub use crate::signal::{
    biquad_fast as biquad, pid_fast as pid, running_mean_fast as running_mean,
    running_rms_fast as running_rms,
};
