//! Copying an entity with its descendants.

use core::iter::once;

use super::edges::{EdgeId, EdgePool, End, Index};
use super::structure::Filling;
use super::{ArchetypePtr, Finally, Layout, Row, Store, shape};
use crate::schema::{Copier, Kind, Uses};
use crate::{Component, Entity, Error, Has, MapEntities, Prefabs, Schema};

/// [`clone_row`] for some component.
pub(crate) type CloneRow = unsafe fn(from: Row, to: Row, id: u8);
/// [`remap_row`] for some component.
pub(crate) type RemapRow = unsafe fn(row: Row, id: u8, map: &mut dyn FnMut(Entity) -> Entity);

/// # Safety
///
/// Both chunks have `T` under `id`. `from` holds a value that nothing writes, and `to` holds none.
pub(crate) unsafe fn clone_row<T: Component + Clone>(from: Row, to: Row, id: u8) {
    // SAFETY: the caller's promise.
    unsafe {
        let value = T::clone(&T::Layout::get(from.chunk.column(id), from.index));
        T::Layout::write(to.chunk.column(id), to.index, value);
    }
}

/// # Safety
///
/// The row holds a `T` of its own under `id`, which nothing else borrows.
pub(crate) unsafe fn remap_row<T: Component + MapEntities>(
    row: Row,
    id: u8,
    map: &mut dyn FnMut(Entity) -> Entity,
) {
    // SAFETY: the caller's promise.
    let mut value = unsafe { T::Layout::get_mut(row.chunk.column(id), row.index) };
    T::map_entities(&mut value, map);
}

/// An entity and its descendants.
#[derive(Clone, Copy)]
struct Tree<'s> {
    root: Index,
    /// The edges, and the id of `ChildOf`, if the schema has that.
    family: Option<(&'s EdgePool, u8)>,
}

impl<'s> Tree<'s> {
    /// Each descendant's edge to its parent.
    #[inline]
    fn edges(self) -> impl Iterator<Item = (&'s EdgePool, EdgeId)> {
        let below = move |(pool, id): (&'s EdgePool, u8)| {
            pool.below(self.root, id).map(move |edge| (pool, edge))
        };
        self.family.into_iter().flat_map(below)
    }

    /// The slots of all, the root first.
    #[inline]
    fn slots(self) -> impl Iterator<Item = Index> {
        once(self.root).chain(self.edges().map(|(pool, id)| pool[id][End::Source].slot))
    }

    /// The copy of a slot while the tree is being copied, or itself if it is outside the tree.
    fn copy_of(self, slot: Index, root_copy: Index) -> Index {
        if slot == self.root {
            return root_copy;
        }
        let edge =
            |(pool, id): (&EdgePool, u8)| Some(pool[pool.first(End::Source, slot, id)?].copy.get());
        self.family.and_then(edge).unwrap_or(slot)
    }

    /// Gives the copies the edges of their originals, in the same order at both ends.
    fn copy_edges(self, pool: &EdgePool, root_copy: Index) -> Result<(), Error> {
        let copy_of = |slot| self.copy_of(slot, root_copy);
        for slot in self.slots() {
            for id in pool.all_at(End::Source, slot) {
                let target = copy_of(pool[id][End::Target].slot);
                pool.copy_data(id, pool.add(copy_of(slot), pool[id].kind, target, None)?);
            }
        }
        // Children were copied in their order. Other sources may have another.
        let child_of = self.family.map(|(_, id)| id);
        for slot in self.slots() {
            for id in pool.all_at(End::Target, slot) {
                let (source, relation) = (pool[id][End::Source].slot, pool[id].kind.relation);
                if Some(relation) != child_of
                    && let Some(copy) = pool.find(copy_of(source), relation, copy_of(slot))
                {
                    pool.reorder(copy, None);
                }
            }
        }
        Ok(())
    }
}

/// # Safety
///
/// `id` is of the schema.
#[inline(always)]
unsafe fn copier<S: Schema>(id: u8) -> Copier {
    // SAFETY: the caller's promise.
    unsafe { *S::COPIERS.get_unchecked(usize::from(id)) }
}

impl<S: Schema> Store<S> {
    /// # Safety
    ///
    /// `root` lives, and the store outlives `'s`.
    #[inline]
    unsafe fn tree<'s>(&self, root: Entity) -> Tree<'s> {
        // SAFETY: with `ChildOf`, the schema has relations.
        let family = Uses::<S>::CHILD_OF.map(|id| (unsafe { self.locator().edges() }, id));
        let root = root.index() as Index;
        Tree { root, family }
    }

    /// # Safety
    ///
    /// An entity lives in `slot`.
    #[inline]
    unsafe fn living_row(&self, slot: Index) -> Row {
        // SAFETY: the caller's promise.
        unsafe { self.row_of_slot(slot as _).unwrap_unchecked() }
    }

    pub fn set_prefab(&mut self, entity: Entity, prefab: bool) -> Result<(), Error>
    where
        S: Has<Prefabs>,
    {
        self.locate(entity)?;
        // SAFETY: the entities of a tree live, the schema has prefab bits, and `&mut self` excludes
        // all others.
        unsafe {
            for slot in self.tree(entity).slots() {
                let row = self.living_row(slot);
                row.set_bit(row.chunk.prefab_bits(), !prefab);
                self.stamp_all(row.chunk);
            }
        }
        Ok(())
    }

