//! The contents of a snapshot or a delta, under right checksums. A first byte picks the way to load.

use std::sync::LazyLock;

use crate::fixtures::forged::{WAYS, samples, seal, try_load, unseal};

/// Each a whole snapshot, and a delta on it.
pub(crate) static SAMPLES: LazyLock<[[Vec<u8>; 2]; 4]> =
    LazyLock::new(|| [0, 1, 2, 3].map(samples));

/// The samples that the first byte of an input picks.
pub(crate) fn samples_for(way: u8) -> &'static [Vec<u8>; 2] {
    &SAMPLES[usize::from(way / WAYS) % SAMPLES.len()]
}

/// The one of them that loads in that way.
pub(crate) fn sample_for(way: u8) -> &'static [u8] {
    &samples_for(way)[usize::from(way % 4 == 3)]
}

/// The world is as the outcome says, and goes on working.
pub fn run(bytes: &[u8]) -> bool {
    let [way, ref contents @ ..] = *bytes else {
        return false;
    };
    try_load(way, &samples_for(way)[0], vec![seal(contents)])
}

/// Each sample in each way.
pub fn seeds() -> Vec<Vec<u8>> {
    let ways = 0..WAYS * SAMPLES.len() as u8;
    ways.map(|way| [vec![way], unseal(sample_for(way))].concat())
        .collect()
}
