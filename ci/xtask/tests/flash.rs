//! What `cargo xtask flash` says when it cannot flash.

#![cfg(unix)]

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

/// The error of a task on a machine whose only programs are in `folder`.
fn error(folder: &Path, words: &str) -> String {
    let mut xtask = Command::new(env!("CARGO_BIN_EXE_xtask"));
    let output = xtask
        .args(words.split(' '))
        .env("PATH", folder)
        .output()
        .unwrap();
    assert!(!output.status.success() && output.stdout.is_empty());
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn each_thing_that_is_missing_is_named_with_what_to_do() {
    let folder = &Path::new(env!("CARGO_TARGET_TMPDIR")).join("flash");
    let _ = fs::remove_dir_all(folder);
    fs::create_dir_all(folder).unwrap();
    let expect = |words, hint| {
        let error = error(folder, words);
        assert!(error.contains(hint), "{words}: {error}");
    };
    expect(
        "flash pico swarm",
        "pico has no demo `swarm`: try bench, cores, faults, selftest, shooter",
    );
    expect(
        "flash qemu-m4 swarm",
        "microbit, microbit-v2, pico, pico2, stm32f405",
    );
    expect("flash pico shooter", "`cargo xtask run pico shooter`");
    expect(
        "flash pico shooter",
        "cargo install --locked probe-rs-tools",
    );

    let program = folder.join("probe-rs");
    fs::write(&program, "#!/bin/sh\necho 'No debug probes were found.'\n").unwrap();
    fs::set_permissions(program, fs::Permissions::from_mode(0o755)).unwrap();
    expect(
        "flash pico shooter",
        "no debug probe is connected: wire one",
    );
    expect("flash microbit game", "plug in the micro:bit");
}
