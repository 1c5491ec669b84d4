//! The swarm on the display, in floats on both cores, with the kernels' DSP back end.

#![no_std]
#![no_main]
#![forbid(unsafe_code)]

use core::convert::Infallible;

use ecs_demos::Error;
use ecs_demos::swarm::{
    DEATH_BYTES, Flock, MAX_DEATHS, Particle, Particles, SCHEDULE_BYTES, Swarm,
};
use ecs_nostd::hal::Pacer;
use ecs_nostd::{CommandQueue, Config, Resource, ScheduleBuffer, schema, storage};

const ENTITIES: usize = 2000;

schema! { Board: Particles<f32>, Resource<Flock>, CommandQueue[MAX_DEATHS * DEATH_BYTES] }

const CONFIG: Config = Config::new().entities(ENTITIES);
const CHUNKS: usize = ENTITIES.div_ceil(CONFIG.rows_per_chunk::<Board, Particle<f32>>());

storage! { static STORE: Board, config = CONFIG, chunks = CHUNKS }

fn run() -> Result<Infallible, Error> {
    let mut board = ecs_pico2::start();
    defmt::println!("kernels: {}", ecs_kernels::BACKEND);
    let (mut lcd, _) = board.lcd.start(board.timer)?;
    let (world, mut schedule) = (
        &mut STORE.take()?,
        ScheduleBuffer::<_, SCHEDULE_BYTES, Error>::new(),
    );
    schedule.install(world, Swarm::<f32>::new(ENTITIES, MAX_DEATHS, 1))?;
    let mut pacer = Pacer::new(33_333, 1_000_000);
    loop {
        let now = pacer.wait(board.timer.get_counter_low(), &mut board.timer);
        schedule.run_on(world, now, &mut board.cores)?;
        Swarm::<f32>::show(world, &mut lcd, &mut board.cores);
        let census = Swarm::<f32>::census(world)?;
        if census.ticks.is_multiple_of(300) {
            defmt::println!("{}; {} frames were late", census, pacer.overruns());
        }
    }
}

#[rp235x_hal::entry]
fn main() -> ! {
    ecs_pico2::finish(run())
}
