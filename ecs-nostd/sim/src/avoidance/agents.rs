//! Agents steering clear of agents.

use core::marker::PhantomData;

use ecs_nostd::query::InSchema;
use ecs_nostd::{
    Entity, Has, Includes, Plugin, Query, Res, ResMut, Resource, Schedule, ScheduleError, Schema,
    World,
};

use super::neighbours::{Movers, Obstacles};
use super::{Body, Neighbour, Neighbours, Repulsion, Strengths, contacts, remember_positions};
use crate::detail::{ByLevel, EveryFrame, Pace};
use crate::least::Least;
use crate::math::{Fix, Number, Real, Vec2, Vector, fix};
use crate::movement::{Force, Mobility, Motion, Position, Velocity};
use crate::{Clock, Failure, phase};

/// How many of its nearest neighbours an agent steers clear of.
pub const HEEDED: usize = 6;
/// The most neighbours among which it seeks those. Only a dense heap of bodies has more.
const MAX_SEEN: usize = 64;

/// The plugin that keeps agents with a [`Body`] off each other. Its systems are `neighbours`, `avoid`,
/// `before step`, `contacts` and `contacts at walls`.
///
/// Each agent steers clear of its [`HEEDED`] nearest neighbours. Whatever the forces, a step that would
/// take it into another body slides along that or stops, so bodies overlap by a tenth of a radius at
/// most. Those that are put into each other get no deeper, and are pushed apart.
///
/// Bodies beyond `AGENTS` are not avoided by the others, and `neighbours` reports that.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Avoidance<N, const AGENTS: usize, P = EveryFrame> {
    range: Fix,
    repulsion: Repulsion,
    number: PhantomData<(N, P)>,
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

    /// Has each agent steer only when it is [`Due`](crate::detail::Due), and then for all the time
    /// since its last turn. Bodies still stop each other in every frame.
    pub const fn paced(self) -> Avoidance<N, AGENTS, ByLevel> {
        Avoidance {
            range: self.range,
            repulsion: self.repulsion,
            number: PhantomData,
        }
    }
}

type Steered<'a, N> = (
    Entity,
    &'a Position<N>,
    &'a Body<N>,
    &'a Mobility<N>,
    &'a mut Velocity<N>,
    &'a mut Force<N>,
);

/// Which way an entity leaves another that is in the very same spot.
#[cold]
fn parting<R: Real>(own: Entity, other: Entity) -> Vec2<R> {
    let turns =
        (own.index() ^ other.index()).wrapping_mul(0x9e37_79b9) >> (u32::BITS - Fix::FRACTION_BITS);
    let direction = Vec2::from_turns(Fix::from_bits(turns as i32).into());
    if own.index() < other.index() {
        direction
    } else {
        -direction
    }
}

/// The force that `other` puts on `own`.
#[inline]
fn repel<N: Number>(
    own: &Neighbour<N>,
    other: &Neighbour<N>,
    strengths: &Strengths<N::Real>,
) -> Vector<N> {
    let (offset, touching) = (
        other.position.vector() - own.position.vector(),
        own.radius.real() + other.radius.real(),
    );
    let clear = touching + strengths.margin;
    let mut force = Vec2::ZERO;
    if offset.squared() < clear.squared() {
        let distance = offset.length();
        let push = strengths.push(distance - touching);
        force = if distance > Real::ZERO {
            -offset.scale(push, distance)
        } else {
            parting::<N::Real>(own.entity, other.entity) * push
        };
    }

    let closing = own.velocity.vector() - other.velocity.vector();
    // It must be closing, and fast enough that they are level within the horizon.
    let approach = offset.product(closing);
    if approach <= Default::default() || approach >= closing.product(closing * strengths.horizon) {
        return force;
    }
    let speed = closing.length();
    let direction = closing.scale(Real::ONE, speed);
    let beside = offset.dot(direction.right());
    if beside.abs() < clear {
        let strength = strengths
            .urgency(offset.dot(direction) / speed)
            .scale(clear - beside.abs(), clear);
        // Head on, each keeps to its right.
        let is_to_left = beside > touching * const { fix(0.125) }.into();
        force = force + direction.right() * if is_to_left { -strength } else { strength };
    }
    force
}

