//! As [`fast`](crate::fast), with `f32` roots, sines and cosines that are good enough for the eye.
//!
//! | Result | Differs from the exact one by at most |
//! | --- | --- |
//! | a length or a root, and a field of a normalised vector or quaternion | 0.2% of that length |
//! | a sine or a cosine, from -10,000 to 10,000 radians | 0.001 |
//! | a field after [`normalize_multiply`] | 0.2% of the factor's length |
//! | a field after [`spin`] | 0.004 |
//!
//! Only Helium approximates roots, since it has no instruction for them.
//!
//! ```
//! let (mut sines, mut cosines) = ([0.0], [0.0]);
//! ecs_kernels::coarse::sin_cos(&mut sines, &mut cosines, &[1.0], None)?;
//! assert!((sines[0] - 1_f32.sin()).abs() < 0.001);
//! # Ok::<(), ecs_kernels::Error>(())
//! ```

pub use crate::geometry::{
    distance_coarse as distance, length_coarse as length, normalize_coarse as normalize,
    sin_cos_coarse as sin_cos,
};
pub use crate::motion::limit_speed_coarse as limit_speed;
pub use crate::quaternion::{
    normalize_multiply_coarse as normalize_multiply,
    normalize_quaternions_coarse as normalize_quaternions, spin_coarse as spin,
};
pub use crate::signal::running_rms_coarse as running_rms;
