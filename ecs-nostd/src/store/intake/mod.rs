//! Filling a store from input that is not trusted.
//!
//! Every method is safe, whatever it is given and in whatever order. Those that hand out slots by
//! number *tear* the store: a row may then be without its slot, an edge without an end, and the
//! counts of slots wrong. What still holds is that each row in use is whole, and that a living slot
//! points to a row that names it. [`Intake::finish`] proves the rest, and an intake that is dropped
//! while torn empties its store. No code of the user's can reach the store meanwhile.

mod group;
mod row;

use core::iter::successors;
use core::mem::MaybeUninit;

use super::edges::{End, Index};
use super::rows::drop_values;
use super::{ArchetypePtr, Finally, Store};
use crate::event::Log;
use crate::schema::{Signature, Uses};
use crate::{Corruption, Entity, Error, Has, On, Relation, Resource, Schema};
pub(crate) use group::Fit;
use group::Group;
pub(crate) use row::OpenRow;

fn require(holds: bool, rule: &'static str) -> Result<(), Corruption> {
    holds.then_some(()).ok_or(Corruption { rule })
}

/// Lends as many zeroed bytes of the stack as a `T` takes.
pub(crate) fn with_room_for<T, R>(work: impl FnOnce(&mut [u8]) -> R) -> R {
    let mut room = MaybeUninit::<T>::uninit();
    let start = room.as_mut_ptr().cast::<u8>();
    // SAFETY: those bytes are ours, and are initialised here. They are never read as a `T`.
    work(unsafe {
        start.write_bytes(0, size_of::<T>());
        core::slice::from_raw_parts_mut(start, size_of::<T>())
    })
}

/// A store that is being filled. It must be dropped, not forgotten.
pub(crate) struct Intake<'s, S: Schema> {
    store: &'s mut Store<S>,
    is_torn: bool,
    group: Group<S>,
}

impl<'s, S: Schema> Intake<'s, S> {
    pub fn new(store: &'s mut Store<S>) -> Self {
        Self {
            store,
            is_torn: false,
            group: Group::EMPTY,
        }
    }

    /// The store, unless it is torn.
    pub fn store(&self) -> Option<&Store<S>> {
        (!self.is_torn).then_some(self.store)
    }

    /// Tears the store, and has its first `slots` count as used. The new ones are retired until they
    /// are claimed or freed.
    pub fn use_slots(&mut self, slots: u32) -> Result<(), Error> {
        self.is_torn = true;
        self.store.slots.extend(slots)
    }

    /// Tears the store, and retires all free slots but the newest `count`.
    pub fn keep_free(&mut self, count: u32) {
        self.is_torn = true;
        self.store.slots.keep_free(count);
    }

    /// Tears the store, and makes a slot the newest free one.
    pub fn free(&mut self, slot: u32, generation: u32) -> Result<(), Corruption> {
        self.is_torn = true;
        require(self.store.slots.push_free(slot, generation), SLOT_ONCE)
    }

    pub fn clear_edges(&mut self) {
        if let Some(pool) = self.store.edges() {
            pool.clear();
        }
    }

    /// Adds an edge if it `is_new`, and else changes the data of one.
    pub fn relate<R: Relation, E: From<Error> + From<Corruption>>(
        &mut self,
        [source, target]: [Entity; 2],
        data: R,
        is_new: bool,
    ) -> Result<(), E>
    where
        S: Has<R>,
    {
        if !is_new && self.store.links::<R>(source)?.to(target).is_none() {
            return Err(Error::NotRelated(source).into());
        }
        // This reads only living slots and the edges, so it does for a torn store too.
        let expected = self.store.edge_count() + u32::from(is_new);
        self.store.relate(source, data, target, None)?;
        let rule = "an edge comes once, and is the only one of an exclusive source";
        Ok(require(self.store.edge_count() == expected, rule)?)
    }

    /// Moves an edge to the end of its target's list.
    pub fn order_edge(&mut self, relation: u8, ends: [Entity; 2]) -> Result<(), Corruption> {
        let [source, target] = ends.map(|end| end.index() as Index);
        let moved = self.store.edges().and_then(|pool| {
            pool.find(source, relation, target)
                .map(|edge| pool.reorder(edge, None))
        });
        require(moved.is_some(), "an edge is there before it is ordered")
    }

    pub fn set_resource<T: 'static>(&mut self, value: Option<T>)
    where
        S: Has<Resource<T>>,
    {
        *self.store.resource_mut() = value;
    }

