//! One traveller's progress along its route in one frame.

use super::{Lane, LaneGraph, Place, Traveller, Trip};
use crate::math::{Fix, Number, Real, Vec2, Vector, fix};
use crate::movement::Steering;

/// The most lanes that a traveller looks beyond its own.
const MAX_LANES_AHEAD: usize = 3;

/// How travellers keep to their routes.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub(super) struct Follower {
    pub graph: LaneGraph,
    pub lookahead: Fix,
    pub tolerance: Fix,
}

/// The point of its route that a traveller heads for.
struct Aim<R> {
    point: Vec2<R>,
    /// How far along the route that is.
    way: Fix,
    /// Whether it is to stop there.
    is_end: bool,
}

impl Follower {
    #[inline]
    fn point<R: Real>(lane: &Lane, distance: Fix, side: Fix) -> Vec2<R> {
        lane.pose(distance)
            .aside(R::from(side) * lane.width().into() * const { fix(0.5) }.into())
    }

    #[inline]
    fn aim<R: Real>(
        &self,
        traveller: &Traveller,
        mut place: Place,
        mut lane: &'static Lane,
    ) -> Option<Aim<R>> {
        if let Some(halt) = traveller.halt {
            let distance = halt.distance.min(place.distance + self.lookahead);
            let point = lane.pose(distance).aside(halt.aside.into());
            return Some(Aim {
                point,
                way: distance - place.distance,
                is_end: distance == halt.distance,
            });
        }
        let (mut route, mut way) = (traveller.route, Fix::ZERO);
        for lanes_ahead in 0..=MAX_LANES_AHEAD {
            let next = route.split();
            let is_last = next.is_none() && !traveller.is_partial;
            let end = match next {
                Some((step, _)) if !step.is_link() => place.distance,
                _ if is_last => lane.within(traveller.goal.distance),
                _ => lane.length(),
            };
            let distance = end.min(place.distance + (self.lookahead - way));
            way = way + (distance - place.distance);
            let Some((step, rest)) =
                next.filter(|_| way < self.lookahead && lanes_ahead < MAX_LANES_AHEAD)
            else {
                let point = Self::point(lane, distance, traveller.side);
                return Some(Aim {
                    point,
                    way,
                    is_end: is_last && distance == end,
                });
            };
            (place, route) = (self.graph.after(place, step)?, rest);
            lane = self.graph.lane(place.lane).ok()?;
        }
        None
    }

    /// Moves the traveller's place as far as `position` has come, and says where it is to steer.
    /// It is `None` if the route does not fit the graph.
    ///
    /// It takes one step of the route at most, so that traffic sees each lane before it is entered.
    #[inline]
    pub fn follow<N: Number>(
        &self,
        traveller: &mut Traveller,
        position: Vector<N>,
    ) -> Option<Steering<N>> {
        let mut place = traveller.place?;
        let lane = self.graph.lane(place.lane).ok()?;
        let aim = self.aim::<N::Real>(traveller, place, lane)?;

        // Progress is measured along the chord to the aim. Along the lane, one that cuts a sharp
        // corner would never get past it.
        let from = Self::point(lane, place.distance, traveller.side);
        let chord = aim.point - from;
        let length = chord.length();
        let way = <N::Real>::from(aim.way.max(Fix::ZERO));
        let is_there =
            (aim.point - position).squared() <= <N::Real>::from(self.tolerance).squared();
        let gain = if is_there || length <= Real::ZERO {
            way
        } else {
            way.scale(chord.nearest_along(length, position - from), length)
        };
        let reached = place.distance + gain.to_fix();
        place.distance = lane.within(reached);

        if traveller.halt.take().is_none() {
            match traveller.route.split() {
                Some((step, rest)) if !step.is_link() || reached >= lane.length() => {
                    (place, traveller.route) = (self.graph.after(place, step)?, rest);
                }
                Some(_) => {}
                None if traveller.is_partial => traveller.go_to(traveller.goal, traveller.filter),
                None if aim.is_end
                    && reached + self.tolerance >= lane.within(traveller.goal.distance)
                    // Its place may be level with the goal while it is far to one side.
                    && (aim.point - position).squared()
                        <= <N::Real>::from(self.tolerance + self.lookahead).squared() =>
                {
                    traveller.trip = Trip::Arrived;
                }
                None => {}
            }
        }
        traveller.place = Some(place);
        let target = aim.point.map(N::from_real);
        Some(if aim.is_end {
            Steering::Arrive(target)
        } else {
            Steering::Seek(target)
        })
    }
}
