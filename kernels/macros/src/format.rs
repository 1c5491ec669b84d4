//! Number formats, and the bits that hold them.

use std::ops::RangeInclusive;

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

/// The values that an integer can have.
pub type Range = RangeInclusive<i128>;

/// How a value is held.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Bool,
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    I128,
    F32,
}

impl Kind {
    /// A truth value takes the width of whatever it chooses between, so it has none of its own.
    pub fn bits(self) -> u32 {
        match self {
            Self::Bool => 0,
            Self::I8 | Self::U8 => 8,
            Self::I16 | Self::U16 => 16,
            Self::I32 | Self::U32 | Self::F32 => 32,
            Self::I64 => 64,
            Self::I128 => 128,
        }
    }

    pub fn signed(bits: u32) -> Self {
        match bits {
            8 => Self::I8,
            16 => Self::I16,
            32 => Self::I32,
            64 => Self::I64,
            _ => Self::I128,
        }
    }

    /// The narrowest of the signed kinds from this one on that holds `range`.
    pub fn widened_for(self, range: &Range) -> Option<Self> {
        let kinds = [Self::I8, Self::I16, Self::I32, Self::I64, Self::I128].into_iter();
        let mut wide_enough = kinds.filter(|kind| kind.bits() >= self.bits());
        wide_enough.find(|kind| kind.holds(range))
    }

    pub fn is_integer(self) -> bool {
        !matches!(self, Self::Bool | Self::F32)
    }

    pub fn is_unsigned(self) -> bool {
        matches!(self, Self::U8 | Self::U16 | Self::U32)
    }

    /// For a float, the range of its bits as an `i32`.
    pub fn range(self) -> Range {
        match self {
            Self::Bool => 0..=1,
            Self::U8 | Self::U16 | Self::U32 => 0..=(1 << self.bits()) - 1,
            // Ranges saturate in 128 bits, so one that has done so is held by no kind.
            Self::I128 => -(1 << 125)..=1 << 125,
            _ => -(1 << (self.bits() - 1))..=(1 << (self.bits() - 1)) - 1,
        }
    }

    pub fn holds(self, range: &Range) -> bool {
        self.range().contains(range.start()) && self.range().contains(range.end())
    }

    /// The name of the Rust type.
    pub fn name(self) -> Ident {
        format_ident!("{}", format!("{self:?}").to_lowercase())
    }

    pub fn primitive(self) -> TokenStream {
        let name = self.name();
        quote!(::core::primitive::#name)
    }
}

/// What the bits of a number mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    Float,
    /// So many bits follow the binary point.
    Fixed(u32),
    /// 255 stands for 1.
    Level,
    Integer,
    /// A `bool` in memory.
    Truth,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    pub name: &'static str,
    pub kind: Kind,
    pub meaning: Meaning,
}

const fn format(name: &'static str, kind: Kind, meaning: Meaning) -> Format {
    Format {
        name,
        kind,
        meaning,
    }
}

pub const F32: Format = format("f32", Kind::F32, Meaning::Float);
pub const Q15: Format = format("Q15", Kind::I16, Meaning::Fixed(15));
pub const PX: Format = format("Px", Kind::I16, Meaning::Fixed(5));
pub const Q7: Format = format("Q7", Kind::I8, Meaning::Fixed(7));
pub const U8: Format = format("u8", Kind::U8, Meaning::Level);
pub const Q12: Format = format("Q12", Kind::I16, Meaning::Fixed(12));
pub const Q14: Format = format("Q14", Kind::I16, Meaning::Fixed(14));
pub const Q30: Format = format("Q30", Kind::I32, Meaning::Fixed(30));
pub const I16: Format = format("i16", Kind::I16, Meaning::Integer);
pub const U16: Format = format("u16", Kind::U16, Meaning::Integer);
pub const I32: Format = format("i32", Kind::I32, Meaning::Integer);

