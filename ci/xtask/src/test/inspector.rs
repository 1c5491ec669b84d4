//! The program `ecs-inspect` against the demo `station`, on the UART of QEMU.
//!
//! The device runs by the host's clock. So what is compared is read while it is paused, and no step
//! depends on how long another has taken.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::host;
use crate::board::QEMU_M4;
use crate::expect::has_line;
use crate::firmware::{Firmware, Goal};
use crate::images;
use crate::process::{Run, exit_code, wait_or_kill};
use crate::qemu::TIME_LIMIT;
use crate::serial::{self, Device};

/// The slot of the channel that is edited, which is also its number.
const CHANNEL: &str = "7";
/// The channels and the siren.
const ENTITIES: usize = 513;

/// `ecs-inspect`, with the flags that name its source.
struct Inspect {
    program: PathBuf,
    source: [String; 2],
}

impl Inspect {
    fn command(&self, words: &str, timeout_seconds: u64) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.source).stdin(Stdio::null());
        command.args(["--timeout", &timeout_seconds.to_string()]);
        command.args(words.split_whitespace());
        command
    }

    fn plain(&self, words: &str) -> Result<String> {
        self.command(words, TIME_LIMIT.as_secs()).read()
    }

    fn json(&self, words: &str) -> Result<Value> {
        let output = self.plain(&format!("--json {words}"))?;
        serde_json::from_str(&output).with_context(|| format!("`{words}` prints:\n{output}"))
    }

    /// A command prints JSON that has `expected` at `pointer`.
    fn expect(&self, words: &str, pointer: &str, expected: impl Into<Value>) -> Result<()> {
        let (output, expected) = (self.json(words)?, expected.into());
        ensure!(
            output.pointer(pointer) == Some(&expected),
            "`{words}` should have {expected} at `{pointer}`, but prints {output}"
        );
        Ok(())
    }

    /// A command ends with status 1, and with a message that has `text`.
    fn fails(&self, words: &str, timeout_seconds: u64, text: &str) -> Result<()> {
        let mut command = self.command(words, timeout_seconds);
        let mut child = command.stderr(Stdio::piped()).spawn()?;
        let status = wait_or_kill(&mut child, TIME_LIMIT)?;
        let status = status.with_context(|| format!("`{words}` hangs"))?;
        let message = std::io::read_to_string(child.stderr.context("it has no output")?)?;
        ensure!(
            exit_code(status) == Some(1) && message.contains(text),
            "`{words}` should fail with `{text}`, but ends with {status}: {message}"
        );
        Ok(())
    }

    /// The length of the array that a command prints.
    fn count(&self, words: &str) -> Result<usize> {
        let output = self.json(words)?;
        let array = output.as_array();
        Ok(array
            .with_context(|| format!("`{words}` prints {output}"))?
            .len())
    }

    /// The ticks that the world has counted.
    fn ticks(&self) -> Result<u64> {
        let resources = self.json("resources")?;
        let ticks = resources["values"]["Plant"]["report"]["ticks"].as_u64();
        ticks.with_context(|| format!("the resources have no ticks: {resources}"))
    }

    fn channel(&self) -> Result<Value> {
        self.json(&format!("entity {CHANNEL}"))
    }
}

pub fn check() -> Result<()> {
    let image = Firmware::demos(&QEMU_M4).build("station", Goal::Speed)?;
    images::is_static(&image)?;
    let (folder, socket) = (tempfile::tempdir()?, serial::listen()?);
    let inspect = &Inspect {
        program: host::program("ecs-inspect")?,
        source: ["--socket".into(), socket.local_addr()?.to_string()],
    };
    let start = || Device::start(&QEMU_M4, &image, folder.path(), &socket);

    let device = start()?;
    device.logs("the flash has no snapshot")?;
    reads(inspect)?;
    steps(inspect)?;
    edits(inspect, &device)?;
    saves(inspect, &folder.path().join("station.ecs"))?;

    // The world outlasts a power cut, with its edit.
    inspect.plain("set resource Plant.save true")?;
    let (saved, ticks) = (device.logs("saved ")?, inspect.ticks()?);
    drop(device);
    let device = start()?;
    let restored = device.logs(" bytes, checksum")?;
    ensure!(
        restored == saved.replace("saved", "restored"),
        "before the power cut the log has `{saved}`, and after it `{restored}`"
    );
    inspect.expect("status", "/paused", false)?;
    has_edit(inspect)?;
    ensure!(inspect.ticks()? >= ticks, "the ticks have started again");

    // The socket stays ours to the end, so no other program can get its port and be called.
    drop(device);
    inspect.fails("status", 1, "the device has not answered")
}

