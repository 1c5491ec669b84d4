//! Comets run along a strip of 500 LEDs, and leave tails that fade.

#![no_std]
#![no_main]

mod bus;
mod effect;
mod qemu;

use ecs_nostd::hal::{self, Strip};
use ecs_nostd::{RunError, ScheduleBuffer};

use bus::Bus;

const FRAMES: u32 = 1000;

#[cortex_m_rt::entry]
fn main() -> ! {
    defmt::unwrap!(show());
    qemu::exit()
}

fn show() -> Result<(), RunError> {
    let mut world = effect::STORE.take()?;
    // It lies on the stack, so it is no larger than `used_bytes` asks for.
    let mut schedule = ScheduleBuffer::<_, 512>::new();
    effect::set_up(&mut world, &mut schedule)?;
    let strip = world.spawn(hal::strip(Bus::default(), 0..effect::LEDS))?;

    for frame in 0..FRAMES {
        schedule.run(&mut world, frame)?;
    }

    let bus = world.get::<Strip<Bus>>(strip)?.bus();
    defmt::println!(
        "{} frames, {} bytes, checksum {=u32:#010x}",
        bus.writes,
        bus.bytes,
        bus.checksum
    );
    Ok(())
}
