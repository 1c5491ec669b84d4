//! The saves in a copy of a range, for a tool that does not know the chip.

use alloc::vec::Vec;
use core::cmp::Reverse;
use core::num::NonZeroU32;

use embedded_storage::nor_flash::{ErrorType, NorFlash, NorFlashErrorKind, ReadNorFlash};

use super::driver::Page;
use super::find::Half;
use super::ring::Ring;
use super::{Flash, State};

struct Image<'i>(&'i [u8]);

impl ErrorType for Image<'_> {
    type Error = NorFlashErrorKind;
}

impl ReadNorFlash for Image<'_> {
    const READ_SIZE: usize = 1;

    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), Self::Error> {
        let rest = self.0.get(offset as usize..);
        let stored = rest.and_then(|rest| rest.get(..bytes.len()));
        bytes.copy_from_slice(stored.ok_or(NorFlashErrorKind::OutOfBounds)?);
        Ok(())
    }

    fn capacity(&self) -> usize {
        self.0.len()
    }
}

impl NorFlash for Image<'_> {
    const WRITE_SIZE: usize = 1;
    const ERASE_SIZE: usize = 1;

    fn erase(&mut self, _: u32, _: u32) -> Result<(), Self::Error> {
        Err(NorFlashErrorKind::Other)
    }

    fn write(&mut self, _: u32, _: &[u8]) -> Result<(), Self::Error> {
        Err(NorFlashErrorKind::Other)
    }
}

/// The completed saves in a copy of the whole range of a [`Flash`], of either layout, from the newest to
/// the oldest. Each is its snapshot, or `None` if that is damaged or lost.
///
/// It tries words of 1 to 512 bytes and sectors of 64 bytes or more, both powers of two, and takes the
/// sizes by which it finds the most. A save has a checksum, so wrong sizes cannot give wrong bytes.
pub fn saves_in(image: &[u8]) -> Vec<Option<Vec<u8>>> {
    let len = u32::try_from(image.len()).unwrap_or(0);
    let words = (0..10).filter_map(|bits| NonZeroU32::new(1 << bits));
    let rings = words.flat_map(|word| {
        let sizes = (6..len.trailing_zeros().min(31)).map(|bits| 1 << bits);
        sizes.filter_map(move |erased| Ring::new(0..len, erased, word))
    });
    let lists = rings
        .filter(|ring| ring.base(ring.half()) > ring.seal)
        .map(|ring| (ring, saves_by(image, ring)));
    let best = lists.max_by_key(|(_, saves)| (saves.iter().flatten().count(), saves.len()));
    let Some((ring, mut saves)) = best else {
        return Vec::new();
    };
    // A newer save may be known only by what it has left in other sectors.
    if let [Some(_), ..] = saves[..] {
        let mut flash = open(image, ring);
        flash.survey();
        saves.splice(..0, flash.loss().map(|_| None));
    }
    saves
}

fn open(image: &[u8], ring: Ring) -> Flash<Image<'_>, 512> {
    Flash {
        flash: Image(image),
        ring,
        state: State::default(),
        page: Page([0; 512]),
    }
}

fn saves_by(image: &[u8], ring: Ring) -> Vec<Option<Vec<u8>>> {
    let mut flash = open(image, ring);
    let mut halves = [Half::default(); 2];
    flash.old_saves(&mut halves);
    let mut saves: Vec<_> = halves.iter().filter_map(|half| half.save).collect();
    for sector in 0..ring.count.get() {
        flash.walk(sector, |save, is_completed| {
            saves.extend(is_completed.then_some(*save));
        });
    }
    saves.sort_by_key(|save| Reverse(save.rank));
    // Sound saves do not overlap, so seals that claim more cannot make this slow.
    let mut room = 2 * image.len();
    let read = saves.into_iter().filter_map(|save| {
        room = room.checked_sub(save.len as usize)?;
        if flash.verify(&save).loss().is_some() {
            // What is left of layout 1 while it is being erased is no loss.
            return save.old.is_none().then_some(None);
        }
        let mut bytes = alloc::vec![0; save.len as usize];
        Some(flash.read(save, 0, &mut bytes).ok().map(|()| bytes))
    });
    read.collect()
}
