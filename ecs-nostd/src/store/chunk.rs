//! Chunks: blocks of one size that hold the rows of an archetype, and the pool of them.

use core::cell::Cell;
use core::ops::Deref;
use core::ptr::NonNull;
use core::sync::atomic::{AtomicBool, Ordering};

use super::{ArchetypePtr, BitColumn, Column, Place, Stamp};
use crate::{Error, Pool, Version};

/// What describes a chunk. Heads lie in an array of their own: at the chunks' stride they would
/// all compete for the same lines of a cache.
pub struct ChunkHead {
    data: NonNull<u8>,
    /// Meaningless while the chunk is free.
    pub(super) archetype: Cell<ArchetypePtr>,
    /// The next chunk of the archetype, or the next free one.
    pub(super) next: Cell<Option<ChunkPtr>>,
    pub(super) previous: Cell<Option<ChunkPtr>>,
    order: Cell<Stamp>,
    index: u16,
    len: Cell<u16>,
    /// Whether a bit may be clear. It stays set until the chunk is freed: finding out that all
    /// bits are set again would cost each toggle a scan, and saves a query little.
    masked: AtomicBool,
}

/// A chunk of a store. No such pointer outlives its store, and one that leaves the pool is used
/// only while the chunk belongs to an archetype.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct ChunkPtr(NonNull<ChunkHead>);

impl Deref for ChunkPtr {
    type Target = ChunkHead;

    #[inline(always)]
    fn deref(&self) -> &ChunkHead {
        // SAFETY: all heads are initialised with the store, and none is ever borrowed mutably.
        unsafe { self.0.as_ref() }
    }
}

impl ChunkPtr {
    /// Stands in for the chunks of a free archetype.
    pub(super) const DANGLING: Self = Self(NonNull::dangling());

    #[inline(always)]
    pub(crate) fn archetype(self) -> ArchetypePtr {
        self.archetype.get()
    }

    /// The next chunk of its archetype.
    #[inline(always)]
    pub(crate) fn next(self) -> Option<Self> {
        self.next.get()
    }

    /// Rows in use.
    #[inline(always)]
    pub(crate) fn len(self) -> usize {
        self.len.get().into()
    }

    #[inline(always)]
    pub(super) fn set_len(self, len: usize) {
        self.len.set(len as u16);
    }

    #[inline(always)]
    pub(super) fn has_room(self) -> bool {
        self.len() < self.archetype().capacity()
    }

    /// When a row last came or went.
    #[inline(always)]
    pub(crate) fn order_version(self) -> Version {
        self.order.get().0
    }

    #[inline(always)]
    pub(super) fn stamp_order(self, version: Version) {
        self.order.set(Stamp(version));
    }

    /// If not, every bit of the chunk is set.
    #[inline(always)]
    pub(crate) fn is_masked(self) -> bool {
        self.masked.load(Ordering::Relaxed)
    }

    #[inline(always)]
    pub(crate) fn mark_masked(self) {
        self.masked.store(true, Ordering::Relaxed);
    }

    /// Its first byte.
    #[inline(always)]
    pub(super) fn data(self) -> NonNull<u8> {
        self.data
    }

    /// The column of a component.
    ///
    /// # Safety
    ///
    /// The chunk has the component `id`.
    #[inline(always)]
    pub(crate) unsafe fn column(self, id: u8) -> Column {
        // SAFETY: the caller's promise.
        unsafe { self.archetype().column(self.data, id) }
    }

    /// The column of a component, if the chunk has it.
    ///
    /// # Safety
    ///
    /// `id` is of the store's schema.
    #[inline(always)]
    pub(crate) unsafe fn try_column(self, id: u8) -> Option<Column> {
        // SAFETY: the caller's promise, and the check.
        unsafe { self.archetype().has(id).then(|| self.column(id)) }
    }

    /// The entities' own enabled bits.
    #[inline(always)]
    pub(crate) fn entity_bits(self) -> BitColumn {
        // SAFETY: the archetype's offsets lie within the chunk.
        BitColumn(unsafe { self.data.add(self.archetype().entity_bits()).cast() })
    }

    /// Bits that are set for the entities that are no prefabs.
    ///
    /// # Safety
    ///
    /// The store's schema has `Prefabs`.
    #[inline(always)]
    pub(crate) unsafe fn prefab_bits(self) -> BitColumn {
        // SAFETY: in such a schema they follow the entities' own bits.
        BitColumn(unsafe { self.entity_bits().0.byte_add(self.archetype().mask_bytes()) })
    }

    /// The slot of each row's entity.
    #[inline(always)]
    pub(crate) fn slots(self) -> SlotColumn {
        SlotColumn {
            start: self.data,
            wide: self.archetype().is_wide(),
        }
    }

    #[inline(always)]
    pub(crate) fn row(self, index: usize) -> Row {
        Row { chunk: self, index }
    }
}

