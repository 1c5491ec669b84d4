//! Counts the instructions of the store's operations.

#![no_std]
#![no_main]

use ecs_nostd::{Entity, storage};
use ecs_target_benches::store::{Bodies, ENTITIES};
use ecs_target_benches::{cases, counter};

storage! { static STORE: Bodies, chunks = 4, entities = ENTITIES }

#[cortex_m_rt::entry]
fn main() -> ! {
    cases::count(
        counter!(),
        defmt::unwrap!(STORE.take()),
        Entity::PLACEHOLDER,
    );
    ecs_emulated::exit()
}
