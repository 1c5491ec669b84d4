//! Writes a kernel out as a function over slices.
//!
//! The function checks the lengths, gathers pointers and uniforms in a struct, and hands that to
//! the library's loops. The author's names appear only in the signature and in that struct's
//! initialiser, and the author's types and expressions not at all, so nothing that the author
//! writes ends up inside an `unsafe` block.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};
use syn::{Error, ItemFn, Result};

use crate::parse::{Kernel, Role};
use crate::program::{Format, Op, Relation};
use crate::{helium, vfp};

/// The loops over a kernel of at most this many nodes are worth unrolling.
const SHORT_PROGRAM: usize = 8;

/// The function that replaces `function`.
pub fn expand(function: &ItemFn, kernel: &Kernel) -> Result<TokenStream> {
    let (attributes, visibility, name) = (&function.attrs, &function.vis, &function.sig.ident);
    let types = Types::new(kernel);
    let Types {
        generics,
        element,
        operands,
        ..
    } = &types;
    let (mut parameters, mut fields, mut initialisers) = (Vec::new(), Vec::new(), Vec::new());
    let mut columns = Vec::new();
    for (name, role) in &kernel.parameters {
        let (parameter, stored, initialiser) = match role {
            Role::Written(_) => (
                quote!(&mut [#element]),
                quote!(*mut T),
                quote!(<[_]>::as_mut_ptr(#name)),
            ),
            Role::Read(_) => (
                quote!(&[#element]),
                quote!(*const T),
                quote!(<[_]>::as_ptr(#name)),
            ),
            Role::Uniform(_) => (quote!(#element), quote!(T), quote!(#name)),
        };
        let field = field(*role);
        parameters.push(quote!(#name: #parameter));
        fields.push(quote!(#field: #stored));
        initialisers.push(quote!(#field: #initialiser));
        columns.extend((!matches!(role, Role::Uniform(_))).then_some(name));
    }
    let (first, others) = (columns[0], &columns[1..]);

    // Hygienic, so that they cannot collide with the author's parameters.
    let [mask, out, len, all] =
        ["mask", "out", "len", "operands"].map(|name| Ident::new(name, Span::mixed_site()));
    parameters.push(quote!(#mask: ::ecs_kernels::Mask<'_>));
    let run = if kernel.is_test {
        parameters.push(quote!(#out: &mut [::core::primitive::u32]));
        quote!(__lanes::test(#all, #len, #mask, #out))
    } else {
        quote!(__lanes::update(#all, #len, #mask))
    };

    let step = step(kernel, &types);
    let implementation = implementation(kernel, &types).map_err(|e| Error::new(name.span(), e))?;
    Ok(quote! {
        #(#attributes)*
        #[inline]
        #[allow(clippy::too_many_arguments)]
        #visibility fn #name<#generics>(#(#parameters),*)
            -> ::core::result::Result<(), ::ecs_kernels::Error>
        {
            use ::ecs_kernels::lanes as __lanes;

            #[derive(::core::clone::Clone, ::core::marker::Copy)]
            struct Operands<const FAST: bool, T> { #(#fields),* }
            #step
            #implementation

            let #len = <[_]>::len(#first);
            #(__lanes::check_length(#len, <[_]>::len(#others))?;)*
            let #all: #operands = Operands { #(#initialisers),* };
            // SAFETY: each column is a slice of `len` elements, borrowed as the kernel uses it.
            unsafe { #run }
        }
    })
}

/// The pieces of a kernel's generic signatures.
struct Types {
    generics: TokenStream,
    element: TokenStream,
    /// The parameter that declares the float mode, if any, and then the mode itself.
    mode_parameter: TokenStream,
    mode: TokenStream,
    operands: TokenStream,
}

impl Types {
    fn new(kernel: &Kernel) -> Self {
        let (mode_parameter, mode) = match kernel.has_fast_mode {
            true => (quote!(const FAST: bool,), quote!(FAST)),
            false => (quote!(), quote!(false)),
        };
        let (element_parameter, element) = match kernel.format {
            None => (quote!(T: ::ecs_kernels::Element), quote!(T)),
            Some(Format::F32) => (quote!(), quote!(::core::primitive::f32)),
            Some(Format::Q15) => (quote!(), quote!(::ecs_kernels::Q15)),
        };
        Self {
            generics: quote!(#mode_parameter #element_parameter),
            operands: quote!(Operands<#mode, #element>),
            element,
            mode_parameter,
            mode,
        }
    }
}

fn field(role: Role) -> Ident {
    match role {
        Role::Written(column) | Role::Read(column) => format_ident!("c{column}"),
        Role::Uniform(uniform) => format_ident!("u{uniform}"),
    }
}

/// The maths as Rust, for any type of lanes.
fn step(kernel: &Kernel, types: &Types) -> TokenStream {
    let (mode_parameter, mode, element) = (&types.mode_parameter, &types.mode, &types.element);
    let bound = match kernel.format {
        None => quote!(__lanes::Lanes),
        Some(Format::F32) => quote!(__lanes::FloatLanes),
        Some(Format::Q15) => quote!(__lanes::Lanes<Element = #element>),
    };
    let variable = |value: &usize| format_ident!("v{value}");
    let nodes = kernel.program.nodes.iter().enumerate();
    let statements = nodes.map(|(value, node)| {
        let inputs = node.inputs.iter().map(variable);
        let inputs = quote!(#(#inputs),*);
        let function = match node.op {
            Op::Load(column) => {
                let (value, column) = (variable(&value), field(Role::Read(column)));
                return quote!(let #value = unsafe { A::load(access, self.#column) };);
            }
            Op::Store(column) => {
                let column = field(Role::Written(column));
                return quote!(unsafe { A::store(access, self.#column, #inputs) };);
            }
            Op::Uniform(uniform) => {
                let (value, uniform) = (variable(&value), field(Role::Uniform(uniform)));
                return quote!(let #value = L::splat(self.#uniform););
            }
            Op::Test(Relation::Greater) => return quote!(L::greater(#inputs)),
            Op::Test(Relation::GreaterOrEqual) => return quote!(L::greater_or_equal(#inputs)),
            Op::Test(Relation::Equal) => return quote!(L::equal(#inputs)),
            Op::Test(Relation::NotEqual) => return quote!(L::not_equal(#inputs)),
            Op::Add => quote!(add),
            Op::Mul => quote!(mul),
            Op::AddProduct => quote!(add_product::<#mode>),
            Op::SubProduct => quote!(sub_product::<#mode>),
            Op::AtLeast => quote!(at_least),
            Op::AtMost => quote!(at_most),
            Op::InverseSqrt => quote!(inverse_sqrt),
            op => unreachable!("only lowering produces {op:?}"),
        };
        let value = variable(&value);
        quote!(let #value = L::#function(#inputs);)
    });
    let no_result = (!kernel.is_test).then(|| quote!(0));
    quote! {
        impl<#mode_parameter L: #bound> __lanes::Step<L> for Operands<#mode, L::Element> {
            #[inline(always)]
            unsafe fn step<A: __lanes::Access<L>>(self, access: A) -> u32 {
                #(#statements)*
                #no_result
            }
        }
    }
}

/// What the loops need to know of the kernel, and the maths as assembly.
fn implementation(kernel: &Kernel, types: &Types) -> std::result::Result<TokenStream, String> {
    let Types {
        generics,
        element,
        mode,
        operands,
        ..
    } = types;
    let columns: Vec<Ident> = (0..kernel.columns).map(Role::Read).map(field).collect();
    let uniforms = (0..kernel.uniforms).map(Role::Uniform).map(field);
    let writes = kernel.program.has(|op| matches!(op, Op::Store(_)));
    let is_short = kernel.program.nodes.len() <= SHORT_PROGRAM;

    let is_float = quote!(__lanes::is_float::<#element>());
    let variants = [
        (Format::Q15, false, quote!(!#is_float)),
        (Format::F32, false, quote!(#is_float && !#mode)),
        (Format::F32, true, quote!(#is_float && #mode)),
    ];
    let (mut conditions, mut runs, mut steps) = (Vec::new(), Vec::new(), Vec::new());
    for (format, fast, condition) in variants {
        if kernel.format.is_none_or(|only| only == format) && (kernel.has_fast_mode || !fast) {
            let blocks = helium::compile(kernel, format, fast)?;
            conditions.push(condition);
            runs.push(blocks.run);
            steps.push(blocks.step);
        }
    }
    let vfp = match kernel.format {
        Some(Format::Q15) => None,
        _ => Some(vfp::run(kernel)?),
    };

    let method = |name: TokenStream, parameter: TokenStream, blocks: TokenStream| {
        quote! {
            #[inline(always)]
            #[allow(unused_mut, unused_variables, unused_unsafe)]
            unsafe fn #name(self, #parameter) -> u32 {
                let mut found = 0_u32;
                unsafe { #blocks }
                found
            }
        }
    };
    let choose = |blocks: &[TokenStream]| quote!(#(if const { #conditions } { #blocks })*);
    let helium_run = method(quote!(helium_run), quote!(count: usize), choose(&runs));
    let helium_step = method(quote!(helium_step), quote!(predicate: u32), choose(&steps));
    let vfp_run = method(quote!(vfp_run), quote!(count: usize), quote!(#vfp));
    Ok(quote! {
        unsafe impl<#generics> __lanes::Kernel<#element> for #operands {
            const WRITES: bool = #writes;
            const IS_SHORT: bool = #is_short;

            #[inline(always)]
            fn skip(self, count: usize) -> Self {
                Self {
                    #(#columns: self.#columns.wrapping_add(count),)*
                    #(#uniforms: self.#uniforms,)*
                }
            }

            #[inline(always)]
            fn address_bits(self) -> usize {
                #(self.#columns.addr())|*
            }

            ::ecs_kernels::__if_helium! { #helium_run #helium_step }
            ::ecs_kernels::__if_vfp! { #vfp_run }
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::parse::parse;

    fn expand_sum(columns: usize, result: &str, last: &str) -> Result<TokenStream> {
        let parameters: String = (1..columns).map(|c| format!(", b{c}: &f32")).collect();
        let sums: String = (1..columns).map(|c| format!("*a += *b{c};")).collect();
        let source = format!("fn f(a: &mut f32 {parameters}) {result} {{ {sums} {last} }}");
        let function = syn::parse_str(&source)?;
        expand(&function, &parse(&function)?)
    }

    #[test]
    fn a_body_beyond_the_reach_of_a_loop_is_refused() {
        let sums = |count| expand_sum(2, "", &"*a += *b1;".repeat(count));
        assert!(sums(950).is_ok());
        assert!(
            sums(1024)
                .unwrap_err()
                .to_string()
                .contains("too long for a Helium loop")
        );
    }

    #[test]
    fn more_columns_than_core_registers_are_refused() {
        assert!(expand_sum(8, "", "").is_ok());
        assert_eq!(
            expand_sum(9, "", "").unwrap_err().to_string(),
            "this kernel has 9 columns, and Cortex-M has registers for 8"
        );
        assert!(expand_sum(6, "-> bool", "*a > *b1").is_ok());
        assert_eq!(
            expand_sum(7, "-> bool", "*a > *b1")
                .unwrap_err()
                .to_string(),
            "this kernel has 7 columns, and Cortex-M has registers for 6"
        );
    }
}
