//! Each kind of parameter.

use core::ops::{Deref, DerefMut, Range};

use super::param::Run;
use super::time::LastRun;
use super::{ParamIn, SystemAccess, SystemParam, Time};
use crate::event::Position;
use crate::{
    CommandQueue, Commands, Cursor, Dispatch, Error, EventReader, EventWriter, Events, Has,
    InSchema, Query, QueryData, QueryFilter, Resource, Schema, Signal, SignalReader, SignalWriter,
    Signals, World,
};

/// A [`Resource`] for reading. If the world has none, the system does not run, and that is an error.
#[derive(Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Res<'w, T>(&'w T);

/// A [`Resource`] for writing. If the world has none, the system does not run, and that is an error.
#[derive(Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct ResMut<'w, T>(&'w mut T);

/// A value that a system keeps between its runs. It starts as the default.
#[derive(Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Local<'w, T>(&'w mut T);

macro_rules! deref {
    ($($type:ident $($mutable:ident)?),*) => {$(
        impl<T> Deref for $type<'_, T> {
            type Target = T;

            #[inline(always)]
            fn deref(&self) -> &T {
                self.0
            }
        }

        $(impl<T> $mutable for $type<'_, T> {
            #[inline(always)]
            fn deref_mut(&mut self) -> &mut T {
                self.0
            }
        })?
    )*};
}

deref!(Res, ResMut DerefMut, Local DerefMut);

/// The cores that a schedule runs on, for [`Query::parallel`] and its like. No other system runs
/// beside one that takes them.
pub struct Cores<'w>(&'w mut dyn Dispatch);

impl Dispatch for Cores<'_> {
    #[inline]
    fn cores(&self) -> Range<usize> {
        self.0.cores()
    }

    #[inline]
    fn join(
        &mut self,
        there: &mut (dyn FnMut(&mut dyn Dispatch) + Send),
        here: &mut dyn FnMut(&mut dyn Dispatch),
    ) {
        self.0.join(there, here);
    }
}

