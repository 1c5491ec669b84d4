//! `match`, as a chain of `if`.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, ExprMatch, Pat, RangeLimits, Result};

use crate::{names, refuse, text};

/// The same expression without `match`.
pub fn as_branches(choice: &ExprMatch) -> Result<Expr> {
    // No name of the author's has two underscores and a digit before it.
    let subject = Ident::new("__0subject", Span::mixed_site());
    let mut chain = None;
    for arm in choice.arms.iter().rev() {
        let (mut bindings, body) = (TokenStream::new(), &arm.body);
        let test = test(&arm.pat, &quote!(#subject), &mut bindings)?;
        let guard = arm
            .guard
            .as_ref()
            .map(|(_, guard)| quote!({ #bindings #guard }));
        let is_total = guard.is_none() && (test.is_none() || has_both_truths(choice));
        let conditions = test.into_iter().chain(guard);
        chain = Some(match chain {
            None if is_total => quote!({ #bindings #body }),
            None => return refuse(&arm.pat, "a kernel's `match` ends in `_ => ..`"),
            Some(rest) => {
                quote_spanned!(arm.pat.span()=> if true #(&& (#conditions))* { #bindings #body } else #rest)
            }
        });
    }
    let value = &choice.expr;
    syn::parse2(quote_spanned!(choice.span()=> { let #subject = #value; #chain }))
}

fn has_both_truths(choice: &ExprMatch) -> bool {
    let has = |truth| {
        choice
            .arms
            .iter()
            .any(|arm| arm.guard.is_none() && text(&arm.pat) == truth)
    };
    has("true") && has("false")
}

/// When `subject` matches, unless it always does.
fn test(
    pattern: &Pat,
    subject: &TokenStream,
    bindings: &mut TokenStream,
) -> Result<Option<TokenStream>> {
    let all = |tests: Vec<TokenStream>| (!tests.is_empty()).then(|| quote!(#((#tests))&&*));
    Ok(match pattern {
        Pat::Wild(_) => None,
        Pat::Paren(inner) => test(&inner.pat, subject, bindings)?,
        Pat::Ident(name) if !names::is_constant(&name.ident) => {
            let (mutability, ident) = (name.mutability, &name.ident);
            bindings.extend(quote!(let #mutability #ident = #subject;));
            name.subpat
                .as_ref()
                .map_or(Ok(None), |(_, inner)| test(inner, subject, bindings))?
        }
        Pat::Ident(_) | Pat::Lit(_) | Pat::Path(_) => {
            Some(quote_spanned!(pattern.span()=> #subject == #pattern))
        }
        Pat::Range(range) => {
            let below = match range.limits {
                RangeLimits::HalfOpen(_) => quote!(<),
                RangeLimits::Closed(_) => quote!(<=),
            };
            let start = range.start.iter().map(|start| quote!(#subject >= #start));
            all(start
                .chain(range.end.iter().map(|end| quote!(#subject #below #end)))
                .collect())
        }
        Pat::Or(choice) => {
            let mut own = TokenStream::new();
            let tests = choice
                .cases
                .iter()
                .map(|case| test(case, subject, &mut own));
            let tests = tests.collect::<Result<Option<Vec<_>>>>()?;
            if !own.is_empty() {
                return refuse(choice, "bind a name outside the `|`, as in `n @ (1 | 2)`");
            }
            tests.map(|tests| quote!(#((#tests))||*))
        }
        Pat::Tuple(syn::PatTuple { elems, .. }) | Pat::Slice(syn::PatSlice { elems, .. }) => {
            let mut tests = Vec::new();
            for (at, inner) in elems.iter().enumerate() {
                let at = syn::Index::from(at);
                tests.extend(test(inner, &quote!(#subject[#at]), bindings)?);
            }
            all(tests)
        }
        _ => {
            return refuse(
                pattern,
                "a kernel matches literals, constants, ranges, names and tuples of those",
            );
        }
    })
}
