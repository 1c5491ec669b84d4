use ecs_nostd::*;

schema! { Board: Resource<*mut u32> }
storage! { static STORE: Board, chunks = 1, entities = 1 }

fn main() {
    let world = STORE.take().unwrap();
    std::thread::spawn(move || drop(world));
}
