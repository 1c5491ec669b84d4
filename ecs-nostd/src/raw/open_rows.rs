//! Writing some rows of an archetype column by column, for a loader.

use core::marker::PhantomData;

use super::rows::move_bits;
use super::{Chunk, Id, Row, Store};
use crate::entity::Entity;
use crate::error::{Corruption, Error};
use crate::schema::{Column, Component, Has, Kind, Layout, Schema, Signature, Uses};
use crate::target::keep_rolled;
use crate::util::{Finally, bit};

pub(crate) const SLOT_ONCE: &str = "a slot has one entity, or is free";

/// Consecutive rows of an archetype that take values: first some old ones, and then new ones at its end.
///
/// The new rows count as in use, but are not whole until [`commit`](Self::commit) has found them so.
/// Nothing else can reach the store meanwhile, and dropping this takes them back.
pub(crate) struct OpenRows<'s, S: Schema> {
    store: &'s mut Store<S>,
    is_torn: &'s mut bool,
    /// That of the archetype, or why it cannot be had.
    signature: Result<S::Signature, Error>,
    first: Option<Row<'static, S>>,
    /// The old row that would come next.
    pub(super) existing: Option<Row<'static, S>>,
    len: usize,
    old: usize,
    /// Whether a column has been started. No row can be added then.
    is_closed: bool,
    /// The components whose column has been started. Each is complete, except perhaps the last.
    started: S::Signature,
    /// The id of that last one, its first row in the next chunk, and the rows that are left.
    id: u8,
    next: Option<Row<'static, S>>,
    left: usize,
}

impl<'s, S: Schema> OpenRows<'s, S> {
    /// The signature must be one that may be in use, and the `existing` row must be in use.
    #[inline]
    pub(super) fn new(
        store: &'s mut Store<S>,
        is_torn: &'s mut bool,
        signature: Result<S::Signature, Error>,
        existing: Option<Row<'static, S>>,
    ) -> Self {
        Self {
            store,
            is_torn,
            signature: existing.map_or(signature, |row| Ok(row.chunk.archetype().signature())),
            first: existing,
            existing,
            len: 0,
            old: 0,
            is_closed: false,
            started: S::Signature::EMPTY,
            id: 0,
            next: None,
            left: 0,
        }
    }

    /// Adds from 1 to `most` rows of one chunk: old ones if any is left, and else new ones, whose slots the
    /// caller must write. Returns the first, their number, and whether they are old.
    #[inline(never)]
    fn push(&mut self, most: usize) -> Result<(Row<'static, S>, usize, bool), Error> {
        let (row, end) = match self.existing {
            Some(row) => (row, row.chunk.len()),
            None => {
                // SAFETY: the signature is one that may be in use, and the chunk gets a row at once.
                let chunk = unsafe { self.store.open_chunk(self.signature?) }?;
                (chunk.any_row(chunk.len()), chunk.archetype().capacity())
            }
        };
        let (count, is_old) = ((end - row.index).min(most.max(1)), self.existing.is_some());
        if is_old {
            (self.existing, self.old) = (
                row.chunk.any_row(row.index + count - 1).next(),
                self.old + count,
            );
        } else {
            row.chunk.set_len(row.index + count);
        }
        (self.first, self.len) = (self.first.or(Some(row)), self.len + count);
        Ok((row, count, is_old))
    }

    /// Adds `count` old rows with their entities, and returns whether there were so many.
    pub fn keep(&mut self, count: u32) -> bool {
        let end = self.len + count as usize;
        while self.len < end
            && self.existing.is_some()
            && !self.is_closed
            && self.push(end - self.len).is_ok()
        {}
        self.len == end
    }

    fn stamp(&mut self, row: Row<'static, S>) {
        row.chunk.stamp_order(self.store.version);
        self.store.stamp_all(row.chunk);
    }

