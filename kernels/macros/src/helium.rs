//! Loops and predicated steps for Helium, the vector extension of Armv8.1-M.

use proc_macro2::TokenStream;

use crate::allocate::{Allocation, Instruction, Register, allocate};
use crate::assembly::{Assembly, VECTOR_BYTES, emit};
use crate::parse::Kernel;
use crate::program::{Format, Op, Program, Value};

/// A body is repeated up to four times, while the loop stays within this many operations.
const UNROLLED_LENGTH: usize = 32;

/// The instructions that start and end a loop reach 4,094 bytes, and any other takes at most four.
const MAX_LOOP_LINES: usize = 1000;

/// Less half the bits of `x`, this is within 3.5% of `1 / sqrt(x)`.
const INVERSE_SQRT_SEED: u32 = 0x5f37_5a86;
/// Each round of Newton's method squares the error. After three, only rounding is left.
const NEWTON_ROUNDS: usize = 3;

/// The two blocks that run a kernel.
pub struct Blocks {
    /// A loop over any `count` of elements.
    pub run: TokenStream,
    /// One vector, of which only the lanes in `predicate` are read and written.
    pub step: TokenStream,
}

/// Compiles `kernel` for one format and float mode.
pub fn compile(kernel: &Kernel, format: Format, fast: bool) -> Result<Blocks, String> {
    let rule =
        |program: &mut Program, op, inputs: &[Value]| lower(program, op, inputs, format, fast);
    let allocation = allocate(&kernel.program.rewrite(rule).pruned());
    let emitter = |is_predicated| {
        Assembly::new(kernel, &allocation).map(|assembly| Emitter {
            assembly,
            allocation: &allocation,
            format,
            is_predicated,
            p0_holds_predicate: false,
        })
    };
    Ok(Blocks {
        run: emitter(false)?.run()?,
        step: emitter(true)?.step(),
    })
}

fn lower(program: &mut Program, op: Op, inputs: &[Value], format: Format, fast: bool) -> Value {
    match (op, inputs) {
        (Op::Test(_), &[a, b]) => {
            let lane_bits = program.push(Op::LaneBits, &[]);
            program.push(op, &[a, b, lane_bits])
        }
        (Op::AddProduct, &[a, b, c]) if format == Format::Q15 => {
            let Op::Uniform(uniform) = program.nodes[c].op else {
                unreachable!("the parser puts a uniform last");
            };
            program.push(Op::AddScaled(uniform), &[a, b])
        }
        (Op::InverseSqrt, &[x]) if fast => approximate_inverse_sqrt(program, x),
        _ if fast => program.push(op, inputs),
        _ => program.push_strict(op, inputs),
    }
}

/// Helium has no square root or division, and the scalar ones take many cycles for each lane.
fn approximate_inverse_sqrt(program: &mut Program, x: Value) -> Value {
    let half = program.push(Op::Constant(0.5_f32.to_bits()), &[]);
    let seed = program.push(Op::Constant(INVERSE_SQRT_SEED), &[]);
    let halved_bits = program.push(Op::HalveBits, &[x]);
    let mut y = program.push(Op::SubBits, &[seed, halved_bits]);
    let half_x = program.push(Op::Mul, &[x, half]);
    for _ in 0..NEWTON_ROUNDS {
        let half_xy = program.push(Op::Mul, &[half_x, y]);
        let error = program.push(Op::SubProduct, &[half, half_xy, y]);
        y = program.push(Op::AddProduct, &[y, y, error]);
    }
    y
}

struct Emitter<'a> {
    assembly: Assembly<'a>,
    allocation: &'a Allocation,
    format: Format,
    is_predicated: bool,
    /// A comparison overwrites `p0`.
    p0_holds_predicate: bool,
}

