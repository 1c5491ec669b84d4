//! A first crowd, from one entry in the schema and one plugin.
//!
//! Walkers go to their goals by lanes, and keep off each other. They are made of the modules
//! [`movement`](crate::movement), [`avoidance`](crate::avoidance) and [`lanes`](crate::lanes), so
//! every other module can be added to them.
//!
//! ```
//! use ecs_nostd::{ScheduleBuffer, storage};
//! use ecs_sim::prelude::*;
//!
//! ecs_sim::schema! { Town: Walkers<f32, 8> }
//! storage! { static STORE: Town, chunks = 1, chunk_bytes = 2048, entities = 8 }
//!
//! const ROAD: LaneGraph = LaneGraph::new(&[Lane::new(&polyline([point(0.0, 0.0), point(60.0, 0.0)]))]);
//! const WALKERS: Walkers<f32, 8> = Walkers::new(ROAD, Clock::fixed(1000, 50));
//!
//! let (mut world, mut schedule) = (STORE.take()?, ScheduleBuffer::<Town, 2048, Error>::new());
//! schedule.install(&mut world, WALKERS)?;
//! let walker = WALKERS.spawn(&mut world, point(0.0, 5.0), point(50.0, 0.0))?;
//! (0..150).try_for_each(|tick| schedule.run(&mut world, tick))?;
//! assert_eq!(world.get::<Traveller>(walker)?.trip(), Trip::Arrived);
//! # Ok::<(), Error>(())
//! ```

use core::marker::PhantomData;

use ecs_nostd::{Entity, Has, Includes, Plugin, Schedule, ScheduleError, Schema, World};

use crate::avoidance::{Avoidance, Body, Repulsion, Solid};
use crate::lanes::{LaneGraph, Travel, Traveller, Travels};
use crate::math::{Fix, Number, Point, fix};
use crate::movement::{Mobile, Motion, Movement, Placed, Position};
use crate::template::{Draft, Template};
use crate::{Clock, Error, Failure, TagFilter};

/// The nodes of the search of [`Walkers`], unless it is given a third parameter.
pub const NODES: usize = 64;

/// The template of a walker.
pub type Walker<N> = (Placed<N>, Mobile<N>, Solid<N>, Travels<N>);

/// The plugin for up to `AGENTS` walkers, whose searches may reach `NODES` lanes.
///
/// It installs a [`Clock`], [`Movement`], [`Avoidance`] and [`Travel`], with settings that follow from
/// the walkers' radius and speed. In [`schema!`](crate::schema!), the same type stands for all that
/// those need.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Walkers<N, const AGENTS: usize, const NODES: usize = { self::NODES }> {
    graph: LaneGraph,
    clock: Clock,
    radius: Fix,
    speed: Fix,
    number: PhantomData<N>,
}

impl<N: Number, const AGENTS: usize, const NODES: usize> Walkers<N, AGENTS, NODES> {
    /// Walkers on these lanes, with a radius of 1 and a speed of 10 a second.
    pub const fn new(graph: LaneGraph, clock: Clock) -> Self {
        Self {
            graph,
            clock,
            radius: Fix::ONE,
            speed: Fix::from_int(10),
            number: PhantomData,
        }
    }

    /// The same with this radius.
    pub const fn with_radius(mut self, radius: Fix) -> Self {
        self.radius = radius;
        self
    }

    /// The same with this top speed.
    pub const fn with_speed(mut self, speed: Fix) -> Self {
        self.speed = speed;
        self
    }

    /// The force that brings a walker to its top speed in a quarter of a second.
    const fn force(&self) -> Fix {
        times(self.speed, 4)
    }

    /// How hard the walkers avoid each other. It also suits [`Walls`](crate::avoidance::Walls).
    pub const fn repulsion(&self) -> Repulsion {
        Repulsion::new(self.radius, self.force())
            .with_evasion(const { fix(0.5) }, times(self.speed, 2))
    }

    /// What a walker is made of, for a [`Spawner`](crate::spawn::Spawner) or a larger template.
    pub const fn template(&self) -> Walker<N> {
        (
            Placed::new(),
            Mobile::new(self.speed, self.force(), Fix::from_int(8)),
            Solid::new(self.radius),
            Travels::new(),
        )
    }

