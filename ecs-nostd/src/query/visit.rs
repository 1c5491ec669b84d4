//! Visiting a query's entities, one by one or chunk by chunk.

use core::any::TypeId;
use core::iter::FusedIterator;
use core::marker::PhantomData;
use core::mem::MaybeUninit;

use super::scan::{Scan, pop_lowest};
use super::{Mask, QueryData, QueryFilter, Selection};
use crate::geometry::WORD_BITS;
use crate::store::{RowMask, SlotTable};
use crate::{ChunkId, Component, Error, Version};

impl<'w, D: QueryData, F: QueryFilter> Selection<'w, D, F> {
    #[inline(always)]
    pub(super) fn into_iter(self) -> Iter<'w, D, F> {
        Iter {
            selection: self,
            rows: None,
        }
    }

    #[inline(always)]
    pub(super) fn into_chunks(self) -> Chunks<'w, D, F> {
        Chunks(self)
    }

    #[inline]
    pub(super) fn into_chunk(self, id: ChunkId) -> Result<Chunk<'w, D, F>, Error> {
        // SAFETY: the store is borrowed, and only a chunk whose archetype matches is entered.
        let scan = unsafe {
            let chunk = id.locate(self.cursor.context.locator)?;
            self.cursor
                .matches(chunk.archetype())
                .then(|| self.cursor.scan(chunk))
        };
        let scan = scan.flatten().filter(Scan::has_match);
        scan.map(|scan| self.chunk(scan)).ok_or(Error::NoSuchChunk)
    }

    /// Its callers make at most one for a chunk.
    #[inline(always)]
    fn chunk(&self, scan: Scan<D, F>) -> Chunk<'w, D, F> {
        Chunk {
            scan,
            slots: self.cursor.context.locator.slots(),
            mask: MaybeUninit::uninit(),
            store: PhantomData,
        }
    }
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
        self.selection.cursor.fold(
            all,
            #[inline(always)]
            |all, scan| {
                scan.fold(all, &mut |all, base, offset| {
                    // SAFETY: as in `next`.
                    visit(all, unsafe { D::item_from(scan.data, base, offset) })
                })
            },
        )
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
            if scan.has_match() {
                return Some(self.0.chunk(scan));
            }
        }
    }
}

impl<D: QueryData, F: QueryFilter> FusedIterator for Chunks<'_, D, F> {}

impl<'w, D: QueryData, F: QueryFilter> Chunks<'w, D, F> {
    /// Gives each chunk with its place among those that are left.
    ///
    /// ```
    /// # use ecs_nostd::{Component, Error, schema, storage};
    /// # #[derive(Component)] struct Led([u8; 3]);
    /// # schema! { Strip: Led }
    /// # storage! { static STORE: Strip, chunks = 4, chunk_bytes = 256, entities = 99 }
    /// # let mut world = STORE.take()?;
    /// let first = world.spawn_batch((0..99).map(|_| Led([0; 3])))?.next().unwrap();
    /// world.set_entity_enabled(first, false)?;
    /// let mut leds = world.view::<&Led>();
    /// let places = leds.chunks().numbered().map(|(at, chunk)| (at.index, at.first_entity, chunk.len()));
    /// assert!(places.eq([(0, 0, 46), (1, 45, 46), (2, 91, 7)]));
    /// # Ok::<(), Error>(())
    /// ```
    #[inline]
    pub fn numbered(self) -> impl Iterator<Item = (ChunkNumber, Chunk<'w, D, F>)> {
        let mut entities = 0;
        self.enumerate().map(move |(index, chunk)| {
            let first_entity = entities;
            entities += chunk.scan.count();
            (
                ChunkNumber {
                    index,
                    first_entity,
                },
                chunk,
            )
        })
    }
}

/// Where a chunk stands in a query.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct ChunkNumber {
    /// How many chunks came before it.
    pub index: usize,
    /// How many matching entities those had.
    pub first_entity: usize,
}

/// One chunk of a [`Query`](crate::Query). It holds room for a mask: 512 bytes.
pub struct Chunk<'w, D: QueryData, F: QueryFilter = ()> {
    scan: Scan<D, F>,
    slots: SlotTable,
    mask: MaybeUninit<RowMask>,
    store: PhantomData<&'w mut ()>,
}

impl<D: QueryData, F: QueryFilter> Chunk<'_, D, F> {
    /// The number of rows, matching or not: the length of every column. It is never 0.
    #[inline]
    #[expect(clippy::len_without_is_empty, reason = "no chunk is empty")]
    pub fn len(&self) -> usize {
        self.scan.len
    }

    /// The number of rows that it has room for.
    #[inline]
    pub fn capacity(&self) -> usize {
        self.scan.chunk.archetype().capacity()
    }

    /// Its handle.
    #[inline]
    pub fn id(&self) -> ChunkId {
        // SAFETY: the chunk is in use, and the store stays borrowed.
        unsafe { ChunkId::of(self.scan.chunk, self.slots) }
    }

    /// Which rows match, and the columns of all rows. Stamps those that it lends for writing.
    ///
    /// The mask is a copy, with one word for each 32 rows and no bit set past the last row. It is
    /// `None` exactly if every row matches.
    #[inline(always)]
    pub fn columns(&mut self) -> (Mask<'_>, D::Columns<'_>) {
        let (scan, mask) = (&self.scan, self.scan.mask(0, &mut self.mask));
        scan.stamp();
        // SAFETY: the chunk came once from a selection with the access of `D`, and `&mut self` allows
        // one set of columns at a time.
        (mask, unsafe { D::columns(scan.data, 0, scan.len) })
    }

    /// When the values or bits of `T` were last open for writing here, or `None` if the query
    /// fetches no `T` from this chunk. Ask before [`columns`](Self::columns) stamps it anew.
    #[inline]
    pub fn version_of<T: Component>(&self) -> Option<Version> {
        // SAFETY: the selection has the access of `D`.
        unsafe { D::version(self.scan.data, TypeId::of::<T>()) }
    }

    /// Whether the query fetches a `T` from this chunk that [`Changed`](crate::Changed) would pass.
    #[inline]
    pub fn changed<T: Component>(&self) -> bool {
        self.version_of::<T>() > Some(self.scan.since)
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
