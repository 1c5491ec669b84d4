//! The sprites that come and go together: waves, explosions and stars.

use core::array;

use ecs_kernels::Px;
use ecs_nostd::{Entity, Error, With, Without, World};

use super::sprites::Sprite;
use super::{
    ENEMIES, Enemy, Hazard, LIVES, MAX_SPARKS, Position, SHIP_TOP, SPRITES, Ship, Shooter, Spark,
    Star, State, Status, Velocity, px,
};
use crate::screen::SIDE;

const COLUMNS: i16 = 10;

/// Starts a game among the stars that there are.
pub fn start(world: &mut World<Shooter>) -> Result<(), Error> {
    world.bulk::<Without<Star>>().despawn();
    let lives = LIVES;
    world.resource_mut::<State>()?.status = Status {
        lives,
        ..Status::default()
    };
    let position = Position {
        x: px(SIDE as i16 / 2 - 5),
        y: SHIP_TOP,
    };
    world.spawn((position, Sprite::Ship, Ship))?;
    Ok(())
}

/// Starts the next game or wave when it is time, and makes up the number of sprites.
pub fn replenish(world: &mut World<Shooter>) -> Result<(), Error> {
    let state = world.resource::<State>()?;
    if state.status.lives == 0 && state.grace == 0 && state.controls.fire {
        start(world)?;
    }
    if world.view::<&Enemy>().is_empty() {
        next_wave(world)?;
    }
    for _ in SPRITES..world.len() {
        let star = world
            .view_filtered::<Entity, With<Star>>()
            .into_iter()
            .next();
        star.map_or(Ok(()), |star| world.despawn(star))?;
    }
    for _ in world.len()..SPRITES {
        let random = &mut world.resource_mut::<State>()?.random;
        let [x, y] = array::from_fn(|_| px(random.below(SIDE as u16)));
        let speed = 6 + random.below(42);
        let sprite = if speed < 32 {
            Sprite::FarStar
        } else {
            Sprite::NearStar
        };
        let velocity = Velocity {
            x: px(0),
            y: Px::from_bits(speed),
        };
        world.spawn((Position { x, y }, velocity, sprite, Star))?;
    }
    Ok(())
}

fn next_wave(world: &mut World<Shooter>) -> Result<(), Error> {
    let wave = &mut world.resource_mut::<State>()?.status.wave;
    *wave = wave.saturating_add(1);
    let speed = 16 + 4 * (*wave).min(12) as i16;
    world.spawn_batch((0..ENEMIES as i16).map(|nth| {
        let (row, column) = (nth / COLUMNS, nth % COLUMNS);
        let position = Position {
            x: px(25 + 20 * column),
            y: px(16 + 14 * row),
        };
        let x = Px::from_bits(if row % 2 == 0 { speed } else { -speed });
        let (sprite, armour) = match row {
            0 | 1 => (Sprite::Beetle, 3),
            2 | 3 => (Sprite::Moth, 2),
            _ => (Sprite::Gnat, 1),
        };
        let hazard = Hazard {
            width: px(sprite.width()),
            height: px(7),
        };
        (
            position,
            Velocity {
                x,
                y: Px::from_bits(3),
            },
            sprite,
            Enemy(armour),
            hazard,
        )
    }))?;
    Ok(())
}

/// Throws sparks from an entity, as many as there is room for.
pub fn spray(world: &mut World<Shooter>, entity: Entity) -> Result<(), Error> {
    let corner = *world.get::<Position>(entity)?;
    let [x, y] = [corner.x, corner.y].map(|place| place.wrapping_add(px(4)));
    let room = MAX_SPARKS.saturating_sub(world.view::<&Spark>().count());
    for _ in 0..room.min(9) {
        let random = &mut world.resource_mut::<State>()?.random;
        let [across, down] = array::from_fn(|_| Px::from_bits(random.below(129) - 64));
        let spark = Spark(10 + random.below(14) as u8);
        world.spawn((
            Position { x, y },
            Velocity { x: across, y: down },
            Sprite::Spark,
            spark,
        ))?;
    }
    Ok(())
}

/// Replaces an entity with sparks.
pub fn explode(world: &mut World<Shooter>, entity: Entity) -> Result<(), Error> {
    spray(world, entity)?;
    world.despawn(entity)
}
