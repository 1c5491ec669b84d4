//! NOR flash that loses its power at any byte.

use ecs_nostd::World;
use ecs_nostd::snapshot::{Base, Error, Flash, Source};
use embedded_storage::nor_flash::{
    ErrorType, NorFlash, NorFlashErrorKind, ReadNorFlash, check_erase, check_read, check_write,
};

use super::fleet::*;

const SECTOR: usize = 512;
/// A sector that is not ours, then two halves of three, then another.
pub const RANGE: std::ops::Range<u32> = 512..3584;

/// It reads `R` bytes at once and writes `W`, each word once per erasure. With `ECC`, a word that a cut
/// has left half done cannot be read.
#[derive(Clone)]
pub struct Chip<const R: usize, const W: usize, const ECC: bool> {
    bytes: Vec<u8>,
    is_erased: Vec<bool>,
    is_torn: Vec<bool>,
    /// The bytes that it writes or erases before the cut.
    power: usize,
    erasures: usize,
    /// A byte that does not take a write.
    worn: Option<usize>,
}

pub type Plain = Chip<1, 4, false>;

impl<const R: usize, const W: usize, const ECC: bool> Chip<R, W, ECC> {
    fn new() -> Self {
        let len = 8 * SECTOR;
        Self {
            bytes: vec![0x5a; len],
            is_erased: vec![false; len],
            is_torn: vec![false; len],
            power: usize::MAX,
            erasures: 0,
            worn: None,
        }
    }

    pub fn holding(bytes: &[u8]) -> Self {
        Self {
            bytes: bytes.to_vec(),
            ..Self::new()
        }
    }

    fn set(&mut self, at: usize, byte: u8) -> Result<(), NorFlashErrorKind> {
        assert!(RANGE.contains(&(at as u32)));
        self.is_torn[at] = self.power == 0;
        if self.is_torn[at] {
            // Some of its bits have got there.
            self.bytes[at] ^= (self.bytes[at] ^ byte) & (at * 37) as u8;
            return Err(NorFlashErrorKind::Other);
        }
        (self.bytes[at], self.power) = (byte, self.power - 1);
        Ok(())
    }
}

impl<const R: usize, const W: usize, const ECC: bool> ErrorType for Chip<R, W, ECC> {
    type Error = NorFlashErrorKind;
}

impl<const R: usize, const W: usize, const ECC: bool> ReadNorFlash for Chip<R, W, ECC> {
    const READ_SIZE: usize = R;

    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), NorFlashErrorKind> {
        check_read(self, offset, bytes.len()).unwrap();
        let range = offset as usize..offset as usize + bytes.len();
        if ECC && self.is_torn[range.clone()].contains(&true) {
            return Err(NorFlashErrorKind::Other);
        }
        bytes.copy_from_slice(&self.bytes[range]);
        Ok(())
    }

    fn capacity(&self) -> usize {
        self.bytes.len()
    }
}

impl<const R: usize, const W: usize, const ECC: bool> NorFlash for Chip<R, W, ECC> {
    const WRITE_SIZE: usize = W;
    const ERASE_SIZE: usize = SECTOR;

    fn erase(&mut self, from: u32, to: u32) -> Result<(), NorFlashErrorKind> {
        check_erase(self, from, to).unwrap();
        self.erasures += (to - from) as usize / SECTOR;
        // From the end, so that a cut can leave an old seal before a damaged snapshot.
        for at in (from as usize..to as usize).rev() {
            self.set(at, 0xff)?;
        }
        self.is_erased[from as usize..to as usize].fill(true);
        Ok(())
    }

    fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), NorFlashErrorKind> {
        check_write(self, offset, bytes.len()).unwrap();
        for (at, &byte) in (offset as usize..).zip(bytes) {
            assert!(
                std::mem::take(&mut self.is_erased[at]),
                "byte {at} is not erased"
            );
            self.set(at, if self.worn == Some(at) { !byte } else { byte })?;
        }
        Ok(())
    }
}

fn is_latest(flash: &mut Flash<impl NorFlash>, expected: Option<&Vec<u8>>) -> bool {
    match (flash.latest(), expected) {
        (Some(mut source), Some(expected)) => {
            let mut bytes = vec![0; expected.len()];
            source.read_at(0, &mut bytes).is_ok() && bytes == *expected
        }
        (latest, expected) => latest.is_none() && expected.is_none(),
    }
}

fn save_in_steps(flash: &mut Flash<impl NorFlash>, world: &World<Fleet>) -> Result<(), Error> {
    while !flash.erase_step()? {}
    let mut save = flash.begin(SAVED.saver(world))?;
    while save.step(100)?.is_none() {}
    Ok(())
}

fn save_at_once(flash: &mut Flash<impl NorFlash>, world: &World<Fleet>) -> Result<(), Error> {
    flash.save(SAVED.saver(world)).map(drop)
}

