#![allow(dead_code)]

use ecs_nostd::*;

#[derive(Component)]
#[component(enableable)]
struct Position(f32);
#[derive(Component)]
struct Velocity(f32);

schema! { Game: Position, Velocity }
storage! { static STORE: Game, chunks = 2, entities = 8 }

fn main() {
    let mut world = STORE.take().unwrap();
    world.query::<(&mut Position, &Position)>().for_each(drop);
}
