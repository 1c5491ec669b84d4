//! The soak: both schemas for a long time, with pools near full and counters near their limits.
//!
//! `cargo xtask soak` passes the seed, the number of operations, and perhaps one round to repeat.

mod clocks;
mod round;
mod tags;
mod tally;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;
use std::time::Instant;

use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

use round::Round;
use tally::Tally;

/// The most operations on one world. Slots retire and versions run out, so none can last for ever.
const LONGEST_ROUND: u64 = 500_000;
/// With fewer, a trial would miss one of the versions' limits.
const FEWEST_ROUNDS: u64 = 12;
/// The operations between two comparisons of the whole world.
const COMPARE_EVERY: u64 = 256;
/// From this many operations on, the soak also takes the time to use up the tags of commands.
const LONG: u64 = 100_000_000;

/// The random choices of one round.
struct Dice(Xoshiro256PlusPlus);

impl Dice {
    fn below(&mut self, limit: u64) -> u64 {
        self.0.next_u64() % limit
    }

    fn word(&mut self) -> u32 {
        self.0.next_u32()
    }
}

fn main() -> ExitCode {
    let numbers = std::env::args().skip(1).map(|number| number.parse());
    let (seed, operations, only) = match numbers.collect::<Result<Vec<u64>, _>>().as_deref() {
        Ok(&[seed, operations]) => (seed, operations, None),
        Ok(&[seed, operations, round]) => (seed, operations, Some(round)),
        _ => {
            eprintln!("error: run this with `cargo xtask soak`");
            return ExitCode::FAILURE;
        }
    };
    println!("cargo xtask soak --seed {seed} --operations {operations}");
    let rounds = operations.div_ceil(LONGEST_ROUND).max(FEWEST_ROUNDS);
    let (mut tally, start) = (Tally::default(), Instant::now());
    for number in only.map_or(0..rounds, |round| round..round + 1) {
        let key = seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ number;
        let round = Round {
            number,
            operations: operations.div_ceil(rounds),
            compare_every: only.map_or(COMPARE_EVERY, |_| 1),
            dice: Dice(Xoshiro256PlusPlus::seed_from_u64(key)),
        };
        if catch_unwind(AssertUnwindSafe(|| round.run(&mut tally))).is_err() {
            eprintln!(
                "Round {number} has failed. This repeats it alone, and compares after each operation:\n  \
                 cargo xtask soak --seed {seed} --operations {operations} --round {number}"
            );
            return ExitCode::FAILURE;
        }
        if (number + 1) % 10 == 0 {
            let (done, seconds) = (tally.operations, start.elapsed().as_secs());
            eprintln!("{done} of {operations} operations, {seconds} s");
        }
    }
    print!("{tally}");
    if only.is_none() {
        tally.require_pressure();
        if operations >= LONG {
            tags::wrap();
            println!("the tags of command buffers have wrapped");
        }
    }
    println!("{} operations agree with the model", tally.operations);
    ExitCode::SUCCESS
}
