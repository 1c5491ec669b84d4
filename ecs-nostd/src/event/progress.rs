//! Reading signals: each entity once with all its names, however often the reader stops half-way.
//!
//! A reader passes the entries in order. It *holds back* one that has a later entry for the same
//! entity, and gives its names with the last. While it holds back nothing, its position says all.
//! Otherwise it also has to know which of the entries that it has passed it still holds back. Those
//! are the ones whose next entry had been sent by the time that it passed them. So for each run that
//! has stopped meanwhile, it remembers how far it came and how far it could see.

use super::cursor::Position;
use super::log::{Entry, chain};
use crate::entity::Entity;
use crate::raw::Ring;

/// The runs that a reader remembers. After as many, it looks at no newer signal until it holds back
/// nothing, so an entity can then come twice in one run.
pub(crate) const STOPS: usize = 3;

/// How far one run has come, and how far it could see, in entries from the reader's position.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Stop {
    pub passed: u16,
    pub end: u16,
}

/// What a reader has done beyond its position. It is all zero unless it holds entries back.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Progress {
    /// The oldest first.
    pub stops: [Stop; STOPS],
    held: u16,
}

impl Progress {
    pub const NONE: Self = Self {
        stops: [Stop { passed: 0, end: 0 }; STOPS],
        held: 0,
    };

    #[inline]
    pub fn passed(&self) -> u16 {
        self.stops[STOPS - 1].passed
    }

    /// Has the entries from here on judged by all `len`, if there is room to remember that.
    fn look_ahead(&mut self, len: u16) {
        let [first, second, last] = self.stops;
        if last.end == len || last.passed == second.passed {
            self.stops[STOPS - 1].end = len;
        } else if first.passed == 0 {
            self.stops = [second, last, Stop { end: len, ..last }];
        }
    }

    /// Whether the entry at `offset`, whose entity has its next at `next`, was the last to be seen.
    fn has_given(&self, offset: usize, next: usize) -> bool {
        let stop = self
            .stops
            .iter()
            .find(|stop| offset < usize::from(stop.passed));
        stop.is_some_and(|stop| next >= usize::from(stop.end))
    }
}

/// One reader and the entries from its position on.
pub(super) struct Reading<'w> {
    ring: &'w Ring,
    entries: &'w [Entry],
    pub position: &'w mut Position,
    pub progress: &'w mut Progress,
    len: usize,
}

impl<'w> Reading<'w> {
    /// Returns it with the number of signals that were overwritten before the reader was given them.
    /// Unless the progress `is_counted`, it has only its stops.
    #[inline]
    pub fn open(
        (ring, entries): (&'w Ring, &'w [Entry]),
        position: &'w mut Position,
        progress: &'w mut Progress,
        is_counted: bool,
    ) -> (Self, u64) {
        let (mut missed, len) = position.catch_up(ring, entries.len());
        let mut reading = Self {
            ring,
            entries,
            position,
            progress,
            len,
        };
        if reading.progress.passed() != 0 && (missed != 0 || !is_counted) {
            // Which of those that it had passed it held back is then unknown, so all count.
            let counted = reading.recount(missed);
            missed = if is_counted { counted } else { missed };
        }
        (reading, missed)
    }

    /// Mends the progress after `lost` entries have been overwritten, and returns how many of those
    /// the reader had not been given.
    #[cold]
    fn recount(&mut self, lost: u64) -> u64 {
        let unseen = lost.saturating_sub(self.progress.passed().into());
        let (shift, len) = (u16::try_from(lost).unwrap_or(u16::MAX), self.len as u16);
        let moved = |offset: u16| offset.saturating_sub(shift).min(len);
        for stop in &mut self.progress.stops {
            (stop.passed, stop.end) = (moved(stop.passed), moved(stop.end));
        }
        let ahead = usize::from(self.progress.passed())..self.len;
        let lasts = ahead.filter(|&offset| self.at(offset).is_some_and(|entry| entry.later == 0));
        let held = lasts.fold(0_u16, |held, last| held.saturating_add(self.merge(last).1));
        let before = core::mem::replace(&mut self.progress.held, held);
        self.settle();
        unseen + u64::from(before.saturating_sub(held))
    }

    #[inline]
    fn at(&self, offset: usize) -> Option<&'w Entry> {
        let age = self.len.checked_sub(offset).filter(|&age| age != 0)?;
        self.entries
            .get(self.ring.position(age, self.entries.len()))
    }

    /// The names of the entry at `last` and of the earlier ones of its entity that the reader has
    /// not been given, and how many of those it has held back.
    fn merge(&self, last: usize) -> (u32, u16) {
        let entity = self.at(last).map(|entry| entry.entity);
        let all = chain(self.ring, self.entries, self.len - last, self.len);
        let (mut names, mut held, mut next) = (0, 0, last);
        for (age, entry) in all.filter(|(_, entry)| Some(entry.entity) == entity) {
            let offset = self.len - age;
            if self.progress.has_given(offset, next) {
                break;
            }
            held += u16::from(offset < usize::from(self.progress.passed()));
            (names, next) = (names | entry.names, offset);
        }
        (names, held)
    }

    /// Moves the position past all that the reader has passed, unless it holds some of that back.
    fn settle(&mut self) {
        if self.progress.held == 0 {
            let passed = usize::from(core::mem::take(self.progress).passed()).min(self.len);
            self.position.advance(passed);
            self.len -= passed;
        }
    }

    /// The next entity with its names, if that takes no more than a step of the position.
    #[inline]
    pub fn next_alone(&mut self) -> Option<(Entity, u32)> {
        let entry = self
            .at(0)
            .filter(|entry| entry.later | self.progress.held == 0)?;
        self.position.advance(1);
        self.len -= 1;
        Some((entry.entity, entry.names))
    }

    /// The next entity with its names.
    pub fn next(&mut self) -> Option<(Entity, u32)> {
        loop {
            let offset = usize::from(self.progress.passed());
            let entry = self.at(offset)?;
            self.progress.look_ahead(self.len as u16);
            let end = usize::from(self.progress.stops[STOPS - 1].end);
            let is_last = entry.later == 0 || offset + usize::from(entry.later) >= end;
            let merged = is_last.then(|| self.merge(offset));
            self.progress.held = match merged {
                Some((_, held)) => self.progress.held.saturating_sub(held),
                None => self.progress.held.saturating_add(1),
            };
            self.progress.stops[STOPS - 1].passed += 1;
            self.settle();
            if let Some((names, _)) = merged {
                return Some((entry.entity, names));
            }
        }
    }
}
