//! `swarm`: particles that are born, steer, bounce, sleep and die.
//!
//! It is written as a library would be. It is generic over the schema and the number type, and a
//! board lists [`Particles`] in a schema of its own.

mod field;
mod number;

use core::marker::PhantomData;

use ecs_kernels::{Comparison, add, clamp, compare, integrate};
use ecs_nostd::{
    Component, Enabled, EnabledMut, Entity, Includes, Query, Schema, Storage, With, Without, World,
    group,
};
use embedded_graphics::pixelcolor::Rgb888;
use embedded_graphics::prelude::{DrawTarget, Pixel, Point};
use rand_xoshiro::Xoshiro128PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

use crate::{Error, TextScreen};
use field::Current;
pub use number::Number;

/// The distance from the centre to each wall, in 32,768ths like the constants below.
pub const WALL: i16 = 28_672;
const TOP_SPEED: i16 = 16_384;
/// The time of one tick.
const STEP: i16 = 1_536;
/// How much of its steering a particle's velocity takes on each tick.
const AGILITY: i16 = 3_000;
const RESTED: i16 = 24_576;
const RECOVERY: i16 = 1_024;
/// The life that one tick uses up.
const AGEING: i16 = 100;
const FLOCK_COLOURS: [Rgb888; 3] = [
    Rgb888::new(255, 110, 30),
    Rgb888::new(30, 190, 255),
    Rgb888::new(230, 50, 200),
];
const SLEEP_COLOUR: Rgb888 = Rgb888::new(50, 70, 60);

/// Where a particle is.
#[derive(Component, Clone, Copy)]
#[component(by_field, group = Particles<N>)]
pub struct Position<N: Number> {
    /// To the right of the centre.
    pub x: N,
    /// Below the centre.
    pub y: N,
}

/// How it moves. It is disabled while the particle sleeps.
#[derive(Component, Clone, Copy)]
#[component(by_field, enableable, group = Particles<N>)]
pub struct Velocity<N: Number> {
    /// To the right.
    pub x: N,
    /// Downwards.
    pub y: N,
}

/// The change of velocity that it wants.
#[derive(Component, Clone, Copy)]
#[component(by_field, group = Particles<N>)]
pub struct Steering<N: Number> {
    x: N,
    y: N,
}

/// It sleeps when this runs out, and wakes when it has rested.
#[derive(Component, Clone, Copy)]
#[component(by_field, group = Particles<N>)]
pub struct Stamina<N: Number> {
    /// What is left.
    pub level: N,
    /// Its change in a waking tick: negative.
    drain: N,
}

/// How long it still has, and its kin.
#[derive(Component)]
#[component(group = Particles<N>)]
pub struct Life<N: Number> {
    /// It dies when this reaches zero.
    pub left: N,
    flock: u8,
}

group! {
    /// The components of the swarm.
    pub Particles<N: Number>: Position<N>, Velocity<N>, Steering<N>, Stamina<N>, Life<N>
}

/// The components of one particle.
pub type Particle<N> = (Position<N>, Velocity<N>, Steering<N>, Stamina<N>, Life<N>);

/// What has happened in a swarm.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Census {
    /// Ticks run.
    pub ticks: u32,
    /// Particles alive now.
    pub entities: usize,
    /// Those of them that sleep.
    pub asleep: usize,
    /// Births, the first population included.
    pub born: u64,
    /// Deaths.
    pub died: u64,
    /// Bounces off a wall.
    pub bounces: u64,
}

message!(Census, |census, f, say| say!(
    f,
    "{} entities after {} ticks: {} asleep, {} born, {} died, {} bounces",
    census.entities,
    census.ticks,
    census.asleep,
    census.born,
    census.died,
    census.bounces
));

/// The state of the demo outside the world.
pub struct Swarm<N> {
    population: usize,
    random: Xoshiro128PlusPlus,
    census: Census,
    number: PhantomData<N>,
}

impl<N: Number> Swarm<N> {
    /// Spawns `population` particles, which births then keep up.
    pub fn new<S>(world: &mut World<S>, population: usize, seed: u64) -> Result<Self, Error>
    where
        S: Schema + Includes<Particles<N>>,
    {
        let mut swarm = Self {
            population,
            random: Xoshiro128PlusPlus::seed_from_u64(seed),
            census: Census::default(),
            number: PhantomData,
        };
        swarm.give_birth(world)?;
        Ok(swarm)
    }

    /// Advances by one tick. At most `dying.len()` particles die in it; others wait for the next.
    pub fn tick<S>(
        &mut self,
        world: &mut World<S>,
        dying: &mut [Option<Entity>],
    ) -> Result<(), Error>
    where
        S: Schema + Includes<Particles<N>>,
    {
        self.census.ticks += 1;
        self.census.bounces += steer::<N>(world.query(), Current::at_tick(self.census.ticks));
        fly::<N>(world.query())?;
        rest::<N>(world.query_filtered());
        tire::<N>(world.query_filtered())?;
        age::<N>(world.query(), dying);
        for entity in dying.iter_mut().filter_map(Option::take) {
            world.despawn(entity)?;
            self.census.died += 1;
        }
        self.give_birth(world)
    }

