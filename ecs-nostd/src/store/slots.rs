//! Entity slots: from a handle to its row.

use core::ptr::NonNull;

use super::{ChunkPtr, Place, concealed, keep_rolled, load_together};
use crate::{Entity, Error, Pool};

const NONE: u32 = u32::MAX;

#[derive(Clone, Copy)]
#[repr(C)]
union Link {
    place: Place,
    next_free: u32,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Slot {
    /// Odd while an entity lives here.
    generation: u32,
    link: Link,
}

impl Slot {
    /// Where its entity is, if it has one.
    pub fn place(self) -> Option<Place> {
        // SAFETY: any four bytes are a place.
        (self.generation % 2 == 1).then_some(unsafe { self.link.place })
    }

    #[inline(always)]
    fn next_free(self) -> u32 {
        // SAFETY: a place has no padding, so it is a number too.
        unsafe { self.link.next_free }
    }
}

/// The array of slots, for reading.
#[derive(Clone, Copy)]
pub struct SlotTable(NonNull<Slot>);

impl SlotTable {
    /// The place of a living entity.
    ///
    /// # Safety
    ///
    /// The store lives, and its first `used` slots have been used.
    #[inline(always)]
    pub(super) unsafe fn place(self, used: u32, entity: Entity) -> Option<Place> {
        load_together(self.0.addr().get(), used as usize);
        if entity.index() >= used {
            return None;
        }
        // SAFETY: a slot that has been used is initialised, and any four bytes are a place.
        unsafe {
            let Slot { generation, link } = concealed(self.0.add(entity.index() as usize)).read();
            load_together(generation as usize, link.next_free as usize);
            (generation == entity.generation()).then_some(link.place)
        }
    }

    /// The entity that lives in a slot.
    ///
    /// # Safety
    ///
    /// The store lives, and so does an entity in slot `index`.
    #[inline(always)]
    pub(crate) unsafe fn entity(self, index: u32) -> Entity {
        // SAFETY: a slot in use is initialised.
        Entity::new(
            index,
            unsafe { self.0.add(index as usize).read() }.generation,
        )
    }
}

/// The pool of slots. Freed ones are reused before fresh ones, oldest first, which spreads the
/// wear on their generations.
pub(super) struct Slots {
    table: SlotTable,
    /// Slots from here on were never used, and are not initialised.
    pub fresh: u32,
    pub capacity: u32,
    /// Free and fresh slots.
    pub available: u32,
    /// Slots that have used up their generations.
    pub retired: u32,
    pub oldest_free: u32,
    /// Meaningful only while there is an oldest.
    pub newest_free: u32,
}

impl Slots {
    /// # Safety
    ///
    /// `start` points to room for `capacity` slots, which are the pool's for as long as it lives.
    #[inline]
    pub unsafe fn new(start: NonNull<Slot>, capacity: u32) -> Self {
        Self {
            table: SlotTable(start),
            fresh: 0,
            capacity,
            available: capacity,
            retired: 0,
            oldest_free: NONE,
            newest_free: NONE,
        }
    }

    #[inline(always)]
    pub fn table(&self) -> SlotTable {
        self.table
    }

    /// The number of entities.
    #[inline]
    pub fn len(&self) -> u32 {
        self.capacity - self.available - self.retired
    }

    /// A slot that has been used.
    #[inline(always)]
    pub fn get(&self, index: u32) -> Option<Slot> {
        // SAFETY: slots below `fresh` are initialised.
        (index < self.fresh).then(|| unsafe { self.at(index).read() })
    }

    #[inline(always)]
    pub fn require(&self, count: usize) -> Result<(), Error> {
        if count <= self.available as usize {
            return Ok(());
        }
        Err(Error::Full {
            pool: Pool::Entities,
            limit: self.capacity,
        })
    }

