//! Reading and writing one entity's values and bits.

use core::marker::PhantomData;
use core::ptr::NonNull;

use super::edges::EdgePool;
use super::header::edge_pool;
use super::{ChunkHead, ChunkPtr, Column, Layout, Mut, Ref, Row, SlotTable, Store};
use crate::error::fail_build;
use crate::schema::Kind;
use crate::{Component, Enableable, Entity, Error, Has, Schema, Version};

/// Finds the rows of a store's entities, without knowing its schema.
#[derive(Clone, Copy)]
pub struct Locator {
    slots: SlotTable,
    used_slots: u32,
    heads: NonNull<ChunkHead>,
}

impl Locator {
    #[inline(always)]
    pub(crate) fn slots(self) -> SlotTable {
        self.slots
    }

    /// # Safety
    ///
    /// The store lives for `'s`, and its schema has relations.
    #[inline(always)]
    pub(super) unsafe fn edges<'s>(self) -> &'s EdgePool {
        // SAFETY: the caller's promise. The pool is never borrowed mutably.
        unsafe { edge_pool(self.heads).as_ref() }
    }

    /// The row of a living entity.
    ///
    /// # Safety
    ///
    /// The store lives, and has had no structural change since it gave this out.
    #[inline(always)]
    pub(crate) unsafe fn locate(self, entity: Entity) -> Result<Row, Error> {
        // SAFETY: the caller's promise. A living entity's slot holds the place of its row.
        unsafe {
            match self.slots.place(self.used_slots, entity) {
                Some(place) => Ok(Row::at(self.heads, place)),
                None => Err(Error::NoSuchEntity(entity)),
            }
        }
    }
}

/// A component that is asked for mutably through a `&mut World`.
pub(crate) struct Writable<T>(PhantomData<T>);

impl<T: Component> Writable<T> {
    /// Fails the build if it is shared.
    pub const PROOF: () = if T::Layout::KIND.is(Kind::Shared) {
        fail_build(&["`", T::NAME, "` is shared, so it is changed with `insert`"]);
    };
}

impl<S: Schema> Store<S> {
    #[inline(always)]
    pub fn locator(&self) -> Locator {
        Locator {
            slots: self.slots.table(),
            used_slots: self.slots.fresh,
            heads: self.chunks.heads,
        }
    }

    /// The row of a living entity.
    #[inline(always)]
    pub fn locate(&self, entity: Entity) -> Result<Row, Error> {
        // SAFETY: the locator is new.
        unsafe { self.locator().locate(entity) }
    }

    /// The row of the entity in a slot, if one lives there.
    #[inline]
    pub(super) fn row_of_slot(&self, slot: u32) -> Option<Row> {
        let place = self.slots.get(slot)?.place()?;
        // SAFETY: a living entity's slot holds the place of its row.
        Some(unsafe { Row::at(self.chunks.heads, place) })
    }

    #[inline(always)]
    fn locate_column<T: Component>(&self, entity: Entity) -> Result<(Row, Column), Error>
    where
        S: Has<T>,
    {
        let row = self.locate(entity)?;
        Ok((row, Self::column_of::<T>(row)?))
    }

    /// `row` is of this store.
    #[inline(always)]
    fn column_of<T: Component>(row: Row) -> Result<Column, Error>
    where
        S: Has<T>,
    {
        // SAFETY: the id is of the schema.
        unsafe { row.chunk.try_column(S::ID) }.ok_or(Error::MissingComponent(T::NAME))
    }

    #[inline]
    pub fn get<T: Component>(&self, entity: Entity) -> Result<Ref<'_, T>, Error>
    where
        S: Has<T>,
    {
        let (row, column) = self.locate_column::<T>(entity)?;
        // SAFETY: the row holds a `T`, and `&self` excludes writers.
        Ok(unsafe { T::Layout::get(column, row.index) })
    }

    #[inline]
    pub fn get_mut<T: Component>(&mut self, entity: Entity) -> Result<Mut<'_, T>, Error>
    where
        S: Has<T>,
    {
        const { Writable::<T>::PROOF };
        let (row, column) = self.locate_column::<T>(entity)?;
        // SAFETY: the row holds a `T` that is not shared, and `&mut self` excludes all others.
        unsafe {
            column.stamp(self.version);
            Ok(T::Layout::get_mut(column, row.index))
        }
    }

    #[inline]
    pub fn version_of<T: Component>(&self, entity: Entity) -> Result<Version, Error>
    where
        S: Has<T>,
    {
        let (_, column) = self.locate_column::<T>(entity)?;
        // SAFETY: the column is live, and `&self` excludes writers.
        Ok(unsafe { column.version() })
    }

    #[inline]
    pub fn is_enabled<T: Enableable>(&self, entity: Entity) -> Result<bool, Error>
    where
        S: Has<T>,
    {
        let (row, column) = self.locate_column::<T>(entity)?;
        // SAFETY: `T` has bits, and `&self` excludes writers.
        Ok(unsafe { column.bits().get(row.index) })
    }

    #[inline]
    pub fn set_enabled<T: Enableable>(&mut self, entity: Entity, enabled: bool) -> Result<(), Error>
    where
        S: Has<T>,
    {
        let row = self.locate(entity)?;
        // Marking first frees a register on Cortex-M. No result depends on the mark, so it may
        // stay after a refusal.
        if !enabled {
            row.chunk.mark_masked();
        }
        let column = Self::column_of::<T>(row)?;
        // SAFETY: `T` has bits, and `&mut self` excludes all others.
        unsafe {
            column.stamp(self.version);
            column.bits().set(row.index, enabled);
        }
        Ok(())
    }

    #[inline]
    pub fn is_entity_enabled(&self, entity: Entity) -> Result<bool, Error> {
        let row = self.locate(entity)?;
        // SAFETY: the row is in use, and `&self` excludes writers.
        Ok(unsafe { row.chunk.entity_bits().get(row.index) })
    }

    pub fn set_entity_enabled(&mut self, entity: Entity, enabled: bool) -> Result<(), Error> {
        let row = self.locate(entity)?;
        // SAFETY: the row is in use, and `&mut self` excludes all others.
        unsafe {
            row.set_bit(row.chunk.entity_bits(), enabled);
            self.stamp_all(row.chunk);
        }
        Ok(())
    }

    /// Stamps every column of a chunk.
    ///
    /// # Safety
    ///
    /// The chunk is in use in this store, and is the caller's alone.
    #[inline]
    pub(super) unsafe fn stamp_all(&self, chunk: ChunkPtr) {
        // SAFETY: the caller's promise, and the chunk has its archetype's components.
        unsafe {
            for id in chunk.archetype().ids::<S>() {
                chunk.column(id).stamp(self.version);
            }
        }
    }
}
