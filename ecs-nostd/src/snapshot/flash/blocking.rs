//! What only a blocking flash can do: be a load's source, take a [`Saver`], and save in steps.

use embedded_storage::nor_flash::NorFlash;

use super::write::Writing;
use super::{Flash, Save};
use crate::checksum::{Digest, crc_of};
use crate::schema::Schema;
use crate::snapshot::input::{NOT_WHOLE, measure_whole};
use crate::snapshot::{Error, Saver, Source, Summary};

impl<F: NorFlash, const PAGE: usize> Flash<F, PAGE> {
    /// The newest sound save, to load. The load's summary says if that [is outdated](Summary::is_outdated).
    /// `None` means that nothing was ever saved: if all saves are lost, the load fails and says so.
    pub fn latest(&mut self) -> Option<impl Source> {
        let save = self.newest().map(Ok).or(self.state.lack().map(Err))?;
        Some(Stored { flash: self, save })
    }

    /// Any save, to load.
    pub fn source(&mut self, save: Save) -> impl Source {
        Stored {
            flash: self,
            save: Ok(save),
        }
    }

    /// Saves at once, and erases the sectors that this needs and that are not erased yet.
    ///
    /// # Errors
    ///
    /// Those of [`FlashSave::step`], [`Error::Unread`], and [`Error::Misuse`] for a saver that writes a delta or has
    /// been stepped.
    pub fn save<S: Schema>(&mut self, saver: Saver<'_, S>) -> Result<Summary, Error> {
        let mut save = FlashSave::new(self, saver)?;
        loop {
            if let Some(summary) = save.step(usize::MAX)? {
                return Ok(summary);
            }
        }
    }

    /// Starts a save that goes in steps and never erases. Dropping it leaves the saves that there are.
    ///
    /// # Errors
    ///
    /// [`Error::Misuse`] unless [`erase_step`](Self::erase_step) has returned `true` since the last
    /// save began, and for a saver that writes a delta or has been stepped.
    pub fn begin<'f, 'w, S: Schema>(
        &'f mut self,
        saver: Saver<'w, S>,
    ) -> Result<FlashSave<'f, 'w, F, S, PAGE>, Error> {
        self.require_erased()?;
        FlashSave::new(self, saver)
    }

    /// [`begin`](Self::begin) for a snapshot in a buffer. It borrows no world, so ticks can run between its steps.
    ///
    /// # Errors
    ///
    /// [`Error::Misuse`] as for `begin`, what is wrong with the snapshot, [`Error::NoRoom`] and [`Error::Unread`].
    pub fn begin_bytes<'f, 'b>(
        &'f mut self,
        snapshot: &'b [u8],
    ) -> Result<FlashWrite<'f, 'b, F, PAGE>, Error> {
        self.require_erased()?;
        let summary = measure_whole(snapshot)?;
        let snapshot = snapshot.get(..summary.bytes as usize).unwrap_or_default();
        let writing = self.start(summary.bytes, crc_of(snapshot))?;
        Ok(FlashWrite {
            flash: self,
            writing,
            snapshot,
            taken: 0,
            outcome: Ok(summary),
        })
    }

    fn require_erased(&self) -> Result<(), Error> {
        let misuse = Error::Misuse("the flash must be erased before a save begins");
        (self.state.ready >= self.ring.half())
            .then_some(())
            .ok_or(misuse)
    }
}

struct Stored<'f, F, const PAGE: usize> {
    flash: &'f mut Flash<F, PAGE>,
    save: Result<Save, Error>,
}

impl<F: NorFlash, const PAGE: usize> Source for Stored<'_, F, PAGE> {
    fn read_at(&mut self, offset: u64, buffer: &mut [u8]) -> Result<(), Error> {
        self.flash
            .read(self.save?, offset.try_into().unwrap_or(u32::MAX), buffer)
    }

    fn is_outdated(&self) -> bool {
        self.save
            .is_ok_and(|save| self.flash.state.has_outdated(&save))
    }
}

/// A save to flash under way: see [`Flash::begin`]. It encodes the world twice, first to find its length.
#[must_use = "it writes nothing until it is stepped"]
pub struct FlashSave<'f, 'w, F, S: Schema, const PAGE: usize = 256> {
    flash: &'f mut Flash<F, PAGE>,
    saver: Saver<'w, S>,
    /// Of the encoding under way.
    digest: Digest,
    /// The length and the checksum that the first encoding has come to.
    first: Option<(u64, u32)>,
    writing: Option<Writing>,
    /// The start of the next piece.
    piece: heapless::Vec<u8, PAGE>,
}

