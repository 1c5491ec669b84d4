//! Adding a snapshot's entities to a world.

use ecs_nostd::snapshot::{Catalog, Error, Item, Mapping, Reflect, Seekable};
use ecs_nostd::{Bundle, Component, Config, Cursor, Entity, Pool, World, schema};
use serde::{Deserialize, Serialize};

use super::fleet::*;
use super::whole::Slow;
use crate::common::scaled;

fn sorted(mut all: Vec<Seen>) -> Vec<Seen> {
    all.sort_by_key(|seen| seen.entity.index());
    all
}

#[test]
fn every_reference_is_remapped_and_the_worlds_own_entities_stay() {
    for seed in 0..scaled(40, 1) {
        let (saved, mut world) = (grown(seed, 200, 512), grown(seed + 100, 200, 384));
        let ((mut expected, score), bytes) = (state(&world), save(&saved));
        let mut scratch = vec![Mapping::EMPTY; saved.len()];
        // The scratch needs no cleaning in between.
        for _ in 0..2 {
            let merged = SAVED.merge(&mut world, &bytes, &mut scratch).unwrap();
            assert!(merged.iter().map(|(old, _)| old).eq(saved.entities()));
            let map = |old: &mut Entity| *old = merged.get(*old).unwrap_or(Entity::PLACEHOLDER);
            for mut seen in entities(&saved) {
                map(&mut seen.entity);
                seen.edges.iter_mut().flatten().flatten().for_each(map);
                if let Some(
                    Task::Follow(other)
                    | Task::Deliver {
                        to: Some(other), ..
                    },
                ) = &mut seen.task
                {
                    map(other);
                }
                expected.push(seen);
            }
            assert_eq!(
                sorted(entities(&world)),
                sorted(expected.clone()),
                "seed {seed}"
            );
        }
        assert_eq!(state(&world).1, score);
    }
}

#[test]
fn signals_and_timers_go_to_the_new_entities() {
    let (mut saved, mut world) = (world(512), world(512));
    let (old, own) = (saved.spawn(()).unwrap(), world.spawn(()).unwrap());
    saved.set_time(100);
    saved.signal_writer().send(old, Alarm::Hit).unwrap();
    saved
        .signal_writer()
        .send_after(old, Alarm::Low, 5)
        .unwrap();
    world.set_time(20);
    world
        .signal_writer()
        .send_after(own, Alarm::Hit, 9)
        .unwrap();

    let (mut scratch, mut cursor) = ([Mapping::EMPTY], Cursor::new());
    let merged = SAVED.merge(&mut world, &save(&saved), &mut scratch);
    let new = merged.unwrap().get(old).unwrap();
    for (now, expected) in [(24, (new, 2)), (25, (new, 1)), (29, (own, 2))] {
        world.set_time(now);
        assert_eq!(signals(&world, &mut cursor), [expected]);
    }
}

#[test]
fn a_merge_that_does_not_fit_changes_nothing() {
    let mut saved = world(512);
    saved.spawn_batch((0..100).map(Fuel)).unwrap();
    let (bytes, full) = (save(&saved), |pool, limit| ecs_nostd::Error::Full {
        pool,
        limit,
        needed: limit + 1,
    });
    let short = ecs_nostd::Error::BufferTooShort {
        needed: 100,
        len: 99,
    };
    let rows = roomy(512).rows_per_chunk::<Fleet, Fuel>();
    let chunks = 110_usize.div_ceil(rows);
    for (entities, chunks, places, expected) in [
        (110, chunks, 100, None),
        (110, chunks, 99, Some(short)),
        (109, chunks, 100, Some(full(Pool::Entities, 109))),
        (
            110,
            chunks - 1,
            100,
            Some(full(Pool::Chunks, chunks as u32 - 1)),
        ),
    ] {
        let mut world = World::boxed(roomy(512).entities(entities).chunks(chunks)).unwrap();
        world.spawn_batch((0..10).map(Fuel)).unwrap();
        let (before, mut scratch) = (save(&world), vec![Mapping::EMPTY; places]);
        let error = SAVED.merge(&mut world, &bytes, &mut scratch).err();
        assert_eq!(
            error.map(|error| error.cause),
            expected.map(Error::TooLarge)
        );
        assert_eq!(save(&world) == before, expected.is_some());
    }
}

#[test]
fn a_merge_needs_only_the_rows_and_shared_values_that_the_world_lacks() {
    fn lack<B: Bundle<Fleet> + Copy>(config: Config, own: &[B], added: &[B]) -> Option<Pool> {
        let [mut world, saved] = [(config, own), (roomy(512), added)].map(|(config, bundles)| {
            let mut world = World::boxed(config).unwrap();
            for &bundle in bundles {
                world.spawn(bundle).map_err(ecs_nostd::Error::from).unwrap();
            }
            world
        });
        let (before, scratch) = (save(&world), &mut [Mapping::EMPTY; 4]);
        let error = SAVED.merge(&mut world, &save(&saved), scratch).err()?;
        // Not even a generation has moved on.
        assert!(save(&world) == before);
        match error.cause {
            Error::TooLarge(ecs_nostd::Error::Full { pool, .. }) => Some(pool),
            other => panic!("{other}"),
        }
    }

    let config = roomy(512).chunks(1);
    let nearly_full = vec![Fuel(0); config.rows_per_chunk::<Fleet, Fuel>() - 2];
    assert_eq!(lack(config, &nearly_full, &[Fuel(1); 2]), None);
    assert_eq!(
        lack(config, &nearly_full, &[Fuel(1); 3]),
        Some(Pool::Chunks)
    );

    let (config, [a, b, c]) = (roomy(512).shared_values(2), [0, 1, 2].map(Team));
    assert_eq!(lack(config, &[a, b], &[b, a]), None);
    assert_eq!(lack(config, &[a], &[b, a]), None);
    assert_eq!(lack(config, &[a], &[b, c]), Some(Pool::SharedValues));
    assert_eq!(lack(config, &[a, b], &[a, c]), Some(Pool::SharedValues));
}

