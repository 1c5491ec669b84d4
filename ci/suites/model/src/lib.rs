//! Random operations on a world and on a simple model of it, which must agree after every step:
//! on results and errors, handles, visiting order, values, bits, versions and destructors.
//!
//! It needs no heap, so the same test runs on the host and on every board.
//!
//! The library compiles other code for a schema with nothing but plain components, so a [`Trial`]
//! runs on either of two schemas: [`Zoo`] is plain, and [`Town`] has every kind of member.
//!
//! - `members` has the components and relations, and `schemas` lists them.
//! - `model` says what a world should do. It knows no schema, only kinds of component.
//! - `queries` describes each query type as a value, which the model reads one entity at a time.
//! - `steps` does one operation to both the world and the model, and compares them.

#![no_std]

mod coverage;
mod ledger;
pub mod members;
mod model;
pub mod queries;
mod schemas;
mod steps;
mod trial;

use rand_xoshiro::Xoshiro128PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

pub use coverage::Coverage;
pub use ledger::Ledger;
pub use model::limits::{Limits, MAX_CHUNKS, MAX_EDGES};
pub use schemas::{Tested, Town, Zoo};
pub use trial::Trial;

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

    fn among<'a, T>(&mut self, choices: &'a [T]) -> &'a T {
        &choices[self.below(choices.len())]
    }
}

/// Evaluates `$body` with `$T` as the type that `$index` picks, modulo their number.
macro_rules! pick {
    ($index:expr, $T:ident in [$($choice:ty),*] => $body:expr) => {{
        let mut left = $index % [$(stringify!($choice)),*].len() + 1;
        'picked: {
            $(
                left -= 1;
                if left == 0 {
                    type $T = $choice;
                    break 'picked ($body);
                }
            )*
            unreachable!()
        }
    }};
}
use pick;
