//! Typed access to columns, and the layout that stores a component whole.

use core::ops::{Deref, DerefMut};
use core::ptr::NonNull;
use core::{alloc, slice};

use super::{ChunkPtr, Column, Row};
use crate::Component;
use crate::schema::{Hook, Kind};

/// What reading a `T` gives: `&T`, or for a by-field component a [`Gathered`](crate::Gathered).
pub type Ref<'a, T> = <<T as Component>::Layout as Layout<T>>::Ref<'a>;
/// What writing a `T` gives: `&mut T`, or for a by-field component a
/// [`GatheredMut`](crate::GatheredMut).
pub type Mut<'a, T> = <<T as Component>::Layout as Layout<T>>::Mut<'a>;
/// A chunk's values of `T`: `&[T]`, for a by-field component a struct of one slice per field, and
/// for a shared or a chunk component `&T`.
pub type Slice<'a, T> = <<T as Component>::Layout as Layout<T>>::Slice<'a>;
/// A chunk's values of `T`, for writing.
pub type SliceMut<'a, T> = <<T as Component>::Layout as Layout<T>>::SliceMut<'a>;

/// How the values of a component lie in a chunk: [`Whole`], [`Split`](crate::Split),
/// [`Shared`](crate::Shared) or [`ChunkWide`](crate::ChunkWide).
///
/// # Safety
///
/// Each method must keep to the rows that it is given, in the columns that `COLUMNS` describes.
///
/// Callers pass a live column of `T` and rows within the chunk's capacity. Those rows hold
/// values, except for `write` and the target of `relocate`. Access follows Rust's aliasing rules
/// for as long as the result lives: where `KIND` is not by rows, all rows have the same value,
/// and a shared one is never asked for mutably.
#[allow(
    clippy::missing_safety_doc,
    reason = "the trait states one contract for all methods"
)]
pub unsafe trait Layout<T: 'static>: Sealed {
    /// See [`Ref`].
    type Ref<'a>: Deref<Target = T>;
    /// See [`Mut`].
    type Mut<'a>: DerefMut<Target = T>;
    /// See [`Slice`].
    type Slice<'a>;
    /// See [`SliceMut`].
    type SliceMut<'a>;

    /// The element of each column.
    #[doc(hidden)]
    const COLUMNS: &'static [alloc::Layout];
    #[doc(hidden)]
    const KIND: Kind = Kind::Row;
    /// Writes the default of a chunk component.
    #[doc(hidden)]
    const SET_UP: Option<Hook> = None;

    /// Compares two values of a shared component.
    #[doc(hidden)]
    #[inline(always)]
    fn equal(_: &T, _: &T) -> bool {
        false
    }

    /// A column and a row of it that have the value of row `base + offset`. That column is good only
    /// for `get` and `get_mut`.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn rebase(column: Column, base: usize, offset: usize) -> (Column, usize) {
        (column, base + offset)
    }

    #[doc(hidden)]
    unsafe fn read(column: Column, row: usize) -> T;
    #[doc(hidden)]
    unsafe fn write(column: Column, row: usize, value: T);
    #[doc(hidden)]
    unsafe fn relocate(from: Column, from_row: usize, to: Column, to_row: usize);
    #[doc(hidden)]
    unsafe fn get<'a>(column: Column, row: usize) -> Self::Ref<'a>;
    #[doc(hidden)]
    unsafe fn get_mut<'a>(column: Column, row: usize) -> Self::Mut<'a>;
    #[doc(hidden)]
    unsafe fn slice<'a>(column: Column, start: usize, len: usize) -> Self::Slice<'a>;
    #[doc(hidden)]
    unsafe fn slice_mut<'a>(column: Column, start: usize, len: usize) -> Self::SliceMut<'a>;
}

/// The default layout: one column of whole values, which lends plain references and slices.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Whole;

