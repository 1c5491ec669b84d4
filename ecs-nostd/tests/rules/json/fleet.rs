//! A schema with every kind of item. The checked-in scene is written for it.

use ecs_nostd::snapshot::{Catalog, Item, Reflect};
use ecs_nostd::{
    ChildOf, Component, Config, Entity, Prefabs, Relation, Resource, Signal, Signals, World, schema,
};
use fixed::types::I16F16;
use serde::{Deserialize, Serialize};

pub const VERSION_1: &str = include_str!("../../scenes/version-1.json");

#[derive(Component, Serialize, Deserialize, Reflect)]
pub struct Position {
    pub x: f32,
    pub y: f32,
}

#[derive(Component, Serialize, Deserialize, Reflect)]
#[component(enableable)]
pub struct Health(pub u8);

#[derive(Component, Serialize, Deserialize, Reflect)]
pub struct Callsign(pub heapless::String<8>);

#[derive(Component, Serialize, Deserialize, Reflect)]
pub struct Cargo {
    pub crates: heapless::Vec<u16, 3>,
    pub tonnes: I16F16,
    pub serial: std::num::NonZeroU64,
}

#[derive(Component, Serialize, Deserialize, Reflect, Debug, PartialEq)]
pub enum Order {
    Wait,
    Follow(Entity),
    Attack { whom: Entity },
}

#[derive(Component, Serialize, Deserialize, Reflect)]
pub struct Frozen;

#[derive(Component, Serialize, Deserialize, Reflect, Clone, Copy, PartialEq)]
#[component(shared)]
pub struct Team(pub u8);

#[derive(Component, Clone, Copy, Default)]
#[component(per_chunk)]
pub struct Bounds;

#[derive(Component)]
pub struct Pin;

#[derive(Relation, Serialize, Deserialize, Reflect, Clone, Copy, PartialEq)]
pub struct Feeds(pub u8);

#[derive(Relation, Serialize, Deserialize, Reflect, Clone, Copy)]
#[relation(exclusive)]
pub struct Aims;

#[derive(Signal, Reflect, Clone, Copy)]
pub enum Alarm {
    Hit,
    Low,
    Empty,
}

#[derive(Signal, Reflect, Clone, Copy)]
pub struct Ping;

schema! {
    pub Fleet: Position, Health, Callsign, Cargo, Order, Frozen, Team, Bounds, Pin, Feeds, Aims,
    ChildOf, Prefabs, Resource<u32>, Resource<Option<Entity>>, Signals<Alarm>[8, 8], Signals<Ping>[2]
}

pub static SAVED: Catalog<Fleet> = Catalog::new(&[
    Item::component::<Position>(),
    Item::component::<Health>(),
    Item::component::<Callsign>(),
    Item::component::<Cargo>(),
    Item::component::<Order>(),
    Item::component::<Frozen>(),
    Item::component::<Team>(),
    Item::per_chunk::<Bounds>(),
    Item::skip::<Pin>(),
    Item::relation::<Feeds>(),
    Item::relation::<Aims>(),
    Item::relation::<ChildOf>(),
    Item::resource::<u32>("Score"),
    Item::resource::<Option<Entity>>("Leader"),
    Item::signals::<Alarm>("Alarms"),
    Item::signals::<Ping>("Pings"),
]);

pub fn world() -> World<Fleet> {
    let config = Config::new().chunks(64).chunk_bytes(256).entities(64);
    World::boxed(config.edges(128).shared_values(16)).unwrap()
}

pub fn loaded(json: &str) -> World<Fleet> {
    let mut world = world();
    SAVED.load_json(&mut world, json).unwrap();
    world.check().unwrap();
    world
}

pub fn saved(world: &World<Fleet>) -> Vec<u8> {
    let mut bytes = Vec::new();
    SAVED.save(world, &mut bytes).unwrap();
    bytes
}
