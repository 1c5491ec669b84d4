//! The library's serializer writes the bytes that postcard's own does.

use std::collections::BTreeMap;

use ecs_nostd::snapshot::{Catalog, Item, Reflect};
use ecs_nostd::{Resource, World, schema};
use serde::{Deserialize, Serialize, Serializer};

use super::fleet::roomy;
use super::forged::unseal;
use crate::common::thinned;

#[derive(Serialize)]
struct Unit;
#[derive(Serialize)]
struct Newtype(u16);
#[derive(Serialize)]
struct Pair(u8, i32);
#[derive(Serialize)]
enum Variant {
    Unit,
    Newtype(u16),
    Pair(u8, i32),
    Named { a: bool, b: f32 },
}

/// It stands for values of many types, and is never loaded.
#[derive(Clone, Copy, Deserialize, Reflect)]
enum Sample {
    Integers(i128),
    OtherForms,
}

impl Serialize for Sample {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Integers(n) => (
                (n as u8, n as u16, n as u32, n as u64, n as u128, n as usize),
                (n as i8, n as i16, n as i32, n as i64, n, n as isize),
            )
                .serialize(serializer),
            Self::OtherForms => (
                (true, false, -0.0_f32, f64::NAN, 'a', '🦀', "", "größe", ()),
                (None::<u8>, Some(300), 3..400),
                (Unit, Newtype(300), Pair(1, -2)),
                [Variant::Unit, Variant::Newtype(300), Variant::Pair(1, -2)],
                Variant::Named { a: true, b: 1.5 },
                (&[7_u8; 200][..], BTreeMap::from([(1, "a"), (300, "b")])),
                // As bytes, by `collect_str`, and in the form that is not for humans.
                c"bytes",
                format_args!("{:>130}{}", 1, 'é'),
                core::net::Ipv4Addr::LOCALHOST,
            )
                .serialize(serializer),
        }
    }
}

schema! { Bench: Resource<Sample> }
static BENCH: Catalog<Bench> = Catalog::new(&[Item::resource::<Sample>("Sample")]);

fn is_as_postcard(sample: Sample) {
    let (mut world, mut bytes) = (World::boxed(roomy(256)).unwrap(), Vec::new());
    world.insert_resource(sample);
    BENCH.save(&world, &mut bytes).unwrap();

    // The contents end with the value's doubled length, the value, and `End`.
    let value = postcard::to_extend(&sample, Vec::new()).unwrap();
    let length = postcard::to_extend(&(2 * value.len()), Vec::new()).unwrap();
    let (expected, contents) = ([length, value, vec![0]].concat(), unseal(&bytes));
    assert_eq!(contents[contents.len() - expected.len()..], expected);
}

#[test]
fn integers_are_those_of_postcard_around_each_power_of_two() {
    for power in thinned(0..128, 21).map(|shift| 1_i128 << shift) {
        for n in [power.wrapping_sub(1), power, power.wrapping_neg(), !power] {
            is_as_postcard(Sample::Integers(n));
        }
    }
}

#[test]
fn every_other_form_is_that_of_postcard() {
    is_as_postcard(Sample::OtherForms);
}
