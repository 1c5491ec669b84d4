//! Saves a world and loads it. What it has more than `snapshots-none` is their flash.

#![no_std]
#![no_main]

use core::hint::black_box;

use ecs_target_benches::bare;
use ecs_target_benches::saved::{self, Buffer, SAVED};

fn save_and_load() -> Option<()> {
    let (world, bytes): (_, &mut Buffer) = (&mut black_box(saved::bodies())?, &mut [0; _]);
    let saved = SAVED.save(world, &mut bytes[..]).ok()?;
    (SAVED.load(world, black_box(&bytes[..])).ok()? == saved).then_some(())
}

#[cortex_m_rt::entry]
fn main() -> ! {
    bare::exit(save_and_load().is_some())
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    bare::exit(false)
}
