//! An entity with its descendants, and the edges of their copies.

use core::iter::successors;

use super::edges::{Edge, EdgePool, End, Index};
use crate::Error;

/// An entity and its descendants.
#[derive(Clone, Copy)]
pub(super) struct Tree<'s> {
    pub root: Index,
    /// The edges, and the id of `ChildOf`, if the schema has that.
    pub family: Option<(&'s EdgePool, u8)>,
}

impl<'s> Tree<'s> {
    /// Each descendant's edge to its parent.
    #[inline]
    pub(super) fn edges(self) -> impl Iterator<Item = &'s Edge> {
        self.members().filter_map(|(_, edge)| edge)
    }

    /// The slots of all, the root first, and for each other its edge to its parent.
    #[inline]
    pub(super) fn members(self) -> impl Iterator<Item = (Index, Option<&'s Edge>)> {
        let ids = successors(Some(None), move |&id| {
            let (pool, child_of) = self.family?;
            match id {
                None => pool.first(End::Target, self.root, child_of).map(Some),
                Some(id) => pool.next_below(self.root, id).map(Some),
            }
        });
        ids.map(move |id| {
            let edge = self.family.zip(id).map(|((pool, _), id)| &pool[id]);
            (edge.map_or(self.root, |edge| edge[End::Source].slot), edge)
        })
    }

    #[inline]
    pub(super) fn slots(self) -> impl Iterator<Item = Index> {
        self.members().map(|(slot, _)| slot)
    }

    /// The copy of a slot while the tree is being copied, or itself if it is outside the tree.
    pub(super) fn copy_of(self, slot: Index, root_copy: Index) -> Index {
        if slot == self.root {
            return root_copy;
        }
        let edge =
            |(pool, id): (&EdgePool, u8)| Some(pool[pool.first(End::Source, slot, id)?].copy.get());
        self.family.and_then(edge).unwrap_or(slot)
    }

    /// Gives the copies the edges of their originals, in the same order at their sources.
    pub(super) fn copy_edges(self, pool: &EdgePool, root_copy: Index) -> Result<(), Error> {
        for (slot, edge) in self.members() {
            let source = edge.map_or(root_copy, |edge| edge.copy.get());
            for id in pool.all_at(End::Source, slot) {
                let target = self.copy_of(pool[id][End::Target].slot, root_copy);
                pool.copy_data(id, pool.add(source, pool[id].kind.get(), target, None)?);
            }
        }
        Ok(())
    }

    /// Then puts them in the same order at their targets. Children are in it already.
    pub(super) fn order_edges(self, pool: &EdgePool, root_copy: Index) {
        let copy_of = |slot| self.copy_of(slot, root_copy);
        for slot in self.slots() {
            for id in pool.all_at(End::Target, slot) {
                let (source, relation) = (pool[id][End::Source].slot, pool[id].relation());
                if let Some(copy) = pool.find(copy_of(source), relation, copy_of(slot)) {
                    pool.reorder(copy, None);
                }
            }
        }
    }
}
