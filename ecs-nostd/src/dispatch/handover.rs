//! Lending a closure to another core, with atomic loads and stores only.
//!
//! The sender offers a pointer to a loan on its own stack, and always withdraws it before that
//! frame ends. Withdrawing and picking up exclude each other as in Dekker's algorithm:
//!
//! ```text
//! sender              receiver
//! offer = null        busy = true
//! fence               fence
//! wait while busy     use the offer, unless it is null
//!                     busy = false
//! ```
//!
//! Whichever fence is second sees the other side's store. So either the receiver finds no offer, or
//! the sender waits for it.
//!
//! `ci/suites/loom` compiles this very file against a model of `sync`, so it imports nothing else.

use core::ptr;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};

use super::sync::{AtomicBool, AtomicPtr, AtomicU8, Cell, fence, wait, wake};

/// The receiver has not looked for work yet, or is gone.
pub(super) const ABSENT: u8 = 0;
/// It looks now and then, and may never again.
const POLLING: u8 = 1;
/// It does nothing else, so an offer is sure to be picked up.
const SERVING: u8 = 2;

/// What the two ends share. All zero at first.
pub(super) struct Channel {
    /// The [`Loan`] that waits to be picked up, or null.
    pub offer: AtomicPtr<()>,
    /// Whether the receiver may be using a loan.
    pub busy: AtomicBool,
    /// [`ABSENT`], [`POLLING`] or [`SERVING`]. Safety never rests on it.
    pub receiver: AtomicU8,
    /// Whether the sender is gone.
    pub closed: AtomicBool,
}

/// What became of a closure that was lent.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Outcome {
    /// It was not called.
    Untouched,
    /// It was called, and unwound.
    Panicked,
    /// It was called, and returned.
    Done,
}

struct Loan<'j> {
    job: *mut (dyn FnMut() + Send + 'j),
    outcome: Cell<Outcome>,
}

/// Makes the two ends of `channel`.
///
/// # Safety
///
/// This is called only once for a channel, and nothing else touches its fields.
pub(super) unsafe fn ends(channel: &Channel) -> (Sender<'_>, Receiver<'_>) {
    (Sender(channel), Receiver(channel))
}

/// The end that lends.
pub(super) struct Sender<'c>(&'c Channel);

impl Sender<'_> {
    /// Whether the receiver has looked for work, and has not been dropped.
    #[inline]
    pub fn is_heard(&self) -> bool {
        self.0.receiver.load(Relaxed) != ABSENT
    }

    /// Offers `job` while `meanwhile` runs. When this returns or unwinds, the receiver is done
    /// with it.
    #[inline]
    pub fn lend(&mut self, job: &mut (dyn FnMut() + Send), meanwhile: impl FnOnce()) -> Outcome {
        let channel = self.0;
        let loan = Loan {
            job,
            outcome: Cell::new(Outcome::Untouched),
        };
        let withdraw = Withdraw(channel);
        let offer = ptr::from_ref(&loan).cast_mut().cast();
        channel.offer.store(offer, Release);
        wake();
        meanwhile();
        while !channel.offer.load(Relaxed).is_null() && channel.receiver.load(Relaxed) == SERVING {
            wait();
        }
        drop(withdraw);
        loan.outcome.get()
    }
}

impl Drop for Sender<'_> {
    #[inline]
    fn drop(&mut self) {
        self.0.closed.store(true, Relaxed);
        wake();
    }
}

/// Ends a loan when dropped, which unwinding does too.
struct Withdraw<'c>(&'c Channel);

impl Drop for Withdraw<'_> {
    #[inline]
    fn drop(&mut self) {
        self.0.offer.store(ptr::null_mut(), Relaxed);
        fence(SeqCst);
        while self.0.busy.load(Acquire) {
            wait();
        }
    }
}

/// The end that borrows.
pub(super) struct Receiver<'c>(&'c Channel);

impl Receiver<'_> {
    /// Runs the job on offer, and says whether there was one.
    #[inline]
    pub fn poll(&mut self) -> bool {
        if self.0.receiver.load(Relaxed) == ABSENT {
            self.announce(POLLING);
        }
        self.pick_up()
    }

    /// Runs every job until the sender is dropped.
    #[inline]
    pub fn serve(mut self) {
        self.announce(SERVING);
        while !self.0.closed.load(Relaxed) {
            if !self.pick_up() {
                wait();
            }
        }
    }

    #[inline]
    fn announce(&self, state: u8) {
        self.0.receiver.store(state, Relaxed);
        wake();
    }

    #[inline]
    fn pick_up(&mut self) -> bool {
        let channel = self.0;
        // An idle receiver is never busy, so it cannot starve the sender.
        if channel.offer.load(Relaxed).is_null() {
            return false;
        }
        channel.busy.store(true, Relaxed);
        let _busy = Busy(channel);
        fence(SeqCst);
        let offer = channel.offer.load(Acquire).cast::<Loan<'_>>();
        // SAFETY: an offer that is seen after the fence is a live loan, which the sender neither
        // touches nor ends until `_busy` is dropped.
        let Some(loan) = (unsafe { offer.as_ref() }) else {
            return false;
        };
        // The sender is still waiting, so this cannot erase its next offer.
        channel.offer.store(ptr::null_mut(), Relaxed);
        loan.outcome.set(Outcome::Panicked);
        // SAFETY: the loan holds the only borrow of the closure, which is `Send`.
        unsafe { (*loan.job)() };
        loan.outcome.set(Outcome::Done);
        true
    }
}

impl Drop for Receiver<'_> {
    #[inline]
    fn drop(&mut self) {
        self.announce(ABSENT);
    }
}

/// Lets the sender go on when dropped, which unwinding does too.
struct Busy<'c>(&'c Channel);

impl Drop for Busy<'_> {
    #[inline]
    fn drop(&mut self) {
        self.0.busy.store(false, Release);
        wake();
    }
}
