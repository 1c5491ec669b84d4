//! Reading a store piece by piece, without types. Each call starts from a slot or a handle, so a
//! caller can stop anywhere and keep no pointer.

use core::iter::successors;
use core::marker::PhantomData;

use super::edges::{EdgePool, End, Index};
use super::shared::SharedPool;
use super::{ArchetypePtr, ChunkPtr, Column, Row, SlotTable, Store};
use crate::schema::{Kind, Shape, Signature, Uses};
use crate::{Entity, Schema, Version};

/// A row in use, in a store that is borrowed.
pub(crate) struct Spot<'s, S: Schema> {
    row: Row,
    slots: SlotTable,
    store: PhantomData<&'s Store<S>>,
}

impl<S: Schema> Clone for Spot<'_, S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S: Schema> Copy for Spot<'_, S> {}

impl<S: Schema> Spot<'_, S> {
    fn start_of(self, chunk: ChunkPtr) -> Self {
        let row = chunk.row(0);
        Self { row, ..self }
    }

    pub fn entity(self) -> Entity {
        // SAFETY: the row is in use.
        unsafe {
            self.slots
                .entity(self.row.chunk.slots().get(self.row.index))
        }
    }

    /// The next row in visiting order.
    pub fn next(self) -> Option<Self> {
        let row = self.row.chunk.row(self.row.index + 1);
        if row.index < row.chunk.len() {
            Some(Self { row, ..self })
        } else {
            self.after_chunk()
        }
    }

    pub fn after_chunk(self) -> Option<Self> {
        let next = self.row.chunk.next().map(|chunk| self.start_of(chunk));
        next.or_else(|| self.after_archetype())
    }

    pub fn after_archetype(self) -> Option<Self> {
        Some(self.start_of(self.row.chunk.archetype().next()?.first_chunk()))
    }

    pub fn starts_chunk(self) -> bool {
        self.row.index == 0
    }

    pub fn starts_archetype(self) -> bool {
        self.starts_chunk() && self.row.chunk.previous.get().is_none()
    }

    pub fn chunk_len(self) -> usize {
        self.row.chunk.len()
    }

    pub fn signature(self) -> S::Signature {
        // SAFETY: the archetype is of a store of this schema.
        unsafe { self.row.chunk.archetype().signature::<S>() }
    }

    pub fn component_count(self) -> usize {
        // SAFETY: the archetype is of a store of this schema, which is borrowed.
        unsafe { self.row.chunk.archetype().entries::<S>() }.len()
    }

    fn column(self, id: u8) -> Option<(Column, &'static Shape)> {
        let shape = S::SHAPES.get(usize::from(id))?;
        // SAFETY: the id is of the schema.
        Some((unsafe { self.row.chunk.try_column(id) }?, shape))
    }

    /// Whether a component is not disabled.
    pub fn is_enabled(self, id: u8) -> bool {
        let bits = self.column(id).filter(|(_, shape)| shape.enableable);
        // SAFETY: that component has bits, and the borrow of the store excludes writers.
        bits.is_none_or(|(column, _)| unsafe { column.bits().get(self.row.index) })
    }

    pub fn is_entity_enabled(self) -> bool {
        // SAFETY: the row is in use, and the borrow of the store excludes writers.
        unsafe { self.row.chunk.entity_bits().get(self.row.index) }
    }

    pub fn is_prefab(self) -> bool {
        // SAFETY: as above, and the schema has those bits.
        Uses::<S>::PREFABS && !unsafe { self.row.chunk.prefab_bits().get(self.row.index) }
    }

    /// When a component was last written in this chunk. Chunk components count as never.
    pub fn version(self, id: u8) -> Version {
        let column = self
            .column(id)
            .filter(|(_, shape)| !shape.kind.is(Kind::PerChunk));
        // SAFETY: the column is live, and the borrow of the store excludes writers.
        column.map_or(Version::ZERO, |(column, _)| unsafe { column.version() })
    }

    /// Whether any component has been written in this chunk.
    pub fn is_written(self, since: Version) -> bool {
        // SAFETY: the archetype is of a store of this schema, which is borrowed.
        unsafe { self.row.chunk.archetype().ids::<S>() }.any(|id| self.version(id) > since)
    }

    /// Whether a row has entered or left this chunk.
    pub fn is_reordered(self, since: Version) -> bool {
        self.row.chunk.order_version() > since
    }
}

/// The edges that are visited from one slot.
#[derive(Clone, Copy)]
pub(crate) enum Walk {
    Outgoing,
    Incoming,
    /// Those of all its descendants, depth first, if it is the root of a hierarchy.
    Tree,
}

