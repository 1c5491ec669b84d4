//! The micro:bit's `game`: rocks fall down the LED matrix, and two buttons steer a ship between them.
//!
//! Both buttons together start it. Once it is over, each rock that has passed is a dot. Its clock
//! counts microseconds.

use ecs_kernels::{Px, add, overlaps};
use ecs_nostd::hal::{self, Edge, Health, Input, Level, Polarity};
use ecs_nostd::{
    CommandQueue, Commands, Component, Entity, Has, Includes, Phase, Plugin, Query, Res, ResMut,
    Resource, Schedule, ScheduleError, Schema, SignalReader, Signals, Time, World, group,
};
use embedded_hal::digital::InputPin;

use crate::Error;
use crate::matrix::{Matrix, Picture};
use crate::random::Random;

/// The most rocks at a time.
pub const MAX_ROCKS: usize = 3;
const DEBOUNCE_US: u32 = 20_000;
const STEP_US: u32 = 40_000;
const BOTTOM: Px = Px::lit("4");
/// How far a rock falls before the next appears.
const GAP: Px = Px::lit("2.5");

/// The columns by which it moves the ship.
#[derive(Component)]
#[component(group = Field)]
pub struct Button(i8);

/// Its place, in LEDs, and how far it falls in a step.
#[derive(Component, Clone, Copy)]
#[component(by_field, group = Field)]
pub struct Rock {
    x: Px,
    y: Px,
    speed: Px,
}

group! {
    /// The components of the game.
    pub Field: Button, Rock
}

/// Where a game is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// The ship moves, and nothing falls yet.
    Ready,
    /// Rocks fall.
    Playing,
    /// One has hit the ship.
    Over,
}

/// How a game stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Status {
    /// Where it is.
    pub stage: Stage,
    /// The ship's column, from 0 to 4.
    pub column: u8,
    /// The rocks that have passed.
    pub score: u16,
}

message!(Status, |status, f, say| match status.stage {
    Stage::Ready => say!(
        f,
        "ship in column {}: press A and B to start",
        status.column
    ),
    Stage::Playing => say!(
        f,
        "ship in column {}, score {}",
        status.column,
        status.score
    ),
    Stage::Over => say!(f, "game over: score {}", status.score),
});

/// The state of the game outside its entities.
pub struct Round {
    /// How it stands.
    pub status: Status,
    random: Random,
    rocks: u16,
}

/// A schema that lists [`Field`], `Resource<Round>`, `Resource<Matrix>`, a `CommandQueue`, and the
/// components and signals of an input with the pin `P`.
pub trait DodgeSchema<P: 'static>:
    Schema
    + Includes<Field>
    + Has<Resource<Round>>
    + Has<Resource<Matrix>>
    + Has<CommandQueue>
    + Has<Input<P>>
    + Has<Level>
    + Has<Health>
    + Has<Signals<Edge>>
{
}

impl<P: 'static, S> DodgeSchema<P> for S where
    S: Schema
        + Includes<Field>
        + Has<Resource<Round>>
        + Has<Resource<Matrix>>
        + Has<CommandQueue>
        + Has<Input<P>>
        + Has<Level>
        + Has<Health>
        + Has<Signals<Edge>>
{
}

/// The game as a plugin, with its left and right button. Each is low while it is pressed.
pub struct Dodge<P>(pub [P; 2]);

impl<S: DodgeSchema<P>, P: InputPin + 'static> Plugin<S, Error> for Dodge<P> {
    fn install(
        self,
        world: &mut World<S>,
        schedule: &mut Schedule<S, Error>,
    ) -> Result<(), ScheduleError> {
        let status = Status {
            stage: Stage::Ready,
            column: 2,
            score: 0,
        };
        world.insert_resource(Round {
            status,
            random: Random::new(0),
            rocks: 0,
        });
        for (pin, way) in self.0.into_iter().zip([-1, 1]) {
            let button = (
                hal::input(pin, Polarity::ActiveLow, DEBOUNCE_US),
                Button(way),
            );
            world.spawn(button).map_err(ecs_nostd::Error::from)?;
        }
        schedule.add_local("read buttons", hal::read_inputs::<P>)?;
        schedule.add("steer", steer)?;
        schedule
            .add("fall", fall::<S>)?
            .in_phase(&Phase::PHYSICS)
            .every(STEP_US);
        schedule
            .add("collide", collide)?
            .in_phase(&Phase::POST_PHYSICS);
        schedule.add("draw", draw)?.in_phase(&Phase::POST_PHYSICS);
        Ok(())
    }
}

