//! The kernels at each level of x86-64, whose vectors differ in width and in instructions.

use std::process::Command;

use anyhow::Result;

use crate::process::{Run, on_host};
use crate::{stand_in, sysroot};

/// A set of x86 instructions.
#[derive(Clone, Copy)]
pub struct Level {
    /// Its name as a `target-cpu`.
    pub cpu: &'static str,
    /// Why its checks are not run here, if they are not.
    pub not_run: Option<&'static str>,
}

/// The level of a build without flags.
const BASELINE: &str = "x86-64";

/// Every level, and what this machine can do with it.
pub fn levels() -> [Level; 5] {
    let [v1, v2, v3, v4] = detect();
    let level = |cpu, is_present: bool| Level {
        cpu,
        not_run: (!is_present).then_some("this machine lacks its instructions"),
    };
    [
        level(BASELINE, v1),
        level("x86-64-v2", v2),
        Level {
            cpu: "sandybridge",
            not_run: Some("AVX without AVX2 is only compiled"),
        },
        level("x86-64-v3", v3),
        level("x86-64-v4", v4),
    ]
}

#[cfg(target_arch = "x86_64")]
fn detect() -> [bool; 4] {
    macro_rules! has {
        ($($feature:tt)*) => { $(is_x86_feature_detected!($feature))&&* };
    }
    let v2 = has!("cmpxchg16b" "popcnt" "sse3" "ssse3" "sse4.1" "sse4.2");
    let v3 = v2 && has!("avx" "avx2" "bmi1" "bmi2" "f16c" "fma" "lzcnt" "movbe" "xsave");
    let v4 = v3 && has!("avx512f" "avx512bw" "avx512cd" "avx512dq" "avx512vl");
    [true, v2, v3, v4]
}

#[cfg(not(target_arch = "x86_64"))]
fn detect() -> [bool; 4] {
    [false; 4]
}

impl Level {
    /// Whether it is the level of a build without flags.
    pub fn is_baseline(&self) -> bool {
        self.cpu == BASELINE
    }

    /// Lints the kernels for this level, and runs their checks unless [`Self::not_run`] objects.
    pub fn check(&self) -> Result<()> {
        if self.not_run.is_some() {
            let mut clippy = self.cargo("clippy -p ecs-kernels -p ecs-kernels-checks")?;
            return clippy.args(["--", "-Dwarnings"]).run();
        }
        self.cargo("test -p ecs-kernels-checks --test host")?
            .run()?;
        if self.is_baseline() {
            // `host clippy` lints this level.
            return Ok(());
        }
        stand_in::lint(&mut self.cargo("build -p ecs-kernels")?).run()
    }

    /// `cargo <words>` for this level.
    fn cargo(&self, words: &str) -> Result<Command> {
        let mut flags = Vec::new();
        flags.extend((!self.is_baseline()).then(|| format!("-Ctarget-cpu={}", self.cpu)));
        // With an explicit target, the flags leave macros and build scripts as they are.
        let mut target = "host-tuple";
        if !cfg!(target_arch = "x86_64") {
            target = "x86_64-unknown-linux-gnu";
            if let Some(sysroot) = sysroot::provide(target)? {
                flags.push(format!("--sysroot={}", sysroot.display()));
            }
        }
        let mut command = on_host(words);
        command
            .args(["--profile", "kernels", "--target", target])
            .env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
        Ok(command)
    }
}
