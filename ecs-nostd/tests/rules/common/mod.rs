//! Components and a world that several tests share.

pub mod threads;

use ecs_nostd::{Component, Config, World, schema};

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(by_field)]
pub struct Position {
    pub x: f32,
    pub y: f32,
}

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(by_field, enableable)]
pub struct Velocity(pub f32, pub f32);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(enableable)]
pub struct Health(pub u32);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Frozen;

schema! { pub Game: Position, Velocity, Health, Frozen }

pub const ORIGIN: Position = Position { x: 0.0, y: 0.0 };

/// Chunks of 256 bytes: 37 rows of `Health` alone.
pub const fn small(chunks: usize, entities: usize) -> Config {
    Config::new()
        .chunks(chunks)
        .entities(entities)
        .chunk_bytes(256)
}

pub fn world(chunks: usize, entities: usize) -> World<Game> {
    World::boxed(small(chunks, entities)).unwrap()
}
