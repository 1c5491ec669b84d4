//! Calling a system with the parts of a world that it has declared. This belongs to the unsafe core.

mod access;
mod param;

use core::cell::Cell;
use core::marker::PhantomData;
use core::ptr::NonNull;

pub(crate) use access::Footprint;
pub use access::SystemAccess;
pub(super) use param::Sealed;
pub use param::{ParamIn, Run, SystemParam};

use super::condition::Skippable;
use super::function::Body;
use super::pipe::Then;
use super::{ExclusiveSystem, FunctionSystem, Pipe, RunIf, Time, When};
use crate::command::Recording;
use crate::dispatch::{Dispatch, OneCore};
use crate::entity::Entity;
use crate::error::Error;
use crate::query::EntityList;
use crate::schema::Schema;
use crate::version::Version;
use crate::world::World;

/// What a system is given for one run, beside the world.
pub struct Turn<'t> {
    /// What its writes are stamped with: a checkpoint of its own.
    pub(crate) version: Version,
    pub(crate) when: &'t When,
    /// The world's queue, or a part of it, if the schema has one.
    pub(crate) recording: Option<NonNull<Recording>>,
    pub(crate) dispatch: &'t mut dyn Dispatch,
    pub(crate) only: Option<&'t mut EntityList>,
}

/// Code with its state, ready to run on worlds of the schema `S`. [`IntoSystem`](crate::IntoSystem) makes one.
///
/// A [`Schedule`](crate::Schedule) runs systems in order. By hand, each run is followed by a
/// [`flush`](World::flush). Use a system with one world only: it keeps versions and cursors.
///
/// ```
/// use ecs_nostd::{Component, Error, IntoSystem, Local, Query, System, schema, storage};
///
/// #[derive(Component)]
/// struct Charge(u32);
///
/// fn drain(mut cells: Query<&mut Charge>, mut runs: Local<u32>) -> u32 {
///     cells.for_each(|charge| charge.0 -= 1);
///     *runs += 1;
///     *runs
/// }
///
/// # schema! { Pack: Charge }
/// # storage! { static STORE: Pack, chunks = 1, entities = 8 }
/// # let mut world = STORE.take()?;
/// let (a, b) = (world.spawn(Charge(9))?, world.spawn(Charge(9))?);
/// let mut drain = drain.into_system();
/// assert_eq!(drain.run(&mut world)?, 1);
/// assert_eq!(drain.run_for(&mut world, &mut [b])?, 2);
/// assert_eq!((world.get::<Charge>(a)?.0, world.get::<Charge>(b)?.0), (8, 7));
/// # Ok::<(), Error>(())
/// ```
///
/// # Safety
///
/// Unless `ACCESS` says that it is alone, `call` must touch no more of the world than that, and
/// `Borrows` must be `Send` only if it may do so on another thread.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a system for the schema `{S}`",
    note = "the schema must list every component, resource and queue that its parameters name"
)]
pub unsafe trait System<S: Schema> {
    /// What a run returns.
    type Output;
    /// Stands for what it takes from the world: it can run on another core if this is `Send`.
    type Borrows;
    #[doc(hidden)]
    const ACCESS: SystemAccess;

    /// # Safety
    ///
    /// The caller has that access to the world, or all of it if the system is alone, and the turn
    /// is for that world. This is the thread that has the world, unless `Borrows` is `Send` and
    /// the system is not alone.
    #[doc(hidden)]
    unsafe fn call(
        &mut self,
        world: NonNull<World<S>>,
        turn: Turn<'_>,
    ) -> Result<Self::Output, Error>;

    /// Notes that it has had its turn, run or not, under this name.
    #[doc(hidden)]
    #[inline(always)]
    fn offer(&mut self, _world: &World<S>, _name: &str) {}

    /// The version that its change filters compare with, if it has any.
    #[doc(hidden)]
    #[inline(always)]
    fn last_run(&self) -> Option<Version> {
        None
    }

    /// Goes back to such a version after a run that has failed, so that its changes come again.
    #[doc(hidden)]
    #[inline(always)]
    fn rewind(&mut self, _version: Version) {}

    /// Tells a condition that its system is about to write, with the version of its own last run.
    #[doc(hidden)]
    #[inline(always)]
    fn share_version(&mut self) {}

