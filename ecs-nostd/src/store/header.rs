//! The state of what only some schemas have. It lies in the region, right before the chunk heads,
//! so that a `World` is no larger for it.
//!
//! ```text
//! resources, queues, defaults of chunk components | shared pool | edge pool | chunk heads
//! ```

use core::alloc::Layout;
use core::marker::PhantomData;
use core::ptr::NonNull;

use super::edges::EdgePool;
use super::shared::SharedPool;
use super::{ChunkHead, Store, extra, shape};
use crate::config::Plan;
use crate::schema::{Census, Extra, Kind, Uses, header_values_end};
use crate::{Has, Resource, Schema};

/// The layout of the header, and of the elements of its pools.
pub(crate) struct Header<S>(PhantomData<S>);

impl<S: Schema> Header<S> {
    const POOLS: usize = Uses::<S>::RELATIONS as usize * size_of::<EdgePool>()
        + Uses::<S>::SHARED as usize * size_of::<SharedPool>();
    pub const BYTES: usize = {
        let align = align_of::<ChunkHead>();
        assert!(align == align_of::<EdgePool>() && align == align_of::<SharedPool>());
        header_values_end(S::COMPONENTS).next_multiple_of(align) + Self::POOLS
    };
    const EDGE_DATA: Layout = Census::of(S::COMPONENTS, Kind::Relation).value;
    const SHARED_VALUE: Layout = Census::of(S::COMPONENTS, Kind::Shared).value;
}

/// The offsets of the arrays of those pools, which end a region.
pub(crate) struct PoolLayout {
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
        let edge_data = align(start + EdgePool::bytes(edge_count), data.align());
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

/// Where the edge pool lies, whatever else the schema has.
///
/// # Safety
///
/// These are the heads of a store whose schema has relations.
#[inline(always)]
pub(super) unsafe fn edge_pool(heads: NonNull<ChunkHead>) -> NonNull<EdgePool> {
    // SAFETY: the caller's promise.
    unsafe { heads.cast::<EdgePool>().sub(1) }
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
                self.chunks
                    .heads
                    .byte_sub(Header::<S>::POOLS)
                    .cast()
                    .write(pool);
            }
            for extra in S::EXTRAS {
                if let Some(set_up) = extra.set_up {
                    set_up(self.header_value(extra), extra);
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
        for extra in S::EXTRAS {
            if let Some(tear_down) = extra.tear_down {
                // SAFETY: only a value in the header has that hook, and it was set up.
                unsafe { tear_down(self.header_value(extra), extra) };
            }
        }
    }

    /// The pool of edges, if the schema has relations.
    #[inline(always)]
    pub(super) fn edges(&self) -> Option<&EdgePool> {
        // SAFETY: it was set up with the store, and is never borrowed mutably.
        Uses::<S>::RELATIONS.then(|| unsafe { edge_pool(self.chunks.heads).as_ref() })
    }

    /// The pool of shared values, if the schema has shared components.
    #[inline(always)]
    pub(super) fn shared(&self) -> Option<&SharedPool> {
        // SAFETY: it was set up with the store, and is never borrowed mutably.
        Uses::<S>::SHARED.then(|| unsafe {
            self.chunks
                .heads
                .byte_sub(Header::<S>::POOLS)
                .cast()
                .as_ref()
        })
    }

    /// # Safety
    ///
    /// `extra` is of the schema, and its member has a value in the header.
    #[inline(always)]
    pub(super) unsafe fn header_value(&self, extra: &Extra) -> NonNull<u8> {
        // SAFETY: the caller's promise. The header starts where the chunks end, so it is aligned.
        unsafe {
            self.chunks
                .heads
                .byte_sub(Header::<S>::BYTES)
                .byte_add(extra.at)
                .cast()
        }
    }

    #[inline(always)]
    pub fn resource_at<T: 'static>(&self) -> NonNull<Option<T>>
    where
        S: Has<Resource<T>>,
    {
        // SAFETY: the id is that of a resource of the schema.
        unsafe { self.header_value(extra::<S>(shape::<S>(S::ID))).cast() }
    }

    #[inline(always)]
    pub fn resource<T: 'static>(&self) -> &Option<T>
    where
        S: Has<Resource<T>>,
    {
        // SAFETY: it was set up with the store, and `&self` excludes writers.
        unsafe { self.resource_at().as_ref() }
    }

    #[inline(always)]
    pub fn resource_mut<T: 'static>(&mut self) -> &mut Option<T>
    where
        S: Has<Resource<T>>,
    {
        // SAFETY: it was set up with the store, and `&mut self` excludes all others.
        unsafe { self.resource_at().as_mut() }
    }
}
