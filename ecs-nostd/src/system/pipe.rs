//! One system after another, without a schedule.

use core::ptr::NonNull;

use super::param::Sealed;
use super::{System, SystemAccess, Turn, run_alone};
use crate::{Error, Schema, Version, World};

/// What a system in a schedule or a pipe can return: nothing, or a `Result` whose error becomes an
/// `E`.
#[diagnostic::on_unimplemented(
    message = "a system here cannot return `{Self}`",
    note = "it returns nothing, or a `Result<(), _>` whose error converts to `{E}`"
)]
pub trait Outcome<E>: Sealed {
    /// As a `Result`.
    ///
    /// # Errors
    ///
    /// The system's.
    fn into_result(self) -> Result<(), E>;
}

impl<T, E> Sealed for Result<T, E> {}

impl<E> Outcome<E> for () {
    #[inline(always)]
    fn into_result(self) -> Result<(), E> {
        Ok(())
    }
}

impl<E: From<Own>, Own> Outcome<E> for Result<(), Own> {
    #[inline(always)]
    fn into_result(self) -> Result<(), E> {
        self.map_err(E::from)
    }
}

/// What a pipe returns if its first system returns `Self` and its second `Next`.
#[diagnostic::on_unimplemented(
    message = "a system that returns `{Self}` cannot be piped into one that returns `{Next}`",
    note = "each returns nothing or a `Result<(), _>`, and a later error converts to an earlier one"
)]
pub trait Then<Next> {
    type Both;

    fn then(self, next: impl FnOnce() -> Result<Next, Error>) -> Result<Self::Both, Error>;
}

impl<Next> Then<Next> for () {
    type Both = Next;

    #[inline(always)]
    fn then(self, next: impl FnOnce() -> Result<Next, Error>) -> Result<Next, Error> {
        next()
    }
}

impl<E, Next: Outcome<E>> Then<Next> for Result<(), E> {
    type Both = Self;

    #[inline(always)]
    fn then(self, next: impl FnOnce() -> Result<Next, Error>) -> Result<Self, Error> {
        match self {
            Ok(()) => next().map(Next::into_result),
            failed => Ok(failed),
        }
    }
}

/// Two systems in a row: see [`IntoSystem::pipe`](crate::IntoSystem::pipe).
pub struct Pipe<A, B>(pub(super) A, pub(super) B);

crate::opaque_format!([A, B] Pipe<A, B>, "Pipe");

// SAFETY: it is alone.
unsafe impl<S: Schema, A: System<S, Output: Then<B::Output>>, B: System<S>> System<S>
    for Pipe<A, B>
{
    type Output = <A::Output as Then<B::Output>>::Both;
    type Borrows = ();
    const ACCESS: SystemAccess = SystemAccess::FLUSHES;

    #[inline]
    unsafe fn call(
        &mut self,
        mut world: NonNull<World<S>>,
        turn: Turn<'_>,
    ) -> Result<Self::Output, Error> {
        // SAFETY: the caller has all of the world, on this thread.
        let world = unsafe { world.as_mut() };
        let Turn {
            when,
            dispatch,
            mut only,
            ..
        } = turn;
        let first = run_alone(&mut self.0, world, when, dispatch, only.as_deref_mut())?;
        first.then(|| run_alone(&mut self.1, world, when, dispatch, only))
    }

    #[inline]
    fn offer(&mut self, world: &World<S>, name: &str) {
        self.0.offer(world, name);
        self.1.offer(world, name);
    }

    #[inline]
    fn last_run(&self) -> Option<Version> {
        self.0.last_run().into_iter().chain(self.1.last_run()).min()
    }

    /// Only the later of the two to have run can have failed.
    #[inline]
    fn rewind(&mut self, version: Version) {
        if self.0.last_run() > self.1.last_run() {
            self.0.rewind(version);
        } else {
            self.1.rewind(version);
        }
    }

    #[inline]
    fn has_news(&self, world: &World<S>) -> bool {
        self.0.has_news(world) || self.1.has_news(world)
    }
}
