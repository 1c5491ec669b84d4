//! Control flow. Loops are unrolled and calls inlined. Both sides of an `if` are run, and what they
//! assign is merged by selections.

use quote::ToTokens;
use syn::{Error, Expr, ExprBinary, ExprForLoop, ExprIf, RangeLimits, Result, ReturnType};

use super::scope::{Binding, Closure};
use super::term::Term;
use super::{Body, MAX_OPERATIONS};
use crate::program::{Op, Value};
use crate::refuse;

const MAX_CALL_DEPTH: usize = 16;

/// A `return`, with its condition, its value and what the columns are by then.
pub struct Exit(Value, Term, Vec<Option<Value>>);

impl Body<'_> {
    /// What follows is recorded as if it had not returned, and [`with_exits`](Self::with_exits) chooses.
    pub(super) fn exit(&mut self, value: Option<&Expr>) -> Result<Term> {
        let value = value.map_or(Ok(Term::Unit), |value| self.term(value))?;
        let branches = std::mem::take(&mut self.program.branches);
        let conditions = self.conditions.clone().into_iter();
        let condition = conditions.reduce(|a, b| self.program.apply(Op::And, &[a, b]));
        let condition =
            condition.unwrap_or_else(|| self.program.constant(crate::format::Kind::Bool, 1));
        self.program.branches = branches;
        self.exits
            .push(Exit(condition, value, self.scope.assigned.clone()));
        Ok(Term::Never)
    }

    /// The result of a function that has ended in `last`, unless it has returned before.
    pub(super) fn with_exits(&mut self, mut last: Term, place: impl ToTokens) -> Result<Term> {
        while let Some(Exit(condition, value, assigned)) = self.exits.pop() {
            let otherwise = if last == Term::Never {
                assigned.clone()
            } else {
                self.scope.assigned.clone()
            };
            self.merge_columns(condition, &assigned, &otherwise);
            last = self
                .choose(condition, &value, &last)
                .or_else(|message| refuse(&place, message))?;
        }
        Ok(last)
    }

    fn merge_columns(&mut self, condition: Value, yes: &[Option<Value>], no: &[Option<Value>]) {
        for (column, (&a, &b)) in yes.iter().zip(no).enumerate() {
            self.scope.assigned[column] = a.or(b).map(|_| {
                let [a, b] = [a, b].map(|assigned| self.assigned_or_loaded(column, assigned));
                self.program.select(condition, a, b)
            });
        }
    }

    pub(super) fn enter(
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
        let callers = (
            std::mem::take(&mut self.exits),
            std::mem::take(&mut self.conditions),
        );
        let last = self.term(&closure.body)?;
        let mut result = self.with_exits(last, call)?;
        if let ReturnType::Type(_, ty) = &closure.output {
            result = self.typed(result, ty)?;
        }
        (self.exits, self.conditions) = callers;
        self.depth -= 1;
        self.scope.names = outer;
        Ok(result)
    }

    pub(super) fn short_circuit(&mut self, binary: &ExprBinary, is_and: bool) -> Result<Term> {
        let left = self.term(&binary.left)?;
        if left == Term::Known(!is_and) {
            return Ok(left);
        }
        let (before, exits) = (self.scope.clone(), self.exits.len());
        let right = self.term(&binary.right)?;
        if (&before.assigned, &before.names, exits)
            != (&self.scope.assigned, &self.scope.names, self.exits.len())
        {
            return refuse(
                &binary.right,
                "assign or return under an `if`, not after `&&` or `||`",
            );
        }
        let mut truth = |term| self.truth(term).or_else(|message| refuse(binary, message));
        let inputs = [truth(&left)?, truth(&right)?];
        Ok(match left {
            Term::Known(_) => right,
            _ => Term::Bool(
                self.program
                    .apply(if is_and { Op::And } else { Op::Or }, &inputs),
            ),
        })
    }

    pub(super) fn branch(&mut self, branch: &ExprIf) -> Result<Term> {
        let side = |this: &mut Self, is_then: bool| match (is_then, &branch.else_branch) {
            (true, _) => this.block(&branch.then_branch),
            (false, Some((_, otherwise))) => this.term(otherwise),
            (false, None) => Ok(Term::Unit),
        };
        let condition = match self.term(&branch.cond)? {
            Term::Known(truth) => return side(self, truth),
            term => self
                .truth(&term)
                .or_else(|message| refuse(&branch.cond, message))?,
        };
        let before = self.scope.clone();
        let opposite = self.program.apply(Op::Not, &[condition]);
        let mut run = |is_then: bool| {
            self.conditions
                .push(if is_then { condition } else { opposite });
            self.branches += 1;
            self.program.branches.push(self.branches);
            let result = side(self, is_then);
            self.program.branches.pop();
            self.conditions.pop();
            result.map(|result| (result, std::mem::replace(&mut self.scope, before.clone())))
        };
        let ((yes, then), (no, otherwise)) = (run(true)?, run(false)?);

        if yes == Term::Never || no == Term::Never {
            let (result, scope) = if yes == Term::Never {
                (no, otherwise)
            } else {
                (yes, then)
            };
            self.scope = scope;
            return Ok(result);
        }
        let here = |message| Error::new_spanned(branch, message);
        self.merge_columns(condition, &then.assigned, &otherwise.assigned);
        for (at, (a, b)) in then.names.iter().zip(&otherwise.names).enumerate() {
            if let (Binding::Local(yes), Binding::Local(no), true) =
                (&a.binding, &b.binding, a.is_mutable)
            {
                let merged = self.choose(condition, yes, no).map_err(here)?;
                self.scope.names[at].binding = Binding::Local(self.within_limits(merged, branch)?);
            }
        }
        self.choose(condition, &yes, &no).map_err(here)
    }

    pub(super) fn each(&mut self, each: &ExprForLoop) -> Result<Term> {
        let items = match &*each.expr {
            Expr::Range(syn::ExprRange {
                start: Some(start),
                limits,
                end: Some(end),
                ..
            }) => {
                let (Some(start), Some(end)) =
                    (self.term(start)?.as_whole(), self.term(end)?.as_whole())
                else {
                    return refuse(
                        &each.expr,
                        "a range's ends must be whole literals, or `usize` constants of the body",
                    );
                };
                let end = end.saturating_add(matches!(limits, RangeLimits::Closed(_)).into());
                if end.saturating_sub(start) > MAX_OPERATIONS as i128 {
                    return refuse(
                        &each.expr,
                        format!("a loop has at most {MAX_OPERATIONS} rounds"),
                    );
                }
                (start..end).map(Term::whole).collect()
            }
            list => match self.term(list)? {
                Term::Array(items) => items,
                _ => return refuse(list, "expected a range or an array"),
            },
        };
        for item in items {
            let outer = self.scope.names.len();
            self.bind(&each.pat, item)?;
            let result = self.block(&each.body)?;
            self.scope.names.truncate(outer);
            if self.within_limits(result, &each.expr)? == Term::Never {
                return Ok(Term::Never);
            }
        }
        Ok(Term::Unit)
    }
}
