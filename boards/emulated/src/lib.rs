//! What every image under QEMU needs: a defmt log over semihosting, an exit status, handlers
//! that turn a fault or a panic into a failed run, and measures of instructions and of the stack.

#![no_std]

mod counter;
mod stack;

use cortex_m_rt::{ExceptionFrame, exception};
use cortex_m_semihosting::debug;
use defmt_semihosting as _;

pub use counter::{Aside, InstructionCounter};
pub use stack::high_water;

/// Ends the run with status 0.
pub fn exit() -> ! {
    exit_with(debug::EXIT_SUCCESS)
}

/// Logs `error`, and ends the run with status 1.
pub fn fail(error: impl defmt::Format) -> ! {
    defmt::error!("{}", error);
    exit_with(debug::EXIT_FAILURE)
}

/// Logs the outcome of a demo, and ends the run with the status that goes with it.
pub fn finish(outcome: Result<impl defmt::Format, impl defmt::Format>) -> ! {
    match outcome {
        Ok(report) => defmt::println!("{}", report),
        Err(error) => fail(error),
    }
    exit()
}

fn exit_with(status: debug::ExitStatus) -> ! {
    loop {
        debug::exit(status);
    }
}

#[exception]
unsafe fn HardFault(frame: &ExceptionFrame) -> ! {
    defmt::error!("hard fault at {=u32:#010x}", frame.pc());
    exit_with(debug::EXIT_FAILURE)
}

#[panic_handler]
fn panic(info: &core::panic::PanicInfo<'_>) -> ! {
    fail(defmt::Display2Format(info))
}

/// defmt's own assertions have logged their message by now.
#[defmt::panic_handler]
fn defmt_panic() -> ! {
    exit_with(debug::EXIT_FAILURE)
}
