//! Chunks: blocks of one size that hold the rows of an archetype, and the pool of them.

use core::cell::Cell;
use core::ops::Deref;
use core::ptr::NonNull;
use core::sync::atomic::{AtomicU8, Ordering};

use super::{ArchetypePtr, BitColumn, Column, Stamp, THUMB_2, concealed, load_together};
use crate::geometry::{MAX_ROWS, ON_CORTEX_M, ON_DESKTOP};
use crate::{Error, Pool, Version};

/// What describes a chunk. Heads lie in an array of their own: at the chunks' stride they would
/// all compete for the same lines of a cache.
pub struct ChunkHead {
    data: NonNull<u8>,
    /// Meaningless while the chunk is free.
    archetype: Cell<ArchetypePtr>,
    /// The next chunk of the archetype, or the next free one.
    pub(super) next: Cell<Option<ChunkPtr>>,
    pub(super) previous: Cell<Option<ChunkPtr>>,
    order: Cell<Stamp>,
    /// That of its first row.
    place: Place,
    len: Cell<u16>,
    /// Whether a bit may be clear. It stays set until the chunk is freed: finding out that all
    /// bits are set again would cost each toggle a scan, and saves a query little.
    masked: AtomicU8,
    /// A copy of its archetype's first offsets, which saves a lookup one dependent load of four.
    offsets: [Cell<u16>; NEAR],
}

/// The members whose offsets a head has. With them it takes 128 bytes. A microcontroller
/// has no RAM for them, and does not wait for a load.
const NEAR: usize = if ON_DESKTOP { 40 } else { 0 };

/// Where a row is, as a slot stores it: the offset of its chunk's head, above the row's index.
/// One instruction then finds the head.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub(super) struct Place(u32);

/// The most chunks whose heads a [`Place`] can reach.
pub(crate) const MAX_CHUNKS: usize = if ON_CORTEX_M { 1 << 15 } else { 65_535 };

impl Place {
    const ROW_BITS: u32 = MAX_ROWS.ilog2();
    /// What the offset counts in bytes.
    const UNIT: usize = if ON_CORTEX_M {
        1
    } else {
        align_of::<ChunkHead>()
    };
    /// What the next chunk adds.
    const STEP: u32 = {
        let step = (size_of::<ChunkHead>() / Self::UNIT) << Self::ROW_BITS;
        assert!(MAX_ROWS.is_power_of_two() && step as u64 * MAX_CHUNKS as u64 <= 1 << 32);
        step as u32
    };

    /// The place so many rows further on in the same chunk.
    #[inline(always)]
    pub fn after(self, rows: usize) -> Self {
        Self(self.0 + rows as u32)
    }

    #[inline(always)]
    fn head_offset(self) -> usize {
        (self.0 >> Self::ROW_BITS) as usize * Self::UNIT
    }

    #[inline(always)]
    fn row(self) -> usize {
        // Cortex-M0 has an instruction for the low half, but none for fewer bits.
        let bits = if !THUMB_2 && Self::STEP.is_multiple_of(1 << 16) {
            16
        } else {
            Self::ROW_BITS
        };
        (self.0 % (1 << bits)) as usize
    }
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
        self.masked.load(Ordering::Relaxed) != 0
    }

    #[inline(always)]
    pub(crate) fn mark_masked(self) {
        // Not 1, which LLVM would keep in a register for the bit that is cleared next.
        self.masked.store(u8::MAX, Ordering::Relaxed);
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
        unsafe {
            let archetype = self.archetype();
            archetype.column_at(self.data, self.offset(archetype, id))
        }
    }

    /// [`ArchetypePtr::offset`].
    ///
    /// # Safety
    ///
    /// `archetype` is the chunk's, and `id` is of the store's schema.
    #[inline(always)]
    unsafe fn offset(self, archetype: ArchetypePtr, id: u8) -> usize {
        match self.offsets.get(usize::from(id)) {
            Some(offset) => offset.get().into(),
            // SAFETY: the caller's promise.
            None => unsafe { archetype.offset(id) },
        }
    }

    /// Whether it has the offsets of its archetype.
    ///
    /// # Safety
    ///
    /// It is in use in a store whose schema has so many `members`.
    pub(super) unsafe fn agrees(self, members: usize) -> bool {
        let mut offsets = (0..).zip(&self.offsets).take(members);
        // SAFETY: the caller's promise.
        offsets
            .all(|(id, offset)| usize::from(offset.get()) == unsafe { self.archetype().offset(id) })
    }

    /// Makes it a chunk of `archetype`.
    ///
    /// # Safety
    ///
    /// That is in use in a store whose schema has so many `members`.
    #[inline(always)]
    pub(super) unsafe fn join(self, archetype: ArchetypePtr, members: usize) {
        self.archetype.set(archetype);
        for (id, offset) in (0..).zip(&self.offsets).take(members) {
            // SAFETY: the caller's promise.
            offset.set(unsafe { archetype.offset(id) } as u16);
        }
    }

    /// The column of a component, if the chunk has it.
    ///
    /// # Safety
    ///
    /// `id` is of the store's schema.
    #[inline(always)]
    pub(crate) unsafe fn try_column(self, id: u8) -> Option<Column> {
        let (data, archetype) = (self.data, self.archetype());
        load_together(data.addr().get(), archetype.address());
        // SAFETY: the caller's promise, and the check.
        unsafe {
            let offset = self.offset(archetype, id);
            (offset != 0).then(|| archetype.column_at(data, offset))
        }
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
        ChunkPtr(concealed(unsafe { heads.byte_add(place.head_offset()) })).row(place.row())
    }

    /// The row as a slot stores it.
    #[inline(always)]
    pub(super) fn place(self) -> Place {
        self.chunk.place.after(self.index)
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
    /// `heads` and `data` point to room for `capacity` heads and chunks `stride` apart, which
    /// are the pool's for as long as it lives. There are at most [`MAX_CHUNKS`].
    #[inline]
    pub unsafe fn new(
        heads: NonNull<ChunkHead>,
        data: NonNull<u8>,
        capacity: u32,
        stride: u32,
    ) -> Self {
        let mut first_free = None;
        for index in (0..capacity as usize).rev() {
            // SAFETY: both stay within the room that the caller gave.
            unsafe {
                let head = heads.add(index);
                head.write(ChunkHead {
                    data: data.add(index * stride as usize),
                    archetype: Cell::new(ArchetypePtr::DANGLING),
                    next: Cell::new(first_free),
                    previous: Cell::new(None),
                    order: Cell::new(Stamp(Version::ZERO)),
                    place: Place(index as u32 * Place::STEP),
                    len: Cell::new(0),
                    masked: AtomicU8::new(0),
                    offsets: [const { Cell::new(0) }; _],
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
        chunk.masked.store(0, Ordering::Relaxed);
    }

    /// Takes back an empty chunk.
    #[inline(always)]
    pub fn give_back(&mut self, chunk: ChunkPtr) {
        debug_assert!(chunk.len() == 0);
        chunk.next.set(self.first_free.replace(chunk));
        self.available += 1;
    }
}
