//! Schemas: large ones, generic components, groups, and code that knows only bounds.

#![forbid(unsafe_code)]

use ecs_nostd::{Component, Config, Entity, World, schema};

use crate::common::{Game, Health, small};

/// Written as a library would be: it names no schema.
mod physics {
    use std::ops::AddAssign;

    use ecs_nostd::{Component, Entity, Error, Includes, Query, Schema, World, group};

    pub trait Number: Copy + AddAssign + 'static {}
    impl Number for f32 {}
    impl Number for i16 {}

    #[derive(Component, Clone, Copy)]
    #[component(by_field, group = Physics<N>)]
    pub struct Place<N: Number> {
        pub x: N,
    }

    #[derive(Component)]
    #[component(enableable, group = Physics<N>)]
    pub struct Speed<N>(pub N)
    where
        N: Number;

    group! { pub Physics<N: Number>: Place<N>, Speed<N> }

    pub fn launch<N: Number, S>(world: &mut World<S>, x: N, speed: N) -> Result<Entity, Error>
    where
        S: Schema + Includes<Physics<N>>,
    {
        Ok(world.spawn((Place { x }, Speed(speed)))?)
    }

    pub fn step<N: Number>(mut bodies: Query<(&mut Place<N>, &Speed<N>)>) {
        bodies.for_each(|(mut place, speed)| place.x += speed.0);
    }
}

#[test]
fn a_library_works_in_any_schema_that_includes_it() {
    use physics::{Physics, Place, launch, step};
    schema! { Both: Physics<i16>, Health, Physics<f32> }

    let mut world = World::<Both>::boxed(small(4, 4)).unwrap();
    let whole = launch(&mut world, 1_i16, 2).unwrap();
    let real = launch(&mut world, 0.5_f32, 0.25).unwrap();
    world.insert(real, Health(7)).unwrap();
    step::<i16>(world.query());
    step::<f32>(world.query());
    assert_eq!(world.get::<Place<i16>>(whole).unwrap().x, 3);
    assert_eq!(world.get::<Place<f32>>(real).unwrap().x, 0.75);
    assert_eq!(world.get::<Health>(real), Ok(&Health(7)));
    assert!(!world.has::<Place<i16>>(real));
}

#[derive(Component, Debug, PartialEq)]
struct Cell<const ROW: u8, const COLUMN: u8>(u8, u8);

/// Calls a macro with all 256 instances of `Cell`, as sixteen lists of sixteen.
macro_rules! with_cells {
    ($then:ident) => {
        with_cells!($then, [0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15], [0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15]);
    };
    ($then:ident, [$($row:literal)*], $columns:tt) => { with_cells!(@ $then, $($row $columns)*); };
    (@ $then:ident, $($row:literal [$($column:literal)*])*) => { $then!($([$($row $column)*])*); };
}

macro_rules! declare {
    ($([$($row:literal $column:literal)*])*) => { schema! { Largest: $($(Cell<$row, $column>,)*)* } };
}

with_cells!(declare);

#[test]
fn a_schema_has_up_to_256_components_and_an_entity_can_have_them_all() {
    let mut world = World::<Largest>::boxed(small(3, 2).chunk_bytes(4096).column_align(4)).unwrap();
    let entity = world.spawn(()).unwrap();
    let other = world.spawn(Cell::<15, 15>(0, 0)).unwrap();
    macro_rules! insert {
        ($([$($row:literal $column:literal)*])*) => {
            $(world.insert(entity, ($(Cell::<$row, $column>($row, $column),)*)).unwrap();)*
        };
    }
    with_cells!(insert);
    world.check().unwrap();

    assert_eq!(world.remove::<Cell<7, 15>>(entity), Ok(Cell(7, 15)));
    let corners = world.view::<(Entity, &Cell<0, 0>, &Cell<8, 0>, &Cell<15, 15>)>();
    assert!(
        corners
            .iter()
            .eq([(entity, &Cell(0, 0), &Cell(8, 0), &Cell(15, 15))])
    );
    assert!(world.has::<Cell<15, 15>>(other) && !world.has::<Cell<7, 15>>(entity));
}

#[test]
fn a_condition_covers_all_of_a_schema() {
    schema! { #[cfg(false)] Chosen: crate::common::Frozen }
    schema! { #[cfg(true)] Chosen: Health }
    let mut world = World::<Chosen>::boxed(small(1, 1)).unwrap();
    let entity = world.spawn(Health(1)).unwrap();
    assert_eq!(world.get::<Health>(entity), Ok(&Health(1)));
}

#[test]
fn an_empty_schema_still_has_entities() {
    schema! { Nothing: }
    let mut world = World::<Nothing>::boxed(small(1, 3)).unwrap();
    world.spawn_batch([(); 3]).unwrap();
    assert_eq!(world.view::<Entity>().count(), 3);
    world.check().unwrap();
}

#[test]
fn a_world_can_be_sent_and_shared_if_its_components_can() {
    let mut world = World::<Game>::boxed(Config::new().chunks(1).entities(10)).unwrap();
    world.spawn_batch((0..10).map(Health)).unwrap();
    let sum = |world: &World<Game>| {
        world
            .view::<&Health>()
            .into_iter()
            .map(|health| health.0)
            .sum::<u32>()
    };
    let shared =
        std::thread::scope(|scope| scope.spawn(|| sum(&world)).join().unwrap() + sum(&world));
    let sent = std::thread::spawn(move || sum(&world)).join().unwrap();
    assert_eq!((shared, sent), (90, 45));
}
