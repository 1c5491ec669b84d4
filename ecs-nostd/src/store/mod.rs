//! The store: slots, chunks and archetypes in one region of memory, behind a safe interface.
//!
//! These hold between calls, and `check` tests them. Destructors, `Clone`, `PartialEq` and a
//! batch's iterator run in the middle of a call, which is sound only because they cannot reach the
//! store. Observers can read it, so they run where the first two hold.
//!
//! - Every archetype has chunks, none is empty, and all but its last are full.
//! - Every row in use holds a value for each component of its archetype, and the index of a
//!   slot that points back to it.
//! - The bits of unused rows are set. So are all bits of a chunk that is not marked as masked.
//! - A chunk points to the shared values that its archetype's signature has the keys of.
//! - An edge joins two living entities, and is in the list of each.
//!
//! While a snapshot is loaded, less holds: see `intake`.

mod access;
mod archetype;
mod archetypes;
mod bulk;
mod bulk_moves;
mod bundle;
mod census;
mod check;
mod chunk;
mod chunk_wide;
mod column;
mod edges;
mod farewell;
mod fields;
mod header;
mod hint;
mod index;
mod instantiate;
#[cfg(feature = "snapshot")]
mod intake;
mod layout;
mod links;
mod observers;
mod pick;
mod pooled;
mod raw;
mod region;
mod relations;
mod remap;
mod rows;
mod shared;
mod slots;
mod structure;
#[cfg(feature = "snapshot")]
mod survey;
mod transfer;
mod tree;

use core::alloc;
use core::marker::PhantomData;
use core::mem::ManuallyDrop;
use core::ptr::NonNull;

pub use access::Locator;
pub(crate) use access::Writable;
pub use archetype::ArchetypePtr;
use archetype::Record;
use archetypes::Archetypes;
pub use bundle::Bundle;
pub(crate) use bundle::{BatchOf, BundleAccess};
pub(crate) use chunk::MAX_CHUNKS;
use chunk::{ChunkHead, Chunks, Place};
pub use chunk::{ChunkPtr, Row, SlotColumn};
pub use chunk_wide::{ChunkWide, PerChunk, Shared};
use column::Stamp;
pub use column::{BitColumn, Column};
pub(crate) use column::{bit, used_bits};
pub(crate) use edges::MAX_EDGES;
pub use fields::{
    ByField, Gathered, GatheredMut, Refs, RefsMut, Slices, SlicesMut, Split, View, field_layout,
    read_field, view_field, write_field,
};
pub(crate) use header::{Header, PoolLayout};
pub(crate) use hint::{THUMB_2, keep_rolled, opaque};
use hint::{concealed, load_together};
pub(crate) use index::Index;
pub use index::Page;
pub(crate) use instantiate::{CloneRows, clone_rows};
#[cfg(feature = "snapshot")]
pub(crate) use intake::{Fit, Intake, OpenRow, with_room_for};
pub(crate) use layout::{DropRows, Relocate, drop_rows, relocate};
pub use layout::{Layout, Mut, Ref, Slice, SliceMut, Whole};
pub use links::Links;
pub use observers::{Observer, ObserverId, Observers, On};
pub(crate) use pick::{Pick, RowMask};
pub(crate) use pooled::{Parts, Pooled};
pub use raw::{ChunkId, RawColumn};
pub use region::{Region, StaticRegion, Taken, region_bytes};
pub(crate) use remap::{Remap, remap_component, remap_relation};
pub use slots::SlotTable;
use slots::{Slot, Slots};
pub(crate) use structure::Finally;
pub use structure::Spawned;
#[cfg(feature = "snapshot")]
pub(crate) use survey::{Spot, Walk};
pub(crate) use transfer::INLINE_WORDS;

use crate::clock::Clock;
use crate::config::Plan;
use crate::schema::{Extra, Shape, Uses};
use crate::{Entity, Schema, Version};

/// The data of a world.
pub(crate) struct Store<S: Schema> {
    slots: Slots,
    chunks: Chunks,
    archetypes: Archetypes<S>,
    /// What a write stamps its column with.
    version: Version,
    pub clock: Clock,
    /// When a load last replaced its slots.
    #[cfg(feature = "snapshot")]
    wiped: Version,
    /// Last, so that it is freed after the components are dropped, even if one of them panics.
    #[cfg(feature = "alloc")]
    allocation: Option<region::Allocation>,
    contents: PhantomData<S>,
}

