//! A kernel's maths, as a list of operations in which each value is assigned once.

use std::collections::HashMap;

mod ranges;

use crate::format::{Kind, Range};
pub use ranges::{product_range, sum_range};

/// The result of the node at this position.
pub type Value = usize;

/// A comparison, which is false for NaN. `<` and `<=` swap their operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Relation {
    Greater,
    GreaterOrEqual,
    Equal,
}

/// How the elements' values make one result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fold {
    Sum,
    Min,
    Max,
}

/// What a node does to its inputs `a`, `b`, `c` and `d`. They have the node's kind, unless its
/// operation says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// This column, as it was before the kernel wrote to it.
    Load(usize),
    Uniform(usize),
    /// An integer, or the bits of a float.
    Constant(i128),
    /// The element's bit in the output before the call. In a vector, it is zero or not.
    Was,
    /// Writes the low bits of `a` to this column.
    Store(usize),
    /// Makes `a` the kernel's result.
    Test,
    /// Takes `a` into the result of the whole call.
    Fold(Fold),
    /// Of this table's item at the `U32` index `a`, or else of its last, this field.
    Lookup(usize, usize),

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
    /// 31, or else 15 with a `b` within 16 bits.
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
    /// These three are for 32 bits and more, and `b` is below that width.
    ShlBy,
    ShrBy,
    LeadingZeros,
    /// Clamps to the range of a narrower kind.
    Saturate(Kind),

    /// In an integer, it truncates and saturates, and is zero if `b` is.
    Div,
    /// The same, but it rounds to the nearest, a tie upwards. It has two bits to spare.
    DivNearest,
    /// In an integer, it is `a` if `b` is zero.
    Rem,
    /// In an integer, it is the nearest to the root of the bits without a sign.
    Sqrt,
    /// The function of `libm` with this name.
    Call(&'static str),
    Neg,
    /// From an integer of 32 bits or more, with so many bits after the point.
    ToFloat(u32),
    /// These two go from a float to `I32`, and the second also to a wider kind. They saturate, and NaN becomes zero.
    RoundToEven,
    Truncate,

    // Only lowering produces the rest.
    /// Keeps the bits of a narrower kind, and extends them.
    Wrap(Kind),
    /// `a + b * c`, `a - b * c`; either may be fused.
    Fma,
    Fms,
    /// The `I64` `a`, plus the product of the `I32`s `b` and `c`.
    MulAddLong,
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
    /// `Shl`, which saturates.
    ShlSaturating(u32),
    /// `Saturate` to half the width, which leaves the upper half undefined.
    SaturateLow(Kind),
    /// The products of the even or the odd lanes, or of two scalars, in twice the width.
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
            Self::Store(_) | Self::Test | Self::Fold(_) | Self::Gather | Self::GatherIf(..)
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
    /// Whether an exact number has needed more bits than any kind has.
    pub is_too_wide: bool,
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
        let is_invariant = !matches!(op, Op::Load(_) | Op::Was | Op::Lookup(..))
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
    pub fn apply_constant(&mut self, op: Op, a: Value, constant: i128) -> Value {
        let constant = self.constant(self[a].kind, constant);
        self.apply(op, &[a, constant])
    }

    pub fn constant(&mut self, kind: Kind, value: i128) -> Value {
        self.push(Op::Constant(value), kind, &[])
    }

    pub fn float(&mut self, value: f32) -> Value {
        self.constant(Kind::F32, value.to_bits().cast_signed().into())
    }

    pub fn cast(&mut self, value: Value, kind: Kind) -> Value {
        self.push(Op::Cast, kind, &[value])
    }

    /// `value`, saturated to `kind` and held in it.
    pub fn narrow(&mut self, mut value: Value, kind: Kind) -> Value {
        let own = self[value].kind;
        if own.is_unsigned() {
            value = self.apply_constant(Op::Min, value, *kind.range().end().min(own.range().end()));
        } else if own.bits() > kind.bits() {
            value = self.apply(Op::Saturate(kind), &[value]);
        } else if kind.is_unsigned() {
            value = self.apply_constant(Op::Max, value, 0);
        }
        self.cast(value, kind)
    }

    pub fn compare_values(&mut self, relation: Relation, a: Value, b: Value) -> Value {
        self.push(Op::Compare(relation), Kind::Bool, &[a, b])
    }

    /// `if condition { a } else { b }`
    pub fn select(&mut self, condition: Value, a: Value, b: Value) -> Value {
        self.push(Op::Select, self[a].kind, &[condition, a, b])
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
            (Op::Select, Some(b)) if b == inputs[2] || self[a].op == Op::Constant(1) => {
                return Some(b);
            }
            (Op::Select, _) if self[a].op == Op::Constant(0) => return Some(inputs[2]),
            (Op::And, Some(b)) => self[b].op == Op::Constant(1),
            (Op::Or, Some(b)) => self[b].op == Op::Constant(0),
            _ => false,
        };
        is_same.then_some(a)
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