    /// # Safety
    ///
    /// `index` is below the capacity.
    #[inline(always)]
    unsafe fn at(&self, index: u32) -> *mut Slot {
        debug_assert!(index < self.capacity);
        // SAFETY: the caller's promise.
        unsafe { self.table.0.add(index as usize).as_ptr() }
    }

    /// Gives a new entity at `place` its slot.
    ///
    /// # Safety
    ///
    /// A slot is available.
    #[inline(always)]
    pub unsafe fn allocate(&mut self, place: Place) -> Entity {
        self.available -= 1;
        let (index, generation) = if self.oldest_free == NONE {
            self.fresh += 1;
            (self.fresh - 1, 1)
        } else {
            let index = self.oldest_free;
            // SAFETY: the free list holds initialised slots.
            let slot = unsafe { self.at(index).read() };
            self.oldest_free = slot.next_free();
            (index, slot.generation | 1)
        };
        let slot = Slot {
            generation,
            link: Link { place },
        };
        // SAFETY: with none free, the available slot is a fresh one, so below the capacity.
        unsafe { self.at(index).write(slot) };
        Entity::new(index, generation)
    }

    /// Lengthens a chunk to `end`, with a new entity in each further row.
    ///
    /// # Safety
    ///
    /// The chunk is of this store, and the caller's alone. Those rows hold values, and a slot is
    /// available for each.
    #[inline(never)]
    pub unsafe fn allocate_rows(&mut self, chunk: ChunkPtr, end: usize) {
        let (column, first, mut row) = (chunk.slots(), chunk.row(0).place(), chunk.len());
        chunk.set_len(end);
        // SAFETY: the caller's promise. With none free, the available slots are fresh ones.
        unsafe {
            while row < end && self.oldest_free != NONE {
                keep_rolled();
                column.set(row, self.allocate(first.after(row)).index());
                row += 1;
            }
            let count = (end - row) as u32;
            for (index, row) in (self.fresh..self.fresh + count).zip(row..end) {
                keep_rolled();
                let (generation, place) = (1, first.after(row));
                let link = Link { place };
                self.at(index).write(Slot { generation, link });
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
    /// An entity lives in slot `index`.
    #[inline(always)]
    pub unsafe fn set_place(&mut self, index: u32, place: Place) {
        // SAFETY: a slot in use is initialised.
        unsafe { (*self.at(index)).link.place = place }
    }

    /// Ends the life of an entity.
    ///
    /// # Safety
    ///
    /// An entity lives in slot `index`.
    #[inline]
    pub unsafe fn release(&mut self, index: u32) {
        // SAFETY: that slot is initialised, and so is the newest free one if there is any.
        unsafe {
            let slot = self.at(index);
            let generation = (*slot).generation.wrapping_add(1);
            slot.write(Slot {
                generation,
                link: Link { next_free: NONE },
            });
            if generation == 0 {
                self.retired += 1;
                return;
            }
            if self.oldest_free == NONE {
                self.oldest_free = index;
            } else {
                (*self.at(self.newest_free)).link.next_free = index;
            }
        }
        self.newest_free = index;
        self.available += 1;
    }

    /// The free slots, oldest first.
    pub fn free(&self) -> impl Iterator<Item = (u32, Slot)> {
        let at = |index| Some((index, self.get(index)?));
        core::iter::successors(at(self.oldest_free), move |(_, slot)| at(slot.next_free()))
    }

    /// Leaves each free slot at most `lives` more entities, and at least one.
    pub fn age(&mut self, lives: u32) {
        let generation = 0u32.wrapping_sub(lives.clamp(1, 1 << 31).wrapping_mul(2));
        for (index, slot) in self.free() {
            // SAFETY: the slot is initialised, and stays free: its generation stays even.
            unsafe { (*self.at(index)).generation = slot.generation.max(generation) };
        }
    }
}

/// For snapshots. Those that change slots leave the counts to [`recount`](Self::recount), and keep
/// just the free slots in their list.
#[cfg(feature = "snapshot")]
impl Slots {
    const RETIRED: Slot = Slot {
        generation: 0,
        link: Link { next_free: NONE },
    };

    /// The address after the last slot.
    #[cfg(feature = "inspect")]
    pub fn end(&self) -> usize {
        self.table.0.addr().get() + self.capacity as usize * size_of::<Slot>()
    }

    /// The slot with its generation, if it is free.
    pub fn if_free(&self, index: u32) -> Option<(u32, u32)> {
        let generation = self.get(index)?.generation;
        (generation != 0 && generation % 2 == 0).then_some((index, generation))
    }

    /// The free slot after `last`, or the oldest.
    pub fn free_after(&self, last: Option<u32>) -> Option<(u32, u32)> {
        self.if_free(match last {
            Some(last) => self.get(last)?.next_free(),
            None => self.oldest_free,
        })
    }

    fn set(&mut self, index: u32, slot: Slot) {
        if index < self.fresh {
            // SAFETY: `fresh` is at most the capacity.
            unsafe { self.at(index).write(slot) };
        }
    }

    /// Makes every slot fresh.
    pub fn reset(&mut self) {
        // SAFETY: the same room as before.
        *self = unsafe { Self::new(self.table.0, self.capacity) };
    }

    /// Retires the fresh slots below `end`.
    pub fn extend(&mut self, end: u32) -> Result<(), Error> {
        if end > self.capacity {
            let (pool, limit) = (Pool::Entities, self.capacity);
            return Err(Error::Full { pool, limit });
        }
        while self.fresh < end {
            self.fresh += 1;
            self.set(self.fresh - 1, Self::RETIRED);
        }
        Ok(())
    }

    /// Retires all free slots but the newest `count`.
    pub fn keep_free(&mut self, count: u32) {
        for _ in count as usize..self.free().count() {
            let oldest = self.oldest_free;
            self.oldest_free = self.get(oldest).map_or(NONE, Slot::next_free);
            self.set(oldest, Self::RETIRED);
        }
    }

    /// Whether the slot has been used, and is not free.
    pub fn can_claim(&self, index: u32) -> bool {
        index < self.fresh && self.if_free(index).is_none()
    }

    /// Frees a slot that can be claimed at a generation that a free one can have, or returns `false`.
    pub fn push_free(&mut self, index: u32, generation: u32) -> bool {
        if !self.can_claim(index) || generation == 0 || generation % 2 == 1 {
            return false;
        }
        self.set(
            index,
            Slot {
                generation,
                ..Self::RETIRED
            },
        );
        match self
            .get(self.newest_free)
            .filter(|_| self.oldest_free != NONE)
        {
            Some(newest) => self.set(
                self.newest_free,
                Slot {
                    link: Link { next_free: index },
                    ..newest
                },
            ),
            None => self.oldest_free = index,
        }
        self.newest_free = index;
        true
    }

    /// Gives a slot to an entity, whichever had it.
    ///
    /// # Safety
    ///
    /// It [can be claimed](Self::can_claim), and the row at `place` is to name it.
    pub unsafe fn claim(&mut self, entity: Entity, place: Place) -> Entity {
        let (generation, link) = (entity.generation(), Link { place });
        self.set(entity.index(), Slot { generation, link });
        entity
    }

    /// Retires a slot if its entity is at `place`.
    pub fn vacate(&mut self, index: u32, place: Place) {
        if self.get(index).and_then(Slot::place) == Some(place) {
            self.set(index, Self::RETIRED);
        }
    }

    pub fn recount(&mut self) {
        let (mut free, mut retired) = (0, 0);
        for slot in (0..self.fresh).filter_map(|index| self.get(index)) {
            retired += u32::from(slot.generation == 0);
            free += u32::from(slot.generation != 0 && slot.generation % 2 == 0);
        }
        (self.available, self.retired) = (free + (self.capacity - self.fresh), retired);
    }
}
