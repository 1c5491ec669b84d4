//! What the store's cases ask of an implementation, and this library as one.

use ecs_nostd::{Entity, World};

use crate::store::{self, Bodies, Health, Position, Velocity};

/// A store of entities with a position and a velocity. Each operation that is counted is, or only
/// calls, one function that is not inlined.
pub trait Subject {
    /// The name in its rows.
    const NAME: &str;
    /// A handle.
    type Entity: Copy;

    /// Spawns entity number `n`, with the values of [`store::body`].
    fn spawn(&mut self, n: u16) -> Option<Self::Entity>;
    /// Spawns so many, from number 0 on.
    fn spawn_batch(&mut self, count: u16) -> bool;
    /// `p += v * dt`.
    fn iterate(&mut self, dt: f32);
    /// Finds a position.
    fn get(&mut self, entity: Self::Entity) -> Option<&[f32; 3]>;
    /// Adds a component of four bytes.
    fn insert(&mut self, entity: Self::Entity, health: u32) -> bool;
    /// Takes it away, and checks its value if it gets that.
    fn remove(&mut self, entity: Self::Entity, health: u32) -> bool;
    /// Despawns an entity.
    fn despawn(&mut self, entity: Self::Entity) -> bool;

    /// Spawns one that can be switched off, by a bit or a flag.
    fn spawn_switched(&mut self, n: u16) -> Option<Self::Entity> {
        self.spawn(n)
    }
    /// Switches such an entity on or off.
    fn switch<const ON: bool>(&mut self, entity: Self::Entity) -> bool;
    /// `p += v * dt` for those that are on.
    fn iterate_switched(&mut self, dt: f32) {
        self.iterate(dt);
    }

    /// Sets room aside for so many, if it can. Neither this nor what follows is counted.
    fn reserve(&mut self, count: usize) {
        _ = count;
    }
    /// Starts again with no entities.
    fn reset(&mut self);
    /// Visits each position, and whether its entity has the third component.
    fn survey(&mut self, visit: &mut dyn FnMut(&[f32; 3], bool));
}

impl Subject for World<Bodies> {
    const NAME: &str = "ours";
    type Entity = Entity;

    fn spawn(&mut self, n: u16) -> Option<Entity> {
        store::spawn(self, n)
    }

    fn spawn_batch(&mut self, count: u16) -> bool {
        store::spawn_batch(self, count)
    }

    fn iterate(&mut self, dt: f32) {
        store::iterate(self, dt);
    }

    fn get(&mut self, entity: Entity) -> Option<&[f32; 3]> {
        store::get(self, entity).map(|position| &position.0)
    }

    fn insert(&mut self, entity: Entity, health: u32) -> bool {
        store::insert(self, entity, health)
    }

    fn remove(&mut self, entity: Entity, health: u32) -> bool {
        store::remove(self, entity) == Some(health)
    }

    fn despawn(&mut self, entity: Entity) -> bool {
        store::despawn(self, entity)
    }

    fn switch<const ON: bool>(&mut self, entity: Entity) -> bool {
        store::set_enabled::<ON>(self, entity)
    }

    fn reset(&mut self) {
        defmt::unwrap!(self.check());
        self.clear();
    }

    fn survey(&mut self, visit: &mut dyn FnMut(&[f32; 3], bool)) {
        for (position, health) in
            self.view_filtered::<(&Position, Option<&Health>), ecs_nostd::Present<Velocity>>()
        {
            visit(&position.0, health.is_some());
        }
    }
}

/// Uses each operation once. What an image with this has more than `empty` is their flash.
#[inline(always)]
pub fn use_each(subject: &mut impl Subject) -> Option<()> {
    use core::hint::black_box;

    let entity = subject.spawn_switched(black_box(5))?;
    subject.spawn_batch(black_box(999)).then_some(())?;
    subject.iterate(black_box(0.5));
    subject.switch::<false>(entity).then_some(())?;
    subject.switch::<true>(entity).then_some(())?;
    subject.insert(entity, black_box(7)).then_some(())?;
    subject.remove(entity, 7).then_some(())?;
    (subject.get(entity)?[0] == 6.0).then_some(())?;
    subject.despawn(entity).then_some(())
}
