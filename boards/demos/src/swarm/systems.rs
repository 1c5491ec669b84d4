//! What happens to the particles in a tick.

use ecs_kernels::{Comparison, add, clamp, compare, integrate};
use ecs_nostd::{
    Batch, Commands, Cores, EnabledMut, Entity, PerCore, Phase, Plugin, Query, ResMut, Schedule,
    ScheduleError, With, Without, World,
};

use super::field::{self, Current};
use super::{
    Census, FLOCK_COLOURS, Life, Number, Particle, Position, Stamina, Steering, Swarm, SwarmSchema,
    Velocity, WALL,
};
use crate::Error;
use crate::random::Random;

/// In 32,768ths, like the constants below.
const TOP_SPEED: i16 = 16_384;
/// The time of one tick.
const STEP: i16 = 1_536;
/// How much of its steering a particle's velocity takes on each tick.
const AGILITY: i16 = 3_000;
const RESTED: i16 = 24_576;
const RECOVERY: i16 = 1_024;
/// The life that one tick uses up.
const AGEING: i16 = 100;
/// Long enough for a kernel's set-up not to count.
const KERNEL_ROWS: usize = 256;

/// The state of the swarm outside its particles.
pub struct Flock {
    population: usize,
    max_deaths: usize,
    random: Random,
    /// What is added to the current, in 32,768ths.
    pub wind: [i16; 2],
    pub(super) census: Census,
    /// The rows that each core has moved. A tick uses no more cores than these for that.
    pub flown: [u64; 8],
}

impl<N: Number, S: SwarmSchema<N>> Plugin<S, Error> for Swarm<N> {
    fn install(
        self,
        world: &mut World<S>,
        schedule: &mut Schedule<S, Error>,
    ) -> Result<(), ScheduleError> {
        world.insert_resource(Flock {
            population: self.population,
            max_deaths: self.max_deaths,
            random: Random::new(self.seed),
            wind: [0; 2],
            census: Census::default(),
            flown: [0; _],
        });
        schedule.add("steer", steer::<N>)?;
        schedule.add("fly", fly::<N>)?.in_phase(&Phase::PHYSICS);
        schedule
            .add("rest", rest::<N>)?
            .in_phase(&Phase::POST_PHYSICS);
        // These two touch nothing in common, so they run at the same time.
        schedule
            .add("tire", tire::<N>)?
            .in_phase(&Phase::POST_PHYSICS);
        schedule
            .add("age", age::<N, S>)?
            .in_phase(&Phase::POST_PHYSICS);
        schedule
            .add("give birth", give_birth::<N, S>)?
            .in_phase(&Phase::FRAME_END);
        Ok(give_birth::<N, S>(world)?)
    }
}

/// Entity by entity: turns waking particles back at the walls, and towards the current.
fn steer<N: Number>(
    mut particles: Query<(&Position<N>, &mut Velocity<N>, &mut Steering<N>)>,
    mut flock: ResMut<Flock>,
    mut cores: Cores,
) -> Result<(), Error> {
    flock.census.ticks += 1;
    let current = Current::at_tick(flock.census.ticks, flock.wind);
    let [zero, near, far] = [0, -WALL, WALL].map(N::from_steps);
    let bounce = |place: N, speed: &mut N| {
        let is_leaving = (place <= near && *speed < zero) || (place >= far && *speed > zero);
        if is_leaving {
            *speed = zero.minus(*speed);
        }
        u32::from(is_leaving)
    };
    let bounces = particles.parallel(&mut cores).reduce(
        |mut batch, ()| {
            let mut bounces = 0;
            batch.for_each(|(position, mut velocity, mut steering)| {
                bounces +=
                    bounce(position.x, &mut velocity.x) + bounce(position.y, &mut velocity.y);
                let [x, y] = current.velocity(position.x.steps(), position.y.steps());
                steering.x = N::from_steps(x).minus(velocity.x);
                steering.y = N::from_steps(y).minus(velocity.y);
            });
            bounces
        },
        |a, b| a + b,
    )?;
    flock.census.bounces += u64::from(bounces.unwrap_or(0));
    Ok(())
}

type Flight<'a, N> = (&'a mut Position<N>, &'a mut Velocity<N>, &'a Steering<N>);

