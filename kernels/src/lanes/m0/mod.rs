//! The Cortex-M0 back end: sums in pairs, saturation by a branch that is seldom taken, and its own
//! routines for `f32`.

pub mod scalar;
pub mod vectors;

use super::Kernel;
pub use super::masks::{test_words, update_words};
use super::pass::Pass;
pub use super::pass::{picked as mixed, prefers_dense, stays_mixed};

/// Every column starts at a multiple of four bytes, as this core requires of a word.
#[derive(Clone, Copy)]
pub struct Access;

/// Runs on `count` elements, and returns a test's bits.
///
/// # Safety
///
/// `kernel` is valid for `count` elements.
#[inline(always)]
pub unsafe fn dense<K: Kernel>(kernel: K, count: usize, was: u32) -> u32 {
    // SAFETY: the caller's promise, and the vectors follow a check of every column.
    unsafe {
        let mut pass = Pass::new(kernel, count, was);
        if K::LANES > 1 && kernel.address_bits().is_multiple_of(4) {
            pass.vectors(Access, true);
        }
        pass.finish(true)
    }
}
