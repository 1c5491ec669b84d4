//! The traits behind a system's parameters, and their implementations for tuples.

use core::cell::Cell;
use core::marker::PhantomData;
use core::ptr::NonNull;

use super::{SystemAccess, When};
use crate::command::Tape;
use crate::query::Only;
use crate::store::Store;
use crate::{Dispatch, Error, Schema, Version, World};

/// What a system can take.
///
/// | Parameter | Gives | The schema lists |
/// | --- | --- | --- |
/// | [`Query`](crate::Query) | entities; its change filters compare with the system's last run | its components |
/// | [`Res`](crate::Res), [`ResMut`](crate::ResMut), or an `Option` of one | a resource | `Resource<T>` |
/// | [`Local`](crate::Local) | state of the system's own | |
/// | [`Commands`](crate::Commands) | structural changes, for later | `CommandQueue[bytes]` |
/// | [`EventReader`](crate::EventReader), [`EventWriter`](crate::EventWriter) | events | `Events<T>[n]` |
/// | [`SignalReader`](crate::SignalReader), [`SignalWriter`](crate::SignalWriter) | signals | `Signals<N>[n, timers]` |
/// | [`Time`](crate::Time) | the time, and how much has passed | |
/// | [`Scratch`](crate::Scratch) | memory until the system ends | `ScratchSpace[bytes]` |
/// | [`Cores`](crate::Cores) | a dispatcher, for parallel visits | |
/// | a tuple | each of its parameters | |
///
/// If one parameter writes what another touches, the build fails. Two queries may, if one needs a
/// component and the other refuses it, by `Absent`, or by `Without` where it is not enableable.
#[diagnostic::on_unimplemented(
    message = "a system cannot take `{Self}`",
    note = "a system takes parameters such as `Query`, `Res`, `ResMut`, `Local` and `Commands`"
)]
pub trait SystemParam: Sealed {
    /// The parameter with the lifetime of one run.
    type Item<'w>;
    #[doc(hidden)]
    type State: Default;
    /// See [`System::Borrows`](crate::System::Borrows).
    #[doc(hidden)]
    type Borrows;
}

/// Keeps other crates from adding parameters and outcomes.
pub trait Sealed {}

/// A parameter that worlds of the schema `S` can provide.
///
/// # Safety
///
/// Its item must touch no more than `ACCESS` says, and `Borrows` must be `Send` only if that may
/// happen on another thread.
#[diagnostic::on_unimplemented(
    message = "the schema `{S}` cannot provide `{Self}`",
    note = "the schema must list every component, resource and queue that the parameter names"
)]
pub unsafe trait ParamIn<S: Schema>: SystemParam {
    #[doc(hidden)]
    const ACCESS: SystemAccess = SystemAccess::NONE;

    /// Whether it can be fetched. This comes first for all, since fetching moves a cursor.
    ///
    /// # Safety
    ///
    /// The caller has that access.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn check(_world: &World<S>) -> Result<(), Error> {
        Ok(())
    }

    /// # Safety
    ///
    /// The caller has that access for `'w`.
    #[doc(hidden)]
    unsafe fn fetch<'w>(
        state: &'w mut Self::State,
        run: &Run<'w, S>,
    ) -> Result<Self::Item<'w>, Error>;

    #[doc(hidden)]
    #[inline(always)]
    fn offer(_state: &mut Self::State, _world: &World<S>, _name: &str) {}

    #[doc(hidden)]
    #[inline(always)]
    fn has_news(_state: &Self::State, _world: &World<S>) -> bool {
        false
    }
}

/// What the parameters of one run are made from.
pub struct Run<'w, S: Schema> {
    pub(super) store: &'w Store<S>,
    pub(super) version: Version,
    pub(super) last_run: &'w Cell<Version>,
    pub(super) when: When,
    pub(super) tape: Option<NonNull<Tape>>,
    pub(super) dispatch: NonNull<dyn Dispatch + 'w>,
    /// Sorted, and for the first query to take.
    pub(super) only: Cell<Option<NonNull<Only>>>,
    pub(super) borrow: PhantomData<&'w mut ()>,
}

macro_rules! tuple_param {
    ($($part:ident $index:tt)*) => {
        impl<$($part),*> Sealed for ($($part,)*) {}

        impl<$($part: SystemParam),*> SystemParam for ($($part,)*) {
            type Item<'w> = ($($part::Item<'w>,)*);
            type State = States<($($part::State,)*)>;
            type Borrows = ($($part::Borrows,)*);
        }

        #[allow(clippy::unused_unit, reason = "for `()`")]
        impl<$($part: Default),*> Default for States<($($part,)*)> {
            #[inline]
            fn default() -> Self {
                Self(($($part::default(),)*))
            }
        }

        // SAFETY: it touches what its parts do, and `combine` proves that they do not alias.
        #[allow(unused_variables, unused_unsafe, reason = "for `()`")]
        unsafe impl<S: Schema, $($part: ParamIn<S>),*> ParamIn<S> for ($($part,)*) {
            const ACCESS: SystemAccess = SystemAccess::combine::<S>(&[$($part::ACCESS),*]);

            #[inline(always)]
            unsafe fn check(world: &World<S>) -> Result<(), Error> {
                // SAFETY: the caller's promise covers each part.
                unsafe { $($part::check(world)?;)* }
                Ok(())
            }

            #[inline(always)]
            unsafe fn fetch<'w>(state: &'w mut Self::State, run: &Run<'w, S>) -> Result<Self::Item<'w>, Error> {
                // SAFETY: the caller's promise covers each part.
                unsafe { Ok(($($part::fetch(&mut state.0.$index, run)?,)*)) }
            }

            #[inline(always)]
            fn offer(state: &mut Self::State, world: &World<S>, name: &str) {
                $($part::offer(&mut state.0.$index, world, name);)*
            }

            #[inline(always)]
            fn has_news(state: &Self::State, world: &World<S>) -> bool {
                false $(|| $part::has_news(&state.0.$index, world))*
            }
        }
    };
}

/// A tuple of states. `core` has no `Default` for one of more than 12.
pub struct States<T>(T);

crate::for_tuples!(tuple_param);
