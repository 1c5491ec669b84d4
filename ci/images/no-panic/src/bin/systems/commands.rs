//! Every command, their buffers, and observers.

use core::hint::black_box;
use core::ops::Range;

use ecs_nostd::{ChildOf, CommandBuffer, Commands, Entity, Error, Failures, Observing, World};

use crate::systems::{Live, Name};
use ecs_no_panic::keep;
use ecs_no_panic::store::{Owner, Split, Tag, Words};

type Buffer = CommandBuffer<Live, 100>;

/// Keeps them all in the image.
pub fn keep_all() {
    keep![
        record,
        observer,
        World::<Live>::commands,
        World::<Live>::flush,
        World::<Live>::observe::<Owner>,
        World::<Live>::unobserve,
        // Each of these has code for observers only in a schema that has them.
        ecs_nostd::Storage::<Live>::take,
        World::<Live>::clear,
        drop::<World<Live>>,
        bulk,
        <Error as From<Failures>>::from,
        Buffer::new,
        Buffer::commands,
        Buffer::used_bytes,
        Buffer::play,
        Buffer::clear,
        drop::<Buffer>,
    ];
}

fn record(mut commands: Commands<Live>, [a, b, c]: [Entity; 3], batch: Range<u16>, on: bool) {
    black_box(&commands.reborrow().spawn(<(Words, Owner)>::default()));
    black_box(&commands.spawn_batch(batch.map(|_| Tag)));
    black_box(&commands.instantiate(a));
    black_box(&commands.instantiate_batch(a, black_box(2)));
    black_box(&commands.clear());
    black_box(&commands.despawn(a));
    black_box(&commands.insert(a, <(Split, Owner)>::default()));
    black_box(&commands.remove::<Owner>(a));
    black_box(&commands.set_enabled::<Words>(a, on));
    black_box(&commands.set_entity_enabled(a, on));
    black_box(&commands.set_prefab(a, on));
    black_box(&commands.relate(a, ChildOf, b));
    black_box(&commands.relate_before(a, ChildOf, b, c));
    black_box(&commands.unrelate::<ChildOf>(a, b));
    black_box(&commands.queue(move |world| world.despawn(a)));
    black_box(&commands.queue_for(a, World::despawn));
}

fn observer(world: &mut Observing<Live>, entity: Entity, event: u16, name: Name) {
    black_box(&world.get::<Owner>(entity));
    black_box(&world.resource_mut::<Owner>());
    black_box(&world.commands().despawn(entity));
    world.event_writer().send(event);
    black_box(&world.signal_writer().send(entity, name));
    black_box(&world.commands().signal(entity, name));
    black_box(&world.commands().signal_after(entity, name, event.into()));
    black_box(&world.commands().restart_timer(entity, name, event.into()));
    black_box(&world.commands().repeat_timer(entity, name, event.into()));
    black_box(&world.commands().cancel_timer(entity, name));
    black_box(&world.time_left(entity, name));
}

fn bulk(world: &mut World<Live>, value: Owner) {
    black_box(&world.bulk::<()>().insert(value));
    black_box(&world.bulk::<()>().remove::<Owner>());
    black_box(world.bulk::<()>().despawn());
}
