//! bevy_ecs, with kept query states, whole columns, and no change detection.

use bevy_ecs::prelude::{DetectChangesMut, Entity, QueryState, World};
use ecs_target_benches::subject::Subject;

use crate::parts::{Flag, Health, Position, Velocity, body, step};

/// A world of bevy_ecs, and its queries.
pub struct Peer {
    world: World,
    movers: QueryState<(&'static mut Position, &'static Velocity)>,
    positions: QueryState<&'static Position>,
    flags: Option<QueryState<&'static mut Flag>>,
    switched: Option<QueryState<(&'static mut Position, &'static Velocity, &'static Flag)>>,
}

impl Default for Peer {
    fn default() -> Self {
        let mut world = World::new();
        Self {
            movers: world.query(),
            positions: world.query(),
            flags: None,
            switched: None,
            world,
        }
    }
}

impl Subject for Peer {
    const NAME: &str = "bevy_ecs";
    type Entity = Entity;

    #[inline(never)]
    fn spawn(&mut self, n: u16) -> Option<Entity> {
        Some(self.world.spawn(body(n)).id())
    }

    #[inline(never)]
    fn spawn_batch(&mut self, count: u16) -> bool {
        self.world.spawn_batch((0..count).map(body));
        true
    }

    #[inline(never)]
    fn iterate(&mut self, dt: f32) {
        let all = self.movers.iter_mut(&mut self.world);
        all.for_each(|(mut p, v)| step(p.bypass_change_detection(), v, dt));
    }

    #[inline(never)]
    fn get(&mut self, entity: Entity) -> Option<&[f32; 3]> {
        /// Only after an archetype has been created.
        #[cold]
        fn update(positions: &mut QueryState<&Position>, world: &World) {
            positions.update_archetypes(world);
        }
        let found = self.positions.get_manual(&self.world, entity).or_else(|_| {
            update(&mut self.positions, &self.world);
            self.positions.get_manual(&self.world, entity)
        });
        found.ok().map(|position| &position.0)
    }

    #[inline(never)]
    fn insert(&mut self, entity: Entity, health: u32) -> bool {
        self.world
            .get_entity_mut(entity)
            .map(|mut entity| _ = entity.insert(Health(health)))
            .is_ok()
    }

    #[inline(never)]
    fn remove(&mut self, entity: Entity, _: u32) -> bool {
        self.world
            .get_entity_mut(entity)
            .map(|mut entity| _ = entity.remove::<Health>())
            .is_ok()
    }

    #[inline(never)]
    fn despawn(&mut self, entity: Entity) -> bool {
        self.world.try_despawn(entity).is_ok()
    }

    fn spawn_switched(&mut self, n: u16) -> Option<Entity> {
        let entity = self.world.spawn((body(n), Flag(true))).id();
        self.flags.get_or_insert_with(|| self.world.query());
        Some(entity)
    }

    #[inline(never)]
    fn switch<const ON: bool>(&mut self, entity: Entity) -> bool {
        let world = self.world.as_unsafe_world_cell();
        self.flags.as_ref().is_some_and(|flags| {
            // SAFETY: the query is of this world, and `&mut self` excludes every other borrow of that.
            let flag = unsafe { flags.query_unchecked_manual(world) }.get_inner(entity);
            flag.map(|mut flag| flag.bypass_change_detection().0 = ON)
                .is_ok()
        })
    }

    #[inline(never)]
    fn iterate_switched(&mut self, dt: f32) {
        let switched = self.switched.get_or_insert_with(|| self.world.query());
        for (mut positions, velocities, flags) in switched
            .contiguous_iter_mut(&mut self.world)
            .into_iter()
            .flatten()
        {
            let all = positions
                .bypass_change_detection()
                .iter_mut()
                .zip(velocities)
                .zip(flags);
            all.filter(|(_, flag)| flag.0)
                .for_each(|((p, v), _)| step(p, v, dt));
        }
    }

    fn reset(&mut self) {
        *self = Self::default();
    }

    fn survey(&mut self, visit: &mut dyn FnMut(&[f32; 3], bool)) {
        for (position, health) in self
            .world
            .query::<(&Position, Option<&Health>)>()
            .iter(&self.world)
        {
            visit(&position.0, health.is_some());
        }
    }
}
