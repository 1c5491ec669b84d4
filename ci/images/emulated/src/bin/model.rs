//! The model test of the store, on the target's own pointer width, alignment rules and code.

#![no_std]
#![no_main]

use ecs_model::{Ledger, Limits, MAX_ENTITIES, Trial, Zoo};
use ecs_nostd::storage;

const STEPS: u32 = 6000;
const LIMITS: Limits = Limits {
    entities: MAX_ENTITIES - 10,
    chunks: 8,
    archetypes: 6,
    chunk_bytes: 256,
    column_align: 4,
};

// In a section of its own, which start-up code leaves alone.
storage! { static STORE: Zoo, config = LIMITS.config(), section = ".uninit.store" }

#[cortex_m_rt::entry]
fn main() -> ! {
    let ledger = cortex_m::singleton!(: Ledger = Ledger::default()).unwrap();
    let mut trial = Trial::new(STORE.take().unwrap(), LIMITS, ledger);
    assert!(STORE.take().is_err());
    (0..STEPS).for_each(|seed| trial.step(seed));
    let coverage = trial.finish();
    assert!(!coverage.counts().contains(&0), "{coverage:?}");
    defmt::println!("{=u32} steps agree with the model", STEPS);
    ecs_emulated::exit()
}
