//! Terms as values of a format: literals, the author's constants, and numbers that are rounded.

use std::rc::Rc;

use syn::{Expr, parse_quote};

use super::exact::Exact;
use super::term::{Literal, Number, Term};
use super::{Body, External};
use crate::format::{BOOL, Format, Kind, Meaning};
use crate::program::{Op, Relation, Value};

/// The error is a message, to which the caller adds a place.
pub type Result<T> = std::result::Result<T, String>;

pub fn mismatch<T>(expected: &str, found: &Term) -> Result<T> {
    Err(format!("expected {expected}, found {}", found.describe()))
}

/// The literal times 2 to the power of `bits`, rounded down, and whether that is exact.
pub fn scaled(literal: Literal, bits: u32) -> (i128, bool) {
    match literal {
        Literal::Whole(whole) => (whole.saturating_mul(1 << bits), true),
        Literal::Real(real, _) => {
            let scaled = real * f64::from(bits).exp2();
            (scaled.floor() as i128, scaled.fract() == 0.0)
        }
    }
}

fn nearest(literal: Literal, bits: u32) -> i128 {
    scaled(literal, bits + 1).0.saturating_add(1) >> 1
}

/// The nearest number of the format's steps, which may be beyond its range.
fn steps(literal: Literal, format: Format) -> Result<i128> {
    let steps = match (format.meaning, literal) {
        _ if !literal.double().is_finite() => None,
        (Meaning::Fixed(bits), _) => Some(nearest(literal, bits)),
        (Meaning::Level, Literal::Real(real, _)) => {
            Some(nearest(Literal::Real(real * 255.0, 0.0), 0))
        }
        (Meaning::Level | Meaning::Integer, Literal::Whole(whole)) => Some(whole),
        _ => None,
    };
    match (steps, literal.double()) {
        (None, _) => cannot_hold(literal, format),
        (Some(0), real) if real != 0.0 => Err(format!(
            "{real:?} rounds to nothing in `{}`: use a finer format",
            format.name
        )),
        (Some(steps), _) => Ok(steps),
    }
}

fn cannot_hold<T>(literal: Literal, format: Format) -> Result<T> {
    Err(format!(
        "`{}` cannot hold {:?}",
        format.name,
        literal.double()
    ))
}

