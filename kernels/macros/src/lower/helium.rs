//! Rewrites a program in the operations that are each one Helium instruction, or two.

use super::promote::store;
use crate::format::Kind;
use crate::program::{Op, Program, Relation, Value};

/// The program with each rounded sum of products of halves done on the even and on the odd lanes, if
/// nothing else in it needs 32 bits. A load then fetches eight numbers, and not four.
pub fn in_halves(program: &Program) -> Option<Program> {
    let program = program.rewrite(|new, value, inputs| {
        let node = &program[value];
        let paired = match (node.op, node.kind, inputs) {
            (Op::Cast, Kind::I16, &[long]) => paired_sum(new, long),
            _ => None,
        };
        match paired {
            Some(paired) => new.assume(paired, &node.range),
            None => new.copy(node, inputs),
        }
    });
    let is_long = |value: &Value| program[*value].kind.bits() == 32;
    let is_from_pairs = |value: Value| {
        matches!(program[value].op, Op::MulLong { .. } | Op::Constant(0))
            || program[value].inputs.iter().any(is_long)
    };
    let is_in_halves = |value: Value| {
        let node = &program[value];
        let takes_long = matches!(
            node.op,
            Op::Add | Op::Sub | Op::AddSaturating | Op::SubSaturating | Op::Narrow { .. }
        );
        node.kind.bits() <= 32
            && (takes_long || !node.inputs.iter().any(is_long))
            && (!is_long(&value) || is_from_pairs(value))
    };
    let fits = (0..program.nodes.len()).all(is_in_halves);
    (fits && program.has(|op| matches!(op, Op::MulLong { .. }))).then_some(program)
}

/// `long` in halves, if it is a rounded and saturated sum of products.
fn paired_sum(new: &mut Program, long: Value) -> Option<Value> {
    let (Op::Saturate(Kind::I16), &[rounded]) = (new[long].op, &new[long].inputs[..]) else {
        return None;
    };
    let (Op::RoundSum(shift), &[sum]) = (new[rounded].op, &new[rounded].inputs[..]) else {
        return None;
    };
    let sums = [half_sum(new, sum, false)?, half_sum(new, sum, true)?];
    Some(narrow(new, sums, shift, true, Kind::I16))
}

/// `sum` for the even or the odd lanes, if all its terms are products of halves.
fn half_sum(new: &mut Program, sum: Value, odd: bool) -> Option<Value> {
    let (op, &[a, b]) = (new[sum].op, &new[sum].inputs[..]) else {
        return None;
    };
    let half = |factor: Value| match (new[factor].op, &new[factor].inputs[..]) {
        (Op::Cast, &[half]) if new[half].kind == Kind::I16 => Some(half),
        _ => None,
    };
    match op {
        Op::Sub if new[a].op == Op::Constant(0) => {
            let term = half_sum(new, b, odd)?;
            Some(new.apply(op, &[a, term]))
        }
        Op::Mul => Some(mul_long(new, odd, half(a)?, half(b)?)),
        Op::Add | Op::Sub | Op::AddSaturating | Op::SubSaturating => {
            let terms = [half_sum(new, a, odd)?, half_sum(new, b, odd)?];
            Some(new.apply(op, &terms))
        }
        _ => None,
    }
}

/// Changes factors to suit an instruction, while an invariant one can still leave the loop.
pub fn adjust_factors(program: &Program) -> Program {
    program.rewrite(|new, value, inputs| match (program[value].op, inputs) {
        // Only `vfma` takes a factor from a core register.
        (Op::Fms, &[a, b, c]) if new[c].is_invariant => {
            let negated = new.apply(Op::Neg, &[c]);
            new.apply(Op::Fma, &[a, b, negated])
        }
        (Op::Scale(15), &[a, b]) if program[value].kind == Kind::I32 => {
            let factor = new.apply(Op::Shl(16), &[b]);
            new.apply(Op::Scale(31), &[a, factor])
        }
        _ => new.copy(&program[value], inputs),
    })
}

