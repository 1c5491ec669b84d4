//! The number formats, and the machine types that they come down to.

use core::fmt::Debug;

use bytemuck::Pod;
use fixed::types::{I33F31, I34F30, I48F16, I49F15, I54F10, I59F5, I66F62, I96F32};

use super::input::Input;
use crate::windows::Window;
use crate::{I16F16, Px, Q15, Q31};

/// A number that can be reduced. No other type can implement this.
///
/// | Format | `Sum` | `Product` |
/// | --- | --- | --- |
/// | `f32` | `f32` | `f32` |
/// | [`Q15`] | [`I49F15`] | [`I34F30`] |
/// | [`Px`] | [`I59F5`] | [`I54F10`] |
/// | [`Q31`] | [`I33F31`] | [`I66F62`] |
/// | [`I16F16`] | [`I48F16`] | [`I96F32`] |
/// | `i32` | `i64` | `i128` |
/// | `u32` | `u64` | `u128` |
///
/// ```
/// use ecs_kernels::reduce::{Reducible, dot};
/// use ecs_kernels::{Error, Px};
///
/// fn energy<T: Reducible>(speeds: &[T]) -> Result<T::Product, Error> {
///     dot(speeds, speeds, None)
/// }
///
/// assert_eq!(energy(&[3.0, 4.0])?, 25.0);
/// assert_eq!(energy(&[Px::lit("300"), Px::lit("400")])?, 250_000);
/// # Ok::<(), Error>(())
/// ```
pub trait Reducible: Copy + Default + PartialOrd + Debug + Send + Sync + Sealed {
    /// A sum of such numbers.
    type Sum: Pod + Default + PartialOrd + Debug + Send + Sync;
    /// A sum of products of two such numbers.
    type Product: Pod + Default + PartialOrd + Debug + Send + Sync;
}

/// It declares no methods, since those would compete with a user's own wherever `T: Reducible`.
pub trait Sealed: Pod {
    /// The machine type with the same bits. Its `Sum` and `Total` have those of `Sum` and `Product`.
    type Raw: Reductions + Window;
}

macro_rules! formats {
    ($($format:ty: $raw:ty, $sum:ty, $product:ty;)*) => {$(
        impl Sealed for $format {
            type Raw = $raw;
        }

        impl Reducible for $format {
            type Sum = $sum;
            type Product = $product;
        }
    )*};
}

formats! {
    f32: f32, f32, f32;
    Q15: i16, I49F15, I34F30;
    Px: i16, I59F5, I54F10;
    Q31: i32, I33F31, I66F62;
    I16F16: i32, I48F16, I96F32;
    i32: i32, i64, i128;
    u32: u32, u64, u128;
}

/// What a back end implements, for `i16` and `f32`, and `long` for the others.
pub trait Reductions: Raw {
    /// The sum of the first slice, or with `DOT` the sum of the products of both.
    fn total<const DOT: bool, const FAST: bool>(input: Input<'_, Self>) -> Self::Total;

    /// The least value, or with `MAX` the greatest, and an index at or shortly before its first
    /// occurrence. If no value beats [`Raw::worst`], it is that, and the index is 0.
    fn extreme<const MAX: bool>(input: Input<'_, Self>) -> (usize, Self);

    /// The least value and the greatest. If there is none, each is [`Raw::worst`].
    fn bounds(input: Input<'_, Self>) -> (Self, Self);
}

/// `i16`, `i32`, `u32` or `f32`.
pub trait Raw: Pod + PartialOrd {
    type Total: Pod;
    type Sum: Pod;
    const LOWEST: Self;
    const HIGHEST: Self;

    /// Where the search for a minimum starts, or with `MAX` for a maximum.
    #[inline(always)]
    fn worst<const MAX: bool>() -> Self {
        if MAX { Self::LOWEST } else { Self::HIGHEST }
    }

    /// A test for values that the back end takes as equal to this one, which is not NaN.
    #[inline(always)]
    fn matcher(self) -> impl Fn(Self) -> bool {
        move |value| value == self
    }

    /// The same value, but never `-0.0`.
    #[inline(always)]
    fn without_negative_zero(self) -> Self {
        self
    }

    /// A total that is not of products.
    #[inline(always)]
    fn sum_of(total: Self::Total) -> Self::Sum {
        bytemuck::cast(total)
    }
}

impl Raw for i16 {
    type Total = i64;
    type Sum = i64;
    const LOWEST: Self = Self::MIN;
    const HIGHEST: Self = Self::MAX;
}

// These work on the bits, since a core without an FPU calls a routine for each comparison.
impl Raw for f32 {
    type Total = Self;
    type Sum = Self;
    const LOWEST: Self = Self::NEG_INFINITY;
    const HIGHEST: Self = Self::INFINITY;

    #[inline(always)]
    fn matcher(self) -> impl Fn(Self) -> bool {
        // A zero may have either sign, and on Helium it may stand for any subnormal.
        const CLEAR_IN_ZERO: u32 = cfg_select! {
            backend = "helium" => 0x7f80_0000,
            _ => 0x7fff_ffff,
        };
        let (relevant, wanted) = match self.to_bits() & CLEAR_IN_ZERO {
            0 => (CLEAR_IN_ZERO, 0),
            _ => (u32::MAX, self.to_bits()),
        };
        move |value| value.to_bits() & relevant == wanted
    }

    #[inline(always)]
    fn without_negative_zero(self) -> Self {
        if self.to_bits() << 1 == 0 { 0.0 } else { self }
    }
}

/// The end of a strict sum. Rotating the four partial sums does not change it.
#[cfg(not(backend = "helium"))]
#[inline(always)]
pub fn add_partial_sums([s0, s1, s2, s3]: [f32; 4]) -> f32 {
    (s0 + s2) + (s1 + s3)
}