// SAFETY: there is one column, an array of `T`.
unsafe impl<T: 'static> Layout<T> for Whole {
    type Ref<'a> = &'a T;
    type Mut<'a> = &'a mut T;
    type Slice<'a> = &'a [T];
    type SliceMut<'a> = &'a mut [T];

    const COLUMNS: &'static [alloc::Layout] = &[alloc::Layout::new::<T>()];

    #[inline(always)]
    unsafe fn rebase(mut column: Column, base: usize, offset: usize) -> (Column, usize) {
        // SAFETY: the column has room for row `base`.
        column.start = unsafe { column.start.add(base * size_of::<T>()) };
        (column, offset)
    }

    #[inline(always)]
    unsafe fn read(column: Column, row: usize) -> T {
        // SAFETY: the row holds a value.
        unsafe { column.at(row).read() }
    }

    #[inline(always)]
    unsafe fn write(column: Column, row: usize, value: T) {
        // SAFETY: the row is the caller's to write.
        unsafe { column.at(row).write(value) }
    }

    #[inline(always)]
    unsafe fn relocate(from: Column, from_row: usize, to: Column, to_row: usize) {
        // SAFETY: the one row holds a value and the other does not, so they are apart.
        unsafe {
            from.at::<T>(from_row)
                .copy_to_nonoverlapping(to.at(to_row), 1)
        }
    }

    #[inline(always)]
    unsafe fn get<'a>(column: Column, row: usize) -> &'a T {
        // SAFETY: the row holds a value, which the caller may share for `'a`.
        unsafe { column.at(row).as_ref() }
    }

    #[inline(always)]
    unsafe fn get_mut<'a>(column: Column, row: usize) -> &'a mut T {
        // SAFETY: the row holds a value, which is the caller's alone for `'a`.
        unsafe { column.at(row).as_mut() }
    }

    #[inline(always)]
    unsafe fn slice<'a>(column: Column, start: usize, len: usize) -> &'a [T] {
        debug_assert!(start + len <= column.capacity);
        // SAFETY: the rows hold values, which the caller may share for `'a`.
        unsafe { slice::from_raw_parts(column.at(start).as_ptr(), len) }
    }

    #[inline(always)]
    unsafe fn slice_mut<'a>(column: Column, start: usize, len: usize) -> &'a mut [T] {
        debug_assert!(start + len <= column.capacity);
        // SAFETY: the rows hold values, which are the caller's alone for `'a`.
        unsafe { slice::from_raw_parts_mut(column.at(start).as_ptr(), len) }
    }
}

/// [`relocate`] for some component.
pub(crate) type Relocate = unsafe fn(from: Row, to: Row, id: u8);
/// [`drop_rows`] for some component.
pub(crate) type DropRows = unsafe fn(chunk: ChunkPtr, id: u8, first: usize, count: usize);

/// Moves the `T` of one row into another.
///
/// # Safety
///
/// Both chunks have `T` under `id`. `from` holds a value, which it gives up, and `to` holds none.
pub(crate) unsafe fn relocate<T: Component>(from: Row, to: Row, id: u8) {
    // SAFETY: the caller's promise.
    unsafe {
        T::Layout::relocate(
            from.chunk.column(id),
            from.index,
            to.chunk.column(id),
            to.index,
        )
    }
}

/// Drops the `T` of `count` rows.
///
/// # Safety
///
/// The chunk has `T` under `id`, stored whole. The rows hold values, which are not used again.
pub(crate) unsafe fn drop_rows<T>(chunk: ChunkPtr, id: u8, first: usize, count: usize) {
    // SAFETY: the caller's promise. What needs a drop is not `Copy`, so it is never by field.
    unsafe {
        let first = chunk.column(id).at::<T>(first);
        NonNull::slice_from_raw_parts(first, count).drop_in_place();
    }
}

/// Keeps other crates from adding layouts.
pub trait Sealed {}

impl Sealed for Whole {}
impl Sealed for crate::Split {}
impl Sealed for crate::Shared {}
impl Sealed for crate::ChunkWide {}
