//! The signals that have been sent, and those that wait for their time.
//!
//! The entries of a ring are chained by a hash of their entity, newest first. So a reader merges an
//! entity's signals without a search, and without writing.

use super::Ring;
use crate::{Entity, Error, Pool};

#[derive(Clone, Copy)]
pub(crate) struct Entry {
    pub(super) entity: Entity,
    pub(super) names: u32,
    /// How much older the entry before it in its chain is, or 0.
    gap: u16,
    /// For the bucket with this entry's position as its index: where its chain may start.
    newest: u16,
    /// Whether a later entry is for the same entity.
    pub(super) superseded: bool,
}

impl Entry {
    pub(super) const EMPTY: Self = Self {
        entity: Entity::PLACEHOLDER,
        names: 0,
        gap: 0,
        newest: 0,
        superseded: false,
    };
}

#[derive(Clone, Copy)]
pub(crate) struct Timer {
    pub(super) due: u64,
    pub(super) entity: Entity,
    pub(super) names: u32,
}

impl Timer {
    pub(super) const EMPTY: Self = Self {
        due: 0,
        entity: Entity::PLACEHOLDER,
        names: 0,
    };
}

pub(crate) struct Head {
    pub ring: Ring,
    /// Until it is first set, timers count from 0.
    pub(super) now: Option<u64>,
    /// This many timers are in use, the one that is due last first.
    pub(super) timers: usize,
    /// Whether the time has been set other than by a snapshot.
    #[cfg(feature = "snapshot")]
    pub(super) has_own_time: bool,
    /// What the ring had sent when a reader last took from it. Readers that run at once store the same.
    #[cfg(feature = "snapshot")]
    pub(super) taken: core::sync::atomic::AtomicU32,
}

impl Head {
    #[cfg_attr(
        feature = "snapshot",
        expect(clippy::declare_interior_mutable_const, reason = "it is only copied")
    )]
    pub(super) const EMPTY: Self = Self {
        ring: Ring::EMPTY,
        now: None,
        timers: 0,
        #[cfg(feature = "snapshot")]
        has_own_time: false,
        #[cfg(feature = "snapshot")]
        taken: core::sync::atomic::AtomicU32::new(0),
    };

    /// When the first timer is due.
    #[inline]
    pub(super) fn next_due(&self, timers: &[Timer]) -> Option<u64> {
        Some(timers.get(self.timers.checked_sub(1)?)?.due)
    }
}

fn bucket(entity: Entity, entries: &[Entry]) -> usize {
    let mask = entries
        .len()
        .checked_ilog2()
        .map_or(0, |bits| (1 << bits) - 1);
    entity.index() as usize & mask
}

/// The ages of the entries in a chain, from `age` on and up to `oldest`, each with its entry.
fn chain<'e>(
    ring: &'e Ring,
    entries: &'e [Entry],
    age: usize,
    oldest: usize,
) -> impl Iterator<Item = (usize, &'e Entry)> {
    let at = move |age: usize| {
        let position = (age <= oldest).then(|| ring.position(age, entries.len()))?;
        Some((age, entries.get(position)?))
    };
    core::iter::successors(at(age), move |&(age, entry)| {
        (entry.gap != 0).then(|| at(age + usize::from(entry.gap)))?
    })
}

/// The entity of the entry of this age with all its names among the `unread`, unless a later
/// entry stands for it.
pub(super) fn merged(
    ring: &Ring,
    entries: &[Entry],
    age: usize,
    unread: usize,
) -> Option<(Entity, u32)> {
    let mut chain = chain(ring, entries, age, unread).map(|(_, entry)| entry);
    let last = chain.next().filter(|entry| !entry.superseded)?;
    let own = chain.filter(|entry| entry.entity == last.entity);
    Some((
        last.entity,
        own.fold(last.names, |names, entry| names | entry.names),
    ))
}

