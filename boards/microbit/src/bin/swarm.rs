//! The swarm, in fixed point within 16 KB of RAM. The last frame is drawn to the log.

#![no_std]
#![no_main]
#![forbid(unsafe_code)]

use ecs_demos::swarm::{self, DEATH_BYTES, Flock, MAX_DEATHS, Particle, Particles};
use ecs_kernels::Q15;
use ecs_nostd::{CommandQueue, Config, OneCore, Resource, schema, storage};

const ENTITIES: usize = 200;

schema! { Board: Particles<Q15>, Resource<Flock>, CommandQueue[MAX_DEATHS * DEATH_BYTES] }

const CONFIG: Config = Config::new().entities(ENTITIES).chunk_bytes(1024);
const CHUNKS: usize = ENTITIES.div_ceil(CONFIG.rows_per_chunk::<Board, Particle<Q15>>());

storage! { static STORE: Board, config = CONFIG, chunks = CHUNKS }

#[cortex_m_rt::entry]
fn main() -> ! {
    defmt::println!("kernels: {}", ecs_kernels::BACKEND);
    let print = |line: &str| {
        defmt::println!("{=str}", line);
        // The whole frame would nearly fill the log's buffer.
        defmt::flush();
    };
    ecs_microbit::finish(swarm::run::<Q15, _>(
        &STORE,
        ENTITIES,
        &mut OneCore(0),
        print,
    ))
}
