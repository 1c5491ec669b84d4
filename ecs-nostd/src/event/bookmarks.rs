//! How far each reader of a queue of signals has come, for snapshots.
//!
//! A cursor lies with its reader, where a snapshot cannot see it. So each reader takes a bookmark in
//! the queue, and keeps a copy of its position there. A load replaces all bookmarks with those of the
//! snapshot, and each reader then looks for its own.

use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, AtomicU32};

use super::Cursor;
use super::cursor::Position;
use super::progress::{Progress, STOPS, Stop};
use crate::raw::Ring;
use crate::target::keep_rolled;

/// With as many readers or more, a snapshot has every signal that the queue keeps.
pub(crate) const BOOKMARKS: usize = 8;
/// The id of every reader that is no system of a schedule.
const NAMELESS: u32 = 1;

/// Its atomics only let a reader write through a shared world. They order nothing.
pub(super) struct Bookmark {
    /// Whose it is, or 0 if it is unused.
    id: AtomicU32,
    /// Whether a reader has it.
    is_taken: AtomicBool,
    /// The signals that its reader had missed when it was saved, until that is told.
    missed: AtomicU32,
    /// The low half of the reader's position.
    read: AtomicU32,
    stops: [AtomicU32; STOPS],
}

impl Bookmark {
    /// Returns whether no other reader has it.
    fn take(&self) -> bool {
        #[cfg(target_has_atomic = "8")]
        return !self.is_taken.swap(true, Relaxed);
        #[cfg(not(target_has_atomic = "8"))]
        critical_section::with(|_| {
            let was_taken = self.is_taken.load(Relaxed);
            self.is_taken.store(true, Relaxed);
            !was_taken
        })
    }

    /// For the reader that has it.
    pub fn take_missed(&self) -> u32 {
        let missed = self.missed.load(Relaxed);
        self.missed.store(0, Relaxed);
        missed
    }

    #[inline]
    pub fn set_position(&self, position: &Position) {
        self.read.store(position.read as u32, Relaxed);
    }

    pub fn set_stops(&self, stops: [Stop; STOPS]) {
        for (word, Stop { passed, end }) in self.stops.iter().zip(stops) {
            word.store(u32::from(passed) << 16 | u32::from(end), Relaxed);
        }
    }

    fn stops(&self) -> [Stop; STOPS] {
        self.stops.each_ref().map(|word| {
            let word = word.load(Relaxed);
            let (passed, end) = ((word >> 16) as u16, word as u16);
            Stop { passed, end }
        })
    }
}

/// What a cursor knows of its bookmark.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Seat {
    /// The reader's id, or 0 before its first turn.
    id: u32,
    /// The queue's count of loads when it took the bookmark.
    loads: u32,
    /// The bookmark's index plus one, or 0 for none.
    place: u8,
    /// Whether the cursor's progress comes from a snapshot, and has yet to be counted.
    pub is_restored: bool,
}

impl Seat {
    pub const NONE: Self = Self {
        id: 0,
        loads: 0,
        place: 0,
        is_restored: false,
    };

    /// The seat of a clone of its cursor, which has to take a bookmark of its own.
    pub fn for_clone(&self) -> Self {
        Self {
            loads: self.loads,
            ..Self::NONE
        }
    }
}

/// A bookmark as a snapshot has it.
#[derive(Clone, Copy)]
pub(crate) struct Saved {
    pub id: u32,
    /// The signals that its reader has missed, and has not been told of.
    pub missed: u32,
    /// The entries from its position up to the newest.
    pub behind: u32,
    pub stops: [Stop; STOPS],
}

pub(crate) struct Bookmarks {
    /// Those in use come first.
    all: [Bookmark; BOOKMARKS],
    loads: u32,
    /// What the ring had sent before the last load. No reader gets those.
    floor: u64,
}

impl Bookmarks {
    #[expect(clippy::declare_interior_mutable_const, reason = "it is only copied")]
    pub(super) const EMPTY: Self = Self {
        all: [const {
            Bookmark {
                id: AtomicU32::new(0),
                is_taken: AtomicBool::new(false),
                missed: AtomicU32::new(0),
                read: AtomicU32::new(0),
                stops: [const { AtomicU32::new(0) }; STOPS],
            }
        }; BOOKMARKS],
        loads: 0,
        floor: 0,
    };

