//! Running a real board's image, as it is, on one of the emulated chips in `ci/chips`.

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Mutex;

use anyhow::{Context, Result, bail, ensure};
use defmt_decoder::Table;
use serde::Deserialize;
use serde_json::json;

use super::{Hardware, layout};
use crate::process::{Run, root};
use crate::tools::{NODE, NPM};
use crate::{elf, qemu, rtt};

const SOURCES: &str = "ci/chips";
/// The width and the height of the Picos' display.
pub const SIDE: usize = 240;
/// The size of a frame of it.
pub const FRAME_BYTES: usize = 2 * SIDE * SIDE;

/// What happens to a chip in one run.
pub struct Script<'a> {
    /// The file that is its flash. What the image does not cover stays, as with a probe.
    pub flash: &'a Path,
    /// A Pico's buttons in each frame, with 1 for left, 2 for right and 4 for fire. The last are held for good.
    pub presses: &'a [u8],
    /// It is stopped after this many frames.
    pub frames: Option<usize>,
    /// Or after this much emulated time.
    pub seconds: Option<f64>,
}

/// What a run has to show while it goes on.
pub enum Output<'a> {
    /// A line of the log.
    Line(&'a str),
    /// A whole frame that the display has got.
    Frame(&'a [u8]),
}

/// Why a run has ended.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum Ending {
    /// The image has exited, and says that all went well.
    Success,
    /// It has exited with an error.
    Failure,
    /// The first core has had a hard fault, where a probe would have stopped it.
    Fault,
    /// The script has stopped it.
    Stopped,
}

/// What one core has done.
#[derive(Debug, Deserialize)]
pub struct Core {
    /// The cycles in which it has neither slept nor waited for the timer or the DMA.
    pub busy_cycles: u64,
    lowest_stack: u64,
    /// The most stack that it has used.
    #[serde(skip)]
    pub stack_bytes: u64,
    /// The size of its stack.
    #[serde(skip)]
    pub stack_room: u64,
    /// Where it was at the end.
    pub address: u32,
    /// Where it has had a hard fault.
    pub fault: Option<u32>,
    /// Whether it slept at the end.
    pub is_asleep: bool,
}

/// How a run has gone.
#[derive(Debug, Deserialize)]
pub struct Report {
    /// Why it has ended.
    pub ending: Ending,
    /// The emulated time since the reset.
    pub seconds: f64,
    /// How often the chip's devices have seen this and that, such as `erasures`.
    pub counts: BTreeMap<String, u64>,
    /// From the first.
    pub cores: Vec<Core>,
}

/// The folder with the emulator's library, which is installed there if it is not that of the lock file.
pub fn folder() -> Result<PathBuf> {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().expect("no installation panics");
    let (sources, folder) = (root().join(SOURCES), root().join("target/chips"));
    let (wanted, installed) = (
        fs::read(sources.join("package-lock.json"))?,
        folder.join("node_modules/installed-lock.json"),
    );
    if fs::read(&installed).ok().as_ref() != Some(&wanted) {
        fs::create_dir_all(&folder)?;
        for file in ["package.json", "package-lock.json"] {
            fs::copy(sources.join(file), folder.join(file))?;
        }
        NPM.command()?
            .current_dir(&folder)
            .args(["ci", "--ignore-scripts", "--no-audit", "--no-fund"])
            .run()
            .context("cannot install the emulator from the npm registry")?;
        fs::write(installed, wanted)?;
    }
    Ok(folder)
}

/// Programs `image` into the script's flash, and runs the chip from its reset.
pub fn run(
    board: &Hardware,
    image: &Path,
    script: &Script<'_>,
    show: &mut dyn FnMut(Output<'_>),
) -> Result<Report> {
    let folder = folder()?;
    let mut flash = match script.flash.exists() {
        true => fs::read(script.flash)?,
        false => Vec::new(),
    };
    layout::Image::read(image)?.program(&mut flash);
    fs::write(script.flash, flash)?;

    let symbols = elf::symbols(image)?;
    let value = |name| elf::value_of(&symbols, name);
    let request = json!({
        "board": board.name,
        "flash": script.flash,
        "presses": script.presses,
        "frames": script.frames,
        "seconds": script.seconds,
        "vectors": value("__vector_table")?,
        "main": value("main")? & !1,
        "log": value(rtt::CONTROL_BLOCK)?,
    });
    let table = Table::parse(&fs::read(image)?)?.context("the image has no defmt log")?;
    let mut node = NODE
        .command()?
        .current_dir(folder)
        .arg(root().join(SOURCES).join("main.mjs"))
        .arg(request.to_string())
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .spawn()?;
    let messages = node.stdout.take().context("the emulator has no output")?;
    let report = receive(BufReader::new(messages), &table, show);
    // It has ended by itself, unless its output was wrong.
    let _ = node.kill();
    node.wait()?;

    let mut report = report?;
    for (core, [bottom, top]) in report.cores.iter_mut().zip([
        ["_stack_end", "_stack_start"],
        ["_second_stack_end", "_second_stack_start"],
    ]) {
        core.stack_bytes = value(top)?.saturating_sub(core.lowest_stack);
        core.stack_room = value(top)? - value(bottom)?;
    }
    Ok(report)
}

/// Reads the emulator's messages, up to its report.
fn receive(
    mut messages: impl BufRead,
    table: &Table,
    show: &mut dyn FnMut(Output<'_>),
) -> Result<Report> {
    let mut decoder = table.new_stream_decoder();
    loop {
        ensure!(
            !messages.fill_buf()?.is_empty(),
            "the emulator, which needs Node.js 18 or later, has ended without a report"
        );
        let mut header = [0; 5];
        messages.read_exact(&mut header)?;
        let [kind, length @ ..] = header;
        let mut bytes = vec![0; u32::from_le_bytes(length) as usize];
        messages.read_exact(&mut bytes)?;
        match kind {
            b'L' => {
                decoder.received(&bytes);
                let lines = qemu::decoded_lines(&mut *decoder)?;
                lines.iter().for_each(|line| show(Output::Line(line)));
            }
            b'F' => show(Output::Frame(&bytes)),
            b'R' => return Ok(serde_json::from_slice(&bytes)?),
            b'E' => bail!("{}", String::from_utf8_lossy(&bytes)),
            _ => bail!("the emulator has sent a message of an unknown kind"),
        }
    }
}
