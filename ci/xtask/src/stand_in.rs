//! This program as cargo's compiler or its rustdoc, where a check needs more than their flags.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use anyhow::{Context, Result};

use crate::process::exit_code;

/// Is set where this program stands in for clippy.
const CLIPPY: &str = "XTASK_CLIPPY";
/// Lists the crates to document where it stands in for rustdoc.
const RUSTDOC_JSON: &str = "XTASK_RUSTDOC_JSON";

static THIS_PROGRAM: LazyLock<PathBuf> =
    LazyLock::new(|| env::current_exe().expect("a running program has a path"));

/// Makes a `cargo build` for an explicit target lint its workspace's crates, and fail on a warning.
///
/// `cargo clippy` would go through every dependency again, since it shares nothing with a build.
pub fn lint(build: &mut Command) -> &mut Command {
    build
        .env("RUSTC_WORKSPACE_WRAPPER", &*THIS_PROGRAM)
        .env("CLIPPY_ARGS", "-Dwarnings")
        .env(CLIPPY, "")
}

/// Makes a `cargo doc` write JSON for these `crates`, and pass over the others.
///
/// With `RUSTC_BOOTSTRAP` set for cargo itself, `proc-macro2` and all that depends on it would be
/// built again, and once more for the next command.
pub fn document_as_json<'c>(doc: &'c mut Command, crates: &[String]) -> &'c mut Command {
    doc.env("RUSTDOC", &*THIS_PROGRAM)
        .env("RUSTDOCFLAGS", "-Zunstable-options --output-format=json")
        .env_remove("CARGO_ENCODED_RUSTDOCFLAGS")
        .env(RUSTDOC_JSON, crates.join(","))
}

/// If cargo has started this program for one of the above, does that and returns the exit status.
pub fn act() -> Option<Result<u8>> {
    let arguments: Vec<_> = env::args_os().skip(1).collect();
    let mut command = if env::var_os(CLIPPY).is_some() {
        let mut clippy = Command::new("clippy-driver");
        // Macros and build scripts, which have no target, must still run.
        if arguments.iter().any(|argument| argument == "--target") {
            clippy.args(arguments.iter().map(|argument| without_code(argument)));
        } else {
            clippy.args(arguments);
        }
        clippy
    } else {
        let wanted = env::var(RUSTDOC_JSON).ok()?;
        let name = arguments.windows(2).find(|pair| pair[0] == "--crate-name");
        if name.is_some_and(|pair| wanted.split(',').all(|wanted| pair[1] != wanted)) {
            return Some(Ok(0));
        }
        let mut rustdoc = Command::new("rustdoc");
        rustdoc.args(arguments).env("RUSTC_BOOTSTRAP", "1");
        rustdoc
    };
    let status = command.status().context("cannot start clippy or rustdoc");
    Some(status.map(|status| exit_code(status).unwrap_or(1)))
}

/// An argument of a build, as it is for a check: that writes only metadata, and so finds only
/// that of the crates that were checked before it.
fn without_code(argument: &OsStr) -> OsString {
    let text = argument.to_str().unwrap_or_default();
    let library = text.split_once('=').map(|(_, path)| Path::new(path));
    match text.strip_suffix(".rlib") {
        _ if text.starts_with("--emit=") => "--emit=dep-info,metadata".into(),
        Some(stem) if library.is_some_and(|path| !path.exists()) => format!("{stem}.rmeta").into(),
        _ => argument.into(),
    }
}
