//! Writing the rows of an intake's group.

use super::{Intake, SLOT_ONCE, require};
use crate::schema::{Kind, Signature, Uses};
use crate::store::transfer::move_bits;
use crate::store::{Row, Store, shape};
use crate::{Component, Corruption, Entity, Error, Has, Layout, Schema};

/// A row that takes values: one in use, or the one after the last of its archetype.
pub(crate) struct OpenRow<'s, S: Schema> {
    store: &'s mut Store<S>,
    row: Row,
    /// For a row that is not in use yet, the components that it has a value for.
    written: Option<S::Signature>,
}

impl<S: Schema> OpenRow<'_, S> {
    /// Gives it a value, if it has that component in its rows.
    pub fn put<T: Component>(&mut self, value: T)
    where
        S: Has<T>,
    {
        // SAFETY: the id is of the schema.
        let column = unsafe { self.row.chunk.try_column(S::ID) };
        let Some(column) = column.filter(|_| T::Layout::KIND.is(Kind::Row)) else {
            return;
        };
        let has_value = self.written.is_none_or(|written| written.has(S::ID));
        // SAFETY: the row is ours. What it held is dropped only once it is whole again.
        unsafe {
            let _old = has_value.then(|| T::Layout::read(column, self.row.index));
            T::Layout::write(column, self.row.index, value);
            column.stamp(self.store.version);
            if let Some(written) = &mut self.written {
                written.insert(S::ID);
            }
        }
    }

    /// Sets the bit of a component, and returns whether it has one.
    pub fn set_enabled(&mut self, id: u8, enabled: bool) -> bool {
        let has_bits = S::SHAPES
            .get(usize::from(id))
            .is_some_and(|shape| shape.enableable);
        // SAFETY: the id is of the schema, the component has bits, and the row is ours.
        let set = || unsafe {
            let column = self.row.chunk.try_column(id)?;
            self.row.set_bit(column.bits(), enabled);
            column.stamp(self.store.version);
            Some(())
        };
        has_bits.then(set).flatten().is_some()
    }

    /// Sets the entity's own bit, and its prefab mark if the schema has those.
    pub fn mark(&mut self, enabled: bool, is_prefab: bool) {
        let Row { chunk, index } = self.row;
        // SAFETY: the row is ours, and the schema has the bits that are used.
        unsafe {
            let prefab = Uses::<S>::PREFABS.then(|| (chunk.prefab_bits(), !is_prefab));
            for (bits, set) in prefab.into_iter().chain([(chunk.entity_bits(), enabled)]) {
                if bits.get(index) != set {
                    self.row.set_bit(bits, set);
                    self.store.stamp_all(chunk);
                }
            }
        }
    }
}

/// Takes back a row that has not come into use.
impl<S: Schema> Drop for OpenRow<'_, S> {
    fn drop(&mut self) {
        let (Some(written), row) = (self.written, self.row) else {
            return;
        };
        // SAFETY: the row follows the last of its archetype, and holds just those values. Its chunk
        // goes if it is empty, even if a destructor panics.
        unsafe {
            let archetype = row.chunk.archetype();
            move_bits::<S>(archetype, row, row);
            let _free = crate::store::Finally(|| self.store.free_if_empty(row.chunk));
            for id in archetype.ids::<S>().filter(|&id| written.has(id)) {
                if let Some(drop_rows) = shape::<S>(id).drop {
                    drop_rows(row.chunk, id, row.index, 1);
                }
            }
        }
    }
}

