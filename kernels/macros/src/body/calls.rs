//! The methods, functions and constants that a kernel's body can name.

use std::rc::Rc;

use syn::{Error, Expr, ExprCall, ExprMethodCall, ExprPath, Path, Result};

use super::Body;
use super::scope::{Binding, Closure};
use super::term::{Number, Term};
use super::values::{self, format_of, mismatch};
use crate::format::{F32, Format, I32, Kind, U8, U32, USIZE};
use crate::program::Op;
use crate::signature::Mode;
use crate::target::Target;
use crate::{refuse, text};

const PRELUDE: &str = include_str!("prelude.rs.in");

/// The methods of `f32` that `libm` computes, each with the name and the number of arguments that it has there.
const LIBM: [(&str, &str, usize); 17] = [
    ("acos", "acosf", 1),
    ("asin", "asinf", 1),
    ("atan", "atanf", 1),
    ("atan2", "atan2f", 2),
    ("cbrt", "cbrtf", 1),
    ("cos", "cosf", 1),
    ("exp", "expf", 1),
    ("exp2", "exp2f", 1),
    ("hypot", "hypotf", 2),
    ("ln", "logf", 1),
    ("log10", "log10f", 1),
    ("log2", "log2f", 1),
    ("mul_add", "fmaf", 3),
    ("powf", "powf", 2),
    ("sin", "sinf", 1),
    ("tan", "tanf", 1),
    ("tanh", "tanhf", 1),
];

/// The prelude's function of this name. Only that one is parsed.
fn prelude(name: &str) -> Option<Closure> {
    let source = &PRELUDE[PRELUDE.find(&format!("\nfn {name}("))?..];
    let source = &source[..source.find("\n}")? + 2];
    let function = syn::parse_str(source).expect("the prelude has functions");
    Some(Closure::of_function(&function, Vec::new()))
}

