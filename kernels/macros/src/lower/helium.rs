//! Rewrites a program in the operations that are each one Helium instruction, or two.

use super::promote::store;
use crate::format::Kind;
use crate::program::{Op, Program, Relation, Value};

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
            (Op::ShrBy, &[a, b]) => {
                let zero = new.constant(Kind::I32, 0);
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
