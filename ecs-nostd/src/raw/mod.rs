//! The unsafe core: slots, chunks and archetypes in one region of memory, behind a safe interface.
//!
//! Safe code reads a [`Store`] through handles that borrow it and name its schema: [`Archetype`],
//! [`Chunk`] and [`Row`]. It writes through [`RowMut`] and [`HeaderMut`], which borrow it mutably. To
//! come back to a row after a change it keeps an `Entity` or a [`Place`], which are checked at each use.
//! Only within this module do handles have the lifetime `'static`, which then stands for the store's.
//!
//! These invariants hold between calls, and the `unsafe` code relies on nothing else:
//!
//! 1. Every archetype in use has chunks. None of those is empty, and all but the last are full.
//! 2. Every row in use holds a value for each component of its archetype.
//! 3. Every row in use names a living slot that points back to it, and every living slot has a row.
//! 4. A signature in use has only ids of components, and for each shared one the key of a value of that
//!    type. The archetype's chunks point to those values.
//! 5. A record of an edge that is marked as having data holds a value of its relation.
//!
//! Destructors, `Clone`, `PartialEq` and a batch's iterator run in the middle of a call. That is sound
//! because the call has the store mutably, so they cannot reach it. While a snapshot is loaded, the third
//! invariant is weaker: see `loader`, and so is the second: see `open_rows`.

mod archetype;
mod archetypes;
mod bundle;
mod bundle_forms;
mod chunk;
mod edges;
mod edit;
#[cfg(test)]
mod fixture;
mod geometry;
mod header;
mod index;
mod keys;
#[cfg(feature = "snapshot")]
mod loader;
mod members;
#[cfg(feature = "snapshot")]
mod open_rows;
mod plan;
mod region;
mod rows;
mod shared;
mod slots;
mod spawn;
mod values;

use core::iter::successors;
use core::marker::PhantomData;

pub use archetype::{Archetype, Erased, Id};
pub(crate) use archetypes::Archetypes;
pub(crate) use bundle::BatchOf;
pub use bundle::{Bundle, BundleAccess, Parts, Visit};
pub use bundle_forms::{Named, NamedBundle};
use chunk::Chunks;
pub use chunk::{BitColumn, Chunk, Locator, SlotColumn};
pub(crate) use chunk::{BitWord, Place, Row, RowRef};
pub(crate) use edges::{Bond, Edge, EdgeData, EdgeId, EdgeLink, EdgePool, End, Reading, Writing};
pub use edit::RawColumn;
pub(crate) use edit::{RowMut, Writable};
pub use geometry::MAX_ROWS;
pub(crate) use geometry::VERSION_BYTES;
pub(crate) use header::{HeaderMut, PoolParts, Pooled};
pub use index::Needed;
use index::Page;
pub use keys::IndexPlace;
pub(crate) use keys::KeyId;
#[cfg(feature = "snapshot")]
pub(crate) use loader::{Loader, with_room_for};
pub use members::Scratch;
pub(crate) use members::{
    EventsMut, NewestEvents, ResourceCell, Ring, SignalQueue, SignalsId, group_of_one,
};
#[cfg(feature = "snapshot")]
pub(crate) use open_rows::{Bits, OpenRows, SLOT_ONCE};
pub use region::{Region, StaticRegion, Taken, region_bytes};
pub(crate) use shared::{SharedPool, with_keys};
pub(crate) use slots::Slot;
pub use slots::SlotTable;
use slots::Slots;
pub(crate) use values::Surroundings;
pub use values::{Cloner, NoClone};

use crate::clock::Clock;
use crate::entity::Entity;
use crate::error::Error;
use crate::schema::{Schema, Uses};
use crate::version::Version;

/// The data of a world.
pub(crate) struct Store<S: Schema> {
    slots: Slots,
    chunks: Chunks<S>,
    archetypes: Archetypes<S>,
    /// Where its header starts.
    header: core::ptr::NonNull<u8>,
    /// What a write stamps its column with.
    pub version: Version,
    pub clock: Clock,
    /// When a load last replaced its slots.
    #[cfg(feature = "snapshot")]
    pub wiped: Version,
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
    /// The pool of slots, for its counts and its list of free ones.
    #[inline(always)]
    pub fn slots(&self) -> &Slots {
        &self.slots
    }

    /// The pool of chunks, for its counts.
    #[inline(always)]
    pub fn chunk_pool(&self) -> &Chunks<S> {
        &self.chunks
    }

    /// The pool of archetypes.
    #[inline(always)]
    pub fn archetype_pool(&self) -> &Archetypes<S> {
        &self.archetypes
    }

    /// The archetypes in visiting order, which is oldest first.
    #[inline(always)]
    pub fn archetypes(&self) -> impl Iterator<Item = Archetype<'_, S>> {
        successors(self.archetypes.oldest(), |archetype| archetype.next())
    }

    /// The row of a living entity.
    #[inline(always)]
    pub fn locate(&self, entity: Entity) -> Result<Row<'_, S>, Error> {
        self.locator().locate(entity)
    }

    /// Returns the current version, and starts the next.
    #[inline]
    pub fn checkpoint(&mut self) -> Version {
        let version = self.version;
        self.version.advance();
        version
    }

    /// Leaves each free slot at most `lives` more entities, and at least one.
    #[cfg(feature = "__test_hooks")]
    pub fn age_free_slots(&mut self, lives: u32) {
        self.slots.age(lives);
    }
}

impl<S: Schema> Drop for Store<S> {
    fn drop(&mut self) {
        if Uses::<S>::DESTRUCTORS {
            self.clear();
        }
        // SAFETY: the store is going, so no value of its header is used again.
        unsafe { self.tear_down_header() };
    }
}

/// Implements `Copy` and comparison by the first field, for a handle whose parameters need neither.
macro_rules! handle {
    ([$($generics:tt)*] $type:ty) => {
        impl<$($generics)*> Clone for $type {
            #[inline(always)]
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<$($generics)*> Copy for $type {}
    };
    ([$($generics:tt)*] $type:ty, by $($field:tt)+) => {
        $crate::raw::handle!([$($generics)*] $type);

        impl<$($generics)*> PartialEq for $type {
            #[inline(always)]
            fn eq(&self, other: &Self) -> bool {
                $(self.$field == other.$field)&&+
            }
        }
    };
}
pub(crate) use handle;

/// What a handle holds beside its pointer: a borrow of a store, and exactly that store's schema.
pub(crate) type Borrow<'s, S> = PhantomData<(&'s (), fn(S) -> S)>;
