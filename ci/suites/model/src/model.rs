//! What a world should do, in the simplest code that says so.

use ecs_nostd::{Config, Entity, Error, Pool};
use heapless::{Deque, Vec};

use crate::components::{KINDS, Set, facts, kinds};
use crate::filters::Subject;

/// The most entities that the model holds.
pub const MAX_ENTITIES: usize = 100;
/// The most chunks that the model holds.
pub const MAX_CHUNKS: usize = 12;

/// In a set of disabled kinds, the entity itself. In a set of changed kinds, the order of rows.
pub const WHOLE: Set = 1 << KINDS;

/// The settings of the world under test.
#[derive(Clone, Copy, Debug)]
#[expect(
    missing_docs,
    reason = "each is the setting of `Config` with that name"
)]
pub struct Limits {
    pub entities: usize,
    pub chunks: usize,
    pub archetypes: usize,
    pub chunk_bytes: usize,
    pub column_align: usize,
}

impl Limits {
    /// The same, for a world.
    pub const fn config(self) -> Config {
        Config::new()
            .entities(self.entities)
            .chunks(self.chunks)
            .archetypes(self.archetypes)
            .chunk_bytes(self.chunk_bytes)
            .column_align(self.column_align)
    }

    /// Rows per chunk, by the formula of the manual.
    fn rows(self, set: Set) -> Result<usize, Error> {
        let all = || kinds(set).map(facts);
        let align = all().fold(self.column_align, |align, facts| align.max(facts.align));
        let bit_columns = 1 + all().filter(|facts| facts.enableable).count();
        let padding = all().map(|facts| (facts.columns * (align - 1)).max(3));
        let fixed = 2 + 4 * bit_columns + 8 * all().count() + padding.sum::<usize>();
        let index_bytes = if self.entities > 65536 { 4 } else { 2 };
        let row_bytes = index_bytes + all().map(|facts| facts.row_bytes).sum::<usize>();
        let row_bits = 8 * row_bytes + bit_columns;
        match self.chunk_bytes.saturating_sub(fixed) * 8 / row_bits {
            0 => Err(Error::RowTooLarge {
                bytes: (fixed + row_bits.div_ceil(8)) as u32,
                limit: self.chunk_bytes as u32,
            }),
            rows => Ok(rows),
        }
    }
}

#[derive(Clone, Copy, Default)]
pub struct Slot {
    pub generation: u32,
    pub set: Set,
    pub disabled: Set,
    pub bytes: [u8; KINDS],
}

/// An archetype.
pub struct Table {
    pub set: Set,
    pub rows_per_chunk: usize,
    /// The slot of each row.
    pub rows: Vec<u8, MAX_ENTITIES, u8>,
    /// For each chunk, what has changed since the last checkpoint.
    pub changed: Vec<Set, MAX_CHUNKS, u8>,
}

pub struct Model {
    pub limits: Limits,
    pub slots: Vec<Slot, MAX_ENTITIES>,
    free: Deque<u8, MAX_ENTITIES>,
    /// Oldest first.
    pub tables: Vec<Table, MAX_CHUNKS>,
    /// The most chunks and tables that were ever in use, in the middle of a move too.
    pub peaks: [usize; 2],
}

fn full(pool: Pool, limit: usize) -> Result<(), Error> {
    let limit = limit as u32;
    Err(Error::Full { pool, limit })
}

impl Model {
    pub fn new(limits: Limits) -> Self {
        Self {
            limits,
            slots: Vec::new(),
            free: Deque::new(),
            tables: Vec::new(),
            peaks: [0; 2],
        }
    }

    pub fn entity(&self, slot: u8) -> Entity {
        let generation = self.slots[usize::from(slot)].generation;
        Entity::from_bits(u64::from(generation) << 32 | u64::from(slot)).expect("it is alive")
    }

    /// The slots of all entities, in visiting order.
    pub fn living(&self) -> impl DoubleEndedIterator<Item = u8> {
        self.tables.iter().flat_map(|table| &table.rows).copied()
    }

    pub fn find(&self, entity: Entity) -> Result<u8, Error> {
        let slot = self.living().find(|&slot| self.entity(slot) == entity);
        slot.ok_or(Error::NoSuchEntity(entity))
    }

    pub fn find_with(&self, entity: Entity, kind: usize) -> Result<u8, Error> {
        let slot = self.find(entity)?;
        if self.slots[usize::from(slot)].set >> kind & 1 == 0 {
            return Err(Error::MissingComponent(facts(kind).name));
        }
        Ok(slot)
    }

    pub fn chunks(&self) -> usize {
        self.tables.iter().map(|table| table.changed.len()).sum()
    }

    /// Slots that have used up their generations.
    pub fn retired(&self) -> usize {
        self.slots
            .iter()
            .filter(|slot| slot.generation == 0)
            .count()
    }

    /// How many more entities the world has slots for.
    pub fn room(&self) -> usize {
        self.free.len() + self.limits.entities - self.slots.len()
    }

    /// How many more entities the model itself has room for.
    pub fn own_room(&self) -> usize {
        self.free.len() + MAX_ENTITIES - self.slots.len()
    }

    fn table(&self, set: Set) -> Option<usize> {
        self.tables.iter().position(|table| table.set == set)
    }

    /// The table and row of a living slot.
    fn place(&self, slot: u8) -> (usize, usize) {
        let table = self
            .table(self.slots[usize::from(slot)].set)
            .expect("it is alive");
        let row = self.tables[table]
            .rows
            .iter()
            .position(|&other| other == slot);
        (table, row.expect("it is alive"))
    }

