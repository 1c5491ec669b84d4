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
//! # Results
//!
//! An element's result depends on its inputs alone: not on its position, the length or the mask.
//! An element that is masked off keeps its bits.
//!
//! - [`Q15`] results are the same bits on every [`Backend`]. They are rounded to the nearest
//!   value, a tie upwards, and then saturated.
//! - `f32` results of the functions at the top level are *strict*: each operation is rounded as
//!   IEEE 754 says, in the documented order, so they too are the same bits everywhere. There are
//!   two exceptions. The sign and payload of a computed NaN are unspecified; and
//!   [`Backend::Helium`] takes a subnormal operand or result as zero, in comparisons too.
//! - The functions in [`fast`] may fuse and approximate, within stated bounds.
//!
//! # Layers
//!
//! Each kernel's maths is a function of one element, under the attribute `#[kernel]`. That turns
//! it into Rust over the traits of `lanes`, and into assembly for Helium and the scalar FPU.
//! `lanes` also holds the loops over masks and tails, the back ends, and all hand-written `unsafe`.

#![no_std]

// The code that `#[kernel]` writes names this crate as any other crate would.
extern crate self as ecs_kernels;

mod arithmetic;
mod backend;
mod comparison;
mod element;
mod error;
pub mod fast;
#[doc(hidden)]
pub mod lanes;
mod quaternion;

pub use arithmetic::{add, clamp, integrate};
pub use backend::{BACKEND, Backend};
pub use comparison::{Comparison, compare};
pub use element::{Element, Px, Q15};
pub use error::Error;
pub use quaternion::normalize_multiply;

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
