//! Rust for one element, from a program in 32 bits or more.

use proc_macro2::{Literal, TokenStream};
use quote::{ToTokens, format_ident, quote};

use super::blocks::{Block, Branch, Statement, blocks};
use super::variable;
use crate::format::Kind;
use crate::program::{Fold, Node, Op, Program, Relation, Value};

/// Where a program's uniforms are, and what its stores do.
#[derive(Clone, Copy, PartialEq)]
pub enum Context<'a> {
    /// They are the variables `u0`, `u1`.., and a store binds `c0`, `c1`..
    Prologue,
    /// They are fields of `self`. A test ends in its bit. It has the variant's strides.
    Element(&'a [(usize, usize)]),
}

pub fn statements(program: &Program, context: Context<'_>) -> TokenStream {
    Emitter {
        program,
        context,
        uses: program.uses(),
    }
    .block(&blocks(program))
}

fn constant(kind: Kind, bits: i128) -> TokenStream {
    let (unsigned, truth) = (bits as u32, bits != 0);
    match kind {
        Kind::Bool => quote!(#truth),
        Kind::F32 => quote!(::core::primitive::f32::from_bits(#unsigned)),
        _ => {
            let literal: Literal = format!("{bits}{}", kind.name())
                .parse()
                .expect("it is an integer");
            quote!((#literal))
        }
    }
}

struct Emitter<'a> {
    program: &'a Program,
    context: Context<'a>,
    uses: Vec<usize>,
}

impl Emitter<'_> {
    fn block(&self, block: &Block) -> TokenStream {
        let statements = block.iter().map(|statement| match statement {
            Statement::Node(value) => self.statement(*value),
            &Statement::Store(column, value) => {
                let (field, value, ty) = (
                    super::column(column),
                    variable(value),
                    self.program.columns[column].primitive(),
                );
                match self.context {
                    Context::Prologue => quote!(let #field = #value;),
                    Context::Element(_) => {
                        let pointer = self.pointer(column);
                        quote!(unsafe { *#pointer = #value as #ty };)
                    }
                }
            }
            Statement::Branch(branch) => self.branch(branch),
        });
        statements.collect()
    }

    fn branch(&self, branch: &Branch) -> TokenStream {
        let names = branch.values.iter().copied().map(variable);
        let choice = match self.case(branch.condition) {
            Some((subject, _)) => {
                let (arms, subject) = (self.arms(branch, subject, &quote!()), variable(subject));
                quote!(match #subject { #arms })
            }
            None => {
                let ([yes, no], condition) = (
                    [0, 1].map(|side| self.side(branch, side)),
                    variable(branch.condition),
                );
                quote!(if #condition { #yes } else { #no })
            }
        };
        quote!(let (#(#names,)*) = #choice;)
    }

    /// The work of one side, and then its values.
    fn side(&self, branch: &Branch, side: usize) -> TokenStream {
        let (work, results) = (self.block(&branch.sides[side]), self.results(branch, side));
        quote!(#work #results)
    }

    fn results(&self, branch: &Branch, side: usize) -> TokenStream {
        let results = branch
            .values
            .iter()
            .map(|&value| match (self.program[value].op, side) {
                (Op::And, 1) => quote!(false),
                (Op::Or, 0) => quote!(true),
                (Op::Select, _) => {
                    variable(self.program[value].inputs[1 + side]).into_token_stream()
                }
                _ => variable(self.program[value].inputs[1]).into_token_stream(),
            });
        quote!((#(#results,)*))
    }

    /// The integer and the constant that a condition says are equal.
    fn case(&self, condition: Value) -> Option<(Value, TokenStream)> {
        let node = &self.program[condition];
        match (
            node.op,
            node.inputs.get(1).map(|&input| &self.program[input]),
        ) {
            (
                Op::Compare(Relation::Equal),
                Some(&Node {
                    op: Op::Constant(bits),
                    kind,
                    ..
                }),
            ) if kind.is_integer() => Some((node.inputs[0], constant(kind, bits))),
            _ => None,
        }
    }

    /// The arms of a `match` for a chain of such conditions, which can become a table of jumps. `outer`
    /// makes the values of the first branch of those of this one.
    fn arms(&self, branch: &Branch, subject: Value, outer: &TokenStream) -> TokenStream {
        let arm = |side: TokenStream| match outer.is_empty() {
            true => side,
            false => {
                let names = branch.values.iter().copied().map(variable);
                quote!(let (#(#names,)*) = { #side }; #outer)
            }
        };
        let (pattern, yes) = (
            self.case(branch.condition).map(|case| case.1),
            arm(self.side(branch, 0)),
        );
        let rest = match &branch.sides[1][..] {
            [Statement::Node(test), Statement::Branch(next)]
                if *test == next.condition
                    && self.uses[*test] == next.uses
                    && self.case(*test).is_some_and(|case| case.0 == subject) =>
            {
                self.arms(next, subject, &arm(self.results(branch, 1)))
            }
            _ => {
                let no = arm(self.side(branch, 1));
                quote!(_ => { #no })
            }
        };
        quote!(#pattern => { #yes } #rest)
    }

    fn pointer(&self, column: usize) -> TokenStream {
        let field = match self.context {
            Context::Element(strides) => strides[column].1,
            Context::Prologue => 0,
        };
        let first = super::column(column - field);
        if field == 0 {
            quote!(self.#first)
        } else {
            quote!(self.#first.add(#field))
        }
    }

    fn statement(&self, value: Value) -> TokenStream {
        let node = &self.program[value];
        match node.op {
            Op::Test => {
                let truth = variable(node.inputs[0]);
                quote!(#truth as ::core::primitive::u32)
            }
            Op::Fold(fold) => {
                let value = variable(node.inputs[0]);
                let (total, folded) = (quote!(unsafe { &mut *self.total }), quote!(#value as _));
                match fold {
                    Fold::Sum => quote!(__lanes::scalar::Total::add(#total, #folded);),
                    Fold::Min => quote!(__lanes::scalar::improve::<false, _>(#total, #folded);),
                    Fold::Max => quote!(__lanes::scalar::improve::<true, _>(#total, #folded);),
                }
            }
            _ => {
                let (name, expression) = (variable(value), self.expression(node));
                quote!(let #name = #expression;)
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
        // The back ends have their own forms only of operations on `i32` and `f32`.
        let is_long = |kind| matches!(kind, Kind::U32 | Kind::I64 | Kind::I128);
        match node.op {
            Op::Load(column) => {
                let pointer = self.pointer(column);
                quote!(unsafe { __lanes::scalar::load(#pointer) } as #ty)
            }
            Op::Uniform(nth) => match (self.context, super::uniform(nth)) {
                (Context::Prologue, name) => quote!(#name as #ty),
                // The compiler then knows that the instructions for halves will do.
                (Context::Element(_), name) if Kind::I16.holds(&node.range) => {
                    quote!(self.#name as ::core::primitive::i16 as #ty)
                }
                (Context::Element(_), name)
                    if Kind::I32.holds(&node.range) && node.kind.bits() > 32 =>
                {
                    quote!(self.#name as ::core::primitive::i32 as #ty)
                }
                (Context::Element(_), name) => quote!(self.#name as #ty),
            },
            Op::Constant(bits) => constant(node.kind, bits),
            Op::Was => quote!(was & 1 == 1),
            Op::Lookup(table, field) => {
                let table = super::table(table);
                quote!(__lanes::scalar::look_up(unsafe { &*self.#table }, #a as ::core::primitive::u32)[#field] as #ty)
            }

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
            Op::Not => quote!(!#a),

            Op::Add if is_float => quote!(__lanes::scalar::add(#a, #b)),
            Op::Sub if is_float => quote!(__lanes::scalar::sub(#a, #b)),
            Op::Mul if is_float => quote!(__lanes::scalar::mul(#a, #b)),
            Op::Abs if is_float => quote!(#a.abs()),
            Op::Cast if is_float => quote!(#ty::from_bits(#a as ::core::primitive::u32)),
            Op::Cast if is_from_float => quote!(#a.to_bits() as #ty),
            Op::Div if is_float => quote!(#a / #b),
            Op::Call(name) => {
                let (name, inputs) = (
                    format_ident!("{name}"),
                    node.inputs.iter().copied().map(variable),
                );
                quote!(__lanes::libm::#name(#(#inputs),*))
            }
            Op::Neg => quote!(-#a),
            Op::Sqrt if is_float => quote!(__lanes::scalar::sqrt(#a)),
            Op::Fma => quote!(__lanes::scalar::fma(#a, #b, #c)),
            Op::Fms => quote!(__lanes::scalar::fma(#a, -#b, #c)),
            Op::ToFloat(0) => quote!(#a as #ty),
            Op::ToFloat(bits) => {
                let step = constant(Kind::F32, (0.5_f32.powi(bits as i32)).to_bits().into());
                quote!(__lanes::scalar::mul(#a as #ty, #step))
            }
            Op::RoundToEven => quote!(__lanes::scalar::round_to_even(#a)),
            Op::Truncate | Op::Cast => quote!(#a as #ty),

            Op::MulAddLong => quote!(__lanes::scalar::add_product(#a, #b, #c)),
            Op::Div => quote!(if #b == 0 { 0 } else { #a.saturating_div(#b) }),
            Op::Rem => quote!(if #b == 0 { #a } else { #a.wrapping_rem(#b) }),
            Op::DivNearest => quote!(__lanes::scalar::Long::nearest_quotient(#a, #b)),
            Op::Sqrt => quote!(__lanes::scalar::Long::nearest_root(#a)),
            Op::Abs if node.kind.is_unsigned() => quote!(#a),
            Op::Abs if is_long(node.kind) => quote!(#a.saturating_abs()),
            Op::AddSaturating if is_long(node.kind) => quote!(#a.saturating_add(#b)),
            Op::SubSaturating if is_long(node.kind) => quote!(#a.saturating_sub(#b)),
            Op::Min if is_long(node.kind) => quote!(::core::cmp::Ord::min(#a, #b)),
            Op::Max if is_long(node.kind) => quote!(::core::cmp::Ord::max(#a, #b)),
            Op::Saturate(to) if is_long(node.kind) => {
                let [min, max] =
                    [to.range().start(), to.range().end()].map(|&end| constant(node.kind, end));
                quote!(::core::cmp::Ord::min(::core::cmp::Ord::max(#a, #min), #max))
            }
            Op::ShrLogical(shift) if node.kind.is_unsigned() => quote!(#a >> #shift),

            Op::Add => quote!(#a.wrapping_add(#b)),
            Op::Sub => quote!(#a.wrapping_sub(#b)),
            Op::MulLong { .. } => quote!(__lanes::scalar::product(#a, #b)),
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
            Op::ShlBy => quote!(#a.wrapping_shl(#b as ::core::primitive::u32)),
            Op::ShrBy => quote!(#a.wrapping_shr(#b as ::core::primitive::u32)),
            Op::LeadingZeros => quote!(#a.leading_zeros() as #ty),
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
