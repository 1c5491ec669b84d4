//! Commands, pending handles, and observers.

use std::sync::Arc;

use ecs_nostd::{
    ChildOf, CommandBuffer, CommandQueue, Component, Entity, Error, Observers, Observing, On, Pool,
    Prefabs, Resource, With, World, schema,
};

use crate::common::{Frozen, Health, small};

#[derive(Component, Clone)]
struct Target(#[entities] Entity);

#[derive(Component, Debug)]
#[repr(align(32))]
struct Token(#[expect(dead_code, reason = "it is counted")] Arc<()>);

type Log = Vec<(On, Entity, u32)>;

schema! {
    Stage: Health, Frozen, Target, Token, ChildOf, Prefabs,
    CommandQueue[200], Observers[3], Resource<Log>
}

type Buffer = CommandBuffer<Stage, 1024>;

fn world(chunks: usize) -> World<Stage> {
    World::boxed(small(chunks, 100).edges(16)).unwrap()
}

fn healths(world: &World<Stage>) -> Vec<u32> {
    world.check().unwrap();
    world
        .view::<&Health>()
        .into_iter()
        .map(|health| health.0)
        .collect()
}

#[test]
fn every_command_plays_in_the_order_recorded_and_takes_pending_handles() -> Result<(), Error> {
    let (mut world, mut buffer) = (world(8), Buffer::new());
    let old = world.spawn(Health(1))?;
    let mut commands = buffer.commands();
    let [parent, a, b] = [(); 3].map(|()| commands.spawn(()).unwrap());
    commands.insert(a, (Health(2), Target(b), Frozen))?;
    commands.remove::<Frozen>(a)?;
    commands.insert(old, Target(parent))?;
    commands.relate(a, ChildOf, parent)?;
    commands.relate_before(b, ChildOf, parent, a)?;
    commands.relate(old, ChildOf, parent)?;
    commands.unrelate::<ChildOf>(old, parent)?;
    commands.set_enabled::<Health>(old, false)?;
    commands.set_prefab(parent, true)?;
    let copy = commands.instantiate(parent)?;
    commands.set_entity_enabled(copy, false)?;
    commands.spawn_batch([Target(copy), Target(Entity::PLACEHOLDER)])?;
    commands.queue_for(copy, |world, copy| Ok(world.insert(copy, Frozen)?))?;
    commands.queue(|world| {
        world
            .bulk::<With<Health>>()
            .insert(Health(3))
            .map(drop)
            .map_err(Error::from)
    })?;
    assert!(!world.contains(parent) && world.len() == 1);

    // A buffer can move with its commands.
    let mut buffer = Box::new(buffer);
    buffer.play(&mut world)?;
    assert_eq!((buffer.used_bytes(), healths(&world)), (0, vec![3]));
    let parent = world.get::<Target>(old)?.0;
    let children: Vec<_> = world.links::<ChildOf>(parent)?.sources().collect();
    assert_eq!(
        (children.len(), world.get::<Target>(children[1])?.0),
        (2, children[0])
    );
    assert!(world.is_prefab(parent)?);
    let batch: Vec<_> = world
        .view_filtered::<&Target, ecs_nostd::Absent<Health>>()
        .into_iter()
        .map(|target| target.0)
        .collect();
    assert!(world.has::<Frozen>(batch[0]) && !world.is_entity_enabled(batch[0])?);
    assert_eq!(batch[1], Entity::PLACEHOLDER);
    Ok(())
}

#[test]
fn a_command_that_fails_is_skipped_and_counted_and_despawning_twice_is_none() -> Result<(), Error> {
    let (mut world, mut buffer, token) = (world(1), Buffer::new(), Arc::new(()));
    let dead = world.spawn(Health(0))?;
    let mut commands = buffer.commands();
    commands.despawn(dead)?;
    commands.despawn(dead)?;
    commands.insert(dead, Token(token.clone()))?;
    commands.spawn(Health(1))?;
    let homeless = commands.spawn(Token(token.clone()))?;
    commands.insert(homeless, Frozen)?;
    commands.spawn(Health(2))?;
    let failures = buffer.play(&mut world).unwrap_err();
    assert_eq!(
        (failures.count, failures.first),
        (3, Error::NoSuchEntity(dead))
    );
    assert_eq!(
        (healths(&world), Arc::strong_count(&token)),
        (vec![1, 2], 1)
    );
    Ok(())
}

#[test]
fn a_pending_handle_is_an_error_in_another_buffer_and_after_its_playback() -> Result<(), Error> {
    let (mut world, mut own, mut other) = (world(4), Buffer::new(), Buffer::new());
    let pending = own.commands().spawn(Health(0))?;
    own.play(&mut world)?;
    for buffer in [&mut other, &mut own] {
        let mut commands = buffer.commands();
        commands.spawn(())?;
        commands.despawn(pending)?;
        commands.spawn(Target(pending))?;
        commands.spawn_batch([Target(pending)])?;
        let failures = buffer.play(&mut world).unwrap_err();
        assert_eq!(
            (failures.count, failures.first),
            (3, Error::NotSpawned(pending))
        );
    }
    assert_eq!(world.len(), 3);
    Ok(())
}

#[test]
fn a_full_buffer_returns_the_value_and_playback_reports_it() {
    let (mut world, mut buffer) = (world(4), CommandBuffer::<Stage, 64>::new());
    let rejected = (0..)
        .find_map(|n| buffer.commands().spawn(Health(n)).err())
        .unwrap();
    let full = Error::Full {
        pool: Pool::Commands,
        limit: 64,
        needed: 72,
    };
    assert_eq!((rejected.error, rejected.value), (full, Health(5)));
    let failures = buffer.play(&mut world).unwrap_err();
    assert_eq!(
        (failures.count, failures.first, healths(&world)),
        (1, full, vec![0, 1, 2, 3, 4])
    );
    assert_eq!(buffer.play(&mut world), Ok(()));
}

#[test]
fn commands_that_are_never_played_are_dropped() -> Result<(), Error> {
    let (mut world, mut buffer, token) = (world(4), Buffer::new(), Arc::new(()));
    buffer.commands().spawn(Token(token.clone()))?;
    buffer.clear();
    buffer.commands().spawn(Token(token.clone()))?;
    world.commands().spawn(Token(token.clone()))?;
    assert_eq!(Arc::strong_count(&token), 3);
    drop((world, buffer));
    assert_eq!(Arc::strong_count(&token), 1);
    Ok(())
}

#[test]
fn a_command_may_flush_panic_or_replace_the_world_that_holds_it() -> Result<(), Error> {
    let mut world = world(4);
    let mut commands = world.commands();
    commands.queue(|_| std::panic::resume_unwind(Box::new(())))?;
    commands.queue(|world| Ok(world.flush()?))?;
    commands.spawn(Health(1))?;
    assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| world.flush())).is_err());
    world.flush()?;
    assert_eq!(healths(&world), [1]);

    world.commands().queue(|old| {
        *old = self::world(1);
        old.commands().spawn(Health(3))?;
        Ok(())
    })?;
    world.commands().spawn(Health(2))?;
    world.flush()?;
    assert_eq!(healths(&world), [3]);
    Ok(())
}

