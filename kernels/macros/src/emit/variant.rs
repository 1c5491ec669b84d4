//! The struct and the `Kernel` impl for one lowered kernel.

use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::scalar::{self, Context};
use super::{blocks, column, helium, table, uniform, vector, vfp};
use crate::format::Kind;
use crate::lower::Lowered;
use crate::program::{Fold, Node, Op, Program, Relation, Value};
use crate::target::Target;

/// About what a routine for a float operation takes, in instructions.
const SOFT_FLOAT_COST: usize = 50;
/// A test of a higher cost is quicker one element at a time, if it can stop early then.
const MAX_CHAIN_COST: usize = 20;
/// A loop for the FPU does both sides of a branch, if those have at most so many operations.
const MAX_WASTED: usize = 2;
/// A longer kernel has too few registers for four elements.
const MAX_FOURS_COST: usize = 16;

/// What decides the code of an instance.
#[derive(PartialEq)]
pub struct Variant {
    pub lowered: Lowered,
    /// How its uniforms are held, and the items of its tables, each with its number of fields.
    pub parameters: Vec<Kind>,
    pub tables: Vec<(Kind, usize)>,
    /// For each column, the numbers from one element to the next, and which of those it is. Only the first has a pointer.
    pub strides: Vec<(usize, usize)>,
    pub fold: Option<(Fold, Kind)>,
}

