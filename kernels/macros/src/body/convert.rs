//! From one format to another.

use super::maths::Result;
use super::term::{Number, Term};
use crate::format::{F32, Format, I32, Kind, Meaning, PX, Q7, Q15, U8};
use crate::program::{Op, Program, Relation, Value};
use crate::target::Target;

impl Program {
    /// The nearest number in `to`.
    pub fn convert(&mut self, term: &Term, to: Format, target: Target) -> Result<Value> {
        let Number {
            format: from,
            value,
        } = match (term, term.format()) {
            (Term::Exact(exact), Some(from)) if from != to && exact.base.is_none() && to != U8 => {
                let bits = fraction_bits(from).unwrap_or(0) + exact.extra_bits;
                let format = Format {
                    meaning: Meaning::Fixed(bits),
                    ..I32
                };
                Number {
                    format,
                    value: self.long_sum(exact),
                }
            }
            (_, Some(_)) => self.number(term)?,
            (_, None) => return self.value_in(term, to),
        };
        Ok(match (from, to, fraction_bits(from), fraction_bits(to)) {
            _ if from == to => value,
            (.., Some(from), Some(bits)) => self.rescale(value, from, bits, to.kind),
            (F32, _, _, bits) => {
                let factor = self.float(bits.map_or(255.0, |bits| (1 << bits) as f32));
                let scaled = self.apply(Op::Mul, &[value, factor]);
                let rounded = self.push(Op::RoundToEven, Kind::I32, &[scaled]);
                self.narrow(rounded, to.kind)
            }
            (_, F32, Some(bits), _) => self.float_of(value, bits),
            (_, F32, None, _) => {
                let inputs = [self.float_of(value, 0), self.float(1.0 / 255.0)];
                self.apply(Op::Mul, &inputs)
            }
            (Q15 | PX | Q7, U8, Some(bits), _) => {
                let value = self.cast(value, Kind::I16);
                let level = self.apply_constant(Op::Scale(bits), value, 255);
                self.narrow(level, Kind::U8)
            }
            (U8, Q15, ..) => {
                // Both are recorded, so that the limit on operations is the same for all targets.
                let in_lanes = self.fixed_of_level(value, to);
                let alone = self.q15_of_level_by_product(value);
                if target == Target::M0 {
                    alone
                } else {
                    in_lanes
                }
            }
            (U8, PX | Q7, ..) => self.fixed_of_level(value, to),
            _ => {
                return Err(format!(
                    "there is no conversion from `{}` to `{}`",
                    from.name, to.name
                ));
            }
        })
    }

    /// `term as to`
    pub fn cast_as(&mut self, term: &Term, to: Format) -> Result<Value> {
        let Some(from) = term.format() else {
            return self.value_in(term, to);
        };
        let value = self.value_in(term, from)?;
        match (from, to) {
            _ if from == to => Ok(value),
            (F32, I32) => Ok(self.push(Op::Truncate, Kind::I32, &[value])),
            (_, F32) if from.of_bits() == from => Ok(self.float_of(value, 0)),
            _ if from.of_bits() == from && to.of_bits() == to => Ok(self.cast(value, to.kind)),
            _ => Err(format!(
                "`as` does not go from `{}` to `{}`: use `from` or `to_bits`",
                from.name, to.name
            )),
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
        let long = self.cast(value, Kind::I32);
        self.push(Op::ToFloat(fraction_bits), Kind::F32, &[long])
    }

    /// Moves the point, in the narrowest signed kind that holds both ends.
    fn rescale(&mut self, value: Value, from_bits: u32, to_bits: u32, to: Kind) -> Value {
        let width = |kind: Kind| kind.bits() << u32::from(kind.is_unsigned());
        let kind = Kind::signed(width(self[value].kind).max(width(to)).max(16));
        let value = self.cast(value, kind);
        let shift = from_bits.abs_diff(to_bits);
        let (min, max) = kind.range().into_inner();
        let moved = if from_bits <= to_bits {
            self.shl_saturating(value, shift, min, max)
        } else if kind == Kind::I32 {
            self.apply(Op::ShrRounding(shift), &[value])
        } else if *to.range().end() <= max >> shift {
            // What saturates here would do so in the end.
            let biased = self.apply_constant(Op::AddSaturating, value, 1 << (shift - 1));
            self.apply(Op::Shr(shift), &[biased])
        } else {
            self.apply_constant(Op::Scale(15), value, 1 << (15 - shift))
        };
        self.narrow(moved, to)
    }

    fn shl_saturating(&mut self, value: Value, shift: u32, min: i64, max: i64) -> Value {
        let kind = self[value].kind;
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

/// The bits after the point, for a format that has one.
pub fn fraction_bits(format: Format) -> Option<u32> {
    match format.meaning {
        Meaning::Fixed(bits) => Some(bits),
        Meaning::Integer => Some(0),
        Meaning::Float | Meaning::Level => None,
    }
}
