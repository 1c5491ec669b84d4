#![allow(dead_code)]

use ecs_nostd::*;

#[derive(Component)]
struct Frame([u8; 300]);

schema! { Game: Frame }
storage! { static STORE: Game, chunks = 1, entities = 1, chunk_bytes = 256 }

fn main() {}
