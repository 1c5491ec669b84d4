//! The warehouse on the desktop: in the terminal, as a GIF, or as a summary.

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use clap::{Parser, ValueEnum, value_parser};
use ecs_demos::crowd::{Census, Link, TICK_MS, View};
use ecs_desktop::fleets::{Boxed, Large, Shift, Small};
use ecs_desktop::{Key, Picture, Recording, Terminal};
use ecs_nostd::World;
use embedded_graphics::draw_target::DrawTargetExt;
use embedded_graphics::prelude::{Point, Size};
use embedded_graphics::primitives::Rectangle;

const FRAME: Duration = Duration::from_millis(TICK_MS as u64);
/// The pixels of each world's picture.
const SIDE: u16 = 550;
const GAP: u16 = 10;
/// The most robots in the second world.
const MIRRORED: usize = 128;

#[derive(Clone, Copy, ValueEnum)]
enum Robots {
    #[value(name = "200")]
    Small,
    #[value(name = "10000")]
    Large,
}

/// Robots in a warehouse. The picture has the middle of the hall, and beside it a second world, which
/// mirrors what is in the circle over a lossy link. Without a terminal it runs at full speed and prints
/// a summary.
#[derive(Parser)]
#[command(name = "crowd", allow_negative_numbers = true)]
struct Flags {
    /// The size of the fleet, and with it that of the hall
    #[arg(long, value_name = "N", default_value = "10000")]
    robots: Robots,
    /// Stop after this many ticks, of which a second has 20
    #[arg(long, value_name = "N", default_value_t = 1200)]
    #[arg(value_parser = value_parser!(u32).range(1..=1_000_000))]
    ticks: u32,
    /// Run this many ticks first, unseen
    #[arg(long, value_name = "N", default_value_t = 0)]
    #[arg(value_parser = value_parser!(u32).range(0..=1_000_000))]
    skip: u32,
    /// The share of frames that the link loses
    #[arg(long, value_name = "PERCENT", default_value_t = 10)]
    #[arg(value_parser = value_parser!(u8).range(0..=50))]
    loss: u8,
    /// The seed of the random numbers
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Record the run as an animated GIF
    #[arg(long, value_name = "FILE")]
    gif: Option<PathBuf>,
}

/// Both worlds, side by side.
fn draw<S: Boxed>(shift: &Shift<S>, link: &Link<MIRRORED>, side: u16) -> Picture {
    let mut picture = Picture::filled((2 * side + GAP).into(), side.into(), [102; 3]);
    let half = |left: u16| Rectangle::new(Point::new(left.into(), 0), Size::new_equal(side.into()));
    let (view, whole) = (View::hall::<S>(side.into()), half(0));
    let Ok(()) = view.draw(&shift.world, &mut picture.clipped(&whole));
    let Ok(()) = view.draw_mirror::<S, _>(
        link.mirror(),
        &mut picture.cropped(&half(side + GAP)).clipped(&whole),
    );
    picture
}

fn run<S: Boxed>(flags: &Flags) -> Result<String> {
    let record = |path| Recording::create(path, [2 * SIDE + GAP, SIDE], FRAME);
    let mut recording = flags.gif.as_deref().map(record).transpose()?;
    let mut shift = Shift::<S>::new(flags.seed)?;
    let mut link = Link::<MIRRORED>::new(
        World::boxed(Link::<MIRRORED>::CONFIG)?,
        flags.loss,
        flags.seed,
    );
    let terminal = io::stdout().is_terminal().then(Terminal::open).transpose();
    let terminal = terminal.context("cannot use the terminal")?;

    let (mut ticks, mut busy) = (0, Duration::ZERO);
    'ticks: while ticks < flags.skip + flags.ticks {
        let start = Instant::now();
        shift.tick()?;
        link.tick(&shift.world)?;
        (ticks, busy) = (ticks + 1, busy + start.elapsed());
        if ticks <= flags.skip {
            continue;
        }
        if let Some(recording) = &mut recording {
            recording.add(&draw(&shift, &link, SIDE))?;
        }
        let Some(terminal) = &terminal else { continue };
        let room = Terminal::size();
        let side = (room.width.saturating_sub(GAP.into()) / 2)
            .min(room.height)
            .clamp(2, SIDE.into())
            & !1;
        let line = format!("{} | q quits", Census::of(&shift.world));
        terminal
            .show(&draw(&shift, &link, side as u16), &line)
            .context("cannot draw")?;
        while let Some(key) = terminal.key_before(start + FRAME) {
            if key == Key::Quit {
                break 'ticks;
            }
        }
    }
    drop(terminal);
    recording.map(Recording::finish).transpose()?;
    shift.world.check()?;
    ensure!(
        link.catches_up(&shift.world)?,
        "the mirror has not caught up"
    );
    let (census, mirrored, micros) = (
        Census::of(&shift.world),
        link.mirror().len(),
        (busy / ticks).as_micros(),
    );
    Ok(format!(
        "crowd: {census}; {mirrored} mirrored; {ticks} ticks of {micros} µs"
    ))
}

fn main() -> ExitCode {
    let flags = Flags::parse();
    ecs_desktop::finish(match flags.robots {
        Robots::Small => run::<Small>(&flags),
        Robots::Large => run::<Large>(&flags),
    })
}
