//! What a generator of places gives.

use crate::lanes::{Place, Traveller};
use crate::math::{Number, Point, Vec2};
use crate::movement::{Heading, Position};
use crate::template::Draft;

/// A place for one entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Spot {
    /// Where it is.
    pub position: Point,
    /// The unit vector of its lane, or the first axis.
    pub direction: Point,
    /// Where that is on a lane, if it came from one.
    pub on_lane: Option<Place>,
}

impl Spot {
    /// Off any lane.
    pub const fn at(position: Point) -> Self {
        Self {
            position,
            direction: Vec2::X,
            on_lane: None,
        }
    }

    /// An initialiser: sets those of [`Position`], [`Heading`] and [`Traveller`] that the entity has.
    pub fn place<N: Number>(self, draft: &mut Draft<'_>) {
        if let Some(position) = draft.get_mut::<Position<N>>() {
            *position = Position::new(self.position.cast());
        }
        if let Some(heading) = draft.get_mut::<Heading<N>>() {
            heading.direction = self.direction.cast();
        }
        if let Some(traveller) = draft.get_mut::<Traveller>() {
            traveller.set_place(self.on_lane);
        }
    }
}
