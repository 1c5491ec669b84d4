//! Counting travellers, and holding them up.

use ecs_nostd::{Has, Plugin, Query, ResMut, Resource, Schedule, ScheduleError, Schema, World};

use super::{Gate, Queuing, Traffic};
use crate::lanes::{Halt, Lane, LaneGraph, Traveller};
use crate::math::Fix;
use crate::{Error, Failure, phase};

/// The most slots in a row.
const MAX_ABREAST: u32 = 8;

/// The plugin that counts the travellers on each lane, and has those that are [`Queuing`] wait. Its
/// system is `queue`, which reports a lane beyond `LANES` as missing.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Queues<const LANES: usize> {
    graph: LaneGraph,
    spacing: Fix,
    approach: Fix,
}

type Travellers<'w, 'a> = Query<'w, (&'a mut Traveller, Option<&'a mut Queuing>)>;

fn bit(slot: u8) -> u32 {
    1_u32.unbounded_shl(slot.into())
}

impl<const LANES: usize> Queues<LANES> {
    /// Waiting slots are `spacing` apart, as many abreast as a lane's width has room for. A traveller
    /// is cleared, or takes a slot, within `approach` of it: give it that far to brake, and no less
    /// than the lookahead of `Travel`, or it may pass a gate between two frames.
    pub const fn new(graph: LaneGraph, spacing: Fix, approach: Fix) -> Self {
        Self {
            graph,
            spacing,
            approach,
        }
    }

    /// Everything but the gates' settings is derived anew, so a despawn leaves nothing behind.
    fn count(
        &self,
        travellers: &mut Travellers,
        traffic: &mut Traffic<LANES>,
    ) -> Result<(), Error> {
        for gate in &mut traffic.0 {
            (gate.count, gate.longest, gate.slots) = (0, 0, 0);
        }
        let mut count = |traveller: &Traveller, queuing: &mut Queuing| {
            let was = core::mem::take(queuing);
            let Some(place) = traveller.place() else {
                return Ok(());
            };
            let own = traffic.gate_mut(place.lane)?;
            own.count = own.count.saturating_add(1);
            if was == Queuing::Free {
                return Ok(());
            }
            match (was, traveller.next_lane(self.graph)) {
                (Queuing::Cleared(lane), Some((next, _))) if lane == next => {
                    let gate = traffic.gate_mut(next)?;
                    (gate.count, *queuing) = (gate.count.saturating_add(1), was);
                }
                (Queuing::Waiting { lane, slot, frames }, Some((next, _)))
                    if lane == place.lane =>
                {
                    // A copy of an entity has the slot of its original.
                    let (slot, frames) = (
                        slot.filter(|&slot| own.slots & bit(slot) == 0),
                        frames.saturating_add(1),
                    );
                    own.slots |= slot.map_or(0, bit);
                    let gate = traffic.gate_mut(next)?;
                    (gate.longest, *queuing) = (
                        gate.longest.max(frames),
                        Queuing::Waiting { lane, slot, frames },
                    );
                }
                _ => {}
            }
            Ok(())
        };
        let mut result = Ok(());
        travellers.for_each(|(traveller, queuing)| {
            if let Err(error) = count(traveller, queuing.unwrap_or(&mut Queuing::Free)) {
                result = Err(error);
            }
        });
        result
    }

    fn abreast(&self, lane: &Lane) -> u32 {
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

    fn admit(
        &self,
        traveller: &mut Traveller,
        queuing: &mut Queuing,
        traffic: &mut Traffic<LANES>,
    ) -> Result<(), Error> {
        let (Some(place), Some((next, exit))) =
            (traveller.place(), traveller.next_lane(self.graph))
        else {
            return Ok(());
        };
        let (slot, frames) = match *queuing {
            Queuing::Cleared(_) => return Ok(()),
            Queuing::Waiting { slot, frames, .. } => (slot, frames),
            Queuing::Free => (None, 0),
        };
        let gate = traffic.gate_mut(next)?;
        let (is_limited, is_near) = (
            gate.limit != Gate::UNLIMITED,
            exit - place.distance <= self.approach,
        );
        if gate.is_open && (!is_limited || gate.count < gate.limit && frames >= gate.longest) {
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

        let (lane, own) = (self.graph.lane(place.lane)?, traffic.gate_mut(place.lane)?);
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
        traveller.halt = Some(wanted.map_or(here, |slot| self.halt(lane, slot.into())));
        Ok(())
    }

    fn queue(&self, mut travellers: Travellers, traffic: &mut Traffic<LANES>) -> Result<(), Error> {
        let mut result = self.count(&mut travellers, traffic);
        travellers.for_each(|(traveller, queuing)| {
            if let Some(Err(error)) = queuing.map(|queuing| self.admit(traveller, queuing, traffic))
            {
                result = Err(error);
            }
        });
        result
    }
}

impl<S, E: Failure, const LANES: usize> Plugin<S, E> for Queues<LANES>
where
    S: Schema + Has<Traveller> + Has<Queuing> + Has<Resource<Traffic<LANES>>>,
{
    fn install(
        self,
        world: &mut World<S>,
        schedule: &mut Schedule<S, E>,
    ) -> Result<(), ScheduleError> {
        let queue = move |travellers: Travellers, mut traffic: ResMut<Traffic<LANES>>| {
            self.queue(travellers, &mut traffic)
        };
        schedule.add("queue", queue)?.in_phase(&phase::QUEUE);
        world.insert_resource(Traffic::<LANES>::new());
        Ok(())
    }
}
