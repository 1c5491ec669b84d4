//! Inserting into and removing from many entities at once, and the check that they have room.

use core::iter::successors;
use core::mem::{ManuallyDrop, drop};
use core::ops::Range;

use super::pick::{count, each_run, is_tail};
use super::shared::with_keys;
use super::structure::Filling;
use super::{ArchetypePtr, Bundle, BundleAccess, ChunkPtr, Finally, Pick, Store};
use crate::schema::{ComponentSet, Signature, Uses};
use crate::{Error, On, Rejected, Schema};

/// What an insert or a removal does to a signature.
#[derive(Clone, Copy)]
struct Change<S: Schema> {
    /// An archetype without all of these is left alone.
    needs: S::Signature,
    clear: S::Signature,
    set: S::Signature,
    /// Whether it can take two archetypes to the same one.
    merges: bool,
}

impl<S: Schema> Change<S> {
    /// Where the entities of an archetype go, unless they stay.
    ///
    /// # Safety
    ///
    /// The archetype is in use in a store of the schema `S`.
    unsafe fn target(&self, archetype: ArchetypePtr) -> Option<S::Signature> {
        // SAFETY: the caller's promise.
        let held = unsafe { archetype.signature::<S>() };
        let mut target = held;
        let changes = self.clear.words().iter().zip(self.set.words());
        for (word, (clear, set)) in target.words_mut().iter_mut().zip(changes) {
            *word = *word & !clear | set;
        }
        let mut needs = self.needs.words().iter().zip(held.words());
        (needs.all(|(needs, held)| needs & !held == 0) && !target.same(&held)).then_some(target)
    }
}

/// Each method returns the number of entities that it changed.
///
/// # Safety
///
/// `pick` was made for this store, which has not changed since.
#[allow(clippy::missing_safety_doc, reason = "one contract for all methods")]
impl<S: Schema> Store<S> {
    pub unsafe fn insert_all<B: Bundle<S> + Clone>(
        &mut self,
        pick: &dyn Pick,
        bundle: B,
    ) -> Result<usize, Rejected<B>> {
        // SAFETY: the caller's promise.
        let inserted = unsafe { self.insert_clones(pick, &bundle) };
        inserted.map_err(|error| Rejected {
            error,
            value: bundle,
        })
    }

    unsafe fn insert_clones<B: Bundle<S> + Clone>(
        &mut self,
        pick: &dyn Pick,
        bundle: &B,
    ) -> Result<usize, Error> {
        let empty = S::Signature::EMPTY;
        // SAFETY: the caller's promise. A run's rows are in use, and its target follows from them.
        unsafe {
            let set = match self.signature_with(empty, bundle) {
                Err(_)
                    if self
                        .archetypes
                        .newest_first(pick)
                        .all(|each| count(pick, each) == 0) =>
                {
                    return Ok(0);
                }
                set => set?,
            };
            let change = Change::<S> {
                needs: empty,
                clear: with_keys::<S>(empty, &B::Access::SET, u32::MAX),
                set,
                merges: B::Access::SHARES || const { B::Access::SET.len() > 1 },
            };
            self.require_moves(pick, &change)?;

            // Those that stay come first, so that an entity that has moved is not met again.
            let mut changed = 0;
            for moves in [false, true] {
                for archetype in self.archetypes.newest_first(pick) {
                    let target = change.target(archetype);
                    if target.is_some() == moves {
                        changed += each_run(pick, archetype, &mut |chunk, rows| {
                            self.insert_run(chunk, rows, target, bundle)
                        })?;
                    }
                }
            }
            Ok(changed)
        }
    }

    /// The rows are in use, and `target` is their signature with `bundle`, if that is another.
    unsafe fn insert_run<B: Bundle<S> + Clone>(
        &mut self,
        chunk: ChunkPtr,
        mut rows: Range<usize>,
        target: Option<S::Signature>,
        bundle: &B,
    ) -> Result<(), Error> {
        let by_rows: &ComponentSet = &const { B::Access::SET.intersection(Uses::<S>::ROW_IDS) };
        // SAFETY: the caller's promise. A clone is made before its entity moves, and what it
        // displaces is dropped once the row is whole.
        unsafe {
            let held = chunk.archetype().signature::<S>();
            let given = S::Signature::EMPTY.with(&B::Access::SET);
            let is_observed = self.is_observed(On::Add, given) || self.is_observed(On::Set, given);
            let at_once =
                !is_observed && is_tail(chunk, &rows) && held.without(by_rows).same(&held);
            if let Some(target) = target.filter(|_| at_once) {
                while !rows.is_empty() {
                    let to = self.open_chunk(target)?;
                    let filling = Filling {
                        store: self,
                        chunk: to,
                    };
                    let count = rows.len().min(to.archetype().capacity() - to.len());
                    let columns = B::Access::columns(to);
                    for row in to.len()..to.len() + count {
                        B::Access::write(columns, row, bundle.clone());
                    }
                    B::Access::stamp(columns, filling.store.version);
                    filling.store.move_tail(chunk, to, count);
                    filling.store.free_if_empty(chunk);
                    rows.end -= count;
                }
            }
            for index in rows.rev() {
                let value = bundle.clone();
                let row = match target {
                    Some(target) => self.migrate(chunk.row(index), target)?,
                    None => chunk.row(index),
                };
                let columns = B::Access::columns(row.chunk);
                B::Access::stamp(columns, self.version);
                drop(B::Access::replace(columns, row.index, value, &held));
                self.notify_insert::<B>(self.entity_in(row), held);
            }
        }
        Ok(())
    }

