//! Erasing sectors and writing saves.

use ecs_nostd_macros::also_blocking;
use embedded_storage::nor_flash::NorFlash;
#[cfg(feature = "async")]
use embedded_storage_async::nor_flash::NorFlash as AsyncNorFlash;

#[cfg(feature = "async")]
use super::AsyncFlash;
use super::driver::{Fault, failed};
use super::find::{Half, Slot};
use super::ring::{MARK_BYTES, RECEIPT, SEQUENCES, Save, stored};
use super::{Flash, Loss};
use crate::checksum::crc_of;
use crate::snapshot::input::measure_whole;
use crate::snapshot::{Error, Summary};

/// A save under way.
pub(super) struct Writing {
    save: Save,
    /// Unless it is added to a sector in use, how many sectors from its first on are known to be erased.
    ready: Option<u32>,
    /// The bytes of the snapshot that have been written.
    pub done: u32,
    seal: [[u8; 4]; 4],
}

/// A receipt or a flag that has lost a bit still does its job, or only costs an erasure.
fn of_mark(outcome: Result<(), Fault>) -> Result<(), Fault> {
    match outcome {
        Err(Fault::NotWritten) => Ok(()),
        outcome => outcome,
    }
}

#[also_blocking]
impl<F: AsyncNorFlash, const PAGE: usize> AsyncFlash<F, PAGE> {
    /// Saves a snapshot from a buffer, which may have other bytes after it. It erases the sectors that this
    /// needs and that are not erased yet.
    ///
    /// # Errors
    ///
    /// What is wrong with the snapshot, [`Error::Misuse`] for a delta, [`Error::NoRoom`] beyond the
    /// [capacity](Self::capacity), [`Error::Unread`], [`Error::Flash`] and [`Error::NotWritten`]. After the last
    /// two, the next save goes to another sector if there is one.
    pub async fn save_bytes(&mut self, snapshot: &[u8]) -> Result<Summary, Error> {
        let summary = measure_whole(snapshot)?;
        let snapshot = snapshot.get(..summary.bytes as usize).unwrap_or_default();
        let writing = &mut self.start(summary.bytes, crc_of(snapshot)).await?;
        self.put(writing, snapshot).await?;
        self.finish(writing).await?;
        Ok(summary)
    }

    /// Erases one sector for later saves, or finds that it is erased. Returns whether there is now room for
    /// a save of any size without an erasure. The newest save stays, and so do the older ones in the half of
    /// the range before it.
    ///
    /// # Errors
    ///
    /// [`Error::Flash`] and [`Error::Unread`].
    pub async fn erase_step(&mut self) -> Result<bool, Error> {
        self.settle().await?;
        if self.state.ready < self.ring.half() {
            self.prepare(self.state.next + self.state.ready).await?;
            self.state.ready += 1;
        }
        Ok(self.state.ready >= self.ring.half())
    }

    /// Lets saves go on after [`Error::Unread`], and gives up what has not been read. It erases each sector
    /// that still cannot be read, so that no save there can come back and pass for the newest.
    ///
    /// # Errors
    ///
    /// [`Error::Flash`].
    pub async fn accept_loss(&mut self) -> Result<(), Error> {
        if !self.state.is_locked {
            return Ok(());
        }
        let (ring, newest, mut halves) = (self.ring, self.state.newest, [Half::default(); 2]);
        self.pay_flags().await?;
        self.old_saves(&mut halves).await;
        for sector in 0..ring.count.get() {
            let (mut highest, mut flag) = (0, None);
            let each = |save: &Save, is_completed| {
                highest = highest.max(save.rank);
                if is_completed && newest.is_none_or(|newest| newest.rank < save.rank) {
                    flag = ring.flag_of(save);
                }
            };
            let (end, _) = self.walk(sector, each).await;
            let is_hiding = |(half, start): (&Half, u32)| {
                let is_newest = half.save.is_some_and(|save| save.rank == SEQUENCES.end);
                sector == start && (half.is_unread || is_newest)
            };
            let is_hiding = halves.iter().zip([0, ring.half()]).any(is_hiding);
            let is_kept =
                newest.is_some_and(|save| ring.span(&save).any(|kept| kept % ring.count == sector));
            if !is_kept && (end == Slot::Broken(Loss::Unread) || is_hiding) {
                self.prepare(sector).await?;
            } else {
                // A save that has come back stays, but it will not be the newest.
                self.state.owed = [flag, None];
                self.pay_flags().await?;
            }
            self.state.sequence = self.state.sequence.max(highest + 1);
        }
        self.state.is_locked = false;
        Ok(())
    }

    /// What comes before any change.
    async fn settle(&mut self) -> Result<(), Fault> {
        if self.state.is_sealing {
            self.survey().await;
            self.state.is_sealing = false;
        }
        if self.state.is_locked {
            return Err(Fault::Unread);
        }
        self.pay_flags().await
    }

    async fn pay_flags(&mut self) -> Result<(), Fault> {
        let mut outcome = Ok(());
        for flag in 0..2 {
            if let Some(address) = self.state.owed[flag]
                && outcome.is_ok()
                && self.look(address, self.ring.mark).await.is_blank()
            {
                outcome = of_mark(self.program(address, &[0; MARK_BYTES as usize]).await);
            }
        }
        self.state.owed = [None; 2];
        outcome
    }

