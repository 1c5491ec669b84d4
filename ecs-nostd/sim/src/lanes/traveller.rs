//! The state of an agent on lanes.

use core::marker::PhantomData;

use ecs_nostd::Component;

use super::lane::NONE;
use super::route::Route;
use super::{LaneGraph, LaneId, Notes, Place};
use crate::TagFilter;
use crate::math::{Fix, Number};
use crate::movement::{Position, Steering};
use crate::template::Trait;

/// How a traveller's trip stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[cfg_attr(feature = "snapshot", derive(Serialize, Deserialize, crate::Reflect))]
#[non_exhaustive]
pub enum Trip {
    /// It has none.
    #[default]
    Idle,
    /// It stands until it is its turn to search.
    Planning,
    /// It follows its route.
    Moving,
    /// It has reached its goal, and was sent [`Cue::ARRIVED`](crate::Cue::ARRIVED).
    Arrived,
    /// It stands, and was sent [`Cue::NO_ROUTE`](crate::Cue::NO_ROUTE).
    NoRoute,
}

/// Where on its lane a traveller is to wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[cfg_attr(feature = "snapshot", derive(Serialize, Deserialize, crate::Reflect))]
pub(crate) struct Halt {
    pub distance: Fix,
    /// To the right of the middle.
    pub aside: Fix,
}

impl Halt {
    /// What a traveller has that need not wait. No lane is this long.
    const NONE: Self = Self {
        distance: Fix::MAX,
        aside: Fix::ZERO,
    };
}

stored_as! {
    Saved = "Saved";
    /// An agent that goes by lanes. While it plans or moves, [`Travel`](super::Travel) sets its
    /// `Steering`.
    #[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Traveller {
        /// Where it keeps in a lane: from -1 at the left edge to 1 at the right.
        pub side: Fix,
        /// That of its place, or `NONE`.
        lane: LaneId,
        distance: Fix,
        goal_lane: LaneId,
        goal_distance: Fix,
        pub(crate) filter: TagFilter,
        pub(crate) route: Route,
        /// Whether the route ends before the goal, since it holds only so many steps.
        pub(crate) is_partial: bool,
        pub(super) trip: Trip,
        pub(crate) notes: Notes,
        /// Holds for one frame.
        halt: Halt,
    }
}

/// A [`Traveller`] in a snapshot.
#[cfg(feature = "snapshot")]
#[derive(Serialize, Deserialize, crate::Reflect)]
#[reflect(name = "Traveller")]
struct Saved {
    side: Fix,
    place: Option<Place>,
    goal: Place,
    filter: TagFilter,
    route: Route,
    is_partial: bool,
    trip: Trip,
    waited: Notes,
    halt: Option<Halt>,
}

#[cfg(feature = "snapshot")]
impl From<Traveller> for Saved {
    fn from(own: Traveller) -> Self {
        let Traveller {
            side,
            filter,
            route,
            is_partial,
            trip,
            notes: waited,
            ..
        } = own;
        let (place, goal, halt) = (own.place(), own.destination(), own.halt());
        Self {
            side,
            place,
            goal,
            filter,
            route,
            is_partial,
            trip,
            waited,
            halt,
        }
    }
}

#[cfg(feature = "snapshot")]
impl From<Saved> for Traveller {
    fn from(saved: Saved) -> Self {
        let mut own = Self::new();
        own.go_to(saved.goal, saved.filter);
        own.put(saved.place);
        own.set_halt(saved.halt);
        let Saved {
            side,
            route,
            is_partial,
            trip,
            waited: notes,
            ..
        } = saved;
        Self {
            side,
            route,
            is_partial,
            trip,
            notes,
            ..own
        }
    }
}

impl Traveller {
    /// On no lane, and with no trip.
    pub const fn new() -> Self {
        Self {
            side: Fix::ZERO,
            lane: NONE,
            distance: Fix::ZERO,
            goal_lane: 0,
            goal_distance: Fix::ZERO,
            filter: TagFilter::EVERYTHING,
            route: Route::EMPTY,
            is_partial: false,
            trip: Trip::Idle,
            notes: Notes::NONE,
            halt: Halt::NONE,
        }
    }

