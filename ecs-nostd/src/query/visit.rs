//! Walking the chunks and rows that a query selects.

use core::any::TypeId;
use core::iter::FusedIterator;
use core::marker::PhantomData;
use core::mem::MaybeUninit;

use super::{InSchema, Mask, QueryData, QueryFilter, ReadOnly};
use crate::geometry::{MAX_ROWS, WORD_BITS};
use crate::store::{ArchetypePtr, BitColumn, ChunkPtr, SlotTable, Store, used_bits};
use crate::{Component, Schema, Version};

/// A store's chunks, with the right to access them as `D` does for `'w`.
pub(super) struct Selection<'w, D: QueryData, F: QueryFilter> {
    cursor: Cursor<D, F>,
    store: PhantomData<&'w mut ()>,
}

impl<'w, D: QueryData, F: QueryFilter> Selection<'w, D, F> {
    #[inline(always)]
    pub fn exclusive<S: Schema>(store: &'w mut Store<S>) -> Self
    where
        D: InSchema<S>,
        F: InSchema<S>,
    {
        Self::unchecked(store)
    }

    #[inline(always)]
    pub fn shared<S: Schema>(store: &'w Store<S>) -> Self
    where
        D: InSchema<S> + ReadOnly,
        F: InSchema<S>,
    {
        Self::unchecked(store)
    }

    /// Leaves it to its two callers that nothing else touches what `D` writes.
    #[inline(always)]
    fn unchecked<S: Schema>(store: &'w Store<S>) -> Self
    where
        D: InSchema<S>,
        F: InSchema<S>,
    {
        // Evaluating this is what fails the build for a query that aliases.
        let _ = const { D::ACCESS };
        let cursor = Cursor {
            ids: (D::IDS, F::IDS),
            slots: store.slot_table(),
            version: store.version(),
            archetype: store.first_archetype(),
            chunk: None,
        };
        Self {
            cursor,
            store: PhantomData,
        }
    }

    #[inline(always)]
    pub fn reborrow(&mut self) -> Selection<'_, D, F> {
        let cursor = Cursor { ..self.cursor };
        Selection {
            cursor,
            store: PhantomData,
        }
    }

    #[inline(always)]
    pub fn into_iter(self) -> Iter<'w, D, F> {
        Iter {
            selection: self,
            rows: None,
        }
    }

    #[inline(always)]
    pub fn into_chunks(self) -> Chunks<'w, D, F> {
        Chunks(self)
    }

    /// The number of matching rows in each chunk that has any.
    #[inline]
    pub fn counts(&self) -> impl Iterator<Item = usize> {
        let mut cursor = Cursor::<D, F> { ..self.cursor };
        core::iter::from_fn(move || {
            let scan = cursor.next()?;
            if !scan.masked {
                return Some(scan.len);
            }
            Some(scan.words().map(|word| word.count_ones() as usize).sum())
        })
    }
}

/// A position among the chunks. It is used only while its [`Selection`] lives, so the chunks are
/// in use, and its ids are of their schema.
struct Cursor<D: QueryData, F: QueryFilter> {
    ids: (D::Ids, F::Ids),
    slots: SlotTable,
    version: Version,
    archetype: Option<ArchetypePtr>,
    chunk: Option<ChunkPtr>,
}

impl<D: QueryData, F: QueryFilter> Cursor<D, F> {
    /// The next chunk with a matching row.
    #[inline(always)]
    fn next(&mut self) -> Option<Scan<D, F>> {
        let (data, filter) = self.ids;
        loop {
            let chunk = match self.chunk {
                Some(chunk) => chunk,
                None => loop {
                    let archetype = self.archetype?;
                    self.archetype = archetype.next();
                    // SAFETY: the ids are of the store's schema.
                    if unsafe { D::matches(data, archetype) && F::matches(filter, archetype) } {
                        break archetype.first_chunk();
                    }
                },
            };
            self.chunk = chunk.next();
            // SAFETY: the chunk's archetype matches.
            let (data, filter) = unsafe {
                (
                    D::state(data, chunk, self.slots),
                    F::state(filter, chunk, self.slots),
                )
            };
            let mut scan = Scan::<D, F> {
                chunk,
                len: chunk.len(),
                data,
                filter,
                entity_bits: chunk.entity_bits(),
                masked: false,
                next: 0,
            };
            scan.masked = scan.needs_words();
            if !scan.masked || scan.skip_empty_words() {
                return Some(scan);
            }
        }
    }

