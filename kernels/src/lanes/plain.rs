//! The plain back end: one element at a time.

use super::Kernel;
use super::pass::{Aligned, Pass, each_set_bit};
use crate::{Element, Q15};

pub use super::Lanes as VectorLanes;
pub type F32Lanes = f32;
pub type Q15Lanes = Q15;

/// With this many of a word's elements on, it is quicker to test them all than to pick them out.
pub const DENSE_TEST_FROM: u32 = 20;

/// Runs on `count` elements, and returns a test's bits.
///
/// # Safety
///
/// `kernel` is valid for `count` elements.
#[inline(always)]
pub unsafe fn dense<T: Element, K: Kernel<T>>(kernel: K, count: usize) -> u32 {
    // SAFETY: the caller's promise, and one element is aligned wherever it is.
    unsafe {
        let mut pass = Pass::new(kernel, count);
        pass.unrolled_steps::<T::ScalarLanes>(Aligned);
        pass.steps::<T::ScalarLanes>(Aligned);
        pass.finish()
    }
}

/// Runs on the elements whose `bits` are set, and returns a test's bits for them.
///
/// # Safety
///
/// `kernel` is valid for `count` elements, and `bits` has none set beyond those.
#[inline(always)]
pub unsafe fn mixed<T: Element, K: Kernel<T>>(kernel: K, _count: usize, bits: u32) -> u32 {
    // SAFETY: the caller's promise.
    unsafe { each_set_bit(kernel, bits) }
}
