//! A temporary folder outside the workspace, in which cargo works as it does for a user.

use std::path::Path;
use std::process::Command;

use anyhow::Result;
use tempfile::TempDir;

use crate::process::{cargo, root};

/// The workspace's profile for dependencies, so that their builds are shared.
const PROFILE: [&str; 3] = [
    "--config=profile.dev.debug='line-tables-only'",
    "--config=profile.dev.package.'*'.debug=false",
    "--config=profile.dev.build-override.debug=false",
];

/// It is removed when dropped.
pub struct Outside(TempDir);

impl Outside {
    pub fn new() -> Result<Self> {
        Ok(Self(tempfile::tempdir()?))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// `cargo <subcommand>` there. It shares the workspace's intermediate files, but keeps its
    /// programs apart: another check may be running the workspace's.
    pub fn cargo(&self, subcommand: &str) -> Command {
        let mut command = cargo();
        command
            .current_dir(self.path())
            .env("CARGO_BUILD_BUILD_DIR", root().join("target"))
            .args([subcommand, "--quiet", "--target-dir=target"])
            .args(PROFILE);
        command
    }
}