pub fn select(program: &Program, bits: u32) -> Program {
    let uses = program.uses();
    program.rewrite(|new, value, inputs| {
        let node = &program[value];
        let is_only_use = |nth: usize| uses[node.inputs[nth]] == 1;
        let selected = match (node.op, inputs) {
            (Op::Store(column), &[a]) => return store(new, column, a),
            (Op::Was, _) => {
                let inputs = [new.copy(node, &[]), new.push(Op::LaneBits, node.kind, &[])];
                new.apply(Op::BitAnd, &inputs)
            }
            (Op::Fma, &[a, b, c]) if is_source(new, a) => new.apply(Op::FmaOnto, &[b, c, a]),
            (Op::AddSaturating, &[a, b]) if a == b && node.kind == Kind::I32 => match new[a].op {
                Op::ShlSaturating(shift @ ..31) => {
                    new.apply(Op::ShlSaturating(shift + 1), &[new[a].inputs[0]])
                }
                _ => new.apply(Op::ShlSaturating(1), &[a]),
            },
            (Op::ShrBy, &[a, b]) => {
                let zero = new.constant(new[b].kind, 0);
                let negated = new.apply(Op::Sub, &[zero, b]);
                new.apply(Op::ShlBy, &[a, negated])
            }
            (Op::Saturate(to), &[a]) if 2 * to.bits() == bits => {
                let low = match (new[a].op, new[a].inputs.first()) {
                    (Op::ShrRounding(shift), Some(&long))
                        if shift <= to.bits() && !to.is_unsigned() && is_only_use(0) =>
                    {
                        new.apply(
                            Op::Narrow {
                                odd: false,
                                shift,
                                saturates: true,
                            },
                            &[long],
                        )
                    }
                    _ => new.apply(Op::SaturateLow(to), &[a]),
                };
                new.apply(Op::Wrap(to), &[low])
            }
            (Op::Scale(shift), &[a, b]) if shift != bits - 1 => {
                let products = [false, true].map(|odd| mul_long(new, odd, a, b));
                narrow(new, products, shift, true, node.kind)
            }
            (Op::Lerp, &[from, to, fraction]) => {
                let steps = [false, true].map(|odd| {
                    let products = [to, from].map(|end| mul_long(new, odd, end, fraction));
                    new.apply(Op::Sub, &products)
                });
                let step = narrow(new, steps, bits - 1, false, node.kind);
                new.apply(Op::Add, &[from, step])
            }
            (Op::ScaleAdd, &[a, b, c]) if !is_source(new, c) => scale_add(new, [a, b, c], bits),
            _ => new.copy(node, inputs),
        };
        new.assume(selected, &node.range)
    })
}

/// Whether a core register can hold it.
fn is_source(new: &Program, value: Value) -> bool {
    matches!(new[value].op, Op::Uniform(_) | Op::Constant(_))
}

fn mul_long(new: &mut Program, odd: bool, a: Value, b: Value) -> Value {
    new.push(
        Op::MulLong { odd },
        Kind::signed(2 * new[a].kind.bits()),
        &[a, b],
    )
}

fn narrow(
    new: &mut Program,
    [even, odd]: [Value; 2],
    shift: u32,
    saturates: bool,
    kind: Kind,
) -> Value {
    let op = |odd| Op::Narrow {
        odd,
        shift,
        saturates,
    };
    let half_done = new.push(op(false), kind, &[even]);
    new.push(op(true), kind, &[half_done, odd])
}

/// `vqrdmlah` takes no vector of factors, and `vqrdmulh` leaves -1 × -1 one step short.
fn scale_add(new: &mut Program, [a, b, c]: [Value; 3], bits: u32) -> Value {
    let kind = new[a].kind;
    let product = new.apply(Op::Scale(bits - 1), &[b, c]);
    let sum = new.apply(Op::AddSaturating, &[a, product]);
    let next = new.apply_constant(Op::AddSaturating, sum, 1);
    let (greater, minus_one) = (
        new.apply(Op::Max, &[b, c]),
        new.constant(kind, *kind.range().start()),
    );
    new.apply(
        Op::SelectIf(Relation::Equal),
        &[sum, next, greater, minus_one],
    )
}
