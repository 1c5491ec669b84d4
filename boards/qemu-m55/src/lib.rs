//! The start-up of a Cortex-M55.

#![no_std]

use cortex_m::asm;
use cortex_m::peripheral::SCB;

/// In CCR, it turns on the cache of loops and branches.
const LOB: u32 = 1 << 19;

/// Lets Helium's loops run without overhead. After a reset they do not, and `cortex-m-rt` leaves it so.
pub fn start() {
    // SAFETY: this bit changes only how long a loop takes.
    unsafe { (*SCB::PTR).ccr.modify(|bits| bits | LOB) };
    asm::dsb();
    asm::isb();
}
