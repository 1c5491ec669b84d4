//! What a snapshot takes of each pool of a world, as the first reading adds it up.

use crate::error::{Error, Pool};
use crate::raw::Store;
use crate::schema::Schema;

const POOLS: [Pool; 5] = [
    Pool::Entities,
    Pool::Chunks,
    Pool::Archetypes,
    Pool::Edges,
    Pool::SharedValues,
];

#[derive(Clone, Copy, Default)]
pub(super) struct Room {
    /// For each of [`POOLS`], what is left of it, and its capacity.
    left: [u32; POOLS.len()],
    limits: [u32; POOLS.len()],
    /// The header's bound on the shared values that are yet to be counted.
    pub shared_values: u32,
    pub group: GroupRoom,
}

/// What the current group takes.
#[derive(Clone, Copy, Default)]
pub(super) struct GroupRoom {
    pub rows_per_chunk: u32,
    /// The rows that it can get without another chunk.
    pub spare_rows: u32,
    /// What its first row takes beside that.
    pub archetypes: u32,
    pub shared_values: u32,
}

impl Room {
    /// All of each pool.
    pub fn whole<S: Schema>(store: &Store<S>) -> Self {
        let edges = store.edges().map_or(0, |pool| pool.capacity());
        let values = store
            .shared_pool()
            .map_or(0, |pool| pool.owners().len() as u32);
        let limits = [
            store.slots().capacity,
            store.chunk_pool().capacity(),
            store.archetype_pool().capacity(),
            edges,
            values,
        ];
        Self {
            left: limits,
            limits,
            ..Self::default()
        }
    }

    /// What is free of each pool. Retired slots are neither in use nor to be had.
    pub fn free<S: Schema>(store: &Store<S>) -> Self {
        let (usage, mut room) = (store.usage(), Self::whole(store));
        let entities = store.slots().capacity - store.slots().available;
        let used = [
            entities,
            usage.chunks.used,
            usage.archetypes.used,
            store.edge_count(),
            store.shared_value_count(),
        ];
        room.left
            .iter_mut()
            .zip(used)
            .for_each(|(left, used)| *left -= used);
        room
    }

    #[inline(never)]
    pub fn take(&mut self, pool: Pool, count: u32) -> Result<(), Error> {
        const { assert!(POOLS[0] as usize == 0 && POOLS[4] as usize == 4) };
        if let Some((left, &limit)) = self
            .left
            .get_mut(pool as usize)
            .zip(self.limits.get(pool as usize))
        {
            *left = left.checked_sub(count).ok_or(Error::Full {
                pool,
                limit,
                needed: count.saturating_add(limit - *left),
            })?;
        }
        Ok(())
    }

    /// Takes the slots that a snapshot has used, which cover its rows.
    pub fn require_slots(&self, slots: u32) -> Result<(), Error> {
        Error::unless_full(Pool::Entities, self.limits[0], slots as usize)
    }

    /// Takes what so many more rows of the group need.
    pub fn take_rows(&mut self, rows: u32) -> Result<(), Error> {
        self.take(Pool::Entities, rows)?;
        while self.group.spare_rows < rows {
            self.take(Pool::Chunks, 1)?;
            self.group.spare_rows += self.group.rows_per_chunk;
        }
        self.group.spare_rows -= rows;
        let archetypes = core::mem::take(&mut self.group.archetypes);
        let shared_values = core::mem::take(&mut self.group.shared_values);
        self.take(Pool::Archetypes, archetypes)?;
        let values = shared_values.min(self.shared_values);
        self.shared_values -= values;
        self.take(Pool::SharedValues, values)
    }
}
