//! A query's borrow of its store, and what it can answer without a visit.

use core::cell::Cell;
use core::marker::PhantomData;
use core::ptr::NonNull;

use super::Query;
use super::chunk_wide::HasSharing;
use super::options::OverridersOf;
use super::scan::{Cursor, Scan, pop_lowest};
use super::{Apart, Context, InSchema, Only, QueryData, QueryFilter, ReadOnly};
use crate::geometry::WORD_BITS;
use crate::schema::Uses;
use crate::store::{Index, Row, Store, bit};
use crate::{ChunkId, Component, Entity, Error, Has, Resource, Schema, Version};

/// A store's chunks, with the right to access them as `D` does for `'w`.
pub(super) struct Selection<'w, D: QueryData, F: QueryFilter> {
    pub cursor: Cursor<D, F>,
    /// What the next run of its system or stored query will compare with.
    last_run: Option<&'w Cell<Version>>,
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

    /// Leaves it to its callers that nothing else touches what `D` writes.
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
            context: Context {
                locator: store.locator(),
                has_prefabs: Uses::<S>::PREFABS,
                has_index: Index::<S>::IS_POSSIBLE,
                only: None,
                overriders: OverridersOf::<S, (D, F)>::ANY,
                since: Version::ZERO,
            },
            version: store.version(),
            archetype: store.first_archetype(),
            chunk: None,
        };
        Self {
            cursor,
            last_run: None,
            store: PhantomData,
        }
    }

    #[inline(always)]
    pub fn pair<S, E, G>(store: &'w mut Store<S>) -> (Self, Selection<'w, E, G>)
    where
        S: Schema,
        D: InSchema<S>,
        F: InSchema<S>,
        E: QueryData + InSchema<S>,
        G: QueryFilter + InSchema<S>,
    {
        const { Apart::<S, (D, F), (E, G)>::PROOF };
        (Self::unchecked(store), Selection::unchecked(store))
    }

    #[inline(always)]
    pub fn with_resource<S, T: 'static>(store: &'w mut Store<S>) -> (&'w mut Option<T>, Self)
    where
        S: Has<Resource<T>>,
        D: InSchema<S>,
        F: InSchema<S>,
    {
        // SAFETY: the store is borrowed mutably for `'w`, and no query reaches a resource.
        (
            unsafe { store.resource_at().as_mut() },
            Self::unchecked(store),
        )
    }

    /// A run of a query that last ran at `last_run`, which this updates. Its writes get a version
    /// of their own, so that its next run does not see them.
    #[inline(always)]
    pub fn run<S: Schema>(store: &'w mut Store<S>, last_run: &'w mut Version) -> Self
    where
        D: InSchema<S>,
        F: InSchema<S>,
    {
        let version = store.checkpoint();
        let mut selection = Self::exclusive(store).since(core::mem::replace(last_run, version));
        selection.cursor.version = version;
        selection.last_run = Some(Cell::from_mut(last_run));
        selection
    }

    /// Passes on why a visit cannot start. The changes that it would have seen then come again in
    /// the next run.
    #[inline]
    pub fn refuse(&self, error: Error) -> Error {
        if let Some(last_run) = self.last_run {
            last_run.set(last_run.get().min(self.cursor.context.since));
        }
        error
    }

    /// Lends a selection of a shared store to `look`. `D` may write, but through `&self` a
    /// selection only counts and matches.
    #[inline(always)]
    pub fn peek<S: Schema, R>(
        store: &'w Store<S>,
        since: Version,
        look: impl FnOnce(&Self) -> R,
    ) -> R
    where
        D: InSchema<S>,
        F: InSchema<S>,
    {
        look(&Self::unchecked(store).since(since))
    }

    #[inline(always)]
    pub fn since(mut self, version: Version) -> Self {
        self.cursor.context.since = version;
        self
    }

    #[inline(always)]
    pub fn sharing<T, At>(mut self, value: &'w T) -> Self
    where
        F: HasSharing<T, At>,
    {
        *F::value(&mut self.cursor.ids.1) = Some(NonNull::from_ref(value));
        self
    }

    #[inline(always)]
    pub fn reborrow(&mut self) -> Selection<'_, D, F> {
        let cursor = Cursor { ..self.cursor };
        Selection { cursor, ..*self }
    }

    /// A copy. Nothing writes what a selection reads for all of `'w`.
    #[inline(always)]
    pub fn share(&self) -> Self
    where
        D: ReadOnly,
    {
        let cursor = Cursor { ..self.cursor };
        Selection { cursor, ..*self }
    }

    /// The same rows, each with its entity.
    #[inline(always)]
    pub fn with_entities(&mut self) -> Selection<'_, (Entity, D), F> {
        let Cursor {
            ids: (data, filter),
            context,
            version,
            archetype,
            chunk,
        } = self.cursor;
        let cursor = Cursor {
            ids: (((), data), filter),
            context,
            version,
            archetype,
            chunk,
        };
        Selection {
            cursor,
            last_run: self.last_run,
            store: PhantomData,
        }
    }

    /// Calls `visit` with each matching row, without stamping it.
    #[inline]
    fn each_row(&self, mut visit: impl FnMut(&Scan<D, F>, usize)) {
        for scan in self.scans() {
            for (base, mut word) in scan.words(0) {
                while word != 0 {
                    visit(&scan, base + pop_lowest(&mut word));
                }
            }
        }
    }

    #[inline]
    pub fn each_entity(&self, mut visit: impl FnMut(Entity)) {
        let slots = self.cursor.context.locator.slots();
        // SAFETY: the row is in use, so its slot is.
        self.each_row(|scan, row| visit(unsafe { slots.entity(scan.chunk.slots().get(row)) }));
    }

    /// The handle of each chunk that has a matching row.
    #[inline]
    pub fn chunk_ids(&self) -> impl Iterator<Item = ChunkId> {
        let slots = self.cursor.context.locator.slots();
        let scans = self.scans().filter(Scan::has_match);
        // SAFETY: the chunk is in use.
        scans.map(move |scan| unsafe { ChunkId::of(scan.chunk, slots) })
    }

    #[inline(always)]
    pub fn scans(&self) -> impl Iterator<Item = Scan<D, F>> {
        let mut cursor = Cursor::<D, F> { ..self.cursor };
        core::iter::from_fn(move || cursor.next())
    }

    #[inline]
    pub fn count(&self) -> usize {
        self.scans().map(|scan| scan.count()).sum()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        !self.scans().any(|scan| scan.has_match())
    }

    #[inline]
    pub fn contains(&self, entity: Entity) -> bool {
        self.find(entity).is_ok()
    }

    /// The chunk and row of a matching entity.
    #[inline]
    pub fn find(&self, entity: Entity) -> Result<(Scan<D, F>, usize), Error> {
        // SAFETY: the store is borrowed.
        let Row { chunk, index } = unsafe { self.cursor.context.locator.locate(entity) }?;
        let matches = self.cursor.matches(chunk.archetype());
        // SAFETY: the archetype matches, and the word is that of a row in use.
        let scan = matches
            .then(|| unsafe { self.cursor.scan(chunk) })
            .flatten()
            .filter(|scan| unsafe {
                !scan.is_masked()
                    || scan.word(chunk.entity_bits(), index - index % WORD_BITS) & bit(index) != 0
            });
        Ok((scan.ok_or(Error::NoMatch(entity))?, index))
    }

    /// The items of different entities. Nothing is stamped unless all of them match.
    #[inline]
    pub fn into_items<const N: usize>(
        self,
        entities: [Entity; N],
    ) -> Result<[D::Item<'w>; N], Error> {
        let mut rows = [const { None }; N];
        for (index, (row, &entity)) in rows.iter_mut().zip(&entities).enumerate() {
            *row = Some(self.find(entity)?);
            if entities.iter().take(index).any(|&other| other == entity) {
                return Err(Error::Repeated(entity));
            }
        }
        Ok(rows.map(|row| {
            // SAFETY: the loop found every row, and no two are the same. The selection has the
            // access of `D` for `'w`.
            unsafe {
                let (scan, index) = row.unwrap_unchecked();
                scan.stamp();
                D::item(scan.data, index)
            }
        }))
    }
}

