//! Keeping a ring of full lanes moving.
//!
//! Where each lane of a ring has a traveller that waits for room on the next, none would ever get any.
//! So one from each lane is cleared in the same frame, which leaves every count as it was.

use super::queues::{Travellers, bit};
use super::{Queuing, Traffic};
use crate::lanes::{LaneGraph, LaneId, Step, Traveller};

/// What a depth-first search knows of a lane.
#[derive(Clone, Copy, PartialEq)]
enum Visit {
    New,
    /// A traveller is about to leave it, or the search is done with it.
    Done,
    /// It is on the path, after the lane `other`.
    Open,
    /// It is in a ring, before the lane `other`.
    InRing,
}

#[derive(Clone, Copy)]
struct Mark {
    visit: Visit,
    /// A bit for each step to a full lane that a traveller on it waits for.
    steps: u8,
    other: LaneId,
    /// In a ring, the most frames for which one of its travellers has waited for `other`.
    longest: u16,
}

/// Marks the rings that can be reached from `start`. Each round uses up a step or finishes a lane.
fn mark_rings(graph: LaneGraph, marks: &mut [Mark], start: LaneId) -> Option<()> {
    let mark = marks
        .get_mut(usize::from(start))
        .filter(|mark| mark.visit == Visit::New)?;
    (mark.visit, mark.other) = (Visit::Open, start);
    let mut lane = start;
    loop {
        let mark = marks
            .get_mut(usize::from(lane))
            .filter(|mark| mark.visit == Visit::Open)?;
        if mark.steps == 0 {
            (mark.visit, lane) = (Visit::Done, mark.other);
            continue;
        }
        let step = Step(mark.steps.trailing_zeros() as u8);
        mark.steps &= mark.steps - 1;
        let next = graph.lane(lane).ok()?.exit(step)?;
        let ahead = marks.get_mut(usize::from(next))?;
        if ahead.visit == Visit::New {
            (ahead.visit, ahead.other, lane) = (Visit::Open, lane, next);
        } else if ahead.visit == Visit::Open {
            // The path from `next` to here is a ring. The search goes on from before it.
            let mut after = next;
            loop {
                let mark = marks
                    .get_mut(usize::from(lane))
                    .filter(|mark| mark.visit == Visit::Open)?;
                mark.visit = Visit::InRing;
                (lane, after) = (core::mem::replace(&mut mark.other, after), lane);
                if after == next {
                    break;
                }
            }
        }
    }
}

/// Clears the traveller that has waited longest on each lane of each ring that is locked.
#[inline(never)]
pub(super) fn turn<const LANES: usize>(
    graph: LaneGraph,
    travellers: &mut Travellers,
    traffic: &mut Traffic<LANES>,
) {
    let mut marks = [Mark {
        visit: Visit::New,
        steps: 0,
        other: 0,
        longest: 0,
    }; LANES];
    let mut each =
        |marks: &mut [Mark],
         visit: &mut dyn FnMut(&mut Mark, Step, LaneId, &mut Queuing, &mut Traveller)| {
            travellers.for_each(|(_, traveller, queuing)| {
                if let (Some(place), Some((step, _)), Some((next, _))) = (
                    traveller.place(),
                    traveller.route.split(),
                    traveller.next_lane(graph),
                ) && let Some(mark) = marks.get_mut(usize::from(place.lane))
                {
                    visit(mark, step, next, queuing, traveller);
                }
            });
        };
    let is_full = |lane| {
        traffic
            .gate(lane)
            .is_ok_and(|gate| !gate.is_shut() && gate.is_full())
    };
    each(
        &mut marks,
        &mut |mark, step, next, queuing, traveller| match queuing {
            Queuing::Cleared(_) => mark.visit = Visit::Done,
            Queuing::Waiting { .. } if !traveller.notes.is_waiting() && is_full(next) => {
                mark.steps |= 1 << step.index();
            }
            _ => {}
        },
    );
    for (start, _) in graph.iter() {
        mark_rings(graph, &mut marks, start);
    }
    if marks.iter().all(|mark| mark.visit != Visit::InRing) {
        return;
    }
    each(&mut marks, &mut |mark, _, next, queuing, traveller| {
        if let Queuing::Waiting { frames, .. } = *queuing
            && mark.other == next
            && !traveller.notes.is_waiting()
        {
            mark.longest = mark.longest.max(frames);
        }
    });
    each(&mut marks, &mut |mark, _, next, queuing, traveller| {
        if let Queuing::Waiting { lane, slot, frames } = *queuing
            && (mark.visit, mark.other, mark.longest) == (Visit::InRing, next, frames)
            && !traveller.notes.is_waiting()
        {
            (mark.visit, *queuing) = (Visit::Done, Queuing::Cleared(next));
            if let Ok(own) = traffic.gate_mut(lane) {
                own.slots &= !slot.map_or(0, bit);
            }
            if let Ok(gate) = traffic.gate_mut(next) {
                gate.count = gate.count.saturating_add(1);
            }
        }
    });
}
