//! The desktop back end: `wide`, at the widest lanes that the build allows.

mod memory;
#[deny(unsafe_code)]
pub mod vectors;

pub use self::memory::Access;
pub use super::masks::{test_words, update_words};
pub use super::pass::stays_mixed;
use super::pass::{Pass, picked};
use super::{Kernel, low_bits};

/// For a kernel up to this cost, an empty vector is cheaper than a branch that is hard to predict.
const CHEAP: usize = 12;
/// Up to so many elements are quicker one by one than as part of a vector.
const FEW: usize = 2;

/// Whether it is quicker to test all of a word's elements than those whose `bits` are set.
#[inline(always)]
pub fn prefers_dense<K: Kernel>(_bits: u32) -> bool {
    K::LANES > 1 && K::VECTOR_COST <= CHEAP
}

/// Runs on `count` elements, and returns a test's bits.
///
/// # Safety
///
/// `kernel` is valid for `count` elements.
#[inline(always)]
pub unsafe fn dense<K: Kernel>(kernel: K, mut count: usize, was: u32) -> u32 {
    // SAFETY: the caller's promise, and the last vector ends with the elements. No access needs
    // alignment.
    unsafe {
        // The rest is the upper lanes of a last vector. That goes first, since a load waits for a
        // recent store that it overlaps.
        let rest = count % K::LANES;
        if const { !K::IS_TEST } && rest > FEW && count > K::LANES {
            let lanes = !low_bits(K::LANES - rest);
            kernel.skip(count - K::LANES).vector(Access::only(lanes), 0);
            count -= rest;
        }
        let mut pass = Pass::new(kernel, count, was);
        if const { Pass::<K>::steps(true, true) > 1 } {
            pass.vectors::<true>(Access::ALL);
        }
        pass.vectors::<false>(Access::ALL);
        pass.finish::<false>()
    }
}

/// Runs on the elements from `start` whose `bits` are set, and returns a test's bits for them.
///
/// # Safety
///
/// `kernel` is valid for `count` elements from `start`, and `bits` has none set beyond those.
#[inline(always)]
pub unsafe fn mixed<K: Kernel>(kernel: K, start: usize, count: usize, bits: u32, was: u32) -> u32 {
    let (mut found, mut done) = (0, 0);
    while K::LANES > 1 && done + K::LANES <= count {
        let on = bits >> done;
        if K::VECTOR_COST <= CHEAP || on & low_bits(K::LANES) != 0 {
            // SAFETY: the whole vector is within `count`.
            found |= unsafe {
                kernel
                    .skip(start + done)
                    .vector(Access::only(on), was >> done)
            } << done;
        }
        done += K::LANES;
    }
    match bits & u32::MAX.unbounded_shl(done as u32) {
        0 => found,
        // SAFETY: the caller's promise.
        rest => found | unsafe { picked(kernel, start, count, rest, was) } & rest,
    }
}
