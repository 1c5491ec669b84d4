//! Counting travellers, and holding them up.

use core::cmp::Reverse;

use ecs_nostd::{
    Entity, Has, Plugin, Query, ResMut, Resource, Schedule, ScheduleError, Schema, Without, World,
};

use super::detours::REVIEW_FRAMES;
use super::{Gate, Queuing, Traffic, rings};
use crate::lanes::{Halt, Lane, LaneGraph, LaneId, Notes, Search, Traveller, Trip};
use crate::least::Least;
use crate::math::Fix;
use crate::{Error, Failure, TagFilter, phase};

/// The most slots in a row.
const MAX_ABREAST: u32 = 8;
/// The most searches for a detour in a frame. A graph gets one, and one more for each 512 lanes.
const MAX_SEARCHES: usize = 16;

/// The plugin that counts the travellers on each lane, and has those that are [`Queuing`] wait or take
/// a detour. Its system is `queue`, which reports a lane beyond `LANES` as missing.
///
/// It searches with the [`Search`] of [`Travel`](crate::lanes::Travel), whose `NODES` it takes from
/// the schema. If those are too few for a way round a closed lane, `queue` reports that.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Queues<const LANES: usize, const NODES: usize = 0> {
    pub(super) graph: LaneGraph,
    pub(super) spacing: Fix,
    pub(super) approach: Fix,
    pub(super) lights: Option<TagFilter>,
}

pub(super) type Travellers<'w, 'a> = Query<'w, (Entity, &'a mut Traveller, &'a mut Queuing)>;
/// Those that are counted, but heed no gate.
type Heedless<'w, 'a> = Query<'w, &'a Traveller, Without<Queuing>>;

pub(super) fn bit(slot: u8) -> u32 {
    1_u32.unbounded_shl(slot.into())
}

/// What counting the travellers has found to do.
struct Backlog {
    /// Those that have waited longest for a search.
    searches: Least<Reverse<u16>, Entity, MAX_SEARCHES>,
    /// Whether one has waited so long for a full lane that it may be in a locked ring.
    may_be_locked: bool,
}

impl<const LANES: usize> Queues<LANES> {
    /// Waiting slots are `spacing` apart, as many abreast as a lane's width has room for. A traveller
    /// is cleared, or takes a slot, within `approach` of it: give it that far to brake, and no less
    /// than the lookahead of `Travel`, or it may pass a gate between two frames.
    pub const fn new<const NODES: usize>(
        graph: LaneGraph,
        spacing: Fix,
        approach: Fix,
    ) -> Queues<LANES, NODES> {
        Queues {
            graph,
            spacing,
            approach,
            lights: None,
        }
    }
}

impl<const LANES: usize, const NODES: usize> Queues<LANES, NODES> {
    /// The lanes that pass `lights` close only for a short while, as at traffic lights. Travellers
    /// wait for those, and seek no way round them.
    pub const fn with_lights(mut self, lights: TagFilter) -> Self {
        self.lights = Some(lights);
        self
    }

    /// Counts a traveller that waits or is cleared, unless its route has changed since.
    #[inline(never)]
    fn count_queuing(
        &self,
        (entity, traveller, queuing): (Entity, &mut Traveller, &mut Queuing),
        traffic: &mut Traffic<LANES>,
        backlog: &mut Backlog,
    ) -> Result<(), Error> {
        let was = core::mem::take(queuing);
        let next = traveller.next_lane(self.graph).map(|(next, _)| next);
        match (was, traveller.place(), next) {
            (Queuing::Cleared(lane), _, Some(next)) if lane == next => {
                let gate = traffic.gate_mut(next)?;
                (gate.count, *queuing) = (gate.count.saturating_add(1), was);
                traveller.notes.set(Notes::SEEN, true);
            }
            (Queuing::Waiting { lane, slot, frames }, Some(place), Some(next))
                if lane == place.lane =>
            {
                let own = traffic.gate_mut(lane)?;
                // A copy of an entity has the slot of its original.
                let slot = slot.filter(|&slot| own.slots & bit(slot) == 0);
                // The count stays below the last period, so that the reviews never end.
                let frames = frames
                    .checked_add(1)
                    .unwrap_or(u16::MAX - (REVIEW_FRAMES - 1));
                own.slots |= slot.map_or(0, bit);
                *queuing = Queuing::Waiting { lane, slot, frames };
                let gate = traffic.gate_mut(next)?;
                if traveller.notes.is_waiting() {
                    backlog
                        .searches
                        .offer(Reverse(traveller.notes.wait()), entity);
                } else if traveller.notes.has(Notes::REVIEWED) {
                    // One that is in doubt about its route holds up nobody else.
                    gate.longest = gate.longest.max(frames);
                }
                backlog.may_be_locked |= gate.limit != Gate::UNLIMITED && frames % 8 == 7;
            }
            _ => traveller.notes.set(Notes::SEEN, false),
        }
        Ok(())
    }

