//! Has rustc confirm what the attribute assumes of a body's names, which it knows only as text.

use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::visit::{self, Visit};
use syn::{Arm, ExprPath, ItemFn, PatIdent, Result};

use crate::refuse;

/// Whether a name in a pattern of `match` is taken for a constant.
pub fn is_constant(name: &Ident) -> bool {
    name.to_string().starts_with(char::is_uppercase)
}

#[derive(Default)]
struct Names<'f> {
    is_in_arm: bool,
    bound: Vec<&'f Ident>,
    matched: Vec<&'f Ident>,
    used: Vec<&'f Ident>,
}

impl<'f> Visit<'f> for Names<'f> {
    fn visit_arm(&mut self, arm: &'f Arm) {
        self.is_in_arm = true;
        self.visit_pat(&arm.pat);
        self.is_in_arm = false;
        arm.guard
            .iter()
            .for_each(|(_, guard)| self.visit_expr(guard));
        self.visit_expr(&arm.body);
    }

    fn visit_pat_ident(&mut self, pattern: &'f PatIdent) {
        match self.is_in_arm && is_constant(&pattern.ident) {
            true => self.matched.push(&pattern.ident),
            false => self.bound.push(&pattern.ident),
        }
        visit::visit_pat_ident(self, pattern);
    }

    fn visit_expr_path(&mut self, path: &'f ExprPath) {
        self.used.extend(path.path.get_ident());
    }
}

/// An item that compiles only if no variable has the name of a constant, and if equal names are the same to Rust.
/// They are not where one comes from a `macro_rules`, and the other from its caller.
pub fn check(function: &ItemFn) -> Result<TokenStream> {
    let mut names = Names::default();
    names.visit_item_fn(function);
    let Names {
        bound,
        matched,
        used,
        ..
    } = names;
    if let Some(name) = matched.iter().find(|name| bound.contains(name)) {
        return refuse(
            name,
            "a pattern cannot compare with a variable: write a guard, as in `n if n == limit`",
        );
    }
    let firsts = bound
        .iter()
        .enumerate()
        .filter(|(nth, name)| !bound[..*nth].contains(name));
    let checks = firsts.map(|(nth, name)| {
        let others = bound[nth + 1..]
            .iter()
            .chain(&used)
            .filter(|other| *other == name);
        quote!({ let #name = OneVariableForEachName; #(let OneVariableForEachName = #others;)* })
    });
    Ok(quote! {
        #[allow(nonstandard_style)]
        fn __names() {
            #[derive(::core::clone::Clone, ::core::marker::Copy)]
            struct OneVariableForEachName;
            #(#checks)*
        }
    })
}
