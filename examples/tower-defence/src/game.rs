//! The rules. Times are in ticks.

use ecs_nostd::{
    Budget, CommandQueue, Commands, Component, Config, Entity, Error, EventReader, EventWriter,
    Events, Local, Phase, Query, ResMut, Resource, Schedule, ScheduleError, Time, With, Without,
    World, schema, storage,
};
use track::{Arrived, Progress, Runners, Speed, Track};

use crate::map::{self, Position, TOWERS};

const WAVES: [Wave; 3] = [
    Wave::new(6, 3, 5),
    Wave::new(10, 4, 7),
    Wave::new(MOST_CREEPS, 5, 9),
];
const MOST_CREEPS: usize = 14;
const CREEP_TICKS: u32 = 20;
const RANGE: i32 = 250;
const RELOAD_TICKS: u32 = 24;
/// A shot lands before its tower has reloaded, so there is at most one for each.
const SHOT_SPEED: i32 = 30;

#[derive(Component)]
struct Creep {
    health: u8,
}

#[derive(Component)]
struct Tower {
    reloading: u32,
}

#[derive(Component)]
struct Shot {
    target: Entity,
}

#[derive(Clone, Copy)]
struct Hit(Entity);

struct Wave {
    creeps: usize,
    health: u8,
    speed: u32,
}

impl Wave {
    const fn new(creeps: usize, health: u8, speed: u32) -> Self {
        Self {
            creeps,
            health,
            speed,
        }
    }
}

#[derive(Default, defmt::Format)]
pub struct Score {
    waves: usize,
    killed: usize,
    leaked: usize,
    shots: usize,
    hits: usize,
}

schema! {
    pub Game: Position, Creep, Tower, Shot, Resource<Score>, Events<Hit>[TOWERS.len()],
    // What the crate `track` asks for. The commands are those of one phase, from all systems.
    Runners, Resource<Track>, Events<Arrived>[4], CommandQueue[256]
}

const NEED: Budget<Game> = Budget::new(Config::new().chunk_bytes(512))
    .with::<(Creep, Position, Progress, Speed)>(MOST_CREEPS)
    .with::<(Tower, Position)>(TOWERS.len())
    .with::<(Shot, Position)>(TOWERS.len());
storage! { pub static STORE: Game, config = NEED.config() }

pub fn set_up(world: &mut World<Game>, schedule: &mut Schedule<Game>) -> Result<(), ScheduleError> {
    world.insert_resource(Score::default());
    world.spawn_batch(TOWERS.map(|position| (Tower { reloading: 0 }, position)))?;

    schedule.install(
        world,
        Track {
            length: map::PATH_LENGTH,
        },
    )?;
    schedule.add("send creeps", send_creeps)?.every(CREEP_TICKS);
    schedule.add("aim", aim)?;
    schedule
        .add("walk", walk)?
        .in_phase(&Phase::PHYSICS)
        .after(track::ADVANCE);
    schedule.add("fly", fly)?.in_phase(&Phase::POST_PHYSICS);
    schedule.add("wound", wound)?.in_phase(&Phase::POST_PHYSICS);
    schedule
        .add("count leaks", count_leaks)?
        .in_phase(&Phase::POST_PHYSICS);
    schedule.build()
}

pub fn is_over(world: &World<Game>) -> bool {
    world
        .resource::<Score>()
        .is_ok_and(|score| score.waves == WAVES.len())
}

/// Sends the next creep of the wave. The next wave starts once the path is clear.
fn send_creeps(
    creeps: Query<&Creep>,
    mut sent: Local<usize>,
    mut score: ResMut<Score>,
    mut commands: Commands<Game>,
) -> Result<(), Error> {
    let Some(wave) = WAVES.get(score.waves) else {
        return Ok(());
    };
    if *sent < wave.creeps {
        commands.spawn((
            Creep {
                health: wave.health,
            },
            map::on_path(0),
            Progress(0),
            Speed(wave.speed),
        ))?;
        *sent += 1;
    } else if creeps.is_empty() {
        score.waves += 1;
        *sent = 0;
        defmt::println!("{}", *score);
    }
    Ok(())
}

/// Each loaded tower fires at the creep in its range that has come furthest.
fn aim(
    towers: Query<(&mut Tower, &Position)>,
    creeps: Query<(Entity, &Position, &Progress), With<Creep>>,
    time: Time,
    mut score: ResMut<Score>,
    mut commands: Commands<Game>,
) -> Result<(), Error> {
    for (tower, &position) in towers {
        tower.reloading = tower.reloading.saturating_sub(time.delta);
        if tower.reloading > 0 {
            continue;
        }
        let in_range = creeps
            .iter()
            .filter(|(_, creep, _)| position.is_within(RANGE, **creep));
        if let Some((target, ..)) = in_range.max_by_key(|(.., progress)| progress.0) {
            commands.spawn((Shot { target }, position))?;
            tower.reloading = RELOAD_TICKS;
            score.shots += 1;
        }
    }
    Ok(())
}

fn walk(mut creeps: Query<(&mut Position, &Progress)>) {
    creeps.for_each(|(position, progress)| *position = map::on_path(progress.0));
}

/// Shots follow their creeps. One whose creep is gone is wasted.
fn fly(
    shots: Query<(Entity, &Shot, &mut Position)>,
    // `Without` proves that no position is in both queries.
    creeps: Query<&Position, (With<Creep>, Without<Shot>)>,
    mut hits: EventWriter<Hit>,
    mut commands: Commands<Game>,
) -> Result<(), Error> {
    for (entity, shot, position) in shots {
        if let Ok(&creep) = creeps.get(shot.target) {
            position.approach(creep, SHOT_SPEED);
            if *position != creep {
                continue;
            }
            hits.send(Hit(shot.target));
        }
        commands.despawn(entity)?;
    }
    Ok(())
}

fn wound(
    hits: EventReader<Hit>,
    mut creeps: Query<&mut Creep>,
    mut score: ResMut<Score>,
    mut commands: Commands<Game>,
) -> Result<(), Error> {
    for Hit(target) in hits {
        let creep = creeps.get_mut(target)?;
        // Another shot of this tick may have killed it, and it stays until the phase ends.
        if creep.health > 0 {
            creep.health -= 1;
            score.hits += 1;
            if creep.health == 0 {
                score.killed += 1;
                commands.despawn(target)?;
            }
        }
    }
    Ok(())
}

fn count_leaks(arrivals: EventReader<Arrived>, mut score: ResMut<Score>) {
    score.leaked += arrivals.count();
}
