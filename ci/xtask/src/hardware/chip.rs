//! A chip's memory, from the list of targets in the source of probe-rs.

use std::ops::Range;
use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use serde_norway::Value;

use crate::process::cargo;

const PROBE_RS_VERSION: &str = "0.32.0";

/// The memory that probe-rs knows of a chip. Regions that touch are joined.
pub struct Chip {
    /// Where it can write a program.
    pub flash: Vec<Range<u64>>,
    /// Its RAM.
    pub ram: Vec<Range<u64>>,
}

impl Chip {
    /// The chip that `probe-rs --chip` takes by this name.
    pub fn named(name: &str) -> Result<Self> {
        for entry in fs::read_dir(targets()?)? {
            let text = fs::read_to_string(entry?.path())?;
            // The files have tens of megabytes in all.
            if text
                .lines()
                .any(|line| line.strip_prefix("- name: ") == Some(name))
            {
                return Self::in_family(&serde_norway::from_str(&text)?, name)
                    .with_context(|| format!("cannot read probe-rs's memory map of {name}"));
            }
        }
        bail!("probe-rs {PROBE_RS_VERSION} has no chip `{name}`")
    }

    fn in_family(family: &Value, name: &str) -> Option<Self> {
        let mut variants = family["variants"].as_sequence()?.iter();
        let regions = variants.find(|chip| chip["name"] == name)?["memory_map"].as_sequence()?;
        let of_kind = |kind: &str| {
            let mut ranges = Vec::new();
            for region in regions {
                if matches!(region, Value::Tagged(tagged) if tagged.tag == kind) {
                    let range = &region["range"];
                    ranges.push(range["start"].as_u64()?..range["end"].as_u64()?);
                }
            }
            ranges.sort_by_key(|range| range.start);
            ranges.dedup_by(|next, last| {
                let touches = next.start == last.end;
                last.end = if touches { next.end } else { last.end };
                touches
            });
            Some(ranges)
        };
        Some(Self {
            flash: of_kind("Nvm")?,
            ram: of_kind("Ram")?,
        })
    }
}

/// `cargo info` fetches this one crate. Depending on it would build hundreds.
fn targets() -> Result<PathBuf> {
    let home = env::var_os("CARGO_HOME").map(PathBuf::from);
    let home = home.or_else(|| Some(env::home_dir()?.join(".cargo")));
    let sources = home.context("set CARGO_HOME")?.join("registry/src");
    let find = || {
        let registries = fs::read_dir(&sources).ok()?.flatten();
        let folder = format!("probe-rs-{PROBE_RS_VERSION}/targets");
        registries
            .map(|registry| registry.path().join(&folder))
            .find(|path| path.is_dir())
    };
    if find().is_none() {
        let info = cargo()
            .args(["info", &format!("probe-rs@{PROBE_RS_VERSION}")])
            .output()?;
        let errors = String::from_utf8_lossy(&info.stderr);
        ensure!(
            info.status.success(),
            "cannot fetch the source of probe-rs:\n{errors}"
        );
    }
    find().with_context(|| format!("the source of probe-rs is not under {}", sources.display()))
}