// SAFETY: the store owns its region and the components in it, and `S` is `Send` only if they are.
unsafe impl<S: Schema + Send> Send for Store<S> {}
// SAFETY: `&Store` writes only atomics and lends only `&T`, and `S` is `Sync` only if every `T` is.
unsafe impl<S: Schema + Sync> Sync for Store<S> {}

impl<S: Schema> Store<S> {
    /// An empty store.
    ///
    /// # Safety
    ///
    /// `plan` is for `S`. `region` has its layout, and is the store's for as long as that lives.
    /// It may hold anything.
    #[inline]
    unsafe fn new(plan: &Plan, region: NonNull<u8>) -> Self {
        // SAFETY: the plan gives each pool its own aligned part of the region.
        unsafe {
            let records = region.add(plan.records_at);
            records.write_bytes(0, plan.slots_at - plan.records_at);
            let heads = region.add(plan.heads_at).cast();
            let mut store = ManuallyDrop::new(Self {
                slots: Slots::new(region.add(plan.slots_at).cast(), plan.entities),
                chunks: Chunks::new(heads, region, plan.chunks, plan.geometry.chunk_stride()),
                archetypes: Archetypes::new(
                    records,
                    region.add(plan.buckets_at),
                    plan.archetypes,
                    plan.bucket_bits,
                    plan.geometry,
                ),
                version: Version::ZERO.next(),
                clock: Clock::NEW,
                #[cfg(feature = "snapshot")]
                wiped: Version::ZERO,
                #[cfg(feature = "alloc")]
                allocation: None,
                contents: PhantomData,
            });
            // Should a chunk component's `Default` panic, there are no resources to drop yet.
            store.set_up_header(
                plan,
                region,
                plan.slots_at + plan.entities as usize * size_of::<Slot>(),
            );
            ManuallyDrop::into_inner(store)
        }
    }

    /// The number of entities.
    #[inline]
    pub fn len(&self) -> usize {
        self.slots.len() as usize
    }

    /// What a write is stamped with now.
    #[inline(always)]
    pub fn version(&self) -> Version {
        self.version
    }

    /// Returns the current version, and starts the next.
    #[inline]
    pub fn checkpoint(&mut self) -> Version {
        let next = self.version.next();
        core::mem::replace(&mut self.version, next)
    }

    /// The oldest archetype.
    #[inline(always)]
    pub fn first_archetype(&self) -> Option<ArchetypePtr> {
        self.archetypes.first
    }

    #[inline(always)]
    pub fn slot_table(&self) -> SlotTable {
        self.slots.table()
    }

    /// The entity that lives in a slot.
    #[inline]
    pub fn entity_of_slot(&self, slot: u32) -> Option<Entity> {
        // SAFETY: the slot has a row, so an entity lives in it.
        self.row_of_slot(slot)
            .map(|_| unsafe { self.slot_table().entity(slot) })
    }

    /// See [`World::age_free_slots`](crate::World::age_free_slots).
    pub fn age_free_slots(&mut self, lives: u32) {
        self.slots.age(lives);
    }

    /// See [`World::skip_to_version`](crate::World::skip_to_version).
    pub fn skip_to_version(&mut self, number: u64) {
        self.version = self.version.at_least(number);
    }
}

impl<S: Schema> Drop for Store<S> {
    fn drop(&mut self) {
        if Uses::<S>::DESTRUCTORS {
            self.clear_unobserved();
        }
        // SAFETY: the store is going.
        unsafe { self.tear_down_header() };
    }
}

/// One chunk head, archetype record, hash bucket and slot, in order of falling alignment.
pub(crate) const fn element_layouts<S: Schema>() -> [alloc::Layout; 4] {
    const {
        let head = alloc::Layout::new::<ChunkHead>();
        let (record, bucket) = (Record::<S>::LAYOUT, Archetypes::<S>::BUCKET);
        let slot = alloc::Layout::new::<Slot>();
        assert!(head.align() >= record.align() && record.align() >= bucket.align());
        assert!(bucket.align() >= slot.align());
        [head, record, bucket, slot]
    }
}

/// # Safety
///
/// `id` is of the schema.
#[inline(always)]
unsafe fn shape<S: Schema>(id: u8) -> &'static Shape {
    // SAFETY: the caller's promise.
    unsafe { S::SHAPES.get_unchecked(usize::from(id)) }
}

/// # Safety
///
/// `shape` is of the schema, and of a kind that has an extra.
#[inline(always)]
unsafe fn extra<S: Schema>(shape: &Shape) -> &'static Extra {
    // SAFETY: the caller's promise.
    unsafe { S::EXTRAS.get_unchecked(usize::from(shape.extra)) }
}
