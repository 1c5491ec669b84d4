//! A kernel's maths, as a list of operations in which each value is assigned once.

use std::collections::HashMap;

use crate::format::{Kind, Range};

/// The result of the node at this position.
pub type Value = usize;

/// A comparison, which is false for NaN. `<` and `<=` swap their operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Relation {
    Greater,
    GreaterOrEqual,
    Equal,
}

/// What a node does to its inputs `a`, `b`, `c` and `d`. They have the node's kind, unless its
/// operation says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// This column, as it was before the kernel wrote to it.
    Load(usize),
    Uniform(usize),
    /// An integer, or the bits of a float.
    Constant(i32),
    /// The element's bit in the output before the call. In a vector, it is zero or not.
    Was,
    /// Writes the low bits of `a` to this column.
    Store(usize),
    /// Makes `a` the kernel's result.
    Test,

    Compare(Relation),
    And,
    Or,
    Not,
    /// `if a { b } else { c }`
    Select,

    /// These three wrap in an integer.
    Add,
    Sub,
    Mul,
    /// It saturates in an integer.
    Abs,
    /// The same number, wrapped to the node's kind; or the same bits, to or from a float.
    Cast,

    AddSaturating,
    SubSaturating,
    Min,
    Max,
    /// `a * b >> shift`, rounded and saturated. In `U8` it is `a * b / 255`. In `I32` the shift is
    /// 15, and `b` is within 16 bits.
    Scale(u32),
    /// `a + b * c` in fractions from -1 to 1, rounded and saturated once.
    ScaleAdd,
    /// `a + (b - a) * c`, for a fraction `c` that is not negative.
    Lerp,
    BitAnd,
    BitOr,
    BitXor,
    Shl(u32),
    Shr(u32),
    ShrLogical(u32),
    /// Rounds to the nearest, a tie upwards.
    ShrRounding(u32),
    /// The same for a sum whose result is saturated afterwards, so that it may saturate before.
    RoundSum(u32),
    /// These three are for `I32`, and `b` is from 0 to 31.
    ShlBy,
    ShrBy,
    LeadingZeros,
    /// Clamps to the range of a narrower kind.
    Saturate(Kind),

    Div,
    Sqrt,
    Neg,
    /// From an `I32` with so many bits after the point.
    ToFloat(u32),
    /// These two go from a float to `I32`. They saturate, and NaN becomes zero.
    RoundToEven,
    Truncate,

    // Only lowering produces the rest.
    /// Keeps the bits of a narrower kind, and extends them.
    Wrap(Kind),
    /// `a + b * c`, `a - b * c`; either may be fused.
    Fma,
    Fms,
    /// `b` where `c` and `d` are in this relation, and `a` elsewhere.
    SelectIf(Relation),
    /// What a lane must hold for `Gather` to set its bit.
    LaneBits,
    /// Makes the kernel's result of `a`, in which each lane is zero or its `LaneBits`.
    Gather,

    // These are for assembly.
    /// `a * b + c`
    FmaOnto,
    /// `Gather` of `a`, where `b` and `c` are in this relation, or else where they are not.
    GatherIf(Relation, bool),
    /// `Saturate` to half the width, which leaves the upper half undefined.
    SaturateLow(Kind),
    /// The products of the even or the odd lanes, in twice the width.
    MulLong {
        odd: bool,
    },
    /// `ShrRounding` of the last input into the even lanes, or into the odd lanes of `a`.
    Narrow {
        odd: bool,
        shift: u32,
        saturates: bool,
    },
}

impl Op {
    /// Whether it is done for its effect, and has no value.
    pub fn is_effect(self) -> bool {
        matches!(
            self,
            Self::Store(_) | Self::Test | Self::Gather | Self::GatherIf(..)
        )
    }

    fn commutes(self, kind: Kind) -> bool {
        use Op::*;
        matches!(
            self,
            Add | Mul | AddSaturating | Min | Max | BitAnd | BitOr | BitXor
        ) || self == Compare(Relation::Equal)
            || matches!(self, Scale(_)) && kind != Kind::I32
    }
}

