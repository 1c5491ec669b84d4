//! The game's own player.

use ecs_kernels::Px;
use ecs_nostd::{With, World};

use super::combat::COCKPIT;
use super::motion::{SHIP_SPEED, moved};
use super::{Bomb, Controls, Enemy, Position, Ship, Shooter, Velocity, px};

/// The ticks ahead at which it looks for bombs.
const GLANCES: [i16; 4] = [2, 4, 7, 11];

/// Keeps firing, and takes the safest of three moves. Of equals, it prefers one towards an enemy.
pub fn choose(world: &World<Shooter>) -> Controls {
    let ship = world
        .view_filtered::<&Position, With<Ship>>()
        .into_iter()
        .next();
    let way = ship.and_then(|ship| {
        [0, -1, 1].into_iter().min_by_key(|&way| {
            let step = SHIP_SPEED.wrapping_mul_int(way);
            (danger(world, *ship, step), miss(world, *ship, step))
        })
    });
    Controls {
        left: way == Some(-1),
        right: way == Some(1),
        fire: true,
    }
}

/// How soon and how often bombs come near a ship that keeps moving by `step`.
fn danger(world: &World<Shooter>, ship: Position, step: Px) -> u32 {
    let mut danger = 0;
    let mut bombs = world.view_filtered::<(&Position, &Velocity), With<Bomb>>();
    bombs.for_each(|(bomb, velocity)| {
        let is_near = |place: Px, speed: Px, ticks, ship: Px| {
            let there = place.wrapping_add(speed.wrapping_mul_int(ticks));
            there.abs_diff(ship.wrapping_add(COCKPIT[0])) < 6
        };
        for (ticks, weight) in GLANCES.into_iter().zip([8, 4, 2, 1]) {
            if is_near(bomb.y, velocity.y, ticks, ship.y)
                && is_near(
                    bomb.x,
                    velocity.x,
                    ticks,
                    moved(ship.x, step.wrapping_mul_int(ticks)),
                )
            {
                danger += weight;
            }
        }
    });
    danger
}

/// How far a shot after the move passes from the nearest enemy.
fn miss(world: &World<Shooter>, ship: Position, step: Px) -> Option<u16> {
    let enemies = world.view_filtered::<(&Position, &Velocity), With<Enemy>>();
    let misses = enemies.into_iter().map(|(enemy, velocity)| {
        let ticks = ship.y.wrapping_sub(enemy.y).to_bits() / px(7).to_bits();
        let there = enemy.x.wrapping_add(velocity.x.wrapping_mul_int(ticks));
        // The left gun is to be under its middle.
        there
            .wrapping_add(px(4))
            .to_bits()
            .abs_diff(moved(ship.x, step).to_bits())
    });
    misses.min()
}
