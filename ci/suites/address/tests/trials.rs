//! Both trials of the model test, in a few worlds on the heap.

use std::ops::Range;

use ecs_model::full::{self, Repertoire};
use ecs_model::{Limits, Trial};
use ecs_nostd::World;

const STEPS: u32 = 3000;
/// The entities, chunks, chunk bytes and column alignment of each world. Above 65,536 entities,
/// rows hold wider indices.
const WORLDS: [[usize; 4]; 4] = [
    [40, 8, 256, 4],
    [80, 12, 320, 8],
    [70, 3, 1024, 64],
    [65_537, 6, 512, 16],
];

/// Each world, with seeds of its own.
fn worlds() -> impl Iterator<Item = ([usize; 4], Range<u32>)> {
    let seeds = (0..).map(|nth| nth * STEPS..(nth + 1) * STEPS);
    WORLDS.into_iter().zip(seeds)
}

#[test]
fn plain_components_agree_with_the_model() {
    let mut met = [false; _];
    for ([entities, chunks, chunk_bytes, column_align], seeds) in worlds() {
        let limits = Limits {
            entities,
            chunks,
            archetypes: chunks - 1,
            chunk_bytes,
            column_align,
        };
        let world = World::boxed(limits.config()).unwrap();
        let mut trial = Trial::new(world, limits, Box::leak(Box::default()));
        seeds.for_each(|seed| trial.step(seed));
        let counts = trial.finish().counts();
        met = std::array::from_fn::<_, 9, _>(|case| met[case] || counts[case] != 0);
    }
    assert!(!met.contains(&false), "a case was never met: {met:?}");
}

#[test]
fn the_full_schema_agrees_with_the_model() {
    let coverage = &mut full::Coverage::default();
    for ([entities, chunks, chunk_bytes, column_align], seeds) in worlds() {
        let limits = full::Limits {
            entities,
            chunks,
            archetypes: chunks - 1,
            edges: 2 * chunks,
            shared_values: 3,
            chunk_bytes,
            column_align,
        };
        let world = World::boxed(limits.config()).unwrap();
        let ledger = Box::leak(Box::default());
        full::run::<80>(world, limits, Repertoire::FIXED, seeds, ledger, coverage);
    }
    coverage.require_every_case_and_error();
}
