//! A server's slots: which entities a client is to have, and what it has yet to be told.

use core::cmp::Reverse;

use heapless::binary_heap::{BinaryHeap, Max};

use super::wire::{Record, Taken};
use super::{BitWriter, Interest, NetId, Replicated};
use crate::chains::Chains;
use crate::least::Least;
use crate::math::Fix;

/// The most entities that take the slot of a farther one in an update.
const MAX_SWAPS: usize = 8;
/// After so many frames with no word of a record, it is sent again.
const PATIENCE: u16 = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum News {
    /// The client has the slot as it is.
    None,
    /// Its state has changed, which waits for its period.
    Changed,
    /// Its entity has changed, or its record was lost.
    Urgent,
    /// It was sent in this frame.
    Sent(u16),
}

#[derive(Clone, Copy, Debug)]
struct Slot<T> {
    content: Option<(NetId, T)>,
    rank: Fix,
    news: News,
    /// The frames since it was last sent, but no more than its period while there is no news.
    waited: u16,
    period: u8,
    is_offered: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Outbox<T, const SLOTS: usize> {
    slots: [Slot<T>; SLOTS],
    by_id: Chains<SLOTS>,
    /// How many of them the client has too.
    usable: usize,
}

impl<T: Replicated, const SLOTS: usize> Outbox<T, SLOTS> {
    const EMPTY: Slot<T> = Slot {
        content: None,
        rank: Fix::ZERO,
        news: News::Urgent,
        waited: 0,
        period: 1,
        is_offered: false,
    };

    pub const fn new() -> Self {
        Self {
            slots: [Self::EMPTY; SLOTS],
            by_id: Chains::new(),
            usable: SLOTS,
        }
    }

    fn usable(&self) -> impl Iterator<Item = (usize, &Slot<T>)> {
        self.slots.iter().take(self.usable).enumerate()
    }

    pub fn len(&self) -> usize {
        self.usable()
            .filter(|(_, slot)| slot.content.is_some())
            .count()
    }

    pub fn unconfirmed(&self) -> usize {
        self.usable()
            .filter(|(_, slot)| slot.news != News::None)
            .count()
    }

    #[inline]
    pub fn find(&self, id: NetId) -> Option<usize> {
        let holds = |slot: &Slot<T>| slot.content.is_some_and(|(own, _)| own == id);
        self.by_id
            .candidates(id.get())
            .find(|&at| self.slots.get(at).is_some_and(holds))
    }

    fn replace(&mut self, at: usize, entity: Option<(NetId, Interest, T)>) {
        let Some(slot) = self.slots.get_mut(at) else {
            return;
        };
        if let Some((old, _)) = slot.content {
            self.by_id.remove(old.get(), at);
        }
        // It keeps its place in the queue, or a slot that often changes hands would starve.
        *slot = Slot {
            waited: slot.waited,
            ..Self::EMPTY
        };
        if let Some((id, interest, state)) = entity {
            (slot.content, slot.rank, slot.period, slot.is_offered) =
                (Some((id, state)), interest.rank, interest.period, true);
            self.by_id.insert(id.get(), at);
        }
    }

    /// Returns how many wanted to enter, less the room that there was.
    pub fn update(&mut self, entities: impl IntoIterator<Item = (NetId, Interest, T)>) -> usize {
        let (mut first_free, mut left_out) = (0, 0);
        let mut nearest = Least::<_, _, MAX_SWAPS>::new();
        entities
            .into_iter()
            .for_each(|entity @ (id, interest, state)| {
                if let Some(slot) = self.find(id).and_then(|at| self.slots.get_mut(at)) {
                    if slot.content.replace((id, state)) != Some((id, state))
                        && slot.news != News::Urgent
                    {
                        slot.news = News::Changed;
                    }
                    (slot.rank, slot.period, slot.is_offered) =
                        (interest.rank, interest.period, true);
                } else if interest.may_enter {
                    first_free += self
                        .usable()
                        .skip(first_free)
                        .take_while(|(_, slot)| slot.content.is_some())
                        .count();
                    if first_free < self.usable {
                        self.replace(first_free, Some(entity));
                    } else {
                        left_out += 1;
                        nearest.offer(interest.rank, entity);
                    }
                }
            });
        for at in 0..SLOTS {
            if self
                .slots
                .get(at)
                .is_some_and(|slot| slot.content.is_some() && !slot.is_offered)
            {
                self.replace(at, None);
            }
        }
        for &(rank, entity) in nearest.as_slice() {
            let Some((at, farthest)) = self
                .usable()
                .max_by_key(|(_, slot)| (slot.content.is_none(), slot.rank))
            else {
                break;
            };
            // The margin keeps two that are about as near from taking turns.
            let is_free = farthest.content.is_none();
            if (is_free || rank + Fix::from_bits((rank.to_bits() / 8).abs()) < farthest.rank)
                && self.find(entity.0).is_none()
            {
                left_out -= usize::from(is_free);
                self.replace(at, Some(entity));
            }
        }
        self.slots
            .iter_mut()
            .for_each(|slot| slot.is_offered = false);
        left_out
    }

    /// Makes do with the slots that the client has.
    pub fn limit(&mut self, slots: usize) {
        (slots..self.usable).for_each(|at| self.replace(at, None));
        self.usable = slots.min(SLOTS);
    }

    /// The client may have anything in any slot.
    pub fn start_over(&mut self) {
        self.slots
            .iter_mut()
            .for_each(|slot| slot.news = News::Urgent);
    }

    /// Sends a slot again that the client is thought to have.
    pub fn doubt(&mut self, at: usize) {
        if let Some(slot) = self
            .slots
            .get_mut(at)
            .filter(|slot| slot.news == News::None)
        {
            slot.news = News::Changed;
        }
    }

    pub fn confirm(&mut self, taken: &Taken) {
        for slot in &mut self.slots {
            if let News::Sent(sequence) = slot.news
                && let Some(has) = taken.has(sequence)
            {
                slot.news = if has { News::None } else { News::Urgent };
            }
        }
    }

    /// Counts a frame.
    pub fn age(&mut self, sequence: u16) {
        for slot in &mut self.slots {
            slot.waited = slot.waited.saturating_add(1);
            match slot.news {
                News::Changed | News::Urgent => continue,
                News::Sent(sent) if sequence.wrapping_sub(sent) >= PATIENCE => {
                    slot.news = News::Urgent
                }
                News::Sent(_) | News::None => {}
            }
            slot.waited = slot.waited.min(slot.period.into());
        }
    }

    /// Writes the records that have waited longest for their period, and returns `false` if not even
    /// the first fits.
    pub fn write(&mut self, sequence: u16, out: &mut BitWriter<'_>) -> bool {
        let mut due = BinaryHeap::<_, Max, SLOTS>::new();
        for (at, slot) in self.usable() {
            if slot.news == News::Urgent
                || slot.news == News::Changed && slot.waited >= u16::from(slot.period)
            {
                let lateness = (u32::from(slot.waited) << 8) / u32::from(slot.period.max(1));
                // It has room for every slot.
                _ = due.push((lateness, Reverse(at)));
            }
        }
        let mut is_first = true;
        while let Some((_, Reverse(at))) = due.pop() {
            let Some(slot) = self.slots.get_mut(at) else {
                continue;
            };
            let record = Record {
                slot: at,
                content: slot.content,
            };
            // No shorter one is put in its place, or a long one would never go.
            if !out.try_put(|out| record.pack(out)) {
                if is_first {
                    slot.waited = 0;
                }
                return !is_first;
            }
            (slot.news, slot.waited, is_first) = (News::Sent(sequence), 0, false);
        }
        true
    }
}
