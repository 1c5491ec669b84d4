//! Fits a program to a back end.

mod helium;
mod long;
mod promote;
mod selections;
mod uniforms;

use self::promote::{Extras, promote};
use self::uniforms::Uniforms;
use crate::format::Kind;
use crate::program::{Op, Program, Value};
use crate::signature::Mode;
use crate::target::{Target, scalar_only};

/// A kernel for one back end. Two instances with equal ones share their code.
#[derive(Debug, PartialEq)]
pub struct Lowered {
    /// Runs once per call. It stores the other programs' uniforms, as its columns.
    pub prologue: Program,
    /// For one element, in 32 bits or more. Helium has it only where it has no vectors.
    pub scalar: Option<Program>,
    /// The width of a lane, and a program without truth values whose nodes all have that width.
    pub vector: Option<(u32, Program)>,
    /// Why it has none.
    pub obstacle: Option<&'static str>,
}

/// Each column takes a core register in a loop in assembly, and so does a test's result.
const COLUMN_REGISTERS: usize = 8;

/// Unless each column `is_dense`, with its numbers side by side, the result has no vectors.
pub fn lower(program: &Program, target: Target, mode: Mode, is_dense: bool) -> Lowered {
    let mut uniforms = Uniforms::default();
    let mut program = uniforms.hoist(program, |_| true);
    let unfused = program.clone();
    // On a scalar FPU, a fused operation takes longer than its two parts.
    if mode != Mode::Strict && target.has_vector_unit() {
        program = fuse(&program);
    }
    let registers = program.columns.len() + usize::from(program.has(|op| op == Op::Test));
    let has_registers = registers <= COLUMN_REGISTERS;

    let mut straight = program.straightened();
    let mut widest = straight.nodes.iter().map(|node| node.kind.bits()).max();
    if target == Target::Helium
        && let Some(paired) = helium::in_halves(&straight)
    {
        (straight, widest) = (paired, Some(16));
    }
    let mut widths = [8, 16, 32]
        .into_iter()
        .filter(|&bits| is_dense && Some(bits) >= widest);
    let vector = widths.find_map(|bits| {
        let extras = if target == Target::Helium {
            Extras::Helium
        } else {
            Extras::None
        };
        let mut lanes = promote(&straight, bits, extras);
        let is_assembly = target == Target::Helium || bits == 32 && target == Target::DspFpu;
        let fits = (has_registers || !is_assembly)
            && lanes
                .nodes
                .iter()
                .all(|node| target.can(&lanes, node, bits));
        if fits && target == Target::Helium {
            // The prologue is scalar, so only what is the same there can still leave the loop.
            let is_plain = |op| {
                matches!(
                    op,
                    Op::Constant(_) | Op::Cast | Op::Sub | Op::Neg | Op::Shl(_)
                )
            };
            lanes = uniforms.hoist(&helium::adjust_factors(&lanes), is_plain);
        }
        fits.then(|| {
            (
                bits,
                finish(&selections::flatten(&lanes, bits), bits, target),
            )
        })
    });
    let obstacle = vector
        .is_none()
        .then(|| match straight.nodes.iter().find_map(scalar_only) {
            Some(cause) => cause,
            None if !is_dense => "a column of arrays",
            None if !has_registers && target != Target::Wide => {
                "more columns than there are registers for"
            }
            None if straight.has(|op| matches!(op, Op::Scale(31) | Op::ScaleAdd))
                && widest == Some(32) =>
            {
                "a product of 64 bits"
            }
            None => "a width or an operation that this back end has no lanes for",
        });
    let scalar = match (target, &vector) {
        (Target::Helium, Some(_)) => None,
        (_, Some(_)) => Some(for_one_element(&program, target)),
        (_, None) => Some(for_one_element(&unfused, target)),
    };
    Lowered {
        prologue: promote(&uniforms.finish(), 32, Extras::None),
        scalar,
        vector,
        obstacle,
    }
}

fn for_one_element(program: &Program, target: Target) -> Program {
    let extras = if target == Target::M0 {
        Extras::None
    } else {
        Extras::LongProducts
    };
    let program = long::products(&promote(program, 32, extras), target);
    // Without an instruction that saturates, one side is cheaper than both.
    program.rewrite(|new, value, inputs| match (program[value].op, inputs) {
        (Op::Saturate(to), &[a])
            if target == Target::M0
                && new[a].kind == Kind::I32
                && (to.is_unsigned() || to.range().contains(new[a].range.start())) =>
        {
            clamp(new, a, to)
        }
        _ => new.copy(&program[value], inputs),
    })
}

fn clamp(new: &mut Program, value: Value, to: Kind) -> Value {
    let raised = new.apply_constant(Op::Max, value, *to.range().start());
    new.apply_constant(Op::Min, raised, *to.range().end())
}

/// Merges each sum of floats with a product that nothing else uses.
fn fuse(program: &Program) -> Program {
    let uses = program.uses();
    program.rewrite(|new, value, inputs| {
        let node = &program[value];
        let is_product =
            |nth: usize| program[node.inputs[nth]].op == Op::Mul && uses[node.inputs[nth]] == 1;
        let (op, sum, product) = match (node.kind, node.op, inputs) {
            (Kind::F32, Op::Add, &[a, b]) if is_product(1) => (Op::Fma, a, b),
            (Kind::F32, Op::Add, &[a, b]) if is_product(0) => (Op::Fma, b, a),
            (Kind::F32, Op::Sub, &[a, b]) if is_product(1) => (Op::Fms, a, b),
            _ => return new.copy(node, inputs),
        };
        let factors = new[product].inputs.clone();
        new.apply(op, &[sum, factors[0], factors[1]])
    })
}

/// Replaces the operations that the back end has no instruction for.
fn finish(program: &Program, bits: u32, target: Target) -> Program {
    let program = match target {
        Target::Helium => helium::select(&selections::merge_gather(program, bits), bits),
        Target::DspFpu if bits == 32 => selections::merge_gather(program, bits),
        _ => program.clone(),
    };
    program.rewrite(|new, value, inputs| {
        let node = &program[value];
        let is_half = |to: Kind| 2 * to.bits() == bits;
        match (node.op, inputs) {
            (Op::Saturate(to), &[a]) if target.has_vector_unit() => clamp(new, a, to),
            (Op::Wrap(to), _) if target == Target::Helium && is_half(to) => new.copy(node, inputs),
            (Op::Wrap(to), &[a]) if to.is_unsigned() => {
                new.apply_constant(Op::BitAnd, a, *to.range().end())
            }
            (Op::Wrap(to), &[a]) => {
                let raised = new.apply(Op::Shl(bits - to.bits()), &[a]);
                new.apply(Op::Shr(bits - to.bits()), &[raised])
            }
            _ => new.copy(node, inputs),
        }
    })
}