/// Batch by batch: moves the waking particles. The mask leaves the sleeping ones out.
fn fly<N: Number>(
    mut particles: Query<Flight<N>>,
    mut flock: ResMut<Flock>,
    mut cores: Cores,
) -> Result<(), Error> {
    let number = N::from_steps;
    let fly = |mut batch: Batch<Flight<N>>, flown: &mut u64| {
        *flown += batch.len() as u64;
        let (mask, (position, velocity, steering)) = batch.columns();
        let axes = [
            (position.x, velocity.x, steering.x),
            (position.y, velocity.y, steering.y),
        ];
        for (places, speeds, wishes) in axes {
            integrate(speeds, wishes, number(AGILITY), mask)?;
            clamp(speeds, number(-TOP_SPEED), number(TOP_SPEED), mask)?;
            integrate(places, speeds, number(STEP), mask)?;
            clamp(places, number(-WALL), number(WALL), mask)?;
        }
        Ok(())
    };
    let batches = particles.parallel(&mut cores).batch_rows(KERNEL_ROWS);
    batches
        .with(PerCore(&mut flock.flown))
        .reduce(fly, Result::and)?
        .unwrap_or(Ok(()))
}

/// What decides whether a particle sleeps, and the bit that says so.
type Sleep<'a, N> = (&'a mut Stamina<N>, EnabledMut<Velocity<N>>);

/// Wakes the sleeping particles that have rested.
fn rest<N: Number>(mut sleeping: Query<Sleep<N>, Without<Velocity<N>>>) {
    sleeping.for_each(|(mut stamina, mut awake)| {
        stamina.level = stamina.level.plus(N::from_steps(RECOVERY));
        awake.set(stamina.level >= N::from_steps(RESTED));
    });
}

/// Drains the waking particles. A kernel's result goes straight into their enabled bits.
fn tire<N: Number>(mut waking: Query<Sleep<N>, With<Velocity<N>>>) -> Result<(), Error> {
    for mut chunk in waking.chunks() {
        let (mask, (stamina, mut awake)) = chunk.columns();
        add(stamina.level, stamina.drain, mask)?;
        let zero = N::from_steps(0);
        awake.update(|bits| compare(stamina.level, Comparison::Greater, zero, mask, bits))?;
    }
    Ok(())
}

/// Counts every life down, and ends those that are over, as many as may end in a tick.
fn age<N: Number, S: SwarmSchema<N>>(
    mut lives: Query<(Entity, &mut Life<N>)>,
    mut flock: ResMut<Flock>,
    mut commands: Commands<S>,
) {
    let mut deaths = 0;
    lives.for_each(|(entity, life)| {
        life.left = life.left.minus(N::from_steps(AGEING));
        // A queue that is too small fails the run at the end of the phase.
        if life.left <= N::from_steps(0) && deaths < flock.max_deaths {
            deaths += usize::from(commands.despawn(entity).is_ok());
        }
    });
    flock.census.died += deaths as u64;
}

/// Keeps the population up.
fn give_birth<N: Number, S: SwarmSchema<N>>(world: &mut World<S>) -> Result<(), ecs_nostd::Error> {
    let mut flock = world.remove_resource::<Flock>()?;
    let missing = flock
        .population
        .saturating_sub(world.view::<&Life<N>>().count());
    let born = world
        .spawn_batch((0..missing).map(|_| flock.particle::<N>()))
        .map(|born| born.len());
    let born = born.map_err(ecs_nostd::Error::from);
    flock.census.born += born.unwrap_or(0) as u64;
    world.insert_resource(flock);
    born.map(drop)
}

impl Flock {
    /// A number within `reach` of `centre`, most likely near it.
    fn around<N: Number>(&mut self, centre: i16, reach: u16) -> N {
        N::from_steps(centre + (self.random.below(reach) - self.random.below(reach)))
    }

    fn particle<N: Number>(&mut self) -> Particle<N> {
        let flock = self.random.below(FLOCK_COLOURS.len() as u16) as u8;
        let [x, y] = field::nest(flock, self.census.ticks);
        let zero = N::from_steps(0);
        (
            Position {
                x: self.around(x, 5_000),
                y: self.around(y, 5_000),
            },
            Velocity {
                x: self.around(0, 16_000),
                y: self.around(0, 16_000),
            },
            Steering { x: zero, y: zero },
            Stamina {
                level: self.around(RESTED, 8_000),
                drain: self.around(-200, 120),
            },
            Life {
                left: N::from_steps((20 + self.random.below(280)) * AGEING),
                flock,
            },
        )
    }
}
