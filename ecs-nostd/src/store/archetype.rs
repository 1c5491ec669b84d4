//! An archetype: a set of components and shared values that is in use, with its chunks.
//!
//! A record is a head, then three arrays whose lengths follow from the schema:
//!
//! ```text
//! head | offset of each component's column, 0 if absent | an entry for each one present | signature
//! ```
//!
//! The offsets come first, so a query finds them without knowing the schema.

use core::alloc::Layout;
use core::cell::Cell;
use core::marker::PhantomData;
use core::ops::Deref;
use core::ptr::NonNull;
use core::slice;

use super::{ChunkPtr, Column, Page, Uses, keep_rolled};
use crate::Schema;
use crate::geometry::{ON_CORTEX_M, VERSION_BYTES, WIDE_INDICES};
use crate::schema::{Kind, Shape};

pub(super) type Link = Cell<Option<ArchetypePtr>>;

/// The part of an archetype's record that is the same for every schema.
pub struct ArchetypeHead {
    /// An archetype has at least one chunk, and all but the last are full.
    pub(super) first: Cell<ChunkPtr>,
    pub(super) last: Cell<ChunkPtr>,
    /// The next archetype in order of creation, or the next free record.
    pub(super) next: Link,
    pub(super) previous: Link,
    pub(super) next_in_bucket: Link,
    /// Its position in the index, if the pool has one: a page, and a bit in the words of that.
    pub(super) page: Cell<Option<Page>>,
    pub(super) bit: Cell<u8>,
    pub(super) capacity: u16,
    /// How far before its values a component has its bits.
    pub(super) bits_before: u16,
    pub(super) entity_bits: u16,
    pub(super) components: u16,
    pub(super) pad: u8,
    pub(super) wide: bool,
}

/// A component of an archetype, with all that moving a row needs to know of it.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub id: u8,
    /// The words to copy for one value, or [`Entry::RELOCATE`].
    pub words: u8,
}

impl Entry {
    /// The value is moved by its shape's function.
    pub const RELOCATE: u8 = u8::MAX;

    #[inline(always)]
    pub(super) const fn of<S: Schema>(id: u8, shape: &Shape) -> Self {
        let words = match shape.relocate {
            Some(_) if Uses::<S>::RELOCATE => Self::RELOCATE,
            _ => (shape.row_bytes / 4) as u8,
        };
        Self { id, words }
    }

    /// That of a member which can be in an archetype, if the schema is small enough to unroll.
    const fn unrolled<S: Schema>(id: u8) -> Option<Self> {
        if S::SHAPES.len() > UNROLLED || id as usize >= S::SHAPES.len() {
            return None;
        }
        let shape = &S::SHAPES[id as usize];
        if shape.kind.is(Kind::Row) || shape.kind.is_chunk_wide() {
            Some(Self::of::<S>(id, shape))
        } else {
            None
        }
    }
}

/// The most members of a schema whose loops over an archetype are unrolled.
const UNROLLED: usize = if ON_CORTEX_M { 8 } else { 12 };

/// The layout of a record.
pub(super) struct Record<S>(PhantomData<S>);

impl<S: Schema> Record<S> {
    const ENTRIES_AT: usize = size_of::<ArchetypeHead>() + 2 * S::SHAPES.len();
    pub(super) const SIGNATURE_AT: usize =
        (Self::ENTRIES_AT + size_of::<Entry>() * S::SHAPES.len()).next_multiple_of(4);
    pub const LAYOUT: Layout = {
        let size = Self::SIGNATURE_AT + size_of::<S::Signature>();
        match Layout::from_size_align(size, align_of::<ArchetypeHead>()) {
            Ok(layout) => layout.pad_to_align(),
            Err(_) => unreachable!(),
        }
    };
}

/// An archetype of a store. No such pointer outlives its store, and one that leaves the pool is
/// used only until the next archetype is created.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct ArchetypePtr(pub(super) NonNull<ArchetypeHead>);

impl Deref for ArchetypePtr {
    type Target = ArchetypeHead;

    #[inline(always)]
    fn deref(&self) -> &ArchetypeHead {
        // SAFETY: all heads are initialised with the store. One is overwritten only while its
        // record is free, when nothing borrows it.
        unsafe { self.0.as_ref() }
    }
}

impl ArchetypePtr {
    /// Stands in for the archetype of a chunk that has had none.
    pub(super) const DANGLING: Self = Self(NonNull::dangling());

    #[inline(always)]
    pub(super) fn address(self) -> usize {
        self.0.addr().get()
    }

    /// The next archetype in order of creation.
    #[inline(always)]
    pub(crate) fn next(self) -> Option<Self> {
        self.next.get()
    }

    #[inline(always)]
    pub(crate) fn first_chunk(self) -> ChunkPtr {
        self.first.get()
    }

    /// Its chunks, in the order of their rows.
    #[inline(always)]
    pub(crate) fn chunks(self) -> impl Iterator<Item = ChunkPtr> {
        core::iter::successors(Some(self.first_chunk()), |chunk| chunk.next())
    }

    /// Rows per chunk.
    #[inline(always)]
    pub(crate) fn capacity(self) -> usize {
        self.capacity.into()
    }

    #[inline(always)]
    pub(super) fn mask_bytes(self) -> usize {
        usize::from(self.bits_before) - VERSION_BYTES
    }

