//! Helium's instructions for one vector of elements.

use super::plan::{Plan, VECTOR_BYTES, immediate};
use crate::emit::allocate::{Allocation, Instruction, Register, Role};
use crate::emit::assembly::{Assembly, condition, emit};
use crate::format::Kind;
use crate::program::{Node, Op, Relation, Value};

/// The offset of a vector load or store reaches this many bytes.
const MAX_OFFSET: usize = 508;

pub struct Emitter<'a> {
    pub plan: &'a Plan,
    pub out: Assembly,
    pub allocation: &'a Allocation,
    /// The register of each column's pointer.
    pub columns: Vec<String>,
    /// Whether elements are at the indices that `{list}` points to, and not in a row.
    pub gathers: bool,
    /// The instruction that puts the lanes to access in `p0`, unless they are all of them.
    predicate: Option<String>,
    /// A comparison overwrites `p0`.
    holds_predicate: bool,
}

impl<'a> Emitter<'a> {
    pub fn new(plan: &'a Plan, columns: Vec<String>, gathers: bool) -> Self {
        Self {
            plan,
            out: Assembly::default(),
            allocation: if gathers {
                &plan.gathering
            } else {
                &plan.allocation
            },
            columns,
            gathers,
            predicate: None,
            holds_predicate: false,
        }
    }

    /// Fills the registers that the loop only reads.
    pub fn setup(&mut self) {
        for (nth, &value) in self.plan.residents.iter().enumerate() {
            self.load_scalar(&format!("{{s{nth}}}"), value);
        }
        for instruction in &self.allocation.setup {
            self.instruction(instruction, |_| false);
        }
    }

    /// The work on one vector, after which the pointers are at the next.
    pub fn body(&mut self, predicate: Option<String>) {
        (self.predicate, self.holds_predicate) = (predicate, false);
        let (allocation, steps) = (self.allocation, &self.plan.steps);
        if self.gathers {
            let kind = Kind::signed(self.plan.bits);
            self.transfer(
                true,
                allocation.registers,
                kind,
                &format!("[{{list}}], #{VECTOR_BYTES}"),
            );
        }
        for (at, instruction) in allocation.body.iter().enumerate() {
            self.instruction(instruction, |column| {
                allocation.is_last_access(steps, at, column)
            });
        }
    }

    /// The bytes of a column that one vector covers.
    pub fn stride(&self, column: usize) -> usize {
        self.plan.lanes() * self.plan.program.columns[column].bits() as usize / 8
    }

    fn instruction(&mut self, instruction: &Instruction, advances: impl Fn(usize) -> bool) {
        match *instruction {
            Instruction::Copy { to, from } => emit!(self.out, "vmov q{to}, q{from}"),
            Instruction::Spill { slot, from } => {
                self.whole("vstrw", from, "sp", slot * VECTOR_BYTES)
            }
            Instruction::Reload { to, slot } => self.whole("vldrw", to, "sp", slot * VECTOR_BYTES),
            Instruction::Compute {
                value,
                output,
                ref inputs,
            } => match self.plan.program[value].op {
                Op::Load(column) => self.access(true, output, column, advances(column)),
                Op::Store(column) => self.access(false, inputs[0], column, advances(column)),
                Op::Uniform(_) | Op::Constant(_) | Op::LaneBits => {
                    match immediate(&self.plan.program[value]) {
                        Some((width, operand)) => {
                            emit!(self.out, "vmov.i{width} q{output}, #{operand:#x}")
                        }
                        None => self.whole("vldrw", output, "{table}", self.plan.offset(value)),
                    }
                }
                _ => self.compute(value, output, inputs),
            },
        }
    }

    fn whole(&mut self, mnemonic: &str, q: Register, base: &str, offset: usize) {
        if offset <= MAX_OFFSET {
            return emit!(self.out, "{mnemonic}.32 q{q}, [{base}, #{offset}]");
        }
        emit!(self.out, "movw {{t}}, #{offset}");
        emit!(self.out, "add {{t}}, {base}");
        emit!(self.out, "{mnemonic}.32 q{q}, [{{t}}]");
    }

    fn access(&mut self, is_load: bool, q: Register, column: usize, advances: bool) {
        let (kind, pointer) = (self.plan.program.columns[column], &self.columns[column]);
        let indices = self.allocation.registers;
        let address = match (self.gathers, kind.bits() / 16) {
            (true, 0) => format!("[{pointer}, q{indices}]"),
            (true, shift) => format!("[{pointer}, q{indices}, uxtw #{shift}]"),
            _ if advances => format!("[{pointer}], #{}", self.stride(column)),
            _ => format!("[{pointer}]"),
        };
        self.transfer(is_load, q, kind, &address);
    }