impl<S: Schema> Store<S> {
    pub(super) fn spot_at(&self, row: Row) -> Spot<'_, S> {
        Spot {
            row,
            slots: self.slot_table(),
            store: PhantomData,
        }
    }

    /// The first row in visiting order.
    pub fn first_spot(&self) -> Option<Spot<'_, S>> {
        Some(self.spot_at(self.archetypes.first?.first_chunk().row(0)))
    }

    /// The row of the entity in a slot.
    pub fn spot(&self, slot: u32) -> Option<Spot<'_, S>> {
        self.row_of_slot(slot).map(|row| self.spot_at(row))
    }

    /// The bytes of its region, and of a chunk.
    #[cfg(feature = "inspect")]
    pub fn size(&self) -> (u64, u32) {
        let chunk_bytes = self.archetypes.geometry.chunk_bytes;
        let pools = self.slots.end() - self.chunks.heads.addr().get() + super::Header::<S>::BYTES;
        let slots_end = u64::from(self.chunks.capacity)
            * u64::from(self.archetypes.geometry.chunk_stride())
            + pools as u64;
        let edges = self.edges().map_or(0, |pool| pool.usage().limit);
        let values = self.shared().map_or(0, |pool| pool.owners().len() as u32);
        (
            super::PoolLayout::new::<S>(slots_end, edges, values).end,
            chunk_bytes,
        )
    }

    /// Whether a load has replaced all its entities and free slots.
    pub fn is_wiped(&self, since: Version) -> bool {
        self.wiped > since
    }

    /// The slots that have ever had an entity.
    pub fn used_slots(&self) -> u32 {
        self.slots.fresh
    }

    /// The free slot after `last`, or the oldest, with its generation.
    pub fn free_after(&self, last: Option<u32>) -> Option<(u32, u32)> {
        self.slots.free_after(last)
    }

    pub fn newest_free(&self) -> Option<(u32, u32)> {
        self.free_after(None)
            .and(self.slots.if_free(self.slots.newest_free))
    }

    /// Whether a slot is free at this generation.
    pub fn is_free(&self, (slot, generation): (u32, u32)) -> bool {
        self.slots.if_free(slot) == Some((slot, generation))
    }

    /// The handles that the next spawns will get.
    pub fn upcoming(&self) -> impl Iterator<Item = Entity> {
        let free = successors(self.free_after(None), |&(slot, _)| {
            self.free_after(Some(slot))
        });
        let fresh = (self.slots.fresh..self.slots.capacity).map(|slot| (slot, 0));
        free.chain(fresh)
            .map(|(slot, generation)| Entity::new(slot, generation | 1))
    }

    pub fn edge_count(&self) -> u32 {
        self.edges().map_or(0, |pool| pool.usage().used)
    }

    pub fn shared_value_count(&self) -> u32 {
        self.shared()
            .map(SharedPool::usage)
            .map_or(0, |usage| usage.used)
    }

    /// Those that any entity has. The keys in it mean nothing.
    pub fn components_in_use(&self) -> S::Signature {
        let mut all = S::Signature::EMPTY;
        for archetype in successors(self.archetypes.first, |&each| ArchetypePtr::next(each)) {
            // SAFETY: the archetype is of this store.
            let own = unsafe { archetype.signature::<S>() };
            all.words_mut()
                .iter_mut()
                .zip(own.words())
                .for_each(|(all, own)| *all |= own);
        }
        all
    }

    /// The source and target of the edge that follows `last` in a walk, or of the first.
    pub fn next_edge(
        &self,
        relation: u8,
        walk: Walk,
        slot: u32,
        last: Option<[Entity; 2]>,
    ) -> Option<[Entity; 2]> {
        let (pool, slot): (&EdgePool, _) = (self.edges()?, Index::try_from(slot).ok()?);
        let end = match walk {
            Walk::Outgoing => End::Source,
            Walk::Incoming | Walk::Tree => End::Target,
        };
        let id = match (walk, last) {
            (Walk::Tree, None) if pool.first(End::Source, slot, relation).is_some() => None,
            (_, None) => pool.first(end, slot, relation),
            (_, Some([source, target])) => {
                let last = pool.find(source.index() as Index, relation, target.index() as Index)?;
                match walk {
                    Walk::Tree => pool.next_below(slot, last),
                    _ => pool[last][end].next.get(),
                }
            }
        }?;
        let entity = |end| Some(self.spot(pool[id][end].slot as _)?.entity());
        Some([entity(End::Source)?, entity(End::Target)?])
    }
}
