//! The Raspberry Pi Pico 2 (RP2350): its clocks, its second core, its log, and a display with buttons.
//!
//! An image starts with the HAL's `entry`, which frees the spinlocks that a reset has left held.

#![no_std]

mod lcd;

use ecs_nostd::{FirstCore, Mailbox};
use hal::Clock;
use hal::multicore::{Multicore, Stack};
use rp235x_hal as hal;
use {defmt_rtt as _, panic_probe as _};

pub use lcd::{Buttons, Lcd, LcdParts};

const CRYSTAL_HZ: u32 = 12_000_000;

/// Tells the boot ROM that this is a program for the Arm cores.
#[unsafe(link_section = ".start_block")]
#[used]
static IMAGE_DEF: hal::block::ImageDef = hal::block::ImageDef::secure_exe();

static SECOND_STACK: Stack<4096> = Stack::new();
static MAILBOX: Mailbox = Mailbox::new();

/// A clock of microseconds, and a delay.
pub type Timer = hal::Timer<hal::timer::CopyableTimer0>;

/// What the demos use.
pub struct Board {
    /// Both cores.
    pub cores: FirstCore,
    /// The chip's timer.
    pub timer: Timer,
    /// What a display would be driven by.
    pub lcd: LcdParts,
}

/// Runs the chip at 150 MHz, and starts the second core. It works once.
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

    let mut sio = hal::Sio::new(chip.SIO);
    let (cores, worker) = defmt::unwrap!(MAILBOX.split());
    let stack = defmt::unwrap!(SECOND_STACK.take());
    // The HAL guards this stack and turns on its FPU, and
    // makes atomics work between the cores.
    let mut multicore = Multicore::new(&mut chip.PSM, &mut chip.PPB, &mut sio.fifo);
    let started = multicore.cores()[1].spawn(stack, move || worker.serve());
    defmt::unwrap!(started.ok(), "the second core does not answer");

    Board {
        cores,
        timer: hal::Timer::new_timer0(chip.TIMER0, &mut chip.RESETS, &clocks),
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
