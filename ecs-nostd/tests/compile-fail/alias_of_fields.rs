#![allow(dead_code)]

use ecs_nostd::*;

#[derive(Component, Clone, Copy)]
#[component(by_field)]
struct Point(i16, i16);

schema! { Game: Point }
storage! { static STORE: Game, chunks = 2, entities = 8 }

fn main() {
    let mut world = STORE.take().unwrap();
    world.query::<(Fields<&mut Point>, &Point)>().for_each(drop);
}
