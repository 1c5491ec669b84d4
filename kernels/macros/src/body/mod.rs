//! Runs a kernel's body for one instance, and records what it does as a [`Program`].

mod calls;
mod convert;
mod flow;
mod maths;
mod places;
mod scope;
mod term;

use std::rc::Rc;

use quote::ToTokens;
use syn::{BinOp, Block, Error, Expr, ExprBinary, Lit, Result, Stmt, UnOp};

use self::scope::{Binding, Closure, Name, Scope};
use self::term::{Number, Term};
use crate::format::Format;
use crate::program::{Op, Program, Relation};
use crate::signature::{Instance, Mode, Role, Signature};
use crate::target::Target;
use crate::{refuse, text};

/// It bounds the time to compile, and the stack that a Helium loop spills to.
const MAX_OPERATIONS: usize = 1000;
/// Expressions that are evaluated, for loops that record nothing.
const MAX_STEPS: usize = 50_000;

/// The maths of `block`. Its uniforms are the signature's.
pub fn record(
    signature: &Signature,
    instance: &Instance,
    mode: Mode,
    target: Target,
    block: &Block,
) -> Result<Program> {
    let columns = signature.leaves(instance, true);
    let formats: Vec<Format> = columns.iter().map(|leaf| leaf.format).collect();
    let mut body = Body {
        signature,
        instance,
        mode,
        target,
        program: Program::new(formats.iter().map(|format| format.kind).collect()),
        scope: Scope {
            names: Vec::new(),
            assigned: vec![None; formats.len()],
        },
        formats,
        is_in_prelude: false,
        steps: 0,
        padding: 0,
        branches: 0,
        depth: 0,
    };
    body.bind_parameters();
    let result = body.block(block)?;
    for (column, leaf) in columns.iter().enumerate() {
        match body.scope.assigned[column] {
            Some(value) => drop(body.program.apply(Op::Store(column), &[value])),
            None if leaf.parameter.role == Role::Read => {}
            None => return refuse(&leaf.parameter.name, "this column is never written"),
        }
    }
    if signature.is_test {
        let truth = body
            .program
            .truth(&result)
            .or_else(|message| refuse(block, message))?;
        body.program.apply(Op::Test, &[truth]);
    } else if result != Term::Unit {
        return refuse(
            block,
            format!(
                "the body ends in {}, and the kernel returns nothing",
                result.describe()
            ),
        );
    }
    Ok(body.program.pruned())
}

/// The state of a walk over a function.
struct Body<'a> {
    signature: &'a Signature,
    instance: &'a Instance,
    mode: Mode,
    target: Target,
    /// Of each column.
    formats: Vec<Format>,
    program: Program,
    scope: Scope,
    is_in_prelude: bool,
    steps: usize,
    /// Operations that count towards the limit, because another back end would have them.
    padding: usize,
    branches: u32,
    depth: usize,
}

