//! The crates that are published, and what their manifests say.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use toml::{Table, Value};

use crate::process::root;

/// Each one's name and folder.
pub const CRATES: [(&str, &str); 6] = [
    ("ecs-inspect", "ecs-nostd/inspect"),
    ("ecs-kernels", "kernels"),
    ("ecs-kernels-macros", "kernels/macros"),
    ("ecs-nostd", "ecs-nostd"),
    ("ecs-nostd-macros", "ecs-nostd/macros"),
    ("ecs-sim", "ecs-nostd/sim"),
];

/// Those that a program depends on.
pub const LIBRARIES: [&str; 3] = ["ecs-nostd", "ecs-kernels", "ecs-sim"];

/// The text of a file.
pub fn read(path: &Path) -> Result<String> {
    fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
}

/// The manifest in `dir`.
pub fn manifest(dir: &Path) -> Result<Table> {
    let path = dir.join("Cargo.toml");
    let table = read(&path)?.parse();
    table.with_context(|| format!("cannot parse {}", path.display()))
}

/// The folder of every package in the repository, and what its manifest has under `[package]`.
pub fn packages() -> Result<Vec<(PathBuf, Value)>> {
    let mut found = Vec::new();
    for mut path in files(root())? {
        if path.ends_with("Cargo.toml") && path.pop() {
            let package = manifest(&path)?.remove("package");
            found.extend(package.map(|package| (path, package)));
        }
    }
    Ok(found)
}

/// The files under `dir`, without those in hidden folders and in cargo's.
pub fn files(dir: &Path) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(dir)? {
        let entry = entry?;
        let (name, path) = (entry.file_name(), entry.path());
        if !entry.file_type()?.is_dir() {
            found.push(path);
        } else if name != "target" && !name.as_encoded_bytes().starts_with(b".") {
            found.extend(files(&path)?);
        }
    }
    Ok(found)
}
