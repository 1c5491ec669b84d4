//! Agents among agents.

use core::marker::PhantomData;

use ecs_nostd::{
    Entity, Has, Includes, Plugin, Query, Res, ResMut, Resource, Schedule, ScheduleError, Schema,
    With, World,
};

use super::{Body, Repulsion, Strengths};
use crate::math::{Fix, Number, Real, Rect, Vec2, Vector, fix};
use crate::movement::{Force, Motion, Position, Velocity};
use crate::spatial::{Bounded, Grid};
use crate::{Error, Failure, phase};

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

/// The resource with the centres of up to `AGENTS` bodies. Your systems can ask it too.
pub type Neighbours<N, const AGENTS: usize> = Grid<Neighbour<N>, AGENTS>;

/// The plugin that steers agents with a [`Body`] clear of each other. Its systems are `neighbours`
/// and `avoid`.
///
/// Bodies beyond `AGENTS` are left out, and `neighbours` reports that.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Avoidance<N, const AGENTS: usize> {
    range: Fix,
    repulsion: Repulsion,
    number: PhantomData<N>,
}

impl<N, const AGENTS: usize> Avoidance<N, AGENTS> {
    /// An agent heeds those whose centres are within `range` of its own. That should be at least the
    /// largest diameter and the margin.
    pub const fn new(range: Fix, repulsion: Repulsion) -> Self {
        Self {
            range,
            repulsion,
            number: PhantomData,
        }
    }
}

type Sensed<'a, N> = (
    Entity,
    &'a Position<N>,
    Option<&'a Velocity<N>>,
    &'a Body<N>,
);

type Movers<'w, 'a, N> = Query<'w, &'a mut Force<N>, With<Velocity<N>>>;

fn sense<N: Number, const AGENTS: usize>(
    mut bodies: Query<Sensed<N>>,
    mut grid: ResMut<Neighbours<N, AGENTS>>,
) -> Result<(), Error> {
    let (grid, mut result) = (&mut *grid, Ok(()));
    grid.clear();
    bodies.for_each(|(entity, position, velocity, body)| {
        let velocity = velocity.map_or(Velocity::ZERO, |velocity| *velocity);
        if let Err(error) = grid.insert(Neighbour {
            entity,
            position: *position,
            velocity,
            radius: body.radius,
        }) {
            result = Err(error);
        }
    });
    result
}

/// The force that `other` puts on `own`, and the opposite of that on `other`.
#[inline]
fn repel<N: Number>(
    own: &Neighbour<N>,
    other: &Neighbour<N>,
    strengths: &Strengths<N::Real>,
) -> Vector<N> {
    let zero = <N::Real>::ZERO;
    let (offset, touching) = (
        other.position.vector() - own.position.vector(),
        own.radius.real() + other.radius.real(),
    );
    let clear = touching + strengths.margin;
    let mut force = Vec2::ZERO;
    if offset.squared() < clear.squared() {
        let distance = offset.length();
        let push = strengths.push(distance - touching);
        force = if distance > zero {
            -offset.scale(push, distance)
        } else {
            Vec2::new(-push, zero)
        };
    }

    let closing = own.velocity.vector() - other.velocity.vector();
    if offset.product(closing) <= Default::default() {
        return force;
    }
    let speed = closing.length();
    let direction = closing.scale(Real::ONE, speed);
    let (ahead, beside) = (offset.dot(direction), offset.dot(direction.right()));
    if beside.abs() < clear && ahead < speed * strengths.horizon {
        let strength = strengths
            .urgency(ahead / speed)
            .scale(clear - beside.abs(), clear);
        // Head on, each keeps to its right.
        let is_to_left = beside > touching * const { fix(0.125) }.into();
        force = force + direction.right() * if is_to_left { -strength } else { strength };
    }
    force
}

impl<N: Number, const AGENTS: usize> Avoidance<N, AGENTS> {
    fn avoid(&self, mut agents: Movers<N>, grid: &Neighbours<N, AGENTS>) {
        let (strengths, range) = (Strengths::new(&self.repulsion), self.range.into());
        grid.pairs(range, |first, second| {
            let push = repel(first, second, &strengths);
            if push != Vec2::ZERO {
                for (neighbour, push) in [(first, push), (second, -push)] {
                    if let Ok(mut force) = agents.get_mut(neighbour.entity) {
                        *force = Force::new(force.vector() + push);
                    }
                }
            }
        });
    }
}

impl<N: Number, S, E: Failure, const AGENTS: usize> Plugin<S, E> for Avoidance<N, AGENTS>
where
    S: Schema
        + Has<Position<N>>
        + Includes<Motion<N>>
        + Has<Body<N>>
        + Has<Resource<Neighbours<N, AGENTS>>>,
{
    fn install(
        self,
        world: &mut World<S>,
        schedule: &mut Schedule<S, E>,
    ) -> Result<(), ScheduleError> {
        let avoid =
            move |agents: Movers<N>, grid: Res<Neighbours<N, AGENTS>>| self.avoid(agents, &grid);
        schedule
            .add("neighbours", sense::<N, AGENTS>)?
            .in_phase(&phase::SENSE);
        schedule.add("avoid", avoid)?.in_phase(&phase::STEER);
        world.insert_resource(Neighbours::<N, AGENTS>::new(
            (self.range + self.range).into(),
        ));
        Ok(())
    }
}
