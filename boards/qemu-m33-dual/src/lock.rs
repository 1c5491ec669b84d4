//! The board's critical section, which the logger needs. Masking interrupts, as `cortex-m` does for
//! one core, would not keep the other out.

use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use cortex_m::interrupt;
use cortex_m::register::primask;

use crate::this_core;

const FREE: usize = 0;

/// One more than the number of the core that holds the lock, or [`FREE`].
static OWNER: AtomicUsize = AtomicUsize::new(FREE);

/// What `release` has to undo.
const MASKED: u8 = 0;
const UNMASKED: u8 = 1;
const NESTED: u8 = 2;

struct BothCores;
critical_section::set_impl!(BothCores);

// SAFETY: the mask keeps out this core's interrupts, and the lock the other core. Taking the lock
// acquires and freeing it releases, and only the outermost section does either.
unsafe impl critical_section::Impl for BothCores {
    unsafe fn acquire() -> u8 {
        let unmasked = primask::read().is_active();
        interrupt::disable();
        let me = this_core() + 1;
        if OWNER.load(Relaxed) == me {
            return NESTED;
        }
        while OWNER.compare_exchange(FREE, me, Acquire, Relaxed).is_err() {
            cortex_m::asm::wfe();
        }
        if unmasked { UNMASKED } else { MASKED }
    }

    unsafe fn release(state: u8) {
        if state == NESTED {
            return;
        }
        OWNER.store(FREE, Release);
        cortex_m::asm::dsb();
        cortex_m::asm::sev();
        if state == UNMASKED {
            // SAFETY: they were on before the outermost section, which ends here.
            unsafe { interrupt::enable() }
        }
    }
}
