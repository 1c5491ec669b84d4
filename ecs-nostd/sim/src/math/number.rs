//! What lets one piece of code work in `f32` and in fixed point.

use core::fmt::Debug;
use core::ops::{Add, Div, Mul, Neg, Sub};

use ecs_kernels::{Coordinate, I16F16, Px, Q15};

use super::{Fix, wide};

/// What a snapshot can hold, if that feature is on.
#[cfg(feature = "snapshot")]
pub trait Saved: ecs_nostd::snapshot::Value {}
#[cfg(feature = "snapshot")]
impl<T: ecs_nostd::snapshot::Value> Saved for T {}
#[cfg(not(feature = "snapshot"))]
pub trait Saved {}
#[cfg(not(feature = "snapshot"))]
impl<T> Saved for T {}

/// What a component may hold, whichever features are on.
pub trait Data: Copy + Debug + PartialEq + Send + Sync + Saved + 'static {}

impl<T: Copy + Debug + PartialEq + Send + Sync + Saved + 'static> Data for T {}

pub trait Sealed {}

impl Sealed for f32 {}
impl Sealed for Fix {}
impl Sealed for Px {}
impl Sealed for I16F16 {}

/// A number to compute with: `f32` or [`Fix`]. It is sealed.
pub trait Real:
    Sealed
    + Data
    + Default
    + PartialOrd
    + From<Fix>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
{
    /// A sum of two products. In fixed point it is exact, so squared lengths compare at any size.
    type Product: Copy + Debug + Default + PartialOrd;

    /// 0.
    const ZERO: Self;
    /// 1.
    const ONE: Self;
    /// The greatest finite value.
    const MAX: Self;
    /// Whether a product takes so long that it is worth some tests to avoid one.
    #[doc(hidden)]
    const HAS_SLOW_PRODUCTS: bool = false;

    /// `count / whole`, or zero if both are.
    fn ratio(count: u32, whole: u32) -> Self;
    /// The [`Fix`] next to it, towards zero. It saturates, and NaN becomes zero.
    fn to_fix(self) -> Fix;
    /// The whole number at or below it, likewise.
    fn floor(self) -> i32;
    /// The same, but from zero to `most`, which is quicker.
    #[doc(hidden)]
    fn floor_within(self, most: u16) -> u32;
    /// `self * times / over`, with no loss in between.
    fn scale(self, times: Self, over: Self) -> Self;
    /// What this rate adds up to in so many 256ths of a second. Fixed point rounds up with the
    /// chance that makes it exact on average, if `dither` is spread evenly over its range.
    #[doc(hidden)]
    fn during(self, time: Self, dither: u32) -> Self;
    /// `a[0] * b[0] + a[1] * b[1]`.
    fn product(a: [Self; 2], b: [Self; 2]) -> Self::Product;
    /// `self * part / whole`, for a part from zero to the whole.
    #[doc(hidden)]
    fn share(self, part: Self::Product, whole: Self::Product) -> Self;
    /// A product divided by a number, with no loss in between.
    #[doc(hidden)]
    fn product_over(product: Self::Product, over: Self) -> Self;
    /// A product as a plain number.
    fn from_product(product: Self::Product) -> Self;
    /// The square root of a product that is not negative.
    fn root(square: Self::Product) -> Self;
    /// The sine and the cosine of an angle in whole turns.
    fn sin_cos(turns: Self) -> [Self; 2];

    /// Its square.
    #[inline]
    fn squared(self) -> Self::Product {
        Self::product([self, Self::ZERO], [self, Self::ZERO])
    }

    /// Its size.
    #[inline]
    fn abs(self) -> Self {
        if self < Self::ZERO { -self } else { self }
    }

    /// `limit` if that is less.
    #[inline]
    fn at_most(self, limit: Self) -> Self {
        if limit < self { limit } else { self }
    }

    /// `limit` if that is greater.
    #[inline]
    fn at_least(self, limit: Self) -> Self {
        if limit > self { limit } else { self }
    }
}

impl Real for f32 {
    type Product = Self;

