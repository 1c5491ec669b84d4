//! The number formats, described as data so that the harness need not be generic.
//!
//! A case gives its inputs as `f32`, once for all formats. In [`Px`], its 1 stands for 512 pixels.

use bytemuck::Pod;
use ecs_kernels::{Coordinate, Element, Px, Q7, Q12, Q14, Q15, Q30, Q31, Q62, Reading, Sample};

use crate::plain::{Arithmetic, Filters, Geometry};

/// What the bits of a number are.
#[derive(Clone, Copy)]
pub enum Storage {
    F32,
    I32,
    I16,
    U16,
    I8,
    U8,
}

/// A number format.
#[derive(Clone, Copy)]
pub struct Format {
    pub name: &'static str,
    pub storage: Storage,
    pub fraction_bits: u32,
    /// The raw value that a case means by 1.
    pub unit: f32,
}

impl Format {
    pub const fn is_float(&self) -> bool {
        matches!(self.storage, Storage::F32)
    }

    pub const fn bytes(&self) -> usize {
        match self.storage {
            Storage::F32 | Storage::I32 => 4,
            Storage::I16 | Storage::U16 => 2,
            Storage::I8 | Storage::U8 => 1,
        }
    }

    /// The value that has this `share` of a full column below it.
    pub const fn quantile(&self, share: f32) -> f32 {
        match self.storage {
            Storage::U16 | Storage::U8 => share,
            _ => 2.0 * share - 1.0,
        }
    }

    /// The bits of `value`, saturated, and extended to 32.
    #[inline(never)]
    pub fn encode(&self, value: f32) -> i32 {
        let raw = value * self.unit;
        match self.storage {
            Storage::F32 => raw.to_bits().cast_signed(),
            Storage::I32 => raw as i32,
            Storage::I16 => (raw as i16).into(),
            Storage::U16 => (raw as u16).into(),
            Storage::I8 => (raw as i8).into(),
            Storage::U8 => (raw as u8).into(),
        }
    }

    /// The bits of the number that `bytes` starts with, extended to 32.
    pub fn read(&self, bytes: &[u8]) -> i32 {
        match self.storage {
            Storage::F32 | Storage::I32 => {
                i32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]])
            }
            Storage::I16 => i16::from_le_bytes([bytes[0], bytes[1]]).into(),
            Storage::U16 => u16::from_le_bytes([bytes[0], bytes[1]]).into(),
            Storage::I8 => bytes[0].cast_signed().into(),
            Storage::U8 => bytes[0].into(),
        }
    }
}

/// The type of a column's element or of a uniform: a number, or an array of them.
pub trait Number: Pod {
    /// The same bits, as the plain loop sees them.
    type Raw: Pod;
    /// The same shape in `f32`, as a case gives a uniform.
    type Given: Pod;
    const FORMAT: Format;
}

macro_rules! numbers {
    ($($number:ty: $name:literal, $raw:ty, $storage:ident, $bits:literal, $unit:expr;)*) => {$(
        impl Number for $number {
            type Raw = $raw;
            type Given = f32;
            const FORMAT: Format = Format {
                name: $name,
                storage: Storage::$storage,
                fraction_bits: $bits,
                unit: $unit as f32,
            };
        }
    )*};
}

numbers! {
    f32: "f32", f32, F32, 0, 1;
    // Each half is made up and compared as a `Q30`.
    Q62: "q62", i64, I32, 62, 1 << 30;
    Q31: "q31", i32, I32, 31, 1_u32 << 31;
    Q30: "q30", i32, I32, 30, 1 << 30;
    Q15: "q15", i16, I16, 15, 1 << 15;
    Q14: "q14", i16, I16, 14, 1 << 14;
    Q12: "q12", i16, I16, 12, 1 << 12;
    Px: "px", i16, I16, 5, 512 << 5;
    i16: "i16", i16, I16, 0, 1 << 15;
    u16: "u16", u16, U16, 0, u16::MAX;
    Q7: "q7", i8, I8, 7, 1 << 7;
    u8: "u8", u8, U8, 0, u8::MAX;
}

impl<T: Number, const N: usize> Number for [T; N] {
    type Raw = [T::Raw; N];
    type Given = [T::Given; N];
    const FORMAT: Format = T::FORMAT;
}

/// A uniform, from an `f32` for each of its numbers.
pub fn uniform<T: Number>(values: T::Given) -> T {
    let mut uniform = T::zeroed();
    let values = bytemuck::cast_slice(bytemuck::bytes_of(&values));
    encode_all(&T::FORMAT, values, bytemuck::bytes_of_mut(&mut uniform));
    uniform
}

#[inline(never)]
fn encode_all(format: &Format, values: &[f32], bytes: &mut [u8]) {
    assert!(values.len() * format.bytes() == bytes.len());
    for (value, bytes) in values.iter().zip(bytes.chunks_mut(format.bytes())) {
        bytes.copy_from_slice(&format.encode(*value).to_le_bytes()[..bytes.len()]);
    }
}

type Raw<T> = <T as Number>::Raw;

/// A number with the same raw type as `T`.
pub trait Alike<T: Number>: Number<Raw = T::Raw, Given = f32> {}

impl<T: Number, U: Number<Raw = T::Raw, Given = f32>> Alike<T> for U {}

/// An [`Element`] that has plain arithmetic.
pub trait PlainElement: Number<Raw: Arithmetic, Given = f32> + Element<Ratio: Alike<Self>> {}

impl PlainElement for f32 {}
impl PlainElement for Q15 {}
impl PlainElement for Px {}
impl PlainElement for Q7 {}
impl PlainElement for u8 {}

/// A [`Coordinate`] that has plain geometry.
pub trait PlainCoordinate:
    PlainElement + Number<Raw: Geometry> + Coordinate<Gain: Alike<Self>>
{
}

impl PlainCoordinate for f32 {}
impl PlainCoordinate for Q15 {}
impl PlainCoordinate for Px {}

/// A [`Sample`] that has plain filters.
pub trait PlainSample:
    Number<Raw: Filters<Raw<<Self as Reading>::Fine>, Raw<<Self as Sample>::Square>>, Given = f32>
    + Sample<Gain: Alike<Self>, Coefficient: Alike<Self>, Fine: Number, Square: Number>
{
}

impl PlainSample for f32 {}
impl PlainSample for Q15 {}
