//! The checks of what is published.

mod api;
mod install;
mod listing;
mod new_project;
mod outside;
mod packages;
pub mod published;
mod repository;
mod rust_version;
mod workflow;

use super::{Checks, Folder};
use new_project::Source;

pub fn add(checks: &mut Checks) {
    checks.add(None, "release rust-version", rust_version::check);
    checks.add(None, "release workflow", workflow::check);
    checks.add(Folder::Debug, "release api", api::check);
    checks.add(Folder::Debug, "release packages", packages::check);
    for (source, name) in [(Source::Packages, "packages"), (Source::Git, "git")] {
        let [program, firmware] =
            ["program", "firmware"].map(|what| format!("release first {what}, from {name}"));
        checks.add(Folder::Debug, program, move || new_project::on_host(source));
        checks.add(Folder::Debug, firmware, move || {
            new_project::on_cortex_m(source)
        });
    }
    checks.add(Folder::Debug, "release install", install::check);
}
