//! Runs a kernel's body for one instance, and records what it does as a [`Program`].
//!
//! Loops are unrolled and calls inlined. Both sides of an `if` are run, and what they assign is
//! merged by selections.

mod calls;
mod convert;
mod maths;
mod scope;
mod term;

use std::rc::Rc;

use quote::ToTokens;
use syn::{
    BinOp, Block, Error, Expr, ExprBinary, ExprForLoop, ExprIf, Lit, Pat, RangeLimits, Result,
    Stmt, UnOp,
};

use self::scope::{Binding, Closure, Name, Scope};
use self::term::{Number, Term};
use crate::format::{Format, Kind};
use crate::program::{Op, Program, Relation, Value};
use crate::signature::{Instance, Mode, Role, Signature};
use crate::target::Target;
use crate::{refuse, text};

/// It bounds the time to compile, and the stack that a Helium loop spills to.
const MAX_OPERATIONS: usize = 1000;
/// Expressions that are evaluated, for loops that record nothing.
const MAX_STEPS: usize = 50_000;
const MAX_CALL_DEPTH: usize = 16;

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
    depth: usize,
}

impl Body<'_> {
    fn bind_parameters(&mut self) {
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

    fn bind(&mut self, pattern: &Pat, term: Term) -> Result<()> {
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

    fn enter(
        &mut self,
        closure: &Closure,
        arguments: &[Term],
        call: impl ToTokens,
    ) -> Result<Term> {
        if closure.parameters.len() != arguments.len() {
            return refuse(
                call,
                format!("expected {} arguments", closure.parameters.len()),
            );
        }
        if self.depth == MAX_CALL_DEPTH {
            return refuse(
                call,
                "calls are nested too deeply: a kernel has no recursion",
            );
        }
        let outer = std::mem::replace(&mut self.scope.names, closure.captured.clone());
        for (pattern, argument) in closure.parameters.iter().zip(arguments) {
            self.bind(pattern, argument.clone())?;
        }
        self.depth += 1;
        let result = self.term(&closure.body);
        self.depth -= 1;
        self.scope.names = outer;
        result
    }

    fn term(&mut self, expression: &Expr) -> Result<Term> {
        let term = self.evaluate(expression)?;
        self.steps += 1;
        if self.program.nodes.len().max(term.size()) > MAX_OPERATIONS || self.steps > MAX_STEPS {
            return refuse(
                expression,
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

    fn position(&self, expression: &Expr) -> Option<usize> {
        match expression {
            Expr::Path(path) => self.scope.position(path.path.get_ident()?),
            Expr::Group(inner) => self.position(&inner.expr),
            _ => None,
        }
    }

    fn name(&self, expression: &Expr) -> Option<&Name> {
        self.position(expression).map(|at| &self.scope.names[at])
    }

    fn column_named(&self, expression: &Expr) -> Option<usize> {
        match self.name(expression)?.binding {
            Binding::Column(column) => Some(column),
            _ => None,
        }
    }

    fn column(&mut self, column: usize) -> Term {
        let value = self.assigned_or_loaded(column, self.scope.assigned[column]);
        Number {
            format: self.formats[column],
            value,
        }
        .into()
    }

    fn assigned_or_loaded(&mut self, column: usize, assigned: Option<Value>) -> Value {
        assigned.unwrap_or_else(|| {
            self.program
                .push(Op::Load(column), self.formats[column].kind, &[])
        })
    }

    /// An array's items, and an index that is within them.
    fn indexed(&mut self, index: &syn::ExprIndex) -> Result<(Vec<Term>, usize)> {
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

    fn assign(&mut self, place: &Expr, term: Term) -> Result<()> {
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

    fn short_circuit(&mut self, binary: &ExprBinary, is_and: bool) -> Result<Term> {
        let left = self.term(&binary.left)?;
        if left == Term::Known(!is_and) {
            return Ok(left);
        }
        let before = self.scope.clone();
        let right = self.term(&binary.right)?;
        if (&before.assigned, &before.names) != (&self.scope.assigned, &self.scope.names) {
            return refuse(
                &binary.right,
                "assign under an `if`, not after `&&` or `||`",
            );
        }
        let mut truth = |term| {
            self.program
                .truth(term)
                .or_else(|message| refuse(binary, message))
        };
        let inputs = [truth(&left)?, truth(&right)?];
        Ok(match left {
            Term::Known(_) => right,
            _ => Term::Bool(
                self.program
                    .apply(if is_and { Op::And } else { Op::Or }, &inputs),
            ),
        })
    }

    fn branch(&mut self, branch: &ExprIf) -> Result<Term> {
        let side = |this: &mut Self, is_then: bool| match (is_then, &branch.else_branch) {
            (true, _) => this.block(&branch.then_branch),
            (false, Some((_, otherwise))) => this.term(otherwise),
            (false, None) => Ok(Term::Unit),
        };
        let condition = match self.term(&branch.cond)? {
            Term::Known(truth) => return side(self, truth),
            term => self
                .program
                .truth(&term)
                .or_else(|message| refuse(&branch.cond, message))?,
        };
        let before = self.scope.clone();
        let mut run = |is_then: bool| {
            self.steps += 1;
            self.program.branches.push(self.steps as u32);
            let result = side(self, is_then);
            self.program.branches.pop();
            result.map(|result| (result, std::mem::replace(&mut self.scope, before.clone())))
        };
        let ((yes, then), (no, otherwise)) = (run(true)?, run(false)?);

        let here = |message| Error::new_spanned(branch, message);
        for (column, (&a, &b)) in then.assigned.iter().zip(&otherwise.assigned).enumerate() {
            if a.or(b).is_some() {
                let [a, b] = [a, b].map(|assigned| self.assigned_or_loaded(column, assigned));
                let kind = self.formats[column].kind;
                self.scope.assigned[column] =
                    Some(self.program.push(Op::Select, kind, &[condition, a, b]));
            }
        }
        for (name, (a, b)) in self
            .scope
            .names
            .iter_mut()
            .zip(then.names.iter().zip(&otherwise.names))
        {
            if let (Binding::Local(a), Binding::Local(b), true) =
                (&a.binding, &b.binding, name.is_mutable)
            {
                name.binding = Binding::Local(self.program.choose(condition, a, b).map_err(here)?);
            }
        }
        self.program.choose(condition, &yes, &no).map_err(here)
    }

    fn each(&mut self, each: &ExprForLoop) -> Result<Term> {
        let items = match &*each.expr {
            Expr::Range(syn::ExprRange {
                start: Some(start),
                limits,
                end: Some(end),
                ..
            }) => {
                let (Term::Literal(start, true), Term::Literal(end, true)) =
                    (self.term(start)?, self.term(end)?)
                else {
                    return refuse(&each.expr, "a range's ends must be constant whole numbers");
                };
                let count = end - start + f64::from(matches!(limits, RangeLimits::Closed(_)));
                if count > MAX_OPERATIONS as f64 {
                    return refuse(
                        &each.expr,
                        format!("a loop has at most {MAX_OPERATIONS} rounds"),
                    );
                }
                (0..count as u32)
                    .map(|nth| Term::Literal(start + f64::from(nth), true))
                    .collect()
            }
            list => match self.term(list)? {
                Term::Array(items) => items,
                _ => return refuse(list, "expected a range or an array"),
            },
        };
        for item in items {
            let outer = self.scope.names.len();
            self.steps += 1;
            self.bind(&each.pat, item)?;
            self.block(&each.body)?;
            self.scope.names.truncate(outer);
        }
        Ok(Term::Unit)
    }
}
