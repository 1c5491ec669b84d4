//! The model test over random configurations. A failure is shrunk to a short list of steps.
//!
//! `PROPTEST_RNG_SEED` and `PROPTEST_CASES` choose another seed and a longer run.

use std::cell::Cell;

use ecs_model::{Coverage, Limits, MAX_CHUNKS, MAX_ENTITIES, Trial};
use ecs_nostd::World;
use proptest::collection::vec;
use proptest::prelude::{Just, Strategy, any, prop_oneof};
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};

fn limits() -> impl Strategy<Value = Limits> {
    // Above 65,536 entities, rows hold wider indices.
    let entities = prop_oneof![3 => 1..=MAX_ENTITIES, 2 => Just(MAX_ENTITIES), 1 => Just(65_537)];
    let sizes = [(256, 4), (256, 8), (320, 4), (512, 16), (1024, 64)];
    let pools = (
        entities,
        1..=MAX_CHUNKS,
        1..=2 * MAX_CHUNKS,
        select(sizes.to_vec()),
    );
    pools.prop_map(
        |(entities, chunks, archetypes, (chunk_bytes, column_align))| Limits {
            entities,
            chunks,
            archetypes: archetypes.min(chunks),
            chunk_bytes,
            column_align,
        },
    )
}

#[test]
fn the_world_agrees_with_the_model() {
    let mut config = Config {
        failure_persistence: None,
        ..Config::default()
    };
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(1);
    }
    let seed = config.rng_seed;
    let totals = Cell::new(Coverage::default().counts());

    let trials = (limits(), vec(any::<u32>(), 0..1000));
    let outcome = TestRunner::new(config).run(&trials, |(limits, steps)| {
        let world = World::boxed(limits.config()).unwrap();
        let mut trial = Trial::new(world, limits, Box::leak(Box::default()));
        steps.into_iter().for_each(|seed| trial.step(seed));
        let (before, counts) = (totals.get(), trial.finish().counts());
        totals.set(std::array::from_fn(|case| before[case] + counts[case]));
        Ok(())
    });
    if let Err(failure) = outcome {
        panic!("with the seed {seed}: {failure}");
    }
    let totals = totals.get();
    assert!(
        totals.iter().all(|&count| count >= 100),
        "a case is too rare: {totals:?}"
    );
}
