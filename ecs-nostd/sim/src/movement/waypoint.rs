//! What travel steers for, and what walls say about the way there.

use crate::math::{Fix, Number, Vec2};

/// The point of its route that a traveller heads for, with the state of its progress.
///
/// `Travel` sets it, and `Walls` notes in it whether a wall is in the way. So each of the two plugins
/// works without the other.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[cfg_attr(feature = "snapshot", derive(Serialize, Deserialize, crate::Reflect))]
#[cfg_attr(feature = "snapshot", serde(bound = ""))]
pub struct Waypoint<N: Number> {
    pub(crate) point: Vec2<N>,
    /// How far along the route the point is from the traveller's place. At a goal that has been
    /// reached, it is how far the traveller was from the point a second ago.
    pub(crate) lead: Fix,
    pub(crate) purpose: Purpose,
    pub(crate) sight: Sight,
    /// How many points before this one were hidden.
    pub(crate) retries: u8,
    /// The seconds since the traveller last got on.
    pub(crate) stalled: u8,
}

impl<N: Number> Waypoint<N> {
    /// A point that the walls have yet to look at.
    pub(crate) const fn new(point: Vec2<N>, purpose: Purpose) -> Self {
        Self {
            point,
            lead: Fix::ZERO,
            purpose,
            sight: Sight::Unchecked,
            retries: 0,
            stalled: 0,
        }
    }

    /// Whether traffic has told the traveller to wait.
    #[inline]
    pub(crate) const fn is_queuing(&self) -> bool {
        matches!(self.purpose, Purpose::Approach | Purpose::Wait)
    }

    /// Where it is.
    pub const fn point(&self) -> Vec2<N> {
        self.point
    }
}

/// Why a traveller looks at a point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[cfg_attr(feature = "snapshot", derive(Serialize, Deserialize, crate::Reflect))]
pub(crate) enum Purpose {
    /// It passes the point at full speed.
    Pass,
    /// It passes the point on its way to a waiting slot.
    Approach,
    /// It stops at a waiting slot.
    Wait,
    /// It stops at its goal.
    Finish,
    /// It has arrived, and comes to rest.
    Settle,
    /// It stands, and will join the lanes at the point if the way there is free.
    Join,
    /// The same, after a wall has come between it and its route.
    Rejoin,
}

/// Whether the straight way to a point is free.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[cfg_attr(feature = "snapshot", derive(Serialize, Deserialize, crate::Reflect))]
pub(crate) enum Sight {
    /// No wall has been asked. For an agent that has no walls to heed, the way is free.
    Unchecked,
    /// No wall is in the way.
    Free,
    /// A wall is in the way.
    Hidden,
}
