//! What an expression in a kernel's body stands for.

use std::rc::Rc;

use syn::Expr;

use super::exact::Exact;
use super::scope::Closure;
use crate::format::Format;
use crate::program::Value;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Number {
    pub format: Format,
    pub value: Value,
}

/// A number that has no format yet.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Literal {
    /// It is written without a point.
    Whole(i128),
    /// As Rust computes it in `f64`, and in `f32`.
    Real(f64, f32),
}

impl Literal {
    pub fn double(self) -> f64 {
        match self {
            Self::Whole(whole) => whole as f64,
            Self::Real(double, _) => double,
        }
    }

    pub fn single(self) -> f32 {
        match self {
            Self::Whole(whole) => whole as f32,
            Self::Real(_, single) => single,
        }
    }
}

#[derive(Clone, PartialEq)]
pub enum Term {
    Number(Number),
    /// Fixed point that has not been rounded to its format.
    Exact(Format, Exact),
    Literal(Literal),
    /// Constants of the author's, which Rust evaluates. They take the format that their use asks for.
    Named(Rc<Expr>),
    /// An item of such a constant, at an index that is known only at run time.
    Item(Rc<Expr>, Value),
    /// A number without a format, shifted by a variable, to the left if so.
    Shifted(bool, Box<[Term; 2]>),
    /// The same, with each bit inverted.
    Inverted(Box<Term>),
    /// A parameter that is a slice.
    Table(usize),
    /// `if` this, one term without a format, `else` another.
    Either(Value, Box<[Term; 2]>),
    Bool(Value),
    /// A truth that is known while compiling.
    Known(bool),
    /// An array or a tuple.
    Array(Vec<Term>),
    Closure(Rc<Closure>),
    Unit,
    /// The function has returned.
    Never,
}

impl Term {
    pub fn number(format: Format, value: Value) -> Self {
        Self::Number(Number { format, value })
    }

    pub fn whole(whole: impl Into<i128>) -> Self {
        Self::Literal(Literal::Whole(whole.into()))
    }

    /// Its value, if it is a whole literal.
    pub fn as_whole(&self) -> Option<i128> {
        match *self {
            Self::Literal(Literal::Whole(whole)) => Some(whole),
            _ => None,
        }
    }

    pub fn format(&self) -> Option<Format> {
        match self {
            Self::Number(Number { format, .. }) | Self::Exact(format, _) => Some(*format),
            _ => None,
        }
    }

    /// Whether it is a number that takes the format of its use.
    pub fn is_formless(&self) -> bool {
        matches!(
            self,
            Self::Literal(_)
                | Self::Named(_)
                | Self::Item(..)
                | Self::Either(..)
                | Self::Shifted(..)
                | Self::Inverted(_)
        )
    }

    /// For an error.
    pub fn describe(&self) -> String {
        match self {
            Self::Number(Number { format, .. }) | Self::Exact(format, _) => {
                format!("`{}`", format.name)
            }
            Self::Literal(_) | Self::Either(..) | Self::Shifted(..) | Self::Inverted(_) => {
                "a literal".into()
            }
            Self::Named(_) | Self::Item(..) => "a constant".into(),
            Self::Table(..) => "a table".into(),
            Self::Bool(_) | Self::Known(_) => "`bool`".into(),
            Self::Array(items) => format!("an array of {}", items.len()),
            Self::Closure(_) => "a closure".into(),
            Self::Unit => "`()`".into(),
            Self::Never => "`return`".into(),
        }
    }

    /// Equality, but for zeros of different signs.
    pub fn is_same(&self, other: &Self) -> bool {
        let all_same = |a: &[Self], b: &[Self]| a.iter().zip(b).all(|(a, b)| a.is_same(b));
        self == other
            && match (self, other) {
                (Self::Literal(a), Self::Literal(b)) => {
                    a.double().to_bits() == b.double().to_bits()
                }
                (Self::Either(_, a), Self::Either(_, b)) => all_same(&a[..], &b[..]),
                (Self::Array(a), Self::Array(b)) => all_same(a, b),
                _ => true,
            }
    }

    /// How many terms it is made of.
    pub fn size(&self) -> usize {
        match self {
            Self::Either(_, arms) | Self::Shifted(_, arms) => {
                1 + arms.iter().map(Self::size).sum::<usize>()
            }
            Self::Array(items) => 1 + items.iter().map(Self::size).sum::<usize>(),
            _ => 1,
        }
    }
}
