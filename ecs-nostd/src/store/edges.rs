//! The pool of edges.
//!
//! An edge is in two lists: that of its source and that of its target, each for its relation
//! alone. The first edge of a list stands for it in a hash table by slot, so an entity without
//! edges takes no memory here.

use core::cell::Cell;
use core::iter::successors;
use core::num::NonZero;
use core::ops;
use core::ptr::NonNull;

use crate::geometry::WIDE_INDICES;
use crate::{Error, Pool, PoolUsage};

/// Holds the index of any slot, and the id of any edge. See [`WIDE_INDICES`].
#[cfg(all(target_arch = "arm", target_os = "none"))]
pub(super) type Index = u16;
#[cfg(not(all(target_arch = "arm", target_os = "none")))]
pub(super) type Index = u32;

pub(crate) const MAX_EDGES: usize = if WIDE_INDICES {
    1 << 28
} else {
    u16::MAX as usize
};

/// The position of an edge, from 1. It is used only with the pool that gave it out, and not after
/// that is cleared.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct EdgeId(pub NonZero<Index>);

type Link = Cell<Option<EdgeId>>;

/// An end of an edge.
#[derive(Clone, Copy)]
pub(super) enum End {
    Source,
    Target,
}

impl End {
    #[inline(always)]
    pub fn other(self) -> Self {
        match self {
            Self::Source => Self::Target,
            Self::Target => Self::Source,
        }
    }
}

/// An edge's place in the list of one of its ends.
pub(super) struct Node {
    pub slot: Index,
    pub next: Link,
    /// For the first, the last.
    pub previous: Cell<EdgeId>,
    /// For the first, the next list in its bucket.
    next_list: Link,
}

pub(super) struct Edge {
    nodes: [Node; 2],
    /// While a tree is instantiated, the copy of the source, and while observers are told of a
    /// despawn, a link. Otherwise the source.
    pub copy: Cell<Index>,
    pub kind: Cell<EdgeKind>,
}

impl Edge {
    #[inline(always)]
    pub fn relation(&self) -> u8 {
        self.kind.get().relation
    }

    /// Changes its bond, if that is `from`.
    #[inline]
    pub fn rebond(&self, from: Bond, bond: Bond) {
        if self.kind.get().bond == from {
            self.kind.update(|kind| EdgeKind { bond, ..kind });
        }
    }
}

/// What the pool knows of an edge's relation.
#[derive(Clone, Copy)]
pub(super) struct EdgeKind {
    pub relation: u8,
    pub bond: Bond,
}

/// What becomes of an edge's source when its target is despawned.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Bond {
    Loose,
    Despawns,
    /// As `Despawns`, and a despawn that has begun is known to take the source.
    Doomed,
}

impl ops::Index<End> for Edge {
    type Output = Node;

    #[inline(always)]
    fn index(&self, end: End) -> &Node {
        &self.nodes[end as usize]
    }
}

/// The pool. It changes only under a `&mut` of its store, and no borrow of an edge is kept past
/// its reuse.
pub struct EdgePool {
    edges: NonNull<Edge>,
    /// Two for each hash: one for sources, and one for targets.
    buckets: NonNull<Link>,
    data: NonNull<u8>,
    stride: usize,
    hash_mask: u32,
    capacity: u32,
    /// This many edges are initialised.
    fresh: Cell<u32>,
    used: Cell<u32>,
    peak: Cell<u32>,
    /// These two lists run through the nodes of the sources.
    first_free: Link,
    /// Edges that have lost their target, and whose source is yet to be despawned.
    first_doomed: Link,
    /// Meaningful only while there is a first.
    last_doomed: Link,
}

impl ops::Index<EdgeId> for EdgePool {
    type Output = Edge;

    #[inline(always)]
    fn index(&self, id: EdgeId) -> &Edge {
        debug_assert!(id.0.get() as usize <= self.fresh.get() as usize);
        // SAFETY: an id is of an edge that this pool has initialised.
        unsafe { self.edges.add(id.0.get() as usize - 1).as_ref() }
    }
}

impl EdgePool {
    const fn bucket_count(capacity: u32) -> usize {
        match capacity.checked_ilog2() {
            Some(bits) => 2 << bits,
            None => 0,
        }
    }

    /// The size of `capacity` edges with their buckets, but without their data.
    pub(super) const fn bytes(capacity: u32) -> u64 {
        capacity as u64 * size_of::<Edge>() as u64
            + Self::bucket_count(capacity) as u64 * size_of::<Link>() as u64
    }