impl Body<'_> {
    fn format(&self, name: impl ToTokens) -> Result<Format> {
        match Format::named(&text(&name)).filter(|_| self.is_in_prelude) {
            Some(format) => Ok(format),
            None => Ok(self.instance.format(&self.signature.format_name(name)?)),
        }
    }

    fn block(&mut self, block: &Block) -> Result<Term> {
        let (outer, mut result) = (self.scope.names.len(), Term::Unit);
        for statement in &block.stmts {
            result = Term::Unit;
            match statement {
                Stmt::Local(syn::Local {
                    pat,
                    init: Some(init),
                    ..
                }) if init.diverge.is_none() => {
                    let term = self.term(&init.expr)?;
                    self.bind(pat, term)?;
                }
                Stmt::Expr(expression, None) => result = self.term(expression)?,
                Stmt::Expr(expression, Some(_)) => {
                    if self.term(expression)? != Term::Unit {
                        return refuse(expression, "this value is not used");
                    }
                }
                _ => return refuse(statement, "expected `let name = ..` or an expression"),
            }
        }
        self.scope.names.truncate(outer);
        Ok(result)
    }

    fn term(&mut self, expression: &Expr) -> Result<Term> {
        let term = self.evaluate(expression)?;
        self.within_limits(term, expression)
    }

    fn within_limits(&mut self, term: Term, place: impl ToTokens) -> Result<Term> {
        self.steps += usize::from(!self.is_in_prelude);
        let operations = self.program.nodes.len() + self.padding;
        if operations.max(term.size()) > MAX_OPERATIONS || self.steps > MAX_STEPS {
            return refuse(
                place,
                format!("a kernel has at most {MAX_OPERATIONS} operations: split it"),
            );
        }
        Ok(term)
    }

    fn evaluate(&mut self, expression: &Expr) -> Result<Term> {
        let here = |message| Error::new_spanned(expression, message);
        match expression {
            Expr::Paren(inner) => self.term(&inner.expr),
            Expr::Group(inner) => self.term(&inner.expr),
            Expr::Block(inner) if inner.label.is_none() => self.block(&inner.block),
            Expr::Lit(literal) => self.literal(&literal.lit),
            Expr::Path(path) => match self.name(expression).map(|name| name.binding.clone()) {
                Some(Binding::Local(term)) => Ok(term),
                Some(Binding::Columns(columns)) => {
                    Ok(Term::Array(columns.map(|c| self.column(c)).collect()))
                }
                Some(Binding::Column(_)) => refuse(path, "a column is a reference: write `*name`"),
                None => self.constant(path),
            },
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => {
                match self.column_named(&unary.expr) {
                    Some(column) => Ok(self.column(column)),
                    None => refuse(unary, "`*` goes only before the name of one column"),
                }
            }
            Expr::Unary(unary) => match (unary.op, self.term(&unary.expr)?) {
                (UnOp::Neg(_), term) => self.program.negate(&term).map_err(here),
                (_, term) => self.not(&term).map_err(here),
            },
            Expr::Binary(binary) => self.binary(binary),
            Expr::Assign(assign) => {
                let term = self.term(&assign.right)?;
                self.assign(&assign.left, term).map(|()| Term::Unit)
            }
            Expr::Cast(cast) => {
                let (term, format) = (self.term(&cast.expr)?, self.format(&cast.ty)?);
                let value = self.program.cast_as(&term, format).map_err(here)?;
                Ok(Number { format, value }.into())
            }
            Expr::Array(array) => Ok(Term::Array(
                array
                    .elems
                    .iter()
                    .map(|item| self.term(item))
                    .collect::<Result<_>>()?,
            )),
            Expr::Repeat(repeat) => match (self.term(&repeat.expr)?, self.term(&repeat.len)?) {
                (item, Term::Literal(len, true))
                    if (0.0..=MAX_OPERATIONS as f64).contains(&len) =>
                {
                    Ok(Term::Array(vec![item; len as usize]))
                }
                _ => refuse(
                    &repeat.len,
                    format!("expected a constant up to {MAX_OPERATIONS}"),
                ),
            },
            Expr::Index(index) => {
                let (mut items, at) = self.indexed(index)?;
                Ok(items.swap_remove(at))
            }
            Expr::If(branch) => self.branch(branch),
            Expr::ForLoop(each) if each.label.is_none() => self.each(each),
            Expr::Call(call) => self.call(call),
            Expr::MethodCall(call) => self.method_call(call),
            Expr::Closure(closure) if matches!(closure.output, syn::ReturnType::Default) => {
                let frozen = |name: &Name| Name {
                    is_mutable: false,
                    ..name.clone()
                };
                Ok(Term::Closure(Rc::new(Closure {
                    parameters: closure.inputs.iter().cloned().collect(),
                    body: (*closure.body).clone(),
                    captured: self.scope.names.iter().map(frozen).collect(),
                })))
            }
            _ => refuse(expression, "a kernel cannot compute this"),
        }
    }

    fn literal(&mut self, literal: &Lit) -> Result<Term> {
        let term = match literal {
            Lit::Bool(truth) => Term::Known(truth.value),
            Lit::Int(int) => Term::Literal(int.base10_parse()?, true),
            Lit::Float(float) => Term::Literal(float.base10_parse()?, false),
            _ => return refuse(literal, "a kernel cannot compute this"),
        };
        if literal.suffix().is_empty() {
            return Ok(term);
        }
        let Some(format) = Format::named(literal.suffix()) else {
            return refuse(literal, "a kernel has no such format");
        };
        let value = self
            .program
            .value_in(&term, format)
            .or_else(|m| refuse(literal, m))?;
        Ok(Number { format, value }.into())
    }

    fn not(&mut self, term: &Term) -> maths::Result<Term> {
        match *term {
            Term::Known(truth) => Ok(Term::Known(!truth)),
            Term::Bool(value) => Ok(Term::Bool(self.program.apply(Op::Not, &[value]))),
            _ => maths::mismatch("`bool`", term),
        }
    }

    fn binary(&mut self, binary: &ExprBinary) -> Result<Term> {
        use BinOp::*;

        let here = |message| Error::new_spanned(binary, message);
        if let And(_) | Or(_) = binary.op {
            return self.short_circuit(binary, matches!(binary.op, And(_)));
        }
        let (a, b) = (&self.term(&binary.left)?, &self.term(&binary.right)?);
        let program = &mut self.program;
        let result = match binary.op {
            Add(_) | AddAssign(_) => program.sum(a, b, false),
            Sub(_) | SubAssign(_) => program.sum(a, b, true),
            Mul(_) | MulAssign(_) => program.product(a, b),
            Div(_) | DivAssign(_) => self.quotient(a, b),
            BitAnd(_) | BitAndAssign(_) => self.integers(Op::BitAnd, a, b),
            BitOr(_) | BitOrAssign(_) => self.integers(Op::BitOr, a, b),
            BitXor(_) | BitXorAssign(_) => self.integers(Op::BitXor, a, b),
            Shl(_) | ShlAssign(_) => self.shift(true, a, b),
            Shr(_) | ShrAssign(_) => self.shift(false, a, b),
            Gt(_) => return program.compare(Relation::Greater, a, b).map_err(here),
            Lt(_) => return program.compare(Relation::Greater, b, a).map_err(here),
            Ge(_) => {
                return program
                    .compare(Relation::GreaterOrEqual, a, b)
                    .map_err(here);
            }
            Le(_) => {
                return program
                    .compare(Relation::GreaterOrEqual, b, a)
                    .map_err(here);
            }
            Eq(_) => return program.compare(Relation::Equal, a, b).map_err(here),
            Ne(_) => {
                return program
                    .compare(Relation::Equal, a, b)
                    .and_then(|eq| self.not(&eq))
                    .map_err(here);
            }
            _ => return refuse(binary.op, "a kernel cannot compute this"),
        };
        let result = result.map_err(here)?;
        if text(binary.op).ends_with('=') {
            return self.assign(&binary.left, result).map(|()| Term::Unit);
        }
        Ok(result)
    }
}
