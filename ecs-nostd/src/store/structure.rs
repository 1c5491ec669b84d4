//! Structural changes: entities and their components come and go.

use core::iter::{FusedIterator, successors};
use core::marker::PhantomData;
use core::mem::{ManuallyDrop, drop};

use super::rows::drop_values;
use super::{
    ArchetypePtr, BatchOf, Bundle, BundleAccess, ChunkPtr, Row, SlotTable, Store, keep_rolled,
};
use crate::schema::{Signature, Uses};
use crate::{Entity, Error, On, Rejected, Schema};

impl<S: Schema> Store<S> {
    #[inline]
    pub fn spawn<B: Bundle<S>>(&mut self, bundle: B) -> Result<Entity, Rejected<B>> {
        // SAFETY: a bundle's ids are of the schema. The new row has just its components, and
        // gets their values before anything else runs.
        unsafe {
            let signature = self.signature_with(S::Signature::EMPTY, &bundle);
            match signature.and_then(|signature| self.spawn_row(signature)) {
                Ok((entity, row)) => {
                    let columns = B::Access::columns(row.chunk);
                    B::Access::stamp(columns, self.version);
                    B::Access::write(columns, row.index, bundle);
                    self.notify_row(On::Add, row);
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
    pub fn spawn_batch<C, B, I>(
        &mut self,
        shared: &C,
        mut bundles: I,
    ) -> Result<Spawned<'_>, Rejected<I>>
    where
        C: Bundle<S>,
        B: Bundle<S>,
        I: ExactSizeIterator<Item = B>,
    {
        const { BatchOf::<S, C, B>::PROOF };
        let mut signature = S::Signature::EMPTY.with(&B::Access::SET);
        // The count is trusted only as an upper bound: an iterator may lie about it.
        let count = bundles.len();
        if count != 0 {
            let room = self.signature_with(signature, shared).and_then(|whole| {
                signature = whole;
                self.slots.require(count)?;
                // SAFETY: a bundle's ids are of the schema.
                unsafe { self.require_rows(whole, count) }
            });
            if let Err(error) = room {
                return Err(Rejected {
                    error,
                    value: bundles,
                });
            }
        }

        let (mut first, mut len) = (None, 0);
        while len < count {
            // SAFETY: there is room for `count` rows. `Filling` adds one, or frees the chunk.
            let chunk = unsafe { self.open_chunk(signature).unwrap_unchecked() };
            let start = chunk.len();
            let end = chunk.archetype().capacity().min(start + (count - len));
            // SAFETY: the chunk has the bundle's components and room up to `end`, and there are
            // slots for `count` entities.
            let reached = unsafe {
                C::Access::stamp(C::Access::columns(chunk), self.version);
                Filling { store: self, chunk }.fill(end, &mut bundles)
            };
            if reached > start {
                first.get_or_insert(chunk.row(start));
            }
            len += reached - start;
            if reached < end {
                break;
            }
        }
        let spawned = Spawned {
            next: first,
            len,
            slots: self.slots.table(),
            store: PhantomData,
        };
        if self.is_observed(On::Add, signature) {
            spawned
                .clone()
                .for_each(|entity| self.notify(On::Add, entity, signature));
        }
        Ok(spawned)
    }

    #[inline]
    pub fn insert<B: Bundle<S>>(&mut self, entity: Entity, bundle: B) -> Result<(), Rejected<B>> {
        // SAFETY: the row is in use, and gains only the bundle's components. It has values for
        // those in `held`, and gets the others before anything is dropped.
        unsafe {
            let moved = self.locate(entity).and_then(|row| {
                let held = row.chunk.archetype().signature::<S>();
                let wanted = self.signature_with(held, &bundle)?;
                let row = if wanted.same(&held) {
                    row
                } else {
                    self.migrate(row, wanted)?
                };
                Ok((row, held))
            });
            match moved {
                Ok((row, held)) => {
                    let columns = B::Access::columns(row.chunk);
                    B::Access::stamp(columns, self.version);
                    drop(B::Access::replace(columns, row.index, bundle, &held));
                    self.notify_insert::<B>(entity, held);
                    Ok(())
                }
                Err(error) => Err(Rejected {
                    error,
                    value: bundle,
                }),
            }
        }
    }

    /// Tells the observers that an entity with the components `held` has been given a `B`.
    #[inline(always)]
    pub(super) fn notify_insert<B: Bundle<S>>(&mut self, entity: Entity, held: S::Signature) {
        self.notify(
            On::Add,
            entity,
            held.combine(&B::Access::SET, |held, given| given & !held),
        );
        self.notify(
            On::Set,
            entity,
            held.combine(&B::Access::SET, |held, given| given & held),
        );
    }

    #[inline]
    pub fn remove<B: Bundle<S>>(&mut self, entity: Entity) -> Result<B, Error> {
        let row = self.locate(entity)?;
        // SAFETY: the row has the bundle's values. The copy becomes their owner only once the
        // row has moved on without them.
        unsafe {
            let held = row.chunk.archetype().signature::<S>();
            if let Some(name) = B::Access::missing(&held) {
                return Err(Error::MissingComponent(name));
            }
            let wanted = Self::signature_without::<B>(held);
            let removed = S::Signature::EMPTY.with(&B::Access::SET);
            if self.is_observed(On::Remove, removed) {
                self.require_rows(wanted, 1)?;
                self.notify(On::Remove, entity, removed);
            }
            let bundle =
                ManuallyDrop::new(B::Access::read(B::Access::columns(row.chunk), row.index));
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
        self.cascade(|store| unsafe {
            store.bid_farewell(|store, visit| visit(store, entity.index(), row));
            store.despawn_row(entity.index(), row);
        });
        Ok(())
    }

    /// One step of a [`cascade`](Self::cascade).
    ///
    /// # Safety
    ///
    /// The entity of `slot` lives in `row`.
    #[inline]
    pub(super) unsafe fn despawn_row(&mut self, slot: u32, row: Row) {
        // SAFETY: the caller's promise. The row goes even if a destructor panics.
        unsafe {
            self.detach(slot);
            self.slots.release(slot);
            let _close = Finally(|| self.close_hole(row));
            drop_values::<S>(row.chunk, row.index, 1);
        }
    }

    #[inline]
    pub fn clear(&mut self) {
        if Uses::<S>::OBSERVERS.is_some() {
            let archetypes = successors(self.archetypes.first, |archetype| archetype.next());
            for chunk in archetypes.flat_map(ArchetypePtr::chunks) {
                // SAFETY: the row is in use.
                (0..chunk.len())
                    .for_each(|row| unsafe { self.notify_row(On::Remove, chunk.row(row)) });
            }
        }
        self.clear_unobserved();
    }

    /// Works from the last row to the first, so the order of free slots does not depend on where
    /// chunks end.
    pub(super) fn clear_unobserved(&mut self) {
        self.clear_timers();
        if let Some(edges) = self.edges() {
            edges.clear();
        }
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

/// The last chunk of an archetype while the user's code makes its new values. It is freed if it
/// stays empty, because that code panics, or a batch's iterator ends early.
pub(super) struct Filling<'s, S: Schema> {
    pub store: &'s mut Store<S>,
    pub chunk: ChunkPtr,
}

impl<S: Schema> Filling<'_, S> {
    /// Adds rows up to `end`, or until `bundles` runs out, and returns the chunk's new length.
    ///
    /// # Safety
    ///
    /// Beside shared ones, the chunk has just the components of `B`. `end` is past its length, and there
    /// are rows and slots for all up to it.
    #[inline(always)]
    unsafe fn fill<B: Bundle<S>>(self, end: usize, bundles: &mut impl Iterator<Item = B>) -> usize {
        let (chunk, version) = (self.chunk, self.store.version);
        let mut written = Written {
            end: chunk.len(),
            filling: self,
        };
        chunk.stamp_order(version);
        // SAFETY: the caller's promise. A row is counted only once it is whole.
        unsafe {
            let columns = B::Access::columns(chunk);
            B::Access::stamp(columns, version);
            for bundle in bundles {
                keep_rolled();
                B::Access::write(columns, written.end, bundle);
                written.end += 1;
                if written.end == end {
                    break;
                }
            }
        }
        written.end
    }
}

/// The rows that a batch has given values. They become entities on a panic too.
struct Written<'s, S: Schema> {
    end: usize,
    filling: Filling<'s, S>,
}

impl<S: Schema> Drop for Written<'_, S> {
    #[inline(always)]
    fn drop(&mut self) {
        let Filling { store, chunk } = &mut self.filling;
        // SAFETY: `fill` was promised rows and slots for all these.
        unsafe { store.slots.allocate_rows(*chunk, self.end) };
    }
}

impl<S: Schema> Drop for Filling<'_, S> {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: it is the last chunk of its archetype.
        unsafe { self.store.free_if_empty(self.chunk) };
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
