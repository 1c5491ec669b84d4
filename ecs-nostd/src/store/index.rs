//! The index by which a query passes over 32 archetypes at a time. A pool of few has none.
//!
//! Each archetype has a position, and positions rise along the visiting order. A page has 32:
//!
//! ```text
//! the archetype at each | the next page | which are taken | for each member, which have it
//! ```
//!
//! A new archetype takes the position after the last, and one that goes leaves a gap. A sweep goes
//! round the list and closes the gaps, a few archetypes for each new one, so no call does it all.

use core::cell::Cell;
use core::iter::successors;
use core::marker::PhantomData;
use core::ptr::NonNull;

use super::archetype::Link;
use super::{ArchetypePtr, Uses, keep_rolled};
use crate::Schema;
use crate::geometry::WORD_BITS;
use crate::schema::Signature;

/// The most archetypes of a pool without an index.
const FEW: usize = 32;
/// The archetypes that the sweep passes for each new one.
const STEPS: usize = 3;

/// The positions that a pool of `n` archetypes can need.
///
/// With each new archetype the sweep comes two closer to the end, so a round sees at most `⌈n / 2⌉`
/// new ones. It leaves no more positions in use than it has passed archetypes, and the new ones
/// take as many again, and one, before the next round ends.
const fn positions(n: usize) -> usize {
    n + 2 * n.div_ceil(STEPS - 1) + 1
}

struct PageHead {
    archetypes: [Link; WORD_BITS],
    /// `None` in the page of the last archetype.
    next: Cell<Option<Page>>,
    taken: Cell<u32>,
}

/// A page of a store's index. No such pointer outlives its store.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Page(NonNull<PageHead>);

impl Page {
    #[inline(always)]
    fn head(&self) -> &PageHead {
        // SAFETY: pages are zeroed with the store, which is valid, and written only through cells.
        unsafe { self.0.as_ref() }
    }

    /// # Safety
    ///
    /// `id` is of the store's schema.
    #[inline(always)]
    unsafe fn word(&self, id: u8) -> &Cell<u32> {
        // SAFETY: a word for each member follows the head, and is as that.
        unsafe { self.0.add(1).cast::<Cell<u32>>().add(id.into()).as_ref() }
    }

    /// A bit for each of its archetypes that has a component.
    ///
    /// # Safety
    ///
    /// `id` is of the store's schema.
    #[inline(always)]
    pub(crate) unsafe fn with(self, id: u8) -> u32 {
        // SAFETY: the caller's promise.
        unsafe { self.word(id) }.get()
    }
}

impl ArchetypePtr {
    /// The first later archetype that `candidates` picks from its page, or without an index the next.
    #[inline(always)]
    pub(crate) fn next_among(self, candidates: impl Fn(Page) -> u32) -> Option<Self> {
        let Some(mut page) = self.page.get() else {
            return self.next();
        };
        let mut later = !1 << (self.bit.get() % WORD_BITS as u8);
        loop {
            keep_rolled();
            let found = candidates(page) & page.head().taken.get() & later;
            if found != 0 {
                return page.head().archetypes[found.trailing_zeros() as usize].get();
            }
            (page, later) = (page.head().next.get()?, u32::MAX);
        }
    }

    #[inline(always)]
    fn position(self) -> Option<(Page, u8)> {
        Some((self.page.get()?, self.bit.get()))
    }
}

/// The state of a pool's index.
pub(crate) struct Index<S> {
    first: Option<Page>,
    /// The archetype that the sweep comes to next, or `None` between two rounds.
    sweep: Option<ArchetypePtr>,
    schema: PhantomData<fn(S) -> S>,
}

impl<S: Schema> Index<S> {
    /// Whether the schema can have more than a few archetypes. If not, all this is compiled out.
    pub const IS_POSSIBLE: bool =
        Uses::<S>::SHARED || Uses::<S>::ARCHETYPE_MEMBERS > FEW.ilog2() as usize;
    const PAGE_BYTES: usize =
        (size_of::<PageHead>() + 4 * S::SHAPES.len()).next_multiple_of(align_of::<PageHead>());

    /// The room that it takes in a pool of that capacity, aligned as a pointer.
    #[inline(always)]
    pub const fn bytes(capacity: usize) -> usize {
        const { assert!(align_of::<PageHead>() == align_of::<Link>()) };
        if Self::IS_POSSIBLE && capacity > FEW {
            positions(capacity).div_ceil(WORD_BITS) * Self::PAGE_BYTES
        } else {
            0
        }
    }

    /// # Safety
    ///
    /// `pages` points to that room, zeroed, which is the index's for as long as it lives.
    #[inline(always)]
    pub(super) unsafe fn new(pages: NonNull<u8>, capacity: u32) -> Self {
        Self {
            first: (Self::bytes(capacity as usize) != 0).then_some(Page(pages.cast())),
            sweep: None,
            schema: PhantomData,
        }
    }

    /// [`ArchetypePtr::next_among`] the other way, for archetypes that are in the pool's list.
    #[inline(always)]
    pub(super) fn previous_among<C: Fn(Page) -> u32>(
        &self,
        candidates: C,
    ) -> impl Fn(ArchetypePtr) -> Option<ArchetypePtr> + use<S, C> {
        let first = self.first;
        move |archetype| {
            let Some((mut page, bit)) = archetype.position().filter(|_| Self::IS_POSSIBLE) else {
                return archetype.previous.get();
            };
            let mut earlier = !(u32::MAX << (bit % WORD_BITS as u8));
            loop {
                keep_rolled();
                let found = candidates(page) & page.head().taken.get() & earlier;
                if let Some(bit) = found.checked_ilog2() {
                    return page.head().archetypes[bit as usize].get();
                }
                if Some(page) == first {
                    return None;
                }
                // SAFETY: the pages lie in a row, and this is not the first.
                (page, earlier) = (Page(unsafe { page.0.byte_sub(Self::PAGE_BYTES) }), u32::MAX);
            }
        }
    }

