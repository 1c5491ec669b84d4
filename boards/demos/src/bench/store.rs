//! The store's operations as a user writes them, each in a function that is not inlined. A board's
//! `bench` counts their cycles, and the emulated benchmarks their instructions and bytes.

use ecs_nostd::{Component, Entity, World, schema};

/// How many entities the cases have.
pub const ENTITIES: usize = 1000;

/// Where an entity is.
#[derive(Component, Clone, Copy, PartialEq)]
pub struct Position(pub [f32; 3]);

/// How fast it moves.
#[derive(Component, Clone, Copy, PartialEq)]
#[component(enableable)]
pub struct Velocity(pub [f32; 3]);

/// The component that comes and goes.
#[derive(Component, Clone, Copy, PartialEq)]
pub struct Health(pub u32);

schema! {
    /// The benchmark's components.
    pub Bodies: Position, Velocity, Health
}

/// The components of entity number `n`: small integers, so that sums of them are exact.
#[inline]
pub fn body(n: u16) -> (Position, Velocity) {
    let n = f32::from(n);
    (Position([n, 1.0, 2.0]), Velocity([2.0, n, 4.0]))
}

/// Spawns one entity.
#[inline(never)]
pub fn spawn(world: &mut World<Bodies>, n: u16) -> Option<Entity> {
    world.spawn(body(n)).ok()
}

/// Spawns `count` entities.
#[inline(never)]
pub fn spawn_batch(world: &mut World<Bodies>, count: u16) -> bool {
    world.spawn_batch((0..count).map(body)).is_ok()
}

/// `p += v * dt` for every entity whose velocity is enabled.
#[inline(never)]
pub fn iterate(world: &mut World<Bodies>, dt: f32) {
    let mut bodies = world.query::<(&mut Position, &Velocity)>();
    bodies.for_each(|(Position(p), Velocity(v))| {
        p[0] += v[0] * dt;
        p[1] += v[1] * dt;
        p[2] += v[2] * dt;
    });
}

/// Finds one position.
#[inline(never)]
pub fn get(world: &World<Bodies>, entity: Entity) -> Option<&Position> {
    world.get::<Position>(entity).ok()
}

/// Switches one velocity on or off.
#[inline(never)]
pub fn set_enabled<const ON: bool>(world: &mut World<Bodies>, entity: Entity) -> bool {
    world.set_enabled::<Velocity>(entity, ON).is_ok()
}

/// Adds a component.
#[inline(never)]
pub fn insert(world: &mut World<Bodies>, entity: Entity, health: u32) -> bool {
    world.insert(entity, Health(health)).is_ok()
}

/// Takes it away.
#[inline(never)]
pub fn remove(world: &mut World<Bodies>, entity: Entity) -> Option<u32> {
    world.remove::<Health>(entity).ok().map(|health| health.0)
}

/// Despawns one entity.
#[inline(never)]
pub fn despawn(world: &mut World<Bodies>, entity: Entity) -> bool {
    world.despawn(entity).is_ok()
}
