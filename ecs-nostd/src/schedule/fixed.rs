//! A loop with steps of one length.

use core::num::NonZeroU32;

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
/// assert!(steps.eq([10, 20]));
///
/// let steps = fixed.advance(1100);
/// assert_eq!(steps.dropped(), 5);
/// assert!(steps.eq([30, 40, 50]));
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

    /// Starts a frame at this reading of a clock, which may wrap. The first only starts the count.
    pub fn advance(&mut self, now: u32) -> Steps {
        let passed = now.wrapping_sub(self.last.replace(now).unwrap_or(now));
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
            time,
            left,
            dropped: due - left,
            leftover,
        }
    }

    /// The ticks from `now` until the next step is due.
    pub fn next_step(&self, now: u32) -> u32 {
        let missing = self.step.get() - self.leftover;
        self.last
            .map_or(0, |last| missing.saturating_sub(now.wrapping_sub(last)))
    }
}

/// The steps of one frame. Each is the length of all steps so far, which is the time to
/// [run](crate::Schedule::run) a schedule at: after the first, [`Time::step`](crate::Time::step)
/// is then always the same.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[must_use = "the steps are counted as done"]
pub struct Steps {
    step: NonZeroU32,
    time: u32,
    left: u32,
    dropped: u32,
    leftover: u32,
}

impl Steps {
    /// The steps that were due beyond the most for a frame. They are not made up for.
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
    type Item = u32;

    #[inline]
    fn next(&mut self) -> Option<u32> {
        self.left = self.left.checked_sub(1)?;
        self.time = self.time.wrapping_add(self.step.get());
        Some(self.time)
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left as usize, Some(self.left as usize))
    }
}

impl ExactSizeIterator for Steps {}
