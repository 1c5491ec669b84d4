//! Terms that narrow a query and fetch nothing.

use core::marker::PhantomData;

use super::data::enabled_term;
use super::{Access, InSchema, QueryFilter, Term};
use crate::store::{ArchetypePtr, BitColumn, ChunkPtr, Column, SlotTable};
use crate::{Component, Has, Schema};

/// Passes entities whose `T` is there and enabled.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct With<T>(PhantomData<T>);

enabled_term!(With<T>, [Component], Access::NONE);

impl<T: Component> QueryFilter for With<T> {}

/// Passes entities whose `T` is missing or disabled.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Without<T>(PhantomData<T>);

// SAFETY: `state` checks for itself that the bits exist.
unsafe impl<T: Component> Term for Without<T> {
    type Ids = u8;
    type State = Option<BitColumn>;

    #[inline(always)]
    unsafe fn matches(id: u8, archetype: ArchetypePtr) -> bool {
        // SAFETY: the id is of the store's schema.
        T::ENABLEABLE || !unsafe { archetype.has(id) }
    }

    #[inline(always)]
    unsafe fn state(id: u8, chunk: ChunkPtr, _: SlotTable) -> Self::State {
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
    unsafe fn word(bits: Self::State, row: usize) -> u32 {
        // SAFETY: the caller's promise.
        bits.map_or(u32::MAX, |bits| !unsafe { bits.word(row) }.get())
    }
}

impl<T: Component> QueryFilter for Without<T> {}

// SAFETY: `Has` vouches for the id, and nothing is borrowed.
unsafe impl<S: Has<T>, T: Component> InSchema<S> for Without<T> {
    const IDS: u8 = S::ID;
}

/// Also passes entities that are [disabled](crate::World::set_entity_enabled) as a whole.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct IncludeDisabled;

// SAFETY: it has no state.
unsafe impl Term for IncludeDisabled {
    type Ids = ();
    type State = ();
    const INCLUDES_DISABLED: bool = true;

    #[inline(always)]
    unsafe fn matches((): (), _: ArchetypePtr) -> bool {
        true
    }

    #[inline(always)]
    unsafe fn state((): (), _: ChunkPtr, _: SlotTable) {}
}

impl QueryFilter for IncludeDisabled {}

// SAFETY: it has no ids, and borrows nothing.
unsafe impl<S: Schema> InSchema<S> for IncludeDisabled {
    const IDS: () = ();
}
