//! Moves what is the same for every element out of the loop.

use crate::format::Kind;
use crate::program::{Op, Program, Value};

#[derive(Default)]
pub struct Uniforms {
    /// Its own uniforms are the kernel's parameters.
    prologue: Program,
    /// The prologue's value for each uniform of the program that was last hoisted from.
    results: Option<Vec<Value>>,
}

impl Uniforms {
    /// `program`, with a uniform in place of each invariant number that it would compute by operations
    /// that `can_move`.
    pub fn hoist(&mut self, program: &Program, can_move: fn(Op) -> bool) -> Program {
        let mut moved: Vec<Option<Value>> = Vec::new();
        for node in &program.nodes {
            let inputs: Option<Vec<Value>> =
                node.inputs.iter().map(|&input| moved[input]).collect();
            moved.push(match (node.op, &self.results, inputs) {
                (Op::Uniform(nth), Some(results), _) => {
                    Some(self.prologue.cast(results[nth], node.kind))
                }
                (op, _, Some(inputs)) if node.is_invariant && can_move(op) => {
                    Some(self.prologue.copy(node, &inputs))
                }
                _ => None,
            });
        }
        let is_hoisted = |value: Value| {
            let node = &program[value];
            moved[value].is_some() && node.kind != Kind::Bool && !matches!(node.op, Op::Constant(_))
        };
        let mut is_wanted = vec![false; program.nodes.len()];
        for (value, node) in program.nodes.iter().enumerate().rev() {
            let stays = node.op.is_effect() || (is_wanted[value] && !is_hoisted(value));
            node.inputs
                .iter()
                .for_each(|&input| is_wanted[input] |= stays);
        }

        let mut results = Vec::new();
        let hoisted = program.rewrite(|new, value, inputs| {
            let node = &program[value];
            if !is_hoisted(value) {
                return new.copy(node, inputs);
            }
            // One that is not wanted is pruned, so its number does not matter.
            let nth = if is_wanted[value] {
                results.len()
            } else {
                usize::MAX - value
            };
            results.extend(moved[value].filter(|_| is_wanted[value]));
            let uniform = new.push(Op::Uniform(nth), node.kind, &[]);
            new.assume(uniform, &node.range)
        });
        self.results = Some(results);
        hoisted
    }

    /// The prologue, which stores each result in 32 bits or more.
    pub fn finish(mut self) -> Program {
        for (nth, value) in self.results.into_iter().flatten().enumerate() {
            let kind = match self.prologue[value].kind {
                kind @ (Kind::F32 | Kind::I64 | Kind::I128) => kind,
                _ => Kind::I32,
            };
            let value = self.prologue.cast(value, kind);
            self.prologue.columns.push(kind);
            self.prologue.apply(Op::Store(nth), &[value]);
        }
        self.prologue.pruned()
    }
}
