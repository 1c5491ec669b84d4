//! The back ends, and what each can do in lanes.

use crate::format::Kind;
use crate::program::{Node, Op, Program};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Plain,
    M0,
    Dsp,
    DspFpu,
    Wide,
    Helium,
}

impl Target {
    /// Whether it is known to compute floats in hardware.
    pub fn has_fpu(self) -> bool {
        matches!(self, Self::DspFpu | Self::Wide | Self::Helium)
    }

    /// Whether it has vectors of 32-bit lanes for every operation.
    pub fn has_vector_unit(self) -> bool {
        matches!(self, Self::Wide | Self::Helium)
    }

    /// Whether it can do `node` in lanes of `bits`.
    pub fn can(self, program: &Program, node: &Node, bits: u32) -> bool {
        let first = node.inputs.first().map(|&input| &program[input]);
        let is_unsigned_word = first
            .into_iter()
            .chain([node])
            .any(|node| node.kind == Kind::U32);
        match (self, node.op) {
            _ if self == Self::Plain || scalar_only(node).is_some() => false,
            (_, Op::ToFloat(_) | Op::Truncate | Op::ShlBy | Op::ShrBy) if is_unsigned_word => false,
            (_, Op::ToFloat(33..)) => false,
            (Self::Helium, _) if bits == 32 => true,
            _ if bits == 32 => matches!(self, Self::Wide | Self::DspFpu),

            (Self::M0, Op::Load(_) | Op::Store(_)) => program.column_bits(node) == bits,
            (Self::M0, Op::AddSaturating | Op::SubSaturating) => node.kind == Kind::I16,
            (Self::M0, op) => matches!(op, Op::Uniform(_) | Op::Constant(_)),

            (_, Op::Was) => bits == 16,
            (_, Op::Scale(_) | Op::Lerp) if node.kind == Kind::U8 => false,
            (Self::Helium, _) => true,

            (_, Op::Mul | Op::Scale(_) | Op::ScaleAdd | Op::Lerp) if bits == 8 => false,
            (_, Op::Shl(_) | Op::Shr(_) | Op::ShrLogical(_)) => bits == 16,
            (Self::Wide, Op::Scale(shift)) => shift == 15,
            (Self::Wide, op) => op != Op::Lerp,

            // Bytes come into halves out of order, and a test's bits would too.
            (_, Op::Test) => program.columns.iter().all(|kind| kind.bits() == bits),
            _ => true,
        }
    }
}

/// What `node` is, if no back end can do it in lanes.
pub fn scalar_only(node: &Node) -> Option<&'static str> {
    Some(match node.op {
        Op::Fold(_) => "a result for the whole call",
        Op::Lookup(..) => "a table",
        Op::Call(_) => {
            "a function of `libm`: `sin`, `cos`, `atan2` and `exp` have lanes with `fast`"
        }
        Op::Div | Op::DivNearest | Op::Rem if node.kind != Kind::F32 => {
            "a division: multiply by the inverse"
        }
        _ if node.kind.bits() > 32 => {
            "a value of more than 32 bits: store a part of the formula, as by `T::from(a * b)`"
        }
        _ => return None,
    })
}
