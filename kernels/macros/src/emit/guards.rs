//! Finds what scalar code can skip: work that only one side of a selection needs, and stores of
//! what a column holds already.

use crate::program::{Op, Program, Value};

/// Conditions from the outermost, each with the value that it must have.
pub type Guard = Vec<(Value, bool)>;

/// Deeper selections are computed, so that shared ones are not written out again and again.
const MAX_STORE_DEPTH: usize = 3;

/// What a store does.
pub enum Write {
    Nothing,
    Value(Value),
    If(Value, Box<[Write; 2]>),
}

impl Write {
    pub fn of(program: &Program, column: usize, value: Value) -> Self {
        Self::within(program, column, value, MAX_STORE_DEPTH)
    }

    fn within(program: &Program, column: usize, value: Value, depth: usize) -> Self {
        match (program[value].op, &program[value].inputs[..]) {
            (Op::Load(loaded), _) if loaded == column => Self::Nothing,
            (Op::Select, &[condition, yes, no]) if depth > 0 => {
                match [yes, no].map(|arm| Self::within(program, column, arm, depth - 1)) {
                    [Self::Value(_), Self::Value(_)] => Self::Value(value),
                    arms => Self::If(condition, Box::new(arms)),
                }
            }
            _ => Self::Value(value),
        }
    }

    fn each_use(&self, guard: &Guard, used: &mut impl FnMut(Value, Guard)) {
        match self {
            Self::Nothing => {}
            Self::Value(value) => used(*value, guard.clone()),
            Self::If(condition, arms) => {
                used(*condition, guard.clone());
                arms[0].each_use(&under(guard, *condition, true), used);
                arms[1].each_use(&under(guard, *condition, false), used);
            }
        }
    }
}

fn under(guard: &Guard, condition: Value, holds: bool) -> Guard {
    [&guard[..], &[(condition, holds)]].concat()
}

/// When each node is needed, or `None` if it never is.
pub fn guards(program: &Program) -> Vec<Option<Guard>> {
    let mut guards: Vec<Option<Guard>> = vec![None; program.nodes.len()];
    for (value, node) in program.nodes.iter().enumerate().rev() {
        if node.op.is_effect() {
            guards[value] = Some(Guard::new());
        }
        let Some(own) = guards[value].clone() else {
            continue;
        };
        let mut used = |input: Value, mut guard: Guard| {
            // A node can depend only on conditions that come before it.
            let limit = if program[input].is_invariant {
                0
            } else {
                input
            };
            guard.truncate(
                guard
                    .iter()
                    .take_while(|(condition, _)| *condition < limit)
                    .count(),
            );
            let shared = guards[input].get_or_insert_with(|| guard.clone());
            shared.truncate(
                shared
                    .iter()
                    .zip(&guard)
                    .take_while(|(a, b)| a == b)
                    .count(),
            );
        };
        match (node.op, &node.inputs[..]) {
            (Op::Store(column), &[stored]) => {
                Write::of(program, column, stored).each_use(&own, &mut used)
            }
            (Op::Select, &[condition, yes, no]) => {
                used(yes, under(&own, condition, true));
                used(no, under(&own, condition, false));
                used(condition, own);
            }
            (Op::And | Op::Or, &[left, right]) => {
                used(right, under(&own, left, node.op == Op::And));
                used(left, own);
            }
            _ => node
                .inputs
                .iter()
                .for_each(|&input| used(input, own.clone())),
        }
    }
    guards
}

/// Whether scalar code can skip any arithmetic or comparison.
pub fn can_skip_work(program: &Program) -> bool {
    let nodes = program.nodes.iter().zip(guards(program));
    let mut guarded =
        nodes.filter(|(_, guard)| guard.as_ref().is_some_and(|guard| !guard.is_empty()));
    guarded.any(|(node, _)| !node.inputs.is_empty())
}
