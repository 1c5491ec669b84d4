//! The term that fetches an entity's edges.

use core::marker::PhantomData;

use super::{Context, InSchema, QueryData, ReadOnly, Term};
use crate::store::{ArchetypePtr, ChunkPtr, Locator, SlotColumn};
use crate::{Has, Links, Relation};

/// Fetches the [`Links`] of the relation `R`, from every entity. Edges cannot change during a
/// visit, so it can stand beside any other term.
///
/// ```
/// # use ecs_nostd::{ChildOf, Component, Error, Query, Related, schema, storage};
/// #[derive(Component)]
/// struct Load(u16);
/// #[derive(Component)]
/// struct Fuse { load: u16 }
///
/// # schema! { Grid: Load, Fuse, ChildOf }
/// # storage! { static STORE: Grid, chunks = 2, entities = 8, edges = 8 }
/// # let mut world = STORE.take()?;
/// let fuse = world.spawn(Fuse { load: 0 })?;
/// for load in [3, 4] {
///     let lamp = world.spawn(Load(load))?;
///     world.relate(lamp, ChildOf, fuse)?;
/// }
///
/// let (fuses, mut loads): (Query<(&mut Fuse, Related<ChildOf>)>, Query<&Load>) = world.query_pair();
/// for (fuse, links) in fuses {
///     for lamp in links.sources() {
///         fuse.load += loads.get(lamp)?.0;
///     }
/// }
/// assert_eq!(world.get::<Fuse>(fuse)?.load, 7);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Related<R: 'static>(PhantomData<&'static R>);

// SAFETY: every chunk has slot indices.
unsafe impl<R: Relation> Term for Related<R> {
    type Ids = u8;
    type State = (u8, SlotColumn, Locator);

    #[inline(always)]
    unsafe fn matches(_: u8, _: ArchetypePtr) -> bool {
        true
    }

    #[inline(always)]
    unsafe fn state(id: u8, chunk: ChunkPtr, context: Context) -> Self::State {
        (id, chunk.slots(), context.locator)
    }
}

// SAFETY: it reads only what no query can write.
unsafe impl<R: Relation> QueryData for Related<R> {
    type Item<'a> = Links<'a, R>;
    type Columns<'a> = ChunkLinks<'a, R>;

    #[inline(always)]
    unsafe fn item<'a>((id, slots, locator): Self::State, row: usize) -> Self::Item<'a> {
        // SAFETY: the id is that of `R`, the row is in use, and the store stays borrowed.
        unsafe { Links::new(locator, id, slots.get(row)) }
    }

    #[inline(always)]
    unsafe fn columns<'a>(state: Self::State, start: usize, len: usize) -> Self::Columns<'a> {
        ChunkLinks {
            // SAFETY: the row is in use.
            state: (state.0, unsafe { state.1.skip(start) }, state.2),
            len,
            chunk: PhantomData,
        }
    }
}

// SAFETY: it writes nothing.
unsafe impl<R: Relation> ReadOnly for Related<R> {}

// SAFETY: `Has` vouches for the id, and no component is borrowed.
unsafe impl<S: Has<R>, R: Relation> InSchema<S> for Related<R> {
    const IDS: u8 = S::ID;
}

/// The [`Links`] of a chunk's entities, by row.
pub struct ChunkLinks<'a, R: Relation> {
    state: <Related<R> as Term>::State,
    len: usize,
    chunk: PhantomData<&'a R>,
}

impl<'a, R: Relation> ChunkLinks<'a, R> {
    /// Those of `row`, if the chunk has that many.
    #[inline]
    pub fn get(&self, row: usize) -> Option<Links<'a, R>> {
        // SAFETY: the row is in use, and the chunk stays borrowed.
        (row < self.len).then(|| unsafe { Related::<R>::item(self.state, row) })
    }
}

crate::opaque_format!([R: Relation] ChunkLinks<'_, R>, "ChunkLinks");
