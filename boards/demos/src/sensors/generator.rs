//! Inputs for the channels that a board has no converter for.

use core::ops::Range;

use ecs_kernels::{Q12, Q15};

use super::{CHANNELS, Calibration};
use crate::random::Random;

/// The ticks from one surge to the next, and those of them that it lasts.
const SURGE_TICKS: [u32; 2] = [200, 80];

/// Noisy sensors, each with an error of its own. Now and then some neighbours surge.
pub struct Generator {
    first: usize,
    random: Random,
    ticks: u32,
    surge: Range<usize>,
}

impl Generator {
    /// For the channels from `first` on.
    pub fn new(first: usize, seed: u64) -> Self {
        Self {
            first,
            random: Random::new(seed),
            ticks: 0,
            surge: 0..0,
        }
    }

    /// What a sensor reads at zero, and how much it reads too little, in 256ths.
    fn error(channel: usize) -> (i32, i32) {
        (channel as i32 * 37 % 256, channel as i32 * 11 % 64)
    }

    /// What undoes a channel's error. The board's own channels have none.
    pub fn calibration(&self, channel: usize) -> Calibration {
        let (offset, loss) = if channel < self.first {
            (0, 0)
        } else {
            Self::error(channel)
        };
        Calibration {
            offset: Q15::from_bits((offset << 3) as i16),
            gain: Q12::from_bits(((4096 << 8) / (256 - loss).max(1)) as i16),
        }
    }

    /// Writes the next 12-bit reading of each of its channels.
    pub fn fill(&mut self, inputs: &mut [u16; CHANNELS]) {
        let [period, length] = SURGE_TICKS;
        self.ticks = (self.ticks + 1) % period;
        if self.ticks == period - length {
            let start = self.random.below(CHANNELS as u16) as usize;
            self.surge = start..start + 1 + self.random.below(40) as usize;
        } else if self.ticks == 0 {
            self.surge = 0..0;
        }
        for (channel, input) in inputs.iter_mut().enumerate().skip(self.first) {
            // A surge is just at the upper threshold, which its noise crosses again and again.
            let level = if self.surge.contains(&channel) {
                2870
            } else {
                1200
            };
            let level = level + i32::from(self.random.below(513)) - 256;
            let (offset, loss) = Self::error(channel);
            *input = (offset + ((level * (256 - loss)) >> 8)) as u16;
        }
    }
}
