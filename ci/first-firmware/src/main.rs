//! Moves a ship, and leaves QEMU with a status that says whether it has arrived.

#![no_std]
#![no_main]

// It has the critical section.
use cortex_m as _;
use ecs_nostd::{Component, schema, storage};

#[derive(Component, Clone, Copy)]
#[component(by_field)]
struct Position {
    x: f32,
}

#[derive(Component, Clone, Copy)]
#[component(by_field)]
struct Velocity {
    x: f32,
}

schema! { Game: Position, Velocity }
storage! { static STORE: Game, chunks = 2, chunk_bytes = 1024, entities = 100 }

#[cortex_m_rt::entry]
fn main() -> ! {
    let mut world = STORE.take().unwrap();
    let ship = (Position { x: 1.0 }, Velocity { x: 4.0 });
    let ship = world.spawn(ship).ok().unwrap();

    for mut chunk in world.query::<(&mut Position, &Velocity)>().chunks() {
        let (mask, (position, velocity)) = chunk.columns();
        ecs_kernels::integrate(position.x, velocity.x, 0.5, mask).unwrap();
    }
    assert_eq!(world.get::<Position>(ship).unwrap().x, 3.0);
    semihosting::process::exit(0)
}
