//! Prints the cycles of the store's operations and of some kernels.

#![no_std]
#![no_main]
#![forbid(unsafe_code)]

use ecs_demos::bench::{self, store::Bodies};
use ecs_nostd::storage;

const ENTITIES: usize = 1000;
const ELEMENTS: usize = 512;

storage! { static STORE: Bodies, entities = ENTITIES, chunks = 4 }

#[cortex_m_rt::entry]
fn main() -> ! {
    ecs_stm32f405::start(defmt::unwrap!(stm32f4xx_hal::pac::Peripherals::take()).RCC);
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
    ecs_stm32f405::finish(outcome.map(|()| "done"))
}
