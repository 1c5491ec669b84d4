//! The pool of archetypes.

use core::alloc::Layout;
use core::cell::Cell;
use core::iter::successors;
use core::ptr::NonNull;

use super::archetype::{ArchetypeHead, Entry, Link};
use super::{ArchetypePtr, ChunkPtr, Index, Pick, Record, Uses, extra, keep_rolled, shape};
use crate::geometry::{ChunkLayout, Demand, Geometry, ON_DESKTOP, VERSION_BYTES};
use crate::schema::Signature;
use crate::{Error, Pool, Schema};

/// A hash table by signature, and a list in order of creation, which is the order in which queries
/// visit them.
pub(super) struct Archetypes<S> {
    buckets: NonNull<Link>,
    /// Takes a hash down to the index of a bucket.
    shift: u32,
    pub first: Option<ArchetypePtr>,
    pub last: Option<ArchetypePtr>,
    pub first_free: Option<ArchetypePtr>,
    pub capacity: u32,
    pub geometry: Geometry,
    pub index: Index<S>,
    /// The one that [`find_again`](Self::find_again) found last. Only a desktop keeps it.
    recent: [Option<ArchetypePtr>; ON_DESKTOP as usize],
}

impl<S: Schema> Archetypes<S> {
    pub const BUCKET: Layout = Layout::new::<Link>();

    /// # Safety
    ///
    /// `records` points to zeroed room for `capacity` records, and `buckets` to that for
    /// `1 << bucket_bits` buckets and then the index. Both are the pool's for as long as it lives.
    /// `bucket_bits` is from 1 to 31.
    #[inline]
    pub unsafe fn new(
        records: NonNull<u8>,
        buckets: NonNull<u8>,
        capacity: u32,
        bucket_bits: u32,
        geometry: Geometry,
    ) -> Self {
        let mut first_free = None;
        for index in (0..capacity as usize).rev() {
            // SAFETY: the record is within the caller's room. With its two chunk pointers set, a
            // zeroed head is valid.
            unsafe {
                let head = records.add(index * Record::<S>::LAYOUT.size());
                let head = head.cast::<ArchetypeHead>().as_ptr();
                (&raw mut (*head).first).write(Cell::new(ChunkPtr::DANGLING));
                (&raw mut (*head).last).write(Cell::new(ChunkPtr::DANGLING));
                (*head).next.set(first_free);
                first_free = NonNull::new(head).map(ArchetypePtr);
            }
        }
        Self {
            buckets: buckets.cast(),
            shift: u32::BITS - bucket_bits,
            first: None,
            last: None,
            first_free,
            capacity,
            geometry,
            recent: [None; _],
            // SAFETY: the caller's promise.
            index: unsafe { Index::new(buckets.add(Self::BUCKET.size() << bucket_bits), capacity) },
        }
    }

    #[inline(always)]
    fn bucket(&self, signature: &S::Signature) -> &Link {
        // SAFETY: `new` was given at least one bit.
        let index = unsafe { signature.hash().unchecked_shr(self.shift) };
        // SAFETY: the shift leaves `bucket_bits` bits, and a zeroed link is `None`.
        unsafe { self.buckets.add(index as usize).as_ref() }
    }

    #[inline(always)]
    pub fn find(&self, signature: &S::Signature) -> Option<ArchetypePtr> {
        let mut archetype = self.bucket(signature).get()?;
        // SAFETY: the archetypes of this pool are of the schema `S`.
        while !unsafe { archetype.signature::<S>() }.same(signature) {
            keep_rolled();
            archetype = archetype.next_in_bucket.get()?;
        }
        Some(archetype)
    }

    /// [`find`](Self::find), for a signature that is likely the last one again. A processor that
    /// predicts branches then goes on without waiting for the signature, its hash and the bucket.
    #[inline(always)]
    pub fn find_again(&mut self, signature: &S::Signature) -> Option<ArchetypePtr> {
        // SAFETY: it is in use in this pool, or `destroy` would have forgotten it.
        let is_it = |recent: &ArchetypePtr| unsafe { recent.signature::<S>() }.same(signature);
        self.recent.into_iter().flatten().find(is_it).or_else(|| {
            let found = self.find(signature);
            self.recent.fill(found);
            found
        })
    }

