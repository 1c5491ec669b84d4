//! The contract between the code that `#[kernel]` writes and the loops that run it.

/// One call of a kernel: a pointer into each column, and the uniforms.
///
/// It is *valid for* some elements if each column has them, and nothing else accesses the ones
/// that it writes.
///
/// For a test, each method returns a bit for each element that it has done, the first element's
/// lowest, and `was` has their old bits in the same way. Any other kernel returns zero.
///
/// # Safety
///
/// Only `#[kernel]` implements this. Each method touches just the elements that it is asked to.
pub unsafe trait Kernel: Copy {
    /// Whether it writes to any column.
    const WRITES: bool;
    /// Whether it yields bits.
    const IS_TEST: bool;
    /// Whether it is a test that looks at `was`.
    const READS_OUTPUT: bool;
    /// The elements in one of its vectors. If that is one, it has none.
    const LANES: usize = 1;
    /// Roughly the instructions for one element alone.
    const SCALAR_COST: usize = 0;
    /// Roughly the operations for one vector.
    const VECTOR_COST: usize = 0;
    /// The elements in one round of its loop for the FPU, or zero if it has none.
    #[cfg(vfp)]
    const FPU_LANES: usize = 0;

    /// The same call, `count` elements further on.
    #[must_use]
    fn skip(self, count: usize) -> Self;

    /// The same call, with pointers whose relation the compiler cannot see.
    #[must_use]
    fn concealed(self) -> Self;

    /// The addresses of all columns, combined by a bitwise or.
    fn address_bits(self) -> usize;

    /// Runs on one element.
    ///
    /// # Safety
    ///
    /// It is valid for that element. On Helium, it has one lane.
    #[inline(always)]
    unsafe fn scalar(self, _was: u32) -> u32 {
        // SAFETY: only a kernel with Helium's vectors keeps this method.
        unsafe { core::hint::unreachable_unchecked() }
    }

    /// Runs on `LANES` elements, and moves on past them.
    ///
    /// # Safety
    ///
    /// It is valid for those, and every column meets the conditions of `access`.
    #[cfg(not(any(backend = "plain", backend = "helium")))]
    #[inline(always)]
    unsafe fn vector(&mut self, _access: super::Access, was: u32) -> u32 {
        // SAFETY: a kernel that keeps this method has one lane.
        let found = unsafe { self.scalar(was) };
        *self = self.skip(1);
        found
    }

    /// Runs on `count` elements. A test's bits come back rotated right by `count`.
    ///
    /// # Safety
    ///
    /// `count` is a positive multiple of `FPU_LANES`, so a kernel without a loop is never asked.
    /// It is valid for that many elements.
    #[cfg(vfp)]
    #[inline(always)]
    unsafe fn fpu_loop(self, _count: usize, _was: u32) -> u32 {
        // SAFETY: no positive number is a multiple of zero.
        unsafe { core::hint::unreachable_unchecked() }
    }

    /// Runs on `count` elements, which for a test are 32.
    ///
    /// # Safety
    ///
    /// It is valid for that many.
    #[cfg(backend = "helium")]
    #[inline(always)]
    unsafe fn dense(self, count: usize, was: u32) -> u32 {
        // SAFETY: the caller's promise, and a kernel that keeps this method has one lane.
        unsafe { super::pass::Pass::new(self, count, was) }.finish::<true>()
    }

    /// Runs on the elements whose `bits` are set. A test's bits come back rotated right by the lanes
    /// up to the end of the last vector that has one, and mean nothing for the other elements.
    ///
    /// # Safety
    ///
    /// `bits` is not zero, and it is valid for those elements.
    #[cfg(backend = "helium")]
    #[inline(always)]
    unsafe fn mixed(self, bits: u32, was: u32) -> u32 {
        // SAFETY: the caller's promise, and a kernel that keeps this method has one lane.
        unsafe { super::pass::picked(self, 0, 0, bits, was) }.rotate_left(bits.leading_zeros())
    }

    /// Runs on `count` elements, whose indices are at `list`, each as wide as a lane. A test's bits
    /// are in the order of the list, and come back rotated as those of `mixed` do.
    ///
    /// # Safety
    ///
    /// It is valid for those elements, which are all different. A test has at most 32. It has vectors.
    #[cfg(backend = "helium")]
    #[inline(always)]
    unsafe fn listed(self, _list: *const u8, _count: usize, _was: u32) -> u32 {
        // SAFETY: only a kernel without vectors keeps this method.
        unsafe { core::hint::unreachable_unchecked() }
    }
}
