//! The methods, functions and constants that a kernel's body can name.

use std::rc::Rc;

use syn::{Error, Expr, ExprCall, ExprMethodCall, ExprPath, FnArg, Item, Path, Result};

use super::Body;
use super::convert::fraction_bits;
use super::maths::{self, mismatch};
use super::scope::{Binding, Closure};
use super::term::{Number, Term};
use crate::format::{F32, Format, I32, Kind, Meaning, Q15, Q30};
use crate::program::{Op, Value};
use crate::signature::Mode;
use crate::target::Target;
use crate::{refuse, text};

const PRELUDE: &str = include_str!("prelude.rs.in");
/// More than any back end takes for a root.
const ROOT_OPERATIONS: usize = 80;

/// The prelude's function of this name. Only that one is parsed.
fn prelude(name: &str) -> Option<Closure> {
    let source = &PRELUDE[PRELUDE.find(&format!("\nfn {name}("))?..];
    let source = &source[..source.find("\n}")? + 2];
    let Ok(Item::Fn(function)) = syn::parse_str(source) else {
        unreachable!("the prelude's `{name}` is a function");
    };
    let parameters = function
        .sig
        .inputs
        .into_iter()
        .filter_map(|input| match input {
            FnArg::Typed(input) => Some(*input.pat),
            FnArg::Receiver(_) => None,
        });
    Some(Closure {
        parameters: parameters.collect(),
        body: Expr::Block(syn::ExprBlock {
            attrs: Vec::new(),
            label: None,
            block: *function.block,
        }),
        captured: Vec::new(),
    })
}