    /// Enters an archetype.
    ///
    /// # Safety
    ///
    /// It is the last of the pool's list, which starts with `oldest`, and the only one not entered.
    #[inline(always)]
    pub(super) unsafe fn add(&mut self, newest: ArchetypePtr, oldest: Option<ArchetypePtr>) {
        if Self::IS_POSSIBLE
            && let Some(first) = self.first
        {
            // SAFETY: the caller's promise.
            unsafe { self.add_and_sweep(first, newest, oldest) };
        }
    }

    /// # Safety
    ///
    /// As for [`add`](Self::add), and `first` is the first page.
    #[inline(never)]
    unsafe fn add_and_sweep(
        &mut self,
        first: Page,
        newest: ArchetypePtr,
        oldest: Option<ArchetypePtr>,
    ) {
        // SAFETY: the caller's promise.
        unsafe { Self::close_up(first, newest) };
        for _ in 0..STEPS {
            keep_rolled();
            let archetype = self.sweep.or(oldest).unwrap_or(newest);
            // SAFETY: an archetype that leaves the list sends the sweep on.
            unsafe { Self::close_up(first, archetype) };
            self.sweep = archetype.next();
        }
        end_at(Some(newest));
    }

    /// Gives an archetype the position right after that of the one before it.
    ///
    /// # Safety
    ///
    /// It is in the pool's list, where all before it are entered. `first` is the first page.
    #[inline(always)]
    unsafe fn close_up(first: Page, archetype: ArchetypePtr) {
        let position = match archetype.previous.get().and_then(ArchetypePtr::position) {
            None => (first, 0),
            Some((page, bit)) if usize::from(bit) + 1 < WORD_BITS => (page, bit + 1),
            Some((page, _)) => {
                // SAFETY: there are pages for all the `positions`.
                let next = Page(unsafe { page.0.byte_add(Self::PAGE_BYTES) });
                page.head().next.set(Some(next));
                (next, 0)
            }
        };
        if archetype.position() != Some(position) {
            // SAFETY: the caller's promise.
            unsafe {
                Self::flip(archetype);
                archetype.page.set(Some(position.0));
                archetype.bit.set(position.1);
                Self::flip(archetype);
            }
        }
    }

    /// Takes an archetype out.
    ///
    /// # Safety
    ///
    /// It is in the pool's list, and about to leave that.
    #[inline(always)]
    pub(super) unsafe fn remove(&mut self, archetype: ArchetypePtr) {
        if !Self::IS_POSSIBLE || self.first.is_none() {
            return;
        }
        // SAFETY: the caller's promise.
        unsafe { Self::flip(archetype) };
        archetype.page.set(None);
        if self.sweep == Some(archetype) {
            self.sweep = archetype.next();
        }
        if archetype.next().is_none() {
            end_at(archetype.previous.get());
        }
    }

    /// Takes or frees the position of an archetype, if it has one.
    ///
    /// # Safety
    ///
    /// The archetype is in the pool's list.
    #[inline(never)]
    unsafe fn flip(archetype: ArchetypePtr) {
        let Some((page, bit)) = archetype.position() else {
            return;
        };
        let bit = usize::from(bit) % WORD_BITS;
        let flip = |word: &Cell<u32>| word.set(word.get() ^ 1 << bit);
        page.head().archetypes[bit].set(Some(archetype));
        flip(&page.head().taken);
        // SAFETY: the archetype is of the schema `S`, and so are its ids.
        unsafe { archetype.ids::<S>().for_each(|id| flip(page.word(id))) };
    }

    /// Whether it says just what the list says that starts with `oldest`.
    ///
    /// # Safety
    ///
    /// That is the list of its pool, of this capacity.
    pub(super) unsafe fn agrees(&self, oldest: Option<ArchetypePtr>, capacity: u32) -> bool {
        let mut list = successors(oldest, |archetype| archetype.next()).peekable();
        let Some(first) = self.first.filter(|_| Self::IS_POSSIBLE) else {
            return list.all(|archetype| archetype.page.get().is_none());
        };
        let mut is_swept = self.sweep.is_none();
        let all = (0..Self::bytes(capacity as usize)).step_by(Self::PAGE_BYTES);
        // SAFETY: these are its pages.
        for page in all.map(|offset| Page(unsafe { first.0.byte_add(offset) })) {
            let is_reached = list.peek().is_some();
            for bit in 0..WORD_BITS {
                keep_rolled();
                let here = list.next_if(|next| next.position() == Some((page, bit as u8)));
                is_swept |= here == self.sweep;
                let is_set = |word: u32| word >> bit & 1 != 0;
                let listed = page.head().archetypes[bit].get();
                // SAFETY: the archetype is of the schema, and so is the id.
                let has_own_bit = |id| unsafe {
                    keep_rolled();
                    is_set(page.with(id)) == here.is_some_and(|here| here.signature::<S>().has(id))
                };
                if listed.filter(|_| is_set(page.head().taken.get())) != here
                    || !(0..S::SHAPES.len()).map(|id| id as u8).all(has_own_bit)
                {
                    return false;
                }
            }
            if is_reached && page.head().next.get().is_some() != list.peek().is_some() {
                return false;
            }
        }
        is_swept && list.next().is_none()
    }
}

/// Ends the chain of pages with that of the last archetype.
#[inline(always)]
fn end_at(last: Option<ArchetypePtr>) {
    if let Some(page) = last.and_then(|last| last.page.get()) {
        page.head().next.set(None);
    }
}
