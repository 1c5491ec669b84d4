//! One traveller's progress along its route in one turn.

use super::{Lane, LaneGraph, Notes, Place, Traveller, Trip};
use crate::math::{Fix, Number, Real, Vec2, Vector};
use crate::movement::{Purpose, Sight, Waypoint};

/// The most lanes that a traveller looks beyond its own.
const MAX_LANES_AHEAD: usize = 3;
/// Each hidden waypoint halves the lookahead. After so many, the traveller looks at its own place.
const MAX_RETRIES: u8 = 3;

/// How travellers keep to their routes.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub(super) struct Follower {
    pub graph: LaneGraph,
    pub lookahead: Fix,
    pub tolerance: Fix,
}

/// Why a traveller cannot go on along its route.
pub(super) enum Astray {
    /// The route does not fit the graph, as after loading a snapshot with another map.
    OffMap,
    /// A wall hides even its own place.
    BehindWall,
}

impl Follower {
    #[inline]
    fn point<R: Real>(lane: &Lane, distance: Fix, side: Fix) -> Vec2<R> {
        let half = Fix::from_bits((side * lane.width()).to_bits() / 2);
        lane.aside(distance, half)
    }

    /// The point that is `reach` farther along the route, or the one before that to stop at.
    #[inline]
    fn aim<N: Number>(
        &self,
        traveller: &Traveller,
        mut place: Place,
        mut lane: &'static Lane,
        reach: Fix,
    ) -> Option<Waypoint<N>> {
        let waypoint = |point: Vector<N>, lead, purpose| Waypoint {
            lead,
            ..Waypoint::new(point.map(N::from_real), purpose)
        };
        if let Some(halt) = traveller.halt() {
            let distance = halt.distance.min(place.distance + reach);
            let purpose = if distance == halt.distance {
                Purpose::Wait
            } else {
                Purpose::Approach
            };
            // A slot beside the middle may be hidden where the lane itself is not.
            let aside = if reach == Fix::ZERO {
                Fix::ZERO
            } else {
                halt.aside
            };
            let point = lane.aside(distance, aside);
            return Some(waypoint(point, distance - place.distance, purpose));
        }
        let (mut route, mut lead) = (traveller.route, Fix::ZERO);
        for lanes_ahead in 0..=MAX_LANES_AHEAD {
            let next = route.split();
            let is_last = next.is_none() && !traveller.is_partial;
            let end = match next {
                Some((step, _)) if !step.is_link() => place.distance,
                _ if is_last => lane.within(traveller.destination().distance),
                _ => lane.length(),
            };
            let distance = end.min(place.distance + (reach - lead));
            lead = lead + (distance - place.distance);
            let Some((step, rest)) = next.filter(|_| lead < reach && lanes_ahead < MAX_LANES_AHEAD)
            else {
                let purpose = if is_last && distance == end {
                    Purpose::Finish
                } else {
                    Purpose::Pass
                };
                return Some(waypoint(
                    Self::point(lane, distance, traveller.side),
                    lead,
                    purpose,
                ));
            };
            (place, route) = (self.graph.after(place, step)?, rest);
            lane = self.graph.lane(place.lane).ok()?;
        }
        None
    }

    /// How far along its route the traveller has come towards a waypoint that it can see.
    #[inline]
    fn gain<N: Number>(
        &self,
        from: impl FnOnce() -> Vector<N>,
        to: &Waypoint<N>,
        position: Vector<N>,
    ) -> Fix {
        let (target, lead) = (to.point.map(N::real), to.lead.max(Fix::ZERO));
        if lead == Fix::ZERO
            || (target - position).squared() <= <N::Real>::from(self.tolerance).squared()
        {
            return lead;
        }
        // Progress is measured along the chord to the waypoint. Along the lane, one that cuts a sharp
        // corner would never get past it.
        let from = from();
        let chord = target - from;
        match (chord.product(position - from), chord.squared()) {
            (along, whole) if along >= whole => lead,
            (along, whole) if along > Default::default() => {
                <N::Real>::from(lead).share(along, whole).to_fix()
            }
            _ => Fix::ZERO,
        }
    }

