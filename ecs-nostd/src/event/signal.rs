//! Signals: names that are sent to entities, now or after a delay.

use core::marker::PhantomData;

use super::Cursor;
use super::log::{Entry, Head, Log, Timer, merged};
use crate::schema::{ComponentInfo, Kind, Timers, group_of_one};
use crate::store::{Locator, Parts, Pooled, Store};
use crate::{Entity, Error, Has, Schema, World};

/// A type whose values are the names of [`Signals`]. Implement it with
/// [`derive(Signal)`](macro@crate::Signal).
pub trait Signal: Copy + 'static {
    /// A word with one bit set, as in `1 << index`, which no other name has.
    fn mask(self) -> u32;
}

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

/// Gives a schema a queue of signals with the names `N`: `Signals<Alarm>[32, 8]` keeps the last 32
/// that were sent, and has 8 timers for delayed ones. Without a second number it has no timers.
///
/// A reader gets each signalled entity once, with all the names that it was sent since that reader
/// last read. Those of dead entities are dropped. As with [`Events`](crate::Events), each signal
/// takes a place, and a reader that falls too far behind is told how many it has missed.
///
/// ```
/// # use ecs_nostd::{Cursor, Error, Signal, Signals, schema, storage};
/// #[derive(Signal, Clone, Copy)]
/// enum Door { Opened, TimedOut }
///
/// schema! { House: Signals<Door>[8, 2] }
/// # storage! { static STORE: House, chunks = 1, entities = 1 }
/// # let mut world = STORE.take()?;
/// let (door, mut cursor) = (world.spawn(())?, Cursor::new());
/// world.set_time(0);
/// world.signal_writer().send(door, Door::Opened)?;
/// world.signal_writer().send_after(door, Door::TimedOut, 500)?;
/// assert_eq!(world.next_timer(), Some(500));
///
/// world.set_time(700);
/// let (entity, names) = world.signal_reader::<Door>(&mut cursor).next().unwrap();
/// assert!(entity == door && names.contains(Door::Opened) && names.contains(Door::TimedOut));
/// # Ok::<(), Error>(())
/// ```
pub struct Signals<N>(PhantomData<fn() -> N>);

crate::opaque_format!([N] Signals<N>, "Signals");

group_of_one!([N: Signal] Signals<N>, "Signals", {
    let mut info = ComponentInfo::pooled::<Self>(Kind::Resource);
    info.extra.timers = Some(&Timers {
        // SAFETY: the store passes the member's value and its extra, and has it alone.
        advance: |at, extra, now| unsafe { log::<N>(Parts::at(at, extra)) }.advance(now),
        next: |at, extra| {
            // SAFETY: the store passes the member's value and its extra, and nothing writes it.
            let (head, _, timers) = unsafe { Parts::<Self>::at(at, extra).get() };
            head.next_due(timers)
        },
    });
    info
});

// SAFETY: that is its entry, and it holds only numbers.
unsafe impl<N: Signal> Pooled for Signals<N> {
    type Head = Head;
    type Slot = Entry;
    type Spare = Timer;
    const HEAD: Head = Head::EMPTY;
    const SLOT: Entry = Entry::EMPTY;
    const SPARE: Timer = Timer::EMPTY;
    const LIMITS: [usize; 2] = [u16::MAX as usize; 2];
}

