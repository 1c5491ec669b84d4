//! Hints that steer the optimiser on Cortex-M. They emit no instruction.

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
