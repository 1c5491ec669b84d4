//! Control flow. Loops are unrolled and calls inlined. Both sides of an `if` are run, and what they
//! assign is merged by selections.

use quote::ToTokens;
use syn::{Error, Expr, ExprBinary, ExprForLoop, ExprIf, RangeLimits, Result};

use super::scope::{Binding, Closure};
use super::term::Term;
use super::{Body, MAX_OPERATIONS};
use crate::program::Op;
use crate::refuse;

const MAX_CALL_DEPTH: usize = 16;

impl Body<'_> {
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
        let result = self.term(&closure.body);
        self.depth -= 1;
        self.scope.names = outer;
        result
    }

    pub(super) fn short_circuit(&mut self, binary: &ExprBinary, is_and: bool) -> Result<Term> {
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

    pub(super) fn branch(&mut self, branch: &ExprIf) -> Result<Term> {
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
            self.branches += 1;
            self.program.branches.push(self.branches);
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
        for (at, (a, b)) in then.names.iter().zip(&otherwise.names).enumerate() {
            if let (Binding::Local(yes), Binding::Local(no), true) =
                (&a.binding, &b.binding, a.is_mutable)
            {
                let merged = self.program.choose(condition, yes, no).map_err(here)?;
                self.scope.names[at].binding = Binding::Local(self.within_limits(merged, branch)?);
            }
        }
        self.program.choose(condition, &yes, &no).map_err(here)
    }

    pub(super) fn each(&mut self, each: &ExprForLoop) -> Result<Term> {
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
            self.bind(&each.pat, item)?;
            let result = self.block(&each.body)?;
            self.within_limits(result, &each.expr)?;
            self.scope.names.truncate(outer);
        }
        Ok(Term::Unit)
    }
}
