//! Peaks, and the capacities that follow from them.

use ecs_nostd::prelude::*;
use ecs_nostd::{Budget, Config, Observers, On, Pool, Scratch, ScratchSpace};
use proptest::prelude::*;

use crate::common::{Frozen, Game, Health, ORIGIN, Position, Velocity, seeded, small};

#[derive(Component, PartialEq, Eq, Hash)]
#[component(key)]
struct Id(u8);

#[derive(Signal, Clone, Copy)]
struct Ring;

/// Uses every pool, and then nothing. It returns what the schedule would paste, and what it has missed.
fn busy_day<S, const BYTES: usize>(config: Config) -> Result<(String, u64), RunError>
where
    S: Has<Id>
        + Has<ChildOf>
        + Has<Events<u8>>
        + Has<Signals<Ring>>
        + Has<CommandQueue>
        + Has<ScratchSpace>
        + Has<Observers>
        + Has<Resource<u64>>,
{
    let (mut world, mut schedule) = (
        World::<S>::boxed(config)?,
        ScheduleBuffer::<S, BYTES>::new(),
    );
    world.insert_resource(0_u64);
    world.observe::<Id>(On::Add, |world, _| world.event_writer().send(0_u8))?;
    let join = |mut commands: Commands<S>, mut scratch: Scratch, time: Time| {
        scratch.slice(3, 0_u8)?;
        scratch.slice(time.now.min(2) as usize, 0_u32)?;
        let hub = commands.find_or_spawn(Id(0), || ())?;
        (1..=5).filter(|_| time.now == 0).try_for_each(|id| {
            let node = commands.spawn(Id(id))?;
            commands.relate(node, ChildOf, hub)?;
            commands.signal_after(node, Ring, 1 + u32::from(id > 3))
        })
    };
    let read = |events: EventReader<u8>, signals: SignalReader<Ring>, mut missed: ResMut<u64>| {
        *missed += events.missed() + signals.missed();
        let _ = events.count() + signals.count();
    };
    schedule.add("join", join)?;
    schedule.add("read", read)?.after("join");
    (0..5).try_for_each(|now| schedule.run(&mut world, now))?;
    world.clear();
    Ok((
        schedule.capacities(&world).to_string(),
        *world.resource::<u64>()?,
    ))
}

macro_rules! schemas {
    ($($name:ident: $keys:literal $events:literal $signals:literal $timers:literal $commands:literal $scratch:literal;)*) => {$(
        schema! {
            $name: Id[$keys], ChildOf, Resource<u64>, Events<u8>[$events], Signals<Ring>[$signals, $timers],
            CommandQueue[$commands], ScratchSpace[$scratch], Observers[1]
        }
    )*};
}

schemas! {
    Roomy: 99 99 99 99 999 99;
    Pasted: 6 6 3 5 252 12;
    Short: 6 5 3 5 251 12;
}

#[test]
fn what_is_pasted_is_just_enough() -> Result<(), RunError> {
    let (text, _) = busy_day::<Roomy, 1024>(small(9, 99).edges(99))?;
    assert_eq!(
        text,
        "schema!: Id[6], Events<u8>[6], Signals<Ring>[3, 5], CommandQueue[252], ScratchSpace[12], Observers[1]\n\
         storage!: chunks = 1, entities = 6, archetypes = 1, edges = 5\n\
         ScheduleBuffer: 248"
    );
    let config = small(1, 6).edges(5);
    assert_eq!(busy_day::<Pasted, 248>(config)?, (text, 0));

    let full = |pool, limit, needed| {
        Err(Error::Full {
            pool,
            limit,
            needed,
        })
    };
    assert_eq!(
        busy_day::<Short, 248>(config).map_err(Error::from),
        full(Pool::Commands, 251, 252)
    );
    // Miri's 32-bit x86 aligns nothing to 8 bytes, as a chip does.
    let needed = if align_of::<u64>() == 8 { 248 } else { 244 };
    assert_eq!(
        busy_day::<Pasted, 240>(config).map_err(Error::from),
        full(Pool::Schedule, 240, needed)
    );
    Ok(())
}

#[test]
fn what_did_not_fit_counts_towards_the_peak_and_the_error() -> Result<(), Error> {
    let mut world = World::<Pasted>::boxed(small(1, 6).edges(5))?;
    (0..10).for_each(|event| world.event_writer().send(event));
    assert_eq!(
        world
            .event_reader::<u8>(&mut ecs_nostd::Cursor::new())
            .missed(),
        4
    );
    for _ in 0..30 {
        let _ = world.commands().despawn(Entity::PLACEHOLDER);
    }
    let full = |pool, limit, needed| Error::Full {
        pool,
        limit,
        needed,
    };
    assert_eq!(
        world.flush().unwrap_err().first,
        full(Pool::Commands, 252, 360)
    );
    assert_eq!(
        world.run(|mut scratch: Scratch| scratch.slice(5, 0_u32).err())?,
        Some(full(Pool::Scratch, 12, 20))
    );

    let usage = world.usage();
    assert_eq!(
        [usage.events, usage.commands, usage.scratch].map(|it| it.unwrap().peak),
        [10, 360, 20]
    );
    assert!(
        usage
            .to_string()
            .contains(", command bytes 0 of 252 (peak 360), events 0 of 6 (peak 10), ")
    );
    Ok(())
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn a_budget_for_any_mix_holds_each_history(count in 1..120_usize, moves in prop::collection::vec((0..120_usize, 0..6), 200)) {
        let budget = Budget::<Game>::new(small(1, 1)).with_any::<Position, (Velocity, Health, Frozen)>(count);
        let mut world = World::<Game>::boxed(budget.config()).unwrap();
        let all: Vec<_> = world.spawn_batch((0..count).map(|_| ORIGIN)).unwrap().collect();
        for (index, change) in moves {
            let entity = all[index % count];
            let outcome = match change {
                0 => world.insert(entity, Velocity(0.0, 0.0)).map_err(Error::from),
                1 => world.insert(entity, Health(0)).map_err(Error::from),
                2 => world.insert(entity, Frozen).map_err(Error::from),
                3 => world.remove::<Velocity>(entity).map(drop),
                4 => world.remove::<Health>(entity).map(drop),
                _ => world.remove::<Frozen>(entity).map(drop),
            };
            prop_assert!(matches!(outcome, Ok(()) | Err(Error::MissingComponent(_))));
        }
    }
}
