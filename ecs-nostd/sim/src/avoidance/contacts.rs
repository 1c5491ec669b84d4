//! Keeping bodies out of each other.
//!
//! In a step, an agent may close at most half of the gap to each neighbour, as that was at the start of
//! the frame. Two agents that both keep to this cannot meet, however many others press on them, so one
//! pass is enough.

use ecs_nostd::{Entity, Fields, Query, QueryData, Res, With};

use super::{Body, Clearing, Neighbours};
use crate::least::Least;
use crate::math::{Fix, Number, Real, Vec2, Vector, fix};
use crate::movement::{Position, Velocity};

/// The most neighbours that a step slides along. It stops short of any that are farther.
const MAX_CONTACTS: usize = 8;
/// The part of the sum of two radii by which a step may overlap them. Without this play, rounding
/// would stop an agent that slides along another.
const PLAY: Fix = fix(0.02);
/// The part of what a contact takes from a step that goes to the right instead.
const SWERVE: Fix = fix(0.25);
const HALF: Fix = fix(0.5);

/// A neighbour that a step could reach.
#[derive(Clone, Copy)]
struct Contact<R> {
    /// The unit vector towards it.
    normal: Vec2<R>,
    /// How far the agent may go that way before they touch. It is negative if it should back off.
    room: R,
    /// How far it may go at the very most, which is never negative.
    limit: R,
}

type Contacts<R> = Least<R, Contact<R>, MAX_CONTACTS>;

type Stepped<'a, N> = (Entity, &'a Body<N>, Fields<&'a mut Position<N>>);
type Velocities<'w, 'a, N> = Query<'w, &'a mut Velocity<N>>;

/// Adds the contact with a neighbour at `offset`, unless the two are in the very same spot.
#[inline(never)]
fn add_contact<R: Real>(contacts: &mut Contacts<R>, offset: Vec2<R>, touching: R) {
    let distance = offset.length();
    if distance > R::ZERO {
        let (room, play) = ((distance - touching) * HALF.into(), touching * PLAY.into());
        let contact = Contact {
            normal: offset.scale(R::ONE, distance),
            room: room.at_least(-play),
            limit: (room + play * HALF.into()).at_least(R::ZERO),
        };
        contacts.offer(room, contact);
    }
}

/// What is left of `step` among the contacts. If it `may_turn`, it slides along them.
#[inline(never)]
fn allowed<R: Real>(mut step: Vec2<R>, contacts: &Contacts<R>, may_turn: bool) -> Vec2<R> {
    let all = || contacts.as_slice().iter().map(|(_, contact)| contact);
    if all().all(|contact| step.dot(contact.normal) <= contact.room) && contacts.bar().is_none() {
        return step;
    }
    if may_turn {
        let square = step.squared();
        // Each gives way a little to its right, so that two that meet head on do not just stand.
        if let Some(nearest) = all().next() {
            let excess = (step.dot(nearest.normal) - nearest.room).at_least(R::ZERO);
            step = step + nearest.normal.right() * (excess * SWERVE.into());
        }
        // The nearest comes last, and a second round settles a step between two.
        for contact in all().rev().chain(all().rev()) {
            let excess = step.dot(contact.normal) - contact.room;
            step = step - contact.normal * excess.at_least(R::ZERO);
        }
        // No neighbour was sought that a longer step could reach.
        if step.squared() > square {
            step = step.at_most(R::root(square));
        }
    }
    for contact in all() {
        let advance = step.dot(contact.normal);
        if advance > contact.limit {
            step = step.scale(contact.limit, advance);
        }
    }
    match contacts.as_slice().last() {
        Some((_, farthest)) if contacts.bar().is_some() => {
            step.at_most(farthest.limit.at_least(farthest.room.abs()))
        }
        _ => step,
    }
}

/// Takes from a velocity what the contacts have taken from its step.
#[inline(never)]
fn brake<N: Number>(
    velocities: &mut Velocities<N>,
    entity: Entity,
    step: Vector<N>,
    left: Vector<N>,
) {
    if let Ok(mut velocity) = velocities.get_mut(entity) {
        let motion = velocity.vector();
        // The two point the same way, so their longer fields are in the ratio of their lengths.
        let [speed, length] = [motion, step].map(|it| it.x.abs().at_least(it.y.abs()));
        let kept = left.scale(speed, length.at_least(Fix::from_bits(1).into()));
        *velocity = Velocity::new(kept);
    }
}

/// Whether another body may be in the way of a step. It is then within the step's length of touching
/// the agent at the end of that.
#[inline(always)]
fn may_touch<N: Number, const AGENTS: usize>(
    (entity, body, position): &<Stepped<N> as QueryData>::Item<'_>,
    grid: &Neighbours<N, AGENTS>,
) -> bool {
    let end = Vec2::new(position.x.real(), position.y.real());
    let step = end - body.before.map(N::real);
    let (stride, mut is_any) = (step.x.abs() + step.y.abs(), false);
    if stride > Real::ZERO {
        grid.near(
            end,
            body.radius.real() + grid.max_radius + stride,
            |other, _, limit| {
                is_any = other.entity.index() != entity.index();
                (!is_any).then_some(limit)
            },
        );
    }
    is_any
}

#[inline(never)]
fn constrain<N: Number, const AGENTS: usize>(
    (entity, body, position): <Stepped<N> as QueryData>::Item<'_>,
    velocities: &mut Velocities<N>,
    grid: &Neighbours<N, AGENTS>,
    may_turn: bool,
) {
    let (from, radius) = (body.before.map(N::real), body.radius.real());
    let step = Vec2::new(position.x.real(), position.y.real()) - from;
    let stride = step.x.abs() + step.y.abs();
    let (mut contacts, mut heaped) = (Contacts::new(), 0);
    grid.near(
        from,
        radius + grid.max_radius + stride + stride,
        |other, square, limit| {
            if other.entity.index() != entity.index() {
                add_contact(
                    &mut contacts,
                    other.position.vector() - from,
                    radius + other.radius.real(),
                );
                // Only in a heap that the agents were put into can many be this near.
                heaped += usize::from(square <= radius.squared());
            }
            (heaped < MAX_CONTACTS).then_some(limit)
        },
    );
    if !contacts.as_slice().is_empty()
        && let left = allowed(step, &contacts, may_turn)
        && left != step
    {
        Vec2 {
            x: *position.x,
            y: *position.y,
        } = (from + left).map(N::from_real);
        brake(velocities, entity, step, left);
    }
}

/// Slides each step along the bodies in its way.
pub(super) fn slide<N: Number, const AGENTS: usize>(
    mut agents: Query<Stepped<N>, With<Velocity<N>>>,
    mut velocities: Velocities<N>,
    grid: Res<Neighbours<N, AGENTS>>,
) {
    for agent in &mut agents {
        if may_touch(&agent, &grid) {
            constrain(agent, &mut velocities, &grid, true);
        }
    }
}

/// Shortens each step that a wall has turned into a body. To turn it again could cross the wall.
pub(super) fn hold_back<N: Number, const AGENTS: usize>(
    bodies: Query<(Entity, &Body<N>)>,
    mut agents: Query<Stepped<N>, With<Velocity<N>>>,
    mut velocities: Velocities<N>,
    grid: Res<Neighbours<N, AGENTS>>,
) {
    for (entity, _) in bodies
        .iter()
        .filter(|(_, body)| body.clearing == Clearing::SHIFTED)
    {
        if let Ok(agent) = agents.get_mut(entity) {
            constrain(agent, &mut velocities, &grid, false);
        }
    }
}