    /// How far it has come.
    #[inline]
    pub const fn place(&self) -> Option<Place> {
        match self.lane {
            NONE => None,
            lane => Some(Place {
                lane,
                distance: self.distance,
            }),
        }
    }

    /// Sets its place, and leaves its trip alone.
    #[inline]
    pub(super) fn put(&mut self, place: Option<Place>) {
        (self.lane, self.distance) =
            place.map_or((NONE, Fix::ZERO), |place| (place.lane, place.distance));
    }

    /// Its goal, which means nothing while it is idle.
    #[inline]
    pub(super) const fn destination(&self) -> Place {
        Place {
            lane: self.goal_lane,
            distance: self.goal_distance,
        }
    }

    #[inline]
    pub(super) fn halt(&self) -> Option<Halt> {
        (self.halt.distance != Halt::NONE.distance).then_some(self.halt)
    }

    #[inline]
    pub(crate) fn set_halt(&mut self, halt: Option<Halt>) {
        self.halt = halt.unwrap_or(Halt::NONE);
    }

    /// Says where it has joined the lanes, or that it has left them. Without a place, a trip starts
    /// at [`LaneGraph::nearest`], if no wall is in the way. One that is under way is planned again.
    pub fn set_place(&mut self, place: Option<Place>) {
        self.put(place);
        if self.trip == Trip::Moving {
            self.go_to(self.destination(), self.filter);
        }
    }

    /// How its trip stands.
    #[inline]
    pub const fn trip(&self) -> Trip {
        self.trip
    }

    /// The goal of its latest trip.
    pub const fn goal(&self) -> Option<Place> {
        if matches!(self.trip, Trip::Idle) {
            None
        } else {
            Some(self.destination())
        }
    }

    /// Starts a trip, by lanes that pass `filter`.
    pub const fn go_to(&mut self, goal: Place, filter: TagFilter) {
        (self.goal_lane, self.goal_distance) = (goal.lane, goal.distance);
        (self.filter, self.trip, self.notes) = (filter, Trip::Planning, Notes::NONE);
    }

    /// Ends its trip. Its `Steering` is then yours to set. If you set none, it stands within a second.
    pub const fn stop(&mut self) {
        (self.trip, self.notes) = (Trip::Idle, Notes::NONE);
    }

    /// Whether it has not got on for [`PATIENCE_SECONDS`](super::PATIENCE_SECONDS), as at a closed gate
    /// with no way round, at a wall across its lane or in a jam. It was then sent
    /// [`Cue::BLOCKED`](crate::Cue::BLOCKED). It keeps trying, and is no longer blocked once it gets on.
    #[inline]
    pub const fn is_blocked(&self) -> bool {
        self.notes.has(Notes::BLOCKED)
    }

    /// The next lane of its route, and at what distance along its own it leaves for that.
    #[inline]
    pub fn next_lane(&self, graph: LaneGraph) -> Option<(LaneId, Fix)> {
        let place = self.place().filter(|_| self.trip == Trip::Moving)?;
        let (lane, (step, _)) = (graph.lane(place.lane).ok()?, self.route.split()?);
        Some((
            lane.exit(step)?,
            if step.is_link() {
                lane.length()
            } else {
                place.distance
            },
        ))
    }
}

impl Default for Traveller {
    fn default() -> Self {
        Self::new()
    }
}

/// The trait of a [`Traveller`].
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Travels<N>(PhantomData<N>);

impl<N> Travels<N> {
    /// On no lane, until an initialiser says otherwise.
    pub const fn new() -> Self {
        Self(PhantomData)
    }
}

impl<N: Number> Trait for Travels<N> {
    type Components = (Traveller,);
    type Shared = ();
    type Requires = (Position<N>, Steering<N>);

    fn build(&self) -> (Self::Components, ()) {
        ((Traveller::new(),), ())
    }
}
