//! A loop with steps of one length.

use core::num::NonZeroU32;

use crate::clock::{MAX_LAG, ticks_ahead};

/// Turns frames of any length into steps of one length, each for a run of a schedule.
///
/// ```
/// use ecs_nostd::FixedStep;
///
/// let mut fixed = FixedStep::new(10, 3);
/// assert_eq!(fixed.advance(1000).count(), 0);
///
/// let steps = fixed.advance(1025);
/// assert_eq!((steps.fraction(), steps.dropped()), (0x8000, 0));
/// assert!(steps.map(|step| step.reading()).eq([1010, 1020]));
///
/// let steps = fixed.advance(1100);
/// assert_eq!(steps.dropped(), 5);
/// assert!(steps.map(|step| step.elapsed()).eq([30, 40, 50]));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct FixedStep {
    step: NonZeroU32,
    max_steps: u32,
    /// The clock at the last frame.
    last: Option<u32>,
    /// Less than a step.
    leftover: u32,
    /// The length of all steps so far.
    time: u32,
}

impl FixedStep {
    /// Steps of `ticks`, which is at least 1, and at most `max_steps` of them for a frame.
    pub const fn new(ticks: u32, max_steps: u32) -> Self {
        Self {
            step: NonZeroU32::MIN.saturating_add(ticks.saturating_sub(1)),
            max_steps,
            last: None,
            leftover: 0,
            time: 0,
        }
    }

    /// Starts a frame at this reading of a clock, which may wrap. The first only starts the count,
    /// and one that is at most 2³⁰ behind the last has no steps.
    pub fn advance(&mut self, now: u32) -> Steps {
        let last = self.last.unwrap_or(now);
        let passed = ticks_ahead(last, now).unwrap_or(0);
        let frame = *self.last.insert(last.wrapping_add(passed));
        let (step, missing) = (self.step, self.step.get() - self.leftover);
        let (due, leftover) = match passed.checked_sub(missing) {
            Some(beyond) => (beyond / step + 1, beyond % step),
            None => (0, self.leftover + passed),
        };
        let (left, time) = (due.min(self.max_steps), self.time);
        self.leftover = leftover;
        self.time = time.wrapping_add(left.wrapping_mul(step.get()));
        Steps {
            step,
            frame,
            time,
            left,
            dropped: due - left,
            leftover,
        }
    }

    /// The ticks from `now` until the next step is due.
    pub fn next_step(&self, now: u32) -> u32 {
        let missing = self.step.get() - self.leftover;
        self.last.map_or(0, |last| {
            missing.saturating_sub(ticks_ahead(last, now).unwrap_or(0))
        })
    }
}

/// One step of a [`FixedStep`], to [run](crate::Schedule::run) a schedule at. That schedule's
/// [`Time::step`](crate::Time::step) is then always the step's length, and its rates count steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Step {
    reading: u32,
    length: u32,
    elapsed: u32,
}

impl Step {
    /// What the clock read when the step was due.
    pub fn reading(self) -> u32 {
        self.reading
    }

    /// The length of all steps up to this one, which may wrap. Dropped steps do not count.
    pub fn elapsed(self) -> u32 {
        self.elapsed
    }
}

/// When a schedule runs: at a reading of the clock, which is a `u32`, or at a [`Step`].
pub trait Moment: sealed::Parts {}

pub(super) mod sealed {
    pub trait Parts {
        /// The clock's reading, and the length of the step if it is a fixed one, or else 0.
        fn parts(self) -> (u32, u32);
    }
}

impl Moment for u32 {}
impl Moment for Step {}

impl sealed::Parts for u32 {
    #[inline(always)]
    fn parts(self) -> (u32, u32) {
        (self, 0)
    }
}

impl sealed::Parts for Step {
    #[inline(always)]
    fn parts(self) -> (u32, u32) {
        (self.reading, self.length)
    }
}

/// The steps of one frame.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[must_use = "the steps are counted as done"]
pub struct Steps {
    step: NonZeroU32,
    frame: u32,
    time: u32,
    left: u32,
    dropped: u32,
    leftover: u32,
}

impl Steps {
    /// The steps that were due beyond the most for a frame. They are not made up for, but the world's
    /// timers count their time.
    pub fn dropped(&self) -> u32 {
        self.dropped
    }

    /// How much of the next step has passed, in 65,536ths, by which to interpolate.
    pub fn fraction(&self) -> u16 {
        // Both are cut to 16 bits, since a division of 64 would take 1 KB of flash.
        let shift = 16_u32.saturating_sub(self.step.leading_zeros());
        let fraction = (self.leftover >> shift << 16).checked_div(self.step.get() >> shift);
        fraction.map_or(0, |fraction| fraction.min(u16::MAX.into()) as u16)
    }
}

impl Iterator for Steps {
    type Item = Step;

    #[inline]
    fn next(&mut self) -> Option<Step> {
        self.left = self.left.checked_sub(1)?;
        self.time = self.time.wrapping_add(self.step.get());
        let lag = self
            .left
            .saturating_mul(self.step.get())
            .saturating_add(self.leftover);
        Some(Step {
            reading: self.frame.wrapping_sub(lag.min(MAX_LAG)),
            length: self.step.get(),
            elapsed: self.time,
        })
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left as usize, Some(self.left as usize))
    }
}

impl ExactSizeIterator for Steps {}
