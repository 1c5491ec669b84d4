//! The typed functions in a schema's tables, and cloning and remapping a row through them.

use core::alloc;
use core::marker::PhantomData;
use core::mem::needs_drop;
use core::ptr::NonNull;

use super::geometry::POINTER_BYTES;
use super::rows::{INLINE_WORDS, each_enabled_column};
use super::spawn::Filling;
use super::{EdgePool, Id, Reading, Row, RowMut, SharedPool, SlotTable, Store};
use crate::entity::Entity;
use crate::error::{Error, fail_build};
use crate::schema::probe::Handles;
use crate::schema::{
    CHUNK_ALIGN, CloneRows, Column, Component, ComponentInfo, Copier, Kind, Layout, Relation,
    Remap, RowAddress, Schema, Signature, Uses,
};
use crate::target::keep_rolled;

/// The column `id` in the chunk of a row, for a function that is called with the ids of that chunk's store.
#[inline(always)]
pub(super) fn column(row: RowAddress, id: u8) -> Column {
    Row::at(row).chunk.column(Id::erased(id))
}

/// Moves the `T` of one row into another.
///
/// # Safety
///
/// Both chunks have `T` under `id`. `from` holds a value, which it gives up, and `to` holds none.
unsafe fn relocate<T: Component>(from: RowAddress, to: RowAddress, id: u8) {
    // SAFETY: both columns are of `T`, and only the first row holds a value.
    unsafe { T::Layout::relocate(column(from, id), from.index, column(to, id), to.index) }
}

/// Drops the `T` of `count` rows.
///
/// # Safety
///
/// The chunk has `T` under `id`. The rows hold values, which are not used again.
unsafe fn drop_rows<T>(first: RowAddress, id: u8, count: usize) {
    // SAFETY: what needs a drop is not `Copy`, so it is stored whole, as an array of `T`.
    unsafe {
        NonNull::slice_from_raw_parts(column(first, id).at::<T>(first.index), count).drop_in_place()
    }
}

/// Writes clones of one value to `count` rows, from `to` on.
///
/// # Safety
///
/// Both chunks have `T` under `id`. `from` holds a value that nothing writes, and those rows exist
/// and hold none.
unsafe fn clone_rows<T: Component + Clone>(from: RowAddress, to: RowAddress, id: u8, count: usize) {
    // SAFETY: both columns are of `T`, and the row that is read is none of those that are written.
    unsafe {
        let (value, column) = (T::Layout::get(column(from, id), from.index), column(to, id));
        for row in to.index..to.index + count {
            keep_rolled();
            T::Layout::write(column, row, T::clone(&value));
        }
    }
}

/// What a function that maps handles may read while a value is borrowed mutably.
#[derive(Clone, Copy)]
pub(crate) struct Surroundings<'s> {
    pub slots: SlotTable<'s>,
    pub edges: Option<&'s EdgePool<Reading>>,
}

impl<'s> Surroundings<'s> {
    #[inline(always)]
    pub fn of<S: Schema>(store: &'s Store<S>) -> Self {
        Self {
            slots: store.slots.table(),
            edges: store.edges(),
        }
    }
}

pub(super) type Map<'m> = &'m mut dyn FnMut(Surroundings<'_>, Entity) -> Entity;

/// Where the value of a member lies.
pub(super) enum Held<'h> {
    Row(RowAddress),
    Edge(*mut u8),
    /// Under a `key`. If the value changes, that is replaced, as by [`SharedPool::key_of`].
    Shared {
        pool: &'h SharedPool,
        key: &'h mut u32,
        taken: &'h mut u32,
    },
}

impl Held<'_> {
    /// Replaces each handle in the value.
    ///
    /// # Safety
    ///
    /// A value of the member `id` is held there, and nothing else borrows it.
    pub unsafe fn remap<S: Schema>(
        mut self,
        id: Id<S>,
        around: Surroundings<'_>,
        map: Map<'_>,
    ) -> Result<(), Error> {
        let held = NonNull::from_mut(&mut self).cast();
        // SAFETY: the function is the member's own, and is given a `Held`.
        id.copier().remap.map_or(Ok(()), |remap| unsafe {
            remap(held, id.get(), &mut |entity| map(around, entity))
        })
    }
}

