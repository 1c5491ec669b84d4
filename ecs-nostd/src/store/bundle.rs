//! Bundles: a component, or a tuple of bundles.

use core::mem::needs_drop;

use super::{ChunkPtr, Column, Layout};
use crate::error::fail_build;
use crate::geometry::Geometry;
use crate::schema::{ComponentSet, Signature};
use crate::{Component, Has, Schema, Version};

/// Components that are spawned, inserted or removed together: one component, or a tuple of up to
/// 16 bundles. Tuples nest, and `()` is the empty bundle.
///
/// A bundle that has a component twice, or that no chunk of any size could hold, fails the build.
///
/// # Safety
///
/// `SET` must be exactly the components that the methods touch, each once.
///
/// Callers pass chunks of a store with the schema `S` that have all of `SET`, and keep to the
/// contract of [`Layout`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a bundle for the schema `{S}`",
    note = "a bundle is a component that the schema lists, or a tuple of bundles"
)]
#[allow(
    clippy::missing_safety_doc,
    reason = "the trait states one contract for all methods"
)]
pub unsafe trait Bundle<S: Schema>: Sized {
    #[doc(hidden)]
    const SET: ComponentSet;
    #[doc(hidden)]
    type Columns: Copy;
    /// The values that `replace` pushed out.
    #[doc(hidden)]
    type Displaced;

    /// The name of a component that is not in `signature`.
    #[doc(hidden)]
    fn missing(signature: &S::Signature) -> Option<&'static str>;
    #[doc(hidden)]
    unsafe fn columns(chunk: ChunkPtr) -> Self::Columns;
    #[doc(hidden)]
    unsafe fn stamp(columns: Self::Columns, version: Version);
    #[doc(hidden)]
    unsafe fn read(columns: Self::Columns, row: usize) -> Self;
    #[doc(hidden)]
    unsafe fn write(self, columns: Self::Columns, row: usize);
    /// Writes to a row that holds values for the components in `held`. It drops nothing, so no
    /// destructor can panic while the row is incomplete.
    #[doc(hidden)]
    unsafe fn replace(
        self,
        columns: Self::Columns,
        row: usize,
        held: &S::Signature,
    ) -> Self::Displaced;
}

/// The union of a bundle's parts. Fails the build if the bundle is unusable.
#[track_caller]
const fn combine<S: Schema>(mut parts: &[ComponentSet]) -> ComponentSet {
    let mut set = ComponentSet::EMPTY;
    while let [part, others @ ..] = parts {
        if let Some(id) = set.first_common(part) {
            fail_build(&["the bundle has `", S::COMPONENTS[id].name, "` twice"]);
        }
        set = set.union(*part);
        parts = others;
    }
    if Geometry::ROOMIEST.rows_of(&set, S::COMPONENTS).is_err() {
        fail_build(&["the bundle does not fit the largest chunk, of 64 KiB"]);
    }
    set
}

// SAFETY: every method touches the one column of `T`, whose id `Has` vouches for.
unsafe impl<S: Has<T>, T: Component> Bundle<S> for T {
    const SET: ComponentSet = combine::<S>(&[ComponentSet::of(S::ID)]);
    type Columns = Column;
    type Displaced = Option<T>;

    #[inline(always)]
    fn missing(signature: &S::Signature) -> Option<&'static str> {
        (!signature.has(S::ID)).then_some(T::NAME)
    }

    #[inline(always)]
    unsafe fn columns(chunk: ChunkPtr) -> Column {
        // SAFETY: the caller's promise.
        unsafe { chunk.column(S::ID) }
    }

    #[inline(always)]
    unsafe fn stamp(column: Column, version: Version) {
        // SAFETY: the caller's promise.
        unsafe { column.stamp(version) }
    }

    #[inline(always)]
    unsafe fn read(column: Column, row: usize) -> T {
        // SAFETY: the caller's promise.
        unsafe { T::Layout::read(column, row) }
    }

    #[inline(always)]
    unsafe fn write(self, column: Column, row: usize) {
        // SAFETY: the caller's promise.
        unsafe { T::Layout::write(column, row, self) }
    }

    #[inline(always)]
    unsafe fn replace(self, column: Column, row: usize, held: &S::Signature) -> Option<T> {
        // SAFETY: the row is read only if it holds a value, which is then overwritten.
        unsafe {
            let must_drop = needs_drop::<T>() && held.has(S::ID);
            let displaced = must_drop.then(|| T::Layout::read(column, row));
            T::Layout::write(column, row, self);
            displaced
        }
    }
}

macro_rules! tuple_bundle {
    ($($part:ident $index:tt)*) => {
        // SAFETY: each method does the same for every part, and `combine` proves them disjoint.
        #[allow(unused_variables, unused_unsafe, clippy::unused_unit, reason = "for `()`")]
        unsafe impl<S: Schema, $($part: Bundle<S>),*> Bundle<S> for ($($part,)*) {
            const SET: ComponentSet = combine::<S>(&[$($part::SET),*]);
            type Columns = ($($part::Columns,)*);
            type Displaced = ($($part::Displaced,)*);

            #[inline(always)]
            fn missing(signature: &S::Signature) -> Option<&'static str> {
                None$(.or_else(|| $part::missing(signature)))*
            }

            #[inline(always)]
            unsafe fn columns(chunk: ChunkPtr) -> Self::Columns {
                // SAFETY: the caller's promise covers each part.
                unsafe { ($($part::columns(chunk),)*) }
            }

            #[inline(always)]
            unsafe fn stamp(columns: Self::Columns, version: Version) {
                // SAFETY: the caller's promise covers each part.
                unsafe { $($part::stamp(columns.$index, version);)* }
            }

            #[inline(always)]
            unsafe fn read(columns: Self::Columns, row: usize) -> Self {
                // SAFETY: the caller's promise covers each part.
                unsafe { ($($part::read(columns.$index, row),)*) }
            }

            #[inline(always)]
            unsafe fn write(self, columns: Self::Columns, row: usize) {
                // SAFETY: the caller's promise covers each part.
                unsafe { $(self.$index.write(columns.$index, row);)* }
            }

            #[inline(always)]
            unsafe fn replace(
                self,
                columns: Self::Columns,
                row: usize,
                held: &S::Signature,
            ) -> Self::Displaced {
                // SAFETY: the caller's promise covers each part.
                unsafe { ($(self.$index.replace(columns.$index, row, held),)*) }
            }
        }
    };
}

crate::for_tuples!(tuple_bundle);
