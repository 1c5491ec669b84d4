//! Random operations on a world and on a simple model of it, which must agree after every step:
//! on results and errors, handles, visiting order, values, bits, versions and destructors.
//!
//! It needs no heap, so the same test runs on the host and on every board.
//!
//! The library compiles other code for a schema with nothing but plain components, so there are two
//! trials: [`Trial`] for such a schema, and [`full::run`] for one with every kind of member.
//! Each can also run [`Crowded`], as in the soak.

#![no_std]

mod components;
mod crowded;
mod filters;
pub mod full;
mod ledger;
mod model;
mod queries;
mod trial;

use rand_xoshiro::Xoshiro128PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

pub use components::Zoo;
pub use crowded::Crowded;
pub use ledger::Ledger;
pub use model::{Limits, MAX_CHUNKS, MAX_ENTITIES};
pub use trial::{Coverage, Trial};

/// The random choices of one step.
struct Dice(Xoshiro128PlusPlus);

impl Dice {
    fn new(seed: u32) -> Self {
        Self(Xoshiro128PlusPlus::seed_from_u64(seed.into()))
    }

    fn next(&mut self) -> u32 {
        self.0.next_u32()
    }

    fn below(&mut self, limit: usize) -> usize {
        self.next() as usize % limit
    }

    fn byte(&mut self) -> u8 {
        self.next() as u8
    }

    fn flip(&mut self) -> bool {
        self.next() % 2 == 1
    }
}
