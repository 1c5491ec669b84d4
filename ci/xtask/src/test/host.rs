//! The checks that build for the host.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use super::expect::{has_line, is_expected};
use super::{Checks, LEVELS};
use crate::firmware::{JSON_MESSAGES, executables};
use crate::process::{Run, cargo, on_host};
use crate::sanitizer::Sanitizer;
use crate::soak::Soak;
use crate::{desktop, neon, soak, x86};

/// The features that each library must build with.
const FEATURE_SETS: [(&str, &[&str]); 3] = [
    (
        "ecs-nostd",
        &[
            "",
            "alloc",
            "defmt",
            "embedded-hal",
            "snapshot",
            "fixed",
            "frame",
            "inspect",
            "json",
            "alloc,snapshot",
            "bitvec,defmt,embedded-hal,kernels,std",
        ],
    ),
    ("ecs-kernels", &["", "defmt", "plain"]),
    ("ecs-sim", &["", "defmt", "replication", "snapshot"]),
];

/// The root workspace, in two parts. Together, each would change the features of the other's
/// dependencies, and those that were built to run this program would be built again.
const HOST_PARTS: [&str; 2] = [PRODUCT, "--package xtask"];
const PRODUCT: &str = "--workspace --exclude xtask";

pub fn check(checks: &Checks<'_>) -> Result<()> {
    checks.run("host clippy", || {
        for part in HOST_PARTS {
            on_host(&format!("clippy {part} --all-targets -- -Dwarnings")).run()?;
        }
        // These are no part of `cargo test`.
        let apart = "--test soak --test trials --test overrun --test threads --test race";
        on_host(&format!("clippy {PRODUCT} {apart} -- -Dwarnings")).run()?;
        // Only libraries have code behind features.
        let libraries = "-p ecs-nostd -p ecs-kernels -p ecs-sim -p ecs-demos";
        on_host(&format!("clippy {libraries} --all-features -- -Dwarnings")).run()
    })?;
    checks.run("host features", || {
        for (package, sets) in FEATURE_SETS {
            for set in sets {
                on_host("check")
                    .args(["--package", package, "--features", set])
                    .run()?;
            }
        }
        Ok(())
    })?;
    checks.run("host docs", || {
        HOST_PARTS.into_iter().try_for_each(|part| {
            let mut doc = on_host(&format!("doc {part} --no-deps --all-features"));
            doc.env("RUSTDOCFLAGS", "-Dwarnings").run()
        })
    })?;
    checks.run("host tests", || {
        on_host("test --package xtask").run()?;
        let mut test = on_host(&format!("test {PRODUCT}"));
        if cfg!(target_arch = "x86_64") {
            // These run below, at each level.
            test.arg("--exclude=ecs-kernels-checks");
        }
        test.run()
    })?;
    checks.run("host model, release", || {
        soak::release_test("--test host --test full").run()
    })?;
    checks.run("host model, short soak", || Soak::SHORT.run(Stdio::null))?;
    for (name, sanitizer) in [
        ("host model, AddressSanitizer", Sanitizer::Address),
        ("host threads, ThreadSanitizer", Sanitizer::Thread),
    ] {
        match sanitizer.lack()? {
            None => checks.run(name, || sanitizer.check())?,
            // `host clippy` has linted them.
            Some(reason) => checks.compile(name, reason, || Ok(()))?,
        }
    }
    checks.run("host kernels, plain", || {
        on_host("test -p ecs-kernels -p ecs-kernels-checks --features ecs-kernels/plain").run()
    })?;
    for level in x86::levels() {
        let name = format!("host kernels, {}", level.cpu);
        match level.not_run {
            None => checks.run(&name, || level.check())?,
            Some(reason) => checks.compile(&name, reason, || level.check())?,
        }
    }
    for (_, level) in LEVELS {
        checks.run(&format!("desktop spring, opt-level {level}"), || {
            desktop::spring_is_vectorised(level)
        })?;
    }
    checks.run("neon kernels", || {
        neon::lint()?;
        ensure!(
            neon::run(Stdio::null())? == 0,
            "`cargo xtask neon` shows which kernels differ"
        );
        Ok(())
    })?;
    checks.run("desktop selftest", || {
        is_expected(
            "selftest",
            &Command::new(desktop::build("selftest")?).read()?,
        )
    })?;
    checks.run("desktop crowd", || {
        let summary = cargo()
            .args(["run", "--quiet", "--release", "--bin=crowd"])
            .read()?;
        has_line(&summary, "crowd: 10000 robots: ")
    })?;
    checks.run("desktop swarm", || {
        let summary = cargo().args(["run", "--quiet", "--release"]).read()?;
        has_line(&summary, "swarm: 50000 entities after 400 ticks")
    })
}

/// Builds a program of the root workspace as `host tests` does, and so shares all of its build.
pub fn program(name: &str) -> Result<PathBuf> {
    // An example brings in the features of the tests' dependencies.
    let build = format!("build {PRODUCT} --bin {name} --example spring {JSON_MESSAGES}");
    let messages = on_host(&build).read()?;
    let path = executables(&messages).find(|path| path.file_stem() == Some(name.as_ref()));
    path.with_context(|| format!("cargo has not built `{name}`"))
}
