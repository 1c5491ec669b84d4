//! The plain back end: one element at a time.

use super::Kernel;
pub use super::masks::{test_words, update_words};
use super::pass::Pass;
pub use super::pass::{picked as mixed, prefers_dense, stays_mixed};

/// Runs on `count` elements, and returns a test's bits.
///
/// # Safety
///
/// `kernel` is valid for `count` elements.
#[inline(always)]
pub unsafe fn dense<K: Kernel>(kernel: K, count: usize, was: u32) -> u32 {
    // SAFETY: the caller's promise.
    unsafe { Pass::new(kernel, count, was) }.finish::<true>()
}
