//! Transforms in the plane.

use core::marker::PhantomData;

use ecs_nostd::{Component, Error, Has, Plugin, Query, Schedule, ScheduleError, Schema, World};

use super::Transform;
use crate::math::{Number, Real, Vec2};
use crate::movement::{Heading, Position};
use crate::phase;

/// Scales, then turns, then shifts.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(clone)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[cfg_attr(feature = "snapshot", derive(Serialize, Deserialize, crate::Reflect))]
#[cfg_attr(feature = "snapshot", serde(bound = ""))]
pub struct Transform2<R: Real> {
    /// The shift.
    pub translation: Vec2<R>,
    /// The unit vector that the first axis is turned to: see [`Vec2::from_turns`].
    pub rotation: Vec2<R>,
    /// The factor.
    pub scale: R,
}

impl<R: Real> Transform2<R> {
    /// Only shifts.
    pub const fn at(translation: Vec2<R>) -> Self {
        Self {
            translation,
            rotation: Vec2::X,
            scale: R::ONE,
        }
    }

    /// Where `point` ends up.
    pub fn apply(&self, point: Vec2<R>) -> Vec2<R> {
        (point * self.scale).rotated(self.rotation) + self.translation
    }
}

impl<R: Real> Transform for Transform2<R> {
    const SYSTEM: &'static str = "propagate 2D";

    fn then(&self, child: &Self) -> Self {
        Self {
            translation: self.apply(child.translation),
            rotation: child.rotation.rotated(self.rotation),
            scale: self.scale * child.scale,
        }
    }
}

/// The plugin that gives an agent's [`Transform2`] its [`Position`] and any [`Heading`], so that its
/// children move with it. Its system is `follow agents`.
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Following<N>(PhantomData<N>);

impl<N> Following<N> {
    /// It has no settings.
    pub const fn new() -> Self {
        Self(PhantomData)
    }
}

type Agent<'a, N> = (
    &'a mut Transform2<<N as Number>::Real>,
    &'a Position<N>,
    Option<&'a Heading<N>>,
);

fn follow<N: Number>(mut agents: Query<Agent<N>>) {
    agents.for_each(|(transform, position, heading)| {
        transform.translation = position.vector();
        transform.rotation = heading.map_or(transform.rotation, |heading| heading.direction);
    });
}

impl<N: Number, S, E: From<Error> + 'static> Plugin<S, E> for Following<N>
where
    S: Schema + Has<Transform2<N::Real>> + Has<Position<N>> + Has<Heading<N>>,
{
    fn install(self, _: &mut World<S>, schedule: &mut Schedule<S, E>) -> Result<(), ScheduleError> {
        schedule
            .add("follow agents", follow::<N>)?
            .in_phase(&phase::ATTACH);
        Ok(())
    }
}
