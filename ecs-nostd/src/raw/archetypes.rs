//! The pool of archetypes.

use core::alloc::Layout;
use core::cell::Cell;
use core::iter::successors;
use core::marker::PhantomData;
use core::ptr::NonNull;

use super::archetype::{ArchetypeHead, Entry, Link, Record};
use super::geometry::{ChunkLayout, Demand, Geometry, VERSION_BYTES};
use super::index::Index;
use super::{Archetype, Chunk, Id, Needed, Place, Store};
use crate::error::{Error, Pool};
use crate::schema::{Schema, Signature, Uses};
use crate::target::{REMEMBERS_ARCHETYPE, keep_rolled};
use crate::util::{pop_lowest, used_bits};

/// A hash table by signature, and a list in order of creation, which is the order in which queries
/// visit them.
pub(crate) struct Archetypes<S> {
    buckets: NonNull<Link>,
    /// Takes a hash down to the index of a bucket.
    shift: u32,
    first: Option<Archetype<'static, S>>,
    pub(super) last: Option<Archetype<'static, S>>,
    first_free: Option<Archetype<'static, S>>,
    capacity: u32,
    pub(super) geometry: Geometry,
    index: Index<S>,
    /// The one that [`find_again`](Self::find_again) found last.
    recent: [Option<Archetype<'static, S>>; REMEMBERS_ARCHETYPE as usize],
}

impl<S: Schema> Archetypes<S> {
    pub(super) const BUCKET: Layout = Layout::new::<Link>();
    /// Whether the schema can have so many archetypes that they are in an index.
    pub const MAY_HAVE_INDEX: bool = Index::<S>::IS_POSSIBLE;

    /// # Safety
    ///
    /// `records` points to zeroed room for `capacity` records, and `buckets` to that for
    /// `1 << bucket_bits` buckets and then the index. Both are the pool's for as long as it lives.
    /// `bucket_bits` is from 1 to 31.
    #[inline]
    pub(super) unsafe fn new(
        records: NonNull<u8>,
        buckets: NonNull<u8>,
        capacity: u32,
        bucket_bits: u32,
        geometry: Geometry,
    ) -> Self {
        let mut first_free = None;
        // SAFETY: each record, and the index after the buckets, lies within the room that was given.
        let index = unsafe {
            for index in (0..capacity as usize).rev() {
                let record = records.add(index * Record::<S>::LAYOUT.size());
                let record = Archetype(record.cast(), PhantomData);
                record.head().next.set(first_free.replace(record));
            }
            Index::new(buckets.add(Self::BUCKET.size() << bucket_bits), capacity)
        };
        Self {
            buckets: buckets.cast(),
            shift: u32::BITS - bucket_bits,
            first: None,
            last: None,
            first_free: first_free.map(Archetype::cast),
            capacity,
            geometry,
            recent: [None; _],
            index,
        }
    }

    #[inline(always)]
    pub fn capacity(&self) -> u32 {
        self.capacity
    }

    /// The size of a chunk, and the least alignment of a column less one.
    #[inline(always)]
    pub fn chunk_format(&self) -> (u32, u8) {
        (self.geometry.chunk_bytes, self.geometry.pad)
    }

    #[inline(always)]
    pub fn oldest(&self) -> Option<Archetype<'_, S>> {
        self.first
    }

