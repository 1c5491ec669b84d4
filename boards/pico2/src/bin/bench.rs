//! Prints the cycles of the store's operations and of some kernels.

#![no_std]
#![no_main]
#![forbid(unsafe_code)]

use ecs_demos::bench::{self, store::Bodies};
use ecs_nostd::storage;

const ENTITIES: usize = 1000;
const ELEMENTS: usize = 512;

storage! { static STORE: Bodies, entities = ENTITIES, chunks = 4 }

#[rp235x_hal::entry]
fn main() -> ! {
    ecs_pico2::start();
    let mut core = defmt::unwrap!(cortex_m::Peripherals::take());
    core.DCB.enable_trace();
    core.DWT.enable_cycle_counter();
    defmt::println!(
        "kernels: {}; cycles mean nothing under an emulator",
        ecs_kernels::BACKEND
    );
    let mut print = |figure| defmt::println!("{}", figure);
    let outcome = bench::run::<ENTITIES, ELEMENTS>(
        &STORE,
        &mut cortex_m::peripheral::DWT::cycle_count,
        &mut print,
    );
    ecs_pico2::finish(outcome.map(|()| "done"))
}