impl Body<'_> {
    /// A name that is no variable.
    pub(super) fn constant(&mut self, path: &ExprPath) -> Result<Term> {
        if let Some((format, member)) = self.member(&path.path)? {
            return match member.as_str() {
                "IS_FLOAT" => Ok(Term::Known(format == F32)),
                _ => refuse(path, "the only constant of a format is `IS_FLOAT`"),
            };
        }
        match (
            text(path).as_str(),
            self.instance.dimension,
            self.is_in_prelude,
        ) {
            ("N", Some(dimension), _) => Ok(Term::Literal(dimension as f64, true)),
            ("IS_COARSE", _, true) => Ok(Term::Known(self.mode == Mode::Coarse)),
            ("IS_HELIUM", _, true) => Ok(Term::Known(self.target == Target::Helium)),
            ("IS_STRICT", _, true) => Ok(Term::Known(self.mode == Mode::Strict)),
            ("HAS_FPU", _, true) => Ok(Term::Known(self.target.has_fpu())),
            _ => refuse(
                path,
                "a kernel sees only its own names: pass this as a parameter",
            ),
        }
    }

    /// Splits `T::name` into a format and the name.
    fn member(&self, path: &Path) -> Result<Option<(Format, String)>> {
        let mut owner = path.segments.clone();
        let member = owner.pop().filter(|_| !owner.is_empty());
        owner.pop_punct();
        member
            .map(|member| Ok((self.format(owner)?, text(member))))
            .transpose()
    }

    pub(super) fn call(&mut self, call: &ExprCall) -> Result<Term> {
        let Expr::Path(ExprPath { path, .. }) = &*call.func else {
            return refuse(&call.func, "expected the name of a function or a closure");
        };
        if self.is_in_prelude && path.is_ident("require") {
            return match self.term(&call.args[0])? {
                Term::Known(true) => Ok(Term::Unit),
                _ => refuse(call, text(&call.args[1]).trim_matches('"')),
            };
        }
        let arguments: Vec<Term> = call
            .args
            .iter()
            .map(|a| self.term(a))
            .collect::<Result<_>>()?;
        let local = path.get_ident().and_then(|name| self.scope.position(name));
        let result = match (
            local.map(|at| &self.scope.names[at].binding),
            self.member(path)?,
        ) {
            (Some(Binding::Local(Term::Closure(closure))), _) => {
                return self.enter(&Rc::clone(closure), &arguments, call);
            }
            (_, Some((format, member))) => self.constructor(format, &member, &arguments),
            _ => self.function(&text(path), &arguments),
        };
        result.map_err(|message| Error::new_spanned(call, message))
    }

    fn constructor(
        &mut self,
        format: Format,
        name: &str,
        arguments: &[Term],
    ) -> maths::Result<Term> {
        let value = match (name, arguments) {
            ("from", [term]) => self.program.convert(term, format, self.target)?,
            ("from_bits", [term]) => {
                let bits = self.program.value_in(term, format.of_bits())?;
                self.program.cast(bits, format.kind)
            }
            _ => return Err("a format has the functions `from(a)` and `from_bits(a)`".into()),
        };
        Ok(Number { format, value }.into())
    }

    fn function(&mut self, name: &str, arguments: &[Term]) -> maths::Result<Term> {
        match (name, arguments, self.is_in_prelude) {
            ("common_len", [a, b], true) => match (a, b) {
                (Term::Array(a), Term::Array(b)) if a.len() == b.len() => {
                    Ok(Term::Literal(a.len() as f64, true))
                }
                _ => mismatch(&a.describe(), b),
            },
            // The second, which must have the format of the first.
            ("like", [model, term], true) => {
                let (format, [_, value]) = self.program.pair(model, term)?;
                Ok(Number { format, value }.into())
            }
            // These bits, saturated, in the format of the first.
            ("with_bits", [model, bits], true) => {
                let format = self.program.number(model)?.format;
                let bits = self.program.value_in(bits, I32)?;
                Ok(Number {
                    format,
                    value: self.program.narrow(bits, format.kind),
                }
                .into())
            }
            (.., false) if name.starts_with('_') => {
                Err(format!("a kernel has no function `{name}`"))
            }
            _ => self.call_prelude(name, arguments),
        }
    }

    fn call_prelude(&mut self, name: &str, arguments: &[Term]) -> maths::Result<Term> {
        let function = prelude(name).ok_or_else(|| format!("a kernel has no function `{name}`"))?;
        let was_in_prelude = std::mem::replace(&mut self.is_in_prelude, true);
        let result = self.enter(&function, arguments, name);
        self.is_in_prelude = was_in_prelude;
        result.map_err(|error| error.to_string())
    }

    pub(super) fn method_call(&mut self, call: &ExprMethodCall) -> Result<Term> {
        if let Some(turbofish) = &call.turbofish {
            return refuse(turbofish, "no method of a kernel takes generics");
        }
        let receiver = match self.column_named(&call.receiver) {
            Some(column) => self.column(column),
            None => self.term(&call.receiver)?,
        };
        let arguments: Vec<Term> = call
            .args
            .iter()
            .map(|a| self.term(a))
            .collect::<Result<_>>()?;
        let result = self.method(&receiver, &call.method.to_string(), &arguments);
        result.map_err(|message| Error::new_spanned(call, message))
    }

    fn method(&mut self, a: &Term, name: &str, arguments: &[Term]) -> maths::Result<Term> {
        match (a, name, arguments, self.is_in_prelude) {
            (Term::Array(items), "len", [], _) => Ok(Term::Literal(items.len() as f64, true)),
            (_, "at_least", [b], _) => self.program.bound(Op::Max, a, b),
            (_, "at_most", [b], _) => self.program.bound(Op::Min, a, b),
            (_, "lerp", [b, fraction], _) => self.program.lerp(a, b, fraction),
            (_, "wrapping_add", [b], _) => self.both(Op::Add, a, b),
            (_, "wrapping_sub", [b], _) => self.both(Op::Sub, a, b),
            (_, "wrapping_mul", [b], _) => self.integers(Op::Mul, a, b),
            (_, "abs", [], _) => self.one(Op::Abs, a),
            (_, "sqrt", [], _) => self.root(a, Self::sqrt),
            (_, "inverse_sqrt", [], _) => self.root(a, Self::inverse_sqrt),
            (_, "to_bits", [], _) => {
                let Number { format, value } = self.program.number(a)?;
                let format = format.of_bits();
                Ok(Number {
                    format,
                    value: self.program.cast(value, format.kind),
                }
                .into())
            }
            (_, "is_float", [], true) => match self.program.number(a)?.format {
                Format {
                    meaning: Meaning::Float,
                    ..
                } => Ok(Term::Known(true)),
                Format {
                    meaning: Meaning::Fixed(..=15),
                    ..
                } => Ok(Term::Known(false)),
                _ => mismatch("`f32`, or fixed point of at most 16 bits", a),
            },
            (_, "leading_zeros", [], true) => self.one(Op::LeadingZeros, a),
            (_, "shr_logical", &[Term::Literal(shift, _)], true) => {
                self.one(Op::ShrLogical(shift as u32), a)
            }
            // The caller knows that half a step can be added without overflow.
            (_, "shr_rounding", &[Term::Literal(shift, _)], true) => {
                let (value, half) = (self.program.value_in(a, I32)?, 1 << (shift as u32 - 1));
                let room = i32::MIN.into()..=i64::from(i32::MAX) - half;
                self.program.assume(value, &room);
                self.one(Op::ShrRounding(shift as u32), a)
            }
            (_, "exact_sqrt", [], true) => self.one(Op::Sqrt, a),
            (_, "min" | "max" | "clamp", ..) => Err(format!(
                "a kernel has no `{name}`: use `at_least` and `at_most`, which keep a NaN"
            )),
            _ => Err(format!(
                "a kernel has no method `{name}` of {} arguments",
                arguments.len()
            )),
        }
    }

    fn one(&mut self, op: Op, a: &Term) -> maths::Result<Term> {
        let Number { format, value } = self.program.number(a)?;
        Ok(Number {
            format,
            value: self.program.apply(op, &[value]),
        }
        .into())
    }

    fn both(&mut self, op: Op, a: &Term, b: &Term) -> maths::Result<Term> {
        let (format, inputs) = self.program.pair(a, b)?;
        Ok(Number {
            format,
            value: self.program.apply(op, &inputs),
        }
        .into())
    }

    pub(super) fn integers(&mut self, op: Op, a: &Term, b: &Term) -> maths::Result<Term> {
        let result = self.both(op, a, b)?;
        match result.format() {
            Some(format) if format.of_bits() == format => Ok(result),
            _ => mismatch("an integer", &result),
        }
    }

    pub(super) fn quotient(&mut self, a: &Term, b: &Term) -> maths::Result<Term> {
        match (a, b) {
            (&Term::Literal(a, is_a_whole), &Term::Literal(b, is_b_whole)) if b != 0.0 => {
                let is_whole = is_a_whole && is_b_whole;
                Ok(Term::Literal(
                    if is_whole { (a / b).trunc() } else { a / b },
                    is_whole,
                ))
            }
            _ if a.format().or(b.format()) == Some(F32) => self.both(Op::Div, a, b),
            _ => Err("only `f32` can be divided".into()),
        }
    }

    pub(super) fn shift(&mut self, is_left: bool, a: &Term, b: &Term) -> maths::Result<Term> {
        if let (&Term::Literal(a, true), &Term::Literal(b @ 0.0..32.0, true)) = (a, b) {
            return Ok(Term::Literal(
                (a * (if is_left { b } else { -b }).exp2()).floor(),
                true,
            ));
        }
        let Number { format, value } = self.program.number(a)?;
        let value = match *b {
            _ if format.of_bits() != format => return mismatch("an integer", a),
            Term::Literal(shift, true) if (0.0..format.kind.bits().into()).contains(&shift) => {
                let op = match (is_left, format.kind.is_unsigned()) {
                    (true, _) => Op::Shl,
                    (false, true) => Op::ShrLogical,
                    (false, false) => Op::Shr,
                };
                self.program.apply(op(shift as u32), &[value])
            }
            Term::Literal(..) => {
                return Err(format!("`{}` cannot be shifted by that", format.name));
            }
            _ if format != I32 => return Err("only `i32` can be shifted by a variable".into()),
            _ => {
                let mut shift = self.program.value_in(b, I32)?;
                let (min, max) = self.program[shift].range.clone().into_inner();
                if min < 0 || max > 31 {
                    shift = self.program.apply_constant(Op::BitAnd, shift, 31);
                }
                self.program
                    .apply(if is_left { Op::ShlBy } else { Op::ShrBy }, &[value, shift])
            }
        };
        Ok(Number { format, value }.into())
    }

    /// Back ends take roots in different ways, and the limit on operations is the same for all.
    fn root(
        &mut self,
        a: &Term,
        take: fn(&mut Self, &Term) -> maths::Result<Term>,
    ) -> maths::Result<Term> {
        let before = self.program.nodes.len();
        let root = take(self, a)?;
        self.padding += ROOT_OPERATIONS.saturating_sub(self.program.nodes.len() - before);
        Ok(root)
    }

    fn approximates_roots(&self) -> bool {
        self.mode != Mode::Strict && self.target == Target::Helium
    }

    fn inverse_sqrt(&mut self, a: &Term) -> maths::Result<Term> {
        self.program.value_in(a, F32)?;
        if self.approximates_roots() {
            return self.call_prelude("_approximate_inverse_sqrt", std::slice::from_ref(a));
        }
        let root = self.one(Op::Sqrt, a)?;
        self.both(Op::Div, &Term::Literal(1.0, false), &root)
    }

    fn sqrt(&mut self, a: &Term) -> maths::Result<Term> {
        // The square has twice the root's bits after the point.
        let (format, square) = match (a, a.format()) {
            (_, Some(F32)) if self.approximates_roots() => {
                let inverse = self.inverse_sqrt(a)?;
                return self.program.product(a, &inverse);
            }
            (_, Some(F32)) => return self.one(Op::Sqrt, a),
            (Term::Exact(exact), Some(format))
                if exact.base.is_none() && fraction_bits(format) == Some(exact.extra_bits) =>
            {
                (format, self.program.long_sum(exact))
            }
            _ => {
                let Number { format, value } = self.program.number(a)?;
                let value = self.program.cast(value, Kind::I32);
                match (format, fraction_bits(format)) {
                    (Q30, _) => (Q15, value),
                    (_, Some(bits)) => (format, self.program.apply(Op::Shl(bits), &[value])),
                    (_, None) => (format, self.program.apply_constant(Op::Mul, value, 255)),
                }
            }
        };
        let root = self.integer_sqrt(square)?;
        Ok(Number {
            format,
            value: self.program.narrow(root, format.kind),
        }
        .into())
    }

    fn integer_sqrt(&mut self, square: Value) -> maths::Result<Value> {
        let value = self.program.apply_constant(Op::Max, square, 0);
        let root = self.call_prelude("_integer_sqrt", &[Number { format: I32, value }.into()])?;
        let root = self.program.value_in(&root, I32)?;
        Ok(self
            .program
            .assume(root, &(0..=i64::from(i32::MAX.isqrt()) + 1)))
    }
}
