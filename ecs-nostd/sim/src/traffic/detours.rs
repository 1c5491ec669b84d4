//! Routes that count closed and crowded lanes.

use super::{Queues, Traffic};
use crate::Error;
use crate::lanes::{Lane, LaneId, Notes, Search, Traveller};
use crate::math::Fix;

/// The detours that a traveller takes readily on one trip. After those it ignores crowds, and waits
/// twice as long before each further way round a closed lane. So gates that take turns cannot send it
/// back and forth for ever.
const READY_DETOURS: u16 = 3;
/// The frames after which one that waits judges its route again.
pub(super) const REVIEW_FRAMES: u16 = 32;

/// What is wrong with the rest of a route.
#[derive(Clone, Copy, PartialEq)]
enum Trouble {
    Closed,
    Crowded,
}

impl<const LANES: usize, const NODES: usize> Queues<LANES, NODES> {
    /// How much longer the lane `to` counts for one that comes from the lane `from`, or `None` if a route
    /// should not enter it.
    ///
    /// A lane counts twice when its travellers would fill it, standing in rows, and nothing is added up
    /// to half of that. A full lane counts once more for each time that its queue would fill it.
    #[inline]
    fn toll(&self, traffic: &Traffic<LANES>, from: LaneId, to: LaneId, lane: &Lane) -> Option<Fix> {
        // `queue` reports a lane that has no gate.
        let Ok(gate) = traffic.gate(to) else {
            return Some(Fix::ZERO);
        };
        if gate.is_shut() && !self.lights.is_some_and(|lights| lights.passes(lane.tags())) {
            return None;
        }
        if gate.count == 0 {
            return Some(Fix::ZERO);
        }
        let rows = i32::from(gate.count) / self.abreast(lane).cast_signed().max(1);
        let packed = Fix::from_bits(self.spacing.to_bits().saturating_mul(2 * rows));
        let mut toll = (packed - lane.length()).max(Fix::ZERO);
        if gate.is_full() {
            let queue = traffic.gate(from).map_or(0, |gate| gate.waiting()) + 1;
            let share = lane.length().to_bits() / i32::from(gate.limit.max(1));
            toll = toll + Fix::from_bits(share.saturating_mul(queue.cast_signed()));
        }
        Some(toll)
    }

    fn trouble(&self, traveller: &Traveller, traffic: &Traffic<LANES>) -> Option<Trouble> {
        let (mut from, mut route) = (traveller.place()?.lane, traveller.route);
        let (mut lane, mut sum) = (self.graph.lane(from).ok()?, Fix::ZERO);
        while let Some((step, rest)) = route.split() {
            let to = lane.exit(step)?;
            lane = self.graph.lane(to).ok()?;
            let Some(toll) = self.toll(traffic, from, to, lane) else {
                return Some(Trouble::Closed);
            };
            (from, route, sum) = (to, rest, sum + toll);
        }
        (sum > self.approach + self.approach).then_some(Trouble::Crowded)
    }

    /// Judges the route of a traveller that is at the end of `lane`, and has waited there for `frames`.
    /// Returns whether it is to wait for a better one.
    pub(super) fn review(
        &self,
        traveller: &mut Traveller,
        lane: &Lane,
        frames: u16,
        traffic: &Traffic<LANES>,
    ) -> bool {
        if traveller.notes.is_waiting() {
            return true;
        }
        let has_choice = lane.links().len() > 1 || lane.left().is_some() || lane.right().is_some();
        let excess = traveller.notes.detours().checked_sub(READY_DETOURS);
        let (is_held, wants_search) =
            match (has_choice.then(|| self.trouble(traveller, traffic)), excess) {
                (None, _) => (false, false),
                (Some(Some(Trouble::Closed)), Some(excess)) => {
                    (true, frames >= (2 * REVIEW_FRAMES) << excess)
                }
                (Some(Some(_)), None) => (true, true),
                // The rest of its way is not known, and may be closed.
                _ if traveller.is_partial && self.has_closed_lane(traffic) => (true, true),
                _ => (false, false),
            };
        if wants_search {
            traveller.notes.wait();
        }
        traveller.notes.set(Notes::REVIEWED, !is_held);
        is_held
    }

    fn has_closed_lane(&self, traffic: &Traffic<LANES>) -> bool {
        let mut gates = self.graph.iter().zip(&traffic.0);
        gates.any(|((id, lane), gate)| gate.is_shut() && self.toll(traffic, id, id, lane).is_none())
    }

    /// Gives a traveller the best route as the traffic stands. If every way is closed, it keeps the one
    /// that it has, and waits at the gate.
    pub(super) fn plan_again(
        &self,
        traveller: &mut Traveller,
        traffic: &Traffic<LANES>,
        search: &mut Search<NODES>,
    ) -> Result<(), Error> {
        traveller.notes.stop_waiting();
        traveller.notes.set(Notes::REVIEWED, true);
        let (Some(start), Some(goal)) = (traveller.place(), traveller.goal()) else {
            return Ok(());
        };
        let filter = traveller.filter;
        let toll = |from, to, lane: &Lane| {
            self.toll(traffic, from, to, lane)
                .filter(|_| filter.passes(lane.tags()))
        };
        match search.find_with_tolls(self.graph, start, goal, &toll) {
            Ok(path) => {
                let route = path.route();
                if route != (traveller.route, traveller.is_partial) && !traveller.is_partial {
                    traveller.notes.count_detour();
                }
                (traveller.route, traveller.is_partial) = route;
                traveller.notes.set(Notes::SEEN, false);
                Ok(())
            }
            Err(error @ Error::Full { .. })
                if self.trouble(traveller, traffic) == Some(Trouble::Closed) =>
            {
                Err(error)
            }
            // The route that it has still leads to its goal.
            Err(_) => Ok(()),
        }
    }
}