    /// It is as wide as an element, so it needs no more than an element's alignment.
    fn transfer(&mut self, is_load: bool, q: Register, kind: Kind, address: &str) {
        let size = ["b", "h", "w"][kind.bits() as usize / 16];
        let (verb, extension) = match (is_load, kind.is_unsigned() || kind.bits() == self.plan.bits)
        {
            (true, true) => ("vldr", "u"),
            (true, false) => ("vldr", "s"),
            (false, _) => ("vstr", ""),
        };
        let then = if self.predicate.is_some() { "t" } else { "" };
        if let Some(predicate) = self.predicate.clone() {
            if !std::mem::replace(&mut self.holds_predicate, true) {
                self.out.lines.push(predicate);
            }
            self.predicate_next();
        }
        let bits = self.plan.bits;
        emit!(
            self.out,
            "{verb}{size}{then}.{extension}{bits} q{q}, {address}"
        );
    }

    /// One `vpst` covers up to four instructions, with a `t` for each.
    fn predicate_next(&mut self) {
        let lines = self.out.lines.iter_mut().rev().enumerate();
        let open = lines.take(4).find(|(covered, line)| {
            *covered > 0 && **line == format!("vps{}", "t".repeat(*covered))
        });
        match open {
            Some((_, line)) => line.push('t'),
            None => emit!(self.out, "vpst"),
        }
    }

    fn load_scalar(&mut self, register: &str, value: Value) {
        let Op::Constant(bits) = self.plan.program[value].op else {
            let offset = self.plan.offset(value);
            return emit!(self.out, "ldr {register}, [{{table}}, #{offset}]");
        };
        let bits = bits as u32;
        emit!(self.out, "movw {register}, #{:#x}", bits & 0xffff);
        if bits > 0xffff {
            emit!(self.out, "movt {register}, #{:#x}", bits >> 16);
        }
    }

    fn compute(&mut self, value: Value, d: Register, vectors: &[Register]) {
        let (plan, node) = (self.plan, &self.plan.program[value]);
        let mut inputs: Vec<String> = vectors.iter().map(|q| format!("q{q}")).collect();
        let has_no_bits = plan.bits == 8 && matches!(node.op, Op::GatherIf(..));
        if let Some(&last) = node
            .inputs
            .last()
            .filter(|_| inputs.len() + usize::from(has_no_bits) < node.inputs.len())
        {
            inputs.push(
                match plan.residents.iter().position(|&resident| resident == last) {
                    Some(nth) => format!("{{s{nth}}}"),
                    None => {
                        self.load_scalar("{t}", last);
                        "{t}".into()
                    }
                },
            );
        }
        match (node.op, &inputs[..]) {
            (Op::SelectIf(relation), [no, yes, a, b]) => {
                self.compare("vcmp", node.kind, relation, true, [a, b]);
                emit!(self.out, "vpsel q{d}, {yes}, {no}");
            }
            (Op::Gather | Op::GatherIf(..), _) => self.gather(node, &inputs),
            (Op::Was, _) => emit!(self.out, "vdup.{} q{d}, r12", plan.bits),
            // Helium has neither of these, so the scalar FPU does each lane.
            (Op::Div | Op::Sqrt, _) => {
                let mnemonic = if node.op == Op::Div { "vdiv" } else { "vsqrt" };
                for lane in 0..4 {
                    let inputs: String = vectors
                        .iter()
                        .map(|q| format!(", s{}", 4 * q + lane))
                        .collect();
                    emit!(self.out, "{mnemonic}.f32 s{}{inputs}", 4 * d + lane);
                }
            }
            _ => {
                let is_overwrite = matches!(plan.steps[value].role, Role::Overwrite);
                let (mnemonic, immediate) = self.mnemonic(node);
                let inputs: String = inputs[usize::from(is_overwrite)..]
                    .iter()
                    .map(|input| format!(", {input}"))
                    .collect();
                let immediate =
                    immediate.map_or(String::new(), |immediate| format!(", #{immediate}"));
                emit!(self.out, "{mnemonic} q{d}{inputs}{immediate}");
            }
        }
    }

    fn compare(
        &mut self,
        mnemonic: &str,
        kind: Kind,
        relation: Relation,
        holds: bool,
        [a, b]: [&str; 2],
    ) {
        let (ty, code) = match (kind, relation) {
            (Kind::F32, _) => ('f', condition(relation, holds)),
            (_, Relation::Equal) => ('i', condition(relation, holds)),
            (_, Relation::Greater) if kind.is_unsigned() => ('u', "hi"),
            _ if kind.is_unsigned() => ('u', "cs"),
            _ => ('s', condition(relation, holds)),
        };
        emit!(self.out, "{mnemonic}.{ty}{} {code}, {a}, {b}", kind.bits());
        self.holds_predicate = false;
    }

