//! Fixed-point numbers that have not been rounded yet.
//!
//! Such a number stays a formula until it is used. Its use then chooses the narrowest operations that give
//! the exact result: `a + b * c` that is stored takes one instruction, and as a factor it takes 32 bits.

use crate::format::{Kind, Range};
use crate::program::{Op, Program, Relation, Value, product_range, sum_range};

/// A formula of more parts is computed, so that one that a loop builds does not grow with each round.
const MAX_PARTS: usize = 16;

/// An integer, or the product of two, with `bits` after the point.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Part {
    pub is_negative: bool,
    pub value: Value,
    pub factor: Option<Value>,
    pub bits: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Exact {
    Sum(Vec<Part>),
    /// The `Min` or the `Max` of two.
    Bound(Op, Box<[Exact; 2]>),
    /// `if` this, the first, `else` the second.
    Choice(Value, Box<[Exact; 2]>),
    Magnitude(Box<Exact>),
    /// A plain part, and a quicker value that is the same once it is saturated to this kind.
    Root(Part, Value, Kind),
}

impl Part {
    pub fn plain(value: Value, bits: u32) -> Self {
        Self {
            is_negative: false,
            value,
            factor: None,
            bits,
        }
    }

    fn negated(self) -> Self {
        Self {
            is_negative: !self.is_negative,
            ..self
        }
    }
}

impl Exact {
    pub fn plain(value: Value, bits: u32) -> Self {
        Self::Sum(vec![Part::plain(value, bits)])
    }

    /// The bits after its point.
    pub fn bits(&self) -> u32 {
        match self {
            Self::Sum(parts) => most_bits(parts),
            Self::Bound(_, both) | Self::Choice(_, both) => both[0].bits().max(both[1].bits()),
            Self::Magnitude(inner) => inner.bits(),
            Self::Root(part, ..) => part.bits,
        }
    }

    fn size(&self) -> usize {
        match self {
            Self::Sum(parts) => parts.len(),
            Self::Bound(_, both) | Self::Choice(_, both) => both[0].size() + both[1].size(),
            Self::Magnitude(inner) => inner.size() + 1,
            Self::Root(..) => 1,
        }
    }
}

fn most_bits(parts: &[Part]) -> u32 {
    parts.iter().map(|part| part.bits).max().unwrap_or(0)
}

fn negated(parts: &[Part]) -> Vec<Part> {
    parts.iter().map(|part| part.negated()).collect()
}

/// Building them.
impl Program {
    /// `exact`, computed if it has become large.
    pub fn bounded(&mut self, exact: Exact) -> Exact {
        match exact.size() {
            ..=MAX_PARTS => exact,
            _ => Exact::plain(self.whole(&exact, exact.bits()), exact.bits()),
        }
    }

    fn parts(&mut self, exact: &Exact) -> Vec<Part> {
        match exact {
            Exact::Sum(parts) => parts.clone(),
            _ => vec![Part::plain(self.whole(exact, exact.bits()), exact.bits())],
        }
    }

    pub fn exact_sum(&mut self, a: &Exact, b: &Exact, subtracts: bool) -> Exact {
        let (a, b) = (self.parts(a), self.parts(b));
        let mut parts = [a, if subtracts { negated(&b) } else { b }].concat();
        if parts.len() > 1 && self[parts[0].value].op == Op::Constant(0) {
            parts.remove(0);
        }
        self.bounded(Exact::Sum(parts))
    }

    pub fn exact_product(&mut self, a: &Exact, b: &Exact) -> Exact {
        let [a, b] = [a, b].map(|exact| match self.parts(exact)[..] {
            [part] if part.factor.is_none() => part,
            _ => Part::plain(self.whole(exact, exact.bits()), exact.bits()),
        });
        self.is_too_wide |= a.bits + b.bits > 124;
        Exact::Sum(vec![Part {
            is_negative: a.is_negative != b.is_negative,
            value: a.value,
            factor: Some(b.value),
            bits: (a.bits + b.bits).min(124),
        }])
    }

    /// A constant in `kind`, or in a wider one if need be.
    pub fn fitting_constant(&mut self, kind: Kind, value: i128) -> Value {
        let range = value..=value;
        let kind = if kind.holds(&range) {
            kind
        } else {
            self.kind_for(kind, &range)
        };
        self.constant(
            kind,
            value.clamp(*kind.range().start(), *kind.range().end()),
        )
    }

