//! Uses each operation of the store once. What it has more than `empty` is their flash.

#![no_std]
#![no_main]

use ecs_nostd::storage;
use ecs_target_benches::store::Bodies;
use ecs_target_benches::{bare, subject};

storage! { static STORE: Bodies, chunks = 4, entities = 1000 }

fn use_each() -> Option<()> {
    subject::use_each(&mut STORE.take().ok()?)
}

#[cortex_m_rt::entry]
fn main() -> ! {
    bare::exit(use_each().is_some())
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    bare::exit(false)
}
