//! Entity slots: from a handle to its row.

use core::marker::PhantomData;
use core::ptr::NonNull;

use super::{Chunk, Place};
use crate::entity::Entity;
use crate::error::{Error, Pool};
use crate::target::{concealed, keep_rolled, load_together};

const NONE: u32 = u32::MAX;

#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Slot {
    /// Odd while an entity lives here, and 0 once the slot is retired.
    generation: u32,
    /// The place of that entity, or else the next free slot.
    link: u32,
}

impl Slot {
    /// Where its entity is, if it has one.
    #[inline(always)]
    pub fn place(self) -> Option<Place> {
        (self.generation % 2 == 1).then_some(Place(self.link))
    }
}

/// The slots of a store that have ever been used. The store has no structural change for `'s`.
#[derive(Clone, Copy)]
pub struct SlotTable<'s> {
    start: NonNull<Slot>,
    len: u32,
    store: PhantomData<&'s [Slot]>,
}

impl<'s> SlotTable<'s> {
    #[inline(always)]
    pub(super) fn cast<'t>(self) -> SlotTable<'t> {
        SlotTable {
            start: self.start,
            len: self.len,
            store: PhantomData,
        }
    }

    #[inline(always)]
    pub(crate) fn get(self, index: u32) -> Option<Slot> {
        // SAFETY: the first `len` slots are initialised.
        (index < self.len).then(|| unsafe { self.start.add(index as usize).read() })
    }

    #[cfg(feature = "snapshot")]
    fn all(self) -> &'s [Slot] {
        // SAFETY: the first `len` slots are initialised, and do not change for `'s`.
        unsafe { core::slice::from_raw_parts(self.start.as_ptr(), self.len as usize) }
    }

    /// The place of a living entity.
    #[inline(always)]
    pub(crate) fn place(self, entity: Entity) -> Option<Place> {
        load_together(self.start.addr().get(), self.len as usize);
        if entity.index() >= self.len {
            return None;
        }
        // SAFETY: the first `len` slots are initialised.
        let Slot { generation, link } =
            unsafe { concealed(self.start.add(entity.index() as usize)).read() };
        load_together(generation as usize, link as usize);
        // A handle's generation is odd, so no free slot has it.
        (generation == entity.generation()).then_some(Place(link))
    }

    /// The entity that lives in a slot, if one does.
    #[inline(always)]
    pub(crate) fn living(self, index: u32) -> Option<Entity> {
        let slot = self.get(index)?;
        slot.place().map(|_| Entity::new(index, slot.generation))
    }

    /// The entity of a slot that is known to have one. For any other it is a handle of no entity.
    #[inline(always)]
    pub(crate) fn entity(self, index: u32) -> Entity {
        Entity::new(index, self.get(index).map_or(1, |slot| slot.generation))
    }

    /// [`entity`](Self::entity) for a query's inner loop.
    ///
    /// # Safety
    ///
    /// A row of this store names the slot.
    #[inline(always)]
    pub(crate) unsafe fn entity_of_row(self, index: u32) -> Entity {
        // SAFETY: a row names a slot that has been used.
        Entity::new(
            index,
            unsafe { self.start.add(index as usize).read() }.generation,
        )
    }
}

/// The pool of slots. Freed ones are reused before fresh ones, oldest first, which spreads the
/// wear on their generations. Other modules only ever borrow it shared.
pub(crate) struct Slots {
    start: NonNull<Slot>,
    /// Slots from here on were never used, and are not initialised.
    pub fresh: u32,
    pub capacity: u32,
    /// Free and fresh slots.
    pub available: u32,
    /// Slots that have used up their generations.
    pub retired: u32,
    oldest_free: u32,
    /// Meaningful only while there is an oldest.
    pub newest_free: u32,
}

impl Slots {
    /// # Safety
    ///
    /// `start` points to room for `capacity` slots, which are the pool's for as long as it lives.
    #[inline]
    pub(super) unsafe fn new(start: NonNull<Slot>, capacity: u32) -> Self {
        Self {
            start,
            fresh: 0,
            capacity,
            available: capacity,
            retired: 0,
            oldest_free: NONE,
            newest_free: NONE,
        }
    }

