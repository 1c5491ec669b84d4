//! Structural changes: entities and their components come and go.

use core::iter::FusedIterator;
use core::marker::PhantomData;
use core::mem::{ManuallyDrop, drop};

use super::rows::drop_values;
use super::{ArchetypePtr, Bundle, Row, SlotTable, Store};
use crate::schema::Signature;
use crate::{Entity, Error, Rejected, Schema};

impl<S: Schema> Store<S> {
    #[inline]
    pub fn spawn<B: Bundle<S>>(&mut self, bundle: B) -> Result<Entity, Rejected<B>> {
        // SAFETY: a bundle's ids are of the schema. The new row has just its components, and
        // gets their values before anything else runs.
        unsafe {
            match self.spawn_row(S::Signature::EMPTY.with(&B::SET)) {
                Ok((entity, row)) => {
                    let columns = B::columns(row.chunk);
                    B::stamp(columns, self.version);
                    bundle.write(columns, row.index);
                    Ok(entity)
                }
                Err(error) => Err(Rejected {
                    error,
                    value: bundle,
                }),
            }
        }
    }

    /// # Safety
    ///
    /// Every id in `signature` is of the schema. The caller writes the row's values.
    #[inline]
    unsafe fn spawn_row(&mut self, signature: S::Signature) -> Result<(Entity, Row), Error> {
        self.slots.require(1)?;
        // SAFETY: the caller's promise, a slot is available, and the new row is ours.
        unsafe {
            let chunk = self.open_chunk(signature)?;
            let slots = chunk.slots();
            let row = self.push_row(chunk);
            let entity = self.slots.allocate(row.place());
            slots.set(row.index, entity.index());
            Ok((entity, row))
        }
    }

    #[inline]
    pub fn spawn_batch<I>(&mut self, mut bundles: I) -> Result<Spawned<'_>, Rejected<I>>
    where
        I: ExactSizeIterator<Item: Bundle<S>>,
    {
        let signature = S::Signature::EMPTY.with(&I::Item::SET);
        // The count is trusted only as an upper bound: an iterator may lie about it.
        let count = bundles.len();
        if count != 0 {
            // SAFETY: a bundle's ids are of the schema.
            let rows = |store: &mut Self| unsafe { store.require_rows(signature, count) };
            if let Err(error) = self.slots.require(count).and_then(|()| rows(self)) {
                return Err(Rejected {
                    error,
                    value: bundles,
                });
            }
        }

        let (mut first, mut open, mut len) = (None, None, 0);
        // Each value is made before its row, so the store is whole if the iterator panics.
        while len < count
            && let Some(bundle) = bundles.next()
        {
            let (row, end, slots, columns) = match open {
                Some(open) => open,
                None => {
                    // SAFETY: there is room for `count` rows. The chunk has the bundle's
                    // components, is ours alone, and gets a row below.
                    unsafe {
                        let chunk = self.open_chunk(signature).unwrap_unchecked();
                        let columns = I::Item::columns(chunk);
                        I::Item::stamp(columns, self.version);
                        chunk.stamp_order(self.version);
                        let row = chunk.row(chunk.len());
                        first.get_or_insert(row);
                        (row, chunk.archetype().capacity(), chunk.slots(), columns)
                    }
                }
            };
            // SAFETY: there are slots for `count` entities, and the chunk has room for the row.
            unsafe {
                slots.set(row.index, self.slots.allocate(row.place()).index());
                bundle.write(columns, row.index);
            }
            let next = row.chunk.row(row.index + 1);
            row.chunk.set_len(next.index);
            open = (next.index < end).then_some((next, end, slots, columns));
            len += 1;
        }
        Ok(Spawned {
            next: first,
            len,
            slots: self.slots.table(),
            store: PhantomData,
        })
    }

