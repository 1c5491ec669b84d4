//! Rows of one chunk that one core visits.

use core::marker::PhantomData;
use core::mem::MaybeUninit;
use core::ops::ControlFlow;

use super::scan::{Cursor, Scan, pop_lowest};
use super::{Mask, QueryData, QueryFilter};

use crate::store::{ChunkPtr, RowMask};

/// The rows of a world from one place up to another, in visiting order. Each place is a chunk and
/// a multiple of 32, and `None` is the end of the world. The chunk of `to` has matched once, so it is
/// never skipped.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub from: Option<(ChunkPtr, usize)>,
    pub to: Option<(ChunkPtr, usize)>,
}

impl Span {
    /// Calls `visit` with the rows of the chunks that match, at most `size` at a time, as a scan that
    /// ends with them and the first of them. It keeps within the span whatever the filter says.
    #[inline]
    pub fn each_batch<D: QueryData, F: QueryFilter>(
        self,
        cursor: &Cursor<D, F>,
        size: usize,
        mut visit: impl FnMut(Scan<D, F>, usize) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let mut next = self.from;
        while let Some((first, mut row)) = next {
            let archetype = first.archetype();
            let matches = cursor.matches(archetype);
            let chunks = core::iter::successors(matches.then_some(first), |chunk| chunk.next());
            for chunk in chunks {
                let end = self
                    .to
                    .filter(|&(last, _)| last == chunk)
                    .map(|(_, end)| end);
                // SAFETY: the archetype matches.
                if let Some(scan) = unsafe { cursor.scan(chunk) } {
                    while row < end.unwrap_or(scan.len) {
                        let len = end.unwrap_or(scan.len).min(row + size);
                        visit(Scan { len, ..scan }, core::mem::replace(&mut row, len))?;
                    }
                }
                if end.is_some() {
                    break;
                }
                row = 0;
            }
            let is_last = self
                .to
                .is_some_and(|(last, _)| last.archetype() == archetype);
            let later = if matches {
                archetype.next()
            } else {
                cursor.skip(archetype)
            };
            next = later
                .filter(|_| !is_last)
                .map(|next| (next.first_chunk(), 0));
        }
        ControlFlow::Continue(())
    }
}

/// Some rows of one chunk, of which at least one matches: see [`Parallel`](crate::Parallel).
pub struct Batch<'w, D: QueryData, F: QueryFilter = ()> {
    /// It ends where the batch does.
    scan: Scan<D, F>,
    start: usize,
    core: usize,
    first_entity: usize,
    mask: MaybeUninit<RowMask>,
    store: PhantomData<&'w mut ()>,
}

impl<D: QueryData, F: QueryFilter> Batch<'_, D, F> {
    /// # Safety
    ///
    /// `start` is a multiple of 32 below the scan's length. The batch has the access of `D` to those
    /// rows and their words of bits, and to the whole chunk if `D` asks for that.
    #[inline(always)]
    pub(super) unsafe fn new(
        scan: Scan<D, F>,
        start: usize,
        core: usize,
        first_entity: usize,
    ) -> Self {
        Self {
            scan,
            start,
            core,
            first_entity,
            mask: MaybeUninit::uninit(),
            store: PhantomData,
        }
    }

    /// The number of rows, matching or not: the length of every column. It is never 0.
    #[inline]
    #[expect(clippy::len_without_is_empty, reason = "no batch is empty")]
    pub fn len(&self) -> usize {
        self.scan.len - self.start
    }

    /// The index of the core that visits it.
    #[inline]
    pub fn core(&self) -> usize {
        self.core
    }

    /// The index in the query of its first matching entity.
    #[inline]
    pub fn first_entity(&self) -> usize {
        self.first_entity
    }

    /// Like [`Chunk::columns`](crate::Chunk::columns), for its own rows.
    #[inline]
    pub fn columns(&mut self) -> (Mask<'_>, D::Columns<'_>) {
        let (len, mask) = (self.len(), self.scan.mask(self.start, &mut self.mask));
        // SAFETY: the rows are the batch's, and `&mut self` allows one set of columns at a time.
        (mask, unsafe { D::columns(self.scan.data, self.start, len) })
    }

    /// Calls `visit` for each of its matching entities.
    #[inline(always)]
    pub fn for_each<'b>(&'b mut self, mut visit: impl FnMut(D::Item<'b>)) {
        // SAFETY: the row is the batch's, which stays borrowed, and comes once.
        let mut visit = |row| visit(unsafe { D::item(self.scan.data, row) });
        if !self.scan.is_masked() {
            return (self.start..self.scan.len).for_each(visit);
        }
        for (base, mut word) in self.scan.words(self.start) {
            while word != 0 {
                visit(base + pop_lowest(&mut word));
            }
        }
    }
}

crate::opaque_format!([D: QueryData, F: QueryFilter] Batch<'_, D, F>, "Batch");
