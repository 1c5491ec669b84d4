//! The kernel checks on NEON, as an image for a bare AArch64 core.

use std::process::{Command, Stdio};

use anyhow::{Context, Result};

use crate::firmware::{self, JSON_MESSAGES, executable};
use crate::process::{Run, cargo, root};
use crate::tools::QEMU_AARCH64;
use crate::{qemu, sysroot};

/// The image's crate.
pub const DIR: &str = "ci/images/neon";
const TARGET: &str = "aarch64-unknown-none";

/// Lints the image, and the code of the kernels that only AArch64 compiles.
pub fn lint() -> Result<()> {
    let deny = ["--", "-Dwarnings"];
    // A path dependency of the image is linted only as a member of its own workspace.
    let mut kernels = for_target("clippy", ".")?;
    kernels.arg("--package=ecs-kernels").args(deny).run()?;
    for_target("clippy", DIR)?.args(deny).run()
}

/// Builds and runs the image, which prints its report to `output`, and returns its exit status.
pub fn run(output: Stdio) -> Result<u8> {
    let image = executable(&for_target("build", DIR)?.arg(JSON_MESSAGES).read()?)?;
    let mut qemu = QEMU_AARCH64.command()?;
    qemu.args(["-M", "virt", "-cpu", "cortex-a53", "-nic", "none"])
        .args(qemu::HEADLESS)
        .arg("-kernel")
        .arg(&image)
        .stdin(Stdio::null())
        .stdout(output);
    qemu::wait(&mut qemu.spawn().context("cannot start QEMU")?, &image)
}

/// `cargo <subcommand>` for the workspace in `dir`.
fn for_target(subcommand: &str, dir: &str) -> Result<Command> {
    let flag = sysroot::provide(TARGET)?.map(|path| format!("--sysroot={}", path.display()));
    let mut command = cargo();
    command
        .current_dir(root().join(dir))
        // Flags from the environment are meant for the host.
        .env("CARGO_ENCODED_RUSTFLAGS", flag.unwrap_or_default())
        .args([subcommand, "--quiet", "--locked", "--release"])
        .args(["--target", TARGET, "--config", firmware::SAME_PROFILE])
        .arg("--target-dir")
        .arg(root().join("target/neon"));
    Ok(command)
}
