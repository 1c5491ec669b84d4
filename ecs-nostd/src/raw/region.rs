//! Where a store's memory comes from: a static, a region of the caller's, or the heap.

use core::cell::UnsafeCell;
use core::marker::PhantomData;
use core::mem::{ManuallyDrop, MaybeUninit};
use core::ptr::NonNull;
use core::sync::atomic::{AtomicBool, Ordering};

use super::Store;
use super::archetypes::Archetypes;
use super::chunk::Chunks;
use super::header::Header;
use super::plan::Plan;
use super::slots::{Slot, Slots};
use crate::clock::Clock;
use crate::config::Config;
use crate::error::{Error, Rejected};
use crate::schema::{CHUNK_ALIGN, Schema};
use crate::version::Version;

/// The memory of a static store. It is all zero, so it lands in `.bss`, but nothing relies on that.
#[repr(C, align(64))]
pub struct Region<const BYTES: usize>(UnsafeCell<MaybeUninit<[u8; BYTES]>>);

const _: () = assert!(align_of::<Region<0>>() == CHUNK_ALIGN);

// SAFETY: a region has no methods. Only the one store that wins its flag reaches inside.
unsafe impl<const BYTES: usize> Sync for Region<BYTES> {}

impl<const BYTES: usize> Region<BYTES> {
    /// A region that no store has used.
    pub const fn zeroed() -> Self {
        Self(UnsafeCell::new(MaybeUninit::zeroed()))
    }
}

/// The size of the region for `config`. Fails the build if that is invalid.
#[track_caller]
pub const fn region_bytes<S: Schema>(config: Config) -> usize {
    config.plan_or_fail_build::<S>().layout.size()
}

/// Whether a region has been handed out. It is a static of its own, because the region may lie
/// where start-up code does not clear it.
pub struct Taken(AtomicBool);

impl Taken {
    /// Not yet.
    pub const fn no() -> Self {
        Self(AtomicBool::new(false))
    }

    /// Sets the flag, and returns what it was. It guards no data, so it needs no ordering.
    #[inline]
    pub(crate) fn set(&self) -> bool {
        #[cfg(target_has_atomic = "8")]
        return self.0.swap(true, Ordering::Relaxed);
        #[cfg(not(target_has_atomic = "8"))]
        critical_section::with(|_| {
            let taken = self.0.load(Ordering::Relaxed);
            self.0.store(true, Ordering::Relaxed);
            taken
        })
    }
}

/// A static region with its flag and its plan.
pub struct StaticRegion<S> {
    start: NonNull<u8>,
    taken: &'static Taken,
    plan: Plan,
    schema: PhantomData<fn(S) -> S>,
}

// SAFETY: it holds no component, and the flag lets one thread only make a store of the region.
unsafe impl<S> Sync for StaticRegion<S> {}

impl<S: Schema> StaticRegion<S> {
    /// # Safety
    ///
    /// `region` is used with no other flag than `taken`.
    pub const unsafe fn new<const BYTES: usize>(
        region: &'static Region<BYTES>,
        taken: &'static Taken,
        config: Config,
    ) -> Self {
        let plan = config.plan_or_fail_build::<S>();
        assert!(plan.layout.size() <= BYTES);
        Self {
            start: NonNull::from_ref(region).cast(),
            taken,
            plan,
            schema: PhantomData,
        }
    }

    #[inline]
    pub(crate) fn take(&self) -> Result<Store<S>, Error> {
        if self.taken.set() {
            return Err(Error::StorageTaken);
        }
        // SAFETY: the region is static, aligned and large enough, and the flag made it ours.
        Ok(unsafe { Store::new(&self.plan, self.start) })
    }
}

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
                header: region.add(plan.heads_at - Header::<S>::BYTES),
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

    /// A store in the aligned part of `region`, which comes back with an error.
    pub fn in_region(
        config: Config,
        region: &'static mut [MaybeUninit<u8>],
    ) -> Result<Self, Rejected<&'static mut [MaybeUninit<u8>]>> {
        let plan = match config.plan::<S>() {
            Ok(plan) => plan,
            Err(error) => {
                return Err(Rejected {
                    error,
                    value: region,
                });
            }
        };
        let skip = region.as_ptr().addr().wrapping_neg() % CHUNK_ALIGN;
        let bytes = skip + plan.layout.size();
        if bytes > region.len() {
            let error = Error::OutOfMemory { bytes };
            return Err(Rejected {
                error,
                value: region,
            });
        }
        // SAFETY: that part of the region is aligned and large enough, and ours for good.
        Ok(unsafe { Self::new(&plan, NonNull::from(region).cast::<u8>().add(skip)) })
    }

    /// A store on the heap.
    #[cfg(feature = "alloc")]
    pub fn boxed(config: Config) -> Result<Self, Error> {
        let plan = config.plan::<S>()?;
        let layout = plan.layout;
        // SAFETY: a plan has at least one chunk, so its size is not zero.
        let start = NonNull::new(unsafe { alloc::alloc::alloc(layout) });
        let start = start.ok_or(Error::OutOfMemory {
            bytes: layout.size(),
        })?;
        // SAFETY: the allocation has the plan's layout, and lives as long as the store.
        let mut store = unsafe { Self::new(&plan, start) };
        store.allocation = Some(Allocation { start, layout });
        Ok(store)
    }
}

/// Frees a store's region when dropped.
#[cfg(feature = "alloc")]
pub(super) struct Allocation {
    start: NonNull<u8>,
    layout: core::alloc::Layout,
}

#[cfg(feature = "alloc")]
impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: it was allocated with this layout, and its store is gone.
        unsafe { alloc::alloc::dealloc(self.start.as_ptr(), self.layout) }
    }
}
