//! The shooter on the desktop: in the terminal, as a GIF, or as a summary.

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use clap::{Parser, value_parser};
use ecs_demos::screen::{SIDE, STRIP_BYTES, Screen, Strip};
use ecs_demos::shooter::{CONFIG, Controls, Game, Status, TICK_US};
use ecs_desktop::{Key, Picture, Recording, Terminal};
use ecs_nostd::{OneCore, World};
use embedded_graphics::pixelcolor::raw::RawU16;
use embedded_graphics::pixelcolor::{Rgb565, Rgb888, RgbColor};

const FRAME: Duration = Duration::from_micros(TICK_US as u64);

/// A game of 300 sprites, which plays itself until you press a key. The left and right arrows set
/// the ship moving, and space or the opposite arrow stops it. Without a terminal it plays one game at
/// full speed and prints the result.
#[derive(Parser)]
#[command(name = "shooter", allow_negative_numbers = true)]
struct Flags {
    /// Stop after this many ticks, of which a second has 30
    #[arg(long, value_name = "N", default_value_t = 1_000_000)]
    #[arg(value_parser = value_parser!(u32).range(1..=1_000_000))]
    ticks: u32,
    /// The seed of the random numbers
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Record the run as an animated GIF
    #[arg(long, value_name = "FILE")]
    gif: Option<PathBuf>,
}

/// Puts the strips together.
struct Monitor {
    strip: Strip,
    picture: Picture,
}

impl Screen for Monitor {
    fn spare(&mut self) -> &mut Strip {
        &mut self.strip
    }

    fn send_spare(&mut self, is_first: bool) {
        if is_first {
            self.picture.colours.clear();
        }
        self.picture
            .colours
            .extend(self.strip.as_chunks().0.iter().map(|&bytes| {
                let colour = Rgb888::from(Rgb565::from(RawU16::new(u16::from_be_bytes(bytes))));
                [colour.r(), colour.g(), colour.b()]
            }));
    }
}

/// A terminal does not say when a key is released, so the ship keeps moving and firing.
fn steered(held: Option<Controls>, key: Key) -> Controls {
    let held = held.unwrap_or_default();
    Controls {
        left: key == Key::Left && !held.right,
        right: key == Key::Right && !held.left,
        fire: true,
    }
}

fn run(flags: &Flags) -> Result<String> {
    let mut game = Game::new(World::boxed(CONFIG)?, flags.seed)?;
    let picture = Picture {
        width: SIDE,
        colours: Vec::new(),
    };
    let mut monitor = Monitor {
        strip: [0; STRIP_BYTES],
        picture,
    };
    let record = |path| Recording::create(path, [SIDE as u16; 2], FRAME);
    let mut recording = flags.gif.as_deref().map(record).transpose()?;
    let terminal = io::stdout().is_terminal().then(Terminal::open).transpose();
    let terminal = terminal.context("cannot use the terminal")?;

    let (mut held, mut status, mut ticks) = (None, Status::default(), 0);
    'ticks: while ticks < flags.ticks {
        let deadline = Instant::now() + FRAME;
        status = game.tick(held.unwrap_or_else(|| game.autopilot()), &mut OneCore(0))?;
        ticks += 1;
        if terminal.is_some() || recording.is_some() {
            game.show(&mut monitor, &mut OneCore(0));
        }
        if let Some(recording) = &mut recording {
            recording.add(&monitor.picture)?;
        }
        let Some(terminal) = &terminal else {
            if status.lives == 0 {
                break;
            }
            continue;
        };
        let room = Terminal::size();
        let side = (room.width.min(room.height) as usize).clamp(2, SIDE) & !1;
        let help = match (held, status.lives) {
            (Some(_), 0) => "space plays again",
            _ => "arrows steer, space stops",
        };
        let line = format!("{status} | {help} | q quits");
        terminal
            .show(&monitor.picture.shrunk(side), &line)
            .context("cannot draw")?;
        if status.lives == 0 {
            held = held.map(|_| Controls::default());
        }
        while let Some(key) = terminal.key_before(deadline) {
            if key == Key::Quit {
                break 'ticks;
            }
            held = Some(steered(held, key));
        }
    }
    drop(terminal);
    recording.map(Recording::finish).transpose()?;
    Ok(format!("shooter: {status}, after {ticks} ticks"))
}

fn main() -> ExitCode {
    ecs_desktop::finish(run(&Flags::parse()))
}
