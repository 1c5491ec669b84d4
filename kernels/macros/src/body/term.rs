//! What an expression in a kernel's body stands for.

use std::rc::Rc;

use super::scope::Closure;
use crate::format::Format;
use crate::program::Value;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Number {
    pub format: Format,
    pub value: Value,
}

/// A fixed-point sum of products that has not been rounded.
#[derive(Clone, Debug, PartialEq)]
pub struct Exact {
    pub format: Format,
    /// How many more bits than `format` the products have after the point.
    pub extra_bits: u32,
    pub products: Vec<Signed<[Value; 2]>>,
    /// A term that is in `format` itself.
    pub base: Option<Signed<Value>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Signed<T> {
    pub is_negative: bool,
    pub term: T,
}

#[derive(Clone, PartialEq)]
pub enum Term {
    Number(Number),
    Exact(Exact),
    /// A number that has no format yet, and whether it was written without a point.
    Literal(f64, bool),
    /// `if` this, one such number, `else` another.
    Either(Value, Box<[Term; 2]>),
    Bool(Value),
    /// A truth that is known while compiling.
    Known(bool),
    Array(Vec<Term>),
    Closure(Rc<Closure>),
    Unit,
}

impl Term {
    pub fn format(&self) -> Option<Format> {
        match self {
            Self::Number(Number { format, .. }) | Self::Exact(Exact { format, .. }) => {
                Some(*format)
            }
            _ => None,
        }
    }

    /// For an error.
    pub fn describe(&self) -> String {
        match self {
            Self::Number(Number { format, .. }) | Self::Exact(Exact { format, .. }) => {
                format!("`{}`", format.name)
            }
            Self::Literal(..) | Self::Either(..) => "a literal".into(),
            Self::Bool(_) | Self::Known(_) => "`bool`".into(),
            Self::Array(items) => format!("an array of {}", items.len()),
            Self::Closure(_) => "a closure".into(),
            Self::Unit => "`()`".into(),
        }
    }

    /// Equality, but for zeros of different signs.
    pub fn is_same(&self, other: &Self) -> bool {
        let all_same = |a: &[Self], b: &[Self]| a.iter().zip(b).all(|(a, b)| a.is_same(b));
        self == other
            && match (self, other) {
                (Self::Literal(a, _), Self::Literal(b, _)) => a.to_bits() == b.to_bits(),
                (Self::Either(_, a), Self::Either(_, b)) => all_same(&a[..], &b[..]),
                (Self::Array(a), Self::Array(b)) => all_same(a, b),
                _ => true,
            }
    }

    /// How many terms it is made of.
    pub fn size(&self) -> usize {
        match self {
            Self::Exact(exact) => exact.products.len(),
            Self::Either(_, arms) => 1 + arms.iter().map(Self::size).sum::<usize>(),
            Self::Array(items) => 1 + items.iter().map(Self::size).sum::<usize>(),
            _ => 1,
        }
    }
}

impl From<Number> for Term {
    fn from(number: Number) -> Self {
        Self::Number(number)
    }
}
