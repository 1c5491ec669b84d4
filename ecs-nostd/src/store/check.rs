//! The invariant checker. Sanitizers cannot see an overrun inside one region; this can see what
//! it did.

use core::iter::successors;

use super::edges::{EdgePool, End};
use super::shared::SharedPool;
use super::{ArchetypePtr, BitColumn, ChunkPtr, Slot, Store, extra, shape, used_bits};
use crate::geometry::{VERSION_BYTES, WORD_BITS};
use crate::schema::{Kind, Signature, Uses};
use crate::{Corruption, Schema};

fn require(holds: bool, rule: &'static str) -> Result<(), Corruption> {
    if holds {
        Ok(())
    } else {
        Err(Corruption { rule })
    }
}

/// The length of a list that should have at most `limit` links, or more if it runs in a circle.
fn bounded_len<T>(list: impl Iterator<Item = T>, limit: u32) -> u32 {
    list.take(limit as usize + 1).count() as u32
}

impl<S: Schema> Store<S> {
    pub fn check(&self) -> Result<(), Corruption> {
        let (mut archetypes, mut chunks, mut rows) = (0, 0, 0);
        let mut previous = None;
        for archetype in successors(self.archetypes.first, |archetype| archetype.next()) {
            // A back link that matches also proves that the list has not run in a circle.
            require(
                archetype.previous.get() == previous,
                "archetypes link back in order",
            )?;
            previous = Some(archetype);
            archetypes += 1;
            self.check_archetype(archetype)?;

            let mut previous = None;
            for chunk in archetype.chunks() {
                require(
                    chunk.previous.get() == previous,
                    "chunks link back in order",
                )?;
                require(
                    chunk.archetype() == archetype,
                    "a chunk names its archetype",
                )?;
                // SAFETY: the chunk is in use in this store.
                let agrees = unsafe { chunk.agrees(S::SHAPES.len()) };
                require(agrees, "a chunk has its archetype's offsets")?;
                previous = Some(chunk);
                chunks += 1;
                rows += chunk.len() as u32;
                self.check_chunk(chunk)?;
            }
            require(
                previous == Some(archetype.last.get()),
                "an archetype names its last chunk",
            )?;
        }
        require(
            self.archetypes.last == previous,
            "the store names its last archetype",
        )?;

        let free = successors(self.archetypes.first_free, |archetype| archetype.next());
        let limit = self.archetypes.capacity;
        require(
            archetypes + bounded_len(free, limit) == limit,
            "no archetype is lost",
        )?;
        require(
            // SAFETY: those are of its pool.
            unsafe { self.archetypes.index.agrees(self.archetypes.first, limit) },
            "the index has each archetype, in order",
        )?;
        let free = successors(self.chunks.first_free, |chunk| chunk.next());
        let free = bounded_len(free, self.chunks.capacity);
        require(free == self.chunks.available, "free chunks are counted")?;
        require(chunks + free == self.chunks.capacity, "no chunk is lost")?;
        self.check_slots(rows)?;
        self.shared()
            .map_or(Ok(()), |pool| self.check_shared(pool))?;
        self.edges().map_or(Ok(()), |pool| self.check_edges(pool))
    }

    fn check_shared(&self, pool: &SharedPool) -> Result<(), Corruption> {
        let archetypes = || successors(self.archetypes.first, |archetype| archetype.next());
        let mut keys = 0;
        for extra in S::EXTRAS.iter().filter(|extra| extra.kind.is(Kind::Shared)) {
            for archetype in archetypes() {
                // SAFETY: the archetype is of this store, which is borrowed.
                let signature = unsafe { archetype.signature::<S>() };
                let key = signature.words().get(extra.at).copied().unwrap_or(0);
                require(
                    signature.has(extra.id) == (key != 0),
                    "just its shared components have keys",
                )?;
                if key == 0 {
                    continue;
                }
                keys += 1;
                let owner = pool.owners().get(key as usize - 1);
                let is_own =
                    owner.is_some_and(|owner| owner.id.get() == extra.id && owner.users.get() != 0);
                require(is_own, "a key is of a value of its component")?;
                // SAFETY: the chunks have that shared component, and the key is of the pool.
                let points = |chunk: ChunkPtr| unsafe {
                    chunk.column(extra.id).shared_value() == pool.value(key)
                };
                require(
                    archetype.chunks().all(points),
                    "a chunk points to its shared values",
                )?;
            }
        }
        let users: usize = pool
            .owners()
            .iter()
            .map(|owner| usize::from(owner.users.get()))
            .sum();
        require(users == keys, "the users of shared values are counted")
    }

    fn check_edges(&self, pool: &EdgePool) -> Result<(), Corruption> {
        let used = pool.listed().ok_or(Corruption {
            rule: "no edge is lost",
        })?;
        for end in [End::Source, End::Target] {
            let mut listed = 0;
            for first in pool.all_lists(end) {
                let (slot, relation) = (pool[first][end].slot, pool[first].relation());
                require(
                    pool.first(end, slot, relation) == Some(first),
                    "a slot finds its one list",
                )?;
                require(
                    self.row_of_slot(slot as _).is_some(),
                    "an edge joins living entities",
                )?;
                let mut previous = None;
                for id in pool.from(Some(first), end) {
                    listed += 1;
                    require(listed <= used, "the edges in use are counted")?;
                    let edge = &pool[id];
                    require(
                        edge[end].slot == slot && edge.relation() == relation,
                        "an edge is in its own list",
                    )?;
                    require(
                        previous.is_none_or(|id| edge[end].previous.get() == id),
                        "edges link back in order",
                    )?;
                    require(
                        edge.copy.get() == edge[End::Source].slot
                            || edge.kind.get().bond == super::edges::Bond::Doomed,
                        "no copy is under way",
                    )?;
                    previous = Some(id);
                }
                require(
                    previous == Some(pool[first][end].previous.get()),
                    "a list names its last edge",
                )?;
            }
            require(listed == used, "the edges in use are counted")?;
        }
        Ok(())
    }

