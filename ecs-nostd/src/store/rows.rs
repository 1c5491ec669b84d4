//! Adding, moving and removing rows. This code knows the schema's table but no component's
//! type, so firmware has it once, however many bundles and queries it uses.

use core::ops::Range;

use super::transfer::{
    Side, carry_version, common, each_bit_column, each_enabled_column, move_bits, move_value,
    move_values,
};
use super::{ArchetypePtr, ChunkPtr, Row, Store, Uses, keep_rolled, shape};
use crate::geometry::ON_DESKTOP;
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
        let archetype = self.archetypes.find_again(&signature);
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
                let archetype = self.archetypes.create(&signature, draft, chunk)?;
                if let Some(pool) = self.shared() {
                    pool.count_user::<S>(&signature, true);
                }
                (archetype, chunk, None)
            },
        };
        self.chunks.take(chunk);

        chunk.previous.set(previous);

        // SAFETY: the chunk is ours alone, and now has the archetype's components.
        unsafe {
            chunk.join(archetype, S::SHAPES.len());
            archetype.each_id::<S>(|id| chunk.column(id).stamp(Version::ZERO));
            let bytes = archetype.mask_bytes();
            each_bit_column::<S>(archetype, chunk, chunk, |bits, _| bits.fill(bytes));
            if Uses::<S>::CHUNK_WIDE {
                self.fill_chunk_wide(chunk, &signature);
            }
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
    /// has, whose values the caller must write, or fewer: then the rest are forgotten. Or it has
    /// the same ids, and other shared values.
    #[inline(always)]
    pub(super) unsafe fn migrate(
        &mut self,
        from: Row,
        signature: S::Signature,
    ) -> Result<Row, Error> {
        // SAFETY: the caller's promise. A refusal has changed nothing.
        unsafe {
            // A copy for each bundle saves a desktop an eighth of the move.
            let to = if const { ON_DESKTOP && !cfg!(any(small, debug_assertions)) } {
                self.try_migrate_inline(from, signature)
            } else {
                self.try_migrate(from, signature)
            };
            to.ok_or_else(|| self.refusal(signature))
        }
    }

    /// # Safety
    ///
    /// [`open_chunk`](Self::open_chunk) has just failed for `signature`.
    #[cold]
    #[inline(never)]
    unsafe fn refusal(&mut self, signature: S::Signature) -> Error {
        // SAFETY: the caller's promise, so it fails again.
        unsafe { self.open_chunk(signature).unwrap_err_unchecked() }
    }

    /// Without an error, its arguments and its result fit in registers.
    ///
    /// # Safety
    ///
    /// As for [`migrate`](Self::migrate).
    #[inline(never)]
    unsafe fn try_migrate(&mut self, from: Row, signature: S::Signature) -> Option<Row> {
        // SAFETY: the caller's promise.
        unsafe { self.try_migrate_inline(from, signature) }
    }

    /// # Safety
    ///
    /// As for [`migrate`](Self::migrate).
    #[inline(always)]
    unsafe fn try_migrate_inline(&mut self, from: Row, signature: S::Signature) -> Option<Row> {
        // SAFETY: the caller's promise. The archetypes differ, so the rows do, and the one with
        // fewer components has just those that both have.
        unsafe {
            let chunk = self.open_chunk(signature).ok()?;
            let to = self.push_row(chunk);
            let (source, target) = (from.chunk.archetype(), chunk.archetype());
            self.move_row(
                common::<S>(source, target),
                Side::of(from, source),
                Side::of(to, target),
            );
            if from.chunk.is_masked() {
                move_bits::<S>(
                    common::<S>(from.chunk.archetype(), chunk.archetype()),
                    from,
                    to,
                );
            }
            // A second copy saves a desktop a call, and would cost firmware flash.
            if ON_DESKTOP {
                self.close_hole_inline(from)
            } else {
                self.close_hole(from)
            }
            Some(to)
        }
    }

    /// Moves an entity into another row, with the values and changes of the components of
    /// `common`, but not their bits.
    ///
    /// # Safety
    ///
    /// Those are all that both chunks have. `from` holds their values, and `to` does not.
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
        // SAFETY: the caller's promise.
        unsafe { self.close_hole_inline(hole) }
    }

    /// # Safety
    ///
    /// As for [`close_hole`](Self::close_hole).
    #[inline(always)]
    unsafe fn close_hole_inline(&mut self, hole: Row) {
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

    /// Moves the last `count` rows of `from` to the end of `to`, the last first, as that many
    /// calls of [`migrate`](Self::migrate) would, but column by column. `from` is not freed.
    ///
    /// # Safety
    ///
    /// Each is the last chunk of its archetype, and those are related as for `migrate`. `from` has
    /// `count` rows, at least one, and `to` has room for them.
    pub(super) unsafe fn move_tail(&mut self, from: ChunkPtr, to: ChunkPtr, count: usize) {
        let (last, first) = (from.len() - 1, to.len());
        let pairs = (0..count).map(|step| {
            keep_rolled();
            (from.row(last - step), to.row(first + step))
        });
        to.set_len(first + count);
        to.stamp_order(self.version);
        // SAFETY: the caller's promise, and as in `migrate` and `move_values`.
        unsafe {
            let common = common::<S>(from.archetype(), to.archetype());
            for (source, target) in pairs.clone() {
                let slot = from.slots().get(source.index);
                to.slots().set(target.index, slot);
                self.slots.set_place(slot, target.place());
                if from.is_masked() {
                    move_bits::<S>(common, source, target);
                }
            }
            for &entry in common.entries::<S>() {
                let columns = (from.column(entry.id), to.column(entry.id));
                carry_version(columns.0, columns.1);
                for (source, target) in pairs.clone() {
                    move_value::<S>(entry, (columns.0, source), (columns.1, target));
                }
            }
            self.cut_tail(from, last + 1 - count);
        }
    }

    /// Takes the rows from `len` on out of use, and sets all their bits. Their slots and values are
    /// the caller's to settle.
    ///
    /// # Safety
    ///
    /// The chunk is the last of its archetype, and has at least `len` rows.
    pub(super) unsafe fn cut_tail(&mut self, chunk: ChunkPtr, len: usize) {
        if chunk.is_masked() && len != 0 {
            for row in (len..chunk.len()).map(|index| chunk.row(index)) {
                // SAFETY: the chunk has its archetype's components, and `&mut self` has it alone.
                unsafe { move_bits::<S>(chunk.archetype(), row, row) };
            }
        }
        chunk.set_len(len);
        chunk.stamp_order(self.version);
    }

    /// Gives `rows` the bits of an entity and of its components, but not its prefab mark.
    ///
    /// # Safety
    ///
    /// All those rows are in use, in the same archetype, and are the caller's alone. The bits of
    /// `rows` are set.
    #[inline]
    pub(super) unsafe fn copy_enabled_bits(from: Row, to: ChunkPtr, rows: Range<usize>) {
        // SAFETY: the caller's promise.
        unsafe {
            each_enabled_column::<S>(from.chunk.archetype(), from.chunk, to, |source, target| {
                if !source.get(from.index) {
                    for row in rows.clone() {
                        keep_rolled();
                        to.row(row).set_bit(target, false);
                    }
                }
            });
        }
    }

    /// # Safety
    ///
    /// The chunk is the last of its archetype.
    #[inline(always)]
    pub(super) unsafe fn free_if_empty(&mut self, chunk: ChunkPtr) {
        if chunk.len() == 0 {
            // SAFETY: the caller's promise, and the check.
            unsafe { self.free_last_chunk(chunk.archetype()) };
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
            None => unsafe {
                if let Some(pool) = self.shared() {
                    pool.count_user::<S>(&archetype.signature::<S>(), false);
                }
                self.archetypes.destroy(archetype);
            },
        }
        self.chunks.give_back(chunk);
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