    #[inline(always)]
    pub fn table(&self) -> SlotTable<'_> {
        SlotTable {
            start: self.start,
            len: self.fresh,
            store: PhantomData,
        }
    }

    /// The number of entities.
    #[inline]
    pub fn len(&self) -> u32 {
        self.capacity - self.available - self.retired
    }

    #[inline(always)]
    pub fn require(&self, count: usize) -> Result<(), Error> {
        if count <= self.available as usize {
            return Ok(());
        }
        let taken = (self.capacity - self.available) as usize;
        Err(Error::full(
            Pool::Entities,
            self.capacity,
            count.saturating_add(taken),
        ))
    }

    /// The free slots, oldest first.
    pub fn free(&self) -> impl Iterator<Item = (u32, Slot)> {
        let at = |index| Some((index, self.table().get(index)?));
        core::iter::successors(at(self.oldest_free), move |(_, slot)| at(slot.link))
    }

    #[inline(always)]
    fn at(&self, index: u32) -> *mut Slot {
        debug_assert!(index < self.capacity);
        self.start.as_ptr().wrapping_add(index as usize)
    }

    /// Gives a new entity at `place` its slot.
    ///
    /// # Safety
    ///
    /// A slot is available, and the row at `place` is to name it.
    #[inline(always)]
    pub(super) unsafe fn allocate(&mut self, place: Place) -> Entity {
        self.available -= 1;
        // SAFETY: the free list holds initialised slots. With none free, the available slot is a fresh
        // one, and so below the capacity.
        unsafe {
            let (index, generation) = if self.oldest_free == NONE {
                self.fresh += 1;
                (self.fresh - 1, 1)
            } else {
                let slot = self.at(self.oldest_free).read();
                (
                    core::mem::replace(&mut self.oldest_free, slot.link),
                    slot.generation | 1,
                )
            };
            self.at(index).write(Slot {
                generation,
                link: place.0,
            });
            Entity::new(index, generation)
        }
    }

    /// Lengthens a chunk to `end`, with a new entity in each further row.
    ///
    /// # Safety
    ///
    /// The chunk is of this store, and the caller's alone. Those rows hold values, and a slot is
    /// available for each.
    #[inline(never)]
    pub(super) unsafe fn allocate_rows(&mut self, chunk: Chunk<'_, ()>, end: usize) {
        let (column, first, mut row) = (chunk.slots(), chunk.first_row().place(), chunk.len());
        chunk.set_len(end);
        // SAFETY: the chunk has room for each row. With none free, the available slots are fresh ones.
        unsafe {
            while row < end && self.oldest_free != NONE {
                keep_rolled();
                column.set(row, self.allocate(first.after(row)).index());
                row += 1;
            }
            let count = (end - row) as u32;
            for (index, row) in (self.fresh..self.fresh + count).zip(row..end) {
                keep_rolled();
                self.at(index).write(Slot {
                    generation: 1,
                    link: first.after(row).0,
                });
                column.set(row, index);
            }
            self.fresh += count;
            self.available -= count;
        }
    }

    /// Records that an entity has moved.
    ///
    /// # Safety
    ///
    /// An entity lives in slot `index`, and the row at `place` is to name it.
    #[inline(always)]
    pub(super) unsafe fn set_place(&mut self, index: u32, place: Place) {
        // SAFETY: a living slot is initialised.
        unsafe { (*self.at(index)).link = place.0 }
    }

    /// Ends the life of an entity.
    ///
    /// # Safety
    ///
    /// An entity lives in slot `index`, and its row is about to go.
    #[inline]
    pub(super) unsafe fn release(&mut self, index: u32) {
        // SAFETY: that slot is initialised, and so is the newest free one if there is any.
        unsafe {
            let slot = self.at(index);
            let generation = (*slot).generation.wrapping_add(1);
            slot.write(Slot {
                generation,
                link: NONE,
            });
            if generation == 0 {
                self.retired += 1;
                return;
            }
            if self.oldest_free == NONE {
                self.oldest_free = index;
            } else {
                (*self.at(self.newest_free)).link = index;
            }
        }
        self.newest_free = index;
        self.available += 1;
    }

    /// Overwrites a slot that has been used.
    #[cfg(any(feature = "snapshot", feature = "__test_hooks"))]
    fn set(&mut self, index: u32, slot: Slot) {
        if index < self.fresh {
            // SAFETY: `fresh` is at most the capacity.
            unsafe { self.at(index).write(slot) };
        }
    }

    /// Leaves each free slot at most `lives` more entities, and at least one.
    #[cfg(feature = "__test_hooks")]
    pub(super) fn age(&mut self, lives: u32) {
        let least = 0u32.wrapping_sub(lives.clamp(1, 1 << 31).wrapping_mul(2));
        let mut index = self.oldest_free;
        while let Some(Slot { generation, link }) = self.table().get(index) {
            self.set(
                index,
                Slot {
                    generation: generation.max(least),
                    link,
                },
            );
            index = link;
        }
    }
}

