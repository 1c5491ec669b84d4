//! Narrowing a query to a list of entities.

use core::ptr::NonNull;

use super::buffers::heap_sort_by;
use crate::Entity;
use crate::geometry::WORD_BITS;
use crate::store::{ChunkPtr, Locator, bit};

/// A list of the caller's, which is sorted by row so that a word of a mask is a binary search. Its
/// code is reached through pointers, so that firmware has it only if it makes one.
pub struct Only {
    entities: NonNull<[Entity]>,
    /// That of the last sort.
    locator: Option<Locator>,
    sort: unsafe fn(&mut Self, Locator),
    word: unsafe fn(&Self, Locator, ChunkPtr, usize) -> u32,
}

/// Where an entity is. The dead come first.
///
/// # Safety
///
/// That of [`Locator::locate`].
unsafe fn place(locator: Locator, entity: Entity) -> Option<(ChunkPtr, usize)> {
    // SAFETY: the caller's promise.
    unsafe { locator.locate(entity) }
        .ok()
        .map(|row| (row.chunk, row.index))
}

impl Only {
    /// # Safety
    ///
    /// It is used only while `entities` stays borrowed.
    pub(crate) unsafe fn new(entities: &mut [Entity]) -> Self {
        Self {
            entities: NonNull::from_mut(entities),
            locator: None,
            // SAFETY: the promises of `new` and `sort`.
            sort: |this, locator| unsafe {
                heap_sort_by(this.entities.as_mut(), |&a, &b| {
                    place(locator, a) < place(locator, b)
                });
            },
            // SAFETY: the promises of `new` and `word`.
            word: |this, locator, chunk, first| unsafe {
                let all = this.entities.as_ref();
                let start =
                    all.partition_point(|&entity| place(locator, entity) < Some((chunk, first)));
                let rows = all
                    .iter()
                    .skip(start)
                    .map_while(|&entity| place(locator, entity));
                let rows = rows.take_while(|&at| at < (chunk, first + WORD_BITS));
                rows.fold(0, |word, (_, row)| word | bit(row))
            },
        }
    }

    /// # Safety
    ///
    /// That of [`Locator::locate`].
    #[inline]
    pub(crate) unsafe fn sort(&mut self, locator: Locator) {
        self.locator = Some(locator);
        // SAFETY: the caller's promise.
        unsafe { (self.sort)(self, locator) }
    }

    /// Which of the 32 rows from `first` on are in the list.
    ///
    /// # Safety
    ///
    /// The store has had no structural change since the list was sorted.
    #[inline]
    pub(super) unsafe fn word(&self, chunk: ChunkPtr, first: usize) -> u32 {
        // SAFETY: the caller's promise.
        self.locator.map_or(0, |locator| unsafe {
            (self.word)(self, locator, chunk, first)
        })
    }
}