    /// Moves the traveller's place as far as `position` has come towards the `last` waypoint, and
    /// returns the next. It gets on only by a waypoint that no wall hides.
    ///
    /// It takes one step of the route at most, so that traffic sees each lane before it is entered.
    /// One that `skips_frames` looks farther along a straight piece, by as much as it has just gone.
    #[inline]
    pub fn follow<N: Number>(
        &self,
        traveller: &mut Traveller,
        last: Option<Waypoint<N>>,
        position: Vector<N>,
        skips_frames: bool,
    ) -> Result<Waypoint<N>, Astray> {
        let mut place = traveller.place().ok_or(Astray::OffMap)?;
        let mut lane = self.graph.lane(place.lane).map_err(|_| Astray::OffMap)?;
        let (mut retries, mut stalled) = last.map_or((0, 0), |last| (last.retries, last.stalled));
        let mut gain = Fix::ZERO;
        match last {
            Some(last) if last.sight != Sight::Hidden => {
                let from = || Self::point(lane, place.distance, traveller.side);
                gain = self.gain(from, &last, position);
                let (before, reached) = (place, place.distance + gain);
                place.distance = lane.within(reached);
                match traveller.route.split() {
                    _ if traveller.halt().is_some() => {}
                    Some((step, _)) if step.is_link() && reached < lane.length() => {}
                    // Only a waypoint at the full lookahead has been on the adjacent lane.
                    Some((step, _)) if !step.is_link() && retries > 0 => {}
                    Some((step, rest)) => {
                        place = self.graph.after(place, step).ok_or(Astray::OffMap)?;
                        lane = self.graph.lane(place.lane).map_err(|_| Astray::OffMap)?;
                        traveller.route = rest;
                        traveller.notes.set(Notes::REVIEWED, false);
                    }
                    None if traveller.is_partial => {
                        traveller.go_to(traveller.destination(), traveller.filter)
                    }
                    None if last.purpose == Purpose::Finish
                        && reached + self.tolerance >= lane.within(traveller.destination().distance)
                        // Its place may be level with the goal while it is far to one side.
                        && (last.point.map(N::real) - position).squared()
                            <= <N::Real>::from(self.tolerance + self.lookahead).squared() =>
                    {
                        traveller.put(Some(place));
                        traveller.trip = Trip::Arrived;
                        traveller.notes = Notes::NONE;
                        return Ok(Waypoint {
                            lead: Fix::MAX,
                            purpose: Purpose::Settle,
                            ..last
                        });
                    }
                    None => {}
                }
                if place != before {
                    traveller.put(Some(place));
                    stalled = 0;
                    traveller.notes.set(Notes::BLOCKED | Notes::SEEN, false);
                }
                retries = retries.saturating_sub(1);
            }
            Some(_) if retries >= MAX_RETRIES => return Err(Astray::BehindWall),
            Some(_) => retries += 1,
            None => {}
        }

        let reach = match retries {
            0 if skips_frames => {
                // It stays short of the corner, so that traffic sees it coming.
                let straight = lane.piece_end(place.distance) - place.distance;
                let room = straight - Fix::from_bits(self.lookahead.to_bits() / 2);
                (self.lookahead + gain).min(room).max(self.lookahead)
            }
            ..MAX_RETRIES => Fix::from_bits(self.lookahead.to_bits() >> retries),
            _ => Fix::ZERO,
        };
        let next = self
            .aim(traveller, place, lane, reach)
            .ok_or(Astray::OffMap)?;
        // To have waited in a queue is not to be in a jam.
        if last.is_some_and(|last| last.is_queuing()) && !next.is_queuing() {
            stalled = 0;
        }
        Ok(Waypoint {
            retries,
            stalled,
            ..next
        })
    }
}
