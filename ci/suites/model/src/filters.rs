//! The model's reading of each filter, one entity at a time.

use ecs_nostd::{
    Absent, Changed, Disabled, Enableable, Has, IgnoreEnabled, InSchema, IncludeDisabled, Or,
    OrderChanged, Present, QueryFilter, With, Without,
};

use crate::components::{Set, Value, Zoo};
use crate::model::WHOLE;

/// What a filter may ask of an entity.
#[derive(Clone, Copy)]
pub struct Subject {
    pub set: Set,
    pub disabled: Set,
    /// What has changed in its chunk.
    pub changed: Set,
    pub ignore_bits: bool,
}

impl Subject {
    pub fn has<T: Value>(self) -> bool {
        self.set >> T::KIND & 1 == 1
    }

    /// Whether `T` is there with this bit, or with any if bits are ignored.
    pub fn is<T: Value>(self, enabled: bool) -> bool {
        self.has::<T>() && (self.ignore_bits || (self.disabled >> T::KIND & 1 == 0) == enabled)
    }

    /// The entity as `F` and all beside it see it.
    pub fn under<F: Filter>(self) -> Self {
        let ignore_bits = self.ignore_bits || F::IGNORES;
        Self {
            ignore_bits,
            ..self
        }
    }

    /// Whether the query or branch `F` selects it, its own bit aside.
    fn meets<F: Filter>(self) -> bool {
        F::passes(self.under::<F>()) && F::saw_change(self) != Some(false)
    }

    /// Whether the query `F` selects it.
    pub fn selected_by<F: Filter>(self) -> bool {
        self.meets::<F>() && (self.disabled & WHOLE == 0 || F::opts_in(self.under::<F>()))
    }
}

pub trait Filter: QueryFilter + InSchema<Zoo> {
    const IGNORES: bool = false;

    fn passes(_: Subject) -> bool {
        true
    }

    /// Whether it wants the entity even if that is disabled.
    fn opts_in(_: Subject) -> bool {
        false
    }

    /// Whether a change filter passes, if it has any.
    fn saw_change(_: Subject) -> Option<bool> {
        None
    }
}

macro_rules! passes {
    ($($filter:ident<T $(: $bound:ident)?>, |$it:ident| $passes:expr;)*) => {$(
        impl<T: Value $(+ $bound)?> Filter for $filter<T>
        where
            Zoo: Has<T>,
        {
            fn passes($it: Subject) -> bool {
                $passes
            }
        }
    )*};
}

passes! {
    With<T>, |it| it.is::<T>(true);
    Without<T>, |it| !it.has::<T>() || (T::ENABLEABLE && it.is::<T>(false));
    Disabled<T: Enableable>, |it| it.is::<T>(false);
    Present<T>, |it| it.has::<T>();
    Absent<T>, |it| !it.has::<T>();
}

impl Filter for () {}

impl Filter for IgnoreEnabled {
    const IGNORES: bool = true;
}

impl Filter for IncludeDisabled {
    fn opts_in(_: Subject) -> bool {
        true
    }
}

impl<T: Value> Filter for Changed<T>
where
    Zoo: Has<T>,
{
    fn saw_change(it: Subject) -> Option<bool> {
        Some(it.changed >> T::KIND & 1 == 1)
    }
}

impl Filter for OrderChanged {
    fn saw_change(it: Subject) -> Option<bool> {
        Some(it.changed & WHOLE != 0)
    }
}

impl<A: Filter, B: Filter> Filter for (A, B) {
    const IGNORES: bool = A::IGNORES || B::IGNORES;

    fn passes(it: Subject) -> bool {
        A::passes(it) && B::passes(it)
    }

    fn opts_in(it: Subject) -> bool {
        A::opts_in(it) || B::opts_in(it)
    }

    fn saw_change(it: Subject) -> Option<bool> {
        A::saw_change(it).max(B::saw_change(it))
    }
}

impl<A: Filter, B: Filter> Filter for Or<(A, B)> {
    fn passes(it: Subject) -> bool {
        it.meets::<A>() || it.meets::<B>()
    }

    fn opts_in(it: Subject) -> bool {
        (it.meets::<A>() && A::opts_in(it.under::<A>()))
            || (it.meets::<B>() && B::opts_in(it.under::<B>()))
    }
}
