//! The lights at the crossings.

use ecs_nostd::{Res, ResMut};
use ecs_sim::traffic::Traffic;
use ecs_sim::{Clock, Error};

use super::Floor;
use super::map::Plan;

/// The frames in which each axis has its turn.
const TURN: u32 = 64;
/// Those at the end of a turn in which the crossing clears.
const CLEARING: u32 = 16;

/// Whether those that arrive at a crossing in a direction may enter it.
pub(super) fn is_green(plan: Plan, crossing: usize, direction: usize, frame: u32) -> bool {
    let time = frame.wrapping_add(crossing as u32 * 37) % (2 * TURN);
    !has_lights(plan, crossing)
        || time / TURN == direction as u32 % 2 && time % TURN < TURN - CLEARING
}

/// A corner of the hall has none.
pub(super) fn has_lights(plan: Plan, crossing: usize) -> bool {
    (0..4)
        .filter_map(|direction| plan.neighbour(crossing, direction))
        .count()
        > 2
}

/// Opens and closes the turns of each crossing.
pub(super) fn switch<const LANES: usize>(
    mut traffic: ResMut<Traffic<LANES>>,
    floor: Res<Floor>,
    clock: Res<Clock>,
) -> Result<(), Error> {
    for crossing in 0..floor.plan.crossings() {
        // A light changes only in such a frame.
        if clock.frame() == 1
            || clock
                .frame()
                .wrapping_add(crossing as u32 * 37)
                .is_multiple_of(CLEARING)
        {
            for direction in 0..4 {
                let is_open = is_green(floor.plan, crossing, direction, clock.frame());
                for quarters in 0..4 {
                    traffic
                        .gate_mut(Plan::turn(crossing, direction, quarters))?
                        .is_open = is_open;
                }
            }
        }
    }
    Ok(())
}
