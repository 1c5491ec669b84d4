//! The loops that the back ends written in Rust share.

use core::marker::PhantomData;

use super::{Access, Kernel, Lanes, Step};
use crate::Element;

/// Access to every lane, at any element's address.
#[cfg(not(backend = "plain"))]
#[derive(Clone, Copy)]
pub struct Unaligned;

#[cfg(not(backend = "plain"))]
impl<L: Lanes> Access<L> for Unaligned {
    #[inline(always)]
    unsafe fn load(self, from: *const L::Element) -> L {
        // SAFETY: the caller promises `L::COUNT` elements, and any bytes are a valid `L`.
        unsafe { from.cast::<L>().read_unaligned() }
    }

    #[inline(always)]
    unsafe fn store(self, to: *mut L::Element, lanes: L) {
        // SAFETY: the caller promises `L::COUNT` elements, and any bytes are valid elements.
        unsafe { to.cast::<L>().write_unaligned(lanes) }
    }
}

/// Access to every lane, at an address that is aligned for the lanes as a whole.
#[cfg(not(backend = "wide"))]
#[derive(Clone, Copy)]
pub struct Aligned;

#[cfg(not(backend = "wide"))]
impl<L: Lanes> Access<L> for Aligned {
    #[inline(always)]
    unsafe fn load(self, from: *const L::Element) -> L {
        // SAFETY: the caller promises `L::COUNT` aligned elements, and any bytes are a valid `L`.
        unsafe {
            // This keeps the compiler from vectorising. Its own Helium code would flush
            // subnormals, and some of its comparisons are true for NaN.
            if cfg!(idle_helium) {
                from.cast::<L>().read_volatile()
            } else {
                from.cast::<L>().read()
            }
        }
    }

    #[inline(always)]
    unsafe fn store(self, to: *mut L::Element, lanes: L) {
        // SAFETY: the caller promises `L::COUNT` aligned elements, and any bytes are valid in them.
        unsafe { to.cast::<L>().write(lanes) }
    }
}

/// A walk over elements that are all on, from the widest steps to the narrowest.
pub struct Pass<T, K> {
    /// Valid for `left` elements.
    kernel: K,
    left: usize,
    /// A test's bits so far, and how many they are. A test covers at most 32 elements.
    found: u32,
    done: u32,
    element: PhantomData<T>,
}

impl<T: Element, K: Kernel<T>> Pass<T, K> {
    /// # Safety
    ///
    /// `kernel` is valid for `count` elements, for as long as the pass lives.
    #[inline(always)]
    pub unsafe fn new(kernel: K, count: usize) -> Self {
        Self {
            kernel,
            left: count,
            found: 0,
            done: 0,
            element: PhantomData,
        }
    }

    /// Accounts for the first `count` elements, which the caller has run by other means.
    #[cfg(vfp)]
    #[inline(always)]
    pub fn skip(&mut self, count: usize, found: u32) {
        self.kernel = self.kernel.skip(count);
        self.left = self.left.saturating_sub(count);
        (self.found, self.done) = (found, count as u32);
    }

    /// Hands `step` the kernel at each run of `width` elements, while that many are left.
    #[inline(always)]
    pub fn repeat(&mut self, width: usize, step: impl Fn(K) -> u32) {
        for _ in 0..self.left / width {
            self.found |= step(self.kernel).wrapping_shl(self.done);
            self.kernel = self.kernel.skip(width);
            self.done = self.done.wrapping_add(width as u32);
        }
        self.left %= width;
    }

    /// Takes steps of lanes `L`, while a whole one is left.
    ///
    /// # Safety
    ///
    /// `access` covers at most `L::COUNT` elements, and the columns are aligned as it requires.
    #[inline(always)]
    pub unsafe fn steps<L: Lanes<Element = T>>(&mut self, access: impl Access<L>)
    where
        K: Step<L>,
    {
        self.repeat(
            L::COUNT,
            #[inline(always)]
            // SAFETY: `L::COUNT` elements are left, and a step of that size keeps the alignment.
            |kernel| unsafe { kernel.step(access) },
        );
    }

    /// Takes four steps at a time, if the kernel is short. They are written out, because the
    /// compiler does not unroll when it optimises for size.
    ///
    /// # Safety
    ///
    /// As for [`steps`](Self::steps).
    #[inline(always)]
    pub unsafe fn unrolled_steps<L: Lanes<Element = T>>(&mut self, access: impl Access<L>)
    where
        K: Step<L>,
    {
        if K::IS_SHORT {
            self.repeat(
                4 * L::COUNT,
                #[inline(always)]
                // SAFETY: four steps' elements are left, and each step keeps the alignment.
                |kernel| unsafe {
                    step_at(kernel, 0, access)
                        | step_at(kernel, L::COUNT, access)
                        | step_at(kernel, 2 * L::COUNT, access)
                        | step_at(kernel, 3 * L::COUNT, access)
                },
            );
        }
    }

    /// A test's bits.
    #[inline(always)]
    pub fn finish(self) -> u32 {
        self.found
    }
}

/// One step, `index` elements in, with a test's bits in their place.
///
/// # Safety
///
/// From `index` on, every column meets the conditions of `access`.
#[inline(always)]
pub unsafe fn step_at<T: Element, L: Lanes<Element = T>, K: Kernel<T> + Step<L>>(
    kernel: K,
    index: usize,
    access: impl Access<L>,
) -> u32 {
    // SAFETY: the caller's promise.
    unsafe { kernel.skip(index).step(access) }.wrapping_shl(index as u32)
}

/// Runs on each element whose bit is set, one at a time, and returns a test's bits.
///
/// # Safety
///
/// `kernel` is valid for the elements up to the highest bit that is set.
#[cfg(not(backend = "wide"))]
#[inline(always)]
pub unsafe fn each_set_bit<T: Element, K: Kernel<T>>(kernel: K, mut bits: u32) -> u32 {
    let mut found = 0;
    if cfg!(no_clz) {
        let mut index = 0;
        loop {
            if bits & 1 == 1 {
                // SAFETY: bit `index` was set, and one element is aligned wherever it is.
                found |= unsafe { step_at::<T, T::ScalarLanes, K>(kernel, index, Aligned) };
            }
            bits >>= 1;
            index += 1;
            if bits == 0 {
                return found;
            }
        }
    }
    while bits != 0 {
        let index = bits.trailing_zeros() as usize;
        // SAFETY: bit `index` is set, and one element is aligned wherever it is.
        found |= unsafe { step_at::<T, T::ScalarLanes, K>(kernel, index, Aligned) };
        bits &= bits - 1;
    }
    found
}
