//! Assigns vector registers to the values of a program.
//!
//! Helium has eight, `q0` to `q7`, and a scalar FPU has groups of `s` registers.

use crate::program::Value;

/// The most inputs of one step.
const WORKING_REGISTERS: usize = 4;

/// What the allocator needs to know of a node.
#[derive(Clone, Debug)]
pub struct Step {
    pub role: Role,
    /// The inputs that must be in vector registers.
    pub inputs: Vec<Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// These three have no inputs, and can be done again whenever their value is needed.
    Invariant,
    Repeatable,
    Load(usize),
    /// These two have no value.
    Store(usize),
    Effect,
    /// Its result can go in any register.
    Fresh,
    /// Its result replaces its first input.
    Overwrite,
}

impl Role {
    fn is_source(self) -> bool {
        matches!(self, Self::Invariant | Self::Repeatable | Self::Load(_))
    }

    fn is_effect(self) -> bool {
        matches!(self, Self::Store(_) | Self::Effect)
    }
}

/// The number of a vector register.
pub type Register = usize;

/// One step of an allocated program. A slot is room for a vector on the stack.
#[derive(Clone, Debug, PartialEq)]
pub enum Instruction {
    /// `output` may be one of `inputs`, and means nothing for an effect.
    Compute {
        value: Value,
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
#[derive(Clone, Debug, Default)]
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
    pub fn is_last_access(&self, steps: &[Step], at: usize, column: usize) -> bool {
        !self.body[at + 1..].iter().any(|instruction| {
            matches!(*instruction, Instruction::Compute { value, .. }
                if [Role::Load(column), Role::Store(column)].contains(&steps[value].role))
        })
    }
}

/// Allocates `steps`, with as many invariants kept in registers as gives the shortest body.
pub fn allocate(steps: &[Step], registers: usize) -> Allocation {
    let uses = |value: &Value| {
        steps
            .iter()
            .filter(|step| step.inputs.contains(value))
            .count()
    };
    let is_invariant = |value: &Value| steps[*value].role == Role::Invariant && uses(value) > 0;
    let mut invariants: Vec<Value> = (0..steps.len()).filter(is_invariant).collect();
    invariants.sort_by_key(|value| std::cmp::Reverse(uses(value)));
    (0..=invariants.len().min(registers - WORKING_REGISTERS))
        .map(|pinned| Allocator::run(steps, registers, &invariants[..pinned]))
        .min_by_key(|allocation| allocation.body.len())
        .expect("the range includes zero")
}

struct Allocator<'a> {
    nodes: &'a [Step],
    /// The registers below this hold invariants, and are never reused.
    pinned: usize,
    registers: Vec<Option<Value>>,
    slots: Vec<Value>,
    /// Loads from columns that have been written since, which cannot be done again.
    stale: Vec<Value>,
    allocation: Allocation,
}

