//! Terms that read and write enabled bits during a visit.

use core::any::TypeId;
use core::marker::PhantomData;
use core::slice;

use super::{Access, Context, InSchema, QueryData, ReadOnly, Term};
use crate::geometry::WORD_BITS;
use crate::store::{ArchetypePtr, BitColumn, ChunkPtr, Column, Finally, Page, Row, used_bits};
use crate::{Enableable, Has, Version};

/// Fetches the enabled bit of `T`, from entities that have a `T` either way.
///
/// Per chunk it gives the words of the bits, in which those past the chunk's length are set.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Enabled<T>(PhantomData<T>);

/// Fetches the enabled bit of `T` for writing, from entities that have a `T` either way.
///
/// It can stand beside `&T` or `&mut T`, which narrow the query to the enabled ones.
///
/// ```
/// # use ecs_nostd::{Component, EnabledMut, Error, schema, storage};
/// #[derive(Component)]
/// #[component(enableable)]
/// struct Countdown(u8);
///
/// # schema! { Timers: Countdown }
/// # storage! { static STORE: Timers, chunks = 1, entities = 8 }
/// # let mut world = STORE.take()?;
/// let timer = world.spawn(Countdown(1))?;
/// world.query::<(&mut Countdown, EnabledMut<Countdown>)>().for_each(|(left, mut running)| {
///     left.0 -= 1;
///     running.set(left.0 != 0);
/// });
/// assert!(!world.is_enabled::<Countdown>(timer)?);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct EnabledMut<T>(PhantomData<T>);

macro_rules! bit_term {
    ($term:ident, writes = $writes:literal, $item:ty = $get:expr, $columns:ty = $all:expr) => {
        // SAFETY: `matches` checks that the column exists.
        unsafe impl<T: Enableable> Term for $term<T> {
            type Ids = u8;
            type State = (ChunkPtr, Column);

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
            unsafe fn state(id: u8, chunk: ChunkPtr, _: Context) -> Self::State {
                // SAFETY: the chunk's archetype matches.
                (chunk, unsafe { chunk.column(id) })
            }
        }

        // SAFETY: it lends the bits of `T`, mutably only if it says so.
        unsafe impl<T: Enableable> QueryData for $term<T> {
            type Item<'a> = $item;
            type Columns<'a> = $columns;
            const WRITES_BITS: bool = $writes;

            #[inline(always)]
            unsafe fn stamp((_, column): Self::State, version: Version) {
                if $writes {
                    // SAFETY: the caller has write access.
                    unsafe { column.stamp(version) }
                }
            }

            #[inline(always)]
            unsafe fn version((_, column): Self::State, component: TypeId) -> Option<Version> {
                // SAFETY: the caller has read access.
                unsafe { <&T>::version(column, component) }
            }

            #[inline(always)]
            unsafe fn item<'a>((chunk, column): Self::State, row: usize) -> Self::Item<'a> {
                // SAFETY: `T` has bits.
                let bits = unsafe { column.bits() };
                $get(BitMut {
                    row: chunk.row(row),
                    bits,
                    borrow: PhantomData,
                })
            }

            #[inline(always)]
            unsafe fn columns<'a>(
                (chunk, column): Self::State,
                start: usize,
                len: usize,
            ) -> Self::Columns<'a> {
                // SAFETY: `T` has bits.
                let bits = unsafe { column.bits().skip(start) };
                $all(BitsMut {
                    chunk,
                    bits,
                    len,
                    borrow: PhantomData,
                })
            }
        }

        // SAFETY: `Has` vouches for the id, and the term borrows only those bits.
        unsafe impl<S: Has<T>, T: Enableable> InSchema<S> for $term<T> {
            const IDS: u8 = S::ID;
            const ACCESS: Access = Access::bits(S::ID, $writes);
        }
    };
}

bit_term! {
    Enabled, writes = false,
    bool = BitMut::into_bool, &'a [u32] = BitsMut::into_words
}
bit_term! {
    EnabledMut, writes = true,
    BitMut<'a> = core::convert::identity, BitsMut<'a> = core::convert::identity
}

// SAFETY: it lends copies and shared references.
unsafe impl<T: Enableable> ReadOnly for Enabled<T> {}

/// One entity's enabled bit for one component. It shares a word with its neighbours', so it
/// cannot go to another thread.
pub struct BitMut<'a> {
    row: Row,
    bits: BitColumn,
    borrow: PhantomData<&'a mut bool>,
}

impl BitMut<'_> {
    /// Whether the component is enabled.
    #[inline]
    pub fn get(&self) -> bool {
        // SAFETY: the query has access to these bits, and lends no `&mut` to them beside items.
        unsafe { self.bits.get(self.row.index) }
    }

    /// Enables or disables the component. A visit that is under way goes on as it would have.
    #[inline]
    pub fn set(&mut self, enabled: bool) {
        // SAFETY: as in `get`, and only `EnabledMut`, which has write access, gives `self` out.
        unsafe { self.row.set_bit(self.bits, enabled) }
    }

    #[inline(always)]
    fn into_bool(self) -> bool {
        self.get()
    }
}

/// One chunk's enabled bits for one component: that of row `i` is bit `i % 32` of word `i / 32`.
pub struct BitsMut<'a> {
    chunk: ChunkPtr,
    bits: BitColumn,
    len: usize,
    borrow: PhantomData<&'a mut [u32]>,
}

impl<'a> BitsMut<'a> {
    /// The words. The bits past the chunk's length are set.
    #[inline]
    pub fn words(&self) -> &[u32] {
        Self { ..*self }.into_words()
    }

    #[inline(always)]
    fn into_words(self) -> &'a [u32] {
        // SAFETY: there is a word for every row, and the query has access to them for `'a`.
        unsafe { slice::from_raw_parts(self.bits.start().as_ptr(), self.len.div_ceil(WORD_BITS)) }
    }

    /// Lends the words to `write`, such as a kernel that yields a mask. What it does to the bits
    /// past the chunk's length is undone.
    #[inline]
    pub fn update<R>(&mut self, write: impl FnOnce(&mut [u32]) -> R) -> R {
        let Self {
            chunk, bits, len, ..
        } = *self;
        let _settle = Finally(|| {
            for row in (0..len).step_by(WORD_BITS) {
                // SAFETY: the row is in use, and the slice below is gone by now.
                let word = unsafe { bits.word(row) };
                word.set(word.get() | !used_bits(len - row));
                if word.get() != u32::MAX {
                    chunk.mark_masked();
                }
            }
        });
        // SAFETY: there is a word for every row, and `&mut self` has them alone.
        write(unsafe { slice::from_raw_parts_mut(bits.start().as_ptr(), len.div_ceil(WORD_BITS)) })
    }
}

crate::opaque_format!(['a] BitMut<'a>, "BitMut");
crate::opaque_format!(['a] BitsMut<'a>, "BitsMut");
