//! The state of what only some schemas have. It lies in the region, right before the chunk heads,
//! so that a `World` is no larger for it.
//!
//! ```text
//! resources, queues, defaults of chunk components | shared pool | edge pool | chunk heads
//! ```
//!
//! A member with a capacity, such as `Events<T>[16]`, has these parts:
//!
//! ```text
//! head | a slot for each of the first capacity | a spare for each of the second
//! ```

use core::alloc::Layout;
use core::marker::PhantomData;
use core::ptr::{NonNull, slice_from_raw_parts_mut};

use super::chunk::ChunkHead;
use super::edges::{EdgePool, Reading};
use super::plan::Plan;
use super::shared::SharedPool;
use super::{Id, ResourceCell, SlotTable, Store};
use crate::error::Pool;
use crate::schema::{
    Census, ComponentInfo, Has, Kind, Placement, Resource, Schema, Sizing, Uses, header_values_end,
};
use crate::target::concealed;
use crate::version::Version;

/// The layout of the header, and of the elements of its pools.
pub(super) struct Header<S>(PhantomData<S>);

impl<S: Schema> Header<S> {
    const POOLS: usize = Uses::<S>::RELATIONS as usize * size_of::<EdgePool<Reading>>()
        + Uses::<S>::SHARED as usize * size_of::<SharedPool>();
    pub const BYTES: usize = {
        let align = align_of::<ChunkHead>();
        assert!(align == align_of::<EdgePool<Reading>>() && align == align_of::<SharedPool>());
        header_values_end(S::COMPONENTS).next_multiple_of(align) + Self::POOLS
    };
    const EDGE_DATA: Layout = Census::of(S::COMPONENTS, Kind::Relation).value;
    const SHARED_VALUE: Layout = Census::of(S::COMPONENTS, Kind::Shared).value;
}

/// The offsets of the arrays of those pools, which end a region.
pub(super) struct PoolLayout {
    edges: u64,
    edge_data: u64,
    owners: u64,
    values: u64,
    pub end: u64,
}

impl PoolLayout {
    /// `start` is a multiple of 4.
    #[inline(always)]
    pub const fn new<S: Schema>(start: u64, edge_count: u32, value_count: u32) -> Self {
        const fn align(offset: u64, to: usize) -> u64 {
            (offset + (to as u64 - 1)) & !(to as u64 - 1)
        }
        let (data, value) = (Header::<S>::EDGE_DATA, Header::<S>::SHARED_VALUE);
        let edge_data = align(start + EdgePool::<Reading>::bytes(edge_count), data.align());
        let owners = align(edge_data + edge_count as u64 * data.size() as u64, 4);
        let values = align(owners + SharedPool::bytes(value_count), value.align());
        Self {
            edges: start,
            edge_data,
            owners,
            values,
            end: values + value_count as u64 * value.size() as u64,
        }
    }
}

/// Where the edge pool lies if the schema has relations, whatever else it has.
#[inline(always)]
pub(super) fn edge_pool<M>(heads: NonNull<ChunkHead>) -> *mut EdgePool<M> {
    heads.as_ptr().cast::<EdgePool<M>>().wrapping_sub(1)
}

/// What a member with a capacity keeps in the header.
pub(crate) trait Pooled: 'static {
    type Head: 'static;
    type Slot: Copy + 'static;
    type Spare: Copy + 'static;
    /// What its slots are.
    const POOL: Pool;
    const HEAD: Self::Head;
    const SLOT: Self::Slot;
    const SPARE: Self::Spare;
    /// The most slots, and the most spares.
    const LIMITS: [usize; 2];
}

/// Where the parts of a [`Pooled`] member lie.
pub(crate) struct PoolParts<M: Pooled> {
    pub head: *mut M::Head,
    pub slots: *mut [M::Slot],
    spares: *mut [M::Spare],
}

pub(crate) type PartsRef<'a, M> = (
    &'a <M as Pooled>::Head,
    &'a [<M as Pooled>::Slot],
    &'a [<M as Pooled>::Spare],
);
pub(crate) type PartsMut<'a, M> = (
    &'a mut <M as Pooled>::Head,
    &'a mut [<M as Pooled>::Slot],
    &'a mut [<M as Pooled>::Spare],
);

impl<M: Pooled> PoolParts<M> {
    pub(super) const SIZING: Sizing = Sizing {
        slot: Layout::new::<M::Slot>(),
        spare: Layout::new::<M::Spare>(),
        limits: M::LIMITS,
    };

