//! Prints the cycles of the store's operations and of some kernels.

#![no_std]
#![no_main]
#![forbid(unsafe_code)]

use ecs_demos::bench::{self, store::Bodies};
use ecs_nostd::storage;

const ENTITIES: usize = 150;
const ELEMENTS: usize = 256;

storage! { static STORE: Bodies, entities = ENTITIES, chunks = 7, chunk_bytes = 1024 }

#[cortex_m_rt::entry]
fn main() -> ! {
    let chip = defmt::unwrap!(nrf51_hal::pac::Peripherals::take());
    let mut clock = ecs_microbit::cycle_counter(chip.TIMER0);
    defmt::println!(
        "kernels: {}; cycles mean nothing under an emulator",
        ecs_kernels::BACKEND
    );
    let mut print = |figure| defmt::println!("{}", figure);
    let outcome = bench::run::<ENTITIES, ELEMENTS>(&STORE, &mut clock, &mut print);
    ecs_microbit::finish(outcome.map(|()| "done"))
}
