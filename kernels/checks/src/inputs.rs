//! Random numbers and masks, rich in the ones that break kernels.

use rand_xoshiro::Xoshiro128PlusPlus;
use rand_xoshiro::rand_core::{Rng as _, SeedableRng};

use crate::format::Format;

/// A generator that gives the same numbers on every target.
pub struct Rng(Xoshiro128PlusPlus);

impl Rng {
    pub fn new(seed: u64) -> Self {
        Self(Xoshiro128PlusPlus::seed_from_u64(seed))
    }

    pub fn word(&mut self) -> u32 {
        self.0.next_u32()
    }

    /// A number below `end`, which is at most 2¹⁶.
    pub fn below(&mut self, end: usize) -> usize {
        ((self.word() as usize >> 16) * end) >> 16
    }
}

/// A family of numbers. Those of one element share it, or few sums would stay in range.
#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    /// Any fixed-point number, or a float from 1/16 to 16.
    Usual,
    /// Fixed point without this many 32nds of its bits, or a float from 2⁻¹² to 2¹³.
    Scaled(u32),
    /// At most this many steps, or halves in `f32`. Such numbers tie, cancel and lie on limits.
    Few(u32),
    /// Often the ends of the range, NaN or subnormal.
    Extreme,
}

impl Style {
    pub fn random(rng: &mut Rng) -> Self {
        let word = rng.word();
        match word % 8 {
            0..2 => Self::Usual,
            2..4 => Self::Scaled(word >> 27),
            4 => Self::Few(1),
            5 => Self::Few(2 + (word >> 30)),
            _ => Self::Extreme,
        }
    }

    pub fn number(self, format: Format, rng: &mut Rng) -> u32 {
        let word = rng.word();
        if format.is_float() {
            self.float(word).to_bits()
        } else {
            format.truncate(self.steps(format, word) as u32)
        }
    }

    fn steps(self, format: Format, word: u32) -> i64 {
        match self {
            Self::Scaled(share) => format.steps(word) >> (share * u32::from(format.bytes) / 4),
            Self::Few(most) => i64::from((word >> 8) % (2 * most + 1)) - i64::from(most),
            Self::Extreme if word >> 30 != 0 => {
                let ([min, max], one) = (format.range(), i64::from(format.one));
                let ends = [min, min, min, min + 1, max, max, max - 1, min / 2];
                let middle = [max / 2 + 1, -1, 0, 1, one, -one, one / 2, -one / 2];
                [ends, middle][word as usize / 8 % 2][word as usize % 8]
            }
            _ => word.into(),
        }
    }

    fn float(self, word: u32) -> f32 {
        const EXTREMES: [f32; 16] = [
            0.0,
            0.0,
            1.0,
            f32::from_bits(1),
            f32::MIN_POSITIVE.next_down(),
            f32::MIN_POSITIVE,
            f32::MAX,
            f32::INFINITY,
            f32::NAN,
            f32::from_bits(0x7f80_1234), // Signalling, which arithmetic would make quiet.
            2_147_483_648.0,
            1e-15,
            1e14,
            // Ties in a conversion to `Q15`, `Px` and `Q7`.
            2.5 / 32768.0,
            3.5 / 32.0,
            126.5 / 128.0,
        ];
        let from = |exponent: u32, span: u32| f32::from_bits((exponent << 23) + (word >> 3) % span);
        let magnitude = match self {
            Self::Scaled(_) => from(115, 25 << 23),
            Self::Few(most) => ((word >> 8) % (most + 1)) as f32 * 0.5,
            Self::Extreme if word & 4 == 0 => EXTREMES[word as usize >> 28],
            Self::Extreme if word & 2 == 0 => f32::from_bits(word.wrapping_mul(0x9e37_79b9)),
            _ => from(123, 8 << 23),
        };
        f32::from_bits(magnitude.to_bits() ^ word << 31)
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
