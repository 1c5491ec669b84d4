#![allow(dead_code)]

use ecs_nostd::*;

#[derive(Component)]
struct Counter(std::cell::Cell<u8>);

schema! { Game: Counter }
storage! { static STORE: Game, chunks = 1, entities = 1 }

fn main() {
    let world = STORE.take().unwrap();
    std::thread::scope(|scope| drop(scope.spawn(|| world.len())));
}
