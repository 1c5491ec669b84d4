//! Finding the saves in a range, and what has become of those that are not there.

use ecs_nostd_macros::also_blocking;
use embedded_storage::nor_flash::NorFlash;
#[cfg(feature = "async")]
use embedded_storage_async::nor_flash::NorFlash as AsyncNorFlash;

#[cfg(feature = "async")]
use super::AsyncFlash;
use super::driver::{Seen, Target};
use super::ring::{MARK_BYTES, OLD_MAGIC, RECEIPT, SEAL_BYTES, SEQUENCES, Save, is_near, stored};
use super::{Flash, Loss};
use crate::checksum::Digest;

/// What a pair of seals says. The first is written before a snapshot, and the second after it.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Slot {
    Blank,
    /// Nothing more can be found in this sector, or be added to it.
    #[default]
    Closed,
    /// A save has been completed here, but neither seal says where it ends.
    Broken(Loss),
    /// A save, and whether it has been completed.
    Entry(bool),
}

/// A sector that has had a save which cannot be had, and why, or none. The worse loss is the greater.
#[derive(Clone, Copy, Default)]
struct Doubt(u32);

impl Doubt {
    /// No range has so many sectors.
    const UNREAD: u32 = 1 << 31;

    fn new(loss: Loss, sector: u32) -> Self {
        Self((sector + 1) | (u32::from(loss == Loss::Unread) * Self::UNREAD))
    }

    fn raise(&mut self, other: Self) {
        self.0 = self.0.max(other.0);
    }

    fn loss(self) -> Option<Loss> {
        match self.0 {
            0 => None,
            1..Self::UNREAD => Some(Loss::Damaged),
            Self::UNREAD.. => Some(Loss::Unread),
        }
    }

    /// That sector alone, or none.
    fn sectors(self) -> core::ops::Range<u32> {
        let end = self.0 & !Self::UNREAD;
        end.saturating_sub(1)..end
    }
}

/// What a half has by layout 1.
#[derive(Clone, Copy, Default)]
pub(super) struct Half {
    /// It may be damaged.
    pub save: Option<Save>,
    pub is_unread: bool,
}

/// What a search has found. Each look at the seals might find more, as a read may fail only once.
#[derive(Default)]
struct Found {
    /// The newest completed save below some rank.
    save: Option<Save>,
    /// What follows the last save of its sector, with its address.
    end: (Slot, u32),
    /// The highest sequence number.
    highest: u32,
    /// The worst broken seal, and the worst of the newer saves that are not sound.
    broken: Doubt,
    unsound: Doubt,
    halves: [Half; 2],
}

impl Found {
    #[inline(never)]
    fn offer(&mut self, save: &Save, below: u32) {
        if save.rank < below && self.save.is_none_or(|best| best.rank < save.rank) {
            self.save = Some(*save);
        }
    }
}

#[also_blocking]
impl<F: AsyncNorFlash, const PAGE: usize> AsyncFlash<F, PAGE> {
    /// Reads a pair of seals, and puts the save that they have into `save`.
    async fn slot(&mut self, at: u32, save: &mut Option<Save>) -> Slot {
        *save = None;
        let first = self.look(at, SEAL_BYTES).await;
        self.parse(first, at, save);
        let second = self.look(at + self.ring.seal, SEAL_BYTES).await;
        self.parse(second, at, save);
        match (first, second) {
            _ if save.is_some() => Slot::Entry(!second.is_blank()),
            (Seen::Blank, Seen::Blank) => Slot::Blank,
            (_, Seen::Blank) => Slot::Closed,
            _ if first.is_read() && second.is_read() => Slot::Broken(Loss::Damaged),
            _ => Slot::Broken(Loss::Unread),
        }
    }

    #[inline(never)]
    fn parse(&self, seal: Seen, at: u32, save: &mut Option<Save>) {
        if save.is_none() && seal.is_read() {
            *save = self.ring.parse(at, self.page.words(), self.state.changes);
        }
    }

    /// Whether the mark that has just been seen is a receipt.
    fn is_receipt(&self, mark: Seen) -> bool {
        mark.is_read() && is_near(self.page.words()[0], RECEIPT)
    }