fn note(on: On, world: &mut Observing<'_, Stage>, entity: Entity) {
    world.check().unwrap();
    let health = world.get::<Health>(entity).unwrap().0;
    world
        .resource_mut::<Log>()
        .unwrap()
        .push((on, entity, health));
}

fn observed(chunks: usize) -> World<Stage> {
    let mut world = world(chunks);
    world.insert_resource(Log::new());
    world
        .observe::<Health>(On::Add, |world, entity| note(On::Add, world, entity))
        .unwrap();
    world
        .observe::<Health>(On::Set, |world, entity| note(On::Set, world, entity))
        .unwrap();
    world
        .observe::<Health>(On::Remove, |world, entity| note(On::Remove, world, entity))
        .unwrap();
    world
}

fn seen(world: &mut World<Stage>) -> Vec<(On, u32)> {
    let log = std::mem::take(world.resource_mut::<Log>().unwrap());
    log.into_iter()
        .map(|(on, _, health)| (on, health))
        .collect()
}

#[test]
fn observers_see_every_path_with_the_value_in_place() -> Result<(), Error> {
    use On::{Add, Remove, Set};
    let world = &mut observed(8);
    let (a, bare) = (world.spawn(Health(1))?, world.spawn(Frozen)?);
    let b = world.spawn_batch([Health(2), Health(3)])?.next().unwrap();
    assert_eq!(world.resource::<Log>()?[..2], [(Add, a, 1), (Add, b, 2)]);
    assert_eq!(seen(world), [(Add, 1), (Add, 2), (Add, 3)]);

    world.insert(bare, Health(4))?;
    world.insert(a, (Health(5), Frozen))?;
    world.remove::<Frozen>(a)?;
    world.get_mut::<Health>(b)?.0 = 6;
    world.remove::<Health>(bare)?;
    assert_eq!(seen(world), [(Add, 4), (Set, 5), (Remove, 4)]);

    world.relate(b, ChildOf, a)?;
    let copy = world.instantiate(a)?;
    world.commands().despawn(copy)?;
    world.flush()?;
    world.despawn(a)?;
    assert_eq!(
        seen(world),
        [
            (Add, 5),
            (Add, 6),
            (Remove, 5),
            (Remove, 6),
            (Remove, 5),
            (Remove, 6)
        ]
    );

    world.bulk::<()>().insert(Health(7))?;
    world.bulk::<With<Frozen>>().remove::<Health>()?;
    let last = world.view_filtered::<Entity, With<Health>>().single()?;
    world.instantiate_batch(last, 2, drop)?;
    world.bulk::<With<Health>>().despawn();
    assert_eq!(
        seen(world),
        [Set, Add, Remove, Add, Add, Remove, Remove, Remove].map(|on| (on, 7))
    );

    world.spawn_batch([Health(8), Health(9)])?;
    seen(world);
    world.clear();
    assert_eq!(seen(world), [(Remove, 8), (Remove, 9)]);
    Ok(())
}

