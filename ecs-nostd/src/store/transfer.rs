//! Carrying values, versions and bits from one row to another.

use core::ptr::NonNull;

use super::archetype::Entry;
use super::{ArchetypePtr, BitColumn, ChunkPtr, Column, Layout, Row, Uses, Whole, shape};
use crate::Schema;

/// The most words of a value that are copied without a call.
pub(crate) const INLINE_WORDS: usize = 4;

/// One end of a move, with what its chunk's head says. That is read once: the compiler cannot
/// know that the copies leave it alone.
#[derive(Clone, Copy)]
pub(super) struct Side {
    pub row: Row,
    archetype: ArchetypePtr,
    data: NonNull<u8>,
}

impl Side {
    #[inline(always)]
    pub(super) fn of(row: Row, archetype: ArchetypePtr) -> Self {
        debug_assert!(row.chunk.archetype() == archetype);
        let data = row.chunk.data();
        Self {
            row,
            archetype,
            data,
        }
    }
}

/// Of two archetypes of which one has all components of the other, that other.
///
/// # Safety
///
/// Both are in use in a store of the schema `S`.
#[inline(always)]
pub(super) unsafe fn common<S: Schema>(source: ArchetypePtr, target: ArchetypePtr) -> ArchetypePtr {
    // SAFETY: the caller's promise.
    let grows = unsafe { source.entries::<S>().len() < target.entries::<S>().len() };
    if grows { source } else { target }
}

/// # Safety
///
/// `common` has just the components that both chunks have. `from` holds their values, and `to` does not.
#[inline(always)]
pub(super) unsafe fn move_values<S: Schema>(common: ArchetypePtr, from: Side, to: Side) {
    // SAFETY: the caller's promise.
    unsafe {
        let has = |id| from.archetype.has(id) && to.archetype.has(id);
        common.each_entry::<S>(
            has,
            #[inline(always)]
            |entry| {
                let source = from.archetype.column(from.data, entry.id);
                let target = to.archetype.column(to.data, entry.id);
                carry_version(source, target);
                move_value::<S>(entry, (source, from.row), (target, to.row));
            },
        );
    }
}

/// # Safety
///
/// Both columns are live, and the caller's alone.
#[inline(always)]
pub(super) unsafe fn carry_version(source: Column, target: Column) {
    // SAFETY: the caller's promise.
    unsafe {
        let version = source.version();
        if version > target.version() {
            target.stamp(version);
        }
    }
}

/// # Safety
///
/// Each is the column of `entry` in a chunk, and a row of that. Only the first holds a value.
#[inline(always)]
pub(super) unsafe fn move_value<S: Schema>(entry: Entry, from: (Column, Row), to: (Column, Row)) {
    let (source, target) = ((from.0, from.1.index), (to.0, to.1.index));
    // SAFETY: the caller's promise. An entry that counts words is of one column of whole words,
    // and every column is aligned to a word.
    unsafe {
        // A call to `memcpy`, or even a loop, would cost more than these few words do.
        match usize::from(entry.words) {
            1 => copy_words::<1>(source, target),
            2 => copy_words::<2>(source, target),
            3 => copy_words::<3>(source, target),
            INLINE_WORDS => copy_words::<INLINE_WORDS>(source, target),
            _ if Uses::<S>::RELOCATE && entry.words == Entry::RELOCATE => {
                shape::<S>(entry.id).relocate.unwrap_unchecked()(from.1, to.1, entry.id);
            }
            _ => {}
        }
    }
}

/// # Safety
///
/// Each is a live column of values of `N` words, and a row of it. They are not the same row.
#[inline(always)]
unsafe fn copy_words<const N: usize>(from: (Column, usize), to: (Column, usize)) {
    // SAFETY: the caller's promise. The copy is untyped, so padding and pointers survive it.
    unsafe { <Whole as Layout<[u32; N]>>::relocate(from.0, from.1, to.0, to.1) }
}

/// Copies the bits of `from` to `to`, then sets those of `from`, which falls out of use. The two
/// may be one row.
///
/// # Safety
///
/// Both chunks have the components of `common`, and are the caller's alone.
#[inline(never)]
pub(super) unsafe fn move_bits<S: Schema>(common: ArchetypePtr, from: Row, to: Row) {
    // SAFETY: the caller's promise.
    unsafe {
        each_bit_column::<S>(common, from.chunk, to.chunk, |source, target| {
            to.set_bit(target, source.get(from.index));
            source.set(from.index, true);
        });
    }
}

/// [`each_enabled_column`], and the prefab bits.
///
/// # Safety
///
/// As for that.
#[inline(always)]
pub(super) unsafe fn each_bit_column<S: Schema>(
    common: ArchetypePtr,
    a: ChunkPtr,
    b: ChunkPtr,
    mut visit: impl FnMut(BitColumn, BitColumn),
) {
    // SAFETY: the caller's promise, and the check.
    unsafe {
        if Uses::<S>::PREFABS {
            visit(a.prefab_bits(), b.prefab_bits());
        }
        each_enabled_column::<S>(common, a, b, visit);
    }
}

/// Visits the entities' bits of two chunks, and those of each enableable component of `common`.
///
/// # Safety
///
/// Both chunks have the components of `common`, in a store of the schema `S`.
#[inline(always)]
pub(super) unsafe fn each_enabled_column<S: Schema>(
    common: ArchetypePtr,
    a: ChunkPtr,
    b: ChunkPtr,
    mut visit: impl FnMut(BitColumn, BitColumn),
) {
    visit(a.entity_bits(), b.entity_bits());
    if Uses::<S>::ENABLED_BITS {
        // SAFETY: the caller's promise, and only enableable components are asked for bits.
        unsafe {
            common.each_id::<S>(
                #[inline(always)]
                |id| {
                    if shape::<S>(id).enableable {
                        visit(a.column(id).bits(), b.column(id).bits());
                    }
                },
            );
        }
    }
}