    /// All that `pick` may accept, the newest first. Each is known before the one after it is handed
    /// out, which may then be destroyed. Those that are created meanwhile do not come.
    ///
    /// # Safety
    ///
    /// `pick` was made for this store, which outlives the iterator.
    #[inline(always)]
    pub unsafe fn newest_first<'p>(
        &self,
        pick: &'p dyn Pick,
    ) -> impl Iterator<Item = ArchetypePtr> + use<'p, S> {
        // SAFETY: the caller's promise.
        let previous = self
            .index
            .previous_among(|page| unsafe { pick.candidates(page) });
        successors(self.last, move |&archetype| previous(archetype))
    }

    /// Checks that an archetype can be created, and works out its layout. Only a free record
    /// changes, which is left ready for [`create`](Self::create).
    ///
    /// # Safety
    ///
    /// Every id in `signature` is of the schema.
    #[inline]
    pub unsafe fn draft(&mut self, signature: &S::Signature) -> Result<Draft, Error> {
        let record = self.first_free;
        let mut demand = Demand::new::<S>(self.geometry);
        let mut components = 0;
        let set = signature.words().iter().take(Uses::<S>::SET_WORDS);
        for (index, &(mut word)) in set.enumerate() {
            while word != 0 {
                let id = (index as u32 * 32 + word.trailing_zeros()) as u8;
                word &= word - 1;
                keep_rolled();
                // SAFETY: `id` is of the schema, and a record has room for each such id.
                unsafe {
                    let shape = shape::<S>(id);
                    demand.add(shape);
                    if Uses::<S>::CHUNK_WIDE && shape.kind.is_chunk_wide() {
                        demand.add_chunk_wide(extra::<S>(shape));
                    }
                    if let Some(record) = record {
                        record
                            .entries_at::<S>()
                            .add(components)
                            .write(Entry::of::<S>(id, shape));
                    }
                }
                components += 1;
            }
        }
        let layout = demand.layout()?;
        Ok(Draft {
            record,
            components: components as u16,
            layout,
        })
    }

    #[inline(always)]
    pub fn full(&self) -> Error {
        Error::Full {
            pool: Pool::Archetypes,
            limit: self.capacity,
        }
    }

    /// Creates an archetype whose only chunk is `chunk`.
    ///
    /// # Safety
    ///
    /// `draft` is the last one made, for `signature`, which has no archetype yet.
    #[inline]
    pub unsafe fn create(
        &mut self,
        signature: &S::Signature,
        draft: Draft,
        chunk: ChunkPtr,
    ) -> Result<ArchetypePtr, Error> {
        let Draft {
            record,
            components,
            mut layout,
        } = draft;
        let archetype = record.ok_or_else(|| self.full())?;
        self.first_free = archetype.next();
        let previous = self.last.replace(archetype);
        let head = ArchetypeHead {
            first: Cell::new(chunk),
            last: Cell::new(chunk),
            next: Cell::new(None),
            previous: Cell::new(previous),
            next_in_bucket: Cell::new(self.bucket(signature).replace(Some(archetype))),
            page: Cell::new(None),
            bit: Cell::new(0),
            capacity: layout.rows as u16,
            bits_before: layout.mask_bytes as u16 + VERSION_BYTES as u16,
            entity_bits: layout.entity_bits as u16,
            components,
            pad: layout.pad as u8,
            wide: self.geometry.wide,
        };
        // SAFETY: the record was free, so nothing borrows it, and the draft has written its entries.
        unsafe {
            archetype.0.write(head);
            let signature_at = archetype.0.byte_add(Record::<S>::SIGNATURE_AT);
            signature_at.cast().write(*signature);
            archetype.each_entry::<S>(
                |id| signature.has(id),
                #[inline(always)]
                |Entry { id, .. }| {
                    let shape = shape::<S>(id);
                    archetype.offset_at(id).write(
                        if Uses::<S>::CHUNK_WIDE && shape.kind.is_chunk_wide() {
                            layout.place_chunk_wide(extra::<S>(shape))
                        } else {
                            layout.place(shape)
                        },
                    );
                },
            );
        }
        debug_assert!(layout.end < self.geometry.chunk_bytes);
        match previous {
            Some(previous) => previous.next.set(Some(archetype)),
            None => self.first = Some(archetype),
        }
        // SAFETY: it has just been appended.
        unsafe { self.index.add(archetype, self.first) };
        Ok(archetype)
    }

    /// Frees the record of an archetype that has lost its last chunk.
    ///
    /// # Safety
    ///
    /// `archetype` is in use in this pool.
    #[inline]
    pub unsafe fn destroy(&mut self, archetype: ArchetypePtr) {
        // SAFETY: the archetypes of this pool are of the schema `S`.
        let (signature, ids) = unsafe { (archetype.signature::<S>(), archetype.ids::<S>()) };
        for id in ids {
            // SAFETY: `id` is of the schema, and no reference to an offset is ever made.
            unsafe { archetype.offset_at(id).write(0) };
        }

        self.recent.fill(None);
        let mut link = self.bucket(&signature);
        while let Some(other) = link.get().filter(|&other| other != archetype) {
            keep_rolled();
            // SAFETY: as in `deref`, for as long as the pool is borrowed.
            link = unsafe { &other.0.as_ref().next_in_bucket };
        }
        link.set(archetype.next_in_bucket.get());

        // SAFETY: the caller's promise.
        unsafe { self.unlink(archetype) };
        archetype.next.set(self.first_free.replace(archetype));
    }

    /// Moves an archetype to the end of the visiting order.
    ///
    /// # Safety
    ///
    /// `archetype` is in use in this pool.
    #[cfg(feature = "snapshot")]
    pub unsafe fn make_newest(&mut self, archetype: ArchetypePtr) {
        // SAFETY: the caller's promise.
        unsafe { self.unlink(archetype) };
        archetype.next.set(None);
        archetype.previous.set(self.last);
        match self.last.replace(archetype) {
            Some(previous) => previous.next.set(Some(archetype)),
            None => self.first = Some(archetype),
        }
        // SAFETY: it has just been appended.
        unsafe { self.index.add(archetype, self.first) };
    }

    /// # Safety
    ///
    /// `archetype` is in use in this pool.
    #[inline(always)]
    unsafe fn unlink(&mut self, archetype: ArchetypePtr) {
        // SAFETY: the caller's promise, and it leaves the list below.
        unsafe { self.index.remove(archetype) };
        let (previous, next) = (archetype.previous.get(), archetype.next());
        match previous {
            Some(previous) => previous.next.set(next),
            None => self.first = next,
        }
        match next {
            Some(next) => next.previous.set(previous),
            None => self.last = previous,
        }
    }
}

/// An archetype that fits a chunk, but does not exist yet.
pub(super) struct Draft {
    /// The record that it would get, if one is free.
    pub record: Option<ArchetypePtr>,
    components: u16,
    pub layout: ChunkLayout,
}