/// One operation, on the results of earlier ones.
#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    pub op: Op,
    pub kind: Kind,
    pub inputs: Vec<Value>,
    /// The values that it can have, if it is an integer.
    pub range: Range,
    /// Whether it is the same for every element.
    pub is_invariant: bool,
    /// The branches of the source that it is in, from the outermost.
    branches: Vec<u32>,
}

/// Nodes, in the order in which they run.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Program {
    pub nodes: Vec<Node>,
    /// How each column is held in memory.
    pub columns: Vec<Kind>,
    /// The branches that new nodes are in. Two branches share no node of their own, so that scalar
    /// code can skip all of one that is not taken.
    pub branches: Vec<u32>,
    known: HashMap<(Op, Kind, Vec<Value>), Vec<Value>>,
}

impl std::ops::Index<Value> for Program {
    type Output = Node;

    fn index(&self, value: Value) -> &Node {
        &self.nodes[value]
    }
}

impl Program {
    pub fn new(columns: Vec<Kind>) -> Self {
        Self {
            columns,
            ..Self::default()
        }
    }

    /// Appends a node, unless an earlier one has the same value. An invariant operand goes last
    /// where it can, and what cannot overflow does not saturate.
    pub fn push(&mut self, op: Op, kind: Kind, inputs: &[Value]) -> Value {
        let mut inputs = inputs.to_vec();
        let is_product_last = matches!(op, Op::ScaleAdd | Op::Fma | Op::Fms);
        if let [.., left, right] = &mut inputs[..]
            && (op.commutes(kind) || is_product_last)
            && self[*left].is_invariant
            && !self[*right].is_invariant
        {
            std::mem::swap(left, right);
        }
        if let Some(same) = self.unchanged(op, kind, &inputs) {
            return same;
        }
        let exact = self
            .exact_range(op, kind, &inputs)
            .filter(|_| kind.is_integer());
        let range = exact.filter(|range| kind.holds(range));
        let op = match (op, &range) {
            (Op::Constant(_), _) => op,
            (_, Some(only)) if only.start() == only.end() => {
                return self.constant(kind, *only.start());
            }
            (Op::AddSaturating, Some(_)) => Op::Add,
            (Op::SubSaturating, Some(_)) => Op::Sub,
            _ => op,
        };
        let range = range.unwrap_or_else(|| self.saturated_range(op, kind, &inputs));

        let twins = self.known.entry((op, kind, inputs.clone())).or_default();
        let is_visible = |&&twin: &&Value| self.branches.starts_with(&self.nodes[twin].branches);
        if let Some(&twin) = twins.iter().find(is_visible) {
            return twin;
        }
        twins.push(self.nodes.len());
        let is_invariant = !matches!(op, Op::Load(_) | Op::Was)
            && !op.is_effect()
            && inputs.iter().all(|&input| self[input].is_invariant);
        let branches = if is_invariant {
            Vec::new()
        } else {
            self.branches.clone()
        };
        self.nodes.push(Node {
            op,
            kind,
            inputs,
            range,
            is_invariant,
            branches,
        });
        self.nodes.len() - 1
    }

    /// Pushes a node of the same kind as its first input.
    pub fn apply(&mut self, op: Op, inputs: &[Value]) -> Value {
        self.push(op, self[inputs[0]].kind, inputs)
    }

    /// Pushes `op` of `a` and a constant.
    pub fn apply_constant(&mut self, op: Op, a: Value, constant: i64) -> Value {
        let constant = self.constant(self[a].kind, constant);
        self.apply(op, &[a, constant])
    }

    pub fn constant(&mut self, kind: Kind, value: i64) -> Value {
        self.push(Op::Constant(value as i32), kind, &[])
    }

    pub fn float(&mut self, value: f32) -> Value {
        self.constant(Kind::F32, value.to_bits().into())
    }

    pub fn cast(&mut self, value: Value, kind: Kind) -> Value {
        self.push(Op::Cast, kind, &[value])
    }

