//! The model test of both schemas, in a few worlds on the heap.

use ecs_model::{Coverage, Limits, Tested, Town, Trial, Zoo};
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

fn run<S: Tested>() {
    let coverage = &mut Coverage::default();
    for (nth, [entities, chunks, chunk_bytes, column_align]) in (0..).zip(WORLDS) {
        let limits = Limits {
            entities,
            chunks,
            archetypes: chunks - 1,
            edges: 2 * chunks,
            shared_values: 3,
            chunk_bytes,
            column_align,
        };
        let world = World::boxed(limits.config()).unwrap();
        let trial = Trial::<S, 100>::new(world, limits, Box::leak(Box::default()), coverage);
        trial.run(nth * STEPS..(nth + 1) * STEPS);
    }
    coverage.require_every_case_and_error::<S>(1);
}

#[test]
fn the_plain_schema_agrees_with_the_model() {
    run::<Zoo>();
}

#[test]
fn the_full_schema_agrees_with_the_model() {
    run::<Town>();
}
