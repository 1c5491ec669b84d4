//! Copying an entity with its descendants.

use super::edges::{End, Index};
use super::structure::Filling;
use super::tree::Tree;
use super::{ArchetypePtr, Finally, Layout, Row, Store, keep_rolled, shape};
use crate::schema::{Copier, Kind, Uses};
use crate::{Component, Entity, Error, Has, On, Pool, Prefabs, Schema};

/// [`clone_rows`] for some component.
pub(crate) type CloneRows = unsafe fn(from: Row, to: Row, id: u8, count: usize);

/// Writes clones of one value to `count` rows, from `to` on.
///
/// # Safety
///
/// Both chunks have `T` under `id`. `from` holds a value that nothing writes, and those rows exist
/// and hold none.
pub(crate) unsafe fn clone_rows<T: Component + Clone>(from: Row, to: Row, id: u8, count: usize) {
    // SAFETY: the caller's promise.
    unsafe {
        let (value, column) = (
            T::Layout::get(from.chunk.column(id), from.index),
            to.chunk.column(id),
        );
        for row in to.index..to.index + count {
            keep_rolled();
            T::Layout::write(column, row, T::clone(&value));
        }
    }
}

/// What a copy of a tree takes.
#[derive(Clone, Copy, Default)]
struct Needs {
    entities: usize,
    edges: usize,
    /// Whether it has an edge other than `ChildOf`.
    other_edges: bool,
    /// Whether a component or an edge's data refers to entities.
    remaps: bool,
}

/// # Safety
///
/// `id` is of the schema.
#[inline(always)]
pub(super) unsafe fn copier<S: Schema>(id: u8) -> Copier {
    // SAFETY: the caller's promise.
    unsafe { *S::COPIERS.get_unchecked(usize::from(id)) }
}

