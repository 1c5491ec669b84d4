//! Prints the cycles of the same work on one core and on both.

#![no_std]
#![no_main]
#![forbid(unsafe_code)]

use ecs_demos::bench::cores;
use ecs_demos::swarm::{DEATH_BYTES, Flock, MAX_DEATHS, Particle, Particles};
use ecs_nostd::{CommandQueue, Config, Resource, schema, storage};

const CYCLES_PER_US: u32 = 150;
const PARTICLES: usize = 2000;

schema! { Board: Particles<f32>, Resource<Flock>, CommandQueue[MAX_DEATHS * DEATH_BYTES] }

const CONFIG: Config = Config::new().entities(PARTICLES);
const CHUNKS: usize = PARTICLES.div_ceil(CONFIG.rows_per_chunk::<Board, Particle<f32>>());

storage! { static STORE: Board, config = CONFIG, chunks = CHUNKS }

#[rp235x_hal::entry]
fn main() -> ! {
    let mut board = ecs_pico2::start();
    let clock = &mut || board.timer.get_counter_low().wrapping_mul(CYCLES_PER_US);
    let print = &mut |gain| defmt::println!("{}", gain);
    let outcome = cores::run::<f32, _>(&STORE, PARTICLES, &mut board.cores, clock, print);
    ecs_pico2::finish(outcome.map(|()| "done"))
}
