//! The checks of one emulated board.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::expect::{has_line, is_expected};
use super::{Checks, LEVELS};
use crate::board::{self, Board};
use crate::firmware::{self, Firmware, Goal};
use crate::process::Run;
use crate::{images, qemu, sysroot};

pub fn check(checks: &Checks<'_>, board: &'static Board) -> Result<()> {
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
    run("clippy", &|| lint(board))?;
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
        run("stack", &|| {
            let log = log(&tests.build("stack", Goal::Speed)?)?;
            has_line(&log, "no operation's stack grows")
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
            for image in ["systems", "snapshots", "sim"] {
                run(&format!("no panic in {image}, opt-level {level}"), &|| {
                    let firmware = Firmware::new(board, firmware::NO_PANIC);
                    firmware.build(image, goal).map(drop)
                })?;
            }
        }
    }
    Ok(())
}

fn lint(board: &'static Board) -> Result<()> {
    let deny = ["--", "-Dwarnings"];
    Firmware::demos(board).cargo("clippy")?.args(deny).run()?;
    if board.cores > 1 {
        return Ok(());
    }
    // Of the shared crates, only the benchmarks have code that differs between boards.
    let lints_all = board.name == board::QEMU_M4.name;
    let dirs: &[_] = if lints_all {
        &firmware::SHARED
    } else {
        &[firmware::BENCHES]
    };
    for dir in dirs {
        let mut clippy = Firmware::new(board, dir).cargo("clippy")?;
        clippy
            .args(lints_all.then_some("--all-features"))
            .args(deny)
            .run()?;
    }
    // The libraries have code that only this target compiles.
    for features in board.linted_features {
        let mut libraries = Firmware::new(board, ".").cargo("clippy")?;
        libraries.args(["--package=ecs-nostd", "--package=ecs-kernels"]);
        libraries.args(["--config", firmware::SAME_PROFILE, "--features", features]);
        libraries.args(deny).run()?;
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