/// The slot indices of a chunk's rows.
#[derive(Clone, Copy)]
pub struct SlotColumn {
    start: NonNull<u8>,
    wide: bool,
}

impl SlotColumn {
    /// The indices from `row` on.
    ///
    /// # Safety
    ///
    /// The chunk has room for `row`.
    #[inline(always)]
    pub(crate) unsafe fn skip(self, row: usize) -> Self {
        // SAFETY: the caller's promise.
        let start = unsafe { self.start.add(row * if self.wide { 4 } else { 2 }) };
        Self { start, ..self }
    }
    /// # Safety
    ///
    /// The chunk is live, and the row has been given a slot.
    #[inline(always)]
    pub(crate) unsafe fn get(self, row: usize) -> u32 {
        // SAFETY: the chunk starts with one index of this width per row.
        unsafe {
            if self.wide {
                self.start.cast::<u32>().add(row).read()
            } else {
                self.start.cast::<u16>().add(row).read().into()
            }
        }
    }

    /// # Safety
    ///
    /// The chunk is live, has room for `row`, and is the caller's alone.
    #[inline(always)]
    pub(super) unsafe fn set(self, row: usize, slot: u32) {
        // SAFETY: the chunk starts with one index of this width per row.
        unsafe {
            if self.wide {
                self.start.cast::<u32>().add(row).write(slot);
            } else {
                self.start.cast::<u16>().add(row).write(slot as u16);
            }
        }
    }
}

/// A row of a chunk.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Row {
    pub(crate) chunk: ChunkPtr,
    pub(crate) index: usize,
}

impl Row {
    /// The inverse of [`place`](Self::place).
    ///
    /// # Safety
    ///
    /// `place` is that of a row in the pool whose heads start at `heads`.
    #[inline(always)]
    pub(super) unsafe fn at(heads: NonNull<ChunkHead>, place: Place) -> Self {
        // SAFETY: the caller's promise.
        ChunkPtr(unsafe { heads.add(place.chunk.into()) }).row(place.row.into())
    }

    /// The row as a slot stores it.
    #[inline(always)]
    pub(super) fn place(self) -> Place {
        Place {
            chunk: self.chunk.index,
            row: self.index as u16,
        }
    }

    /// Sets one of its bits.
    ///
    /// # Safety
    ///
    /// `bits` is a column of its chunk, which no other thread uses and no `&mut` borrows.
    #[inline(always)]
    pub(crate) unsafe fn set_bit(self, bits: BitColumn, enabled: bool) {
        // SAFETY: the caller's promise.
        unsafe { bits.set(self.index, enabled) };
        if !enabled {
            self.chunk.mark_masked();
        }
    }
}

/// The pool of chunks.
pub(super) struct Chunks {
    pub heads: NonNull<ChunkHead>,
    pub first_free: Option<ChunkPtr>,
    pub available: u32,
    pub capacity: u32,
}

impl Chunks {
    /// # Safety
    ///
    /// `heads` and `data` point to room for `capacity` heads and chunks of `chunk_bytes`, which
    /// are the pool's for as long as it lives.
    #[inline]
    pub unsafe fn new(
        heads: NonNull<ChunkHead>,
        data: NonNull<u8>,
        capacity: u32,
        chunk_bytes: u32,
    ) -> Self {
        let mut first_free = None;
        for index in (0..capacity as usize).rev() {
            // SAFETY: both stay within the room that the caller gave.
            unsafe {
                let head = heads.add(index);
                head.write(ChunkHead {
                    data: data.add(index * chunk_bytes as usize),
                    archetype: Cell::new(ArchetypePtr::DANGLING),
                    next: Cell::new(first_free),
                    previous: Cell::new(None),
                    order: Cell::new(Stamp(Version::ZERO)),
                    index: index as u16,
                    len: Cell::new(0),
                    masked: AtomicBool::new(false),
                });
                first_free = Some(ChunkPtr(head));
            }
        }
        Self {
            heads,
            first_free,
            available: capacity,
            capacity,
        }
    }

    #[inline(always)]
    pub fn full(&self) -> Error {
        Error::Full {
            pool: Pool::Chunks,
            limit: self.capacity,
        }
    }

    /// Takes `chunk`, which must be the first free one.
    #[inline(always)]
    pub fn take(&mut self, chunk: ChunkPtr) {
        debug_assert!(self.first_free == Some(chunk));
        self.first_free = chunk.next.take();
        self.available -= 1;
        chunk.masked.store(false, Ordering::Relaxed);
    }

    /// Takes back an empty chunk.
    #[inline(always)]
    pub fn give_back(&mut self, chunk: ChunkPtr) {
        debug_assert!(chunk.len() == 0);
        chunk.next.set(self.first_free.replace(chunk));
        self.available += 1;
    }
}
