//! The checks that only read the repository's files.

use anyhow::{Result, ensure};

use super::release::published::{files, packages, read};
use crate::firmware::EMULATED_WORKSPACE;
use crate::process::{Run, cargo, root};

/// Every package is formatted.
pub fn format() -> Result<()> {
    // With `--all`, each workspace would have the libraries formatted again.
    packages()?.into_iter().try_for_each(|(dir, _)| {
        let mut format = cargo();
        format.current_dir(dir).args(["fmt", "--check"]).run()
    })
}

/// No board uses anything in `ci/`. Only their workspace names it, as the place of more members.
pub fn layout() -> Result<()> {
    let workspace = root().join(EMULATED_WORKSPACE).join("Cargo.toml");
    for path in files(&root().join("boards"))? {
        let is_source = path
            .extension()
            .is_some_and(|it| it == "rs" || it == "toml");
        ensure!(
            !is_source || path == workspace || !read(&path)?.contains("/ci/"),
            "{} depends on a file in ci/",
            path.display()
        );
    }
    Ok(())
}
