//! Hints that steer the optimiser, most of them on Cortex-M. They emit no instruction.

use core::ptr::NonNull;

/// Whether this is a Cortex-M3 or later, which has the whole of Thumb-2.
pub(crate) const THUMB_2: bool = cfg!(all(target_arch = "arm", target_has_atomic = "ptr"));

/// Keeps the loop that calls it from being unrolled. At opt-level 3, LLVM unrolls every small
/// loop four times on Cortex-M, which costs flash, and time too if it runs only a few rounds.
#[inline(always)]
pub(crate) fn keep_rolled() {
    #[cfg(target_arch = "arm")]
    // SAFETY: it is empty.
    unsafe {
        core::arch::asm!("", options(nomem, nostack, preserves_flags));
    }
}

/// Has two neighbouring words loaded by here, which then takes one instruction. LLVM would put off
/// the second load until after a branch on the first.
#[inline(always)]
pub(crate) fn load_together(_first: usize, _second: usize) {
    #[cfg(all(target_arch = "arm", target_has_atomic = "ptr"))]
    // SAFETY: it is empty.
    unsafe {
        core::arch::asm!("/* {} {} */", in(reg) _first, in(reg) _second, options(nomem, nostack, preserves_flags));
    }
}

/// The same pointer, of which LLVM on Thumb-2 forgets how it was computed. It then reaches
/// neighbouring words from this one register.
#[inline(always)]
pub(crate) fn concealed<T>(pointer: NonNull<T>) -> NonNull<T> {
    if THUMB_2 {
        of_unknown_origin(pointer)
    } else {
        pointer
    }
}

/// The same pointer, which on a desktop LLVM takes for one into another object. Between columns of
/// one object, it guards a vector loop by testing that no two accesses have overlapping ranges. The
/// fields of a struct always do, so that loop would never run.
#[inline(always)]
pub(crate) fn unrelated<T>(pointer: NonNull<T>) -> NonNull<T> {
    if cfg!(target_arch = "arm") {
        pointer
    } else {
        of_unknown_origin(pointer)
    }
}

#[inline(always)]
#[allow(unused_mut, reason = "not every target has the block")]
fn of_unknown_origin<T>(mut pointer: NonNull<T>) -> NonNull<T> {
    #[cfg(all(
        any(target_arch = "arm", target_arch = "x86_64", target_arch = "aarch64"),
        not(miri)
    ))]
    #[expect(clippy::pointers_in_nomem_asm_block, reason = "it is not followed")]
    // SAFETY: it is empty, so the pointer stays what it was.
    unsafe {
        let mut raw = pointer.as_ptr();
        core::arch::asm!("/* {} */", inout(reg) raw, options(pure, nomem, nostack, preserves_flags));
        pointer = NonNull::new_unchecked(raw);
    }
    pointer
}

/// The same number, of which LLVM knows nothing. It then neither writes out a loop of that many
/// rounds, nor keeps its multiples in registers.
#[inline(always)]
#[allow(unused_mut, reason = "only Cortex-M has the block")]
pub(crate) fn opaque(mut number: usize) -> usize {
    #[cfg(target_arch = "arm")]
    // SAFETY: it is empty.
    unsafe {
        core::arch::asm!("/* {} */", inout(reg) number, options(pure, nomem, nostack, preserves_flags));
    }
    number
}
