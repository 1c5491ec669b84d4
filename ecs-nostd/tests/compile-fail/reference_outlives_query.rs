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
    let mut query = world.query::<&mut Position>();
    let first = query.iter_mut().next().unwrap();
    drop(query);
    first.0 = 1.0;

    let mut kept = None;
    world.query::<&Position>().for_each(|position| kept = Some(position));
    assert!(kept.is_some());

    let read = world.view::<&Position>().iter().next();
    world.clear();
    assert!(read.is_some());
}
