//! Packed, over-aligned, zero-sized and generic types, and those with a cell.

use std::cell::Cell;
use std::ptr;

use ecs_nostd::{
    CommandQueue, Component, Config, Cursor, Error, Events, Fields, PerChunk, Relation, Resource,
    ScheduleBuffer, World, schema,
};

#[derive(Clone, Copy, Default, PartialEq)]
#[repr(align(64))]
struct Line(u8);

#[derive(Component, Clone, Copy)]
#[repr(align(4096))]
struct Page;

#[derive(Component, Clone, Copy)]
#[component(by_field)]
#[repr(C, packed)]
struct Packed(u8, u64, [u16; 0], u16);

#[derive(Component, Clone, Copy)]
#[component(by_field)]
struct Mixed<T: Copy>(u8, Page, T);

#[derive(Component)]
struct Counter(Cell<u8>);

#[derive(Component, Clone, Copy, PartialEq)]
#[component(shared)]
struct SharedLine(Line);

#[derive(Component, Clone, Copy, Default)]
#[component(per_chunk)]
struct ChunkLine(Line);

#[derive(Relation, Clone, Copy)]
struct EdgeLine(Line);

schema! {
    Odd: Page, Packed, Mixed<Line>, Counter, SharedLine, ChunkLine, EdgeLine,
    Resource<u8>, Resource<Line>, Events<Line>[3], Events<()>[2], CommandQueue[511]
}

fn world() -> World<Odd> {
    let config = Config::new().chunks(8).entities(21).edges(3);
    World::boxed(config.chunk_bytes(1024).column_align(4)).unwrap()
}

/// The optimiser takes a reference for aligned, unless it cannot see where the address is from.
fn is_aligned<T>(value: &T) -> bool {
    std::hint::black_box(ptr::from_ref(value)).is_aligned()
}

#[test]
fn each_field_is_aligned_and_survives_a_move() -> Result<(), Error> {
    let mut world = world();
    let bundle = |n: u8| (Packed(n, n.into(), [], n.into()), Mixed(n, Page, Line(n)));
    let all: Vec<_> = world.spawn_batch((0..20).map(bundle))?.collect();
    for &entity in all.iter().step_by(2) {
        world.insert(entity, (Page, Counter(Cell::new(0))))?;
    }
    for (page, counter) in world.view::<(&Page, &Counter)>() {
        assert!(is_aligned(page));
        counter.0.set(1);
    }
    let mut query = world.query::<(Fields<&mut Packed>, Fields<&Mixed<Line>>)>();
    for (n, &entity) in (0_u8..).zip(&all) {
        let (packed, mixed) = query.get_mut(entity)?;
        assert!(is_aligned(packed.1) && is_aligned(packed.2) && is_aligned(packed.3));
        assert!(is_aligned(mixed.1) && is_aligned(mixed.2));
        assert_eq!((*packed.0, *packed.1, *packed.3), (n, n.into(), n.into()));
        assert_eq!((*mixed.0, mixed.2.0), (n, n));
    }
    world.check().unwrap();
    Ok(())
}

#[test]
fn each_pool_and_queue_aligns_its_values() -> Result<(), Error> {
    let mut world = world();
    let mut commands = world.commands();
    let entity = commands.spawn((SharedLine(Line(1)), PerChunk::<ChunkLine>::new()))?;
    commands.relate(entity, EdgeLine(Line(2)), entity)?;
    let line = Line(3);
    commands.queue(move |world| {
        assert!(is_aligned(&line));
        world.insert_resource(line);
        world.event_writer().send(line);
        world.event_writer().send(());
        Ok(())
    })?;
    world.flush()?;

    let entity = world.entities().single()?;
    let lines = [
        &world.get::<ChunkLine>(entity)?.0,
        &world.get::<SharedLine>(entity)?.0,
        &world.links::<EdgeLine>(entity)?.to(entity).unwrap().0,
        world.resource::<Line>()?,
    ];
    assert!(lines.into_iter().all(is_aligned));
    assert_eq!(lines.map(|line| line.0), [0, 1, 2, 3]);
    assert!(world.event_reader::<Line>(&mut Cursor::new()).eq([line]));
    assert_eq!(world.event_reader::<()>(&mut Cursor::new()).count(), 1);
    world.check().unwrap();
    Ok(())
}

/// Only Miri can fail this: it needs the arena's shared borrow to allow for the cell.
#[test]
fn a_system_with_a_cell_is_asked_for_news() -> Result<(), Error> {
    let (mut world, runs) = (world(), Cell::new(0));
    let mut schedule = ScheduleBuffer::<Odd, 509>::new();
    schedule.add("count", move || runs.set(runs.get() + 1))?;
    schedule.run(&mut world, 0)?;
    assert_eq!(schedule.next_work(&world, 0), None);
    Ok(())
}