impl<S: Schema> Intake<'_, S> {
    /// Has `fill` change the next row that exists, and passes it.
    pub fn update_row<E: From<Corruption>>(
        &mut self,
        fill: impl FnOnce(&mut OpenRow<'_, S>) -> Result<(), E>,
    ) -> Result<(), E> {
        let row = self.group.next.ok_or(Corruption {
            rule: "a row that is kept exists",
        })?;
        self.pass(1);
        let (store, written) = (&mut *self.store, None);
        fill(&mut OpenRow {
            store,
            row,
            written,
        })
    }

    /// Has `fill` write the next row, or a new one if there is none. Its entity is `entity`, which
    /// tears the store, or else is spawned.
    pub fn write_row<E: From<Error> + From<Corruption>>(
        &mut self,
        entity: Option<Entity>,
        fill: impl FnOnce(&mut OpenRow<'_, S>) -> Result<(), E>,
    ) -> Result<(), E> {
        self.is_torn |= entity.is_some();
        let existing = self.group.next;
        match entity {
            Some(entity) => require(self.store.slots.can_claim(entity.index()), SLOT_ONCE)?,
            None => {
                require(!self.is_torn && existing.is_none(), "a merge keeps no rows")?;
                self.store.slots.require(1)?;
            }
        }
        let row = match (existing, self.group.lack) {
            (Some(row), _) => row,
            (None, Some(error)) => return Err(error.into()),
            (None, None) => {
                // SAFETY: the group has only components of the schema, and the keys of its shared
                // ones. `OpenRow` adds a row, or frees the chunk.
                let chunk = unsafe { self.store.open_chunk(self.group.signature) }?;
                chunk.row(chunk.len())
            }
        };
        self.pass(1);
        let needed = self
            .group
            .signature
            .combine(&Uses::<S>::ROW_IDS, |own, rows| own & rows);
        let mut open = OpenRow {
            store: &mut *self.store,
            row,
            written: existing.is_none().then_some(S::Signature::EMPTY),
        };
        fill(&mut open)?;
        let is_whole = |written: S::Signature| {
            written
                .words()
                .iter()
                .take(Uses::<S>::SET_WORDS)
                .eq(needed.words().iter().take(Uses::<S>::SET_WORDS))
        };
        require(
            open.written.is_none_or(is_whole),
            "a row has a value for each component",
        )?;

        let (store, slots) = (&mut *open.store, row.chunk.slots());
        // SAFETY: the row is whole and ours. Its slot can be claimed, or one is available.
        unsafe {
            match open.written.take() {
                Some(_) => row.chunk.set_len(row.index + 1),
                None => store.slots.vacate(slots.get(row.index), row.place()),
            }
            let entity = match entity {
                Some(entity) => store.slots.claim(entity, row.place()),
                None => store.slots.allocate(row.place()),
            };
            slots.set(row.index, entity.index());
            row.chunk.stamp_order(store.version);
            store.stamp_all(row.chunk);
        }
        Ok(())
    }

    /// Has `change` write to the row of a living entity.
    #[cfg(feature = "inspect")]
    pub fn edit<R>(
        &mut self,
        entity: Entity,
        change: impl FnOnce(&mut OpenRow<'_, S>) -> R,
    ) -> Result<R, Error> {
        let row = self.store.locate(entity)?;
        let (store, written) = (&mut *self.store, None);
        Ok(change(&mut OpenRow {
            store,
            row,
            written,
        }))
    }

    /// Has `change` give a living entity other values for shared components that it has.
    #[cfg(feature = "inspect")]
    pub fn reshare<E: From<Error>>(
        &mut self,
        entity: Entity,
        change: impl FnOnce(&mut Self) -> Result<(), E>,
    ) -> Result<(), E> {
        let row = self.store.locate(entity)?;
        let held = self.store.spot_at(row).signature();
        self.start_group();
        self.group.signature = held;
        change(self)?;
        let (wanted, lack) = (self.group.signature, self.group.lack);
        self.start_group();
        lack.map_or(Ok(()), Err)?;
        // `change` may have done anything.
        let row = self.store.locate(entity)?;
        let held = self.store.spot_at(row).signature();
        let mut sets = held
            .words()
            .iter()
            .zip(wanted.words())
            .take(Uses::<S>::SET_WORDS);
        if !self.is_torn && sets.all(|(held, wanted)| held == wanted) && !wanted.same(&held) {
            // SAFETY: the row is in use, and the signature has its ids with other shared values.
            unsafe {
                let row = self.store.migrate(row, wanted)?;
                self.store.stamp_all(row.chunk);
            }
        }
        Ok(())
    }
}
