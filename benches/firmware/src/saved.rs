//! The world of the snapshot benchmarks: the store's bodies, as a catalog can save them.

use ecs_nostd::snapshot::{Catalog, Item, Reflect};
use ecs_nostd::{Component, World, schema, storage};
use serde::{Deserialize, Serialize};

/// Half of the store's, so that SysTick can count a whole load at any opt-level, and all fits the
/// memory of the Cortex-M0's images.
pub const ENTITIES: usize = 500;

/// Where an entity is.
#[derive(Component, Clone, Copy, PartialEq, Serialize, Deserialize, Reflect)]
pub struct Position(pub [f32; 3]);

/// How fast it moves.
#[derive(Component, Clone, Copy, PartialEq, Serialize, Deserialize, Reflect)]
#[component(enableable)]
pub struct Velocity(pub [f32; 3]);

schema! {
    /// The benchmark's components.
    pub Bodies: Position, Velocity
}

storage! { static STORE: Bodies, chunks = 1, entities = ENTITIES }

/// All of it is saved.
pub static SAVED: Catalog<Bodies> =
    Catalog::new(&[Item::component::<Position>(), Item::component::<Velocity>()]);

/// Room for a snapshot of [`bodies`].
pub type Buffer = [u8; 32 * ENTITIES];

/// A world of [`ENTITIES`] bodies. It works once.
#[inline(never)]
pub fn bodies() -> Option<World<Bodies>> {
    let mut world = STORE.take().ok()?;
    let body = |n| {
        let n = f32::from(n);
        (Position([n, 1.0, 2.0]), Velocity([2.0, n, 4.0]))
    };
    world.spawn_batch((0..ENTITIES as u16).map(body)).ok()?;
    Some(world)
}
