//! The lane abstraction: what [`kernel`] compiles to, and what runs the result.
//!
//! It is public because the generated code names it. It is not yet a stable interface.
//!
//! - `ops` has the operations on lanes, and `scalar` their definition for one element.
//! - `step` is the contract between a generated kernel and the loops.
//! - `masks` checks a mask, and splits it into runs that are all on and words that are mixed.
//! - A back end runs those two: its `dense` and its `mixed`. `pass` has the loops that they share.

#[allow(unsafe_code)]
mod masks;
mod ops;
#[allow(unsafe_code)]
#[cfg(not(backend = "helium"))]
mod pass;
mod scalar;
#[allow(unsafe_code)]
mod step;

#[allow(unsafe_code)]
#[cfg_attr(backend = "plain", path = "plain.rs")]
#[cfg_attr(backend = "wide", path = "wide/mod.rs")]
#[cfg_attr(backend = "dsp", path = "dsp.rs")]
#[cfg_attr(backend = "helium", path = "helium.rs")]
pub(crate) mod backend;

pub use ecs_kernels_macros::kernel;
pub use masks::{check_length, test, update};
pub use ops::{FloatLanes, Lanes};
pub use step::{Access, Kernel, Step, is_float, register_bits};

/// The elements that one word of a mask stands for.
const WORD: usize = u32::BITS as usize;

/// A word whose lowest `count` bits are set, for a `count` from 1 to 32.
#[inline(always)]
const fn low_bits(count: usize) -> u32 {
    u32::MAX.wrapping_shr(WORD.wrapping_sub(count) as u32)
}
