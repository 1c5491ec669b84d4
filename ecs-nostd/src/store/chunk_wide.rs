//! The layouts of components that have one value for a whole chunk.

use core::alloc;
use core::marker::PhantomData;
use core::ptr::NonNull;

use super::{ChunkPtr, Column, Layout, Store};
use crate::Schema;
use crate::schema::{Hook, Kind, Signature};

/// The layout of `#[component(shared)]`: a value is stored once, however many entities have it,
/// and all entities of a chunk have the same. A query gives `&T` per entity and per chunk.
///
/// It cannot be borrowed mutably: `insert` gives an entity another value, and moves it. Each
/// combination of values is an archetype of its own, so each takes at least a chunk.
///
/// A spawn or an insert compares its value with each one in use. If `==` gives different answers
/// for the same values, the world stays sound, but a [`Bulk`](crate::Bulk) change may fail halfway.
///
/// ```
/// # use ecs_nostd::{Component, Error, Sharing, schema, storage};
/// #[derive(Component, Clone, Copy, PartialEq, Debug)]
/// #[component(shared)]
/// struct Palette([u16; 16]);
/// #[derive(Component)]
/// struct Tile(u8);
///
/// # schema! { Map: Palette, Tile }
/// # storage! { static STORE: Map, chunks = 3, chunk_bytes = 1024, entities = 200 }
/// # let mut world = STORE.take()?;
/// let (day, night) = (Palette([0xffff; 16]), Palette([0x0010; 16]));
/// world.spawn_batch_sharing(day, (0..100).map(Tile))?;
/// let cave = world.spawn((Tile(7), day))?;
/// world.insert(cave, night)?;
///
/// for mut chunk in world.view::<(&Palette, &Tile)>().chunks() {
///     let (_, (palette, tiles)) = chunk.columns();
///     assert_eq!(tiles.len(), if *palette == day { 100 } else { 1 });
/// }
/// assert_eq!(world.view_filtered::<&Tile, Sharing<Palette>>().sharing(&night).single()?.0, 7);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Shared;

/// The layout of `#[component(per_chunk)]`: each chunk has one value, which starts as the default.
///
/// [`PerChunk`] puts it on an entity, `&T` reads it and [`ChunkMut`](crate::ChunkMut) writes it.
/// The value stays with the chunk while rows come and go, so it suits a cache that is renewed
/// where [`OrderChanged`](crate::OrderChanged) passes. The default is made once, with the world.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct ChunkWide;

/// Stands for the chunk component `T` in a bundle. It has no value, since that is the chunk's.
pub struct PerChunk<T>(PhantomData<fn() -> T>);

impl<T> PerChunk<T> {
    /// The marker.
    pub const fn new() -> Self {
        Self(PhantomData)
    }
}

impl<T> Default for PerChunk<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> Clone for PerChunk<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for PerChunk<T> {}

crate::opaque_format!([T] PerChunk<T>, "PerChunk");

/// Where the chunk keeps the address of a shared value. Only words are aligned there.
#[derive(Clone, Copy)]
#[repr(C, packed(4))]
struct Address(NonNull<u8>);

impl Column {
    /// # Safety
    ///
    /// The column is live, and of a shared component.
    #[inline(always)]
    pub(super) unsafe fn shared_value(self) -> NonNull<u8> {
        // SAFETY: the caller's promise.
        unsafe { self.values::<Address>().read() }.0
    }
}

/// The items of a [`Layout`] that gives every row the one value at `$value`.
macro_rules! one_value {
    (|$column:ident| $value:expr) => {
        type Ref<'a> = &'a T;
        type Mut<'a> = &'a mut T;
        type Slice<'a> = &'a T;
        type SliceMut<'a> = &'a mut T;

        const COLUMNS: &'static [alloc::Layout] = &[];

        #[inline(always)]
        unsafe fn read(column: Column, row: usize) -> T {
            // SAFETY: the caller's promise.
            *unsafe { <Self as Layout<T>>::get(column, row) }
        }

        #[inline(always)]
        unsafe fn write(_: Column, _: usize, _: T) {}

        #[inline(always)]
        unsafe fn relocate(_: Column, _: usize, _: Column, _: usize) {}

        #[inline(always)]
        unsafe fn get<'a>($column: Column, _: usize) -> &'a T {
            // SAFETY: a chunk gets its value when it joins an archetype, and the caller may share it.
            unsafe { $value.as_ref() }
        }

        #[inline(always)]
        unsafe fn get_mut<'a>($column: Column, _: usize) -> &'a mut T {
            // SAFETY: as in `get`, and the caller has the value alone.
            unsafe { $value.as_mut() }
        }

        #[inline(always)]
        unsafe fn slice<'a>(column: Column, start: usize, _: usize) -> &'a T {
            // SAFETY: the caller's promise.
            unsafe { Self::get(column, start) }
        }

        #[inline(always)]
        unsafe fn slice_mut<'a>(column: Column, start: usize, _: usize) -> &'a mut T {
            // SAFETY: the caller's promise.
            unsafe { Self::get_mut(column, start) }
        }
    };
}

// SAFETY: there are no columns, the chunk has the value's address, and `T` is `Copy`.
unsafe impl<T: Copy + PartialEq + 'static> Layout<T> for Shared {
    const KIND: Kind = Kind::Shared;
    one_value!(|column| column.shared_value().cast::<T>());

    #[inline(always)]
    fn equal(a: &T, b: &T) -> bool {
        a == b
    }
}

// SAFETY: there are no columns, the chunk has the value, `SET_UP` writes one, and `T` is `Copy`.
unsafe impl<T: Copy + Default + 'static> Layout<T> for ChunkWide {
    const KIND: Kind = Kind::PerChunk;
    // SAFETY: the store passes the place of the default.
    const SET_UP: Option<Hook> = Some(|at, _| unsafe { at.cast().write(T::default()) });
    one_value!(|column| column.values::<T>());
}

impl<S: Schema> Store<S> {
    /// Gives a chunk its shared values, and the defaults of its chunk components.
    ///
    /// # Safety
    ///
    /// The chunk has just joined the archetype of `signature`.
    #[inline]
    pub(super) unsafe fn fill_chunk_wide(&self, chunk: ChunkPtr, signature: &S::Signature) {
        for extra in S::EXTRAS.iter().filter(|extra| signature.has(extra.id)) {
            // SAFETY: the chunk has that component, with room for what its kind keeps there. A
            // signature has the key of each of its shared components.
            unsafe {
                let place = chunk.column(extra.id).start;
                match self.shared() {
                    Some(pool) if extra.kind.is(Kind::Shared) => {
                        let key = *signature.words().get_unchecked(extra.at);
                        place.cast().write(Address(pool.value(key)));
                    }
                    _ => place.copy_from_nonoverlapping(
                        self.header_value(extra),
                        extra.chunk_bytes.into(),
                    ),
                }
            }
        }
    }
}
