//! `shooter`: a game of 300 sprites in fixed point, on a [screen] without a
//! framebuffer. Stars make up the number, so every tick moves as many.

mod arcade;
mod combat;
mod motion;
mod pilot;
mod population;
#[cfg(feature = "snapshot")]
mod scorekeeper;
mod sprites;

use ecs_kernels::Px;
use ecs_nostd::{
    Budget, CommandQueue, Component, Config, Dispatch, Phase, Resource, ScheduleBuffer, World,
    schema,
};

use crate::Error;
use crate::random::Random;
use crate::screen::{self, Screen};
pub use arcade::{Cabinet, Player, play};
#[cfg(feature = "snapshot")]
pub use scorekeeper::{ScoreEvent, Scorekeeper};
use sprites::Sprite;

/// How many sprites there are after each tick.
pub const SPRITES: usize = 300;
/// The time of a tick.
pub const TICK_US: u32 = 33_333;

const ENEMIES: usize = 60;
const MAX_SHOTS: usize = 20;
const MAX_BOMBS: usize = 120;
const MAX_SPARKS: usize = 72;
const LIVES: u8 = 3;
const SHIP_TOP: Px = px(222);

const fn px(pixels: i16) -> Px {
    Px::from_bits(pixels * 32)
}

/// The top left corner of a sprite.
#[derive(Component, Clone, Copy)]
#[component(by_field)]
pub struct Position {
    x: Px,
    y: Px,
}

/// Pixels per tick.
#[derive(Component, Clone, Copy)]
#[component(by_field)]
pub struct Velocity {
    x: Px,
    y: Px,
}

/// The size of something that the ship must not touch.
#[derive(Component, Clone, Copy)]
#[component(by_field)]
pub struct Hazard {
    width: Px,
    height: Px,
}

/// The player.
#[derive(Component)]
pub struct Ship;

/// The hits that it still takes.
#[derive(Component)]
pub struct Enemy(u8);

/// What the ship fires.
#[derive(Component)]
pub struct Shot;

/// What the enemies fire.
#[derive(Component)]
pub struct Bomb;

/// The ticks that a piece of an explosion has left.
#[derive(Component)]
pub struct Spark(u8);

/// The background.
#[derive(Component)]
pub struct Star;

type Moving<T> = (Position, Velocity, Sprite, T);

/// The buttons that are down.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Controls {
    /// Moves the ship.
    pub left: bool,
    /// Moves it the other way.
    pub right: bool,
    /// Shoots, or starts a new game once one is over.
    pub fire: bool,
}

/// How a game stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Status {
    /// Ten points for each enemy, times its wave.
    pub score: u32,
    /// The wave of enemies, from 1.
    pub wave: u16,
    /// With none, the game is over.
    pub lives: u8,
}

message!(Status, |status, f, say| match status.lives {
    0 => say!(
        f,
        "game over: score {} in wave {}",
        status.score,
        status.wave
    ),
    lives => say!(
        f,
        "score {} in wave {}, lives {}",
        status.score,
        status.wave,
        lives
    ),
});

/// All of a game that is no sprite.
pub struct State {
    status: Status,
    high_score: u32,
    controls: Controls,
    random: Random,
    /// The ticks until the next shot, and the next bombs.
    reloading: [u8; 2],
    /// The ticks in which the ship cannot be hit, or a game that is over cannot start again.
    grace: u8,
}

schema! {
    /// The game's components.
    pub Shooter: Position, Velocity, Hazard, Sprite, Ship, Enemy, Shot, Bomb, Spark, Star,
    // Enough for every shot, bomb and spark to go in one tick.
    Resource<State>, CommandQueue[(MAX_SHOTS + MAX_BOMBS + MAX_SPARKS) * 16]
}

/// The capacities of its world. Stars give way only at the end of a tick.
pub const CONFIG: Config = {
    let entities = SPRITES + 1 + ENEMIES + MAX_SHOTS + MAX_BOMBS + MAX_SPARKS;
    let base = Config::new().chunk_bytes(1024).entities(entities);
    let need = Budget::<Shooter>::new(base)
        .with::<(Position, Sprite, Ship)>(1)
        .with::<Moving<(Enemy, Hazard)>>(ENEMIES)
        .with::<Moving<Shot>>(MAX_SHOTS)
        .with::<Moving<(Bomb, Hazard)>>(MAX_BOMBS)
        .with::<Moving<Spark>>(MAX_SPARKS)
        .with::<Moving<Star>>(SPRITES);
    base.chunks(need.chunks()).archetypes(6)
};

/// The game.
pub struct Game {
    world: World<Shooter>,
    schedule: ScheduleBuffer<Shooter, { 9 * (56 + 10 * size_of::<usize>()) }, Error>,
    ticks: u32,
}

impl Game {
    /// A new game in a world of [`CONFIG`].
    pub fn new(mut world: World<Shooter>, seed: u64) -> Result<Self, Error> {
        world.insert_resource(State {
            status: Status::default(),
            high_score: 0,
            controls: Controls::default(),
            random: Random::new(seed),
            reloading: [0; 2],
            grace: 0,
        });
        population::start(&mut world)?;
        population::replenish(&mut world)?;

        let mut schedule = ScheduleBuffer::new();
        schedule.add("steer", motion::steer)?;
        schedule.add("drop bombs", combat::drop_bombs)?;
        schedule.add("fly", motion::fly)?.in_phase(&Phase::PHYSICS);
        schedule
            .add("turn", motion::turn)?
            .in_phase(&Phase::PHYSICS);
        schedule
            .add("wrap", motion::wrap_round)?
            .in_phase(&Phase::PHYSICS);
        schedule
            .add("expire", motion::expire)?
            .in_phase(&Phase::PHYSICS);
        schedule
            .add("hit", combat::hit)?
            .in_phase(&Phase::POST_PHYSICS);
        schedule
            .add("crash", combat::crash)?
            .in_phase(&Phase::POST_PHYSICS);
        schedule
            .add("replenish", population::replenish)?
            .in_phase(&Phase::FRAME_END);
        schedule.build()?;
        Ok(Self {
            world,
            schedule,
            ticks: 0,
        })
    }

    /// Moves everything once.
    pub fn tick(&mut self, controls: Controls, cores: &mut dyn Dispatch) -> Result<Status, Error> {
        self.world.resource_mut::<State>()?.controls = controls;
        self.ticks = self.ticks.wrapping_add(1);
        self.schedule.run_on(&mut self.world, self.ticks, cores)?;
        let state = self.world.resource_mut::<State>()?;
        state.high_score = state.high_score.max(state.status.score);
        Ok(state.status)
    }

    /// Sets the score to beat, which is shown when a game is over.
    pub fn set_high_score(&mut self, score: u32) {
        if let Ok(state) = self.world.resource_mut::<State>() {
            state.high_score = score;
        }
    }

    /// What the game would press if it played itself.
    pub fn autopilot(&self) -> Controls {
        pilot::choose(&self.world)
    }

    /// Draws a frame.
    pub fn show(&self, screen: &mut impl Screen, cores: &mut dyn Dispatch) {
        let world = &self.world;
        screen::show(screen, cores, |band| sprites::draw(world, band));
    }

    /// Its sprites.
    pub fn world(&self) -> &World<Shooter> {
        &self.world
    }
}
