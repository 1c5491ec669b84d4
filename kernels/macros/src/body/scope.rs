//! The names that a kernel's body can see.

use std::ops::Range;

use syn::ext::IdentExt;
use syn::{Expr, FnArg, ItemFn, Pat, ReturnType, Type};

use super::term::Term;
use crate::program::Value;

#[derive(Clone, PartialEq)]
pub enum Binding {
    Local(Term),
    Column(usize),
    Columns(Range<usize>),
    /// A constant or a function that its block declares further on.
    Later,
}

#[derive(Clone, PartialEq)]
pub struct Name {
    pub name: String,
    pub binding: Binding,
    pub is_mutable: bool,
    /// The type that a variable is declared with.
    pub ty: Option<Type>,
}

/// All that an assignment can change.
#[derive(Clone, Default, PartialEq)]
pub struct Scope {
    /// The latest of a name hides the earlier ones.
    pub names: Vec<Name>,
    /// What has been assigned to each column so far.
    pub assigned: Vec<Option<Value>>,
}

impl Scope {
    pub fn position(&self, name: &syn::Ident) -> Option<usize> {
        self.names.iter().rposition(|own| name.unraw() == own.name)
    }
}

/// A closure or a function. It can change nothing outside itself.
pub struct Closure {
    pub parameters: Vec<Pat>,
    pub body: Expr,
    pub output: ReturnType,
    pub captured: Vec<Name>,
}

impl Closure {
    pub fn of_function(function: &ItemFn, captured: Vec<Name>) -> Self {
        let parameters = function.sig.inputs.iter().filter_map(|input| match input {
            FnArg::Typed(input) => Some(Pat::Type(input.clone())),
            FnArg::Receiver(_) => None,
        });
        Self {
            parameters: parameters.collect(),
            body: Expr::Block(syn::ExprBlock {
                attrs: Vec::new(),
                label: None,
                block: (*function.block).clone(),
            }),
            output: function.sig.output.clone(),
            captured,
        }
    }
}

impl PartialEq for Closure {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}
