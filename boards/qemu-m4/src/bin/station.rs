//! `sensors` as the STM32F405 runs it: `ecs-inspect` reaches it on the UART, and it keeps its world in
//! flash, which here is a file. It ends after an hour.

#![no_std]
#![no_main]
#![forbid(unsafe_code)]

use defmt::unwrap;
use ecs_demos::sensors::{
    self, CHANNELS, Channels, Crossing, Equipment, Generator, Plant, SAVE_TICKS, Station,
};
use ecs_nostd::hal::{Health, Level, Output};
use ecs_nostd::snapshot::{Catalog, Flash};
use ecs_nostd::{Resource, Signals, schema, storage};
use ecs_qemu_m4::{FileFlash, Led, clock, start_ticks, start_uart};

const TICKS: u32 = 3_600_000 / 12;

schema! { Board: Channels, Resource<Plant>, Signals<Crossing>[CHANNELS], Output<Led>, Level, Health }

storage! { static STORE: Board, config = sensors::CONFIG, section = ".uninit.ccm" }

static SAVED: Catalog<Board> = Catalog::new(&sensors::items::<Board, Led>());

#[cortex_m_rt::entry]
fn main() -> ! {
    let Ok(file) = FileFlash::open(c"station.flash") else {
        ecs_emulated::fail("station.flash cannot be opened");
    };
    let equipment = Equipment {
        catalog: &SAVED,
        link: start_uart(),
        flash: unwrap!(Flash::open(file, 0..FileFlash::BYTES)),
        save_ticks: SAVE_TICKS,
        clock,
        log: |event| defmt::println!("{}", event),
    };
    let (world, generator) = (unwrap!(STORE.take()), Generator::new(0, 1));
    let mut station = unwrap!(Station::start(world, Led, generator, equipment));
    let (mut systick, mut was_on) = (start_ticks(), false);
    for _ in 0..TICKS {
        // Each byte wakes the core too. What comes just before the sleep waits a tick at most.
        while {
            station.poll();
            !systick.has_wrapped()
        } {
            cortex_m::asm::wfi();
        }
        if let Some(report) = station.tick(&[])
            && core::mem::replace(&mut was_on, Led::is_on()) != was_on
        {
            defmt::println!(
                "alarm pin {=str} at {}",
                if was_on { "on" } else { "off" },
                report
            );
        }
        station.keep(|erase| erase());
    }
    ecs_emulated::exit()
}