    /// Erases a sector, unless it has its receipt and nothing else. One that is only blank is erased too: a
    /// cut may have left it only just so.
    async fn prepare(&mut self, sector: u32) -> Result<(), Fault> {
        let base = self.ring.base(sector);
        let is_read = self.look(base, MARK_BYTES).await.is_read();
        let [magic, checksum, ..] = self.page.words();
        let old = self.state.newest.as_ref().filter(|save| save.old.is_some());
        let has_receipt =
            is_read && magic == RECEIPT && old.is_none_or(|old| old.checksum == checksum);
        let receipt = stored([RECEIPT, old.map_or(0, |old| old.checksum)]);
        let rest = self.ring.sector.get() - self.ring.mark;
        if has_receipt && self.look(base + self.ring.mark, rest).await.is_blank() {
            return Ok(());
        }
        self.state.changes = self.state.changes.wrapping_add(1);
        let from = self.ring.start + base;
        let erased = self.flash.erase(from, from + self.ring.sector.get()).await;
        erased.map_err(failed)?;
        of_mark(self.program(base, receipt.as_flattened()).await)
    }

    /// Finds the place for a snapshot of this length and checksum.
    pub(super) async fn start(&mut self, len: u64, checksum: u32) -> Result<Writing, Fault> {
        if len > u64::from(self.ring.capacity()) || !SEQUENCES.contains(&self.state.sequence) {
            return Err(Fault::NoRoom);
        }
        self.settle().await?;
        // Whatever is taken here is given back only once the save is complete.
        let (len, free, rank) = (len as u32, self.state.free.take(), self.state.sequence);
        let (at, ready) = match free.and_then(|at| Some((at, self.ring.end(at, len)?))) {
            Some((at, end)) if self.look(at, end - at).await.is_blank() => (at, None),
            _ => (
                self.ring.first_seal(self.state.next),
                Some(core::mem::take(&mut self.state.ready)),
            ),
        };
        self.state.sequence += 1;
        let save = Save {
            at,
            len,
            checksum,
            rank,
            old: None,
            found_at: 0,
        };
        Ok(Writing {
            save,
            ready,
            done: 0,
            seal: stored(save.seal()),
        })
    }

    /// The address and the length of the next piece that is written at once.
    pub(super) fn next_piece(&self, writing: &Writing) -> (u32, usize) {
        let (address, count) = self.ring.locate(&writing.save, writing.done);
        (address, PAGE.min(count as usize))
    }

    /// Writes as many whole pieces as the next `bytes` of the snapshot have.
    pub(super) async fn put(
        &mut self,
        writing: &mut Writing,
        mut bytes: &[u8],
    ) -> Result<(), Fault> {
        loop {
            let (address, len) = self.next_piece(writing);
            let Some(piece @ [_, ..]) = bytes.split_off(..len) else {
                return Ok(());
            };
            let (sector, mut outcome) = (self.ring.sector_of(address), Ok(()));
            let seal = self.ring.base(sector) + writing.save.at % self.ring.sector;
            // The first piece in each sector comes after a seal.
            if address == seal + 2 * self.ring.seal {
                if writing
                    .ready
                    .is_some_and(|ready| ready <= self.steps_to(sector))
                {
                    outcome = self.prepare(sector).await;
                }
                if outcome.is_ok() {
                    outcome = self.program(seal, writing.seal.as_flattened()).await;
                }
            }
            if outcome.is_ok() {
                outcome = self.program(address, piece).await;
            }
            self.avoid_if_failed(writing, address, outcome)?;
            writing.done += piece.len() as u32;
        }
    }

    /// How far a sector lies beyond the next.
    fn steps_to(&self, sector: u32) -> u32 {
        (sector + self.ring.count.get() - self.state.next) % self.ring.count
    }

    /// After a failure at an address, has the next save start beyond it, if there are sectors to spare.
    fn avoid_if_failed(
        &mut self,
        writing: &Writing,
        address: u32,
        outcome: Result<(), Fault>,
    ) -> Result<(), Fault> {
        let steps = self.steps_to(self.ring.sector_of(address)) + 1;
        if outcome.is_err() && writing.ready.is_some() && steps <= self.state.spare {
            (self.state.next, self.state.spare) = (
                (self.state.next + steps) % self.ring.count,
                self.state.spare - steps,
            );
        }
        outcome
    }

    /// Completes a save whose bytes have all been written.
    pub(super) async fn finish(&mut self, writing: &Writing) -> Result<(), Fault> {
        self.state.is_sealing = true;
        let second = writing.save.at + self.ring.seal;
        let sealed = self.program(second, writing.seal.as_flattened()).await;
        self.state.is_sealing = false;
        self.avoid_if_failed(writing, writing.save.at, sealed)?;
        let flag = self.adopt(writing);
        self.pay_flags().await?;
        // A save counts as done only once a loss of its sector would show.
        match flag {
            Some(flag) if self.look(flag, self.ring.mark).await.read()?.is_blank() => {
                Err(Fault::NotWritten)
            }
            _ => Ok(()),
        }
    }

    /// Makes a completed save the newest. Returns the flag that the one before is owed.
    fn adopt(&mut self, Writing { save, ready, .. }: &Writing) -> Option<u32> {
        let (state, ring) = (&mut self.state, &self.ring);
        state.changes = state.changes.wrapping_add(1);
        if let Some(ready) = ready {
            let span = ring.span(save);
            state.ready = ready.saturating_sub(span.len() as u32);
            state.owed = [
                state.newest.as_ref().and_then(|save| ring.flag_of(save)),
                None,
            ];
            state.keep(ring, span);
        }
        state.newest = Some(Save {
            found_at: state.changes,
            ..*save
        });
        state.loss = None;
        state.free = ring
            .end(save.at, save.len)
            .filter(|&end| end % ring.sector != 0);
        state.owed[0]
    }
}
