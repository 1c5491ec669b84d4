//! Dodge the falling rocks with A and B. Both together start a game.

#![no_std]
#![no_main]
#![forbid(unsafe_code)]

use core::convert::Infallible;

use ecs_demos::Error;
use ecs_demos::dodge::{Dodge, Field, MAX_ROCKS, Round};
use ecs_demos::matrix::{Matrix, ROW_US, Wire};
use ecs_microbit::{ButtonPin, LedPin};
use ecs_nostd::hal::{Edge, Health, Input, Level, Output, Pacer};
use ecs_nostd::{CommandQueue, Resource, ScheduleBuffer, Signals, schema, storage};
use nrf51_hal::{Timer, pac};

schema! {
    Board: Field, Resource<Round>, Wire, Resource<Matrix>, CommandQueue[128],
    Input<ButtonPin>, Output<LedPin>, Level, Health, Signals<Edge>[4]
}

// Twelve wires, two buttons and the rocks, each kind in a chunk.
storage! { static STORE: Board, entities = 14 + MAX_ROCKS, chunks = 3, chunk_bytes = 512 }

fn run() -> Result<Infallible, Error> {
    let chip = defmt::unwrap!(pac::Peripherals::take());
    let (leds, buttons) = ecs_microbit::pins(chip.GPIO);
    let (mut clock, mut delay) = (Timer::periodic(chip.TIMER0), Timer::one_shot(chip.TIMER1));
    clock.start(u32::MAX);

    let (world, mut schedule) = (&mut STORE.take()?, ScheduleBuffer::<_, 896, Error>::new());
    schedule.install(world, leds)?;
    schedule.install(world, Dodge(buttons))?;
    let (mut pacer, mut last) = (Pacer::new(ROW_US, 1_000_000), None);
    loop {
        schedule.run(world, pacer.wait(clock.read(), &mut delay))?;
        let status = world.resource::<Round>()?.status;
        if last.replace(status) != Some(status) {
            defmt::println!("{}", status);
        }
    }
}

#[cortex_m_rt::entry]
fn main() -> ! {
    ecs_microbit::finish(run())
}
