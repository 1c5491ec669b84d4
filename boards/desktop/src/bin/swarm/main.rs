//! The swarm on the desktop: in the terminal, as a GIF, or as a summary.

mod canvas;

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use clap::{Parser, value_parser};
use ecs_demos::swarm::{DEATH_BYTES, Flock, Particle, Particles, SCHEDULE_BYTES, Swarm};
use ecs_desktop::{Key, Recording, Terminal};
use ecs_nostd::{CommandQueue, Config, Resource, ScheduleBuffer, Threads, World, schema};
use embedded_graphics::prelude::Size;

use canvas::Canvas;

/// The time between two frames, on the screen and in a recording.
const FRAME: Duration = Duration::from_millis(30);

const RECORDING_SIDE: u16 = 320;

/// Twice the deaths that a tick of the largest swarm has on average.
const MAX_DEATHS: usize = 1 << 16;

schema! { Desktop: Particles<f32>, Resource<Flock>, CommandQueue[MAX_DEATHS * DEATH_BYTES] }

/// Particles that are born, steer, bounce, sleep and die. Without a terminal it runs at full speed
/// and prints only a summary.
#[derive(Parser)]
#[command(name = "swarm", allow_negative_numbers = true)]
struct Flags {
    /// The number of particles
    #[arg(long, value_name = "N", default_value_t = 50_000)]
    #[arg(value_parser = value_parser!(u32).range(1..=5_000_000))]
    entities: u32,
    /// The number of ticks to run
    #[arg(long, value_name = "N", default_value_t = 400)]
    #[arg(value_parser = value_parser!(u32).range(1..=1_000_000))]
    ticks: u32,
    /// The seed of the random numbers
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// The number of threads, which does not change the result
    #[arg(long, value_name = "N", default_value_t = 1)]
    #[arg(value_parser = value_parser!(u8).range(1..=32))]
    threads: u8,
    /// Record the run as an animated GIF
    #[arg(long, value_name = "FILE")]
    gif: Option<PathBuf>,
}

fn run(flags: &Flags) -> Result<String> {
    let entities = flags.entities as usize;
    let config = Config::new().entities(entities);
    let rows = config.rows_per_chunk::<Desktop, Particle<f32>>();
    let world = &mut World::<Desktop>::boxed(config.chunks(entities.div_ceil(rows)))?;
    let mut schedule = ScheduleBuffer::<Desktop, SCHEDULE_BYTES, ecs_demos::Error>::new();
    schedule.install(
        world,
        Swarm::<f32>::new(entities, entities.div_ceil(32).min(MAX_DEATHS), flags.seed),
    )?;
    let mut threads = Threads::new(flags.threads.into()).context("cannot start the threads")?;

    let record = |path| Recording::create(path, [RECORDING_SIDE; 2], FRAME);
    let mut recording = flags.gif.as_deref().map(record).transpose()?;
    let terminal = io::stdout().is_terminal().then(Terminal::open).transpose();
    let mut terminal = terminal.context("cannot use the terminal")?;
    let (mut total, mut worst) = (Duration::ZERO, Duration::ZERO);
    for tick in 1..=flags.ticks {
        let start = Instant::now();
        schedule.run_on(world, tick, &mut threads)?;
        let time = start.elapsed();
        (total, worst) = (total + time, worst.max(time));

        let picture = |size| {
            let mut canvas = Canvas::new(size, entities);
            let Ok(()) = Swarm::<f32>::draw(world, &mut canvas);
            canvas.picture()
        };
        if let Some(recording) = &mut recording {
            recording.add(&picture(Size::new_equal(RECORDING_SIDE.into())))?;
        }
        if let Some(terminal) = &mut terminal {
            let (alive, ticks) = (world.len(), flags.ticks);
            let status = format!(
                "{alive} entities | {} per tick | {tick}/{ticks} | q quits",
                millis(time)
            );
            terminal
                .show(&picture(Terminal::size()), &status)
                .context("cannot draw")?;
            if std::iter::from_fn(|| terminal.key_before(start + FRAME)).any(|key| key == Key::Quit)
            {
                break;
            }
        }
    }
    drop(terminal);
    recording.map(Recording::finish).transpose()?;

    let census = Swarm::<f32>::census(world)?;
    let (mean, worst) = (millis(total / census.ticks), millis(worst));
    let kernels = ecs_kernels::BACKEND;
    Ok(format!(
        "swarm: {census}\ntick time: {mean} mean, {worst} worst; kernels: {kernels}"
    ))
}

fn millis(time: Duration) -> String {
    format!("{:.3} ms", time.as_secs_f64() * 1000.0)
}

fn main() -> ExitCode {
    ecs_desktop::finish(run(&Flags::parse()))
}
