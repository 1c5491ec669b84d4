//! The operations. Each case fills an empty world, measures its work, and sees that it was done.

use defmt::{assert_eq, unwrap};
use ecs_emulated::high_water;
use ecs_nostd::snapshot::{Catalog, Item, Reflect};
use ecs_nostd::{
    ChildOf, CommandQueue, Commands, Component, Entity, Error, Query, ScheduleBuffer, With, World,
    schema,
};
use serde::{Deserialize, Serialize};

/// The entities of a small world, and the depth of its hierarchy.
pub const SMALL: usize = 2;
/// The same for a large one. The M0 has 16 KB for it and its copy.
pub const LARGE: usize = if cfg!(target_has_atomic = "32") {
    800
} else {
    64
};

#[derive(Component, Clone, Copy, Serialize, Deserialize, Reflect)]
#[component(enableable)]
pub struct Heat(u8);

#[derive(Component, Clone, Copy, Serialize, Deserialize, Reflect)]
pub struct Mass(u8);

schema! { pub Yard: Heat, Mass, ChildOf, CommandQueue[12 * LARGE + 64] }

static SAVED: Catalog<Yard> = Catalog::new(&[
    Item::component::<Heat>(),
    Item::component::<Mass>(),
    Item::relation::<ChildOf>(),
]);

/// Takes the number of entities, and returns the bytes of stack.
pub type Case = fn(&mut World<Yard>, usize) -> Result<usize, Error>;

pub const CASES: [(&str, Case); 9] = [
    ("spawn", spawn),
    ("insert and remove", insert_and_remove),
    ("queries", queries),
    ("bulk changes", bulk),
    ("commands", commands),
    ("schedule run", schedule),
    ("walk a hierarchy", walk),
    ("despawn a hierarchy", despawn),
    ("instantiate a hierarchy", instantiate),
];

pub const SNAPSHOTS: [(&str, Case); 2] = [
    ("save a hierarchy", |world, depth| {
        Ok(snapshot(world, depth)?[0])
    }),
    ("load a hierarchy", |world, depth| {
        Ok(snapshot(world, depth)?[1])
    }),
];

fn measure(mut work: impl FnMut() -> Result<(), Error>) -> Result<usize, Error> {
    let mut outcome = Ok(());
    let bytes = high_water(&mut || outcome = work());
    outcome.map(|()| bytes)
}

/// Makes each entity the child of the one before, and returns the first and the last.
#[inline(never)]
fn chain(world: &mut World<Yard>, depth: usize) -> Result<[Entity; 2], Error> {
    let root = world.spawn(Heat(1))?;
    let mut leaf = root;
    for _ in 1..depth {
        let child = world.spawn(Heat(1))?;
        world.relate(child, ChildOf, leaf)?;
        leaf = child;
    }
    Ok([root, leaf])
}

#[inline(never)]
fn fill(world: &mut World<Yard>, count: usize) -> Result<(), Error> {
    world.spawn_batch((0..count).map(|_| Heat(1)))?;
    Ok(())
}

#[inline(never)]
fn heat(world: &World<Yard>) -> usize {
    world
        .view::<&Heat>()
        .iter()
        .map(|heat| usize::from(heat.0))
        .sum()
}

fn spawn(world: &mut World<Yard>, count: usize) -> Result<usize, Error> {
    let bytes = measure(|| {
        for _ in 0..count {
            world.spawn(Mass(1))?;
        }
        fill(world, count)
    })?;
    assert_eq!(world.len(), 2 * count);
    Ok(bytes)
}

fn insert_and_remove(world: &mut World<Yard>, count: usize) -> Result<usize, Error> {
    fill(world, count)?;
    let bytes = measure(|| {
        while let Some(entity) = world.view_filtered::<Entity, With<Heat>>().iter().next() {
            world.insert(entity, Mass(1))?;
            world.remove::<Heat>(entity)?;
        }
        Ok(())
    })?;
    assert_eq!(world.view::<&Mass>().count(), count);
    Ok(bytes)
}