    #[inline(always)]
    pub(super) fn entity_bits(self) -> usize {
        self.entity_bits.into()
    }

    #[inline(always)]
    pub(super) fn pad(self) -> usize {
        self.pad.into()
    }

    #[inline(always)]
    pub(super) fn is_wide(self) -> bool {
        WIDE_INDICES && self.wide
    }

    /// # Safety
    ///
    /// `id` is of the store's schema.
    #[inline(always)]
    pub(super) unsafe fn offset_at(self, id: u8) -> NonNull<u16> {
        // SAFETY: an offset for each component of the schema follows the head.
        unsafe { self.0.add(1).cast::<u16>().add(id.into()) }
    }

    /// The offset of a component's column in a chunk, or 0.
    ///
    /// # Safety
    ///
    /// `id` is of the store's schema.
    #[inline(always)]
    pub(super) unsafe fn offset(self, id: u8) -> usize {
        // SAFETY: the caller's promise. Offsets are zeroed with the store.
        unsafe { self.offset_at(id).read().into() }
    }

    /// # Safety
    ///
    /// `id` is of the store's schema.
    #[inline(always)]
    pub(crate) unsafe fn has(self, id: u8) -> bool {
        // SAFETY: the caller's promise.
        unsafe { self.offset(id) != 0 }
    }

    /// The column of a component in the chunk that starts at `data`.
    ///
    /// # Safety
    ///
    /// That chunk is of this archetype, which has the component `id`.
    #[inline(always)]
    pub(super) unsafe fn column(self, data: NonNull<u8>, id: u8) -> Column {
        // SAFETY: the caller's promise.
        unsafe { self.column_at(data, self.offset(id)) }
    }

    /// The same by its offset.
    ///
    /// # Safety
    ///
    /// That chunk is of this archetype, and `offset` is that of one of its components.
    #[inline(always)]
    pub(super) unsafe fn column_at(self, data: NonNull<u8>, offset: usize) -> Column {
        // SAFETY: the offsets lie within a chunk.
        let start = unsafe { data.add(offset) };
        debug_assert!(start != data);
        Column {
            start,
            capacity: self.capacity(),
            pad: self.pad(),
            bits_before: self.bits_before.into(),
        }
    }

    /// # Safety
    ///
    /// `S` is the store's schema.
    #[inline(always)]
    pub(super) unsafe fn entries_at<S: Schema>(self) -> NonNull<Entry> {
        // SAFETY: the record has room for an entry for each component of the schema.
        unsafe { self.0.byte_add(Record::<S>::ENTRIES_AT).cast() }
    }

    /// Its components, by ascending id.
    ///
    /// # Safety
    ///
    /// `S` is the store's schema, and no archetype is drafted during `'a`.
    #[inline(always)]
    pub(super) unsafe fn entries<'a, S: Schema>(self) -> &'a [Entry] {
        // SAFETY: that many entries were written there.
        unsafe { slice::from_raw_parts(self.entries_at::<S>().as_ptr(), self.components.into()) }
    }

    /// Visits its [`entries`](Self::entries), of which `has` must say the same. A small schema has a
    /// test for each member instead of a loop, so that `visit` gets a constant.
    ///
    /// # Safety
    ///
    /// As for `entries`. `has` may rely on getting ids of the schema.
    #[inline(always)]
    pub(super) unsafe fn each_entry<S: Schema>(
        self,
        has: impl Fn(u8) -> bool,
        mut visit: impl FnMut(Entry),
    ) {
        if const { S::SHAPES.len() > UNROLLED } {
            // SAFETY: the caller's promise.
            for &entry in unsafe { self.entries::<S>() } {
                keep_rolled();
                visit(entry);
            }
        }
        macro_rules! unroll {
            ($($id:literal)*) => {
                const { assert!([$($id),*].len() >= UNROLLED) };
                $(if const { Entry::unrolled::<S>($id).is_some() }
                    && let Some(entry) = const { Entry::unrolled::<S>($id) }
                    && has($id)
                {
                    visit(entry);
                })*
            };
        }
        unroll!(0 1 2 3 4 5 6 7 8 9 10 11 );
    }

    /// The same for just the ids.
    ///
    /// # Safety
    ///
    /// As for [`entries`](Self::entries).
    #[inline(always)]
    pub(super) unsafe fn each_id<S: Schema>(self, mut visit: impl FnMut(u8)) {
        // SAFETY: the caller's promise.
        unsafe {
            self.each_entry::<S>(
                |id| self.has(id),
                #[inline(always)]
                |entry| visit(entry.id),
            )
        }
    }

    /// The ids of its components, ascending.
    ///
    /// # Safety
    ///
    /// As for [`entries`](Self::entries), while the iterator lives.
    #[inline(always)]
    pub(super) unsafe fn ids<S: Schema>(self) -> impl Iterator<Item = u8> {
        // SAFETY: the caller's promise.
        unsafe { self.entries::<S>() }.iter().map(|entry| {
            keep_rolled();
            entry.id
        })
    }

    /// # Safety
    ///
    /// `S` is the store's schema.
    #[inline(always)]
    pub(super) unsafe fn signature<S: Schema>(self) -> S::Signature {
        // SAFETY: it was written there.
        unsafe { self.0.byte_add(Record::<S>::SIGNATURE_AT).cast().read() }
    }
}
