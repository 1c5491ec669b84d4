//! The checks that build for the host.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use super::{Checks, Folder, LEVELS};
use crate::expect::{has_line, is_expected};
use crate::firmware::{JSON_MESSAGES, executables};
use crate::process::{Run, on_host, root};
use crate::sanitizer::Sanitizer;
use crate::soak::Soak;
use crate::{bench, desktop, neon, soak, x86};

/// The features that each library must build with.
const FEATURE_SETS: [(&str, &[&str]); 3] = [
    (
        "ecs-nostd",
        &[
            "",
            "alloc",
            "async",
            "async,snapshot",
            "defmt",
            "embedded-hal",
            "snapshot",
            "fixed",
            "frame",
            "inspect",
            "inspect-async",
            "json",
            "alloc,snapshot",
            "async,bitvec,defmt,embedded-hal,kernels,std",
        ],
    ),
    ("ecs-kernels", &["", "defmt", "plain"]),
    ("ecs-sim", &["", "defmt", "replication", "snapshot"]),
];

/// The root workspace, in two parts. Together, each would change the features of the other's
/// dependencies, and those that were built to run this program would be built again.
const PRODUCT: &str = "--workspace --exclude xtask";
const XTASK: &str = "--package xtask";

/// Adds those of the debug profile.
pub fn add_debug(checks: &mut Checks) {
    let clippy = checks.add(Folder::Debug, "host clippy", || {
        // These are no part of `cargo test`.
        let apart = "--test soak --test trials --test overrun --test threads --test race";
        on_host(&format!(
            "clippy {PRODUCT} --all-targets {apart} -- -Dwarnings"
        ))
        .run()?;
        on_host(&format!("clippy {XTASK} --all-targets -- -Dwarnings")).run()
    });
    clippy.quick();
    let tests = checks.add(Folder::Debug, "host tests", || {
        let mut test = on_host(&format!("test {PRODUCT}"));
        if cfg!(target_arch = "x86_64") {
            // These run by themselves, at each level.
            test.arg("--exclude=ecs-kernels-checks");
        }
        test.run()?;
        on_host(&format!("test {XTASK}")).run()
    });
    tests.quick();
    checks.add(Folder::Debug, "host clippy, all features", || {
        with_all_features("clippy").args(["--", "-Dwarnings"]).run()
    });
    checks.add(Folder::Debug, "host features", || {
        for (package, sets) in FEATURE_SETS {
            for set in sets {
                on_host("check")
                    .args(["--package", package, "--features", set])
                    .run()?;
            }
        }
        Ok(())
    });
    checks.add(Folder::Debug, "host docs", || {
        let xtask = on_host(&format!("doc --no-deps {XTASK}"));
        for mut doc in [with_all_features("doc --no-deps"), xtask] {
            doc.env("RUSTDOCFLAGS", "-Dwarnings").run()?;
        }
        Ok(())
    });
    for (_, level) in LEVELS {
        let name = format!("desktop spring, opt-level {level}");
        checks.add(Folder::Debug, name, || desktop::spring_is_vectorised(level));
    }
}

/// Adds those of other profiles.
pub fn add_others(checks: &mut Checks) -> Result<()> {
    for level in x86::levels() {
        let name = format!("host kernels, {}", level.cpu);
        checks
            .add(Folder::Kernels, name, move || level.check())
            .not_run(level.not_run)
            .quick_if(level.is_baseline() && level.not_run.is_none());
    }
    checks.add(Folder::Kernels, "host kernels, plain", || {
        let packages = "-p ecs-kernels -p ecs-kernels-checks --features ecs-kernels/plain";
        // With a target, as above, so that it shares their dependencies.
        on_host(&format!(
            "test --profile kernels --target host-tuple {packages}"
        ))
        .run()
    });

    checks.add(Folder::Release, "host model, release", || {
        soak::release_test("--test model").run()
    });
    checks.add(Folder::Release, "host model, short soak", || {
        Soak::SHORT.run(Run::run)
    });
    checks.add(Folder::Release, "desktop selftest", || {
        let report = Command::new(desktop::build("selftest")?).read()?;
        is_expected("selftest", &report)
    });
    checks.add(Folder::Release, "desktop crowd", || {
        let summary = on_host("run --release --bin=crowd").read()?;
        has_line(&summary, "crowd: 10000 robots: ")
    });
    checks.add(Folder::Release, "desktop swarm", || {
        let summary = on_host("run --release").read()?;
        has_line(&summary, "swarm: 50000 entities after 400 ticks")
    });

    checks.add(Folder::Neon, "neon kernels", || {
        neon::lint()?;
        let is_right = neon::run(Stdio::null())? == 0;
        ensure!(is_right, "`cargo xtask neon` shows which kernels differ");
        Ok(())
    });
    checks.add(Folder::Peers, "peers clippy, host", || {
        let mut clippy = bench::peers_on_host("clippy");
        clippy.args(["--", "-Dwarnings"]).run()
    });
    for (name, sanitizer) in [
        ("host threads, ThreadSanitizer", Sanitizer::Thread),
        ("host model, AddressSanitizer", Sanitizer::Address),
    ] {
        // Without it, `host clippy` has linted its tests.
        let lack = sanitizer.lack()?;
        let check = move || lack.map_or_else(|| sanitizer.check(), |_| Ok(()));
        checks.add(Folder::Sanitizers, name, check).not_run(lack);
    }
    Ok(())
}

/// `cargo <words>` for all crates but this one, with all their features. It must link nothing.
pub fn with_all_features(words: &str) -> Command {
    let mut command = on_host(&format!("{words} {PRODUCT} --all-features"));
    // Given any file in the place of libFuzzer, its crate does not compile that from C++.
    command.env("CUSTOM_LIBFUZZER_PATH", root().join("ci/fuzz/Cargo.toml"));
    command
}

/// Builds a program of the root workspace as `host tests` does, and so shares all of its build.
pub fn program(name: &str) -> Result<PathBuf> {
    // An example brings in the features of the tests' dependencies.
    let build = format!("build {PRODUCT} --bin {name} --example spring {JSON_MESSAGES}");
    let messages = on_host(&build).read()?;
    let path = executables(&messages).find(|path| path.file_stem() == Some(name.as_ref()));
    path.with_context(|| format!("cargo has not built `{name}`"))
}
