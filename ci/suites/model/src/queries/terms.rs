//! Query types as values.

use ecs_nostd::{
    Absent, Changed, ChunkMut, Disabled, Enabled, EnabledMut, Fields, HasComponent, IgnoreEnabled,
    IncludeDisabled, IncludePrefabs, OnlyPrefabs, Or, OrderChanged, Present, Related,
    RespectWriteGroups, Sharing, With, Without, WriteOnly,
};

use crate::members::{Part, Tie};

/// A part of a query. A number is that of a kind of component, or of a relation.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs, reason = "each stands for the type that it is named for")]
pub enum Term {
    Read(usize),
    Write(usize),
    WriteOnly(usize),
    HasComponent(usize),
    Enabled(usize),
    EnabledMut(usize),
    Related(u8),
    Option(&'static Term),
    With(usize),
    Without(usize),
    Disabled(usize),
    Present(usize),
    Absent(usize),
    Changed(usize),
    Sharing(usize),
    OrderChanged,
    OnlyPrefabs,
    IncludeDisabled,
    IncludePrefabs,
    IgnoreEnabled,
    RespectWriteGroups,
    Tuple(&'static [Term]),
    Or(&'static [Term]),
}

/// A type that can be part of a query.
pub trait Described {
    /// The same as a value.
    const TERM: Term;
}

macro_rules! described {
    ($([$($T:ident: $bound:ident)?] $type:ty = $term:expr;)*) => {$(
        impl<$($T: $bound)?> Described for $type {
            const TERM: Term = $term;
        }
    )*};
}

described! {
    [T: Part] &T = Term::Read(T::KIND);
    [T: Part] &mut T = Term::Write(T::KIND);
    [T: Part] ChunkMut<T> = Term::Write(T::KIND);
    [T: Part] WriteOnly<T> = Term::WriteOnly(T::KIND);
    [T: Part] HasComponent<T> = Term::HasComponent(T::KIND);
    [T: Part] Enabled<T> = Term::Enabled(T::KIND);
    [T: Part] EnabledMut<T> = Term::EnabledMut(T::KIND);
    [R: Tie] Related<R> = Term::Related(R::NUMBER);
    [D: Described] Fields<D> = D::TERM;
    [D: Described] Option<D> = Term::Option(&D::TERM);
    [T: Part] With<T> = Term::With(T::KIND);
    [T: Part] Without<T> = Term::Without(T::KIND);
    [T: Part] Disabled<T> = Term::Disabled(T::KIND);
    [T: Part] Present<T> = Term::Present(T::KIND);
    [T: Part] Absent<T> = Term::Absent(T::KIND);
    [T: Part] Changed<T> = Term::Changed(T::KIND);
    [T: Part] Sharing<T> = Term::Sharing(T::KIND);
    [] OrderChanged = Term::OrderChanged;
    [] OnlyPrefabs = Term::OnlyPrefabs;
    [] IncludeDisabled = Term::IncludeDisabled;
    [] IncludePrefabs = Term::IncludePrefabs;
    [] IgnoreEnabled = Term::IgnoreEnabled;
    [] RespectWriteGroups = Term::RespectWriteGroups;
    [] () = Term::Tuple(&[]);
}

macro_rules! tuples {
    ($($($T:ident)*;)*) => {$(
        impl<$($T: Described),*> Described for ($($T,)*) {
            const TERM: Term = Term::Tuple(&[$($T::TERM),*]);
        }

        impl<$($T: Described),*> Described for Or<($($T,)*)> {
            const TERM: Term = Term::Or(&[$($T::TERM),*]);
        }
    )*};
}

tuples!(A; A B; A B C; A B C D;);
