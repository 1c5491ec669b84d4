//! A command buffer while several cores record in it.

use core::marker::PhantomData;
use core::ptr::NonNull;

use super::{Commands, Tape};
use crate::Schema;

/// A buffer, or a part of its free bytes. All parts live no longer than its borrow.
pub(crate) enum TapeShare<'c, S: Schema> {
    Whole(Commands<'c, S>),
    Part(Tape, PhantomData<Commands<'c, S>>),
}

impl<'c, S: Schema> TapeShare<'c, S> {
    #[inline]
    pub fn new(commands: Commands<'c, S>) -> Self {
        Self::Whole(commands)
    }

    #[inline]
    pub fn commands(&mut self) -> Commands<'_, S> {
        match self {
            Self::Whole(commands) => commands.reborrow(),
            // SAFETY: it is a part of a tape for `S`.
            Self::Part(tape, _) => unsafe { Commands::new(tape) },
        }
    }

    /// Its tape, for a system's turn.
    #[inline]
    pub fn tape(&mut self) -> NonNull<Tape> {
        NonNull::from_mut(self.commands().tape)
    }

    /// Keeps `keep / of` of its room, and returns the rest.
    pub fn split(&mut self, keep: usize, of: usize) -> Self {
        // SAFETY: the part cannot be played, and the buffer stays borrowed while it lives.
        Self::Part(unsafe { self.commands().tape.split(keep, of) }, PhantomData)
    }

    /// Appends the commands of the part that was last split off. Those of any other leak.
    pub fn join(&mut self, rest: Self) {
        if let Self::Part(rest, _) = rest {
            self.commands().tape.join(rest);
        }
    }
}
