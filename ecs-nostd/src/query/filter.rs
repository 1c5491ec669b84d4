//! Terms that narrow a query and fetch nothing.

use core::marker::PhantomData;

use super::data::enabled_term;
use super::{Access, Context, InSchema, QueryFilter, Term};
use crate::store::{ArchetypePtr, BitColumn, ChunkPtr, Column, Page};
use crate::{Component, Enableable, Has, Schema, Version};

/// Passes entities whose `T` is there and enabled.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct With<T>(PhantomData<T>);

enabled_term!(With<T>, [Component], Access::filters(S::ID, true, false));

impl<T: Component> QueryFilter for With<T> {}

/// Declares a filter on one component: whether an archetype can match, given whether it has the
/// component; and the rest of its [`Term`].
macro_rules! component_filter {
    (
        $(#[$doc:meta])* $name:ident<T: $bound:ident>, |$has:pat_param| $matches:expr;
        $($term:tt)*
    ) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        #[cfg_attr(feature = "defmt", derive(defmt::Format))]
        pub struct $name<T>(PhantomData<T>);

        // SAFETY: each `state` below checks for itself what the chunk has.
        unsafe impl<T: $bound> Term for $name<T> {
            type Ids = u8;

            #[inline(always)]
            unsafe fn matches(id: u8, archetype: ArchetypePtr) -> bool {
                // SAFETY: the id is of the store's schema.
                let $has = unsafe { archetype.has(id) };
                $matches
            }

            #[inline(always)]
            unsafe fn candidates(id: u8, page: Page) -> u32 {
                // SAFETY: the id is of the store's schema.
                let with = unsafe { page.with(id) };
                let passing = |$has: bool, those: u32| if $matches { those } else { 0 };
                passing(true, with) | passing(false, !with)
            }

            $($term)*
        }

        impl<T: $bound> QueryFilter for $name<T> {}

        // SAFETY: `Has` vouches for the id, and nothing is borrowed.
        unsafe impl<S: Has<T>, T: $bound> InSchema<S> for $name<T> {
            const IDS: u8 = S::ID;
            const ACCESS: Access = {
                let with = { let $has = true; $matches };
                let without = { let $has = false; $matches };
                let access = Access::filters(S::ID, with, without);
                if Self::FILTERS_CHANGES { access.watching() } else { access }
            };
        }
    };
}

/// The rest of a [`Term`] that refuses the rows in which `T` is enabled.
macro_rules! unless_enabled {
    () => {
        type State = Option<BitColumn>;

        #[inline(always)]
        unsafe fn state(id: u8, chunk: ChunkPtr, _: Context) -> Self::State {
            if !T::ENABLEABLE {
                return None;
            }
            // SAFETY: the id is of the store's schema, and an enableable component has bits.
            unsafe { Some(chunk.try_column(id)?.bits()) }
        }

        #[inline(always)]
        fn negates(bits: Self::State) -> bool {
            bits.is_some()
        }

        #[inline(always)]
        unsafe fn word(bits: Self::State, row: usize, ignore_bits: bool) -> u32 {
            match bits {
                // SAFETY: the caller's promise.
                Some(bits) if !ignore_bits => !unsafe { bits.word(row) }.get(),
                _ => u32::MAX,
            }
        }
    };
}

/// The rest of a [`Term`] that needs nothing of a chunk.
macro_rules! stateless {
    () => {
        type State = ();

        #[inline(always)]
        unsafe fn state(_: Self::Ids, _: ChunkPtr, _: Context) {}
    };
}
pub(super) use stateless;

/// The rest of a change filter's [`Term`], whose state says whether the chunk has changed.
macro_rules! change_filter {
    (|$id:pat_param, $chunk:ident| $version:expr) => {
        type State = bool;
        const FILTERS_CHANGES: bool = true;

        #[inline(always)]
        unsafe fn state($id: Self::Ids, $chunk: ChunkPtr, context: Context) -> bool {
            context.since < $version
        }

        #[inline(always)]
        fn changed(changed: bool) -> bool {
            changed
        }
    };
}

component_filter! {
    /// Passes entities whose `T` is missing or disabled.
    Without<T: Component>, |has| T::ENABLEABLE || !has;
    unless_enabled!();
}

component_filter! {
    /// Passes entities whose `T` is there and disabled.
    ///
    /// ```
    /// # use ecs_nostd::{Absent, Component, Disabled, Entity, Error, Present, schema, storage};
    /// #[derive(Component)]
    /// #[component(enableable)]
    /// struct Heater;
    ///
    /// # schema! { House: Heater }
    /// # storage! { static STORE: House, chunks = 2, entities = 8 }
    /// # let mut world = STORE.take()?;
    /// let (cold, _warm, shed) = (world.spawn(Heater)?, world.spawn(Heater)?, world.spawn(())?);
    /// world.set_enabled::<Heater>(cold, false)?;
    ///
    /// assert_eq!(world.view_filtered::<Entity, Disabled<Heater>>().single()?, cold);
    /// assert_eq!(world.view_filtered::<Entity, Present<Heater>>().count(), 2);
    /// assert_eq!(world.view_filtered::<Entity, Absent<Heater>>().single()?, shed);
    /// # Ok::<(), Error>(())
    /// ```
    Disabled<T: Enableable>, |has| has;
    unless_enabled!();
}

component_filter! {
    /// Passes entities that have a `T`, enabled or not.
    Present<T: Component>, |has| has;
    stateless!();
}

component_filter! {
    /// Passes entities that have no `T`, not even a disabled one.
    Absent<T: Component>, |has| !has;
    stateless!();
}

component_filter! {
    /// Passes the chunks that have a `T` whose column was open for writing since a
    /// [`StoredQuery`](crate::StoredQuery) last ran, or since the version given to
    /// [`Query::since`](crate::Query::since). Without either, every chunk with a `T` passes.
    ///
    /// Of several change filters in a query, one is enough.
    Changed<T: Component>, |_| true;
    change_filter!(|id, chunk| {
        // SAFETY: the id is of the store's schema. No other thread writes the version: no other
        // query or system that runs meanwhile may, and a parallel visit stamps only on its own.
        unsafe { chunk.try_column(id).map_or(Version::ZERO, |column| column.version()) }
    });
}

/// Declares a filter or an option that names no component, with the rest of its [`Term`].
macro_rules! plain_filter {
    ($(#[$doc:meta])* $name:ident; $($term:tt)*) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        #[cfg_attr(feature = "defmt", derive(defmt::Format))]
        pub struct $name;

        // SAFETY: it uses only what every chunk has.
        unsafe impl Term for $name {
            type Ids = ();

            #[inline(always)]
            unsafe fn matches((): (), _: ArchetypePtr) -> bool {
                true
            }

            $($term)*
        }

        impl QueryFilter for $name {}

        // SAFETY: it has no ids, and borrows nothing.
        unsafe impl<S: Schema> InSchema<S> for $name {
            const IDS: () = ();
        }
    };
}
pub(super) use plain_filter;

plain_filter! {
    /// A change filter like [`Changed`], which passes the chunks where a row came or went.
    OrderChanged;
    change_filter!(|(), chunk| chunk.order_version());
}
