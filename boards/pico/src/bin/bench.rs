//! Prints the cycles of the store's operations and of some kernels.

#![no_std]
#![no_main]
#![forbid(unsafe_code)]

use cortex_m::peripheral::{SYST, syst::SystClkSource};
use ecs_demos::bench::{self, store::Bodies};
use ecs_nostd::storage;

const ENTITIES: usize = 1000;
const ELEMENTS: usize = 512;

storage! { static STORE: Bodies, entities = ENTITIES, chunks = 4 }

#[rp2040_hal::entry]
fn main() -> ! {
    // This core has no cycle counter. SysTick counts its cycles downwards.
    let mut systick = defmt::unwrap!(cortex_m::Peripherals::take()).SYST;
    ecs_pico::start();
    systick.set_clock_source(SystClkSource::Core);
    systick.set_reload(0xff_ffff);
    systick.clear_current();
    systick.enable_counter();
    defmt::println!(
        "kernels: {}; cycles mean nothing under an emulator",
        ecs_kernels::BACKEND
    );
    let mut print = |figure| defmt::println!("{}", figure);
    let outcome =
        bench::run::<ENTITIES, ELEMENTS>(&STORE, &mut || !SYST::get_current(), &mut print);
    ecs_pico::finish(outcome.map(|()| "done"))
}
