//! `cargo xtask test`: every check of the repository. A check that cannot run fails.

mod emulated;
mod examples;
mod expect;
mod host;
mod inspector;
mod release;
mod snapshots;
mod targets;

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::thread;
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use crate::board::{self, Board};
use crate::firmware::{self, Goal};
use crate::process::{Run, cargo, print, root};
use crate::{bench, hardware, neon, tools};

/// Each goal, and its opt-level.
const LEVELS: [(Goal, &str); 2] = [(Goal::Speed, "3"), (Goal::Size, "s")];

/// Runs the checks whose names contain `filter`, and stops at the first that fails.
pub fn run(filter: &str) -> Result<()> {
    let checks = &Checks {
        filter,
        passed: AtomicU32::new(0),
        failed: AtomicBool::new(false),
        not_run: Mutex::default(),
    };
    checks.run("tools", tools)?;
    checks.run("format", format)?;
    // Each half spends much of its time on one core, and they build in different folders.
    let outcomes = thread::scope(|scope| {
        let firmware = scope.spawn(|| targets::check(checks));
        [
            host::check(checks).and_then(|()| release::check(checks)),
            firmware.join().expect("no check panics"),
        ]
    });
    outcomes.into_iter().collect::<Result<()>>()?;

    let passed = checks.passed.load(Ordering::Relaxed);
    ensure!(passed > 0, "no check has `{filter}` in its name");
    for line in checks.not_run.lock().expect("no check panics").iter() {
        print(&format!("NOT RUN  {line}"));
    }
    print(&format!("{passed} passed, 0 failed"));
    Ok(())
}

struct Checks<'f> {
    filter: &'f str,
    passed: AtomicU32,
    /// Stops the other half, once one has an error to report.
    failed: AtomicBool,
    /// What was compiled and not run, and why.
    not_run: Mutex<Vec<String>>,
}

impl Checks<'_> {
    fn run(&self, name: &str, check: impl FnOnce() -> Result<()>) -> Result<()> {
        if name.contains(self.filter) && !self.failed.load(Ordering::Relaxed) {
            let start = Instant::now();
            let outcome = check().inspect_err(|_| self.failed.store(true, Ordering::Relaxed));
            outcome.with_context(|| format!("the check `{name}` failed"))?;
            print(&format!(
                "ok  {name} ({:.0} s)",
                start.elapsed().as_secs_f64()
            ));
            self.passed.fetch_add(1, Ordering::Relaxed);
        }
        Ok(())
    }

    /// A check that only compiles its subject, which the summary then lists with the `reason`.
    fn compile(&self, name: &str, reason: &str, check: impl FnOnce() -> Result<()>) -> Result<()> {
        self.run(&format!("{name}, clippy only"), || {
            let line = format!("{name}: {reason}");
            self.not_run.lock().expect("no check panics").push(line);
            check()
        })
    }
}

/// First, so that a machine that lacks something says so at once.
fn tools() -> Result<()> {
    for component in ["fmt", "clippy"] {
        let version = cargo().args([component, "--version"]).read();
        version.context("install rustfmt and clippy: `rustup component add rustfmt clippy`")?;
    }
    tools::QEMU.command()?;
    tools::OBJDUMP.command().map(drop)
}

fn format() -> Result<()> {
    let boards = board::EMULATED.into_iter().filter(|board| board.has_demos);
    let real = hardware::BOARDS
        .iter()
        .filter(|board| Board::named(board.name).is_none());
    let boards = boards
        .map(Board::dir)
        .chain(real.map(hardware::Hardware::dir));
    let others = firmware::SHARED.into_iter().chain(firmware::EXAMPLES);
    let others = others.map(|dir| root().join(dir));
    let single = [
        ".",
        firmware::RTOS,
        firmware::PEERS,
        bench::HOST,
        neon::DIR,
        release::FIRMWARE,
    ]
    .map(|dir| root().join(dir));
    for dir in single.into_iter().chain(boards).chain(others) {
        cargo()
            .current_dir(dir)
            .args(["fmt", "--all", "--check"])
            .run()?;
    }
    Ok(())
}
