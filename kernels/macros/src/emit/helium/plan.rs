//! Decides where a Helium loop keeps each value.

use proc_macro2::TokenStream;
use quote::quote;

use crate::emit::allocate::{Allocation, Role, Step, allocate};
use crate::emit::invariant_bits;
use crate::format::Kind;
use crate::program::{Node, Op, Program, Value};

/// The sixteen core registers, less `sp`, `pc`, the frame pointer and LLVM's base pointer.
const CORE_REGISTERS: usize = 12;
/// The count or the mask, the table, a scratch register, and `lr`.
const LOOP_REGISTERS: usize = 4;
const VECTOR_REGISTERS: usize = 8;
pub const VECTOR_BYTES: usize = 16;

pub struct Plan {
    /// The width of a lane.
    pub bits: u32,
    pub program: Program,
    /// The invariants that stay in core registers.
    pub residents: Vec<Value>,
    pub has_spare_register: bool,
    pub steps: Vec<Step>,
    pub allocation: Allocation,
    /// The same, with a register left over for the indices of a gather.
    pub gathering: Allocation,
    /// The table that the caller fills: first single words, which `ldr` must reach, and then vectors.
    vectors: Vec<Value>,
    words: Vec<Value>,
}

/// Whether the operation's last input can be a core register, and then whether it must.
fn takes_scalar(op: Op) -> Option<bool> {
    match op {
        Op::ScaleAdd | Op::FmaOnto => Some(true),
        Op::Add | Op::Sub | Op::Mul | Op::AddSaturating | Op::SubSaturating | Op::Scale(_) => {
            Some(false)
        }
        Op::Fma | Op::SelectIf(_) | Op::GatherIf(..) => Some(false),
        _ => None,
    }
}

impl Plan {
    pub fn new(program: &Program, bits: u32) -> Self {
        let program = without_casts(program);
        let is_test = program.has(|op| matches!(op, Op::Gather | Op::GatherIf(..)));
        let free = CORE_REGISTERS - LOOP_REGISTERS - program.columns.len() - usize::from(is_test);

        let uses = program.uses();
        let scalar_uses = |value: Value| {
            let users = program
                .nodes
                .iter()
                .filter(move |node| node.inputs.last() == Some(&value));
            users.filter_map(|node| takes_scalar(node.op))
        };
        let is_scalar =
            |value: &Value| matches!(program[*value].op, Op::Uniform(_) | Op::Constant(_));
        let mut residents: Vec<Value> = (0..uses.len()).filter(is_scalar).collect();
        // It is worth a core register if that spares a load or a vector register.
        let forced = |value: Value| scalar_uses(value).filter(|&must| must).count();
        residents
            .retain(|&value| forced(value) > 0 || scalar_uses(value).count() == uses[value].max(1));
        residents.sort_by_key(|&value| std::cmp::Reverse((forced(value), uses[value])));
        residents.truncate(free);

        let steps: Vec<Step> = program
            .nodes
            .iter()
            .map(|node| step(node, &residents, bits))
            .collect();
        let is_in_vector = |value: &Value| steps.iter().any(|step| step.inputs.contains(value));
        let invariants = (0..steps.len()).filter(|&value| steps[value].role == Role::Invariant);
        let (vectors, words): (Vec<Value>, Vec<Value>) = invariants.partition(is_in_vector);
        let is_uniform = |value: &Value| matches!(program[*value].op, Op::Uniform(_));
        let allocation = allocate(&steps, VECTOR_REGISTERS);
        Self {
            bits,
            has_spare_register: residents.len() < free,
            residents,
            gathering: match allocation.registers {
                VECTOR_REGISTERS => allocate(&steps, VECTOR_REGISTERS - 1),
                _ => allocation.clone(),
            },
            allocation,
            vectors: vectors
                .into_iter()
                .filter(|&value| immediate(&program[value]).is_none())
                .collect(),
            words: words.into_iter().filter(is_uniform).collect(),
            steps,
            program,
        }
    }

