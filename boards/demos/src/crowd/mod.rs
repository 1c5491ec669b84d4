//! `crowd`: robots in a warehouse, made of the parts of `ecs-sim`.
//!
//! They fetch crates by lanes, queue at the lights, avoid each other, and claim a charger when they
//! run low. A camera tours the hall, and sets their level of detail. A [`Link`] mirrors what is around
//! it in a second world. A board picks the number type and the sizes, by [`crowd!`](crate::crowd!).

mod draw;
mod lights;
mod link;
mod map;
mod robot;
mod watch;

use core::marker::PhantomData;

use ecs_nostd::{
    Budget, Config, Has, Includes, Query, Res, Resource, Schedule, Schema, Signals, With, World,
};
use ecs_sim::avoidance::{Avoidance, Body, Neighbours, Repulsion, WallGrid, Walls};
use ecs_sim::detail::{Due, LevelOfDetail, Lod, Rates, Viewer};
use ecs_sim::lanes::{Place, Search, Travel, Traveller};
use ecs_sim::math::{Fix, Number, Real, Vec2, fix};
use ecs_sim::movement::{
    Force, Heading, Mobility, Motion, Movement, Position, Steering, Turning, Velocity,
};
use ecs_sim::objects::{Claim, Slot};
use ecs_sim::replication::{NetIds, Networked};
use ecs_sim::representation::{Actors, Casting, Instances, Instancing, Representation, Translator};
use ecs_sim::spawn::{SpawnedBy, Spot, places};
use ecs_sim::traffic::{Queues, Queuing, Traffic};
use ecs_sim::tree::{Mind, Minds};
use ecs_sim::{Clock, Cue, Error, TagFilter, Tags, phase};

use crate::random::Random;
pub use draw::{Dot, Sprite, View};
pub use link::{Echo, Link, Mirrored, Sighting};
pub use map::{HALF_AISLE, PITCH, Plan, SHELF, Shape, Warehouse};
pub use robot::{Dock, FULL, Job, RADIUS, Robot};
pub use watch::Census;
#[doc(hidden)]
pub use {
    ecs_sim as sim,
    ecs_sim::lanes::{LaneGraph, LaneGrid},
};

/// The milliseconds of a tick.
pub const TICK_MS: u32 = 50;
/// How many robots can be drawn in full.
pub const SPRITES: usize = 24;
/// The bytes of a schedule that its systems take.
pub const SCHEDULE_BYTES: usize = 2048 + 256 * size_of::<usize>();

const AISLE: Tags = Tags(1);
const CHARGER: Tags = Tags(1);

/// The resource with the map.
#[derive(Clone, Copy, Debug)]
pub struct Floor {
    plan: Plan,
    graph: LaneGraph,
}