    const ZERO: Self = 0.0;
    const ONE: Self = 1.0;
    const MAX: Self = Self::MAX;

    #[inline]
    fn ratio(count: u32, whole: u32) -> Self {
        if count == 0 {
            0.0
        } else {
            count as Self / whole as Self
        }
    }

    #[inline]
    fn to_fix(self) -> Fix {
        Fix::from_bits((self * Fix::ONE.to_bits() as Self) as i32)
    }

    #[inline]
    fn floor(self) -> i32 {
        let towards_zero = self as i32;
        towards_zero.saturating_sub(i32::from(self < towards_zero as Self))
    }

    #[inline]
    fn floor_within(self, most: u16) -> u32 {
        (self as i32).max(0).min(most.into()).cast_unsigned()
    }

    #[inline]
    fn scale(self, times: Self, over: Self) -> Self {
        self * (times / over)
    }

    #[inline]
    fn during(self, time: Self, _: u32) -> Self {
        self * (time * (1.0 / 256.0))
    }

    #[inline]
    fn product(a: [Self; 2], b: [Self; 2]) -> Self {
        a[0] * b[0] + a[1] * b[1]
    }

    #[inline]
    fn share(self, part: Self, whole: Self) -> Self {
        self.scale(part, whole)
    }

    #[inline]
    fn product_over(product: Self, over: Self) -> Self {
        product / over
    }

    #[inline]
    fn from_product(product: Self) -> Self {
        product
    }

    #[inline]
    fn root(square: Self) -> Self {
        ecs_kernels::sqrt(square)
    }

    fn sin_cos(turns: Self) -> [Self; 2] {
        sin_cos(turns * core::f32::consts::TAU)
    }

    #[inline]
    fn squared(self) -> Self {
        self * self
    }

    #[inline]
    fn abs(self) -> Self {
        Self::abs(self)
    }
}

fn sin_cos<T: ecs_kernels::Sample>(angle: T) -> [T; 2] {
    let (mut sine, mut cosine) = ([T::default()], [T::default()]);
    // It refuses only slices of different lengths.
    _ = ecs_kernels::sin_cos(&mut sine, &mut cosine, &[angle], None);
    [sine[0], cosine[0]]
}

impl Real for Fix {
    type Product = i64;

    const ZERO: Self = Self::ZERO;
    const ONE: Self = Self::ONE;
    const MAX: Self = Self::MAX;
    const HAS_SLOW_PRODUCTS: bool = wide::IS_NARROW;

    #[inline]
    fn ratio(count: u32, whole: u32) -> Self {
        Self::quotient(i64::from(count) << Self::FRACTION_BITS, whole.into())
    }

    #[inline]
    fn to_fix(self) -> Fix {
        self
    }

    #[inline]
    fn floor(self) -> i32 {
        self.to_bits() >> Self::FRACTION_BITS
    }

    #[inline]
    fn floor_within(self, most: u16) -> u32 {
        self.floor().max(0).min(most.into()).cast_unsigned()
    }

    #[inline]
    fn scale(self, times: Self, over: Self) -> Self {
        Self::quotient(
            wide::product(self.to_bits(), times.to_bits()),
            over.to_bits().into(),
        )
    }

    #[inline]
    fn during(self, time: Self, dither: u32) -> Self {
        const SHIFT: u32 = Fix::FRACTION_BITS + 8;
        let product = wide::product(self.to_bits(), time.to_bits());
        Self::saturated((product + i64::from(dither >> (u32::BITS - SHIFT))) >> SHIFT)
    }

    #[inline]
    fn product(a: [Self; 2], b: [Self; 2]) -> i64 {
        let times = |a: Self, b: Self| wide::product(a.to_bits(), b.to_bits());
        times(a[0], b[0]).saturating_add(times(a[1], b[1]))
    }

    #[inline]
    fn share(self, mut part: i64, mut whole: i64) -> Self {
        while whole > i64::from(i32::MAX) {
            (part, whole) = (part >> 8, whole >> 8);
        }
        self.scale(Self::saturated(part), Self::saturated(whole))
    }

