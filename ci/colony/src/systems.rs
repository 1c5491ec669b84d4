//! What happens to the ants in a tick.

use ecs_nostd::{
    ChildOf, Commands, Entity, Error, IncludeDisabled, Pool, Query, ResMut, SignalReader, World,
};
use rand_xoshiro::Xoshiro128PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

use crate::checksum::{fold, handle};
use crate::{Ants, Cargo, Follows, MAX_ENTITIES, Nest, Pace, Position, TEAMS, Team, Urge};

pub fn obey(
    urges: SignalReader<Urge>,
    mut nest: ResMut<Nest>,
    mut commands: Commands<Ants>,
) -> Result<(), Error> {
    let mut dying = None;
    for (ant, names) in urges {
        nest.history = fold(nest.history, handle(ant) ^ names.bits() << 8);
        commands.set_enabled::<Pace>(ant, true)?;
        dying = dying.or(names.contains(Urge::Die).then_some(ant));
    }
    dying.map_or(Ok(()), |ant| commands.despawn(ant))
}

/// Each ant turns by the place of the one before it, so their order matters.
pub fn roam(mut ants: Query<(&mut Position, &mut Pace, &Team)>) {
    let mut before = 0;
    for (mut at, pace, team) in ants.iter_mut() {
        at.x = at.x.wrapping_add(pace.0 as i16 - i16::from(team.0));
        at.y = at.y.wrapping_add(before % 5);
        pace.0 = pace.0 * 0.75 + f32::from(at.y % 7);
        before = at.x;
    }
}

/// A birth, some accidents and a signal.
pub fn befall(world: &mut World<Ants>) -> Result<(), Error> {
    let nest = *world.resource::<Nest>()?;
    let mut random = Xoshiro128PlusPlus::seed_from_u64(nest.history.into());
    let mut below = |limit: u32| ((random.next_u32() >> 16) * limit) >> 16;
    // The colony swells and shrinks, which leaves slots free.
    let limit = MAX_ENTITIES - if nest.ticks % 100 < 60 { 0 } else { 12 };
    if world.len() < limit {
        let ant = world.instantiate(nest.egg)?;
        world.insert(ant, Team(below(TEAMS) as u8))?;
    }
    for round in 0..4 {
        let ants = world.view_filtered::<Entity, IncludeDisabled>();
        let count = ants.count() as u32;
        let [Some(ant), Some(other)] = [(); 2].map(|()| ants.iter().nth(below(count) as usize))
        else {
            break;
        };
        let outcome = match round {
            3 => world.signal_writer().send(ant, Urge::Wake),
            _ => accident(world, [ant, other], below(12), below(200)),
        };
        match outcome {
            // These do not depend on the size of a chunk.
            Err(
                Error::Cycle(_)
                | Error::Full {
                    pool: Pool::Edges | Pool::Timers,
                    ..
                },
            ) => {}
            outcome => outcome?,
        }
    }
    Ok(())
}

fn accident(
    world: &mut World<Ants>,
    [ant, other]: [Entity; 2],
    kind: u32,
    number: u32,
) -> Result<(), Error> {
    match kind {
        0 if world.has::<Cargo>(ant) => _ = world.remove::<Cargo>(ant)?,
        0 => world.insert(
            ant,
            Cargo::Leaves {
                count: number as usize * 1000,
                grams: u64::from(number) << 28,
            },
        )?,
        1 => world.insert(ant, Cargo::Ant(other))?,
        2 => world.set_entity_enabled(ant, !number.is_multiple_of(3))?,
        3 | 4 => {
            world.set_enabled::<Pace>(ant, false)?;
            world
                .signal_writer()
                .send_after(ant, Urge::Wake, 1 + number % 20)?;
        }
        5 => world
            .signal_writer()
            .send_after(ant, Urge::Die, 1 + number % 30)?,
        6 => world.signal_writer().send(ant, Urge::Die)?,
        7 => drop(world.relate(ant, ChildOf, other)?),
        _ => drop(world.relate(
            ant,
            Follows {
                distance: number as u8,
            },
            other,
        )?),
    }
    Ok(())
}
