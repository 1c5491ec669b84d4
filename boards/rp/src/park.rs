//! Keeping the second core in RAM, whatever it was doing, while the flash cannot be read.

use core::arch::naked_asm;
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::{Acquire, Release};

use cortex_m::{asm, interrupt};

use crate::fifo;

/// Only the second core sets it, from RAM, and only the first clears it.
static IS_PARKED: AtomicBool = AtomicBool::new(false);

/// On the first core, calls `work` while the second is in RAM, and neither takes interrupts.
pub(crate) fn during(work: impl FnOnce()) {
    fifo::signal();
    // Interrupts are still taken here, in case the second core has faulted and will never answer.
    while !IS_PARKED.load(Acquire) {
        asm::wfe();
    }
    interrupt::free(|_| work());
    IS_PARKED.store(false, Release);
    asm::dsb();
    asm::sev();
}

/// On the second core, waits in RAM until the first lets it go.
pub(crate) fn stay() {
    interrupt::free(|_| wait_in_ram(&IS_PARKED));
}

/// Sets the flag, and sleeps until it is clear. A compiler might call code in flash for that.
// SAFETY: it changes only the flag, by one store of a byte, and a register that a callee may change.
#[unsafe(naked)]
#[unsafe(link_section = ".data.ecs_rp.wait_in_ram")]
extern "C" fn wait_in_ram(flag: &AtomicBool) {
    naked_asm!(
        "movs r1, #1
         strb r1, [r0]
         dsb
         sev
      2: wfe
         ldrb r1, [r0]
         cmp r1, #0
         bne 2b
         dsb
         isb
         bx lr"
    )
}