    #[inline]
    fn product_over(product: i64, over: Self) -> Self {
        Self::quotient(product, over.to_bits().into())
    }

    #[inline]
    fn from_product(product: i64) -> Self {
        Self::from_product(product)
    }

    #[inline]
    fn root(square: i64) -> Self {
        Self::root(square)
    }

    fn sin_cos(turns: Self) -> [Self; 2] {
        let half_turns = Q15::from_bits((turns.to_bits() << 4) as i16);
        sin_cos(half_turns).map(|value| Self::from_bits((i32::from(value.to_bits()) + 4) >> 3))
    }
}

/// A number to store, and to run kernels on: `f32`, [`I16F16`] or [`Px`]. It is sealed.
pub trait Number: Sealed + Data + Coordinate {
    /// What it is computed in.
    type Real: Real;

    /// 0.
    const ZERO: Self;
    /// The greatest finite value.
    const MAX: Self;
    /// Its step if that is coarser than those of [`Real`](Self::Real), and otherwise zero.
    #[doc(hidden)]
    const COARSENESS: Fix = Fix::ZERO;

    /// Its value to compute with. That of an [`I16F16`] is rounded to the nearest [`Fix`].
    fn real(self) -> Self::Real;
    /// The nearest to `value`. It saturates.
    fn from_real(value: Self::Real) -> Self;
    /// The saturated sum. What is finer than its steps is rounded as by [`Real::during`].
    #[doc(hidden)]
    fn plus(self, change: Self::Real, dither: u32) -> Self;

    /// The nearest to `value`. It saturates.
    #[inline]
    fn from_fix(value: Fix) -> Self {
        Self::from_real(value.into())
    }
}

impl Number for f32 {
    type Real = Self;

    const ZERO: Self = 0.0;
    const MAX: Self = Self::MAX;

    #[inline]
    fn real(self) -> Self {
        self
    }

    #[inline]
    fn from_real(value: Self) -> Self {
        value
    }

    #[inline]
    fn plus(self, change: Self, _: u32) -> Self {
        self + change
    }
}

/// The bits that an `I16F16` has below those of a `Fix`.
const FINER_BITS: u32 = I16F16::FRAC_NBITS - Fix::FRACTION_BITS;

impl Number for I16F16 {
    type Real = Fix;

    const ZERO: Self = Self::ZERO;
    const MAX: Self = Self::MAX;

    #[inline]
    fn real(self) -> Fix {
        Fix::from_bits(((self.to_bits() >> (FINER_BITS - 1)) + 1) >> 1)
    }

    #[inline]
    fn from_real(value: Fix) -> Self {
        Self::from_bits(value.to_bits().saturating_mul(1 << FINER_BITS))
    }

    #[inline]
    fn plus(self, change: Fix, _: u32) -> Self {
        self.saturating_add(Self::from_real(change))
    }
}

/// The bits that a `Fix` has below those of a `Px`.
const EXTRA_BITS: u32 = Fix::FRACTION_BITS - Px::FRAC_NBITS;

impl Number for Px {
    type Real = Fix;

    const ZERO: Self = Self::ZERO;
    const MAX: Self = Self::MAX;
    const COARSENESS: Fix = Fix::from_bits(1 << EXTRA_BITS);

    #[inline]
    fn real(self) -> Fix {
        Fix::from_bits(i32::from(self.to_bits()) << EXTRA_BITS)
    }

    #[inline]
    fn from_real(value: Fix) -> Self {
        let bits = ((value.to_bits() >> (EXTRA_BITS - 1)) + 1) >> 1;
        Self::from_bits(bits.clamp(i16::MIN.into(), i16::MAX.into()) as i16)
    }

    #[inline]
    fn plus(self, change: Fix, dither: u32) -> Self {
        let dither = Fix::from_bits((dither >> (u32::BITS - EXTRA_BITS)) as i32);
        let bits = i32::from(self.to_bits()) + ((change + dither).to_bits() >> EXTRA_BITS);
        Self::from_bits(bits.clamp(i16::MIN.into(), i16::MAX.into()) as i16)
    }
}
