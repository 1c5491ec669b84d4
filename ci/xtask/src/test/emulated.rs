//! The checks of one emulated board.

use anyhow::{Context, Result, ensure};

use super::{Check, Checks, Folder, LEVELS};
use crate::board::{self, Board};
use crate::expect::{has_line, is_expected};
use crate::firmware::{self, Firmware, Goal};
use crate::{images, qemu, sysroot};

/// Adds checks whose names start with that of a board.
struct Adder<'c>(&'c mut Checks, &'static Board);

impl Adder<'_> {
    fn add(&mut self, what: &str, body: impl Fn() -> Result<()> + Sync + 'static) -> &mut Check {
        let Self(checks, board) = self;
        let name = format!("{} {what}", board.name);
        checks.add(Folder::of(board.target), name, body)
    }

    /// A check that a test image logs lines with these starts.
    fn test(&mut self, what: &str, bin: &'static str, goal: Goal, starts: &'static [&str]) {
        let board = self.1;
        self.add(what, move || {
            let image = Firmware::new(board, firmware::TESTS).build(bin, goal)?;
            let log = qemu::log(board, &image)?;
            starts.iter().try_for_each(|start| has_line(&log, start))
        });
    }
}

pub fn add(checks: &mut Checks, board: &'static Board) {
    let checks = &mut Adder(checks, board);
    checks.add("target", || sysroot::provide(board.target).map(drop));
    if board.has_demos {
        add_demos(checks);
    }
    for (goal, level) in LEVELS {
        checks.add(&format!("kernels, opt-level {level}"), move || {
            // The M7 has the instructions of the M4, so one build of its own is enough.
            let borrows = board.name == board::QEMU_M7.name && goal == Goal::Size;
            let built_for = if borrows { &board::QEMU_M4 } else { board };
            let tests = Firmware::new(built_for, firmware::KERNEL_TESTS);
            let log = qemu::log(board, &tests.build(firmware::KERNEL_CHECKS, goal)?)?;
            has_line(&log, &format!("back end: {}", board.backend))
        });
    }
    // These use one core, and other boards cover the instructions of one with two.
    if board.has_demos && board.cores == 1 {
        add_tests(checks);
        add_link_tests(checks);
    }
}

fn add_demos(checks: &mut Adder<'_>) {
    let board = checks.1;
    let demo = |bin| Firmware::demos(board).build(bin, Goal::Speed);
    let selftest = checks.add("selftest", move || {
        let image = demo("selftest")?;
        images::is_static(&image)?;
        images::kernels_use(&image, board.q15_mnemonics)?;
        let log = qemu::log(board, &image)?;
        match board.cores {
            1 => is_expected("selftest", &log),
            _ => is_expected("selftest", after_shares(&log)?),
        }
    });
    selftest.quick_if(board.is_quick);
    checks.add("clippy", || lint(board));
    if board.cores > 1 {
        checks.add("cores", move || {
            let log = qemu::log(board, &demo("cores")?)?;
            has_line(&log, "both cores run at once")
        });
        return;
    }
    checks.add("swarm", move || {
        let image = demo("swarm")?;
        images::is_static(&image)?;
        images::kernels_use(&image, board.swarm_mnemonics)?;
        let end = format!("{} entities after 300 ticks", board.swarm_entities);
        has_line(&qemu::log(board, &image)?, &end)
    });
    if board.runs_rtos {
        let rtos = || Firmware::new(board, firmware::RTOS);
        checks.add("rtos clippy", move || rtos().lint(""));
        for example in ["rtic", "embassy"] {
            checks.add(&format!("rtos {example}"), move || {
                let image = rtos().build(example, Goal::Speed)?;
                images::is_static(&image)?;
                has_line(&qemu::log(board, &image)?, "4 flashes on time, in 15 runs")
            });
        }
    }
}

fn add_tests(checks: &mut Adder<'_>) {
    let (board, speed, agrees) = (checks.1, Goal::Speed, &["6000 steps agree"]);
    checks.test("counter", "counter", speed, &["the counter is exact"]);
    if board.tests_systems {
        let lines = &[
            "10000 signals are accounted for",
            "an inbox takes as long at any level",
        ];
        checks.test("interrupts", "interrupts", speed, lines);
        checks.test("stack", "stack", speed, &["no operation's stack grows"]);
    }
    checks.test("model", "model", board.model_goal, agrees);
    if board.runs_full_model {
        checks.test("model, full schema", "model-full", Goal::Size, agrees);
    }
    for (goal, level) in LEVELS {
        if !board.spring_mnemonics.is_empty() {
            checks.add(&format!("spring, opt-level {level}"), move || {
                let image = Firmware::new(board, firmware::KERNEL_TESTS).build("spring", goal)?;
                images::kernels_use(&image, board.spring_mnemonics)?;
                qemu::log(board, &image).map(drop)
            });
        }
    }
}

fn add_link_tests(checks: &mut Adder<'_>) {
    let board = checks.1;
    for (goal, level) in LEVELS {
        checks.add(&format!("no panic, opt-level {level}"), move || {
            images::cannot_panic(board, goal)
        });
        if board.tests_systems {
            for image in ["systems", "snapshots", "sim"] {
                checks.add(
                    &format!("no panic in {image}, opt-level {level}"),
                    move || {
                        let firmware = Firmware::new(board, firmware::NO_PANIC);
                        firmware.build(image, goal).map(drop)
                    },
                );
            }
        }
    }
}

fn lint(board: &'static Board) -> Result<()> {
    Firmware::demos(board).lint("")?;
    if board.cores > 1 {
        return Firmware::new(board, firmware::TWO_CORES).lint("");
    }
    // Of the shared crates, only the benchmarks have code that differs between boards.
    if board.name == board::QEMU_M4.name {
        for dir in [
            firmware::TESTS,
            firmware::KERNEL_TESTS,
            firmware::BENCHES,
            firmware::NO_PANIC,
        ] {
            Firmware::new(board, dir).lint("--all-features")?;
        }
    } else {
        Firmware::new(board, firmware::BENCHES).lint("")?;
    }
    // The libraries have code that only this target compiles.
    for features in board.linted_features {
        let (libraries, profile) = ("-p ecs-nostd -p ecs-kernels", firmware::SAME_PROFILE);
        let words = format!("{libraries} --config {profile} --features {features}");
        Firmware::new(board, ".").lint(&words)?;
    }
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
