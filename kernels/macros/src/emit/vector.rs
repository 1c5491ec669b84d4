//! Rust over the functions of a back end's `vectors`, from a program without truth values.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::{invariant_bits, variable};
use crate::format::Kind;
use crate::program::{Node, Op, Program, Relation};
use crate::target::Target;

/// The module that has the operations of a kind. All vectors of one lane width have one type.
pub fn module(kind: Kind) -> TokenStream {
    let name = match kind {
        Kind::I8 => quote!(signed8),
        Kind::U8 => quote!(unsigned8),
        Kind::I16 => quote!(signed16),
        Kind::U16 => quote!(unsigned16),
        Kind::U32 => quote!(unsigned32),
        Kind::F32 => quote!(float),
        _ => quote!(signed32),
    };
    quote!(__lanes::vectors::#name)
}

/// They expect `access` and `was` in scope, and move each column's pointer to the next vector.
/// A test ends in its bits.
pub fn statements(program: &Program, bits: u32, target: Target) -> TokenStream {
    let lanes = module(Kind::signed(bits));
    let in_pairs = matches!(target, Target::Dsp | Target::DspFpu) && bits == 16;
    let is_mixed = program.columns.iter().any(|kind| kind.bits() < bits);
    let access = |verb: &str, kind: Kind| match kind.bits() < bits {
        true if verb == "load" => format_ident!("load_{}", kind.name()),
        true => format_ident!("store_{}", kind.bits()),
        false if in_pairs && is_mixed => format_ident!("{verb}_as_bytes_do"),
        false => format_ident!("{verb}"),
    };
    let statements = program.nodes.iter().enumerate().map(|(value, node)| {
        let inputs = node.inputs.iter().copied().map(variable);
        let inputs = quote!(#(#inputs),*);
        let expression = match node.op {
            Op::Load(column) => {
                let (load, field) = (
                    access("load", program.columns[column]),
                    super::column(column),
                );
                let advances = !program.has(|op| op == Op::Store(column));
                quote!(unsafe { #lanes::#load(access, &mut self.#field, #advances) })
            }
            Op::Store(column) => {
                let (kind, field) = (program.columns[column], super::column(column));
                let is_small =
                    in_pairs && kind.bits() == 8 && Kind::U8.holds(&program[node.inputs[0]].range);
                let mut stored = &program[node.inputs[0]];
                while stored.op == Op::Cast {
                    stored = &program[stored.inputs[0]];
                }
                if is_small && stored.op == Op::ShrLogical(8) {
                    let halves = variable(stored.inputs[0]);
                    return quote!(unsafe { #lanes::store_high_bytes(access, &mut self.#field, #halves) };);
                }
                let store = if is_small {
                    format_ident!("store_8_small")
                } else {
                    access("store", kind)
                };
                return quote!(unsafe { #lanes::#store(access, &mut self.#field, true, #inputs) };);
            }
            Op::Gather => return quote!(#lanes::gather(#inputs)),
            Op::Uniform(_) | Op::Constant(_) => {
                let bits = invariant_bits(node);
                quote!(#lanes::splat(#bits))
            }
            Op::Was => quote!(#lanes::from_bitmask(was)),
            Op::LaneBits => quote!(#lanes::lane_bits()),
            Op::Cast => inputs,
            Op::Add if in_pairs && let Some(fused) = fused_sum(program, node) => {
                quote!(#lanes::#fused)
            }
            Op::BitAnd => quote!(::core::ops::BitAnd::bitand(#inputs)),
            Op::BitOr => quote!(::core::ops::BitOr::bitor(#inputs)),
            Op::BitXor => quote!(::core::ops::BitXor::bitxor(#inputs)),
            _ => {
                let kind = match node.op {
                    Op::SelectIf(_) => program[node.inputs[2]].kind,
                    Op::RoundToEven | Op::Truncate => Kind::F32,
                    _ => node.kind,
                };
                let function = in_pairs.then(|| without_carry(program, node)).flatten();
                let has_order = matches!(node.op, Op::AddSaturating | Op::SubSaturating | Op::Min | Op::Max | Op::SelectIf(_));
                let (module, function) = (
                    module(if has_order || !kind.is_unsigned() { kind } else { Kind::signed(bits) }),
                    function.unwrap_or_else(|| function_of(node.op)),
                );
                quote!(#module::#function(#inputs))
            }
        };
        let name = variable(value);
        quote!(let #name = #expression;)
    });
    statements.collect()
}

/// A call that does a sum and its operand in as many instructions as the operand alone.
fn fused_sum(program: &Program, node: &Node) -> Option<TokenStream> {
    let [left, right] = [0, 1].map(|nth| &program[node.inputs[nth]]);
    let [a, b] = [0, 1].map(|nth| variable(node.inputs[nth]));
    let factors = left.inputs.iter().copied().map(variable);
    let is_small = |node| without_carry(program, node).is_some();
    match (left.op, right.op) {
        (_, Op::ShrLogical(8)) => {
            let b = variable(right.inputs[0]);
            Some(quote!(add_high_bytes(#a, #b)))
        }
        (Op::Mul, _) if is_small(node) && is_small(left) => {
            Some(quote!(mul_add_small(#(#factors,)* #b)))
        }
        (Op::Mul, _) if right.is_invariant => Some(quote!(mul_add(#(#factors,)* #b))),
        _ => None,
    }
}

/// Where no half of a word can disturb the other, an ordinary instruction does both.
fn without_carry(program: &Program, node: &Node) -> Option<TokenStream> {
    let exact = program.exact_range(node.op, node.kind, &node.inputs)?;
    let is_unsigned = node
        .inputs
        .iter()
        .all(|&input| *program[input].range.start() >= 0);
    match node.op {
        Op::Scale(15) if Kind::I16.holds(&exact) => Some(quote!(scale_small)),
        _ if !is_unsigned || !Kind::U16.holds(&exact) => None,
        Op::Add => Some(quote!(add_small)),
        Op::Mul if program[node.inputs[1]].is_invariant => Some(quote!(mul_small)),
        Op::Shl(shift) => Some(quote!(shl_small::<#shift>)),
        _ => None,
    }
}

fn function_of(op: Op) -> TokenStream {
    match op {
        Op::Add => quote!(add),
        Op::Sub => quote!(sub),
        Op::Mul => quote!(mul),
        Op::Abs => quote!(abs),
        Op::AddSaturating => quote!(add_saturating),
        Op::SubSaturating => quote!(sub_saturating),
        Op::Min => quote!(min),
        Op::Max => quote!(max),
        Op::Scale(shift) => quote!(scale::<#shift>),
        Op::ScaleAdd => quote!(scale_add),
        Op::Lerp => quote!(lerp),
        Op::Shl(shift) => quote!(shl::<#shift>),
        Op::Shr(shift) => quote!(shr::<#shift>),
        Op::ShrLogical(shift) => quote!(shr_logical::<#shift>),
        Op::ShlBy => quote!(shl_by),
        Op::ShrBy => quote!(shr_by),
        Op::LeadingZeros => quote!(leading_zeros),
        Op::Saturate(Kind::I8) => quote!(saturate_i8),
        Op::Saturate(Kind::U8) => quote!(saturate_u8),
        Op::Div => quote!(div),
        Op::Sqrt => quote!(sqrt),
        Op::Neg => quote!(neg),
        Op::Fma => quote!(fma),
        Op::Fms => quote!(fms),
        Op::ToFloat(bits) => quote!(from_fixed::<#bits>),
        Op::RoundToEven => quote!(round_to_even),
        Op::Truncate => quote!(truncate),
        Op::SelectIf(Relation::Greater) => quote!(if_greater),
        Op::SelectIf(Relation::GreaterOrEqual) => quote!(if_greater_or_equal),
        Op::SelectIf(Relation::Equal) => quote!(if_equal),
        op => unreachable!("{op:?} is not lowered for vectors in Rust"),
    }
}
