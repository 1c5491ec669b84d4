//! Reading the edges of one entity.

use core::iter::successors;
use core::marker::PhantomData;

use super::edges::{EdgeId, EdgePool, End, Index};
use super::{Locator, SlotTable};
use crate::{Entity, Hierarchy, Relation};

/// The edges of one relation at one entity, from [`World::links`](crate::World::links) or the
/// query term [`Related`](crate::Related). No lookup scans the world.
pub struct Links<'w, R> {
    pool: &'w EdgePool,
    slots: SlotTable,
    slot: Index,
    relation: u8,
    data: PhantomData<&'w R>,
}

impl<R> Clone for Links<'_, R> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<R> Copy for Links<'_, R> {}

impl<'w, R: Relation> Links<'w, R> {
    /// # Safety
    ///
    /// `R` has the id `relation` in the locator's store, whose entities and edges stay as they are
    /// for `'w`.
    #[inline(always)]
    pub(crate) unsafe fn new(locator: Locator, relation: u8, slot: u32) -> Self {
        Self {
            // SAFETY: the caller's promise.
            pool: unsafe { locator.edges() },
            slots: locator.slots(),
            slot: slot as Index,
            relation,
            data: PhantomData,
        }
    }

    /// The entity at one end of an edge, and that edge's data.
    #[inline]
    fn read(self, id: EdgeId, end: End) -> (Entity, &'w R) {
        // SAFETY: an edge joins living entities. This one is of `R`, and stays as it is for `'w`.
        unsafe {
            let entity = self.slots.entity(self.pool[id][end].slot as _);
            (entity, self.pool.data(id).cast().as_ref())
        }
    }

    #[inline]
    fn edges(self, own: End) -> impl Iterator<Item = (Entity, &'w R)> {
        let first = self.pool.first(own, self.slot, self.relation);
        self.pool
            .from(first, own)
            .map(move |id| self.read(id, own.other()))
    }

    /// Its target, such as its parent. Of several, the oldest.
    #[inline]
    pub fn target(self) -> Option<Entity> {
        self.targets().next()
    }

    /// Its targets, oldest first.
    #[inline]
    pub fn targets(self) -> impl Iterator<Item = Entity> + use<'w, R> {
        self.outgoing().map(|(target, _)| target)
    }

    /// The entities that have it as a target, such as its children, in their order.
    #[inline]
    pub fn sources(self) -> impl Iterator<Item = Entity> + use<'w, R> {
        self.incoming().map(|(source, _)| source)
    }

    /// Its [`targets`](Self::targets), each with the data of the edge.
    #[inline]
    pub fn outgoing(self) -> impl Iterator<Item = (Entity, &'w R)> + use<'w, R> {
        self.edges(End::Source)
    }

    /// Its [`sources`](Self::sources), each with the data of the edge.
    #[inline]
    pub fn incoming(self) -> impl Iterator<Item = (Entity, &'w R)> + use<'w, R> {
        self.edges(End::Target)
    }

    /// The data of its edge to `target`, if it has one.
    #[inline]
    pub fn to(self, target: Entity) -> Option<&'w R> {
        let id = self
            .pool
            .find(self.slot, self.relation, target.index() as Index)?;
        let (found, data) = self.read(id, End::Target);
        (found == target).then_some(data)
    }
}

impl<'w, R: Hierarchy> Links<'w, R> {
    /// Its parent, that one's parent, and so on to the root.
    #[inline]
    pub fn ancestors(self) -> impl Iterator<Item = Entity> + use<'w, R> {
        let edges = self.pool.above(self.slot, self.relation);
        edges.map(move |id| self.read(id, End::Target).0)
    }

    /// All below it, depth first: each child in order, followed by its own descendants. It keeps
    /// no stack, however deep the tree.
    #[inline]
    pub fn descendants(self) -> impl Iterator<Item = Entity> + use<'w, R> {
        let edges = self.pool.below(self.slot, self.relation);
        edges.map(move |id| self.read(id, End::Source).0)
    }
}

crate::opaque_format!([R] Links<'_, R>, "Links");

/// Walks of a relation that forms trees.
impl EdgePool {
    /// The edges from `slot` to its root.
    #[inline]
    pub(super) fn above(&self, slot: Index, relation: u8) -> impl Iterator<Item = EdgeId> {
        successors(self.first(End::Source, slot, relation), move |&id| {
            self.first(End::Source, self[id][End::Target].slot, relation)
        })
    }

    /// The edge from each descendant of `root` to its parent, depth first.
    #[inline]
    fn below(&self, root: Index, relation: u8) -> impl Iterator<Item = EdgeId> {
        successors(self.first(End::Target, root, relation), move |&id| {
            self.next_below(root, id)
        })
    }

    /// The edge that follows `id` in that walk.
    pub(super) fn next_below(&self, root: Index, mut id: EdgeId) -> Option<EdgeId> {
        let relation = self[id].relation();
        let mut next = self.first(End::Target, self[id][End::Source].slot, relation);
        while next.is_none() {
            let parent = &self[id][End::Target];
            next = parent.next.get();
            if next.is_none() {
                id = (parent.slot != root)
                    .then(|| self.first(End::Source, parent.slot, relation))??;
            }
        }
        next
    }
}
