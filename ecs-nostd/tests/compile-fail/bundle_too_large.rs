#![allow(dead_code)]

use ecs_nostd::*;

#[derive(Component)]
struct Half<const N: u8>([u8; 40_000]);

schema! { Game: Half<0>, Half<1> }
storage! { static STORE: Game, chunks = 1, entities = 1, chunk_bytes = 65_536 }

fn main() {
    let mut world = STORE.take().unwrap();
    world.spawn((Half::<0>([0; 40_000]), Half::<1>([0; 40_000]))).unwrap();
}
