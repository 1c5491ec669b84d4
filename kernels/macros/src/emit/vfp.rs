//! `f32` loops for a scalar FPU, four or two elements at a time.
//!
//! The compiler loads floats one by one, and `asm!` takes no `s` registers on these targets, so
//! only a whole loop in assembly can use `vldm` and `vstm`. Independent operations in a row also
//! hide each other's latency. The invariants are in the first `s` registers, and the vectors in
//! groups after them.

use proc_macro2::TokenStream;
use quote::quote;

use super::allocate::{Allocation, Instruction, Register, Role, Step, allocate};
use super::assembly::{Assembly, Operand, condition, emit};
use super::invariant_bits;
use crate::format::Kind;
use crate::program::{Node, Op, Program, Value};

const REGISTERS: usize = 32;
/// A selection has four inputs, and may need a copy of the first.
const MIN_GROUPS: usize = 5;
/// A loop is unrolled if one vector takes at most this many instructions, which have four bytes each.
const MAX_UNROLLED_BODY: usize = 80;

/// The lanes, and a loop over `count` elements, which is a positive multiple of them. There is none
/// for a program with integers, or one that would have to load anything twice.
pub fn run(program: &Program) -> Option<(usize, TokenStream)> {
    let nodes = program.nodes.iter().enumerate();
    let is_invariant = |node: &Node| matches!(node.op, Op::Uniform(_) | Op::Constant(_));
    let invariants: Vec<Value> = nodes
        .filter(|(_, node)| is_invariant(node))
        .map(|(value, _)| value)
        .collect();
    let steps = program
        .nodes
        .iter()
        .map(|node| step(program, node, &invariants));
    let steps = steps.collect::<Option<Vec<Step>>>()?;
    let first = invariants.len().next_multiple_of(2);
    [4, 2].into_iter().find_map(|lanes| {
        let groups =
            Some(REGISTERS.checked_sub(first)? / lanes).filter(|&groups| groups >= MIN_GROUPS)?;
        let allocation = allocate(&steps, groups);
        let is_no_copy =
            |instruction: &&Instruction| !matches!(instruction, Instruction::Copy { .. });
        let needed = steps
            .iter()
            .filter(|step| step.role != Role::Invariant)
            .count();
        let emitter = Emitter {
            program,
            invariants: &invariants,
            first,
            lanes,
            out: Assembly::default(),
        };
        (allocation.body.iter().filter(is_no_copy).count() == needed)
            .then(|| (lanes, emitter.run(&steps, &allocation)))
    })
}

fn step(program: &Program, node: &Node, invariants: &[Value]) -> Option<Step> {
    let is_vector =
        |value: &Value| !invariants.contains(value) && program[*value].op != Op::LaneBits;
    let role = match (node.op, &node.inputs[..]) {
        (Op::LaneBits, _) => Role::Invariant,
        (Op::GatherIf(..), &[bits, a, _])
            if program[bits].op == Op::LaneBits && program[a].kind == Kind::F32 =>
        {
            Role::Effect
        }
        _ if node.kind != Kind::F32 => return None,
        (Op::Uniform(_) | Op::Constant(_), _) => Role::Invariant,
        (Op::Load(column), _) => Role::Load(column),
        (Op::Store(column), [stored]) if is_vector(stored) => Role::Store(column),
        (Op::SelectIf(_), [no, yes, ..]) if is_vector(no) || is_vector(yes) => Role::Overwrite,
        (Op::Add | Op::Sub | Op::Mul | Op::Div | Op::Sqrt | Op::Abs | Op::Neg, _) => Role::Fresh,
        _ => return None,
    };
    Some(Step {
        role,
        inputs: node.inputs.iter().copied().filter(is_vector).collect(),
    })
}

struct Emitter<'a> {
    program: &'a Program,
    invariants: &'a [Value],
    /// The first `s` register of the first group.
    first: usize,
    lanes: usize,
    out: Assembly,
}

