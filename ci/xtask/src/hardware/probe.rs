//! `cargo xtask flash`.

use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::Hardware;
use crate::firmware::Goal;
use crate::process::{Run, exists, exit_code};

/// Builds a demo, and hands it to the board's runner, which flashes it and shows its log.
pub fn flash(board: &Hardware, demo: &str, goal: Goal, flags: &[String]) -> Result<u8> {
    board.expect_demo(demo)?;
    let runner = board.settings()?.runner;
    let (program, arguments) = runner.split_first().context("the runner is empty")?;
    let without = format!(
        "`cargo xtask run {} {demo}` runs it on an emulator",
        board.name
    );
    // Before the build, which takes minutes the first time.
    ensure!(
        exists(program),
        "`{program}` is missing: install it with `cargo install --locked probe-rs-tools`.\n\
         Without it, {without}."
    );
    let probes = Command::new(program).arg("list").read()?;
    let is_remote = flags.iter().any(|flag| flag.starts_with("--host"));
    ensure!(
        is_remote || probes.lines().any(|line| line.starts_with("[0]")),
        "no debug probe is connected: {}.\n\
         If one is, check that its cable carries data, and on Linux install probe-rs's udev rules.\n\
         Without one, {without}.",
        if board.name.starts_with("microbit") {
            "plug in the micro:bit, which has its own"
        } else {
            "wire one to the board's SWDIO, SWCLK and ground, and power the board"
        }
    );

    let image = board.firmware().with_debug_info().build(demo, goal)?;
    let status = Command::new(program)
        .args(arguments)
        .args(flags)
        .arg(image)
        .status()?;
    exit_code(status).with_context(|| format!("`{program}` ended with {status}"))
}
