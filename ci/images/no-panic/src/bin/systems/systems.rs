//! Systems with each kind of parameter, and what they do with them.

use core::hint::black_box;

use ecs_nostd::{
    Changed, ChildOf, Chunk, ChunkJob, CommandQueue, Commands, Cores, Dispatch, Entity, EntityJob,
    Error, EventReader, EventWriter, Events, IntoSystem, Local, Members, Observers, PerCore,
    PerEntity, Prefabs, Query, Res, ResMut, Resource, Scratch, ScratchSpace, Signal, SignalReader,
    SignalWriter, Signals, System, Task, Time, World, schema,
};

use ecs_no_panic::keep;
use ecs_no_panic::store::{Owner, Split, Tag, Words, consume};

#[derive(Clone, Copy)]
pub struct Name(u32);

impl Signal for Name {
    fn mask(self) -> u32 {
        self.0
    }
}

schema! {
    pub Live: Words, Split, Tag, Owner, ChildOf, Prefabs, Resource<Owner>, Resource<u32>,
    CommandQueue[256], Observers[3], Events<u16>[5], Signals<Name>[6, 3], ScratchSpace[64]
}

/// Keeps them all in the image.
pub fn keep_all() {
    keep![by_hand];
}

fn by_hand(world: &mut World<Live>, entities: &mut [Entity], time: Time, cores: &mut dyn Dispatch) {
    black_box(&world.run(resources.pipe(exclusive).pipe(Once)));
    black_box(&members.into_system().run(world));
    black_box(&members.into_system().run_for(world, entities));
    black_box(&parallel.into_system().run_with(world, time, cores));
    black_box(EachEntity.into_system().body());
}

pub fn resources(a: Res<u32>, mut b: ResMut<Owner>, mut c: Local<u32>, time: Time) {
    black_box((*a, &mut *b, &mut *c, time));
}

pub fn exclusive(world: &mut World<Live>) {
    black_box(world);
}

pub fn readers(events: EventReader<u16>, signals: SignalReader<Name>) {
    black_box((events.missed(), events.len(), signals.missed()));
    events.for_each(consume);
    for (entity, names) in signals {
        black_box((entity, names.bits(), names.contains(black_box(Name(0)))));
    }
}

pub fn writers(mut events: EventWriter<u16>, mut signals: SignalWriter<Name>) -> Result<(), Error> {
    let (event, entity, name, delay) = black_box((0, Entity::PLACEHOLDER, Name(0), 0));
    black_box((events.capacity(), signals.capacity()));
    events.send(event);
    signals.send(entity, name)?;
    black_box((
        signals.cancel(entity, name),
        signals.time_left(entity, name),
    ));
    signals.restart(entity, name, delay)?;
    signals.repeat(entity, name, delay)?;
    signals.send_after(entity, name, delay)
}

pub fn members(
    query: Query<&Words, Changed<Words>>,
    mut members: Local<Members<8>>,
    mut scratch: Scratch,
) -> Result<(), Error> {
    black_box(&query.lookup().get(black_box(Entity::PLACEHOLDER)));
    query.lookup().iter().for_each(consume);
    (&query).into_iter().for_each(consume);
    black_box(&mut *members).update(&query, consume)?;
    black_box(scratch.slice(members.as_slice().len(), 0_u64)?);
    black_box(scratch.slice(black_box(0), ())?);
    black_box(scratch.free_bytes());
    Ok(())
}

pub fn parallel(
    mut query: Query<(&mut Words, &mut Split)>,
    mut cores: Cores,
    mut commands: Commands<Live>,
) -> Result<(), Error> {
    let (per_core, per_entity) = black_box::<(&mut [u32], &mut [u8])>((&mut [], &mut []));
    query.parallel(&mut cores).for_each(|item| consume(&item));
    let visit = query.parallel(&mut cores).batch_rows(black_box(0));
    visit.for_each_batch(|mut batch, ()| consume(batch.columns()))?;
    let visit = query.parallel(&mut cores);
    visit.for_each_batch(|mut batch, ()| batch.for_each(consume))?;
    let shares = (
        PerCore(per_core),
        PerEntity(per_entity),
        commands.per_core(),
    );
    let sum = query.parallel(&mut cores).with(shares).reduce(
        |batch, (own, places, mut commands)| {
            black_box((own, places, batch.core(), batch.first_entity()));
            black_box(&commands.spawn(Tag));
            batch.len() as f32
        },
        |a, b| a + b,
    );
    sum.map(consume)
}

pub struct EachEntity;

impl EntityJob for EachEntity {
    type Data = &'static mut Words;
    type Filter = ();

    fn run(&mut self, words: &mut Words) {
        black_box(words);
    }
}

pub struct EachChunk;

impl ChunkJob for EachChunk {
    type Data = &'static mut Split;
    type Filter = ();
    type Error = Error;

    fn run(&mut self, mut chunk: Chunk<'_, Self::Data>) -> Result<(), Error> {
        black_box(chunk.columns());
        black_box(Ok(()))
    }
}

pub struct Once;

impl Task for Once {
    type Params = (Option<Res<'static, Owner>>, Option<ResMut<'static, u32>>);
    type Output = ();

    fn run(&mut self, params: (Option<Res<Owner>>, Option<ResMut<u32>>)) {
        black_box(params);
    }
}
