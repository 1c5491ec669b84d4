//! Contents that are wrong, under checksums that are right. The fuzz targets use it too.

use ecs_nostd::snapshot::{Base, Mapping};

use super::fleet::*;

pub const CRC: crc::Crc<u32> = crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC);

/// The contents of a snapshot's blocks.
pub fn unseal(snapshot: &[u8]) -> Vec<u8> {
    let blocks = snapshot[6..].chunks(260);
    blocks
        .flat_map(|block| &block[1..block.len() - 4])
        .copied()
        .collect()
}

/// A snapshot with these contents.
pub fn seal(contents: &[u8]) -> Vec<u8> {
    let (mut bytes, mut digest) = (b"ECSS\x01\x00".to_vec(), CRC.digest());
    let last = contents.len().is_multiple_of(255).then_some(&[][..]);
    for block in contents.chunks(255).chain(last) {
        digest.update(block);
        bytes.push(block.len() as u8);
        bytes.extend(block);
        bytes.extend(digest.clone().finalize().to_le_bytes());
    }
    bytes
}

/// A whole snapshot, and a delta on it.
pub fn samples(seed: u64) -> [Vec<u8>; 2] {
    let (mut world, mut dice, mut base) = (world(384), Dice::new(seed), Base::NONE);
    [60, 8].map(|steps| {
        (0..steps).for_each(|_| change(&mut world, &mut dice));
        let (saver, mut bytes) = (SAVED.change_saver(&mut world, &mut base), Vec::new());
        saver.without_field_names().finish(&mut bytes).unwrap();
        bytes
    })
}

/// Gives `bytes` in one of four ways to a world that has loaded `whole`. Whatever comes of that, the
/// world must be as the outcome says, and go on working. Returns whether the bytes were taken.
pub fn try_load(way: u8, whole: &[u8], bytes: &[u8]) -> bool {
    let config = roomy(384).chunks(48).entities(128).edges(128);
    let (mut world, mut base) = (ecs_nostd::World::boxed(config).unwrap(), Base::NONE);
    if way % 4 != 0 {
        SAVED.apply(&mut world, &mut base, whole).unwrap();
    }
    let before = state(&world);
    let error = match way % 4 {
        0 => SAVED.load_stream(&mut world, bytes).err(),
        1 => SAVED.load(&mut world, bytes).err(),
        2 => SAVED
            .merge(&mut world, bytes, &mut [Mapping::EMPTY; 128])
            .err(),
        _ => SAVED.apply(&mut world, &mut base, bytes).err(),
    };
    match error {
        Some(error) if error.emptied => assert_eq!(entities(&world), []),
        Some(_) => assert_eq!(state(&world), before),
        None => {
            let mut copy = ecs_nostd::World::boxed(config).unwrap();
            SAVED.load(&mut copy, &save(&world)).unwrap();
            assert_eq!(state(&copy), state(&world));
        }
    }
    let mut dice = Dice::new(bytes.len() as u64);
    (0..10).for_each(|_| change(&mut world, &mut dice));
    world.check().unwrap();
    error.is_none()
}

#[test]
fn forged_contents_are_refused_or_give_a_sound_world() {
    let mut taken = [0; 4];
    for seed in 0..12 {
        let (samples, mut dice) = (samples(seed), Dice::new(seed));
        for way in (0..4).cycle().take(240) {
            let mut contents = unseal(&samples[usize::from(way == 3)]);
            for _ in 0..=dice.below(2) {
                let (at, other) = (dice.below(contents.len()), dice.below(contents.len()));
                let run = other..contents.len().min(other + dice.below(12));
                match dice.below(5) {
                    0 => contents[at] = dice.below(256) as u8,
                    1 => contents[at] = contents[at].wrapping_add(1),
                    2 => contents[at] = contents[other],
                    3 => _ = contents.drain(run),
                    _ => _ = contents.splice(at..at, contents[run].to_vec()),
                }
            }
            taken[usize::from(way)] += u32::from(try_load(way, &samples[0], &seal(&contents)));
        }
    }
    assert!(
        taken.iter().all(|count| (20..700).contains(count)),
        "{taken:?}"
    );
}
