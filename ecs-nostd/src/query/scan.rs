//! Walking the chunks that a query selects, and working out which of their rows match.

use core::mem::MaybeUninit;
use core::ptr::NonNull;

use super::options::Marks;
use super::{Context, Mask, Only, QueryData, QueryFilter};
use crate::Version;
use crate::geometry::{ON_DESKTOP, WORD_BITS};
use crate::store::{
    ArchetypePtr, BitColumn, ChunkPtr, RowMask, THUMB_2, keep_rolled, opaque, used_bits,
};

/// A position among the chunks. It is used only while its `Selection` lives, so the chunks are
/// in use, and its ids are of their schema.
pub(super) struct Cursor<D: QueryData, F: QueryFilter> {
    pub ids: (D::Ids, F::Ids),
    pub context: Context,
    pub version: Version,
    pub archetype: Option<ArchetypePtr>,
    pub chunk: Option<ChunkPtr>,
}

impl<D: QueryData, F: QueryFilter> Cursor<D, F> {
    #[inline(always)]
    pub fn matches(&self, archetype: ArchetypePtr) -> bool {
        let (data, filter) = self.ids;
        // SAFETY: the ids are of the store's schema.
        unsafe { D::matches(data, archetype) && F::matches(filter, archetype) }
    }

    /// The next archetype that is worth a test, after one that has failed it.
    #[inline(always)]
    pub fn skip(&self, archetype: ArchetypePtr) -> Option<ArchetypePtr> {
        if !self.context.has_index {
            return archetype.next();
        }
        let (data, filter) = self.ids;
        // SAFETY: the ids are of the store's schema.
        archetype
            .next_among(|page| unsafe { D::candidates(data, page) & F::candidates(filter, page) })
    }

    /// The first chunk of the next archetype that matches.
    #[inline(always)]
    fn next_archetype(&mut self) -> Option<ChunkPtr> {
        loop {
            keep_rolled();
            let archetype = self.archetype?;
            if self.matches(archetype) {
                self.archetype = archetype.next();
                return Some(archetype.first_chunk());
            }
            self.archetype = self.skip(archetype);
        }
    }

    /// Enters a chunk, unless the change filters refuse it.
    ///
    /// # Safety
    ///
    /// Its archetype matches.
    #[inline(always)]
    pub unsafe fn scan(&self, chunk: ChunkPtr) -> Option<Scan<D, F>> {
        let (data, filter) = self.ids;
        // SAFETY: the caller's promise.
        let (data, filter) = unsafe {
            (
                D::state(data, chunk, self.context),
                F::state(filter, chunk, self.context),
            )
        };
        let (len, since, version) = (chunk.len(), self.context.since, self.version);
        (!F::FILTERS_CHANGES || F::changed(filter)).then_some(Scan {
            chunk,
            len,
            data,
            filter,
            since,
            version,
            has_prefabs: self.context.has_prefabs,
            only: self.context.only,
        })
    }

    /// The next chunk that matches. Its bits may still refuse every row.
    #[inline(always)]
    pub fn next(&mut self) -> Option<Scan<D, F>> {
        loop {
            let chunk = self.chunk.or_else(|| self.next_archetype())?;
            self.chunk = chunk.next();
            // SAFETY: the chunk is of an archetype that matches.
            if let Some(scan) = unsafe { self.scan(chunk) } {
                return Some(scan);
            }
        }
    }

    /// Visits all that [`next`](Self::next) would give, in two loops that keep less in registers.
    #[inline(always)]
    pub fn fold<A>(mut self, mut all: A, mut visit: impl FnMut(A, Scan<D, F>) -> A) -> A {
        let mut first = self.chunk;
        while let Some(mut chunk) = first.take().or_else(|| self.next_archetype()) {
            loop {
                // A desktop then fetches the next chunk during this one. Cortex-M lacks the register.
                let early = ON_DESKTOP.then(|| chunk.next());
                // SAFETY: the chunk is of an archetype that matches.
                if let Some(scan) = unsafe { self.scan(chunk) } {
                    all = visit(all, scan);
                }
                match early.unwrap_or_else(|| chunk.next()) {
                    Some(next) => chunk = next,
                    None => break,
                }
            }
            if !ON_DESKTOP {
                self.archetype = chunk.archetype().next();
            }
        }
        all
    }
}

/// One chunk of an archetype that matches.
pub(super) struct Scan<D: QueryData, F: QueryFilter> {
    pub chunk: ChunkPtr,
    pub len: usize,
    pub data: D::State,
    pub filter: F::State,
    /// What the change filters compare with.
    pub since: Version,
    pub version: Version,
    pub has_prefabs: bool,
    pub only: Option<NonNull<Only>>,
}

impl<D: QueryData, F: QueryFilter> Scan<D, F> {
    /// Whether some row might not match.
    #[inline(always)]
    pub fn is_masked(&self) -> bool {
        self.chunk.is_masked() || F::negates(self.filter) || self.only.is_some()
    }

