//! Despawning many entities at once, and setting their bits.

use core::ops::Range;

use super::pick::{each_chunk, each_run, is_tail};
use super::rows::drop_values;
use super::{BitColumn, ChunkPtr, Finally, Pick, RowMask, Store};
use crate::geometry::WORD_BITS;
use crate::{Enableable, Has, Schema};

/// Each method returns the number of entities that it changed.
///
/// # Safety
///
/// `pick` was made for this store, which has not changed since.
#[allow(clippy::missing_safety_doc, reason = "one contract for all methods")]
impl<S: Schema> Store<S> {
    pub unsafe fn despawn_all(&mut self, pick: &dyn Pick) -> usize {
        let before = self.len();
        let runs = |store: &mut Self, visit: &mut dyn FnMut(&mut Self, ChunkPtr, Range<usize>)| {
            // SAFETY: the caller's promise, which an observer cannot break.
            for archetype in unsafe { store.archetypes.newest_first(pick) } {
                // SAFETY: likewise.
                let _ = unsafe {
                    each_run(pick, archetype, &mut |chunk, rows| {
                        visit(store, chunk, rows);
                        Ok(())
                    })
                };
            }
        };
        // SAFETY: the rows of a run are in use.
        self.cascade(|store| unsafe {
            store.bid_farewell(|store, visit| {
                runs(store, &mut |store, chunk, rows| {
                    rows.rev()
                        .for_each(|row| visit(store, chunk.slots().get(row), chunk.row(row)));
                });
            });
            runs(store, &mut |store, chunk, rows| {
                store.despawn_run(chunk, rows)
            });
        });
        before - self.len()
    }

    unsafe fn despawn_run(&mut self, chunk: ChunkPtr, rows: Range<usize>) {
        let (is_tail, slots) = (is_tail(chunk, &rows), chunk.slots());
        // SAFETY: the rows are in use. The tail goes even if a destructor panics.
        unsafe {
            if !is_tail {
                return rows
                    .rev()
                    .for_each(|row| self.despawn_row(slots.get(row), chunk.row(row)));
            }
            for row in rows.clone().rev() {
                self.detach(slots.get(row));
                self.slots.release(slots.get(row));
            }
            self.cut_tail(chunk, rows.start);
            let _free = Finally(|| self.free_if_empty(chunk));
            drop_values::<S>(chunk, rows.start, rows.len());
        }
    }

    pub unsafe fn set_enabled_all<T: Enableable>(&mut self, pick: &dyn Pick, enabled: bool) -> usize
    where
        S: Has<T>,
    {
        // SAFETY: the caller's promise, and `T` has bits.
        unsafe { self.set_bits(pick, Some(S::ID), enabled) }
    }

    pub unsafe fn set_entity_enabled_all(&mut self, pick: &dyn Pick, enabled: bool) -> usize {
        // SAFETY: the caller's promise.
        unsafe { self.set_bits(pick, None, enabled) }
    }

    /// Sets the bits of an enableable component of the schema, or else the entities' own.
    unsafe fn set_bits(&mut self, pick: &dyn Pick, id: Option<u8>, enabled: bool) -> usize {
        // SAFETY: the caller's promise. Only chunks that have the component are visited, and
        // `&mut self` excludes all others.
        unsafe {
            let mut set = |chunk: ChunkPtr, mask: &RowMask| {
                let bits: BitColumn = match id.map(|id| chunk.column(id)) {
                    Some(column) => {
                        column.stamp(self.version);
                        column.bits()
                    }
                    None => {
                        self.stamp_all(chunk);
                        chunk.entity_bits()
                    }
                };
                for (index, picked) in mask
                    .iter()
                    .take(chunk.len().div_ceil(WORD_BITS))
                    .enumerate()
                {
                    let word = bits.word(index * WORD_BITS);
                    word.set(if enabled {
                        word.get() | picked
                    } else {
                        word.get() & !picked
                    });
                }
                if !enabled {
                    chunk.mark_masked();
                }
                Ok(())
            };
            self.archetypes
                .newest_first(pick)
                .filter(|archetype| id.is_none_or(|id| archetype.has(id)))
                .map(|archetype| each_chunk(pick, archetype, &mut set).unwrap_or(0))
                .sum()
        }
    }
}
