//! The contract between the code that `#[kernel]` writes and the loops that run it.

use super::Lanes;
use crate::Element;

/// How a step reads and writes its columns.
pub trait Access<L: Lanes>: Copy {
    /// Reads lanes.
    ///
    /// # Safety
    ///
    /// `from` points to as many elements as this kind of access covers, aligned as it requires.
    unsafe fn load(self, from: *const L::Element) -> L;

    /// Writes lanes.
    ///
    /// # Safety
    ///
    /// As for [`load`](Self::load), and the elements may be written.
    unsafe fn store(self, to: *mut L::Element, lanes: L);
}

/// A kernel's maths over lanes of type `L`.
pub trait Step<L: Lanes>: Copy {
    /// Does the maths on the first elements. Returns each lane's bit for a test, or else zero.
    ///
    /// # Safety
    ///
    /// Every column meets the conditions of `access`.
    unsafe fn step<A: Access<L>>(self, access: A) -> u32;
}

/// One call of a kernel: a pointer into each column, and the uniforms.
///
/// It is *valid for* some elements if each column has them, and nothing else accesses the ones
/// that it writes.
///
/// # Safety
///
/// Only `#[kernel]` implements this. Each method touches just the elements that it is asked to.
pub unsafe trait Kernel<T: Element>: Step<T::ScalarLanes> + Step<T::VectorLanes> {
    /// Whether it writes to any column.
    const WRITES: bool;
    /// Whether its maths is so short that a loop over it is worth unrolling.
    const IS_SHORT: bool;

    /// The same call, `count` elements further on.
    #[must_use]
    fn skip(self, count: usize) -> Self;

    /// The addresses of all columns, combined by a bitwise or.
    fn address_bits(self) -> usize;

    /// Runs on `count` elements. A test's bits come back rotated right, by one for each lane
    /// of each vector that it ran, a partial one included.
    ///
    /// # Safety
    ///
    /// It is valid for `count` elements.
    #[cfg(backend = "helium")]
    unsafe fn helium_run(self, count: usize) -> u32;

    /// Runs on the lanes of one vector whose bytes have their bits set in `predicate`. A test's
    /// bits come back rotated right by the number of lanes, and mean nothing for the other lanes.
    ///
    /// # Safety
    ///
    /// It is valid for the elements in those lanes.
    #[cfg(backend = "helium")]
    unsafe fn helium_step(self, predicate: u32) -> u32;

    /// Runs on `count` elements. A test's bits come back rotated right by `count`.
    ///
    /// # Safety
    ///
    /// `T` is `f32`, `count` is a positive multiple of four, and it is valid for that many.
    #[cfg(vfp)]
    unsafe fn vfp_run(self, count: usize) -> u32;
}

/// Whether `T` is `f32`.
#[inline(always)]
pub const fn is_float<T: Element>() -> bool {
    T::IS_F32
}

/// The bits of a uniform, as assembly takes them in a core register.
#[inline(always)]
pub fn register_bits<T: Element>(uniform: T) -> u32 {
    // SAFETY: an element is four bytes of plain data if it is `f32`, and otherwise two.
    unsafe {
        match T::IS_F32 {
            true => core::mem::transmute_copy(&uniform),
            false => core::mem::transmute_copy::<T, u16>(&uniform).into(),
        }
    }
}

// A kernel in another crate cannot see this crate's `cfg`s, so these macros decide for it.

/// Keeps its input if the back end is Helium.
#[cfg(backend = "helium")]
#[doc(hidden)]
#[macro_export]
macro_rules! __if_helium { ($($item:tt)*) => { $($item)* } }

/// Keeps its input if the back end is Helium.
#[cfg(not(backend = "helium"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __if_helium {
    ($($item:tt)*) => {};
}

/// Keeps its input if the back end runs `f32` on a scalar FPU.
#[cfg(vfp)]
#[doc(hidden)]
#[macro_export]
macro_rules! __if_vfp { ($($item:tt)*) => { $($item)* } }

/// Keeps its input if the back end runs `f32` on a scalar FPU.
#[cfg(not(vfp))]
#[doc(hidden)]
#[macro_export]
macro_rules! __if_vfp {
    ($($item:tt)*) => {};
}