/// Whether a member has handles to remap, unless it cannot be instantiated.
///
/// # Safety
///
/// `id` is of the schema.
#[inline]
unsafe fn check_copier<S: Schema>(id: u8) -> Result<bool, Error> {
    // SAFETY: the caller's promise.
    let (Copier { clone, remap }, name) =
        unsafe { (copier::<S>(id), S::NAMES.get_unchecked(usize::from(id))) };
    match (clone, remap) {
        (Some(_), _) => Ok(remap.is_some()),
        (None, None) => Err(Error::NotClone(name)),
        (None, Some(_)) => Err(Error::NotMappable(name)),
    }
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
    pub(super) unsafe fn living_row(&self, slot: Index) -> Row {
        // SAFETY: the caller's promise.
        unsafe { self.row_of_slot(slot as _).unwrap_unchecked() }
    }

    /// # Safety
    ///
    /// The row is in use.
    #[inline]
    pub(super) unsafe fn entity_in(&self, row: Row) -> Entity {
        // SAFETY: the caller's promise.
        unsafe { self.slot_table().entity(row.chunk.slots().get(row.index)) }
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
            let needs = self.require_copies(tree, count)?;
            let mut left = count;
            while left != 0 {
                if needs.entities > 1 || needs.edges > 0 || needs.remaps {
                    let copy = self.copy_tree(tree, needs)?;
                    if Uses::<S>::OBSERVERS.is_some() {
                        for slot in self.tree(copy).slots() {
                            self.notify_row(On::Add, self.living_row(slot));
                        }
                    }
                    made(copy);
                    left -= 1;
                    continue;
                }
                let (first, count) = self.copy_entity(tree.root, left)?;
                for row in first.index..first.index + count {
                    keep_rolled();
                    self.notify_row(On::Add, first.chunk.row(row));
                    made(self.entity_in(first.chunk.row(row)));
                }
                left -= count;
            }
        }
        Ok(())
    }

    /// Checks that a tree can be cloned, and that `count` copies fit.
    ///
    /// # Safety
    ///
    /// The tree is of this store.
    unsafe fn require_copies(&self, tree: Tree<'_>, count: usize) -> Result<Needs, Error> {
        let mut needs = Needs::default();
        for slot in tree.slots() {
            needs.entities += 1;
            // SAFETY: the entity lives, and its archetype's ids are of the schema.
            unsafe {
                for id in self.living_row(slot).chunk.archetype().ids::<S>() {
                    needs.remaps |= check_copier::<S>(id)?;
                }
            }
            if let Some(pool) = self.edges() {
                for id in pool.all_at(End::Source, slot) {
                    needs.edges += 1;
                    needs.other_edges |= Some(pool[id].relation()) != Uses::<S>::CHILD_OF;
                    if Uses::<S>::EDGE_HANDLES && Some(pool[id].relation()) != Uses::<S>::CHILD_OF {
                        // SAFETY: an edge's relation is of the schema.
                        needs.remaps |= unsafe { check_copier::<S>(pool[id].relation()) }?;
                    }
                }
            }
        }
        self.slots.require(needs.entities.saturating_mul(count))?;
        // SAFETY: the caller's promise.
        let [chunks, archetypes, values] = unsafe { self.room_for_copies(tree, count) };
        if chunks > self.chunks.available as usize {
            return Err(self.chunks.full());
        }
        if Uses::<S>::SHARED_HANDLES && values != 0 {
            let usage = self.usage();
            for (pool, usage, needed) in [
                (Pool::Archetypes, Some(usage.archetypes), archetypes),
                (Pool::SharedValues, usage.shared_values, values),
            ] {
                if let Some(usage) =
                    usage.filter(|usage| needed > (usage.limit - usage.used) as usize)
                {
                    return Err(Error::Full {
                        pool,
                        limit: usage.limit,
                    });
                }
            }
        }
        if let Some(pool) = self.edges() {
            pool.require(needs.edges.saturating_mul(count))?;
        }
        Ok(needs)
    }

    /// The most chunks, archetypes and shared values that the copies take.
    ///
    /// # Safety
    ///
    /// The tree is of this store, which has slots for `count` copies.
    unsafe fn room_for_copies(&self, tree: Tree<'_>, count: usize) -> [usize; 3] {
        // Each pass counts the members of the next archetype by address, which takes no scratch.
        let ([mut chunks, mut archetypes, mut values], mut done) = ([0_usize; 3], None);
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
                return [chunks, archetypes, values];
            };
            let spare = archetype.capacity() - archetype.last.get().len();
            let own_values = if Uses::<S>::SHARED_HANDLES {
                // SAFETY: the caller's promise, and the archetype is in use.
                unsafe { self.values_to_copy(tree, archetype) }
            } else {
                0
            };
            // With shared values of its own, each copy passes through, on to an archetype of its own.
            let (staying, moving) = if own_values == 0 {
                (count, 0)
            } else {
                (1, count)
            };
            chunks += moving * members.div_ceil(archetype.capacity().max(1));
            archetypes += moving;
            values = values.saturating_add(moving.saturating_mul(own_values));
            let rows = (members * staying).saturating_sub(spare);
            chunks += rows.div_ceil(archetype.capacity().max(1));
            done = Some(archetype);
        }
    }

    /// # Safety
    ///
    /// The tree is of this store, and `require_copies` has given `needs`.
    unsafe fn copy_tree(&mut self, tree: Tree<'_>, needs: Needs) -> Result<Entity, Error> {
        let _forget_copies = Finally(|| {
            tree.edges()
                .for_each(|edge| edge.copy.set(edge[End::Source].slot))
        });
        // SAFETY: the caller's promise. Rows are only added, so none moves, and the entities of
        // the tree and their copies live.
        unsafe {
            let mut root = Entity::PLACEHOLDER;
            for (slot, edge) in tree.members() {
                let (row, _) = self.copy_entity(slot, 1)?;
                match edge {
                    Some(edge) => edge.copy.set(self.entity_in(row).index() as Index),
                    None => root = self.entity_in(row),
                }
            }
            let root_copy = root.index() as Index;
            if let Some(pool) = self.edges() {
                tree.copy_edges(pool, root_copy)?;
                if needs.other_edges {
                    tree.order_edges(pool, root_copy);
                }
            }
            if needs.remaps {
                self.remap_copies(tree, root_copy)?;
            }
            Ok(root)
        }
    }

    /// Spawns as many of `count` clones as fit one chunk, with the same bits except that they are
    /// no prefabs. Returns the first, and their number. If `Clone` panics, the values made so far
    /// leak.
    ///
    /// # Safety
    ///
    /// An entity lives in `slot`, and all its components are `Clone`. `count` is not 0, and that
    /// many slots are available.
    unsafe fn copy_entity(&mut self, slot: Index, count: usize) -> Result<(Row, usize), Error> {
        // SAFETY: the caller's promise. The new rows are counted only once they are whole.
        unsafe {
            let from = self.living_row(slot);
            let archetype = from.chunk.archetype();
            let mut chunk = archetype.last.get();
            if !chunk.has_room() {
                chunk = self.open_chunk(archetype.signature::<S>())?;
            }
            let (first, count) = (
                chunk.row(chunk.len()),
                count.min(archetype.capacity() - chunk.len()),
            );
            let filling = Filling { store: self, chunk };
            let store = &mut *filling.store;
            for id in archetype.ids::<S>() {
                chunk.column(id).stamp(store.version);
                if shape::<S>(id).kind.is(Kind::Row) {
                    copier::<S>(id).clone.unwrap_unchecked()(from, first, id, count);
                }
            }
            store.slots.allocate_rows(chunk, first.index + count);
            chunk.stamp_order(store.version);
            if from.chunk.is_masked() {
                Self::copy_enabled_bits(from, chunk, first.index..first.index + count);
            }
            Ok((first, count))
        }
    }
}
