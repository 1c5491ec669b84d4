//! The libraries' public API must be the one listed in `ci/api`.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use super::listing;
use super::published::{LIBRARIES, read};
use crate::process::{Run, root};
use crate::stand_in;
use crate::test::host;

pub fn check() -> Result<()> {
    let overwrite = env::var_os("ECS_API").is_some_and(|value| value == "overwrite");
    let mut report = String::new();
    for (library, json) in LIBRARIES.into_iter().zip(document()?) {
        let found = listing::of(&json)?;
        let name = format!("ci/api/{library}.txt");
        let path = root().join(&name);
        if overwrite {
            fs::write(path, found)?;
            continue;
        }
        let lines = differences(&read(&path)?, &found);
        if !lines.is_empty() {
            report += &format!("{name}:\n{}\n", lines.join("\n"));
        }
    }
    ensure!(
        report.is_empty(),
        "the public API has changed:\n{report}\
         If that is meant, run `ECS_API=overwrite cargo xtask test --full api`."
    );
    Ok(())
}

/// Has rustdoc describe each library, and returns its files.
fn document() -> Result<[PathBuf; 3]> {
    let crates = LIBRARIES.map(|library| library.replace('-', "_"));
    // The packages and features of `host docs`, so that all dependencies are built already.
    let mut doc = host::with_all_features("doc --no-deps");
    stand_in::document_as_json(&mut doc, &crates).run()?;
    let program = env::current_exe()?;
    let target = program.ancestors().nth(2).context("no target folder")?;
    Ok(crates.map(|name| target.join(format!("doc/{name}.json"))))
}

/// The lines that have gone, then those that are new.
fn differences(listed: &str, found: &str) -> Vec<String> {
    let only_in = |text: &str, other: &str, sign: char| {
        let other: BTreeSet<_> = other.lines().collect();
        let lines = text.lines().filter(|line| !other.contains(line));
        lines
            .map(|line| format!("{sign} {line}"))
            .collect::<Vec<_>>()
    };
    [only_in(listed, found, '-'), only_in(found, listed, '+')].concat()
}