impl Body<'_> {
    /// A name that is no variable.
    pub(super) fn constant(&mut self, path: &ExprPath) -> Result<Term> {
        let named = Term::Named(Rc::new(Expr::Path(path.clone())));
        if let Some((format, member)) = self.member(&path.path) {
            let (min, max) = format.kind.range().into_inner();
            let term = match (member.as_str(), format == F32) {
                ("IS_FLOAT", is_float) => return Ok(Term::Known(is_float)),
                ("ZERO", _) => Term::whole(0),
                ("MIN", true) => Term::number(F32, self.program.float(f32::MIN)),
                ("MAX", true) => Term::number(F32, self.program.float(f32::MAX)),
                ("MIN_POSITIVE", true) => Term::number(F32, self.program.float(f32::MIN_POSITIVE)),
                ("MIN", _) => Term::number(format, self.program.constant(format.kind, min)),
                ("MAX", _) => Term::number(format, self.program.constant(format.kind, max)),
                ("DELTA", false) => Term::number(format, self.program.constant(format.kind, 1)),
                ("BITS", _) => return Ok(Term::whole(format.kind.bits())),
                _ => named,
            };
            return self
                .stored(&term, format)
                .or_else(|message| refuse(path, message));
        }
        let name = text(path);
        match (name.as_str(), self.instance.dimension, self.is_in_prelude) {
            ("N", Some(dimension), _) => Ok(Term::whole(dimension as u32)),
            ("IS_COARSE", _, true) => Ok(Term::Known(self.mode == Mode::Coarse)),
            ("IS_HELIUM", _, true) => Ok(Term::Known(self.target == Target::Helium)),
            ("IS_STRICT", _, true) => Ok(Term::Known(self.mode == Mode::Strict)),
            ("HAS_FPU", _, true) => Ok(Term::Known(self.target.has_fpu())),
            _ if name.contains(char::is_uppercase) => Ok(named),
            _ => refuse(
                path,
                format!("there is no variable `{name}` here, and a constant's name has capitals"),
            ),
        }
    }

    /// Splits `T::name` into a format and the name.
    fn member(&self, path: &Path) -> Option<(Format, String)> {
        let mut owner = path.segments.clone();
        let member = owner.pop().filter(|_| !owner.is_empty())?;
        owner.pop_punct();
        Some((self.format(owner).ok()?, text(member)))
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
        if let Some((format, member)) = self.member(path)
            && let (
                "lit",
                Some(Expr::Lit(syn::ExprLit {
                    lit: syn::Lit::Str(number),
                    ..
                })),
            ) = (member.as_str(), call.args.first())
        {
            let term = self.term(&number.parse()?)?;
            return self
                .stored(&term, format)
                .or_else(|message| refuse(call, message));
        }
        let arguments: Vec<Term> = call
            .args
            .iter()
            .map(|a| self.term(a))
            .collect::<Result<_>>()?;
        let local = path.get_ident().and_then(|name| self.scope.position(name));
        let result = match (
            local.map(|at| &self.scope.names[at].binding),
            self.member(path),
        ) {
            (Some(Binding::Local(Term::Closure(closure))), _) => {
                return self.enter(&Rc::clone(closure), &arguments, call);
            }
            (Some(Binding::Later), _) => return refuse(path, super::DECLARED_LATER),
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
    ) -> values::Result<Term> {
        // In Rust, `from` takes a `u8` for an integer wherever that fits.
        let holds_bytes = format.is_fixed()
            && format.kind.range().end() >> format.fraction_bits().unwrap_or(0) >= 255;
        let value = match (name, arguments) {
            ("from", [term])
                if term.format() == Some(U8) && format == F32 && !self.has_levels() =>
            {
                return Err(
                    "a `u8` is an integer or a level: write `a as f32` for 0 to 255, \
                    and `f32::from_level(a)` for 0 to 1"
                        .into(),
                );
            }
            ("from", [term]) if term.format() == Some(U8) && holds_bytes && !self.has_levels() => {
                return Err(format!(
                    "a `u8` is an integer or a level: write `{0}::from(a as i32)` for 0 to 255, and `{0}::from_level(a)` for 0 to 1",
                    format.name
                ));
            }
            ("from_num", [term @ Term::Literal(_)]) => self.value_in(term, format)?,
            ("from", [term]) => self.convert(term, format)?,
            ("from_level", [term]) if !format.is_integer() => {
                let level = self.stored(term, U8)?;
                self.convert(&level, format)?
            }
            ("from_bits", [term]) => {
                let bits = match term.format() {
                    Some(own) if own.is_integer() && own.kind.bits() == format.kind.bits() => own,
                    _ => format.of_bits(),
                };
                let bits = self.value_in(term, bits)?;
                let bits = self.program.cast(bits, format.of_bits().kind);
                self.program.cast(bits, format.kind)
            }
            (_, [receiver, others @ ..]) if !name.starts_with("from") => {
                let receiver = if receiver.format() == Some(format) {
                    receiver.clone()
                } else {
                    self.stored(receiver, format)?
                };
                return self.method(&receiver, name, others);
            }
            _ => {
                return Err(
                    "a format has the functions `from(a)`, `from_level(a)` and `from_bits(a)`"
                        .into(),
                );
            }
        };
        Ok(Term::number(format, value))
    }

    fn function(&mut self, name: &str, arguments: &[Term]) -> values::Result<Term> {
        match (name, arguments, self.is_in_prelude) {
            ("common_len", [a, b], true) => match (a, b) {
                (Term::Array(a), Term::Array(b)) if a.len() == b.len() => {
                    Ok(Term::whole(a.len() as u32))
                }
                _ => mismatch(&a.describe(), b),
            },
            // The second, as a variable with the format of the first holds it.
            ("like", [model, term], true) => self.stored(term, format_of(model, term)?),
            // The same for the format of a fraction of the first.
            ("ratio_like", [model, term], true) => {
                self.stored(term, format_of(model, model)?.ratio())
            }
            // One of the two that has a format.
            ("either", [a, b], true) => Ok(if a.is_formless() { b } else { a }.clone()),
            // These bits, saturated, in the format of the first.
            ("with_bits", [model, bits], true) => {
                let (format, bits) = (
                    format_of(model, model)?,
                    self.value_in(bits, bits.format().unwrap_or(I32))?,
                );
                Ok(Term::number(format, self.program.narrow(bits, format.kind)))
            }
            (.., true) => self.call_prelude(name, arguments),
            _ if name.starts_with('_') || prelude(name).is_none() => Err(format!(
                "a kernel has no function `{name}`: define it within the body, before the functions that call it"
            )),
            _ => self.call_prelude(name, arguments),
        }
    }

    pub(super) fn call_prelude(&mut self, name: &str, arguments: &[Term]) -> values::Result<Term> {
        let function = prelude(name).expect("the prelude has that function");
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

    fn method(&mut self, a: &Term, name: &str, arguments: &[Term]) -> values::Result<Term> {
        let all = [std::slice::from_ref(a), arguments].concat();
        let (is_float, is_integer) = (
            a.format() == Some(F32),
            a.format().is_some_and(Format::is_integer),
        );
        match (a, name, arguments, self.is_in_prelude) {
            (Term::Array(items), "len", [], _) => Ok(Term::whole(items.len() as u32)),
            (Term::Named(list), "len", [], _) => self.stored(
                &Term::Named(Rc::new(syn::parse_quote!((#list.len())))),
                USIZE,
            ),
            (&Term::Table(nth), "len", [], _) => {
                let list = &self.tables[nth].expression;
                self.stored(
                    &Term::Named(Rc::new(syn::parse_quote!(<[_]>::len(#list)))),
                    USIZE,
                )
            }
            (_, "at_least", [b], _) => self.bound(Op::Max, a, b),
            (_, "at_most", [b], _) => self.bound(Op::Min, a, b),
            (_, "wrapping_add", [b], _) => self.both(Op::Add, a, b),
            (_, "wrapping_sub", [b], _) => self.both(Op::Sub, a, b),
            (_, "wrapping_mul", [b], _) => self.integers(Op::Mul, a, b),
            (_, "saturating_mul", [_], _) if a.format() == Some(U8) && self.has_levels() => Err(
                "a `u8` here may be a level: write `T::from(a * b)`, or widen it with `as u16`"
                    .into(),
            ),
            (_, "saturating_mul", [b], _)
                if is_integer && b.format().is_none_or(Format::is_integer) =>
            {
                self.integer_product(a, b)
            }
            (_, "scale", [b], _) if format_of(a, b)? == U8 => self.both(Op::Scale(8), a, b),
            (_, "abs", [], _) => self.magnitude(a),
            (_, "floor", [], _) if !is_float && a.format() != Some(U8) => self.floor(a),
            (_, "sqrt", [], _) => self.root(a, Self::sqrt),
            (_, "inverse_sqrt", [], _) => self.root(a, Self::inverse_sqrt),
            (_, "to_bits", [], _) => {
                let Number { format, value } = self.number(a)?;
                let bits = if format == F32 && !self.is_in_prelude {
                    U32
                } else {
                    format.of_bits()
                };
                Ok(Term::number(bits, self.program.cast(value, bits.kind)))
            }
            (_, "is_float", [], true) => Ok(Term::Known(format_of(a, a)? == F32)),
            (_, "is_fixed", [], true) => Ok(Term::Known(format_of(a, a)?.is_fixed())),
            (_, "width", [], true) => Ok(Term::whole(format_of(a, a)?.kind.bits())),
            (_, "between", [b, fraction], true) => self.between(a, b, fraction),
            (_, "leading_zeros", [], true) => self.one(Op::LeadingZeros, a),
            (_, "shr_logical", [shift], true) if let Some(shift) = shift.as_whole() => {
                self.one(Op::ShrLogical(shift as u32), a)
            }
            // The caller knows that half a step can be added without overflow.
            (_, "shr_rounding", [shift], true) if let Some(shift) = shift.as_whole() => {
                let Number { format, value } = self.number(a)?;
                let (min, max) = format.kind.range().into_inner();
                self.program
                    .assume(value, &(min..=max - (1 << (shift - 1))));
                self.one(Op::ShrRounding(shift as u32), a)
            }
            (_, "exact_sqrt", [], true) => self.one(Op::Sqrt, a),
            _ if is_float
                && self.mode != Mode::Strict
                && prelude(&format!("_fast_{name}")).is_some() =>
            {
                self.call_prelude(&format!("_fast_{name}"), &all)
            }
            _ if prelude(&format!("__{name}")).is_some() => {
                self.call_prelude(&format!("__{name}"), &all)
            }
            _ if let Some(&(_, function, _)) = LIBM
                .iter()
                .find(|entry| (entry.0, entry.2) == (name, all.len())) =>
            {
                let inputs = all
                    .iter()
                    .map(|term| self.value_in(term, F32))
                    .collect::<values::Result<Vec<_>>>();
                let inputs = inputs.map_err(|message| {
                    format!("{message}: `{name}` is for floats, so write `f32::from(a)`")
                })?;
                Ok(Term::number(
                    F32,
                    self.program.push(Op::Call(function), Kind::F32, &inputs),
                ))
            }
            _ => Err(format!(
                "a kernel has no method `{name}` of {} arguments: the docs of `#[kernel]` list those that it has",
                arguments.len()
            )),
        }
    }
}
