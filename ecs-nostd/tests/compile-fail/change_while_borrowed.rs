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
    for (entity, _) in world.query::<(Entity, &Position)>() {
        world.despawn(entity).unwrap();
    }

    let entity = world.spawn(Position(0.0)).unwrap();
    let position = world.get::<Position>(entity).unwrap();
    world.clear();
    assert_eq!(position.0, 0.0);

    let mut spawned = world.spawn_batch([Position(0.0)]).unwrap();
    world.clear();
    spawned.next();
}
