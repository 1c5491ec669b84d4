//! The unary and binary operators: on constants, on truths and on bits. `maths` has the rest.

use std::rc::Rc;

use syn::{BinOp, Error, ExprBinary, parse_quote};

use super::Body;
use super::term::{Literal, Number, Term};
use super::values::{Result, constant_expression, format_of, mismatch};
use crate::format::{Kind, U32};
use crate::program::{Op, Relation};
use crate::text;

/// The result for two literals, as Rust gives it.
fn folded(op: BinOp, a: Literal, b: Literal) -> Option<Result<Term>> {
    macro_rules! fold {
        ($($name:ident: $checked:ident $operator:tt),*) => {
            match (op, a, b) {
                $((BinOp::$name(_), Literal::Whole(a), Literal::Whole(b)) => a.$checked(b),)*
                $((BinOp::$name(_), ..) => {
                    let real = Literal::Real(a.double() $operator b.double(), a.single() $operator b.single());
                    return Some(Ok(Term::Literal(real)));
                })*
                (BinOp::BitAnd(_), Literal::Whole(a), Literal::Whole(b)) => Some(a & b),
                (BinOp::BitOr(_), Literal::Whole(a), Literal::Whole(b)) => Some(a | b),
                (BinOp::BitXor(_), Literal::Whole(a), Literal::Whole(b)) => Some(a ^ b),
                // Any other could lose bits in its format.
                (BinOp::Shl(_), Literal::Whole(a @ 0..=1), Literal::Whole(b @ 0..64)) => Some(a << b),
                (BinOp::Shr(_), Literal::Whole(a), Literal::Whole(b @ 0..64)) => Some(a >> b),
                _ => return None,
            }
        };
    }
    let whole = fold!(Add: checked_add +, Sub: checked_sub -, Mul: checked_mul *, Div: checked_div /, Rem: checked_rem %);
    Some(
        whole
            .map(Term::whole)
            .ok_or_else(|| "this overflows, or divides by zero".into()),
    )
}

