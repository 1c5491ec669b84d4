//! The desktop back end: `wide`, at the widest lanes that the build allows.

mod memory;
#[deny(unsafe_code)]
pub mod vectors;

pub use self::memory::Access;
use super::pass::{Pass, picked};
use super::{Kernel, low_bits};

/// For a kernel up to this cost, an empty vector is cheaper than a branch that is hard to predict.
const CHEAP: usize = 12;

/// Whether it is quicker to test all of a word's elements than those whose `bits` are set.
#[inline(always)]
pub fn prefers_dense<K: Kernel>(_bits: u32) -> bool {
    K::VECTOR_COST <= CHEAP
}

/// Runs on `count` elements, and returns a test's bits.
///
/// # Safety
///
/// `kernel` is valid for `count` elements.
#[inline(always)]
pub unsafe fn dense<K: Kernel>(kernel: K, count: usize, was: u32) -> u32 {
    // SAFETY: the caller's promise. No access needs alignment.
    unsafe {
        let mut pass = Pass::new(kernel, count, was);
        pass.vectors(Access::ALL, true);
        pass.vectors(Access::ALL, false);
        pass.finish(false)
    }
}

/// Runs on the elements whose `bits` are set, and returns a test's bits for them.
///
/// # Safety
///
/// `kernel` is valid for `count` elements, and `bits` has none set beyond those.
#[inline(always)]
pub unsafe fn mixed<K: Kernel>(kernel: K, count: usize, bits: u32, was: u32) -> u32 {
    let (mut found, mut start) = (0, 0);
    while start + K::LANES <= count {
        let on = bits >> start;
        if K::VECTOR_COST <= CHEAP || on & low_bits(K::LANES) != 0 {
            // SAFETY: the whole vector is within `count`.
            found |= unsafe { kernel.skip(start).vector(Access::only(on), was >> start) } << start;
        }
        start += K::LANES;
    }
    // SAFETY: the caller's promise.
    found | unsafe { picked(kernel, bits & u32::MAX.unbounded_shl(start as u32), was) }
}
