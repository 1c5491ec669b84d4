//! `f32` loops for a scalar FPU, four elements at a time.
//!
//! The compiler loads floats one by one, and `asm!` takes no `s` registers on these targets, so
//! only a whole loop in assembly can use `vldm` and `vstm`. Four independent operations in a row
//! also hide each other's latency. Nothing fuses, in either mode: on the Cortex-M4, `vfma` takes
//! longer than `vmul` and `vadd` together.

use proc_macro2::TokenStream;

use crate::allocate::{Instruction, Register, allocate};
use crate::assembly::{Assembly, VECTOR_BYTES, emit};
use crate::parse::Kernel;
use crate::program::{Format, Op, Program};

/// The loop over `count` elements, which is a positive multiple of four.
pub fn run(kernel: &Kernel) -> Result<TokenStream, String> {
    let allocation = allocate(&kernel.program.rewrite(Program::push_strict));
    let mut assembly = Assembly::new(kernel, &allocation)?;
    for instruction in &allocation.setup {
        select(&mut assembly, instruction, |_| false);
    }
    emit!(assembly, "2:");
    for (at, instruction) in allocation.body.iter().enumerate() {
        let advances = |column| allocation.is_last_access(at, column);
        select(&mut assembly, instruction, advances);
    }
    emit!(assembly, "subs {{count}}, #4");
    emit!(assembly, "bne 2b");
    Ok(assembly.finish(Format::F32))
}

fn select(assembly: &mut Assembly, instruction: &Instruction, advances: impl Fn(usize) -> bool) {
    let (op, output, inputs) = match *instruction {
        Instruction::Copy { to, from } => return assembly.each_lane("vmov.f32", &[to, from]),
        Instruction::Spill { slot, from } => return access_slot(assembly, "vstr", from, slot),
        Instruction::Reload { to, slot } => return access_slot(assembly, "vldr", to, slot),
        Instruction::Compute {
            op,
            output,
            ref inputs,
        } => (op, output, inputs.as_slice()),
    };
    let mut access_column = |mnemonic: &str, column: usize, vector: Register| {
        let write_back = if advances(column) { "!" } else { "" };
        // `asm!` reads doubled braces as the literal ones of a register list.
        let list = format!("{{{{s{}-s{}}}}}", 4 * vector, 4 * vector + 3);
        emit!(assembly, "{mnemonic} {{c{column}}}{write_back}, {list}");
    };
    match (op, inputs) {
        (Op::Load(column), []) => access_column("vldmia", column, output),
        (Op::Store(column), &[a]) => access_column("vstmia", column, a),
        (Op::Uniform(uniform), []) => {
            let source = assembly.uniform(uniform);
            splat(assembly, output, &source);
        }
        (Op::Constant(bits), []) => {
            let source = assembly.constant(bits);
            splat(assembly, output, &source);
        }
        (Op::Add, &[a, b]) => assembly.each_lane("vadd.f32", &[output, a, b]),
        (Op::Sub, &[a, b]) => assembly.each_lane("vsub.f32", &[output, a, b]),
        (Op::Mul, &[a, b]) => assembly.each_lane("vmul.f32", &[output, a, b]),
        (Op::Div, &[a, b]) => assembly.each_lane("vdiv.f32", &[output, a, b]),
        (Op::Sqrt, &[a]) => assembly.each_lane("vsqrt.f32", &[output, a]),
        (Op::AtLeast | Op::AtMost, &[a, b]) => {
            let compared = if op == Op::AtLeast { [b, a] } else { [a, b] };
            for lane in 0..4 {
                next_only_if(assembly, "gt", compared, lane);
                emit!(assembly, "vmovgt.f32 s{}, s{}", 4 * a + lane, 4 * b + lane);
            }
        }
        (Op::Test(relation), &[a, b]) => {
            let condition = relation.condition();
            for lane in 0..4 {
                next_only_if(assembly, condition, [a, b], lane);
                emit!(assembly, "orr{condition} r12, r12, #{}", 1 << lane);
            }
            emit!(assembly, "ror r12, r12, #4");
        }
        _ => unreachable!("{op:?} is not lowered for the FPU"),
    }
}

fn access_slot(assembly: &mut Assembly, mnemonic: &str, vector: Register, slot: usize) {
    for half in 0..2 {
        let (d, offset) = (2 * vector + half, slot * VECTOR_BYTES + 8 * half);
        emit!(assembly, "{mnemonic} d{d}, [sp, #{offset}]");
    }
}

fn splat(assembly: &mut Assembly, vector: Register, source: &str) {
    for d in [2 * vector, 2 * vector + 1] {
        emit!(assembly, "vmov d{d}, {source}, {source}");
    }
}

fn next_only_if(assembly: &mut Assembly, condition: &str, [a, b]: [Register; 2], lane: usize) {
    emit!(assembly, "vcmp.f32 s{}, s{}", 4 * a + lane, 4 * b + lane);
    emit!(assembly, "vmrs APSR_nzcv, fpscr");
    emit!(assembly, "it {condition}");
}