    #[inline]
    pub fn is_prefab(&self, entity: Entity) -> Result<bool, Error>
    where
        S: Has<Prefabs>,
    {
        let row = self.locate(entity)?;
        // SAFETY: the schema has prefab bits, the row is in use, and `&self` excludes writers.
        Ok(!unsafe { row.chunk.prefab_bits().get(row.index) })
    }

    /// Makes `count` copies of a tree, and gives each one's root to `made`.
    pub fn instantiate(
        &mut self,
        root: Entity,
        count: usize,
        made: &mut dyn FnMut(Entity),
    ) -> Result<(), Error> {
        self.locate(root)?;
        // SAFETY: the root lives, and there is room for each copy. `made` cannot reach the store.
        unsafe {
            let tree = self.tree(root);
            self.require_copies(tree, count)?;
            for _ in 0..count {
                made(self.copy_tree(tree)?);
            }
        }
        Ok(())
    }

    /// Checks that a tree can be cloned, and that `count` copies fit.
    ///
    /// # Safety
    ///
    /// The tree is of this store.
    unsafe fn require_copies(&self, tree: Tree<'_>, count: usize) -> Result<(), Error> {
        let (mut entities, mut edges, mut chunks) = (0usize, 0usize, 0usize);
        // Each pass counts the members of the next archetype by address, which takes no scratch.
        let mut done: Option<ArchetypePtr> = None;
        loop {
            let mut next: Option<(ArchetypePtr, usize)> = None;
            for slot in tree.slots() {
                // SAFETY: the entities of a tree live.
                let archetype = unsafe { self.living_row(slot) }.chunk.archetype();
                match &mut next {
                    _ if Some(archetype) <= done => {}
                    Some((least, members)) if *least == archetype => *members += 1,
                    Some((least, _)) if *least < archetype => {}
                    _ => next = Some((archetype, 1)),
                }
            }
            let Some((archetype, members)) = next else {
                break;
            };
            let spare = archetype.capacity() - archetype.last.get().len();
            let rows = members.saturating_mul(count).saturating_sub(spare);
            chunks = chunks.saturating_add(rows.div_ceil(archetype.capacity().max(1)));
            entities += members;
            done = Some(archetype);
        }

        for slot in tree.slots() {
            // SAFETY: the entity lives, and its archetype's ids are of the schema.
            unsafe {
                for id in self.living_row(slot).chunk.archetype().ids::<S>() {
                    if copier::<S>(id).clone.is_none() {
                        return Err(Error::NotClone(S::NAMES.get_unchecked(usize::from(id))));
                    }
                }
            }
            edges += self
                .edges()
                .map_or(0, |pool| pool.all_at(End::Source, slot).count());
        }
        self.slots.require(entities.saturating_mul(count))?;
        if chunks > self.chunks.available as usize {
            return Err(self.chunks.full());
        }
        self.edges()
            .map_or(Ok(()), |pool| pool.require(edges.saturating_mul(count)))
    }

    /// # Safety
    ///
    /// The tree is of this store, and has passed `require_copies`.
    unsafe fn copy_tree(&mut self, tree: Tree<'_>) -> Result<Entity, Error> {
        let _forget_copies = Finally(|| {
            for (pool, id) in tree.edges() {
                pool[id].copy.set(pool[id][End::Source].slot);
            }
        });
        // SAFETY: the caller's promise. Rows are only added, so none moves, and the entities of
        // the tree and their copies live.
        unsafe {
            let root = self.copy_entity(tree.root)?;
            for (pool, id) in tree.edges() {
                let copy = self.copy_entity(pool[id][End::Source].slot)?;
                pool[id].copy.set(copy.index() as Index);
            }

            let copy_of = |slot| tree.copy_of(slot, root.index() as Index);
            let mut map = |entity: Entity| match self.locate(entity) {
                Ok(_) => self
                    .slot_table()
                    .entity(copy_of(entity.index() as Index) as _),
                Err(_) => entity,
            };
            if let Some(pool) = self.edges() {
                tree.copy_edges(pool, root.index() as Index)?;
            }
            for slot in tree.slots() {
                let row = self.living_row(copy_of(slot));
                for id in row.chunk.archetype().ids::<S>() {
                    if let Some(remap) = copier::<S>(id).remap {
                        remap(row, id, &mut map);
                    }
                }
            }
            Ok(root)
        }
    }

    /// Spawns a clone with the same bits, except that it is no prefab. If `Clone` panics, the
    /// values made so far leak.
    ///
    /// # Safety
    ///
    /// An entity lives in `slot`, all its components are `Clone`, and a slot is available.
    unsafe fn copy_entity(&mut self, slot: Index) -> Result<Entity, Error> {
        // SAFETY: the caller's promise. The new row is counted only once it is whole.
        unsafe {
            let from = self.living_row(slot);
            let archetype = from.chunk.archetype();
            let chunk = self.open_chunk(archetype.signature::<S>())?;
            let filling = Filling { store: self, chunk };
            let store = &mut *filling.store;
            for id in archetype
                .ids::<S>()
                .filter(|&id| shape::<S>(id).kind.is(Kind::Row))
            {
                copier::<S>(id).clone.unwrap_unchecked()(from, chunk.row(chunk.len()), id);
            }
            let row = store.push_row(chunk);
            let entity = store.slots.allocate(row.place());
            chunk.slots().set(row.index, entity.index());
            store.stamp_all(chunk);
            if from.chunk.is_masked() {
                Self::copy_enabled_bits(from, row);
            }
            Ok(entity)
        }
    }
}