    /// Records that `value` is within `range`, for a reason that its inputs' ranges do not show.
    pub fn assume(&mut self, value: Value, range: &Range) -> Value {
        let own = &mut self.nodes[value].range;
        *own = *own.start().max(range.start())..=*own.end().min(range.end());
        value
    }

    /// The input that the operation would give back as it is.
    fn unchanged(&self, op: Op, kind: Kind, inputs: &[Value]) -> Option<Value> {
        let (&a, b) = (inputs.first()?, inputs.get(1).copied());
        let ends = |value: Value| self[value].range.clone().into_inner();
        let is_same = match (op, b) {
            (Op::Shl(0) | Op::Shr(0) | Op::ShrLogical(0) | Op::ShrRounding(0), _) => true,
            (Op::Cast, _) => self[a].kind == kind,
            (Op::Saturate(to) | Op::Wrap(to), _) => to.holds(&self[a].range),
            (Op::Abs, _) => kind.is_integer() && ends(a).0 >= 0,
            (Op::Min, Some(b)) => ends(a).1 <= ends(b).0,
            (Op::Max, Some(b)) => ends(a).0 >= ends(b).1,
            (Op::Add | Op::AddSaturating, Some(b)) if kind.is_integer() && ends(b) == (0, 0) => {
                true
            }
            (Op::Add | Op::AddSaturating, Some(b)) if kind.is_integer() && ends(a) == (0, 0) => {
                return Some(b);
            }
            (Op::Select, Some(b)) if b == inputs[2] => return Some(b),
            _ => false,
        };
        is_same.then_some(a)
    }

    /// The range of an integer operation's result before it wraps or saturates, if that is known.
    pub fn exact_range(&self, op: Op, kind: Kind, inputs: &[Value]) -> Option<Range> {
        let ends = |nth: usize| {
            let input = inputs.get(nth).map(|&input| self[input].range.clone());
            input.map_or((0, 0), Range::into_inner)
        };
        let ((a0, a1), (b0, b1), (c0, c1)) = (ends(0), ends(1), ends(2));
        let corners = [a0 * b0, a0 * b1, a1 * b0, a1 * b1];
        let (p0, p1) = (*corners.iter().min()?, *corners.iter().max()?);
        let rounded = |value: i64, shift: u32| (value + (1 << shift >> 1)) >> shift;
        Some(match op {
            Op::Constant(value) => value.into()..=value.into(),
            Op::Load(column) => self.columns[column].range(),
            Op::Select => b0.min(c0)..=b1.max(c1),
            Op::Lerp | Op::SelectIf(_) => a0.min(b0)..=a1.max(b1),
            Op::Add | Op::AddSaturating => a0 + b0..=a1 + b1,
            Op::Sub | Op::SubSaturating => a0 - b1..=a1 - b0,
            Op::Mul if inputs[0] == inputs[1] => p0.max(0)..=p1,
            Op::Mul => p0..=p1,
            Op::Abs => 0..=a1.max(-a0),
            Op::Cast => a0..=a1,
            Op::Min => a0.min(b0)..=a1.min(b1),
            Op::Max => a0.max(b0)..=a1.max(b1),
            Op::Scale(shift) if kind != Kind::U8 => rounded(p0, shift)..=rounded(p1, shift),
            Op::BitAnd if b0 >= 0 => 0..=if a0 >= 0 { a1.min(b1) } else { b1 },
            Op::BitOr | Op::BitXor if a0.min(b0) >= 0 => {
                0..=(1 << (i64::BITS - a1.max(b1).leading_zeros())) - 1
            }
            Op::Shl(shift) => a0 << shift..=a1 << shift,
            Op::ShrLogical(shift) if a0 < 0 => 0..=((1 << kind.bits()) - 1) >> shift,
            Op::Shr(shift) | Op::ShrLogical(shift) => a0 >> shift..=a1 >> shift,
            Op::ShrRounding(shift) => rounded(a0, shift)..=rounded(a1, shift),
            Op::RoundSum(shift) => a0 >> shift..=rounded(a1, shift),
            Op::ShrBy => a0.min(0)..=a1.max(0),
            Op::LeadingZeros => 0..=32,
            Op::Saturate(to) => clamped(a0..=a1, to),
            Op::Wrap(to) => to.range(),
            _ => return None,
        })
    }

