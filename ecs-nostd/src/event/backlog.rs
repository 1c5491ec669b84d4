//! A queue of signals as a snapshot reads and restores it.

use core::sync::atomic::Ordering::Relaxed;

use super::log::{Entry, Head, Log, Timer};
use crate::{Entity, Error};

/// The signals that no reader has taken, and the timers.
pub(crate) struct Backlog<'w> {
    pub(super) head: &'w Head,
    pub(super) entries: &'w [Entry],
    pub(super) timers: &'w [Timer],
}

impl Backlog<'_> {
    pub fn now(&self) -> Option<u64> {
        self.head.now
    }

    /// An entity with its names: the signals oldest first, then the timers with their times, the one
    /// that is due last first.
    pub fn get(&self, index: usize) -> Option<(Entity, u32, Option<u64>)> {
        let (ring, capacity) = (&self.head.ring, self.entries.len());
        let untaken = ring.sent().wrapping_sub(self.head.taken.load(Relaxed));
        let pending = ring.len(capacity).min(untaken as usize);
        match index.checked_sub(pending) {
            None => {
                let entry = self.entries.get(ring.position(pending - index, capacity))?;
                Some((entry.entity, entry.names, None))
            }
            Some(index) => {
                let timer = self.timers.get(..self.head.timers)?.get(index)?;
                Some((timer.entity, timer.names, Some(timer.due)))
            }
        }
    }
}

impl Log<'_> {
    /// Drops the timers, and hides the signals from readers, whose cursors stay valid.
    pub fn clear(&mut self) {
        self.head.timers = 0;
        self.head.taken.store(self.head.ring.sent(), Relaxed);
        for entry in &mut *self.entries {
            (entry.names, entry.superseded) = (0, true);
        }
    }

    /// Takes the time of a snapshot, unless the world has been given one of its own.
    pub fn adopt_time(&mut self, now: Option<u64>) {
        if !self.head.has_own_time {
            self.head.now = now;
        }
    }

    pub fn living_timers(&self, is_alive: &dyn Fn(Entity) -> bool) -> usize {
        let timers = self.timers.iter().take(self.head.timers);
        timers.filter(|timer| is_alive(timer.entity)).count()
    }

    /// Adds a timer with the delay that it had left at the time `then`. Among those that are due
    /// together it goes first, so those of [`Backlog::get`] keep their order, at a step each.
    pub fn restore_timer(
        &mut self,
        entity: Entity,
        names: u32,
        due: u64,
        then: u64,
        is_alive: &dyn Fn(Entity) -> bool,
    ) -> Result<(), Error> {
        let now = self.head.now.unwrap_or(0);
        let due = match due.checked_sub(then) {
            Some(delay) => now.saturating_add(delay),
            None => now.saturating_sub(then - due),
        };
        let mut timers = self.add_timer(is_alive)?.iter_mut().rev();
        if let Some(mut place) = timers.next() {
            for sooner in timers.take_while(|timer| timer.due < due) {
                *place = *sooner;
                place = sooner;
            }
            *place = Timer { due, entity, names };
        }
        Ok(())
    }
}
