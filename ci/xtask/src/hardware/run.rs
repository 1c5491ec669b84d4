//! `cargo xtask run` for a real board whose chip QEMU lacks.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::{Parser, ValueEnum, value_parser};

use super::Hardware;
use super::emulator::{self, Ending, Output, SIDE, Script};
use crate::process::print;

/// Runs a real board's image on an emulated chip, until it ends or you press Ctrl-C.
#[derive(Parser)]
#[command(name = "cargo xtask run <BOARD> <DEMO> --", no_binary_name = true)]
pub struct Flags {
    /// Stop after this many emulated seconds
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    seconds: Option<u32>,
    /// Stop once a Pico's display has got this many frames
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    frames: Option<u32>,
    /// Hold these buttons of a Pico down
    #[arg(long, value_name = "BUTTONS", value_delimiter = ',')]
    hold: Vec<Button>,
    /// Keep the display's latest frame in this PNG file
    #[arg(long, value_name = "FILE")]
    png: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Button {
    Left = 1,
    Right = 2,
    Fire = 4,
}

impl Flags {
    /// Runs `image`, shows its log, and returns its exit status.
    pub fn run(&self, board: &Hardware, image: &Path) -> Result<u8> {
        let wants_display = self.frames.is_some() || self.png.is_some() || !self.hold.is_empty();
        ensure!(
            board.has_display() || !wants_display,
            "`--frames`, `--hold` and `--png` are for the Picos"
        );
        if let Some(path) = &self.png {
            save_png(path, &[0; emulator::FRAME_BYTES])?;
        }
        let script = Script {
            flash: &emulator::folder()?.join(format!("{}.flash", board.name)),
            presses: &[self.hold.iter().fold(0, |down, &it| down | it as u8)],
            frames: self.frames.map(|frames| frames as usize),
            seconds: self.seconds.map(f64::from),
        };
        let mut saved = Ok(());
        let report = emulator::run(board, image, &script, &mut |output| match output {
            Output::Line(line) => print(line),
            Output::Frame(frame) => saved = self.png.iter().try_for_each(|it| save_png(it, frame)),
        })?;
        saved?;

        eprintln!("{:.3} emulated seconds", report.seconds);
        for (what, count) in &report.counts {
            eprintln!("{what}: {count}");
        }
        for (nth, core) in report.cores.iter().enumerate() {
            let (cycles, stack) = (core.busy_cycles, core.stack_bytes);
            let end = match core.fault {
                Some(address) => format!("a hard fault at {address:#010x}"),
                None => format!("last at {:#010x}", core.address),
            };
            eprintln!("core {nth}: {cycles} cycles of work, {stack} bytes of stack, {end}");
        }
        Ok(matches!(report.ending, Ending::Failure | Ending::Fault).into())
    }
}

/// Saves a frame of RGB565.
fn save_png(path: &Path, frame: &[u8]) -> Result<()> {
    let colours = frame.as_chunks().0.iter().flat_map(|&bytes| {
        let pixel = u16::from_be_bytes(bytes);
        [(11, 31), (5, 63), (0, 31)]
            .map(|(shift, most)| ((pixel >> shift & most) * 255 / most) as u8)
    });
    let file = File::create(path).with_context(|| format!("cannot write {}", path.display()))?;
    let mut encoder = png::Encoder::new(file, SIDE as u32, SIDE as u32);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&Vec::from_iter(colours))?;
    Ok(writer.finish()?)
}
