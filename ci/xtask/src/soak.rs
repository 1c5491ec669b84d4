//! `cargo xtask soak`: the model test for minutes, in release mode.

use std::hash::{BuildHasher, RandomState};
use std::process::Command;

use anyhow::{Context, Result};
use clap::{Args, value_parser};

use crate::firmware::{JSON_MESSAGES, executable};
use crate::process::{Run, on_host};

/// With fewer operations, a soak may miss a case that it must meet.
const FEWEST: u64 = 1_000_000;

/// One run of the soak.
#[derive(Args)]
pub struct Soak {
    /// How many random operations to do
    #[arg(long, default_value_t = 100_000_000, value_parser = value_parser!(u64).range(FEWEST..))]
    operations: u64,
    /// What to derive them from [default: a random number]
    #[arg(long)]
    seed: Option<u64>,
    /// Run only this round, and compare the whole world after each operation
    #[arg(long, requires = "seed")]
    round: Option<u32>,
}

impl Soak {
    /// That of the test command.
    pub const SHORT: Self = Self {
        operations: 2 * FEWEST,
        seed: Some(1),
        round: None,
    };

    /// Runs it in one of the ways of [`Run`]. However it fails, the error says how to repeat it.
    pub fn run(&self, run: fn(&mut Command) -> Result<()>) -> Result<()> {
        let build = format!("--test soak --no-run {JSON_MESSAGES}");
        let mut soak = Command::new(executable(&release_test(&build).read()?)?);
        let seed = self.seed.unwrap_or_else(|| RandomState::new().hash_one(()));
        let operations = self.operations;
        let mut again = format!("cargo xtask soak --seed {seed} --operations {operations}");
        soak.args([seed, operations].map(|number| number.to_string()));
        if let Some(round) = self.round {
            again += &format!(" --round {round}");
            soak.arg(round.to_string());
        }
        let outcome = run(&mut soak);
        outcome
            .with_context(|| format!("the soak failed with the seed {seed}: `{again}` repeats it"))
    }
}

/// `cargo test <words>` for the model, without debug assertions or overflow checks.
pub fn release_test(words: &str) -> Command {
    let mut test = on_host(&format!("test --release --package ecs-model {words}"));
    // Either would take minutes to build.
    test.args(["--config", "profile.release.lto=false", "--config"]);
    test.arg("profile.release.package.ecs-random-queries.opt-level=0");
    test
}