    /// The parts of the member with this `placement`, whose value lies at `at`.
    #[inline(always)]
    pub fn at(at: *mut u8, placement: &Placement) -> Self {
        let [slots, spares] = placement.capacity.map(|count| count as usize);
        let [slots_at, spares_at, _] = Self::SIZING.offsets(size_of::<M::Head>(), [slots, spares]);
        Self {
            head: at.cast(),
            slots: slice_from_raw_parts_mut(at.wrapping_add(slots_at).cast(), slots),
            spares: slice_from_raw_parts_mut(at.wrapping_add(spares_at).cast(), spares),
        }
    }

    /// Gives the parts their first values.
    ///
    /// # Safety
    ///
    /// The member's entry was made for `M`, and its store is being set up.
    #[inline(always)]
    pub unsafe fn fill(&self) {
        let Self {
            head,
            slots,
            spares,
        } = *self;
        // SAFETY: the parts were given room by the same offsets.
        unsafe {
            head.write(M::HEAD);
            (0..slots.len()).for_each(|index| slots.cast::<M::Slot>().add(index).write(M::SLOT));
            (0..spares.len())
                .for_each(|index| spares.cast::<M::Spare>().add(index).write(M::SPARE));
        }
    }

    /// # Safety
    ///
    /// The member's entry was made for `M`. For `'a` its store lives, and nothing writes the parts.
    #[inline(always)]
    pub unsafe fn get<'a>(self) -> PartsRef<'a, M> {
        // SAFETY: the parts were given room by the same offsets, and set up with the store.
        unsafe { (&*self.head, &*self.slots, &*self.spares) }
    }

    /// # Safety
    ///
    /// The member's entry was made for `M`. For `'a` its store lives, and nothing else uses the parts.
    #[inline(always)]
    pub unsafe fn get_mut<'a>(self) -> PartsMut<'a, M> {
        // SAFETY: the parts were given room by the same offsets, and set up with the store.
        unsafe { (&mut *self.head, &mut *self.slots, &mut *self.spares) }
    }
}

impl ComponentInfo {
    /// The entry for a member with the parts of `M`, which is yet to be given its capacity.
    pub(crate) const fn pooled<M: Pooled>(name: &'static str, kind: Kind) -> Self {
        let mut info = Self::bare(name, kind, Layout::new::<M::Head>());
        (info.sizing, info.is_state) = (Some(PoolParts::<M>::SIZING), false);
        // SAFETY: the store passes the place that this entry's sizing has given the member.
        info.placement.set_up =
            Some(|at, placement| unsafe { PoolParts::<M>::at(at, placement).fill() });
        info.placement.pool = Some(M::POOL);
        info
    }
}

impl<S: Schema> Store<S> {
    /// Fills in the header.
    ///
    /// # Safety
    ///
    /// The store is being made from `plan` and `region`, and `slots_end` is an offset in that.
    #[inline]
    pub(super) unsafe fn set_up_header(
        &mut self,
        plan: &Plan,
        region: NonNull<u8>,
        slots_end: usize,
    ) {
        let pools = PoolLayout::new::<S>(slots_end as u64, plan.edges, plan.shared_values);
        // SAFETY: the plan has left room for the header, and for the pools by this same layout.
        unsafe {
            let at = |offset: u64| region.add(offset as usize);
            if Uses::<S>::RELATIONS {
                let stride = Header::<S>::EDGE_DATA.size();
                let pool = EdgePool::new(at(pools.edges), at(pools.edge_data), stride, plan.edges);
                edge_pool(self.chunks.heads).write(pool);
            }
            if Uses::<S>::SHARED {
                let (stride, count) = (Header::<S>::SHARED_VALUE.size(), plan.shared_values);
                let pool = SharedPool::new(at(pools.owners), at(pools.values), stride, count);
                self.before_heads::<SharedPool>(Header::<S>::POOLS)
                    .write(pool);
            }
            for placement in S::PLACEMENTS {
                if let Some(set_up) = placement.set_up {
                    set_up(self.header_value(placement), placement);
                }
            }
        }
    }

    /// Drops the resources and the commands. If a destructor panics, the later ones leak.
    ///
    /// # Safety
    ///
    /// None is used again.
    #[inline]
    pub(super) unsafe fn tear_down_header(&mut self) {
        for placement in S::PLACEMENTS {
            if let Some(tear_down) = placement.tear_down {
                // SAFETY: only a value in the header has that hook, and it was set up.
                unsafe { tear_down(self.header_value(placement), placement) };
            }
        }
    }

