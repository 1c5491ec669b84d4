//! The number formats, and the sets of them that kernels take.

use core::fmt::Debug;

use bytemuck::Pod;
use fixed::types::{I1F7, I1F15, I1F31, I2F14, I2F30, I2F62, I4F12, I8F24, I11F5};
pub use fixed::types::{I16F16, I34F30};

/// A 16-bit fixed-point number from -1 to just under 1, in steps of 2⁻¹⁵.
///
/// ```
/// assert_eq!(ecs_kernels::Q15::lit("0.25").to_bits(), 0x2000);
/// ```
pub type Q15 = I1F15;

/// An 8-bit fixed-point number from -1 to just under 1, in steps of 2⁻⁷.
pub type Q7 = I1F7;

/// A 16-bit fixed-point number of pixels, from -1024 to just under 1024, in steps of 1/32.
pub type Px = I11F5;

/// A 16-bit gain or matrix entry from -8 to just under 8, in steps of 2⁻¹².
pub type Q12 = I4F12;

/// A 16-bit filter coefficient from -2 to just under 2, in steps of 2⁻¹⁴.
pub type Q14 = I2F14;

/// A 32-bit fixed-point number from -1 to just under 1, in steps of 2⁻³¹.
pub type Q31 = I1F31;

/// A 32-bit gain or matrix entry from -128 to just under 128, in steps of 2⁻²⁴.
pub type Q24 = I8F24;

/// The 64-bit state of a filter, from -2 to just under 2, in steps of 2⁻⁶².
pub type Q62 = I2F62;

/// A 32-bit coefficient or state of a filter, from -2 to just under 2, in steps of 2⁻³⁰.
pub type Q30 = I2F30;

/// A number for element-wise maths: `f32`, [`Q15`], [`Px`], [`Q7`], [`I16F16`], [`Q31`], `i32`, `u32`, or `u8` as a
/// level of which 255 stands for 1. No other type can implement this.
///
/// ```
/// use ecs_kernels::{Element, Error, Px, Q15, integrate};
///
/// fn step<T: Element>(places: &mut [T], speeds: &[T], dt: T::Ratio) -> Result<(), Error> {
///     integrate(places, speeds, dt, None)
/// }
///
/// let mut places = [Px::lit("100")];
/// step(&mut places, &[Px::lit("30")], Q15::lit("0.25"))?;
/// assert_eq!(places, [Px::lit("107.5")]);
/// # Ok::<(), Error>(())
/// ```
pub trait Element: Default + PartialOrd + Debug + Send + Sync + Format {
    /// A factor or a time step for this number: [`Q15`] for [`Px`], [`Q31`] for 32 bits of fixed point
    /// or of an integer, and otherwise its own type.
    type Ratio: Element;
    /// A factor that may exceed 1: `f32`, [`Q24`] for 32 bits, and otherwise [`Q12`].
    type Gain: Default + PartialOrd + Debug + Send + Sync + Format;
}

/// A number for motion and geometry: `f32`, [`I16F16`], [`Q31`], [`Q15`] or [`Px`].
pub trait Coordinate: Element {}

/// A number for filters and controllers: `f32`, [`Q15`], [`Q31`], `i32` or `u32`.
pub trait Reading: Element {
    /// A filter's coefficient: `f32`, [`Q14`] for [`Q15`], and otherwise [`Q30`].
    type Coefficient: Default + PartialOrd + Debug + Send + Sync + Format;
    /// A state with more precision than a reading: `f32`, [`Q30`] for [`Q15`], [`Q62`] for [`Q31`], and
    /// [`I34F30`] for an integer.
    type Fine: Default + PartialOrd + Debug + Send + Sync + Format;
}

/// A number for angles, and for signals that are fractions: `f32`, [`Q15`] or [`Q31`].
pub trait Sample: Coordinate<Ratio = Self> + Reading {
    /// The state of a mean of squares: `f32` or [`Q62`].
    type Square: Default + PartialOrd + Debug + Send + Sync + Format;
}

