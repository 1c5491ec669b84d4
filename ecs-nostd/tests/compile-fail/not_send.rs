#![allow(dead_code)]

use ecs_nostd::*;

#[derive(Component)]
#[component(group = Shared)]
struct Counted(std::rc::Rc<u8>);

group! { Shared: Counted }
schema! { Game: Shared }
storage! { static STORE: Game, chunks = 1, entities = 1 }

fn main() {
    let world = STORE.take().unwrap();
    std::thread::spawn(move || drop(world));
}
