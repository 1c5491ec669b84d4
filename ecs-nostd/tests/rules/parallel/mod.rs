//! Queries on several cores, with the same result as on one.

#![forbid(unsafe_code)]

mod schedules;

use std::rc::Rc;

use ecs_nostd::query::InSchema;
use ecs_nostd::{
    Changed, ChunkMut, CommandQueue, Commands, Component, Config, Cores, Dispatch, Enabled,
    EnabledMut, Entity, Error, Events, IntoSystem, Or, PerChunk, PerCore, PerEntity, Query,
    QueryData, Resource, ScratchSpace, System, With, Without, World, schema,
};

use crate::common::threads::Scoped;
use crate::common::{Frozen, Health, Position, Velocity};
use crate::common::{scaled, thinned};

#[derive(Component, Clone, Copy, Debug, Default)]
#[component(per_chunk)]
struct Tally;

#[derive(Component, Debug)]
struct Target(#[entities] Entity);

schema! {
    Farm: Health, Position, Velocity, Frozen, Tally, Target,
    CommandQueue[65_536], Events<u32>[8], ScratchSpace[8], Resource<u32>, Resource<Rc<u8>>
}

const ANIMALS: u32 = scaled(900, 180);

/// Three archetypes, of which two have several chunks of several words, with some rows disabled.
fn farm() -> World<Farm> {
    farm_of(ANIMALS)
}

fn farm_of(animals: u32) -> World<Farm> {
    let mut world = World::boxed(
        Config::new()
            .chunks(32)
            .chunk_bytes(scaled(2048, 1024))
            .entities(2000),
    )
    .unwrap();
    for n in 0..animals {
        let position = Position {
            x: 1.0 / (n + 1) as f32,
            y: 0.0,
        };
        let entity = match n % 9 {
            0..3 => world
                .spawn((Health(n), position, PerChunk::<Tally>::new()))
                .unwrap(),
            3 => world.spawn((position, Frozen)).unwrap(),
            _ => world
                .spawn((Health(n), position, Velocity(1.0, 2.0)))
                .unwrap(),
        };
        let _ = world.set_enabled::<Health>(
            entity,
            n % 7 != 0 && !(ANIMALS / 3..ANIMALS * 7 / 15).contains(&n),
        );
    }
    world.insert_resource(0_u32);
    world.insert_resource(Rc::new(0_u8));
    world
}

fn state(world: &World<Farm>) -> Vec<String> {
    world.check().unwrap();
    type All = (
        Entity,
        Option<&'static Health>,
        Option<&'static Position>,
        Option<&'static Target>,
        Option<&'static Tally>,
    );
    let row = |row: <All as QueryData>::Item<'_>| {
        format!(
            "{row:?} {:?} {:?}",
            world.version_of::<Health>(row.0),
            world.version_of::<Position>(row.0)
        )
    };
    thinned(world.view::<All>(), 13).map(row).collect()
}

/// Runs `act` on 1 to 40 cores, which must give one result and one world, and returns those.
fn same_on_any<R: PartialEq + std::fmt::Debug>(
    act: impl Fn(&mut World<Farm>, &mut dyn Dispatch) -> R,
) -> (R, Vec<String>) {
    let run = |cores| {
        let mut world = farm();
        world.checkpoint();
        (act(&mut world, &mut Scoped(0..cores)), state(&world))
    };
    let expected = run(1);
    for cores in thinned([3, 2, 8, 40], 4) {
        assert_eq!(run(cores), expected, "on {cores} cores");
    }
    expected
}

#[test]
fn a_parallel_visit_does_and_stamps_what_a_plain_one_does() {
    type Data = (&'static mut Position, &'static Health, EnabledMut<Health>);
    fn step((mut position, health, mut alive): <Data as QueryData>::Item<'_>) {
        position.y += health.0 as f32;
        alive.set(health.0 % 3 != 0);
    }
    let plain = same_on_any(|world, _| world.query::<Data>().for_each(step));
    assert_eq!(
        same_on_any(|world, cores| world.query::<Data>().parallel(cores).for_each(step)),
        plain
    );

    // A stamp must not let the branch that watches it pass more rows.
    type Either = Or<(Changed<Position>, Without<Health>)>;
    let shift = |mut position: ecs_nostd::component::Mut<'_, Position>| position.y += 1.0;
    let plain = same_on_any(|world, _| {
        let since = world.checkpoint();
        world
            .query_filtered::<&mut Position, Either>()
            .since(since)
            .for_each(shift);
    });
    let parallel = same_on_any(|world, cores| {
        let since = world.checkpoint();
        world
            .query_filtered::<&mut Position, Either>()
            .since(since)
            .parallel(cores)
            .for_each(shift);
    });
    assert_eq!(parallel, plain);
}