/// A level of one colour: `f32` from 0 to 1, or `u8` from 0 to 255.
pub trait Channel: Element<Ratio = Self> {}

/// A number, an array of them, or a struct whose fields all have one format.
///
/// An element-wise kernel takes slices of these, and works on every field. A mask then has one bit
/// for each whole struct.
///
/// ```
/// # use bytemuck_derive::{Pod, Zeroable};
/// use ecs_kernels::{Homogeneous, integrate};
///
/// // `Pod` and `Zeroable` are from `bytemuck`, with its feature `derive`.
/// #[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
/// #[repr(C)]
/// struct Position { x: f32, y: f32 }
///
/// impl Homogeneous for Position {
///     type Field = f32;
/// }
///
/// let mut positions = [Position { x: 0.0, y: 0.0 }; 2];
/// integrate(&mut positions, &[[2.0, 4.0]; 2], 0.5, Some(&[0b10]))?;
/// assert_eq!(positions, [Position { x: 0.0, y: 0.0 }, Position { x: 1.0, y: 2.0 }]);
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
///
/// The build fails if a struct is not a whole number of aligned fields, or if two slices of one
/// call differ in their number of fields.
///
/// ```compile_fail,E0080
/// ecs_kernels::add(&mut [[0.0_f32; 2]], &[[0.0_f32; 3]], None).unwrap();
/// ```
#[diagnostic::on_unimplemented(
    message = "a kernel cannot take a column of `{Self}`",
    note = "store the component with `#[component(by_field)]` and pass a field, or implement `Homogeneous` for it"
)]
pub trait Homogeneous: Pod {
    /// The format of every field.
    type Field: Element;
}

// With one impl for all, an integer literal takes the type of the other columns.
#[diagnostic::do_not_recommend]
impl<T: Element> Homogeneous for T {
    type Field = Self;
}

impl<T: Homogeneous, const N: usize> Homogeneous for [T; N] {
    type Field = T::Field;
}

/// Tells the formats apart, and seals the traits above. It declares no methods, since those would
/// compete with a user's own wherever `T: Element`.
pub trait Format: Pod {
    /// The format's place in the list that `#[kernel]` has.
    const FORMAT_INDEX: usize;
}

macro_rules! formats {
    ($($index:literal: $format:ty),*) => {$(
        impl Format for $format {
            const FORMAT_INDEX: usize = $index;
        }
    )*};
}

formats!(0: f32, 1: Q15, 2: Px, 3: Q7, 4: u8, 5: Q12, 6: Q14, 7: Q30, 8: i16, 9: u16, 10: i32);
formats!(11: I16F16, 12: Q31, 13: u32, 14: Q24, 15: Q62, 16: I34F30);

macro_rules! elements {
    ($($element:ty: $ratio:ty, $gain:ty);*) => {$(
        impl Element for $element {
            type Ratio = $ratio;
            type Gain = $gain;
        }
    )*};
}

elements!(f32: f32, f32; Q15: Q15, Q12; Px: Q15, Q12; Q7: Q7, Q12; u8: u8, Q12);
elements!(I16F16: Q31, Q24; Q31: Q31, Q24; i32: Q31, Q24; u32: Q31, Q24);

impl Coordinate for f32 {}
impl Coordinate for Q15 {}
impl Coordinate for Px {}
impl Coordinate for I16F16 {}
impl Coordinate for Q31 {}

macro_rules! readings {
    ($($reading:ty: $coefficient:ty, $fine:ty);*) => {$(
        impl Reading for $reading {
            type Coefficient = $coefficient;
            type Fine = $fine;
        }
    )*};
}

readings!(f32: f32, f32; Q15: Q14, Q30; Q31: Q30, Q62; i32: Q30, I34F30; u32: Q30, I34F30);

impl Sample for f32 {
    type Square = Self;
}

impl Sample for Q15 {
    type Square = Q62;
}

impl Sample for Q31 {
    type Square = Q62;
}

impl Channel for f32 {}
impl Channel for u8 {}