    pub unsafe fn remove_all<B: Bundle<S>>(&mut self, pick: &dyn Pick) -> Result<usize, Error> {
        let needs = S::Signature::EMPTY.with(&B::Access::SET);
        let change = Change::<S> {
            needs,
            clear: with_keys::<S>(needs, &B::Access::SET, u32::MAX),
            set: S::Signature::EMPTY,
            merges: B::Access::SHARES,
        };
        let mut changed = 0;
        // SAFETY: the caller's promise. An archetype with a target has all of `B`.
        unsafe {
            self.require_moves(pick, &change)?;
            for archetype in self.archetypes.newest_first(pick) {
                if let Some(target) = change.target(archetype) {
                    changed += each_run(pick, archetype, &mut |chunk, rows| {
                        self.remove_run::<B>(chunk, rows, target)
                    })?;
                }
            }
        }
        Ok(changed)
    }

    /// The rows are in use, and `target` is their signature less `B`, which they have.
    unsafe fn remove_run<B: Bundle<S>>(
        &mut self,
        chunk: ChunkPtr,
        mut rows: Range<usize>,
        target: S::Signature,
    ) -> Result<(), Error> {
        // SAFETY: the caller's promise. A value is dropped only once its entity has moved on
        // without it. The chunk goes even if a destructor panics.
        unsafe {
            let columns = B::Access::columns(chunk);
            let removed = S::Signature::EMPTY.with(&B::Access::SET);
            while !rows.is_empty()
                && is_tail(chunk, &rows)
                && !self.is_observed(On::Remove, removed)
            {
                let to = self.open_chunk(target)?;
                let count = rows.len().min(to.archetype().capacity() - to.len());
                self.move_tail(chunk, to, count);
                let _free = Finally(|| self.free_if_empty(chunk));
                rows.end -= count;
                for row in rows.end..rows.end + count {
                    drop(B::Access::read(columns, row));
                }
            }
            for row in rows.rev() {
                self.notify(On::Remove, self.entity_in(chunk.row(row)), removed);
                let bundle = ManuallyDrop::new(B::Access::read(columns, row));
                self.migrate(chunk.row(row), target)?;
                drop(ManuallyDrop::into_inner(bundle));
            }
        }
        Ok(())
    }

    /// Checks that there is room at every step of moving the picked entities, one by one.
    unsafe fn require_moves(&mut self, pick: &dyn Pick, change: &Change<S>) -> Result<(), Error> {
        // To be exact about sources that share a target takes a step for each pair of archetypes,
        // so that is left for a world that is nearly full.
        // SAFETY: the caller's promise.
        unsafe {
            if change.merges && self.rehearse(pick, change, false).is_ok() {
                return Ok(());
            }
            self.rehearse(pick, change, true)
        }
    }

    /// Counts the chunks and archetypes that the moves take and free. Unless it is `exact`, each
    /// source is taken to start a new chunk, which is never too few.
    unsafe fn rehearse(
        &mut self,
        pick: &dyn Pick,
        change: &Change<S>,
        exact: bool,
    ) -> Result<(), Error> {
        let mut free_chunks = self.chunks.available as usize;
        let mut free_records = successors(self.archetypes.first_free, |record| record.next());
        let mut freed_records = 0_usize;
        // SAFETY: the caller's promise. A change sets only ids of the schema.
        unsafe {
            for source in self.archetypes.newest_first(pick) {
                let Some(target) = change.target(source) else {
                    continue;
                };
                let moving = count(pick, source);
                if moving == 0 {
                    continue;
                }
                let (capacity, mut filled) = match self.archetypes.find(&target) {
                    Some(archetype) => (archetype.capacity(), archetype.last.get().len()),
                    None => (self.archetypes.draft(&target)?.layout.rows as usize, 0),
                };
                let others = self
                    .archetypes
                    .newest_first(pick)
                    .take_while(|&each| exact && change.merges && each != source);
                for earlier in others {
                    if change
                        .target(earlier)
                        .is_some_and(|other| other.same(&target))
                    {
                        filled += count(pick, earlier);
                    }
                }

                // The chunks that the source has given back after so many moves.
                let (in_last, per_chunk) = (source.last.get().len(), source.capacity().max(1));
                let freed = |moved: usize| {
                    moved
                        .checked_sub(in_last)
                        .map_or(0, |rest| 1 + rest / per_chunk)
                };
                let capacity = capacity.max(1);
                let spare = filled.div_ceil(capacity) * capacity - filled;
                let (mut moved, mut taken) = (if exact { spare } else { 0 }, 0);
                while moved < moving {
                    taken += 1;
                    if taken > free_chunks + freed(moved) {
                        return Err(self.chunks.full());
                    }
                    if filled + moved == 0 {
                        match freed_records.checked_sub(1) {
                            Some(rest) => freed_records = rest,
                            None => _ = free_records.next().ok_or(self.archetypes.full())?,
                        }
                    }
                    moved += capacity;
                }
                free_chunks = free_chunks + freed(moving) - taken;
                freed_records += usize::from(freed(moving) == source.chunks().count());
            }
        }
        Ok(())
    }
}
