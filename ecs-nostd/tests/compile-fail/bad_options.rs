#![allow(dead_code)]

use ecs_nostd::*;

#[derive(Component)]
#[component(sparse)]
struct Unknown;

#[derive(Component, Clone, Copy)]
#[component(by_field)]
enum NoFields {}

#[derive(Component)]
#[component(by_field)]
struct NotCopy(u8);

schema! { Game: }
storage! { static A: Game, chunk = 4, entities = 1 }
storage! { static B: Game, chunks = 4, chunks = 1 }
storage! { static NO_CHUNKS: Game, entities = 1 }
storage! { static C: Game, chunks = 4, entities = 1, section = ".text" }

fn main() {}
