//! Frames at a steady rate.

use embedded_hal::delay::DelayNs;

/// Waits out the rest of each frame. Frames keep their rhythm whatever they take, and after one that
/// overruns, the next starts at once without any catching up.
///
/// ```
/// # struct Timer(u32);
/// # impl embedded_hal::delay::DelayNs for Timer { fn delay_ns(&mut self, ns: u32) { self.0 += ns } }
/// # let mut delay = Timer(0);
/// // 50 frames a second, by a clock of microseconds.
/// let mut pacer = ecs_nostd::hal::Pacer::new(20_000, 1_000_000);
/// assert_eq!(pacer.wait(500, &mut delay), 500);
/// assert_eq!(pacer.wait(7_000, &mut delay), 20_500);
/// # assert_eq!(delay.0, 13_500_000);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Pacer {
    period_ticks: u32,
    /// The length of a tick, in 2⁻³² nanoseconds.
    tick_length: u64,
    frame_start: Option<u32>,
    overruns: u32,
}

impl Pacer {
    /// For frames of `period_ticks`, below 2³¹, on a clock that counts up at `clock_hz` and may wrap.
    /// A rate of 0 counts as 1.
    pub const fn new(period_ticks: u32, clock_hz: u32) -> Self {
        let tick_length =
            (1_000_000_000_u64 << 32).div_ceil(if clock_hz == 0 { 1 } else { clock_hz as u64 });
        Self {
            period_ticks,
            tick_length,
            frame_start: None,
            overruns: 0,
        }
    }

    /// Waits from `now` until the next frame starts, and returns that time. The first starts at once,
    /// and so does one that is less than a microsecond away.
    pub fn wait(&mut self, now: u32, delay: &mut impl DelayNs) -> u32 {
        let mut start = now;
        if let Some(last) = self.frame_start {
            // The clock may not have reached the start that the last wait aimed at.
            let spent = now.wrapping_sub(last);
            let is_early = last.wrapping_sub(now) <= self.period_ticks;
            if spent <= self.period_ticks || is_early {
                start = last.wrapping_add(self.period_ticks);
                self.sleep(start.wrapping_sub(now), delay);
            } else {
                self.overruns = self.overruns.saturating_add(1);
            }
        }
        self.frame_start = Some(start);
        start
    }

    /// How many frames have taken longer than the period.
    pub const fn overruns(&self) -> u32 {
        self.overruns
    }

    fn sleep(&self, ticks: u32, delay: &mut impl DelayNs) {
        let [whole, fraction] = [self.tick_length >> 32, self.tick_length & 0xffff_ffff];
        let ns = u64::from(ticks) * whole + ((u64::from(ticks) * fraction) >> 32);
        match u32::try_from(ns) {
            // Some HALs count whole microseconds, and take 0 of those for 2³².
            Ok(..1000) => {}
            Ok(ns) => delay.delay_ns(ns),
            Err(_) => delay.delay_ms(u32::try_from(ns.div_ceil(1_000_000)).unwrap_or(u32::MAX)),
        }
    }
}
