//! Products of 64 bits whose factors have 32, for one element.

use crate::format::Kind;
use crate::program::{Op, Program, Value};
use crate::target::Target;

/// `program` with the long products that the core has. The compiler would seldom find them.
pub fn products(program: &Program, target: Target) -> Program {
    let uses = program.uses();
    program.rewrite(|new, value, inputs| {
        let node = &program[value];
        let is_product = |new: &Program, nth: usize| {
            matches!(new[inputs[nth]].op, Op::MulLong { .. }) && uses[node.inputs[nth]] == 1
        };
        let long = match (node.op, inputs) {
            (Op::Mul, &[a, b])
                if node.kind == Kind::I64
                    && inputs.iter().all(|&it| Kind::I32.holds(&new[it].range)) =>
            {
                let [a, b] = [a, b].map(|factor| short(new, factor));
                match target {
                    Target::M0 if Kind::I16.holds(&new[b].range) => by_halves(new, a, b),
                    Target::M0 if Kind::I16.holds(&new[a].range) => by_halves(new, b, a),
                    _ => new.push(Op::MulLong { odd: false }, Kind::I64, &[a, b]),
                }
            }
            (Op::Add, _) if let Some(nth) = (0..2).rfind(|&nth| is_product(new, nth)) => {
                let factors = new[inputs[nth]].inputs.clone();
                new.apply(Op::MulAddLong, &[inputs[1 - nth], factors[0], factors[1]])
            }
            (Op::Sub, &[sum, product])
                if is_product(new, 1)
                    && *new[new[product].inputs[1]].range.start() > i32::MIN.into() =>
            {
                let (factors, zero) = (new[product].inputs.clone(), new.constant(Kind::I32, 0));
                let negated = new.apply(Op::Sub, &[zero, factors[1]]);
                new.apply(Op::MulAddLong, &[sum, factors[0], negated])
            }
            _ => return new.copy(node, inputs),
        };
        new.assume(long, &node.range)
    })
}

/// A long value that 32 bits hold, in those.
fn short(new: &mut Program, long: Value) -> Value {
    match (new[long].op, &new[long].inputs[..]) {
        (Op::Cast, &[short]) if new[short].kind == Kind::I32 => short,
        _ => new.cast(long, Kind::I32),
    }
}

/// 32 bits times 16 as two short products, for a core that would call a routine for a long one.
fn by_halves(new: &mut Program, a: Value, b: Value) -> Value {
    let halves = [
        new.apply(Op::Shr(16), &[a]),
        new.apply_constant(Op::BitAnd, a, 0xffff),
    ];
    let [high, low] = halves.map(|half| {
        let product = new.apply(Op::Mul, &[half, b]);
        new.cast(product, Kind::I64)
    });
    let high = new.apply(Op::Shl(16), &[high]);
    new.apply(Op::Add, &[high, low])
}
