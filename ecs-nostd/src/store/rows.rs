//! Adding, moving and removing rows. This code knows the schema's table but no component's
//! type, so firmware has it once, however many bundles and queries it uses.

use core::ptr::NonNull;

use super::archetype::Entry;
use super::{
    ArchetypePtr, BitColumn, ChunkPtr, Column, Layout, Row, Store, Uses, Whole, keep_rolled, shape,
};
use crate::{Error, Schema, Version};

impl<S: Schema> Store<S> {
    /// The chunk that takes the next row of an archetype. It may be new, and so may the
    /// archetype: the caller must add a row before anything else looks at the store.
    ///
    /// # Safety
    ///
    /// Every id in `signature` is of the schema.
    #[inline(always)]
    pub(super) unsafe fn open_chunk(&mut self, signature: S::Signature) -> Result<ChunkPtr, Error> {
        let archetype = self.archetypes.find(&signature);
        if let Some(archetype) = archetype {
            let chunk = archetype.last.get();
            if chunk.len() < archetype.capacity() {
                return Ok(chunk);
            }
        }
        // SAFETY: the caller's promise.
        unsafe { self.add_chunk(archetype, signature) }
    }

    /// # Safety
    ///
    /// `archetype` is that of `signature`, if it has one. Every id in it is of the schema.
    #[cold]
    #[inline(never)]
    unsafe fn add_chunk(
        &mut self,
        archetype: Option<ArchetypePtr>,
        signature: S::Signature,
    ) -> Result<ChunkPtr, Error> {
        let chunk = self.chunks.first_free.ok_or(self.chunks.full());
        let (archetype, chunk, previous) = match archetype {
            Some(archetype) => {
                let chunk = chunk?;
                let previous = archetype.last.replace(chunk);
                previous.next.set(Some(chunk));
                (archetype, chunk, Some(previous))
            }
            // SAFETY: the caller's promise.
            None => unsafe {
                let draft = self.archetypes.draft(&signature)?;
                let chunk = chunk?;
                (
                    self.archetypes.create(&signature, draft, chunk)?,
                    chunk,
                    None,
                )
            },
        };
        self.chunks.take(chunk);
        chunk.archetype.set(archetype);
        chunk.previous.set(previous);

        // SAFETY: the chunk is ours alone, and now has the archetype's components.
        unsafe {
            for id in archetype.ids::<S>() {
                chunk.column(id).stamp(Version::ZERO);
            }
            let bytes = archetype.mask_bytes();
            each_bit_column::<S>(archetype, chunk, chunk, |bits, _| bits.fill(bytes));
        }
        Ok(chunk)
    }

    /// Checks that `count` more rows fit the archetype of `signature`.
    ///
    /// # Safety
    ///
    /// Every id in `signature` is of the schema.
    pub(super) unsafe fn require_rows(
        &mut self,
        signature: S::Signature,
        count: usize,
    ) -> Result<(), Error> {
        let (spare, capacity, has_record) = match self.archetypes.find(&signature) {
            Some(archetype) => {
                let capacity = archetype.capacity();
                (capacity - archetype.last.get().len(), capacity, true)
            }
            None => {
                // SAFETY: the caller's promise.
                let draft = unsafe { self.archetypes.draft(&signature)? };
                (0, draft.layout.rows as usize, draft.record.is_some())
            }
        };
        if count > spare + self.chunks.available as usize * capacity {
            Err(self.chunks.full())
        } else if has_record {
            Ok(())
        } else {
            Err(self.archetypes.full())
        }
    }

    /// Appends a row to a chunk with room. Its slot and values are the caller's to write.
    #[inline(always)]
    pub(super) fn push_row(&mut self, chunk: ChunkPtr) -> Row {
        debug_assert!(chunk.has_room());
        let row = chunk.row(chunk.len());
        chunk.set_len(row.index + 1);
        chunk.stamp_order(self.version);
        row
    }

    /// Moves an entity to the archetype of `signature`, and returns its new row.
    ///
    /// # Safety
    ///
    /// `from` is in use. `signature` has only ids of the schema, and either more than the entity
    /// has, whose values the caller must write, or fewer: then the rest are forgotten.
    #[inline(never)]
    pub(super) unsafe fn migrate(
        &mut self,
        from: Row,
        signature: S::Signature,
    ) -> Result<Row, Error> {
        // SAFETY: the caller's promise. The archetypes differ, so the rows do, and the one with
        // fewer components has just those that both have.
        unsafe {
            let chunk = self.open_chunk(signature)?;
            let to = self.push_row(chunk);
            let (source, target) = (from.chunk.archetype(), chunk.archetype());
            let grows = source.entries::<S>().len() < target.entries::<S>().len();
            let common = if grows { source } else { target };
            self.move_row(common, Side::of(from, source), Side::of(to, target));
            if from.chunk.is_masked() {
                move_bits::<S>(common, from, to);
            }
            self.close_hole(from);
            Ok(to)
        }
    }

    /// Moves an entity into another row, with the values and changes of the components of
    /// `common`, but not their bits.
    ///
    /// # Safety
    ///
    /// Both chunks have those components. `from` holds their values, and `to` does not.
    #[inline(always)]
    unsafe fn move_row(&mut self, common: ArchetypePtr, source: Side, target: Side) {
        let (from, to) = (source.row, target.row);
        // SAFETY: the caller's promise, and `&mut self` excludes every borrow of the chunks.
        unsafe {
            let slot = from.chunk.slots().get(from.index);
            to.chunk.slots().set(to.index, slot);
            self.slots.set_place(slot, to.place());
            move_values::<S>(common, source, target);
        }
    }