/// The term as an expression for Rust to evaluate, if it is constant.
pub fn constant_expression(term: &Term) -> Option<Expr> {
    let literal = match *term {
        Term::Named(ref named) => return Some((**named).clone()),
        Term::Literal(Literal::Whole(whole)) => proc_macro2::Literal::i128_unsuffixed(whole),
        // Folded, it is right for only one width.
        Term::Literal(Literal::Real(double, single))
            if single.is_finite() && double as f32 == single =>
        {
            proc_macro2::Literal::f64_unsuffixed(double)
        }
        _ => return None,
    };
    Some(parse_quote!((#literal)))
}

impl Body<'_> {
    /// `term` in `format`, which it has already unless it has none. This is where fixed point is rounded.
    pub(super) fn value_in(&mut self, term: &Term, format: Format) -> Result<Value> {
        match term {
            Term::Number(number) if number.format == format => Ok(number.value),
            Term::Exact(own, exact) if *own == format => {
                let bits = format.fraction_bits().unwrap_or(0);
                Ok(self.program.round(exact, bits, format.kind))
            }
            &Term::Literal(literal) => self.literal_in(literal, format),
            Term::Named(named) if let Some(term) = self.in_parts(named, format) => {
                self.value_in(&term?, format)
            }
            Term::Inverted(inner) => {
                let number = self.stored(inner, format)?;
                let inverted = self.not(&number)?;
                self.value_in(&inverted, format)
            }
            Term::Shifted(is_left, both) => {
                let number = self.stored(&both[0], format)?;
                let shifted = self.shift(*is_left, &number, &both[1])?;
                self.value_in(&shifted, format)
            }
            Term::Named(named) => {
                let nth = self.uniforms + position(&mut self.constants, named, format, None);
                Ok(self.program.push(Op::Uniform(nth), format.kind, &[]))
            }
            Term::Item(named, index) => {
                let nth = position(&mut self.tables, named, format, None);
                Ok(self
                    .program
                    .push(Op::Lookup(nth, 0), format.kind, &[*index]))
            }
            Term::Either(condition, arms) => {
                let [yes, no] = [
                    self.value_in(&arms[0], format)?,
                    self.value_in(&arms[1], format)?,
                ];
                Ok(self.program.select(*condition, yes, no))
            }
            Term::Bool(_) | Term::Known(_) if format == BOOL => self.bit(term, format.kind),
            _ => mismatch(&format!("`{}`", format.name), term),
        }
    }

    /// Arithmetic on constants of fixed point, which is exact here and would not be in Rust.
    fn in_parts(&mut self, constant: &Expr, format: Format) -> Option<Result<Term>> {
        let Expr::Paren(inner) = constant else {
            return None;
        };
        let mut part = |part: &Expr| match part {
            Expr::Paren(inner) if matches!(*inner.expr, Expr::Lit(_)) => {
                self.term(part).map_err(|error| error.to_string())
            }
            _ => self
                .exact_in(&Term::Named(Rc::new(part.clone())), format)
                .map(|exact| Term::Exact(format, exact)),
        };
        match (&*inner.expr, format.is_fixed()) {
            (Expr::Binary(binary), true) => {
                let both = part(&binary.left).and_then(|left| Ok([left, part(&binary.right)?]));
                Some(both.and_then(|[left, right]| self.operate(binary.op, &left, &right)))
            }
            (
                Expr::Unary(syn::ExprUnary {
                    op: syn::UnOp::Neg(_),
                    expr,
                    ..
                }),
                true,
            ) => Some(part(expr).and_then(|term| self.negate(&term))),
            _ => None,
        }
    }

    /// The term for a value in `format`.
    pub(super) fn term_of(&mut self, format: Format, value: Value) -> Term {
        if format != BOOL {
            return Term::number(format, value);
        }
        let zero = self.program.constant(format.kind, 0);
        Term::Bool(self.program.compare_values(Relation::Greater, value, zero))
    }

    /// `term` as a variable of `format` holds it.
    pub(super) fn stored(&mut self, term: &Term, format: Format) -> Result<Term> {
        if format == BOOL && !term.is_formless() {
            return self.truth(term).map(|_| term.clone());
        }
        let value = self.value_in(term, format)?;
        Ok(self.term_of(format, value))
    }

    pub(super) fn number(&mut self, term: &Term) -> Result<Number> {
        let format = format_of(term, term)?;
        self.value_in(term, format)
            .map(|value| Number { format, value })
    }

    /// Two numbers of one format.
    pub(super) fn pair(&mut self, a: &Term, b: &Term) -> Result<(Format, [Value; 2])> {
        let format = format_of(a, b)?;
        Ok((
            format,
            [self.value_in(a, format)?, self.value_in(b, format)?],
        ))
    }

    pub(super) fn truth(&mut self, term: &Term) -> Result<Value> {
        match *term {
            Term::Bool(value) => Ok(value),
            Term::Known(truth) => Ok(self.program.constant(Kind::Bool, truth.into())),
            Term::Named(_) | Term::Item(..) => {
                let stored = self.stored(term, BOOL)?;
                self.truth(&stored)
            }
            _ => mismatch("`bool`", term),
        }
    }

    /// A truth as 1 or 0.
    pub(super) fn bit(&mut self, term: &Term, kind: Kind) -> Result<Value> {
        let (truth, [one, zero]) = (
            self.truth(term)?,
            [1, 0].map(|bit| self.program.constant(kind, bit)),
        );
        Ok(self.program.select(truth, one, zero))
    }

    fn literal_in(&mut self, literal: Literal, format: Format) -> Result<Value> {
        if format.meaning == Meaning::Float && literal.single().is_finite() {
            return Ok(self.program.float(literal.single()));
        }
        let (mut steps, range) = (steps(literal, format)?, format.kind.range());
        // Generic code may say 1, where a fraction ends a step short of that.
        steps -= i128::from(literal.double() == 1.0 && steps == range.end() + 1);
        match range.contains(&steps) {
            true => Ok(self.program.constant(format.kind, steps)),
            false => cannot_hold(literal, format),
        }
    }

    /// `term`, which has `format` or none, without rounding or saturation. A literal has the format's step.
    pub(super) fn exact_in(&mut self, term: &Term, format: Format) -> Result<Exact> {
        let value = match term {
            Term::Exact(own, exact) if *own == format => return Ok(exact.clone()),
            Term::Named(named) if let Some(term) = self.in_parts(named, format) => {
                return self.exact_in(&term?, format);
            }
            Term::Either(condition, arms) => {
                let arms = [
                    self.exact_in(&arms[0], format)?,
                    self.exact_in(&arms[1], format)?,
                ];
                return Ok(Exact::Choice(*condition, Box::new(arms)));
            }
            &Term::Literal(literal) => self
                .program
                .fitting_constant(format.kind, steps(literal, format)?),
            _ => self.value_in(term, format)?,
        };
        Ok(Exact::plain(value, format.fraction_bits().unwrap_or(0)))
    }

    /// `term` as a factor or a divisor of a number in `format`. It may have any format with a point.
    pub(super) fn factor(&mut self, term: &Term, format: Format) -> Result<Exact> {
        match (term, term.format()) {
            (&Term::Literal(literal), _) if literal.double().is_finite() => {
                // As many bits as the format's own instructions take, but all after the point for a usual fraction.
                let kind = Kind::signed(format.kind.bits().clamp(16, 32));
                let (usual, size) = (kind.bits() - 1, literal.double().abs());
                let mut bits = match literal {
                    Literal::Whole(_) => 0,
                    _ if (1.0 / 32.0..1.0).contains(&size) || size == 0.0 => usual,
                    _ => (f64::from(usual) - 1.0 - size.log2().floor()).clamp(0.0, 100.0) as u32,
                };
                let mut steps = nearest(literal, bits);
                while bits > usual && steps % 2 == 0 {
                    (bits, steps) = (bits - 1, steps / 2);
                }
                if steps == 0 && size != 0.0 {
                    return cannot_hold(literal, format);
                }
                Ok(Exact::plain(
                    self.program.fitting_constant(kind, steps),
                    bits,
                ))
            }
            (Term::Either(condition, arms), _) => {
                let arms = [
                    self.factor(&arms[0], format)?,
                    self.factor(&arms[1], format)?,
                ];
                Ok(Exact::Choice(*condition, Box::new(arms)))
            }
            (_, Some(own)) if own.fraction_bits().is_some() => self.exact_in(term, own),
            _ => self.exact_in(term, format),
        }
    }
}

/// The format of the first of two numbers that has one.
pub fn format_of(a: &Term, b: &Term) -> Result<Format> {
    let expected = match a {
        Term::Named(_) | Term::Item(..) => {
            "a number whose format is known, as after `let n: u16 = TABLE[i]`"
        }
        _ => "a number whose format is known, as after `let n: i32 = 0`",
    };
    a.format()
        .or(b.format())
        .map_or_else(|| mismatch(expected, a), Ok)
}

/// Where a list has this expression in this format. It is added if need be.
pub fn position(
    list: &mut Vec<External>,
    expression: &Rc<Expr>,
    format: Format,
    fields: Option<usize>,
) -> usize {
    let wanted = External {
        expression: Rc::clone(expression),
        format,
        fields,
    };
    list.iter()
        .position(|own| *own == wanted)
        .unwrap_or_else(|| {
            list.push(wanted);
            list.len() - 1
        })
}
