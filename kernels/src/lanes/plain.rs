//! The plain back end: one element at a time.

use super::Kernel;
use super::pass::Pass;
pub use super::pass::{LISTS_SPARSE_WORDS, picked as mixed, prefers_dense};

/// Runs on `count` elements, and returns a test's bits.
///
/// # Safety
///
/// `kernel` is valid for `count` elements.
#[inline(always)]
pub unsafe fn dense<K: Kernel>(kernel: K, count: usize, was: u32) -> u32 {
    // SAFETY: the caller's promise.
    unsafe { Pass::new(kernel, count, was) }.finish(true)
}
