#![allow(dead_code)]

use ecs_nostd::*;

#[derive(Component)]
#[component(enableable)]
struct Position(f32);
#[derive(Component)]
struct Velocity(f32);

schema! { Game: Position, Velocity }
storage! { static STORE: Game, chunks = 2, entities = 8 }

#[derive(Component)]
struct Fuel(u8);

fn main() {
    let mut world = STORE.take().unwrap();
    let entity = world.spawn((Position(0.0), Fuel(1))).unwrap();
    world.get::<Fuel>(entity).unwrap();
    world.query::<&mut Fuel>();
    world.query_filtered::<&Position, Without<Fuel>>();
}
