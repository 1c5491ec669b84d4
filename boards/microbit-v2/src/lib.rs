//! The BBC micro:bit v2: its LED matrix, the bus of its accelerometer, and its log.

#![no_std]

use core::array;

use ecs_demos::matrix::{Leds, Wiring};
use embassy_nrf::gpio::{AnyPin, Level, Output, OutputDrive};
use embassy_nrf::twim::{self, Twim};
use embassy_nrf::{Peri, bind_interrupts, peripherals};
use {defmt_rtt as _, panic_probe as _};

/// A wire of the matrix.
pub type LedPin = Output<'static>;
/// The I2C bus within the board.
pub type Bus = Twim<'static>;

bind_interrupts!(struct Interrupts { TWISPI0 => twim::InterruptHandler<peripherals::TWISPI0>; });

/// Starts the chip, its instruction cache and Embassy's clock. It works once.
pub fn start() -> (Leds<LedPin, 5, 5>, Bus) {
    let p = embassy_nrf::init(Default::default());
    embassy_nrf::pac::NVMC
        .icachecnf()
        .modify(|w| w.set_cacheen(true));
    let rows: [Peri<AnyPin>; 5] = [
        p.P0_21.into(),
        p.P0_22.into(),
        p.P0_15.into(),
        p.P0_24.into(),
        p.P0_19.into(),
    ];
    let columns: [Peri<AnyPin>; 5] = [
        p.P0_28.into(),
        p.P0_11.into(),
        p.P0_31.into(),
        p.P1_05.into(),
        p.P0_30.into(),
    ];
    let wiring: Wiring = array::from_fn(|row| array::from_fn(|column| (row as u8, column as u8)));
    let leds = Leds {
        rows: rows.map(|pin| Output::new(pin, Level::Low, OutputDrive::Standard)),
        columns: columns.map(|pin| Output::new(pin, Level::High, OutputDrive::Standard)),
        wiring,
    };

    let mut config = twim::Config::default();
    config.frequency = twim::Frequency::K400;
    // The bus's DMA cannot read flash, so the HAL copies what is written from there.
    let copy = defmt::unwrap!(cortex_m::singleton!(: [u8; 8] = [0; 8]));
    (
        leds,
        Twim::new(p.TWISPI0, Interrupts, p.P0_16, p.P0_08, config, copy),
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