#[test]
fn a_batch_has_its_own_columns_mask_indices_and_part_of_the_output() {
    for rows in thinned([33, 1, 128, usize::MAX], 4) {
        same_on_any(|world, cores| {
            let expected: Vec<_> = world
                .view::<(Entity, &Health, &Position)>()
                .into_iter()
                .enumerate()
                .map(|(index, (entity, health, position))| (index, entity, health.0, position.x))
                .collect();
            let mut output = vec![(0, Entity::PLACEHOLDER, 0, 0.0); expected.len()];
            let mut query = world.view::<(Entity, &Health, &Position, Enabled<Health>)>();
            let parallel = query
                .parallel(cores)
                .batch_rows(rows)
                .with(PerEntity(&mut output));
            let visited = parallel.for_each_batch(|mut batch, output| {
                let (first, len) = (batch.first_entity(), batch.len());
                assert!(len <= rows.min(4096).next_multiple_of(32));
                let (mask, (entities, health, position, bits)) = batch.columns();
                assert!(mask.is_none_or(|mask| mask.len() == len.div_ceil(32)));
                let rows: Vec<_> = ecs_nostd::Matches::new(mask, len).indices().collect();
                assert!(
                    ecs_nostd::Matches::new(Some(bits), len)
                        .indices()
                        .eq(rows.iter().copied())
                );
                assert_eq!((rows.len(), health.len()), (output.len(), len));
                for (index, row) in rows.into_iter().enumerate() {
                    output[index] = (
                        first + index,
                        entities.get(row).unwrap(),
                        health[row].0,
                        position.x[row],
                    );
                }
            });
            assert_eq!((visited, &output), (Ok(()), &expected));

            let short = query
                .parallel(cores)
                .with(PerEntity(&mut output[1..]))
                .for_each_batch(|_, _| unreachable!());
            assert_eq!(
                short,
                Err(Error::BufferTooShort {
                    needed: expected.len(),
                    len: expected.len() - 1
                })
            );
        });
    }
}

#[test]
fn a_union_that_watches_changes_stamps_the_chunks_that_it_has_visited() {
    type Either = Or<(Changed<Position>, With<Velocity>)>;
    fn open<D: QueryData + InSchema<Farm>>(world: &mut World<Farm>) -> Query<'_, D, Either> {
        let since = world.checkpoint();
        world.query_filtered().since(since)
    }
    assert_eq!(
        same_on_any(|world, cores| open::<&mut Health>(world).parallel(cores).for_each(|_| ())),
        same_on_any(|world, _| open::<&mut Health>(world).for_each(|_| ()))
    );

    // Also if no row matches any longer.
    same_on_any(|world, cores| {
        let visited: Vec<_> = open::<(Entity, &Health)>(world)
            .iter()
            .map(|row| row.0)
            .collect();
        let before = world.checkpoint();
        open::<(&mut Health, EnabledMut<Health>)>(world)
            .parallel(cores)
            .for_each(|(_, mut alive)| alive.set(false));
        let is_stamped = |&entity| world.version_of::<Health>(entity).unwrap() > before;
        assert!(!visited.is_empty() && visited.iter().all(is_stamped));
    });
}

#[test]
fn a_batch_visits_only_the_rows_that_match() {
    let (world, cores) = (farm(), &mut Scoped(0..2));
    let mut query = world.view::<&Health>();
    let count = |mut batch: ecs_nostd::Batch<'_, &Health>, ()| {
        let mut rows = 0;
        batch.for_each(|_| rows += 1);
        rows
    };
    let visited = query.parallel(cores).reduce(count, |a, b| a + b);
    assert_eq!(visited, Ok(Some(query.count())));
}

#[test]
fn no_share_keeps_a_visit_from_the_second_core() -> Result<(), Error> {
    let (world, cores) = (farm(), &mut Scoped(0..2));
    let mut buffer = ecs_nostd::CommandBuffer::<Farm, 64>::new();
    let (mut query, mut output) = (world.view::<&Position>(), [(); ANIMALS as usize]);
    let each = query.parallel(cores).with(PerEntity(&mut output));
    assert_eq!(each.reduce(|batch, _| batch.core(), usize::max)?, Some(1));
    let mut commands = buffer.commands();
    let each = query.parallel(cores).with(commands.per_core());
    assert_eq!(each.reduce(|batch, _| batch.core(), usize::max)?, Some(1));
    Ok(())
}

#[test]
fn a_reduction_groups_its_batches_alike_on_any_number_of_cores() {
    let ((grouping, none), _) = same_on_any(|world, cores| {
        let mut query = world.view::<&Position>();
        let first = |batch: ecs_nostd::Batch<'_, &Position>, ()| batch.first_entity().to_string();
        let grouping = query
            .parallel(cores)
            .batch_rows(32)
            .reduce(first, |a, b| format!("({a} {b})"));
        (
            grouping,
            world
                .view::<&Target>()
                .parallel(cores)
                .reduce(|_, ()| 1, |a, b| a + b),
        )
    });
    let grouping = grouping.unwrap().unwrap().replace(['(', ')'], "");
    let firsts: Vec<usize> = grouping
        .split(' ')
        .map(|first| first.parse().unwrap())
        .collect();
    assert!(firsts.len() > ANIMALS as usize / 32 && firsts.is_sorted_by(|a, b| a < b));
    assert_eq!(none, Ok(None));
}

