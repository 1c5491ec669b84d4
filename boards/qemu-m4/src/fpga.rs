//! The LEDs and the counter of the machine's FPGA.

use core::convert::Infallible;

use embedded_hal::digital::{ErrorType, OutputPin};

const LEDS: *mut u32 = 0x4002_8000 as _;
const COUNTER: *const u32 = 0x4002_8018 as _;

/// A clock that counts up at 25 MHz.
pub fn clock() -> u32 {
    // SAFETY: the register is there, and reading it has no effect.
    unsafe { COUNTER.read_volatile() }
}

/// The first LED.
pub struct Led;

impl Led {
    /// Reads it back.
    pub fn is_on() -> bool {
        // SAFETY: the register is there, and reading it has no effect.
        unsafe { LEDS.read_volatile() != 0 }
    }

    fn set(bits: u32) -> Result<(), Infallible> {
        // SAFETY: the register is there, and affects no memory.
        unsafe { LEDS.write_volatile(bits) };
        Ok(())
    }
}

impl ErrorType for Led {
    type Error = Infallible;
}

impl OutputPin for Led {
    fn set_low(&mut self) -> Result<(), Infallible> {
        Self::set(0)
    }

    fn set_high(&mut self) -> Result<(), Infallible> {
        Self::set(1)
    }
}