    /// The next chunk with a matching row, opened for access row by row.
    #[inline(always)]
    fn open(&mut self) -> Option<Rows<D, F>> {
        let scan = self.next()?;
        // SAFETY: the selection has the access of `D`.
        unsafe { D::stamp(scan.data, self.version) };
        Some(Rows {
            scan,
            base: 0,
            word: 0,
        })
    }
}

/// One matching chunk.
struct Scan<D: QueryData, F: QueryFilter> {
    chunk: ChunkPtr,
    len: usize,
    data: D::State,
    filter: F::State,
    entity_bits: BitColumn,
    /// Whether some row might not match.
    masked: bool,
    /// The first row of the next word to read.
    next: usize,
}

impl<D: QueryData, F: QueryFilter> Scan<D, F> {
    #[inline(always)]
    fn needs_words(&self) -> bool {
        self.chunk.is_masked() || F::negates(self.filter)
    }

    /// Which rows match, of the 32 from `row` on.
    ///
    /// # Safety
    ///
    /// `row` is a multiple of 32, and less than the chunk's length.
    #[inline(always)]
    unsafe fn word(&self, row: usize) -> u32 {
        // SAFETY: the caller's promise. A `&mut` to bits lives only within `BitsMut::update`,
        // which borrows the one view of this chunk.
        unsafe {
            let word = D::word(self.data, row) & F::word(self.filter, row);
            let entities = if F::INCLUDES_DISABLED {
                u32::MAX
            } else {
                self.entity_bits.word(row).get()
            };
            word & entities & used_bits(self.len - row)
        }
    }

    /// The whole mask.
    #[inline(always)]
    fn words(&self) -> impl Iterator<Item = u32> {
        // SAFETY: these are the first rows of the words in use.
        (0..self.len.div_ceil(WORD_BITS)).map(|index| unsafe { self.word(index * WORD_BITS) })
    }

    /// Returns whether a word with a match is left.
    #[inline(always)]
    fn skip_empty_words(&mut self) -> bool {
        // SAFETY: no chunk is empty, and the loop ends at its length.
        while unsafe { self.word(self.next) } == 0 {
            self.next += WORD_BITS;
            if self.next >= self.len {
                return false;
            }
        }
        true
    }
}

/// The rows of one chunk that are still to be visited.
struct Rows<D: QueryData, F: QueryFilter> {
    scan: Scan<D, F>,
    /// What is left of the last word read, and its first row.
    word: u32,
    base: usize,
}

impl<D: QueryData, F: QueryFilter> Rows<D, F> {
    /// Reads the next word, if there is one.
    #[inline(always)]
    fn refill(&mut self) -> Option<()> {
        let scan = &mut self.scan;
        (scan.next < scan.len).then(|| {
            self.base = scan.next;
            scan.next += WORD_BITS;
            self.word = if scan.masked {
                // SAFETY: `next` was a multiple of 32 below the length.
                unsafe { scan.word(self.base) }
            } else {
                used_bits(scan.len - self.base)
            };
        })
    }

    /// Takes the first row of a word that is not empty.
    #[inline(always)]
    fn pop(&mut self) -> usize {
        let row = self.base + self.word.trailing_zeros() as usize;
        self.word &= self.word.wrapping_sub(1);
        row
    }

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        while self.word == 0 {
            self.refill()?;
        }
        Some(self.pop())
    }

    /// Visits a chunk without a mask, and each full word, in a plain loop that can be unrolled
    /// and vectorised.
    #[inline(always)]
    fn fold<A>(mut self, mut all: A, visit: &mut impl FnMut(A, usize) -> A) -> A {
        loop {
            while self.word != 0 {
                all = visit(all, self.pop());
            }
            let start = self.scan.next;
            if start >= self.scan.len {
                return all;
            }
            if self.scan.masked {
                self.refill();
                if self.word != u32::MAX {
                    continue;
                }
                self.word = 0;
            } else {
                self.scan.next = self.scan.len;
            }
            for row in start..self.scan.next {
                all = visit(all, row);
            }
        }
    }
}

/// The entities of a [`Query`](crate::Query), one item each.
///
/// `for_each`, `fold` and what builds on them are faster than a `for` loop.
pub struct Iter<'w, D: QueryData, F: QueryFilter = ()> {
    selection: Selection<'w, D, F>,
    rows: Option<Rows<D, F>>,
}

