//! One component's place in one chunk: its values, its version and its enabled bits.

use core::cell::Cell;
use core::ptr::NonNull;

use super::hint::unrelated;
use crate::Version;
use crate::geometry::{VERSION_BYTES, WORD_BITS};

/// A version as it lies in a chunk, where only words are aligned.
#[derive(Clone, Copy)]
#[repr(C, packed(4))]
pub(crate) struct Stamp(pub Version);

const _: () = assert!(size_of::<Stamp>() == VERSION_BYTES);

/// Where a component lies in a chunk. It is *live* while that chunk stays in its archetype.
#[derive(Clone, Copy)]
pub struct Column {
    pub(super) start: NonNull<u8>,
    pub(super) capacity: usize,
    /// The alignment of columns, less one.
    pub(super) pad: usize,
    /// How far before `start` an enableable component has its bits.
    pub(super) bits_before: usize,
}

impl Column {
    /// The same, for a loop over several columns: see [`unrelated`].
    #[inline(always)]
    pub(crate) fn apart(mut self) -> Self {
        self.start = unrelated(self.start);
        self
    }

    /// # Safety
    ///
    /// The column is live.
    #[inline(always)]
    unsafe fn stamp_at(self) -> NonNull<Stamp> {
        // SAFETY: the version lies right before the values.
        unsafe { self.start.sub(VERSION_BYTES).cast() }
    }

    /// # Safety
    ///
    /// The column is live, and no other thread may write it.
    #[inline(always)]
    pub(crate) unsafe fn version(self) -> Version {
        // SAFETY: a chunk's versions are written when it joins an archetype.
        unsafe { self.stamp_at().read().0 }
    }

    /// # Safety
    ///
    /// The column is live, and no other thread may use it.
    #[inline(always)]
    pub(crate) unsafe fn stamp(self, version: Version) {
        // SAFETY: the caller's promise. No reference to a version is ever made.
        unsafe { self.stamp_at().write(Stamp(version)) }
    }

    /// # Safety
    ///
    /// The column is live, and its component is enableable.
    #[inline(always)]
    pub(crate) unsafe fn bits(self) -> BitColumn {
        // SAFETY: such a component's bits lie right before its version.
        BitColumn(unsafe { self.start.sub(self.bits_before).cast() })
    }

    /// The values of the column.
    #[inline(always)]
    pub(crate) fn values<T>(self) -> NonNull<T> {
        // What takes no room has no aligned place in the chunk.
        let values = if size_of::<T>() == 0 {
            NonNull::dangling()
        } else {
            self.start.cast()
        };
        debug_assert!(values.is_aligned());
        values
    }

    /// The value in `row`.
    ///
    /// # Safety
    ///
    /// The column is live and holds `T`, and the chunk has room for `row`.
    #[inline(always)]
    pub(super) unsafe fn at<T>(self, row: usize) -> NonNull<T> {
        debug_assert!(row < self.capacity);
        // SAFETY: the column has room for `capacity` values.
        unsafe { self.values().add(row) }
    }

    /// Returns the column of a field of type `T`, and moves on to the next field's.
    #[inline(always)]
    pub(super) fn next_field<T>(&mut self) -> Self {
        let field = *self;
        let bytes = (self.capacity * size_of::<T>() + self.pad) & !self.pad;
        // After the last field this may point past the chunk, where it is never used.
        let next = self.start.as_ptr().wrapping_add(bytes);
        // SAFETY: it is less than 64 bytes past the chunk, and the other pools follow the chunks
        // in the same region, so the address has not wrapped.
        self.start = unsafe { NonNull::new_unchecked(next) };
        field
    }
}

/// One bit for each row of a chunk, set if enabled. Those of unused rows are all set, so a new
/// row starts enabled at no cost.
#[derive(Clone, Copy)]
pub struct BitColumn(pub(super) NonNull<u32>);

impl BitColumn {
    /// The first word.
    #[inline(always)]
    pub(crate) fn start(self) -> NonNull<u32> {
        self.0
    }

    /// The bits from `row` on.
    ///
    /// # Safety
    ///
    /// The chunk has room for `row`, which is a multiple of 32.
    #[inline(always)]
    pub(crate) unsafe fn skip(self, row: usize) -> Self {
        // SAFETY: the caller's promise.
        Self(unsafe { self.0.add(row / WORD_BITS) })
    }

    /// The word with the bit of `row`.
    ///
    /// # Safety
    ///
    /// For `'a`, the column is live, no `&mut` to its words exists, and a thread that writes them
    /// is the only one to use them. The chunk has room for `row`.
    #[inline(always)]
    pub(crate) unsafe fn word<'a>(self, row: usize) -> &'a Cell<u32> {
        // SAFETY: the caller's promise. The words are filled when a chunk joins an archetype.
        unsafe { self.0.add(row / WORD_BITS).cast().as_ref() }
    }

    /// # Safety
    ///
    /// As for [`word`](Self::word).
    #[inline(always)]
    pub(crate) unsafe fn get(self, row: usize) -> bool {
        // SAFETY: the caller's promise.
        unsafe { self.word(row) }.get() & bit(row) != 0
    }

    /// Sets a bit. Whoever clears one also marks the chunk as masked.
    ///
    /// # Safety
    ///
    /// As for [`word`](Self::word).
    #[inline(always)]
    pub(crate) unsafe fn set(self, row: usize, enabled: bool) {
        // SAFETY: the caller's promise.
        let word = unsafe { self.word(row) };
        word.set(with_bit(word.get(), bit(row), enabled));
    }

    /// Sets every bit.
    ///
    /// # Safety
    ///
    /// The column has `bytes` bytes, and nothing else uses them.
    #[inline(always)]
    pub(super) unsafe fn fill(self, bytes: usize) {
        for word in 0..bytes / 4 {
            // SAFETY: the caller's promise. Volatile, or the loop becomes a call to `memset`, which
            // takes longer than these few words do.
            unsafe { self.0.add(word).write_volatile(u32::MAX) }
        }
    }
}

/// The bit of `row` in its word.
#[inline(always)]
pub(crate) const fn bit(row: usize) -> u32 {
    1 << (row % WORD_BITS)
}

#[inline(always)]
pub(crate) const fn with_bit(word: u32, bit: u32, set: bool) -> u32 {
    if set { word | bit } else { word & !bit }
}

/// The bits that stand for rows in use, in a word from whose first row on there are `rows`.
#[inline(always)]
pub(crate) const fn used_bits(rows: usize) -> u32 {
    if rows >= WORD_BITS {
        u32::MAX
    } else {
        (1 << rows) - 1
    }
}
