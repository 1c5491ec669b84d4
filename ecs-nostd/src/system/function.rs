//! Functions and closures as systems.

use core::cell::Cell;
use core::marker::PhantomData;
use core::ptr::NonNull;

use super::param::Run;
use super::{IntoSystem, ParamIn, System, SystemAccess, SystemParam, Turn};
use crate::{Error, Schema, Version, World};

/// Code that takes the parameters `P`: a function, or by `Kind` a job.
pub trait Body<P: SystemParam, Kind> {
    type Output;

    fn call(&mut self, params: P::Item<'_>) -> Self::Output;
}

/// A function, or a job, with the state of its parameters `P`.
pub struct FunctionSystem<F, P: SystemParam, Kind> {
    body: F,
    state: P::State,
    last_run: Version,
    kind: PhantomData<fn(P, Kind) -> P>,
}

impl<F, P: SystemParam, Kind> FunctionSystem<F, P, Kind> {
    #[inline]
    pub(super) fn new(body: F) -> Self {
        Self {
            body,
            state: P::State::default(),
            last_run: Version::ZERO,
            kind: PhantomData,
        }
    }

    /// The closure or the job, with what it has kept.
    #[inline]
    pub fn body(&mut self) -> &mut F {
        &mut self.body
    }
}

crate::opaque_format!([F, P: SystemParam, Kind] FunctionSystem<F, P, Kind>, "FunctionSystem");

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
        // SAFETY: the caller has the access of `P`. No system that runs meanwhile changes structure.
        unsafe {
            P::check(world.as_ref())?;
            let store = &world.as_ref().store;
            let only = turn.only.map(|only| {
                only.sort(store.locator());
                NonNull::from_mut(only)
            });
            let run = Run {
                store,
                version: turn.version,
                last_run: Cell::from_mut(&mut self.last_run),
                when: turn.when,
                tape: turn.tape,
                dispatch: NonNull::from_mut(turn.dispatch),
                only: Cell::new(only),
                borrow: PhantomData,
            };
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
    }

    #[inline]
    fn has_news(&self, world: &World<S>) -> bool {
        P::has_news(&self.state, world)
    }
}

/// The `Kind` of a function that returns `R`.
pub struct Function<R>(PhantomData<R>);

macro_rules! function {
    ($($part:ident $index:tt)*) => {
        impl<Func, R, $($part: SystemParam),*> Body<($($part,)*), Function<R>> for Func
        where
            Func: for<'w> FnMut($($part::Item<'w>),*) -> R,
        {
            type Output = R;

            #[inline(always)]
            #[allow(unused_variables, reason = "for `()`")]
            fn call(&mut self, params: <($($part,)*) as SystemParam>::Item<'_>) -> R {
                self($(params.$index),*)
            }
        }

        // The first bound finds the parameters, and the second frees their lifetimes.
        impl<Func, R, $($part: SystemParam),*> IntoSystem<fn($($part),*) -> R> for Func
        where
            Func: FnMut($($part),*) -> R + for<'w> FnMut($($part::Item<'w>),*) -> R,
        {
            type System = FunctionSystem<Func, ($($part,)*), Function<R>>;

            #[inline]
            fn into_system(self) -> Self::System {
                FunctionSystem::new(self)
            }
        }
    };
}

crate::for_tuples!(function);

/// A function of the whole world. No other system runs beside it.
pub struct ExclusiveSystem<F>(F);

crate::opaque_format!([F] ExclusiveSystem<F>, "ExclusiveSystem");

/// The `Kind` of a function of a `World<S>` that returns `R`.
pub struct Exclusive<S, R>(PhantomData<(S, R)>);

impl<S: Schema, R, F: FnMut(&mut World<S>) -> R> IntoSystem<Exclusive<S, R>> for F {
    type System = ExclusiveSystem<F>;

    #[inline]
    fn into_system(self) -> Self::System {
        ExclusiveSystem(self)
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
