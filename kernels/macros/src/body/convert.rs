//! From one format to another.

use std::rc::Rc;

use syn::parse_quote;

use super::Body;
use super::exact::Exact;
use super::term::{Literal, Number, Term};
use super::values::Result;
use crate::format::{F32, Format, Kind, Meaning, PX, Q7, Q15, U8};
use crate::program::{Op, Program, Relation, Value};
use crate::target::Target;

impl Body<'_> {
    /// The nearest number in `to`. Beside fixed point and floats, a `u8` is a level.
    pub(super) fn convert(&mut self, term: &Term, to: Format) -> Result<Value> {
        let (from, bits) = match (term, term.format()) {
            (Term::Bool(_) | Term::Known(_), _) => return self.of_truth(term, to),
            (Term::Named(_) | Term::Item(..), _) if to.is_integer() || to == F32 => {
                return Err("give the constant its format first, as by `let a: u16 = ..`".into());
            }
            (_, Some(from)) if from != to => (from, to.fraction_bits()),
            _ => return self.value_in(term, to),
        };
        if let Term::Exact(_, exact) = term {
            return Ok(self.program.of_exact(exact, from, to));
        }
        let (value, program) = (self.value_in(term, from)?, &mut self.program);
        Ok(match (from, to, from.fraction_bits(), bits) {
            _ if to.meaning == Meaning::Truth => {
                return Err("nothing converts to `bool`: compare it".into());
            }
            _ if from.is_integer() && to.is_integer() => program.narrow(value, to.kind),
            (F32, ..) => {
                let factor = program.float(bits.map_or(255.0, |bits| (bits as f32).exp2()));
                let scaled = program.apply(Op::Mul, &[value, factor]);
                if Kind::I32.holds(&to.kind.range()) {
                    let rounded = program.push(Op::RoundToEven, Kind::I32, &[scaled]);
                    program.narrow(rounded, to.kind)
                } else {
                    let rounded = program.apply(Op::Call("rintf"), &[scaled]);
                    program.push(Op::Truncate, to.kind, &[rounded])
                }
            }
            (U8, F32, ..) => {
                let inputs = [program.float_of(value, 0), program.float(1.0 / 255.0)];
                program.apply(Op::Mul, &inputs)
            }
            (U8, Q15, ..) => {
                // Both are recorded, so that the limit on operations is the same for all targets.
                let in_lanes = program.fixed_of_level(value, to);
                let alone = program.q15_of_level_by_product(value);
                if self.target == Target::M0 {
                    alone
                } else {
                    in_lanes
                }
            }
            (U8, PX | Q7, ..) => program.fixed_of_level(value, to),
            (U8, ..) => {
                let inputs = [
                    program.fit(Op::Shl(bits.unwrap_or(0)), [value]),
                    program.constant(Kind::I32, 255),
                ];
                let nearest = self.divided(Op::DivNearest, inputs, to.kind);
                self.program.narrow(nearest, to.kind)
            }
            (Q15 | PX | Q7, U8, Some(own), _) => {
                let value = program.cast(value, Kind::I16);
                let level = program.apply_constant(Op::Scale(own), value, 255);
                program.narrow(level, Kind::U8)
            }
            (.., Some(own), Some(bits))
                if let Some(moved) = program.rescale(value, own, bits, to.kind) =>
            {
                moved
            }
            (.., own, _) => program.of_exact(&Exact::plain(value, own.unwrap_or(0)), from, to),
        })
    }

    fn of_truth(&mut self, term: &Term, to: Format) -> Result<Value> {
        let (truth, [one, zero]) = (self.truth(term)?, [1, 0].map(Term::whole));
        self.value_in(&Term::Either(truth, Box::new([one, zero])), to)
    }

    /// `term as to`
    pub(super) fn cast_as(&mut self, term: &Term, to: Format) -> Result<Value> {
        let Number {
            format: from,
            value,
        } = match term {
            Term::Named(named) if !to.is_fixed() => {
                let path = to.path();
                return self.value_in(&Term::Named(Rc::new(parse_quote!((#named as #path)))), to);
            }
            &Term::Literal(Literal::Real(double, _)) if to == F32 => {
                return Ok(self.program.float(double as f32));
            }
            &Term::Literal(Literal::Real(double, single)) if to.is_integer() => {
                if double as i128 != single as i128 {
                    return Err(super::maths::WIDTH_MATTERS.into());
                }
                return self.value_in(&Term::whole(double as i128), to);
            }
            Term::Literal(_) => return self.value_in(term, to),
            Term::Either(condition, arms) => {
                let [yes, no] = [self.cast_as(&arms[0], to)?, self.cast_as(&arms[1], to)?];
                return Ok(self.program.select(*condition, yes, no));
            }
            Term::Bool(_) | Term::Known(_) if to.is_integer() => return self.bit(term, to.kind),
            _ => self.number(term)?,
        };
        let program = &mut self.program;
        match (from, to) {
            _ if from == to => Ok(value),
            (F32, _) if to.is_integer() => {
                let kind = if to.kind.bits() < 32 {
                    Kind::I32
                } else {
                    to.kind
                };
                let whole = program.push(Op::Truncate, kind, &[value]);
                Ok(program.narrow(whole, to.kind))
            }
            (_, F32) if from.is_integer() => Ok(program.float_of(value, 0)),
            _ if from.is_integer() && to.is_integer() => Ok(program.cast(value, to.kind)),
            _ => Err(format!(
                "`as` does not go from `{}` to `{}`: use `from` or `to_bits`",
                from.name, to.name
            )),
        }
    }
}

impl Program {
    fn of_exact(&mut self, exact: &Exact, from: Format, to: Format) -> Value {
        match to {
            F32 => {
                let whole = self.whole(exact, exact.bits());
                self.float_of(whole, exact.bits())
            }
            U8 if from.is_fixed() => {
                let full = Exact::plain(self.constant(Kind::I16, 255), 0);
                let level = self.exact_product(exact, &full);
                self.round(&level, 0, to.kind)
            }
            _ => self.round(exact, to.fraction_bits().unwrap_or(0), to.kind),
        }
    }

    /// Each of these is the nearest to `level / 255` for all 256 levels.
    fn fixed_of_level(&mut self, level: Value, to: Format) -> Value {
        let level = self.cast(level, Kind::I16);
        let odd = self.apply_constant(Op::Add, level, 1);
        let half = self.apply(Op::ShrLogical(1), &[odd]);
        let fixed = match to {
            Q7 => half,
            PX => self.apply_constant(Op::Scale(15), level, (32 << 15) / 255),
            _ => {
                let most = self.apply(Op::Shl(7), &[level]);
                self.apply(Op::AddSaturating, &[most, half])
            }
        };
        self.narrow(fixed, to.kind)
    }

    /// The same for a core that works in 32 bits anyway. The factor is just short of `257 / 2`, so
    /// that only the last level comes out a step lower, and nothing has to saturate.
    fn q15_of_level_by_product(&mut self, level: Value) -> Value {
        let level = self.cast(level, Kind::I32);
        let product = self.apply_constant(Op::Mul, level, (257 << 15) - 1);
        let biased = self.apply_constant(Op::Add, product, (1 << 15) + 254);
        let fixed = self.apply(Op::Shr(16), &[biased]);
        self.narrow(fixed, Kind::I16)
    }

    fn float_of(&mut self, value: Value, fraction_bits: u32) -> Value {
        let kind = Kind::I32
            .widened_for(&self[value].range)
            .filter(|_| self[value].kind != Kind::U32);
        let long = self.cast(value, kind.unwrap_or(self[value].kind));
        self.push(Op::ToFloat(fraction_bits), Kind::F32, &[long])
    }

    /// Moves the point, in the narrowest signed kind that holds both ends, if that has at most 32 bits.
    fn rescale(&mut self, value: Value, from_bits: u32, to_bits: u32, to: Kind) -> Option<Value> {
        let width = |kind: Kind| kind.bits() << u32::from(kind.is_unsigned());
        let kind = Kind::signed(width(self[value].kind).max(width(to)).max(16));
        if kind.bits() > 32 {
            return None;
        }
        let value = self.cast(value, kind);
        let shift = from_bits.abs_diff(to_bits);
        let max = *kind.range().end();
        let moved = if from_bits <= to_bits {
            self.shl_saturating(value, shift)
        } else if kind == Kind::I32 {
            self.apply(Op::ShrRounding(shift), &[value])
        } else if *to.range().end() <= max >> shift {
            // What saturates here would do so in the end.
            let biased = self.apply_constant(Op::AddSaturating, value, 1 << (shift - 1));
            self.apply(Op::Shr(shift), &[biased])
        } else {
            self.apply_constant(Op::Scale(15), value, 1 << (15 - shift))
        };
        Some(self.narrow(moved, to))
    }

    pub(super) fn shl_saturating(&mut self, value: Value, shift: u32) -> Value {
        let kind = self[value].kind;
        if shift <= 3 {
            return (0..shift).fold(value, |value, _| {
                self.apply(Op::AddSaturating, &[value, value])
            });
        }
        let (min, max) = kind.range().into_inner();
        let raised = self.apply_constant(Op::Max, value, min >> shift);
        let shifted = self.apply(Op::Shl(shift), &[raised]);
        if *self[value].range.end() <= max >> shift {
            return shifted;
        }
        let (limit, max) = (self.constant(kind, max >> shift), self.constant(kind, max));
        let overflows = self.push(Op::Compare(Relation::Greater), Kind::Bool, &[value, limit]);
        self.push(Op::Select, kind, &[overflows, max, shifted])
    }
}