    /// Whether layout 2 has completed a save after this one of layout 1. Its flag says so, but it may have no
    /// room for one, or be half erased. The sector of that next save says so too, and is erased after it.
    async fn is_followed(&mut self, old: &Save) -> bool {
        if let Some(flag) = self.ring.flag_of(old)
            && !self.look(flag, self.ring.mark).await.is_blank()
        {
            return true;
        }
        for sector in 0..self.ring.count.get() {
            let receipt = self.look(self.ring.base(sector), MARK_BYTES).await;
            if (!receipt.is_read() || is_near(self.page.words()[1], old.checksum))
                && let Slot::Entry(true) | Slot::Broken(_) =
                    self.slot(self.ring.first_seal(sector), &mut None).await
            {
                return true;
            }
        }
        false
    }

    /// Shows `each` the saves of a sector. Returns what follows the last, with its address.
    pub(super) async fn walk(
        &mut self,
        sector: u32,
        mut each: impl FnMut(&Save, bool),
    ) -> (Slot, u32) {
        let (mut at, mut save) = (self.ring.first_seal(sector), None);
        while self.ring.sector_of(at) == sector && self.ring.end(at, 1).is_some() {
            let slot = self.slot(at, &mut save).await;
            let (Slot::Entry(is_completed), Some(save)) = (slot, &save) else {
                return (slot, at);
            };
            each(save, is_completed);
            // A save after one that is incomplete would hang on that one's only seal.
            match self.ring.end(at, save.len) {
                Some(end) if is_completed => at = end,
                _ => break,
            }
        }
        (Slot::Closed, 0)
    }

    pub(super) async fn old_saves(&mut self, halves: &mut [Half; 2]) {
        let mut at = 0;
        for half in &mut *halves {
            half.is_unread = !self.look(at, SEAL_BYTES).await.is_read();
            let [magic, sequence, len, checksum] = self.page.words();
            let bytes = self.ring.base(self.ring.half());
            half.save = (!half.is_unread && is_near(magic, OLD_MAGIC)).then_some(Save {
                at,
                len: len.min(bytes.saturating_sub(self.ring.seal)),
                checksum,
                rank: 0,
                old: Some(sequence),
                found_at: self.state.changes,
            });
            at = bytes;
        }
        let (ahead, is_last) = match halves.each_mut().map(|half| half.save.as_mut()) {
            [Some(first), Some(second)] => {
                let lead = second.old.unwrap_or(0).wrapping_sub(first.old.unwrap_or(0));
                let ahead = if lead.cast_signed() > 0 {
                    second
                } else {
                    first
                };
                (ahead, lead.cast_signed().unsigned_abs() == 1)
            }
            [Some(only), None] | [None, Some(only)] => (only, true),
            [None, None] => return,
        };
        // It can be the newest also where firmware has been rolled back, and has left saves of layout 2 behind.
        let is_newest = is_last && !self.is_followed(ahead).await;
        ahead.rank = if is_newest { SEQUENCES.end } else { 1 };
    }

    /// Looks at every seal, for the newest completed save below a rank.
    async fn find(&mut self, below: u32, found: &mut Found) {
        self.old_saves(&mut found.halves).await;
        (found.save, found.end) = (None, (Slot::Closed, 0));
        for sector in 0..self.ring.count.get() {
            let each = |save: &Save, is_completed| {
                found.highest = found.highest.max(save.rank);
                if is_completed {
                    found.offer(save, below);
                }
            };
            let end = self.walk(sector, each).await;
            if found
                .save
                .is_some_and(|save| self.ring.sector_of(save.at) == sector)
            {
                found.end = end;
            }
            let (Slot::Broken(loss), _) = end else {
                continue;
            };
            // Without a receipt, the sector may hold anything.
            let mark = self.look(self.ring.base(sector), MARK_BYTES).await;
            if loss == Loss::Unread || self.is_receipt(mark) {
                found.broken.raise(Doubt::new(loss, sector));
            }
        }
        for half in 0..2 {
            if let Some(save) = found.halves[half].save {
                found.offer(&save, below);
            }
        }
    }

    /// Checks a save against its checksum. One that fails is read again, as the fault may be the reading's.
    async fn verify(&mut self, save: &Save) -> Doubt {
        let mut loss = Loss::Damaged;
        for _ in 0..2 {
            let mut digest = Digest::NEW;
            let target = Target::Digest(&mut digest);
            if self.scan(save, 0, save.len, target).await.is_err() {
                loss = Loss::Unread;
                break;
            }
            if let Some(sequence) = save.old {
                digest.update(stored([OLD_MAGIC, sequence, save.len]).as_flattened());
            }
            if digest.finalize() == save.checksum {
                return Doubt::default();
            }
        }
        Doubt::new(loss, self.ring.sector_of(save.at))
    }

