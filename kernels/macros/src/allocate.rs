//! Assigns eight 128-bit registers to the values of a program.
//!
//! Helium has these as `q0` to `q7`, and a scalar FPU as eight groups of four `s` registers.

use crate::program::{Node, Op, Program, Value};

const REGISTERS: usize = 8;
/// Three inputs and a result.
const WORKING_REGISTERS: usize = 4;

/// The number of a 128-bit register.
pub type Register = usize;

/// One step of an allocated program. A slot is 16 bytes of stack.
#[derive(Clone, Debug, PartialEq)]
pub enum Instruction {
    /// `output` may be one of `inputs`, and means nothing if `op` is an effect.
    Compute {
        op: Op,
        output: Register,
        inputs: Vec<Register>,
    },
    Copy {
        to: Register,
        from: Register,
    },
    Spill {
        slot: usize,
        from: Register,
    },
    Reload {
        to: Register,
        slot: usize,
    },
}

/// A program in registers.
#[derive(Debug, Default)]
pub struct Allocation {
    /// Runs once, and fills registers that `body` only reads.
    pub setup: Vec<Instruction>,
    /// Runs for each vector of elements.
    pub body: Vec<Instruction>,
    /// How many registers it writes, counted from the first.
    pub registers: usize,
    /// How many slots it spills to.
    pub slots: usize,
}

impl Allocation {
    /// Whether no instruction of the body after the one `at` reads or writes `column`.
    pub fn is_last_access(&self, at: usize, column: usize) -> bool {
        !self.body[at + 1..].iter().any(|instruction| {
            matches!(instruction,
                Instruction::Compute { op: Op::Load(other) | Op::Store(other), .. }
                if *other == column)
        })
    }
}

/// Allocates `program`, with as many invariants kept in registers as gives the shortest body.
pub fn allocate(program: &Program) -> Allocation {
    let nodes = &program.nodes;
    let values = 0..nodes.len();
    let invariants: Vec<Value> = values.filter(|&v| nodes[v].op.is_invariant()).collect();
    (0..=invariants.len().min(REGISTERS - WORKING_REGISTERS))
        .map(|pinned| Allocator::run(nodes, &invariants[..pinned]))
        .min_by_key(|allocation| allocation.body.len())
        .expect("the range includes zero")
}

struct Allocator<'a> {
    nodes: &'a [Node],
    /// The registers below this hold invariants, and are never reused.
    pinned: usize,
    registers: [Option<Value>; REGISTERS],
    slots: Vec<Value>,
    /// Loads from columns that have been written since, which cannot be done again.
    stale: Vec<Value>,
    allocation: Allocation,
}

impl<'a> Allocator<'a> {
    fn run(nodes: &'a [Node], pinned: &[Value]) -> Allocation {
        let mut this = Self {
            nodes,
            pinned: 0,
            registers: [None; REGISTERS],
            slots: Vec::new(),
            stale: Vec::new(),
            allocation: Allocation::default(),
        };
        for &value in pinned {
            this.fetch(value, 0, &[]);
            this.pinned += 1;
        }
        this.allocation.setup = std::mem::take(&mut this.allocation.body);
        // A source waits until something needs it.
        for at in (0..nodes.len()).filter(|&at| !nodes[at].op.is_source()) {
            this.compute(at);
        }
        this.allocation.slots = this.slots.len();
        this.allocation
    }

    fn compute(&mut self, at: Value) {
        let Node { op, inputs: values } = &self.nodes[at];
        if let Op::Store(column) = *op {
            self.rescue(column, at);
        }
        let mut inputs: Vec<Register> = values.iter().map(|&v| self.fetch(v, at, values)).collect();
        let output = if op.is_effect() {
            0
        } else if !op.overwrites_first_input() {
            self.vacate(at + 1, &[])
        } else if inputs[0] >= self.pinned && !self.needs_saving(values[0], at + 1) {
            inputs[0]
        } else {
            let (to, from) = (self.vacate(at, values), inputs[0]);
            self.emit(Instruction::Copy { to, from });
            inputs[0] = to;
            to
        };
        if !op.is_effect() {
            self.registers[output] = Some(at);
        }
        let op = *op;
        self.emit(Instruction::Compute { op, output, inputs });
    }

    /// Before the store `at`, takes hold of the column's old value if that is needed later.
    fn rescue(&mut self, column: usize, at: Value) {
        let load = self.nodes.iter().position(|n| n.op == Op::Load(column));
        if let Some(load) = load.filter(|&load| self.next_use(load, at + 1).is_some()) {
            self.fetch(load, at, &self.nodes[at].inputs);
            self.stale.push(load);
        }
    }

    /// Brings `value` into a register, without evicting any of `keep`.
    fn fetch(&mut self, value: Value, at: Value, keep: &[Value]) -> Register {
        if let Some(register) = self.registers.iter().position(|&v| v == Some(value)) {
            return register;
        }
        let to = self.vacate(at, keep);
        self.registers[to] = Some(value);
        self.emit(match self.slots.iter().position(|&v| v == value) {
            Some(slot) => Instruction::Reload { to, slot },
            None => Instruction::Compute {
                op: self.nodes[value].op,
                output: to,
                inputs: Vec::new(),
            },
        });
        to
    }