    #[inline]
    pub fn insert<B: Bundle<S>>(&mut self, entity: Entity, bundle: B) -> Result<(), Rejected<B>> {
        // SAFETY: the row is in use, and gains only the bundle's components. It has values for
        // those in `held`, and gets the others before anything is dropped.
        unsafe {
            let moved = self.locate(entity).and_then(|row| {
                let held = row.chunk.archetype().signature::<S>();
                let wanted = held.with(&B::SET);
                let row = if wanted.same(&held) {
                    row
                } else {
                    self.migrate(row, wanted)?
                };
                Ok((row, held))
            });
            match moved {
                Ok((row, held)) => {
                    let columns = B::columns(row.chunk);
                    B::stamp(columns, self.version);
                    drop(bundle.replace(columns, row.index, &held));
                    Ok(())
                }
                Err(error) => Err(Rejected {
                    error,
                    value: bundle,
                }),
            }
        }
    }

    #[inline]
    pub fn remove<B: Bundle<S>>(&mut self, entity: Entity) -> Result<B, Error> {
        let row = self.locate(entity)?;
        // SAFETY: the row has the bundle's values. The copy becomes their owner only once the
        // row has moved on without them.
        unsafe {
            let held = row.chunk.archetype().signature::<S>();
            if let Some(name) = B::missing(&held) {
                return Err(Error::MissingComponent(name));
            }
            let bundle = ManuallyDrop::new(B::read(B::columns(row.chunk), row.index));
            let wanted = held.without(&B::SET);
            if !wanted.same(&held) {
                self.migrate(row, wanted)?;
            }
            Ok(ManuallyDrop::into_inner(bundle))
        }
    }

    #[inline]
    pub fn despawn(&mut self, entity: Entity) -> Result<(), Error> {
        let row = self.locate(entity)?;
        // SAFETY: the entity lives in that row.
        unsafe { self.despawn_row(entity.index(), row) };
        Ok(())
    }

    /// # Safety
    ///
    /// The entity of `slot` lives in `row`.
    #[inline]
    unsafe fn despawn_row(&mut self, slot: u32, row: Row) {
        // SAFETY: the caller's promise. The row goes even if a destructor panics.
        unsafe {
            self.slots.release(slot);
            let _close = Finally(|| self.close_hole(row));
            drop_values::<S>(row.chunk, row.index, 1);
        }
    }

    /// Works from the last row to the first, so the order of free slots does not depend on where
    /// chunks end.
    pub fn clear(&mut self) {
        while let Some(archetype) = self.archetypes.last {
            // SAFETY: the archetype is in use.
            unsafe { self.clear_last_chunk(archetype) };
        }
    }

    /// # Safety
    ///
    /// The archetype is in use.
    unsafe fn clear_last_chunk(&mut self, archetype: ArchetypePtr) {
        let chunk = archetype.last.get();
        let len = chunk.len();
        chunk.set_len(0);
        // SAFETY: each of those rows had an entity and values. The chunk goes even if a
        // destructor panics.
        unsafe {
            for row in (0..len).rev() {
                self.slots.release(chunk.slots().get(row));
            }
            let _free = Finally(|| self.free_last_chunk(archetype));
            drop_values::<S>(chunk, 0, len);
        }
    }
}

/// Runs a closure at the end of its scope, on a panic too.
pub(crate) struct Finally<F: FnMut()>(pub F);

impl<F: FnMut()> Drop for Finally<F> {
    #[inline(always)]
    fn drop(&mut self) {
        (self.0)();
    }
}

/// The entities of a batch, in the order of their bundles. They exist whether or not this is used.
#[derive(Clone)]
pub struct Spawned<'w> {
    next: Option<Row>,
    len: usize,
    slots: SlotTable,
    store: PhantomData<&'w ()>,
}

impl Iterator for Spawned<'_> {
    type Item = Entity;

    #[inline]
    fn next(&mut self) -> Option<Entity> {
        // The batch is the tail of its archetype, so it ends where that does.
        let Row { chunk, index } = self.next?;
        self.len -= 1;
        self.next = if index + 1 < chunk.len() {
            Some(chunk.row(index + 1))
        } else {
            chunk.next().map(|chunk| chunk.row(0))
        };
        // SAFETY: the row is in use, and the store stays borrowed.
        Some(unsafe { self.slots.entity(chunk.slots().get(index)) })
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.len, Some(self.len))
    }
}

impl ExactSizeIterator for Spawned<'_> {}
impl FusedIterator for Spawned<'_> {}

crate::opaque_format!(['w] Spawned<'w>, "Spawned");
