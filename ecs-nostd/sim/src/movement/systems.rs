//! Steering, and the step.

use core::marker::PhantomData;

use ecs_nostd::{
    Error, Has, Includes, Phase, Plugin, Query, Res, Resource, Schedule, ScheduleError, Schema,
    World,
};

use super::{Force, Mobility, Motion, Position, Steering, Velocity};
use crate::math::{Fix, Number, Real, Vec2, Vector, fix};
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

fn step<N: Number>(mut agents: Query<Moved<N>>, clock: Res<Clock>) {
    // A `Fix` of seconds would be too coarse for a short step.
    let spare = clock.step().leading_zeros().min(8);
    let time = <N::Real>::ratio(
        clock.step() << spare,
        clock.ticks_per_second() >> (8 - spare),
    );
    // The multiples of an irrational number are spread evenly over any run of frames. These are the
    // fractions of the roots of 2, 3 and 7, and of the golden ratio, so that no two keep in step.
    let dithers = [0x6a09_e667, 0xbb67_ae85, 0xa54f_f53a, 0x9e37_79b9_u32]
        .map(|fraction| fraction.wrapping_mul(clock.frame()));
    agents.for_each(|(mut position, mut velocity, mut force, mobility)| {
        let limit = |limit: N| limit.real().at_least(Real::ZERO);
        let push = force.vector().at_most(limit(mobility.max_force));
        let gain = push.map(|push| push.during(time, dithers[0]));
        let mut max_speed = limit(mobility.max_speed);
        if N::COARSENESS > Fix::ZERO {
            // At its top speed, an agent's velocity alternates between the values on either side of
            // that. To cut off the greater one would slow it down.
            let step = <N::Real>::from(N::COARSENESS);
            if push.squared() <= ((step + step) * mobility.agility.real()).squared() {
                max_speed = max_speed + step;
            }
        }
        let motion = (velocity.vector() + gain).at_most(max_speed);
        let Vec2 { x, y } = motion.map(|speed| N::ZERO.plus(speed, dithers[1]));
        let way = motion.map(|speed| speed.during(time, dithers[2]));
        (*velocity, *force) = (Velocity { x, y }, Force::ZERO);
        *position = Position {
            x: position.x.plus(way.x, dithers[3]),
            y: position.y.plus(way.y, dithers[3]),
        };
    });
}
