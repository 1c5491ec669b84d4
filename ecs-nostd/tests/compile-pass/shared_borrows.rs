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
    world.spawn((Position(1.0), (Velocity(2.0),))).unwrap();
    assert_eq!(world.query::<(&Position, Option<&Position>)>().count(), 1);
    assert_eq!(world.query::<(&mut Position, EnabledMut<Position>)>().count(), 1);
    assert_eq!(world.query_filtered::<&mut Position, With<Position>>().count(), 1);
}