/// While the device runs.
fn reads(inspect: &Inspect) -> Result<()> {
    let worlds = json!([{"name": "sensors", "entities": ENTITIES}]);
    inspect.expect("worlds", "", worlds)?;
    inspect.expect("memory", "/entities/used", ENTITIES)?;
    inspect.expect("archetypes", "/0/entities", ENTITIES - 1)?;
    for (query, expected) in [("", ENTITIES), ("--with Siren", 1), ("--without Source", 1)] {
        let count = inspect.count(&format!("entities {query}"))?;
        ensure!(count == expected, "`entities {query}` lists {count}");
    }
    let channel = format!("entity {CHANNEL}");
    inspect.expect(&channel, "/components/Source", CHANNEL.parse::<u16>()?)?;
    inspect.expect("systems", "/0/name", "acquire")?;
    inspect.expect("systems", "/0/writes", json!(["Sample"]))?;
    has_line(&inspect.plain("dot")?, "digraph")?;
    inspect.fails("entity 600", TIME_LIMIT.as_secs(), "600")
}

/// It leaves the device paused.
fn steps(inspect: &Inspect) -> Result<()> {
    inspect.expect("pause", "/paused", true)?;
    let before = inspect.ticks()?;
    inspect.expect("step 5", "/steps", 0)?;
    let after = inspect.ticks()?;
    ensure!(
        after == before + 5,
        "five steps go from tick {before} to {after}"
    );
    let worst = &inspect.json("systems")?[0]["worst"];
    ensure!(worst.as_u64() > Some(0), "a system's worst time is {worst}");
    Ok(())
}

/// The firmware is told of an edit, and its systems act on it.
fn edits(inspect: &Inspect, device: &Device) -> Result<()> {
    inspect.plain(&format!("select {CHANNEL}"))?;
    device.logs("is selected")?;
    inspect.plain(&format!("trace {CHANNEL}"))?;
    inspect.plain(&format!("set {CHANNEL} Calibration.gain 0"))?;
    device.logs("changes Calibration")?;
    inspect.plain("trace off")?;

    let sample = || anyhow::Ok(inspect.channel()?["components"]["Sample"]["value"].as_f64());
    let before = sample()?;
    inspect.plain("step")?;
    let after = sample()?;
    ensure!(
        before > Some(0.0) && after == Some(0.0),
        "with a gain of zero, the sample goes from {before:?} to {after:?}"
    );
    has_edit(inspect)
}

fn has_edit(inspect: &Inspect) -> Result<()> {
    let channel = inspect.channel()?;
    let gain = channel["components"]["Calibration"]["gain"].as_f64();
    ensure!(gain == Some(0.0), "the gain is not zero in {channel}");
    Ok(())
}

/// A file that is saved from the device reads as the device does.
fn saves(inspect: &Inspect, path: &Path) -> Result<()> {
    let mut save = inspect.command("save", TIME_LIMIT.as_secs());
    save.arg(path).read()?;
    let file = Inspect {
        program: inspect.program.clone(),
        source: ["--file".into(), path.display().to_string()],
    };
    file.expect("memory", "/entities/used", ENTITIES)?;
    file.expect(&format!("entity {CHANNEL}"), "", inspect.channel()?)?;
    file.expect("resources", "", inspect.json("resources")?)
}