    /// Whether it has seen the changes up to the `version` of its last turn, or `None` if its condition has skipped that.
    #[doc(hidden)]
    #[inline(always)]
    fn has_caught_up(&self, version: Version) -> Option<bool> {
        Some(self.last_run().is_none_or(|last| last >= version))
    }

    /// Whether events or signals have come for it since its last turn.
    #[doc(hidden)]
    #[inline(always)]
    fn has_news(&self, _world: &World<S>) -> bool {
        false
    }

    /// Runs it once, on this core, at the [world's time](World::time).
    ///
    /// # Errors
    ///
    /// [`Error::MissingResource`], and the first error of the flush, in place of what the system
    /// has returned. A [`Schedule`](crate::Schedule) reports both.
    #[inline]
    fn run(&mut self, world: &mut World<S>) -> Result<Self::Output, Error>
    where
        Self: Sized,
    {
        run_alone(self, world, &When::ByHand, &mut OneCore(0), None)
    }

    /// [`run`](Self::run), with what its [`Time`] and [`Cores`](crate::Cores) are to be.
    ///
    /// # Errors
    ///
    /// Those of `run`.
    #[inline]
    fn run_with(
        &mut self,
        world: &mut World<S>,
        time: Time,
        cores: &mut dyn Dispatch,
    ) -> Result<Self::Output, Error>
    where
        Self: Sized,
    {
        run_alone(self, world, &When::Given(time), cores, None)
    }

    /// [`run`](Self::run), in which its first query selects only from `entities`, in its own order.
    /// It sorts them by where they are.
    ///
    /// # Errors
    ///
    /// Those of `run`.
    #[inline]
    fn run_for(
        &mut self,
        world: &mut World<S>,
        entities: &mut [Entity],
    ) -> Result<Self::Output, Error>
    where
        Self: Sized,
    {
        EntityList::lend(entities, |only| {
            run_alone(self, world, &When::ByHand, &mut OneCore(0), Some(only))
        })
    }
}

#[inline]
fn run_alone<S: Schema, T: System<S>>(
    system: &mut T,
    world: &mut World<S>,
    when: &When,
    dispatch: &mut dyn Dispatch,
    only: Option<&mut EntityList>,
) -> Result<T::Output, Error> {
    let output = call_alone(system, world, when, dispatch, only)?;
    flush(world)?;
    Ok(output)
}

#[inline(always)]
fn flush<S: Schema>(world: &mut World<S>) -> Result<(), Error> {
    if world.has_commands() {
        world.flush()?;
    }
    Ok(())
}

#[inline]
fn call_alone<S: Schema, T: System<S>>(
    system: &mut T,
    world: &mut World<S>,
    when: &When,
    dispatch: &mut dyn Dispatch,
    only: Option<&mut EntityList>,
) -> Result<T::Output, Error> {
    let _ = const { T::ACCESS };
    let turn = Turn {
        version: world.checkpoint(),
        when,
        recording: world.recording(),
        dispatch,
        only,
    };
    // SAFETY: `&mut` has the whole world, and the turn was just made for it.
    unsafe { system.call(NonNull::from_mut(world), turn) }
}

// SAFETY: it touches the world only through its parameters.
unsafe impl<S: Schema, F: Body<P, Kind>, P: ParamIn<S>, Kind> System<S>
    for FunctionSystem<F, P, Kind>
{
    type Output = F::Output;
    type Borrows = P::Borrows;
    const ACCESS: SystemAccess = P::ACCESS;

    #[inline]
    unsafe fn call(
        &mut self,
        world: NonNull<World<S>>,
        turn: Turn<'_>,
    ) -> Result<F::Output, Error> {
        // Evaluating this is what fails the build for parameters that alias.
        let _ = const { P::ACCESS };
        // SAFETY: the caller has the access of `P`, and no system that runs meanwhile changes structure. The list
        // is lent for the whole turn, and only this run's query gets it.
        unsafe {
            let store = &world.as_ref().store;
            let only = turn.only.map(|only| {
                only.sort(store);
                NonNull::from_mut(only)
            });
            let run = Run {
                store,
                version: turn.version,
                last_run: Cell::from_mut(&mut self.last_run),
                when: turn.when,
                recording: turn.recording,
                dispatch: NonNull::from_mut(turn.dispatch),
                only: Cell::new(only),
                borrow: PhantomData,
            };
            P::check(&run)?;
            let params = P::fetch(&mut self.state, &run)?;
            run.last_run.set(turn.version);
            Ok(self.body.call(params))
        }
    }

    #[inline]
    fn offer(&mut self, world: &World<S>, name: &str) {
        P::offer(&mut self.state, world, name);
    }

    #[inline]
    fn last_run(&self) -> Option<Version> {
        Some(self.last_run)
    }

    #[inline]
    fn rewind(&mut self, version: Version) {
        self.last_run = version;
        P::rewind(&mut self.state, true);
    }

    #[inline]
    fn share_version(&mut self) {
        P::rewind(&mut self.state, false);
    }

    #[inline]
    fn has_news(&self, world: &World<S>) -> bool {
        P::has_news(&self.state, world)
    }
}

