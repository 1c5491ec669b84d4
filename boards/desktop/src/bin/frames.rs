//! The frames that a board's display must get, as the desktop computes them.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use ecs_demos::Error;
use ecs_demos::screen::{STRIP_BYTES, Screen, Strip};
use ecs_demos::shooter::{self, Controls, Game, Player};
use ecs_demos::swarm::{DEATH_BYTES, Flock, MAX_DEATHS, Particles, SCHEDULE_BYTES, Swarm};
use ecs_nostd::{CommandQueue, Config, OneCore, Resource, ScheduleBuffer, World, schema};

const PARTICLES: usize = 2000;

schema! { Board: Particles<f32>, Resource<Flock>, CommandQueue[MAX_DEATHS * DEATH_BYTES] }

/// Writes the first frames of a Pico's demo to the standard output, each as 240 × 240 pixels in RGB565
/// with the high byte first.
#[derive(Parser)]
#[command(name = "frames")]
enum Demo {
    /// A frame for each number, which is the sum of the buttons that are down
    Shooter {
        /// Left is 1, right is 2, and fire is 4
        presses: Vec<u8>,
        /// The high score that the board has in its flash
        #[arg(long, default_value_t = 0)]
        high_score: u32,
    },
    /// The swarm of `pico2`
    Swarm {
        /// How many frames
        frames: u32,
    },
}

/// The spare strip, and all that have been sent.
struct Recorder(Strip, Vec<u8>);

impl Screen for Recorder {
    fn spare(&mut self) -> &mut Strip {
        &mut self.0
    }

    fn send_spare(&mut self, _is_first: bool) {
        self.1.extend(self.0);
    }
}

fn run(demo: Demo) -> Result<()> {
    let (mut screen, cores) = (Recorder([0; STRIP_BYTES], Vec::new()), &mut OneCore(0));
    match demo {
        Demo::Shooter {
            presses,
            high_score,
        } => {
            let mut game = Game::new(World::boxed(shooter::CONFIG)?, 1)?;
            game.set_high_score(high_score);
            let mut player = Player::default();
            for down in presses {
                let [left, right, fire] = [1, 2, 4].map(|button| down & button != 0);
                game.tick(player.choose(Controls { left, right, fire }, &game), cores)?;
                game.show(&mut screen, cores);
            }
        }
        Demo::Swarm { frames } => {
            let config = Config::new().entities(PARTICLES).chunks(16);
            let world = &mut World::<Board>::boxed(config)?;
            let mut schedule = ScheduleBuffer::<_, SCHEDULE_BYTES, Error>::new();
            schedule.install(world, Swarm::<f32>::new(PARTICLES, MAX_DEATHS, 1))?;
            for now in 0..frames {
                schedule.run_on(world, now, cores).map_err(Error::from)?;
                Swarm::<f32>::show(world, &mut screen, cores);
            }
        }
    }
    Ok(io::stdout().write_all(&screen.1)?)
}

fn main() -> ExitCode {
    match run(Demo::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => ecs_desktop::finish(Err(error)),
    }
}
