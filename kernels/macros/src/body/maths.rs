//! What each operator means in each format.

use super::term::{Exact, Number, Signed, Term};
use crate::format::{F32, Format, Kind, Meaning, Q12, Q15};
use crate::program::{Op, Program, Relation, Value};

/// The error is a message, to which the caller adds a place.
pub type Result<T> = std::result::Result<T, String>;

pub fn mismatch<T>(expected: &str, found: &Term) -> Result<T> {
    Err(format!("expected {expected}, found {}", found.describe()))
}

impl Program {
    /// `term` in `format`, which it has already unless it is a literal.
    pub fn value_in(&mut self, term: &Term, format: Format) -> Result<Value> {
        match term {
            Term::Number(number) if number.format == format => Ok(number.value),
            Term::Exact(exact) if exact.format == format => Ok(self.round(exact)),
            &Term::Literal(literal, is_whole) => self.literal(literal, is_whole, format),
            Term::Either(condition, arms) => {
                let arms = [
                    self.value_in(&arms[0], format)?,
                    self.value_in(&arms[1], format)?,
                ];
                Ok(self.push(Op::Select, format.kind, &[*condition, arms[0], arms[1]]))
            }
            _ => mismatch(&format!("`{}`", format.name), term),
        }
    }

    pub fn number(&mut self, term: &Term) -> Result<Number> {
        let Some(format) = term.format() else {
            return mismatch(
                "a number whose format is known, as after `let n: i32 = 0`",
                term,
            );
        };
        self.value_in(term, format)
            .map(|value| Number { format, value })
    }

    /// Two numbers of one format.
    pub fn pair(&mut self, a: &Term, b: &Term) -> Result<(Format, [Value; 2])> {
        let format = match a.format().or(b.format()) {
            Some(format) => format,
            None => self.number(a)?.format,
        };
        Ok((
            format,
            [self.value_in(a, format)?, self.value_in(b, format)?],
        ))
    }

    pub fn truth(&mut self, term: &Term) -> Result<Value> {
        match *term {
            Term::Bool(value) => Ok(value),
            Term::Known(truth) => Ok(self.constant(Kind::Bool, truth.into())),
            _ => mismatch("`bool`", term),
        }
    }

    fn literal(&mut self, literal: f64, is_whole: bool, format: Format) -> Result<Value> {
        let bits = match format.meaning {
            Meaning::Float if (literal as f32).is_finite() => return Ok(self.float(literal as f32)),
            Meaning::Fixed(fraction) => literal * f64::from(1 << fraction),
            Meaning::Level if !is_whole => literal * 255.0,
            Meaning::Level | Meaning::Integer if is_whole => literal,
            _ => f64::INFINITY,
        };
        let (bits, range) = ((bits + 0.5).floor() as i64, format.kind.range());
        // Generic code may say 1, where a fraction ends a step short of that.
        let bits = if literal == 1.0 && bits == range.end() + 1 {
            bits - 1
        } else {
            bits
        };
        match range.contains(&bits) {
            true => Ok(self.constant(format.kind, bits)),
            false => Err(format!("`{}` cannot hold {literal:?}", format.name)),
        }
    }

    /// `a + b`, or `a - b`.
    pub fn sum(&mut self, a: &Term, b: &Term, subtracts: bool) -> Result<Term> {
        if let (&Term::Literal(a, is_a_whole), &Term::Literal(b, is_b_whole)) = (a, b) {
            return Ok(Term::Literal(
                if subtracts { a - b } else { a + b },
                is_a_whole && is_b_whole,
            ));
        }
        if let Some(exact) = self.exact_sum(a, b, subtracts)? {
            return Ok(Term::Exact(exact));
        }
        let (format, inputs) = self.pair(a, b)?;
        let op = match (format == F32, subtracts) {
            (true, false) => Op::Add,
            (true, true) => Op::Sub,
            (false, false) => Op::AddSaturating,
            (false, true) => Op::SubSaturating,
        };
        Ok(Number {
            format,
            value: self.apply(op, &inputs),
        }
        .into())
    }

    fn exact_sum(&mut self, a: &Term, b: &Term, subtracts: bool) -> Result<Option<Exact>> {
        let signed = |exact: &Exact| {
            let mut exact = exact.clone();
            exact
                .products
                .iter_mut()
                .for_each(|product| product.is_negative ^= subtracts);
            exact
                .base
                .iter_mut()
                .for_each(|base| base.is_negative ^= subtracts);
            exact
        };
        let (mut exact, base, is_negative) = match (a, b) {
            (Term::Exact(a), Term::Exact(b))
                if (a.format, a.extra_bits) == (b.format, b.extra_bits)
                    && a.base.and(b.base).is_none() =>
            {
                let (mut sum, b) = (a.clone(), signed(b));
                sum.products.extend(b.products);
                sum.base = sum.base.or(b.base);
                return Ok(Some(sum));
            }
            (Term::Exact(a), _) if a.base.is_none() => (a.clone(), b, subtracts),
            (_, Term::Exact(b)) if b.base.is_none() => (signed(b), a, false),
            _ => return Ok(None),
        };
        let term = self.value_in(base, exact.format)?;
        exact.base = Some(Signed { is_negative, term });
        Ok(Some(exact))
    }