impl<T: Component, D: QueryData, F: QueryFilter> Selection<'_, (&T, D), F> {
    /// Reads the first term alone, which stamps nothing.
    #[inline]
    pub fn each_first(&self, mut visit: impl FnMut(&T)) {
        // SAFETY: the selection has read access to `T`, and the row is in use.
        self.each_row(|scan, row| visit(&*unsafe { <&T>::item(scan.data.0, row) }));
    }
}

impl<'w, D: QueryData, F: QueryFilter> Query<'w, D, F> {
    /// `needed`, if a buffer of `len` has that many places.
    #[inline]
    pub(crate) fn require(&self, needed: usize, len: usize) -> Result<usize, Error> {
        if needed <= len {
            Ok(needed)
        } else {
            Err(self.0.refuse(Error::BufferTooShort { needed, len }))
        }
    }

    /// A system's query, whose writes are stamped with `version`.
    ///
    /// # Safety
    ///
    /// The caller has the access of `D` and `F` for `'w`. `only` lives as long, and is sorted.
    #[inline(always)]
    pub(crate) unsafe fn of_system<S: Schema>(
        store: &'w Store<S>,
        version: Version,
        last_run: &'w Cell<Version>,
        only: Option<NonNull<Only>>,
    ) -> Self
    where
        D: InSchema<S>,
        F: InSchema<S>,
    {
        let mut selection = Selection::unchecked(store).since(last_run.get());
        selection.last_run = Some(last_run);
        selection.cursor.version = version;
        selection.cursor.context.only = only;
        Self(selection)
    }
}
