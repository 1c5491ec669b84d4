//! Any board with an STM32F405RG: its clocks, its ADC, its flash, a UART and its log.

#![no_std]

pub mod adc;
pub mod flash;
pub mod uart;

use stm32f4xx_hal::pac;
use stm32f4xx_hal::prelude::*;
use stm32f4xx_hal::rcc::{Config, Rcc};
use {defmt_rtt as _, panic_probe as _};

/// Runs the chip at 168 MHz from its own oscillator, since boards differ in their crystals.
pub fn start(rcc: pac::RCC) -> Rcc {
    rcc.freeze(
        Config::hsi()
            .sysclk(168.MHz())
            .pclk1(42.MHz())
            .pclk2(84.MHz()),
    )
}

/// Logs the outcome of a demo, and ends `probe-rs run` with the status that goes with it.
pub fn finish(outcome: Result<impl defmt::Format, impl defmt::Format>) -> ! {
    match &outcome {
        Ok(report) => defmt::println!("{}", report),
        Err(error) => defmt::error!("{}", error),
    }
    defmt::flush();
    loop {
        cortex_m_semihosting::debug::exit(outcome.as_ref().map(drop).map_err(drop));
    }
}
