//! A source that passes the first reading, and later gives other contents, which nothing has checked.
//! A first byte picks the way to load, and a second the reading that differs.

use crate::contents::{self, sample_for, samples_for};
use crate::fixtures::forged::{seal, try_load};

/// The most readings after the first.
const LATER: u8 = 4;

/// The world is as the outcome says, and goes on working.
pub fn run(bytes: &[u8]) -> bool {
    let [way, reading, ref contents @ ..] = *bytes else {
        return false;
    };
    let mut readings = vec![sample_for(way).to_vec(); 1 + usize::from(reading % LATER)];
    readings.push(seal(contents));
    try_load(way, &samples_for(way)[0], readings)
}

/// Sources that do not change. Only a delta is read more than twice.
pub fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    for seed in contents::seeds() {
        let later = [0, 1, 1, LATER][usize::from(seed[0] % 4)];
        seeds.extend((0..later).map(|reading| [&[seed[0], reading], &seed[1..]].concat()));
    }
    seeds
}