/// The [`Remap`] of a component, which [`Held::remap`] calls.
const fn remap_component<T: Component>() -> Remap {
    // SAFETY: a `T` is held there under `id`, which nothing else borrows. A shared `T` is `Copy`.
    |held, id, map| unsafe {
        match held.cast::<Held<'_>>().as_mut() {
            &mut Held::Row(row) if T::Layout::KIND.is(Kind::Row) => {
                T::map_handles(&mut T::Layout::get_mut(column(row, id), row.index), map);
            }
            Held::Shared { pool, key, taken } if T::Layout::KIND.is(Kind::Shared) => {
                let (mut value, mut has_changed) = (pool.value(**key).cast::<T>().read(), false);
                T::map_handles(&mut value, &mut |old| {
                    let new = map(old);
                    has_changed |= new != old;
                    new
                });
                if has_changed {
                    **key = pool.key_of(id, &value, taken)?;
                }
            }
            _ => {}
        }
        Ok(())
    }
}

/// The [`Remap`] of a relation, which [`Held::remap`] calls.
const fn remap_relation<R: Relation>() -> Remap {
    // SAFETY: an `R` is held there, which nothing else borrows.
    |held, _, map| unsafe {
        if let Held::Edge(data) = *held.cast::<Held<'_>>().as_ref() {
            R::map_handles(&mut *data.cast(), map);
        }
        Ok(())
    }
}

impl Copier {
    const fn new(clone: Option<CloneRows>, handles: Handles, remap: Remap) -> Self {
        let (clone, remap) = match handles {
            Handles::None => (clone, None),
            Handles::Mapped => (clone, Some(remap)),
            Handles::Hidden => (None, Some(remap)),
        };
        Self { clone, remap }
    }
}

impl ComponentInfo {
    /// The entry for `T`. Fails the build if no chunk could hold a `T`.
    #[track_caller]
    pub const fn of<T: Component>(cloner: Cloner<T>, handles: Handles) -> Self {
        let mut info = Self::bare(T::NAME, T::Layout::KIND, alloc::Layout::new::<T>());
        let (mut row_bytes, mut columns, mut align) = (0, 0, 1);
        let mut rest = T::Layout::COLUMNS;
        while let [column, others @ ..] = rest {
            if column.size() != 0 {
                row_bytes += column.size();
                columns += 1;
                if column.align() > align {
                    align = column.align();
                }
            }
            rest = others;
        }
        let (chunk_bytes, chunk_align) = match T::Layout::KIND {
            Kind::Shared => (POINTER_BYTES, 1),
            Kind::PerChunk => (size_of::<T>(), align_of::<T>()),
            _ => (0, 1),
        };
        if align > CHUNK_ALIGN {
            fail_build(&["`", T::NAME, "` is aligned to more than a chunk's 64 bytes"]);
        }
        if row_bytes + chunk_bytes > u16::MAX as usize {
            fail_build(&[
                "`",
                T::NAME,
                "` is larger than the largest chunk, of 64 KiB",
            ]);
        }

        if columns > 1 || row_bytes > 2 && row_bytes % 4 != 0 || row_bytes > 4 * INLINE_WORDS {
            info.shape.relocate = Some(relocate::<T>);
        }
        if needs_drop::<T>() {
            info.shape.drop = Some(drop_rows::<T>);
        }
        info.shape.row_bytes = row_bytes as u16;
        info.shape.columns = columns;
        info.shape.pad = align as u8 - 1;
        info.shape.enableable = T::ENABLEABLE;
        info.placement.chunk_bytes = chunk_bytes as u16;
        info.placement.chunk_pad = chunk_align as u8 - 1;
        info.placement.set_up = T::Layout::SET_UP;
        if cloner.0.is_some() {
            let handles = if T::Layout::KIND.is(Kind::PerChunk) {
                Handles::None
            } else {
                handles
            };
            info.copier = Copier::new(cloner.0, handles, remap_component::<T>());
        }
        info.with_index::<T>()
    }

    /// The entry for the relation `R`.
    #[track_caller]
    pub const fn relation<R: Relation>(handles: Handles) -> Self {
        let mut info = Self::bare(R::NAME, Kind::Relation, alloc::Layout::new::<R>());
        info.copier = Copier::new(Some(|_, _, _, _| ()), handles, remap_relation::<R>());
        info
    }
}

/// How a `T` is cloned, if it is. `Cloner::<T>::FOUND` is the inherent constant where `T` is known
/// to be `Clone`, and else that of [`NoClone`].
pub struct Cloner<T>(Option<CloneRows>, PhantomData<fn(T) -> T>);

impl<T: Component + Clone> Cloner<T> {
    /// By `Clone`.
    pub const FOUND: Self = Self(Some(clone_rows::<T>), PhantomData);
}

/// See [`Cloner`].
pub trait NoClone {
    /// Not at all.
    const FOUND: Self;
}