    /// # Safety
    ///
    /// `capacity` is from 1 to [`MAX_EDGES`]. `edges` points to [`bytes`](Self::bytes) of room,
    /// aligned to 4, and `data` to `stride` for each edge. Both are the pool's while it lives.
    #[inline]
    pub(super) unsafe fn new(
        edges: NonNull<u8>,
        data: NonNull<u8>,
        stride: usize,
        capacity: u32,
    ) -> Self {
        let edges = edges.cast::<Edge>();
        let pool = Self {
            edges,
            // SAFETY: the caller's promise.
            buckets: unsafe { edges.add(capacity as usize) }.cast(),
            data,
            stride,
            hash_mask: (Self::bucket_count(capacity) / 2 - 1) as u32,
            capacity,
            fresh: Cell::new(0),
            used: Cell::new(0),
            peak: Cell::new(0),
            first_free: Cell::new(None),
            first_doomed: Cell::new(None),
            last_doomed: Cell::new(None),
        };
        pool.clear();
        pool
    }

    /// Frees every edge.
    pub(super) fn clear(&self) {
        // SAFETY: there are that many buckets, and a zeroed link is `None`.
        unsafe {
            self.buckets
                .write_bytes(0, Self::bucket_count(self.capacity))
        };
        self.fresh.set(0);
        self.used.set(0);
        self.first_free.set(None);
    }

    pub(super) fn usage(&self) -> PoolUsage {
        PoolUsage {
            used: self.used.get(),
            peak: self.peak.get(),
            limit: self.capacity,
        }
    }

    /// Where an edge's data lies.
    #[inline(always)]
    pub(super) fn data(&self, id: EdgeId) -> NonNull<u8> {
        // SAFETY: an id is within the capacity.
        unsafe { self.data.add((id.0.get() as usize - 1) * self.stride) }
    }

    /// Gives `to` the data of `from`, which is another edge.
    #[inline]
    pub(super) fn copy_data(&self, from: EdgeId, to: EdgeId) {
        // SAFETY: each has `stride` bytes of its own, which hold a `Copy` value.
        unsafe {
            self.data(from)
                .copy_to_nonoverlapping(self.data(to), self.stride)
        }
    }

    #[inline(always)]
    fn bucket(&self, end: End, slot: Index) -> &Link {
        let index = (slot as usize & self.hash_mask as usize) * 2 + end as usize;
        // SAFETY: the mask keeps it within the buckets, which are initialised.
        unsafe { self.buckets.add(index).as_ref() }
    }

    /// The first edge of each list that has `slot` at `end`.
    #[inline]
    pub(super) fn lists(&self, end: End, slot: Index) -> impl Iterator<Item = EdgeId> {
        successors(self.bucket(end, slot).get(), move |&first| {
            self[first][end].next_list.get()
        })
        .filter(move |&first| self[first][end].slot == slot)
    }

    /// The link to the first edge of a list, or else the empty one that ends its bucket.
    fn list(&self, end: End, slot: Index, relation: u8) -> &Link {
        let mut link = self.bucket(end, slot);
        while let Some(first) = link.get() {
            let edge = &self[first];
            if edge[end].slot == slot && edge.relation() == relation {
                break;
            }
            link = &edge[end].next_list;
        }
        link
    }

    /// The first edge of `relation` that has `slot` at `end`.
    #[inline]
    pub(super) fn first(&self, end: End, slot: Index, relation: u8) -> Option<EdgeId> {
        self.list(end, slot, relation).get()
    }

    /// `first`, and the edges that follow it in the list of its `end`.
    #[inline]
    pub(super) fn from(&self, first: Option<EdgeId>, end: End) -> impl Iterator<Item = EdgeId> {
        successors(first, move |&id| self[id][end].next.get())
    }

    /// The edges of every relation that have `slot` at `end`.
    #[inline]
    pub(super) fn all_at(&self, end: End, slot: Index) -> impl Iterator<Item = EdgeId> {
        self.lists(end, slot)
            .flat_map(move |first| self.from(Some(first), end))
    }

    /// The edge between two slots. It is in both their lists, so the shorter bounds the search.
    pub(super) fn find(&self, source: Index, relation: u8, target: Index) -> Option<EdgeId> {
        let outgoing = self.from(self.first(End::Source, source, relation), End::Source);
        let incoming = self.from(self.first(End::Target, target, relation), End::Target);
        outgoing.zip(incoming).find_map(|(out, into)| {
            let out = Some(out).filter(|&id| self[id][End::Target].slot == target);
            out.or(Some(into).filter(|&id| self[id][End::Source].slot == source))
        })
    }

    #[inline]
    pub(super) fn require(&self, count: usize) -> Result<(), Error> {
        if count <= (self.capacity - self.used.get()) as usize {
            return Ok(());
        }
        Err(Error::Full {
            pool: Pool::Edges,
            limit: self.capacity,
        })
    }