    fn check_archetype(&self, archetype: ArchetypePtr) -> Result<(), Corruption> {
        // SAFETY: the archetype is of this store, which is borrowed.
        let (signature, ids) = unsafe { (archetype.signature::<S>(), archetype.ids::<S>()) };
        let found = self.archetypes.find(&signature);
        require(
            found == Some(archetype),
            "a signature finds its one archetype",
        )?;
        let all = (0..S::SHAPES.len()).map(|id| id as u8);
        let listed = all.clone().filter(|&id| signature.has(id)).eq(ids);
        require(listed, "an archetype lists the components of its signature")?;

        // The layout is worked out anew, from what each part must have room for.
        let (rows, mask_bytes, pad) = (
            archetype.capacity(),
            archetype.mask_bytes(),
            archetype.pad(),
        );
        require(mask_bytes * 8 >= rows, "there is a bit for every row")?;
        let index_bytes = if archetype.is_wide() { 4 } else { 2 };
        require(
            rows * index_bytes <= archetype.entity_bits(),
            "columns do not overlap",
        )?;
        let mut end = archetype.entity_bits() + (1 + usize::from(Uses::<S>::PREFABS)) * mask_bytes;
        for id in all {
            // SAFETY: `id` is of the schema.
            let (offset, shape) = unsafe { (archetype.offset(id), shape::<S>(id)) };
            require(
                (offset != 0) == signature.has(id),
                "just its components have columns",
            )?;
            if offset != 0 {
                let header = VERSION_BYTES + usize::from(shape.enableable) * mask_bytes;
                require(offset >= end + header, "columns do not overlap")?;
                let wanted = self.archetypes.geometry.pad | shape.pad;
                let aligned = pad & usize::from(wanted) == usize::from(wanted) && offset & pad == 0;
                let aligned = if shape.columns == 0 {
                    offset % 4 == 0
                } else {
                    aligned
                };
                require(aligned, "columns are aligned")?;
                let gaps = usize::from(shape.columns.saturating_sub(1)) * pad;
                end = offset + rows * usize::from(shape.row_bytes) + gaps;
                if shape.kind.is_chunk_wide() {
                    // SAFETY: such a component has an extra.
                    let extra = unsafe { extra::<S>(shape) };
                    require(
                        offset & usize::from(extra.chunk_pad) == 0,
                        "columns are aligned",
                    )?;
                    end += usize::from(extra.chunk_bytes);
                }
            }
        }
        let chunk_bytes = self.archetypes.geometry.chunk_bytes as usize;
        require(end <= chunk_bytes, "columns lie within the chunk")
    }

    fn check_chunk(&self, chunk: ChunkPtr) -> Result<(), Corruption> {
        let (len, capacity) = (chunk.len(), chunk.archetype().capacity());
        require(
            len >= 1 && len <= capacity,
            "a chunk is neither empty nor overfull",
        )?;
        require(
            len == capacity || chunk.next().is_none(),
            "only the last chunk has room",
        )?;
        require(
            chunk.order_version() <= self.version,
            "no version is in the future",
        )?;
        for row in 0..len {
            // SAFETY: the row is in use.
            let slot = self.slots.get(unsafe { chunk.slots().get(row) });
            let place = slot.and_then(Slot::place);
            require(
                place == Some(chunk.row(row).place()),
                "a row's slot points back to it",
            )?;
        }

        let check_bits = |bits: BitColumn| {
            let sound = (0..capacity).step_by(WORD_BITS).all(|row| {
                let rows = if chunk.is_masked() {
                    len.saturating_sub(row)
                } else {
                    0
                };
                // SAFETY: the chunk has room for `row`, and `&self` excludes writers.
                unsafe { bits.word(row) }.get() | used_bits(rows) == u32::MAX
            });
            require(
                sound,
                "a clear bit is of a row in use, in a chunk marked as masked",
            )
        };
        check_bits(chunk.entity_bits())?;
        // SAFETY: the chunk has its archetype's components and its schema's bits, and `&self`
        // excludes writers.
        unsafe {
            if Uses::<S>::PREFABS {
                check_bits(chunk.prefab_bits())?;
            }
            for id in chunk.archetype().ids::<S>() {
                let column = chunk.column(id);
                require(
                    column.version() <= self.version,
                    "no version is in the future",
                )?;
                if shape::<S>(id).enableable {
                    check_bits(column.bits())?;
                }
            }
        }
        Ok(())
    }

    fn check_slots(&self, rows: u32) -> Result<(), Corruption> {
        let slots = &self.slots;
        require(
            slots.fresh <= slots.capacity,
            "slots stay within their pool",
        )?;
        let used = (0..slots.fresh).filter_map(|index| slots.get(index));
        let living = used.filter(|slot| slot.place().is_some()).count() as u32;
        require(living == rows, "every living slot has a row")?;

        let free = bounded_len(slots.free(), slots.fresh);
        require(
            living + free + slots.retired == slots.fresh,
            "no slot is lost",
        )?;
        let available = free + (slots.capacity - slots.fresh);
        require(available == slots.available, "available slots are counted")?;
        let all_dead = slots.free().all(|(_, slot)| slot.place().is_none());
        require(all_dead, "a free slot has no entity")?;
        let newest = slots.free().last();
        require(
            newest.is_none_or(|(index, _)| index == slots.newest_free),
            "the pool names its newest free slot",
        )
    }
}
