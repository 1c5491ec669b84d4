//! Archetypes: the sets of components and shared values in use, each with its chunks, and the pool
//! of them.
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

use super::{ChunkPtr, Column, Uses, extra, keep_rolled, shape};
use crate::geometry::{ChunkLayout, Demand, Geometry, VERSION_BYTES, WIDE_INDICES};
use crate::schema::{Kind, Shape, Signature};
use crate::{Error, Pool, Schema};

type Link = Cell<Option<ArchetypePtr>>;

/// The part of an archetype's record that is the same for every schema.
pub struct ArchetypeHead {
    /// An archetype has at least one chunk, and all but the last are full.
    pub(super) first: Cell<ChunkPtr>,
    pub(super) last: Cell<ChunkPtr>,
    /// The next archetype in order of creation, or the next free record.
    next: Link,
    pub(super) previous: Link,
    pub(super) next_in_bucket: Link,
    capacity: u16,
    /// How far before its values a component has its bits.
    bits_before: u16,
    entity_bits: u16,
    components: u16,
    pad: u8,
    wide: bool,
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
    const fn of<S: Schema>(id: u8, shape: &Shape) -> Self {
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
const UNROLLED: usize = 8;

/// The layout of a record.
pub(super) struct Record<S>(PhantomData<S>);

impl<S: Schema> Record<S> {
    const ENTRIES_AT: usize = size_of::<ArchetypeHead>() + 2 * S::SHAPES.len();
    const SIGNATURE_AT: usize =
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
pub struct ArchetypePtr(NonNull<ArchetypeHead>);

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
    unsafe fn offset_at(self, id: u8) -> NonNull<u16> {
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
        // SAFETY: `id` is of the schema, and the offsets lie within a chunk.
        let start = unsafe { data.add(self.offset(id)) };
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
    unsafe fn entries_at<S: Schema>(self) -> NonNull<Entry> {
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
                const { assert!([$($id),*].len() == UNROLLED) };
                $(if const { Entry::unrolled::<S>($id).is_some() }
                    && let Some(entry) = const { Entry::unrolled::<S>($id) }
                    && has($id)
                {
                    visit(entry);
                })*
            };
        }
        unroll!(0 1 2 3 4 5 6 7);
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

/// The pool of archetypes: a hash table by signature, and a list in order of creation, which is
/// the order in which queries visit them.
pub(super) struct Archetypes<S> {
    buckets: NonNull<Link>,
    /// Takes a hash down to the index of a bucket.
    shift: u32,
    pub first: Option<ArchetypePtr>,
    pub last: Option<ArchetypePtr>,
    pub first_free: Option<ArchetypePtr>,
    pub capacity: u32,
    pub geometry: Geometry,
    schema: PhantomData<fn(S) -> S>,
}

impl<S: Schema> Archetypes<S> {
    pub const BUCKET: Layout = Layout::new::<Link>();

    /// # Safety
    ///
    /// `records` and `buckets` point to zeroed room for `capacity` records and `1 << bucket_bits`
    /// buckets, which are the pool's for as long as it lives. `bucket_bits` is from 1 to 32.
    #[inline]
    pub unsafe fn new(
        records: NonNull<u8>,
        buckets: NonNull<u8>,
        capacity: u32,
        bucket_bits: u32,
        geometry: Geometry,
    ) -> Self {
        let mut first_free = None;
        for index in (0..capacity as usize).rev() {
            // SAFETY: the record is within the caller's room. With its two chunk pointers set, a
            // zeroed head is valid.
            unsafe {
                let head = records.add(index * Record::<S>::LAYOUT.size());
                let head = head.cast::<ArchetypeHead>().as_ptr();
                (&raw mut (*head).first).write(Cell::new(ChunkPtr::DANGLING));
                (&raw mut (*head).last).write(Cell::new(ChunkPtr::DANGLING));
                (*head).next.set(first_free);
                first_free = NonNull::new(head).map(ArchetypePtr);
            }
        }
        Self {
            buckets: buckets.cast(),
            shift: u32::BITS - bucket_bits,
            first: None,
            last: None,
            first_free,
            capacity,
            geometry,
            schema: PhantomData,
        }
    }

    #[inline(always)]
    fn bucket(&self, signature: &S::Signature) -> &Link {
        // SAFETY: `new` was given at least one bit.
        let index = unsafe { signature.hash().unchecked_shr(self.shift) };
        // SAFETY: the shift leaves `bucket_bits` bits, and a zeroed link is `None`.
        unsafe { self.buckets.add(index as usize).as_ref() }
    }

    #[inline(always)]
    pub fn find(&self, signature: &S::Signature) -> Option<ArchetypePtr> {
        let mut archetype = self.bucket(signature).get()?;
        // SAFETY: the archetypes of this pool are of the schema `S`.
        while !unsafe { archetype.signature::<S>() }.same(signature) {
            keep_rolled();
            archetype = archetype.next_in_bucket.get()?;
        }
        Some(archetype)
    }

    /// Checks that an archetype can be created, and works out its layout. Only a free record
    /// changes, which is left ready for [`create`](Self::create).
    ///
    /// # Safety
    ///
    /// Every id in `signature` is of the schema.
    #[inline]
    pub unsafe fn draft(&mut self, signature: &S::Signature) -> Result<Draft, Error> {
        let record = self.first_free;
        let mut demand = Demand::new::<S>(self.geometry);
        let mut components = 0;
        let set = signature.words().iter().take(Uses::<S>::SET_WORDS);
        for (index, &(mut word)) in set.enumerate() {
            while word != 0 {
                let id = (index as u32 * 32 + word.trailing_zeros()) as u8;
                word &= word - 1;
                keep_rolled();
                // SAFETY: `id` is of the schema, and a record has room for each such id.
                unsafe {
                    let shape = shape::<S>(id);
                    demand.add(shape);
                    if Uses::<S>::CHUNK_WIDE && shape.kind.is_chunk_wide() {
                        demand.add_chunk_wide(extra::<S>(shape));
                    }
                    if let Some(record) = record {
                        record
                            .entries_at::<S>()
                            .add(components)
                            .write(Entry::of::<S>(id, shape));
                    }
                }
                components += 1;
            }
        }
        let layout = demand.layout()?;
        Ok(Draft {
            record,
            components: components as u16,
            layout,
        })
    }

    #[inline(always)]
    pub fn full(&self) -> Error {
        Error::Full {
            pool: Pool::Archetypes,
            limit: self.capacity,
        }
    }

    /// Creates an archetype whose only chunk is `chunk`.
    ///
    /// # Safety
    ///
    /// `draft` is the last one made, for `signature`, which has no archetype yet.
    #[inline]
    pub unsafe fn create(
        &mut self,
        signature: &S::Signature,
        draft: Draft,
        chunk: ChunkPtr,
    ) -> Result<ArchetypePtr, Error> {
        let Draft {
            record,
            components,
            mut layout,
        } = draft;
        let archetype = record.ok_or_else(|| self.full())?;
        self.first_free = archetype.next();
        let previous = self.last.replace(archetype);
        let head = ArchetypeHead {
            first: Cell::new(chunk),
            last: Cell::new(chunk),
            next: Cell::new(None),
            previous: Cell::new(previous),
            next_in_bucket: Cell::new(self.bucket(signature).replace(Some(archetype))),
            capacity: layout.rows as u16,
            bits_before: layout.mask_bytes as u16 + VERSION_BYTES as u16,
            entity_bits: layout.entity_bits as u16,
            components,
            pad: layout.pad as u8,
            wide: self.geometry.wide,
        };
        // SAFETY: the record was free, so nothing borrows it, and the draft has written its entries.
        unsafe {
            archetype.0.write(head);
            let signature_at = archetype.0.byte_add(Record::<S>::SIGNATURE_AT);
            signature_at.cast().write(*signature);
            archetype.each_entry::<S>(
                |id| signature.has(id),
                #[inline(always)]
                |Entry { id, .. }| {
                    let shape = shape::<S>(id);
                    archetype.offset_at(id).write(
                        if Uses::<S>::CHUNK_WIDE && shape.kind.is_chunk_wide() {
                            layout.place_chunk_wide(extra::<S>(shape))
                        } else {
                            layout.place(shape)
                        },
                    );
                },
            );
        }
        debug_assert!(layout.end < self.geometry.chunk_bytes);
        match previous {
            Some(previous) => previous.next.set(Some(archetype)),
            None => self.first = Some(archetype),
        }
        Ok(archetype)
    }

    /// Frees the record of an archetype that has lost its last chunk.
    ///
    /// # Safety
    ///
    /// `archetype` is in use in this pool.
    #[inline]
    pub unsafe fn destroy(&mut self, archetype: ArchetypePtr) {
        // SAFETY: the archetypes of this pool are of the schema `S`.
        let (signature, ids) = unsafe { (archetype.signature::<S>(), archetype.ids::<S>()) };
        for id in ids {
            // SAFETY: `id` is of the schema, and no reference to an offset is ever made.
            unsafe { archetype.offset_at(id).write(0) };
        }

        let mut link = self.bucket(&signature);
        while let Some(other) = link.get().filter(|&other| other != archetype) {
            keep_rolled();
            // SAFETY: as in `deref`, for as long as the pool is borrowed.
            link = unsafe { &other.0.as_ref().next_in_bucket };
        }
        link.set(archetype.next_in_bucket.get());

        self.unlink(archetype);
        archetype.next.set(self.first_free.replace(archetype));
    }

    /// Moves an archetype that is in use to the end of the visiting order.
    #[cfg(feature = "snapshot")]
    pub fn make_newest(&mut self, archetype: ArchetypePtr) {
        self.unlink(archetype);
        archetype.next.set(None);
        archetype.previous.set(self.last);
        match self.last.replace(archetype) {
            Some(previous) => previous.next.set(Some(archetype)),
            None => self.first = Some(archetype),
        }
    }

    #[inline(always)]
    fn unlink(&mut self, archetype: ArchetypePtr) {
        let (previous, next) = (archetype.previous.get(), archetype.next());
        match previous {
            Some(previous) => previous.next.set(next),
            None => self.first = next,
        }
        match next {
            Some(next) => next.previous.set(previous),
            None => self.last = previous,
        }
    }
}

/// An archetype that fits a chunk, but does not exist yet.
pub(super) struct Draft {
    /// The record that it would get, if one is free.
    pub record: Option<ArchetypePtr>,
    components: u16,
    pub layout: ChunkLayout,
}
