//! Counting what is in use. Pools hand out what was freed before what is fresh, so a pool's peak
//! is how much of it has ever been touched, and no operation has to keep count.

use core::iter::successors;

use super::edges::EdgePool;
use super::shared::SharedPool;
use super::{ArchetypePtr, ChunkPtr, Store, shape};
use crate::{ArchetypeUsage, PoolUsage, Schema, Usage};

/// The use of a pool, from whether each of its free items has ever been used.
fn pool(limit: u32, free: impl Iterator<Item = bool>) -> PoolUsage {
    let (mut used, mut peak) = (limit, limit);
    for was_used in free {
        used -= 1;
        peak -= u32::from(!was_used);
    }
    PoolUsage { used, peak, limit }
}

impl<S: Schema> Store<S> {
    pub fn usage(&self) -> Usage {
        let chunks = successors(self.chunks.first_free, |chunk| chunk.next());
        let chunks = chunks.map(|chunk| chunk.archetype() != ArchetypePtr::DANGLING);
        let records = successors(self.archetypes.first_free, |record| record.next());
        let records = records.map(|record| record.first_chunk() != ChunkPtr::DANGLING);
        Usage {
            entities: PoolUsage {
                used: self.slots.len(),
                peak: self.slots.fresh,
                limit: self.slots.capacity,
            },
            chunks: pool(self.chunks.capacity, chunks),
            archetypes: pool(self.archetypes.capacity, records),
            edges: self.edges().map(EdgePool::usage),
            shared_values: self.shared().map(SharedPool::usage),
        }
    }

    pub fn archetypes(&self) -> impl Iterator<Item = ArchetypeUsage<S>> {
        let all = successors(self.archetypes.first, |archetype| archetype.next());
        all.map(|archetype| {
            let entities = archetype
                .chunks()
                .map(|chunk| chunk.len() as u32)
                .sum::<u32>();
            let chunks = archetype.chunks().count() as u32;
            // SAFETY: the archetype is of this store, which is borrowed.
            let (signature, row_bytes) = unsafe {
                let sizes = archetype
                    .ids::<S>()
                    .map(|id| u32::from(shape::<S>(id).row_bytes));
                (archetype.signature::<S>(), sizes.sum::<u32>())
            };
            ArchetypeUsage {
                signature,
                entities,
                chunks,
                rows_per_chunk: archetype.capacity() as u32,
                wasted_bytes: chunks * self.archetypes.geometry.chunk_bytes - entities * row_bytes,
            }
        })
    }
}