    /// The bookmark of a reader, which has this `name` if it is a system of a schedule. On its first
    /// turn, and on its first after a load, this finds the bookmark and moves the cursor to it.
    #[inline]
    pub(super) fn of(
        &self,
        cursor: &mut Cursor,
        name: Option<&str>,
        ring: &Ring,
    ) -> Option<&Bookmark> {
        if cursor.seat.id == 0 || cursor.seat.loads != self.loads {
            self.find(cursor, name, ring);
        }
        self.all.get(usize::from(cursor.seat.place).wrapping_sub(1))
    }

    #[cold]
    fn find(&self, cursor: &mut Cursor, name: Option<&str>, ring: &Ring) {
        // FNV-1a, which is part of the format.
        let hash = |name: &str| {
            let mix = |hash: u32, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
            name.bytes().fold(0x811c_9dc5, mix).max(NAMELESS + 1)
        };
        let seat = &mut cursor.seat;
        if seat.id == 0 {
            seat.id = name.map_or(NAMELESS, hash);
        }
        let (id, last_place) = (seat.id, seat.place);
        let has_id = |bookmark: &Bookmark, id| bookmark.id.load(Relaxed) == id;
        // It prefers the one that it had, then one with its id, then an unused one, then any.
        let taken = (0..4 * BOOKMARKS).find_map(|choice| {
            keep_rolled();
            let (place, bookmark) = (choice % BOOKMARKS + 1, &self.all[choice % BOOKMARKS]);
            let suits = match choice / BOOKMARKS {
                0 => has_id(bookmark, id) && place == usize::from(last_place),
                1 => has_id(bookmark, id),
                2 => has_id(bookmark, 0),
                _ => true,
            };
            (suits && bookmark.take()).then_some((place as u8, bookmark))
        });

        seat.place = taken.map_or(0, |(place, ..)| place);
        // A clone keeps the position of its original, unless there has been a load since.
        let has_missed_load = core::mem::replace(&mut seat.loads, self.loads) != self.loads;
        if has_missed_load {
            (cursor.position.read, cursor.progress) = (self.floor, Progress::NONE);
        }
        let Some((_, bookmark)) = taken else {
            return;
        };
        // If several had its id, it could take another's. It then reads all, so that it loses none.
        let is_certain = self.all.iter().filter(|it| has_id(it, id)).count() == 1;
        if has_id(bookmark, id) && is_certain && has_missed_load {
            let read = bookmark.read.load(Relaxed).wrapping_sub(self.floor as u32);
            cursor.position.read = (self.floor + u64::from(read)).min(ring.sent());
            cursor.progress.stops = bookmark.stops();
            seat.is_restored = true;
        } else {
            bookmark.take_missed();
        }
        bookmark.id.store(id, Relaxed);
        bookmark.set_position(&cursor.position);
        bookmark.set_stops(cursor.progress.stops);
    }

    /// How many of the ring's newest entries are from after the last load.
    pub(super) fn visible(&self, ring: &Ring, capacity: usize) -> usize {
        (ring.sent() - self.floor).min(capacity as u64) as usize
    }

    /// The bookmark with this index, if it is in use.
    pub(super) fn saved(&self, index: usize, ring: &Ring) -> Option<Saved> {
        let bookmark = self.all.get(index)?;
        Some(Saved {
            id: Some(bookmark.id.load(Relaxed)).filter(|&id| id != 0)?,
            missed: bookmark.missed.load(Relaxed),
            behind: (ring.sent() as u32).wrapping_sub(bookmark.read.load(Relaxed)),
            stops: bookmark.stops(),
        })
    }

    /// Starts a load: hides all that the ring has, and sends every reader to look for its bookmark.
    pub(super) fn reset(&mut self, ring: &Ring) {
        *self = Self {
            loads: self.loads.wrapping_add(1),
            floor: ring.sent(),
            ..Self::EMPTY
        };
    }

    /// Adds a bookmark of a snapshot whose signals have been sent, if there is room for it.
    pub(super) fn restore(&mut self, saved: Saved, ring: &Ring) {
        let read = ring
            .sent()
            .saturating_sub(saved.behind.into())
            .max(self.floor);
        if let Some(bookmark) = self.all.iter().find(|it| it.id.load(Relaxed) == 0) {
            bookmark.id.store(saved.id, Relaxed);
            bookmark.missed.store(saved.missed, Relaxed);
            bookmark.read.store(read as u32, Relaxed);
            bookmark.set_stops(saved.stops);
        }
    }
}