pub const I16F16: Format = format("I16F16", Kind::I32, Meaning::Fixed(16));
pub const Q31: Format = format("Q31", Kind::I32, Meaning::Fixed(31));
pub const U32: Format = format("u32", Kind::U32, Meaning::Integer);
pub const Q24: Format = format("Q24", Kind::I32, Meaning::Fixed(24));
pub const Q62: Format = format("Q62", Kind::I64, Meaning::Fixed(62));
pub const I34F30: Format = format("I34F30", Kind::I64, Meaning::Fixed(30));
pub const I8: Format = format("i8", Kind::I8, Meaning::Integer);
pub const I64: Format = format("i64", Kind::I64, Meaning::Integer);
/// Only within a body. It is as wide as on Cortex-M, on every target.
pub const USIZE: Format = format("usize", Kind::U32, Meaning::Integer);
pub const BOOL: Format = format("bool", Kind::U8, Meaning::Truth);

/// In the order of the library's `FORMAT_INDEX`.
const ALL: [Format; 20] = [
    F32, Q15, PX, Q7, U8, Q12, Q14, Q30, I16, U16, I32, I16F16, Q31, U32, Q24, Q62, I34F30, I8,
    I64, BOOL,
];

impl Format {
    pub fn named(name: &str) -> Option<Self> {
        ALL.into_iter().find(|format| format.name == name)
    }

    /// The formats that implement this trait of the library's.
    pub fn within(bound: &str) -> Option<&'static [Self]> {
        match bound {
            "Element" => Some(&[F32, Q15, PX, Q7, U8, I16F16, Q31, I32, U32]),
            "Coordinate" => Some(&[F32, Q15, PX, I16F16, Q31]),
            "Reading" => Some(&[F32, Q15, Q31, I32, U32]),
            "Sample" => Some(&[F32, Q15, Q31]),
            "Channel" => Some(&[F32, U8]),
            _ => None,
        }
    }

    /// The associated type of this name.
    pub fn associated(self, name: &str) -> Option<Self> {
        let in_fixed_point = match (name, self) {
            ("Ratio", _) => self.ratio(),
            ("Gain", F32 | Q15 | PX | Q7 | U8) => Q12,
            ("Gain", _) => Q24,
            ("Coefficient", F32 | Q15) => Q14,
            ("Coefficient", Q31 | I32 | U32) => Q30,
            ("Fine", F32 | Q15) => Q30,
            ("Fine", Q31) | ("Square", F32 | Q15 | Q31) => Q62,
            ("Fine", I32 | U32) => I34F30,
            _ => return None,
        };
        Some(if self == F32 { F32 } else { in_fixed_point })
    }

    /// The format of a fraction of it.
    pub fn ratio(self) -> Self {
        match self.kind {
            Kind::F32 | Kind::U8 => self,
            Kind::I8 => Q7,
            Kind::I16 | Kind::U16 => Q15,
            _ => Q31,
        }
    }

    /// The bits after the point, for a format that has one.
    pub fn fraction_bits(self) -> Option<u32> {
        match self.meaning {
            Meaning::Fixed(bits) => Some(bits),
            Meaning::Integer => Some(0),
            _ => None,
        }
    }

    pub fn is_fixed(self) -> bool {
        matches!(self.meaning, Meaning::Fixed(_))
    }

    pub fn is_integer(self) -> bool {
        matches!(self.meaning, Meaning::Integer | Meaning::Level)
    }

    /// The integer of the same bits.
    pub fn of_bits(self) -> Self {
        match self.kind {
            Kind::I8 => I8,
            Kind::U8 => U8,
            Kind::I16 => I16,
            Kind::U16 => U16,
            Kind::U32 => U32,
            Kind::I64 => I64,
            _ => I32,
        }
    }

    pub fn index(self) -> usize {
        let index = ALL.iter().position(|&format| format == self);
        index.expect("a parameter's format is in the list")
    }

    /// A path that no name of the author's can shadow.
    pub fn path(self) -> TokenStream {
        let name = format_ident!("{}", self.name);
        match self.meaning {
            Meaning::Fixed(_) => quote!(::ecs_kernels::#name),
            _ => quote!(::core::primitive::#name),
        }
    }
}
