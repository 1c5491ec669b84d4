//! Fills a world: what the size of `snapshots-flash` is measured against.

#![no_std]
#![no_main]

use core::hint::black_box;

use ecs_target_benches::{bare, saved};

#[cortex_m_rt::entry]
fn main() -> ! {
    bare::exit(black_box(saved::bodies()).is_some())
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    bare::exit(false)
}
