//! Entity slots: from a handle to its row.

use core::ptr::NonNull;

use crate::{Entity, Error, Pool};

const NONE: u32 = u32::MAX;

/// Where a row is. Its halves are loaded apart, which spares taking them apart.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(C, align(4))]
pub(super) struct Place {
    pub chunk: u16,
    pub row: u16,
}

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
        if entity.index() >= used {
            return None;
        }
        // SAFETY: a slot that has been used is initialised, and any four bytes are a place.
        unsafe {
            let slot = self.0.add(entity.index() as usize).as_ptr();
            ((*slot).generation == entity.generation()).then(|| Place {
                chunk: (*slot).link.place.chunk,
                row: (*slot).link.place.row,
            })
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
