//! What a log must say.

use std::fs;

use anyhow::{Context, Result, ensure};

use crate::process::root;

/// One of its lines has this start.
pub fn has_line(log: &str, start: &str) -> Result<()> {
    ensure!(
        log.lines().any(|line| line.starts_with(start)),
        "no line starts with `{start}`:\n{log}"
    );
    Ok(())
}

/// Every board must print a demo's checked-in report.
pub fn is_expected(demo: &str, report: &str) -> Result<()> {
    let path = &format!("boards/demos/expected/{demo}.txt");
    let expected =
        fs::read_to_string(root().join(path)).with_context(|| format!("cannot read {path}"))?;
    ensure!(
        report.lines().eq(expected.lines()),
        "{path} has:\n{expected}\nbut the report is:\n{report}"
    );
    Ok(())
}
