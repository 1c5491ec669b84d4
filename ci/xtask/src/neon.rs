//! The kernel checks on NEON, as an image for a bare AArch64 core.

use std::process::{Command, Stdio};

use anyhow::{Context, Result};

use crate::firmware::{JSON_MESSAGES, executable};
use crate::process::{Run, cargo, root};
use crate::tools::QEMU_AARCH64;
use crate::{qemu, stand_in, sysroot};

/// The image's crate.
const DIR: &str = "ci/images/neon";
/// Its Rust target.
const TARGET: &str = "aarch64-unknown-none";

/// Lints the image, and the code of the kernels that only AArch64 compiles.
pub fn lint() -> Result<()> {
    // A path dependency of the image is linted only as a member of its own workspace.
    stand_in::lint(build(".")?.arg("--package=ecs-kernels")).run()?;
    stand_in::lint(&mut build(DIR)?).run()
}

/// Builds and runs the image, which prints its report to `output`, and returns its exit status.
pub fn run(output: Stdio) -> Result<u8> {
    let image = executable(&build(DIR)?.arg(JSON_MESSAGES).read()?)?;
    let mut qemu = QEMU_AARCH64.command()?;
    qemu.args(["-M", "virt", "-cpu", "cortex-a53", "-nic", "none"])
        .args(qemu::HEADLESS)
        .arg("-kernel")
        .arg(&image)
        .stdin(Stdio::null())
        .stdout(output);
    qemu::wait(&mut qemu.spawn().context("cannot start QEMU")?, &image)
}

/// `cargo build` for the crate in `dir`.
fn build(dir: &str) -> Result<Command> {
    let flag = sysroot::provide(TARGET)?.map(|path| format!("--sysroot={}", path.display()));
    let mut command = cargo();
    command
        .current_dir(root().join(dir))
        // Flags from the environment are meant for the host.
        .env("CARGO_ENCODED_RUSTFLAGS", flag.unwrap_or_default())
        .args(["build", "--quiet", "--locked", "--release"])
        // With LTO, each kernel would be optimised twice.
        .args(["--target", TARGET, "--config", "profile.release.lto='off'"])
        .arg("--target-dir")
        .arg(root().join("target/neon"));
    Ok(command)
}
