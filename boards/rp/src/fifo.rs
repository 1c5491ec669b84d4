//! The FIFO between the cores, which has the same registers on both chips.

use cortex_m::interrupt::InterruptNumber;
use cortex_m::peripheral::NVIC;

use crate::{fault, park};

const THIS_CORE: *const u32 = 0xd000_0000_usize as _;
const STATUS: *mut u32 = 0xd000_0050_usize as _;
pub(crate) const WRITE: usize = 0xd000_0054;
const READ: *const u32 = 0xd000_0058_usize as _;
/// In the status, a word has arrived.
const HAS_WORD: u32 = 1;
/// Its flags of an overrun and an underrun, which also raise the interrupt until they are cleared.
const ERRORS: u32 = 0b1100;

/// Lets the calling core take the FIFO's `interrupt`. Each core calls it once the second has been started.
///
/// # Safety
///
/// The handler of `interrupt` calls [`on_interrupt`], and nothing else uses the FIFO from now on.
pub unsafe fn listen(interrupt: impl InterruptNumber) {
    // SAFETY: no critical section relies on this interrupt being masked, as it has no other user.
    unsafe { NVIC::unmask(interrupt) };
}

/// Handles the FIFO's interrupt on either core.
///
/// # Safety
///
/// Only the handler of that interrupt calls it.
pub unsafe fn on_interrupt() {
    // SAFETY: these are registers of the calling core, and since `listen` only this handler reads its FIFO.
    let (core, word) = unsafe {
        STATUS.write_volatile(ERRORS);
        if STATUS.read_volatile() & HAS_WORD == 0 {
            return;
        }
        (THIS_CORE.read_volatile(), READ.read_volatile())
    };
    match core {
        // SAFETY: this is the first core in an interrupt, and only a second core that has faulted sends to it.
        0 => unsafe { fault::report(word) },
        _ => park::stay(),
    }
}

/// Raises the other core's interrupt.
pub(crate) fn signal() {
    // SAFETY: this is a register of the calling core. Each word is answered before the next, so there is room.
    unsafe { (WRITE as *mut u32).write_volatile(0) };
}
