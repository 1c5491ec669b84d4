//! Signals: names that are sent to entities, now or after a delay.

use core::marker::PhantomData;

use super::Cursor;
use super::log::{Head, Log};
use super::progress::Reading;
use crate::entity::Entity;
use crate::error::Error;
use crate::raw::{HeaderMut, SignalsId, SlotTable, Store};
use crate::schema::{Has, Signal, Signals};

/// The names that an entity has been sent.
pub struct SignalSet<N>(u32, PhantomData<fn() -> N>);

impl<N: Signal> SignalSet<N> {
    /// Whether `name` is one of them.
    #[inline]
    pub fn contains(&self, name: N) -> bool {
        self.0 & name.mask() != 0
    }

    /// The [masks](Signal::mask) of all of them.
    #[inline]
    pub fn bits(&self) -> u32 {
        self.0
    }
}

crate::error::message!([N] SignalSet<N>, |set, f, say| say!(f, "{:#b}", set.0));

impl<N> core::fmt::Debug for SignalSet<N> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        core::fmt::Display::fmt(self, f)
    }
}

#[inline]
fn spawned(entity: Entity) -> Result<Entity, Error> {
    if entity.is_pending() {
        Err(Error::NotSpawned(entity))
    } else {
        Ok(entity)
    }
}

/// Sends [`Signals`], and arms and cancels their timers. A system takes it as a parameter.
///
/// A timer belongs to an entity and a name. Its delay counts from the world's [time](crate::World::time),
/// and it rings in the first run after that delay has passed. Each method for timers takes about
/// log n steps with n timers in the queue.
///
/// ```
/// # use ecs_nostd::{Cursor, Error, Signal, Signals, schema, storage};
/// #[derive(Signal, Clone, Copy)]
/// struct Silent;
///
/// schema! { Gateway: Signals<Silent>[8, 8] }
/// # storage! { static STORE: Gateway, chunks = 1, entities = 8 }
/// # let mut world = STORE.take()?;
/// let (node, mut cursor) = (world.spawn(())?, Cursor::new());
/// // Each frame from the node starts its watchdog again.
/// for now in [0, 400, 800] {
///     world.set_time(now);
///     world.signal_writer().restart(node, Silent, 500)?;
/// }
/// world.set_time(1200);
/// assert_eq!(world.time_left(node, Silent), Some(100));
/// assert_eq!(world.signal_reader::<Silent>(&mut cursor).count(), 0);
///
/// world.set_time(1300);
/// assert_eq!(world.signal_reader::<Silent>(&mut cursor).count(), 1);
/// # Ok::<(), Error>(())
/// ```
pub struct SignalWriter<'w, N> {
    log: Log<'w>,
    slots: SlotTable<'w>,
    names: PhantomData<fn(N) -> N>,
}

impl<'w, N: Signal> SignalWriter<'w, N> {
    #[inline(always)]
    pub(crate) fn new<S: Has<Signals<N>>>(header: HeaderMut<'w, S>) -> Self {
        Self {
            slots: header.slots(),
            log: header.log(SignalsId::of::<N>()),
            names: PhantomData,
        }
    }

    /// Sends a signal now. In a full queue it takes the place of the oldest.
    ///
    /// # Errors
    ///
    /// [`Error::NotSpawned`] for a pending handle: use [`Commands::signal`](crate::Commands::signal).
    #[inline]
    pub fn send(&mut self, entity: Entity, name: N) -> Result<(), Error> {
        self.log.send(spawned(entity)?, name.mask());
        Ok(())
    }

    /// The slot of an entity that is alive.
    #[inline]
    fn slot(&self, entity: Entity) -> Option<u32> {
        self.slots.place(entity).map(|_| entity.index())
    }

    /// Adds a timer that sends the signal once, after `delay` ticks. The entity's other timers with
    /// that name go on too: [`restart`](Self::restart) replaces them. Timers that ring once and are
    /// due together ring in the order in which they were armed.
    ///
    /// # Errors
    ///
    /// [`Error::NotSpawned`] for a pending handle, and [`Error::Full`] if every timer is in use.
    #[inline]
    pub fn send_after(&mut self, entity: Entity, name: N, delay: u32) -> Result<(), Error> {
        let (slot, name) = (self.slot(spawned(entity)?), name.mask());
        self.log.timers.expect(name);
        slot.map_or(Ok(()), |slot| self.log.timers.add(slot, name, delay))
    }

    /// Cancels the entity's timers with this name, if it has any, and arms one that sends the signal
    /// once, after `delay` ticks. That makes a watchdog.
    ///
    /// # Errors
    ///
    /// [`Error::NotSpawned`] for a pending handle, and [`Error::Full`] if every timer is in use for
    /// another entity or name.
    #[inline]
    pub fn restart(&mut self, entity: Entity, name: N, delay: u32) -> Result<(), Error> {
        self.replace(entity, name, delay, false)
    }