impl Emitter<'_> {
    fn run(mut self, steps: &[Step], allocation: &Allocation) -> TokenStream {
        if let Some(last) = self.invariants.len().checked_sub(1) {
            emit!(self.out, "vldmia {{invariants}}, {}", list(0, last));
        }
        let start = self.out.lines.len();
        self.body(steps, allocation);
        let body = self.out.lines.split_off(start);
        if body.len() <= MAX_UNROLLED_BODY {
            self.unrolled(&body);
        } else {
            emit!(self.out, "2:");
            self.out.lines.extend(body);
            emit!(self.out, "subs {{count}}, #{}", self.lanes);
            emit!(self.out, "bne 2b");
        }

        let mut operands = Operand::columns(self.program.columns.len());
        let invariants = self
            .invariants
            .iter()
            .map(|&value| invariant_bits(&self.program[value]));
        operands.push(Operand::new(
            "invariants",
            "in",
            quote!(&[#(#invariants),*]),
        ));
        operands.push(Operand::new("count", "inout", quote!(count => _)));
        let doubles = self.register(allocation.registers, 0) / 2;
        self.out.finish(operands, quote!(), doubles)
    }

    /// A loop of four bodies. The first round starts at the one that leaves only whole rounds.
    fn unrolled(&mut self, body: &[String]) {
        let (out, lanes) = (&mut self.out, self.lanes);
        emit!(out, "tst {{count}}, #{}", 2 * lanes);
        emit!(out, "beq 6f");
        emit!(out, "tst {{count}}, #{lanes}");
        emit!(out, "bne 3f");
        emit!(out, "b 4f");
        emit!(out, "6:");
        emit!(out, "tst {{count}}, #{lanes}");
        emit!(out, "bne 5f");
        for label in 2..=5 {
            emit!(out, "{label}:");
            out.lines.extend_from_slice(body);
        }
        emit!(out, "subs {{count}}, #{}", 4 * lanes);
        emit!(out, "bhi 2b");
    }

    /// The work on one vector, after which the pointers are at the next.
    fn body(&mut self, steps: &[Step], allocation: &Allocation) {
        for (at, instruction) in allocation.body.iter().enumerate() {
            match *instruction {
                Instruction::Compute {
                    value,
                    output,
                    ref inputs,
                } => {
                    let advances = |column| allocation.is_last_access(steps, at, column);
                    self.compute(&self.program[value], output, inputs, advances);
                }
                Instruction::Copy { to, from } => {
                    for lane in 0..self.lanes {
                        let [to, from] = [to, from].map(|group| self.register(group, lane));
                        emit!(self.out, "vmov.f32 s{to}, s{from}");
                    }
                }
                _ => unreachable!("the loop has no spills"),
            }
        }
    }

    fn register(&self, group: Register, lane: usize) -> usize {
        self.first + group * self.lanes + lane
    }

    fn compute(
        &mut self,
        node: &Node,
        output: Register,
        groups: &[Register],
        advances: impl Fn(usize) -> bool,
    ) {
        let access = match node.op {
            Op::Load(column) => Some(("vldmia", column, output)),
            Op::Store(column) => Some(("vstmia", column, groups[0])),
            _ => None,
        };
        if let Some((mnemonic, column, group)) = access {
            let write_back = if advances(column) { "!" } else { "" };
            let list = list(
                self.register(group, 0),
                self.register(group, self.lanes - 1),
            );
            return emit!(self.out, "{mnemonic} {{c{column}}}{write_back}, {list}");
        }
        for lane in 0..self.lanes {
            let mut groups = groups.iter();
            let numbers = node
                .inputs
                .iter()
                .filter(|&&input| self.program[input].op != Op::LaneBits);
            let inputs: Vec<usize> = numbers
                .filter_map(|input| {
                    let invariant = self.invariants.iter().position(|other| other == input);
                    invariant.or_else(|| Some(self.register(*groups.next()?, lane)))
                })
                .collect();
            self.one_lane(node.op, self.register(output, lane), &inputs, lane);
        }
        if let Op::GatherIf(..) = node.op {
            emit!(self.out, "ror r12, r12, #{}", self.lanes);
        }
    }

    fn one_lane(&mut self, op: Op, d: usize, inputs: &[usize], lane: usize) {
        let out = &mut self.out;
        let mut next_only_if = |code: &str, a: usize, b: usize| {
            emit!(out, "vcmp.f32 s{a}, s{b}");
            emit!(out, "vmrs APSR_nzcv, fpscr");
            emit!(out, "it {code}");
        };
        match (op, inputs) {
            (Op::SelectIf(relation), &[no, yes, a, b]) => {
                // The result has replaced the first of the two that is a vector.
                let holds = no >= self.first;
                let code = condition(relation, holds);
                next_only_if(code, a, b);
                emit!(
                    out,
                    "vmov{code}.f32 s{d}, s{}",
                    if holds { yes } else { no }
                );
            }
            (Op::GatherIf(relation, holds), &[a, b]) => {
                let code = condition(relation, holds);
                next_only_if(code, a, b);
                emit!(out, "orr{code} r12, r12, #{}", 1 << lane);
            }
            _ => {
                let inputs: String = inputs.iter().map(|input| format!(", s{input}")).collect();
                // The other operations have the names of their instructions.
                emit!(
                    out,
                    "v{}.f32 s{d}{inputs}",
                    format!("{op:?}").to_lowercase()
                );
            }
        }
    }
}

/// `asm!` reads doubled braces as the literal ones of a register list.
fn list(first: usize, last: usize) -> String {
    match first == last {
        true => format!("{{{{s{first}}}}}"),
        false => format!("{{{{s{first}-s{last}}}}}"),
    }
}
