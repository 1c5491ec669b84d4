//! Steering, and the step.

use core::marker::PhantomData;

use ecs_kernels::{fill, integrate, limit_speed};
use ecs_nostd::{
    Error, Has, Includes, Phase, Plugin, Query, Res, Resource, Schedule, ScheduleError, Schema,
    World,
};

use super::{Force, Mobility, Motion, Position, Steering, Velocity};
use crate::math::{Number, Real, Vec2, Vector, fix};
use crate::{Clock, phase};

/// The plugin that steers and moves agents. Its systems are `steer` and `move`.
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Movement<N>(PhantomData<N>);

impl<N> Movement<N> {
    /// It has no settings: each agent has its [`Mobility`].
    pub const fn new() -> Self {
        Self(PhantomData)
    }
}

impl<N: Number, S, E: From<Error> + 'static> Plugin<S, E> for Movement<N>
where
    S: Schema + Has<Position<N>> + Includes<Motion<N>> + Has<Resource<Clock>>,
{
    fn install(self, _: &mut World<S>, schedule: &mut Schedule<S, E>) -> Result<(), ScheduleError> {
        schedule.add("steer", steer::<N>)?.in_phase(&phase::STEER);
        schedule.add("move", step::<N>)?.in_phase(&Phase::PHYSICS);
        Ok(())
    }
}

type Steered<'a, N> = (
    &'a Steering<N>,
    &'a Position<N>,
    &'a Velocity<N>,
    &'a Mobility<N>,
    &'a mut Force<N>,
);

fn steer<N: Number>(mut agents: Query<Steered<N>>, clock: Res<Clock>) {
    // More would overshoot the wanted velocity within one step.
    let max_agility = <N::Real>::ratio(clock.ticks_per_second(), clock.step());
    agents.for_each(|(steering, position, velocity, mobility, mut force)| {
        let (max_speed, max_force) = (mobility.max_speed.real(), mobility.max_force.real());
        let agility = mobility.agility.real().at_most(max_agility);
        let way = |target: Vec2<N>| target.map(N::real) - position.vector();
        let wanted = match *steering {
            Steering::Free => return,
            Steering::Stand => None,
            Steering::Seek(target) => way(target).with_length(max_speed),
            Steering::Arrive(target) => {
                let distance = way(target).length();
                // A quarter of the agility damps it critically, and half the force can stop it.
                let damped = distance * agility * const { fix(0.25) }.into();
                let zero = <N::Real>::ZERO;
                let stoppable = <N::Real>::root(Real::product([max_force, zero], [distance, zero]));
                let speed = max_speed.at_most(damped).at_most(stoppable);
                (distance > zero).then(|| way(target).scale(speed, distance))
            }
        };
        let missing = wanted.unwrap_or(Vector::<N>::ZERO) - velocity.vector();
        *force = Force::new(force.vector() + (missing * agility).at_most(max_force));
    });
}

type Moved<'a, N> = (
    &'a mut Position<N>,
    &'a mut Velocity<N>,
    &'a mut Force<N>,
    &'a Mobility<N>,
);

fn step<N: Number>(mut agents: Query<Moved<N>>, clock: Res<Clock>) -> Result<(), Error> {
    let seconds = N::share(clock.step(), clock.ticks_per_second());
    for mut chunk in agents.chunks() {
        let (mask, (position, velocity, force, mobility)) = chunk.columns();
        limit_speed([force.x, force.y], mobility.max_force, mask)?;
        integrate(velocity.x, force.x, seconds, mask)?;
        integrate(velocity.y, force.y, seconds, mask)?;
        limit_speed([velocity.x, velocity.y], mobility.max_speed, mask)?;
        integrate(position.x, velocity.x, seconds, mask)?;
        integrate(position.y, velocity.y, seconds, mask)?;
        fill(force.x, N::ZERO, mask)?;
        fill(force.y, N::ZERO, mask)?;
    }
    Ok(())
}