crate::opaque_format!(['w] Cores<'w>, "Cores");

/// Implements both traits: for the type, its item, state and borrows; for the schema, the rest.
macro_rules! param {
    (
        [$($generics:tt)*] $type:ty => $item:ty, $state:ty, $borrows:ty;
        where [$($bounds:tt)*] $access:expr,
        |$own:pat_param, $run:pat_param| $fetch:expr; $($rest:tt)*
    ) => {
        impl<$($generics)*> $crate::system::param::Sealed for $type {}

        impl<$($generics)*> SystemParam for $type {
            type Item<'w> = $item;
            type State = $state;
            type Borrows = $borrows;
        }

        // SAFETY: each use below lends what its access and its borrows stand for.
        unsafe impl<S: Schema, $($generics)*> ParamIn<S> for $type where $($bounds)* {
            const ACCESS: SystemAccess = $access;

            #[inline(always)]
            #[allow(unused_unsafe, reason = "some take nothing from the world")]
            unsafe fn fetch<'w>($own: &'w mut $state, $run: &Run<'w, S>) -> Result<Self::Item<'w>, Error> {
                // SAFETY: the caller has that access.
                unsafe { $fetch }
            }

            $($rest)*
        }
    };
}
pub(super) use param;

/// The rest of a reader's [`ParamIn`].
macro_rules! reader {
    ($queue:ty, $state:ty, |$own:ident, $head:ident, $name:pat_param| $offer:expr, $has_news:expr) => {
        #[inline(always)]
        fn offer($own: &mut $state, world: &World<S>, $name: &str) {
            // SAFETY: `&World` excludes writers.
            let ($head, ..) = unsafe { world.store.parts::<$queue>().get() };
            $offer;
        }

        #[inline(always)]
        fn has_news($own: &$state, world: &World<S>) -> bool {
            // SAFETY: `&World` excludes writers.
            let ($head, ..) = unsafe { world.store.parts::<$queue>().get() };
            $has_news
        }
    };
}

/// The rest of the [`ParamIn`] of a resource that must be there.
macro_rules! needs_resource {
    () => {
        #[inline(always)]
        unsafe fn check(world: &World<S>) -> Result<(), Error> {
            world.resource::<T>().map(drop)
        }
    };
}

param! {
    [D: QueryData + 'static, F: QueryFilter + 'static] Query<'_, D, F> => Query<'w, D, F>, (), (D, F);
    where [D: InSchema<S>, F: InSchema<S>] SystemAccess::of(<(D, F)>::ACCESS),
    |(), run| Ok(Query::of_system(run.store, run.version, run.last_run, run.only.take()));
}
param! {
    [T: 'static] Option<Res<'_, T>> => Option<Res<'w, T>>, (), &'static T;
    where [S: Has<Resource<T>>] SystemAccess::member(S::ID, false),
    |(), run| Ok(run.store.resource_at().as_ref().as_ref().map(Res));
}
param! {
    [T: 'static] Option<ResMut<'_, T>> => Option<ResMut<'w, T>>, (), T;
    where [S: Has<Resource<T>>] SystemAccess::member(S::ID, true),
    |(), run| Ok(run.store.resource_at().as_mut().as_mut().map(ResMut));
}
param! {
    [T: 'static] Res<'_, T> => Res<'w, T>, (), &'static T;
    where [S: Has<Resource<T>>] SystemAccess::member(S::ID, false),
    |state, run| <Option<Self>>::fetch(state, run)?.ok_or_else(Error::missing_resource::<T>);
    needs_resource!();
}
param! {
    [T: 'static] ResMut<'_, T> => ResMut<'w, T>, (), T;
    where [S: Has<Resource<T>>] SystemAccess::member(S::ID, true),
    |state, run| <Option<Self>>::fetch(state, run)?.ok_or_else(Error::missing_resource::<T>);
    needs_resource!();
}
param! {
    [T: Default + 'static] Local<'_, T> => Local<'w, T>, T, ();
    where [] SystemAccess::NONE,
    |value, _| Ok(Local(value));
}
param! {
    [] Time => Time, LastRun, ();
    where [] SystemAccess::NONE,
    |last, run| Ok(run.when.time(&run.store.clock, last));
}
param! {
    [] Cores<'_> => Cores<'w>, (), ();
    where [] SystemAccess::ALONE,
    |(), run| Ok(Cores(&mut *run.dispatch.as_ptr()));
}
param! {
    [T: Copy + 'static] EventWriter<'_, T> => EventWriter<'w, T>, (), T;
    where [S: Has<Events<T>>] SystemAccess::member(S::ID, true),
    |(), run| Ok(EventWriter::new(run.store.parts()));
}
param! {
    [T: Copy + 'static] EventReader<'_, T> => EventReader<'w, T>, Position, &'static T;
    where [S: Has<Events<T>>] SystemAccess::member(S::ID, false),
    |cursor, run| Ok(EventReader::new(run.store.parts(), cursor));
    reader!(Events<T>, Position, |position, ring, _| position.offer(ring, 0), position.has_news(ring, 0));
}
param! {
    [N: Signal] SignalWriter<'_, N> => SignalWriter<'w, N>, (), ();
    where [S: Has<Signals<N>>] SystemAccess::member(S::ID, true),
    |(), run| Ok(SignalWriter::new(run.store));
}
param! {
    [N: Signal] SignalReader<'_, N> => SignalReader<'w, N>, Cursor, ();
    where [S: Has<Signals<N>>] SystemAccess::member(S::ID, false),
    |cursor, run| Ok(SignalReader::new(run.store, cursor));
    reader!(Signals<N>, Cursor, |cursor, head, name| cursor.offer(head, name), cursor.has_news(head));
}

impl<S: Schema> super::param::Sealed for Commands<'_, S> {}

impl<S: Schema> SystemParam for Commands<'_, S> {
    type Item<'w> = Commands<'w, S>;
    type State = ();
    type Borrows = ();
}

// SAFETY: it lends the turn's tape, which takes only what is `Send`.
unsafe impl<S: Has<CommandQueue>> ParamIn<S> for Commands<'_, S> {
    const ACCESS: SystemAccess = SystemAccess::member(S::ID, true);

    #[inline(always)]
    unsafe fn fetch<'w>((): &'w mut (), run: &Run<'w, S>) -> Result<Self::Item<'w>, Error> {
        // SAFETY: the schema has a queue, so the turn has a tape for it, which is this system's.
        Ok(unsafe { Commands::new(run.tape.unwrap_unchecked().as_mut()) })
    }
}
