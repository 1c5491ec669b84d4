//! Terms that fetch the values of components.

use core::any::TypeId;
use core::marker::PhantomData;

use super::{Access, Context, InSchema, QueryData, ReadOnly, Term};
use crate::store::{ArchetypePtr, ChunkPtr, Column, Layout, Page, bit};
use crate::{
    ByField, Component, Has, Mut, Ref, Refs, RefsMut, Schema, Slice, SliceMut, Slices, SlicesMut,
    Split, Version, View,
};

/// Fetches a by-field component as one reference per field, with no copy: `Fields<&T>` or
/// `Fields<&mut T>`.
///
/// ```
/// # use ecs_nostd::{Component, Error, Fields, schema, storage};
/// #[derive(Component, Clone, Copy)]
/// #[component(by_field)]
/// struct Trace { samples: [i16; 64], cursor: u8 }
///
/// # schema! { Scope: Trace }
/// # storage! { static STORE: Scope, chunks = 1, entities = 8 }
/// # let mut world = STORE.take()?;
/// let probe = world.spawn(Trace { samples: [0; 64], cursor: 0 })?;
/// world.query::<Fields<&mut Trace>>().for_each(|trace| {
///     trace.samples[usize::from(*trace.cursor)] = 7;
///     *trace.cursor += 1;
/// });
/// assert_eq!(world.get::<Trace>(probe)?.samples[0], 7);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Fields<R>(PhantomData<R>);

/// Fetches a component in order to overwrite it. Per entity it cannot be read.
///
/// ```
/// # use ecs_nostd::{Component, Error, HasComponent, WriteOnly, schema, storage};
/// #[derive(Component)]
/// struct Colour(u16);
/// #[derive(Component)]
/// struct Selected;
///
/// # schema! { Menu: Colour, Selected }
/// # storage! { static STORE: Menu, chunks = 2, entities = 8 }
/// # let mut world = STORE.take()?;
/// let (chosen, other) = (world.spawn((Colour(1), Selected))?, world.spawn(Colour(1))?);
/// for (colour, selected) in world.query::<(WriteOnly<Colour>, HasComponent<Selected>)>() {
///     colour.set(Colour(if selected { 0xffff } else { 0 }));
/// }
/// assert_eq!((world.get::<Colour>(chosen)?.0, world.get::<Colour>(other)?.0), (0xffff, 0));
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct WriteOnly<T>(PhantomData<T>);

/// The place of one entity's `T`, from [`WriteOnly`]. Unless it is set, the old value stays.
pub struct Output<'a, T: Component>(Mut<'a, T>);

impl<T: Component> Output<'_, T> {
    /// # Safety
    ///
    /// That of [`Layout`].
    #[inline(always)]
    unsafe fn new(column: Column, row: usize) -> Self {
        // SAFETY: the caller's promise.
        Self(unsafe { T::Layout::get_mut(column, row) })
    }

    /// Replaces the value.
    #[inline]
    pub fn set(mut self, value: T) {
        *self.0 = value;
    }
}

