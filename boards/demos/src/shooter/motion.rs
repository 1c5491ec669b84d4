//! What moves the sprites, and ends those that have left.

use ecs_kernels::{Px, Q15, add, bounce, wrap};
use ecs_nostd::{Batch, Commands, Cores, Entity, Or, Query, ResMut, With, Without};

use super::sprites::Sprite;
use super::{Enemy, Position, Ship, Shooter, Shot, Spark, Star, State, Velocity, px};
use crate::Error;
use crate::screen::SIDE;

pub const SHIP_SPEED: Px = px(3);
const EDGE: Px = px(SIDE as i16);
/// Above this, no sprite can be seen.
const CEILING: Px = px(-8);
const RELOAD_TICKS: u8 = 4;

/// Where the ship is after moving from `x` by `step`.
pub fn moved(x: Px, step: Px) -> Px {
    x.saturating_add(step)
        .max(Px::ZERO)
        .min(px(SIDE as i16 - Sprite::Ship.width()))
}

pub fn steer(
    mut ship: Query<&mut Position, With<Ship>>,
    mut state: ResMut<State>,
    mut commands: Commands<Shooter>,
) -> Result<(), Error> {
    state.grace = state.grace.saturating_sub(1);
    state.reloading = state.reloading.map(|ticks| ticks.saturating_sub(1));
    let controls = state.controls;
    for mut ship in ship.iter_mut() {
        let way = i16::from(controls.right) - i16::from(controls.left);
        ship.x = moved(ship.x, SHIP_SPEED.wrapping_mul_int(way));
        if controls.fire && state.reloading[0] == 0 {
            state.reloading[0] = RELOAD_TICKS;
            for wing in [px(0), px(10)] {
                let (x, y) = (ship.x.wrapping_add(wing), ship.y);
                let velocity = Velocity {
                    x: px(0),
                    y: px(-7),
                };
                commands.spawn((Position { x, y }, velocity, Sprite::Shot, Shot))?;
            }
        }
    }
    Ok(())
}

type Flight<'a> = (&'a mut Position, &'a Velocity);

pub fn fly(mut sprites: Query<Flight>, mut cores: Cores) -> Result<(), Error> {
    let fly = |mut batch: Batch<Flight>, ()| {
        let (mask, (position, velocity)) = batch.columns();
        add(position.x, velocity.x, mask)?;
        Ok(add(position.y, velocity.y, mask)?)
    };
    sprites
        .parallel(&mut cores)
        .reduce(fly, Result::and)?
        .unwrap_or(Ok(()))
}

/// Turns the enemies back at the sides.
pub fn turn(mut enemies: Query<(&mut Position, &mut Velocity), With<Enemy>>) -> Result<(), Error> {
    for mut chunk in enemies.chunks() {
        let (mask, (position, velocity)) = chunk.columns();
        bounce(
            position.x,
            velocity.x,
            px(0),
            px(SIDE as i16 - 9),
            Q15::MAX,
            mask,
        )?;
    }
    Ok(())
}

type Returning = Or<(With<Star>, With<Enemy>)>;

/// Brings stars and enemies that leave at the bottom back at the top.
pub fn wrap_round(mut sprites: Query<&mut Position, Returning>) -> Result<(), Error> {
    for mut chunk in sprites.chunks() {
        let (mask, position) = chunk.columns();
        wrap(position.y, CEILING, EDGE, mask)?;
    }
    Ok(())
}

type Fleeting<'a> = (Entity, &'a Position, Option<&'a mut Spark>);

/// Ends what has left the screen, and sparks that have burnt out.
pub fn expire(
    mut sprites: Query<Fleeting, (Without<Star>, Without<Enemy>)>,
    mut commands: Commands<Shooter>,
) {
    sprites.for_each(|(entity, position, spark)| {
        let is_out = spark.is_some_and(|Spark(left)| {
            *left = left.saturating_sub(1);
            *left == 0
        });
        let is_seen = |place| (CEILING..EDGE).contains(&place);
        if is_out || !is_seen(position.x) || !is_seen(position.y) {
            // A queue that is too small fails the run at the end of the phase.
            let _ = commands.despawn(entity);
        }
    });
}
