//! What `cargo package` makes of the published crates.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

use anyhow::{Context, Result, ensure};
use toml::Value;

use super::published::{self, CRATES, files, manifest, read};
use crate::process::{Run, on_host, root};

/// What each manifest must state.
const METADATA: [&str; 6] = [
    "categories",
    "description",
    "keywords",
    "license",
    "readme",
    "rust-version",
];
const LICENCES: [&str; 2] = ["LICENSE-APACHE", "LICENSE-MIT"];
/// How source code names another file.
const INCLUSIONS: [&str; 4] = ["include!(", "include_bytes!(", "include_str!(", "#[path ="];

pub fn check() -> Result<()> {
    no_other_is_published()?;
    for (name, _) in CRATES {
        let dir = unpacked(name)?;
        is_described(&dir)
            .and_then(|()| is_whole(&dir))
            .with_context(|| format!("in the package of {name}"))?;
    }
    Ok(())
}

/// The folder of a crate's package. All are packed and unpacked once in a run.
pub fn unpacked(name: &str) -> Result<PathBuf> {
    static DONE: Mutex<bool> = Mutex::new(false);
    // Above this folder, cargo does not look for a workspace.
    let packages = root().join("target/package");
    let stem = |name: &str| format!("{name}-{}", env!("CARGO_PKG_VERSION"));
    let mut done = DONE.lock().expect("no check panics");
    if !*done {
        if packages.exists() {
            fs::remove_dir_all(&packages)?;
        }
        // The new projects and the installation build every package.
        on_host("package --no-verify --allow-dirty --target-dir target")
            .args(CRATES.map(|(name, _)| format!("--package={name}")))
            .run()?;
        for (name, _) in CRATES {
            // Without `-m` the files have a fixed date, and cargo would keep an earlier build.
            Command::new("tar")
                .current_dir(&packages)
                .args(["-xzmf", &format!("{}.crate", stem(name))])
                .run()?;
        }
        *done = true;
    }
    Ok(packages.join(stem(name)))
}

/// Options for cargo that put these crates' packages in the place of the registry's.
pub fn patches(names: &[&str]) -> Result<Vec<String>> {
    let patch = |name: &&str| {
        let path = serde_json::to_string(&unpacked(name)?)?;
        Ok(format!("--config=patch.crates-io.{name}.path={path}"))
    };
    names.iter().map(patch).collect()
}

fn no_other_is_published() -> Result<()> {
    for (dir, package) in published::packages()? {
        ensure!(
            package.get("publish") == Some(&Value::Boolean(false))
                || CRATES.iter().any(|(_, other)| root().join(other) == dir),
            "{} needs `publish = false`, or a place in ci/xtask/src/test/release/published.rs",
            dir.display()
        );
    }
    Ok(())
}

fn is_described(dir: &Path) -> Result<()> {
    let package = &manifest(dir)?["package"];
    for key in METADATA {
        // Cargo writes `readme = false` where it finds none.
        let is_stated = package.get(key).is_some_and(|value| !value.is_bool());
        ensure!(is_stated, "the manifest has no `{key}`");
    }
    for name in LICENCES {
        ensure!(
            read(&dir.join(name))? == read(&root().join(name))?,
            "{name} differs from the repository's"
        );
    }
    Ok(())
}

/// No source names a file outside the package. A build would not show that of a test, a doctest
/// or code behind a feature.
fn is_whole(dir: &Path) -> Result<()> {
    let dir = &dir.canonicalize()?;
    for path in files(dir)? {
        if path.extension().is_none_or(|extension| extension != "rs") {
            continue;
        }
        for name in included(&read(&path)?) {
            let file = path.with_file_name(name).canonicalize();
            ensure!(
                file.is_ok_and(|file| file.starts_with(dir)),
                "{} needs {name}, which is not in the package",
                path.strip_prefix(dir)?.display()
            );
        }
    }
    Ok(())
}

/// The files that `source` names by a literal.
fn included(source: &str) -> impl Iterator<Item = &str> {
    let rests = INCLUSIONS
        .into_iter()
        .flat_map(|start| source.split(start).skip(1));
    rests.filter_map(|rest| rest.trim_start().strip_prefix('"')?.split('"').next())
}