    /// The queue of signals with this id.
    pub fn queue(&mut self, id: u8) -> Option<Log<'_>> {
        self.store.log(id)
    }

    /// Whether an entity lives. A torn store can tell that too.
    pub fn has(&self, entity: Entity) -> bool {
        self.store.locate(entity).is_ok()
    }

    /// Gives the store the time of a snapshot, unless it has one of its own.
    pub fn adopt_time(&mut self, now: u64) {
        self.store.clock.adopt(now);
    }

    /// Voids the signals and timers of every queue.
    pub fn clear_queues(&mut self) {
        for extra in S::EXTRAS {
            if let Some(mut log) = self.store.log(extra.id) {
                log.clear();
            }
        }
    }

    /// Calls the observers of some of an entity's components, unless the store is torn.
    pub fn notify(&mut self, on: On, entity: Entity, among: impl Fn(u8) -> bool) {
        let spot = self.store().filter(|_| Uses::<S>::OBSERVERS.is_some());
        let spot = spot.and_then(|store| store.spot(entity.index()));
        if let Some(held) = spot
            .filter(|spot| spot.entity() == entity)
            .map(|spot| spot.signature())
        {
            let mut set = S::Signature::EMPTY;
            let ids = (0..=u8::MAX).take(S::SHAPES.len());
            ids.filter(|&id| held.has(id) && among(id))
                .for_each(|id| set.insert(id));
            self.store.notify(on, entity, set);
        }
    }

    /// Whether any observer waits for `on`.
    pub fn is_observed(&self, on: On) -> bool {
        let mut all = S::Signature::EMPTY;
        all.words_mut().fill(u32::MAX);
        self.store.is_observed(on, all)
    }

    /// Takes back an entity that no observer has been told of. Its edges take no other along.
    pub fn discard(&mut self, entity: Entity) {
        self.group = Group::EMPTY;
        let Some(row) = self.store().and_then(|store| store.locate(entity).ok()) else {
            return;
        };
        self.store.detach(entity.index());
        while self
            .store
            .edges()
            .and_then(|pool| pool.next_doomed())
            .is_some()
        {}
        // SAFETY: the entity lives in that row, which goes even if a destructor panics.
        unsafe {
            self.store.slots.release(entity.index());
            let _close = Finally(|| self.store.close_hole(row));
            drop_values::<S>(row.chunk, row.index, 1);
        }
    }

    /// Leaves the store as if it had never had an entity. If a destructor panics, the rest leak.
    pub fn wipe(&mut self) {
        self.clear_edges();
        self.clear_queues();
        self.store.slots.reset();
        self.store.wiped = self.store.version;
        (self.is_torn, self.group) = (false, Group::EMPTY);
        let archetypes = successors(self.store.archetypes.first, |archetype| archetype.next());
        let _free = Finally(|| {
            while let Some(archetype) = self.store.archetypes.last {
                archetype.last.get().set_len(0);
                // SAFETY: the archetype is in use, and that chunk is now empty.
                unsafe { self.store.free_last_chunk(archetype) };
            }
        });
        for chunk in archetypes.flat_map(ArchetypePtr::chunks) {
            // SAFETY: its rows are whole, and are not used again.
            unsafe { drop_values::<S>(chunk, 0, chunk.len()) };
        }
    }

    /// Mends the counts of a torn store, if all else holds.
    pub fn finish(&mut self) -> Result<(), Corruption> {
        let store = &mut *self.store;
        let archetypes = successors(store.archetypes.first, |archetype| archetype.next());
        let rows: usize = archetypes
            .flat_map(ArchetypePtr::chunks)
            .map(|chunk| chunk.len())
            .sum();
        // Living slots point to different rows, so if there are as many, each row has its own.
        store.slots.recount();
        require(store.len() == rows, SLOT_ONCE)?;
        if let Some(pool) = store.edges() {
            let is_sound = [End::Source, End::Target].into_iter().all(|end| {
                let mut slots = pool.all_lists(end).map(|first| pool[first][end].slot);
                slots.all(|slot| store.row_of_slot(slot as _).is_some())
            });
            require(is_sound, "an edge joins living entities")?;
        }
        self.is_torn = false;
        Ok(())
    }
}

const SLOT_ONCE: &str = "a slot has one entity, or is free";

impl<S: Schema> Drop for Intake<'_, S> {
    fn drop(&mut self) {
        if self.is_torn {
            self.wipe();
        }
    }
}