impl Emitter<'_> {
    fn lane_width(&self) -> usize {
        match self.format {
            Format::F32 => 32,
            Format::Q15 => 16,
        }
    }

    fn lanes(&self) -> usize {
        8 * VECTOR_BYTES / self.lane_width()
    }

    /// An unrolled loop over whole blocks, then a tail-predicated one over the rest.
    fn run(mut self) -> Result<TokenStream, String> {
        self.setup();
        let fits = |repeats: &usize| repeats * self.allocation.body.len() <= UNROLLED_LENGTH;
        if let Some(repeats) = [4, 2].into_iter().find(fits) {
            let block = repeats * self.lanes();
            emit!(self.assembly, "lsr lr, {{count}}, #{}", block.ilog2());
            emit!(self.assembly, "and {{count}}, {{count}}, #{}", block - 1);
            emit!(self.assembly, "wls lr, lr, 3f");
            emit!(self.assembly, "2:");
            (0..repeats).for_each(|_| self.body());
            emit!(self.assembly, "le lr, 2b");
            emit!(self.assembly, "3:");
        }
        let width = self.lane_width();
        emit!(self.assembly, "wlstp.{width} lr, {{count}}, 5f");
        emit!(self.assembly, "4:");
        self.body();
        emit!(self.assembly, "letp lr, 4b");
        emit!(self.assembly, "5:");
        if self.assembly.lines() > MAX_LOOP_LINES {
            return Err("this kernel is too long for a Helium loop: split it".to_owned());
        }
        Ok(self.assembly.finish(self.format))
    }

    fn step(mut self) -> TokenStream {
        self.setup();
        self.body();
        self.assembly.finish(self.format)
    }

    fn setup(&mut self) {
        for instruction in &self.allocation.setup {
            self.select(instruction, |_| false);
        }
    }

    fn body(&mut self) {
        let allocation = self.allocation;
        for (at, instruction) in allocation.body.iter().enumerate() {
            self.select(instruction, |column| allocation.is_last_access(at, column));
        }
    }

    fn select(&mut self, instruction: &Instruction, advances: impl Fn(usize) -> bool) {
        let assembly = &mut self.assembly;
        match *instruction {
            Instruction::Copy { to, from } => emit!(assembly, "vmov q{to}, q{from}"),
            Instruction::Spill { slot, from } => {
                emit!(assembly, "vstrw.32 q{from}, [sp, #{}]", slot * VECTOR_BYTES);
            }
            Instruction::Reload { to, slot } => {
                emit!(assembly, "vldrw.u32 q{to}, [sp, #{}]", slot * VECTOR_BYTES);
            }
            Instruction::Compute {
                op,
                output,
                ref inputs,
            } => match op {
                Op::Load(column) => self.access("vldr", output, column, advances(column)),
                Op::Store(column) => self.access("vstr", inputs[0], column, advances(column)),
                _ => self.compute(op, output, inputs),
            },
        }
    }

    /// Loads and stores are as wide as a lane, so they need no more than an element's alignment.
    fn sized(&self, mnemonic: &str, predication: &str) -> String {
        match self.format {
            Format::F32 => format!("{mnemonic}w{predication}.32"),
            Format::Q15 => format!("{mnemonic}h{predication}.16"),
        }
    }

    fn access(&mut self, mnemonic: &str, q: Register, column: usize, advances: bool) {
        let mnemonic = self.sized(mnemonic, if self.is_predicated { "t" } else { "" });
        let mut line = format!("{mnemonic} q{q}, [{{c{column}}}]");
        if self.is_predicated {
            if !std::mem::replace(&mut self.p0_holds_predicate, true) {
                emit!(self.assembly, "vmsr p0, {{predicate}}");
            }
            emit!(self.assembly, "vpst");
        } else if advances {
            line += &format!(", #{VECTOR_BYTES}");
        }
        self.assembly.push(line);
    }

    fn compute(&mut self, op: Op, d: Register, inputs: &[Register]) {
        use Format::{F32, Q15};

        let (width, lanes, load) = (self.lane_width(), self.lanes(), self.sized("vldr", ""));
        let out = &mut self.assembly;
        match (self.format, op, inputs) {
            (_, Op::Uniform(uniform), []) => {
                let source = out.uniform(uniform);
                emit!(out, "vdup.{width} q{d}, {source}");
            }
            (_, Op::Constant(bits), []) if bits << 8 == 0 => {
                emit!(out, "vmov.i32 q{d}, #{bits:#x}")
            }
            (_, Op::Constant(bits), []) => {
                let source = out.constant(bits);
                emit!(out, "vdup.32 q{d}, {source}");
            }
            (_, Op::LaneBits, []) => emit!(out, "{load} q{d}, [{{lane_bits}}]"),
            (format, Op::Test(relation), &[a, b, lane_bits]) => {
                let ty = match format {
                    F32 => "f32",
                    Q15 => "s16",
                };
                emit!(out, "vpt.{ty} {}, q{a}, q{b}", relation.condition());
                emit!(out, "vaddvat.u{width} r12, q{lane_bits}");
                emit!(out, "ror r12, r12, #{lanes}");
                self.p0_holds_predicate = false;
            }

            (Q15, Op::Add, &[a, b]) => emit!(out, "vqadd.s16 q{d}, q{a}, q{b}"),
            (Q15, Op::AtLeast, &[a, b]) => emit!(out, "vmax.s16 q{d}, q{a}, q{b}"),
            (Q15, Op::AtMost, &[a, b]) => emit!(out, "vmin.s16 q{d}, q{a}, q{b}"),
            (Q15, Op::AddScaled(uniform), &[_, b]) => {
                let factor = out.uniform(uniform);
                emit!(out, "vqrdmlah.s16 q{d}, q{b}, {factor}");
            }

            (F32, Op::Add, &[a, b]) => emit!(out, "vadd.f32 q{d}, q{a}, q{b}"),
            (F32, Op::Sub, &[a, b]) => emit!(out, "vsub.f32 q{d}, q{a}, q{b}"),
            (F32, Op::Mul, &[a, b]) => emit!(out, "vmul.f32 q{d}, q{a}, q{b}"),
            (F32, Op::AddProduct, &[_, b, c]) => emit!(out, "vfma.f32 q{d}, q{b}, q{c}"),
            (F32, Op::SubProduct, &[_, b, c]) => emit!(out, "vfms.f32 q{d}, q{b}, q{c}"),
            (F32, Op::Div, &[a, b]) => out.each_lane("vdiv.f32", &[d, a, b]),
            (F32, Op::Sqrt, &[a]) => out.each_lane("vsqrt.f32", &[d, a]),
            (F32, Op::HalveBits, &[a]) => emit!(out, "vshr.u32 q{d}, q{a}, #1"),
            (F32, Op::SubBits, &[a, b]) => emit!(out, "vsub.i32 q{d}, q{a}, q{b}"),
            // `vmaxnm` and `vminnm` would replace a NaN with the bound.
            (F32, Op::AtLeast | Op::AtMost, &[a, b]) => {
                let [left, right] = if op == Op::AtLeast { [b, a] } else { [a, b] };
                emit!(out, "vpt.f32 gt, q{left}, q{right}");
                emit!(out, "vmovt q{d}, q{b}");
                self.p0_holds_predicate = false;
            }
            (format, ..) => unreachable!("{op:?} is not lowered for {format:?} on Helium"),
        }
    }
}
