//! Terms that say who an entity is and what it has, without touching a component.

use core::marker::PhantomData;

use super::{Access, Context, InSchema, QueryData, ReadOnly, Term};
use crate::store::{ArchetypePtr, ChunkPtr, SlotColumn, SlotTable};
use crate::{Component, Entity, Has, Schema};

// SAFETY: every chunk has slot indices.
unsafe impl Term for Entity {
    type Ids = ();
    type State = (SlotColumn, SlotTable);

    #[inline(always)]
    unsafe fn matches((): (), _: ArchetypePtr) -> bool {
        true
    }

    #[inline(always)]
    unsafe fn state((): (), chunk: ChunkPtr, context: Context) -> Self::State {
        (chunk.slots(), context.locator.slots())
    }
}

// SAFETY: it reads only what a structural change could alter.
unsafe impl QueryData for Entity {
    type Item<'a> = Entity;
    type Columns<'a> = Entities<'a>;

    #[inline(always)]
    unsafe fn item<'a>((column, slots): Self::State, row: usize) -> Self::Item<'a> {
        // SAFETY: the row is in use, so its slot is.
        unsafe { slots.entity(column.get(row)) }
    }

    #[inline(always)]
    unsafe fn columns<'a>(state: Self::State, start: usize, len: usize) -> Self::Columns<'a> {
        Entities {
            // SAFETY: the row is in use.
            state: (unsafe { state.0.skip(start) }, state.1),
            len,
            chunk: PhantomData,
        }
    }
}

// SAFETY: it writes nothing.
unsafe impl ReadOnly for Entity {}

// SAFETY: it has no ids, and borrows no component.
unsafe impl<S: Schema> InSchema<S> for Entity {
    const IDS: () = ();
}

/// The entities of a chunk, by row. A chunk stores only their slots' indices, so this is no slice.
#[derive(Clone, Copy)]
pub struct Entities<'a> {
    state: <Entity as Term>::State,
    len: usize,
    chunk: PhantomData<&'a ()>,
}

impl<'a> Entities<'a> {
    /// The entity in `row`, if the chunk has that many.
    #[inline]
    pub fn get(self, row: usize) -> Option<Entity> {
        // SAFETY: the row is in use, and the chunk stays borrowed.
        (row < self.len).then(|| unsafe { Entity::item(self.state, row) })
    }

    /// The entity of every row, whether or not it passes the mask.
    #[inline]
    pub fn iter(self) -> impl ExactSizeIterator<Item = Entity> + use<'a> {
        (0..self.len).map(move |row| {
            let entities = self;
            // SAFETY: the row is in use, and the chunk stays borrowed.
            unsafe { Entity::item(entities.state, row) }
        })
    }
}

crate::opaque_format!(['a] Entities<'a>, "Entities");

/// Fetches whether there is a `T`, enabled or not, from every entity or chunk. It borrows nothing.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct HasComponent<T>(PhantomData<T>);

// SAFETY: it uses only what every archetype has.
unsafe impl<T: Component> Term for HasComponent<T> {
    type Ids = u8;
    type State = bool;

    #[inline(always)]
    unsafe fn matches(_: u8, _: ArchetypePtr) -> bool {
        true
    }

    #[inline(always)]
    unsafe fn state(id: u8, chunk: ChunkPtr, _: Context) -> bool {
        // SAFETY: the id is of the store's schema.
        unsafe { chunk.archetype().has(id) }
    }
}

// SAFETY: it lends nothing.
unsafe impl<T: Component> QueryData for HasComponent<T> {
    type Item<'a> = bool;
    type Columns<'a> = bool;

    #[inline(always)]
    unsafe fn item<'a>(has: bool, _: usize) -> Self::Item<'a> {
        has
    }

    #[inline(always)]
    unsafe fn columns<'a>(has: bool, _: usize, _: usize) -> Self::Columns<'a> {
        has
    }
}

// SAFETY: it writes nothing.
unsafe impl<T: Component> ReadOnly for HasComponent<T> {}

// SAFETY: `Has` vouches for the id, and no value or bit is touched.
unsafe impl<S: Has<T>, T: Component> InSchema<S> for HasComponent<T> {
    const IDS: u8 = S::ID;
    const ACCESS: Access = Access::names(S::ID);
}