// SAFETY: it is alone.
unsafe impl<S: Schema, R, F: FnMut(&mut World<S>) -> R> System<S> for ExclusiveSystem<F> {
    type Output = R;
    type Borrows = ();
    const ACCESS: SystemAccess = SystemAccess::ALONE;

    #[inline]
    unsafe fn call(&mut self, mut world: NonNull<World<S>>, _: Turn<'_>) -> Result<R, Error> {
        // SAFETY: the caller has all of the world, on this thread.
        Ok((self.0)(unsafe { world.as_mut() }))
    }
}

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
        // The caller plays the commands of the last to run, so that their failures cannot take the place of its own.
        let first = call_alone(&mut self.0, world, when, dispatch, only.as_deref_mut())?;
        first.then(|| {
            flush(world)?;
            call_alone(&mut self.1, world, when, dispatch, only)
        })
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

    #[inline]
    fn has_caught_up(&self, version: Version) -> Option<bool> {
        self.0
            .has_caught_up(version)
            .into_iter()
            .chain(self.1.has_caught_up(version))
            .min()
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

// SAFETY: it has the access and the borrows of both, and calls one after the other.
unsafe impl<S: Schema, T: System<S, Output: Skippable>, C: System<S, Output = bool>> System<S>
    for RunIf<T, C>
{
    type Output = T::Output;
    type Borrows = (T::Borrows, C::Borrows);
    const ACCESS: SystemAccess = T::ACCESS.either::<S>(&C::ACCESS);

    #[inline]
    unsafe fn call(
        &mut self,
        world: NonNull<World<S>>,
        turn: Turn<'_>,
    ) -> Result<T::Output, Error> {
        const {
            assert!(
                !C::ACCESS.is_alone(),
                "a condition takes parameters, and neither the whole world nor its cores"
            )
        };
        self.before = self.condition.last_run().unwrap_or_default();
        let own = Turn {
            dispatch: turn.dispatch,
            only: None,
            ..turn
        };
        // SAFETY: the caller has the access of both. The condition is not alone, so the turn is still for that world.
        unsafe {
            self.is_skipped = false;
            self.is_skipped = !self.condition.call(world, own)?;
            if self.is_skipped {
                return Ok(T::Output::SKIPPED);
            }
            self.condition.share_version();
            self.system
                .call(world, turn)
                .inspect_err(|_| self.condition.rewind(self.before))
        }
    }

    #[inline]
    fn offer(&mut self, world: &World<S>, name: &str) {
        self.system.offer(world, name);
        self.condition.offer(world, name);
    }

    #[inline]
    fn last_run(&self) -> Option<Version> {
        self.system.last_run().or(self.condition.last_run())
    }

    #[inline]
    fn has_caught_up(&self, version: Version) -> Option<bool> {
        self.system
            .has_caught_up(version)
            .filter(|_| !self.is_skipped)
    }

    /// The condition goes back too, or it might keep the system from the changes that it has failed on.
    #[inline]
    fn rewind(&mut self, version: Version) {
        self.system.rewind(version);
        self.condition.rewind(self.before);
    }

    #[inline]
    fn has_news(&self, world: &World<S>) -> bool {
        self.system.has_news(world) || self.condition.has_news(world)
    }
}