fn steer(
    edges: SignalReader<Edge>,
    buttons: Query<(&Button, &Level)>,
    rocks: Query<&Rock>,
    mut round: ResMut<Round>,
    time: Time,
) -> Result<(), Error> {
    for (button, _) in edges.filter(|(_, edges)| edges.contains(Edge::Rising)) {
        let both = buttons.iter().all(|(_, level)| level.0);
        let Status { stage, column, .. } = round.status;
        if both && stage != Stage::Playing && rocks.is_empty() {
            let status = Status {
                stage: Stage::Playing,
                column: 2,
                score: 0,
            };
            // The moment of the press is as good a seed as any.
            *round = Round {
                status,
                random: Random::new(time.now),
                rocks: 0,
            };
            break;
        } else if stage != Stage::Over {
            round.status.column = column
                .saturating_add_signed(buttons.get(button)?.0.0)
                .min(4);
        }
    }
    Ok(())
}

/// Moves the rocks, counts those that have passed, and drops the next.
fn fall<S: Includes<Field> + Has<CommandQueue>>(
    mut rocks: Query<(Entity, &mut Rock)>,
    mut round: ResMut<Round>,
    mut commands: Commands<S>,
) -> Result<(), Error> {
    for mut chunk in rocks.chunks() {
        let (mask, (_, rock)) = chunk.columns();
        add(rock.y, rock.speed, mask)?;
    }
    let is_playing = round.status.stage == Stage::Playing;
    let mut has_room = is_playing;
    for (entity, rock) in rocks.iter_mut() {
        has_room &= rock.y >= GAP;
        if rock.y.int() > BOTTOM || !is_playing {
            round.status.score = round.status.score.saturating_add(is_playing.into());
            commands.despawn(entity)?;
        }
    }
    if has_room {
        round.rocks = round.rocks.wrapping_add(1);
        // Every third comes straight at the ship.
        let is_aimed = round.rocks.is_multiple_of(3);
        let x = if is_aimed {
            round.status.column.into()
        } else {
            round.random.below(5)
        };
        let speed = 2 + (round.status.score / 6).min(5) as i16;
        commands.spawn(Rock {
            x: Px::from_bits(32 * x),
            y: Px::ZERO,
            speed: Px::from_bits(speed),
        })?;
    }
    Ok(())
}

fn collide(mut rocks: Query<&Rock>, mut round: ResMut<Round>) -> Result<(), Error> {
    let ship = [Px::from_bits(32 * i16::from(round.status.column)), BOTTOM];
    for mut chunk in rocks.chunks() {
        let (mask, rock) = chunk.columns();
        // A rock is a point, in the corner of the LED that shows it.
        let (sizes, mut hits) = ([Px::DELTA; MAX_ROCKS], [0]);
        let sizes = sizes.get(..rock.x.len()).unwrap_or_default();
        let end = ship.map(|place| place.wrapping_add(Px::ONE));
        overlaps([rock.x, rock.y], [sizes; 2], ship, end, mask, &mut hits)?;
        if hits != [0] {
            round.status.stage = Stage::Over;
        }
    }
    Ok(())
}

fn draw(mut rocks: Query<&Rock>, round: Res<Round>, mut matrix: ResMut<Matrix>) {
    matrix.picture = Picture::default();
    let leds = matrix.picture.as_flattened_mut();
    let mut light = |index: usize| leds.get_mut(index).into_iter().for_each(|led| *led = true);
    let Status {
        stage,
        column,
        score,
    } = round.status;
    if stage == Stage::Over {
        return (0..score.min(25).into()).for_each(light);
    }
    light(20 + usize::from(column));
    rocks.for_each(|rock| {
        light(5 * rock.y.wrapping_to_num::<usize>() + rock.x.wrapping_to_num::<usize>())
    });
}
