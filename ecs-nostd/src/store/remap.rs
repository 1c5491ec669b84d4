//! Pointing the handles in a copy of a tree at the copies.

use core::ptr::NonNull;

use super::edges::{End, Index};
use super::instantiate::copier;
use super::shared::SharedPool;
use super::tree::Tree;
use super::{ArchetypePtr, Layout, Row, Store, extra, shape};
use crate::schema::{Kind, Signature, Uses};
use crate::{Component, Entity, Error, Relation, Schema};

type Map<'m> = &'m mut dyn FnMut(Entity) -> Entity;

/// Where the value of a member lies.
pub(crate) enum Held<'h> {
    Row(Row),
    Edge(NonNull<u8>),
    /// Under a `key`. If it changes, that is replaced, as by [`SharedPool::key_of`].
    Shared {
        pool: &'h SharedPool,
        key: &'h mut u32,
        taken: &'h mut u32,
    },
}

/// [`remap_component`] or [`remap_relation`] for some member.
pub(crate) type Remap = unsafe fn(Held<'_>, id: u8, Map<'_>) -> Result<(), Error>;

/// # Safety
///
/// A `T` is held there under `id`, and nothing else borrows it.
pub(crate) unsafe fn remap_component<T: Component>(
    held: Held<'_>,
    id: u8,
    map: Map<'_>,
) -> Result<(), Error> {
    // SAFETY: the caller's promise. A shared `T` is `Copy`.
    unsafe {
        match held {
            Held::Row(row) if T::Layout::KIND.is(Kind::Row) => {
                T::map_handles(
                    &mut T::Layout::get_mut(row.chunk.column(id), row.index),
                    map,
                );
            }
            Held::Shared { pool, key, taken } if T::Layout::KIND.is(Kind::Shared) => {
                let (mut value, mut has_changed) = (pool.value(*key).cast::<T>().read(), false);
                let mut noting = |old| {
                    let new = map(old);
                    has_changed |= new != old;
                    new
                };
                T::map_handles(&mut value, &mut noting);
                if has_changed {
                    *key = pool.key_of(id, &value, taken)?;
                }
            }
            _ => {}
        }
    }
    Ok(())
}

/// # Safety
///
/// As for [`remap_component`].
pub(crate) unsafe fn remap_relation<R: Relation>(
    held: Held<'_>,
    _: u8,
    map: Map<'_>,
) -> Result<(), Error> {
    if let Held::Edge(data) = held {
        // SAFETY: the caller's promise.
        R::map_handles(unsafe { data.cast().as_mut() }, map);
    }
    Ok(())
}

impl<S: Schema> Store<S> {
    /// The signature of `archetype` with the handles in its shared values mapped. `each` is called after
    /// each value. The keys hold until the next call.
    ///
    /// # Safety
    ///
    /// The archetype is in use, and the caller has the store alone.
    unsafe fn remap_shared(
        &self,
        archetype: ArchetypePtr,
        map: Map<'_>,
        each: &mut dyn FnMut(),
    ) -> Result<S::Signature, Error> {
        // SAFETY: the caller's promise. The word of a shared component has the key of its value.
        unsafe {
            let (mut signature, taken) = (archetype.signature::<S>(), &mut 0);
            for id in archetype
                .ids::<S>()
                .filter(|&id| shape::<S>(id).kind.is(Kind::Shared))
            {
                let key = signature.words_mut().get_mut(extra::<S>(shape::<S>(id)).at);
                if let (Some(remap), Some(pool), Some(key)) =
                    (copier::<S>(id).remap, self.shared(), key)
                {
                    remap(Held::Shared { pool, key, taken }, id, map)?;
                    each();
                }
            }
            Ok(signature)
        }
    }

    /// How many shared values of an archetype refer to the tree, so that each copy needs its own.
    ///
    /// # Safety
    ///
    /// The archetype is in use, the tree is of this store, and the caller has that alone.
    pub(super) unsafe fn values_to_copy(&self, tree: Tree<'_>, archetype: ArchetypePtr) -> usize {
        let (refers, mut count) = (core::cell::Cell::new(false), 0);
        let mut look = |entity: Entity| {
            let is_member = self.locate(entity).is_ok()
                && tree.slots().any(|slot| slot == entity.index() as Index);
            refers.set(refers.get() | is_member);
            entity
        };
        // SAFETY: the caller's promise. No value changes, so it cannot fail.
        let _ = unsafe {
            self.remap_shared(archetype, &mut look, &mut || {
                count += usize::from(refers.take())
            })
        };
        count
    }

    /// The copy of an entity of a tree that is being copied, or any other handle itself.
    fn copy_of(&self, tree: Tree<'_>, root_copy: Index, entity: Entity) -> Entity {
        let copy = self.locate(entity).ok().and_then(|_| {
            self.entity_of_slot(tree.copy_of(entity.index() as Index, root_copy) as _)
        });
        copy.unwrap_or(entity)
    }

    /// # Safety
    ///
    /// The tree is of this store, and has just been copied. There is room for its shared values.
    pub(super) unsafe fn remap_copies(
        &mut self,
        tree: Tree<'_>,
        root_copy: Index,
    ) -> Result<(), Error> {
        for slot in tree.slots().map(|slot| tree.copy_of(slot, root_copy)) {
            let map = &mut |entity| self.copy_of(tree, root_copy, entity);
            // SAFETY: the caller's promise. The copy of a living entity lives, and each value is
            // given to the function of its own member.
            unsafe {
                let row = self.living_row(slot);
                let archetype = row.chunk.archetype();
                for id in archetype.ids::<S>() {
                    if let Some(remap) = copier::<S>(id).remap {
                        remap(Held::Row(row), id, map)?;
                    }
                }
                if let Some(pool) = self.edges().filter(|_| Uses::<S>::EDGE_HANDLES) {
                    for edge in pool.all_at(End::Source, slot) {
                        let id = pool[edge].relation();
                        if let Some(remap) = copier::<S>(id).remap {
                            remap(Held::Edge(pool.data(edge)), id, map)?;
                        }
                    }
                }
                if Uses::<S>::SHARED_HANDLES {
                    let wanted = self.remap_shared(archetype, map, &mut || ())?;
                    if !wanted.same(&archetype.signature::<S>()) {
                        self.migrate(row, wanted)?;
                    }
                }
            }
        }
        Ok(())
    }
}
