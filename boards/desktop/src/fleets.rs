//! The sizes of the demo `crowd`, each with about four robots to a lane.

use anyhow::Result;
use ecs_demos::crowd::{self, Fleet, LaneGraph, LaneGrid, Plan, SCHEDULE_BYTES, Warehouse};
use ecs_nostd::{Schedule, ScheduleBuffer, World};
use ecs_sim::Error;

/// A fleet that can be set up on the heap.
pub trait Boxed: Fleet {
    /// Installs its systems, with a map that is worked out now and never freed.
    fn install(world: &mut World<Self>, schedule: &mut Schedule<Self, Error>) -> Result<(), Error>;
    /// Spawns its entities.
    fn populate(world: &mut World<Self>, seed: u64) -> Result<(), Error>;
}

fn warehouse<const LANES: usize, const WALLS: usize>(
    plan: Plan,
) -> Result<Warehouse<LANES, WALLS>, Error> {
    let shapes = Box::leak(Box::new(plan.shapes::<LANES>()));
    let lanes = Box::leak(Box::new(plan.link(shapes)));
    let graph = LaneGraph::try_with_grid(Box::leak(Box::new(LaneGrid::new(lanes))))?;
    Ok(Warehouse {
        plan,
        graph,
        walls: Box::leak(Box::new(plan.outline())),
    })
}

macro_rules! fleet {
    ($(#[$doc:meta])* $schema:ident, $crowd:ident: $columns:literal x $rows:literal, $robots:literal) => {
        ecs_demos::crowd! {
            $(#[$doc])*
            pub $schema, $crowd: f32, plan = Plan { columns: $columns, rows: $rows }, robots = $robots
        }

        impl Boxed for $schema {
            #[inline]
            fn install(world: &mut World<Self>, schedule: &mut Schedule<Self, Error>) -> Result<(), Error> {
                $crowd::install(world, schedule, warehouse(Self::PLAN)?)
            }

            #[inline]
            fn populate(world: &mut World<Self>, seed: u64) -> Result<(), Error> {
                $crowd::populate(world, seed)
            }
        }
    };
}

fleet! {
    /// 200 robots, as on `qemu-m4`.
    Small, SmallCrowd: 4 x 4, 200
}
fleet! {
    /// 1,000.
    Medium, MediumCrowd: 7 x 10, 1000
}
fleet! {
    /// 10,000.
    Large, LargeCrowd: 25 x 25, 10_000
}

/// A fleet at work.
pub struct Shift<S: Boxed> {
    /// Its world.
    pub world: World<S>,
    schedule: ScheduleBuffer<S, SCHEDULE_BYTES, Error>,
}

impl<S: Boxed> Shift<S> {
    /// With chunks of the usual size.
    pub fn new(seed: u64) -> Result<Self> {
        let (mut world, mut schedule) = (
            World::boxed(crowd::config::<S>(16_384))?,
            ScheduleBuffer::new(),
        );
        S::install(&mut world, &mut schedule)?;
        S::populate(&mut world, seed)?;
        Ok(Self { world, schedule })
    }

    /// Runs one tick.
    pub fn tick(&mut self) -> Result<()> {
        Ok(self.schedule.run(&mut self.world, 0)?)
    }
}
