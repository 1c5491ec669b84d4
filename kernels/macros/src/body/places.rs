//! Binding names, and reading and assigning variables and columns.

use syn::{Expr, Pat, Result, UnOp};

use super::Body;
use super::scope::{Binding, Name};
use super::term::{Number, Term};
use crate::format::{Format, Kind};
use crate::program::{Op, Value};
use crate::refuse;
use crate::signature::Role;

impl Body<'_> {
    pub(super) fn bind_parameters(&mut self) {
        let (mut columns, mut uniforms) = (0, 0);
        for parameter in &self.signature.parameters {
            let lengths = parameter
                .lengths
                .iter()
                .map(|&length| self.instance.length(length));
            let lengths: Vec<usize> = lengths.collect();
            let binding = match (parameter.role, lengths.first()) {
                (Role::Was, _) => {
                    Binding::Local(Term::Bool(self.program.push(Op::Was, Kind::Bool, &[])))
                }
                (Role::Uniform, _) => {
                    let format = self.instance.format(&parameter.format);
                    Binding::Local(self.uniform(format, &lengths, &mut uniforms))
                }
                (_, length) => {
                    let first = columns;
                    columns += length.unwrap_or(&1);
                    length.map_or(Binding::Column(first), |_| Binding::Columns(first..columns))
                }
            };
            let (name, is_mutable) = (parameter.name.to_string(), parameter.role == Role::Written);
            self.scope.names.push(Name {
                name,
                binding,
                is_mutable,
            });
        }
    }

    fn uniform(&mut self, format: Format, lengths: &[usize], count: &mut usize) -> Term {
        if let [length, inner @ ..] = lengths {
            return Term::Array(
                (0..*length)
                    .map(|_| self.uniform(format, inner, count))
                    .collect(),
            );
        }
        *count += 1;
        let value = self.program.push(Op::Uniform(*count - 1), format.kind, &[]);
        Number { format, value }.into()
    }

    pub(super) fn bind(&mut self, pattern: &Pat, term: Term) -> Result<()> {
        match (pattern, term) {
            (Pat::Wild(_), _) => Ok(()),
            (Pat::Ident(plain), term) if plain.by_ref.is_none() && plain.subpat.is_none() => {
                self.scope.names.push(Name {
                    name: plain.ident.to_string(),
                    binding: Binding::Local(term),
                    is_mutable: plain.mutability.is_some(),
                });
                Ok(())
            }
            (Pat::Type(typed), term) => {
                let format = self.format(&typed.ty)?;
                let value = self
                    .program
                    .value_in(&term, format)
                    .or_else(|m| refuse(typed, m))?;
                self.bind(&typed.pat, Number { format, value }.into())
            }
            (Pat::Slice(list), Term::Array(items)) if list.elems.len() == items.len() => list
                .elems
                .iter()
                .zip(items)
                .try_for_each(|(pattern, item)| self.bind(pattern, item)),
            (_, term) => refuse(
                pattern,
                format!("this pattern cannot bind {}", term.describe()),
            ),
        }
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
        Number {
            format: self.formats[column],
            value,
        }
        .into()
    }

    pub(super) fn assigned_or_loaded(&mut self, column: usize, assigned: Option<Value>) -> Value {
        assigned.unwrap_or_else(|| {
            self.program
                .push(Op::Load(column), self.formats[column].kind, &[])
        })
    }

    /// An array's items, and an index that is within them.
    pub(super) fn indexed(&mut self, index: &syn::ExprIndex) -> Result<(Vec<Term>, usize)> {
        match (self.term(&index.expr)?, self.term(&index.index)?) {
            (Term::Array(items), Term::Literal(at, true))
                if (0.0..items.len() as f64).contains(&at) =>
            {
                Ok((items, at as usize))
            }
            (Term::Array(items), _) => refuse(
                &index.index,
                format!("expected a constant below {}", items.len()),
            ),
            (term, _) => refuse(
                &index.expr,
                format!("expected an array, found {}", term.describe()),
            ),
        }
    }

    pub(super) fn assign(&mut self, place: &Expr, term: Term) -> Result<()> {
        let (named, is_dereferenced) = match place {
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => (&*unary.expr, true),
            Expr::Index(index) => {
                let (mut items, at) = self.indexed(index)?;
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
        match (self.scope.names[at].binding.clone(), term, is_dereferenced) {
            (Binding::Column(column), term, true) => self.write(column, &term, place),
            (Binding::Column(_), ..) => refuse(place, "a column is a reference: write `*name`"),
            (Binding::Columns(columns), Term::Array(items), false)
                if items.len() == columns.len() =>
            {
                columns
                    .zip(items)
                    .try_for_each(|(column, item)| self.write(column, &item, place))
            }
            (Binding::Local(_), term, false) => {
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
        let value = self.program.value_in(term, self.formats[column]);
        self.scope.assigned[column] = Some(value.or_else(|message| refuse(place, message))?);
        Ok(())
    }
}
