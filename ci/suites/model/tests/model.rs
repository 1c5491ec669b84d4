//! Both schemas over random configurations, and the full one also with random queries. A failure
//! is shrunk to a short list of steps.
//!
//! `PROPTEST_RNG_SEED` and `PROPTEST_CASES` choose another seed and a longer run, and
//! `ECS_QUERY_SEED` other queries.

use std::cell::RefCell;

use ecs_model::queries::Repertoire;
use ecs_model::{Coverage, Limits, MAX_CHUNKS, MAX_EDGES, Tested, Town, Trial, Zoo};
use ecs_nostd::World;
use ecs_random_queries::{REPERTOIRE, SEED};
use proptest::collection::vec;
use proptest::prelude::{Just, Strategy, any, prop_oneof};
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};

const ENTITIES: usize = 100;

/// Each pool is often at its largest, so that the others are the ones to run out.
fn limits() -> impl Strategy<Value = Limits> {
    let pool = |most: usize| prop_oneof![1..=most, Just(most)];
    // Above 65,536 entities, rows hold wider indices.
    let entities = prop_oneof![5 => pool(ENTITIES), 1 => Just(65_537)];
    let sizes = select(vec![(256, 4), (256, 8), (320, 4), (512, 16), (1024, 64)]);
    let pools = (
        entities,
        pool(MAX_CHUNKS),
        pool(MAX_CHUNKS),
        pool(MAX_EDGES),
        pool(5),
    );
    (pools, sizes).prop_map(|(pools, (chunk_bytes, column_align))| {
        let (entities, chunks, archetypes, edges, shared_values) = pools;
        Limits {
            entities,
            chunks,
            archetypes: archetypes.min(chunks),
            edges,
            shared_values,
            chunk_bytes,
            column_align,
        }
    })
}

/// Runs one in `share` of the usual number of cases, each of up to `steps` steps.
fn run<S: Tested>(repertoire: Repertoire<S>, steps: usize, share: u32) -> Coverage {
    let mut config = Config {
        failure_persistence: None,
        ..Config::default()
    };
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(1);
    }
    config.cases /= share;
    let seed = config.rng_seed;
    let coverage = RefCell::new(Coverage::default());

    let trials = (limits(), vec(any::<u32>(), 0..steps));
    let outcome = TestRunner::new(config).run(&trials, |(limits, steps)| {
        let world = World::boxed(limits.config()).unwrap();
        let (ledger, coverage) = (Box::leak(Box::default()), &mut *coverage.borrow_mut());
        let mut trial = Trial::<S, ENTITIES>::new(world, limits, ledger, coverage);
        trial.repertoire = repertoire;
        trial.run(steps);
        Ok(())
    });
    if let Err(failure) = outcome {
        panic!("with PROPTEST_RNG_SEED={seed} and ECS_QUERY_SEED={SEED}: {failure}");
    }
    coverage.into_inner()
}

#[test]
fn the_plain_schema_agrees_with_the_model() {
    let coverage = run(Zoo::FIXED, 1000, 1);
    coverage.require_every_outcome::<Zoo>(3);
    coverage.require_every_case_and_error::<Zoo>(100);
    assert_eq!(coverage.telling_probes(), Zoo::FIXED.probes.len());
}

#[test]
fn the_full_schema_agrees_with_the_model() {
    let coverage = run(Town::FIXED, 800, 1);
    coverage.require_every_outcome::<Town>(3);
    assert_eq!(coverage.telling_probes(), Town::FIXED.probes.len());
}

#[test]
fn random_queries_agree_with_the_model() {
    let coverage = run(REPERTOIRE, 800, 4);
    // Some contradict themselves, and a few refuse nothing.
    let (telling, all) = (coverage.telling_probes(), REPERTOIRE.probes.len());
    assert!(
        telling * 10 >= all * 8,
        "only {telling} of {all} queries tell entities apart"
    );
}
