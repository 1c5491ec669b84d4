//! What [`kernel`] compiles to, and what runs the result. It is public only because the generated
//! code names it.
//!
//! - `contract` is what a generated kernel and the loops know of each other.
//! - `call` checks a call's slices, and `masks` and `structs` walk its mask: they split it into runs
//!   that are all on and words that are mixed.
//! - A back end runs those two: its `dense` and its `mixed`. `pass` has the loops that several share.
//! - `scalar`, and a back end's `vectors`, have the operations that Rust has no operator for.

#[allow(unsafe_code)]
mod bits;
#[allow(unsafe_code)]
mod call;
#[allow(unsafe_code)]
mod contract;
#[allow(unsafe_code)]
mod masks;
#[allow(unsafe_code)]
mod pass;
#[allow(unsafe_code)]
pub mod scalar;
#[allow(unsafe_code)]
mod structs;

#[allow(unsafe_code)]
#[cfg_attr(backend = "plain", path = "plain.rs")]
#[cfg_attr(backend = "m0", path = "m0/mod.rs")]
#[cfg_attr(backend = "wide", path = "wide/mod.rs")]
#[cfg_attr(backend = "dsp", path = "dsp/mod.rs")]
#[cfg_attr(backend = "helium", path = "helium/mod.rs")]
mod backend;

use bits::{as_written, each_set_bit, low_bits};
pub use call::{Elements, Structs, bits_of, format_index, table_of};
pub use contract::Kernel;
pub use libm;

cfg_select! {
    backend = "plain" => { pub use ecs_kernels_macros::plain as kernel; }
    backend = "m0" => { pub use ecs_kernels_macros::m0 as kernel; }
    backend = "wide" => { pub use ecs_kernels_macros::wide as kernel; }
    backend = "helium" => { pub use ecs_kernels_macros::helium as kernel; }
    vfp => { pub use ecs_kernels_macros::dsp_fpu as kernel; }
    _ => { pub use ecs_kernels_macros::dsp as kernel; }
}

#[cfg(not(any(backend = "plain", backend = "helium")))]
pub use backend::{Access, vectors};
#[cfg(backend = "helium")]
pub use backend::{HALFWORD_PREDICATES, WORD_PREDICATES, repeat};

use crate::WORD;

/// A closure can have an attribute only where it is an argument.
#[inline(always)]
fn inlined<F>(closure: F) -> F {
    closure
}
