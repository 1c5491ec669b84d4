//! The desktop as a board.

use std::path::PathBuf;

use anyhow::Result;

use crate::firmware::{JSON_MESSAGES, executable};
use crate::process::{Run, cargo};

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
