//! The demos' random numbers, which are the same on every board.

use rand_xoshiro::Xoshiro128PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

pub struct Random(Xoshiro128PlusPlus);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(Xoshiro128PlusPlus::seed_from_u64(seed))
    }

    /// A number from 0 to `limit - 1`, for a `limit` up to 32,768.
    #[inline]
    pub fn below(&mut self, limit: u16) -> i16 {
        (((self.0.next_u32() >> 16) * u32::from(limit)) >> 16) as i16
    }
}