    fn kind_for(&mut self, least: Kind, range: &Range) -> Kind {
        let kind = least.widened_for(range);
        self.is_too_wide |= kind.is_none();
        kind.unwrap_or(Kind::I128)
    }

    /// `inputs` in the narrowest kind of at least 32 bits that holds them and `also`.
    pub fn unified<const N: usize>(&mut self, inputs: [Value; N], also: &Range) -> [Value; N] {
        let mut kind = self.kind_for(Kind::I32, also);
        for input in inputs {
            kind = self.kind_for(kind, &self[input].range.clone());
        }
        inputs.map(|input| self.cast(input, kind))
    }

    /// `op` in as many bits as it takes not to overflow.
    pub fn fit<const N: usize>(&mut self, op: Op, inputs: [Value; N]) -> Value {
        let range = self.exact_range(op, Kind::I128, &inputs);
        let inputs = self.unified(inputs, &range.expect("the operation has a range"));
        self.apply(op, &inputs)
    }
}

/// Using them. Where a method takes `bits`, it gives an integer with so many after the point, which are at least the number's own.
impl Program {
    fn part_range(&self, part: Part, bits: u32) -> Range {
        let own = match part.factor {
            Some(factor) => self.exact_range(Op::Mul, Kind::I128, &[part.value, factor]),
            None => None,
        };
        let scale = 2_i128.saturating_pow(bits - part.bits) * if part.is_negative { -1 } else { 1 };
        product_range(
            own.as_ref().unwrap_or(&self[part.value].range),
            &(scale..=scale),
        )
    }

    fn parts_range(&self, parts: &[Part], bits: u32) -> Range {
        let each = parts.iter().map(|&part| self.part_range(part, bits));
        each.fold(0..=0, |sum, range| sum_range(&sum, &range))
    }

    /// Whether it is sure to stay off both ends of `kind`.
    fn is_inside(&self, exact: &Exact, bits: u32, kind: Kind) -> bool {
        let is_inside = |range: Range| kind.holds(&sum_range(&range, &(-1..=1)));
        match exact {
            Exact::Sum(parts) => is_inside(self.parts_range(parts, bits)),
            Exact::Bound(_, both) | Exact::Choice(_, both) => {
                both.iter().all(|each| self.is_inside(each, bits, kind))
            }
            Exact::Magnitude(_) => false,
            Exact::Root(part, ..) => is_inside(self.part_range(*part, bits)),
        }
    }

    /// A part without its sign.
    fn unsigned(&mut self, part: Part, bits: u32) -> Value {
        let value = match part.factor {
            Some(factor) => self.fit(Op::Mul, [part.value, factor]),
            None => part.value,
        };
        self.fit(Op::Shl(bits - part.bits), [value])
    }

    fn whole_sum(&mut self, parts: &[Part], bits: u32) -> Value {
        let mut parts = parts.to_vec();
        let first_positive = parts.iter().position(|part| !part.is_negative);
        parts.swap(0, first_positive.unwrap_or(0));
        let zero = self.constant(Kind::I32, 0);
        parts.into_iter().fold(zero, |sum, part| {
            let term = self.unsigned(part, bits);
            self.fit(
                if part.is_negative { Op::Sub } else { Op::Add },
                [sum, term],
            )
        })
    }

    /// The very number.
    pub fn whole(&mut self, exact: &Exact, bits: u32) -> Value {
        self.whole_or_clamped(exact, bits, Kind::I128)
    }

    /// The very number wherever that is within `kind`. Elsewhere it may stop at the end of that.
    pub fn whole_or_clamped(&mut self, exact: &Exact, bits: u32, kind: Kind) -> Value {
        match exact {
            Exact::Sum(parts) => self.clamped_sum(parts, bits, kind),
            Exact::Bound(op, both) => {
                let both = both
                    .each_ref()
                    .map(|each| self.whole_or_clamped(each, bits, kind));
                self.fit(*op, both)
            }
            Exact::Choice(condition, both) => {
                let both = both
                    .each_ref()
                    .map(|each| self.whole_or_clamped(each, bits, kind));
                let [yes, no] = self.unified(both, &(0..=0));
                self.select(*condition, yes, no)
            }
            Exact::Magnitude(inner) => {
                let inner = self.whole(inner, bits);
                self.fit(Op::Abs, [inner])
            }
            Exact::Root(part, ..) => self.unsigned(*part, bits),
        }
    }

