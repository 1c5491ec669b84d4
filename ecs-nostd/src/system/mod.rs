//! Systems: functions whose parameters say what they touch.

mod access;
mod function;
mod job;
mod param;
mod params;
mod pipe;
mod scratch;
mod time;

use core::ptr::NonNull;

pub(crate) use access::Footprint;
pub use access::SystemAccess;
pub use function::{ExclusiveSystem, FunctionSystem};
pub use job::{ChunkJob, EntityJob, Task};
pub use param::{ParamIn, SystemParam};
pub use params::{Cores, Local, Res, ResMut};
pub use pipe::{Outcome, Pipe};
pub use scratch::{Scratch, ScratchSpace};
pub use time::Time;
pub(crate) use time::When;

use crate::command::Tape;
use crate::query::Only;
use crate::{Dispatch, Entity, Error, OneCore, Schema, Version, World};

/// What a system is given for one run, beside the world.
pub struct Turn<'t> {
    /// What its writes are stamped with: a checkpoint of its own.
    pub(crate) version: Version,
    pub(crate) when: When,
    /// The world's queue, or a part of it, if the schema has one.
    pub(crate) tape: Option<NonNull<Tape>>,
    pub(crate) dispatch: &'t mut dyn Dispatch,
    pub(crate) only: Option<&'t mut Only>,
}

/// Code with its state, ready to run on worlds of the schema `S`. [`IntoSystem`] makes one.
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

    /// Whether events or signals have come for it since then.
    #[doc(hidden)]
    #[inline(always)]
    fn has_news(&self, _world: &World<S>) -> bool {
        false
    }

    /// Runs it once, on this core, at the [world's time](World::time).
    ///
    /// # Errors
    ///
    /// [`Error::MissingResource`], and the first error of the flush.
    #[inline]
    fn run(&mut self, world: &mut World<S>) -> Result<Self::Output, Error>
    where
        Self: Sized,
    {
        run_alone(self, world, When::ByHand, &mut OneCore(0), None)
    }

    /// [`run`](Self::run), with what its [`Time`] and [`Cores`] are to be.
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
        run_alone(self, world, When::Given(time), cores, None)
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
        // SAFETY: the list is borrowed for the whole run.
        let only = &mut unsafe { Only::new(entities) };
        run_alone(self, world, When::ByHand, &mut OneCore(0), Some(only))
    }
}

#[inline]
fn run_alone<S: Schema, T: System<S>>(
    system: &mut T,
    world: &mut World<S>,
    when: When,
    dispatch: &mut dyn Dispatch,
    only: Option<&mut Only>,
) -> Result<T::Output, Error> {
    let _ = const { T::ACCESS };
    let turn = Turn {
        version: world.checkpoint(),
        when,
        tape: world.tape(),
        dispatch,
        only,
    };
    // SAFETY: `&mut` has the whole world, and the turn was just made for it.
    let output = unsafe { system.call(NonNull::from_mut(world), turn) }?;
    if world.has_commands() {
        world.flush()?;
    }
    Ok(output)
}

/// What can become a [`System`]. The compiler infers `Kind`.
///
/// | Kind | Is |
/// | --- | --- |
/// | a function or a closure | of up to 16 [`SystemParam`]s |
/// | an exclusive system | a function of `&mut World<S>` |
/// | [`EntityJob`], [`ChunkJob`], [`Task`] | a struct with its state |
/// | a system | itself |
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a system",
    note = "a system is a function of `&mut World`, or of parameters such as `Query`, `Res` and `Commands`",
    note = "a closure must state the types of its parameters"
)]
pub trait IntoSystem<Kind>: Sized {
    /// The system.
    type System;

    /// Gives it its state, as before a first run.
    fn into_system(self) -> Self::System;

    /// A system that runs this one and then `next`, each as if by hand, so that `next` sees what
    /// this one's commands did. It stops at the first error. In a schedule it is exclusive, and
    /// the commands of the systems before it are played first.
    ///
    /// ```
    /// # use ecs_nostd::{CommandQueue, Commands, Component, Error, IntoSystem, Query, System, schema, storage};
    /// # #[derive(Component)] struct Spark(u8);
    /// # schema! { Fire: Spark, CommandQueue[64] }
    /// # storage! { static STORE: Fire, chunks = 1, entities = 8 }
    /// # let mut world = STORE.take()?;
    /// fn emit(mut commands: Commands<Fire>) -> Result<(), Error> {
    ///     commands.spawn(Spark(9))?;
    ///     Ok(())
    /// }
    /// fn fade(mut sparks: Query<&mut Spark>) {
    ///     sparks.for_each(|spark| spark.0 -= 1);
    /// }
    ///
    /// let mut frame = emit.pipe(fade);
    /// frame.run(&mut world)??;
    /// assert_eq!(world.view::<&Spark>().single()?.0, 8);
    /// # Ok::<(), Error>(())
    /// ```
    #[inline]
    fn pipe<Next: IntoSystem<NextKind>, NextKind>(
        self,
        next: Next,
    ) -> Pipe<Self::System, Next::System> {
        Pipe(self.into_system(), next.into_system())
    }
}

/// The `Kind` of what is a system already.
pub struct Ready;

macro_rules! ready {
    ($([$($generics:tt)*] $type:ty),*) => {$(
        impl<$($generics)*> IntoSystem<Ready> for $type {
            type System = Self;

            #[inline]
            fn into_system(self) -> Self {
                self
            }
        }
    )*};
}

ready!([F, P: SystemParam, K] FunctionSystem<F, P, K>, [F] ExclusiveSystem<F>, [A, B] Pipe<A, B>);

/// Systems.
impl<S: Schema> World<S> {
    /// [Runs](System::run) a system once, with new state.
    ///
    /// # Errors
    ///
    /// Those of [`System::run`].
    #[inline]
    pub fn run<T, Kind>(&mut self, system: T) -> Result<<T::System as System<S>>::Output, Error>
    where
        T: IntoSystem<Kind, System: System<S>>,
    {
        let _ = const { T::System::ACCESS };
        system.into_system().run(self)
    }
}
