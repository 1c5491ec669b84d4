//! Terms for the components that have one value for a whole chunk.

use core::any::TypeId;
use core::cell::Cell;
use core::marker::PhantomData;
use core::ptr::NonNull;

use super::data::enabled_term;
use super::filter::stateless;
use super::{Access, Context, InSchema, Or, QueryData, QueryFilter, Term};
use crate::store::{ArchetypePtr, ChunkPtr, Column, Layout, Page};
use crate::{ChunkWide, Component, Has, Shared, Version};

/// Fetches a [chunk component](ChunkWide) for writing: per chunk as `&mut T`, and per entity as a
/// `&Cell<T>`, since the entities of a chunk all get the same one.
///
/// ```
/// # use ecs_nostd::{ChunkMut, Component, Error, OrderChanged, PerChunk, StoredQuery, schema, storage};
/// #[derive(Component)]
/// struct Deadline(u32);
/// #[derive(Component, Clone, Copy, Default)]
/// #[component(per_chunk)]
/// struct Earliest(u32);
///
/// # schema! { Timers: Deadline, Earliest }
/// # storage! { static STORE: Timers, chunks = 1, entities = 8 }
/// # let mut world = STORE.take()?;
/// let timers = [30, 10, 20].map(|at| (Deadline(at), PerChunk::<Earliest>::new()));
/// let timer = world.spawn_batch(timers)?.next().unwrap();
/// assert_eq!(world.get::<Earliest>(timer)?.0, 0);
///
/// let mut renew = StoredQuery::<(&Deadline, ChunkMut<Earliest>), OrderChanged>::new();
/// for mut chunk in renew.run(&mut world).chunks() {
///     let (_, (deadlines, earliest)) = chunk.columns();
///     earliest.0 = deadlines.iter().fold(u32::MAX, |least, at| least.min(at.0));
/// }
/// assert_eq!(world.get::<Earliest>(timer)?.0, 10);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct ChunkMut<T>(PhantomData<T>);

enabled_term!(
    ChunkMut<T>,
    [Component<Layout = ChunkWide> + Copy + Default],
    Access::values(S::ID, true)
);

// SAFETY: it has the chunk's value alone. Items share it as a cell, which cannot leave the thread,
// and are never lent beside the chunk's columns.
unsafe impl<T: Component<Layout = ChunkWide> + Copy + Default> QueryData for ChunkMut<T> {
    type Item<'a> = &'a Cell<T>;
    type Columns<'a> = &'a mut T;
    const NEEDS_WHOLE_CHUNKS: bool = true;

    #[inline(always)]
    unsafe fn stamp(column: Column, version: Version) {
        // SAFETY: the caller has write access.
        unsafe { column.stamp(version) }
    }

    #[inline(always)]
    unsafe fn version(column: Column, component: TypeId) -> Option<Version> {
        // SAFETY: the caller has read access.
        unsafe { <&T>::version(column, component) }
    }

    #[inline(always)]
    unsafe fn item<'a>(column: Column, _: usize) -> Self::Item<'a> {
        // SAFETY: the caller's promise, and a cell has the layout of its value.
        unsafe { column.values::<T>().cast().as_ref() }
    }

    #[inline(always)]
    unsafe fn columns<'a>(column: Column, start: usize, len: usize) -> Self::Columns<'a> {
        // SAFETY: the caller's promise.
        unsafe { ChunkWide::slice_mut(column, start, len) }
    }
}

/// Passes the entities whose [shared](Shared) `T` equals the value given to
/// [`Query::sharing`](crate::Query::sharing). Without one, any value passes.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Sharing<T: 'static>(PhantomData<&'static T>);

// SAFETY: it has no state.
unsafe impl<T: Component<Layout = Shared> + Copy + PartialEq> Term for Sharing<T> {
    /// With the value, which outlives the query.
    type Ids = (u8, Option<NonNull<T>>);
    stateless!();

    #[inline(always)]
    unsafe fn candidates((id, _): Self::Ids, page: Page) -> u32 {
        // SAFETY: the id is of the store's schema.
        unsafe { page.with(id) }
    }

    #[inline(always)]
    unsafe fn matches((id, wanted): Self::Ids, archetype: ArchetypePtr) -> bool {
        // SAFETY: the id is that of `T` in the store's schema, and no query writes a shared value.
        unsafe {
            archetype
                .first_chunk()
                .try_column(id)
                .is_some_and(|column| {
                    wanted.is_none_or(|wanted| {
                        <Shared as Layout<T>>::get(column, 0) == wanted.as_ref()
                    })
                })
        }
    }
}

impl<T: Component<Layout = Shared> + Copy + PartialEq> QueryFilter for Sharing<T> {}

// SAFETY: `Has` vouches for the id, and the value is read as `&T` would.
unsafe impl<S: Has<T>, T: Component<Layout = Shared> + Copy + PartialEq> InSchema<S>
    for Sharing<T>
{
    const IDS: Self::Ids = (S::ID, None);
    const ACCESS: Access = Access::filters(S::ID, true, false).watching();
}

/// A filter with a `Sharing<T>` in it, at the place `At`, which the compiler infers.
#[diagnostic::on_unimplemented(
    message = "the filter `{Self}` has no `Sharing<{T}>`",
    note = "add `Sharing<{T}>` to the query's filter"
)]
pub trait HasSharing<T, At>: Term {
    /// Where that keeps its value.
    fn value(ids: &mut Self::Ids) -> &mut Option<NonNull<T>>;
}

/// The place `At` within element `N` of a tuple.
pub struct Within<const N: usize, At>(PhantomData<At>);

impl<T: Component<Layout = Shared> + Copy + PartialEq> HasSharing<T, ()> for Sharing<T> {
    #[inline(always)]
    fn value(ids: &mut Self::Ids) -> &mut Option<NonNull<T>> {
        &mut ids.1
    }
}

#[diagnostic::do_not_recommend]
impl<T, At, Branches: HasSharing<T, At>> HasSharing<T, At> for Or<Branches>
where
    Self: Term<Ids = Branches::Ids>,
{
    #[inline(always)]
    fn value(ids: &mut Self::Ids) -> &mut Option<NonNull<T>> {
        Branches::value(ids)
    }
}

macro_rules! tuple_sharing {
    (@ [$($all:ident)*] $part:ident $index:tt) => {
        #[diagnostic::do_not_recommend]
        impl<T, At, $($all: Term),*> HasSharing<T, Within<$index, At>> for ($($all,)*)
        where
            $part: HasSharing<T, At>,
        {
            #[inline(always)]
            fn value(ids: &mut Self::Ids) -> &mut Option<NonNull<T>> {
                $part::value(&mut ids.$index)
            }
        }
    };
    (@ $all:tt; $($part:ident $index:tt)*) => {
        $(tuple_sharing!(@ $all $part $index);)*
    };
    ($($part:ident $index:tt)*) => {
        tuple_sharing!(@ [$($part)*]; $($part $index)*);
    };
}

crate::for_tuples!(tuple_sharing);
