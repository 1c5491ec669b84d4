//! Keeping a level within its count, by a radix selection: it needs no list of the entities.

use ecs_nostd::{Matches, Query};

use super::{Level, Viewed};
use crate::math::{Fix, Number, Real};

/// The bits of a rank that one pass over the entities settles.
const DIGIT_BITS: u32 = 6;

/// Calls `visit` with the rank and the level of each entity that is at `level`.
fn each_rank<N: Number>(
    entities: &mut Query<Viewed<N>>,
    level: Level,
    slack: Fix,
    visit: &mut dyn FnMut(u32, &mut Level),
) {
    for mut chunk in entities.chunks() {
        let (mask, (_, lod)) = chunk.columns();
        for run in Matches::new(mask, lod.level.len()).runs() {
            let levels = lod.level.get_mut(run.clone()).unwrap_or_default();
            for (row, own) in run.zip(levels).filter(|(_, own)| **own == level) {
                if let (Some(distance), Some(&previous)) =
                    (lod.distance.get(row), lod.previous.get(row))
                {
                    let distance = distance.real().to_fix();
                    let rank = if previous > level {
                        distance * slack
                    } else {
                        distance
                    };
                    visit(rank.to_bits().unsigned_abs(), own);
                }
            }
        }
    }
}

/// Moves all but the nearest `max` from one level to the next. Of equally near ones, the first in
/// visiting order stay.
pub(super) fn keep_nearest<N: Number>(
    entities: &mut Query<Viewed<N>>,
    [level, next]: [Level; 2],
    max: usize,
    slack: Fix,
) {
    let mut all_bits = 0;
    each_rank(entities, level, slack, &mut |rank, _| all_bits |= rank);

    // Ranks whose leading bits are less than `prefix` stay, and `room` of those that equal it.
    let (mut shift, mut prefix, mut room) = (u32::BITS - all_bits.leading_zeros(), 0, max);
    let leading = |rank: u32, shift: u32| rank.unbounded_shr(shift);
    while shift > 0 && room > 0 {
        let (bits, mut counts) = (DIGIT_BITS.min(shift), [0_u32; 1 << DIGIT_BITS]);
        each_rank(entities, level, slack, &mut |rank, _| {
            if leading(rank, shift) == prefix {
                counts[(leading(rank, shift - bits) % (1 << bits)) as usize % (1 << DIGIT_BITS)] +=
                    1;
            }
        });
        (shift, prefix) = (shift - bits, prefix << bits);
        for count in counts {
            let Some(left) = room.checked_sub(count as usize) else {
                break;
            };
            (room, prefix) = (left, prefix + 1);
        }
    }
    each_rank(entities, level, slack, &mut |rank, own| {
        if leading(rank, shift) == prefix && room > 0 {
            room -= 1;
        } else if leading(rank, shift) >= prefix {
            *own = next;
        }
    });
}
