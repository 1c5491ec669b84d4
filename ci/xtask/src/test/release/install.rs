//! `ecs-inspect` installs from its package, and the installed program runs.

use std::process::Command;

use anyhow::{Result, ensure};

use super::outside::Outside;
use super::packages;
use crate::expect::has_line;
use crate::process::{Run, root};

/// The published crates that it is built from, and those that the features of these name.
const DEPENDENCIES: [&str; 4] = [
    "ecs-kernels",
    "ecs-kernels-macros",
    "ecs-nostd",
    "ecs-nostd-macros",
];

pub fn check() -> Result<()> {
    let dir = Outside::new()?;
    dir.cargo("install")
        .args(["--debug", "--locked", "--root=.", "--path"])
        .arg(packages::unpacked("ecs-inspect")?)
        .args(packages::patches(&DEPENDENCIES)?)
        .run()?;

    let program = || Command::new(dir.path().join("bin/ecs-inspect"));
    let version = concat!("ecs-inspect ", env!("CARGO_PKG_VERSION"));
    has_line(&program().arg("--version").read()?, version)?;
    let entities = program()
        .args(["--json", "entities", "--file"])
        .arg(root().join("ecs-nostd/tests/version-1/whole.ecss"))
        .read()?;
    let list: Vec<serde_json::Value> = serde_json::from_str(&entities)?;
    ensure!(!list.is_empty(), "it finds no entities in a snapshot");
    Ok(())
}
