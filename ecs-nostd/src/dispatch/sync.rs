//! What the hand-over needs of the machine. `ci/suites/loom` puts a model in its place.

pub(super) use core::cell::Cell;
pub(super) use core::sync::atomic::{AtomicBool, AtomicPtr, AtomicU8, fence};

/// Sleeps until the other core calls [`wake`], or not at all if it has since the last sleep. It may
/// also return for no reason.
#[inline]
pub(super) fn wait() {
    core::cfg_select! {
        all(target_arch = "arm", target_os = "none") => {
            // SAFETY: `wfe` changes no register and no memory.
            unsafe { core::arch::asm!("wfe", options(nostack, preserves_flags)) }
        }
        feature = "std" => std::thread::yield_now(),
        _ => core::hint::spin_loop(),
    }
}

/// Ends the other core's [`wait`], once it can see all that this core has stored.
#[inline]
pub(super) fn wake() {
    #[cfg(all(target_arch = "arm", target_os = "none"))]
    // SAFETY: a barrier and an event change no register and no memory.
    unsafe {
        core::arch::asm!("dsb sy", "sev", options(nostack, preserves_flags));
    }
}