    #[inline(always)]
    fn before_heads<T>(&self, bytes: usize) -> *mut T {
        self.chunks.heads.as_ptr().wrapping_byte_sub(bytes).cast()
    }

    /// The pool of shared values, if the schema has shared components.
    #[inline(always)]
    pub fn shared_pool(&self) -> Option<&SharedPool> {
        // SAFETY: it was set up with the store, and is never borrowed mutably.
        Uses::<S>::SHARED.then(|| unsafe { &*self.before_heads(Header::<S>::POOLS) })
    }

    /// The value of a member that has one in the header. The header starts where the chunks end, so it
    /// is aligned.
    #[inline(always)]
    pub(super) fn header_value(&self, placement: &Placement) -> *mut u8 {
        // SAFETY: it lies in the region.
        let value = unsafe { self.header.add(placement.at) };
        // A load on Thumb-2 can add less than 4 KB to its address.
        if placement.at < 3 << 10 {
            value
        } else {
            concealed(value)
        }
        .as_ptr()
    }

    /// Where the parts of a member lie, if those are the parts of `M`.
    #[inline(always)]
    pub fn parts<M: Pooled>(&self, id: Id<S>) -> PoolParts<M> {
        let placement = id.placement().unwrap_or(&Placement::NONE);
        PoolParts::at(self.header_value(placement), placement)
    }

    #[inline(always)]
    fn resource_at<T: 'static>(&self) -> *mut ResourceCell<T>
    where
        S: Has<Resource<T>>,
    {
        self.header_value(Id::<S>::of().placement().unwrap_or(&Placement::NONE))
            .cast()
    }

    #[inline(always)]
    pub fn resource<T: 'static>(&self) -> &Option<T>
    where
        S: Has<Resource<T>>,
    {
        &self.resource_cell().value
    }

    #[inline(always)]
    pub fn resource_cell<T: 'static>(&self) -> &ResourceCell<T>
    where
        S: Has<Resource<T>>,
    {
        // SAFETY: it was set up with the store, and `&self` excludes writers.
        unsafe { &*self.resource_at() }
    }

    #[inline(always)]
    pub fn header_mut(&mut self) -> HeaderMut<'_, S> {
        HeaderMut(self)
    }

    /// The header of a store that others use too.
    ///
    /// # Safety
    ///
    /// Nothing else uses the members that are reached through the result, while they are borrowed.
    #[inline(always)]
    pub unsafe fn header_unchecked(&self) -> HeaderMut<'_, S> {
        HeaderMut(self)
    }

    /// The size of its region.
    #[cfg(feature = "inspect")]
    pub fn region_bytes(&self) -> u64 {
        let pools = self.slots.end() - self.chunks.heads.addr().get() + Header::<S>::BYTES;
        let chunks =
            u64::from(self.chunks.capacity) * u64::from(self.archetypes.geometry.chunk_stride());
        let edges = self.edges().map_or(0, |pool| pool.capacity());
        let values = self
            .shared_pool()
            .map_or(0, |pool| pool.owners().len() as u32);
        PoolLayout::new::<S>(chunks + pools as u64, edges, values).end
    }
}

/// The resources, queues and edges of a store, for writing. It reaches no row, so it can be had while
/// one is borrowed.
pub(crate) struct HeaderMut<'s, S: Schema>(pub(super) &'s Store<S>);

impl<'s, S: Schema> HeaderMut<'s, S> {
    #[inline(always)]
    pub fn reborrow(&mut self) -> HeaderMut<'_, S> {
        HeaderMut(self.0)
    }

    #[inline(always)]
    pub fn slots(&self) -> SlotTable<'s> {
        self.0.slots.table()
    }

    /// Opens a resource for writing, which counts as a change.
    #[inline(always)]
    pub fn resource<T: 'static>(self) -> &'s mut Option<T>
    where
        S: Has<Resource<T>>,
    {
        let (version, cell) = (self.0.version, self.resource_cell());
        cell.written = Version::to_words(version);
        &mut cell.value
    }

    #[inline(always)]
    pub fn resource_cell<T: 'static>(self) -> &'s mut ResourceCell<T>
    where
        S: Has<Resource<T>>,
    {
        // SAFETY: it was set up with the store, and the header is borrowed mutably for `'s`.
        unsafe { &mut *self.0.resource_at() }
    }
}
