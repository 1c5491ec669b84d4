//! 200 robots in floats, and a mirror of the nearest, within 128 KB of RAM.

#![no_std]
#![no_main]
#![forbid(unsafe_code)]

use ecs_demos::Error;
use ecs_demos::crowd::{self, Census, Link, Mirrored, Plan, SCHEDULE_BYTES};
use ecs_nostd::{ScheduleBuffer, storage};

const PLAN: Plan = Plan {
    columns: 4,
    rows: 4,
};

ecs_demos::crowd! { Board, Crowd: f32, plan = PLAN, robots = 200 }

type Wire = Link<96>;

storage! { static STORE: Board, config = crowd::config::<Board>(4096) }
storage! { static MIRROR: Mirrored, config = Wire::CONFIG }

fn run() -> Result<Census, Error> {
    let (world, mut link) = (&mut STORE.take()?, Wire::new(MIRROR.take()?, 30, 1));
    let mut schedule = ScheduleBuffer::<Board, SCHEDULE_BYTES, _>::new();
    Crowd::install(world, &mut schedule, ecs_demos::warehouse!(PLAN))?;
    Crowd::populate(world, 1)?;
    Census::after_a_minute(world, &mut schedule, &mut link, |line| {
        defmt::println!("{=str}", line)
    })
}

#[cortex_m_rt::entry]
fn main() -> ! {
    ecs_emulated::finish(run())
}
