//! Telling observers of all that a despawn will take, before any of it goes.
//!
//! An entity that is known to go has its edges that would despawn it marked as doomed. It can be
//! reached only by those, so it is told of once. Those that wait to be told of are linked by `copy`.

use super::edges::{Bond, EdgeId, EdgePool, End, Index};
use super::{Row, Store};
use crate::schema::Uses;
use crate::{On, Schema};

impl EdgePool {
    fn doom(&self, slot: Index) {
        for edge in self.all_at(End::Source, slot).map(|id| &self[id]) {
            edge.rebond(Bond::Despawns, Bond::Doomed);
        }
    }

    /// Queues the sources that go with `slot`, in the order in which `detach` will.
    fn doom_sources(&self, slot: Index, queue: &mut Option<(EdgeId, EdgeId)>) {
        let mut done = None;
        loop {
            let later = self
                .lists(End::Target, slot)
                .filter(|&id| Some(self[id].relation()) > done);
            let Some(first) = later.min_by_key(|&id| self[id].relation()) else {
                return;
            };
            done = Some(self[first].relation());
            for id in self
                .from(Some(first), End::Target)
                .filter(|&id| self[id].kind.get().bond == Bond::Despawns)
            {
                self.doom(self[id][End::Source].slot);
                if let Some((_, last)) = *queue {
                    self[last].copy.set(id.0.get());
                }
                *queue = Some((queue.map_or(id, |(first, _)| first), id));
            }
        }
    }

    /// Takes the first source from the queue.
    fn next_source(&self, queue: &mut Option<(EdgeId, EdgeId)>) -> Option<Index> {
        let (first, last) = (*queue)?;
        let source = self[first][End::Source].slot;
        let next = core::num::NonZero::new(self[first].copy.replace(source));
        *queue = next
            .filter(|_| first != last)
            .map(|next| (EdgeId(next), last));
        Some(source)
    }

    /// Takes back all marks, after an observer or a destructor has panicked.
    #[cold]
    pub(super) fn pardon(&self) {
        for first in self.all_lists(End::Source) {
            for edge in self.from(Some(first), End::Source).map(|id| &self[id]) {
                edge.rebond(Bond::Doomed, Bond::Despawns);
                edge.copy.set(edge[End::Source].slot);
            }
        }
    }
}

impl<S: Schema> Store<S> {
    /// Calls the observers of `roots`, then of the sources that will go with them, breadth first. All
    /// of those must then be despawned.
    ///
    /// # Safety
    ///
    /// `roots` visits the slot and the row of living entities, each once. It is called within a
    /// [`cascade`](Self::cascade).
    #[inline(always)]
    pub(super) unsafe fn bid_farewell(
        &mut self,
        roots: impl Fn(&mut Self, &mut dyn FnMut(&mut Self, u32, Row)),
    ) {
        if Uses::<S>::OBSERVERS.is_none() {
            return;
        }
        // SAFETY: the schema has relations then, and the store outlives this call.
        let pool = Uses::<S>::RELATIONS.then(|| unsafe { self.locator().edges() });
        let mut queue = None;
        if let Some(pool) = pool {
            roots(self, &mut |_, slot, _| pool.doom(slot as Index));
        }
        let tell = |store: &mut Self, slot: Index, row, queue: &mut _| {
            // SAFETY: the row is in use, and an observer changes no structure.
            unsafe { store.notify_row(On::Remove, row) };
            if let Some(pool) = pool {
                pool.doom_sources(slot, queue);
            }
        };
        roots(self, &mut |store, slot, row| {
            tell(store, slot as Index, row, &mut queue)
        });
        while let Some(slot) = pool.and_then(|pool| pool.next_source(&mut queue)) {
            // SAFETY: the source of an edge lives.
            tell(self, slot, unsafe { self.living_row(slot) }, &mut queue);
        }
    }
}
