//! The signals that have been sent.
//!
//! The entries of a ring are chained by a hash of their entity, newest first. So a reader merges an
//! entity's signals without a search, and without writing.

use super::timers::{self, TimersMut};
use crate::entity::Entity;
use crate::raw::Ring;

#[derive(Clone, Copy)]
pub(crate) struct Entry {
    pub(super) entity: Entity,
    pub(super) names: u32,
    /// How much older the entry before it in its chain is, or 0.
    gap: u16,
    /// For the bucket with this entry's position as its index: where its chain may start.
    newest: u16,
    /// How much newer the next entry for the same entity is, or 0 if there is none.
    pub(super) later: u16,
}

impl Entry {
    pub(super) const EMPTY: Self = Self {
        entity: Entity::PLACEHOLDER,
        names: 0,
        gap: 0,
        newest: 0,
        later: 0,
    };
}

/// The signals that have been sent, and who has read them.
pub(crate) struct Sent {
    pub ring: Ring,
    #[cfg(feature = "snapshot")]
    pub bookmarks: super::bookmarks::Bookmarks,
}

pub(crate) struct Head {
    pub sent: Sent,
    pub timers: timers::Head,
}

impl Head {
    #[expect(clippy::declare_interior_mutable_const, reason = "it is only copied")]
    pub(super) const EMPTY: Self = Self {
        sent: Sent {
            ring: Ring::EMPTY,
            #[cfg(feature = "snapshot")]
            bookmarks: super::bookmarks::Bookmarks::EMPTY,
        },
        timers: timers::Head::EMPTY,
    };
}

fn bucket(entity: Entity, entries: &[Entry]) -> usize {
    let mask = entries
        .len()
        .checked_ilog2()
        .map_or(0, |bits| (1 << bits) - 1);
    entity.index() as usize & mask
}

/// The ages of the entries in a chain, from `age` on and up to `oldest`, each with its entry.
pub(super) fn chain<'e>(
    ring: &'e Ring,
    entries: &'e [Entry],
    age: usize,
    oldest: usize,
) -> impl Iterator<Item = (usize, &'e Entry)> {
    let mut next = age;
    core::iter::from_fn(move || {
        let age = Some(next).filter(|&age| age <= oldest)?;
        let entry = entries.get(ring.position(age, entries.len()))?;
        next = if entry.gap == 0 {
            usize::MAX
        } else {
            age + usize::from(entry.gap)
        };
        Some((age, entry))
    })
}

/// All of a queue of signals, for writing.
pub(crate) struct Log<'w> {
    pub sent: &'w mut Sent,
    pub entries: &'w mut [Entry],
    pub timers: TimersMut<'w>,
}

impl Log<'_> {
    pub fn send(&mut self, entity: Entity, names: u32) {
        let (ring, entries) = (&mut self.sent.ring, &mut *self.entries);
        let (capacity, own) = (entries.len(), bucket(entity, entries));
        // The start of a chain that has died out has been overwritten by another's entry.
        let start = entries
            .get(own)
            .map_or(0, |entry| ring.age(entry.newest.into(), capacity));
        let (mut is_alive, mut earlier) = (false, None);
        for (age, entry) in chain(ring, entries, start, ring.len(capacity)) {
            is_alive = is_alive || bucket(entry.entity, entries) == own;
            if !is_alive {
                break;
            } else if entry.entity == entity {
                earlier = Some(age);
                break;
            }
        }
        if let Some(age) = earlier
            && let Some(entry) = entries.get_mut(ring.position(age, capacity))
        {
            entry.later = age as u16;
        }

        let position = ring.push(capacity);
        if let Some(entry) = entries.get_mut(position) {
            let gap = if is_alive { start as u16 } else { 0 };
            *entry = Entry {
                entity,
                names,
                gap,
                later: 0,
                newest: entry.newest,
            };
        }
        if let Some(entry) = entries.get_mut(own) {
            entry.newest = position as u16;
        }
    }
}
