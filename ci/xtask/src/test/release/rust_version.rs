//! The manifests, the READMEs and the workflow state the same minimum version of Rust.

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::published::{CRATES, read};
use super::workflow;
use crate::process::{Run, on_host, root};

/// The workspace's, which this crate inherits.
const MINIMUM: &str = env!("CARGO_PKG_RUST_VERSION");

pub fn check() -> Result<()> {
    let metadata = on_host("metadata --no-deps --format-version=1").read()?;
    let metadata: Value = serde_json::from_str(&metadata)?;
    let packages = metadata["packages"].as_array().context("no packages")?;
    for (name, dir) in CRATES {
        let agrees =
            |package: &Value| package["name"] == name && package["rust_version"] == MINIMUM;
        ensure!(
            packages.iter().any(agrees),
            "the `rust-version` of {name} must be the workspace's, {MINIMUM}"
        );
        states_minimum(&format!("{dir}/README.md"))?;
    }
    states_minimum("README.md")?;
    states_minimum("docs/releasing.md")?;

    // Without its third number, rustup would take the last patch release.
    let toolchain = workflow::toolchain()?;
    ensure!(
        toolchain == format!("{MINIMUM}.0"),
        "{} tests on Rust {toolchain}, and must on {MINIMUM}.0",
        workflow::PATH
    );
    Ok(())
}

/// The page says `Rust <minimum>`, and names no other version in that way.
fn states_minimum(page: &str) -> Result<()> {
    let text = read(&root().join(page))?;
    let words: Vec<_> = text.split_whitespace().collect();
    let after_rust = words.windows(2).filter(|pair| pair[0].ends_with("Rust"));
    let versions: Vec<_> = after_rust
        .filter(|pair| pair[1].starts_with("1."))
        .map(|pair| pair[1].trim_end_matches(|end: char| !end.is_ascii_digit()))
        .collect();
    ensure!(
        !versions.is_empty() && versions.iter().all(|version| *version == MINIMUM),
        "{page} must say `Rust {MINIMUM}`, as the manifests do, but has {versions:?}"
    );
    Ok(())
}
