//! The model test of the full schema. Only on Cortex-M are the indices of edges 16 bits wide.

#![no_std]
#![no_main]

use ecs_model::{Coverage, Ledger, Limits, Town, Trial};
use ecs_nostd::storage;

const STEPS: u32 = 6000;
const ENTITIES: usize = 40;
const LIMITS: Limits = Limits {
    entities: ENTITIES,
    chunks: 8,
    archetypes: 7,
    edges: 16,
    shared_values: 3,
    chunk_bytes: 256,
    column_align: 4,
};

storage! { static STORE: Town, config = LIMITS.config() }

#[cortex_m_rt::entry]
fn main() -> ! {
    let ledger = cortex_m::singleton!(: Ledger = Ledger::default()).unwrap();
    let (world, coverage) = (STORE.take().unwrap(), &mut Coverage::default());
    Trial::<Town, ENTITIES>::new(world, LIMITS, ledger, coverage).run(0..STEPS);
    coverage.require_every_case_and_error::<Town>(1);
    defmt::println!("{=u32} steps agree with the model", STEPS);
    ecs_emulated::exit()
}
