//! The way from an interrupt handler to a world.

use core::cell::RefCell;
#[cfg(feature = "async")]
use core::task::{Context, Waker};

use critical_section::Mutex;
use heapless::Deque;

use super::{EventWriter, SignalWriter};
use crate::entity::Entity;
use crate::error::{Error, Pool, Rejected};
use crate::schema::Signal;

/// A queue of `N` values that any interrupt handler, core or thread can send to. A system passes
/// them on as events or signals.
///
/// Each value is moved in or out within a critical section of its own, which is all that masks
/// interrupts. The program must link an implementation of `critical-section`.
///
/// ```
/// # use ecs_nostd::{Cursor, Error, Events, Inbox, schema, storage};
/// #[derive(Clone, Copy, PartialEq)]
/// struct Byte(u8);
///
/// static RECEIVED: Inbox<Byte, 16> = Inbox::new();
///
/// fn uart_interrupt() -> Result<(), Error> {
///     Ok(RECEIVED.send(Byte(b'!'))?)
/// }
///
/// # schema! { Modem: Events<Byte>[16] }
/// # storage! { static STORE: Modem, chunks = 1, entities = 1 }
/// # let mut world = STORE.take()?;
/// uart_interrupt()?;
/// RECEIVED.forward_events(&mut world.event_writer());
/// assert!(world.event_reader::<Byte>(&mut Cursor::new()).eq([Byte(b'!')]));
/// # Ok::<(), Error>(())
/// ```
pub struct Inbox<T, const N: usize>(Mutex<RefCell<State<T, N>>>);

// The gauge comes first, where short instructions reach it at any capacity.
#[cfg_attr(feature = "inspect", repr(C))]
struct State<T, const N: usize> {
    #[cfg(feature = "inspect")]
    gauge: Gauge,
    /// Whether a value has come or gone since it last woke a task, and the task that waits for that.
    #[cfg(feature = "async")]
    has_moved: bool,
    #[cfg(feature = "async")]
    waker: Option<Waker>,
    queue: Deque<T, N>,
}

/// What the inspector shows of an inbox. Keeping it takes as long at any level.
#[cfg(feature = "inspect")]
struct Gauge {
    /// The most values that it has held, and how many fewer it holds now.
    peak: u32,
    below: u32,
    /// The values that it has had no room for.
    refused: u32,
}

#[cfg(feature = "inspect")]
impl Gauge {
    #[inline]
    fn count(&mut self, is_taken: bool) {
        match self.below.checked_sub(1) {
            _ if !is_taken => self.refused = self.refused.saturating_add(1),
            Some(below) => self.below = below,
            None => self.peak = self.peak.wrapping_add(1),
        }
    }
}

impl<T, const N: usize> Inbox<T, N> {
    /// An empty one. `N` is at least 1.
    pub const fn new() -> Self {
        Self(Mutex::new(RefCell::new(State {
            queue: Deque::new(),
            #[cfg(feature = "inspect")]
            gauge: Gauge {
                peak: 0,
                below: 0,
                refused: 0,
            },
            #[cfg(feature = "async")]
            has_moved: false,
            #[cfg(feature = "async")]
            waker: None,
        })))
    }

    /// No code of the user's runs within, so the state is never found borrowed.
    #[inline]
    fn with<R>(&self, act: impl FnOnce(Option<&mut State<T, N>>) -> R) -> R {
        critical_section::with(|section| {
            act(self.0.borrow(section).try_borrow_mut().ok().as_deref_mut())
        })
    }

    /// Adds a value.
    ///
    /// # Errors
    ///
    /// [`Error::Full`].
    #[inline]
    pub fn send(&self, value: T) -> Result<(), Rejected<T>> {
        #[cfg(feature = "async")]
        let mut waker = None;
        let sent = self.with(|state| {
            let Some(state) = state else {
                return Err(value);
            };

            #[cfg(feature = "async")]
            {
                (state.has_moved, waker) = (true, state.waker.take());
            }
            let sent = state.queue.push_back(value);
            #[cfg(feature = "inspect")]
            state.gauge.count(sent.is_ok());
            sent
        });
        #[cfg(feature = "async")]
        waker.into_iter().for_each(Waker::wake);
        sent.map_err(|value| Rejected {
            error: Error::one_too_many(Pool::Inbox, N as u32),
            value,
        })
    }

    /// Takes the oldest value.
    #[inline]
    pub fn receive(&self) -> Option<T> {
        self.with(|state| {
            let state = state?;
            #[cfg(feature = "async")]
            {
                state.has_moved = true;
            }
            #[cfg(feature = "inspect")]
            {
                state.gauge.below = state
                    .gauge
                    .below
                    .wrapping_add((!state.queue.is_empty()).into());
            }
            state.queue.pop_front()
        })
    }

    /// Whether it holds nothing.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.with(|state| state.is_none_or(|state| state.queue.is_empty()))
    }

    /// Its use, and the values that it has refused.
    #[cfg(feature = "inspect")]
    pub(crate) fn usage(&self) -> (crate::store::PoolUsage, u32) {
        let counts = self
            .with(|state| state.map(|it| [it.queue.len() as u32, it.gauge.peak, it.gauge.refused]));
        let ([used, peak, refused], limit) = (counts.unwrap_or_default(), N as u32);
        (crate::store::PoolUsage { used, peak, limit }, refused)
    }

    /// At most `limit` values, and at most `N`, so that a busy sender cannot keep the caller here.
    #[inline]
    fn drain(&self, limit: usize) -> impl Iterator<Item = T> {
        (0..limit.min(N)).map_while(|_| self.receive())
    }

    /// Passes its values on as events, but no more than their queue keeps. Returns how many.
    #[inline]
    pub fn forward_events(&self, events: &mut EventWriter<'_, T>) -> usize
    where
        T: Copy + 'static,
    {
        self.drain(events.capacity())
            .map(|event| events.send(event))
            .count()
    }
}

impl<Name: Signal, const N: usize> Inbox<(Entity, Name), N> {
    /// Passes its values on as signals, but no more than their queue keeps. Returns how many, less any
    /// with a pending handle, which are dropped.
    #[inline]
    pub fn forward_signals(&self, signals: &mut SignalWriter<'_, Name>) -> usize {
        self.drain(signals.capacity())
            .filter(|&(entity, name)| signals.send(entity, name).is_ok())
            .count()
    }
}

/// It has news if it holds a value, and one has come or been taken since it last said so. So a schedule that
/// leaves it alone can still sleep. One task at a time can wait for it.
#[cfg(feature = "async")]
impl<T, const N: usize> super::WakeSource for Inbox<T, N> {
    fn has_news(&self, context: &mut Context<'_>) -> bool {
        // A waker is cloned and dropped outside the critical section.
        let mut waker = Some(context.waker().clone());
        self.with(|state| {
            state.is_some_and(|state| {
                core::mem::swap(&mut state.waker, &mut waker);
                core::mem::take(&mut state.has_moved) && !state.queue.is_empty()
            })
        })
    }
}

impl<T, const N: usize> Default for Inbox<T, N> {
    fn default() -> Self {
        Self::new()
    }
}

crate::util::opaque_format!([T, const N: usize] Inbox<T, N>, "Inbox");
