//! Bombs, and what happens when sprites touch.

use ecs_kernels::{Px, normalize, overlaps};
use ecs_nostd::{Commands, Entity, Mask, Matches, Query, ResMut, With};

use super::sprites::Sprite;
use super::{
    Bomb, Enemy, Hazard, MAX_BOMBS, Position, Ship, Shooter, Shot, State, Status, Velocity,
    population, px,
};
use crate::Error;

/// How far beside the ship each bomb of a volley is aimed.
const VOLLEY: [i16; 5] = [-90, -45, 0, 45, 90];
const GRACE_TICKS: u8 = 60;
/// From the ship's corner to the part that can be hit, and the size of that.
pub const COCKPIT: [Px; 2] = [px(4), px(3)];

/// A bit for each row of a chunk.
type Hits = [u32; 4];

/// Now and then, one enemy throws a fan of bombs at the ship.
pub fn drop_bombs(
    enemies: Query<&Position, With<Enemy>>,
    ship: Query<&Position, With<Ship>>,
    bombs: Query<&Bomb>,
    mut state: ResMut<State>,
    mut commands: Commands<Shooter>,
) -> Result<(), Error> {
    if state.reloading[1] > 0 || bombs.count() + VOLLEY.len() > MAX_BOMBS {
        return Ok(());
    }
    let wave = state.status.wave.min(12) as u8;
    state.reloading[1] = 16 - wave;
    let nth = state.random.below(enemies.count() as u16) as usize;
    let (Some(from), Some(ship)) = (enemies.iter().nth(nth), ship.iter().next()) else {
        return Ok(());
    };
    let from = Position {
        x: from.x.wrapping_add(px(3)),
        ..*from
    };
    let mut x = VOLLEY.map(|side| ship.x.wrapping_add(px(side + 4)).wrapping_sub(from.x));
    // From below the ship, they still fall.
    let mut y = [ship.y.wrapping_sub(from.y).max(px(8)); VOLLEY.len()];
    normalize(
        [&mut x, &mut y],
        Px::from_bits(40 + 6 * i16::from(wave)),
        None,
    )?;
    let hazard = Hazard {
        width: px(3),
        height: px(3),
    };
    let bomb = move |(x, y)| (from, Velocity { x, y }, Sprite::Bomb, Bomb, hazard);
    Ok(commands.spawn_batch(x.into_iter().zip(y).map(bomb))?)
}

/// The rows whose boxes overlap the one of `size` at `corner`.
fn touching<'h>(
    (corners, sizes): ([&[Px]; 2], [&[Px]; 2]),
    mask: Mask<'_>,
    (corner, size): ([Px; 2], [Px; 2]),
    hits: &'h mut Hits,
) -> Result<impl Iterator<Item = usize> + use<'h>, Error> {
    let end = [0, 1].map(|axis| corner[axis].saturating_add(size[axis]));
    overlaps(corners, sizes, corner, end, mask, hits)?;
    Ok(Matches::new(Some(hits), corners[0].len()).indices())
}

/// Each shot harms the first enemy that it touches.
pub fn hit(
    shots: Query<(Entity, &Position), With<Shot>>,
    mut enemies: Query<(Entity, &Position, &Hazard, &mut Enemy)>,
    mut state: ResMut<State>,
    mut commands: Commands<Shooter>,
) -> Result<(), Error> {
    'shots: for (shot, tip) in shots.iter() {
        for mut chunk in enemies.chunks() {
            let (mask, (entities, position, hazard, armour)) = chunk.columns();
            let boxes = ([position.x, position.y], [hazard.width, hazard.height]);
            // It is as long as its last step, so it cannot pass through anything.
            let trail = ([tip.x, tip.y], [px(1), px(7)]);
            for row in touching(boxes, mask, trail, &mut Hits::default())? {
                let (Some(Enemy(armour @ 1..)), Some(enemy)) =
                    (armour.get_mut(row), entities.get(row))
                else {
                    continue;
                };
                *armour -= 1;
                commands.despawn(shot)?;
                if *armour == 0 {
                    let Status { score, wave, .. } = &mut state.status;
                    *score = score.saturating_add(10 * u32::from(*wave));
                    commands.queue_for(enemy, population::explode)?;
                }
                continue 'shots;
            }
        }
    }
    Ok(())
}

/// The ship loses a life if it touches an enemy or a bomb.
pub fn crash(
    ship: Query<(Entity, &Position), With<Ship>>,
    mut hazards: Query<(&Position, &Hazard)>,
    mut state: ResMut<State>,
    mut commands: Commands<Shooter>,
) -> Result<(), Error> {
    let Some((ship, corner)) = ship.iter().next().filter(|_| state.grace == 0) else {
        return Ok(());
    };
    let [inset, size] = COCKPIT;
    let cockpit = (
        [corner.x, corner.y].map(|place| place.wrapping_add(inset)),
        [size; 2],
    );
    for mut chunk in hazards.chunks() {
        let (mask, (position, hazard)) = chunk.columns();
        let boxes = ([position.x, position.y], [hazard.width, hazard.height]);
        if touching(boxes, mask, cockpit, &mut Hits::default())?
            .next()
            .is_some()
        {
            state.status.lives = state.status.lives.saturating_sub(1);
            state.grace = GRACE_TICKS;
            let end = if state.status.lives == 0 {
                population::explode
            } else {
                population::spray
            };
            return Ok(commands.queue_for(ship, end)?);
        }
    }
    Ok(())
}
