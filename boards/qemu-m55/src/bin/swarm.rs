//! The swarm, in floats within 128 KB of RAM. The last frame is drawn to the log.

#![no_std]
#![no_main]
#![forbid(unsafe_code)]

use ecs_demos::swarm::{self, DEATH_BYTES, Flock, MAX_DEATHS, Particle, Particles};
use ecs_nostd::{CommandQueue, Config, OneCore, Resource, schema, storage};

const ENTITIES: usize = 2000;

schema! { Board: Particles<f32>, Resource<Flock>, CommandQueue[MAX_DEATHS * DEATH_BYTES] }

const CONFIG: Config = Config::new().entities(ENTITIES);
const CHUNKS: usize = ENTITIES.div_ceil(CONFIG.rows_per_chunk::<Board, Particle<f32>>());

storage! { static STORE: Board, config = CONFIG, chunks = CHUNKS }

#[cortex_m_rt::entry]
fn main() -> ! {
    ecs_qemu_m55::start();
    defmt::println!("kernels: {}", ecs_kernels::BACKEND);
    let print = |line: &str| defmt::println!("{=str}", line);
    ecs_emulated::finish(swarm::run::<f32, _>(
        &STORE,
        ENTITIES,
        &mut OneCore(0),
        print,
    ))
}
