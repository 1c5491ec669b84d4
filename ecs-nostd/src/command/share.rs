//! A command buffer while several cores record in it.

use core::marker::PhantomData;
use core::ptr::NonNull;

use super::{Commands, Tape};
use crate::Schema;

/// A buffer, or a part of its free bytes. Each part is joined or dropped before the whole is.
pub(crate) enum TapeShare<'c, S: Schema> {
    Whole(Lender<'c, S>),
    Part(Tape, PhantomData<Commands<'c, S>>),
}

pub(crate) struct Lender<'c, S: Schema> {
    commands: Commands<'c, S>,
    room: (usize, u32),
}

impl<S: Schema> Drop for Lender<'_, S> {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: its parts are gone by now.
        unsafe { self.commands.tape.restore(self.room) }
    }
}

impl<'c, S: Schema> TapeShare<'c, S> {
    #[inline]
    pub fn new(commands: Commands<'c, S>) -> Self {
        let room = commands.tape.room();
        Self::Whole(Lender { commands, room })
    }

    #[inline]
    pub fn commands(&mut self) -> Commands<'_, S> {
        match self {
            Self::Whole(lender) => lender.commands.reborrow(),
            // SAFETY: it is a part of a tape for `S`.
            Self::Part(tape, _) => unsafe { Commands::new(tape) },
        }
    }

    /// Its tape, for a system's turn.
    #[inline]
    pub fn tape(&mut self) -> NonNull<Tape> {
        NonNull::from_mut(self.commands().tape)
    }

    /// Keeps `keep / of` of its room, and returns the rest. See [`Tape::split`] for `joins`.
    pub fn split(&mut self, keep: usize, of: usize, joins: usize) -> Self {
        // SAFETY: the part cannot be played, and the buffer stays borrowed while it lives.
        Self::Part(
            unsafe { self.commands().tape.split(keep, of, joins) },
            PhantomData,
        )
    }

    /// Appends the commands of the part that was last split off. Those of any other leak.
    pub fn join(&mut self, rest: Self) {
        if let Self::Part(rest, _) = rest {
            self.commands().tape.join(rest);
        }
    }
}
