//! The two halves of a flash. Each record is one: its kind says whether its seal gets a right length
//! and checksum.

use ecs_nostd::snapshot::Flash;

use crate::fixtures::chip::{CHIP_BYTES, Chip, RANGE};
use crate::fixtures::fleet::{SAVED, grown, save, state, world};
use crate::fixtures::forged::CRC;
use crate::records;

const HALF: usize = (RANGE.end - RANGE.start) as usize / 2;
const SEAL: usize = 16;

fn image(bytes: &[u8]) -> Vec<u8> {
    let mut image = vec![0xff; CHIP_BYTES];
    let halves = image[RANGE.start as usize..RANGE.end as usize].chunks_mut(HALF);
    for (half, (kind, bytes)) in halves.zip(records::split(bytes)) {
        let len = bytes.len().min(HALF);
        half[..len].copy_from_slice(&bytes[..len]);
        if kind % 2 == 0 && len >= SEAL {
            half[8..12].copy_from_slice(&((len - SEAL) as u32).to_le_bytes());
            let checksum = CRC.checksum(&[&half[SEAL..len], &half[..12]].concat());
            half[12..SEAL].copy_from_slice(&checksum.to_le_bytes());
        }
    }
    image
}

/// What the flash finds loads or is refused, and whatever it held, the next save is the latest.
pub fn run(bytes: &[u8]) -> bool {
    let mut flash = Flash::open(Chip::<4, 8, false>::holding(&image(bytes)), RANGE).unwrap();
    let mut loaded = world(256);
    let latest = flash.latest();
    let is_taken = latest.is_some_and(|latest| SAVED.load(&mut loaded, latest).is_ok());
    loaded.check().unwrap();

    let next = grown(9, 5, 256);
    flash.save(SAVED.saver(&next)).unwrap();
    let mut flash = Flash::open(flash.release(), RANGE).unwrap();
    SAVED.load(&mut loaded, flash.latest().unwrap()).unwrap();
    assert_eq!(state(&loaded), state(&next));
    is_taken
}

/// Flashes with one snapshot and with two, also where the sequence wraps.
pub fn seeds() -> Vec<Vec<u8>> {
    let seed = |sequences: &[u32]| {
        let mut seed = Vec::new();
        for &sequence in sequences {
            let snapshot = save(&grown(sequence.into(), 10, 256));
            let half = [b"ECSF", &sequence.to_le_bytes()[..], &[0; 8], &snapshot];
            records::push(&mut seed, 0, &half.concat());
        }
        seed
    };
    [&[0][..], &[2, 1], &[u32::MAX, 0]].map(seed).into()
}