#[test]
fn four_cores_get_a_quarter_each() -> Result<(), Error> {
    let mut world = World::<Farm>::boxed(Config::new().chunks(1).entities(1024))?;
    world.spawn_batch((0..1024).map(Health))?;
    let mut rows = [0; 4];
    world
        .view::<&Health>()
        .parallel(&mut Scoped(0..4))
        .batch_rows(32)
        .with(PerCore(&mut rows))
        .for_each_batch(|batch, rows| *rows += batch.len())?;
    assert_eq!(rows, [256; 4]);
    Ok(())
}

#[test]
fn two_cores_share_even_one_chunk_evenly_unless_its_value_is_written() -> Result<(), Error> {
    let mut world = World::<Farm>::boxed(Config::new().chunks(1).entities(1000))?;
    world.spawn_batch((0..1000).map(|n| (Health(n), PerChunk::<Tally>::new())))?;
    let (mut rows, cores) = ([0; 3], &mut Scoped(0..2));
    world
        .view::<&Health>()
        .parallel(cores)
        .with(PerCore(&mut rows))
        .for_each_batch(|batch, rows| {
            assert_eq!(batch.core(), usize::from(batch.first_entity() >= 512));
            *rows += batch.len();
        })?;
    assert_eq!(rows, [512, 488, 0]);
    world
        .view::<&Health>()
        .parallel(cores)
        .with(PerCore(&mut rows[2..]))
        .for_each_batch(|batch, rows| *rows += batch.len())?;
    assert_eq!(rows[2], 1000);

    let mut tallies = world.query::<Option<ChunkMut<Tally>>>();
    assert_eq!(
        tallies
            .parallel(cores)
            .reduce(|batch, ()| batch.len(), usize::min)?,
        Some(1000)
    );
    Ok(())
}

fn breed(
    query: Query<(Entity, &Health)>,
    commands: Commands<Farm>,
    mut cores: Cores,
) -> Result<(), Error> {
    breed_on(query, commands, &mut cores)
}

fn breed_on(
    mut query: Query<(Entity, &Health)>,
    mut commands: Commands<Farm>,
    cores: &mut dyn Dispatch,
) -> Result<(), Error> {
    let nest = commands.spawn(Frozen)?;
    for _ in 0..4 {
        let visit = |mut batch: ecs_nostd::Batch<'_, (Entity, &Health)>,
                     mut commands: Commands<'_, Farm>| {
            batch.for_each(|(entity, health)| {
                if health.0 % 50 == 1 {
                    let egg = commands.spawn(Target(nest)).unwrap();
                    commands.insert(entity, Target(egg)).unwrap();
                }
            });
        };
        query
            .parallel(cores)
            .batch_rows(32)
            .with(commands.per_core())
            .for_each_batch(visit)?;
    }
    let last = commands.spawn(())?;
    Ok(commands.insert(nest, Target(last))?)
}

#[test]
fn commands_from_any_number_of_cores_play_in_the_order_of_one() {
    let (len, _) = same_on_any(|world, cores| {
        breed
            .into_system()
            .run_with(world, Default::default(), cores)
            .unwrap()
            .unwrap();
        world.len()
    });
    assert!(len as u32 > ANIMALS + ANIMALS / 45);
}

#[test]
fn one_batch_stays_on_the_caller_with_all_the_room_and_a_panic_loses_none() -> Result<(), Error> {
    let (mut world, mut buffer) = (farm(), ecs_nostd::CommandBuffer::<Farm, 1600>::new());
    let (mut commands, cores) = (buffer.commands(), &mut Scoped(0..8));
    let failed = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
        let mut all = world.view::<Entity>();
        all.parallel(cores)
            .with(commands.per_core())
            .for_each_batch(|_, _| std::panic::resume_unwind(Box::new(())))
    }));
    assert!(failed.is_err());
    world
        .view_filtered::<Entity, With<Frozen>>()
        .parallel(cores)
        .with(commands.per_core())
        .for_each_batch(|mut batch, mut commands| {
            assert_eq!((batch.core(), batch.len()), (0, ANIMALS as usize / 9));
            batch.for_each(|entity| commands.despawn(entity).unwrap());
        })?;
    Ok(buffer.play(&mut world)?)
}

#[test]
fn all_cores_can_look_up_what_another_query_reads() {
    let (sum, _) = same_on_any(|world, cores| {
        let first = world
            .view_filtered::<Entity, With<Health>>()
            .into_iter()
            .next()
            .unwrap();
        let (mut places, healths): (Query<&mut Position>, Query<&Health>) = world.query_pair();
        let healths = healths.lookup();
        places
            .parallel(cores)
            .for_each(|mut place| place.y = healths.get(first).unwrap().0 as f32);
        places.iter_mut().map(|place| place.y).sum::<f32>()
    });
    assert_eq!(sum, ANIMALS as f32);
}
