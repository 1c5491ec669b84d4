//! Where things lie in a range of flash. `docs/snapshot-format.md` lays that down.
//!
//! ```text
//! receipt | flag | seal, seal, snapshot | seal, seal, snapshot | ...
//! ```
//!
//! Every address here counts from the start of the range.

use core::num::NonZeroU32;
use core::ops::Range;

use crate::checksum::crc_of;

/// What a sector starts with once its erasure has ended.
pub(super) const RECEIPT: u32 = u32::from_le_bytes(*b"ring");
/// What a half starts with in layout 1.
pub(super) const OLD_MAGIC: u32 = u32::from_le_bytes(*b"ECSF");
/// The two saves of layout 1 rank below the first sequence number, or one of them above the last.
pub(super) const SEQUENCES: Range<u32> = 2..u32::MAX - 1;

/// A mark is a flag, or a receipt with the checksum of the save of layout 1 that was the newest then.
pub(super) const MARK_BYTES: u32 = 8;
pub(super) const SEAL_BYTES: u32 = 16;
pub(super) type Seal = [u32; 4];

/// Words as the flash has them.
pub(super) fn stored<const N: usize>(words: [u32; N]) -> [[u8; 4]; N] {
    words.map(u32::to_le_bytes)
}

/// Whether a word is `magic`, but for a flipped bit or two.
pub(super) fn is_near(word: u32, magic: u32) -> bool {
    let without_lowest = |bits: u32| bits & bits.wrapping_sub(1);
    without_lowest(without_lowest(word ^ magic)) == 0
}

/// A save that a flash holds. It is good until that flash is next written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Save {
    /// The address of its first seal.
    pub(super) at: u32,
    pub(super) len: u32,
    pub(super) checksum: u32,
    /// Its sequence number, which is higher for a newer save.
    pub(super) rank: u32,
    /// For a save of layout 1, the sequence number that it has there.
    pub(super) old: Option<u32>,
    /// The [`State::changes`](super::State) at which it was found.
    pub(super) found_at: u32,
}

impl Save {
    /// The length of its snapshot.
    pub fn bytes(&self) -> u32 {
        self.len
    }

    /// Its seal, which is right only at its own address.
    pub(super) fn seal(&self) -> Seal {
        [self.rank, self.len, self.checksum, self.check()]
    }

    #[inline(never)]
    fn check(&self) -> u32 {
        crc_of(stored([self.rank, self.len, self.checksum, self.at]).as_flattened())
    }
}

/// The geometry of a range.
#[derive(Clone, Copy)]
pub(super) struct Ring {
    pub start: u32,
    /// One sector of the chip, or several small ones.
    pub sector: NonZeroU32,
    /// An even number.
    pub count: NonZeroU32,
    /// The least that the chip can both read and write.
    word: NonZeroU32,
    /// The least that it can erase.
    erased: u32,
    /// The room of a receipt or a flag, and of a seal.
    pub mark: u32,
    pub seal: u32,
}

impl Ring {
    /// Returns `None` unless the range is an even number of sectors of `erased` bytes.
    pub fn new(range: Range<u32>, erased: u32, word: NonZeroU32) -> Option<Self> {
        let half = range.len() as u32 / 2;
        let is_aligned = range.start.is_multiple_of(erased)
            && half.is_multiple_of(erased)
            && range.len().is_multiple_of(2);
        // Small sectors are taken together, so that seals and marks are a small part of each.
        let mut sector = erased.max(1);
        while sector < half && (sector / 16 < word.get().max(16) || !half.is_multiple_of(sector)) {
            sector += erased.max(1);
        }
        let sector = NonZeroU32::new(sector).filter(|_| is_aligned)?;
        Some(Self {
            start: range.start,
            sector,
            count: NonZeroU32::new(half / sector * 2)?,
            word,
            erased,
            mark: MARK_BYTES.div_ceil(word.get()) * word.get(),
            seal: SEAL_BYTES.div_ceil(word.get()) * word.get(),
        })
    }

    /// The room that so many bytes take.
    pub fn words(&self, bytes: u32) -> u32 {
        bytes.div_ceil(self.word.get()) * self.word.get()
    }

    /// The bytes of a snapshot that one sector holds.
    fn payload(&self) -> NonZeroU32 {
        let bytes = self
            .sector
            .get()
            .saturating_sub(2 * (self.mark + self.seal));
        NonZeroU32::new(bytes).unwrap_or(NonZeroU32::MIN)
    }

    /// The most sectors of a save, so that the next one always has as many.
    pub fn half(&self) -> u32 {
        self.count.get() / 2
    }

    pub fn capacity(&self) -> u32 {
        self.payload().get() / self.word * self.word.get() * self.half()
    }

    /// The address of a sector, whose number may be up to a lap ahead.
    pub fn base(&self, sector: u32) -> u32 {
        sector % self.count * self.sector.get()
    }

    pub fn first_seal(&self, sector: u32) -> u32 {
        self.flag(sector) + self.mark
    }

    /// The address of the word that says that a later save has been completed in another sector. It lies
    /// between the receipt and the saves, so that an erasure from either end destroys one of those first.
    pub fn flag(&self, sector: u32) -> u32 {
        self.base(sector) + self.mark
    }

    pub fn sector_of(&self, address: u32) -> u32 {
        address / self.sector
    }

    /// The sectors that a save lies in.
    pub fn span(&self, save: &Save) -> Range<u32> {
        let first = self.sector_of(save.at);
        first
            ..first
                + match save.old {
                    Some(_) => (self.seal + save.len).div_ceil(self.sector.get()),
                    None => save.len.div_ceil(self.payload().get()),
                }
    }

    /// The flag of the last sector of a save. One of layout 1 has it at the end of what was erased for it, and
    /// a free word before that, if its snapshot has left the room.
    pub fn flag_of(&self, save: &Save) -> Option<u32> {
        if save.old.is_none() {
            return Some(self.flag(self.span(save).end - 1));
        }
        let end = save.at + self.seal + self.words(save.len);
        let erased = end.checked_next_multiple_of(self.erased)?;
        (end + 2 * self.mark <= erased).then(|| erased - self.mark)
    }

    /// Where the next save would start, if one of `len` bytes at this address fits its sector.
    pub fn end(&self, at: u32, len: u32) -> Option<u32> {
        let end = at.checked_add(2 * self.seal + self.words(len))?;
        (end - self.base(self.sector_of(at)) <= self.sector.get()).then_some(end)
    }

    /// The address of a byte of a save's snapshot, and how many from there on lie in a row.
    pub fn locate(&self, save: &Save, offset: u32) -> (u32, u32) {
        let left = save.len.saturating_sub(offset);
        if save.old.is_some() {
            return (save.at + self.seal + offset, left);
        }
        let (sector, within) = (
            self.sector_of(save.at) + offset / self.payload(),
            offset % self.payload(),
        );
        let start = self.base(sector) + save.at % self.sector + 2 * self.seal;
        (start + within, left.min(self.payload().get() - within))
    }

    /// The save that has this seal at this address, if the seal is sound.
    pub fn parse(&self, at: u32, seal: Seal, found_at: u32) -> Option<Save> {
        let [rank, len, checksum, check] = seal;
        let save = Save {
            at,
            len,
            checksum,
            rank,
            old: None,
            found_at,
        };
        let fits = (1..=self.capacity()).contains(&len)
            && (at % self.sector == self.first_seal(0) || self.end(at, len).is_some());
        (fits && SEQUENCES.contains(&rank) && save.check() == check).then_some(save)
    }
}