crate::opaque_format!([T: Component] Output<'_, T>, "Output");

/// Implements [`Term`] and [`InSchema`] for a term that needs `T` there and enabled.
macro_rules! enabled_term {
    ($term:ty, [$($bound:tt)*], $access:expr) => {
        // SAFETY: `matches` checks that the column exists.
        unsafe impl<T: $($bound)*> Term for $term {
            type Ids = u8;
            type State = Column;

            #[inline(always)]
            unsafe fn matches(id: u8, archetype: ArchetypePtr) -> bool {
                // SAFETY: the id is of the store's schema.
                unsafe { archetype.has(id) }
            }

            #[inline(always)]
            unsafe fn candidates(id: u8, page: Page) -> u32 {
                // SAFETY: the id is of the store's schema.
                unsafe { page.with(id) }
            }

            #[inline(always)]
            unsafe fn state(id: u8, chunk: ChunkPtr, _: Context) -> Column {
                // SAFETY: the chunk's archetype matches.
                unsafe { chunk.column(id) }.apart()
            }

            #[inline(always)]
            unsafe fn word(column: Column, row: usize, ignore_bits: bool) -> u32 {
                if !T::ENABLEABLE || ignore_bits {
                    return u32::MAX;
                }
                // SAFETY: an enableable component has bits.
                unsafe { column.bits().word(row) }.get()
            }
        }

        // SAFETY: `Has` vouches for the id, and the term borrows no other component.
        unsafe impl<S: Has<T>, T: $($bound)*> InSchema<S> for $term {
            const IDS: u8 = S::ID;
            const ACCESS: Access = $access;
        }
    };
}
pub(super) use enabled_term;

macro_rules! value_term {
    (
        $term:ty, [$($bound:tt)*], writes = $writes:literal,
        $item:ty = $get:path, $columns:ty = $slice:path
    ) => {
        enabled_term!($term, [$($bound)*], Access::rows::<S>(S::ID, $writes));

        // SAFETY: it lends the values of `T` in the rows asked for, mutably only if it says so.
        unsafe impl<T: $($bound)*> QueryData for $term {
            type Item<'a> = $item;
            type Columns<'a> = $columns;

            #[inline(always)]
            unsafe fn stamp(column: Column, version: Version) {
                if $writes {
                    // SAFETY: the caller has write access.
                    unsafe { column.stamp(version) }
                }
            }

            #[inline(always)]
            unsafe fn version(column: Column, component: TypeId) -> Option<Version> {
                // SAFETY: the caller has read access.
                (component == TypeId::of::<T>()).then(|| unsafe { column.version() })
            }

            #[inline(always)]
            unsafe fn item<'a>(column: Column, row: usize) -> Self::Item<'a> {
                // SAFETY: the caller's promise.
                unsafe { $get(column, row) }
            }

            #[inline(always)]
            unsafe fn item_from<'a>(column: Column, base: usize, offset: usize) -> Self::Item<'a> {
                // SAFETY: the caller's promise.
                unsafe {
                    let (column, row) = <T::Layout as Layout<T>>::rebase(column, base, offset);
                    $get(column, row)
                }
            }

            #[inline(always)]
            unsafe fn columns<'a>(column: Column, start: usize, len: usize) -> Self::Columns<'a> {
                // SAFETY: the caller's promise.
                unsafe { $slice(column, start, len) }
            }
        }
    };
}

/// # Safety
///
/// That of [`Layout`].
#[inline(always)]
unsafe fn row_fields<T: ByField, V: View>(column: Column, row: usize) -> T::Fields<V> {
    // SAFETY: the caller's promise.
    unsafe { T::fields(column, row, 1) }
}

value_term! {
    &T, [Component], writes = false,
    Ref<'a, T> = T::Layout::get, Slice<'a, T> = T::Layout::slice
}
value_term! {
    &mut T, [Component], writes = true,
    Mut<'a, T> = T::Layout::get_mut, SliceMut<'a, T> = T::Layout::slice_mut
}
value_term! {
    WriteOnly<T>, [Component], writes = true,
    Output<'a, T> = Output::new, SliceMut<'a, T> = T::Layout::slice_mut
}
value_term! {
    Fields<&T>, [Component<Layout = Split> + ByField], writes = false,
    T::Fields<Refs<'a>> = row_fields::<T, Refs<'a>>, T::Fields<Slices<'a>> = T::fields
}
value_term! {
    Fields<&mut T>, [Component<Layout = Split> + ByField], writes = true,
    T::Fields<RefsMut<'a>> = row_fields::<T, RefsMut<'a>>, T::Fields<SlicesMut<'a>> = T::fields
}

// SAFETY: it lends shared references and copies.
unsafe impl<T: Component> ReadOnly for &T {}
// SAFETY: it lends shared references.
unsafe impl<T: Component<Layout = Split> + ByField> ReadOnly for Fields<&T> {}

// SAFETY: it asks `D` for a state only where `D` matches.
unsafe impl<D: QueryData> Term for Option<D> {
    type Ids = D::Ids;
    type State = Option<D::State>;

    #[inline(always)]
    unsafe fn matches(_: D::Ids, _: ArchetypePtr) -> bool {
        true
    }

    #[inline(always)]
    unsafe fn state(ids: D::Ids, chunk: ChunkPtr, context: Context) -> Self::State {
        // SAFETY: the caller's promise, and the check.
        unsafe { D::matches(ids, chunk.archetype()).then(|| D::state(ids, chunk, context)) }
    }
}

// SAFETY: it borrows what `D` does, or nothing.
unsafe impl<D: QueryData> QueryData for Option<D> {
    type Item<'a> = Option<D::Item<'a>>;
    type Columns<'a> = Option<D::Columns<'a>>;
    const NEEDS_WHOLE_CHUNKS: bool = D::NEEDS_WHOLE_CHUNKS;
    const WRITES_BITS: bool = D::WRITES_BITS;

    #[inline(always)]
    unsafe fn stamp(state: Self::State, version: Version) {
        if let Some(state) = state {
            // SAFETY: the caller's promise.
            unsafe { D::stamp(state, version) }
        }
    }

    #[inline(always)]
    unsafe fn version(state: Self::State, component: TypeId) -> Option<Version> {
        // SAFETY: the caller's promise.
        unsafe { D::version(state?, component) }
    }

    #[inline(always)]
    unsafe fn item<'a>(state: Self::State, row: usize) -> Self::Item<'a> {
        let state = state?;
        // SAFETY: the caller's promise.
        unsafe { (D::word(state, row, false) & bit(row) != 0).then(|| D::item(state, row)) }
    }

    #[inline(always)]
    unsafe fn columns<'a>(state: Self::State, start: usize, len: usize) -> Self::Columns<'a> {
        // SAFETY: the caller's promise.
        Some(unsafe { D::columns(state?, start, len) })
    }
}

// SAFETY: `D` does not write.
unsafe impl<D: ReadOnly> ReadOnly for Option<D> {}

// SAFETY: these are the ids and the access of `D`.
unsafe impl<S: Schema, D: QueryData + InSchema<S>> InSchema<S> for Option<D> {
    const IDS: D::Ids = D::IDS;
    const ACCESS: Access = D::ACCESS.optional();
}