impl Body<'_> {
    pub(super) fn binary(&mut self, binary: &ExprBinary) -> syn::Result<Term> {
        if let BinOp::And(_) | BinOp::Or(_) = binary.op {
            return self.short_circuit(binary, matches!(binary.op, BinOp::And(_)));
        }
        let symbol = text(binary.op);
        let assigned = symbol
            .strip_suffix('=')
            .filter(|rest| !["<", ">", "=", "!"].contains(rest));
        let op = assigned.map_or(Ok(binary.op), syn::parse_str)?;
        // Rust evaluates the right side of an assignment first.
        let (a, b) = match assigned {
            Some(_) => (self.term(&binary.right)?, self.term(&binary.left)?),
            None => (self.term(&binary.left)?, self.term(&binary.right)?),
        };
        let (a, b) = if assigned.is_some() { (b, a) } else { (a, b) };
        let result = self
            .operate(op, &a, &b)
            .map_err(|message| Error::new_spanned(binary, message))?;
        match assigned {
            Some(_) => self.assign(&binary.left, result).map(|()| Term::Unit),
            None => Ok(result),
        }
    }

    pub(super) fn operate(&mut self, op: BinOp, a: &Term, b: &Term) -> Result<Term> {
        use BinOp::*;

        let is_truth = |term| matches!(term, &(Term::Bool(_) | Term::Known(_)));
        match (a, b) {
            (&Term::Literal(a), &Term::Literal(b)) if let Some(result) = folded(op, a, b) => {
                return result;
            }
            (Term::Literal(_), Term::Literal(_)) if !matches!(op, Shl(_)) => {}
            _ if let (Some(a), Some(b)) = (constant_expression(a), constant_expression(b)) => {
                return Ok(Term::Named(Rc::new(parse_quote!((#a #op #b)))));
            }
            (Term::Either(condition, arms), Term::Literal(_))
                if !matches!(op, Shl(_) | Shr(_)) && a.size() < 16 =>
            {
                let [yes, no] = [
                    self.operate(op, &arms[0], b)?,
                    self.operate(op, &arms[1], b)?,
                ];
                return self.choose(*condition, &yes, &no);
            }
            _ if is_truth(a) || is_truth(b) => return self.logic(op, a, b),
            _ => {}
        }
        match op {
            Add(_) => self.sum(a, b, false),
            Sub(_) => self.sum(a, b, true),
            Mul(_) => self.product(a, b),
            Div(_) => self.quotient(a, b),
            Rem(_) => self.remainder(a, b),
            BitAnd(_) => self.integers(Op::BitAnd, a, b),
            BitOr(_) => self.integers(Op::BitOr, a, b),
            BitXor(_) => self.integers(Op::BitXor, a, b),
            Shl(_) => self.shift(true, a, b),
            Shr(_) => self.shift(false, a, b),
            Gt(_) => self.compare(Relation::Greater, a, b),
            Lt(_) => self.compare(Relation::Greater, b, a),
            Ge(_) => self.compare(Relation::GreaterOrEqual, a, b),
            Le(_) => self.compare(Relation::GreaterOrEqual, b, a),
            Eq(_) => self.compare(Relation::Equal, a, b),
            Ne(_) => self
                .compare(Relation::Equal, a, b)
                .and_then(|equal| self.not(&equal)),
            _ => Err(format!("a kernel has no operator `{}`", text(op))),
        }
    }

    fn logic(&mut self, op: BinOp, a: &Term, b: &Term) -> Result<Term> {
        let (condition, same) = (self.truth(a)?, Term::Bool(self.truth(b)?));
        let other = self.not(&same)?;
        match op {
            BinOp::BitAnd(_) => self.choose(condition, &same, &Term::Known(false)),
            BinOp::BitOr(_) => self.choose(condition, &Term::Known(true), &same),
            BinOp::BitXor(_) | BinOp::Ne(_) => self.choose(condition, &other, &same),
            BinOp::Eq(_) => self.choose(condition, &same, &other),
            _ => Err(format!(
                "`bool` has no `{}`: write `as i32` after it",
                text(op)
            )),
        }
    }

    pub(super) fn not(&mut self, term: &Term) -> Result<Term> {
        match *term {
            Term::Known(truth) => Ok(Term::Known(!truth)),
            Term::Bool(value) => Ok(Term::Bool(self.program.apply(Op::Not, &[value]))),
            _ if let Some(constant) = constant_expression(term) => {
                Ok(Term::Named(Rc::new(parse_quote!((!#constant)))))
            }
            Term::Shifted(..) => Ok(Term::Inverted(Box::new(term.clone()))),
            _ => {
                let kind = format_of(term, term)?.kind;
                let ones = if kind.is_unsigned() {
                    *kind.range().end()
                } else {
                    -1
                };
                self.integers(Op::BitXor, term, &Term::whole(ones))
            }
        }
    }

    pub(super) fn integers(&mut self, op: Op, a: &Term, b: &Term) -> Result<Term> {
        match format_of(a, b)?.is_integer() {
            true => self.both(op, a, b),
            false => mismatch("an integer", if a.is_formless() { b } else { a }),
        }
    }

    pub(super) fn shift(&mut self, is_left: bool, a: &Term, b: &Term) -> Result<Term> {
        if a.is_formless() {
            return Ok(Term::Shifted(is_left, Box::new([a.clone(), b.clone()])));
        }
        let Number { format, value } = self.number(a)?;
        let (kind, width) = (format.kind, i128::from(format.kind.bits()));
        let value = match b.as_whole() {
            _ if !format.is_integer() => return mismatch("an integer", a),
            Some(shift) if (0..width).contains(&shift) => {
                let op = match (is_left, kind.is_unsigned()) {
                    (true, _) => Op::Shl,
                    (false, true) => Op::ShrLogical,
                    (false, false) => Op::Shr,
                };
                self.program.apply(op(shift as u32), &[value])
            }
            Some(_) => return Err(format!("`{}` cannot be shifted by that", format.name)),
            None => {
                let wide = if width < 32 { Kind::I32 } else { kind };
                let count =
                    self.cast_as(b, b.format().filter(|own| own.is_integer()).unwrap_or(U32))?;
                let program = &mut self.program;
                let mut inputs = [value, count].map(|value| program.cast(value, wide));
                let (min, max) = program[inputs[1]].range.clone().into_inner();
                if min < 0 || max >= width {
                    inputs[1] = program.apply_constant(Op::BitAnd, inputs[1], width - 1);
                }
                let shifted = program.apply(if is_left { Op::ShlBy } else { Op::ShrBy }, &inputs);
                program.cast(shifted, kind)
            }
        };
        Ok(Term::number(format, value))
    }
}
