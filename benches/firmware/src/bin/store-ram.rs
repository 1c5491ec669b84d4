//! Finds the least RAM that holds the benchmark's entities, and proves it by spawning them.

#![no_std]
#![no_main]

use defmt::{assert, assert_eq, unwrap};
use ecs_nostd::{Config, storage};
use ecs_target_benches::report;
use ecs_target_benches::store::{self, Bodies, ENTITIES, Position, Velocity};

storage! { static STORE: Bodies, config = TIGHT }

/// The smallest configuration that holds the entities, of those with a power of two as chunk size.
const TIGHT: Config = {
    let (mut best, mut chunk_bytes) = (Config::new(), 256);
    while chunk_bytes <= 65536 {
        let config = Config::new().entities(ENTITIES).chunk_bytes(chunk_bytes);
        let rows = config.rows_per_chunk::<Bodies, (Position, Velocity)>();
        let config = config.chunks(ENTITIES.div_ceil(rows));
        if config.bytes::<Bodies>() < best.bytes::<Bodies>() {
            best = config;
        }
        chunk_bytes *= 2;
    }
    best
};

#[cortex_m_rt::entry]
fn main() -> ! {
    let mut world = unwrap!(STORE.take());
    assert!(store::spawn_batch(&mut world, ENTITIES as u16));
    assert_eq!(world.len(), ENTITIES);
    unwrap!(world.check());
    report(
        "ram",
        (TIGHT.bytes::<Bodies>() + size_of_val(&world)) as u32,
        1,
    );
    ecs_emulated::exit()
}
