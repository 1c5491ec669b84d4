//! The time of a simulation.

use core::num::{NonZeroU32, NonZeroU64};

use ecs_nostd::{Has, Plugin, ResMut, Resource, Schedule, ScheduleError, Schema, Time, World};

use crate::math::Real;
use crate::phase;

/// The time of a simulation: a resource, and the plugin that advances it once in each run of the
/// schedule.
///
/// It counts the ticks of the schedule's clock. Delays must be shorter than 2³¹ of them.
///
/// A snapshot restores the time, but the rate and the step belong to the firmware. The first run
/// after a load puts the firmware's settings back, and converts this crate's timers to its rate.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[cfg_attr(feature = "snapshot", derive(Serialize, Deserialize, crate::Reflect))]
pub struct Clock {
    ticks_per_second: u32,
    max_step: u32,
    is_fixed: bool,
    now: u32,
    frame: u32,
    passed: u32,
    /// Whether the settings are the firmware's. It is false in a clock that has just been loaded.
    #[cfg_attr(feature = "snapshot", serde(skip))]
    is_configured: bool,
    /// The rate of the loaded clock, in the first frame after a load that had another rate.
    #[cfg_attr(feature = "snapshot", serde(skip))]
    saved_rate: Option<NonZeroU32>,
}

/// Two clocks are equal if they have the same settings and show the same time.
impl PartialEq for Clock {
    fn eq(&self, other: &Self) -> bool {
        let time = |clock: &Self| (clock.now, clock.frame, clock.passed);
        self.settings() == other.settings() && time(self) == time(other)
    }
}

impl Eq for Clock {}

/// The ticks of a second, the ticks of the longest step, and whether each step is that long.
type Settings = (u32, u32, bool);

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
            is_configured: true,
            saved_rate: None,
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

    /// Whether a whole second has been completed since the last run.
    pub(crate) fn is_new_second(&self) -> bool {
        self.now
            .checked_rem(self.ticks_per_second)
            .is_some_and(|rest| rest < self.passed)
    }

    /// In the first frame after a save with another rate was loaded, this converts a duration from
    /// the ticks of that save to those of the firmware.
    pub(crate) fn conversion(&self) -> Option<impl Fn(u32) -> u32 + use<>> {
        let (saved, own) = (NonZeroU64::from(self.saved_rate?), self.ticks_per_second);
        Some(move |ticks| (u64::from(ticks) * u64::from(own) / saved).min(i32::MAX as u64) as u32)
    }

    const fn settings(&self) -> Settings {
        (self.ticks_per_second, self.max_step, self.is_fixed)
    }

    /// `settings` are those of the latest clock that the firmware has installed or inserted.
    fn advance(&mut self, settings: &mut Settings, time: Time) {
        self.saved_rate = None;
        if core::mem::replace(&mut self.is_configured, true) {
            *settings = self.settings();
        } else {
            self.saved_rate =
                NonZeroU32::new(self.ticks_per_second).filter(|rate| rate.get() != settings.0);
            (self.ticks_per_second, self.max_step, self.is_fixed) = *settings;
        }
        self.passed = if self.is_fixed {
            self.max_step
        } else {
            time.step
        };
        self.now = self.now.wrapping_add(self.passed);
        self.frame = self.frame.wrapping_add(1);
    }
}

impl<S: Schema + Has<Resource<Clock>>, E: From<ecs_nostd::Error> + 'static> Plugin<S, E> for Clock {
    fn install(
        self,
        world: &mut World<S>,
        schedule: &mut Schedule<S, E>,
    ) -> Result<(), ScheduleError> {
        let mut settings = self.settings();
        let advance = move |mut clock: ResMut<Self>, time: Time| clock.advance(&mut settings, time);
        schedule.add("clock", advance)?.in_phase(&phase::CLOCK);
        world.insert_resource(self);
        Ok(())
    }
}