    fn gather(&mut self, node: &Node, inputs: &[String]) {
        let (bits, lanes) = (self.plan.bits, self.plan.lanes());
        if self.plan.program.has(|op| op == Op::Was) {
            emit!(self.out, "bfc r12, #0, #{lanes}");
        }
        match (node.op, inputs) {
            (Op::GatherIf(relation, holds), [kept, a, b]) => {
                self.compare("vpt", node.kind, relation, holds, [a, b]);
                emit!(self.out, "vaddvat.u{bits} r12, {kept}");
            }
            (Op::GatherIf(relation, holds), [a, b]) => {
                self.compare("vcmp", node.kind, relation, holds, [a, b])
            }
            _ if bits == 8 => {
                self.compare("vcmp", Kind::I8, Relation::Equal, false, [&inputs[0], "zr"])
            }
            _ => emit!(self.out, "vaddva.u{bits} r12, {}", inputs[0]),
        }
        // A predicate has one bit for each byte.
        if bits == 8 {
            emit!(self.out, "vmrs {{t}}, p0");
            emit!(self.out, "orr r12, r12, {{t}}");
        }
        emit!(self.out, "ror r12, r12, #{lanes}");
    }

    /// With its type, and its immediate operand if it has one.
    fn mnemonic(&self, node: &Node) -> (String, Option<u32>) {
        let (bits, is_float) = (node.kind.bits(), node.kind == Kind::F32);
        let sign = |kind: Kind| if kind.is_unsigned() { 'u' } else { 's' };
        let (any, own) = if is_float {
            ('f', 'f')
        } else {
            ('i', sign(node.kind))
        };
        let half = |odd: bool| if odd { 't' } else { 'b' };
        let mnemonic = match node.op {
            Op::Add => format!("vadd.{any}{bits}"),
            Op::Sub => format!("vsub.{any}{bits}"),
            Op::Mul => format!("vmul.{any}{bits}"),
            Op::Abs if is_float => "vabs.f32".into(),
            Op::Abs => format!("vqabs.s{bits}"),
            Op::AddSaturating => format!("vqadd.{own}{bits}"),
            Op::SubSaturating => format!("vqsub.{own}{bits}"),
            Op::Min => format!("vmin.{own}{bits}"),
            Op::Max => format!("vmax.{own}{bits}"),
            Op::Scale(_) => format!("vqrdmulh.s{bits}"),
            Op::ScaleAdd => format!("vqrdmlah.s{bits}"),
            Op::BitAnd => "vand".into(),
            Op::BitOr => "vorr".into(),
            Op::BitXor => "veor".into(),
            Op::Shl(_) => format!("vshl.i{bits}"),
            Op::ShlSaturating(_) => "vqshl.s32".into(),
            Op::Shr(_) => format!("vshr.s{bits}"),
            Op::ShrLogical(_) => format!("vshr.u{bits}"),
            Op::ShrRounding(_) => format!("vrshr.s{bits}"),
            Op::ShlBy => "vshl.s32".into(),
            Op::LeadingZeros => "vclz.i32".into(),
            Op::Neg => "vneg.f32".into(),
            Op::ToFloat(_) => "vcvt.f32.s32".into(),
            Op::RoundToEven => "vcvtn.s32.f32".into(),
            Op::Truncate => "vcvt.s32.f32".into(),
            Op::Fma => "vfma.f32".into(),
            Op::Fms => "vfms.f32".into(),
            Op::FmaOnto => "vfmas.f32".into(),
            Op::Wrap(to) => format!("vmovlb.{}{}", sign(to), to.bits()),
            Op::SaturateLow(to) if to.is_unsigned() => format!("vqmovunb.s{bits}"),
            Op::SaturateLow(_) => format!("vqmovnb.s{bits}"),
            Op::MulLong { odd } => format!("vmull{}.s{}", half(odd), bits / 2),
            Op::Narrow { odd, saturates, .. } => {
                let long = self.plan.program[node.inputs[node.inputs.len() - 1]]
                    .kind
                    .bits();
                let (name, ty) = if saturates {
                    ("vqrshrn", 's')
                } else {
                    ("vrshrn", 'i')
                };
                format!("{name}{}.{ty}{long}", half(odd))
            }
            op => unreachable!("{op:?} is not lowered for Helium"),
        };
        let immediate = match node.op {
            Op::Shl(shift) | Op::Shr(shift) | Op::ShrLogical(shift) | Op::ShrRounding(shift) => {
                Some(shift)
            }
            Op::Narrow { shift, .. } | Op::ShlSaturating(shift) | Op::ToFloat(shift @ 1..) => {
                Some(shift)
            }
            _ => None,
        };
        (mnemonic, immediate)
    }
}