/// Declares a trait that stands for a list of bounds.
macro_rules! bounds {
    ($(#[$doc:meta])* $name:ident[$($parameters:tt)*][$($arguments:tt)*]: $($bounds:tt)*) => {
        $(#[$doc])*
        pub trait $name<$($parameters)*>: $($bounds)* {}
        impl<S: $($bounds)*, $($parameters)*> $name<$($arguments)*> for S {}
    };
}

bounds! {
    /// A schema with all of the demo that has no capacity.
    CrowdSchema[N: Number][N]: Schema + Has<Position<N>> + Includes<Motion<N>> + Has<Heading<N>>
        + Has<Body<N>> + Has<Traveller> + Has<Queuing> + Has<Mind> + Has<Lod<N>> + Has<Due>
        + Has<Representation> + Has<Networked> + Has<Robot> + Has<SpawnedBy> + Has<Slot> + Has<Dock>
        + Has<Claim> + Has<Viewer> + Has<Signals<Cue>> + Has<Resource<Clock>> + Has<Resource<Floor>>
        + Has<Resource<NetIds>> + Has<Resource<Actors<Sprite, SPRITES>>>
}

/// One size of the demo, as [`crowd!`](crate::crowd!) declares it.
pub trait Fleet: Sized + CrowdSchema<Self::Number> {
    /// `f32` or `Px`.
    type Number: Number;
    /// Its hall.
    const PLAN: Plan;
    /// How many robots it has.
    const ROBOTS: usize;

    /// The robots that are drawn in a batch.
    fn dots(world: &World<Self>) -> &[Dot];
}

/// Declares the schema of a fleet, and the type of its [`Crowd`].
#[macro_export]
macro_rules! crowd {
    ($(#[$doc:meta])* $visibility:vis $schema:ident, $crowd:ident: $number:ty, plan = $plan:expr, robots = $robots:expr) => {
        ::ecs_nostd::schema! {
            $(#[$doc])*
            $visibility $schema:
            $crate::crowd::sim::movement::Position<$number>,
            $crate::crowd::sim::movement::Motion<$number>,
            $crate::crowd::sim::movement::Heading<$number>,
            $crate::crowd::sim::avoidance::Body<$number>,
            $crate::crowd::sim::lanes::Traveller,
            $crate::crowd::sim::traffic::Queuing,
            $crate::crowd::sim::tree::Mind,
            $crate::crowd::sim::detail::Lod<$number>,
            $crate::crowd::sim::detail::Due,
            $crate::crowd::sim::detail::Viewer,
            $crate::crowd::sim::representation::Representation,
            $crate::crowd::sim::replication::Networked,
            $crate::crowd::sim::spawn::SpawnedBy,
            $crate::crowd::sim::objects::Slot,
            $crate::crowd::sim::objects::Claim,
            $crate::crowd::Robot,
            $crate::crowd::Dock,
            ::ecs_nostd::Signals<$crate::crowd::sim::Cue>[8 + $robots / 8],
            ::ecs_nostd::Resource<$crate::crowd::sim::Clock>,
            ::ecs_nostd::Resource<$crate::crowd::Floor>,
            ::ecs_nostd::Resource<$crate::crowd::sim::replication::NetIds>,
            ::ecs_nostd::Resource<$crate::crowd::Sprites>,
            ::ecs_nostd::Resource<$crate::crowd::sim::representation::Instances<$crate::crowd::Dot, { $robots }>>,
            ::ecs_nostd::Resource<$crate::crowd::sim::avoidance::Neighbours<$number, { $robots }>>,
            ::ecs_nostd::Resource<$crate::crowd::sim::avoidance::WallGrid<$number, { $plan.walls() }>>,
            ::ecs_nostd::Resource<$crate::crowd::sim::lanes::Search<{ $crate::crowd::nodes($plan) }>>,
            ::ecs_nostd::Resource<$crate::crowd::sim::traffic::Traffic<{ $plan.lanes() }>>
        }

        /// The demo at this size.
        $visibility type $crowd = $crate::crowd::Crowd<
            $schema,
            { $robots },
            { $plan.lanes() },
            { $plan.walls() },
            { $crate::crowd::nodes($plan) },
            { 1 + $robots / 128 },
            { 4 + $robots / 24 },
        >;

        impl $crate::crowd::Fleet for $schema {
            type Number = $number;
            const PLAN: $crate::crowd::Plan = $plan;
            const ROBOTS: usize = $robots;

            fn dots(world: &::ecs_nostd::World<Self>) -> &[$crate::crowd::Dot] {
                let dots = world.resource::<$crate::crowd::sim::representation::Instances<_, { $robots }>>();
                dots.map_or(&[], |dots| dots.as_slice())
            }
        }
    };
}

/// The pool of what is drawn in full.
pub type Sprites = Actors<Sprite, SPRITES>;

/// The nodes that a search needs. Goals are near, so a larger hall needs no more.
pub const fn nodes(plan: Plan) -> usize {
    if plan.crossings() < 16 {
        10 * plan.crossings()
    } else {
        192
    }
}

type Row<N> = (
    (
        Position<N>,
        Velocity<N>,
        Force<N>,
        Mobility<N>,
        Steering<N>,
        Heading<N>,
        Body<N>,
    ),
    (
        Traveller,
        Queuing,
        Mind,
        Lod<N>,
        Due,
        Representation,
        Networked,
        Robot,
        SpawnedBy,
    ),
);

/// The capacities of the world of a fleet, with chunks of this size.
pub const fn config<S: Fleet>(chunk_bytes: usize) -> Config {
    let (chargers, haulers) = (S::PLAN.chargers(), S::ROBOTS.div_ceil(4));
    let base = Config::new()
        .entities(S::ROBOTS + chargers + 1)
        .chunk_bytes(chunk_bytes)
        .column_align(4);
    let budget = Budget::<S>::new(base)
        .with::<Row<S::Number>>(S::ROBOTS - S::ROBOTS / 4)
        .with::<Row<S::Number>>(haulers)
        .with::<(Slot, Position<S::Number>, Dock)>(chargers)
        .with::<(Viewer, Position<S::Number>)>(1);
    base.chunks(budget.chunks()).archetypes(4).edges(chargers)
}

/// Sets the demo up. It runs up to `SEARCHES` searches of `NODES` nodes, and `RUNS` trees, in a tick.
pub struct Crowd<
    S,
    const ROBOTS: usize,
    const LANES: usize,
    const WALLS: usize,
    const NODES: usize,
    const SEARCHES: usize,
    const RUNS: usize,
>(PhantomData<S>);

impl<
    S,
    N,
    const ROBOTS: usize,
    const LANES: usize,
    const WALLS: usize,
    const NODES: usize,
    const SEARCHES: usize,
    const RUNS: usize,
> Crowd<S, ROBOTS, LANES, WALLS, NODES, SEARCHES, RUNS>
where
    N: Number,
    S: Fleet<Number = N>
        + CrowdSchema<N>
        + Has<Resource<Instances<Dot, ROBOTS>>>
        + Has<Resource<Neighbours<N, ROBOTS>>>,
    S: Has<Resource<WallGrid<N, WALLS>>>
        + Has<Resource<Search<NODES>>>
        + Has<Resource<Traffic<LANES>>>,
{
    /// Installs the systems. Each run of the schedule is then a tick.
    pub fn install(
        world: &mut World<S>,
        schedule: &mut Schedule<S, Error>,
        warehouse: Warehouse<LANES, WALLS>,
    ) -> Result<(), Error> {
        const ROBOT: Repulsion =
            Repulsion::new(fix(1.5), fix(170.0)).with_evasion(fix(0.7), fix(110.0));
        const WALL: Repulsion =
            Repulsion::new(fix(0.5), fix(40.0)).with_evasion(fix(0.1), fix(40.0));
        const DETAIL: [Fix; 3] = [fix(70.0), fix(170.0), fix(640.0)];

        let Warehouse { plan, graph, walls } = warehouse;
        world.insert_resource(Floor { plan, graph });
        schedule.install(world, Clock::fixed(1000, TICK_MS))?;
        schedule.install(world, const { Movement::<N>::new() })?;
        schedule.install(
            world,
            const { Turning::<N>::new(fix(7.0), fix(6.0)).paced() },
        )?;
        schedule.install(
            world,
            const { Avoidance::<N, ROBOTS>::new(fix(14.0), ROBOT).paced() },
        )?;
        schedule.install(
            world,
            Walls::<N, WALLS>::new(walls, Fix::from_int(PITCH), WALL),
        )?;
        schedule.install(
            world,
            Travel::<N, NODES, SEARCHES>::new(graph, Fix::from_int(12), Fix::from_int(3)).paced(),
        )?;
        schedule.install(
            world,
            Queues::<LANES>::new(graph, Fix::from_int(7), Fix::from_int(16))
                .with_lights(TagFilter::EVERYTHING.without(AISLE)),
        )?;
        schedule.install(
            world,
            Minds::<S, RUNS>::new(robot::Robots::<S, N>::TREES).paced(),
        )?;
        schedule.install(
            world,
            const {
                LevelOfDetail::<N>::new(DETAIL)
                    .hysteresis(fix(0.1))
                    .max_counts([SPRITES, usize::MAX, usize::MAX])
            },
        )?;
        schedule.install(world, Rates::<N>::new([1, 2, 8, 16]))?;
        schedule.install(world, NetIds::new())?;
        schedule.install(
            world,
            Casting::<N, _, SPRITES>::new("cast sprites", 0, [Sprite::HIDDEN; _]),
        )?;
        schedule.install(
            world,
            Translator::<Sprites, draw::Posed<N>>::outward("pose sprites", Sprite::pose::<N>),
        )?;
        schedule.install(
            world,
            Instancing::<N, draw::Dotted<N>, Dot, ROBOTS>::new("dots", Dot::new::<N>),
        )?;
        schedule.add("camera", tour::<N>)?.in_phase(&phase::READ);
        schedule.add("lights", lights::switch::<LANES>)?;
        schedule.add("batteries", robot::batteries)?;
        Ok(schedule.build()?)
    }

    /// Spawns the chargers, the camera and the robots.
    pub fn populate(world: &mut World<S>, seed: u64) -> Result<(), Error> {
        let Floor { plan, graph } = *world.resource()?;
        for crossing in 0..plan.crossings() {
            for direction in [0, 2]
                .into_iter()
                .filter(|&direction| plan.neighbour(crossing, direction).is_some())
            {
                for distance in [8, 18].map(Fix::from_int) {
                    let place = Place {
                        lane: Plan::aisle(crossing, direction),
                        distance,
                    };
                    let point =
                        map::at_shelf(graph, place, 0).ok_or(Error::NoSuchLane(place.lane))?;
                    world.spawn((
                        Slot { tags: CHARGER },
                        Position::<N>::new(point.cast()),
                        Dock(place),
                    ))?;
                }
            }
        }
        world.spawn((Viewer::Everything, Position::<N>::ZERO))?;

        // The spawner makes one kind after the other, so each takes every fourth place or the rest.
        let all = places::along_lanes(graph, TagFilter::all(AISLE), ROBOTS).enumerate();
        let part = |is_fourth| {
            all.clone()
                .filter(move |(index, _)| (index % 4 == 3) == is_fourth)
                .map(|(_, spot)| spot)
        };
        let mut random = Random::new(seed);
        robot::Robots::<S, N>::SPAWNER.spawn(
            world,
            ROBOTS,
            part(false).chain(part(true)),
            |spot: Spot, draft| {
                spot.place::<N>(draft);
                let [side, charge, high, low] =
                    [2048, 1024, 1 << 15, 1 << 15].map(|limit| random.below(limit) as u32);
                if let Some(traveller) = draft.get_mut::<Traveller>() {
                    traveller.side = Fix::from_bits(2 * side as i32 - 2048);
                }
                if let Some(robot) = draft.get_mut::<Robot>() {
                    (robot.charge, robot.seed) =
                        (FULL / 5 + charge * (FULL * 4 / 5) / 1024, high << 17 | low);
                }
            },
        )?;
        Ok(())
    }
}

/// Moves the camera round the middle of the hall.
fn tour<N: Number>(
    mut cameras: Query<&mut Position<N>, With<Viewer>>,
    floor: Res<Floor>,
    clock: Res<Clock>,
) {
    const LAP: u32 = 400;
    let [width, depth] = floor.plan.extent();
    let offset = Vec2::from_turns(<N::Real>::ratio(clock.frame() % LAP, LAP))
        * Fix::from_int(width.min(depth).min(3 * PITCH) / 4).into();
    cameras.for_each(|mut camera| {
        *camera = Position::new(map::at(width / 2, depth / 2).cast() + offset)
    });
}

/// Where the camera is.
fn camera<S: Fleet>(world: &World<S>) -> Vec2<<S::Number as Number>::Real> {
    let camera = world
        .view_filtered::<&Position<S::Number>, With<Viewer>>()
        .single();
    camera.map_or(Vec2::ZERO, |position| position.vector())
}