    /// Tears the store, and adds rows for `count` entities of one generation, in the slots from that of `first` on.
    pub fn claim<E: From<Error> + From<Corruption>>(
        &mut self,
        first: Entity,
        count: u32,
    ) -> Result<(), E> {
        *self.is_torn = true;
        let mut slots = first.index()..first.index().saturating_add(count);
        Corruption::unless(
            !self.is_closed && self.store.slots.can_claim(slots.clone()),
            SLOT_ONCE,
        )?;
        while !slots.is_empty() {
            let (row, count, is_old) = self.push(slots.len())?;
            let (column, place) = (row.chunk.slots(), row.place());
            for (step, slot) in (0..count).zip(&mut slots) {
                keep_rolled();
                // SAFETY: the row is in its chunk, and is ours. An old one has a slot.
                unsafe {
                    if is_old {
                        self.store
                            .slots
                            .vacate(column.get(row.index + step), place.after(step));
                    }
                    column.set(row.index + step, slot);
                }
                self.store
                    .slots
                    .claim(Entity::new(slot, first.generation()), place.after(step));
            }
            self.stamp(row);
        }
        Ok(())
    }

    /// Adds a new row with a new entity, to a store that is not torn.
    pub fn spawn<E: From<Error> + From<Corruption>>(&mut self) -> Result<(), E> {
        let is_free = !self.is_closed && !*self.is_torn && self.existing.is_none();
        Corruption::unless(is_free, "a merge keeps no rows")?;
        self.store.slots.require(1)?;
        let (row, ..) = self.push(1)?;
        // SAFETY: a slot is available, and the row is a new one of ours, which is to name it.
        unsafe {
            row.chunk
                .slots()
                .set(row.index, self.store.slots.allocate(row.place()).index())
        };
        self.stamp(row);
        Ok(())
    }

    /// Each row with its number.
    fn rows(&self) -> impl Iterator<Item = (usize, Row<'static, S>)> + use<S> {
        (0..self.len).zip(core::iter::successors(self.first, |row| row.next()))
    }

    /// Starts the column of a component, unless that has had its turn or the last one is incomplete.
    pub fn start(&mut self, id: u8) {
        let has = |id: Id<S>| {
            id.shape().kind.is(Kind::Row)
                && self.first.is_some_and(|row| row.chunk.archetype().has(id))
        };
        if self.left == 0 && !self.started.has(id) && Id::new(id).is_some_and(has) {
            self.started.insert(id);
            (self.is_closed, self.id, self.left) = (true, id, self.len);
        }
    }

    /// What takes the values of the column that has just been started. It drops them, unless that is the column
    /// of `T` and has had none.
    #[inline(always)]
    pub fn values<T: Component>(&mut self) -> Values<'_, 's, S, T>
    where
        S: Has<T>,
    {
        self.next = self.first.filter(|_| self.left == self.len);
        Values {
            rows: self,
            column: None,
            index: 0,
            end: 0,
            values: PhantomData,
        }
    }

    /// The column of `id` in the next chunk, with the rows there that are to get values, if any.
    #[inline(never)]
    fn next_stretch(&mut self, id: Id<S>) -> (Option<Column>, usize, usize) {
        let Some(Row { chunk, index }) =
            self.next.filter(|_| self.left != 0 && self.id == id.get())
        else {
            return (None, 0, 0);
        };
        self.next = chunk.next().map(Chunk::first_row);
        (
            Some(chunk.column(id)),
            index,
            chunk.len().min(index + self.left),
        )
    }

    /// Clears the bits of the rows in `mask`, and sets those of the others, if there are such bits. A component
    /// counts as written, with bits or without.
    pub fn switch(&mut self, bits: Bits, mask: u32) {
        let (mut number, mut next) = (0, self.first);
        while let Some(Row { chunk, index }) = next.filter(|_| number < self.len) {
            let count = (chunk.len() - index).min(self.len - number);
            // SAFETY: only bits that the chunk has are written, those of rows in use, which are ours.
            unsafe {
                let column = match bits {
                    Bits::Entities => chunk.entity_bits(),
                    Bits::Prefabs if Uses::<S>::PREFABS => chunk.prefab_bits(),
                    Bits::Component(id)
                        if let Some(id) = Id::<S>::new(id)
                            && let Some(column) = chunk.try_column(id) =>
                    {
                        column.stamp(self.store.version);
                        if !id.shape().enableable {
                            (number, next) =
                                (number + count, chunk.next().map(|chunk| chunk.first_row()));
                            continue;
                        }
                        column.bits()
                    }
                    _ => return,
                };
                for step in (0..count).take_while(|_| mask != 0 || chunk.is_masked()) {
                    let (word, is_set) =
                        (column.word(index + step), mask & bit(number + step) == 0);
                    if word.is_set() != is_set {
                        word.set(chunk, is_set);
                        if !matches!(bits, Bits::Component(_)) {
                            self.store.stamp_all(chunk);
                        }
                    }
                }
            }
            (number, next) = (number + count, chunk.next().map(|chunk| chunk.first_row()));
        }
    }

