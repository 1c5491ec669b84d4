//! Keeping agents off each other, and out of walls.
//!
//! | Plugin | The schema lists |
//! | --- | --- |
//! | [`Avoidance`] | `Position`, `Motion`, [`Body`], `Resource<Neighbours<N, AGENTS>>` |
//! | [`Walls`] | `Position`, `Motion`, [`Body`], `Resource<WallGrid<N, WALLS>>` |
//!
//! Between agents there are only forces, so they may overlap under pressure, but never lock. Walls
//! are hard.

mod agents;
mod walls;

use core::marker::PhantomData;

use ecs_nostd::Component;

use crate::math::{Fix, Number, Real, Rect, Vec2};
use crate::movement::Position;
use crate::template::Trait;
pub use agents::{Avoidance, Neighbour, Neighbours};
pub use walls::{Wall, WallGrid, Walls};

/// The disc that an entity takes up. One that does not move is an obstacle to those that do.
#[derive(Component, Clone, Copy, Debug)]
#[component(clone)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[cfg_attr(
    feature = "snapshot",
    derive(Serialize, Deserialize, crate::Reflect),
    serde(bound = "")
)]
pub struct Body<N: Number> {
    /// Its radius.
    pub radius: N,
    /// Where it was before this frame's step.
    before: Vec2<N>,
    /// A box with no wall in it, which spares it the search for any. Results do not depend on it.
    #[cfg_attr(feature = "snapshot", serde(skip))]
    clearing: Rect<N::Real>,
}

impl<N: Number> Body<N> {
    const NO_CLEARING: Rect<N::Real> = Rect {
        min: Vec2::ZERO,
        max: Vec2::ZERO,
    };

    /// With this radius.
    pub const fn new(radius: N) -> Self {
        Self {
            radius,
            before: Vec2::new(N::ZERO, N::ZERO),
            clearing: Self::NO_CLEARING,
        }
    }
}

/// The trait of what has a [`Body`].
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Solid<N>(Fix, PhantomData<N>);

impl<N> Solid<N> {
    /// With this radius.
    pub const fn new(radius: Fix) -> Self {
        Self(radius, PhantomData)
    }
}

impl<N: Number> Trait for Solid<N> {
    type Components = (Body<N>,);
    type Shared = ();
    type Requires = (Position<N>,);

    fn build(&self) -> (Self::Components, ()) {
        ((Body::new(N::from_fix(self.0)),), ())
    }
}

/// How hard agents avoid something.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Repulsion {
    /// The gap below which they are pushed away.
    pub margin: Fix,
    /// The force of that on contact. It grows from nothing at the margin.
    pub separation: Fix,
    /// How many seconds ahead they foresee a collision. Zero turns that off.
    pub horizon: Fix,
    /// The force of steering clear of one that is imminent.
    pub evasion: Fix,
}

impl Repulsion {
    /// With this [`margin`](Self::margin) and [`separation`](Self::separation), and no evasion.
    pub const fn new(margin: Fix, separation: Fix) -> Self {
        Self {
            margin,
            separation,
            horizon: Fix::ZERO,
            evasion: Fix::ZERO,
        }
    }

    /// The same with this [`horizon`](Self::horizon) and [`evasion`](Self::evasion).
    pub const fn with_evasion(mut self, horizon_seconds: Fix, evasion: Fix) -> Self {
        (self.horizon, self.evasion) = (horizon_seconds, evasion);
        self
    }
}

/// The same in the numbers of the agents, which are converted once in a frame.
struct Strengths<R> {
    margin: R,
    separation: R,
    horizon: R,
    evasion: R,
}

impl<R: Real> Strengths<R> {
    fn new(repulsion: &Repulsion) -> Self {
        // Rounding can put a collision just before now, so even a horizon of zero would be divided by.
        let foresees = repulsion.horizon > Fix::ZERO;
        Self {
            margin: repulsion.margin.max(Fix::from_bits(1)).into(),
            separation: repulsion.separation.into(),
            horizon: repulsion.horizon.max(Fix::from_bits(1)).into(),
            evasion: if foresees {
                repulsion.evasion.into()
            } else {
                R::ZERO
            },
        }
    }

    /// The force of separation at this gap, which is negative in an overlap.
    #[inline]
    fn push(&self, gap: R) -> R {
        self.separation
            .scale((self.margin - gap).at_least(R::ZERO), self.margin)
    }

    /// The force of evasion so long before a collision.
    #[inline]
    fn urgency(&self, seconds: R) -> R {
        self.evasion
            .scale((self.horizon - seconds).at_least(R::ZERO), self.horizon)
    }
}
