//! Rust for one element, from a program in 32 bits.

use proc_macro2::TokenStream;
use quote::quote;

use super::guards::{Write, guards};
use super::variable;
use crate::format::Kind;
use crate::program::{Node, Op, Program, Relation, Value};

/// Where a program's uniforms are, and what its stores do.
#[derive(Clone, Copy, PartialEq)]
pub enum Context {
    /// They are the variables `u0`, `u1`.., and a store binds `c0`, `c1`..
    Prologue,
    /// They are fields of `self`. A test ends in its bit.
    Element,
}

pub fn statements(program: &Program, context: Context) -> TokenStream {
    let emitter = Emitter { program, context };
    let guards = guards(program).into_iter().enumerate();
    let nodes: Vec<_> = guards
        .filter_map(|(value, guard)| Some((value, guard?)))
        .collect();
    let groups = nodes.chunk_by(|(_, a), (_, b)| a == b).map(|group| {
        let values = group.iter().map(|(value, _)| *value);
        if group[0].1.is_empty() {
            return values.map(|value| emitter.statement(value)).collect();
        }
        let conditions = group[0].1.iter().map(|&(condition, holds)| {
            let (not, condition) = ((!holds).then(|| quote!(!)), variable(condition));
            quote!(#not #condition)
        });
        let names: Vec<_> = values.clone().map(variable).collect();
        let unused = values.clone().map(|value| constant(program[value].kind, 0));
        let statements = values.map(|value| emitter.statement(value));
        quote! {
            let (#(#names,)*) = if #(#conditions)&&* { #(#statements)* (#(#names,)*) } else { (#(#unused,)*) };
        }
    });
    groups.collect()
}

fn constant(kind: Kind, bits: i32) -> TokenStream {
    let (unsigned, truth) = (bits.cast_unsigned(), bits != 0);
    match kind {
        Kind::Bool => quote!(#truth),
        Kind::F32 => quote!(::core::primitive::f32::from_bits(#unsigned)),
        _ => quote!((#bits)),
    }
}

struct Emitter<'a> {
    program: &'a Program,
    context: Context,
}

impl Emitter<'_> {
    fn statement(&self, value: Value) -> TokenStream {
        let node = &self.program[value];
        match node.op {
            Op::Store(column) => {
                self.write(column, &Write::of(self.program, column, node.inputs[0]))
            }
            Op::Test => {
                let truth = variable(node.inputs[0]);
                quote!(#truth as ::core::primitive::u32)
            }
            _ => {
                let (name, expression) = (variable(value), self.expression(node));
                quote!(let #name = #expression;)
            }
        }
    }

    fn write(&self, column: usize, write: &Write) -> TokenStream {
        let (field, ty) = (
            super::column(column),
            self.program.columns[column].primitive(),
        );
        match write {
            Write::Nothing => quote!(),
            Write::Value(value) => match (self.context, variable(*value)) {
                (Context::Prologue, value) => quote!(let #field = #value;),
                (Context::Element, value) => quote!(unsafe { *self.#field = #value as #ty };),
            },
            Write::If(condition, arms) => {
                let (condition, [yes, no]) = (
                    variable(*condition),
                    arms.each_ref().map(|arm| self.write(column, arm)),
                );
                quote!(if #condition { #yes } else { #no })
            }
        }
    }

    fn expression(&self, node: &Node) -> TokenStream {
        let input = |nth: usize| node.inputs.get(nth).copied().map(variable);
        let (a, b, c) = (input(0), input(1), input(2));
        let (ty, is_float) = (node.kind.primitive(), node.kind == Kind::F32);
        let is_from_float = node
            .inputs
            .first()
            .is_some_and(|&a| self.program[a].kind == Kind::F32);
        match node.op {
            Op::Load(column) => {
                let field = super::column(column);
                quote!(unsafe { __lanes::scalar::load(self.#field) } as #ty)
            }
            Op::Uniform(nth) => match (self.context, super::uniform(nth)) {
                (Context::Prologue, name) => quote!(#name as #ty),
                // The compiler then knows that the instructions for halves will do.
                (Context::Element, name) if Kind::I16.holds(&node.range) => {
                    quote!(self.#name as ::core::primitive::i16 as #ty)
                }
                (Context::Element, name) => quote!(self.#name),
            },
            Op::Constant(bits) => constant(node.kind, bits),
            Op::Was => quote!(was & 1 == 1),

            Op::Compare(Relation::Greater) if is_from_float => {
                quote!(__lanes::scalar::greater(#a, #b))
            }
            Op::Compare(Relation::GreaterOrEqual) if is_from_float => {
                quote!(__lanes::scalar::greater_or_equal(#a, #b))
            }
            Op::Compare(Relation::Equal) if is_from_float => quote!(__lanes::scalar::equal(#a, #b)),
            Op::Compare(Relation::Greater) => quote!(#a > #b),
            Op::Compare(Relation::GreaterOrEqual) => quote!(#a >= #b),
            Op::Compare(Relation::Equal) => quote!(#a == #b),
            Op::And => quote!(#a && #b),
            Op::Or => quote!(#a || #b),
            Op::Not => quote!(!#a),
            Op::Select => quote!(if #a { #b } else { #c }),

            Op::Add if is_float => quote!(__lanes::scalar::add(#a, #b)),
            Op::Sub if is_float => quote!(__lanes::scalar::sub(#a, #b)),
            Op::Mul if is_float => quote!(__lanes::scalar::mul(#a, #b)),
            Op::Abs if is_float => quote!(#a.abs()),
            Op::Cast if is_float => quote!(#ty::from_bits(#a.cast_unsigned())),
            Op::Cast if is_from_float => quote!(#a.to_bits().cast_signed()),
            Op::Div => quote!(#a / #b),
            Op::Neg => quote!(-#a),
            Op::Sqrt => quote!(__lanes::scalar::sqrt(#a)),
            Op::Fma => quote!(__lanes::scalar::fma(#a, #b, #c)),
            Op::Fms => quote!(__lanes::scalar::fma(#a, -#b, #c)),
            Op::ToFloat(0) => quote!(#a as #ty),
            Op::ToFloat(bits) => {
                let step = constant(
                    Kind::F32,
                    (0.5_f32.powi(bits as i32)).to_bits().cast_signed(),
                );
                quote!(__lanes::scalar::mul(#a as #ty, #step))
            }
            Op::RoundToEven => quote!(__lanes::scalar::round_to_even(#a)),
            Op::Truncate => quote!(#a as #ty),

            Op::Add => quote!(#a.wrapping_add(#b)),
            Op::Sub => quote!(#a.wrapping_sub(#b)),
            Op::Mul => quote!(#a.wrapping_mul(#b)),
            Op::Abs if *self.program[node.inputs[0]].range.start() > i32::MIN.into() => {
                quote!(__lanes::scalar::abs(#a))
            }
            Op::Abs => quote!(#a.saturating_abs()),
            Op::AddSaturating => quote!(__lanes::scalar::add_saturating(#a, #b)),
            Op::SubSaturating => quote!(__lanes::scalar::sub_saturating(#a, #b)),
            Op::Scale(15) => quote!(__lanes::scalar::scale(#a, #b)),
            // On the M0, the compiler does these two in fewer instructions than the back end's assembly.
            Op::Max if self.program[node.inputs[1]].op == Op::Constant(0) => {
                quote!(::core::cmp::Ord::max(#a, 0))
            }
            Op::Min if matches!(self.program[node.inputs[1]].op, Op::Constant(_)) => {
                quote!(::core::cmp::Ord::min(#a, #b))
            }
            Op::Min => quote!(__lanes::scalar::min(#a, #b)),
            Op::Max => quote!(__lanes::scalar::max(#a, #b)),
            Op::BitAnd => quote!(#a & #b),
            Op::BitOr => quote!(#a | #b),
            Op::BitXor => quote!(#a ^ #b),
            Op::Shl(shift) => quote!(#a << #shift),
            Op::Shr(shift) => quote!(#a >> #shift),
            Op::ShrLogical(shift) => quote!((#a.cast_unsigned() >> #shift).cast_signed()),
            Op::ShlBy => quote!(#a.wrapping_shl(#b.cast_unsigned())),
            Op::ShrBy => quote!(#a.wrapping_shr(#b.cast_unsigned())),
            Op::LeadingZeros => quote!(#a.leading_zeros().cast_signed()),
            Op::Wrap(to) => {
                let to = to.primitive();
                quote!(#a as #to as #ty)
            }
            Op::Saturate(to) => {
                let (min, max) = (*to.range().start() as i32, *to.range().end() as i32);
                let (a, shift) = match &self.program[node.inputs[0]] {
                    Node {
                        op: Op::Shr(shift),
                        inputs,
                        ..
                    } => (variable(inputs[0]), *shift),
                    _ => (variable(node.inputs[0]), 0),
                };
                quote!(__lanes::scalar::saturate::<#min, #max, #shift>(#a))
            }
            op => unreachable!("{op:?} is not lowered for one element"),
        }
    }
}
