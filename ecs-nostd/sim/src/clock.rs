//! The time of a simulation.

use ecs_nostd::{Has, Plugin, ResMut, Resource, Schedule, ScheduleError, Schema, Time, World};

use crate::math::Real;
use crate::phase;

/// The time of a simulation: a resource, and the plugin that advances it once in each run of the
/// schedule. It is part of the world, so a snapshot has it.
///
/// It counts the ticks of the schedule's clock. Delays must be shorter than 2³¹ of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[cfg_attr(feature = "snapshot", derive(Serialize, Deserialize, crate::Reflect))]
pub struct Clock {
    ticks_per_second: u32,
    max_step: u32,
    is_fixed: bool,
    now: u32,
    frame: u32,
    passed: u32,
}

impl Clock {
    /// Follows the schedule's time. After a stall, movement steps by no more than `max_step` ticks.
    pub const fn new(ticks_per_second: u32, max_step: u32) -> Self {
        Self {
            ticks_per_second,
            max_step,
            is_fixed: false,
            now: 0,
            frame: 0,
            passed: 0,
        }
    }

    /// Takes each run of the schedule as `step` ticks, so that results repeat exactly.
    pub const fn fixed(ticks_per_second: u32, step: u32) -> Self {
        Self {
            is_fixed: true,
            ..Self::new(ticks_per_second, step)
        }
    }

    /// The ticks since it started. It wraps.
    pub const fn now(&self) -> u32 {
        self.now
    }

    /// The runs since it started. It wraps.
    pub const fn frame(&self) -> u32 {
        self.frame
    }

    /// The ticks since the last run.
    pub const fn passed(&self) -> u32 {
        self.passed
    }

    /// [`passed`](Self::passed), but at most the longest step, and at most a second.
    pub fn step(&self) -> u32 {
        self.passed.min(self.max_step).min(self.ticks_per_second)
    }

    /// How many ticks make a second.
    pub const fn ticks_per_second(&self) -> u32 {
        self.ticks_per_second
    }

    /// [`step`](Self::step) in seconds.
    pub fn step_seconds<R: Real>(&self) -> R {
        R::ratio(self.step(), self.ticks_per_second)
    }

    /// How long ago `time` was. It is negative if that is yet to come.
    pub(crate) const fn since(&self, time: u32) -> i32 {
        self.now.wrapping_sub(time).cast_signed()
    }
}

fn advance(mut clock: ResMut<Clock>, time: Time) {
    clock.passed = if clock.is_fixed {
        clock.max_step
    } else {
        time.step
    };
    clock.now = clock.now.wrapping_add(clock.passed);
    clock.frame = clock.frame.wrapping_add(1);
}

impl<S: Schema + Has<Resource<Clock>>, E: From<ecs_nostd::Error> + 'static> Plugin<S, E> for Clock {
    fn install(
        self,
        world: &mut World<S>,
        schedule: &mut Schedule<S, E>,
    ) -> Result<(), ScheduleError> {
        schedule.add("clock", advance)?.in_phase(&phase::CLOCK);
        world.insert_resource(self);
        Ok(())
    }
}
