//! What the tests share.

use ecs_nostd::{Config, Plugin, ScheduleBuffer, Schema, World};
use ecs_sim::Error;
use ecs_sim::lanes::{Lane, LaneGraph, Vertex};
use ecs_sim::math::{Fix, Number, Point, Real, Vec2, Vector, fix};
use ecs_sim::movement::{Force, Mobility, Position, Steering, Velocity};
use rand_xoshiro::Xoshiro128PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

/// A world and its schedule.
pub struct Rig<S: Schema> {
    pub world: World<S>,
    pub schedule: Box<ScheduleBuffer<S, 4096, Error>>,
}

pub fn world<S: Schema>(entities: usize) -> World<S> {
    World::boxed(
        Config::new()
            .entities(entities)
            .chunks(96)
            .chunk_bytes(2048)
            .edges(entities),
    )
    .unwrap()
}

impl<S: Schema> Rig<S> {
    pub fn new() -> Self {
        Self {
            world: world(512),
            schedule: Box::default(),
        }
    }

    pub fn with(mut self, plugin: impl Plugin<S, Error>) -> Self {
        assert!(self.schedule.install(&mut self.world, plugin).unwrap());
        self
    }

    pub fn try_tick(&mut self) -> Result<(), Error> {
        Ok(self.schedule.run(&mut self.world, 0)?)
    }

    pub fn run(&mut self, ticks: usize) {
        (0..ticks).for_each(|_| self.try_tick().unwrap());
    }

    /// Returns the ticks that it took.
    #[track_caller]
    pub fn run_until(&mut self, limit: usize, mut is_done: impl FnMut(&World<S>) -> bool) -> usize {
        let found = (1..=limit).find(|_| {
            self.run(1);
            is_done(&self.world)
        });
        found.expect("it is done in time")
    }
}

/// A schema for each number, as `$name::<N>`'s `Schema`, so that one test serves all.
macro_rules! schemas {
    ($name:ident<$number:ident>: $($member:ty $([$capacity:expr])?),* ; $($bounds:tt)*) => {
        pub trait $name: ecs_sim::math::Number {
            type Schema: ecs_nostd::Schema + $($bounds)*;
        }

        const _: () = {
            type $number = f32;
            ecs_nostd::schema! { pub Listed: $($member $([$capacity])?),* }
            impl $name for $number {
                type Schema = Listed;
            }
        };
        const _: () = {
            type $number = ecs_sim::math::I16F16;
            ecs_nostd::schema! { pub Listed: $($member $([$capacity])?),* }
            impl $name for $number {
                type Schema = Listed;
            }
        };
        const _: () = {
            type $number = ecs_sim::math::Px;
            ecs_nostd::schema! { pub Listed: $($member $([$capacity])?),* }
            impl $name for $number {
                type Schema = Listed;
            }
        };
    };
}

pub(crate) use schemas;

pub struct Dice(Xoshiro128PlusPlus);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(Xoshiro128PlusPlus::seed_from_u64(seed))
    }

    pub fn below(&mut self, limit: usize) -> usize {
        ((u64::from(self.0.next_u32()) * limit as u64) >> 32) as usize
    }

    pub fn percent(&mut self, chance: usize) -> bool {
        self.below(100) < chance
    }

    /// From `-size` to `size`.
    pub fn within(&mut self, size: f64) -> f64 {
        (f64::from(self.0.next_u32()) / f64::from(u32::MAX) * 2.0 - 1.0) * size
    }

    pub fn point(&mut self, size: f64) -> Point {
        Vec2::new(fix(self.within(size)), fix(self.within(size)))
    }
}

pub fn float(value: impl Real) -> f64 {
    f64::from(value.to_fix().to_bits()) / 4096.0
}

pub fn vector<N: Number>(x: f64, y: f64) -> Vector<N> {
    Vec2::new(fix(x), fix(y)).cast()
}

pub fn at<N: Number>(x: f64, y: f64) -> Position<N> {
    Position::new(vector::<N>(x, y))
}

pub fn distance<R: Real>(a: Vec2<R>, b: Vec2<R>) -> f64 {
    (float(a.x) - float(b.x)).hypot(float(a.y) - float(b.y))
}

#[track_caller]
pub fn assert_near<R: Real>(found: Vec2<R>, [x, y]: [f64; 2], tolerance: f64) {
    let gap = (float(found.x) - x).hypot(float(found.y) - y);
    assert!(gap <= tolerance, "{found:?} is {gap} from ({x}, {y})");
}

pub type Mover<N> = (Position<N>, Velocity<N>, Force<N>, Mobility<N>, Steering<N>);

/// It reaches `speed` in a quarter of a second.
pub fn mover<N: Number>(position: Position<N>, speed: f64, steering: Steering<N>) -> Mover<N> {
    let [max_speed, max_force, agility] =
        [speed, 4.0 * speed, 8.0].map(|value| N::from_fix(fix(value)));
    (
        position,
        Velocity::ZERO,
        Force::ZERO,
        Mobility {
            max_speed,
            max_force,
            agility,
        },
        steering,
    )
}

pub fn arrive<N: Number>(x: f64, y: f64) -> Steering<N> {
    Steering::Arrive(vector::<N>(x, y).map(N::from_real))
}

pub fn lane<const N: usize>(vertices: [Vertex; N]) -> Lane {
    Lane::new(Box::leak(Box::new(vertices)))
}

pub fn graph(lanes: Vec<Lane>) -> LaneGraph {
    LaneGraph::try_new(lanes.leak()).unwrap()
}

pub fn whole(value: i32) -> Fix {
    Fix::from_int(value)
}