    /// An addition may saturate if it is the last, or if no later one can go back.
    fn clamped_sum(&mut self, parts: &[Part], bits: u32, kind: Kind) -> Value {
        let fits = |parts: &[Part]| kind.holds(&self.parts_range(parts, bits));
        let only_rises = parts
            .iter()
            .all(|&part| fits(&[part]) && *self.part_range(part, bits).start() >= 0);
        let saturates = kind != Kind::I128 && !fits(parts);
        let splits = (1..parts.len())
            .rev()
            .filter(|_| saturates)
            .map(|at| parts.split_at(at));
        let direct = splits.clone().find_map(|split| match split {
            (first, [last]) if last.is_negative && fits(first) && fits(&[last.negated()]) => {
                Some((Op::SubSaturating, first.to_vec(), vec![last.negated()]))
            }
            (first, last) if fits(last) && (only_rises || fits(first)) => {
                Some((Op::AddSaturating, first.to_vec(), last.to_vec()))
            }
            _ => None,
        });
        // Two products of halves can reach 2³¹, but their negatives fit.
        let opposed = splits.filter(|(first, last)| fits(last) && fits(&negated(first)));
        let split = direct.or(opposed
            .map(|(first, last)| (Op::SubSaturating, last.to_vec(), negated(first)))
            .next());
        let Some((op, a, b)) = split else {
            return self.whole_sum(parts, bits);
        };
        let inputs = [a, b].map(|parts| {
            let sum = self.clamped_sum(&parts, bits, kind);
            self.cast(sum, kind)
        });
        self.apply(op, &inputs)
    }

    /// Both have the format with these `bits` and this `kind`.
    pub fn exact_comparison(
        &mut self,
        relation: Relation,
        both: [&Exact; 2],
        bits: u32,
        kind: Kind,
    ) -> Value {
        let most = both[0].bits().max(both[1].bits()).max(bits);
        // One side may saturate if the other cannot be where it stops.
        let may_saturate = |kind| both.iter().any(|side| self.is_inside(side, most, kind));
        let [a, b] = if most == bits && may_saturate(kind) {
            both.map(|side| self.round(side, bits, kind))
        } else {
            let limit = [Kind::I32, Kind::I64]
                .into_iter()
                .find(|&kind| may_saturate(kind));
            let both =
                both.map(|side| self.whole_or_clamped(side, most, limit.unwrap_or(Kind::I128)));
            self.unified(both, &(0..=0))
        };
        self.compare_values(relation, a, b)
    }

    /// The nearest number with any `bits` after the point, a tie upwards, saturated to `kind`.
    pub fn round(&mut self, exact: &Exact, bits: u32, kind: Kind) -> Value {
        match exact {
            Exact::Sum(parts) => match self.in_own_width(parts, bits, kind) {
                Some(value) => value,
                None => self.round_sum(parts, bits, kind),
            },
            // Rounding keeps the order of numbers, so it can come first.
            Exact::Bound(op, both) => {
                let both = both.each_ref().map(|each| self.round(each, bits, kind));
                self.apply(*op, &both)
            }
            Exact::Choice(condition, both) => {
                let [yes, no] = both.each_ref().map(|each| self.round(each, bits, kind));
                self.select(*condition, yes, no)
            }
            Exact::Magnitude(inner) if inner.bits() <= bits && !kind.is_unsigned() => {
                let inner = self.round(inner, bits, kind);
                self.apply(Op::Abs, &[inner])
            }
            &Exact::Root(part, quick, limit) if part.bits == bits && limit.holds(&kind.range()) => {
                self.narrow(quick, kind)
            }
            _ => {
                let parts = self.parts(exact);
                self.round_sum(&parts, bits, kind)
            }
        }
    }

