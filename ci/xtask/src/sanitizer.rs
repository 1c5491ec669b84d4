//! Tests under the sanitizers, which stable Rust has behind `RUSTC_BOOTSTRAP`.

use std::fs;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::process::{Run, on_host, root};
use crate::sysroot;

/// A sanitizer, and the tests that run under it.
#[derive(Clone, Copy)]
pub enum Sanitizer {
    /// For the model test.
    Address,
    /// For the tests in which threads share memory.
    Thread,
}

impl Sanitizer {
    /// Why this machine cannot run it, if it cannot.
    pub fn lack(self) -> Result<Option<&'static str>> {
        let runtime = match self {
            Self::Address => "_rt.asan.",
            Self::Thread => "_rt.tsan.",
        };
        let folder = Command::new("rustc").arg("--print=target-libdir").read()?;
        let mut files = fs::read_dir(folder.trim())?.flatten();
        let is_there = files.any(|file| file.file_name().to_string_lossy().contains(runtime));
        Ok((!is_there).then_some("Rust does not have this sanitizer for this machine"))
    }

    /// Sees that it reports a deliberate mistake, and then none in its tests.
    pub fn check(self) -> Result<()> {
        let (package, control, report, tests) = match self {
            Self::Address => (
                "ecs-address",
                "overrun",
                "AddressSanitizer: heap-buffer-overflow",
                "--test trials",
            ),
            Self::Thread => (
                "ecs-threads",
                "race",
                "ThreadSanitizer: data race",
                // These two are slow, and have one thread.
                "--test threads -- --skip signals_agree --skip each_reader_gets",
            ),
        };
        let mut mistake = self.test(&format!("--package {package} --test {control}"))?;
        let outcome = mistake.output()?;
        let errors = String::from_utf8_lossy(&outcome.stderr);
        ensure!(
            !outcome.status.success() && errors.contains(report),
            "a deliberate {control} was not reported:\n{errors}"
        );
        self.test(&format!("--package {package}"))?
            .args(tests.split(' '))
            .run()
    }

    /// `cargo test <words>` under it.
    fn test(self, words: &str) -> Result<Command> {
        let mut command = on_host(&format!("test {words}"));
        let name = match self {
            Self::Address => {
                command.args(["--config", "profile.dev.package.ecs-model.opt-level=0"]);
                "address"
            }
            Self::Thread => {
                // It sees only the locks and joins of a standard library that is built for it.
                command.args(["-Zbuild-std", "-Zbuild-std-features=panic-unwind"]);
                command.env("__CARGO_TESTS_ONLY_SRC_ROOT", sysroot::source()?);
                "thread"
            }
        };
        // With an explicit target, the flag leaves macros and build scripts as they are.
        command
            .args(["--target", "host-tuple", "--target-dir"])
            .arg(root().join("target/sanitizers"))
            .env("RUSTC_BOOTSTRAP", "1")
            .env("CARGO_ENCODED_RUSTFLAGS", format!("-Zsanitizer={name}"))
            // The model test leaks its ledgers on purpose, and accounts for every drop itself.
            .env("ASAN_OPTIONS", "detect_leaks=0")
            .env("TSAN_OPTIONS", "halt_on_error=1");
        Ok(command)
    }
}