    /// Everything but the gates' settings is derived anew, so a despawn leaves nothing behind.
    fn count(
        &self,
        travellers: &mut Travellers,
        heedless: &Heedless,
        traffic: &mut Traffic<LANES>,
        backlog: &mut Backlog,
    ) -> Result<(), Error> {
        for gate in &mut traffic.0 {
            (gate.count, gate.longest, gate.slots) = (0, 0, 0);
        }
        // A snapshot of firmware with a smaller map has fewer gates.
        while traffic.0.push(Gate::OPEN).is_ok() {}
        let (mut result, mut missing) = (Ok(()), None);
        let mut count = |traffic: &mut Traffic<LANES>, lane: LaneId| match traffic.gate_mut(lane) {
            Ok(gate) => gate.count = gate.count.saturating_add(1),
            Err(_) => missing = Some(lane),
        };
        for place in heedless.iter().filter_map(Traveller::place) {
            count(traffic, place.lane);
        }
        for (entity, traveller, queuing) in travellers {
            if let Some(place) = traveller.place() {
                count(traffic, place.lane);
            }
            match *queuing {
                Queuing::Free => {}
                Queuing::Cleared(lane) if traveller.notes.has(Notes::SEEN) => count(traffic, lane),
                _ => {
                    if let Err(error) =
                        self.count_queuing((entity, traveller, queuing), traffic, backlog)
                    {
                        result = Err(error);
                    }
                }
            }
        }
        missing.map_or(result, |lane| Err(Error::NoSuchLane(lane)))
    }

    pub(super) fn abreast(&self, lane: &Lane) -> u32 {
        let fitting = lane
            .width()
            .to_bits()
            .unsigned_abs()
            .checked_div(self.spacing.to_bits().unsigned_abs());
        fitting.unwrap_or(1).clamp(1, MAX_ABREAST)
    }

    /// Where a slot is. A queue that is longer than its lane bunches at the start.
    fn halt(&self, lane: &Lane, slot: u32) -> Halt {
        let abreast = self.abreast(lane);
        let halves = |count: i32| Fix::from_bits(self.spacing.to_bits().saturating_mul(count) / 2);
        let (row, column) = ((slot / abreast) as i32, (slot % abreast) as i32);
        Halt {
            distance: lane.within(lane.length() - halves(2 * row + 1)),
            aside: halves(2 * column + 1 - abreast as i32),
        }
    }

