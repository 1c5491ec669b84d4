//! `cargo xtask test`: every check of the repository. A check that cannot run fails.

use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::time::Instant;
use std::{fs, thread};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;

use crate::bench::Suite;
use crate::board::{self, Board};
use crate::firmware::{self, Firmware, Goal};
use crate::process::{Run, cargo, on_host, print, root};
use crate::{desktop, hardware, images, microbit_game, neon, qemu, rtt, sysroot, tools, x86};

/// The features that each library must build with.
const FEATURE_SETS: [(&str, &[&str]); 2] = [
    (
        "ecs-nostd",
        &[
            "",
            "alloc",
            "defmt",
            "embedded-hal",
            "bitvec,defmt,embedded-hal,kernels,std",
        ],
    ),
    ("ecs-kernels", &["", "defmt", "plain"]),
];

/// The root workspace, in two parts. Together, each would change the features of the other's
/// dependencies, and those that were built to run this program would be built again.
const HOST_PARTS: [&str; 2] = [PRODUCT, "--package xtask"];
const PRODUCT: &str = "--workspace --exclude xtask";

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
        let firmware = scope.spawn(|| firmware(checks));
        [host(checks), firmware.join().expect("no check panics")]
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
    let others = firmware::SHARED.map(|dir| root().join(dir));
    let single = [".", firmware::RTOS, neon::DIR].map(|dir| root().join(dir));
    for dir in single.into_iter().chain(boards).chain(others) {
        cargo()
            .current_dir(dir)
            .args(["fmt", "--all", "--check"])
            .run()?;
    }
    Ok(())
}

