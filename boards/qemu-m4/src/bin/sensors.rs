//! 512 generated channels, with the world in a RAM of the size of the STM32F405's CCM. The board's LED
//! is the alarm pin, and the core sleeps between ticks.

#![no_std]
#![no_main]
#![forbid(unsafe_code)]

use ecs_demos::Error;
use ecs_demos::sensors::{self, CHANNELS, Channels, Crossing, Generator, Plant, Report, Sensors};
use ecs_nostd::hal::{Health, Level, Output};
use ecs_nostd::{Resource, Signals, schema, storage};
use ecs_qemu_m4::{Led, start_ticks};

const TICKS: u32 = 630;

schema! { Board: Channels, Resource<Plant>, Signals<Crossing>[CHANNELS], Output<Led>, Level, Health }

storage! { static STORE: Board, config = sensors::CONFIG, section = ".uninit.ccm" }

fn run() -> Result<Report, Error> {
    let mut sensors = Sensors::new(STORE.take()?, Led, Generator::new(0, 1))?;
    let mut systick = start_ticks();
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

#[cortex_m_rt::entry]
fn main() -> ! {
    ecs_emulated::finish(run())
}
