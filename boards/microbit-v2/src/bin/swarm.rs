//! The swarm on the LED matrix. Tilt the board, and it drifts to that side.

#![no_std]
#![no_main]
#![forbid(unsafe_code)]

use core::convert::Infallible;

use ecs_demos::Error;
use ecs_demos::matrix::{Matrix, ROW_US, Wire};
use ecs_demos::swarm::{
    DEATH_BYTES, Flock, MAX_DEATHS, Particle, Particles, SCHEDULE_BYTES, Swarm,
};
use ecs_demos::tilt::{self, Acceleration, Tilt};
use ecs_microbit_v2::{Bus, LedPin};
use ecs_nostd::hal::{Health, I2cSensor, Level, Output};
use ecs_nostd::{Budget, CommandQueue, Config, Resource, ScheduleBuffer, schema, storage};
use embassy_time::{Duration, Instant, Ticker};

/// A row of LEDs stays lit during a tick, so many more would make them flicker.
const PARTICLES: usize = 200;
const ROWS_PER_TICK: u32 = 16;

schema! {
    Board: Particles<f32>, Resource<Flock>, CommandQueue[MAX_DEATHS * DEATH_BYTES],
    Wire, Resource<Matrix>, Output<LedPin>, Level, Health,
    Acceleration, I2cSensor<Bus>, Resource<Bus>
}

const BASE: Config = Config::new().entities(PARTICLES + 11).chunk_bytes(2048);
const NEED: Budget<Board> = Budget::new(BASE)
    .with::<Particle<f32>>(PARTICLES)
    .with::<(Wire, Output<LedPin>, Level, Health)>(10)
    .with::<(Acceleration, I2cSensor<Bus>, Health)>(1);

storage! { static STORE: Board, config = BASE, chunks = NEED.chunks() }

async fn run() -> Result<Infallible, Error> {
    let (leds, bus) = ecs_microbit_v2::start();
    let world = &mut STORE.take()?;
    let mut scan = ScheduleBuffer::<_, 384, Error>::new();
    scan.install(world, leds)?;
    let mut swarm = ScheduleBuffer::<_, { 2 * SCHEDULE_BYTES }, Error>::new();
    swarm.install(world, Swarm::<f32>::new(PARTICLES, MAX_DEATHS, 1))?;
    swarm.install(world, Tilt::<_, f32>::new(bus))?;

    let (mut ticker, mut last_fault) = (Ticker::every(Duration::from_micros(ROW_US.into())), None);
    let now = || Instant::now().as_millis() as u32;
    loop {
        swarm.run(world, now())?;
        let fault = tilt::fault(world);
        if core::mem::replace(&mut last_fault, fault) != fault {
            defmt::println!("fault of the accelerometer: {}", fault);
        }
        for _ in 0..ROWS_PER_TICK {
            ticker.next().await;
            scan.run(world, now())?;
        }
    }
}

#[embassy_executor::main]
async fn main(_spawner: embassy_executor::Spawner) -> ! {
    ecs_microbit_v2::finish(run().await)
}