    /// Lets the new rows stay, if each has a value for each of its components.
    pub fn commit(&mut self) -> Result<(), Corruption> {
        let needed = self
            .signature
            .unwrap_or(S::Signature::EMPTY)
            .combine(&Uses::<S>::ROW_IDS, |own, rows| own & rows);
        let mut words = needed
            .words()
            .iter()
            .zip(self.started.words())
            .take(Uses::<S>::SET_WORDS);
        let is_whole = self.left == 0 && words.all(|(needed, started)| needed == started);
        Corruption::unless(is_whole || self.old == self.len, "a row has all its values")?;
        (self.len, self.left, self.is_closed) = (self.old, 0, true);
        Ok(())
    }
}

/// Gives some rows their values of `T`, one after the other.
pub(crate) struct Values<'v, 's, S: Schema, T> {
    rows: &'v mut OpenRows<'s, S>,
    /// The rows from `index` to `end` of this column are the next.
    column: Option<Column>,
    index: usize,
    end: usize,
    values: PhantomData<T>,
}

impl<S: Has<T>, T: Component> Values<'_, '_, S, T> {
    #[inline(always)]
    pub fn put(&mut self, value: T) {
        if self.index == self.end {
            (self.column, self.index, self.end) = self.rows.next_stretch(Id::of());
        }
        let (rows, Some(column)) = (&mut *self.rows, self.column) else {
            return;
        };
        let (row, has_value) = (
            self.index,
            core::mem::needs_drop::<T>() && rows.len - rows.left < rows.old,
        );
        (self.index, rows.left) = (row + 1, rows.left - 1);
        // SAFETY: `start` has found that the rows have a `T`, and they are ours. What an old one has held is
        // dropped only once it is whole again.
        unsafe {
            let _old = has_value.then(|| T::Layout::read(column, row));
            T::Layout::write(column, row, crate::target::apart(value));
        }
    }
}

/// A column of bits.
#[derive(Clone, Copy)]
pub(crate) enum Bits {
    /// The entities' own enabled bits.
    Entities,
    /// Those that are clear for prefabs.
    Prefabs,
    /// The enabled bits of the component with this id.
    Component(u8),
}

/// Takes back the new rows, unless they have been committed.
impl<S: Schema> Drop for OpenRows<'_, S> {
    fn drop(&mut self) {
        let Some(archetype) = self
            .first
            .filter(|_| self.old != self.len)
            .map(|row| row.chunk.archetype())
        else {
            return;
        };
        let (new_rows, started) = (self.rows().skip(self.old), self.started);
        let (id, written) = (self.id, self.len - self.left);
        // They go even if a destructor panics.
        let _remove = Finally(|| {
            for _ in self.old..self.len {
                let chunk = archetype.last_chunk();
                let row = chunk.any_row(chunk.len() - 1);
                // SAFETY: the row is a new one, which ends its archetype. In a store that is not torn, it
                // has been spawned.
                unsafe {
                    match *self.is_torn {
                        true => self.store.slots.vacate(row.slot(), row.place()),
                        false => self.store.slots.release(row.slot()),
                    }
                    move_bits(archetype, row, row);
                }
                chunk.set_len(row.index);
                self.store.free_if_empty(chunk);
            }
        });
        for (number, row) in new_rows.take_while(|_| Uses::<S>::DESTRUCTORS) {
            let has_value =
                |each: &Id<S>| started.has(each.get()) && (each.get() != id || number < written);
            for each in archetype.ids().filter(has_value) {
                // SAFETY: the row has been given that value, and is about to go.
                each.shape()
                    .drop
                    .inspect(|drop_rows| unsafe { drop_rows(row.address(), each.get(), 1) });
            }
        }
    }
}
