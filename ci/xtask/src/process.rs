//! Running other programs, with errors that say which one failed.

use std::io::{self, Write};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use wait_timeout::ChildExt;

/// The root of the repository.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .ancestors()
        .nth(2)
        .expect("the xtask crate is two levels below the root")
}

/// The cargo that started us, in the root of the repository.
pub fn cargo() -> Command {
    let mut command = Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    command.current_dir(root());
    command
}

/// `cargo <words>` in the root workspace.
pub fn on_host(words: &str) -> Command {
    let mut command = cargo();
    let mut words = words.split_whitespace();
    command
        .args(words.next())
        .args(["--quiet", "--locked"])
        .args(words);
    command
}

/// Prints a line of results. A reader that has seen enough, such as `head`, is no failure.
pub fn print(line: &str) {
    match writeln!(io::stdout(), "{line}") {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => panic!("cannot print: {error}"),
        _ => {}
    }
}

/// Whether `program --version` can be run.
pub fn exists(program: &str) -> bool {
    let output = Command::new(program).arg("--version").output();
    output.is_ok_and(|output| output.status.success())
}

/// Ways to run a command that must succeed.
pub trait Run {
    /// Runs it in silence. If it fails, the error has all that it has printed.
    fn run(&mut self) -> Result<()>;
    /// Runs it with our standard streams.
    fn show(&mut self) -> Result<()>;
    /// Runs it with its output on standard error, which keeps ours free for results.
    fn run_aside(&mut self) -> Result<()>;
    /// Runs it and returns its standard output.
    fn read(&mut self) -> Result<String>;
}

impl Run for Command {
    fn run(&mut self) -> Result<()> {
        let output = self.output().with_context(|| cannot_start(self))?;
        succeeded(self, output.status).map_err(|error| {
            let printed = [output.stdout, output.stderr].concat();
            anyhow!("{error}:\n{}", String::from_utf8_lossy(&printed))
        })
    }

    fn show(&mut self) -> Result<()> {
        let status = self.status().with_context(|| cannot_start(self))?;
        succeeded(self, status)
    }

    fn run_aside(&mut self) -> Result<()> {
        self.stdout(io::stderr()).show()
    }

    fn read(&mut self) -> Result<String> {
        let output = self.stderr(Stdio::inherit()).output();
        let output = output.with_context(|| cannot_start(self))?;
        succeeded(self, output.status)?;
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }
}

/// Waits for `child`, and ends it if it outlives `limit`, which gives `None`.
pub fn wait_or_kill(child: &mut Child, limit: Duration) -> Result<Option<ExitStatus>> {
    let status = child.wait_timeout(limit)?;
    if status.is_none() {
        child.kill()?;
        child.wait()?;
    }
    Ok(status)
}

/// The code that a program has exited with, unless a signal has ended it.
pub fn exit_code(status: ExitStatus) -> Option<u8> {
    status.code().and_then(|code| u8::try_from(code).ok())
}

fn cannot_start(command: &Command) -> String {
    format!("cannot start `{}`", command.get_program().display())
}

fn succeeded(command: &Command, status: ExitStatus) -> Result<()> {
    ensure!(status.success(), "`{command:?}` failed ({status})");
    Ok(())
}
