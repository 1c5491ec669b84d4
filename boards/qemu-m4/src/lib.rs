//! The devices of QEMU's `mps2-an386` that the demos use, and a file in place of a flash.

#![no_std]

mod flash;
#[allow(unsafe_code)]
mod fpga;
#[allow(unsafe_code)]
mod uart;

use cortex_m::peripheral::SYST;
use cortex_m::peripheral::syst::SystClkSource;

pub use flash::FileFlash;
pub use fpga::{Led, clock};
pub use uart::start_uart;

/// 12 ms of the machine's 25 MHz.
const TICK_CYCLES: u32 = 300_000;

/// Makes SysTick wrap, and wake the core, for each tick of `sensors`. It works once.
pub fn start_ticks() -> SYST {
    let mut systick = defmt::unwrap!(cortex_m::Peripherals::take()).SYST;
    systick.set_clock_source(SystClkSource::Core);
    systick.set_reload(TICK_CYCLES - 1);
    systick.enable_interrupt();
    systick.enable_counter();
    systick
}

/// It only wakes the core.
#[cortex_m_rt::exception]
fn SysTick() {}