impl<T> NoClone for Cloner<T> {
    const FOUND: Self = Self(None, PhantomData);
}

impl<'s, S: Schema> RowMut<'s, S> {
    /// Spawns as many of `count` clones as fit one chunk, with the same bits except that they are no
    /// prefabs. Returns the first, and their number. If `Clone` panics, or a component has
    /// none, the values made so far leak.
    pub fn spawn_clones(self, count: usize) -> Result<(Row<'s, S>, usize), Error> {
        let Self {
            store, row: from, ..
        } = self;
        let (archetype, count) = (from.chunk.archetype(), count.max(1));
        let mut chunk = archetype.last_chunk();
        // SAFETY: the signature is one in use, and there are slots for the new rows. Those are counted
        // only once they are whole, and `Filling` frees a chunk that gets none.
        unsafe {
            if archetype.spare_rows() == 0 {
                chunk = store.open_chunk(archetype.signature())?;
            }
            let (first, count) = (
                chunk.any_row(chunk.len()),
                count.min(archetype.spare_rows()),
            );
            let filling = Filling { store, chunk };
            let store = &mut *filling.store;
            store.slots.require(count)?;
            for id in archetype.ids() {
                chunk.column(id).stamp(store.version);
                if id.shape().kind.is(Kind::Row) {
                    let clone = id
                        .copier()
                        .clone
                        .ok_or_else(|| Error::NotClone(id.name()))?;
                    clone(from.address(), first.address(), id.get(), count);
                }
            }
            store.slots.allocate_rows(chunk.cast(), first.index + count);
            chunk.stamp_order(store.version);
            if from.chunk.is_masked() {
                each_enabled_column(archetype, from.chunk, chunk, |source, target| {
                    if !source.word(from.index).is_set() {
                        for row in first.index..first.index + count {
                            keep_rolled();
                            target.word(row).set(chunk, false);
                        }
                    }
                });
            }
            Ok((first, count))
        }
    }

    /// The row's signature with the handles in its shared values mapped. `each` is called after each
    /// value that has any. The keys hold until the pool is next used.
    pub fn remap_shared(
        &mut self,
        map: Map<'_>,
        each: &mut dyn FnMut(),
    ) -> Result<S::Signature, Error> {
        let (archetype, around) = (self.row.chunk.archetype(), Surroundings::of(self.store));
        let (mut signature, taken) = (archetype.signature(), &mut 0);
        for id in archetype
            .ids()
            .filter(|id| id.shape().kind.is(Kind::Shared) && id.copier().remap.is_some())
        {
            let key = id
                .placement()
                .and_then(|placement| signature.words_mut().get_mut(placement.at));
            if let Some((pool, key)) = self.store.shared_pool().zip(key) {
                // SAFETY: the word of a shared component has the key of its value, which is only read.
                unsafe { Held::Shared { pool, key, taken }.remap(id, around, map) }?;
                each();
            }
        }
        Ok(signature)
    }

    /// Replaces each handle in the row's values. If one is in a shared value, that moves the row.
    pub fn remap(mut self, map: Map<'_>) -> Result<(), Error> {
        let (row, archetype) = (self.row, self.row.chunk.archetype());
        for id in archetype.ids() {
            // SAFETY: the row has that component, and the store is borrowed mutably.
            unsafe { Held::Row(row.address()).remap(id, Surroundings::of(self.store), map) }?;
        }
        if Uses::<S>::SHARED_HANDLES {
            let wanted = self.remap_shared(map, &mut || ())?;
            if !wanted.same(&archetype.signature()) {
                // SAFETY: the signature has the row's ids, with keys that the pool has just given out.
                unsafe { self.store.migrate(row, wanted) }?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use crate::raw::fixture::{Label, store};
    use crate::{Error, Pool};

    #[test]
    fn clones_that_nobody_has_planned_are_refused() {
        let (mut store, entities) = store(8, 127);
        let refusal = store.row_mut(entities[0]).unwrap().spawn_clones(2).err();
        assert!(matches!(
            refusal,
            Some(Error::Full {
                pool: Pool::Entities,
                ..
            })
        ));
        store.clear();
        let label = store.spawn(Label("one".into())).ok().unwrap();
        assert_eq!(
            store.row_mut(label).unwrap().spawn_clones(1).err(),
            Some(Error::NotClone("Label"))
        );
        assert_eq!(
            store.locate(label).unwrap().get::<Label>().unwrap().0,
            "one"
        );
        assert_eq!((store.len(), store.check()), (1, Ok(())));
    }
}
