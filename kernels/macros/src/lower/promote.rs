//! Widens every value to the width of a lane. In 32 bits, this defines each narrow operation.

use crate::format::Kind;
use crate::program::{Node, Op, Program, Value};

/// What an emitter has beyond the basic operations.
#[derive(Clone, Copy, PartialEq)]
pub enum Extras {
    None,
    /// `Scale` in 32 bits.
    LongProducts,
    /// That, and shifts that round.
    Helium,
}

/// `program` in lanes of `bits`, where a narrower number is held extended.
pub fn promote(program: &Program, bits: u32, extras: Extras) -> Program {
    program.rewrite(|new, value, inputs| {
        let node = &program[value];
        let mut lanes = Lanes {
            new,
            lane: Kind::signed(bits),
            is_helium: extras == Extras::Helium,
        };
        let value = match (node.op, inputs) {
            (Op::Store(column), &[a]) => return store(lanes.new, column, a),
            (Op::Fold(_), _) => return lanes.new.apply(node.op, inputs),
            _ if node.kind.is_integer() && node.kind.bits() < bits => lanes.narrow(node, inputs),
            (Op::ShrRounding(shift), &[a]) => lanes.shr_rounding(a, shift),
            (Op::RoundSum(shift), &[a]) => lanes.round_sum(a, shift),
            (Op::Scale(15), &[a, b]) if node.kind == Kind::I32 && extras == Extras::None => {
                lanes.scale_long(a, b)
            }
            (Op::Scale(31), &[b, c]) if extras != Extras::Helium => {
                let halves = lanes.halves_of_product(b, c);
                lanes.new.apply(Op::AddSaturating, &halves)
            }
            (Op::ScaleAdd, &[a, b, c]) if node.kind == Kind::I32 && extras != Extras::Helium => {
                let halves = lanes.halves_of_product(b, c).into_iter();
                halves.fold(a, |sum, half| {
                    lanes.new.apply(Op::AddSaturating, &[sum, half])
                })
            }
            _ => lanes.new.copy(node, inputs),
        };
        new.assume(value, &node.range)
    })
}

/// A store keeps only the low bits, so they need not be extended first.
pub fn store(new: &mut Program, column: usize, mut value: Value) -> Value {
    if matches!(new[value].op, Op::Wrap(to) if to.bits() >= new.columns[column].bits()) {
        value = new[value].inputs[0];
    }
    new.apply(Op::Store(column), &[value])
}

struct Lanes<'a> {
    new: &'a mut Program,
    lane: Kind,
    is_helium: bool,
}

