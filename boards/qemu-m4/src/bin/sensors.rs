//! 512 generated channels, with the world in a RAM of the size of the STM32F405's CCM. The board's LED
//! is the alarm pin, and the core sleeps between ticks.

#![no_std]
#![no_main]

use core::convert::Infallible;

use cortex_m::peripheral::syst::SystClkSource;
use ecs_demos::Error;
use ecs_demos::sensors::{self, CHANNELS, Channels, Crossing, Generator, Plant, Report, Sensors};
use ecs_nostd::hal::{Health, Level, Output};
use ecs_nostd::{Resource, Signals, schema, storage};
use embedded_hal::digital::{ErrorType, OutputPin};

const TICKS: u32 = 630;
/// 12 ms of the machine's 25 MHz.
const TICK_CYCLES: u32 = 300_000;
/// The register of the machine's LEDs.
const LEDS: *mut u32 = 0x4002_8000 as _;

struct Led;

impl Led {
    fn is_on() -> bool {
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

schema! { Board: Channels, Resource<Plant>, Signals<Crossing>[CHANNELS], Output<Led>, Level, Health }

storage! { static STORE: Board, config = sensors::CONFIG, section = ".uninit.ccm" }

fn run() -> Result<Report, Error> {
    let mut sensors = Sensors::new(STORE.take()?, Led, Generator::new(0, 1))?;
    let mut systick = defmt::unwrap!(cortex_m::Peripherals::take()).SYST;
    systick.set_clock_source(SystClkSource::Core);
    systick.set_reload(TICK_CYCLES - 1);
    systick.enable_interrupt();
    systick.enable_counter();
    let (mut was_on, mut report) = (false, Report::default());
    for _ in 0..TICKS {
        // A masked interrupt still wakes the core, so none is lost between the test and the sleep.
        cortex_m::interrupt::free(|_| {
            while !systick.has_wrapped() {
                cortex_m::asm::wfi();
            }
        });
        report = sensors.tick(&[])?;
        if core::mem::replace(&mut was_on, Led::is_on()) != was_on {
            defmt::println!(
                "alarm pin {=str} at {}",
                if was_on { "on" } else { "off" },
                report
            );
        }
    }
    sensors.world().check()?;
    Ok(report)
}

/// It only wakes the core.
#[cortex_m_rt::exception]
fn SysTick() {}

#[cortex_m_rt::entry]
fn main() -> ! {
    ecs_emulated::finish(run())
}
