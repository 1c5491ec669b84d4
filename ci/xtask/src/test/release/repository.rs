//! A git repository with the files of this checkout as they are now, committed or not.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};

use crate::process::{Run, root};

/// Makes the repository, and returns its `file://` URL. The same files give the same commit, so
/// cargo keeps one copy and one build of them.
pub fn snapshot() -> Result<String> {
    let dir = root().join("target/snapshot.git");
    if dir.exists() {
        fs::remove_dir_all(&dir)?;
    }
    fs::create_dir_all(&dir)?;
    let git = |words: &str| {
        let mut git = Command::new("git");
        // A hook's environment would point git at the user's own index.
        for (name, _) in env::vars_os() {
            if name.as_encoded_bytes().starts_with(b"GIT_") {
                git.env_remove(name);
            }
        }
        for role in ["AUTHOR", "COMMITTER"] {
            git.env(format!("GIT_{role}_NAME"), "xtask")
                .env(format!("GIT_{role}_EMAIL"), "xtask@example.invalid")
                .env(format!("GIT_{role}_DATE"), "2000-01-01T00:00:00Z");
        }
        git.current_dir(root())
            .env("GIT_CONFIG_GLOBAL", "/dev/null")
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("GIT_DIR", &dir)
            .env("GIT_WORK_TREE", root())
            .args(words.split_whitespace())
            .run()
    };
    git("init --quiet --initial-branch=main").context("this check needs git 2.32 or later")?;
    git("add --all")?;
    git("commit --quiet --message=Snapshot")?;
    Ok(file_url(&dir))
}

fn file_url(path: &Path) -> String {
    let escape = |&byte: &u8| match byte {
        b'/' | b'-' | b'.' | b':' | b'_' => char::from(byte).to_string(),
        _ if byte.is_ascii_alphanumeric() => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    let bytes = path.as_os_str().as_encoded_bytes();
    format!("file://{}", bytes.iter().map(escape).collect::<String>())
}