    /// Removes a row whose values are gone, by moving the archetype's last row into it.
    ///
    /// # Safety
    ///
    /// `hole` is within its chunk's length, and no slot needs it any more.
    #[inline(never)]
    pub(super) unsafe fn close_hole(&mut self, hole: Row) {
        let archetype = hole.chunk.archetype();
        let chunk = archetype.last.get();
        let last = chunk.row(chunk.len() - 1);
        chunk.set_len(last.index);
        chunk.stamp_order(self.version);
        // SAFETY: both rows are of this archetype, and only the hole lacks values.
        unsafe {
            if last != hole {
                hole.chunk.stamp_order(self.version);
                self.move_row(
                    archetype,
                    Side::of(last, archetype),
                    Side::of(hole, archetype),
                );
            }
            if chunk.is_masked() || hole.chunk.is_masked() {
                move_bits::<S>(archetype, last, hole);
            }
            if last.index == 0 {
                self.free_last_chunk(archetype);
            }
        }
    }

    /// Frees an archetype's last chunk, and the archetype with it if that was its only one.
    ///
    /// # Safety
    ///
    /// The archetype is in use, and that chunk is empty.
    #[cold]
    #[inline(never)]
    pub(super) unsafe fn free_last_chunk(&mut self, archetype: ArchetypePtr) {
        let chunk = archetype.last.get();
        match chunk.previous.get() {
            Some(previous) => {
                previous.next.set(None);
                archetype.last.set(previous);
            }
            // SAFETY: the caller's promise.
            None => unsafe { self.archetypes.destroy(archetype) },
        }
        self.chunks.give_back(chunk);
    }
}

/// One end of a move, with what its chunk's head says. That is read once: the compiler cannot
/// know that the copies leave it alone.
#[derive(Clone, Copy)]
struct Side {
    row: Row,
    archetype: ArchetypePtr,
    data: NonNull<u8>,
}

impl Side {
    #[inline(always)]
    fn of(row: Row, archetype: ArchetypePtr) -> Self {
        debug_assert!(row.chunk.archetype() == archetype);
        let data = row.chunk.data();
        Self {
            row,
            archetype,
            data,
        }
    }
}

/// # Safety
///
/// As for [`Store::move_row`].
#[inline(always)]
unsafe fn move_values<S: Schema>(common: ArchetypePtr, from: Side, to: Side) {
    // SAFETY: the caller's promise. An entry that counts words is of one column of whole words,
    // and every column is aligned to a word.
    unsafe {
        for &Entry { id, words } in common.entries::<S>() {
            keep_rolled();
            let source = from.archetype.column(from.data, id);
            let target = to.archetype.column(to.data, id);
            let version = source.version();
            if version > target.version() {
                target.stamp(version);
            }
            // A call to `memcpy`, or even a loop, would cost more than these few words do.
            let (source, target) = ((source, from.row.index), (target, to.row.index));
            match words {
                1 => copy_words::<1>(source, target),
                2 => copy_words::<2>(source, target),
                3 => copy_words::<3>(source, target),
                4 => copy_words::<4>(source, target),
                Entry::RELOCATE if Uses::<S>::RELOCATE => {
                    shape::<S>(id).relocate.unwrap_unchecked()(from.row, to.row, id);
                }
                _ => {}
            }
        }
    }
}

/// # Safety
///
/// Each is a live column of values of `N` words, and a row of it. They are not the same row.
#[inline(always)]
unsafe fn copy_words<const N: usize>(from: (Column, usize), to: (Column, usize)) {
    // SAFETY: the caller's promise. The copy is untyped, so padding and pointers survive it.
    unsafe { <Whole as Layout<[u32; N]>>::relocate(from.0, from.1, to.0, to.1) }
}

/// Copies the bits of `from` to `to`, then sets those of `from`, which falls out of use. The two
/// may be one row.
///
/// # Safety
///
/// Both chunks have the components of `common`, and are the caller's alone.
#[inline(never)]
unsafe fn move_bits<S: Schema>(common: ArchetypePtr, from: Row, to: Row) {
    // SAFETY: the caller's promise.
    unsafe {
        each_bit_column::<S>(common, from.chunk, to.chunk, |source, target| {
            to.set_bit(target, source.get(from.index));
            source.set(from.index, true);
        });
    }
}

/// Visits the entities' bits of two chunks, and those of each enableable component of `common`.
///
/// # Safety
///
/// Both chunks have the components of `common`, in a store of the schema `S`.
#[inline(always)]
unsafe fn each_bit_column<S: Schema>(
    common: ArchetypePtr,
    a: ChunkPtr,
    b: ChunkPtr,
    mut visit: impl FnMut(BitColumn, BitColumn),
) {
    visit(a.entity_bits(), b.entity_bits());
    if Uses::<S>::ENABLED_BITS {
        // SAFETY: the caller's promise, and only enableable components are asked for bits.
        unsafe {
            for id in common.ids::<S>() {
                if shape::<S>(id).enableable {
                    visit(a.column(id).bits(), b.column(id).bits());
                }
            }
        }
    }
}

/// Drops the values of `count` rows. If a destructor panics, those of later components leak.
///
/// # Safety
///
/// The chunk is in use in a store of the schema `S`. The rows hold values that nothing borrows,
/// and that are not used again.
#[inline]
pub(super) unsafe fn drop_values<S: Schema>(chunk: ChunkPtr, first: usize, count: usize) {
    if Uses::<S>::DESTRUCTORS {
        // SAFETY: the caller's promise.
        unsafe {
            for id in chunk.archetype().ids::<S>() {
                if let Some(drop_rows) = shape::<S>(id).drop {
                    drop_rows(chunk, id, first, count);
                }
            }
        }
    }
}
