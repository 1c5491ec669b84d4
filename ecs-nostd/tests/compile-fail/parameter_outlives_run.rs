#![allow(dead_code)]

use ecs_nostd::*;

schema! { Game: Resource<u8>, ScratchSpace[8] }

fn keep(world: &mut World<Game>) -> &'static mut [u8] {
    world.run(|mut scratch: Scratch| scratch.slice(1, 0).unwrap()).unwrap()
}

fn main() {}
