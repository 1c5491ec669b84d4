//! What a store does to all its queues of signals at once, whatever their names.

use super::log::Log;
use super::signal::{log, timers};
use super::{Signal, Signals};
use crate::Schema;
use crate::schema::Uses;
use crate::store::{Parts, Store};

/// Stands for the names of any queue.
#[derive(Clone, Copy)]
struct Unnamed;

impl Signal for Unnamed {
    fn mask(self) -> u32 {
        1
    }
}

impl<S: Schema> Store<S> {
    /// The parts of each queue, with its id.
    #[inline]
    fn queues(&self) -> impl Iterator<Item = (u8, Parts<Signals<Unnamed>>)> {
        let extras = S::EXTRAS
            .iter()
            .filter(|extra| Uses::<S>::SIGNALS && extra.is_signals);
        // SAFETY: the extra is that of some `Signals<N>`, whose parts are the same for all names.
        extras.map(|extra| (extra.id, unsafe { self.parts_of(extra.id) }))
    }

    /// Lends each queue to `visit`, if the schema has any timers.
    #[inline(always)]
    fn with_timers(&mut self, mut visit: impl FnMut(&Self, Log<'_>)) {
        if Uses::<S>::TIMERS {
            for (_, parts) in self.queues() {
                // SAFETY: `&mut self` has the queue alone, and no visit below reaches a queue
                // through the store.
                visit(self, unsafe { log(parts) });
            }
        }
    }

    /// Lets `ticks` pass, and sends what is due. That is no more than a queue keeps, so that no
    /// timer's signal overwrites another's.
    #[inline]
    pub(crate) fn advance_timers(&mut self, ticks: u64) {
        self.with_timers(|store, mut log| {
            log.timers.pass(ticks);
            for _ in 0..log.entries.len() {
                let Some((slot, names)) = log.timers.ring() else {
                    break;
                };
                if let Some(entity) = store.entity_of_slot(slot) {
                    log.send(entity, names);
                }
            }
        });
    }

    /// The ticks until the next timer is due, which are negative if it is overdue.
    #[inline]
    pub(crate) fn next_timer(&self) -> Option<i64> {
        // SAFETY: `&self` excludes writers.
        let each = self
            .queues()
            .map(|(_, parts)| unsafe { timers(parts) }.next());
        each.flatten().min()
    }

    /// Removes the timers of an entity that is about to go.
    #[inline(always)]
    pub(crate) fn cancel_timers(&mut self, slot: u32) {
        self.with_timers(|_, mut log| log.timers.cancel_all(slot));
    }

    /// Removes the timers of all entities.
    #[inline(always)]
    pub(crate) fn clear_timers(&mut self) {
        self.with_timers(|_, mut log| log.timers.clear());
    }
}

#[cfg(feature = "snapshot")]
impl<S: Schema> Store<S> {
    /// The member `id`, if that is a queue of signals.
    pub(crate) fn backlog(&self, id: u8) -> Option<super::Backlog<'_>> {
        let (_, parts) = self.queues().find(|&(each, _)| each == id)?;
        // SAFETY: `&self` excludes writers.
        let (head, entries, nodes) = unsafe { parts.get() };
        Some(super::Backlog {
            sent: &head.sent,
            entries,
            timers: super::timers::Timers {
                head: &head.timers,
                nodes,
            },
        })
    }

    /// The member `id` for writing, if that is a queue of signals.
    pub(crate) fn log(&mut self, id: u8) -> Option<Log<'_>> {
        let (_, parts) = self.queues().find(|&(each, _)| each == id)?;
        // SAFETY: `&mut self` has the queue alone.
        Some(unsafe { log(parts) })
    }
}
