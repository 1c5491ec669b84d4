//! Checks a call's slices and its mask.

use core::marker::PhantomData;

use bytemuck::{NoUninit, Pod};

use super::{Kernel, masks};
use crate::formats::Format;
use crate::{Error, Homogeneous, Mask, check};

/// Which format `T` is.
#[inline(always)]
pub const fn format_index<T: Format>() -> usize {
    T::FORMAT_INDEX
}

/// The bits of a uniform or a result, as a `B`. Only a branch for another format has another size.
#[inline(always)]
pub fn bits_of<T: Pod, B: Pod>(number: T) -> B {
    bytemuck::try_cast(number).unwrap_or(B::zeroed())
}

/// The same for the items of a table.
#[inline(always)]
pub fn table_of<T: NoUninit, B: Pod>(items: &[T]) -> &[B] {
    bytemuck::try_cast_slice(items).unwrap_or_default()
}

/// The length of a call's columns.
#[derive(Clone, Copy)]
pub struct Elements(usize);

impl Elements {
    /// That of the first column.
    #[inline(always)]
    pub fn of<T>(first: &[T]) -> Self {
        Self(first.len())
    }

    /// Refuses a column of another length.
    #[inline(always)]
    pub fn check<T>(self, column: &[T]) -> Result<(), Error> {
        check::length(self.0, column.len())
    }

    /// Runs a kernel that has no result on the elements that are on.
    ///
    /// # Safety
    ///
    /// `kernel` is valid for this many elements, and is no test.
    #[inline(always)]
    pub unsafe fn update<K: Kernel>(self, kernel: K, mask: Mask<'_>) -> Result<(), Error> {
        // SAFETY: the caller's promise.
        unsafe {
            match mask {
                None => masks::update_all(kernel, self.0),
                Some(mask) => {
                    masks::update_masked::<K, u8>(kernel, self.0, check::trim(mask, self.0)?)
                }
            }
        }
        Ok(())
    }

    /// Runs a test on the elements that are on, and writes their bits to `out`.
    ///
    /// # Safety
    ///
    /// `kernel` is valid for this many elements, and is a test.
    #[inline(always)]
    pub unsafe fn test<K: Kernel>(
        self,
        kernel: K,
        mask: Mask<'_>,
        out: &mut [u32],
    ) -> Result<(), Error> {
        let words = mask.map(|mask| check::trim(mask, self.0)).transpose()?;
        let out = check::trim_output(out, self.0)?;
        // SAFETY: the caller's promise, and both have just the words that the elements need.
        unsafe {
            match words {
                None => masks::test_all(kernel, self.0, out),
                Some(words) => masks::test_masked(kernel, self.0, words, out),
            }
        }
        Ok(())
    }
}

/// The length of a call's columns, whose items each have as many fields as `V`.
#[derive(Clone, Copy)]
pub struct Structs<V>(Elements, PhantomData<V>);

/// How many fields `V` has. In a constant, it fails the build unless they can be read as a slice.
pub const fn fields<V: Homogeneous>() -> usize {
    let (size, field) = (size_of::<V>(), size_of::<V::Field>());
    assert!(
        size > 0 && size.is_multiple_of(field) && align_of::<V>() >= align_of::<V::Field>(),
        "this struct is not a whole number of aligned fields of its `Homogeneous::Field`"
    );
    size / field
}

impl<V: Homogeneous> Structs<V> {
    /// That of the first column.
    #[inline(always)]
    pub fn of(first: &[V]) -> Self {
        Self(Elements::of(first), PhantomData)
    }

    /// Refuses a column of another length.
    #[inline(always)]
    pub fn check<Other: Homogeneous>(self, column: &[Other]) -> Result<(), Error> {
        const {
            assert!(
                fields::<V>() == fields::<Other>(),
                "these slices differ in their number of fields"
            )
        };
        self.0.check(column)
    }

    /// Runs a kernel that has no result on every field of the structs that are on.
    ///
    /// # Safety
    ///
    /// `kernel` is valid for the fields of this many structs, and is no test.
    #[inline(always)]
    pub unsafe fn update<K: Kernel>(self, kernel: K, mask: Mask<'_>) -> Result<(), Error> {
        let len = self.0.0;
        // SAFETY: the caller's promise.
        unsafe {
            if const { fields::<V>() == 1 } {
                return self.0.update(kernel, mask);
            }
            match mask {
                None => masks::update_all(kernel, len.wrapping_mul(const { fields::<V>() })),
                Some(mask) => masks::update_masked::<K, V>(kernel, len, check::trim(mask, len)?),
            }
        }
        Ok(())
    }
}