#[test]
fn an_operation_that_is_refused_calls_no_observer() -> Result<(), Error> {
    let world = &mut observed(1);
    let entity = world.spawn(Health(1))?;
    seen(world);
    assert!(
        world.remove::<Health>(entity).is_err() && world.bulk::<()>().remove::<Health>().is_err()
    );
    assert!(
        world.insert(entity, (Health(2), Frozen)).is_err()
            && world.spawn((Health(3), Frozen)).is_err()
    );
    assert_eq!(seen(world), []);
    Ok(())
}

#[test]
fn observers_run_oldest_first_and_a_handle_unsubscribes_only_its_own() -> Result<(), Error> {
    let world = &mut world(1);
    world.insert_resource(Log::new());
    let first = world.observe::<Health>(On::Add, |world, entity| note(On::Add, world, entity))?;
    world.observe::<Health>(On::Add, |world, entity| note(On::Set, world, entity))?;
    world.observe::<Frozen>(On::Add, |_, _| unreachable!())?;
    let full = world.observe::<Health>(On::Add, |_, _| ());
    assert_eq!(
        full,
        Err(Error::Full {
            pool: Pool::Observers,
            limit: 3,
            needed: 4
        })
    );
    assert!(world.unobserve(first));
    world.observe::<Health>(On::Add, |world, entity| note(On::Remove, world, entity))?;
    assert!(!world.unobserve(first));
    world.spawn(Health(0))?;
    assert_eq!(seen(world), [(On::Set, 0), (On::Remove, 0)]);
    Ok(())
}

#[test]
fn a_cascade_ends_at_its_bound_with_an_error_and_what_was_done_stands() -> Result<(), Error> {
    let mut world = world(4);
    world.observe::<Health>(On::Add, |world, entity| {
        if let Some(less) = world.get::<Health>(entity).unwrap().0.checked_sub(1) {
            let _ = world.commands().spawn(Health(less));
        }
    })?;
    world.spawn(Health(3))?;
    world.flush()?;
    assert_eq!(healths(&world), [3, 2, 1, 0]);

    world.spawn(Health(1000))?;
    let failures = world.flush().unwrap_err();
    assert_eq!(
        failures.first,
        Error::Full {
            pool: Pool::Commands,
            limit: 200,
            needed: 204
        }
    );
    assert!(healths(&world)[4..].iter().rev().copied().eq(984..=1000));
    assert_eq!(world.flush(), Ok(()));
    Ok(())
}

#[test]
fn a_command_that_runs_a_system_plays_no_later_command_and_cannot_go_on_for_ever()
-> Result<(), Error> {
    fn again(world: &mut World<Stage>) -> Result<(), Error> {
        world.run(|| ())?;
        world.spawn(Health(world.len() as u32))?;
        Ok(world.commands().queue(again)?)
    }
    let mut world = world(4);
    world.commands().queue(again)?;
    world.commands().spawn(Health(99))?;
    assert_eq!(
        world.flush().unwrap_err().first,
        Error::Full {
            pool: Pool::Commands,
            limit: 200,
            needed: 204
        }
    );
    assert!(healths(&world).starts_with(&[0, 99, 2, 3]) && world.len() == 48);

    let entity = world.commands().spawn(Frozen)?;
    world.commands().instantiate_batch(entity, 2)?;
    world.flush()?;
    assert_eq!(world.view::<&Frozen>().count(), 3);
    world.commands().clear()?;
    world.flush()?;
    assert!(world.is_empty());
    Ok(())
}

#[test]
fn a_deferred_batch_shares_its_value_and_an_observer_sends_events_and_signals() -> Result<(), Error>
{
    use ecs_nostd::{Cursor, Events, Signal, Signals};

    #[derive(Component, Clone, Copy, PartialEq)]
    #[component(shared)]
    struct Team(u8);
    #[derive(Signal, Clone, Copy)]
    struct Joined;
    schema! { League: Health, Team, CommandQueue[64], Observers[1], Events<u8>[2], Signals<Joined>[2] }

    let mut world = World::<League>::boxed(small(1, 2))?;
    world.observe::<Team>(On::Add, |world, entity| {
        let team = world.get::<Team>(entity).unwrap().0;
        world.event_writer().send(team);
        world.signal_writer().send(entity, Joined).unwrap();
    })?;
    world
        .commands()
        .spawn_batch_sharing(Team(7), (0..2).map(Health))?;
    world.flush()?;
    assert!(world.event_reader::<u8>(&mut Cursor::new()).eq([7, 7]));
    assert!(
        world
            .signal_reader::<Joined>(&mut Cursor::new())
            .map(|(entity, _)| entity)
            .eq(world.entities())
    );
    Ok(())
}