/// The force that its nearest neighbours within `range` put on `own`.
#[inline(never)]
fn force_on<N: Number, const AGENTS: usize>(
    own: &Neighbour<N>,
    grid: &Neighbours<N, AGENTS>,
    range: N::Real,
    strengths: &Strengths<N::Real>,
) -> Vector<N> {
    let (mut nearest, mut seen) = (Least::<_, _, HEEDED>::new(), 0);
    grid.near(own.position.vector(), range, |other, square, limit| {
        if other.entity.index() == own.entity.index() {
            return Some(limit);
        }
        nearest.offer(square, other);
        // Those whose centres are inside it are as near as any, so a few of them are enough.
        seen += if square <= own.radius.real().squared() {
            MAX_SEEN / 8
        } else {
            1
        };
        (seen < MAX_SEEN).then(|| nearest.bar().unwrap_or(limit))
    });
    let forces = nearest
        .as_slice()
        .iter()
        .map(|(_, other)| repel(own, other, strengths));
    forces.fold(Vec2::ZERO, |sum, force| sum + force)
}

impl<N: Number, const AGENTS: usize, P: Pace> Avoidance<N, AGENTS, P> {
    fn avoid(
        &self,
        mut agents: Query<(Steered<N>, P::Data), P::Filter>,
        grid: &Neighbours<N, AGENTS>,
        clock: &Clock,
    ) {
        let (strengths, range) = (Strengths::new(&self.repulsion), self.range.into());
        agents.for_each(
            |((entity, position, body, mobility, mut velocity, mut force), pace)| {
                let own = Neighbour::new(entity, *position, *velocity, body.radius);
                let push = force_on(&own, grid, range, &strengths);
                if push == Vec2::ZERO {
                    return;
                }
                *force = Force::new(force.vector() + push);
                if let skipped @ 1.. = P::skipped(pace, clock) {
                    // It makes up for the frames that it has sat out, but not so much that it reels.
                    let seconds = <N::Real>::ratio(skipped, clock.ticks_per_second().max(1));
                    let most = mobility.max_speed.real() * const { fix(0.5) }.into();
                    let change = push.at_most(mobility.max_force.real()) * seconds;
                    *velocity = Velocity::new(velocity.vector() + change.at_most(most));
                }
            },
        );
    }
}

impl<N: Number, S, E: Failure, const AGENTS: usize, P: Pace> Plugin<S, E>
    for Avoidance<N, AGENTS, P>
where
    P::Data: InSchema<S>,
    P::Filter: InSchema<S>,
    S: Schema
        + Has<Position<N>>
        + Includes<Motion<N>>
        + Has<Body<N>>
        + Has<Resource<Clock>>
        + Has<Resource<Neighbours<N, AGENTS>>>,
{
    fn install(
        self,
        world: &mut World<S>,
        schedule: &mut Schedule<S, E>,
    ) -> Result<(), ScheduleError> {
        let range = self.range;
        let sense = move |movers: Movers<N>,
                          obstacles: Obstacles<N>,
                          mut grid: ResMut<Neighbours<N, AGENTS>>| {
            grid.sense(&movers, &obstacles, range)
        };
        let avoid = move |agents: Query<(Steered<N>, P::Data), P::Filter>,
                          grid: Res<Neighbours<N, AGENTS>>,
                          clock: Option<Res<Clock>>| {
            self.avoid(
                agents,
                &grid,
                clock.as_deref().unwrap_or(&const { Clock::new(1, 0) }),
            )
        };
        schedule.add("neighbours", sense)?.in_phase(&phase::SENSE);
        schedule.add("avoid", avoid)?.in_phase(&phase::STEER);
        remember_positions::<N, S, E>(schedule)?;
        schedule
            .add("contacts", contacts::slide::<N, AGENTS>)?
            .in_phase(&phase::CONTACT);
        schedule
            .add("contacts at walls", contacts::hold_back::<N, AGENTS>)?
            .in_phase(&phase::RECHECK);
        world.insert_resource(Neighbours::<N, AGENTS>::new(range));
        Ok(())
    }
}