    pub fn product(&mut self, a: &Term, b: &Term) -> Result<Term> {
        let (a, b) = match (a, b) {
            (&Term::Literal(a, is_a_whole), &Term::Literal(b, is_b_whole)) => {
                return Ok(Term::Literal(a * b, is_a_whole && is_b_whole));
            }
            _ if a.format().is_none() => (self.number(b)?, a),
            _ => (self.number(a)?, b),
        };
        let format = a.format;
        let Meaning::Fixed(_) = format.meaning else {
            if let (Meaning::Level, Term::Literal(whole @ 1.0.., true)) = (format.meaning, b) {
                return Err(format!(
                    "a level times {whole} would be times {whole}/255: write a fraction, or add"
                ));
            }
            let inputs = [a.value, self.value_in(b, format)?];
            let op = if format.meaning == Meaning::Level {
                Op::Scale(8)
            } else {
                Op::Mul
            };
            let range = self.exact_range(op, format.kind, &inputs);
            if format.meaning == Meaning::Integer && !range.is_some_and(|r| format.kind.holds(&r)) {
                return Err(
                    "this product can overflow: widen it with `as`, or use `wrapping_mul`".into(),
                );
            }
            return Ok(Number {
                format,
                value: self.apply(op, &inputs),
            }
            .into());
        };
        let factor = b.format().unwrap_or(if is_fraction(b) { Q15 } else { Q12 });
        let term = [a.value, self.value_in(b, factor)?];
        match (format.kind, factor.meaning) {
            (Kind::I32, _) if factor == Q15 => {
                let factor = self.cast(term[1], Kind::I32);
                Ok(Number {
                    format,
                    value: self.apply(Op::Scale(15), &[a.value, factor]),
                }
                .into())
            }
            (Kind::I8 | Kind::I16, Meaning::Fixed(extra_bits @ ..=15)) => Ok(Term::Exact(Exact {
                format,
                extra_bits,
                products: vec![Signed {
                    is_negative: false,
                    term,
                }],
                base: None,
            })),
            _ => Err(format!(
                "`{}` cannot be multiplied by `{}`",
                format.name, factor.name
            )),
        }
    }

    /// The products of `exact`, summed in 32 bits.
    pub fn long_sum(&mut self, exact: &Exact) -> Value {
        self.long_sum_with(exact, None)
    }

    fn long_sum_with(&mut self, exact: &Exact, base: Option<Signed<Value>>) -> Value {
        let mut sum = self.constant(Kind::I32, 0);
        for (nth, product) in exact.products.iter().enumerate() {
            let factors = product.term.map(|factor| self.cast(factor, Kind::I32));
            let mut term = self.apply(Op::Mul, &factors);
            if let Some(base) = base.filter(|_| nth + 1 == exact.products.len()) {
                let long = self.cast(base.term, Kind::I32);
                let scaled = self.apply(Op::Shl(exact.extra_bits), &[long]);
                let is_opposed = base.is_negative != product.is_negative;
                term = self.apply(if is_opposed { Op::Sub } else { Op::Add }, &[term, scaled]);
            }
            sum = self.add_signed(
                sum,
                Signed {
                    is_negative: product.is_negative,
                    term,
                },
            );
        }
        sum
    }

    fn add_signed(&mut self, sum: Value, Signed { is_negative, term }: Signed<Value>) -> Value {
        self.apply(
            if is_negative {
                Op::SubSaturating
            } else {
                Op::AddSaturating
            },
            &[sum, term],
        )
    }

    /// One product stays as narrow as its factors where it can.
    fn round(&mut self, exact: &Exact) -> Value {
        let (kind, shift) = (exact.format.kind, exact.extra_bits);
        if let [Signed { is_negative, term }] = exact.products[..] {
            let wider = Kind::signed(kind.bits().max(self[term[1]].kind.bits()));
            let [b, c] = term.map(|factor| self.cast(factor, wider));
            let scaled = self.apply(Op::Scale(shift), &[b, c]);
            let term = self.narrow(scaled, kind);
            match exact.base.map(|base| (base.is_negative, base.term)) {
                None if !is_negative => return term,
                Some((false, a)) if is_negative => {
                    return self.add_signed(a, Signed { is_negative, term });
                }
                Some((false, a)) if wider == kind && shift == kind.bits() - 1 => {
                    return self.apply(Op::ScaleAdd, &[a, b, c]);
                }
                _ => {}
            }
        }
        // A uniform can join the last product for free. If the sum then saturates, so does the result.
        let (early, late) = match exact.base {
            Some(base) if shift < 15 && self[base.term].is_invariant => (Some(base), None),
            base => (None, base),
        };
        let sum = self.long_sum_with(exact, early);
        let mut rounded = self.apply(Op::RoundSum(shift), &[sum]);
        if let Some(base) = late {
            let term = self.cast(base.term, Kind::I32);
            rounded = self.add_signed(rounded, Signed { term, ..base });
        }
        self.narrow(rounded, kind)
    }

