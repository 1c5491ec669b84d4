//! Mistakes that fail the build, each with the messages that it gets.
//!
//! A case's `.stderr` file has each error's headline, its place in the case, and the labels and
//! notes that advise the user. The rest of what rustc prints is left out: it quotes the library and
//! `core`, and varies with the checkout's path, the terminal and the installed components.
//!
//! `ECS_MESSAGES=overwrite` rewrites those files.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;
use std::{env, fs, iter};

use serde_json::Value;

const PACKAGE: &str = env!("CARGO_MANIFEST_DIR");
const SCRATCH: &str = env!("CARGO_TARGET_TMPDIR");

/// Parts of the labels and notes in which rustc retraces its own steps.
const TRACES: [&str; 8] = [
    "erroneous constant encountered",
    "evaluation of `",
    "is not implemented for",
    "originates in the",
    "redundant requirement",
    "required because",
    "required for `",
    "unsatisfied trait bound",
];

/// The library, as a user gets it, with the one feature that has errors of its own.
static LIBRARY: LazyLock<PathBuf> = LazyLock::new(|| {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args([
        "build",
        "--locked",
        "--features=snapshot",
        "--message-format=json-render-diagnostics",
    ]);
    let output = succeed(
        cargo
            .arg("--target-dir")
            .arg(Path::new(SCRATCH).parent().unwrap()),
    );
    let library = json_lines(&output.stdout).find(|line| line["target"]["name"] == "ecs_nostd");
    let library = library.expect("cargo builds the library");
    // The `.rlib` that cargo names is a copy, which any other build of the library replaces.
    let mut files = items(&library["filenames"]).map(|file| Path::new(text(file)));
    let metadata = files.find(|file| file.extension() == Some("rmeta".as_ref()));
    metadata
        .expect("a library has metadata")
        .with_extension("rlib")
});

#[test]
fn mistakes_fail_the_build() {
    let overwrite = env::var_os("ECS_MESSAGES").is_some_and(|value| value == "overwrite");
    let mut wrong = Vec::new();
    for case in cases("tests/compile-fail") {
        let output = rustc(&case).arg("--error-format=json").output().unwrap();
        assert_eq!(
            output.status.code(),
            Some(1),
            "{case} must be refused: {output:?}"
        );
        let found: String = json_lines(&output.stderr)
            .filter_map(|diagnostic| summary(&diagnostic, &case))
            .collect();
        assert!(found.contains("error"), "{case} has no error: {output:?}");

        let file = Path::new(PACKAGE).join(&case).with_extension("stderr");
        let expected = fs::read_to_string(&file).unwrap_or_default();
        if overwrite {
            fs::write(file, found).unwrap();
        } else if !found.lines().eq(expected.lines()) {
            eprintln!("{case} should get:\n{expected}\nbut it gets:\n{found}");
            wrong.push(case);
        }
    }
    assert!(wrong.is_empty(), "the messages differ for {wrong:#?}");
}

/// Firmware is built so, and rustc names no caller of a function that it has inlined by then.
#[test]
fn an_optimised_build_names_the_line_that_adds_a_wrong_system() {
    let case = "tests/compile-fail/alias_in_system.rs";
    let output = rustc(case).arg("-Copt-level=3").output().unwrap();
    let messages = String::from_utf8_lossy(&output.stderr);
    assert!(
        messages.contains(&format!("--> {case}:17:13")),
        "{messages}"
    );
}

#[test]
fn correct_programs_build_and_run() {
    for case in cases("tests/compile-pass") {
        succeed(rustc(&case).arg("-Dwarnings"));
        succeed(&mut Command::new(executable(&case)));
    }
}

/// The programs in a folder. Their paths are relative, as a closure's type holds its path.
fn cases(folder: &str) -> Vec<String> {
    let entries = fs::read_dir(Path::new(PACKAGE).join(folder)).unwrap();
    let mut cases: Vec<_> = entries
        .map(|entry| format!("{folder}/{}", entry.unwrap().file_name().display()))
        .filter(|path| path.ends_with(".rs"))
        .collect();
    assert!(!cases.is_empty(), "{folder} has no cases");
    cases.sort();
    cases
}

fn executable(case: &str) -> PathBuf {
    let name = Path::new(case).file_name().unwrap();
    Path::new(SCRATCH)
        .join(name)
        .with_extension(env::consts::EXE_EXTENSION)
}

/// A whole build, since a mere check does not evaluate the constants of generic code.
fn rustc(case: &str) -> Command {
    let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()));
    let dependencies = LIBRARY.parent().unwrap();
    rustc
        .current_dir(PACKAGE)
        .args([case, "--edition=2024", "-Adead_code"])
        // rustc shortens the types in a message to fit the terminal.
        .arg("--diagnostic-width=10000")
        .arg(format!("--extern=ecs_nostd={}", LIBRARY.display()))
        .arg(format!("-Ldependency={}", dependencies.display()))
        .arg("-o")
        .arg(executable(case));
    rustc
}

/// What is compared of one diagnostic. rustc's closing remarks have no place, and give `None`.
fn summary(diagnostic: &Value, case: &str) -> Option<String> {
    let span = primary_span(diagnostic)?;
    let place = place(span, case);
    // An error in a constant of the library is followed by a note that leads to the user's line.
    if diagnostic["level"] == "note" && (place.is_none() || is_trace(text(&diagnostic["message"])))
    {
        return None;
    }
    let code = diagnostic["code"]["code"].as_str();
    let mut summary = format!(
        "{}{}: {}\n",
        text(&diagnostic["level"]),
        code.map(|code| format!("[{code}]")).unwrap_or_default(),
        text(&diagnostic["message"]),
    );
    if let Some(place) = place {
        summary += &format!("  at {place}\n");
    }
    let notes = items(&diagnostic["children"])
        .filter(|child| child["level"] == "note" && primary_span(child).is_none())
        .map(|note| ("note", text(&note["message"])));
    let label = span["label"].as_str().map(|label| ("label", label));
    for (kind, advice) in label.into_iter().chain(notes) {
        if !is_trace(advice) {
            summary += &format!("  {kind}: {advice}\n");
        }
    }
    Some(summary)
}

fn is_trace(message: &str) -> bool {
    TRACES.iter().any(|trace| message.contains(trace))
}

fn primary_span(diagnostic: &Value) -> Option<&Value> {
    items(&diagnostic["spans"]).find(|span| span["is_primary"] == true)
}

/// The line and column in `case` of a span, or of the macro call that it comes from.
fn place(span: &Value, case: &str) -> Option<String> {
    let mut calls = iter::successors(Some(span), |span| span["expansion"].get("span"));
    let span = calls.find(|span| span["file_name"] == case)?;
    Some(format!("{}:{}", span["line_start"], span["column_start"]))
}

fn succeed(command: &mut Command) -> Output {
    let output = command.current_dir(PACKAGE).output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?} failed:\n{errors}");
    output
}

fn json_lines(bytes: &[u8]) -> impl Iterator<Item = Value> {
    let lines = str::from_utf8(bytes).unwrap().lines();
    lines.map(|line| serde_json::from_str(line).unwrap_or_else(|_| panic!("not JSON: {line}")))
}

fn items(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().expect("an array").iter()
}

fn text(string: &Value) -> &str {
    string.as_str().expect("a string")
}
