//! Noticing, once a second, the travellers that get no farther.

use ecs_nostd::{Error, Query, Res, SignalWriter};

use super::plan::Agent;
use super::{Notes, Trip};
use crate::math::{Number, Real, fix};
use crate::movement::{Mobility, Purpose, Steering, Velocity};
use crate::{Clock, Cue};

/// A traveller that has not got on for so many seconds is [blocked](super::Traveller::is_blocked).
pub const PATIENCE_SECONDS: u8 = 10;

pub(super) fn watch<N: Number>(
    mut agents: Query<(Agent<N>, &Velocity<N>, &Mobility<N>)>,
    clock: Res<Clock>,
    mut cues: SignalWriter<Cue>,
) -> Result<(), Error> {
    if !clock.is_new_second() {
        return Ok(());
    }
    let mut result = Ok(());
    agents.for_each(
        |((entity, traveller, position, steering), velocity, mobility)| {
            let Steering::Follow(waypoint) = steering else {
                return;
            };
            let way = waypoint.point.map(N::real) - position.vector();
            // The longer field is near enough to the length, and needs no root.
            let distance = way.x.abs().at_least(way.y.abs());
            if waypoint.purpose == Purpose::Settle {
                // Once it gets no nearer to its goal it stands, and so gives way to those that come after it.
                let distance = distance.to_fix();
                if distance >= core::mem::replace(&mut waypoint.lead, distance) {
                    *steering = Steering::Stand;
                }
                return;
            }
            if traveller.trip == Trip::Idle {
                // Its trip was stopped, and it was given no other steering.
                *steering = Steering::Stand;
                return;
            }
            // A slow one, or one that is far from its lane, takes many seconds to move its place.
            let crawl = mobility.max_speed.real() * const { fix(0.5) }.into();
            let zero = <N::Real>::ZERO;
            let is_nearing =
                way.product(velocity.vector()) > Real::product([distance, zero], [crawl, zero]);
            if traveller.trip == Trip::Moving && !is_nearing {
                waypoint.stalled = waypoint.stalled.saturating_add(1);
                if waypoint.stalled > PATIENCE_SECONDS && !traveller.is_blocked() {
                    traveller.notes.set(Notes::BLOCKED, true);
                    result = result.and(cues.send(entity, Cue::BLOCKED));
                }
            }
        },
    );
    result
}