/// Cuts the power at each byte of three saves in a row: to a blank chip, beside one snapshot, and over
/// an older one.
fn cut_everywhere<const R: usize, const W: usize, const ECC: bool>(
    write: fn(&mut Flash<Chip<R, W, ECC>>, &World<Fleet>) -> Result<(), Error>,
) {
    let worlds = [(1, 30), (2, 5), (3, 20)].map(|(seed, steps)| grown(seed, steps, 512));
    let (mut chip, mut previous, mut loaded) = (Chip::<R, W, ECC>::new(), None, world(384));
    for world in &worlds {
        let new = save(world);
        for power in 0.. {
            let mut flash = Flash::open(
                Chip {
                    power,
                    ..chip.clone()
                },
                RANGE,
            )
            .unwrap();
            let outcome = write(&mut flash, world);
            let after = Chip {
                power: usize::MAX,
                ..flash.into_inner()
            };

            let mut flash = Flash::open(after.clone(), RANGE).unwrap();
            let has_new = is_latest(&mut flash, Some(&new));
            assert!(
                has_new || outcome.is_err() && is_latest(&mut flash, previous.as_ref()),
                "cut at {power}"
            );
            if let Some(source) = flash.latest() {
                SAVED.load(&mut loaded, source).unwrap();
            }
            if outcome.is_ok() {
                assert!(power > new.len());
                assert_eq!(state(&loaded), state(world));
                chip = after;
                break;
            }
            // The next save is none the worse.
            if power % 16 == 0 {
                write(&mut flash, world).unwrap();
                assert!(is_latest(
                    &mut Flash::open(flash.into_inner(), RANGE).unwrap(),
                    Some(&new)
                ));
            }
        }
        previous = Some(new);
    }
}

#[test]
fn a_cut_at_any_byte_of_a_save_leaves_the_previous_or_the_new_snapshot() {
    cut_everywhere::<1, 1, false>(save_at_once);
}

#[test]
fn so_does_a_cut_at_any_byte_of_a_save_in_steps_to_a_flash_with_ecc() {
    cut_everywhere::<4, 32, true>(save_in_steps);
}

#[test]
fn a_step_erases_one_sector_and_a_save_in_steps_none() {
    let (mut chip, world) = (Plain::new(), grown(1, 30, 512));
    let mut flash = Flash::open(&mut chip, RANGE).unwrap();
    assert!(matches!(
        flash.begin(SAVED.saver(&world)),
        Err(Error::Misuse(_))
    ));
    assert_eq!(
        [(); 4].map(|()| flash.erase_step().unwrap()),
        [false, false, true, true]
    );
    let mut save = flash.begin(SAVED.saver(&world)).unwrap();
    while save.step(16).unwrap().is_none() {}
    assert!(matches!(
        flash.begin(SAVED.saver(&world)),
        Err(Error::Misuse(_))
    ));
    assert_eq!(chip.erasures, 3);
}

#[test]
fn a_save_that_is_too_large_dropped_or_not_taken_leaves_the_latest() {
    let (small, mut large) = (grown(1, 10, 512), grown(1, 400, 512));
    let mut flash = Flash::open(Plain::new(), RANGE).unwrap();
    assert_eq!(flash.capacity(), 3 * 512 - 16);
    save_at_once(&mut flash, &small).unwrap();

    assert_eq!(save_at_once(&mut flash, &large), Err(Error::NoRoom));
    while !flash.erase_step().unwrap() {}
    assert_eq!(
        flash.begin(SAVED.saver(&large)).unwrap().step(700),
        Ok(None)
    );
    let mut base = Base::NONE;
    SAVED
        .save_changes(&mut large, &mut base, Vec::new())
        .unwrap();
    let delta = flash.save(SAVED.change_saver(&mut large, &mut base));
    assert!(matches!(delta, Err(Error::Misuse(_))));

    let worn = Some(4 * SECTOR + 100);
    let mut flash = Flash::open(
        Chip {
            worn,
            ..flash.into_inner()
        },
        RANGE,
    )
    .unwrap();
    assert_eq!(
        save_at_once(&mut flash, &grown(2, 10, 512)),
        Err(Error::NotWritten)
    );
    let mut flash = Flash::open(flash.into_inner(), RANGE).unwrap();
    assert!(is_latest(&mut flash, Some(&save(&small))));
}

#[test]
fn if_the_latest_snapshot_decays_the_one_before_is_found() {
    let [older, newer] = [1, 2].map(|seed| grown(seed, 10, 512));
    let mut flash = Flash::open(Plain::new(), RANGE).unwrap();
    save_at_once(&mut flash, &older).unwrap();
    save_at_once(&mut flash, &newer).unwrap();
    let mut chip = flash.into_inner();
    chip.bytes[4 * SECTOR + 100] ^= 1;
    assert!(is_latest(
        &mut Flash::open(chip, RANGE).unwrap(),
        Some(&save(&older))
    ));
}

#[test]
fn the_page_does_not_change_what_is_stored() {
    let (mut small, mut large, world) = (Plain::new(), Plain::new(), grown(1, 30, 512));
    let mut flash = Flash::<_, 16>::open_with_page(&mut small, RANGE).unwrap();
    flash.save(SAVED.saver(&world)).unwrap();
    save_at_once(&mut Flash::open(&mut large, RANGE).unwrap(), &world).unwrap();
    assert_eq!(small.bytes, large.bytes);
}

#[test]
fn a_range_is_an_even_number_of_sectors_of_the_chip() {
    for (start, end) in [
        (0, 0),
        (0, 512),
        (0, 1536),
        (4, 1028),
        (0, 1025),
        (3584, 4608),
        (1024, 0),
    ] {
        let opened = Flash::open(Plain::new(), start..end);
        assert!(matches!(opened, Err(Error::Misuse(_))), "{start}..{end}");
    }
}