    /// From a signed integer to one that is no wider, with saturation.
    pub fn narrow(&mut self, value: Value, kind: Kind) -> Value {
        let saturated = self.apply(Op::Saturate(kind), &[value]);
        self.cast(saturated, kind)
    }

    pub fn negate(&mut self, term: &Term) -> Result<Term> {
        if let &Term::Literal(literal, is_whole) = term {
            // The whole number zero has no sign.
            return Ok(Term::Literal(
                if is_whole { 0.0 - literal } else { -literal },
                is_whole,
            ));
        }
        let Number { format, value } = self.number(term)?;
        if format == F32 {
            return Ok(Number {
                format,
                value: self.apply(Op::Neg, &[value]),
            }
            .into());
        }
        self.sum(
            &Term::Literal(0.0, true),
            &Number { format, value }.into(),
            true,
        )
    }

    pub fn compare(&mut self, relation: Relation, a: &Term, b: &Term) -> Result<Term> {
        let inputs = match (a, b) {
            (Term::Literal(a, _), Term::Literal(b, _)) => {
                return Ok(Term::Known(match relation {
                    Relation::Greater => a > b,
                    Relation::GreaterOrEqual => a >= b,
                    Relation::Equal => a == b,
                }));
            }
            (Term::Exact(a), Term::Exact(b))
                if (a.format, a.extra_bits) == (b.format, b.extra_bits)
                    && a.base.or(b.base).is_none() =>
            {
                [self.long_sum(a), self.long_sum(b)]
            }
            _ => self.pair(a, b)?.1,
        };
        Ok(Term::Bool(self.push(
            Op::Compare(relation),
            Kind::Bool,
            &inputs,
        )))
    }

    /// `a.at_least(b)` for `Op::Max`, and `a.at_most(b)` for `Op::Min`.
    pub fn bound(&mut self, op: Op, a: &Term, b: &Term) -> Result<Term> {
        let (format, [a, b]) = self.pair(a, b)?;
        let value = if format == F32 {
            let order = if op == Op::Max { [b, a] } else { [a, b] };
            let is_past = self.push(Op::Compare(Relation::Greater), Kind::Bool, &order);
            self.push(Op::Select, Kind::F32, &[is_past, b, a])
        } else {
            self.apply(op, &[a, b])
        };
        Ok(Number { format, value }.into())
    }

    pub fn lerp(&mut self, from: &Term, to: &Term, fraction: &Term) -> Result<Term> {
        let (format, [from, to]) = self.pair(from, to)?;
        let ratio = match (format.meaning, format.kind) {
            (Meaning::Fixed(_), Kind::I16) => Q15,
            (Meaning::Integer, _) | (_, Kind::I32) => {
                return Err(format!("`{}` has no `lerp`", format.name));
            }
            _ => format,
        };
        let fraction = self.value_in(fraction, ratio)?;
        let value = if format == F32 {
            let way = self.apply(Op::Sub, &[to, from]);
            let step = self.apply(Op::Mul, &[way, fraction]);
            self.apply(Op::Add, &[from, step])
        } else {
            let fraction = self.apply_constant(Op::Max, fraction, 0);
            self.apply(Op::Lerp, &[from, to, fraction])
        };
        Ok(Number { format, value }.into())
    }

    /// `if condition { a } else { b }`
    pub fn choose(&mut self, condition: Value, a: &Term, b: &Term) -> Result<Term> {
        Ok(match (a, b) {
            _ if a.is_same(b) => a.clone(),
            (Term::Literal(..) | Term::Either(..), Term::Literal(..) | Term::Either(..)) => {
                Term::Either(condition, Box::new([a.clone(), b.clone()]))
            }
            (Term::Array(a), Term::Array(b)) if a.len() == b.len() => {
                let items = a.iter().zip(b).map(|(a, b)| self.choose(condition, a, b));
                Term::Array(items.collect::<Result<_>>()?)
            }
            (Term::Bool(_) | Term::Known(_), _) => {
                let inputs = [condition, self.truth(a)?, self.truth(b)?];
                Term::Bool(self.push(Op::Select, Kind::Bool, &inputs))
            }
            _ if a.format().or(b.format()).is_none() => return mismatch(&a.describe(), b),
            _ => {
                let (format, [a, b]) = self.pair(a, b)?;
                Number {
                    format,
                    value: self.push(Op::Select, format.kind, &[condition, a, b]),
                }
                .into()
            }
        })
    }
}

fn is_fraction(literal: &Term) -> bool {
    match literal {
        Term::Literal(literal, _) => (-1.0..1.0).contains(literal),
        Term::Either(_, arms) => arms.iter().all(is_fraction),
        _ => false,
    }
}
