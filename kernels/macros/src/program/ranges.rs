//! The values that an integer operation can give.

use super::{Op, Program, Value};
use crate::format::{Kind, Range};

pub fn sum_range(a: &Range, b: &Range) -> Range {
    a.start().saturating_add(*b.start())..=a.end().saturating_add(*b.end())
}

pub fn product_range(a: &Range, b: &Range) -> Range {
    let [first, second] =
        [a.start(), a.end()].map(|a| [b.start(), b.end()].map(|b| a.saturating_mul(*b)));
    let corners = [first, second].concat().into_iter();
    let (least, most) = corners.fold((i128::MAX, i128::MIN), |(least, most), corner| {
        (least.min(corner), most.max(corner))
    });
    least..=most
}

impl Program {
    /// The range of an integer operation's result before it wraps or saturates, if that is known.
    pub fn exact_range(&self, op: Op, kind: Kind, inputs: &[Value]) -> Option<Range> {
        let range = |nth: usize| {
            inputs
                .get(nth)
                .map_or(0..=0, |&input| self[input].range.clone())
        };
        let [(a0, a1), (b0, b1), (c0, c1)] = [0, 1, 2].map(|nth| range(nth).into_inner());
        let (p0, p1) = product_range(&range(0), &range(1)).into_inner();
        let rounded = |value: i128, shift: u32| value.saturating_add(1 << shift >> 1) >> shift;
        let magnitude = a1.max(-a0);
        Some(match op {
            Op::Constant(value) => value..=value,
            Op::Load(column) => self.columns[column].range(),
            Op::Select => b0.min(c0)..=b1.max(c1),
            Op::Lerp | Op::SelectIf(_) => a0.min(b0)..=a1.max(b1),
            Op::Add | Op::AddSaturating => a0 + b0..=a1 + b1,
            // A moving average takes a share from a number.
            Op::Sub | Op::SubSaturating
                if let Some(shift) = self.share_of(inputs[1], inputs[0]) =>
            {
                a0 - (a0 >> shift)..=a1 - (a1 >> shift)
            }
            Op::Sub | Op::SubSaturating => a0 - b1..=a1 - b0,
            Op::Mul if inputs[0] == inputs[1] => p0.max(0)..=p1,
            Op::Mul => p0..=p1,
            Op::Div if a0 >= 0 && b0 >= 0 => 0..=a1 / b0.max(1),
            Op::Div | Op::DivNearest if b0 > 0 => -(magnitude / b0 + 1)..=magnitude / b0 + 1,
            Op::Div | Op::DivNearest => -magnitude..=magnitude,
            Op::Rem if b0 > 0 => a0.clamp(1 - b1, 0)..=a1.clamp(0, b1 - 1),
            Op::Rem => a0.min(0)..=a1.max(0),
            Op::Sqrt if a0 >= 0 => 0..=a1.isqrt() + 1,
            Op::Abs => 0..=magnitude,
            Op::Cast => a0..=a1,
            Op::Min => a0.min(b0)..=a1.min(b1),
            Op::Max => a0.max(b0)..=a1.max(b1),
            Op::Scale(shift) if kind != Kind::U8 => rounded(p0, shift)..=rounded(p1, shift),
            Op::BitAnd if b0 >= 0 => 0..=if a0 >= 0 { a1.min(b1) } else { b1 },
            Op::BitOr | Op::BitXor if a0.min(b0) >= 0 => {
                0..=(1 << (i128::BITS - a1.max(b1).leading_zeros())) - 1
            }
            Op::Shl(shift) => {
                let factor = 2_i128.saturating_pow(shift);
                product_range(&range(0), &(factor..=factor))
            }
            Op::ShrLogical(shift) if a0 < 0 => 0..=((1 << kind.bits()) - 1) >> shift,
            Op::Shr(shift) | Op::ShrLogical(shift) => a0 >> shift..=a1 >> shift,
            Op::ShrRounding(shift) => rounded(a0, shift)..=rounded(a1, shift),
            Op::RoundSum(shift) => a0 >> shift..=rounded(a1, shift),
            Op::ShrBy => a0.min(0)..=a1.max(0),
            Op::LeadingZeros => 0..=kind.bits().into(),
            Op::Saturate(to) => clamped(a0..=a1, to),
            Op::Wrap(to) => to.range(),
            _ => return None,
        })
    }

    /// The count by which `part` is `whole` shifted to the right, if it is.
    fn share_of(&self, part: Value, whole: Value) -> Option<u32> {
        match (self[part].op, &self[part].inputs[..]) {
            (Op::Shr(shift), &[own]) if own == whole => Some(shift),
            (Op::ShrLogical(shift), &[own]) if own == whole && *self[whole].range.start() >= 0 => {
                Some(shift)
            }
            _ => None,
        }
    }

    pub(super) fn saturated_range(&self, op: Op, kind: Kind, inputs: &[Value]) -> Range {
        let saturates = matches!(
            op,
            Op::AddSaturating | Op::SubSaturating | Op::Abs | Op::Scale(_)
        );
        let exact = self.exact_range(op, kind, inputs);
        let exact = exact.filter(|_| saturates && kind.is_integer());
        exact.map_or(kind.range(), |exact| clamped(exact, kind))
    }
}

fn clamped(range: Range, kind: Kind) -> Range {
    let (min, max) = kind.range().into_inner();
    (*range.start()).clamp(min, max)..=(*range.end()).clamp(min, max)
}
