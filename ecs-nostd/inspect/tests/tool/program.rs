//! The real binary, as a script would run it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;

use crate::board::{FOREVER, Peer, listen};

/// The program with some first arguments.
pub struct Program(Vec<String>);

/// Fails if `text` has anything but line ends that a terminal would act on.
pub fn assert_harmless(text: &str) {
    let is_harmful = |character: char| {
        let is_bidi = "\u{61c}\u{200e}\u{200f}\u{202a}\u{202b}\u{202c}\u{202d}\u{202e}\u{2066}\u{2067}\u{2068}\u{2069}";
        character != '\n' && character.is_control() || is_bidi.contains(character)
    };
    assert!(!text.contains(is_harmful), "{text:?}");
}

/// The lines of `text`, with single spaces between their words.
pub fn squeezed(text: &str) -> Vec<String> {
    let words = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
    text.lines().map(words).collect()
}

/// An empty folder for the files of one test.
pub fn folder(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"))
        .join("inspect")
        .join(name);
    if folder.exists() {
        fs::remove_dir_all(&folder).unwrap();
    }
    fs::create_dir_all(&folder).unwrap();
    folder
}

impl Program {
    pub fn new(arguments: &[&str]) -> Self {
        Self(Vec::new()).and(arguments)
    }

    /// On a socket with `peer` behind it.
    pub fn on(peer: impl Peer) -> Self {
        let timeout = FOREVER.as_secs().to_string();
        Self::new(&["--socket", &listen(peer), "--timeout", &timeout])
    }

    pub fn on_file(path: &Path) -> Self {
        Self::new(&["--file", path.to_str().unwrap()])
    }

    /// With more arguments, which may have spaces.
    pub fn and(&self, arguments: &[&str]) -> Self {
        let more = arguments.iter().map(|&argument| argument.into());
        Self(self.0.iter().cloned().chain(more).collect())
    }

    pub fn command(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ecs-inspect"));
        command.args(&self.0).args(words.split_whitespace());
        command
    }

    /// What it prints. It must succeed.
    #[track_caller]
    pub fn text(&self, words: &str) -> String {
        let (stdout, stderr) = ended_with(0, self.command(words).output().unwrap());
        assert_eq!(stderr, "");
        stdout
    }

    #[track_caller]
    pub fn lines(&self, words: &str) -> Vec<String> {
        squeezed(&self.text(words))
    }

    #[track_caller]
    pub fn json(&self, words: &str) -> Value {
        serde_json::from_str(&self.and(&["--json"]).text(words)).unwrap()
    }

    /// It must end with `status` and a message that has `part`, and print nothing else.
    #[track_caller]
    pub fn ends(&self, words: &str, status: i32, part: &str) {
        let (stdout, stderr) = ended_with(status, self.command(words).output().unwrap());
        assert!(
            stderr.starts_with("error: ") && stderr.contains(part),
            "{stderr}"
        );
        assert_eq!(stdout, "");
    }

    #[track_caller]
    pub fn fails(&self, words: &str, part: &str) {
        self.ends(words, 1, part);
    }
}

/// Both streams, which must be harmless.
#[track_caller]
pub fn ended_with(status: i32, output: Output) -> (String, String) {
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_harmless(&stdout);
    assert_harmless(&stderr);
    assert_eq!(output.status.code(), Some(status), "{stdout}{stderr}");
    (stdout, stderr)
}
