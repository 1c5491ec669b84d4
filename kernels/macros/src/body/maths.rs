//! What the operators of numbers mean in each format.

use super::Body;
use super::exact::{Exact, Part};
use super::term::{Literal, Number, Term};
use super::values::{Result, format_of, mismatch, scaled};
use crate::format::{F32, Format, Kind, Meaning, U8};
use crate::program::{Op, Relation, Value};

pub const WIDTH_MATTERS: &str =
    "this differs between `f32` and `f64`: give a literal its type, as in `0.1_f32`";

/// The format of two operands, if they are computed without rounding.
fn exact_format(a: &Term, b: &Term) -> Option<Format> {
    let is_exact = |term| matches!(term, &Term::Exact(..));
    let format = a.format().or(b.format());
    format.filter(|format| format.is_fixed() || is_exact(a) || is_exact(b))
}

/// Whether it is a number with bits after the point.
fn has_fraction(term: &Term) -> bool {
    match term {
        Term::Exact(..) | Term::Literal(Literal::Real(..)) => true,
        Term::Either(_, arms) => arms.iter().any(has_fraction),
        _ => term.format().is_some_and(Format::is_fixed),
    }
}

impl Body<'_> {
    /// `op` on two numbers as a variable of their format would hold them.
    pub(super) fn both(&mut self, op: Op, a: &Term, b: &Term) -> Result<Term> {
        let (format, inputs) = self.pair(a, b)?;
        Ok(Term::number(format, self.program.apply(op, &inputs)))
    }

    pub(super) fn one(&mut self, op: Op, a: &Term) -> Result<Term> {
        let Number { format, value } = self.number(a)?;
        Ok(Term::number(format, self.program.apply(op, &[value])))
    }

    fn exact_pair(&mut self, a: &Term, b: &Term, format: Format) -> Result<[Exact; 2]> {
        Ok([self.exact_in(a, format)?, self.exact_in(b, format)?])
    }

    /// `a + b`, or `a - b`.
    pub(super) fn sum(&mut self, a: &Term, b: &Term, subtracts: bool) -> Result<Term> {
        if let Some(format) = exact_format(a, b) {
            let [a, b] = self.exact_pair(a, b, format)?;
            return Ok(Term::Exact(
                format,
                self.program.exact_sum(&a, &b, subtracts),
            ));
        }
        let op = match (format_of(a, b)? == F32, subtracts) {
            (true, false) => Op::Add,
            (true, true) => Op::Sub,
            (false, false) => Op::AddSaturating,
            (false, true) => Op::SubSaturating,
        };
        self.both(op, a, b)
    }

    pub(super) fn negate(&mut self, term: &Term) -> Result<Term> {
        match *term {
            Term::Literal(Literal::Whole(whole)) => Ok(Term::whole(whole.saturating_neg())),
            Term::Literal(Literal::Real(double, single)) => {
                Ok(Term::Literal(Literal::Real(-double, -single)))
            }
            Term::Named(ref named) => {
                Ok(Term::Named(std::rc::Rc::new(syn::parse_quote!((-#named)))))
            }
            _ if term.format() == Some(F32) => self.one(Op::Neg, term),
            _ => self.sum(&Term::whole(0), term, true),
        }
    }

    pub(super) fn product(&mut self, a: &Term, b: &Term) -> Result<Term> {
        let (format, (a, b)) = (
            format_of(a, b)?,
            if a.is_formless() { (b, a) } else { (a, b) },
        );
        let is_one = matches!(b, Term::Literal(literal) if literal.double() == 1.0 && literal.single() == 1.0);
        match (format.meaning, b.as_whole()) {
            (Meaning::Float, _) if is_one => Ok(a.clone()),
            (Meaning::Float, _) => self.both(Op::Mul, a, b),
            (Meaning::Level, Some(whole @ 1..)) if self.has_levels() => Err(format!(
                "a level times {whole} would be times {whole}/255: write a fraction, or add"
            )),
            (Meaning::Level, None) if self.has_levels() || has_fraction(b) => {
                self.both(Op::Scale(8), a, b)
            }
            (Meaning::Level, None) => Err(
                "a `u8` is an integer or a level: for integers write `a as u16 * b as u16` \
                or `a.saturating_mul(b)`, and for `a * b / 255` write `a.scale(b)`"
                    .into(),
            ),
            _ if is_one && (has_fraction(a) || has_fraction(b)) => {
                Ok(Term::Exact(format, self.exact_in(a, format)?))
            }
            _ if has_fraction(a) || has_fraction(b) => {
                let (a, b) = (self.exact_in(a, format)?, self.factor(b, format)?);
                Ok(Term::Exact(format, self.program.exact_product(&a, &b)))
            }
            _ => self.integer_product(a, b),
        }
    }

    /// It saturates.
    pub(super) fn integer_product(&mut self, a: &Term, b: &Term) -> Result<Term> {
        let (format, inputs) = self.pair(a, b)?;
        let range = self.program.exact_range(Op::Mul, format.kind, &inputs);
        let product = match range.is_some_and(|range| format.kind.holds(&range)) {
            true => self.program.apply(Op::Mul, &inputs),
            false if format.kind == Kind::I64 => {
                return Err("this product can overflow: use `wrapping_mul`".into());
            }
            false => self.program.fit(Op::Mul, inputs),
        };
        Ok(Term::number(
            format,
            self.program.narrow(product, format.kind),
        ))
    }

    pub(super) fn quotient(&mut self, a: &Term, b: &Term) -> Result<Term> {
        let format = format_of(a, b)?;
        if format == F32 {
            return self.both(Op::Div, a, b);
        }
        if !has_fraction(a) && !has_fraction(b) || format == U8 {
            return self.integer_division(Op::Div, a, b);
        }
        let (dividend, divisor) = (self.exact_in(a, format)?, self.factor(b, format)?);
        let program = &mut self.program;
        let (bits, below) = (format.fraction_bits().unwrap_or(0), divisor.bits());
        let divisor = program.whole(&divisor, below);
        if let Op::Constant(steps @ 1..) = program[divisor].op
            && steps.count_ones() == 1
        {
            // The inverse of a power of two is exact.
            let inverse = (f64::from(below) - f64::from(steps.ilog2())).exp2();
            let inverse = Literal::Real(inverse, inverse as f32);
            let inverse = self.factor(&Term::Literal(inverse), format)?;
            return Ok(Term::Exact(
                format,
                self.program.exact_product(&dividend, &inverse),
            ));
        }
        let above = dividend.bits().max(bits + below);
        let inputs = [
            program.whole(&dividend, above),
            program.fit(Op::Shl(above - bits - below), [divisor]),
        ];
        let quotient = self.divided(Op::DivNearest, inputs, format.kind);
        Ok(Term::Exact(format, Exact::plain(quotient, bits)))
    }

    /// A quotient, which for a divisor of zero is the end of `kind` on the dividend's side.
    pub(super) fn divided(&mut self, op: Op, [a, b]: [Value; 2], kind: Kind) -> Value {
        let program = &mut self.program;
        let [a, b] = match op {
            Op::DivNearest => {
                let ends = [a, b].map(|value| program[value].range.clone().into_inner());
                let most = ends
                    .map(|(min, max)| max.max(-min))
                    .into_iter()
                    .max()
                    .unwrap_or(0)
                    .saturating_mul(4);
                program.unified([a, b], &(-most..=most))
            }
            _ => [a, b],
        };
        let quotient = program.apply(op, &[a, b]);
        if !program[b].range.contains(&0) {
            return quotient;
        }
        let wide = if program[a].kind.holds(&kind.range()) {
            program[a].kind
        } else {
            Kind::I128
        };
        let [min, max, nothing] =
            [*kind.range().start(), *kind.range().end(), 0].map(|end| program.constant(wide, end));
        let (zero, quotient) = (
            program.constant(program[a].kind, 0),
            program.cast(quotient, wide),
        );
        let by_zero = program.compare_values(Relation::Equal, b, zero);
        let is_below = program.compare_values(Relation::Greater, zero, a);
        let is_above = program.compare_values(Relation::Greater, a, zero);
        let end = program.select(is_below, min, nothing);
        let end = program.select(is_above, max, end);
        program.select(by_zero, end, quotient)
    }

    pub(super) fn remainder(&mut self, a: &Term, b: &Term) -> Result<Term> {
        match exact_format(a, b) {
            Some(format) => {
                let both = self.exact_pair(a, b, format)?;
                let bits = both[0].bits().max(both[1].bits());
                let both = both.map(|each| self.program.whole(&each, bits));
                Ok(Term::Exact(
                    format,
                    Exact::plain(self.program.fit(Op::Rem, both), bits),
                ))
            }
            None if format_of(a, b)? == F32 => self.both(Op::Call("fmodf"), a, b),
            None => self.integer_division(Op::Rem, a, b),
        }
    }

    /// `Div` or `Rem`.
    fn integer_division(&mut self, op: Op, a: &Term, b: &Term) -> Result<Term> {
        if has_fraction(a) || has_fraction(b) || self.has_levels() && format_of(a, b)? == U8 {
            return Err("a level cannot be divided: multiply it by a fraction".into());
        }
        let (format, [a, b]) = self.pair(a, b)?;
        let program = &mut self.program;
        let value = match (op, program[b].op) {
            (_, Op::Constant(0)) => return Err("this divides by zero".into()),
            (_, Op::Constant(divisor))
                if divisor.count_ones() == 1 && *program[a].range.start() >= 0 =>
            {
                match op {
                    Op::Div => program.apply(Op::ShrLogical(divisor.ilog2()), &[a]),
                    _ => program.apply_constant(Op::BitAnd, a, divisor - 1),
                }
            }
            _ => {
                let kind = if format.kind.bits() < 32 {
                    Kind::I32
                } else {
                    format.kind
                };
                let inputs = [a, b].map(|value| program.cast(value, kind));
                match op {
                    Op::Div => self.divided(op, inputs, format.kind),
                    _ => program.apply(op, &inputs),
                }
            }
        };
        Ok(Term::number(
            format,
            self.program.narrow(value, format.kind),
        ))
    }

    pub(super) fn compare(&mut self, relation: Relation, a: &Term, b: &Term) -> Result<Term> {
        if let (Term::Literal(a), Term::Literal(b)) = (a, b) {
            let holds = |a: f64, b: f64| match relation {
                Relation::Greater => a > b,
                Relation::GreaterOrEqual => a >= b,
                Relation::Equal => a == b,
            };
            let (truth, are_whole) = (
                holds(a.double(), b.double()),
                matches!((a, b), (Literal::Whole(_), Literal::Whole(_))),
            );
            return match are_whole || truth == holds(a.single().into(), b.single().into()) {
                true => Ok(Term::Known(truth)),
                false => Err(WIDTH_MATTERS.into()),
            };
        }
        let Some(format) = exact_format(a, b) else {
            let [a, b] = self.pair(a, b)?.1;
            return Ok(Term::Bool(self.program.compare_values(relation, a, b)));
        };
        let own_bits = format.fraction_bits().unwrap_or(0);
        let bits = [a, b].into_iter().fold(own_bits, |bits, side| match side {
            Term::Exact(_, exact) => bits.max(exact.bits()),
            _ => bits,
        });
        // No number of the other side lies between a literal and the neighbour that stands for it.
        let is_strict = relation == Relation::Greater;
        let a = self.side(a, format, bits, relation, is_strict)?;
        let b = self.side(b, format, bits, relation, !is_strict)?;
        let program = &mut self.program;
        let stored = |side: &Exact| match side {
            Exact::Sum(parts) => match parts[..] {
                [part]
                    if part == Part::plain(part.value, own_bits)
                        && program[part.value].kind == format.kind =>
                {
                    Some(part.value)
                }
                _ => None,
            },
            _ => None,
        };
        Ok(Term::Bool(match (stored(&a), stored(&b)) {
            (Some(a), Some(b)) => program.compare_values(relation, a, b),
            _ => program.exact_comparison(relation, [&a, &b], own_bits, format.kind),
        }))
    }

    /// One side of a comparison. A literal becomes its neighbour with so many `bits`, the upper one if it `rises`.
    fn side(
        &mut self,
        term: &Term,
        format: Format,
        bits: u32,
        relation: Relation,
        rises: bool,
    ) -> Result<Exact> {
        match term {
            &Term::Literal(literal) if literal.double().is_finite() => {
                let (below, is_exact) = scaled(literal, bits);
                if relation == Relation::Equal && !is_exact {
                    let (name, real) = (format.name, literal.double());
                    return Err(format!(
                        "no `{name}` is exactly {real:?}: compare with `{name}::from({real:?})`"
                    ));
                }
                let steps = below.saturating_add((rises && !is_exact).into());
                Ok(Exact::plain(
                    self.program.fitting_constant(format.kind, steps),
                    bits,
                ))
            }
            Term::Either(condition, arms) => {
                let [yes, no] = arms
                    .each_ref()
                    .map(|arm| self.side(arm, format, bits, relation, rises));
                Ok(Exact::Choice(*condition, Box::new([yes?, no?])))
            }
            _ => self.exact_in(term, format),
        }
    }

    /// `a.at_least(b)` for `Op::Max`, and `a.at_most(b)` for `Op::Min`.
    pub(super) fn bound(&mut self, op: Op, a: &Term, b: &Term) -> Result<Term> {
        if let Some(format) = exact_format(a, b) {
            let both = Box::new(self.exact_pair(a, b, format)?);
            return Ok(self.settled(format, Exact::Bound(op, both)));
        }
        if format_of(a, b)? != F32 {
            return self.both(op, a, b);
        }
        let [a, b] = self.pair(a, b)?.1;
        let [above, below] = if op == Op::Max { [b, a] } else { [a, b] };
        let is_past = self.program.compare_values(Relation::Greater, above, below);
        Ok(Term::number(F32, self.program.select(is_past, b, a)))
    }

    /// The term for one of two numbers. If a variable could hold each, it is computed at once.
    fn settled(&mut self, format: Format, exact: Exact) -> Term {
        let bits = format.fraction_bits().unwrap_or(0);
        let is_stored = |each: &Exact| {
            matches!(each, Exact::Sum(parts) if matches!(parts[..], [part]
                if part == Part::plain(part.value, bits) && self.program[part.value].kind == format.kind))
        };
        match &exact {
            Exact::Bound(_, both) | Exact::Choice(_, both) if both.iter().all(is_stored) => {
                Term::number(format, self.program.round(&exact, bits, format.kind))
            }
            _ => Term::Exact(format, self.program.bounded(exact)),
        }
    }

    pub(super) fn magnitude(&mut self, a: &Term) -> Result<Term> {
        match exact_format(a, a) {
            Some(format) => {
                let exact = Exact::Magnitude(Box::new(self.exact_in(a, format)?));
                Ok(self.settled(format, exact))
            }
            None => self.one(Op::Abs, a),
        }
    }

    /// The greatest whole number that is not above a fixed-point one.
    pub(super) fn floor(&mut self, a: &Term) -> Result<Term> {
        let format = format_of(a, a)?;
        let exact = self.exact_in(a, format)?;
        let whole = self.program.whole(&exact, exact.bits());
        Ok(Term::Exact(
            format,
            Exact::plain(self.program.shr(Op::Shr, whole, exact.bits()), 0),
        ))
    }

    /// The nearest number to the one at this fraction of the way, which is not negative. It is not for `f32`.
    pub(super) fn between(&mut self, from: &Term, to: &Term, fraction: &Term) -> Result<Term> {
        let (format, [start, end]) = self.pair(from, to)?;
        if matches!(format.kind, Kind::U8 | Kind::I8 | Kind::I16) {
            let fraction = self.value_in(fraction, format.ratio())?;
            return Ok(Term::number(
                format,
                self.program.apply(Op::Lerp, &[start, end, fraction]),
            ));
        }
        let [start, end] = [start, end].map(|value| Exact::plain(value, 0));
        let (way, fraction) = (
            self.program.exact_sum(&end, &start, true),
            self.factor(fraction, format)?,
        );
        let step = self.program.exact_product(&way, &fraction);
        let sum = self.program.exact_sum(&start, &step, false);
        Ok(Term::number(
            format,
            self.program.round(&sum, 0, format.kind),
        ))
    }

    /// `if condition { a } else { b }`
    pub(super) fn choose(&mut self, condition: Value, a: &Term, b: &Term) -> Result<Term> {
        Ok(match (a, b) {
            _ if a.is_same(b) => a.clone(),
            (Term::Never, other) | (other, Term::Never) => other.clone(),
            _ if a.is_formless() && b.is_formless() => {
                Term::Either(condition, Box::new([a.clone(), b.clone()]))
            }
            (Term::Array(a), Term::Array(b)) if a.len() == b.len() => {
                let items = a.iter().zip(b).map(|(a, b)| self.choose(condition, a, b));
                Term::Array(items.collect::<Result<_>>()?)
            }
            (Term::Bool(_) | Term::Known(_), _) | (_, Term::Bool(_) | Term::Known(_)) => {
                let [a, b] = [self.truth(a)?, self.truth(b)?];
                Term::Bool(self.program.select(condition, a, b))
            }
            _ if a.format().or(b.format()).is_none() => return mismatch(&a.describe(), b),
            _ if let Some(format) = exact_format(a, b) => {
                let both = Box::new(self.exact_pair(a, b, format)?);
                self.settled(format, Exact::Choice(condition, both))
            }
            _ => {
                let (format, [a, b]) = self.pair(a, b)?;
                Term::number(format, self.program.select(condition, a, b))
            }
        })
    }
}
