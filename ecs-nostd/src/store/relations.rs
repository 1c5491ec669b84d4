//! Adding and removing edges, and despawning what they take along.

use super::edges::{Bond, EdgeId, EdgeKind, EdgePool, End, Index};
use super::{Finally, Links, Store};
use crate::{Entity, Error, Has, Relation, Schema};

/// All that adding an edge needs to know of its relation.
#[derive(Clone, Copy)]
struct Rules {
    kind: EdgeKind,
    exclusive: bool,
    acyclic: bool,
}

impl<S: Schema> Store<S> {
    #[inline]
    pub fn links<R: Relation>(&self, entity: Entity) -> Result<Links<'_, R>, Error>
    where
        S: Has<R>,
    {
        self.locate(entity)?;
        // SAFETY: `Has` vouches for the id, and `&self` excludes writers.
        Ok(unsafe { Links::new(self.locator(), S::ID, entity.index()) })
    }

    #[inline]
    pub fn relate<R: Relation>(
        &mut self,
        source: Entity,
        data: R,
        target: Entity,
        before: Option<Entity>,
    ) -> Result<(), Error>
    where
        S: Has<R>,
    {
        let rules = Rules {
            kind: EdgeKind {
                relation: S::ID,
                bond: if R::DESPAWNS_SOURCES {
                    Bond::Despawns
                } else {
                    Bond::Loose
                },
            },
            exclusive: R::EXCLUSIVE,
            acyclic: R::ACYCLIC,
        };
        // SAFETY: the schema has a relation. The edge is of `R`, whose data `&mut self` has alone.
        unsafe {
            let pool = self.locator().edges();
            let id = self.place_edge(pool, source, rules, target, before)?;
            pool.data(id).cast().write(data);
        }
        Ok(())
    }

    fn place_edge(
        &self,
        pool: &EdgePool,
        source: Entity,
        rules: Rules,
        target: Entity,
        before: Option<Entity>,
    ) -> Result<EdgeId, Error> {
        let (from, to, relation) = (
            self.slot_of(source)?,
            self.slot_of(target)?,
            rules.kind.relation,
        );
        let same = pool.find(from, relation, to);
        let before = before.map(|sibling| self.edge(pool, sibling, relation, target));
        let before = before.transpose()?;
        if let Some(id) = same {
            if before.is_some_and(|before| before != id) {
                pool.reorder(id, before);
            }
            return Ok(id);
        }
        if rules.acyclic {
            // A leaf is nobody's ancestor, so a tree that is built from the top needs no walk.
            let is_leaf = pool.first(End::Target, from, relation).is_none();
            let mut ancestors = pool
                .above(to, relation)
                .map(|id| pool[id][End::Target].slot);
            if from == to || !is_leaf && ancestors.any(|slot| slot == from) {
                return Err(Error::Cycle(source));
            }
        }
        if rules.exclusive
            && let Some(id) = pool.first(End::Source, from, relation)
        {
            pool.remove(id);
        }
        pool.add(from, rules.kind, to, before)
    }

    #[inline]
    pub fn unrelate<R: Relation>(&mut self, source: Entity, target: Entity) -> Result<R, Error>
    where
        S: Has<R>,
    {
        // SAFETY: the schema has a relation, and the edge is of `R`.
        unsafe {
            let pool = self.locator().edges();
            let id = self.edge(pool, source, S::ID, target)?;
            pool.remove(id);
            Ok(pool.data(id).cast().read())
        }
    }

    #[inline]
    fn slot_of(&self, entity: Entity) -> Result<Index, Error> {
        self.locate(entity).map(|_| entity.index() as Index)
    }

    fn edge(
        &self,
        pool: &EdgePool,
        source: Entity,
        relation: u8,
        target: Entity,
    ) -> Result<EdgeId, Error> {
        let found = pool.find(self.slot_of(source)?, relation, self.slot_of(target)?);
        found.ok_or(Error::NotRelated(source))
    }

    /// Removes the timers and the edges of an entity that is about to go, within [`cascade`](Self::cascade).
    #[inline(always)]
    pub(super) fn detach(&mut self, slot: u32) {
        self.cancel_timers(slot);
        if let Some(pool) = self.edges() {
            pool.detach(slot as Index);
        }
    }

    /// Runs `despawn`, then despawns the sources that it has doomed, and theirs, breadth first. If
    /// a destructor panics, those that are left live on without their targets.
    #[inline(always)]
    pub(super) fn cascade<T>(&mut self, despawn: impl FnOnce(&mut Self) -> T) -> T {
        if self.edges().is_none() {
            return despawn(self);
        }
        // SAFETY: the schema has relations, and the store outlives this call.
        let pool = unsafe { self.locator().edges() };
        let pardon = Finally(|| {
            while pool.next_doomed().is_some() {}
            pool.pardon();
        });
        let result = despawn(self);
        while let Some(slot) = pool.next_doomed() {
            // Nothing is spawned meanwhile, so an entity in that slot is the doomed one.
            if let Some(row) = self.row_of_slot(slot as _) {
                // SAFETY: it lives in that row.
                unsafe { self.despawn_row(slot as _, row) };
            }
        }
        core::mem::forget(pardon);
        result
    }
}