impl Variant {
    /// The type of what a fold has so far.
    pub fn total(&self) -> Option<TokenStream> {
        Some(match self.fold? {
            (Fold::Sum, Kind::F32) => Kind::F32.primitive(),
            (Fold::Sum, _) => Kind::I64.primitive(),
            (_, kind) => {
                let number = kind.primitive();
                quote!(::core::option::Option<#number>)
            }
        })
    }
}

/// Declares `name`, with `name::new(columns.., uniforms.., tables.., total)`. If it has vectors on
/// Helium, the caller then points the field `table` at the result of the method `table`.
pub fn declare(name: &Ident, variant: &Variant, target: Target) -> TokenStream {
    let Variant {
        lowered,
        parameters,
        strides,
        ..
    } = variant;
    let tables = variant
        .tables
        .iter()
        .enumerate()
        .map(|(nth, (kind, fields))| {
            let item = kind.primitive();
            (table(nth), quote!(*const [[#item; #fields]]))
        });
    let total = variant
        .total()
        .map(|ty| (quote::format_ident!("total"), quote!(*mut #ty)));
    let (others, other_types): (Vec<_>, Vec<_>) = tables.chain(total).unzip();
    let programs = lowered
        .scalar
        .iter()
        .chain(lowered.vector.iter().map(|(_, program)| program));
    let program = programs
        .into_iter()
        .next()
        .expect("every back end has a program");
    let firsts = (0..strides.len()).filter(|&nth| strides[nth].1 == 0);
    let columns: Vec<Ident> = firsts.clone().map(column).collect();
    let column_types: Vec<_> = firsts
        .clone()
        .map(|nth| program.columns[nth].primitive())
        .collect();
    let strides = firsts.map(|nth| strides[nth].0);
    let uniforms: Vec<Ident> = (0..lowered.prologue.columns.len()).map(uniform).collect();
    let uniform_types = lowered.prologue.columns.iter().map(|kind| kind.primitive());
    let results = (0..uniforms.len()).map(column);
    let (arguments, argument_types) = (
        (0..parameters.len()).map(uniform),
        parameters.iter().map(|kind| kind.primitive()),
    );
    let pointers = (0..columns.len())
        .map(|nth| quote::format_ident!("p{nth}"))
        .collect::<Vec<_>>();
    let prologue = scalar::statements(&lowered.prologue, Context::Prologue);
    let is_test = program.has(|op| matches!(op, Op::Test | Op::Gather | Op::GatherIf(..)));
    let writes = program.has(|op| matches!(op, Op::Store(_)));
    let reads_output = program.has(|op| op == Op::Was);

    let (mut fields, mut initialisers, mut inherent) = (quote!(), quote!(), quote!());
    let methods = match &lowered.vector {
        Some((bits, program)) if target == Target::Helium => {
            let helium::Blocks {
                table,
                dense,
                mixed,
                listed,
                lanes,
                length,
            } = helium::compile(program, *bits);
            let words = table.len();
            (fields, initialisers) = (
                quote!(table: *const u32,),
                quote!(table: ::core::ptr::null(),),
            );
            inherent = quote! {
                #[inline(always)]
                fn table(self) -> [u32; #words] { [#(#table),*] }
            };
            let [dense, mixed, listed] = [
                (quote!(dense), quote!(count: usize), dense),
                (quote!(mixed), quote!(bits: u32), mixed),
                (
                    quote!(listed),
                    quote!(list: *const u8, count: usize),
                    listed,
                ),
            ]
            .map(|(name, parameter, block)| assembly_method(name, parameter, block, reads_output));
            quote! {
                const LANES: usize = #lanes;
                const VECTOR_COST: usize = #length;
                #dense
                #mixed
                #listed
            }
        }
        _ => rust_methods(variant, target, is_test),
    };
    quote! {
        #[derive(::core::clone::Clone, ::core::marker::Copy)]
        struct #name { #(#columns: *mut #column_types,)* #(#uniforms: #uniform_types,)* #(#others: #other_types,)* #fields }

        impl #name {
            #[inline(always)]
            fn new(#(#pointers: *mut #column_types,)* #(#arguments: #argument_types,)* #(#others: #other_types),*) -> Self {
                #prologue
                Self { #(#columns: #pointers,)* #(#uniforms: #results,)* #(#others,)* #initialisers }
            }
            #inherent
        }

        unsafe impl __lanes::Kernel for #name {
            const WRITES: bool = #writes;
            const IS_TEST: bool = #is_test;
            const READS_OUTPUT: bool = #reads_output;

            #[inline(always)]
            fn skip(self, count: usize) -> Self {
                Self { #(#columns: self.#columns.wrapping_add(count.wrapping_mul(#strides)),)* ..self }
            }

            #[inline(always)]
            fn concealed(self) -> Self {
                Self { #(#columns: __lanes::scalar::conceal(self.#columns),)* ..self }
            }

            #[inline(always)]
            fn address_bits(self) -> usize {
                #(self.#columns.addr())|*
            }

            #methods
        }
    }
}

fn assembly_method(
    name: TokenStream,
    parameter: TokenStream,
    block: TokenStream,
    reads_output: bool,
) -> TokenStream {
    let found = if reads_output { quote!(was) } else { quote!(0) };
    quote! {
        #[inline(always)]
        unsafe fn #name(self, #parameter, was: u32) -> u32 {
            let mut found: u32 = #found;
            unsafe { #block }
            found
        }
    }
}

fn rust_methods(variant: &Variant, target: Target, is_test: bool) -> TokenStream {
    let lowered = &variant.lowered;
    let scalar = lowered
        .scalar
        .as_ref()
        .expect("only Helium's vectors come without scalar code");
    let no_bits = (!is_test).then(|| quote!(0));
    let vector = match &lowered.vector {
        // A loop in assembly takes every branch.
        Some((32, _)) if target == Target::DspFpu && blocks::skippable(scalar) > MAX_WASTED => None,
        Some((32, program)) if target == Target::DspFpu => {
            vfp::run(program).map(|(lanes, block)| {
                let method = assembly_method(quote!(fpu_loop), quote!(count: usize), block, false);
                quote!(const FPU_LANES: usize = #lanes; #method)
            })
        }
        // So do vectors in core registers, where a long chain of `&&` has too few of those.
        Some((_, program))
            if is_test
                && !target.has_vector_unit()
                && blocks::skippable(scalar) > 0
                && cost(program, target) > MAX_CHAIN_COST =>
        {
            None
        }
        Some((bits, program))
            if !target.has_vector_unit() && wins_by_branches(scalar, program, *bits, target) =>
        {
            None
        }
        Some((bits, program)) => {
            let (statements, cost) = (
                vector::statements(program, *bits, target),
                cost(program, target),
            );
            let module = vector::module(Kind::signed(*bits));
            Some(quote! {
                const LANES: usize = #module::LANES;
                const VECTOR_COST: usize = #cost;

                #[inline(always)]
                unsafe fn vector(&mut self, access: __lanes::Access, was: u32) -> u32 {
                    #statements
                    #no_bits
                }
            })
        }
        None => None,
    };
    let is_dense = variant.strides.iter().all(|&(stride, _)| stride == 1);
    let vector = vector.or_else(|| {
        (is_dense && !is_test)
            .then(|| in_fours(scalar, target))
            .flatten()
    });
    let statements = scalar::statements(scalar, Context::Element(&variant.strides));
    let cost = match (blocks::skippable(scalar), is_test) {
        (0, _) => cost(scalar, target),
        // A chain of `&&` stops about halfway.
        (_, true) => cost(scalar, target) / 2,
        (_, false) => expected_cost(scalar, target) as usize,
    };
    quote! {
        const SCALAR_COST: usize = #cost;

        #[inline(always)]
        unsafe fn scalar(self, was: u32) -> u32 {
            #statements
            #no_bits
        }

        #vector
    }
}

/// A short kernel that loads four numbers of each column, runs on those, and stores them. Loads in a row take
/// fewer cycles, and those of integer words are one instruction.
fn in_fours(program: &Program, target: Target) -> Option<TokenStream> {
    let (cost, columns) = (cost(program, target), &program.columns);
    let is_short = columns.len() <= 2 && cost <= MAX_FOURS_COST && blocks::skippable(program) == 0;
    let is_word = |kind: &Kind| matches!(kind, Kind::I32 | Kind::U32);
    let converts = program.has(|op| matches!(op, Op::ToFloat(_)));
    if !is_short
        || !matches!(target, Target::Dsp | Target::DspFpu)
        || !converts && !columns.iter().all(is_word)
    {
        return None;
    }
    let names: Vec<Ident> = (0..columns.len()).map(column).collect();
    let accesses = names.iter().zip(columns).enumerate().map(|(nth, (name, kind))| {
        let (is_written, ty) = (program.has(|op| op == Op::Store(nth)), kind.primitive());
        let (load, store, pass) = match is_word(kind) {
            true => (
                quote!(__lanes::vectors::load_four::<#nth, _>(&mut self.#name, !#is_written)),
                quote!(__lanes::vectors::store_four::<#nth, _>(&mut self.#name, #name);),
                quote!(),
            ),
            false => (
                quote!([*self.#name, *self.#name.add(1), *self.#name.add(2), *self.#name.add(3)]),
                quote!(self.#name.cast::<[#ty; 4]>().write(#name);),
                quote!(self.#name = self.#name.add(4);),
            ),
        };
        let store = is_written.then_some(store);
        (load, quote!(#store #pass))
    });
    let ((loads, stores), lanes): ((Vec<_>, Vec<_>), _) = (accesses.unzip(), 0..4_usize);
    Some(quote! {
        const LANES: usize = 4;
        const VECTOR_COST: usize = 4 * #cost;

        #[inline(always)]
        unsafe fn vector(&mut self, _: __lanes::Access, _: u32) -> u32 {
            #(let mut #names = unsafe { #loads };)*
            let four = Self { #(#names: (&raw mut #names).cast(),)* ..*self };
            #(unsafe { __lanes::Kernel::scalar(__lanes::Kernel::skip(four, #lanes), 0) };)*
            unsafe { #(#stores)* }
            0
        }
    })
}

/// Whether scalar code beats lanes of `bits` in a core register.
fn wins_by_branches(scalar: &Program, lanes: &Program, bits: u32, target: Target) -> bool {
    let expected = expected_cost(scalar, target);
    // Lanes test for equality in one more instruction, and have registers for only a few invariants.
    let count = |wanted: fn(&Node) -> bool| lanes.nodes.iter().filter(|node| wanted(node)).count();
    let extra = count(|node| node.op == Op::SelectIf(Relation::Equal))
        + 2 * count(|node| node.is_invariant).saturating_sub(3);
    blocks::skippable(scalar) > 0
        && expected * ((32 / bits) as f32) < (cost(lanes, target) + extra) as f32
}

/// Roughly the instructions of scalar code that takes each side of a branch half of the time.
fn expected_cost(program: &Program, target: Target) -> f32 {
    blocks::total(&blocks::blocks(program), &|value| {
        node_cost(program, value, target)
    })
}

/// Roughly the instructions that `program` takes.
fn cost(program: &Program, target: Target) -> usize {
    (0..program.nodes.len())
        .map(|value| node_cost(program, value, target))
        .sum()
}

fn node_cost(program: &Program, value: Value, target: Target) -> usize {
    let node = &program[value];
    let has_float = node
        .inputs
        .iter()
        .chain([&value])
        .any(|&each| program[each].kind == Kind::F32);
    match node.op {
        _ if node.is_invariant => 0,
        Op::Cast => 0,
        Op::Load(_)
        | Op::Store(_)
        | Op::Select
        | Op::Abs
        | Op::Neg
        | Op::MulLong { .. }
        | Op::MulAddLong => 1,
        _ if has_float && !target.has_fpu() => SOFT_FLOAT_COST,
        Op::Call(_) | Op::DivNearest => SOFT_FLOAT_COST,
        Op::Sqrt | Op::Div | Op::Rem if node.kind.bits() > 32 => SOFT_FLOAT_COST,
        _ if node.kind.bits() > 32 => node.kind.bits() as usize / 32,
        Op::Scale(_) | Op::ScaleAdd | Op::Lerp => 5,
        Op::Min | Op::Max | Op::SelectIf(_) | Op::Compare(_) => 2,
        _ => 1,
    }
}
