//! Keeping agents off each other, and out of walls.
//!
//! | Plugin | The schema lists |
//! | --- | --- |
//! | [`Avoidance`] | `Position`, `Motion`, [`Body`], `Resource<Neighbours<N, AGENTS>>`, `Resource<Clock>` |
//! | [`Walls`] | `Position`, `Motion`, [`Body`], `Resource<WallGrid<N, WALLS>>` |
//!
//! Agents steer clear of both by forces, and both are hard: a step slides along a body or a wall, or
//! stops at it. To put an agent elsewhere, set its position before the phase `STEER` or after `RECHECK`.

mod agents;
mod clearing;
mod contacts;
mod neighbours;
mod walls;

use core::marker::PhantomData;

use ecs_nostd::{Component, Has, Query, Schedule, ScheduleError, Schema};

use crate::math::{Fix, Number, Real, Vec2};
use crate::movement::Position;
use crate::phase;
use crate::template::Trait;
pub use agents::{Avoidance, HEEDED};
use clearing::Clearing;
pub use neighbours::{Neighbour, Neighbours};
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
    clearing: Clearing,
}

impl<N: Number> Body<N> {
    /// With this radius.
    pub const fn new(radius: N) -> Self {
        Self {
            radius,
            before: Vec2::new(N::ZERO, N::ZERO),
            clearing: Clearing::NONE,
        }
    }
}

/// Adds the system that notes where each body starts its step, unless the schedule has it.
fn remember_positions<N: Number, S, E>(schedule: &mut Schedule<S, E>) -> Result<(), ScheduleError>
where
    S: Schema + Has<Position<N>> + Has<Body<N>>,
    E: From<ecs_nostd::Error> + 'static,
{
    const NAME: &str = "before step";
    let remember = |mut bodies: Query<(&mut Body<N>, &Position<N>)>| {
        bodies.for_each(|(body, position)| body.before = Vec2::new(position.x, position.y));
    };
    if !schedule.contains(NAME) {
        schedule.add(NAME, remember)?.in_phase(&phase::STEER);
    }
    Ok(())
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
    /// The force of separation for each unit within the margin.
    stiffness: R,
    horizon: R,
    /// The force of evasion for each second within the horizon.
    alarm: R,
}

impl<R: Real> Strengths<R> {
    fn new(repulsion: &Repulsion) -> Self {
        let [margin, horizon] =
            [repulsion.margin, repulsion.horizon].map(|it| R::from(it.max(Fix::from_bits(1))));
        let foresees = repulsion.horizon > Fix::ZERO;
        Self {
            margin,
            stiffness: R::from(repulsion.separation) / margin,
            horizon,
            alarm: if foresees {
                R::from(repulsion.evasion) / horizon
            } else {
                R::ZERO
            },
        }
    }

    /// The force of separation at this gap, which is negative in an overlap.
    #[inline]
    fn push(&self, gap: R) -> R {
        self.stiffness * (self.margin - gap).at_least(R::ZERO)
    }

    /// The force of evasion so long before a collision.
    #[inline]
    fn urgency(&self, seconds: R) -> R {
        self.alarm * (self.horizon - seconds).at_least(R::ZERO)
    }
}