    #[inline(always)]
    pub fn newest(&self) -> Option<Archetype<'_, S>> {
        self.last
    }

    /// The archetype of the row at a place, and the last before that with what is
    /// `needed`. Without an index, that is the one right before it.
    #[inline(always)]
    pub fn with_previous<'s>(
        store: &'s Store<S>,
        place: Place,
        needed: Option<Needed<S>>,
    ) -> Option<(Archetype<'s, S>, Option<Archetype<'s, S>>)> {
        let archetype = store.row_at(place)?.chunk.archetype();
        Some((
            archetype,
            store.archetypes.index.previous_among(archetype, needed),
        ))
    }

    /// For each free record, whether it has ever been used.
    #[inline(always)]
    pub fn free_records(&self) -> impl Iterator<Item = bool> {
        successors(self.first_free, |record| record.next())
            .map(|record| record.head().first.get().is_some())
    }

    /// Whether the index has just the archetypes of the list, in the same order.
    pub fn index_agrees(&self) -> bool {
        self.index.agrees(self.first, self.capacity)
    }

    #[inline(always)]
    pub fn full(&self) -> Error {
        Error::one_too_many(Pool::Archetypes, self.capacity)
    }

    #[inline(always)]
    fn bucket(&self, signature: &S::Signature) -> &Link {
        // SAFETY: the shift is below 32 and leaves the index of a bucket. A zeroed link is `None`.
        unsafe {
            self.buckets
                .add(signature.hash().unchecked_shr(self.shift) as usize)
                .as_ref()
        }
    }

    #[inline(always)]
    pub fn find(&self, signature: &S::Signature) -> Option<Archetype<'_, S>> {
        let mut archetype: Archetype<'_, S> = self.bucket(signature).get()?.cast();
        while !archetype.signature().same(signature) {
            keep_rolled();
            archetype = archetype.head().next_in_bucket.get()?.cast();
        }
        Some(archetype)
    }

    /// [`find`](Self::find), for a signature that is likely the last one again.
    #[inline(always)]
    pub(super) fn find_again(&mut self, signature: &S::Signature) -> Option<Archetype<'static, S>> {
        let mut recent = self.recent.into_iter().flatten();
        recent
            .find(|recent| recent.signature().same(signature))
            .or_else(|| {
                let found = self.find(signature).map(Archetype::cast);
                self.recent.fill(found);
                found
            })
    }

    /// Checks that the components of a signature fit a chunk, and works out their layout. Only a free
    /// record changes, which is left ready for [`create`](Self::create).
    #[inline]
    pub(super) fn draft(&mut self, signature: &S::Signature) -> Result<Draft<S>, Error> {
        let (record, mut components) = (self.first_free, 0);
        let mut demand = Demand::new::<S>(self.geometry);
        let set = signature.words().iter().take(Uses::<S>::SET_WORDS);
        for (index, word) in set.enumerate() {
            let mut word = word & used_bits(S::SHAPES.len() - index * 32);
            while word != 0 {
                // SAFETY: the word has been left only bits of members.
                let id = unsafe {
                    Id::<S>::new((index * 32 + pop_lowest(&mut word)) as u8).unwrap_unchecked()
                };
                keep_rolled();
                demand.add(id.shape());
                if let Some(placement) = chunk_wide(id) {
                    demand.add_chunk_wide(placement);
                }
                if let Some(record) = record {
                    // SAFETY: a record has room for an entry for each id, and no id comes twice.
                    unsafe {
                        let entries = record.0.byte_add(Record::<S>::ENTRIES_AT).cast();
                        entries.add(components).write(Entry::of(id, id.shape()));
                    }
                }
                components += 1;
            }
        }
        Ok(Draft {
            record,
            components: components as u16,
            layout: demand.layout()?,
        })
    }

    /// Creates an archetype whose only chunk is `chunk`.
    ///
    /// # Safety
    ///
    /// `draft` is the last one made, for `signature`, which has no archetype yet.
    #[inline]
    pub(super) unsafe fn create(
        &mut self,
        signature: &S::Signature,
        draft: Draft<S>,
        chunk: Chunk<'static, S>,
    ) -> Result<Archetype<'static, S>, Error> {
        let Draft {
            record,
            components,
            mut layout,
        } = draft;
        let archetype = record.ok_or_else(|| self.full())?;
        self.first_free = archetype.next();
        let previous = self.last.replace(archetype);
        let head = ArchetypeHead {
            first: Cell::new(Some(chunk.cast())),
            last: Cell::new(Some(chunk.cast())),
            next: Cell::new(None),
            previous: Cell::new(previous.map(Archetype::cast)),
            next_in_bucket: Cell::new(self.bucket(signature).replace(Some(archetype.cast()))),
            page: Cell::new(None),
            bit: Cell::new(0),
            capacity: layout.rows as u16,
            bits_before: layout.mask_bytes as u16 + VERSION_BYTES as u16,
            entity_bits: layout.entity_bits as u16,
            components,
            pad: layout.pad as u8,
            wide: self.geometry.wide,
        };
        // SAFETY: the record was free, so nothing borrows it, and it has room for a signature.
        unsafe {
            archetype.0.write(head);
            archetype
                .0
                .byte_add(Record::<S>::SIGNATURE_AT)
                .cast()
                .write(*signature);
        }
        archetype.each_entry(
            |id| signature.has(id.get()),
            #[inline(always)]
            |Entry { id, .. }| {
                archetype.offset_cell(id).set(match chunk_wide(id) {
                    Some(placement) => layout.place_chunk_wide(placement),
                    None => layout.place(id.shape()),
                });
            },
        );
        debug_assert!(layout.end < self.geometry.chunk_bytes);
        self.append(previous, archetype);
        Ok(archetype)
    }

    /// Links the newest archetype to the one before it, and enters it in the index.
    #[inline(always)]
    fn append(&mut self, previous: Option<Archetype<'static, S>>, newest: Archetype<'static, S>) {
        match previous {
            Some(previous) => previous.head().next.set(Some(newest.cast())),
            None => self.first = Some(newest),
        }
        self.index.add(newest, self.first);
    }

    /// Frees the record of an archetype of this pool that has lost its last chunk.
    #[inline]
    pub(super) fn destroy(&mut self, archetype: Archetype<'static, S>) {
        let signature = archetype.signature();
        archetype
            .ids()
            .for_each(|id| archetype.offset_cell(id).set(0));
        self.recent.fill(None);
        let mut link = self.bucket(&signature);
        while let Some(other) = link.get().filter(|other| other.0 != archetype.0) {
            keep_rolled();
            link = &other.head().next_in_bucket;
        }
        link.set(archetype.head().next_in_bucket.get());
        self.unlink(archetype);
        archetype
            .head()
            .next
            .set(self.first_free.replace(archetype).map(Archetype::cast));
    }

    /// Moves an archetype of this pool to the end of the visiting order.
    #[cfg(feature = "snapshot")]
    pub(super) fn make_newest(&mut self, archetype: Archetype<'static, S>) {
        self.unlink(archetype);
        let previous = self.last.replace(archetype);
        archetype.head().next.set(None);
        archetype.head().previous.set(previous.map(Archetype::cast));
        self.append(previous, archetype);
    }

    #[inline(always)]
    fn unlink(&mut self, archetype: Archetype<'static, S>) {
        self.index.remove(archetype);
        let (previous, next) = (archetype.previous(), archetype.next());
        match previous {
            Some(previous) => previous.head().next.set(next.map(Archetype::cast)),
            None => self.first = next,
        }
        match next {
            Some(next) => next.head().previous.set(previous.map(Archetype::cast)),
            None => self.last = previous,
        }
    }
}

/// The placement of a component that takes room once in each chunk.
#[inline(always)]
fn chunk_wide<S: Schema>(id: Id<S>) -> Option<&'static crate::schema::Placement> {
    (Uses::<S>::CHUNK_WIDE && id.shape().kind.is_chunk_wide()).then(|| id.placement())?
}

/// An archetype that fits a chunk, but does not exist yet.
pub(super) struct Draft<S> {
    /// The record that it would get, if one is free.
    pub record: Option<Archetype<'static, S>>,
    components: u16,
    pub layout: ChunkLayout,
}

#[cfg(test)]
mod tests {
    use crate::raw::fixture::store;

    #[test]
    fn a_draft_passes_over_ids_that_the_schema_lacks() {
        let (mut store, _) = store(1, 0);
        assert_eq!(store.draft(&[u32::MAX << 4 | 1]), store.draft(&[1]));
    }
}
