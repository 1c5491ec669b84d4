#![allow(dead_code)]

use ecs_nostd::*;

schema! { Game: }
storage! { static STORE: Game, chunks = 4, entities = 0 }

fn main() {}
