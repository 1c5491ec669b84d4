//! The state of an agent on lanes.

use core::marker::PhantomData;

use ecs_nostd::Component;

use super::route::Route;
use super::{LaneGraph, LaneId, Place};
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

/// An agent that goes by lanes. While it plans or moves, [`Travel`](super::Travel) sets its
/// `Steering`.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[cfg_attr(feature = "snapshot", derive(Serialize, Deserialize, crate::Reflect))]
pub struct Traveller {
    /// Where it keeps in a lane: from -1 at the left edge to 1 at the right.
    pub side: Fix,
    pub(super) place: Option<Place>,
    pub(super) goal: Place,
    pub(super) filter: TagFilter,
    pub(super) route: Route,
    /// Whether the route ends before the goal, since it holds only so many steps.
    pub(super) is_partial: bool,
    pub(super) trip: Trip,
    /// The frames that it has waited for a search.
    pub(super) waited: u16,
    /// Holds for one frame.
    pub(crate) halt: Option<Halt>,
}

impl Traveller {
    /// On no lane, and with no trip.
    pub const fn new() -> Self {
        Self {
            side: Fix::ZERO,
            place: None,
            goal: Place {
                lane: 0,
                distance: Fix::ZERO,
            },
            filter: TagFilter::EVERYTHING,
            route: Route::EMPTY,
            is_partial: false,
            trip: Trip::Idle,
            waited: 0,
            halt: None,
        }
    }

    /// How far it has come.
    #[inline]
    pub const fn place(&self) -> Option<Place> {
        self.place
    }

    /// Says where it has joined the lanes, or that it has left them. Without a place, a trip starts
    /// with [`LaneGraph::nearest`], which tests every lane. One that is under way is planned again.
    pub fn set_place(&mut self, place: Option<Place>) {
        self.place = place;
        if self.trip == Trip::Moving {
            self.go_to(self.goal, self.filter);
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
            Some(self.goal)
        }
    }

    /// Starts a trip, by lanes that pass `filter`.
    pub const fn go_to(&mut self, goal: Place, filter: TagFilter) {
        (self.goal, self.filter, self.trip, self.waited) = (goal, filter, Trip::Planning, 0);
    }

    /// Ends its trip. Its `Steering` is then yours to set.
    pub const fn stop(&mut self) {
        self.trip = Trip::Idle;
    }

    /// The next lane of its route, and at what distance along its own it leaves for that.
    #[inline]
    pub fn next_lane(&self, graph: LaneGraph) -> Option<(LaneId, Fix)> {
        let place = self.place.filter(|_| self.trip == Trip::Moving)?;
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