    /// What a filter sees of a living slot.
    pub fn subject(&self, index: u8) -> Subject {
        let Slot { set, disabled, .. } = self.slots[usize::from(index)];
        let (table, row) = self.place(index);
        let table = &self.tables[table];
        let changed = table.changed[row / table.rows_per_chunk];
        Subject {
            set,
            disabled,
            changed,
            ignore_bits: false,
        }
    }

    /// The changes of a slot's chunk.
    pub fn changed(&mut self, slot: u8) -> &mut Set {
        let (table, row) = self.place(slot);
        let table = &mut self.tables[table];
        &mut table.changed[row / table.rows_per_chunk]
    }

    pub fn require_entities(&self, set: Set, count: usize) -> Result<(), Error> {
        if count == 0 {
            return Ok(());
        }
        if count > self.room() {
            return full(Pool::Entities, self.limits.entities);
        }
        self.require_rows(set, count)
    }

    fn require_rows(&self, set: Set, count: usize) -> Result<(), Error> {
        let rows_per_chunk = self.limits.rows(set)?;
        let rows = self
            .table(set)
            .map_or(0, |table| self.tables[table].rows.len());
        let others = self.tables.iter().filter(|table| table.set != set);
        let chunks: usize = others.map(|table| table.changed.len()).sum();
        if chunks + (rows + count).div_ceil(rows_per_chunk) > self.limits.chunks {
            return full(Pool::Chunks, self.limits.chunks);
        }
        if rows == 0 && self.tables.len() == self.limits.archetypes {
            return full(Pool::Archetypes, self.limits.archetypes);
        }
        Ok(())
    }

    fn push_row(&mut self, slot: u8, set: Set, changed: Set) {
        let table = self.table(set).unwrap_or_else(|| {
            let table = Table {
                set,
                rows_per_chunk: self.limits.rows(set).expect("room was checked"),
                rows: Vec::new(),
                changed: Vec::new(),
            };
            assert!(self.tables.push(table).is_ok());
            self.tables.len() - 1
        });
        let table = &mut self.tables[table];
        table.rows.push(slot).expect("the model has room");
        let chunks = table.rows.len().div_ceil(table.rows_per_chunk);
        table.changed.resize(chunks, 0).expect("room was checked");
        table.changed[chunks - 1] |= changed | WHOLE;
        self.peaks = [
            self.peaks[0].max(self.chunks()),
            self.peaks[1].max(self.tables.len()),
        ];
    }

    fn remove_row(&mut self, (index, row): (usize, usize)) {
        let table = &mut self.tables[index];
        let last_chunk = table.changed.len() - 1;
        table.changed[last_chunk] |= WHOLE;
        table.changed[row / table.rows_per_chunk] |= table.changed[last_chunk];
        table.rows.swap_remove(row);
        table
            .changed
            .truncate(table.rows.len().div_ceil(table.rows_per_chunk));
        if table.rows.is_empty() {
            self.tables.remove(index);
        }
    }

    /// Spawns an entity for which there is room.
    pub fn spawn(&mut self, set: Set, byte: u8) -> Entity {
        let index = self.free.pop_front().unwrap_or_else(|| {
            assert!(self.slots.push(Slot::default()).is_ok());
            self.slots.len() as u8 - 1
        });
        let slot = &mut self.slots[usize::from(index)];
        *slot = Slot {
            generation: slot.generation + 1,
            set,
            ..Slot::default()
        };
        self.push_row(index, set, 0);
        self.write(index, set, byte);
        self.entity(index)
    }

    pub fn write(&mut self, slot: u8, set: Set, byte: u8) {
        for kind in kinds(set).filter(|&kind| facts(kind).row_bytes != 0) {
            self.slots[usize::from(slot)].bytes[kind] = byte;
        }
        *self.changed(slot) |= set;
    }

    /// Enables or disables the kinds of `bit`, or the entity.
    pub fn switch(&mut self, index: u8, bit: Set, enabled: bool) {
        let slot = &mut self.slots[usize::from(index)];
        slot.disabled = if enabled {
            slot.disabled & !bit
        } else {
            slot.disabled | bit
        };
        let written = if bit == WHOLE { slot.set } else { bit };
        *self.changed(index) |= written;
    }

    /// Gives an entity another set of components.
    pub fn reshape(&mut self, index: u8, set: Set) -> Result<(), Error> {
        if set == self.slots[usize::from(index)].set {
            return Ok(());
        }
        self.require_rows(set, 1)?;
        let (from, changed) = (self.place(index), *self.changed(index));
        self.push_row(index, set, changed & set);
        self.remove_row(from);
        let slot = &mut self.slots[usize::from(index)];
        slot.set = set;
        slot.disabled &= set | WHOLE;
        Ok(())
    }

    pub fn despawn(&mut self, index: u8) {
        self.remove_row(self.place(index));
        let slot = &mut self.slots[usize::from(index)];
        slot.generation = slot.generation.wrapping_add(1);
        if slot.generation != 0 {
            self.free.push_back(index).expect("a slot is freed once");
        }
    }

    /// Leaves each free slot at most `lives` more entities.
    pub fn age(&mut self, lives: u32) {
        for &index in &self.free {
            let generation = &mut self.slots[usize::from(index)].generation;
            *generation = (*generation).max(u32::MAX - 2 * lives + 1);
        }
    }
}
