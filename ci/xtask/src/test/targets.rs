//! The checks that build firmware.

use anyhow::{Context, Result};
use clap::ValueEnum;

use super::expect::{has_line, is_expected};
use super::{Checks, emulated, examples, inspector, snapshots};
use crate::bench::{Suite, budgets};
use crate::board::{self, Board};
use crate::firmware::{Firmware, Goal};
use crate::process::Run;
use crate::{hardware, images, microbit_game, qemu, rtt};

pub fn check(checks: &Checks<'_>) -> Result<()> {
    for board in board::EMULATED {
        emulated::check(checks, board)?;
    }
    checks.run("qemu-m4 sensors", || {
        let image = Firmware::demos(&board::QEMU_M4).build("sensors", Goal::Speed)?;
        images::is_static(&image)?;
        images::kernels_use(&image, &["qsub16"])?;
        let log = qemu::run(&board::QEMU_M4, &image, |_| ())?.success()?;
        is_expected("sensors", &log.join("\n"))
    })?;
    checks.run("qemu-m4 crowd", || {
        let image = Firmware::demos(&board::QEMU_M4).build("crowd", Goal::Speed)?;
        images::is_static(&image)?;
        has_line(
            &qemu::run(&board::QEMU_M4, &image, |_| ())?
                .success()?
                .join("\n"),
            "200 robots: ",
        )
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
    examples::check(checks)?;

    for suite in Suite::value_variants()
        .iter()
        .filter(|suite| !suite.is_timed())
    {
        let name = suite
            .to_possible_value()
            .context("every suite has a name")?;
        checks.run(&format!("bench {}", name.get_name()), || {
            budgets::check(name.get_name(), &suite.measure(Goal::Speed)?)
        })?;
    }
    // Last, since these also build for the host, where the other half is done by now.
    snapshots::check(checks)?;
    checks.run("qemu-m4 inspector", inspector::check)
}