    /// Finds the newest sound save below a rank.
    async fn find_sound(&mut self, mut below: u32, found: &mut Found) {
        loop {
            self.find(below, found).await;
            let Some(save) = &found.save else { return };
            let doubt = self.verify(save).await;
            match doubt.loss() {
                None => return,
                // What is left of layout 1 while it is being erased is no loss.
                Some(Loss::Damaged) if save.old.is_some() => {}
                Some(_) => found.unsound.raise(doubt),
            }
            below = save.rank;
        }
    }

    /// The sound save before this one, if the flash still has any. It reads every seal again.
    pub async fn before(&mut self, save: Save) -> Option<Save> {
        let mut found = Found::default();
        self.find_sound(save.rank, &mut found).await;
        found.save
    }

    /// Finds the newest sound save, whether any newer one is lost, and where the next goes.
    pub(super) async fn survey(&mut self) {
        let found = &mut Found::default();
        self.find_sound(u32::MAX, found).await;
        self.state.newest = found.save;
        let is_old = found.save.is_some_and(|save| save.old.is_some());
        let flag = found.save.as_ref().and_then(|save| self.ring.flag_of(save));
        let (mut is_vouched, mut is_flagged) = (false, false);
        self.state.owed = [None; 2];
        if let Some(flag) = flag {
            // Before a flag lies its sector's receipt. In layout 1, a word there says that the rest of the
            // range has been looked at, and may since have been erased.
            let before = flag - self.ring.mark;
            let mark = self.look(before, self.ring.mark).await;
            is_vouched = if is_old {
                !mark.is_blank()
            } else {
                self.is_receipt(mark)
            };
            self.state.owed[1] = is_old.then_some(before);
            is_flagged = !self.look(flag, self.ring.mark).await.is_blank();
        }
        if !is_vouched {
            found.unsound.raise(found.broken);
            let mut sector = 0;
            for half in &found.halves {
                if half.is_unread {
                    found.unsound.raise(Doubt::new(Loss::Unread, sector));
                } else if let Some(save) = half.save.as_ref().filter(|it| !self.state.is_newest(it))
                {
                    found.unsound.raise(self.verify(save).await);
                }
                sector = self.ring.half();
            }
        }
        self.conclude(found, flag, is_flagged);

        // A cut may have come between a save that starts a sector and the flag of the one before.
        if let Some(save) = found.save.as_ref().filter(|_| !is_old)
            && save.at == self.ring.first_seal(self.ring.sector_of(save.at))
        {
            self.find_sound(save.rank, found).await;
            self.state.owed[1] = found.save.as_ref().and_then(|save| self.ring.flag_of(save));
        }
    }

    /// Notes what is lost, and where the next save goes. The `flag` is that of the newest sound save.
    fn conclude(&mut self, found: &Found, flag: Option<u32>, is_flagged: bool) {
        let (state, mut loss) = (&mut self.state, found.unsound.loss());
        state.free = None;
        match found.end {
            _ if found.save.is_none_or(|save| save.old.is_some()) => {}
            (Slot::Blank, at) => state.free = Some(at),
            (Slot::Broken(lost), _) => loss = loss.max(Some(lost)),
            _ => {}
        }
        if is_flagged {
            loss = loss.max(found.broken.loss().or(Some(Loss::Damaged)));
        }
        // Without a sound save, a sector that shows the loss is kept in its place.
        let kept = found.save.as_ref().map(|save| self.ring.span(save));
        state.keep(&self.ring, kept.unwrap_or(found.unsound.sectors()));
        (state.loss, state.is_locked) = (loss, loss == Some(Loss::Unread));
        let mut next = found.highest.saturating_add(1);
        if loss.is_some() {
            // The flag also keeps the loss known after its traces have been erased.
            (state.free, state.owed[0]) = (None, flag);
            // Saves behind a broken seal have numbers that are not known.
            next = next.saturating_add(self.ring.sector.get() / self.ring.seal.max(1));
        }
        state.sequence = next.max(SEQUENCES.start);
    }
}
