//! Random numbers and masks, rich in the ones that break kernels.

use ecs_kernels::{Element, Q15};
use rand_xoshiro::Xoshiro128PlusPlus;
use rand_xoshiro::rand_core::{Rng as _, SeedableRng};

/// A generator that gives the same numbers on every target.
pub struct Rng(Xoshiro128PlusPlus);

impl Rng {
    pub fn new(seed: u64) -> Self {
        Self(Xoshiro128PlusPlus::seed_from_u64(seed))
    }

    pub fn word(&mut self) -> u32 {
        self.0.next_u32()
    }
}

/// An element, as the checks see it.
pub trait Number: Element + bytemuck::Pod {
    const NAME: &str;

    /// A number made of these random bits: an extreme one, any at all, or most often a usual one.
    fn from_random(bits: u32) -> Self;

    fn bits(self) -> u32;
}

impl Number for Q15 {
    const NAME: &str = "q15";

    fn from_random(bits: u32) -> Self {
        const EXTREMES: [i16; 8] = [i16::MIN, -0x7fff, -0x4000, -1, 0, 1, 0x4000, i16::MAX];
        Self::from_bits(match bits >> 30 {
            0 => EXTREMES[bits as usize % EXTREMES.len()],
            _ => bits as i16,
        })
    }

    fn bits(self) -> u32 {
        self.to_bits().cast_unsigned().into()
    }
}

impl Number for f32 {
    const NAME: &str = "f32";

    fn from_random(bits: u32) -> Self {
        const EXTREMES: [f32; 8] = [
            0.0,
            1.0,
            f32::from_bits(1),
            f32::MIN_POSITIVE,
            f32::MAX,
            f32::INFINITY,
            f32::NAN,
            f32::from_bits(0x7f80_1234), // Signalling, which arithmetic would make quiet.
        ];
        let sign = bits << 26 & 0x8000_0000;
        Self::from_bits(match bits >> 28 {
            0 | 1 => sign | EXTREMES[bits as usize % EXTREMES.len()].to_bits(),
            2 => bits.wrapping_mul(0x9e37_79b9),
            // From 1/16 to 16.
            _ => sign | ((123 << 23) + (bits & 0x03ff_ffff)),
        })
    }

    fn bits(self) -> u32 {
        self.to_bits()
    }
}

/// The kinds of mask.
#[derive(Clone, Copy, PartialEq)]
pub enum Pattern {
    None,
    /// All ones, past the last element too.
    Full,
    /// All ones up to the last element, and zeros after it.
    Exact,
    Empty,
    Sparse,
    Random,
    /// Full, empty and nearly full words at random.
    Runs,
}

impl Pattern {
    /// Fills `words`, of which the first `len` bits count.
    pub fn fill(self, words: &mut [u32], len: usize, rng: &mut Rng) {
        for (index, word) in words.iter_mut().enumerate() {
            *word = match self {
                Self::None | Self::Full => u32::MAX,
                Self::Exact => !u32::MAX.unbounded_shl(len.saturating_sub(32 * index) as u32),
                Self::Empty => 0,
                Self::Sparse => rng.word() & rng.word() & rng.word() & rng.word(),
                Self::Random => rng.word(),
                Self::Runs => match rng.word() % 4 {
                    0 => 0,
                    1 => !(1 << (rng.word() % 32)),
                    _ => u32::MAX,
                },
            };
        }
    }
}

pub fn bit(words: &[u32], index: usize) -> bool {
    words[index / 32] >> (index % 32) & 1 == 1
}