    /// Frees a register for the nodes from `at` on. It takes the lowest unused one, since callers
    /// expect the upper four to be saved; or else the one that is needed last, and where it can,
    /// one that needs no spill.
    fn vacate(&mut self, at: Value, keep: &[Value]) -> Register {
        let candidates = (self.pinned..REGISTERS).rev();
        let from = candidates
            .filter(|&register| self.registers[register].is_none_or(|v| !keep.contains(&v)))
            .max_by_key(|&register| match self.registers[register] {
                Some(value) => {
                    let next_use = self.next_use(value, at).unwrap_or(usize::MAX);
                    (!self.needs_saving(value, at), next_use)
                }
                None => (true, usize::MAX),
            })
            .expect("there are more working registers than inputs");
        if let Some(value) = self.registers[from].take()
            && self.needs_saving(value, at)
        {
            // A slot is free only once the node in progress has no use for it.
            let is_dead = |&old: &Value| self.next_use(old, at.saturating_sub(1)).is_none();
            let slot = self.slots.iter().position(is_dead).unwrap_or_else(|| {
                self.slots.push(value);
                self.slots.len() - 1
            });
            self.slots[slot] = value;
            self.emit(Instruction::Spill { slot, from });
        }
        self.allocation.registers = self.allocation.registers.max(from + 1);
        from
    }

    /// Whether a node from `at` on needs `value`, and only its register has it.
    fn needs_saving(&self, value: Value, at: Value) -> bool {
        let can_repeat = self.nodes[value].op.is_source() && !self.stale.contains(&value);
        !can_repeat && !self.slots.contains(&value) && self.next_use(value, at).is_some()
    }

    fn next_use(&self, value: Value, at: Value) -> Option<Value> {
        (at..self.nodes.len()).find(|&user| self.nodes[user].inputs.contains(&value))
    }

    fn emit(&mut self, instruction: Instruction) {
        self.allocation.body.push(instruction);
    }
}

#[cfg(test)]
mod tests {
    use std::hash::{DefaultHasher, Hash, Hasher};

    use super::*;

    const COLUMNS: usize = 6;
    type Memory = [u64; COLUMNS];

    /// Stands in for arithmetic: any wrong or misplaced input changes the result.
    fn digest(op: Op, inputs: &[u64]) -> u64 {
        let mut hasher = DefaultHasher::new();
        (format!("{op:?}"), inputs).hash(&mut hasher);
        hasher.finish()
    }

    fn random_program(rng: &mut fastrand::Rng) -> Program {
        let mut program = Program::default();
        let sources = (0..COLUMNS).map(Op::Load).chain((0..6).map(Op::Uniform));
        let mut values: Vec<Value> = sources.map(|op| program.push(op, &[])).collect();
        for _ in 0..rng.usize(1..200) {
            let (op, arity) = match rng.u8(..8) {
                0 => (Op::Store(rng.usize(..COLUMNS)), 1),
                1 => (Op::Sqrt, 1),
                2 => (Op::AtLeast, 2),
                3 | 4 => (Op::Sub, 2),
                _ => (Op::AddProduct, 3),
            };
            let inputs: Vec<Value> = (0..arity).map(|_| *rng.choice(&values).unwrap()).collect();
            let value = program.push(op, &inputs);
            values.extend((!op.is_effect()).then_some(value));
        }
        program.pruned()
    }

    fn evaluate(program: &Program, before: Memory) -> Memory {
        let (mut memory, mut values) = (before, Vec::new());
        for node in &program.nodes {
            let inputs: Vec<u64> = node.inputs.iter().map(|&input| values[input]).collect();
            if let Op::Store(column) = node.op {
                memory[column] = inputs[0];
            }
            values.push(match node.op {
                Op::Load(column) => before[column],
                op => digest(op, &inputs),
            });
        }
        memory
    }

    /// Runs the setup once, and the body twice.
    fn execute(allocation: &Allocation, mut memory: Memory) -> Memory {
        let mut registers = vec![0; allocation.registers];
        let mut slots = vec![0; allocation.slots];
        let parts = [&allocation.setup, &allocation.body, &allocation.body];
        for instruction in parts.into_iter().flatten() {
            match *instruction {
                Instruction::Copy { to, from } => registers[to] = registers[from],
                Instruction::Spill { slot, from } => slots[slot] = registers[from],
                Instruction::Reload { to, slot } => registers[to] = slots[slot],
                Instruction::Compute {
                    op,
                    output,
                    ref inputs,
                } => {
                    assert!(!op.overwrites_first_input() || output == inputs[0]);
                    let inputs: Vec<u64> = inputs.iter().map(|&input| registers[input]).collect();
                    match op {
                        Op::Store(column) => memory[column] = inputs[0],
                        Op::Load(column) => registers[output] = memory[column],
                        _ => registers[output] = digest(op, &inputs),
                    }
                }
            }
        }
        memory
    }

    #[test]
    fn random_programs_keep_their_meaning_in_eight_registers() {
        let (mut spilled, mut hoisted) = (0, 0);
        for seed in 0..1000 {
            let program = random_program(&mut fastrand::Rng::with_seed(seed));
            let allocation = allocate(&program);
            let before = [1, 2, 3, 4, 5, 6];
            let expected = evaluate(&program, evaluate(&program, before));
            assert_eq!(execute(&allocation, before), expected, "seed {seed}");
            assert!(allocation.registers <= REGISTERS, "seed {seed}");
            spilled += usize::from(allocation.slots > 0);
            hoisted += usize::from(!allocation.setup.is_empty());
        }
        assert!(spilled > 100 && hoisted > 100, "{spilled}, {hoisted}");
    }
}
