//! The grid of bodies.

use core::ops::Deref;

use ecs_nostd::{Entity, Query, Without};

use super::Body;
use crate::Error;
use crate::math::{Fix, Number, Real, Rect, Vector, fix};
use crate::movement::{Position, Velocity};
use crate::spatial::{Bounded, Grid};

/// An entity with a [`Body`], as it was at the start of the frame.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Neighbour<N: Number> {
    /// Its handle.
    pub entity: Entity,
    /// Where it is.
    pub position: Position<N>,
    /// How it moves.
    pub velocity: Velocity<N>,
    /// That of its body.
    pub radius: N,
}

impl<N: Number> Neighbour<N> {
    /// From its fields.
    pub const fn new(
        entity: Entity,
        position: Position<N>,
        velocity: Velocity<N>,
        radius: N,
    ) -> Self {
        Self {
            entity,
            position,
            velocity,
            radius,
        }
    }
}

impl<N: Number> Bounded for Neighbour<N> {
    type Real = N::Real;

    #[inline]
    fn bounds(&self) -> Rect<N::Real> {
        Rect::at(self.position.vector())
    }

    #[inline]
    fn squared_gap(&self, other: &Self) -> <N::Real as Real>::Product {
        self.squared_distance(other.position.vector())
    }

    #[inline]
    fn squared_distance(&self, point: Vector<N>) -> <N::Real as Real>::Product {
        (self.position.vector() - point).squared()
    }
}

/// The resource with the centres of up to `AGENTS` bodies. Your systems can ask it too, as the [`Grid`]
/// that it dereferences to.
#[derive(Clone)]
pub struct Neighbours<N: Number, const AGENTS: usize> {
    grid: Grid<Neighbour<N>, AGENTS>,
    /// The greatest radius among them.
    pub(super) max_radius: N::Real,
}

opaque_format!([N: Number, const AGENTS: usize] Neighbours<N, AGENTS>, "Neighbours");

impl<N: Number, const AGENTS: usize> Deref for Neighbours<N, AGENTS> {
    type Target = Grid<Neighbour<N>, AGENTS>;

    #[inline]
    fn deref(&self) -> &Self::Target {
        &self.grid
    }
}

pub(super) type Movers<'w, 'a, N> =
    Query<'w, (Entity, &'a Position<N>, &'a Body<N>, &'a Velocity<N>)>;
pub(super) type Obstacles<'w, 'a, N> =
    Query<'w, (Entity, &'a Position<N>, &'a Body<N>), Without<Velocity<N>>>;

impl<N: Number, const AGENTS: usize> Neighbours<N, AGENTS> {
    pub(super) fn new(range: Fix) -> Self {
        Self {
            grid: Grid::new(range.into()),
            max_radius: Real::ZERO,
        }
    }

    /// Fills the grid, for queries of up to `range`.
    pub(super) fn sense(
        &mut self,
        movers: &Movers<N>,
        obstacles: &Obstacles<N>,
        range: Fix,
    ) -> Result<(), Error> {
        let mut max_radius = <N::Real>::ZERO;
        let mut note = |entity, position: &Position<N>, body: &Body<N>, velocity| {
            max_radius = max_radius.at_least(body.radius.real());
            Neighbour::new(entity, *position, velocity, body.radius)
        };
        self.grid.clear();
        let still = obstacles
            .iter()
            .map(|(entity, at, body)| note(entity, &at, body, Velocity::ZERO));
        let result = self.grid.gather_points(still);
        let moving = movers
            .iter()
            .map(|(entity, at, body, velocity)| note(entity, &at, body, *velocity));
        let result = self.grid.gather_points(moving).and(result);
        // Wide cells are the quickest to search, unless a crowd can pack many bodies into one.
        let cell = (max_radius.to_fix() * const { fix(10.0) }).min(range + range);
        self.grid
            .index_points(cell.max(range * const { fix(0.5) }).into());
        self.max_radius = max_radius;
        result
    }
}
