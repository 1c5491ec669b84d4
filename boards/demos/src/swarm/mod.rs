//! `swarm`: particles that are born, steer, bounce, sleep and die.
//!
//! It is written as a library would be. It is generic over the schema and the number type, and a
//! board declares a [`SwarmSchema`] of its own.

mod field;
mod number;
mod systems;

use core::marker::PhantomData;

use ecs_nostd::{
    CommandQueue, Component, Dispatch, Enabled, Has, Includes, Resource, ScheduleBuffer, Schema,
    Storage, Without, World, group,
};
use embedded_graphics::pixelcolor::Rgb888;
use embedded_graphics::prelude::{DrawTarget, Pixel, Point};

use crate::screen::{self, Screen};
use crate::{Error, TextScreen};
pub use number::Number;
pub use systems::Flock;

/// The distance from the centre to each wall, in 32,768ths.
pub const WALL: i16 = 28_672;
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

/// A schema that lists [`Particles`], `Resource<Flock>` and a `CommandQueue`.
pub trait SwarmSchema<N: Number>:
    Schema + Includes<Particles<N>> + Has<Resource<Flock>> + Has<CommandQueue>
{
}

impl<N: Number, S> SwarmSchema<N> for S where
    S: Schema + Includes<Particles<N>> + Has<Resource<Flock>> + Has<CommandQueue>
{
}

/// The bytes of a `CommandQueue` that each death in a tick takes, on any target.
pub const DEATH_BYTES: usize = 16;
/// The bytes of a schedule that its systems take.
pub const SCHEDULE_BYTES: usize = 6 * (56 + 10 * size_of::<usize>());

/// The demo as a plugin. Installing it spawns the particles, and each run of the schedule is a tick.
pub struct Swarm<N> {
    population: usize,
    max_deaths: usize,
    seed: u64,
    number: PhantomData<N>,
}

impl<N: Number> Swarm<N> {
    /// Births keep up `population`. At most `max_deaths` particles die in a tick; others wait.
    pub fn new(population: usize, max_deaths: usize, seed: u64) -> Self {
        let number = PhantomData;
        Self {
            population,
            max_deaths,
            seed,
            number,
        }
    }

    /// What has happened so far.
    pub fn census<S: SwarmSchema<N>>(world: &World<S>) -> Result<Census, Error> {
        Ok(Census {
            entities: world.view::<&Life<N>>().count(),
            asleep: world
                .view_filtered::<&Life<N>, Without<Velocity<N>>>()
                .count(),
            ..world.resource::<Flock>()?.census
        })
    }

    /// Sends a frame to a board's screen.
    pub fn show<S: SwarmSchema<N>>(
        world: &World<S>,
        screen: &mut impl Screen,
        cores: &mut dyn Dispatch,
    ) where
        World<S>: Sync,
    {
        screen::show(screen, cores, |band| {
            let Ok(()) = Self::draw(world, band);
        });
    }

    /// Draws each particle as one pixel, with the walls at the edges of `display`.
    pub fn draw<S, D>(world: &World<S>, display: &mut D) -> Result<(), D::Error>
    where
        S: SwarmSchema<N>,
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
}

/// The most deaths in a tick of [`run`].
pub const MAX_DEATHS: usize = 32;

/// The demo on a board that has only a log: runs 300 ticks, checks the world, and calls `print`
/// with each line of the last frame.
pub fn run<N: Number, S: SwarmSchema<N>>(
    storage: &Storage<S>,
    population: usize,
    cores: &mut dyn Dispatch,
    print: fn(&str),
) -> Result<Census, Error> {
    let world = &mut storage.take()?;
    let mut schedule = ScheduleBuffer::<S, SCHEDULE_BYTES, Error>::new();
    schedule.install(world, Swarm::<N>::new(population, MAX_DEATHS, 1))?;
    for tick in 0..300 {
        schedule.run_on(world, tick, cores)?;
    }
    world.check()?;
    let mut screen = TextScreen::default();
    let Ok(()) = Swarm::<N>::draw(world, &mut screen);
    screen.print(print);
    Swarm::<N>::census(world)
}