/// # Safety
///
/// That of [`Parts::get_mut`].
#[inline(always)]
unsafe fn log<'w, N: Signal>(parts: Parts<Signals<N>>) -> Log<'w> {
    // SAFETY: the caller's promise.
    let (head, entries, timers) = unsafe { parts.get_mut() };
    Log {
        head,
        entries,
        timers,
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

/// Sends [`Signals`]. A system takes it as a parameter.
pub struct SignalWriter<'w, N> {
    log: Log<'w>,
    locator: Locator,
    names: PhantomData<fn(N) -> N>,
}

impl<'w, N: Signal> SignalWriter<'w, N> {
    /// # Safety
    ///
    /// For `'w`, nothing else uses the queue.
    #[inline(always)]
    pub(crate) unsafe fn new<S: Has<Signals<N>>>(store: &'w Store<S>) -> Self {
        Self {
            // SAFETY: the caller's promise.
            log: unsafe { log::<N>(store.parts()) },
            locator: store.locator(),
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

    /// Sends a signal `delay` ticks after the world's [time](World::set_time), or as soon after as
    /// that is set. Timers that are due together keep their order. It takes a step for each timer.
    ///
    /// # Errors
    ///
    /// That of [`send`](Self::send), and [`Error::Full`] if every timer is in use for a living entity.
    #[inline]
    pub fn send_after(&mut self, entity: Entity, name: N, delay: u32) -> Result<(), Error> {
        // SAFETY: the store is borrowed.
        let alive = |entity| unsafe { self.locator.locate(entity) }.is_ok();
        self.log
            .send_after(spawned(entity)?, name.mask(), delay, &alive)
    }

    /// How many signals the queue keeps.
    #[inline]
    pub fn capacity(&self) -> usize {
        self.log.entries.len()
    }
}

crate::opaque_format!([N] SignalWriter<'_, N>, "SignalWriter");

/// The entities that have had [`Signals`] since one reader last read, each once, in the order of
/// their last signal. A system takes it as a parameter.
///
/// Taking the first counts as reading all. Until then, all come again next time.
pub struct SignalReader<'w, N> {
    head: &'w Head,
    entries: &'w [Entry],
    locator: Locator,
    cursor: &'w mut Cursor,
    unread: usize,
    /// The age of the next entry.
    age: usize,
    missed: u64,
    names: PhantomData<fn(N) -> N>,
}

impl<'w, N: Signal> SignalReader<'w, N> {
    /// # Safety
    ///
    /// For `'w`, nothing writes the queue.
    #[inline(always)]
    pub(crate) unsafe fn new<S: Has<Signals<N>>>(
        store: &'w Store<S>,
        cursor: &'w mut Cursor,
    ) -> Self {
        // SAFETY: the caller's promise.
        let (head, entries, _) = unsafe { store.parts::<Signals<N>>().get() };
        let (missed, unread) = cursor.catch_up(&head.ring, entries.len());
        Self {
            head,
            entries,
            locator: store.locator(),
            cursor,
            unread,
            age: unread,
            missed,
            names: PhantomData,
        }
    }

    /// How many signals were overwritten, unread, since the reader was last opened.
    #[inline]
    pub fn missed(&self) -> u64 {
        self.missed
    }
}

impl<N> Iterator for SignalReader<'_, N> {
    type Item = (Entity, SignalSet<N>);

    fn next(&mut self) -> Option<Self::Item> {
        if self.age == self.unread {
            self.cursor.advance(self.unread);
            #[cfg(feature = "snapshot")]
            self.head
                .taken
                .store(self.head.ring.sent(), core::sync::atomic::Ordering::Relaxed);
        }
        loop {
            let age = self.age;
            self.age = age.checked_sub(1)?;
            let signalled = merged(&self.head.ring, self.entries, age, self.unread);
            // SAFETY: the store is borrowed.
            let living =
                signalled.filter(|&(entity, _)| unsafe { self.locator.locate(entity) }.is_ok());
            if let Some((entity, names)) = living {
                return Some((entity, SignalSet(names, PhantomData)));
            }
        }
    }
}

crate::opaque_format!([N] SignalReader<'_, N>, "SignalReader");

/// Signals: see [`Signals`].
impl<S: Schema> World<S> {
    /// Sends signals by hand.
    #[inline]
    pub fn signal_writer<N: Signal>(&mut self) -> SignalWriter<'_, N>
    where
        S: Has<Signals<N>>,
    {
        // SAFETY: `&mut self` has the queue alone.
        unsafe { SignalWriter::new(&self.store) }
    }

    /// Reads signals by hand.
    #[inline]
    pub fn signal_reader<'w, N: Signal>(&'w self, cursor: &'w mut Cursor) -> SignalReader<'w, N>
    where
        S: Has<Signals<N>>,
    {
        // SAFETY: `&self` excludes writers.
        unsafe { SignalReader::new(&self.store, cursor) }
    }

    /// Sets the time that delays count from, and sends the signals that are due. A schedule does so
    /// at the start of each run. Delays from before the first call count from that, and if the time goes
    /// back, as after a reset, each timer keeps the delay that it had left.
    ///
    /// It sends no more to a queue than that keeps. The rest stay due for the next call.
    #[inline]
    pub fn set_time(&mut self, now: u64) {
        self.store.set_time(now);
    }

    /// When the first delayed signal is due.
    #[inline]
    pub fn next_timer(&self) -> Option<u64> {
        self.store.next_timer()
    }
}

#[cfg(feature = "snapshot")]
impl<S: Schema> Store<S> {
    /// The parts of the member `id`, if that is a queue of signals.
    fn queue(&self, id: u8) -> Option<Parts<Signals<Unnamed>>> {
        let extra = S::EXTRAS
            .iter()
            .find(|extra| extra.id == id && extra.timers.is_some());
        // SAFETY: only `Signals` have timers, and their parts are the same for all names.
        extra.map(|_| unsafe { self.parts_of(id) })
    }

    pub(crate) fn backlog(&self, id: u8) -> Option<super::backlog::Backlog<'_>> {
        // SAFETY: `&self` excludes writers.
        let (head, entries, timers) = unsafe { self.queue(id)?.get() };
        Some(super::backlog::Backlog {
            head,
            entries,
            timers,
        })
    }

    pub(crate) fn log(&mut self, id: u8) -> Option<Log<'_>> {
        // SAFETY: `&mut self` has the queue alone.
        Some(unsafe { log(self.queue(id)?) })
    }
}

/// Stands for the names of any queue.
#[cfg(feature = "snapshot")]
#[derive(crate::Signal, Clone, Copy)]
struct Unnamed;
