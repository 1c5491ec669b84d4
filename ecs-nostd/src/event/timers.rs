//! The timers of one queue of signals.
//!
//! They form a radix priority search tree, which is two things at once with two links for each
//! timer. It is a heap: no timer is due before its parent, so the root is the next. And it is a trie:
//! each timer lies on the path that the bits of its key spell, from the lowest. A key starts with the
//! slot of the timer's entity and its name, so one walk down finds the timers of either.
//!
//! Every operation is such a walk. It takes about log n steps, and at most one for each of the 63
//! bits of a key. The tree's shape depends only on the timers in it, and not on its history.

use super::timer::{Kind, NAME_BITS, SLOT_BITS, Timer, key};
use crate::error::{Error, Pool};
use crate::store::PoolUsage;

/// The position of a node from 1, or 0 for none.
type Link = u16;

#[derive(Clone, Copy)]
pub(crate) struct Node {
    timer: Timer,
    /// A free node's first link is to the next that is free, and its second to itself.
    children: [Link; 2],
}

const _: () = assert!(size_of::<Node>() == 16);

impl Node {
    pub(super) const EMPTY: Self = Self {
        timer: Timer {
            due: 0,
            key: 0,
            extra: 0,
        },
        children: [0; 2],
    };
}

/// Where a node hangs: its parent, which is 0 for the root, and its side of that.
type Place = (Link, bool);

pub(crate) struct Head {
    /// The time, on a scale of the tree's own. A timer is due at most 2³² ticks later.
    now: u32,
    /// The extra of the next timer of the kind `Once`.
    armed: u32,
    root: Link,
    first_free: Link,
    /// The nodes past this many have never been used.
    fresh: u16,
    len: u16,
    peak: u16,
    /// Once it has had a timer of the kind `Several`, what cancels those. Only a load links that, or a name whose
    /// mask is not one bit.
    cancel_several: Option<fn(&mut TimersMut<'_>, u32, u32) -> bool>,
}

impl Head {
    pub(super) const EMPTY: Self = Self {
        now: 0,
        armed: 0,
        root: 0,
        first_free: 0,
        fresh: 0,
        len: 0,
        peak: 0,
        cancel_several: None,
    };
}

/// The timers, for reading.
#[derive(Clone, Copy)]
pub(crate) struct Timers<'w> {
    pub(super) head: &'w Head,
    pub(super) nodes: &'w [Node],
}

impl<'w> Timers<'w> {
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.head.root == 0
    }

    #[inline]
    fn node(self, link: Link) -> Option<&'w Node> {
        self.nodes.get(usize::from(link).wrapping_sub(1))
    }

    pub fn usage(self) -> PoolUsage {
        PoolUsage {
            used: self.head.len.into(),
            peak: self.head.peak.into(),
            limit: self.nodes.len() as u32,
        }
    }

    pub fn is_full(self) -> bool {
        usize::from(self.head.len) == self.nodes.len()
    }

    /// The ticks until the tree has something to do, which are negative if a timer is overdue.
    #[inline]
    pub fn next(self) -> Option<i64> {
        let due = self.node(self.head.root)?.timer.due();
        Some(due.cast_signed() - i64::from(self.head.now))
    }

    /// The first node on the path of `key` that `is_it`.
    #[inline]
    fn search(
        self,
        key: Timer,
        mut is_it: impl FnMut(Link, &Node, bool) -> bool,
    ) -> Option<(Place, Link)> {
        let (mut place, mut link, mut depth) = ((0, false), self.head.root, 0);
        loop {
            let (node, side) = (self.node(link)?, key.side(depth));
            if is_it(link, node, side) {
                return Some((place, link));
            }
            (place, link, depth) = ((link, side), node.children[usize::from(side)], depth + 1);
        }
    }

    /// Of the timers whose keys start with the first `bits` of `key`, the one that is due first.
    fn find(self, key: u32, bits: u32) -> Option<(Place, Link)> {
        let wanted = Timer {
            key,
            ..Node::EMPTY.timer
        };
        self.search(wanted, |_, node, _| {
            (node.timer.key ^ key) << (32 - bits) == 0
        })
    }

    /// The node after `link` in an order that has each node before its children, or the root after 0.
    fn after(self, link: Link) -> Option<Link> {
        let Some(last) = self.node(link) else {
            return Some(self.head.root).filter(|&root| root != 0 && link == 0);
        };
        let mut next = 0;
        self.search(last.timer, |at, node, side| {
            match node.children {
                [left @ (1..), _] if at == link => next = left,
                [_, right @ (1..)] if at == link || !side => next = right,
                _ => {}
            }
            at == link
        });
        Some(next).filter(|&next| next != 0)
    }

    /// The timers of a slot that have `name` among several. It takes a step for each timer in the
    /// tree, if that has ever had one with several names.
    fn with_several(self, slot: u32, name: u32) -> impl Iterator<Item = (Link, Timer)> {
        let first = self.head.cancel_several.and_then(|_| self.after(0));
        let links = core::iter::successors(first, move |&link| self.after(link));
        let timers = links.filter_map(move |link| Some((link, self.node(link)?.timer)));
        timers.filter(move |(_, it)| {
            it.kind() == Kind::Several && it.slot() == slot && it.extra & name != 0
        })
    }

    /// The first timer with just this name, if the slot can have any.
    fn named(self, slot: u32, name: u32) -> Option<(Place, Link)> {
        (slot >> SLOT_BITS == 0).then(|| self.find(key(slot, name), NAME_BITS))?
    }

    /// The ticks until the first timer of a slot with this name rings.
    pub fn time_left(self, slot: u32, name: u32) -> Option<u32> {
        let own = self.named(slot, name).and_then(|(_, link)| self.node(link));
        let others = self.with_several(slot, name).map(|(_, timer)| timer);
        let all = others.chain(own.map(|node| node.timer));
        let delays = all.map(|timer| timer.delay(self.head.now).clamp(0, u32::MAX.into()));
        delays.min().map(|delay| delay as u32)
    }
}

