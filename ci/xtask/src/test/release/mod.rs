//! The checks of what is published.

mod api;
mod install;
mod listing;
mod new_project;
mod outside;
mod packages;
mod published;
mod repository;
mod rust_version;
mod workflow;

use anyhow::Result;

use super::Checks;
pub use new_project::FIRMWARE;
use new_project::Source;

pub fn check(checks: &Checks<'_>) -> Result<()> {
    checks.run("release rust-version", rust_version::check)?;
    checks.run("release workflow", workflow::check)?;
    checks.run("release api", api::check)?;
    checks.run("release packages", packages::check)?;
    for (source, name) in [(Source::Packages, "packages"), (Source::Git, "git")] {
        checks.run(&format!("release first program, from {name}"), || {
            new_project::on_host(source)
        })?;
        checks.run(&format!("release first firmware, from {name}"), || {
            new_project::on_cortex_m(source)
        })?;
    }
    checks.run("release install", install::check)
}
