//! The time that snapshots take for each entity, in worlds of a thousand to a million. It fails unless
//! that is about the same in all.

use std::error::Error;
use std::time::{Duration, Instant};

use ecs_nostd::snapshot::{Base, Catalog, Item, Mapping, Reflect};
use ecs_nostd::{ChildOf, Component, Config, Entity, Relation, World, schema};
use serde::{Deserialize, Serialize};

#[derive(Component, Clone, Copy, Serialize, Deserialize, Reflect)]
#[component(by_field)]
struct Position {
    x: f32,
    y: f32,
}

#[derive(Component, Clone, Copy, Serialize, Deserialize, Reflect)]
#[component(enableable)]
struct Target(Entity);

#[derive(Component, Clone, Copy, PartialEq, Serialize, Deserialize, Reflect)]
#[component(shared)]
struct Team(u8);

#[derive(Relation, Clone, Copy, Serialize, Deserialize, Reflect)]
struct Feeds(u16);

schema! { Crowd: Position, Target, Team, ChildOf, Feeds }

static SAVED: Catalog<Crowd> = Catalog::new(&[
    Item::component::<Position>(),
    Item::component::<Target>(),
    Item::component::<Team>(),
    Item::relation::<ChildOf>(),
    Item::relation::<Feeds>(),
]);

const SIZES: [usize; 4] = [1_000, 10_000, 100_000, 1_000_000];
const OPERATIONS: [&str; 4] = ["save", "load", "merge", "apply"];
/// How much longer an entity may take in a larger world than in the smallest. It leaves room for cache
/// misses and a busy machine: in quadratic time, the largest would take 1,000 times as long.
const MAX_GROWTH: f64 = 20.0;

type Outcome<T = ()> = Result<T, Box<dyn Error>>;
/// What is done to each entity of a world, by its place among all.
type Shape = fn(&mut World<Crowd>, &[Entity], usize) -> Result<(), ecs_nostd::Error>;

const SHAPES: [(&str, Shape); 4] = [
    ("one archetype", |_, _, _| Ok(())),
    (
        "30 archetypes, with handles and free slots",
        |world, all, index| {
            let other = Target(all[index * 7919 % all.len()]);
            match index % 40 {
                team @ 0..30 => Ok(world.insert(all[index], (other, Team(team as u8)))?),
                _ => world.despawn(all[index]),
            }
        },
    ),
    ("one chain of children", |world, all, index| {
        let parent = index.checked_sub(1).map(|parent| all[parent]);
        parent.map_or(Ok(()), |parent| world.relate(all[index], ChildOf, parent))
    }),
    ("edges from and to one entity", |world, all, index| {
        world.relate(all[0], Feeds(1), all[index])?;
        world.relate(all[index], Feeds(2), all[0])
    }),
];

/// The least time of `work`, after a run that touches the memory.
fn time<T>(
    state: &mut T,
    prepare: impl Fn(&mut T) -> Outcome,
    mut work: impl FnMut(&mut T) -> Outcome,
) -> Outcome<Duration> {
    let (began, mut least, mut runs) = (Instant::now(), Duration::MAX, 0);
    while runs < 3 || began.elapsed() < Duration::from_millis(300) {
        prepare(state)?;
        let start = Instant::now();
        work(state)?;
        (least, runs) = (least.min(start.elapsed()), runs + 1);
    }
    Ok(least)
}

fn measure(shape: Shape, size: usize) -> Outcome<[Duration; 4]> {
    let config = Config::new().chunks(size / 400 + 64).entities(size);
    let new = || World::boxed(config.edges(2 * size).shared_values(30));
    let (mut world, mut bytes) = (new()?, Vec::new());
    let places = (0..size).map(|index| Position {
        x: index as f32,
        y: 0.5,
    });
    let all: Vec<_> = world
        .spawn_batch(places)
        .map_err(ecs_nostd::Error::from)?
        .collect();
    (0..size).try_for_each(|index| shape(&mut world, &all, index))?;

    let save = time(
        &mut bytes,
        |_| Ok(()),
        |bytes| {
            bytes.clear();
            Ok(SAVED.save(&world, bytes).map(drop)?)
        },
    )?;

    // Emptying the world is no part of these.
    let (mut copy, mut empty) = (new()?, Vec::new());
    SAVED.save(&copy, &mut empty)?;
    let reset = |copy: &mut World<Crowd>| Ok(SAVED.load(copy, &empty).map(drop)?);
    let load = time(&mut copy, reset, |copy| {
        Ok(SAVED.load(copy, &bytes).map(drop)?)
    })?;
    assert_eq!(
        SAVED.save(&copy, Vec::new())?,
        SAVED.save(&world, Vec::new())?
    );

    let mut scratch = vec![Mapping::EMPTY; size];
    let merge = time(&mut copy, reset, |copy| {
        Ok(SAVED.merge(copy, &bytes, &mut scratch).map(drop)?)
    })?;
    assert_eq!(copy.len(), world.len());

    let (mut base, mut delta) = (Base::NONE, Vec::new());
    SAVED.save_changes(&mut world, &mut base, Vec::new())?;
    world
        .query::<&mut Position>()
        .for_each(|mut position| position.y += 1.0);
    SAVED.save_changes(&mut world, &mut base, &mut delta)?;
    let mut receiver = (copy, Base::NONE);
    let apply = time(
        &mut receiver,
        |(copy, base)| Ok(SAVED.apply(copy, base, &bytes).map(drop)?),
        |(copy, base)| Ok(SAVED.apply(copy, base, &delta).map(drop)?),
    )?;
    assert_eq!(
        SAVED.save(&receiver.0, Vec::new())?,
        SAVED.save(&world, Vec::new())?
    );
    Ok([save, load, merge, apply])
}

fn main() -> Outcome {
    println!(
        "{:<16}{}",
        "ns per entity",
        SIZES.map(|size| format!("{size:>10}")).concat()
    );
    for (name, shape) in SHAPES {
        println!("{name}");
        let times = SIZES.map(|size| Ok((measure(shape, size)?, size)));
        let times = times.into_iter().collect::<Outcome<Vec<_>>>()?;
        for (index, operation) in OPERATIONS.iter().enumerate() {
            let each = times.iter();
            let each = each.map(|(times, size)| times[index].as_secs_f64() * 1e9 / *size as f64);
            let each: Vec<_> = each.collect();
            let cells: String = each.iter().map(|ns| format!("{ns:>10.0}")).collect();
            println!("  {operation:<14}{cells}");
            if each.iter().any(|ns| *ns > MAX_GROWTH * each[0]) {
                return Err(format!("`{operation}` is not linear with {name}").into());
            }
        }
    }
    Ok(())
}