impl<'w, D: QueryData, F: QueryFilter> Iterator for Iter<'w, D, F> {
    type Item = D::Item<'w>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if let Some(rows) = &mut self.rows
                && let Some(row) = rows.next()
            {
                // SAFETY: the selection has the access of `D` for `'w`, and no row comes twice.
                return Some(unsafe { D::item(rows.scan.data, row) });
            }
            self.rows = Some(self.selection.cursor.open()?);
        }
    }

    #[inline(always)]
    fn fold<A, V: FnMut(A, Self::Item) -> A>(mut self, mut all: A, mut visit: V) -> A {
        while let Some(rows) = self.rows.take().or_else(|| self.selection.cursor.open()) {
            let data = rows.scan.data;
            all = rows.fold(all, &mut |all, row| {
                // SAFETY: the selection has the access of `D` for `'w`, and no row comes twice.
                visit(all, unsafe { D::item(data, row) })
            });
        }
        all
    }
}

impl<D: QueryData, F: QueryFilter> FusedIterator for Iter<'_, D, F> {}

/// The chunks of a [`Query`](crate::Query) that have at least one matching entity.
pub struct Chunks<'w, D: QueryData, F: QueryFilter = ()>(Selection<'w, D, F>);

impl<'w, D: QueryData, F: QueryFilter> Iterator for Chunks<'w, D, F> {
    type Item = Chunk<'w, D, F>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        Some(Chunk {
            scan: self.0.cursor.next()?,
            version: self.0.cursor.version,
            mask: MaybeUninit::uninit(),
            store: PhantomData,
        })
    }
}

impl<D: QueryData, F: QueryFilter> FusedIterator for Chunks<'_, D, F> {}

/// One chunk of a [`Query`](crate::Query). It holds room for a mask: 512 bytes.
pub struct Chunk<'w, D: QueryData, F: QueryFilter = ()> {
    scan: Scan<D, F>,
    version: Version,
    mask: MaybeUninit<[u32; MAX_ROWS / WORD_BITS]>,
    store: PhantomData<&'w mut ()>,
}

impl<D: QueryData, F: QueryFilter> Chunk<'_, D, F> {
    /// The number of rows, matching or not: the length of every column. It is never 0.
    #[inline]
    #[expect(clippy::len_without_is_empty, reason = "no chunk is empty")]
    pub fn len(&self) -> usize {
        self.scan.len
    }

    /// Which rows match, and the columns of all rows. Stamps those that it lends for writing.
    ///
    /// The mask is a copy, with one word for each 32 rows and no bit set past the last row. It is
    /// `None` exactly if every row matches.
    #[inline]
    pub fn columns(&mut self) -> (Mask<'_>, D::Columns<'_>) {
        let Self { scan, mask, .. } = self;
        let mut needed = false;
        let words = mask.as_mut_ptr().cast::<u32>();
        if scan.needs_words() {
            for (index, word) in scan.words().enumerate() {
                needed |= word != used_bits(scan.len - index * WORD_BITS);
                // SAFETY: no chunk has more rows than the buffer has bits.
                unsafe { words.add(index).write(word) };
            }
        }
        // SAFETY: a mask that is needed was just written. The chunk came once from a selection
        // with the access of `D`, and `&mut self` allows one set of columns at a time.
        unsafe {
            let mask =
                needed.then(|| core::slice::from_raw_parts(words, scan.len.div_ceil(WORD_BITS)));
            D::stamp(scan.data, self.version);
            (mask, D::columns(scan.data, scan.len))
        }
    }

    /// When the values or bits of `T` were last open for writing here, or `None` if the query
    /// fetches no `T` from this chunk. Ask before [`columns`](Self::columns) stamps it anew.
    #[inline]
    pub fn version_of<T: Component>(&self) -> Option<Version> {
        // SAFETY: the selection has the access of `D`.
        unsafe { D::version(self.scan.data, TypeId::of::<T>()) }
    }

    /// When a row last came or went.
    #[inline]
    pub fn order_version(&self) -> Version {
        self.scan.chunk.order_version()
    }
}

crate::opaque_format!([D: QueryData, F: QueryFilter] Iter<'_, D, F>, "Iter");
crate::opaque_format!([D: QueryData, F: QueryFilter] Chunks<'_, D, F>, "Chunks");
crate::opaque_format!([D: QueryData, F: QueryFilter] Chunk<'_, D, F>, "Chunk");
