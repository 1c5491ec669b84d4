//! Events: values that any number of readers each get once.

use core::marker::PhantomData;
use core::mem::MaybeUninit;

use super::{Cursor, Position, Ring};
use crate::schema::{ComponentInfo, Kind, group_of_one};
use crate::store::{Parts, Pooled};
use crate::{Has, Schema, World};

/// Gives a schema a queue of events of the type `T`: `Events<Hit>[16]` keeps the last 16.
///
/// Each reader has a [`Cursor`] of its own, and gets each event once, at whatever rate it runs.
/// Sending never fails: a reader that falls further behind than the capacity is told how many it
/// has [missed](EventReader::missed).
///
/// ```
/// # use ecs_nostd::{Cursor, Error, Events, schema, storage};
/// #[derive(Clone, Copy, PartialEq)]
/// struct Key(char);
///
/// schema! { Panel: Events<Key>[2] }
/// # storage! { static STORE: Panel, chunks = 1, entities = 1 }
/// # let mut world = STORE.take()?;
/// let (mut fast, mut slow) = (Cursor::new(), Cursor::new());
/// for key in ['a', 'b', 'c'] {
///     world.event_writer().send(Key(key));
///     assert!(world.event_reader::<Key>(&mut fast).eq([Key(key)]));
/// }
/// let keys = world.event_reader::<Key>(&mut slow);
/// assert_eq!(keys.missed(), 1);
/// assert!(keys.eq([Key('b'), Key('c')]));
/// # Ok::<(), Error>(())
/// ```
pub struct Events<T>(PhantomData<T>);

crate::opaque_format!([T] Events<T>, "Events");

group_of_one!([T: Copy] Events<T>, "Events", ComponentInfo::pooled::<Self>(Kind::Resource));

// SAFETY: that is its entry, and it is `Send` and `Sync` just if its events are.
unsafe impl<T: Copy + 'static> Pooled for Events<T> {
    type Head = Ring;
    /// Those that the ring holds are initialised.
    type Slot = MaybeUninit<T>;
    type Spare = ();
    const HEAD: Ring = Ring::EMPTY;
    const SLOT: Self::Slot = MaybeUninit::uninit();
    const SPARE: () = ();
    const LIMITS: [usize; 2] = [1 << 24, 0];
}

/// Sends [`Events`]. A system takes it as a parameter.
pub struct EventWriter<'w, T> {
    ring: &'w mut Ring,
    slots: &'w mut [MaybeUninit<T>],
}

impl<T: Copy + 'static> EventWriter<'_, T> {
    /// # Safety
    ///
    /// That of [`Parts::get_mut`].
    #[inline(always)]
    pub(crate) unsafe fn new(parts: Parts<Events<T>>) -> Self {
        // SAFETY: the caller's promise.
        let (ring, slots, _) = unsafe { parts.get_mut() };
        Self { ring, slots }
    }

    /// Adds an event. In a full queue it takes the place of the oldest.
    #[inline]
    pub fn send(&mut self, event: T) {
        if let Some(slot) = self.slots.get_mut(self.ring.push(self.slots.len())) {
            slot.write(event);
        }
    }

    /// How many events the queue keeps.
    #[inline]
    pub fn capacity(&self) -> usize {
        self.slots.len()
    }
}

crate::opaque_format!([T] EventWriter<'_, T>, "EventWriter");

/// The [`Events`] that one reader has not had, oldest first. A system takes it as a parameter.
/// Those that are not taken from it come again next time.
pub struct EventReader<'w, T> {
    ring: &'w Ring,
    slots: &'w [MaybeUninit<T>],
    cursor: &'w mut Position,
    unread: usize,
    missed: u64,
}

impl<'w, T: Copy + 'static> EventReader<'w, T> {
    /// # Safety
    ///
    /// That of [`Parts::get`].
    #[inline(always)]
    pub(crate) unsafe fn new(parts: Parts<Events<T>>, cursor: &'w mut Position) -> Self {
        // SAFETY: the caller's promise.
        let (ring, slots, _) = unsafe { parts.get() };
        let (missed, unread) = cursor.catch_up(ring, slots.len());
        Self {
            ring,
            slots,
            cursor,
            unread,
            missed,
        }
    }

    /// How many were overwritten, unread, since the reader was last opened.
    #[inline]
    pub fn missed(&self) -> u64 {
        self.missed
    }
}

impl<T: Copy> Iterator for EventReader<'_, T> {
    type Item = T;

    #[inline]
    fn next(&mut self) -> Option<T> {
        let age = self.unread;
        self.unread = age.checked_sub(1)?;
        self.cursor.advance(1);
        let slot = self.slots.get(self.ring.position(age, self.slots.len()))?;
        // SAFETY: no more are unread than the ring holds.
        Some(unsafe { slot.assume_init() })
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.unread, Some(self.unread))
    }
}

impl<T: Copy> ExactSizeIterator for EventReader<'_, T> {}

crate::opaque_format!([T] EventReader<'_, T>, "EventReader");

/// Events: see [`Events`].
impl<S: Schema> World<S> {
    /// Sends events by hand.
    #[inline]
    pub fn event_writer<T: Copy + 'static>(&mut self) -> EventWriter<'_, T>
    where
        S: Has<Events<T>>,
    {
        // SAFETY: `&mut self` has the queue alone.
        unsafe { EventWriter::new(self.store.parts()) }
    }

    /// Reads events by hand.
    #[inline]
    pub fn event_reader<'w, T: Copy + 'static>(
        &'w self,
        cursor: &'w mut Cursor,
    ) -> EventReader<'w, T>
    where
        S: Has<Events<T>>,
    {
        // SAFETY: `&self` excludes writers.
        unsafe { EventReader::new(self.store.parts(), &mut cursor.position) }
    }
}
