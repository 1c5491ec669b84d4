//! Systems: functions whose parameters say what they touch.

#[allow(unsafe_code)]
mod call;
mod condition;
mod function;
mod job;
mod params;
mod pipe;
mod time;

pub use crate::macros::SystemParam;
pub(crate) use call::{Footprint, Turn};
/// What the derive of a parameter needs.
pub(crate) mod private {
    pub use crate::system::call::{Run, SystemAccess};
    pub use crate::system::params::NamedParam;
}

pub use call::{ParamIn, System, SystemParam};
pub use condition::RunIf;
pub use function::{ExclusiveSystem, FunctionSystem};
pub use job::{ChunkJob, EntityJob, Task};
pub use params::{Cores, Local, Res, ResMut, Single};
pub use pipe::{Outcome, Pipe};
pub use time::Time;
pub(crate) use time::When;

use crate::error::Error;
pub use crate::raw::Scratch;
use crate::schema::Schema;
pub use crate::schema::ScratchSpace;
use crate::version::Version;
use crate::world::World;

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
    /// commands are played before and after it.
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

    /// A system that first runs `condition`, and then this one if that returns `true`. The condition is a
    /// system itself, with any parameters. Its change filters and `is_changed` compare with its own last run.
    ///
    /// ```
    /// # use ecs_nostd::prelude::*;
    /// struct Brightness(u8);
    /// struct Redraws(u32);
    ///
    /// fn redraw(mut redraws: ResMut<Redraws>) {
    ///     redraws.0 += 1;
    /// }
    ///
    /// # schema! { Panel: Resource<Brightness>, Resource<Redraws> }
    /// # storage! { static STORE: Panel, chunks = 1, entities = 1 }
    /// # let (mut world, mut schedule) = (STORE.take()?, ScheduleBuffer::<Panel, 256>::new());
    /// world.insert_resource(Brightness(9));
    /// world.insert_resource(Redraws(0));
    /// schedule.add("redraw", redraw.run_if(|level: Res<Brightness>| level.is_changed()))?;
    /// for now in 0..3 {
    ///     schedule.run(&mut world, now)?;
    /// }
    /// assert_eq!(world.resource::<Redraws>()?.0, 1);
    /// # Ok::<(), Error>(())
    /// ```
    #[inline]
    fn run_if<C: IntoSystem<ConditionKind>, ConditionKind>(
        self,
        condition: C,
    ) -> RunIf<Self::System, C::System> {
        RunIf {
            system: self.into_system(),
            condition: condition.into_system(),
            before: Version::ZERO,
            is_skipped: false,
        }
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

ready!([F, P: SystemParam, K] FunctionSystem<F, P, K>, [F] ExclusiveSystem<F>, [A, B] Pipe<A, B>, [T, C] RunIf<T, C>);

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
