//! A kernel's maths, as a list of operations in which each value is assigned once.

/// The result of the node at this position.
pub type Value = usize;

/// The number format that a program is compiled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    F32,
    Q15,
}

/// A comparison. `<` and `<=` swap their operands, since Helium's own forms are true for NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Greater,
    GreaterOrEqual,
    Equal,
    NotEqual,
}

impl Relation {
    /// Its condition code on Arm.
    pub fn condition(self) -> &'static str {
        match self {
            Self::Greater => "gt",
            Self::GreaterOrEqual => "ge",
            Self::Equal => "eq",
            Self::NotEqual => "ne",
        }
    }
}

/// What a node does to its inputs `a`, `b` and `c`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    /// This column, as it was before the kernel wrote to it.
    Load(usize),
    /// This uniform, in every lane.
    Uniform(usize),
    /// Writes `a` to this column.
    Store(usize),
    /// Makes the comparison of `a` and `b` the kernel's result.
    Test(Relation),
    Add,
    Mul,
    /// `a + b * c`
    AddProduct,
    /// `a - b * c`
    SubProduct,
    AtLeast,
    AtMost,
    InverseSqrt,

    // Only lowering for an assembly back end produces the rest.
    /// These 32 bits, in every lane.
    Constant(u32),
    /// 1, 2, 4 and so on: each lane's bit in a mask.
    LaneBits,
    Sub,
    Div,
    Sqrt,
    /// `a + b * ` this uniform, which stays in a core register.
    AddScaled(usize),
    /// The bits of `a`, shifted right by one.
    HalveBits,
    /// The bits of `a` less those of `b`, as integers.
    SubBits,
}

impl Op {
    /// Whether it has the same value for every element.
    pub fn is_invariant(self) -> bool {
        matches!(self, Self::Uniform(_) | Self::Constant(_) | Self::LaneBits)
    }

    /// Whether it has no inputs, and so can be done again whenever its value is needed.
    pub fn is_source(self) -> bool {
        self.is_invariant() || matches!(self, Self::Load(_))
    }

    /// Whether it is done for its effect, and has no value.
    pub fn is_effect(self) -> bool {
        matches!(self, Self::Store(_) | Self::Test(_))
    }

    /// Whether its instruction leaves the result in the register of `a`.
    pub fn overwrites_first_input(self) -> bool {
        matches!(
            self,
            Self::AddProduct | Self::SubProduct | Self::AddScaled(_) | Self::AtLeast | Self::AtMost
        )
    }
}

/// One operation, on the results of earlier ones.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Node {
    pub op: Op,
    pub inputs: Vec<Value>,
}

/// Nodes, in the order in which they run.
#[derive(Clone, Debug, Default)]
pub struct Program {
    pub nodes: Vec<Node>,
}

impl Program {
    /// Appends a node, unless an earlier one has the same value.
    pub fn push(&mut self, op: Op, inputs: &[Value]) -> Value {
        let inputs = inputs.to_vec();
        let node = Node { op, inputs };
        let earlier = self.nodes.iter().position(|other| *other == node);
        earlier.filter(|_| !op.is_effect()).unwrap_or_else(|| {
            self.nodes.push(node);
            self.nodes.len() - 1
        })
    }

    /// Whether any node's operation is `wanted`.
    pub fn has(&self, wanted: impl Fn(Op) -> bool) -> bool {
        self.nodes.iter().any(|node| wanted(node.op))
    }

    /// The program with each node replaced by what `rule` pushes for it.
    pub fn rewrite(&self, mut rule: impl FnMut(&mut Self, Op, &[Value]) -> Value) -> Self {
        let mut rewritten = Self::default();
        let mut renamed = vec![0; self.nodes.len()];
        for value in self.needed() {
            let node = &self.nodes[value];
            let inputs: Vec<Value> = node.inputs.iter().map(|&input| renamed[input]).collect();
            renamed[value] = rule(&mut rewritten, node.op, &inputs);
        }
        rewritten
    }

    /// The program without unused values, and with only the last store to each column.
    pub fn pruned(&self) -> Self {
        self.rewrite(Self::push)
    }

    /// Pushes an operation as correctly rounded steps, which is what strict mode means.
    pub fn push_strict(&mut self, op: Op, inputs: &[Value]) -> Value {
        match (op, inputs) {
            (Op::AddProduct, &[a, b, c]) => {
                let product = self.push(Op::Mul, &[b, c]);
                self.push(Op::Add, &[a, product])
            }
            (Op::SubProduct, &[a, b, c]) => {
                let product = self.push(Op::Mul, &[b, c]);
                self.push(Op::Sub, &[a, product])
            }
            (Op::InverseSqrt, _) => {
                let root = self.push(Op::Sqrt, inputs);
                let one = self.push(Op::Constant(1_f32.to_bits()), &[]);
                self.push(Op::Div, &[one, root])
            }
            _ => self.push(op, inputs),
        }
    }

    fn needed(&self) -> impl Iterator<Item = Value> {
        let mut needed = vec![false; self.nodes.len()];
        for (value, node) in self.nodes.iter().enumerate().rev() {
            let is_last = || self.nodes[value + 1..].iter().all(|n| n.op != node.op);
            needed[value] |= node.op.is_effect() && is_last();
            if needed[value] {
                node.inputs.iter().for_each(|&input| needed[input] = true);
            }
        }
        (0..needed.len()).filter(move |&value| needed[value])
    }
}
