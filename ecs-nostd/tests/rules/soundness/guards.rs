//! Nothing relies on a destructor that the user can skip.

use std::mem::forget;
use std::sync::Arc;

use ecs_nostd::{CommandBuffer, EnabledMut, Error, OneCore, ResMut, ScheduleBuffer};

use super::{Owner, Point, Yard, finish, world};

#[test]
#[expect(clippy::forget_non_drop, reason = "any of them could get a destructor")]
fn a_forgotten_borrow_loses_at_most_its_own_write() -> Result<(), Error> {
    let (mut world, count) = (world::<Yard>(), Arc::new(()));
    let mut spawned = world.spawn_batch((0..40).map(|n| (Point(n, n), Owner(count.clone()))))?;
    let first = spawned.next().unwrap();
    forget(spawned);

    let mut point = world.get_mut::<Point>(first)?;
    point.0 = 99;
    forget(point);
    let mut query = world.query::<(&mut Point, EnabledMut<Owner>)>();
    query.for_each(forget);
    let mut items = query.iter_mut();
    forget(items.next());
    forget(items);
    query.chunks().for_each(forget);
    forget(query.parallel(&mut OneCore(0)));
    forget(query);
    forget(world.bulk::<()>());

    assert_eq!(*world.get::<Point>(first)?, Point(0, 0));
    assert_eq!(world.bulk::<()>().despawn(), 40);
    finish(world, &count);
    Ok(())
}

#[test]
fn forgotten_commands_are_played_and_a_forgotten_buffer_leaks() -> Result<(), Error> {
    let (mut world, count) = (world::<Yard>(), Arc::new(()));
    let mut commands = world.commands();
    commands.spawn(Owner(count.clone()))?;
    forget(commands.per_core());
    commands.spawn(Owner(count.clone()))?;
    world.flush()?;
    assert_eq!(world.len(), 2);
    finish(world, &count);

    let mut buffer = CommandBuffer::<Yard, 64>::new();
    buffer.commands().spawn(Owner(count.clone()))?;
    forget(buffer);
    assert_eq!(Arc::strong_count(&count), 2);
    Ok(())
}

#[test]
fn a_buffer_and_a_schedule_move_with_what_they_hold() -> Result<(), Error> {
    let (mut world, count) = (world::<Yard>(), Arc::new(()));
    world.insert_resource(0_u32);
    let mut buffer = Box::new(CommandBuffer::<Yard, 128>::new());
    let pending = buffer.commands().spawn(Owner(count.clone()))?;
    let mut schedule = Box::new(ScheduleBuffer::<Yard, 512>::new());
    let held = count.clone();
    schedule.add("count", move |mut seen: ResMut<u32>| {
        *seen = Arc::strong_count(&held) as u32;
    })?;

    // The boxes are freed before their contents are used again.
    let (mut buffer, mut schedule) = (*{ buffer }, *{ schedule });
    buffer.commands().insert(pending, Point(1, 2))?;
    buffer.play(&mut world)?;
    schedule.run(&mut world, 0)?;
    assert_eq!(*world.view::<&Point>().single()?, Point(1, 2));
    assert_eq!(world.resource::<u32>()?, &3);
    drop(schedule);
    finish(world, &count);
    Ok(())
}
