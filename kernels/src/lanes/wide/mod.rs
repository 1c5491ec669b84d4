//! The desktop back end: `wide`, at the widest lanes that the build allows.

#[deny(unsafe_code)]
mod vectors;

use super::pass::{Pass, Unaligned, step_at};
use super::{Access, Kernel, Lanes, low_bits};
use crate::Element;

pub use vectors::{F32Lanes, Q15Lanes, VectorLanes};

/// With this many of a word's elements on, it is quicker to test them all than to pick them out.
pub const DENSE_TEST_FROM: u32 = 0;

/// Runs on `count` elements, and returns a test's bits.
///
/// # Safety
///
/// `kernel` is valid for `count` elements.
#[inline(always)]
pub unsafe fn dense<T: Element, K: Kernel<T>>(kernel: K, count: usize) -> u32 {
    // SAFETY: the caller's promise. Neither access needs alignment, and `First` covers one element.
    unsafe {
        let mut pass = Pass::new(kernel, count);
        pass.unrolled_steps::<T::VectorLanes>(Unaligned);
        pass.steps::<T::VectorLanes>(Unaligned);
        pass.repeat(1, |kernel| single(kernel, 0));
        pass.finish()
    }
}

/// Runs on the elements whose `bits` are set, and returns a test's bits for them.
///
/// # Safety
///
/// `kernel` is valid for `count` elements, and `bits` has none set beyond those.
#[inline(always)]
pub unsafe fn mixed<T: Element, K: Kernel<T>>(kernel: K, count: usize, mut bits: u32) -> u32 {
    let lanes = T::VectorLanes::COUNT;
    let (mut found, mut start) = (0, 0);
    while start + lanes <= count {
        // For a short kernel, an empty vector costs less than a branch that is hard to predict.
        if K::IS_SHORT || bits & low_bits(lanes) != 0 {
            let access = Selected(T::VectorLanes::from_bitmask(bits));
            // SAFETY: the whole vector is within `count`.
            found |= unsafe { step_at(kernel, start, access) };
        }
        bits = bits.unbounded_shr(lanes as u32);
        start += lanes;
    }
    while bits != 0 {
        // SAFETY: this element's bit is set.
        found |= unsafe { single(kernel, start + bits.trailing_zeros() as usize) };
        bits &= bits - 1;
    }
    found
}

/// Runs on one element. It goes through a vector, so that it fuses exactly where the others do.
///
/// # Safety
///
/// `kernel` is valid for the element at `index`.
#[inline(always)]
unsafe fn single<T: Element, K: Kernel<T>>(kernel: K, index: usize) -> u32 {
    // SAFETY: the caller's promise.
    let found = unsafe { step_at::<T, T::VectorLanes, K>(kernel.skip(index), 0, First) };
    (found & 1) << index
}

/// Access to one element, which is read into every lane and written from the first.
#[derive(Clone, Copy)]
struct First;

impl<L: Lanes> Access<L> for First {
    #[inline(always)]
    unsafe fn load(self, from: *const L::Element) -> L {
        // SAFETY: the caller promises one element.
        L::splat(unsafe { from.read() })
    }

    #[inline(always)]
    unsafe fn store(self, to: *mut L::Element, lanes: L) {
        // SAFETY: the caller promises one element, and `lanes` starts with one.
        unsafe { to.write(core::mem::transmute_copy(&lanes)) }
    }
}

/// Access to every lane, which writes the old bits back to the lanes that are off.
#[derive(Clone, Copy)]
struct Selected<L>(L);

impl<L: VectorLanes> Access<L> for Selected<L> {
    #[inline(always)]
    unsafe fn load(self, from: *const L::Element) -> L {
        // SAFETY: the caller promises a whole vector.
        unsafe { Unaligned.load(from) }
    }

    #[inline(always)]
    unsafe fn store(self, to: *mut L::Element, lanes: L) {
        // SAFETY: the caller promises a whole vector, which nothing else accesses.
        unsafe { Unaligned.store(to, self.0.choose(lanes, Unaligned.load(to))) }
    }
}
