//! Snapshots in NOR flash: a log that goes round a whole range.
//!
//! The logic is written once, as async code, and `#[also_blocking]` makes its blocking twin.

mod blocking;
mod driver;
mod find;
mod restore;
mod ring;
mod write;

use core::num::NonZeroU32;
use core::ops::Range;

use ecs_nostd_macros::also_blocking;
use embedded_storage::nor_flash::NorFlash;
#[cfg(feature = "async")]
use embedded_storage_async::nor_flash::NorFlash as AsyncNorFlash;

use super::Error;
use crate::error::message;
pub use blocking::{FlashSave, FlashWrite};
use driver::{Fault, Page, Target};
pub use ring::Save;
use ring::{Ring, SEAL_BYTES};

/// Why a flash cannot give the newest save that it has had.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Loss {
    /// That save has been read, and is not what was written.
    Damaged,
    /// The driver has failed to read what may be that save, so it may be whole.
    Unread,
}

message!([] Loss, |loss, f, say| match loss {
    Loss::Damaged => say!(f, "the newest save in the flash is damaged"),
    Loss::Unread => say!(f, "the newest save in the flash cannot be read"),
});

/// What is known of a range.
#[derive(Default)]
struct State {
    /// The newest sound save, whose sectors are never erased.
    newest: Option<Save>,
    loss: Option<Loss>,
    /// Whether a save may be there that nobody has read, so that nothing may be written.
    is_locked: bool,
    /// Whether the seal that completes a save is being written. If that is dropped, only a look can tell.
    is_sealing: bool,
    /// The number of the next save.
    sequence: u32,
    /// Where a small save can be added to the sector of the newest.
    free: Option<u32>,
    /// The sector in which any other starts, how many from there on are known to be erased, and how many
    /// may be passed over, with room left for a save of any size.
    next: u32,
    ready: u32,
    spare: u32,
    /// The addresses of flags that are yet to be written.
    owed: [Option<u32>; 2],
    /// Counts the erasures and the saves.
    changes: u32,
}

impl State {
    /// Has the next saves go after these sectors, and spare them.
    fn keep(&mut self, ring: &Ring, sectors: Range<u32>) {
        (self.next, self.spare) = (
            sectors.end % ring.count,
            ring.half().saturating_sub(sectors.len() as u32),
        );
    }

    /// Whether a save that has been found since the last change is the newest.
    fn is_newest(&self, save: &Save) -> bool {
        self.newest.is_some_and(|newest| newest.rank == save.rank)
    }

    /// Whether there has been a newer save than this one.
    fn has_outdated(&self, save: &Save) -> bool {
        self.loss.is_some() || !self.is_newest(save)
    }

    /// Why there is no sound save, unless there has never been one.
    fn lack(&self) -> Option<Error> {
        self.loss.map(|loss| {
            if loss == Loss::Damaged {
                Error::Damaged
            } else {
                Error::Unread
            }
        })
    }
}

/// A range of NOR flash that keeps snapshots. After a power cut at any moment, it has the previous save or
/// the new one, whole. The manual's page on flash says how it wears, and what its driver must do.
///
/// It writes each word once per erasure, in pieces of `PAGE` bytes, and reads each back. `Flash` is for the
/// drivers of `embedded-storage`, and `AsyncFlash` for those of `embedded-storage-async`.
#[also_blocking]
// The fields that are used most come first, where short instructions reach them.
#[repr(C)]
pub struct AsyncFlash<F, const PAGE: usize = 256> {
    state: State,
    ring: Ring,
    flash: F,
    /// What was last read or written.
    page: Page<PAGE>,
}

crate::util::opaque_format!([F, const PAGE: usize] Flash<F, PAGE>, "Flash");
#[cfg(feature = "async")]
crate::util::opaque_format!([F, const PAGE: usize] AsyncFlash<F, PAGE>, "AsyncFlash");

#[also_blocking]
impl<F: AsyncNorFlash> AsyncFlash<F> {
    /// Finds the newest sound save in `range`, which is an even number of sectors. It reads the seals of all
    /// saves and checks that one's bytes, and writes nothing. What cannot be read is a [loss](Self::loss).
    ///
    /// # Errors
    ///
    /// [`Error::Misuse`] if the range is not an even number of whole sectors.
    pub async fn open(flash: F, range: Range<u32>) -> Result<Self, Error> {
        Self::open_with_page(flash, range).await
    }
}

#[also_blocking]
impl<F: AsyncNorFlash, const PAGE: usize> AsyncFlash<F, PAGE> {
    /// The least that the driver can both read and write.
    const WORD: NonZeroU32 = {
        assert!(
            PAGE >= SEAL_BYTES as usize
                && PAGE.is_multiple_of(F::WRITE_SIZE)
                && PAGE.is_multiple_of(F::READ_SIZE),
            "the page must be at least 16 bytes, and a multiple of what the flash reads and writes: \
             see `Flash::open_with_page`"
        );
        let mut word = F::WRITE_SIZE;
        while !word.is_multiple_of(F::READ_SIZE) {
            word += F::WRITE_SIZE;
        }
        NonZeroU32::new(word as u32).unwrap()
    };

    /// [`open`](Flash::open) with another `PAGE`: a larger one for a flash that writes more than 256
    /// bytes at once, or a smaller one to save memory. It does not affect what is stored.
    ///
    /// # Errors
    ///
    /// [`Error::Misuse`] if the range is not an even number of whole sectors.
    pub async fn open_with_page(flash: F, range: Range<u32>) -> Result<Self, Error> {
        let ring = Ring::new(range.clone(), F::ERASE_SIZE as u32, Self::WORD);
        let ring = ring.filter(|ring| {
            range.end as usize <= flash.capacity() && ring.base(ring.half()) > ring.seal
        });
        let ring = ring.ok_or(Error::Misuse(
            "snapshots take an even number of whole sectors of the flash",
        ))?;
        let mut this = Self {
            flash,
            ring,
            state: State::default(),
            page: Page([0; PAGE]),
        };
        this.survey().await;
        Ok(this)
    }

    /// The most bytes of a snapshot, which is a little less than half the range.
    pub fn capacity(&self) -> u32 {
        self.ring.capacity()
    }

    /// The newest sound save. Without one, the flash is new only if it has no [loss](Self::loss) either.
    pub fn newest(&self) -> Option<Save> {
        self.state.newest
    }

    /// Whether the flash has had a newer save than the [newest](Self::newest) that it can give. That stays
    /// known across erasures and resets, until the next save.
    pub fn loss(&self) -> Option<Loss> {
        self.state.loss
    }

    /// Fills `buffer` with the bytes of a save's snapshot from `offset` on.
    ///
    /// # Errors
    ///
    /// [`Error::Truncated`] if there are not that many, [`Error::Misuse`] if an older save was found before the
    /// flash was last written, and [`Error::Flash`], after which the flash takes [no new save](Error::Unread).
    pub async fn read(&mut self, save: Save, offset: u32, buffer: &mut [u8]) -> Result<(), Error> {
        if save.found_at != self.state.changes && Some(save) != self.state.newest {
            return Err(Error::Misuse(
                "the flash has been written since this save was found",
            ));
        }
        let len = u32::try_from(buffer.len()).ok();
        let end = len.and_then(|len| offset.checked_add(len));
        let end = end.ok_or(Error::Truncated)?;
        let read = self.scan(&save, offset, end, Target::Buffer(buffer)).await;
        self.state.is_locked |= matches!(read, Err(Fault::Flash(_)));
        Ok(read?)
    }

    /// Gives back the driver.
    pub fn release(self) -> F {
        self.flash
    }
}
