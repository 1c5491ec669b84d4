//! A hard fault on either core stops both. A panic ends in one, once it has been logged.
//!
//! A probe watches only the first core. So that core logs a fault of the second, and then faults too.

use core::arch::naked_asm;
use core::ops::Range;

use crate::fifo;

/// What a core sends in the place of an address when its stack has overflowed.
const OVERFLOW: u32 = 0;
/// Spinlock 31, which is the HALs' critical section. A write frees it.
const CRITICAL_SECTION: *mut u32 = 0xd000_017c_usize as _;

unsafe extern "C" {
    static mut _second_stack_end: usize;
    static mut _second_stack_start: usize;
}

/// The second core's stack. Nothing is mapped below it, so an overflow by a frame of any size faults.
pub fn second_stack() -> Range<*mut usize> {
    &raw mut _second_stack_end..&raw mut _second_stack_start
}

/// Sends the other core the address of the fault, and sleeps for good. It uses no stack, since there may be
/// none left, and a second fault would lock the core up before it has sent anything.
// SAFETY: it never returns, and reads its frame only if that lies above the bottom of RAM.
#[unsafe(naked)]
#[unsafe(export_name = "HardFault")]
unsafe extern "C" fn hard_fault() -> ! {
    naked_asm!(
        "movs r0, #{overflow}",
        // The M33 keeps its stack pointer within the limit, and sets bit 20 of CFSR. The M0+ has neither
        // that register nor compare-and-swap.
        #[cfg(target_has_atomic = "32")]
        "ldr r1, =0xe000ed28
         ldr r1, [r1]
         lsls r1, r1, #11
         bmi 2f",
        "ldr r1, ={bottom}
         mov r2, sp
         cmp r2, r1
         bls 2f
         ldr r0, [sp, #24]
      2: ldr r1, ={fifo}
         str r0, [r1]
      3: wfi
         b 3b
         .ltorg",
        overflow = const OVERFLOW,
        bottom = sym _second_stack_end,
        fifo = const fifo::WRITE,
    )
}

/// Logs what the second core has sent from its handler, and faults.
///
/// # Safety
///
/// The first core calls it from an interrupt, and the second sleeps for good.
pub(crate) unsafe fn report(address: u32) -> ! {
    // SAFETY: a critical section masks interrupts, so this core is in none. If the second is, it never goes on.
    unsafe { CRITICAL_SECTION.write_volatile(1) };
    match address {
        OVERFLOW => defmt::error!("the second core's stack has overflowed"),
        _ => defmt::error!("the second core has faulted at {=u32:#010x}", address),
    }
    cortex_m::asm::udf()
}
