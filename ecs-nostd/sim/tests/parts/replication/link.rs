//! A link that does to frames what it is told to.

use crate::rig::Dice;

/// Both directions of a link.
pub struct Link {
    dice: Dice,
    lost_percent: usize,
    is_wild: bool,
    /// By direction, with the ticks until each arrives.
    on_the_way: [Vec<(usize, Vec<u8>)>; 2],
}

impl Link {
    /// It only loses frames.
    pub fn lossy(seed: u64, lost_percent: usize) -> Self {
        Self {
            dice: Dice::new(!seed),
            lost_percent,
            is_wild: false,
            on_the_way: Default::default(),
        }
    }

    /// It also repeats, delays, cuts and corrupts them.
    pub fn wild(seed: u64) -> Self {
        Self {
            is_wild: true,
            ..Self::lossy(seed, 30)
        }
    }

    /// Sends a frame, and returns the pieces that arrive in this tick.
    pub fn carry(&mut self, direction: usize, frame: &[u8]) -> Vec<Vec<u8>> {
        let (dice, queue) = (&mut self.dice, &mut self.on_the_way[direction]);
        for _ in 0..if self.is_wild {
            1 + dice.below(5) / 3
        } else {
            1
        } {
            let (mut bytes, mut delay) = (frame.to_vec(), 0);
            if self.is_wild {
                let at = dice.below(bytes.len());
                match dice.below(20) {
                    0 => bytes[at] ^= 1 << dice.below(8),
                    1 => bytes.truncate(at),
                    2 => bytes.insert(at, dice.below(256) as u8),
                    _ => {}
                }
                let most = if dice.percent(5) { 80 } else { 4 };
                delay = dice.below(most);
            }
            if !dice.percent(self.lost_percent) {
                queue.push((delay, bytes));
            }
        }
        let arrived: Vec<_> = queue
            .extract_if(.., |(delay, _)| {
                std::mem::replace(delay, delay.wrapping_sub(1)) == 0
            })
            .flat_map(|(_, bytes)| bytes)
            .collect();
        arrived
            .chunks(1 + dice.below(40))
            .map(<[u8]>::to_vec)
            .collect()
    }
}