    #[inline(never)]
    fn admit(
        &self,
        traveller: &mut Traveller,
        queuing: &mut Queuing,
        traffic: &mut Traffic<LANES>,
    ) -> Result<(), Error> {
        traveller.notes.set(Notes::SEEN, true);
        let (Some(place), Some((next, exit))) =
            (traveller.place(), traveller.next_lane(self.graph))
        else {
            return Ok(());
        };
        let (slot, frames) = match *queuing {
            Queuing::Waiting { slot, frames, .. } => (slot, frames),
            _ => (None, 0),
        };
        let (lane, is_near) = (
            self.graph.lane(place.lane)?,
            exit - place.distance <= self.approach,
        );
        let is_in_doubt = (is_near || frames > 0)
            && (!traveller.notes.has(Notes::REVIEWED)
                || frames % REVIEW_FRAMES == REVIEW_FRAMES - 1)
            && self.review(traveller, lane, frames, traffic);
        let gate = traffic.gate_mut(next)?;
        let is_limited = gate.limit != Gate::UNLIMITED;
        if !is_in_doubt
            && gate.is_open
            && (!is_limited || !gate.is_full() && frames >= gate.longest)
        {
            // One that waits for a limited lane keeps its turn, however far back it is.
            let is_cleared = is_near || is_limited && frames > 0;
            gate.count = gate.count.saturating_add(is_cleared.into());
            *queuing = if is_cleared {
                Queuing::Cleared(next)
            } else {
                Queuing::Free
            };
            traffic.gate_mut(place.lane)?.slots &= !slot.map_or(0, bit);
            return Ok(());
        }

        let own = traffic.gate_mut(place.lane)?;
        let tail = u32::BITS - own.slots.leading_zeros();
        let wanted = match slot {
            // One that is to change lanes waits where it is.
            _ if exit < lane.length() => None,
            Some(slot) => {
                let ahead = slot.checked_sub(self.abreast(lane) as u8);
                ahead
                    .filter(|&ahead| own.slots & bit(ahead) == 0)
                    .or(Some(slot))
            }
            None if frames == 0
                && self.halt(lane, tail).distance - place.distance > self.approach =>
            {
                return Ok(());
            }
            None => (tail < u32::BITS).then_some(tail as u8),
        };
        own.slots = own.slots & !slot.map_or(0, bit) | wanted.map_or(0, bit);
        *queuing = Queuing::Waiting {
            lane: place.lane,
            slot: wanted,
            frames,
        };
        let here = Halt {
            distance: place.distance,
            aside: Fix::ZERO,
        };
        traveller.set_halt(Some(
            wanted.map_or(here, |slot| self.halt(lane, slot.into())),
        ));
        Ok(())
    }

    fn queue(
        &self,
        mut travellers: Travellers,
        heedless: &Heedless,
        traffic: &mut Traffic<LANES>,
        search: &mut Search<NODES>,
    ) -> Result<(), Error> {
        let mut backlog = Backlog {
            searches: Least::new(),
            may_be_locked: false,
        };
        let mut result = self.count(&mut travellers, heedless, traffic, &mut backlog);
        for &(_, entity) in backlog.searches.as_slice().iter().take(1 + LANES / 512) {
            let (_, traveller, _) = travellers.get_mut(entity)?;
            result = result.and(self.plan_again(traveller, traffic, search));
        }
        if backlog.may_be_locked {
            rings::turn(self.graph, &mut travellers, traffic);
        }
        for (_, traveller, queuing) in &mut travellers {
            let is_undecided = match queuing {
                Queuing::Free => {
                    !traveller.notes.has(Notes::SEEN) && traveller.trip() == Trip::Moving
                }
                Queuing::Waiting { .. } => true,
                Queuing::Cleared(_) => false,
            };
            if is_undecided && let Err(error) = self.admit(traveller, queuing, traffic) {
                result = Err(error);
            }
        }
        result
    }
}

impl<S, E: Failure, const LANES: usize, const NODES: usize> Plugin<S, E> for Queues<LANES, NODES>
where
    S: Schema
        + Has<Traveller>
        + Has<Queuing>
        + Has<Resource<Traffic<LANES>>>
        + Has<Resource<Search<NODES>>>,
{
    fn install(
        self,
        world: &mut World<S>,
        schedule: &mut Schedule<S, E>,
    ) -> Result<(), ScheduleError> {
        let queue = move |travellers: Travellers,
                          heedless: Heedless,
                          mut traffic: ResMut<Traffic<LANES>>,
                          mut search: ResMut<Search<NODES>>| {
            self.queue(travellers, &heedless, &mut traffic, &mut search)
        };
        schedule.add("queue", queue)?.in_phase(&phase::QUEUE);
        world.insert_resource(Traffic::<LANES>::new());
        Ok(())
    }
}
