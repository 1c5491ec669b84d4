//! The desktop demos as a user runs them, without a terminal.

use std::fs::File;
use std::path::Path;
use std::process::{Command, Output};

fn swarm(flags: &[&str]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_swarm"))
        .args(flags)
        .output()
        .unwrap()
}

fn census(flags: &[&str]) -> String {
    let output = swarm(flags);
    assert!(output.status.success(), "{output:?}");
    let summary = String::from_utf8(output.stdout).unwrap();
    let (census, times) = summary.split_once('\n').unwrap();
    assert!(
        times.starts_with("tick time: ") && !summary.contains('\x1b'),
        "{summary}"
    );
    census.to_owned()
}

#[test]
fn flags_set_entities_ticks_and_seed() {
    let run = |seed| census(&["--entities", "700", "--ticks", "90", "--seed", seed]);
    assert!(run("5").starts_with("swarm: 700 entities after 90 ticks: "));
    assert_eq!(run("5"), run("5"));
    assert_ne!(run("5"), run("6"));
}

#[test]
fn the_number_of_threads_changes_nothing() {
    let run = |threads| census(&["--entities", "2000", "--ticks", "60", "--threads", threads]);
    assert_eq!(run("1"), run("3"));
}

#[test]
fn there_are_50_000_entities_by_default_and_one_is_enough() {
    assert!(census(&["--ticks=1"]).starts_with("swarm: 50000 entities after 1 ticks"));
    assert!(census(&["--entities=1"]).starts_with("swarm: 1 entities after 400 ticks"));
}

#[test]
fn a_bad_flag_is_named() {
    let cases: [(&[&str], &str); 8] = [
        (&["--entities", "0"], "1..=5000000"),
        (&["--entities", "99999999999"], "--entities"),
        (&["--entities", "-5"], "1..=5000000"),
        (&["--ticks", "many"], "--ticks"),
        (&["--seed"], "--seed"),
        (&["--threads", "0"], "1..=32"),
        (&["--entites", "5"], "--entities"),
        (
            &["--gif", "no/such/folder.gif"],
            "cannot write the GIF to \"no/such/folder.gif\"",
        ),
    ];
    for (flags, hint) in cases {
        let output = swarm(flags);
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(
            message.starts_with("error: ") && message.contains(hint),
            "{message}"
        );
        assert!(matches!(output.status.code(), Some(1 | 2)) && output.stdout.is_empty());
    }
}

#[test]
fn a_recording_has_a_new_picture_for_each_tick() {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("swarm.gif");
    census(&[
        "--entities=300",
        "--ticks=4",
        "--gif",
        path.to_str().unwrap(),
    ]);
    let decoder = gif::Decoder::new(File::open(path).unwrap()).unwrap();
    // Each frame is laid over the one before.
    let mut shown = vec![0; 320 * 320];
    let frames = decoder.into_iter().map(|frame| {
        let frame = frame.unwrap();
        assert_eq!(frame.dispose, gif::DisposalMethod::Keep);
        for (pixel, &index) in shown.iter_mut().zip(&*frame.buffer) {
            if Some(index) != frame.transparent {
                *pixel = index;
            }
        }
        shown.clone()
    });
    let frames: Vec<_> = frames.collect();
    assert_eq!(frames.len(), 4);
    assert!(frames.windows(2).all(|pair| pair[0] != pair[1]));
    for frame in frames {
        let lit = frame.iter().filter(|&&index| index != 0).count();
        assert!((200..=300).contains(&lit), "{lit} pixels are lit");
    }
}

#[test]
fn the_shooter_plays_one_game_or_as_many_ticks_as_it_is_told() {
    let shooter = |flags: &[&str]| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_shooter"));
        String::from_utf8(command.args(flags).output().unwrap().stdout).unwrap()
    };
    assert!(shooter(&["--seed=3"]).starts_with("shooter: game over: score "));

    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("shooter.gif");
    let summary = shooter(&["--ticks=3", "--gif", path.to_str().unwrap()]);
    assert_eq!(
        summary,
        "shooter: score 0 in wave 1, lives 3, after 3 ticks\n"
    );
    let decoder = gif::Decoder::new(File::open(path).unwrap()).unwrap();
    assert_eq!((decoder.width(), decoder.into_iter().count()), (240, 3));
}

#[test]
fn the_crowd_is_mirrored_and_recorded() {
    let crowd = |flags: &[&str]| {
        Command::new(env!("CARGO_BIN_EXE_crowd"))
            .args(flags)
            .output()
            .unwrap()
    };
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("crowd.gif");
    let output = crowd(&[
        "--robots=200",
        "--skip=20",
        "--ticks=2",
        "--loss=50",
        "--gif",
        path.to_str().unwrap(),
    ]);
    let summary = String::from_utf8(output.stdout).unwrap();
    assert!(
        summary.starts_with("crowd: 200 robots: ") && summary.contains("; 22 ticks of "),
        "{summary}"
    );
    let decoder = gif::Decoder::new(File::open(path).unwrap()).unwrap();
    assert_eq!((decoder.width(), decoder.into_iter().count()), (1110, 2));

    let refusal = String::from_utf8(crowd(&["--robots=7"]).stderr).unwrap();
    assert!(refusal.contains("200, 10000"), "{refusal}");
}
