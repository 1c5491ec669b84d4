//! The Raspberry Pi Pico (RP2040): its clocks, its second core, its flash, its log, and a display with buttons.
//!
//! An image starts with the HAL's `entry`, which frees the spinlocks that a reset has left held.

#![no_std]

mod lcd;
mod second_core;

use ecs_nostd::FirstCore;
use hal::Clock;
use rp2040_hal as hal;
use {defmt_rtt as _, panic_probe as _};

pub use ecs_rp::Flash;
pub use lcd::{Buttons, Lcd, LcdParts};

const CRYSTAL_HZ: u32 = 12_000_000;

/// The second-stage loader, which sets up the Pico's flash chip.
#[unsafe(link_section = ".boot2")]
#[used]
static BOOT2: [u8; 256] = rp2040_boot2::BOOT_LOADER_W25Q080;

/// A clock of microseconds, and a delay.
pub type Timer = hal::Timer;

/// What the demos use.
pub struct Board {
    /// Both cores.
    pub cores: FirstCore,
    /// The last 16 KB of the flash.
    pub flash: Flash,
    /// The chip's timer.
    pub timer: Timer,
    /// What a display would be driven by.
    pub lcd: LcdParts,
}

/// Runs the chip at 125 MHz, and starts the second core. It works once.
///
/// Call `cortex_m::Peripherals::take` before it. On the second core, the HAL marks those as taken.
pub fn start() -> Board {
    let mut chip = defmt::unwrap!(hal::pac::Peripherals::take());
    let clocks = hal::clocks::init_clocks_and_plls(
        CRYSTAL_HZ,
        chip.XOSC,
        chip.CLOCKS,
        chip.PLL_SYS,
        chip.PLL_USB,
        &mut chip.RESETS,
        &mut hal::Watchdog::new(chip.WATCHDOG),
    );
    let clocks = defmt::unwrap!(clocks.ok(), "the clocks do not start");

    let sio = hal::Sio::new(chip.SIO);
    let (cores, flash) = second_core::start(&mut chip.PSM, &mut chip.PPB, sio.fifo);

    Board {
        cores,
        flash,
        timer: hal::Timer::new(chip.TIMER, &mut chip.RESETS, &clocks),
        lcd: LcdParts {
            pins: hal::gpio::Pins::new(
                chip.IO_BANK0,
                chip.PADS_BANK0,
                sio.gpio_bank0,
                &mut chip.RESETS,
            ),
            spi: chip.SPI1,
            dma: chip.DMA,
            resets: chip.RESETS,
            clock: clocks.peripheral_clock.freq(),
        },
    }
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
