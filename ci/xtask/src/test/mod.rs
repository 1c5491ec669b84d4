//! `cargo xtask test`: every check of the repository. A check that cannot run fails.

mod emulated;
mod examples;
mod fit;
mod gateway;
mod host;
mod inspector;
mod layers;
mod paths;
mod release;
mod runner;
mod snapshots;
mod sources;
mod targets;

use anyhow::{Context, Result, ensure};
use clap::Args;

use crate::firmware::Goal;
use crate::process::{Run, cargo, print};
use crate::tools;
use runner::{Check, Checks, Folder};

/// Each goal, and its opt-level.
const LEVELS: [(Goal, &str); 2] = [(Goal::Speed, "3"), (Goal::Size, "s")];

/// Which checks to run.
#[derive(Args)]
pub struct Test {
    /// Run only the checks whose names contain this
    #[arg(default_value = "", hide_default_value = true)]
    filter: String,
    /// Run every check, and not only the quick ones
    #[arg(long)]
    full: bool,
    /// Take the filter as the whole name of one check
    #[arg(long, requires = "filter")]
    exact: bool,
    /// Go on after a check has failed
    #[arg(long)]
    keep_going: bool,
    /// Print the names of the checks, and run none
    #[arg(long)]
    list: bool,
}

impl Test {
    /// Runs them, and returns the exit status.
    pub fn run(&self) -> Result<u8> {
        let mut checks = self.select()?;
        if self.list {
            checks.0.iter().for_each(|check| print(&check.name));
            return Ok(0);
        }
        paths::find_miri(&mut checks);
        Ok(u8::from(!checks.run(self.keep_going)))
    }

    fn select(&self) -> Result<Checks> {
        let (mut checks, filter) = (all()?, &self.filter);
        checks.0.retain(|Check { name, .. }| match self.exact {
            true => name == filter,
            false => name.contains(filter),
        });
        ensure!(
            !checks.0.is_empty(),
            "no check matches `{filter}`: `cargo xtask test --full --list` names them all"
        );
        checks.0.retain(|check| check.is_quick || self.full);
        ensure!(
            !checks.0.is_empty(),
            "no quick check matches `{filter}`: add `--full`"
        );
        Ok(checks)
    }
}

/// The folders with the most work come first, so that the small ones fill the end of a run.
fn all() -> Result<Checks> {
    let mut checks = Checks::default();
    checks.add(None, "tools", tools).quick();
    checks.add(None, "format", sources::format).quick();
    checks.add(None, "layout", sources::layout).quick();
    checks.add(None, "layers", layers::check).quick();
    host::add_debug(&mut checks);
    paths::add(&mut checks);
    targets::add(&mut checks)?;
    fit::add(&mut checks);
    release::add(&mut checks);
    host::add_others(&mut checks)?;
    Ok(checks)
}

/// First, so that a machine that lacks something says so at once.
fn tools() -> Result<()> {
    for component in ["fmt", "clippy"] {
        let version = cargo().args([component, "--version"]).read();
        version.context("install rustfmt and clippy: `rustup component add rustfmt clippy`")?;
    }
    tools::QEMU.command()?;
    tools::OBJDUMP.command().map(drop)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(filter: &str, full: bool, exact: bool) -> Result<Vec<String>> {
        let test = Test {
            filter: filter.into(),
            full,
            exact,
            keep_going: false,
            list: false,
        };
        Ok(test.select()?.0.into_iter().map(|it| it.name).collect())
    }

    #[test]
    fn each_check_can_be_repeated_alone() {
        for name in names("", true, false).unwrap() {
            assert_eq!(names(&name, true, true).unwrap(), [name]);
        }
    }

    #[test]
    fn a_filter_that_selects_nothing_is_an_error() {
        let error = |filter| names(filter, false, false).unwrap_err().to_string();
        assert!(error("pico").contains("add `--full`"));
        assert!(error("arduino").contains("--list"));
        assert_eq!(
            names("selftest", false, false).unwrap(),
            ["microbit selftest", "qemu-m4 selftest"]
        );
    }
}
