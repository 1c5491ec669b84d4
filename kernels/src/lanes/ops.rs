//! The operations that a kernel's maths is made of.

use bytemuck::Pod;

use super::low_bits;

/// Up to 32 elements side by side, laid out as in a slice.
///
/// Each operation gives in each lane what `scalar` gives for one element. A comparison yields
/// lane `i` in bit `i`, and zeros above the last lane.
pub trait Lanes: Pod {
    /// What one lane holds.
    type Element: Pod;

    /// How many lanes there are.
    const COUNT: usize = size_of::<Self>() / size_of::<Self::Element>();

    /// `element` in every lane.
    fn splat(element: Self::Element) -> Self;

    /// `self + other`, which saturates in q15.
    fn add(self, other: Self) -> Self;

    /// `self + a * b`. In q15 it is rounded and saturated once. In `f32` it may fuse if `FAST`.
    fn add_product<const FAST: bool>(self, a: Self, b: Self) -> Self;

    /// `bound` where `bound > self`, and `self` elsewhere.
    fn at_least(self, bound: Self) -> Self;

    /// `bound` where `self > bound`, and `self` elsewhere.
    fn at_most(self, bound: Self) -> Self;

    /// Where `self > other`.
    fn greater(self, other: Self) -> u32;

    /// Where `self >= other`.
    fn greater_or_equal(self, other: Self) -> u32;

    /// Where `self == other`.
    fn equal(self, other: Self) -> u32;

    /// Where `self != other`.
    #[inline(always)]
    fn not_equal(self, other: Self) -> u32 {
        self.equal(other) ^ low_bits(Self::COUNT)
    }
}

/// The operations that exist only for `f32`.
pub trait FloatLanes: Lanes<Element = f32> {
    /// `self * other`.
    fn mul(self, other: Self) -> Self;

    /// `self - a * b`, which may fuse if `FAST`.
    fn sub_product<const FAST: bool>(self, a: Self, b: Self) -> Self;

    /// `1 / sqrt(self)`, rounded twice.
    fn inverse_sqrt(self) -> Self;
}
