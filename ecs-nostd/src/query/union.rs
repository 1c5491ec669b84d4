//! The union of filters.

use core::marker::PhantomData;

use super::options::{Marks, Options};
use super::{Access, Context, InSchema, QueryFilter, Term};
use crate::Schema;
use crate::store::{ArchetypePtr, ChunkPtr, Page};

/// Passes entities that pass at least one filter of a tuple. Each entity still comes once.
///
/// A branch can be a whole tuple of filters. The options and change filters in it count for that
/// branch alone, so this is also the union of several queries that fetch the same data. That data
/// is in no branch: [`IgnoreEnabled`](crate::IgnoreEnabled) reaches it only from outside the `Or`.
///
/// ```
/// # use ecs_nostd::{Component, Entity, Error, Or, With, Without, schema, storage};
/// # #[derive(Component)] struct Wheels;
/// # #[derive(Component)] struct Wings;
/// # #[derive(Component)] struct Broken;
/// # schema! { Fleet: Wheels, Wings, Broken }
/// # storage! { static STORE: Fleet, chunks = 4, chunk_bytes = 256, entities = 8 }
/// # let mut world = STORE.take()?;
/// world.spawn((Wheels, Broken))?;
/// world.spawn((Wings, Broken))?;
/// world.spawn((Wheels, Wings))?;
///
/// type Movable = Or<(With<Wheels>, (With<Wings>, Without<Broken>))>;
/// assert_eq!(world.view_filtered::<Entity, Movable>().count(), 2);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Or<Branches>(PhantomData<Branches>);

/// The state of a branch, unless it refuses the whole chunk.
///
/// # Safety
///
/// That of [`Term`], except that the chunk need not match.
#[inline(always)]
unsafe fn enter<F: Term>(ids: F::Ids, chunk: ChunkPtr, context: Context) -> Option<F::State> {
    // SAFETY: the caller's promise, and the check.
    let state =
        unsafe { F::matches(ids, chunk.archetype()).then(|| F::state(ids, chunk, context)) };
    state.filter(|&state| !F::FILTERS_CHANGES || F::changed(state))
}

/// The rows that a branch passes.
///
/// # Safety
///
/// That of [`Term`].
#[inline(always)]
unsafe fn passed<F: Term>(state: Option<F::State>, row: usize, ignore_bits: bool) -> u32 {
    // SAFETY: the caller's promise.
    state.map_or(0, |state| unsafe {
        F::word(state, row, ignore_bits || F::OPTIONS.ignore_bits)
    })
}

/// Those of them that its options, with those around it, do not hide.
///
/// # Safety
///
/// That of [`Term`].
#[inline(always)]
unsafe fn shown<F: Term>(
    state: Option<F::State>,
    row: usize,
    around: Options,
    marks: Marks,
) -> u32 {
    let options = around.and(F::OPTIONS);
    // SAFETY: the caller's promise.
    state.map_or(0, |state| unsafe {
        F::word(state, row, options.ignore_bits)
            & (options.show(marks) | F::reveals(state, row, options, marks))
    })
}

macro_rules! union {
    () => {};
    ($($part:ident $index:tt)*) => {
        // SAFETY: it asks a branch for a state only where that branch matches.
        unsafe impl<$($part: QueryFilter),*> Term for Or<($($part,)*)> {
            type Ids = ($($part::Ids,)*);
            type State = ($(Option<$part::State>,)*);
            const BRANCHES_ON_CHANGES: bool = $($part::FILTERS_CHANGES || $part::BRANCHES_ON_CHANGES)||*;

            #[inline(always)]
            unsafe fn matches(ids: Self::Ids, archetype: ArchetypePtr) -> bool {
                // SAFETY: the caller's promise covers each branch.
                unsafe { $($part::matches(ids.$index, archetype))||* }
            }

            #[inline(always)]
            unsafe fn candidates(ids: Self::Ids, page: Page) -> u32 {
                // SAFETY: the caller's promise covers each branch.
                unsafe { $($part::candidates(ids.$index, page))|* }
            }

            #[inline(always)]
            unsafe fn state(ids: Self::Ids, chunk: ChunkPtr, context: Context) -> Self::State {
                // SAFETY: the caller's promise covers each branch.
                unsafe { ($(enter::<$part>(ids.$index, chunk, context),)*) }
            }

            #[inline(always)]
            fn negates(state: Self::State) -> bool {
                $(state.$index.is_none_or($part::negates))&&*
            }

            #[inline(always)]
            unsafe fn word(state: Self::State, row: usize, ignore_bits: bool) -> u32 {
                // SAFETY: the caller's promise covers each branch.
                unsafe { $(passed::<$part>(state.$index, row, ignore_bits))|* }
            }

            #[inline(always)]
            unsafe fn reveals(state: Self::State, row: usize, around: Options, marks: Marks) -> u32 {
                // SAFETY: the caller's promise covers each branch.
                unsafe { $(shown::<$part>(state.$index, row, around, marks))|* }
            }
        }

        impl<$($part: QueryFilter),*> QueryFilter for Or<($($part,)*)> {}

        // SAFETY: these are the ids and the access of its branches.
        unsafe impl<S: Schema, $($part: QueryFilter + InSchema<S>),*> InSchema<S>
            for Or<($($part,)*)>
        {
            const IDS: Self::Ids = ($($part::IDS,)*);
            const ACCESS: Access = Access::combine::<S>(&[$($part::ACCESS),*]).optional();
        }
    };
}

crate::for_tuples!(union);
