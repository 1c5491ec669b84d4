//! Counts the instructions of bulk changes, shared values, relations and instantiation on 1,000
//! entities, and checks their results.

#![no_std]
#![no_main]

use core::hint::black_box;

use defmt::{assert, assert_eq, unwrap};
use ecs_emulated::InstructionCounter;
use ecs_nostd::{ChildOf, Component, Entity, Prefabs, With, World, schema, storage};
use ecs_target_benches::report;
use ecs_target_benches::store::{ENTITIES, Health, Position, Velocity, body};

#[derive(Component, Clone, Copy, PartialEq)]
#[component(shared)]
struct Team(u32);

schema! { Scene: Position, Velocity, Health, Team, ChildOf, Prefabs }
storage! {
    static STORE: Scene, chunks = 6, chunk_bytes = 8192, entities = ENTITIES + 4, edges = ENTITIES
}

/// The children of each parent.
const FAN: usize = 3;

struct Bench {
    counter: InstructionCounter,
    world: World<Scene>,
    handles: [Entity; ENTITIES],
}

impl Bench {
    /// Counts a case that goes through all entities, and returns its result.
    #[inline(never)]
    fn case<R>(&mut self, name: &str, case: impl Fn(&mut World<Scene>, &[Entity]) -> R) -> R {
        let (world, handles, mut result) = (&mut self.world, &self.handles[..], None);
        let count = self
            .counter
            .count(|| result = Some(case(black_box(&mut *world), black_box(handles))));
        report(name, count, ENTITIES);
        unwrap!(self.world.check());
        unwrap!(result)
    }

    fn populate(&mut self) {
        assert!(self.world.is_empty());
        let spawned = unwrap!(self.world.spawn_batch((0..ENTITIES as u16).map(body)));
        self.handles
            .iter_mut()
            .zip(spawned)
            .for_each(|(handle, entity)| *handle = entity);
    }

    fn bulk(&mut self) {
        type All = With<Position>;
        self.populate();
        let inserted = self.case("bulk_insert", |world, _| {
            world.bulk::<All>().insert(Health(7)).ok()
        });
        assert_eq!(
            (inserted, self.world.view::<&Health>().count()),
            (Some(ENTITIES), ENTITIES)
        );
        let removed = self.case("bulk_remove", |world, _| {
            world.bulk::<All>().remove::<Health>().ok()
        });
        assert_eq!(
            (removed, self.world.view::<&Health>().count()),
            (Some(ENTITIES), 0)
        );
        self.case("bulk_despawn", |world, _| world.bulk::<All>().despawn());
        self.populate();
        self.case("bulk_disable", |world, _| {
            world.bulk::<All>().set_enabled::<Velocity>(false)
        });
        assert_eq!(self.world.view::<&Velocity>().count(), 0);
        self.world.clear();
    }

    fn shared(&mut self) {
        let spawned = self.case("spawn_shared", |world, _| {
            (0..ENTITIES as u16).all(|n| world.spawn((body(n), Team(u32::from(n % 4)))).is_ok())
        });
        assert!(spawned);
        assert_eq!(self.world.archetypes().count(), 4);
        self.world.clear();
    }

    fn relations(&mut self) {
        self.populate();
        let related = self.case("relate", |world, all| {
            (1..all.len()).all(|n| world.relate(all[n], ChildOf, all[(n - 1) / FAN]).is_ok())
        });
        assert!(related);
        let children = self.case("parent", |world, all| {
            let parent = |entity| world.links::<ChildOf>(entity).ok()?.target();
            all.iter()
                .filter(|&&entity| parent(entity).is_some())
                .count()
        });
        let below = self.case("descendants", |world, all| {
            let descendants = unwrap!(world.links::<ChildOf>(all[0])).descendants();
            descendants.map(black_box).count()
        });
        assert_eq!((children, below), (ENTITIES - 1, ENTITIES - 1));
        unwrap!(self.case("despawn_tree", |world, all| world.despawn(all[0])));
        assert!(self.world.is_empty());
    }

    fn prefabs(&mut self) {
        let root = unwrap!(self.world.spawn(body(0)));
        unwrap!(self.world.set_prefab(root, true));
        let copies = |count| {
            move |world: &mut World<Scene>, _: &[Entity]| world.instantiate_batch(root, count, drop)
        };
        unwrap!(self.case("instantiate", copies(ENTITIES)));
        assert_eq!(self.world.bulk::<()>().despawn(), ENTITIES);

        for n in 0..FAN as u16 {
            let child = unwrap!(self.world.spawn(body(n)));
            unwrap!(self.world.relate(child, ChildOf, root));
        }
        unwrap!(self.world.set_prefab(root, true));
        unwrap!(self.case("instantiate_tree", copies(ENTITIES / (1 + FAN))));
        assert_eq!(self.world.view::<&Position>().count(), ENTITIES);
    }
}

#[cortex_m_rt::entry]
fn main() -> ! {
    let mut bench = Bench {
        counter: InstructionCounter::new(unwrap!(cortex_m::Peripherals::take()).SYST),
        world: unwrap!(STORE.take()),
        handles: [Entity::PLACEHOLDER; ENTITIES],
    };
    bench.bulk();
    bench.shared();
    bench.relations();
    bench.prefabs();
    ecs_emulated::exit()
}
