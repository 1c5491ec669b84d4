//! Handles to chunks, and columns that no borrow guards.

use core::marker::PhantomData;
use core::ptr::NonNull;

use super::{
    ChunkPtr, Column, Layout, Locator, Slice, SliceMut, SlotTable, Store, Whole, Writable,
};
use crate::{Component, Entity, Error, Has, Schema};

/// A handle to a chunk, which borrows nothing: see [`Query::copy_chunks`](crate::Query::copy_chunks).
///
/// It holds until the next structural change. After that it is refused, unless some chunk starts
/// with the same entity as its own did: then it names that one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct ChunkId(Entity);

impl ChunkId {
    /// A handle that no world accepts, to fill a buffer with.
    pub const PLACEHOLDER: Self = Self(Entity::PLACEHOLDER);

    /// # Safety
    ///
    /// The chunk is in use in the store of `slots`.
    #[inline]
    pub(crate) unsafe fn of(chunk: ChunkPtr, slots: SlotTable) -> Self {
        // SAFETY: no chunk is empty.
        Self(unsafe { slots.entity(chunk.slots().get(0)) })
    }

    /// # Safety
    ///
    /// That of [`Locator::locate`].
    #[inline]
    pub(crate) unsafe fn locate(self, locator: Locator) -> Result<ChunkPtr, Error> {
        // SAFETY: the caller's promise.
        match unsafe { locator.locate(self.0) } {
            Ok(row) if row.index == 0 => Ok(row.chunk),
            _ => Err(Error::NoSuchChunk),
        }
    }
}

/// The values of `T` in one chunk, with no borrow of the world: for DMA, for foreign code, and for
/// aliasing that no query allows. See [`World::raw_column`](crate::World::raw_column).
///
/// To use the values is sound only while all of this holds:
///
/// - The world lives, and has had no spawn, despawn, insert, remove, instantiation or `clear`.
/// - Nothing else, the world and its queries included, writes a value that is read through this,
///   or reads or borrows one that is written through it.
/// - What is written is a valid `T`.
/// - Another thread uses them only if `T` is `Send`, and `Sync` too if it shares them.
pub struct RawColumn<T> {
    column: Column,
    len: usize,
    values: PhantomData<*mut T>,
}

impl<T: Component> RawColumn<T> {
    /// The number of rows. It is never 0.
    #[inline]
    #[expect(clippy::len_without_is_empty, reason = "no chunk is empty")]
    pub fn len(&self) -> usize {
        self.len
    }

    /// The values of all rows, enabled or not.
    ///
    /// # Safety
    ///
    /// The [rules of the type](Self) hold for `'a`.
    #[inline]
    pub unsafe fn slice<'a>(&self) -> Slice<'a, T> {
        // SAFETY: the caller's promise.
        unsafe { T::Layout::slice(self.column, 0, self.len) }
    }

    /// The values of all rows, for writing.
    ///
    /// # Safety
    ///
    /// The [rules of the type](Self) hold for `'a`.
    #[inline]
    pub unsafe fn slice_mut<'a>(&self) -> SliceMut<'a, T> {
        // SAFETY: the caller's promise.
        unsafe { T::Layout::slice_mut(self.column, 0, self.len) }
    }
}

impl<T: Component<Layout = Whole>> RawColumn<T> {
    /// The address of the first value. The others follow it without gaps.
    #[inline]
    pub fn as_ptr(&self) -> NonNull<T> {
        self.column.values()
    }
}

crate::opaque_format!([T] RawColumn<T>, "RawColumn");

impl<S: Schema> Store<S> {
    #[inline]
    pub fn raw_column<T: Component>(&mut self, id: ChunkId) -> Result<RawColumn<T>, Error>
    where
        S: Has<T>,
    {
        const { Writable::<T>::PROOF };
        // SAFETY: the locator is new, the id is of the schema, and `&mut self` excludes all others.
        unsafe {
            let chunk = id.locate(self.locator())?;
            let column = chunk
                .try_column(S::ID)
                .ok_or(Error::MissingComponent(T::NAME))?;
            column.stamp(self.version);
            Ok(RawColumn {
                column,
                len: chunk.len(),
                values: PhantomData,
            })
        }
    }
}