crate::util::opaque_format!([F, S: Schema, const PAGE: usize] FlashSave<'_, '_, F, S, PAGE>, "FlashSave");

impl<'f, 'w, F: NorFlash, S: Schema, const PAGE: usize> FlashSave<'f, 'w, F, S, PAGE> {
    fn new(flash: &'f mut Flash<F, PAGE>, saver: Saver<'w, S>) -> Result<Self, Error> {
        if !saver.is_whole() {
            return Err(NOT_WHOLE);
        }
        Ok(Self {
            flash,
            saver,
            digest: Digest::NEW,
            first: None,
            writing: None,
            piece: heapless::Vec::new(),
        })
    }

    /// [`Saver::step`] into the flash. Once it returns the summary, the new save is the newest.
    ///
    /// # Errors
    ///
    /// Those of `Saver::step`, [`Error::Flash`] and [`Error::NotWritten`]. After those two, the next save goes
    /// to another sector if there is one.
    pub fn step(&mut self, bytes: usize) -> Result<Option<Summary>, Error> {
        let Some((len, checksum)) = self.first else {
            let measure = &mut |bytes: &[u8]| {
                self.digest.update(bytes);
                Ok(())
            };
            if let Some(summary) = self.saver.rehearse(measure, bytes)? {
                self.first = Some((summary.bytes, self.digest.finalize()));
                self.digest = Digest::NEW;
            }
            return Ok(None);
        };
        let write = &mut |bytes: &[u8]| {
            const OTHER_BYTES: Error = Error::Misuse("the world has changed while it was saved");
            let writing = match &mut self.writing {
                Some(writing) => writing,
                none => none.insert(self.flash.start(len, checksum)?),
            };
            self.digest.update(bytes);
            if bytes.is_empty() {
                return match u64::from(writing.done) == len && self.digest.finalize() == checksum {
                    true => Ok(self.flash.finish(writing)?),
                    false => Err(OTHER_BYTES),
                };
            }
            let mut rest = bytes;
            while !rest.is_empty() {
                let (_, len) = self.flash.next_piece(writing);
                let room = len.saturating_sub(self.piece.len());
                let taken = rest.split_off(..room.min(rest.len())).filter(|_| room != 0);
                taken
                    .and_then(|taken| self.piece.extend_from_slice(taken).ok())
                    .ok_or(OTHER_BYTES)?;
                if self.piece.len() == len {
                    self.flash.put(writing, &self.piece)?;
                    self.piece.clear();
                }
            }
            Ok(())
        };
        self.saver.step_into(write, bytes)
    }
}

/// A save of a buffer to flash under way: see [`Flash::begin_bytes`].
#[must_use = "it writes nothing until it is stepped"]
pub struct FlashWrite<'f, 'b, F, const PAGE: usize = 256> {
    flash: &'f mut Flash<F, PAGE>,
    writing: Writing,
    snapshot: &'b [u8],
    /// The bytes that the steps have taken, which are all once the save has ended.
    taken: usize,
    outcome: Result<Summary, Error>,
}

crate::util::opaque_format!([F, const PAGE: usize] FlashWrite<'_, '_, F, PAGE>, "FlashWrite");

impl<F: NorFlash, const PAGE: usize> FlashWrite<'_, '_, F, PAGE> {
    /// Takes the next `bytes` of the snapshot, and at least one. Once it returns the summary, the new save is
    /// the newest.
    ///
    /// # Errors
    ///
    /// [`Error::Flash`] and [`Error::NotWritten`]. Each later step gives the same.
    pub fn step(&mut self, bytes: usize) -> Result<Option<Summary>, Error> {
        let len = self.snapshot.len();
        if self.taken < len {
            self.taken = self.taken.saturating_add(bytes.max(1)).min(len);
            let unwritten = self.snapshot.get(self.writing.done as usize..self.taken);
            let mut written = self
                .flash
                .put(&mut self.writing, unwritten.unwrap_or_default());
            if written.is_ok() && self.taken == len {
                written = self.flash.finish(&self.writing);
            }
            if let Err(error) = written {
                (self.taken, self.outcome) = (len, Err(error.into()));
            }
        }
        self.outcome
            .map(|summary| (self.taken == len).then_some(summary))
    }
}