    /// What has no more bits than the result is added after the rounding, which keeps the sum narrow.
    fn round_sum(&mut self, parts: &[Part], bits: u32, kind: Kind) -> Value {
        // But a uniform can join the last product for free, if there is room beside that.
        let most = most_bits(parts);
        let has_room =
            |part: Part| Kind::I32.holds(&product_range(&self.part_range(part, most), &(4..=4)));
        let (mut early, mut late): (Vec<Part>, Vec<Part>) =
            parts.iter().partition(|part| part.bits > bits);
        if let ([part], 1..=3) = (&late[..], early.len())
            && self[part.value].is_invariant
            && has_room(*part)
        {
            early.append(&mut late);
        }
        if !early.is_empty() {
            let rest = self.parts_range(&late, bits);
            let is_harmless = |limit: &Kind| {
                let (min, max) = limit.range().into_inner();
                (min >> (most - bits)).saturating_add(*rest.end()) <= *kind.range().start()
                    && (max >> (most - bits)).saturating_add(*rest.start()) >= *kind.range().end()
            };
            let limit = [Kind::I32, Kind::I64].into_iter().find(is_harmless);
            let sum = self.clamped_sum(&early, most, limit.unwrap_or(Kind::I128));
            let op = if limit.is_some_and(|limit| limit == self[sum].kind) {
                Op::RoundSum
            } else {
                Op::ShrRounding
            };
            let rounded = self.shr(op, sum, most - bits);
            late.insert(0, Part::plain(rounded, bits));
        }
        let (limit, own) = (self.kind_for(Kind::I32, &kind.range()), most_bits(&late));
        if own < bits
            && bits - own < 31
            && limit == Kind::I32
            && !limit.holds(&self.parts_range(&late, bits))
        {
            let sum = self.clamped_sum(&late, own, limit);
            if self[sum].kind == limit {
                let shifted = self.shl_saturating(sum, bits - own);
                return self.narrow(shifted, kind);
            }
        }
        let sum = self.clamped_sum(&late, bits, limit);
        self.narrow(sum, kind)
    }

    /// A shift to the right by any count.
    pub fn shr(&mut self, op: fn(u32) -> Op, value: Value, shift: u32) -> Value {
        let own = self[value].kind;
        let kind = self.kind_for(own, &(0..=1 << shift));
        let value = self.cast(value, kind);
        self.apply(op(shift), &[value])
    }

    /// The forms that a back end has an operation for: `a ± b`, `b * c` and `a + b * c`.
    fn in_own_width(&mut self, parts: &[Part], bits: u32, kind: Kind) -> Option<Value> {
        let is_plain = |part: &&Part| {
            part.factor.is_none() && part.bits == bits && kind.holds(&self[part.value].range)
        };
        let (plain, others): (Vec<&Part>, Vec<&Part>) = parts.iter().partition(is_plain);
        let mut terms: Vec<(bool, Value)> = Vec::new();
        for part in plain {
            terms.push((part.is_negative, self.cast(part.value, kind)));
        }
        match (&others[..], &terms[..]) {
            ([], _) => {}
            ([product], [] | [_]) => {
                let (shift, [b, c]) = self.factors(**product, bits, kind)?;
                if let [(false, a)] = terms[..]
                    && (self[b].kind, shift) == (kind, kind.bits() - 1)
                {
                    return Some(self.apply(Op::ScaleAdd, &[a, b, c]));
                }
                let range = self.exact_range(Op::Scale(shift), self[b].kind, &[b, c])?;
                if !terms.is_empty() && !kind.holds(&range) {
                    return None;
                }
                let scaled = self.apply(Op::Scale(shift), &[b, c]);
                terms.push((false, self.narrow(scaled, kind)));
            }
            _ => return None,
        }
        Some(match terms[..] {
            [(false, a)] => a,
            [(true, b)] => {
                let zero = self.constant(kind, 0);
                self.apply(Op::SubSaturating, &[zero, b])
            }
            [(false, a), (false, b)] => self.apply(Op::AddSaturating, &[a, b]),
            [(false, a), (true, b)] | [(true, b), (false, a)] => {
                self.apply(Op::SubSaturating, &[a, b])
            }
            _ => return None,
        })
    }

    /// The shift and the inputs of a `Scale` that gives the product with its sign.
    fn factors(&mut self, product: Part, bits: u32, kind: Kind) -> Option<(u32, [Value; 2])> {
        let (shift, mut factor) = (product.bits.checked_sub(bits)?, product.factor?);
        if product.is_negative {
            let Op::Constant(constant) = self[factor].op else {
                return None;
            };
            factor = self.fitting_constant(self[factor].kind, -constant);
        }
        let holds = |kind: Kind, value: Value| kind.holds(&self[value].range);
        let lanes = match (kind, shift) {
            (Kind::I8, 7) if holds(kind, factor) => kind,
            (Kind::I8 | Kind::I16, 5..=15) => Kind::I16,
            (Kind::I32, 15) if holds(Kind::I16, factor) => kind,
            (Kind::I32, 31) => kind,
            _ => return None,
        };
        let both = [product.value, factor];
        (holds(lanes, both[0]) && holds(lanes, both[1]))
            .then(|| (shift, both.map(|value| self.cast(value, lanes))))
    }
}
