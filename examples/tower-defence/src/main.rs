//! A tower defence that plays itself: waves of creeps walk a path, and towers shoot at them.

#![no_std]
#![no_main]

mod game;
mod map;
mod qemu;

use ecs_nostd::{RunError, ScheduleBuffer};

#[cortex_m_rt::entry]
fn main() -> ! {
    defmt::unwrap!(play());
    qemu::exit()
}

fn play() -> Result<(), RunError> {
    let mut world = game::STORE.take()?;
    // About 90 bytes for each system: `used_bytes` tells.
    let mut schedule = ScheduleBuffer::<_, 1024>::new();
    game::set_up(&mut world, &mut schedule)?;

    let mut now = 0;
    while !game::is_over(&world) {
        schedule.run(&mut world, now)?;
        now += 1;
    }
    defmt::println!(
        "over after {} ticks, with {} entities left",
        now,
        world.len()
    );
    Ok(())
}