fn queries(world: &mut World<Yard>, count: usize) -> Result<usize, Error> {
    fill(world, count)?;
    let masked = world.spawn(Heat(1))?;
    world.set_enabled::<Heat>(masked, false)?;
    let mut rows = 0;
    let bytes = measure(|| {
        let mut query = world.query::<&mut Heat>();
        query.iter_mut().for_each(|heat| heat.0 += 1);
        for mut chunk in query.chunks() {
            rows += chunk.columns().1.len();
        }
        Ok(())
    })?;
    assert_eq!((heat(world), rows), (2 * count, count + 1));
    Ok(bytes)
}

fn bulk(world: &mut World<Yard>, count: usize) -> Result<usize, Error> {
    fill(world, count)?;
    let mut counts = [0; 4];
    let bytes = measure(|| {
        counts = [
            world.bulk::<()>().insert(Mass(1))?,
            world.bulk::<()>().set_enabled::<Heat>(false),
            world.bulk::<()>().remove::<Mass>()?,
            world.bulk::<()>().despawn(),
        ];
        Ok(())
    })?;
    assert_eq!(counts, [count; 4]);
    Ok(bytes)
}

fn commands(world: &mut World<Yard>, count: usize) -> Result<usize, Error> {
    let bytes = measure(|| {
        let mut commands = world.commands();
        let mut last = Entity::PLACEHOLDER;
        for _ in 0..count {
            last = commands.spawn(Heat(1))?;
        }
        commands.insert(last, Mass(1))?;
        world.flush().map_err(|failures| failures.first)
    })?;
    assert_eq!((heat(world), world.view::<&Mass>().count()), (count, 1));
    Ok(bytes)
}

fn schedule(world: &mut World<Yard>, count: usize) -> Result<usize, Error> {
    fn warm(mut all: Query<&mut Heat>) {
        all.iter_mut().for_each(|heat| heat.0 += 1);
    }
    fn breed(all: Query<&Heat>, mut commands: Commands<Yard>) -> Result<(), Error> {
        for &heat in all.iter() {
            commands.spawn(heat)?;
        }
        Ok(())
    }
    let mut schedule = ScheduleBuffer::<Yard, 384>::new();
    schedule.add("warm", warm)?;
    schedule.add("breed", breed)?.after("warm");
    // In the small world too, a command must take a new chunk.
    world.spawn_batch((0..count).map(|_| (Heat(1), Mass(1))))?;
    let bytes = measure(|| Ok(schedule.run(world, 0)?))?;
    assert_eq!(heat(world), 4 * count);
    Ok(bytes)
}

fn walk(world: &mut World<Yard>, depth: usize) -> Result<usize, Error> {
    let ([root, leaf], mut steps) = (chain(world, depth)?, 0);
    let bytes = measure(|| {
        steps += world.links::<ChildOf>(root)?.descendants().count();
        steps += world.links::<ChildOf>(leaf)?.ancestors().count();
        Ok(())
    })?;
    assert_eq!(steps, 2 * (depth - 1));
    Ok(bytes)
}

fn despawn(world: &mut World<Yard>, depth: usize) -> Result<usize, Error> {
    let [root, _] = chain(world, depth)?;
    let bytes = measure(|| world.despawn(root))?;
    assert_eq!(world.len(), 0);
    Ok(bytes)
}

fn instantiate(world: &mut World<Yard>, depth: usize) -> Result<usize, Error> {
    let [root, _] = chain(world, depth)?;
    let mut copy = root;
    let bytes = measure(|| world.instantiate(root).map(|made| copy = made))?;
    let below = world.links::<ChildOf>(copy)?.descendants().count();
    assert_eq!((world.len(), below), (2 * depth, depth - 1));
    Ok(bytes)
}

/// The bytes for saving, and for loading.
#[inline(never)]
fn snapshot(world: &mut World<Yard>, depth: usize) -> Result<[usize; 2], Error> {
    let [root, _] = chain(world, depth)?;
    let (buffer, mut len) = (&mut [0; 24 * LARGE + 256], 0);
    let saving =
        high_water(&mut || len = unwrap!(SAVED.save(world, &mut buffer[..])).bytes as usize);
    world.clear();
    let loading = high_water(&mut || _ = unwrap!(SAVED.load(world, &buffer[..len])));
    let below = world.links::<ChildOf>(root)?.descendants().count();
    assert_eq!((heat(world), below), (depth, depth - 1));
    Ok([saving, loading])
}
