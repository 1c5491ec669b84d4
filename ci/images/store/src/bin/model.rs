//! The model test of the plain schema, on the target's own pointer width, alignment rules and code.

#![no_std]
#![no_main]

use ecs_model::{Coverage, Ledger, Limits, Trial, Zoo};
use ecs_nostd::storage;

const STEPS: u32 = 6000;
const ENTITIES: usize = 90;
const LIMITS: Limits = Limits {
    entities: ENTITIES,
    chunks: 8,
    archetypes: 6,
    edges: 0,
    shared_values: 0,
    chunk_bytes: 256,
    column_align: 4,
};

// In a section of its own, which start-up code leaves alone.
storage! { static STORE: Zoo, config = LIMITS.config(), section = ".uninit.store" }

#[cortex_m_rt::entry]
fn main() -> ! {
    let ledger = cortex_m::singleton!(: Ledger = Ledger::default()).unwrap();
    let (world, coverage) = (STORE.take().unwrap(), &mut Coverage::default());
    assert!(STORE.take().is_err());
    Trial::<Zoo, ENTITIES>::new(world, LIMITS, ledger, coverage).run(0..STEPS);
    coverage.require_every_case_and_error::<Zoo>(1);
    defmt::println!("{=u32} steps agree with the model", STEPS);
    ecs_emulated::exit()
}
