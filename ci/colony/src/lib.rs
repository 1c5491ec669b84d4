//! A colony of ants, with every kind of state that a snapshot holds, in under 8 KB.
//!
//! Each tick draws its random numbers from a checksum of all ticks before it. So two worlds that ever
//! differ in a handle, a value, a bit, a signal or an order go apart for good.

#![no_std]

mod checksum;
mod systems;

use ecs_nostd::snapshot::{Catalog, Item, Reflect};
use ecs_nostd::{
    ChildOf, CommandQueue, Component, Config, Disabled, Entity, Error, IncludeDisabled, Prefabs,
    Related, Relation, Resource, ScheduleBuffer, Signal, Signals, World, schema,
};
use serde::{Deserialize, Serialize};

pub use checksum::checksum;

/// The ticks before a snapshot, and those after it.
pub const TICKS: u32 = 300;
/// The capacities on a device, where an archetype takes several chunks.
pub const CONFIG: Config = Config::new()
    .entities(MAX_ENTITIES)
    .chunk_bytes(256)
    .chunks(12)
    .shared_values(TEAMS as usize + 1)
    .edges(2 * MAX_ENTITIES);

const MAX_ENTITIES: usize = 48;
const TEAMS: u32 = 2;

#[derive(Component, Clone, Copy, Serialize, Deserialize, Reflect)]
#[component(by_field)]
struct Position {
    x: i16,
    y: i16,
}

/// An ant rests while this is disabled.
#[derive(Component, Clone, Serialize, Deserialize, Reflect)]
#[component(enableable)]
struct Pace(f32);

/// Its size differs between a device and the desktop. On a device, few rows with it fill a chunk.
#[derive(Component, Clone, Serialize, Deserialize, Reflect)]
enum Cargo {
    Leaves { count: usize, grams: u64 },
    Ant(Entity),
}

#[derive(Component, Clone, Copy, PartialEq, Serialize, Deserialize, Reflect)]
#[component(shared)]
struct Team(u8);

#[derive(Relation, Clone, Copy, Serialize, Deserialize, Reflect)]
struct Follows {
    distance: u8,
}

#[derive(Signal, Clone, Copy, Reflect)]
enum Urge {
    Wake,
    Die,
}

#[derive(Clone, Copy, Serialize, Deserialize, Reflect)]
struct Nest {
    egg: Entity,
    ticks: u32,
    /// Of every signal that was read, and of the world after every tick.
    history: u32,
    /// The [`checksum`] after the last tick.
    latest: u32,
}

schema! {
    /// Its schema.
    pub Ants: Position, Pace, Cargo, Team, Follows, ChildOf, Prefabs,
    Resource<Nest>, Signals<Urge>[16, 16], CommandQueue[256]
}

/// All of it is saved.
pub static SAVED: Catalog<Ants> = Catalog::new(&[
    Item::component::<Position>(),
    Item::component::<Pace>(),
    Item::component::<Cargo>(),
    Item::component::<Team>(),
    Item::relation::<Follows>(),
    Item::relation::<ChildOf>(),
    Item::resource::<Nest>("Nest"),
    Item::signals::<Urge>("Urge"),
]);

/// How far a colony has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    /// Its ticks.
    pub ticks: u32,
    /// A checksum of them all.
    pub history: u32,
    /// What [`checksum`] gave after the last.
    pub latest: u32,
}

impl core::fmt::Display for Progress {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        write!(f, "tick {}, checksum {:#010x}", self.ticks, self.history)
    }
}

/// That of a world.
pub fn progress(world: &World<Ants>) -> Result<Progress, Error> {
    let &Nest {
        ticks,
        history,
        latest,
        ..
    } = world.resource()?;
    Ok(Progress {
        ticks,
        history,
        latest,
    })
}

/// Founds a colony in an empty world.
pub fn found(world: &mut World<Ants>, seed: u32) -> Result<(), Error> {
    let egg = world.spawn((Position { x: 0, y: 0 }, Pace(1.5), Team(0)))?;
    world.set_prefab(egg, true)?;
    world.insert_resource(Nest {
        egg,
        ticks: 0,
        history: seed,
        latest: 0,
    });
    Ok(())
}

/// What runs a colony. After a load, take a new one, as after a reset.
pub struct Life(ScheduleBuffer<Ants, { 4 * (80 + 6 * size_of::<usize>()) }>);

impl Life {
    /// Its schedule.
    pub fn new() -> Result<Self, Error> {
        let mut schedule = ScheduleBuffer::new();
        // It comes first, so the signals of one tick wait for the next.
        schedule.add("obey", systems::obey)?;
        schedule.add("roam", systems::roam)?;
        schedule.add("befall", systems::befall)?;
        Ok(Self(schedule))
    }

    /// Runs some ticks.
    pub fn run(&mut self, world: &mut World<Ants>, ticks: u32) -> Result<Progress, Error> {
        for _ in 0..ticks {
            let now = world.resource::<Nest>()?.ticks + 1;
            self.0.run(world, now)?;
            let latest = checksum(world);
            let nest = world.resource_mut::<Nest>()?;
            (nest.ticks, nest.latest) = (now, latest);
            nest.history = checksum::fold(nest.history, latest);
        }
        progress(world)
    }
}

/// A kind of state that the world lacks, so that a snapshot of it would show too little. A signal
/// waits after every tick.
pub fn lack(world: &World<Ants>) -> Option<&'static str> {
    let any = |test: &dyn Fn(Entity) -> bool| {
        world
            .view_filtered::<Entity, IncludeDisabled>()
            .iter()
            .any(test)
    };
    let has_team = |team| world.view::<&Team>().iter().any(|own| *own == Team(team));
    let usage = world.usage();
    let kinds = [
        ("free slots", usage.entities.used + 1 < usage.entities.peak),
        ("a reused slot", any(&|ant| ant.generation() > 4)),
        (
            "a disabled entity",
            any(&|ant| world.is_entity_enabled(ant) == Ok(false)),
        ),
        (
            "a disabled component",
            !world.view_filtered::<Entity, Disabled<Pace>>().is_empty(),
        ),
        ("cargo", any(&|ant| world.has::<Cargo>(ant))),
        ("two teams", has_team(0) && has_team(1)),
        (
            "a child",
            world
                .view::<Related<ChildOf>>()
                .iter()
                .any(|links| links.target().is_some()),
        ),
        (
            "two followers",
            world
                .view::<Related<Follows>>()
                .iter()
                .any(|links| links.sources().count() > 1),
        ),
        ("a timer", world.next_timer().is_some()),
    ];
    kinds
        .into_iter()
        .find(|(_, is_there)| !is_there)
        .map(|(kind, _)| kind)
}
