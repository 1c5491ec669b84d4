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
    for mut chunk in world.query::<&mut Position>().chunks() {
        let (_, first) = chunk.columns();
        let (_, second) = chunk.columns();
        first[0].0 = second[0].0;
    }

    let mut query = world.query::<Entity>();
    let mut chunk = query.chunks().next().unwrap();
    let mut entities = chunk.columns().1.iter();
    drop(chunk);
    entities.next();
}
