//! Counts the instructions of each tick of `crowd` for a minute: 200 robots in floats where there is an
//! FPU, and 48 in fixed point where there is none.

#![no_std]
#![no_main]

use defmt::{assert, assert_eq, unwrap};
use ecs_demos::crowd::{self, Census, Fleet, Link, Plan, SCHEDULE_BYTES, TICK_MS};
use ecs_emulated::InstructionCounter;
use ecs_nostd::{Config, ScheduleBuffer, storage};
use ecs_target_benches::report;

const TICKS: usize = 60_000 / TICK_MS as usize;

#[cfg(target_abi = "eabihf")]
ecs_demos::crowd! { Board, Crowd: f32, plan = Plan { columns: 4, rows: 4 }, robots = 200 }
#[cfg(not(target_abi = "eabihf"))]
ecs_demos::crowd! { Board, Crowd: ecs_kernels::Px, plan = Plan { columns: 3, rows: 2 }, robots = 48 }

type Wire = Link<{ Board::ROBOTS / 2 }>;

const CONFIG: Config = crowd::config::<Board>(4096);
/// Both worlds, both ends of the link, and the schedule.
const RAM: usize = CONFIG.bytes::<Board>()
    + Wire::CONFIG.bytes::<crowd::Mirrored>()
    + size_of::<Wire>()
    + SCHEDULE_BYTES;

storage! { static STORE: Board, config = CONFIG }
storage! { static MIRROR: crowd::Mirrored, config = Wire::CONFIG }

#[cortex_m_rt::entry]
fn main() -> ! {
    let mut counter = InstructionCounter::new(unwrap!(cortex_m::Peripherals::take()).SYST);
    let (world, mut link) = (
        &mut unwrap!(STORE.take()),
        Wire::new(unwrap!(MIRROR.take()), 10, 1),
    );
    let mut schedule = ScheduleBuffer::<Board, SCHEDULE_BYTES, _>::new();
    unwrap!(Crowd::install(
        world,
        &mut schedule,
        ecs_demos::warehouse!(Board::PLAN)
    ));
    unwrap!(Crowd::populate(world, 1));

    let (mut total, mut worst, mut linking, mut worst_of_both) = (0, 0, 0, 0);
    for _ in 0..TICKS {
        let tick = counter.count(|| unwrap!(schedule.run(world, 0)));
        let both = tick + counter.count(|| unwrap!(link.tick(world)));
        (total, worst) = (total + tick, worst.max(tick));
        (linking, worst_of_both) = (linking + both - tick, worst_of_both.max(both));
    }
    let census = Census::of(world);
    assert_eq!(census.robots, Board::ROBOTS);
    assert!(census.picks as usize > census.robots && census.charges > 0);
    assert!(unwrap!(link.catches_up(world)));
    report("tick", total, TICKS);
    report("tick_worst", worst, 1);
    report("replication", linking, TICKS);
    report("both_worst", worst_of_both, 1);
    report("ram", RAM as u32, 1);
    ecs_emulated::exit()
}