#[test]
fn a_source_that_fails_midway_leaves_the_worlds_own_entities() {
    let bytes = save(&grown(1, 200, 512));
    for limit in (bytes.len()..2 * bytes.len()).step_by(scaled(53, 499)) {
        let mut world = grown(2, 100, 512);
        let before = state(&world);
        let file = Seekable::new(Slow::new(bytes.clone(), limit)).unwrap();
        let error = SAVED
            .merge(&mut world, file, &mut [Mapping::EMPTY; 200])
            .err();
        assert!(!error.unwrap().emptied);
        assert_eq!(state(&world), before);
    }
}

#[test]
fn handles_in_shared_values_edges_and_containers_are_remapped_too() {
    #[derive(Component, Clone, Copy, PartialEq, Serialize, Deserialize, Reflect)]
    #[component(shared)]
    struct Leader(Entity);
    #[derive(ecs_nostd::Relation, Clone, Copy, Serialize, Deserialize, Reflect)]
    struct Via(Entity);
    #[derive(Component, Serialize, Deserialize, Reflect)]
    struct Route(heapless::Vec<(u8, [Option<Entity>; 1]), 2>);
    schema! { Convoy: Leader, Via, Route }
    static CONVOY: Catalog<Convoy> = Catalog::new(&[
        Item::component::<Leader>(),
        Item::relation::<Via>(),
        Item::component::<Route>(),
    ]);

    let (mut world, mut bytes) = (World::boxed(roomy(512)).unwrap(), Vec::new());
    let [first, last] = [(); 2].map(|()| world.spawn(()).unwrap());
    let route = Route([(0, [Some(last)])].into());
    assert!(world.insert(first, (Leader(last), route)).is_ok());
    world.insert(last, Leader(first)).ok().unwrap();
    world.relate(first, Via(last), first).unwrap();
    CONVOY.save(&world, &mut bytes).unwrap();

    let mut scratch = [Mapping::EMPTY; 2];
    let merged = CONVOY.merge(&mut world, &bytes, &mut scratch).unwrap();
    let [first, last] = [first, last].map(|old| merged.get(old).unwrap());
    assert_eq!([first.index(), last.index()], [2, 3]);
    assert_eq!(world.get::<Leader>(first).unwrap().0, last);
    assert_eq!(world.get::<Route>(first).unwrap().0, [(0, [Some(last)])]);
    assert_eq!(
        world.links::<Via>(first).unwrap().to(first).unwrap().0,
        last
    );
    world.check().unwrap();
}

#[test]
fn histories_and_maps_keep_their_order_and_have_their_handles_remapped() {
    use heapless::{HistoryBuf, LinearMap, index_map::FnvIndexMap};

    #[derive(
        ecs_nostd::Component,
        Default,
        serde::Serialize,
        serde::Deserialize,
        ecs_nostd::snapshot::Reflect,
    )]
    struct Peers {
        last: HistoryBuf<Entity, 2>,
        strength: LinearMap<Entity, i8, 4>,
        by_id: FnvIndexMap<u16, Entity, 4>,
    }
    ecs_nostd::schema! { Mesh: Peers }
    static MESH: Catalog<Mesh> = Catalog::new(&[Item::component::<Peers>()]);

    let mut world = World::<Mesh>::boxed(roomy(512)).unwrap();
    let (old, mut peers) = ([(); 3].map(|()| world.spawn(()).unwrap()), Peers::default());
    for (entity, number) in old.into_iter().zip([9, 2, 5]) {
        peers.last.write(entity);
        peers.strength.insert(entity, -number).unwrap();
        peers.by_id.insert(number as u16, entity).unwrap();
    }
    let (owner, mut bytes) = (world.spawn(peers).unwrap(), Vec::new());
    MESH.save(&world, &mut bytes).unwrap();

    let scratch = &mut [Mapping::EMPTY; 4];
    let merged = MESH.merge(&mut world, &bytes, scratch).unwrap();
    let new = old.map(|entity| merged.get(entity).unwrap());
    let peers = world.get::<Peers>(merged.get(owner).unwrap()).unwrap();
    assert!(peers.last.oldest_ordered().eq(&new[1..]));
    assert!(peers.strength.iter().eq(new.iter().zip(&[-9, -2, -5])));
    assert!(peers.by_id.iter().eq([9, 2, 5].iter().zip(&new)));
}