/// The timers, for writing.
pub(crate) struct TimersMut<'w> {
    pub(super) head: &'w mut Head,
    pub(super) nodes: &'w mut [Node],
}

impl TimersMut<'_> {
    #[inline]
    pub fn get(&self) -> Timers<'_> {
        let (head, nodes) = (&*self.head, &*self.nodes);
        Timers { head, nodes }
    }

    #[inline]
    fn node(&mut self, link: Link) -> Option<&mut Node> {
        self.nodes.get_mut(usize::from(link).wrapping_sub(1))
    }

    fn hang(&mut self, (parent, side): Place, link: Link) {
        match self.node(parent) {
            Some(parent) => parent.children[usize::from(side)] = link,
            None => self.head.root = link,
        }
    }

    /// Adds a timer for which there is room. On the way down, the earlier of two stays at each node.
    fn insert(&mut self, mut timer: Timer) {
        let (mut place, mut link, mut depth) = ((0, false), self.head.root, 0);
        while let Some(node) = self.node(link) {
            if timer.is_before(node.timer) {
                core::mem::swap(&mut timer, &mut node.timer);
            }
            let side = timer.side(depth);
            (place, link, depth) = ((link, side), node.children[usize::from(side)], depth + 1);
        }
        if self.head.first_free == 0 {
            self.head.fresh = self.head.fresh.saturating_add(1);
        }
        let link = Some(self.head.first_free).filter(|&free| free != 0);
        let link = link.unwrap_or(self.head.fresh);
        if let Some(node) = self.node(link) {
            let [next_free, _] = core::mem::replace(
                node,
                Node {
                    timer,
                    ..Node::EMPTY
                },
            )
            .children;
            (self.head.first_free, self.head.len) = (next_free, self.head.len + 1);
            self.head.peak = self.head.peak.max(self.head.len);
            self.hang(place, link);
        }
    }

    /// Takes a timer out. The earlier of its children moves up, and so on down to a leaf.
    fn remove(&mut self, (mut place, mut link): (Place, Link)) {
        while let Some(&Node { children, .. }) = self.get().node(link) {
            let (side, timer) =
                match children.map(|child| self.get().node(child).map(|it| it.timer)) {
                    [Some(left), Some(right)] if right.is_before(left) => (true, right),
                    [Some(left), _] => (false, left),
                    [None, Some(right)] => (true, right),
                    [None, None] => break,
                };
            self.node(link)
                .into_iter()
                .for_each(|node| node.timer = timer);
            (place, link) = ((link, side), children[usize::from(side)]);
        }
        self.hang(place, 0);
        let next_free = core::mem::replace(&mut self.head.first_free, link);
        self.node(link)
            .into_iter()
            .for_each(|node| node.children = [next_free, link]);
        self.head.len = self.head.len.saturating_sub(1);
    }

    /// Fails unless a timer for `slot` can be added, once one has been removed if it `replaces` any.
    fn require(&self, slot: u32, replaces: impl FnOnce(Timers<'_>) -> bool) -> Result<(), Error> {
        let (pool, limit) = match self.get() {
            _ if slot >> SLOT_BITS != 0 => (Pool::Entities, 1 << SLOT_BITS),
            all if all.is_full() && !replaces(all) => (Pool::Timers, all.nodes.len() as u32),
            _ => return Ok(()),
        };
        Err(Error::one_too_many(pool, limit))
    }

    /// A timer that rings once, and after all that have been armed for the same time.
    fn once(&mut self, slot: u32, names: u32) -> Timer {
        if !names.is_power_of_two() {
            return Timer::new(slot, names, Kind::Several, names);
        }
        let order = self.head.armed;
        self.head.armed = order.wrapping_add(1);
        Timer::new(slot, names, Kind::Once, order)
    }

    fn start(&mut self, timer: Timer, delay: u32) {
        self.insert(timer.due_at(u64::from(self.head.now) + u64::from(delay)));
    }

    /// Adds a timer that rings once.
    pub fn add(&mut self, slot: u32, name: u32, delay: u32) -> Result<(), Error> {
        self.require(slot, |_| false)?;
        let timer = self.once(slot, name);
        self.start(timer, delay);
        Ok(())
    }

    /// Puts one timer in the place of all that a slot has with this name.
    pub fn replace(
        &mut self,
        slot: u32,
        name: u32,
        delay: u32,
        repeats: bool,
    ) -> Result<(), Error> {
        self.require(slot, |all| all.named(slot, name).is_some())?;
        self.cancel(slot, name);
        if !repeats {
            return self.add(slot, name, delay);
        }
        self.require(slot, |_| false)?;
        self.start(Timer::new(slot, name, Kind::Repeats, delay), delay);
        Ok(())
    }

    /// Removes all the timers that a slot has with this name, and returns whether it had any.
    pub fn cancel(&mut self, slot: u32, name: u32) -> bool {
        let several = self.head.cancel_several;
        let mut had_any = several.is_some_and(|cancel| cancel(self, slot, name));
        while let Some(found) = self.get().named(slot, name) {
            had_any = true;
            self.remove(found);
        }
        had_any
    }

    /// Takes a name from the timers of a slot that have several, and returns whether any had it.
    fn cancel_several(&mut self, slot: u32, name: u32) -> bool {
        let mut had_any = false;
        loop {
            let Some((link, timer)) = self.get().with_several(slot, name).next() else {
                return had_any;
            };
            had_any = true;
            let found = self.get().search(timer, |at, _, _| at == link);
            self.remove(found.unwrap_or(((0, false), link)));
            if timer.extra & !name != 0 {
                let rest = self.once(slot, timer.extra & !name);
                self.insert(rest.due_at(timer.due()));
            }
        }
    }

    /// Must be told the names of each timer that is added.
    #[inline(always)]
    pub fn expect(&mut self, names: u32) {
        if !names.is_power_of_two() {
            self.head.cancel_several = Some(|all, slot, name| all.cancel_several(slot, name));
        }
    }

    /// Removes all the timers of a slot.
    #[inline]
    pub fn cancel_all(&mut self, slot: u32) {
        while slot >> SLOT_BITS == 0
            && let Some(found) = self.get().find(slot, SLOT_BITS)
        {
            self.remove(found);
        }
    }

    /// Removes every timer.
    pub fn clear(&mut self) {
        let used = self.nodes.iter_mut().take(self.head.fresh.into());
        used.for_each(|node| node.children = [0; 2]);
        *self.head = Head {
            peak: self.head.peak,
            ..Head::EMPTY
        };
    }

    /// Lets `ticks` pass.
    #[inline]
    pub fn pass(&mut self, ticks: u64) {
        let now = ticks.saturating_add(self.head.now.into());
        self.head.now = u32::try_from(now).unwrap_or_else(|_| self.rescale(now));
    }

    /// Moves the start of the scale up to the first timer, and returns what becomes of `now`. That
    /// builds the tree anew, about once in 2³² ticks.
    #[cold]
    fn rescale(&mut self, now: u64) -> u32 {
        let first = self.get().node(self.head.root).map(|node| node.timer.due());
        let start = first.unwrap_or(now).min(now).max(now - u64::from(u32::MAX));
        let used = core::mem::take(&mut self.head.fresh);
        (self.head.root, self.head.first_free, self.head.len) = (0, 0, 0);
        // An insertion takes the first node that has been emptied, so none that is yet to be read.
        for link in (0..used).map(|index| index + 1) {
            let old = self
                .node(link)
                .map(|node| core::mem::replace(node, Node::EMPTY));
            if let Some(Node { timer, .. }) = old.filter(|node| node.children[1] != link) {
                self.insert(timer.counted_from(start));
            }
        }
        (now - start) as u32
    }

    /// Rings the first timer if that is due, and returns its slot and its names.
    pub fn ring(&mut self) -> Option<(u32, u32)> {
        loop {
            let timer = self.get().node(self.head.root)?.timer;
            let late = u64::from(self.head.now).checked_sub(timer.due())? as u32;
            self.remove(((0, false), self.head.root));
            match (timer.kind(), timer.extra) {
                (Kind::Once | Kind::Several, _) | (Kind::Far, 0) => {}
                (Kind::Repeats, period) => {
                    self.start(timer, period - late.checked_rem(period).unwrap_or(0))
                }
                (Kind::Far, rounds) => {
                    let nearer = Timer {
                        extra: rounds - 1,
                        ..timer
                    };
                    self.insert(nearer.due_at(timer.due() + (1 << 32)));
                    continue;
                }
            }
            return Some((timer.slot(), timer.names()));
        }
    }
}