    pub fn lanes(&self) -> usize {
        8 * VECTOR_BYTES / self.bits as usize
    }

    /// Where the table has an invariant, in bytes.
    pub fn offset(&self, value: Value) -> usize {
        let position = |list: &[Value]| list.iter().position(|&other| other == value);
        let vector = || Some(self.words.len() * 4 + position(&self.vectors)? * VECTOR_BYTES);
        let offset = position(&self.words).map(|nth| nth * 4).or_else(vector);
        offset.expect("the table has it")
    }

    /// The table's words, as expressions.
    pub fn table(&self) -> Vec<TokenStream> {
        let words = self
            .words
            .iter()
            .map(|&value| invariant_bits(&self.program[value]));
        let mut table: Vec<TokenStream> = words.collect();
        for node in self.vectors.iter().map(|&value| &self.program[value]) {
            let words: [u32; 4] = match (node.op, self.bits) {
                (Op::LaneBits, 8) => [u32::MAX; 4],
                (Op::LaneBits, 16) => [0, 2, 4, 6].map(|lane| 0x0002_0001 << lane),
                (Op::LaneBits, _) => [1, 2, 4, 8],
                _ => {
                    let (bits, width) = (invariant_bits(node), node.kind.bits());
                    table.extend(std::iter::repeat_n(
                        quote!(__lanes::repeat::<#width>(#bits)),
                        4,
                    ));
                    continue;
                }
            };
            table.extend(words.map(|word| quote!(#word)));
        }
        table
    }
}

/// The lane width and the operand of a `vmov` that makes this constant, if there is one.
pub fn immediate(node: &Node) -> Option<(u32, u32)> {
    let Op::Constant(value) = node.op else {
        return None;
    };
    let width = node.kind.bits();
    let value = value as u32 & u32::MAX >> (32 - width);
    let is_one_byte = (0..4).any(|byte| value & !(0xff << (8 * byte)) == 0);
    is_one_byte.then_some((width, value))
}

fn step(node: &Node, residents: &[Value], bits: u32) -> Step {
    let mut inputs = node.inputs.clone();
    if takes_scalar(node.op)
        .is_some_and(|must| must || inputs.last().is_some_and(|last| residents.contains(last)))
    {
        inputs.pop();
    }
    if bits == 8 && matches!(node.op, Op::GatherIf(..)) {
        inputs.remove(0);
    }
    let role = match node.op {
        Op::Uniform(_) | Op::Constant(_) | Op::LaneBits => Role::Invariant,
        Op::Was => Role::Repeatable,
        Op::Load(column) => Role::Load(column),
        Op::Store(column) => Role::Store(column),
        Op::Gather | Op::GatherIf(..) => Role::Effect,
        Op::Fma | Op::Fms | Op::FmaOnto | Op::ScaleAdd | Op::Narrow { odd: true, .. } => {
            Role::Overwrite
        }
        _ => Role::Fresh,
    };
    Step { role, inputs }
}

/// A register has no type, so each use of a cast can take its input. A comparison then records the
/// kind that it compares as its own.
fn without_casts(typed: &Program) -> Program {
    let mut program = typed.clone();
    for value in 0..program.nodes.len() {
        if let Op::SelectIf(_) | Op::GatherIf(..) = program[value].op {
            let compared = program[value].inputs[program[value].inputs.len() - 2];
            program.nodes[value].kind = typed[compared].kind;
        }
    }
    for value in 0..program.nodes.len() {
        let source = |&input: &Value| match program[input].op {
            Op::Cast => program[input].inputs[0],
            _ => input,
        };
        program.nodes[value].inputs = program[value].inputs.iter().map(source).collect();
    }
    for node in program.nodes.iter_mut().filter(|node| node.op == Op::Cast) {
        // Nothing uses it now, and an unused constant costs nothing.
        (node.op, node.kind, node.inputs) = (Op::Constant(0), Kind::I32, Vec::new());
    }
    program
}
