//! Which way agents face.

use core::marker::PhantomData;

use ecs_nostd::query::InSchema;
use ecs_nostd::{
    Component, Entity, Error, Has, Includes, MapEntities, Plugin, Query, Res, Resource, Schedule,
    ScheduleError, Schema, World,
};

use super::{Motion, Position, Velocity};
use crate::detail::{ByLevel, EveryFrame, Pace};
use crate::math::{Fix, Number, Point, Real, Vec2, Vector};
use crate::template::Trait;
use crate::{Clock, phase};

/// What an agent turns towards.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[cfg_attr(feature = "snapshot", derive(Serialize, Deserialize, crate::Reflect))]
#[non_exhaustive]
pub enum Gaze {
    /// The way that it moves.
    #[default]
    Ahead,
    /// A point.
    Point(Point),
    /// An entity, for as long as that has a [`Position`].
    Entity(Entity),
}

impl MapEntities for Gaze {
    fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
        if let Self::Entity(entity) = self {
            *entity = map(*entity);
        }
    }
}

/// Which way an agent faces. It does not limit how that moves.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(clone)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[cfg_attr(feature = "snapshot", derive(Serialize, Deserialize, crate::Reflect))]
#[cfg_attr(feature = "snapshot", serde(bound = ""))]
pub struct Heading<N: Number> {
    /// A unit vector.
    pub direction: Vector<N>,
    /// What it turns towards.
    #[entities]
    pub gaze: Gaze,
}

impl<N: Number> Default for Heading<N> {
    fn default() -> Self {
        Self {
            direction: Vec2::X,
            gaze: Gaze::Ahead,
        }
    }
}

/// The trait of what has a [`Heading`].
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Faces<N>(PhantomData<N>);

impl<N> Faces<N> {
    /// Along the first axis, until an initialiser says otherwise.
    pub const fn new() -> Self {
        Self(PhantomData)
    }
}

impl<N: Number> Trait for Faces<N> {
    type Components = (Heading<N>,);
    type Shared = ();
    type Requires = (Position<N>,);

    fn build(&self) -> (Self::Components, ()) {
        ((Heading::default(),), ())
    }
}

/// The plugin that turns agents towards their [`Gaze`]. Its system is `turn`.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Turning<N, P = EveryFrame> {
    rate: Fix,
    min_speed: Fix,
    number: PhantomData<(N, P)>,
}

impl<N> Turning<N> {
    /// They turn by at most `radians_per_second`, and an eighth of a turn in a frame. One that looks
    /// ahead keeps its heading below `min_speed`, so that a nudge does not spin it.
    pub const fn new(radians_per_second: Fix, min_speed: Fix) -> Self {
        Self {
            rate: radians_per_second,
            min_speed,
            number: PhantomData,
        }
    }

    /// Has each agent turn only when it is [`Due`](crate::detail::Due), and then for all the time since
    /// its last turn.
    pub const fn paced(self) -> Turning<N, ByLevel> {
        Turning {
            rate: self.rate,
            min_speed: self.min_speed,
            number: PhantomData,
        }
    }
}

type Turned<'a, N> = (&'a mut Heading<N>, &'a Position<N>, Option<&'a Velocity<N>>);

impl<N: Number, P: Pace> Turning<N, P> {
    fn turn(
        &self,
        mut agents: Query<(Turned<N>, P::Data), P::Filter>,
        places: &Query<&Position<N>>,
        clock: &Clock,
    ) {
        let rate = <N::Real>::from(self.rate);
        let step = clock.step_seconds::<N::Real>() * rate;
        let min_speed = <N::Real>::from(self.min_speed).squared();
        agents.for_each(|((heading, position, velocity), pace)| {
            let wanted = match heading.gaze {
                Gaze::Ahead => velocity
                    .map(|velocity| velocity.vector())
                    .filter(|way| way.squared() > min_speed),
                Gaze::Point(point) => Some(point.cast() - position.vector()),
                Gaze::Entity(other) => places
                    .lookup()
                    .get(other)
                    .ok()
                    .map(|other| other.vector() - position.vector()),
            };
            let wanted = wanted.filter(|&way| !is_along(heading.direction, way));
            if let Some(wanted) = wanted.and_then(|way| way.with_length(Real::ONE)) {
                let step = match P::skipped(pace, clock) {
                    skipped @ 1.. => {
                        step + <N::Real>::ratio(skipped, clock.ticks_per_second()) * rate
                    }
                    _ => step,
                };
                heading.direction = turned(heading.direction, wanted, step.at_most(Real::ONE));
            }
        });
    }
}

/// Whether `way` is within a quarter of a degree of a unit vector, which is quicker to tell than to turn.
#[inline]
fn is_along<R: Real>(direction: Vec2<R>, way: Vec2<R>) -> bool {
    direction.right().dot(way).abs() * const { Fix::from_int(256) }.into() < direction.dot(way)
}

/// From one unit vector towards another, by an angle whose tangent is at most `step`.
#[inline]
fn turned<R: Real>(from: Vec2<R>, to: Vec2<R>, step: R) -> Vec2<R> {
    let (ahead, aside) = (from.dot(to), from.right().dot(to));
    if aside.abs() <= ahead * step && ahead >= R::ZERO {
        return to;
    }
    let step = if aside < R::ZERO { -step } else { step };
    (from + from.right() * step)
        .with_length(R::ONE)
        .unwrap_or(to)
}

impl<N: Number, S, E: From<Error> + 'static, P: Pace> Plugin<S, E> for Turning<N, P>
where
    P::Data: InSchema<S>,
    P::Filter: InSchema<S>,
    S: Schema + Has<Position<N>> + Includes<Motion<N>> + Has<Heading<N>> + Has<Resource<Clock>>,
{
    fn install(self, _: &mut World<S>, schedule: &mut Schedule<S, E>) -> Result<(), ScheduleError> {
        let turn = move |agents: Query<(Turned<N>, P::Data), P::Filter>,
                         places: Query<&Position<N>>,
                         clock: Res<Clock>| self.turn(agents, &places, &clock);
        schedule.add("turn", turn)?.in_phase(&phase::SETTLE);
        Ok(())
    }
}