fn host(checks: &Checks<'_>) -> Result<()> {
    checks.run("host clippy", || {
        for part in HOST_PARTS {
            on_host(&format!("clippy {part} --all-targets -- -Dwarnings")).run()?;
        }
        // Only libraries have code behind features.
        let libraries = "-p ecs-nostd -p ecs-kernels -p ecs-demos";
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
    checks.run("desktop swarm", || {
        let summary = cargo().args(["run", "--quiet", "--release"]).read()?;
        has_line(&summary, "swarm: 50000 entities after 400 ticks")
    })
}

fn firmware(checks: &Checks<'_>) -> Result<()> {
    for board in board::EMULATED {
        emulated(checks, board)?;
    }
    checks.run("qemu-m4 sensors", || {
        let image = Firmware::demos(&board::QEMU_M4).build("sensors", Goal::Speed)?;
        images::is_static(&image)?;
        images::kernels_use(&image, &["qsub16"])?;
        let log = qemu::run(&board::QEMU_M4, &image, |_| ())?.success()?;
        is_expected("sensors", &log.join("\n"))
    })?;
    checks.run("microbit game", || {
        let image = Firmware::demos(&board::MICROBIT).build("game", Goal::Speed)?;
        rtt::with_machine(&board::MICROBIT, &image, microbit_game::play)
    })?;
    for board in &hardware::BOARDS {
        checks.run(&format!("{} images", board.name), || board.check())?;
        // One that is also emulated has been linted above.
        if Board::named(board.name).is_none() {
            checks.run(&format!("{} clippy", board.name), || {
                board
                    .firmware()?
                    .cargo("clippy")?
                    .args(["--", "-Dwarnings"])
                    .run()
            })?;
        }
    }

    for suite in Suite::value_variants() {
        let name = suite
            .to_possible_value()
            .context("every suite has a name")?;
        checks.run(&format!("bench {}", name.get_name()), || {
            suite.measure(Goal::Speed).map(drop)
        })?;
    }
    Ok(())
}

fn emulated(checks: &Checks<'_>, board: &'static Board) -> Result<()> {
    let run = |what: &str, check: &dyn Fn() -> Result<()>| {
        checks.run(&format!("{} {what}", board.name), check)
    };
    let (demos, tests) = (
        Firmware::demos(board),
        Firmware::new(board, firmware::TESTS),
    );
    let log = |image: &Path| anyhow::Ok(qemu::run(board, image, |_| ())?.success()?.join("\n"));

    run("target", &|| sysroot::provide(board.target).map(drop))?;
    for (goal, level) in LEVELS {
        run(&format!("kernels, opt-level {level}"), &|| {
            // The M7 has the instructions of the M4, so one build of its own is enough.
            let borrows = board.name == board::QEMU_M7.name && goal == Goal::Size;
            let built_for = if borrows { &board::QEMU_M4 } else { board };
            let tests = Firmware::new(built_for, firmware::TESTS);
            let log = log(&tests.build(firmware::KERNEL_CHECKS, goal)?)?;
            has_line(&log, &format!("back end: {}", board.backend))
        })?;
    }
    if !board.has_demos {
        return Ok(());
    }
    run("clippy", &|| {
        let deny = ["--", "-Dwarnings"];
        demos.cargo("clippy")?.args(deny).run()?;
        if board.cores > 1 {
            return Ok(());
        }
        // Of these, only the benchmarks have code that differs between boards.
        let lints_all = board.name == board::QEMU_M4.name;
        for dir in firmware::SHARED
            .into_iter()
            .filter(|&dir| lints_all || dir == firmware::BENCHES)
        {
            Firmware::new(board, dir)
                .cargo("clippy")?
                .args(deny)
                .run()?;
        }
        // The libraries have code that only this target compiles.
        let feature_sets = ["defmt", "defmt,alloc,bitvec,embedded-hal,plain"];
        for features in feature_sets.into_iter().take(if lints_all { 2 } else { 1 }) {
            let mut libraries = Firmware::new(board, ".").cargo("clippy")?;
            libraries.args([
                "--package=ecs-nostd",
                "--package=ecs-kernels",
                "--config",
                firmware::SAME_PROFILE,
                "--features",
                features,
            ]);
            libraries.args(deny).run()?;
        }
        Ok(())
    })?;
    run("selftest", &|| {
        let image = demos.build("selftest", Goal::Speed)?;
        images::is_static(&image)?;
        images::kernels_use(&image, board.q15_mnemonics)?;
        let log = log(&image)?;
        is_expected(
            "selftest",
            if board.cores > 1 {
                after_shares(&log)?
            } else {
                &log
            },
        )
    })?;
    if board.cores > 1 {
        // The other checks use one core, and the other boards cover its instructions.
        return run("cores", &|| {
            let log = log(&demos.build("cores", Goal::Speed)?)?;
            has_line(&log, "both cores run at once")
        });
    }
    run("swarm", &|| {
        let image = demos.build("swarm", Goal::Speed)?;
        images::is_static(&image)?;
        images::kernels_use(&image, board.swarm_mnemonics)?;
        has_line(
            &log(&image)?,
            &format!("{} entities after 300 ticks", board.swarm_entities),
        )
    })?;
    if board.runs_rtos {
        let rtos = Firmware::new(board, firmware::RTOS);
        run("rtos clippy", &|| {
            rtos.cargo("clippy")?.args(["--", "-Dwarnings"]).run()
        })?;
        for example in ["rtic", "embassy"] {
            run(&format!("rtos {example}"), &|| {
                let image = rtos.build(example, Goal::Speed)?;
                images::is_static(&image)?;
                has_line(&log(&image)?, "4 flashes on time, in 15 runs")
            })?;
        }
    }
    run("counter", &|| {
        has_line(
            &log(&tests.build("counter", Goal::Speed)?)?,
            "the counter is exact",
        )
    })?;
    if board.tests_systems {
        run("interrupts", &|| {
            let log = log(&tests.build("interrupts", Goal::Speed)?)?;
            has_line(&log, "10000 signals are accounted for")?;
            has_line(&log, "an inbox takes as long at any level")
        })?;
    }
    run("model", &|| {
        has_line(
            &log(&tests.build("model", board.model_goal)?)?,
            "6000 steps agree",
        )
    })?;
    if board.runs_full_model {
        run("model, full schema", &|| {
            has_line(
                &log(&tests.build("model-full", Goal::Size)?)?,
                "6000 steps agree",
            )
        })?;
    }
    for (goal, level) in LEVELS {
        if !board.spring_mnemonics.is_empty() {
            run(&format!("spring, opt-level {level}"), &|| {
                let image = tests.build("spring", goal)?;
                images::kernels_use(&image, board.spring_mnemonics)?;
                log(&image).map(drop)
            })?;
        }
        run(&format!("no panic, opt-level {level}"), &|| {
            images::cannot_panic(board, goal)
        })?;
        if board.tests_systems {
            run(&format!("no panic in systems, opt-level {level}"), &|| {
                let firmware = Firmware::new(board, firmware::NO_PANIC);
                firmware.build("systems", goal).map(drop)
            })?;
        }
    }
    Ok(())
}

fn has_line(log: &str, start: &str) -> Result<()> {
    ensure!(
        log.lines().any(|line| line.starts_with(start)),
        "no line starts with `{start}`:\n{log}"
    );
    Ok(())
}

/// The rest of a log whose first line shows that each core has had at least a third of the work.
fn after_shares(log: &str) -> Result<&str> {
    let (first, rest) = log.split_once('\n').unwrap_or_default();
    let shares = first
        .strip_prefix("entities by core: ")
        .and_then(|shares| shares.split_once(' '));
    let (a, b) = shares.with_context(|| format!("the cores' shares are missing:\n{log}"))?;
    let (a, b) = (a.parse::<u64>()?, b.parse::<u64>()?);
    ensure!(
        a.max(b) < 2 * a.min(b),
        "one core has done most of the work: {first}"
    );
    Ok(rest)
}

/// Every board must print a demo's checked-in report.
fn is_expected(demo: &str, report: &str) -> Result<()> {
    let path = &format!("ci/expected/{demo}.txt");
    let expected =
        fs::read_to_string(root().join(path)).with_context(|| format!("cannot read {path}"))?;
    ensure!(
        report.lines().eq(expected.lines()),
        "{path} has:\n{expected}\nbut the report is:\n{report}"
    );
    Ok(())
}