    /// Which rows match, of the 32 from `row` on.
    ///
    /// # Safety
    ///
    /// `row` is a multiple of 32, and less than the chunk's length.
    #[inline(always)]
    pub unsafe fn word(&self, entities: BitColumn, row: usize) -> u32 {
        debug_assert!(row.is_multiple_of(WORD_BITS) && row < self.len);
        keep_rolled();
        // SAFETY: the caller's promise. A `&mut` to bits lives only within `BitsMut::update`,
        // which borrows the one view of this chunk.
        unsafe {
            let (data, filter, ignore_bits) = (self.data, self.filter, F::OPTIONS.ignore_bits);
            let word = D::word(data, row, ignore_bits) & F::word(filter, row, ignore_bits);
            let marks = Marks {
                enabled: entities.word(row).get(),
                ordinary: if self.has_prefabs {
                    self.chunk.prefab_bits().word(row).get()
                } else {
                    u32::MAX
                },
            };
            let visible = F::OPTIONS.show(marks) | F::reveals(filter, row, F::OPTIONS, marks);
            let listed = self
                .only
                .map_or(u32::MAX, |only| only.as_ref().word(self.chunk, row));
            word & visible & listed & used_bits(self.len - row)
        }
    }

    /// The words of the mask from row `start` on, a multiple of 32, each with its first row.
    #[inline(always)]
    pub fn words(&self, start: usize) -> impl Iterator<Item = (usize, u32)> {
        debug_assert!(start.is_multiple_of(WORD_BITS));
        let (entities, mut next) = (self.chunk.entity_bits(), start);
        core::iter::from_fn(move || {
            let row = next;
            next += WORD_BITS;
            // SAFETY: it is a multiple of 32 below the length.
            (row < self.len).then(|| (row, unsafe { self.word(entities, row) }))
        })
    }

    /// Copies the mask of the rows from `start` on, a multiple of 32, unless all of them match.
    #[inline(always)]
    pub fn mask<'m>(&self, start: usize, buffer: &'m mut MaybeUninit<RowMask>) -> Mask<'m> {
        let (words, mut needed) = (buffer.as_mut_ptr().cast::<u32>(), false);
        if self.is_masked() {
            for (row, word) in self.words(start) {
                needed |= word != used_bits(self.len - row);
                // SAFETY: no chunk has more rows than the buffer has bits.
                unsafe { words.add((row - start) / WORD_BITS).write(word) };
            }
        }
        // SAFETY: a mask that is needed was just written.
        needed.then(|| unsafe {
            core::slice::from_raw_parts(words, (self.len - start).div_ceil(WORD_BITS))
        })
    }

    /// The number of matching rows.
    #[inline]
    pub fn count(&self) -> usize {
        self.count_from(0)
    }

    /// The same from row `start` on, a multiple of 32.
    #[inline(always)]
    pub fn count_from(&self, start: usize) -> usize {
        if !self.is_masked() {
            return self.len - start;
        }
        self.words(start)
            .map(|(_, word)| word.count_ones() as usize)
            .sum()
    }

    #[inline(always)]
    pub fn has_match(&self) -> bool {
        !self.is_masked() || self.words(0).any(|(_, word)| word != 0)
    }

    /// Records write access. A chunk without a matching row is never stamped.
    #[inline(always)]
    pub fn stamp(&self) {
        // SAFETY: the selection has the access of `D`.
        unsafe { D::stamp(self.data, self.version) }
    }

    /// Visits the matching rows, each as a base and an offset. A chunk without a mask, and each full
    /// word, gets a plain loop that can be unrolled and vectorised.
    #[inline(always)]
    pub fn fold<A>(&self, mut all: A, visit: &mut impl FnMut(A, usize, usize) -> A) -> A {
        if !self.is_masked() {
            self.stamp();
            // SAFETY: no chunk is empty.
            unsafe { core::hint::assert_unchecked(self.len != 0) };
            // The optimiser would unroll the plain loop only four times.
            let (mut base, blocks) = (0, if HAS_BLOCKS { self.len / BLOCK } else { 0 });
            for _ in 0..blocks {
                keep_rolled();
                for offset in 0..BLOCK {
                    all = visit(all, base, offset);
                }
                base += BLOCK;
            }
            let rest = if HAS_BLOCKS {
                opaque(self.len % BLOCK)
            } else {
                self.len
            };
            for offset in 0..rest {
                if HAS_BLOCKS {
                    keep_rolled();
                }
                all = visit(all, base, offset);
            }
            return all;
        }
        for (base, mut word) in self.words(0) {
            if word == 0 {
                continue;
            }
            self.stamp();
            let base = opaque(base);
            if word == u32::MAX {
                for offset in 0..WORD_BITS {
                    all = visit(all, base, offset);
                }
            } else if THUMB_2 {
                // It counts leading zeros but not trailing ones. Reversed once, and not for each row.
                word = word.reverse_bits();
                while word != 0 {
                    let offset = word.leading_zeros();
                    word &= !(1 << (WORD_BITS - 1) >> offset);
                    all = visit(all, base, offset as usize);
                }
            } else {
                while word != 0 {
                    all = visit(all, base, pop_lowest(&mut word));
                }
            }
        }
        all
    }
}

/// Whether a plain loop goes in blocks. A build for size would not unroll them.
const HAS_BLOCKS: bool = THUMB_2 && !cfg!(small);
/// The rows of one.
const BLOCK: usize = 8;

/// Clears the lowest set bit of a word that has one, and returns its index.
#[inline(always)]
pub(super) fn pop_lowest(word: &mut u32) -> usize {
    let index = word.trailing_zeros() as usize;
    *word &= word.wrapping_sub(1);
    index
}
