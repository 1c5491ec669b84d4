//! SIMD kernels over slices and bit masks, for the desktop and Cortex-M.
//!
//! A kernel does the same arithmetic on each element of its slices, or on those that a [`Mask`]
//! selects. It needs no heap, never panics, and touches nothing outside its slices.
//!
//! ```
//! use ecs_kernels::{Comparison, clamp, compare, integrate};
//!
//! let mut heights = [1.0, 2.0, 3.0];
//! let speeds = [-4.0, -4.0, -4.0];
//! let mut falling = [0b101];
//!
//! integrate(&mut heights, &speeds, 0.5, Some(&falling))?;
//! clamp(&mut heights, 0.0, 10.0, None)?;
//! assert_eq!(heights, [0.0, 2.0, 1.0]);
//!
//! compare(&heights, Comparison::Greater, 0.0, None, &mut falling)?;
//! assert_eq!(falling, [0b110]);
//! # Ok::<(), ecs_kernels::Error>(())
//! ```
//!
//! A test, such as [`compare`], writes one bit per element to its last argument, laid out as a mask.
//! The bits of elements that are off, and those past the last, stay as they were.
//! [`kernel`] makes a kernel of your own maths.
//!
//! # Results
//!
//! An element's result depends on its inputs alone: not on its position, the length or the mask.
//! An element that is off keeps its bits.
//!
//! - **Fixed point** gives the same bits on every [`Backend`]. The exact result is rounded to the
//!   nearest value, a tie upwards, and then saturated.
//! - **`f32`** at the top level is *strict*: each operation is rounded as IEEE 754 says, from left
//!   to right, so it too gives the same bits everywhere. There are two exceptions. The sign and
//!   payload of a computed NaN are unspecified; and [`Backend::Helium`] may take a subnormal operand
//!   or result of arithmetic or of a comparison as zero.
//! - The functions in [`fast`] and [`coarse`] may fuse and approximate, within stated bounds.
//!
//! # Layers
//!
//! Each kernel's maths is a function of one element, under the attribute [`kernel`]. That compiles
//! it for the build's back end, to Rust over the vectors of `lanes` or to whole loops in assembly.
//! `lanes` also has the loops over masks and tails.

#![no_std]

// The code that `#[kernel]` writes names this crate as any other crate would.
extern crate self as ecs_kernels;

mod arithmetic;
mod backend;
mod check;
pub mod coarse;
mod colour;
mod error;
pub mod fast;
mod formats;
mod geometry;
#[cfg(backend = "wide")]
mod inlined;
#[doc(hidden)]
pub mod lanes;
mod motion;
mod noise;
mod predicates;
mod quaternion;
pub mod reduce;
mod signal;
#[cfg(any(backend = "m0", test))]
mod soft;
mod windows;

pub use arithmetic::{
    abs, add, clamp, convert, exp, fill, lerp, max, min, multiply, multiply_add, offset, scale,
    subtract,
};
pub use backend::{BACKEND, Backend};
pub use colour::{blend, fade, gamma, hsv_to_rgb, look_up, pack_rgb565, palette};
pub use error::Error;
pub use formats::{
    Channel, Coordinate, Element, Homogeneous, I16F16, I34F30, Px, Q7, Q12, Q14, Q15, Q24, Q30,
    Q31, Q62, Reading, Sample,
};
pub use geometry::{atan2, distance, dot, length, normalize, sin_cos, transform};
#[doc = include_str!("kernel.md")]
#[doc(inline)]
pub use lanes::kernel;
#[doc(inline)]
pub use lanes::scalar::sqrt;
pub use motion::{accelerate, bounce, damp, integrate, limit_speed, wrap};
pub use noise::noise;
pub use predicates::{Comparison, compare, countdown, in_radius, in_range, overlaps, threshold};
pub use quaternion::{multiply_quaternions, normalize_multiply, normalize_quaternions, spin};
pub use signal::{biquad, calibrate, low_pass, pid, running_bounds, running_mean, running_rms};
pub use windows::{fir, moving_average};

/// Which elements a kernel works on.
///
/// `None` means all of them. Otherwise element `i` is on if bit `i % 32` of word `i / 32` is set.
/// Bits and words past the last element are ignored, and too few words are an [`Error`].
///
/// ```
/// let mut values = [0.0; 4];
/// ecs_kernels::add(&mut values, &[1.0; 4], Some(&[0b1111_0110]))?;
/// assert_eq!(values, [0.0, 1.0, 1.0, 0.0]);
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
pub type Mask<'a> = Option<&'a [u32]>;

/// The elements that one word of a mask stands for.
const WORD: usize = u32::BITS as usize;

#[cfg(doctest)]
#[doc = include_str!("refusals.md")]
struct Refusals;
