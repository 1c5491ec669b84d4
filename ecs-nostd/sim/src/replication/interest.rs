//! What matters to a client, and how much.

use crate::math::{Fix, Real, Vec2, fix};

/// How much an entity matters to one client.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Interest {
    /// Where there is no room for all, the least are mirrored. It is mostly the distance.
    pub rank: Fix,
    /// A change is sent at most once in so many frames. Where the budget is short, entities share it
    /// in inverse proportion to this.
    pub period: u8,
    /// If not, it stays in the bubble if it is there, but does not enter.
    pub may_enter: bool,
}

impl Interest {
    /// For what passes a predicate of yours, at any distance.
    pub const ALWAYS: Self = Self::new(Fix::ZERO, 1);

    /// With this [`rank`](Self::rank) and [`period`](Self::period). It may enter.
    #[inline]
    pub const fn new(rank: Fix, period: u8) -> Self {
        Self {
            rank,
            period,
            may_enter: true,
        }
    }
}

/// The surroundings of a client.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Bubble<R> {
    /// Where the client is.
    pub centre: Vec2<R>,
    /// Entities enter within this, and leave an eighth beyond it.
    pub radius: R,
    /// The period at the radius. It is 1 at the centre.
    pub max_period: u8,
}

impl<R: Real> Bubble<R> {
    /// From its fields.
    #[inline]
    pub const fn new(centre: Vec2<R>, radius: R, max_period: u8) -> Self {
        Self {
            centre,
            radius,
            max_period,
        }
    }

    /// The interest in what is at `position`, or `None` if that is outside.
    #[inline]
    pub fn interest(&self, position: Vec2<R>) -> Option<Interest> {
        let square = (position - self.centre).squared();
        (square <= (self.radius * const { fix(1.125) }.into()).squared()).then(|| {
            let (distance, most) = (R::root(square), self.max_period.max(1));
            let steps = distance
                .scale(R::ratio(most.into(), 1), self.radius)
                .floor();
            Interest {
                rank: distance.to_fix(),
                period: steps.min(i32::from(most) - 1).max(0) as u8 + 1,
                may_enter: distance <= self.radius,
            }
        })
    }
}