    /// Cancels the entity's timers with this name, if it has any, and arms one that sends the signal
    /// every `period` ticks, the first time after one period. It does not drift, and a run that is
    /// late by several periods gets one signal for them.
    ///
    /// # Errors
    ///
    /// [`Error::NotSpawned`] for a pending handle, [`Error::InvalidConfig`] for a period of 0, and
    /// [`Error::Full`] if every timer is in use for another entity or name.
    #[inline]
    pub fn repeat(&mut self, entity: Entity, name: N, period: u32) -> Result<(), Error> {
        if period == 0 {
            return Err(Error::InvalidConfig("a timer's period must be at least 1"));
        }
        self.replace(entity, name, period, true)
    }

    #[inline]
    fn replace(&mut self, entity: Entity, name: N, delay: u32, repeats: bool) -> Result<(), Error> {
        let (slot, timers) = (self.slot(spawned(entity)?), &mut self.log.timers);
        let name = name.mask();
        timers.expect(name);
        slot.map_or(Ok(()), |slot| timers.replace(slot, name, delay, repeats))
    }

    /// Cancels the entity's timers with this name, and returns whether it had any. A signal that one
    /// of them has sent already still reaches its readers.
    #[inline]
    pub fn cancel(&mut self, entity: Entity, name: N) -> bool {
        let slot = self.slot(entity);
        slot.is_some_and(|slot| self.log.timers.cancel(slot, name.mask()))
    }

    /// The ticks until the entity's next timer with this name rings, or `None` if it has none.
    #[inline]
    pub fn time_left(&self, entity: Entity, name: N) -> Option<u32> {
        self.log
            .timers
            .get()
            .time_left(self.slot(entity)?, name.mask())
    }

    /// How many signals the queue keeps.
    #[inline]
    pub fn capacity(&self) -> usize {
        self.log.entries.len()
    }
}

crate::util::opaque_format!([N] SignalWriter<'_, N>, "SignalWriter");

/// The entities that have had [`Signals`] since one reader last got them, each once with all its
/// names, in the order of their last signal. A system takes it as a parameter.
///
/// Those that are not taken from it come next time. If a reader stops early in three runs in a row
/// while more signals come, a later run may give it an entity twice, with different signals.
pub struct SignalReader<'w, N> {
    reading: Reading<'w>,
    slots: SlotTable<'w>,
    #[cfg(feature = "snapshot")]
    bookmark: Option<&'w super::bookmarks::Bookmark>,
    missed: u64,
    names: PhantomData<fn(N) -> N>,
}

impl Cursor {
    /// Notes that a schedule gives the reader with this cursor, which is the system `name`, a turn.
    #[inline]
    pub(crate) fn offer(&mut self, Head { sent, .. }: &Head, name: &str) {
        cfg_select! {
            feature = "snapshot" => { sent.bookmarks.of(self, Some(name), &sent.ring); }
            _ => { let _ = name; }
        }
        self.position.offer(&sent.ring, self.progress.passed());
    }

    /// Whether another turn is worth it.
    #[inline]
    pub(crate) fn has_news(&self, head: &Head) -> bool {
        self.position
            .has_news(&head.sent.ring, self.progress.passed())
    }
}

impl<'w, N: Signal> SignalReader<'w, N> {
    #[inline(always)]
    pub(crate) fn new<S: Has<Signals<N>>>(store: &'w Store<S>, cursor: &'w mut Cursor) -> Self {
        let (Head { sent, .. }, entries, _) = store.signals(SignalsId::of::<N>());
        #[cfg(feature = "snapshot")]
        let bookmark = sent.bookmarks.of(cursor, None, &sent.ring);
        let (is_restored, missed_before): (bool, u32) = cfg_select! {
            feature = "snapshot" => match bookmark.filter(|_| core::mem::take(&mut cursor.seat.is_restored)) {
                Some(bookmark) => (true, bookmark.take_missed()),
                None => (false, 0),
            },
            _ => (false, 0),
        };
        let Cursor {
            position, progress, ..
        } = cursor;
        let (reading, missed) =
            Reading::open((&sent.ring, entries), position, progress, !is_restored);
        let reader = Self {
            reading,
            slots: store.slots().table(),
            #[cfg(feature = "snapshot")]
            bookmark,
            missed: missed + u64::from(missed_before),
            names: PhantomData,
        };
        if missed != 0 || is_restored {
            reader.mark(true);
        }
        reader
    }

    /// How many signals were overwritten, unread, since the reader was last opened.
    #[inline]
    pub fn missed(&self) -> u64 {
        self.missed
    }
}

impl<N> SignalReader<'_, N> {
    /// Copies its position to its bookmark, and if it `has_stops` to copy, those too.
    #[inline]
    fn mark(&self, has_stops: bool) {
        cfg_select! {
            feature = "snapshot" => {
                if let Some(bookmark) = self.bookmark {
                    bookmark.set_position(self.reading.position);
                    if has_stops {
                        bookmark.set_stops(self.reading.progress.stops);
                    }
                }
            }
            _ => { let _ = has_stops; }
        }
    }
}

impl<N> Iterator for SignalReader<'_, N> {
    type Item = (Entity, SignalSet<N>);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let alone = self.reading.next_alone();
            let (entity, names) = alone.or_else(|| self.reading.next())?;
            self.mark(alone.is_none());
            if self.slots.place(entity).is_some() {
                return Some((entity, SignalSet(names, PhantomData)));
            }
        }
    }
}

crate::util::opaque_format!([N] SignalReader<'_, N>, "SignalReader");
