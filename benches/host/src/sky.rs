//! sky_ecs, with prepared queries and accessors.

use std::iter::repeat_n;

use sky_ecs::{Bundle, EntityId, PreparedEntityAccessor, PreparedQuery, World};

use crate::cases::*;
use crate::parts::*;

fn world<B: Bundle + Clone>(bundle: B, count: usize) -> (World, Vec<EntityId>) {
    let mut world = World::new();
    let entities = repeat_n(bundle, count)
        .map(|bundle| world.spawn(bundle))
        .collect();
    (world, entities)
}

fn sum<T: Send + Sync + 'static>(world: &mut World, read: fn(&T) -> f32) -> f64 {
    let mut sum = 0.0;
    world
        .query::<&T>()
        .for_each(|value| sum += f64::from(read(value)));
    sum
}

fn xs(world: &mut World) -> f64 {
    sum::<Position>(world, |position| position.0.x)
}

fn come_and_go<T: Copy + 'static>(
    bench: &mut Bench,
    case: Case,
    state: (World, Vec<EntityId>),
    value: T,
) {
    let run = move |(world, entities): &mut (World, Vec<_>)| {
        entities
            .iter()
            .for_each(|&entity| _ = world.insert(entity, value));
        entities
            .iter()
            .filter(|&&entity| world.remove::<T>(entity))
            .count()
    };
    bench.add(case, state, run, |_, count| count as f64);
}

pub fn bench(bench: &mut Bench) {
    let spawn = |(): &mut ()| {
        let mut world = World::new();
        (0..MANY).for_each(|_| _ = world.spawn(BODY));
        world
    };
    bench.add(SPAWN, (), spawn, |_, mut world| xs(&mut world));
    let spawn_batch = |(): &mut ()| {
        let mut world = World::new();
        world.spawn_batch((0..MANY).map(|_| BODY));
        world
    };
    bench.add(SPAWN_BATCH, (), spawn_batch, |_, mut world| xs(&mut world));

    let mut movers = PreparedQuery::<(&mut Position, &Velocity)>::new();
    let add = move |world: &mut World| {
        movers.for_each_chunk(world, |p, v| {
            p.iter_mut().zip(v).for_each(|(p, v)| p.0 += v.0)
        })
    };
    bench.add(SIMPLE_ITER, world(BODY, MANY).0, add, |world, ()| xs(world));
    for case in MOVES {
        let mut movers = PreparedQuery::<(&mut Position, &Velocity)>::new();
        let step = move |world: &mut World| {
            movers.for_each_chunk(world, |p, v| {
                p.iter_mut().zip(v).for_each(|(p, v)| p.0 += v.0 * DT)
            })
        };
        bench.add(case, world(MOVER, case.entities).0, step, |world, ()| {
            xs(world)
        });
    }

    let (mut split, mut all) = (World::new(), PreparedQuery::<&mut Data>::new());
    macro_rules! spawn {
        ($($kind:literal)*) => { $(split.spawn_batch(repeat_n((Kind::<$kind>(0.0), Data(1.0)), FEW));)* };
    }
    with_kinds!(spawn);
    let double = move |world: &mut World| all.for_each(world, |data| data.0 *= 2.0);
    bench.add(FRAG_ITER, split, double, |world, ()| {
        sum::<Data>(world, |data| data.0)
    });

    come_and_go(bench, ADD_REMOVE, world((Data(0.0),), MANY), Extra(0.0));
    come_and_go(bench, TOGGLE, world(MOVER, MANY), Off);

    let ((scattered, entities), mut positions) = (
        world(MOVER, MANY),
        PreparedEntityAccessor::<Position>::new(),
    );
    let get = move |(world, entities): &mut (World, Vec<_>)| {
        let positions = positions.bind(world);
        entities
            .iter()
            .filter_map(|&entity| positions.get(entity))
            .map(|p| u64::from(p.0.x.to_bits()))
            .sum::<u64>()
    };
    bench.add(GET, (scattered, shuffled(entities)), get, |_, sum| {
        sum as f64
    });

    let mut spinners = PreparedQuery::<(&mut Attitude, &Speed)>::new();
    let spin = move |world: &mut World| spinners.for_each(world, |q, speed| q.spin(speed));
    bench.add(ROTATE, world(SPINNER, MANY).0, spin, |world, ()| {
        sum::<Attitude>(world, |q| q.0.y)
    });
}