impl<'a> Allocator<'a> {
    fn run(nodes: &'a [Step], registers: usize, pinned: &[Value]) -> Allocation {
        let mut this = Self {
            nodes,
            pinned: 0,
            registers: vec![None; registers],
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
        for at in (0..nodes.len()).filter(|&at| !nodes[at].role.is_source()) {
            this.compute(at);
        }
        this.allocation.slots = this.slots.len();
        this.allocation
    }

    fn compute(&mut self, at: Value) {
        let Step {
            role,
            inputs: values,
        } = &self.nodes[at];
        if let Role::Store(column) = *role {
            self.rescue(column, at);
        }
        let mut inputs: Vec<Register> = values.iter().map(|&v| self.fetch(v, at, values)).collect();
        let output = if role.is_effect() {
            0
        } else if *role != Role::Overwrite {
            self.vacate(at + 1, &[])
        } else if inputs[0] >= self.pinned && !self.needs_saving(values[0], at + 1) {
            inputs[0]
        } else {
            let (to, from) = (self.vacate(at, values), inputs[0]);
            self.emit(Instruction::Copy { to, from });
            inputs[0] = to;
            to
        };
        if !role.is_effect() {
            self.registers[output] = Some(at);
        }
        self.emit(Instruction::Compute {
            value: at,
            output,
            inputs,
        });
    }

    /// Before the store `at`, takes hold of the column's old value if that is needed later.
    fn rescue(&mut self, column: usize, at: Value) {
        let load = self.nodes.iter().position(|n| n.role == Role::Load(column));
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
                value,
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
        let candidates = (self.pinned..self.registers.len()).rev();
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
        let can_repeat = self.nodes[value].role.is_source() && !self.stale.contains(&value);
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
    fn digest(value: Value, inputs: &[u64]) -> u64 {
        let mut hasher = DefaultHasher::new();
        (value, inputs).hash(&mut hasher);
        hasher.finish()
    }

    fn random_steps(rng: &mut fastrand::Rng) -> Vec<Step> {
        let sources = (0..COLUMNS).map(Role::Load).chain([Role::Invariant; 6]);
        let mut steps: Vec<Step> = sources
            .map(|role| Step {
                role,
                inputs: Vec::new(),
            })
            .collect();
        let mut values: Vec<Value> = (0..steps.len()).collect();
        let mut unwritten: Vec<usize> = (0..COLUMNS).collect();
        for _ in 0..rng.usize(1..200) {
            let (role, arity) = match rng.u8(..24) {
                0 => (unwritten.pop().map_or(Role::Fresh, Role::Store), 1),
                1..12 => (Role::Fresh, rng.usize(1..=4)),
                _ => (Role::Overwrite, rng.usize(1..=3)),
            };
            let inputs = (0..arity).map(|_| *rng.choice(&values).unwrap()).collect();
            values.extend((!role.is_effect()).then_some(steps.len()));
            steps.push(Step { role, inputs });
        }
        steps
    }

    fn evaluate(steps: &[Step], before: Memory) -> Memory {
        let (mut memory, mut values) = (before, Vec::new());
        for step in steps {
            let inputs: Vec<u64> = step.inputs.iter().map(|&input| values[input]).collect();
            if let Role::Store(column) = step.role {
                memory[column] = inputs[0];
            }
            values.push(match step.role {
                Role::Load(column) => before[column],
                _ => digest(values.len(), &inputs),
            });
        }
        memory
    }

    /// Runs the setup once, and the body twice.
    fn execute(steps: &[Step], allocation: &Allocation, mut memory: Memory) -> Memory {
        let mut registers = vec![0; allocation.registers];
        let mut slots = vec![0; allocation.slots];
        let parts = [&allocation.setup, &allocation.body, &allocation.body];
        for instruction in parts.into_iter().flatten() {
            match *instruction {
                Instruction::Copy { to, from } => registers[to] = registers[from],
                Instruction::Spill { slot, from } => slots[slot] = registers[from],
                Instruction::Reload { to, slot } => registers[to] = slots[slot],
                Instruction::Compute {
                    value,
                    output,
                    ref inputs,
                } => {
                    assert!(steps[value].role != Role::Overwrite || output == inputs[0]);
                    let inputs: Vec<u64> = inputs.iter().map(|&input| registers[input]).collect();
                    match steps[value].role {
                        Role::Store(column) => memory[column] = inputs[0],
                        Role::Load(column) => registers[output] = memory[column],
                        _ => registers[output] = digest(value, &inputs),
                    }
                }
            }
        }
        memory
    }

    #[test]
    fn random_programs_keep_their_meaning_in_eight_registers() {
        let (mut spilled, mut hoisted) = (0, 0);
        for seed in 0..400 {
            let steps = random_steps(&mut fastrand::Rng::with_seed(seed));
            let allocation = allocate(&steps, 8);
            let before = [1, 2, 3, 4, 5, 6];
            let expected = evaluate(&steps, evaluate(&steps, before));
            assert_eq!(
                execute(&steps, &allocation, before),
                expected,
                "seed {seed}"
            );
            assert!(allocation.registers <= 8, "seed {seed}");
            spilled += usize::from(allocation.slots > 0);
            hoisted += usize::from(!allocation.setup.is_empty());
        }
        assert!(spilled > 40 && hoisted > 20, "{spilled}, {hoisted}");
    }
}
