//! Binding names, and reading and assigning variables and columns.

use std::rc::Rc;

use syn::ext::IdentExt;
use syn::{Expr, ExprIndex, Ident, Pat, Result, Type, UnOp, parse_quote};

use super::scope::{Binding, Name};
use super::term::Term;
use super::values::{constant_expression, position};
use super::{Body, External};
use crate::format::{Format, Kind, USIZE};
use crate::program::{Op, Relation, Value};
use crate::signature::Role;
use crate::{refuse, text};

impl Body<'_> {
    pub(super) fn bind_parameters(&mut self) {
        let mut columns = 0;
        for parameter in &self.signature.parameters {
            let lengths = parameter
                .lengths
                .iter()
                .map(|&length| self.instance.length(length));
            let (lengths, format): (Vec<usize>, _) =
                (lengths.collect(), self.instance.format(&parameter.format));
            let binding = match (parameter.role, lengths.first()) {
                (Role::Was, _) => {
                    Binding::Local(Term::Bool(self.program.push(Op::Was, Kind::Bool, &[])))
                }
                (Role::Uniform, _) => Binding::Local(self.uniform(format, &lengths)),
                (Role::Table, _) => {
                    let name = &parameter.name;
                    self.tables.push(External {
                        expression: Rc::new(parse_quote!(#name)),
                        format,
                        fields: lengths.first().copied(),
                    });
                    Binding::Local(Term::Table(self.tables.len() - 1))
                }
                (_, length) => {
                    let first = columns;
                    columns += length.unwrap_or(&1);
                    length.map_or(Binding::Column(first), |_| Binding::Columns(first..columns))
                }
            };
            self.declare(&parameter.name, binding, parameter.role == Role::Written);
        }
    }

    pub(super) fn declare(&mut self, name: &Ident, binding: Binding, is_mutable: bool) {
        self.scope.names.push(Name {
            name: name.unraw().to_string(),
            binding,
            is_mutable,
            ty: None,
        });
    }

    fn uniform(&mut self, format: Format, lengths: &[usize]) -> Term {
        if let [length, inner @ ..] = lengths {
            return Term::Array((0..*length).map(|_| self.uniform(format, inner)).collect());
        }
        self.uniforms += 1;
        let value = self
            .program
            .push(Op::Uniform(self.uniforms - 1), format.kind, &[]);
        self.term_of(format, value)
    }

    pub(super) fn bind(&mut self, pattern: &Pat, term: Term) -> Result<()> {
        match (pattern, term) {
            (Pat::Wild(_), _) => Ok(()),
            (Pat::Ident(plain), term) if plain.by_ref.is_none() && plain.subpat.is_none() => {
                self.declare(
                    &plain.ident,
                    Binding::Local(term),
                    plain.mutability.is_some(),
                );
                Ok(())
            }
            (Pat::Type(typed), term) => {
                let term = self.typed(term, &typed.ty)?;
                self.bind(&with_types(&typed.pat, &typed.ty), term)?;
                if let (Pat::Ident(_), Some(name)) = (&*typed.pat, self.scope.names.last_mut()) {
                    name.ty = Some((*typed.ty).clone());
                }
                Ok(())
            }
            (
                Pat::Slice(syn::PatSlice { elems, .. }) | Pat::Tuple(syn::PatTuple { elems, .. }),
                Term::Array(items),
            ) if elems.len() == items.len() => elems
                .iter()
                .zip(items)
                .try_for_each(|(pattern, item)| self.bind(pattern, item)),
            (_, term) => refuse(
                pattern,
                format!("this pattern cannot bind {}", term.describe()),
            ),
        }
    }

    /// `term` as a variable of this type holds it.
    pub(super) fn typed(&mut self, term: Term, ty: &Type) -> Result<Term> {
        let (items, types): (_, Vec<&Type>) = match (ty, term) {
            (Type::Group(group), term) => return self.typed(term, &group.elem),
            (Type::Infer(_), term) | (_, term @ Term::Never) => return Ok(term),
            (Type::Array(array), mut term) => {
                let len = self
                    .term(&array.len)?
                    .as_whole()
                    .map_or(0, |len| len.clamp(0, 1001) as usize);
                if let Ok(format) = self.format(&array.elem) {
                    term = self.spread(term, format, len);
                }
                let Term::Array(items) = term else {
                    return refuse(ty, format!("expected an array, found {}", term.describe()));
                };
                (items, vec![&*array.elem; len])
            }
            (Type::Tuple(tuple), Term::Array(items)) => (items, tuple.elems.iter().collect()),
            // It stays a constant, for the length of an array or a loop.
            (_, term) if text(ty) == "usize" && term.as_whole().is_some() => return Ok(term),
            (_, term) => {
                let format = self.format(ty)?;
                return self
                    .stored(&term, format)
                    .or_else(|message| refuse(ty, message));
            }
        };
        if items.len() != types.len() {
            return refuse(
                ty,
                format!("this is not the type of an array of {}", items.len()),
            );
        }
        let items = items
            .into_iter()
            .zip(types)
            .map(|(item, ty)| self.typed(item, ty));
        Ok(Term::Array(items.collect::<Result<_>>()?))
    }

    fn position(&self, expression: &Expr) -> Option<usize> {
        match expression {
            Expr::Path(path) => self.scope.position(path.path.get_ident()?),
            Expr::Group(inner) => self.position(&inner.expr),
            _ => None,
        }
    }

    pub(super) fn name(&self, expression: &Expr) -> Option<&Name> {
        self.position(expression).map(|at| &self.scope.names[at])
    }

    pub(super) fn column_named(&self, expression: &Expr) -> Option<usize> {
        match self.name(expression)?.binding {
            Binding::Column(column) => Some(column),
            _ => None,
        }
    }

    pub(super) fn column(&mut self, column: usize) -> Term {
        let value = self.assigned_or_loaded(column, self.scope.assigned[column]);
        self.term_of(self.formats[column], value)
    }

    /// What `*name` gives, if that is a column, or the columns of an array.
    pub(super) fn dereferenced(&mut self, name: &Expr) -> Option<Term> {
        match self.name(name)?.binding.clone() {
            Binding::Column(column) => Some(self.column(column)),
            Binding::Columns(columns) => Some(Term::Array(
                columns.map(|column| self.column(column)).collect(),
            )),
            Binding::Local(_) | Binding::Later => None,
        }
    }

    pub(super) fn assigned_or_loaded(&mut self, column: usize, assigned: Option<Value>) -> Value {
        assigned.unwrap_or_else(|| {
            self.program
                .push(Op::Load(column), self.formats[column].kind, &[])
        })
    }

    fn looked_up(&mut self, table: usize, index: Value) -> Term {
        let External { format, fields, .. } = self.tables[table];
        let mut field = |field| {
            let value = self
                .program
                .push(Op::Lookup(table, field), format.kind, &[index]);
            self.term_of(format, value)
        };
        match fields {
            Some(fields) => Term::Array((0..fields).map(field).collect()),
            None => field(0),
        }
    }

    /// A constant of the author's as an array of `len` numbers, and any other term as it is.
    fn spread(&mut self, term: Term, format: Format, len: usize) -> Term {
        match term {
            Term::Item(named, index) => {
                let table = position(&mut self.tables, &named, format, Some(len));
                self.looked_up(table, index)
            }
            Term::Named(named) => {
                let ty = format.path();
                let item = |at: usize| {
                    Term::Named(Rc::new(
                        parse_quote!(::core::convert::identity::<[#ty; #len]>(#named)[#at]),
                    ))
                };
                Term::Array((0..len).map(item).collect())
            }
            Term::Either(condition, arms) => {
                let [yes, no] = arms.clone().map(|arm| self.spread(arm, format, len));
                self.choose(condition, &yes, &no)
                    .unwrap_or(Term::Either(condition, arms))
            }
            _ => term,
        }
    }

    /// An assignment evaluates an index twice, so that must change nothing.
    fn index(&mut self, index: &Expr) -> Result<Term> {
        let before = self.scope.clone();
        let term = self.term(index)?;
        match before == self.scope {
            true => Ok(term),
            false => refuse(index, "assign before an index, not within it"),
        }
    }

    /// `list[index]`. An index that is known only at run time stops at the last item.
    pub(super) fn item(&mut self, place: &ExprIndex) -> Result<Term> {
        let (list, index) = (self.term(&place.expr)?, self.index(&place.index)?);
        match (&list, index.as_whole(), constant_expression(&index)) {
            (Term::Array(items), Some(at), _) => {
                return Ok(items[within(items, at, &place.index)?].clone());
            }
            (Term::Named(named), _, Some(at)) => {
                return Ok(Term::Named(Rc::new(
                    parse_quote!(#named[if #at < #named.len() { #at } else { #named.len() - 1 }]),
                )));
            }
            _ => {}
        }
        let here = |message| syn::Error::new_spanned(&place.index, message);
        let index = match index.format() {
            Some(format) if format != USIZE => {
                return Err(here(
                    "an index is a `usize`: write `as usize` after it".into(),
                ));
            }
            _ => self.cast_as(&index, USIZE).map_err(here)?,
        };
        match list {
            Term::Named(named) => Ok(Term::Item(named, index)),
            Term::Table(nth) => Ok(self.looked_up(nth, index)),
            Term::Array(mut items) if !items.is_empty() => {
                let index = self.program.narrow(index, Kind::I32);
                let mut chosen = items.swap_remove(items.len() - 1);
                for (at, item) in items.iter().enumerate() {
                    let at = self.program.constant(Kind::I32, at as i128);
                    let is_there = self.program.compare_values(Relation::Equal, index, at);
                    chosen = self.choose(is_there, item, &chosen).map_err(here)?;
                }
                Ok(chosen)
            }
            term => refuse(
                &place.expr,
                format!("expected an array, found {}", term.describe()),
            ),
        }
    }

    pub(super) fn assign(&mut self, place: &Expr, term: Term) -> Result<()> {
        let (named, is_dereferenced) = match place {
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => (&*unary.expr, true),
            Expr::Index(index) => {
                let (Term::Array(mut items), Some(at)) = (
                    self.term(&index.expr)?,
                    self.index(&index.index)?.as_whole(),
                ) else {
                    return refuse(
                        place,
                        "only an array can be assigned by an index, and only by a constant one",
                    );
                };
                let at = within(&items, at, &index.index)?;
                if let Some(Name {
                    binding: Binding::Columns(columns),
                    is_mutable: true,
                    ..
                }) = self.name(&index.expr)
                {
                    return self.write(columns.start + at, &term, place);
                }
                items[at] = term;
                return self.assign(&index.expr, Term::Array(items));
            }
            Expr::Tuple(syn::ExprTuple { elems, .. })
            | Expr::Array(syn::ExprArray { elems, .. }) => {
                return match term {
                    Term::Array(items) if items.len() == elems.len() => elems
                        .iter()
                        .zip(items)
                        .try_for_each(|(place, item)| self.assign(place, item)),
                    _ => refuse(
                        place,
                        format!("{} cannot be assigned to this", term.describe()),
                    ),
                };
            }
            _ => (place, false),
        };
        let Some(at) = self
            .position(named)
            .filter(|&at| self.scope.names[at].is_mutable)
        else {
            return refuse(
                place,
                "only a `&mut` column or a `let mut` can be assigned, and not from a closure",
            );
        };
        let term = match self.scope.names[at].binding.clone() {
            Binding::Columns(columns) => {
                self.spread(term, self.formats[columns.start], columns.len())
            }
            _ => term,
        };
        match (self.scope.names[at].binding.clone(), term, is_dereferenced) {
            (Binding::Column(column), term, true) => self.write(column, &term, place),
            (Binding::Column(_), ..) => refuse(place, "a column is a reference: write `*name`"),
            (Binding::Columns(columns), Term::Array(items), _) if items.len() == columns.len() => {
                columns
                    .zip(items)
                    .try_for_each(|(column, item)| self.write(column, &item, place))
            }
            (Binding::Local(_), mut term, false) => {
                if let Some(ty) = self.scope.names[at].ty.clone() {
                    term = self.typed(term, &ty)?;
                }
                self.scope.names[at].binding = Binding::Local(term);
                Ok(())
            }
            (_, term, _) => refuse(
                place,
                format!("{} cannot be assigned to this", term.describe()),
            ),
        }
    }

    fn write(&mut self, column: usize, term: &Term, place: &Expr) -> Result<()> {
        let value = self.value_in(term, self.formats[column]);
        self.scope.assigned[column] = Some(value.or_else(|message| refuse(place, message))?);
        Ok(())
    }
}

fn within(items: &[Term], at: i128, index: &Expr) -> Result<usize> {
    match usize::try_from(at) {
        Ok(at) if at < items.len() => Ok(at),
        _ => refuse(index, format!("expected a constant below {}", items.len())),
    }
}

/// A pattern of several names, each with its own part of `ty`.
fn with_types(pattern: &Pat, ty: &Type) -> Pat {
    let types: Vec<&Type> = match ty {
        Type::Tuple(tuple) => tuple.elems.iter().collect(),
        Type::Array(array) => vec![&array.elem],
        _ => Vec::new(),
    };
    let mut pattern = pattern.clone();
    if let Pat::Slice(syn::PatSlice { elems, .. }) | Pat::Tuple(syn::PatTuple { elems, .. }) =
        &mut pattern
    {
        for (part, ty) in elems.iter_mut().zip(types.into_iter().cycle()) {
            *part = Pat::Type(parse_quote!(#part: #ty));
        }
    }
    pattern
}
