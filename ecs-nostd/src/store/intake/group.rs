//! The archetype that an intake is working on, and its place among that one's rows.

use core::iter::successors;

use super::Intake;
use crate::schema::{Kind, Signature};
use crate::store::rows::drop_values;
use crate::store::shared::Keys;
use crate::store::{ArchetypePtr, Finally, Row};
use crate::{Component, Entity, Error, Has, Layout, On, Schema};

pub(super) struct Group<S: Schema> {
    /// It has only ids of components, and a key for each that is shared.
    pub signature: S::Signature,
    /// The last free key that it has taken.
    taken: u32,
    /// See [`Fit`].
    shared_values: u32,
    new_values: u32,
    /// Why a shared value has no key.
    pub lack: Option<Error>,
    /// The next row that exists already. It is in use.
    pub next: Option<Row>,
    /// How many such rows have been passed.
    passed: usize,
}

impl<S: Schema> Group<S> {
    pub const EMPTY: Self = Self {
        signature: S::Signature::EMPTY,
        taken: 0,
        shared_values: 0,
        new_values: 0,
        lack: None,
        next: None,
        passed: 0,
    };
}

/// What the rows of a group would take.
pub(crate) struct Fit {
    pub rows_per_chunk: usize,
    /// The free rows of its archetype, if that exists.
    pub spare_rows: Option<usize>,
    /// Its shared values, and those of them that are not in use.
    pub shared_values: u32,
    pub new_values: u32,
}

impl<S: Schema> Intake<'_, S> {
    /// Starts a group without components.
    pub fn start_group(&mut self) {
        self.group = Group::EMPTY;
    }

    /// Adds a component to the group, unless it is a shared one.
    pub fn add(&mut self, id: u8) {
        let kind = S::SHAPES.get(usize::from(id)).map(|shape| shape.kind);
        if matches!(kind, Some(Kind::Row | Kind::PerChunk)) {
            self.group.signature.insert(id);
        }
    }

    /// Adds a shared component to the group.
    pub fn share<T: Component>(&mut self, value: &T)
    where
        S: Has<T>,
    {
        let Some(pool) = self
            .store
            .shared()
            .filter(|_| T::Layout::KIND.is(Kind::Shared))
        else {
            return;
        };
        let group = &mut self.group;
        let mut keys = Keys::<S> {
            pool,
            signature: group.signature,
            taken: group.taken,
        };
        group.lack = keys.add(value).err().or(group.lack);
        group.shared_values += 1;
        group.new_values += u32::from(keys.taken != group.taken || group.lack.is_some());
        (group.signature, group.taken) = (keys.signature, keys.taken);
        group.signature.insert(S::ID);
    }

    fn archetype(&self) -> Option<ArchetypePtr> {
        let found = self.store.archetypes.find(&self.group.signature);
        found.filter(|_| self.group.lack.is_none())
    }

    pub fn fit(&mut self) -> Result<Fit, Error> {
        let spare_rows = self
            .archetype()
            .map(|it| it.capacity() - it.last.get().len());
        // SAFETY: the group has only ids of the schema.
        let draft = unsafe { self.store.archetypes.draft(&self.group.signature) }?;
        Ok(Fit {
            rows_per_chunk: draft.layout.rows as usize,
            spare_rows,
            shared_values: self.group.shared_values,
            new_values: self.group.new_values,
        })
    }

    /// Goes to the first row that the group's archetype has, and returns whether it has any.
    pub fn rewind(&mut self) -> bool {
        self.group.next = self
            .archetype()
            .map(|archetype| archetype.first_chunk().row(0));
        self.group.passed = 0;
        self.group.next.is_some()
    }

    /// Makes the group's archetype the last to be visited.
    pub fn make_newest(&mut self) {
        if let Some(archetype) = self.archetype() {
            // SAFETY: it was just found in that pool.
            unsafe { self.store.archetypes.make_newest(archetype) };
        }
    }

    /// The entity in the next row.
    pub fn peek(&self) -> Option<Entity> {
        let row = self.group.next?;
        // SAFETY: the row is in use.
        let slot = unsafe { row.chunk.slots().get(row.index) };
        let is_own = self.store.row_of_slot(slot) == Some(row);
        is_own.then(|| self.store.spot_at(row).entity())
    }

    /// Passes `count` rows, and returns whether there were that many.
    pub fn pass(&mut self, mut count: usize) -> bool {
        while count != 0
            && let Some(Row { chunk, index }) = self.group.next
        {
            let step = count.min(chunk.len() - index);
            (count, self.group.passed) = (count - step, self.group.passed + step);
            self.group.next = if index + step < chunk.len() {
                Some(chunk.row(index + step))
            } else {
                chunk.next().map(|chunk| chunk.row(0))
            };
        }
        count == 0
    }

    /// Tears the store, and drops the rows that have not been passed.
    pub fn cut(&mut self) {
        if let Some(row) = self.group.next {
            self.truncate(row.chunk.archetype(), self.group.passed);
        }
    }

    /// The archetypes before the newest `kept`, newest first. Each may be freed when it is met.
    fn others(&self, kept: usize) -> impl Iterator<Item = ArchetypePtr> + use<S> {
        successors(self.store.archetypes.last, |each| each.previous.get()).skip(kept)
    }

    /// Tears the store, and drops the rows of all archetypes but the newest `kept`.
    pub fn cut_others(&mut self, kept: usize) {
        self.others(kept)
            .for_each(|archetype| self.truncate(archetype, 0));
    }

    /// Calls the observers of those rows, unless the store is torn.
    pub fn notify_others(&mut self, on: On, kept: usize) {
        if !self.is_torn && self.is_observed(on) {
            for chunk in self.others(kept).flat_map(ArchetypePtr::chunks) {
                // SAFETY: the row is in use, and observers change no structure.
                (0..chunk.len())
                    .for_each(|row| unsafe { self.store.notify_row(on, chunk.row(row)) });
            }
        }
    }

    /// The archetype is in use.
    fn truncate(&mut self, archetype: ArchetypePtr, len: usize) {
        (self.is_torn, self.group) = (true, Group::EMPTY);
        let mut excess = archetype
            .chunks()
            .map(|chunk| chunk.len())
            .sum::<usize>()
            .saturating_sub(len);
        while excess != 0 {
            let chunk = archetype.last.get();
            let count = excess.min(chunk.len());
            let first = chunk.len() - count;
            excess -= count;
            // SAFETY: those rows are in use and end the archetype. They go even if a destructor panics.
            unsafe {
                for row in (first..first + count).map(|index| chunk.row(index)) {
                    self.store
                        .slots
                        .vacate(chunk.slots().get(row.index), row.place());
                }
                self.store.cut_tail(chunk, first);
                let _free = Finally(|| self.store.free_if_empty(chunk));
                drop_values::<S>(chunk, first, count);
            }
        }
    }
}
