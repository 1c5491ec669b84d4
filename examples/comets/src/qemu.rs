//! The log and the end of a run, by semihosting. A real board would use `defmt-rtt` and `panic-probe`.

// Nothing else names these two, which bring the critical section and the logger.
use cortex_m as _;
use defmt_semihosting as _;

use cortex_m_rt::{ExceptionFrame, exception};
use cortex_m_semihosting::debug;

pub fn exit() -> ! {
    loop {
        debug::exit(debug::EXIT_SUCCESS);
    }
}

#[defmt::panic_handler]
fn fail() -> ! {
    loop {
        debug::exit(debug::EXIT_FAILURE);
    }
}

#[panic_handler]
fn panic(info: &core::panic::PanicInfo<'_>) -> ! {
    defmt::panic!("{}", defmt::Display2Format(info))
}

#[exception]
unsafe fn HardFault(frame: &ExceptionFrame) -> ! {
    defmt::panic!("hard fault at {=u32:#010x}", frame.pc())
}