    /// Adds an edge, whose data is the caller's to write. In its target's list it goes last, or
    /// `before` one that is there.
    pub(super) fn add(
        &self,
        source: Index,
        kind: EdgeKind,
        target: Index,
        before: Option<EdgeId>,
    ) -> Result<EdgeId, Error> {
        self.require(1)?;
        let id = match self.first_free.get() {
            Some(id) => {
                self.first_free.set(self[id][End::Source].next.get());
                id
            }
            None => EdgeId(
                NonZero::<Index>::MIN
                    .saturating_add(self.fresh.replace(self.fresh.get() + 1) as Index),
            ),
        };
        self.used.set(self.used.get() + 1);
        self.peak.set(self.peak.get().max(self.used.get()));
        let node = |slot| Node {
            slot,
            next: Cell::new(None),
            previous: Cell::new(id),
            next_list: Cell::new(None),
        };
        let edge = Edge {
            nodes: [node(source), node(target)],
            copy: Cell::new(source),
            kind: Cell::new(kind),
        };
        // SAFETY: there was room, so the id is within the capacity. Nothing borrows a free edge.
        unsafe { self.edges.add(id.0.get() as usize - 1).write(edge) };
        self.link(id, End::Source, None);
        self.link(id, End::Target, before);
        Ok(id)
    }

    fn link(&self, id: EdgeId, end: End, before: Option<EdgeId>) {
        let node = &self[id][end];
        let list = self.list(end, node.slot, self[id].relation());
        let Some(first) = list.get() else {
            return list.set(Some(id));
        };
        let previous = self[before.unwrap_or(first)][end].previous.replace(id);
        node.previous.set(previous);
        node.next.set(before);
        if before == Some(first) {
            node.next_list.set(self[first][end].next_list.get());
            list.set(Some(id));
        } else {
            self[previous][end].next.set(Some(id));
        }
    }

    fn unlink(&self, id: EdgeId, end: End) {
        let node = &self[id][end];
        let list = self.list(end, node.slot, self[id].relation());
        let (first, previous, next) = (
            list.get().unwrap_or(id),
            node.previous.get(),
            node.next.get(),
        );
        self[next.unwrap_or(first)][end].previous.set(previous);
        match next {
            _ if first != id => self[previous][end].next.set(next),
            Some(next) => {
                self[next][end].next_list.set(node.next_list.get());
                list.set(Some(next));
            }
            None => list.set(node.next_list.get()),
        }
    }

    /// Moves an edge in its target's list: to the end, or `before` another that is there.
    pub(super) fn reorder(&self, id: EdgeId, before: Option<EdgeId>) {
        // A list of one is left alone, so the lists of a bucket keep their order.
        if self[id][End::Target].next.get() != before {
            self.unlink(id, End::Target);
            self.link(id, End::Target, before);
        }
    }

    /// Removes an edge that is in its lists. Its data stays until the next is added.
    pub(super) fn remove(&self, id: EdgeId) {
        self.unlink(id, End::Source);
        self.unlink(id, End::Target);
        self.free(id);
    }

    fn free(&self, id: EdgeId) {
        self[id][End::Source]
            .next
            .set(self.first_free.replace(Some(id)));
        self.used.set(self.used.get() - 1);
    }

    /// Removes every edge of a slot. Those that despawn their source become doomed, in an order
    /// that depends only on that of the lists.
    #[inline]
    pub(super) fn detach(&self, slot: Index) {
        if self.bucket(End::Source, slot).get().is_some()
            || self.bucket(End::Target, slot).get().is_some()
        {
            self.detach_lists(slot);
        }
    }

    fn detach_lists(&self, slot: Index) {
        while let Some(id) = self.lists(End::Source, slot).next() {
            self.remove(id);
        }
        while let Some(id) = self
            .lists(End::Target, slot)
            .min_by_key(|&id| self[id].relation())
        {
            self.unlink(id, End::Source);
            self.unlink(id, End::Target);
            if self[id].kind.get().bond == Bond::Loose {
                self.free(id);
                continue;
            }
            self[id][End::Source].next.set(None);
            match (self.first_doomed.get(), self.last_doomed.replace(Some(id))) {
                (Some(_), Some(last)) => self[last][End::Source].next.set(Some(id)),
                _ => self.first_doomed.set(Some(id)),
            }
        }
    }

    /// Frees the oldest doomed edge, and returns its source, which may be dead by now.
    #[inline]
    pub(super) fn next_doomed(&self) -> Option<Index> {
        let id = self.first_doomed.get()?;
        self.first_doomed.set(self[id][End::Source].next.get());
        self.free(id);
        Some(self[id][End::Source].slot)
    }

    /// The first edge of every list at `end`.
    pub(super) fn all_lists(&self, end: End) -> impl Iterator<Item = EdgeId> {
        let firsts = (0..=self.hash_mask).map(move |hash| self.bucket(end, hash as Index).get());
        firsts.flat_map(move |first| successors(first, move |&id| self[id][end].next_list.get()))
    }

    /// For the checker: how many edges should be in the lists, unless one is lost.
    pub(super) fn listed(&self) -> Option<u32> {
        let [free, doomed] = [&self.first_free, &self.first_doomed].map(|first| {
            self.from(first.get(), End::Source)
                .take(self.capacity as usize + 1)
                .count() as u32
        });
        let used = self.used.get();
        used.checked_sub(doomed)
            .filter(|_| free + used == self.fresh.get())
    }
}
