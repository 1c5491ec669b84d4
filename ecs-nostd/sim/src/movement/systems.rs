//! Steering, and the step.

use core::marker::PhantomData;

use ecs_nostd::{
    Error, Has, Includes, Phase, Plugin, Query, Res, Resource, Schedule, ScheduleError, Schema,
    World,
};

use super::{Force, Mobility, Motion, Position, Purpose, Sight, Steering, Velocity, Waypoint};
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

/// A traveller that has not got on for so many seconds is in a jam.
const JAM_SECONDS: u8 = 3;
/// For how long one direction has the right of way in jams.
const TURN_SECONDS: u32 = 4;

/// Whether a traveller in a jam backs away from a waypoint that lies this way.
///
/// All that want to go one way back off together, so that those who face them can get through.
#[cold]
fn gives_way<R: Real>(way: Vec2<R>, clock: &Clock) -> bool {
    let turn = clock
        .now()
        .checked_div(clock.ticks_per_second())
        .unwrap_or(0)
        / TURN_SECONDS;
    // Three eighths of a turn at a time, so that opposite ways take turns on any axis.
    let direction = Vec2::from_turns(R::ratio(turn.wrapping_mul(3) % 8 * 2 + 1, 16));
    way.product(direction) < R::Product::default()
}

fn steer<N: Number>(mut agents: Query<Steered<N>>, clock: Res<Clock>) {
    // More would overshoot the wanted velocity within one step.
    let max_agility = <N::Real>::ratio(clock.ticks_per_second(), clock.step());
    for (steering, position, velocity, mobility, mut force) in &mut agents {
        let (mut max_speed, max_force) = (mobility.max_speed.real(), mobility.max_force.real());
        let agility = mobility.agility.real().at_most(max_agility);
        let (target, stops) = match *steering {
            Steering::Free => continue,
            Steering::Stand => (None, true),
            Steering::Seek(target) => (Some(target), false),
            Steering::Arrive(target) => (Some(target), true),
            Steering::Follow(Waypoint {
                point,
                purpose,
                sight,
                stalled,
                ..
            }) => match purpose {
                Purpose::Join | Purpose::Rejoin => (None, true),
                // It coasts for the frame that it takes to find a point that it can see.
                _ if sight == Sight::Hidden => continue,
                Purpose::Pass | Purpose::Finish
                    if stalled >= JAM_SECONDS
                        && gives_way(point.map(N::real) - position.vector(), &clock) =>
                {
                    max_speed = max_speed * const { fix(-0.25) }.into();
                    (Some(point), false)
                }
                Purpose::Pass | Purpose::Approach => (Some(point), false),
                Purpose::Wait | Purpose::Finish | Purpose::Settle => (Some(point), true),
            },
        };
        let wanted = target.and_then(|target| {
            let (way, zero) = (target.map(N::real) - position.vector(), <N::Real>::ZERO);
            let (distance, mut speed) = (way.length(), max_speed);
            if stops {
                // A quarter of the agility damps it critically, and half the force can stop it.
                let damped = distance * agility * const { fix(0.25) }.into();
                let stoppable = Real::product([max_force, zero], [distance, zero]);
                speed = speed.at_most(damped);
                if stoppable < speed.squared() {
                    speed = Real::root(stoppable);
                }
            }
            (distance > zero).then(|| way.scale(speed, distance))
        });
        let missing = wanted.unwrap_or(Vector::<N>::ZERO) - velocity.vector();
        *force = Force::new(force.vector() + (missing * agility).at_most(max_force));
    }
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
    for (mut position, mut velocity, mut force, mobility) in &mut agents {
        if *force == Force::ZERO && *velocity == Velocity::ZERO {
            continue;
        }
        let limit = |limit: N| limit.real().at_least(Real::ZERO);
        let push = force.vector().at_most(limit(mobility.max_force));
        let gain = push.map(|push| push.during(time, dithers[0]));
        let mut max_speed = limit(mobility.max_speed);
        if N::COARSENESS > Fix::ZERO {
            // At its top speed, an agent's velocity alternates between the values on either side of
            // that. To cut off the greater one would slow it down.
            let step = <N::Real>::from(N::COARSENESS);
            if push.squared() <= ((step + step) * mobility.agility.real()).squared() {
                max_speed = max_speed + step * const { fix(0.5) }.into();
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
    }
}