    fn saturated_range(&self, op: Op, kind: Kind, inputs: &[Value]) -> Range {
        let saturates = matches!(
            op,
            Op::AddSaturating | Op::SubSaturating | Op::Abs | Op::Scale(_)
        );
        let exact = self.exact_range(op, kind, inputs);
        let exact = exact.filter(|_| saturates && kind.is_integer());
        exact.map_or(kind.range(), |exact| clamped(exact, kind))
    }

    /// Whether any node's operation is `wanted`.
    pub fn has(&self, wanted: impl Fn(Op) -> bool) -> bool {
        self.nodes.iter().any(|node| wanted(node.op))
    }

    /// The width in memory of the column that `node` reads or writes.
    pub fn column_bits(&self, node: &Node) -> u32 {
        match node.op {
            Op::Load(column) | Op::Store(column) => self.columns[column].bits(),
            _ => 0,
        }
    }

    /// How many inputs of other nodes each node is.
    pub fn uses(&self) -> Vec<usize> {
        let mut uses = vec![0; self.nodes.len()];
        let inputs = self.nodes.iter().flat_map(|node| &node.inputs);
        inputs.for_each(|&input| uses[input] += 1);
        uses
    }

    /// The program with each node replaced by what `rule` pushes for it, and without unused values.
    /// The rule gets the node's position, and its inputs in the new program.
    pub fn rewrite(&self, rule: impl FnMut(&mut Self, Value, &[Value]) -> Value) -> Self {
        self.rewrite_in_order(self.needed(), rule).pruned()
    }

    /// The program without unused values.
    pub fn pruned(&self) -> Self {
        self.rewrite_in_order(self.needed(), |new, value, inputs| {
            new.copy(&self[value], inputs)
        })
    }

    /// The program for lanes, which take every branch. Each store comes as early as it can, which
    /// frees its register.
    pub fn straightened(&self) -> Self {
        let mut order = self.needed();
        order.sort_by_cached_key(|&value| match self[value].op {
            Op::Store(column) => {
                let load = self
                    .nodes
                    .iter()
                    .rposition(|node| node.op == Op::Load(column));
                (self[value].inputs[0].max(load.unwrap_or(0)), 1)
            }
            _ => (value, 0),
        });
        self.rewrite_in_order(order, |new, value, inputs| {
            new.branches.clear();
            new.copy(&self[value], inputs)
        })
    }

    /// Pushes a node of another program, with these inputs.
    pub fn copy(&mut self, node: &Node, inputs: &[Value]) -> Value {
        let value = self.push(node.op, node.kind, inputs);
        self.assume(value, &node.range)
    }

    fn rewrite_in_order(
        &self,
        order: Vec<Value>,
        mut rule: impl FnMut(&mut Self, Value, &[Value]) -> Value,
    ) -> Self {
        let mut new = Self::new(self.columns.clone());
        let mut renamed = vec![0; self.nodes.len()];
        for value in order {
            let inputs: Vec<Value> = self[value]
                .inputs
                .iter()
                .map(|&input| renamed[input])
                .collect();
            new.branches.clone_from(&self[value].branches);
            renamed[value] = rule(&mut new, value, &inputs);
        }
        new.branches.clear();
        new
    }

    fn needed(&self) -> Vec<Value> {
        let mut needed = vec![false; self.nodes.len()];
        for (value, node) in self.nodes.iter().enumerate().rev() {
            needed[value] |= node.op.is_effect();
            if needed[value] {
                node.inputs.iter().for_each(|&input| needed[input] = true);
            }
        }
        (0..needed.len()).filter(|&value| needed[value]).collect()
    }
}

fn clamped(range: Range, kind: Kind) -> Range {
    let (min, max) = kind.range().into_inner();
    (*range.start()).clamp(min, max)..=(*range.end()).clamp(min, max)
}
