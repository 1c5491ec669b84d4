//! The desktop as a board.

use std::fs;
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};

use crate::firmware::{JSON_MESSAGES, executable};
use crate::process::{Run, cargo, on_host, root};

/// Its name among the boards.
pub const NAME: &str = "desktop";

/// Builds a demo, and returns its executable.
pub fn build(demo: &str) -> Result<PathBuf> {
    let mut build = cargo();
    build.args([
        "build",
        "--quiet",
        "--release",
        "--bin",
        demo,
        JSON_MESSAGES,
    ]);
    executable(&build.read()?)
}

/// A user's kernel has vector instructions for both of its formats.
pub fn spring_is_vectorised(level: &str) -> Result<()> {
    let expected: &[&str] = match std::env::consts::ARCH {
        "x86_64" => &["psubsw", "pmaxsw", "mulps"],
        "aarch64" => &["sqsub", "sqrdmulh", "fcmgt"],
        other => bail!("the kernels have no vectors on {other}"),
    };
    // A kernel's loops are compiled in the crate that calls it, so only that needs the level. A
    // name that is new each time keeps cargo from taking the file for fresh.
    let folder = root().join("target/tmp");
    let path = folder.join(format!("spring-{}-{level}.s", std::process::id()));
    fs::create_dir_all(folder)?;
    on_host(
        "rustc --package ecs-kernels --example spring -- -Ccodegen-units=1 -Cdebug-assertions=off",
    )
    .args([
        format!("-Copt-level={level}"),
        format!("--emit=asm={}", path.display()),
    ])
    .run()?;
    let assembly = fs::read_to_string(&path)?;
    fs::remove_file(path)?;
    for mnemonic in expected {
        ensure!(
            assembly.contains(mnemonic),
            "the example has no `{mnemonic}`"
        );
    }
    Ok(())
}