/// For snapshots. The methods that change slots leave the counts to [`recount`](Self::recount), and keep
/// just the free slots in their list.
#[cfg(feature = "snapshot")]
impl Slots {
    const RETIRED: Slot = Slot {
        generation: 0,
        link: NONE,
    };

    /// The address after the last slot.
    #[cfg(feature = "inspect")]
    pub(super) fn end(&self) -> usize {
        self.start.addr().get() + self.capacity as usize * size_of::<Slot>()
    }

    /// The slot with its generation, if it is free.
    pub fn if_free(&self, index: u32) -> Option<(u32, u32)> {
        let generation = self.table().get(index)?.generation;
        (generation != 0 && generation % 2 == 0).then_some((index, generation))
    }

    /// The free slot after `last`, or the oldest, with its generation.
    pub fn free_after(&self, last: Option<u32>) -> Option<(u32, u32)> {
        self.if_free(match last {
            Some(last) => self.table().get(last)?.link,
            None => self.oldest_free,
        })
    }

    /// Makes every slot fresh.
    pub(super) fn reset(&mut self) {
        (self.fresh, self.available, self.retired, self.oldest_free) = (0, self.capacity, 0, NONE);
    }

    /// Retires the fresh slots below `end`.
    pub(super) fn extend(&mut self, end: u32) -> Result<(), Error> {
        Error::unless_full(Pool::Entities, self.capacity, end as usize)?;
        while self.fresh < end {
            self.fresh += 1;
            self.set(self.fresh - 1, Self::RETIRED);
        }
        Ok(())
    }

    /// Retires all free slots but the newest `count`.
    pub(super) fn keep_free(&mut self, count: u32) {
        for _ in count as usize..self.free().count() {
            let oldest = self.oldest_free;
            self.oldest_free = self.table().get(oldest).map_or(NONE, |slot| slot.link);
            self.set(oldest, Self::RETIRED);
        }
    }

    /// Whether the slots have been used, and none is free.
    #[inline]
    pub(super) fn can_claim(&self, mut slots: core::ops::Range<u32>) -> bool {
        slots.end <= self.fresh && slots.all(|index| self.if_free(index).is_none())
    }

    /// Frees a slot that can be claimed at a generation that a free one can have, or returns `false`.
    pub(super) fn push_free(&mut self, index: u32, generation: u32) -> bool {
        if index >= self.fresh
            || self.if_free(index).is_some()
            || generation == 0
            || generation % 2 == 1
        {
            return false;
        }
        self.set(
            index,
            Slot {
                generation,
                link: NONE,
            },
        );
        match self
            .table()
            .get(self.newest_free)
            .filter(|_| self.oldest_free != NONE)
        {
            Some(newest) => self.set(
                self.newest_free,
                Slot {
                    link: index,
                    ..newest
                },
            ),
            None => self.oldest_free = index,
        }
        self.newest_free = index;
        true
    }

    /// Gives a slot that [can be claimed](Self::can_claim) to the entity whose row is at `place`.
    pub(super) fn claim(&mut self, entity: Entity, place: Place) {
        self.set(
            entity.index(),
            Slot {
                generation: entity.generation(),
                link: place.0,
            },
        );
    }

    /// Retires a slot if its entity is at `place`.
    pub(super) fn vacate(&mut self, index: u32, place: Place) {
        if self.table().get(index).and_then(Slot::place) == Some(place) {
            self.set(index, Self::RETIRED);
        }
    }

    pub(super) fn recount(&mut self) {
        let (mut taken, mut retired) = (0, 0);
        for slot in self.table().all() {
            keep_rolled();
            taken += slot.generation % 2;
            retired += u32::from(slot.generation == 0);
        }
        (self.available, self.retired) = (self.capacity - taken - retired, retired);
    }
}
