//! A mistake that AddressSanitizer must report. Without that, do not run it.

#![allow(unsafe_code)]

use ecs_nostd::{Component, Config, World, schema};

#[derive(Component)]
struct Byte(u8);

schema! { Bytes: Byte }

#[test]
fn a_read_runs_out_of_a_worlds_region() {
    let config = Config::new().entities(1).chunks(1).chunk_bytes(256);
    let mut world = World::<Bytes>::boxed(config).unwrap();
    let entity = world.spawn(Byte(1)).unwrap();
    let start = &raw const world.get::<Byte>(entity).unwrap().0;
    for offset in 0..4096 {
        // SAFETY: none. The region is smaller than this.
        unsafe { start.wrapping_add(offset).read_volatile() };
    }
}
