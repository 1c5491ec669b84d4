//! brood, with batches of columns.

use alloc::vec::Vec;

use brood::entity::Identifier;
use brood::query::{Views, result};
use brood::{Entity, Query, Registry, World, entities, entity};
use ecs_target_benches::subject::Subject;

use crate::parts::{Flag, Health, Position, Velocity, body, step};

// A lookup takes a step for each component before its own, so each order has an image.
#[cfg(not(feature = "flag-first"))]
type Components = Registry!(Position, Velocity, Health, Flag);
#[cfg(feature = "flag-first")]
type Components = Registry!(Flag, Position, Velocity, Health);

/// A world of brood.
#[derive(Default)]
pub struct Peer(World<Components>);

impl Subject for Peer {
    const NAME: &str = "brood";
    type Entity = Identifier;

    #[inline(never)]
    fn spawn(&mut self, n: u16) -> Option<Identifier> {
        let (position, velocity) = body(n);
        Some(self.0.insert(entity!(position, velocity)))
    }

    #[inline(never)]
    fn spawn_batch(&mut self, count: u16) -> bool {
        let (positions, velocities): (Vec<_>, Vec<_>) = (0..count).map(body).unzip();
        self.0
            .extend(entities::Batch::new((
                positions,
                (velocities, entities::Null),
            )))
            .len()
            == usize::from(count)
    }

    #[inline(never)]
    fn iterate(&mut self, dt: f32) {
        let all = self
            .0
            .query(Query::<Views!(&mut Position, &Velocity)>::new())
            .iter;
        all.for_each(|result!(p, v)| step(p, v, dt));
    }

    #[inline(never)]
    fn get(&mut self, entity: Identifier) -> Option<&[f32; 3]> {
        let mut entry = self.0.entry(entity)?;
        let result!(position) = entry.query(Query::<Views!(&Position)>::new())?;
        // SAFETY: the value lies in the world, which stays borrowed. Only the entry ends here.
        Some(unsafe { &*core::ptr::from_ref(&position.0) })
    }

    #[inline(never)]
    fn insert(&mut self, entity: Identifier, health: u32) -> bool {
        self.0
            .entry(entity)
            .map(|mut entry| entry.add(Health(health)))
            .is_some()
    }

    #[inline(never)]
    fn remove(&mut self, entity: Identifier, _: u32) -> bool {
        self.0
            .entry(entity)
            .map(|mut entry| entry.remove::<Health, _>())
            .is_some()
    }

    #[inline(never)]
    fn despawn(&mut self, entity: Identifier) -> bool {
        self.0.remove(entity);
        true
    }

    fn spawn_switched(&mut self, n: u16) -> Option<Identifier> {
        let (position, velocity) = body(n);
        Some(self.0.insert(entity!(position, velocity, Flag(true))))
    }

    #[inline(never)]
    fn switch<const ON: bool>(&mut self, entity: Identifier) -> bool {
        let set = |result!(flag): Views!(&mut Flag)| flag.0 = ON;
        self.0
            .entry(entity)
            .and_then(|mut entry| entry.query(Query::<Views!(&mut Flag)>::new()).map(set))
            .is_some()
    }

    #[inline(never)]
    fn iterate_switched(&mut self, dt: f32) {
        let all = self
            .0
            .query(Query::<Views!(&mut Position, &Velocity, &Flag)>::new())
            .iter;
        all.for_each(|result!(p, v, flag)| {
            if flag.0 {
                step(p, v, dt);
            }
        });
    }

    fn reserve(&mut self, count: usize) {
        self.0.reserve::<Entity!(Position, Velocity), _>(count);
    }

    fn reset(&mut self) {
        self.0 = World::new();
    }

    fn survey(&mut self, visit: &mut dyn FnMut(&[f32; 3], bool)) {
        for result!(position, health) in self
            .0
            .query(Query::<Views!(&Position, Option<&Health>)>::new())
            .iter
        {
            visit(&position.0, health.is_some());
        }
    }
}