/// All of a queue of signals, for writing.
pub(crate) struct Log<'w> {
    pub head: &'w mut Head,
    pub entries: &'w mut [Entry],
    pub timers: &'w mut [Timer],
}

impl Log<'_> {
    pub fn send(&mut self, entity: Entity, names: u32) {
        let (ring, entries) = (&mut self.head.ring, &mut *self.entries);
        let (capacity, own) = (entries.len(), bucket(entity, entries));
        // The start of a chain that has died out has been overwritten by another's entry.
        let start = entries
            .get(own)
            .map_or(0, |entry| ring.age(entry.newest.into(), capacity));
        let mut chain = chain(ring, entries, start, ring.len(capacity)).peekable();
        let is_alive = chain
            .peek()
            .is_some_and(|(_, entry)| bucket(entry.entity, entries) == own);
        let earlier = chain
            .take_while(|_| is_alive)
            .find(|(_, entry)| entry.entity == entity);
        let earlier = earlier.map(|(age, _)| ring.position(age, capacity));
        if let Some(entry) = earlier.and_then(|position| entries.get_mut(position)) {
            entry.superseded = true;
        }

        let position = ring.push(capacity);
        if let Some(entry) = entries.get_mut(position) {
            let gap = if is_alive { start as u16 } else { 0 };
            *entry = Entry {
                entity,
                names,
                gap,
                superseded: false,
                newest: entry.newest,
            };
        }
        if let Some(entry) = entries.get_mut(own) {
            entry.newest = position as u16;
        }
    }

    /// Counts one more timer, and returns all, of which the last is the caller's to write. If it is
    /// full, it first drops the timers of the entities that are not `alive`.
    #[inline]
    pub(super) fn add_timer(
        &mut self,
        alive: &dyn Fn(Entity) -> bool,
    ) -> Result<&mut [Timer], Error> {
        if self.head.timers == self.timers.len() {
            let timers = core::cell::Cell::from_mut(&mut *self.timers).as_slice_of_cells();
            let kept = timers.iter().filter(|timer| alive(timer.get().entity));
            self.head.timers = kept
                .zip(timers)
                .map(|(timer, place)| place.set(timer.get()))
                .count();
        }
        let (pool, limit) = (Pool::Timers, self.timers.len() as u32);
        let timers = self
            .timers
            .get_mut(..=self.head.timers)
            .ok_or(Error::Full { pool, limit })?;
        self.head.timers += 1;
        Ok(timers)
    }

    pub fn send_after(
        &mut self,
        entity: Entity,
        names: u32,
        delay: u32,
        alive: &dyn Fn(Entity) -> bool,
    ) -> Result<(), Error> {
        let due = self.head.now.unwrap_or(0).saturating_add(delay.into());
        let timers = self.add_timer(alive)?;
        let later = timers
            .iter()
            .take(timers.len().saturating_sub(1))
            .take_while(|timer| timer.due > due)
            .count();
        timers
            .iter_mut()
            .skip(later)
            .fold(Timer { due, entity, names }, |timer, place| {
                core::mem::replace(place, timer)
            });
        Ok(())
    }

    /// Sends what is due, but no more than the ring holds, so that no timer overwrites another.
    pub fn advance(&mut self, now: u64) {
        #[cfg(feature = "snapshot")]
        {
            self.head.has_own_time = true;
        }
        // A clock that starts, or starts again, leaves each timer its delay.
        let last = self.head.now.replace(now);
        if last.is_none_or(|last| last > now) {
            for timer in &mut *self.timers {
                timer.due = timer
                    .due
                    .saturating_sub(last.unwrap_or(0))
                    .saturating_add(now);
            }
        }
        for _ in 0..self.entries.len() {
            let first = self
                .head
                .timers
                .checked_sub(1)
                .and_then(|last| self.timers.get(last));
            let Some(&timer) = first.filter(|timer| timer.due <= now) else {
                break;
            };
            self.head.timers -= 1;
            self.send(timer.entity, timer.names);
        }
    }
}