    /// What has happened so far.
    pub fn census<S>(&self, world: &World<S>) -> Census
    where
        S: Schema + Includes<Particles<N>>,
    {
        Census {
            entities: world.view::<&Life<N>>().count(),
            asleep: world
                .view_filtered::<&Life<N>, Without<Velocity<N>>>()
                .count(),
            ..self.census
        }
    }

    /// Draws each particle as one pixel, with the walls at the edges of `display`.
    pub fn draw<S, D>(&self, world: &World<S>, display: &mut D) -> Result<(), D::Error>
    where
        S: Schema + Includes<Particles<N>>,
        D: DrawTarget<Color: From<Rgb888>>,
    {
        let area = display.bounding_box();
        let scale = |place: N, pixels: u32| {
            let from_wall = (i32::from(place.steps()) + i32::from(WALL)) as u32;
            (from_wall.wrapping_mul(pixels) / (2 * WALL as u32 + 1)) as i32
        };
        let particles = world.view::<(&Position<N>, &Life<N>, Enabled<Velocity<N>>)>();
        display.draw_iter(particles.into_iter().map(|(position, life, awake)| {
            let point = Point::new(
                scale(position.x, area.size.width),
                scale(position.y, area.size.height),
            );
            let colour = FLOCK_COLOURS.get(usize::from(life.flock)).filter(|_| awake);
            Pixel(
                area.top_left + point,
                (*colour.unwrap_or(&SLEEP_COLOUR)).into(),
            )
        }))
    }

    fn give_birth<S>(&mut self, world: &mut World<S>) -> Result<(), Error>
    where
        S: Schema + Includes<Particles<N>>,
    {
        let missing = self
            .population
            .saturating_sub(world.view::<&Life<N>>().count());
        world.spawn_batch((0..missing).map(|_| self.particle()))?;
        self.census.born += missing as u64;
        Ok(())
    }

    /// A number from 0 to `limit - 1`.
    fn below(&mut self, limit: u16) -> i16 {
        (((self.random.next_u32() >> 16) * u32::from(limit)) >> 16) as i16
    }

    /// A number within `reach` of `centre`, most likely near it.
    fn around(&mut self, centre: i16, reach: u16) -> N {
        N::from_steps(centre + (self.below(reach) - self.below(reach)))
    }

    fn particle(&mut self) -> Particle<N> {
        let flock = self.below(FLOCK_COLOURS.len() as u16) as u8;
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
                left: N::from_steps((20 + self.below(280)) * AGEING),
                flock,
            },
        )
    }
}

/// Entity by entity: turns waking particles back at the walls, and towards the current. Returns
/// the number of bounces.
fn steer<N: Number>(
    mut particles: Query<(&Position<N>, &mut Velocity<N>, &mut Steering<N>)>,
    current: Current,
) -> u64 {
    let [zero, near, far] = [0, -WALL, WALL].map(N::from_steps);
    let mut bounces = 0;
    let mut bounce = |place: N, speed: &mut N| {
        if (place <= near && *speed < zero) || (place >= far && *speed > zero) {
            *speed = zero.minus(*speed);
            bounces += 1;
        }
    };
    particles.for_each(|(position, mut velocity, mut steering)| {
        bounce(position.x, &mut velocity.x);
        bounce(position.y, &mut velocity.y);
        let [x, y] = current.velocity(position.x.steps(), position.y.steps());
        steering.x = N::from_steps(x).minus(velocity.x);
        steering.y = N::from_steps(y).minus(velocity.y);
    });
    bounces
}

/// Chunk by chunk: moves the waking particles. The mask leaves the sleeping ones out.
fn fly<N: Number>(
    mut particles: Query<(&mut Position<N>, &mut Velocity<N>, &Steering<N>)>,
) -> Result<(), Error> {
    let number = N::from_steps;
    for mut chunk in particles.chunks() {
        let (mask, (position, velocity, steering)) = chunk.columns();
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
    }
    Ok(())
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

/// Counts every life down, and lists those that are over while `dying` has room.
fn age<N: Number>(mut lives: Query<(Entity, &mut Life<N>)>, dying: &mut [Option<Entity>]) {
    let mut places = dying.iter_mut();
    lives.for_each(|(entity, life)| {
        life.left = life.left.minus(N::from_steps(AGEING));
        if life.left <= N::from_steps(0)
            && let Some(place) = places.next()
        {
            *place = Some(entity);
        }
    });
}

/// The demo on a board that has only a log: runs 300 ticks, checks the world, and calls `print`
/// with each line of the last frame.
pub fn run<N: Number, S>(
    storage: &Storage<S>,
    population: usize,
    print: fn(&str),
) -> Result<Census, Error>
where
    S: Schema + Includes<Particles<N>>,
{
    let world = &mut storage.take()?;
    let mut swarm = Swarm::new(world, population, 1)?;
    for _ in 0..300 {
        swarm.tick(world, &mut [None; 32])?;
    }
    world.check()?;
    let mut screen = TextScreen::default();
    let Ok(()) = swarm.draw(world, &mut screen);
    screen.print(print);
    Ok(swarm.census(world))
}
