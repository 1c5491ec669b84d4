//! Every operation again, on a schema that has every kind of member, and those that need one.

#![expect(dead_code, reason = "only the store reads the components' fields")]

use core::hint::black_box;
use core::ops::Range;

use ecs_nostd::{
    Budget, Bundle, Changed, ChildOf, ChunkId, ChunkMut, Commands, Component, Config, Entity, Has,
    IncludePrefabs, OnlyPrefabs, Or, PerChunk, Prefabs, Query, Related, Relation, Resource,
    RespectWriteGroups, Sharing, Storage, Version, With, Without, World, schema,
};

use ecs_no_panic::keep;
use ecs_no_panic::store::{Bytes, Owner, Split, Tag, Words, bundle, consume, query};

#[derive(Component, Clone, Copy, Default, PartialEq)]
#[component(shared)]
struct Team([u8; 5]);

#[derive(Component, Clone, Copy, Default)]
#[component(per_chunk)]
struct Bounds([u64; 2]);

#[derive(Component, Clone, Default)]
#[component(enableable, write_group(Words))]
struct Pointer(#[entities] [Option<Entity>; 2]);

#[derive(Relation, Clone, Copy, Default)]
#[relation(despawn_sources)]
struct Needs(u16);

schema! {
    Rich: Words, Bytes, Split, Tag, Owner, Team, Bounds, Pointer,
    Needs, ChildOf, Prefabs, Resource<Owner>
}

/// Keeps them all in the image.
pub fn keep_all() {
    keep![
        Storage::<Rich>::take,
        World::<Rich>::in_region,
        World::<Rich>::despawn,
        World::<Rich>::clear,
        World::<Rich>::check,
        World::<Rich>::usage,
        World::<Rich>::set_prefab,
        World::<Rich>::is_prefab,
        World::<Rich>::instantiate,
        drop::<World<Rich>>,
        bundle::<Rich, (Pointer, PerChunk<Bounds>)>,
        query::<Rich, (&mut Words, &Team, ChunkMut<Bounds>), (RespectWriteGroups, IncludePrefabs)>,
        query::<Rich, (Related<Needs>, &Bounds), Or<(OnlyPrefabs, Sharing<Team>)>>,
        PerChunk::<Bounds>::new,
        shared,
        shared_later,
        bulk::<(Team, Owner)>,
        bulk::<(Split, Bytes)>,
        relation::<Needs>,
        family,
        resource,
        chunks,
        budget
    ];
}

fn shared(world: &mut World<Rich>, entity: Entity, team: Team, batch: Range<u16>) {
    black_box(&world.spawn((team, Tag)));
    black_box(&world.insert(entity, team));
    black_box(&world.remove::<Team>(entity));
    black_box(&world.spawn_batch_sharing(team, batch.map(|_| Tag)));
    let members = world.view_filtered::<Entity, (Sharing<Team>, With<Tag>)>();
    black_box(members.sharing(&team).count());
}

fn shared_later(mut commands: Commands<Rich>, team: Team, batch: Range<u16>) {
    black_box(&commands.spawn_batch_sharing(team, batch.map(|_| Tag)));
}

fn bulk<B>(world: &mut World<Rich>, team: &Team, since: Version, on: bool, scratch: &mut [Entity])
where
    B: Bundle<Rich> + Clone + Default,
{
    type Some = (Sharing<Team>, Changed<Words>, Without<Tag>);
    black_box(
        &world
            .bulk::<Some>()
            .sharing(team)
            .since(since)
            .insert(B::default()),
    );
    black_box(&world.bulk::<Some>().remove::<B>());
    black_box(world.bulk::<Some>().set_enabled::<Split>(on));
    black_box(world.bulk::<Some>().set_entity_enabled(on));
    black_box(&world.bulk::<Some>().try_for_each(scratch, World::despawn));
    black_box(world.bulk::<Some>().despawn());
}

fn relation<R: Relation>(world: &mut World<Rich>, [source, target, sibling]: [Entity; 3], data: R)
where
    Rich: Has<R>,
{
    black_box(&world.relate(source, data, target));
    black_box(&world.relate_before(source, data, target, sibling));
    black_box(&world.unrelate::<R>(sibling, target));
    if let Ok(links) = world.links::<R>(source) {
        black_box((links.target(), links.to(target)));
        links.targets().chain(links.sources()).for_each(consume);
        links.outgoing().chain(links.incoming()).for_each(consume);
    }
}

fn family(world: &mut World<Rich>, entities: [Entity; 3], count: usize) {
    relation(world, entities, ChildOf);
    black_box(&world.instantiate_batch(entities[0], count, consume));
    for mut chunk in world.view::<Related<ChildOf>>().chunks() {
        if let Some(links) = chunk.columns().1.get(count) {
            links
                .ancestors()
                .chain(links.descendants())
                .for_each(consume);
        }
    }
}

fn resource(world: &mut World<Rich>, value: Owner) {
    black_box(world.insert_resource(value));
    black_box(&world.resource::<Owner>());
    black_box(&world.resource_mut::<Owner>());
    black_box::<&Result<(&mut Owner, Query<&mut Words>), _>>(&world.resource_and_query());
    black_box(&world.remove_resource::<Owner>());
}

fn chunks(world: &mut World<Rich>, id: ChunkId, buffer: &mut [ChunkId]) {
    black_box(&world.entities().copy_chunks(buffer));
    black_box(&world.query::<&mut Split>().chunk(id));
    if let Ok(column) = world.raw_column::<Words>(id) {
        black_box((column.as_ptr(), column.len()));
        // SAFETY: the world is borrowed and unchanged, and each slice is gone before the next.
        unsafe {
            black_box(column.slice());
            black_box(column.slice_mut());
        }
    }
}

fn budget(config: Config, count: usize) {
    let budget = Budget::<Rich>::new(config).with::<(Team, PerChunk<Bounds>)>(count);
    let budget = budget.with_edges(count).with_moves();
    black_box((budget.fits(), budget.bytes()));
}