    /// Spawns a walker at `from`, which sets off for the place on the lanes that is nearest to `to`.
    ///
    /// # Errors
    ///
    /// [`Error::NoRoute`] if the graph has no lane, and [`Error::World`] if the world has no room.
    pub fn spawn<S>(&self, world: &mut World<S>, from: Point, to: Point) -> Result<Entity, Error>
    where
        S: Schema + Has<Position<N>> + Includes<Motion<N>> + Has<Body<N>> + Has<Traveller>,
    {
        let (goal, _) = self
            .graph
            .nearest(to, TagFilter::EVERYTHING)
            .ok_or(Error::NoRoute)?;
        let template = self.template();
        let components = Draft::edit(&template, |draft| {
            if let Some(position) = draft.get_mut() {
                *position = Position::<N>::new(from.cast());
            }
            if let Some(traveller) = draft.get_mut::<Traveller>() {
                traveller.go_to(goal, TagFilter::EVERYTHING);
            }
        });
        Ok(world.spawn((components, template.bundle().1))?)
    }
}

const fn times(value: Fix, factor: i32) -> Fix {
    Fix::from_bits(value.to_bits().saturating_mul(factor))
}

impl<N: Number, S: Schema, E: Failure, const AGENTS: usize, const NODES: usize> Plugin<S, E>
    for Walkers<N, AGENTS, NODES>
where
    Clock: Plugin<S, E>,
    Movement<N>: Plugin<S, E>,
    Avoidance<N, AGENTS>: Plugin<S, E>,
    Travel<N, NODES, 2>: Plugin<S, E>,
{
    fn install(
        self,
        world: &mut World<S>,
        schedule: &mut Schedule<S, E>,
    ) -> Result<(), ScheduleError> {
        // Each reaches several bodies ahead, and a good part of a second.
        let lookahead = times(self.radius, 4).max(self.speed * const { fix(0.4) });
        self.clock.install(world, schedule)?;
        Movement::<N>::new().install(world, schedule)?;
        Avoidance::<N, AGENTS>::new(times(lookahead, 2), self.repulsion())
            .install(world, schedule)?;
        Travel::<N, NODES, 2>::new(self.graph, lookahead, times(self.radius, 4))
            .install(world, schedule)
    }
}

/// Declares a schema as `ecs_nostd::schema!` does, whose first entry is
/// [`Walkers<N, AGENTS>`](crate::walkers::Walkers).
///
/// That entry stands for `Position<N>`, `Motion<N>`, `Body<N>`, `Traveller`, `SpawnedBy`, a
/// `Signals<Cue>` with two places for each walker, and the resources `Clock`, `Search` and `Neighbours`.
/// Any other entries follow it.
#[macro_export]
macro_rules! schema {
    (
        $(#[$($attribute:tt)*])* $visibility:vis $name:ident:
        Walkers<$number:ty, $agents:tt> $(, $($rest:tt)*)?
    ) => {
        $crate::schema! {
            $(#[$($attribute)*])* $visibility $name:
            Walkers<$number, $agents, { $crate::walkers::NODES }> $(, $($rest)*)?
        }
    };
    (
        $(#[$($attribute:tt)*])* $visibility:vis $name:ident:
        Walkers<$number:ty, $agents:tt, $nodes:tt> $(, $($rest:tt)*)?
    ) => {
        ::ecs_nostd::schema! {
            $(#[$($attribute)*])* $visibility $name:
            $crate::movement::Position<$number>,
            $crate::movement::Motion<$number>,
            $crate::avoidance::Body<$number>,
            $crate::lanes::Traveller,
            $crate::spawn::SpawnedBy,
            ::ecs_nostd::Signals<$crate::Cue>[2 * $agents],
            ::ecs_nostd::Resource<$crate::Clock>,
            ::ecs_nostd::Resource<$crate::lanes::Search<$nodes>>,
            ::ecs_nostd::Resource<$crate::avoidance::Neighbours<$number, $agents>>
            $(, $($rest)*)?
        }
    };
}
