//! Each target, with a few hundred changes to its seeds that are the same in every run.

use std::cell::Cell;
use std::path::Path;

use ecs_fuzz::{TARGETS, Target};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestRunner};

const CASES: u32 = 300;

type Edit = (u8, [Index; 2], u8);

fn edited(seed: &[u8], edits: &[Edit]) -> Vec<u8> {
    let mut bytes = seed.to_vec();
    for &(kind, places, byte) in edits {
        let [at, other] = places.map(|place| place.index(bytes.len()));
        match kind {
            0 => bytes[at] = byte,
            1 => bytes[at] = bytes[at].wrapping_add(1),
            2 => bytes[at] = bytes[other],
            3 => _ = bytes.remove(at),
            _ => bytes.insert(at, bytes[other]),
        }
    }
    bytes
}

fn check(&Target { name, run, seeds }: &Target) {
    let seeds = seeds();
    for (index, seed) in seeds.iter().enumerate() {
        assert!(run(seed), "`{name}` refuses its seed {index}");
    }
    let mut runner = TestRunner::new(Config {
        cases: CASES,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    });
    let inputs = (
        any::<Index>(),
        vec((0..5_u8, any::<[Index; 2]>(), any::<u8>()), 1..4),
    );
    let taken = Cell::new(0);
    let outcome = runner.run(&inputs, |(seed, edits)| {
        let is_taken = run(&edited(seed.get::<Vec<u8>>(&seeds), &edits));
        taken.update(|taken| taken + u32::from(is_taken));
        Ok(())
    });
    outcome.unwrap_or_else(|error| panic!("`{name}`: {error}"));
    // Else the changes do not reach the decoder, or never get far in it.
    assert!(
        (1..CASES).contains(&taken.get()),
        "`{name}` takes {taken:?}"
    );
}

#[test]
fn no_change_to_a_seed_breaks_a_promise() {
    std::thread::scope(|scope| {
        for target in TARGETS {
            scope.spawn(|| check(target));
        }
    });
}

/// No other check builds the programs.
#[test]
fn each_target_has_its_program() {
    let manifest = include_str!("../Cargo.toml");
    assert_eq!(manifest.matches("[[bin]]").count(), TARGETS.len());
    for Target { name, .. } in TARGETS {
        let path = format!("fuzz_targets/{name}.rs");
        assert!(manifest.contains(&format!("name = \"{name}\"\npath = \"{path}\"")));
        let program = std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path));
        assert!(
            program
                .unwrap()
                .contains(&format!("ecs_fuzz::{name}::run(bytes)"))
        );
    }
}
