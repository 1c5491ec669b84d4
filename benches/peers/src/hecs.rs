//! hecs, with column batches, a prepared query and no checks of borrows.

use ecs_target_benches::subject::Subject;
use hecs::{ColumnBatchType, Entity, PreparedQuery, World};

use crate::parts::{Flag, Health, Position, Velocity, body, step};

/// A world of hecs.
#[derive(Default)]
pub struct Peer(
    World,
    PreparedQuery<(&'static mut Position, &'static Velocity)>,
);

impl Subject for Peer {
    const NAME: &str = "hecs";
    type Entity = Entity;

    #[inline(never)]
    fn spawn(&mut self, n: u16) -> Option<Entity> {
        Some(self.0.spawn(body(n)))
    }

    #[inline(never)]
    fn spawn_batch(&mut self, count: u16) -> bool {
        let mut kind = ColumnBatchType::new();
        kind.add::<Position>().add::<Velocity>();
        let batch = kind.into_batch(count.into());
        if let (Some(mut positions), Some(mut velocities)) = (batch.writer(), batch.writer()) {
            for (position, velocity) in (0..count).map(body) {
                _ = (positions.push(position), velocities.push(velocity));
            }
        }
        batch
            .build()
            .map(|batch| self.0.spawn_column_batch(batch))
            .is_ok()
    }

    #[inline(never)]
    fn iterate(&mut self, dt: f32) {
        self.1
            .query_mut(&mut self.0)
            .for_each(|(p, v)| step(p, v, dt));
    }

    #[inline(never)]
    fn get(&mut self, entity: Entity) -> Option<&[f32; 3]> {
        let position = self.0.query_one_mut::<&Position>(entity);
        position.ok().map(|position| &position.0)
    }

    #[inline(never)]
    fn insert(&mut self, entity: Entity, health: u32) -> bool {
        self.0.insert_one(entity, Health(health)).is_ok()
    }

    #[inline(never)]
    fn remove(&mut self, entity: Entity, health: u32) -> bool {
        self.0
            .remove_one::<Health>(entity)
            .is_ok_and(|found| found.0 == health)
    }

    #[inline(never)]
    fn despawn(&mut self, entity: Entity) -> bool {
        self.0.despawn(entity).is_ok()
    }

    fn spawn_switched(&mut self, n: u16) -> Option<Entity> {
        let (position, velocity) = body(n);
        Some(self.0.spawn((position, velocity, Flag(true))))
    }

    #[inline(never)]
    fn switch<const ON: bool>(&mut self, entity: Entity) -> bool {
        let flag = self.0.query_one_mut::<&mut Flag>(entity);
        flag.map(|flag| flag.0 = ON).is_ok()
    }

    #[inline(never)]
    fn iterate_switched(&mut self, dt: f32) {
        let all = self
            .0
            .query_mut::<(&mut Position, &Velocity, &Flag)>()
            .into_iter();
        all.filter(|(_, _, flag)| flag.0)
            .for_each(|(p, v, _)| step(p, v, dt));
    }

    fn reserve(&mut self, count: usize) {
        self.0.reserve::<(Position, Velocity)>(count as u32);
    }

    fn reset(&mut self) {
        *self = Self::default();
    }

    fn survey(&mut self, visit: &mut dyn FnMut(&[f32; 3], bool)) {
        for (position, health) in self.0.query_mut::<(&Position, Option<&Health>)>() {
            visit(&position.0, health.is_some());
        }
    }
}
