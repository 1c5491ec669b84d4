//! Queries and schedules on several cores, with the same result as on one.

#![forbid(unsafe_code)]

use std::rc::Rc;
use std::sync::mpsc::channel;
use std::sync::{Arc, Mutex};
use std::thread::{ThreadId, current};
use std::time::Duration;

use ecs_nostd::{
    Changed, ChunkMut, CommandQueue, Commands, Component, Config, Cores, Dispatch, Enabled,
    EnabledMut, Entity, Entry, Error, EventReader, EventWriter, Events, IntoSystem, Or, PerChunk,
    PerCore, PerEntity, Query, Res, ResMut, Resource, ScheduleBuffer, Scratch, ScratchSpace,
    System, With, Without, World, schema,
};

use crate::common::threads::{Scoped, Unruly};
use crate::common::{Frozen, Health, Position, Velocity};

#[derive(Component, Clone, Copy, Debug, Default)]
#[component(per_chunk)]
struct Tally;

#[derive(Component, Debug)]
struct Target(#[entities] Entity);

schema! {
    Farm: Health, Position, Velocity, Frozen, Tally, Target,
    CommandQueue[65_536], Events<u32>[8], ScratchSpace[8], Resource<u32>, Resource<Rc<u8>>
}

type Buffer = ScheduleBuffer<Farm, 2048>;

/// Three archetypes, of which two have several chunks of several words, with some rows disabled.
fn farm() -> World<Farm> {
    let mut world =
        World::boxed(Config::new().chunks(32).chunk_bytes(2048).entities(2000)).unwrap();
    for n in 0..900 {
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
        let _ = world.set_enabled::<Health>(entity, n % 7 != 0 && !(300..420).contains(&n));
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
    let row = |row: <All as ecs_nostd::QueryData>::Item<'_>| {
        format!(
            "{row:?} {:?} {:?}",
            world.version_of::<Health>(row.0),
            world.version_of::<Position>(row.0)
        )
    };
    world.view::<All>().into_iter().map(row).collect()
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
    for cores in [2, 3, 8, 40] {
        assert_eq!(run(cores), expected, "on {cores} cores");
    }
    expected
}

#[test]
fn a_parallel_visit_does_and_stamps_what_a_plain_one_does() {
    type Data = (&'static mut Position, &'static Health, EnabledMut<Health>);
    fn step((mut position, health, mut alive): <Data as ecs_nostd::QueryData>::Item<'_>) {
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
    let shift = |mut position: ecs_nostd::Mut<'_, Position>| position.y += 1.0;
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
    for rows in [1, 33, 128, usize::MAX] {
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
    assert!(firsts.len() > 900 / 32 && firsts.is_sorted_by(|a, b| a < b));
    assert_eq!(none, Ok(None));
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
    assert!(len > 920);
}

#[test]
fn a_schedule_gives_the_same_world_on_any_number_of_cores() {
    let (errors, _) = same_on_any(|world, cores| {
        let mut s = Buffer::new();
        let lay = |mut commands: Commands<Farm>, all: Query<Entity, With<Frozen>>| {
            let egg = commands.spawn(Health(all.count() as u32))?;
            commands.spawn(Target(egg)).map(drop).map_err(Error::from)
        };
        s.add("lay", lay).unwrap();
        s.add("heal", |mut all: Query<&mut Health>| {
            all.for_each(|health| health.0 += 1)
        })
        .unwrap();
        s.add("fail", || Err(Error::NoSuchChunk)).unwrap().every(2);
        s.add(
            "drift",
            |mut all: Query<&mut Position, Changed<Position>>| all.for_each(|mut at| at.y += 1.0),
        )
        .unwrap();
        s.add("lay again", lay).unwrap();
        s.add("fail again", || Err(Error::StorageTaken)).unwrap();
        s.add("breed", breed).unwrap();
        [0, 1, 2].map(|now| s.run_on(world, now, cores).unwrap_err().to_string()[..7].to_owned())
    });
    assert_eq!(errors, ["`fail` ", "`fail a", "`fail` "]);
}

/// Whether two systems in a row are given different threads.
fn overlap<A, B, K, L>(first: A, second: B, arrange: fn(Entry<'_, Farm>)) -> bool
where
    A: IntoSystem<K, System: System<Farm, Output = (), Borrows: Send> + Send + 'static>,
    B: IntoSystem<L, System: System<Farm, Output = (), Borrows: Send> + Send + 'static>,
{
    struct Counting(Scoped, usize);

    impl Dispatch for Counting {
        fn cores(&self) -> std::ops::Range<usize> {
            self.0.cores()
        }

        fn join(
            &mut self,
            there: &mut (dyn FnMut(&mut dyn Dispatch) + Send),
            here: &mut dyn FnMut(&mut dyn Dispatch),
        ) {
            self.1 += 1;
            self.0.join(there, here);
        }
    }
    let (mut s, mut cores) = (Buffer::new(), Counting(Scoped(0..2), 0));
    s.add("first", first).unwrap();
    arrange(s.add("second", second).unwrap());
    s.run_on(&mut farm(), 0, &mut cores).unwrap();
    cores.1 == 1
}

#[test]
fn systems_overlap_only_if_neither_writes_what_the_other_touches() {
    type Watching = Or<(Changed<Health>, With<Frozen>)>;
    macro_rules! overlaps {
        ($($a:ty, $b:ty => $expected:literal;)*) => {$(
            assert_eq!(overlap(|_: $a| (), |_: $b| (), |_| ()), $expected, stringify!($a, $b));
            assert_eq!(overlap(|_: $b| (), |_: $a| (), |_| ()), $expected, stringify!($b, $a));
        )*};
    }
    overlaps! {
        Query<&Health>, Query<&Health> => true;
        Query<&mut Health>, Query<&mut Position, With<Health>> => true;
        Query<&mut Health>, Query<Option<&Health>> => false;
        Query<&mut Health>, Query<(), Watching> => false;
        Query<&mut Health>, Query<Enabled<Health>> => false;
        Query<EnabledMut<Health>>, Query<(), Without<Health>> => false;
        Res<u32>, Res<u32> => true;
        Res<u32>, Option<ResMut<u32>> => false;
        EventReader<u32>, EventReader<u32> => true;
        EventReader<u32>, EventWriter<u32> => false;
        Commands<Farm>, Commands<Farm> => true;
        Scratch, Scratch => false;
        Cores, () => false;
        &mut World<Farm>, () => false;
    }
    assert!(!overlap(|| (), || (), |entry| _ = entry.after("first")));
    assert!(!overlap(|| (), || (), |entry| _ = entry.run_if(|_| true)));
}

#[test]
fn systems_really_run_at_once_and_a_pinned_one_stays_on_the_main_core() {
    let (mut s, threads) = (Buffer::new(), Arc::new(Mutex::new(Vec::<ThreadId>::new())));
    let (send, receive) = channel();
    let note = || {
        let threads = threads.clone();
        move || threads.lock().unwrap().push(current().id())
    };
    let local = note();
    s.add("wait", move || {
        receive.recv_timeout(Duration::from_secs(60)).unwrap()
    })
    .unwrap();
    s.add_local("local", move |_: Res<Rc<u8>>| local()).unwrap();
    s.add("pinned", note()).unwrap().on_main_core();
    s.add("release", move || send.send(()).unwrap()).unwrap();
    s.run_on(&mut farm(), 0, &mut Scoped(0..4)).unwrap();
    assert_eq!(*threads.lock().unwrap(), [current().id(); 2]);
}

#[test]
fn a_dispatcher_that_skips_or_repeats_a_job_changes_nothing() {
    let heal = |world: &mut World<Farm>, cores: &mut dyn Dispatch| {
        world
            .query::<&mut Health>()
            .parallel(cores)
            .for_each(|health| health.0 += 1)
    };
    for calls in [0, 2] {
        assert_eq!(
            same_on_any(|world, _| heal(
                world,
                &mut Unruly {
                    cores: usize::MAX,
                    calls
                }
            )),
            same_on_any(heal)
        );
    }
}

#[test]
fn a_system_of_a_wave_may_spread_its_own_spawns() {
    same_on_any(|world, cores| {
        let own = |query: Query<(Entity, &Health)>, commands: Commands<Farm>| {
            breed_on(query, commands, &mut Scoped(0..2))
        };
        let mut s = Buffer::new();
        for name in ["first", "second", "third"] {
            s.add(name, own).unwrap();
        }
        s.run_on(world, 0, cores).unwrap();
    });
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
            assert_eq!((batch.core(), batch.len()), (0, 100));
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
        places.iter().map(|place| place.y).sum::<f32>()
    });
    assert_eq!(sum, 900.0);
}

#[test]
fn a_local_system_stays_on_the_main_core_where_another_would_leave_it() {
    let (mut s, main) = (Buffer::new(), current().id());
    s.add("first", || ()).unwrap();
    s.add_local("local", move |_: Res<Rc<u8>>| {
        assert_eq!(current().id(), main)
    })
    .unwrap();
    s.run_on(&mut farm(), 0, &mut Scoped(0..2)).unwrap();
}