/// A timer as a snapshot has it.
#[cfg(feature = "snapshot")]
pub(crate) struct Saved {
    pub slot: u32,
    pub names: u32,
    /// The ticks until it rings, which are negative if it is overdue.
    pub delay: i128,
    /// Its period, or 0 if it rings once.
    pub period: u32,
    /// Its place among those that ring once and are due together, if that is known.
    pub order: Option<u32>,
}

#[cfg(feature = "snapshot")]
impl Timers<'_> {
    /// The timer after the one at `position`, with its own position. The first comes after 0.
    pub fn saved(self, position: u16) -> Option<(u16, Saved)> {
        let link = self.after(position)?;
        let timer = self.node(link)?.timer;
        let saved = Saved {
            slot: timer.slot(),
            names: timer.names(),
            delay: timer.delay(self.head.now),
            period: timer.extra * u32::from(timer.kind() == Kind::Repeats),
            order: (timer.kind() == Kind::Once).then_some(timer.extra),
        };
        Some((link, saved))
    }
}

#[cfg(feature = "snapshot")]
impl TimersMut<'_> {
    /// Adds a timer of a snapshot. One without an order goes before the others that are due with it.
    /// One that repeats, or is due in 2³² ticks or more, must have a single name.
    pub fn restore(&mut self, saved: Saved) -> Result<(), Error> {
        let Saved {
            slot,
            names,
            delay,
            period,
            order,
        } = saved;
        self.require(slot, |_| false)?;
        let is_first = self.head.len == 0;
        if is_first {
            // That leaves the most room for timers that are overdue.
            self.head.now = u32::MAX;
        }
        let (armed, rounds) = (self.head.armed, (delay.max(0) >> 32) as u32);
        let timer = if period != 0 {
            Timer::new(slot, names, Kind::Repeats, period)
        } else if rounds != 0 {
            Timer::new(slot, names, Kind::Far, rounds)
        } else if names.is_power_of_two() {
            let order = order.unwrap_or(armed.wrapping_sub(u32::from(self.head.len) + 1));
            if is_first || order.wrapping_sub(armed).cast_signed() >= 0 {
                self.head.armed = order.wrapping_add(1);
            }
            Timer::new(slot, names, Kind::Once, order)
        } else {
            self.expect(names);
            self.once(slot, names)
        };
        let due = i128::from(self.head.now) + delay - (i128::from(rounds) << 32);
        self.insert(timer.due_at(due.max(0) as u64));
        Ok(())
    }
}
