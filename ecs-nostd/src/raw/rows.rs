//! Adding, moving and removing rows. This code knows the schema's table but no component's
//! type, so firmware has it once, however many bundles and queries it uses.

use core::hint::{assert_unchecked, cold_path};
use core::ptr::NonNull;

use super::archetype::{BYTE, Entry, HALF, RELOCATE};
use super::chunk::column_at;
use super::{Archetype, BitColumn, Chunk, Row, Store};
use crate::error::Error;
use crate::schema::{Column, Schema, Uses};
use crate::target::{
    INLINES_MOVES, SMALL, UNROLLED_MEMBERS, concealed, keep_rolled, rarely, reloaded,
};
use crate::version::Version;

/// The most words of a value that are copied without a call.
pub(super) const INLINE_WORDS: usize = BYTE as usize - 1;

impl<S: Schema> Store<S> {
    /// The chunk that takes the next row of an archetype. It may be new, and so may the archetype.
    ///
    /// # Safety
    ///
    /// The signature is one that may be in use. The caller adds a row to the chunk, or frees it, before
    /// anything else looks at the store.
    #[inline(always)]
    pub(super) unsafe fn open_chunk(
        &mut self,
        signature: S::Signature,
    ) -> Result<Chunk<'static, S>, Error> {
        let archetype = self.archetypes.find_again(&signature);
        if let Some(archetype) = archetype {
            let chunk = archetype.last_chunk();
            if chunk.len() < archetype.capacity() {
                return Ok(chunk);
            }
        }
        // SAFETY: the archetype was just looked up by that signature.
        unsafe { self.add_chunk(archetype, signature) }
    }

    /// # Safety
    ///
    /// As for [`open_chunk`](Self::open_chunk), and `archetype` is that of `signature`, if it has one.
    #[cold]
    #[inline(never)]
    unsafe fn add_chunk(
        &mut self,
        archetype: Option<Archetype<'static, S>>,
        signature: S::Signature,
    ) -> Result<Chunk<'static, S>, Error> {
        let chunk = self.chunks.first_free.ok_or(self.chunks.full());
        // SAFETY: a signature without an archetype gets one from its own draft. The chunk is free, so it
        // is ours alone, and once it has joined it has the archetype's columns and bits.
        unsafe {
            let (archetype, chunk, previous) = match archetype {
                Some(archetype) => {
                    let (chunk, previous) = (chunk?, archetype.last_chunk());
                    archetype.head().last.set(Some(chunk.cast()));
                    previous.head().next.set(Some(chunk.cast()));
                    (archetype, chunk, Some(previous.cast()))
                }
                None => {
                    let draft = self.archetypes.draft(&signature)?;
                    let chunk = chunk?;
                    let archetype = self.archetypes.create(&signature, draft, chunk)?;
                    if let Some(pool) = self.shared_pool() {
                        pool.count_user::<S>(&signature, true);
                    }
                    (archetype, chunk, None)
                }
            };
            self.chunks.take(chunk);
            chunk.head().previous.set(previous);
            chunk.join(archetype);
            let data = chunk.data();
            archetype.each_id(|id| {
                column_at(archetype, data, archetype.offset(id)).stamp(Version::ZERO)
            });
            let words = archetype.mask_bytes() / 4;
            // Volatile, or the loop becomes a call to `memset`, which takes longer than these few words do.
            each_bit_column(archetype, chunk, chunk, |bits, _| {
                (0..words).for_each(|word| bits.0.add(word).write_volatile(u32::MAX));
            });
            if Uses::<S>::CHUNK_WIDE {
                self.fill_chunk_wide(chunk, &signature);
            }
            Ok(chunk)
        }
    }

    /// The rows per chunk of an archetype with this signature, and whether a record is free for it.
    pub fn draft(&mut self, signature: &S::Signature) -> Result<(usize, bool), Error> {
        let draft = self.archetypes.draft(signature)?;
        Ok((draft.layout.rows as usize, draft.record.is_some()))
    }

    /// Checks that `count` more rows fit the archetype of `signature`.
    pub fn require_rows(&mut self, signature: S::Signature, count: usize) -> Result<(), Error> {
        let (spare, (capacity, has_record)) = match self.archetypes.find(&signature) {
            Some(archetype) => (archetype.spare_rows(), (archetype.capacity(), true)),
            None => (0, self.draft(&signature)?),
        };
        if count > spare + self.chunks.available as usize * capacity {
            Err(self.chunks.lacks((count - spare).div_ceil(capacity.max(1))))
        } else if has_record {
            Ok(())
        } else {
            Err(self.archetypes.full())
        }
    }

    /// Appends a row to a chunk with room. Its slot and values are the caller's to write.
    #[inline(always)]
    pub(super) fn push_row(&mut self, chunk: Chunk<'static, S>) -> Row<'static, S> {
        debug_assert!(chunk.len() < chunk.archetype().capacity());
        let row = chunk.any_row(chunk.len());
        chunk.set_len(row.index + 1);
        chunk.stamp_order(self.version);
        row
    }

    /// Moves an entity to the archetype of `signature`, and returns its new row.
    ///
    /// # Safety
    ///
    /// `from` is in use, and the signature is one that may be. It has either more ids than the entity,
    /// whose values the caller must write, or fewer: then the rest are forgotten. Or it has the same
    /// ids, and other shared values.
    #[inline(always)]
    pub(super) unsafe fn migrate(
        &mut self,
        from: Row<'static, S>,
        signature: S::Signature,
    ) -> Result<Row<'static, S>, Error> {
        // SAFETY: both calls have this contract. A refusal has changed nothing, so it comes again.
        unsafe {
            let to = if INLINES_MOVES {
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
        // SAFETY: nothing has changed since, so it fails again.
        unsafe { self.open_chunk(signature).unwrap_err_unchecked() }
    }

    /// Without an error, its arguments and its result fit in registers.
    ///
    /// # Safety
    ///
    /// As for [`migrate`](Self::migrate).
    #[inline(never)]
    unsafe fn try_migrate(
        &mut self,
        from: Row<'static, S>,
        signature: S::Signature,
    ) -> Option<Row<'static, S>> {
        // SAFETY: it has the same contract.
        unsafe { self.try_migrate_inline(from, signature) }
    }

    /// # Safety
    ///
    /// As for [`migrate`](Self::migrate).
    #[inline(always)]
    unsafe fn try_migrate_inline(
        &mut self,
        from: Row<'static, S>,
        signature: S::Signature,
    ) -> Option<Row<'static, S>> {
        // SAFETY: the archetypes differ, so the rows do, and the one with fewer components has just
        // those that both have. The old row is left without values and without its slot.
        unsafe {
            let chunk = self.open_chunk(signature).ok()?;
            let to = self.push_row(chunk);
            let (source, target) = (from.chunk.archetype(), chunk.archetype());
            let hole = from.chunk;
            if from.chunk.is_masked() {
                move_bits(common(source, target), from, to);
            }
            self.move_row::<true>(
                common(source, target),
                Side::of(from, source),
                Side::of(to, target),
            );
            if INLINES_MOVES {
                self.close_hole_inline(from)
            } else {
                self.close_hole(reloaded(&hole).any_row(from.index))
            }
            Some(to)
        }
    }

    /// Moves an entity into another row, with the values of the components of `common`, but not
    /// their bits. Between two chunks, it `CARRIES` their versions over too.
    ///
    /// # Safety
    ///
    /// Those are all that both chunks have. `from` holds their values, and `to` does not.
    #[inline(always)]
    unsafe fn move_row<const CARRIES: bool>(
        &mut self,
        common: Archetype<'static, S>,
        from: Side<S>,
        to: Side<S>,
    ) {
        // SAFETY: both chunks have each column, and `&mut self` excludes every borrow of them.
        unsafe {
            self.move_slot(from.row, to.row);
            common.each_entry(
                |id| from.archetype.has(id) && to.archetype.has(id),
                #[inline(always)]
                |entry| {
                    let source =
                        column_at(from.archetype, from.data, from.archetype.offset(entry.id));
                    let target = column_at(to.archetype, to.data, to.archetype.offset(entry.id));
                    // In a loop the versions come last, when the entry's registers are free.
                    let is_loop = const { S::SHAPES.len() > UNROLLED_MEMBERS };
                    if !is_loop {
                        carry_version::<true>(source, target);
                    }
                    move_value::<S, true>(entry, (source, from.row), (target, to.row));
                    if is_loop && CARRIES {
                        carry_version::<true>(source, target);
                    }
                },
            );
        }
    }

    /// # Safety
    ///
    /// `from` names a living slot, whose entity is to be in `to` from now on.
    #[inline(always)]
    unsafe fn move_slot(&mut self, from: Row<'static, S>, to: Row<'static, S>) {
        let slot = from.slot();
        // SAFETY: the chunk of `to` has room for that row, and `&mut self` has it alone.
        unsafe {
            to.chunk.slots().set(to.index, slot);
            self.slots.set_place(slot, to.place());
        }
    }

    /// Removes a row whose values are gone, by moving the archetype's last row into it.
    ///
    /// # Safety
    ///
    /// `hole` is within its chunk's length, and no slot needs it any more.
    #[inline(never)]
    pub(super) unsafe fn close_hole(&mut self, hole: Row<'static, S>) {
        // SAFETY: it has the same contract.
        unsafe { self.close_hole_inline(hole) }
    }

    /// # Safety
    ///
    /// As for [`close_hole`](Self::close_hole).
    #[inline(always)]
    unsafe fn close_hole_inline(&mut self, hole: Row<'static, S>) {
        let archetype = hole.chunk.archetype();
        let chunk = archetype.last_chunk();
        let last = chunk.any_row(chunk.len() - 1);
        chunk.set_len(last.index);
        chunk.stamp_order(self.version);
        // SAFETY: both rows are of this archetype, and only the hole lacks values.
        unsafe {
            if chunk.is_masked() || hole.chunk.is_masked() {
                move_bits(archetype, last, hole);
            }
            if last != hole {
                let from = Side::of(last, archetype);
                // A small archetype has one chunk, and so no versions to carry.
                if const { !SMALL && S::SHAPES.len() > UNROLLED_MEMBERS } && chunk == hole.chunk {
                    let row = chunk.any_row(hole.index);
                    self.move_row::<false>(archetype, from, Side { row, ..from });
                } else {
                    hole.chunk.stamp_order(self.version);
                    self.move_row::<true>(archetype, from, Side::of(hole, archetype));
                }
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
    pub(super) unsafe fn move_tail(
        &mut self,
        from: Chunk<'static, S>,
        to: Chunk<'static, S>,
        count: usize,
    ) {
        let (last, first) = (from.len() - 1, to.len());
        let pairs = (0..count).map(|step| {
            keep_rolled();
            (from.any_row(last - step), to.any_row(first + step))
        });
        to.set_len(first + count);
        to.stamp_order(self.version);
        let common = common(from.archetype(), to.archetype());
        // SAFETY: both chunks have the columns of `common`, and in each pair only the first row is whole.
        unsafe {
            for (source, target) in pairs.clone() {
                self.move_slot(source, target);
                if from.is_masked() {
                    move_bits(common, source, target);
                }
            }
            for &entry in common.entries() {
                let columns = (from.column(entry.id), to.column(entry.id));
                carry_version::<false>(columns.0, columns.1);
                for (source, target) in pairs.clone() {
                    move_value::<S, false>(entry, (columns.0, source), (columns.1, target));
                }
            }
            self.cut_tail(from, last + 1 - count);
        }
    }

    /// Takes the rows from `len` on out of use, and sets all their bits.
    ///
    /// # Safety
    ///
    /// The chunk is the last of its archetype, and has at least `len` rows. The slots and values of the
    /// others are the caller's to settle, and so is the chunk if it is left empty.
    pub(super) unsafe fn cut_tail(&mut self, chunk: Chunk<'static, S>, len: usize) {
        if chunk.is_masked() && len != 0 {
            for row in (len..chunk.len()).map(|index| chunk.any_row(index)) {
                // SAFETY: the chunk has its archetype's components, and `&mut self` has it alone.
                unsafe { move_bits(chunk.archetype(), row, row) };
            }
        }
        chunk.set_len(len);
        chunk.stamp_order(self.version);
    }

    /// Frees a chunk of this store that is still in its archetype, if it is empty, and so the last.
    #[inline(always)]
    pub(super) fn free_if_empty(&mut self, chunk: Chunk<'static, S>) {
        if chunk.len() == 0 {
            // SAFETY: only the last chunk of an archetype is ever empty.
            unsafe { self.free_last_chunk(chunk.archetype()) };
        }
    }

    /// Frees an archetype's last chunk, and the archetype with it if that was its only one.
    ///
    /// # Safety
    ///
    /// The archetype is in use in this store, and that chunk is empty.
    #[cold]
    #[inline(never)]
    pub(super) unsafe fn free_last_chunk(&mut self, archetype: Archetype<'static, S>) {
        let chunk = archetype.last_chunk();
        match chunk.previous() {
            Some(previous) => {
                previous.head().next.set(None);
                archetype.head().last.set(Some(previous.cast()));
            }
            None => {
                if let Some(pool) = self.shared_pool() {
                    // SAFETY: the archetype is of this store, so its keys are of this pool.
                    unsafe { pool.count_user::<S>(&archetype.signature(), false) };
                }
                self.archetypes.destroy(archetype);
            }
        }
        self.chunks.give_back(chunk);
    }

    /// Stamps every column of a chunk of this store.
    #[inline]
    pub(super) fn stamp_all(&mut self, chunk: Chunk<'static, S>) {
        // SAFETY: the chunk has its archetype's components, and `&mut self` has it alone.
        chunk
            .archetype()
            .ids()
            .for_each(|id| unsafe { chunk.column(id).stamp(self.version) });
    }
}

/// Drops the values of `count` rows. If a destructor panics, those of later components leak.
///
/// # Safety
///
/// The rows hold values that nothing borrows, and that are not used again.
#[inline]
pub(super) unsafe fn drop_values<S: Schema>(first: Row<'_, S>, count: usize) {
    if Uses::<S>::DESTRUCTORS {
        for id in first.chunk.archetype().ids() {
            if let Some(drop_rows) = id.shape().drop {
                // SAFETY: the function is that of the component `id`, which the chunk has.
                unsafe { drop_rows(first.address(), id.get(), count) };
            }
        }
    }
}

/// One end of a move, with what its chunk's head says. That is read once: the compiler cannot
/// know that the copies leave it alone.
struct Side<S> {
    row: Row<'static, S>,
    archetype: Archetype<'static, S>,
    data: NonNull<u8>,
}

super::handle!([S] Side<S>);

impl<S> Side<S> {
    #[inline(always)]
    fn of(row: Row<'static, S>, archetype: Archetype<'static, S>) -> Self {
        debug_assert!(row.chunk.archetype() == archetype);
        Self {
            row,
            archetype,
            data: row.chunk.data(),
        }
    }
}

/// Of two archetypes of which one has all components of the other, that other.
#[inline(always)]
fn common<'s, S: Schema>(source: Archetype<'s, S>, target: Archetype<'s, S>) -> Archetype<'s, S> {
    if source.entries().len() < target.entries().len() {
        source
    } else {
        target
    }
}

/// Where a row is the `ONLY` one that moves, an earlier one has mostly brought that version.
///
/// # Safety
///
/// Both columns are live, and the caller's alone.
#[inline(always)]
unsafe fn carry_version<const ONLY: bool>(source: Column, target: Column) {
    // SAFETY: no other thread uses either version.
    unsafe {
        let version = source.version();
        if version > target.version() {
            if ONLY {
                rarely();
            }
            target.stamp(version);
        }
    }
}

/// Unless it is the `ONLY` one that moves, a loop over the rows can keep its addresses.
///
/// # Safety
///
/// Each is the column of `entry` in a chunk, and a row of that. Only the first holds a value.
#[inline(always)]
unsafe fn move_value<S: Schema, const ONLY: bool>(
    entry: Entry<S>,
    (source, from): (Column, Row<'_, S>),
    (target, to): (Column, Row<'_, S>),
) {
    macro_rules! copy {
        ($type:ty) => {{
            let (mut source, mut target) = (source.at::<$type>(from.index), target.at(to.index));
            if ONLY && size_of::<$type>() > size_of::<u32>() {
                (source, target) = (concealed(source), concealed(target));
            }
            source.copy_to_nonoverlapping(target, 1)
        }};
    }
    // SAFETY: an entry that gives a size is of one column of such values, and every column is aligned to
    // a word. The copy is untyped, so padding and pointers survive it. Any other entry has a function.
    unsafe {
        assert_unchecked(entry.words <= RELOCATE);
        // A call to `memcpy`, or even a loop, would cost more than these few words do.
        match entry.words {
            1 => copy!(u32),
            2 => copy!([u32; 2]),
            3 => copy!([u32; 3]),
            4 => copy!([u32; INLINE_WORDS]),
            BYTE if Uses::<S>::SHORT_VALUES => copy!(u8),
            HALF if Uses::<S>::SHORT_VALUES => copy!(u16),
            RELOCATE if Uses::<S>::RELOCATE => {
                // The loop around this then keeps its values in registers.
                cold_path();
                entry.id.shape().relocate.unwrap_unchecked()(
                    from.address(),
                    to.address(),
                    entry.id.get(),
                );
            }
            _ => {}
        }
    }
}

/// Copies the bits of `from` to `to`, then sets those of `from`, which falls out of use. The two
/// may be one row.
///
/// # Safety
///
/// Both chunks have the components of `common`, and are the caller's alone.
#[inline(never)]
pub(super) unsafe fn move_bits<'s, S: Schema>(
    common: Archetype<'s, S>,
    from: Row<'s, S>,
    to: Row<'s, S>,
) {
    // SAFETY: the bits are live, as both chunks have those components, and each has room for its row.
    each_bit_column(common, from.chunk, to.chunk, |source, target| unsafe {
        let source = source.word(from.index);
        target.word(to.index).set(to.chunk, source.is_set());
        source.set_in_marked(true);
    });
}

/// Visits the prefab bits of two chunks if they have any, and then [`each_enabled_column`].
#[inline(always)]
fn each_bit_column<'s, S: Schema>(
    common: Archetype<'s, S>,
    a: Chunk<'s, S>,
    b: Chunk<'s, S>,
    mut visit: impl FnMut(BitColumn, BitColumn),
) {
    if Uses::<S>::PREFABS {
        visit(a.prefab_bits(), b.prefab_bits());
    }
    each_enabled_column(common, a, b, visit);
}

/// Visits the entities' bits of two chunks, and those of each enableable component of `common`.
#[inline(always)]
pub(super) fn each_enabled_column<'s, S: Schema>(
    common: Archetype<'s, S>,
    a: Chunk<'s, S>,
    b: Chunk<'s, S>,
    mut visit: impl FnMut(BitColumn, BitColumn),
) {
    visit(a.entity_bits(), b.entity_bits());
    if Uses::<S>::ENABLED_BITS {
        common.each_id(
            #[inline(always)]
            |id| {
                if id.shape().enableable {
                    // SAFETY: every caller passes chunks with the components of `common`, and this one has bits.
                    let (a, b) = unsafe { (a.column(id).bits(), b.column(id).bits()) };
                    visit(a, b);
                }
            },
        );
    }
}