impl Lanes<'_> {
    /// An operation on a kind that is narrower than a lane.
    fn narrow(&mut self, node: &Node, inputs: &[Value]) -> Value {
        let (kind, lane) = (node.kind, self.lane);
        let (exact, fit): (Value, fn(Kind) -> Op) = match (node.op, inputs) {
            (Op::Scale(_) | Op::Lerp, _) if kind == Kind::U8 => return self.weigh_levels(inputs),
            (Op::Cast, &[a]) => (self.new.cast(a, lane), Op::Wrap),
            (Op::Add | Op::Sub | Op::Mul | Op::Shl(_), _) => {
                (self.new.apply(node.op, inputs), Op::Wrap)
            }
            (Op::AddSaturating, _) => (self.new.apply(Op::Add, inputs), Op::Saturate),
            (Op::SubSaturating, _) => (self.new.apply(Op::Sub, inputs), Op::Saturate),
            (Op::Abs, _) => (self.new.apply(Op::Abs, inputs), Op::Saturate),
            (Op::Scale(shift), &[a, b]) => (self.scale(a, b, shift), Op::Saturate),
            (Op::ScaleAdd, &[a, b, c]) => {
                let step = self.scale(b, c, kind.bits() - 1);
                (self.new.apply(Op::Add, &[a, step]), Op::Saturate)
            }
            (Op::Lerp, &[from, to, fraction]) => {
                let way = self.new.apply(Op::Sub, &[to, from]);
                let step = self.scale(way, fraction, kind.bits() - 1);
                return self.new.apply(Op::Add, &[from, step]);
            }
            (Op::Min, &[a, max]) => return self.clamp(a, max),
            _ => return self.new.push(node.op, lane, inputs),
        };
        self.new.apply(fit(kind), &[exact])
    }

    /// `Min`. After a `Max`, the two bounds make saturation to their kind needless.
    fn clamp(&mut self, mut a: Value, max: Value) -> Value {
        let new = &mut *self.new;
        if let (Op::Max, &[saturated, min]) = (new[a].op, &new[a].inputs[..])
            && let Op::Saturate(to) = new[saturated].op
            && to.holds(&new[min].range)
            && to.holds(&new[max].range)
        {
            a = new.apply(Op::Max, &[new[saturated].inputs[0], min]);
        }
        new.apply(Op::Min, &[a, max])
    }

    fn scale(&mut self, a: Value, b: Value, shift: u32) -> Value {
        if self.lane == Kind::I16 {
            // These are bytes, and every back end has this product of halves.
            let factor = self.new.apply(Op::Shl(15 - shift), &[b]);
            return self.new.apply(Op::Scale(15), &[a, factor]);
        }
        let product = self.new.apply(Op::Mul, &[a, b]);
        self.shr_rounding(product, shift)
    }

    fn shr_rounding(&mut self, a: Value, shift: u32) -> Value {
        let (new, half) = (&mut *self.new, 1_i128 << shift >> 1);
        if self.is_helium {
            new.apply(Op::ShrRounding(shift), &[a])
        } else if new[a].range.end() + half <= *new[a].kind.range().end() {
            let biased = new.apply_constant(Op::Add, a, half);
            new.apply(Op::Shr(shift), &[biased])
        } else if shift > 1 {
            let halves = new.apply(Op::Shr(shift - 1), &[a]);
            self.shr_rounding(halves, 1)
        } else {
            let floor = new.apply(Op::Shr(1), &[a]);
            new.apply(Op::Sub, &[a, floor])
        }
    }

    /// The half goes into a term, where a multiply-add takes it for free.
    fn round_sum(&mut self, sum: Value, shift: u32) -> Value {
        let (new, half) = (&mut *self.new, 1 << shift >> 1);
        if let (op @ (Op::AddSaturating | Op::SubSaturating), &[a, b]) =
            (new[sum].op, &new[sum].inputs[..])
            && !self.is_helium
        {
            let mut terms = [a, b];
            let has_room = |term: Value| {
                new[term]
                    .kind
                    .holds(&(new[term].range.start() - half..=new[term].range.end() + half))
            };
            if let Some(nth) = (0..2).rfind(|&nth| has_room(terms[nth])) {
                let bias = if (op, nth) == (Op::SubSaturating, 1) {
                    -half
                } else {
                    half
                };
                terms[nth] = new.apply_constant(Op::Add, terms[nth], bias);
                let sum = new.apply(op, &terms);
                return new.apply(Op::Shr(shift), &[sum]);
            }
        }
        self.shr_rounding(sum, shift)
    }

    /// `a * b >> 15` for an `a` of 32 bits, from its two halves.
    fn scale_long(&mut self, a: Value, b: Value) -> Value {
        let low = self.new.apply_constant(Op::BitAnd, a, 0xffff);
        let low = self.scale(low, b, 15);
        let high = self.new.apply(Op::Shr(16), &[a]);
        let high = self.new.apply(Op::Mul, &[high, b]);
        let sum = self.new.apply(Op::AddSaturating, &[low, high]);
        self.new.apply(Op::AddSaturating, &[sum, high])
    }

    /// Two numbers that are not of opposite signs, and add up to the rounded `a * b >> 31`.
    fn halves_of_product(&mut self, a: Value, b: Value) -> [Value; 2] {
        let new = &mut *self.new;
        let factors = [a, b].map(|factor| new.cast(factor, Kind::I64));
        let product = new.apply(Op::Mul, &factors);
        let raised = new.apply_constant(Op::Add, product, 1 << 30);
        let high = new.apply(Op::Shr(32), &[raised]);
        let [high, low] = [high, raised].map(|long| new.cast(long, Kind::I32));
        let odd = new.apply(Op::ShrLogical(31), &[low]);
        [high, new.apply(Op::Add, &[high, odd])]
    }

    /// `a * b / 255`, or `(a * (255 - c) + b * c) / 255`, rounded.
    fn weigh_levels(&mut self, inputs: &[Value]) -> Value {
        let new = &mut *self.new;
        let kind = if self.lane == Kind::I16 {
            Kind::U16
        } else {
            Kind::I32
        };
        let inputs: Vec<Value> = inputs.iter().map(|&input| new.cast(input, kind)).collect();
        let product = new.apply(Op::Mul, &inputs[inputs.len() - 2..]);
        let mut sum = new.apply_constant(Op::Add, product, 128);
        if let [from, _, fraction] = inputs[..] {
            let full = new.constant(kind, 255);
            let rest = new.apply(Op::Sub, &[full, fraction]);
            let kept = new.apply(Op::Mul, &[from, rest]);
            sum = new.apply(Op::Add, &[sum, kept]);
            new.assume(sum, &(0..=255 * 255 + 128));
        }
        let high = new.apply(Op::ShrLogical(8), &[sum]);
        let sum = new.apply(Op::Add, &[sum, high]);
        let level = new.apply(Op::ShrLogical(8), &[sum]);
        new.cast(level, self.lane)
    }
}
