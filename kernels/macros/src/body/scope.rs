//! The names that a kernel's body can see.

use std::ops::Range;

use syn::{Expr, Pat};

use super::term::Term;
use crate::program::Value;

#[derive(Clone, PartialEq)]
pub enum Binding {
    Local(Term),
    Column(usize),
    Columns(Range<usize>),
}

#[derive(Clone, PartialEq)]
pub struct Name {
    pub name: String,
    pub binding: Binding,
    pub is_mutable: bool,
}

/// All that an assignment can change.
#[derive(Clone, Default)]
pub struct Scope {
    /// The latest of a name hides the earlier ones.
    pub names: Vec<Name>,
    /// What has been assigned to each column so far.
    pub assigned: Vec<Option<Value>>,
}

impl Scope {
    pub fn position(&self, name: &syn::Ident) -> Option<usize> {
        self.names.iter().rposition(|own| *name == own.name)
    }
}

/// A closure, or a function of the prelude. It can change nothing outside itself.
pub struct Closure {
    pub parameters: Vec<Pat>,
    pub body: Expr,
    pub captured: Vec<Name>,
}

impl PartialEq for Closure {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}
