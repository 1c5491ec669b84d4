//! What a component can hold.

use ecs_nostd::{Component, Entity, Error, World, schema};
use fixed::types::{I1F15, I16F16, U4F4};

use crate::common::{Frozen, small};

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(by_field)]
struct Integers(
    u8,
    i128,
    i8,
    u16,
    u64,
    i16,
    u32,
    isize,
    i32,
    i64,
    u128,
    usize,
);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(by_field)]
struct Mixed {
    flag: bool,
    double: f64,
    small: U4F4,
    owner: Entity,
    sample: I1F15,
    single: f32,
    place: I16F16,
    taps: [[i16; 3]; 2],
}

#[derive(Component, Clone, Debug, Default, PartialEq)]
struct Label {
    text: heapless::String<12>,
    history: heapless::Vec<u16, 5>,
}

schema! { Values: Integers, Mixed, Label, Frozen }

fn values(n: u8) -> (Integers, Mixed, Label) {
    macro_rules! integers {
        ($($type:ty),*) => { Integers($(<$type>::MAX - n as $type),*) };
    }
    let mixed = Mixed {
        flag: n.is_multiple_of(3),
        double: f64::from(n) / 7.0,
        small: U4F4::from_bits(n),
        owner: Entity::from_bits(u64::MAX - u64::from(n)).unwrap(),
        sample: I1F15::from_bits(-i16::from(n)),
        single: f32::from(n) / 3.0,
        place: I16F16::from_num(n),
        taps: [[n.into(); 3], [1, 2, 3]],
    };
    let label = Label {
        text: heapless::format!("é \"{n}\"").unwrap(),
        history: (0..u16::from(n % 6)).collect(),
    };
    (
        integers!(
            u8, i128, i8, u16, u64, i16, u32, isize, i32, i64, u128, usize
        ),
        mixed,
        label,
    )
}

#[test]
fn every_kind_of_field_survives_moves_and_has_a_column_of_its_own() -> Result<(), Error> {
    let mut world = World::<Values>::boxed(small(16, 40).chunk_bytes(2048))?;
    let all: Vec<_> = world.spawn_batch((0..40).map(values))?.collect();
    for &entity in all.iter().step_by(3) {
        world.insert(entity, Frozen)?;
    }
    for (n, &entity) in (0..).zip(&all) {
        let (integers, mixed, label) = world
            .view::<(&Integers, &Mixed, &Label)>()
            .get(entity)
            .map(|(a, b, c)| (*a, *b, c.clone()))?;
        assert_eq!((integers, mixed, label), values(n));
    }

    let mut rows = 0;
    for mut chunk in world.view::<(&Integers, &Mixed)>().chunks() {
        let (_, (integers, mixed)) = chunk.columns();
        for (row, n) in mixed.small.iter().map(|small| small.to_bits()).enumerate() {
            let (Integers(_, wide, ..), expected, _) = values(n);
            assert_eq!(
                (integers.1[row], mixed.flag[row], mixed.double[row]),
                (wide, expected.flag, expected.double)
            );
            assert_eq!(
                (mixed.owner[row], mixed.sample[row], mixed.taps[row]),
                (expected.owner, expected.sample, expected.taps)
            );
            rows += 1;
        }
    }
    assert_eq!(rows, 40);
    Ok(())
}

#[test]
fn a_list_in_a_component_grows_in_place_up_to_its_capacity() -> Result<(), Error> {
    let mut world = World::<Values>::boxed(small(1, 1).chunk_bytes(512))?;
    let entity = world.spawn(Label::default())?;
    let pushed = (0..6).map(|n| world.get_mut::<Label>(entity).unwrap().history.push(n));
    assert!(pushed.eq([Ok(()), Ok(()), Ok(()), Ok(()), Ok(()), Err(5)]));
    assert_eq!(world.get::<Label>(entity)?.history, [0, 1, 2, 3, 4]);
    Ok(())
}
