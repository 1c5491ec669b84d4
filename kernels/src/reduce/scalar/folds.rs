//! What each reduction keeps, and what it does with one element.

use super::walk::{Fold, seldom};
use crate::reduce::format::Raw;

/// A fixed-point sum, of values or with `DOT` of products.
#[derive(Clone, Copy, Default)]
pub struct Exact<const DOT: bool> {
    pub total: i64,
    /// The values that are not yet in `total`.
    recent: i32,
}

impl<const DOT: bool> Fold<i16> for Exact<DOT> {
    #[inline(always)]
    fn step(&mut self, _: usize, a: i16, b: i16, _: usize) {
        if DOT {
            let product = i32::from(a) * i32::from(b);
            self.total = self.total.wrapping_add(product.into());
        } else {
            self.recent += i32::from(a);
        }
    }

    #[inline(always)]
    fn settle(&mut self) {
        if !DOT {
            self.total = self.total.wrapping_add(self.recent.into());
            self.recent = 0;
        }
    }
}

/// The four partial sums of `f32`, of values or with `DOT` of products.
#[derive(Clone, Copy)]
pub struct Rounded<const DOT: bool>(pub [f32; 4]);

impl<const DOT: bool> Fold<f32> for Rounded<DOT> {
    const HAS_LANES: bool = true;

    #[inline(always)]
    fn step(&mut self, lane: usize, a: f32, b: f32, _: usize) {
        let (sum, term) = (&mut self.0[lane % 4], if DOT { a * b } else { a });
        cfg_select! {
            backend = "m0" => { *sum = crate::soft::add(*sum, term); }
            _ => { *sum += term; }
        }
    }

    #[inline(always)]
    fn rotate(&mut self) {
        let [s0, s1, s2, s3] = self.0;
        self.0 = [s1, s2, s3, s0];
    }
}

/// The least value so far, or with `MAX` the greatest.
#[derive(Clone, Copy)]
pub struct Extreme<T: Keyed, const MAX: bool> {
    pub best: T::Key,
    /// At or shortly before its first occurrence. An index would cost the loops a register.
    pub address: usize,
}

impl<T: Keyed, const MAX: bool> Fold<T> for Extreme<T, MAX> {
    #[inline(always)]
    fn step(&mut self, _: usize, a: T, _: T, address: usize) {
        if improve::<T, MAX>(&mut self.best, a.key()) {
            self.address = address;
        }
    }
}

/// The least and the greatest value so far.
#[derive(Clone, Copy)]
pub struct Bounds<T: Keyed> {
    pub low: T::Key,
    pub high: T::Key,
}

impl<T: Keyed> Fold<T> for Bounds<T> {
    #[inline(always)]
    fn step(&mut self, _: usize, a: T, _: T, _: usize) {
        improve::<T, false>(&mut self.low, a.key());
        improve::<T, true>(&mut self.high, a.key());
    }
}

/// Replaces `best` if `key` is less, or with `MAX` greater, and says whether it did.
#[inline(always)]
fn improve<T: Keyed, const MAX: bool>(best: &mut T::Key, key: T::Key) -> bool {
    if if MAX { key > *best } else { key < *best } {
        seldom();
        if T::is_number(key) {
            *best = key;
            return true;
        }
    }
    false
}

/// A number, in the form that is cheapest to compare.
pub trait Keyed: Raw {
    type Key: Copy + PartialOrd;

    fn key(self) -> Self::Key;

    fn from_key(key: Self::Key) -> Self;

    /// Whether a key that has passed a comparison stands for a number, and not for NaN.
    #[inline(always)]
    fn is_number(_: Self::Key) -> bool {
        true
    }
}

impl Keyed for i16 {
    type Key = i32;

    #[inline(always)]
    fn key(self) -> i32 {
        self.into()
    }

    #[inline(always)]
    fn from_key(key: i32) -> Self {
        key as Self
    }
}

#[cfg(not(target_abi = "eabi"))]
impl Keyed for f32 {
    type Key = Self;

    #[inline(always)]
    fn key(self) -> Self {
        self
    }

    #[inline(always)]
    fn from_key(key: Self) -> Self {
        key
    }
}

/// Without an FPU, the key is the sign and magnitude in two's complement. Both zeros become 0.
#[cfg(target_abi = "eabi")]
impl Keyed for f32 {
    type Key = i32;

    #[inline(always)]
    fn key(self) -> i32 {
        let bits = self.to_bits().cast_signed();
        if bits < 0 { i32::MIN - bits } else { bits }
    }

    #[inline(always)]
    fn from_key(key: i32) -> Self {
        // The conversion is its own inverse.
        let bits = Self::from_bits(key.cast_unsigned()).key();
        Self::from_bits(bits.cast_unsigned())
    }

    #[inline(always)]
    fn is_number(key: i32) -> bool {
        key.unsigned_abs() <= Self::INFINITY.to_bits()
    }
}
