//! Walking the chunks and rows that a query selects.

use core::any::TypeId;
use core::iter::FusedIterator;
use core::marker::PhantomData;
use core::mem::MaybeUninit;

use super::{InSchema, Mask, QueryData, QueryFilter, ReadOnly};
use crate::geometry::{MAX_ROWS, WORD_BITS};
use crate::store::{ArchetypePtr, BitColumn, ChunkPtr, SlotTable, Store, keep_rolled, used_bits};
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

    /// The number of matching rows in each chunk.
    #[inline]
    pub fn counts(&self) -> impl Iterator<Item = usize> {
        let mut cursor = Cursor::<D, F> { ..self.cursor };
        core::iter::from_fn(move || {
            let scan = cursor.next()?;
            if !scan.is_masked() {
                return Some(scan.len);
            }
            Some(
                scan.words(0)
                    .map(|(_, word)| word.count_ones() as usize)
                    .sum(),
            )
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
    /// The first chunk of the next archetype that matches.
    #[inline(always)]
    fn next_archetype(&mut self) -> Option<ChunkPtr> {
        let (data, filter) = self.ids;
        loop {
            keep_rolled();
            let archetype = self.archetype?;
            self.archetype = archetype.next();
            // SAFETY: the ids are of the store's schema.
            if unsafe { D::matches(data, archetype) && F::matches(filter, archetype) } {
                return Some(archetype.first_chunk());
            }
        }
    }

    /// The next chunk of an archetype that matches. Its bits may still refuse every row.
    #[inline(always)]
    fn next(&mut self) -> Option<Scan<D, F>> {
        let chunk = self.chunk.or_else(|| self.next_archetype())?;
        self.chunk = chunk.next();
        let (data, filter) = self.ids;
        Some(Scan {
            chunk,
            len: chunk.len(),
            // SAFETY: the chunk's archetype matches.
            data: unsafe { D::state(data, chunk, self.slots) },
            // SAFETY: likewise.
            filter: unsafe { F::state(filter, chunk, self.slots) },
            version: self.version,
        })
    }
}

/// One chunk of an archetype that matches.
struct Scan<D: QueryData, F: QueryFilter> {
    chunk: ChunkPtr,
    len: usize,
    data: D::State,
    filter: F::State,
    version: Version,
}

impl<D: QueryData, F: QueryFilter> Scan<D, F> {
    /// Whether some row might not match.
    #[inline(always)]
    fn is_masked(&self) -> bool {
        self.chunk.is_masked() || F::negates(self.filter)
    }

    /// Which rows match, of the 32 from `row` on.
    ///
    /// # Safety
    ///
    /// `row` is a multiple of 32, and less than the chunk's length.
    #[inline(always)]
    unsafe fn word(&self, entities: BitColumn, row: usize) -> u32 {
        keep_rolled();
        // SAFETY: the caller's promise. A `&mut` to bits lives only within `BitsMut::update`,
        // which borrows the one view of this chunk.
        unsafe {
            let mut word = D::word(self.data, row) & F::word(self.filter, row);
            if !F::INCLUDES_DISABLED {
                word &= entities.word(row).get();
            }
            word & used_bits(self.len - row)
        }
    }

    /// The words of the mask from row `start` on, a multiple of 32, each with its first row.
    #[inline(always)]
    fn words(&self, start: usize) -> impl Iterator<Item = (usize, u32)> {
        debug_assert!(start.is_multiple_of(WORD_BITS));
        let (entities, mut next) = (self.chunk.entity_bits(), start);
        core::iter::from_fn(move || {
            let row = next;
            next += WORD_BITS;
            // SAFETY: it is a multiple of 32 below the length.
            (row < self.len).then(|| (row, unsafe { self.word(entities, row) }))
        })
    }

    /// Records write access. A chunk without a matching row is never stamped.
    #[inline(always)]
    fn stamp(&self) {
        // SAFETY: the selection has the access of `D`.
        unsafe { D::stamp(self.data, self.version) }
    }

    /// Visits the matching rows. A chunk without a mask, and
    /// each full word, gets a plain loop that can be unrolled and vectorised.
    #[inline(always)]
    fn fold<A>(&self, mut all: A, visit: &mut impl FnMut(A, usize) -> A) -> A {
        if !self.is_masked() {
            self.stamp();
            for row in 0..self.len {
                all = visit(all, row);
            }
            return all;
        }
        for (base, mut word) in self.words(0) {
            if word == 0 {
                continue;
            }
            self.stamp();
            if word == u32::MAX {
                for row in base..base + WORD_BITS {
                    all = visit(all, row);
                }
                continue;
            }
            while word != 0 {
                all = visit(all, base + pop_lowest(&mut word));
            }
        }
        all
    }
}

/// Clears the lowest set bit of a word that has one, and returns its index.
#[inline(always)]
fn pop_lowest(word: &mut u32) -> usize {
    let index = word.trailing_zeros() as usize;
    *word &= word.wrapping_sub(1);
    index
}

/// A chunk that is being visited row by row.
struct Rows<D: QueryData, F: QueryFilter> {
    scan: Scan<D, F>,
    /// What is left of the last word read, and its first row.
    word: u32,
    base: usize,
}

impl<D: QueryData, F: QueryFilter> Rows<D, F> {
    /// Starts at the first match from row `start` on, a multiple of 32.
    #[inline(always)]
    fn seek(scan: Scan<D, F>, start: usize) -> Option<Self> {
        let (base, word) = scan.words(start).find(|&(_, word)| word != 0)?;
        scan.stamp();
        Some(Self { scan, word, base })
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
            let (scan, start) = match &mut self.rows {
                Some(rows) if rows.word != 0 => {
                    let row = rows.base + pop_lowest(&mut rows.word);
                    // SAFETY: the selection has the access of `D` for `'w`, and no row comes twice.
                    return Some(unsafe { D::item(rows.scan.data, row) });
                }
                Some(rows) => (Scan { ..rows.scan }, rows.base + WORD_BITS),
                None => (self.selection.cursor.next()?, 0),
            };
            self.rows = Rows::seek(scan, start);
        }
    }

    #[inline(always)]
    fn fold<A, V: FnMut(A, Self::Item) -> A>(mut self, mut all: A, mut visit: V) -> A {
        // A chunk that `next` has begun is finished by it.
        if let Some(rows) = self.rows.take() {
            let mut rest = Some(rows);
            while let Some(Rows {
                scan,
                mut word,
                base,
            }) = rest
            {
                while word != 0 {
                    // SAFETY: as in `next`.
                    all = visit(all, unsafe {
                        D::item(scan.data, base + pop_lowest(&mut word))
                    });
                }
                rest = Rows::seek(scan, base + WORD_BITS);
            }
        }
        while let Some(scan) = self.selection.cursor.next() {
            all = scan.fold(all, &mut |all, row| {
                // SAFETY: as in `next`.
                visit(all, unsafe { D::item(scan.data, row) })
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
        loop {
            let scan = self.0.cursor.next()?;
            if !scan.is_masked() || scan.words(0).any(|(_, word)| word != 0) {
                let mask = MaybeUninit::uninit();
                return Some(Chunk {
                    scan,
                    mask,
                    store: PhantomData,
                });
            }
        }
    }
}

impl<D: QueryData, F: QueryFilter> FusedIterator for Chunks<'_, D, F> {}

/// One chunk of a [`Query`](crate::Query). It holds room for a mask: 512 bytes.
pub struct Chunk<'w, D: QueryData, F: QueryFilter = ()> {
    scan: Scan<D, F>,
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
        if scan.is_masked() {
            for (row, word) in scan.words(0) {
                needed |= word != used_bits(scan.len - row);
                // SAFETY: no chunk has more rows than the buffer has bits.
                unsafe { words.add(row / WORD_BITS).write(word) };
            }
        }
        scan.stamp();
        // SAFETY: a mask that is needed was just written. The chunk came once from a selection
        // with the access of `D`, and `&mut self` allows one set of columns at a time.
        unsafe {
            let mask =
                needed.then(|| core::slice::from_raw_parts(words, scan.len.div_ceil(WORD_BITS)));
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
