//! Writes a kernel out as a function over slices, or as one for each mode.
//!
//! The function chooses a variant by its generics, checks the lengths, and hands that variant to the
//! library's loops. The author's names appear only in the signature and in safe statements, and
//! the author's types and expressions not at all, so nothing that the author writes ends up inside
//! an `unsafe` block.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};
use syn::{Error, ItemFn, Result};

use crate::emit::variant;
use crate::format::Kind;
use crate::lower::{Lowered, lower};
use crate::program::Op;
use crate::signature::{Instance, Leaf, Mode, Role, Signature};
use crate::target::Target;
use crate::{body, refuse};

/// What decides the code of an instance: how its uniforms are held, and its programs.
type Variant = (Vec<Kind>, Lowered);

pub fn expand(target: Target, options: TokenStream, function: TokenStream) -> Result<TokenStream> {
    let function: ItemFn = syn::parse2(function)?;
    let signature = Signature::parse(options, &function)?;
    let expander = Expander {
        target,
        instances: signature.instances(),
        function: &function,
        signature: &signature,
    };
    let modes = signature.modes.iter().map(|&mode| expander.variants(mode));
    let modes = modes.collect::<Result<Vec<_>>>()?;
    Ok((0..modes.len())
        .map(|nth| expander.function(&modes[..=nth]))
        .collect())
}

/// A name that cannot collide with the author's.
fn hygienic(name: &str) -> Ident {
    Ident::new(name, Span::mixed_site())
}

struct Expander<'a> {
    target: Target,
    function: &'a ItemFn,
    signature: &'a Signature,
    instances: Vec<Instance>,
}

impl Expander<'_> {
    fn variants(&self, mode: Mode) -> Result<Vec<Variant>> {
        let parameters = &self.signature.parameters;
        let mut unused: Vec<&Ident> = parameters.iter().map(|parameter| &parameter.name).collect();
        let mut variants = Vec::new();
        for instance in &self.instances {
            let program = body::record(
                self.signature,
                instance,
                mode,
                self.target,
                &self.function.block,
            )
            .map_err(|error| self.in_instance(error, instance))?;
            let [columns, uniforms] =
                [true, false].map(|columns| self.signature.leaves(instance, columns));
            for node in &program.nodes {
                let name = match node.op {
                    Op::Load(column) | Op::Store(column) => &columns[column].parameter.name,
                    Op::Uniform(uniform) => &uniforms[uniform].parameter.name,
                    _ => continue,
                };
                unused.retain(|unused| *unused != name);
            }
            let kinds = uniforms.iter().map(|leaf| leaf.format.kind).collect();
            variants.push((kinds, lower(&program, self.target, mode)));
        }
        match parameters
            .iter()
            .find(|p| p.role != Role::Was && unused.contains(&&p.name))
        {
            Some(parameter) => refuse(
                &parameter.name,
                "this parameter has no effect on the result",
            ),
            None => Ok(variants),
        }
    }

    fn in_instance(&self, error: Error, instance: &Instance) -> Error {
        let types = self.signature.types.iter().zip(&instance.formats);
        let types: Vec<String> = types
            .map(|((name, _), format)| format!("`{name}` is `{}`", format.name))
            .collect();
        match types.is_empty() {
            true => error,
            false => Error::new(
                error.span(),
                format!("{error}, where {}", types.join(" and ")),
            ),
        }
    }

    fn name(&self, nth_mode: usize) -> Ident {
        let name = &self.function.sig.ident;
        match self.signature.modes[nth_mode] {
            _ if nth_mode == 0 => name.clone(),
            Mode::Strict => format_ident!("{name}_strict"),
            Mode::Fast => format_ident!("{name}_fast"),
            Mode::Coarse => format_ident!("{name}_coarse"),
        }
    }

    /// The function for the last of `modes`. Where an earlier one has the same code, it calls that.
    fn function(&self, modes: &[Vec<Variant>]) -> TokenStream {
        let (own, earlier) = modes.split_last().expect("there is a mode");
        let (mut declared, mut items, mut branches) = (Vec::new(), Vec::new(), Vec::new());
        for (nth, (instance, variant)) in self.instances.iter().zip(own).enumerate() {
            let twin = earlier.iter().position(|other| other[nth] == *variant);
            let is_visible = |&mode: &usize| {
                self.signature
                    .parameters
                    .iter()
                    .all(|p| p.name != self.name(mode))
            };
            let call = match twin.filter(is_visible) {
                Some(mode) => self.forward(mode),
                None => {
                    let index = declared
                        .iter()
                        .position(|&other| other == variant)
                        .unwrap_or(declared.len());
                    let name = format_ident!("__Variant{index}");
                    if index == declared.len() {
                        declared.push(variant);
                        items.push(variant::declare(&name, &variant.1, &variant.0, self.target));
                    }
                    self.call(&name, instance)
                }
            };
            let condition = self.condition(instance);
            branches.push(quote!(if const { #condition } { #call } else));
        }

        let (visibility, name) = (&self.function.vis, self.name(earlier.len()));
        let (attributes, generics, parameters) = (
            self.attributes(earlier.len()),
            self.generics(),
            self.parameters(),
        );
        let dimensions = &self.signature.dimensions;
        let message = format!("`{name}` takes arrays whose length is one of {dimensions:?}");
        let check = (!dimensions.is_empty())
            .then(|| quote!(const { ::core::assert!(#(N == #dimensions)||*, #message) };));
        quote! {
            #attributes
            #[inline]
            #[allow(unused, clippy::too_many_arguments)]
            #visibility fn #name<#generics>(#(#parameters),*) -> ::core::result::Result<(), ::ecs_kernels::Error> {
                #[allow(clippy::all, clippy::pedantic, clippy::restriction)]
                {
                    use ::core::primitive::{bool, u8, u32, usize};
                    use ::ecs_kernels::lanes as __lanes;

                    #(#items)*
                    #check
                    #(#branches)* { ::core::unreachable!() }
                }
            }
        }
    }

    fn attributes(&self, nth_mode: usize) -> TokenStream {
        let attributes = &self.function.attrs;
        let (docs, others): (Vec<_>, Vec<_>) = attributes
            .iter()
            .partition(|attribute| attribute.path().is_ident("doc"));
        if docs.is_empty() {
            return quote!(#(#others)*);
        }
        let docs = if nth_mode == 0 {
            quote!(#(#docs)*)
        } else {
            let mode = format!("{:?}", self.signature.modes[nth_mode]).to_lowercase();
            let doc = format!(" As [`{}()`], with {mode} floats.", self.name(0));
            quote!(#[doc = #doc])
        };
        let short = if self.signature.is_test {
            "the mask or `out`"
        } else {
            "the mask"
        };
        let errors = format!(
            " If the slices differ in length, or {short} is short. Nothing is written then."
        );
        quote!(#docs #[doc = ""] #[doc = " # Errors"] #[doc = ""] #[doc = #errors] #(#others)*)
    }

    fn generics(&self) -> TokenStream {
        let types = self
            .signature
            .types
            .iter()
            .map(|(name, bound)| quote!(#name: ::ecs_kernels::#bound,));
        let dimension = (!self.signature.dimensions.is_empty())
            .then(|| quote!(const N: ::core::primitive::usize));
        quote!(#(#types)* #dimension)
    }

    fn parameters(&self) -> Vec<TokenStream> {
        let visible = self
            .signature
            .parameters
            .iter()
            .filter(|parameter| parameter.role != Role::Was);
        let mut parameters: Vec<TokenStream> = visible
            .map(|parameter| {
                let (name, format) = (&parameter.name, self.signature.path(&parameter.format));
                let element = match self.signature.takes_structs {
                    true => quote!(impl ::ecs_kernels::Homogeneous<Field = #format>),
                    false => format.clone(),
                };
                let innermost = match parameter.role {
                    Role::Written => quote!(&mut [#element]),
                    Role::Read => quote!(&[#element]),
                    _ => format,
                };
                let ty = parameter
                    .lengths
                    .iter()
                    .rfold(innermost, |item, length| match length {
                        Some(length) => quote!([#item; #length]),
                        None => quote!([#item; N]),
                    });
                quote!(#name: #ty)
            })
            .collect();
        let [mask, out] = ["mask", "out"].map(hygienic);
        parameters.push(quote!(#mask: ::ecs_kernels::Mask<'_>));
        parameters.extend(
            self.signature
                .is_test
                .then(|| quote!(#out: &mut [::core::primitive::u32])),
        );
        parameters
    }

    fn condition(&self, instance: &Instance) -> TokenStream {
        let types =
            self.signature
                .types
                .iter()
                .zip(&instance.formats)
                .map(|((name, _), format)| {
                    let index = format.index();
                    quote!(&& __lanes::format_index::<#name>() == #index)
                });
        let dimension = instance
            .dimension
            .map(|dimension| quote!(&& N == #dimension));
        quote!(true #(#types)* #dimension)
    }

    fn forward(&self, nth_mode: usize) -> TokenStream {
        let (name, [mask, out]) = (self.name(nth_mode), ["mask", "out"].map(hygienic));
        let visible = self
            .signature
            .parameters
            .iter()
            .filter(|parameter| parameter.role != Role::Was);
        let arguments = visible.map(|parameter| &parameter.name);
        let types = self.signature.types.iter().map(|(name, _)| name);
        let dimension = (!self.signature.dimensions.is_empty()).then(|| quote!(N));
        let out = self.signature.is_test.then_some(out);
        quote!(#name::<#(#types,)* #dimension>(#(#arguments,)* #mask, #out))
    }

    fn call(&self, variant: &Ident, instance: &Instance) -> TokenStream {
        let place = |leaf: &Leaf<'_>| {
            let (name, indices) = (&leaf.parameter.name, &leaf.indices);
            quote!(#name #([#indices])*)
        };
        let [columns, uniforms] =
            [true, false].map(|columns| self.signature.leaves(instance, columns));
        let (first, others) = (place(&columns[0]), columns[1..].iter().map(place));
        let pointers = columns
            .iter()
            .map(|leaf| match (leaf.parameter.role, place(leaf)) {
                (Role::Written, place) => quote!(<[_]>::as_mut_ptr(#place).cast()),
                (_, place) => quote!(<[_]>::as_ptr(#place).cast_mut().cast()),
            });
        let uniforms = uniforms.iter().map(place);
        let ([mask, out], [shape, kernel, table]) = (
            ["mask", "out"].map(hygienic),
            ["shape", "kernel", "table"].map(hygienic),
        );
        let point = (self.target == Target::Helium).then(|| {
            quote! {
                let #table = #kernel.table();
                let #kernel = #variant { table: <[u32]>::as_ptr(&#table), ..#kernel };
            }
        });
        let shape_of = if self.signature.takes_structs {
            quote!(Structs)
        } else {
            quote!(Elements)
        };
        let run = match self.signature.is_test {
            true => quote!(test(#kernel, #mask, #out)),
            false => quote!(update(#kernel, #mask)),
        };
        quote! {
            let #shape = __lanes::#shape_of::of(#first);
            #(#shape.check(#others)?;)*
            let #kernel = #variant::new(#(#pointers,)* #(__lanes::bits_of(#uniforms)),*);
            #point
            // SAFETY: each column has the shape and the format that the variant is for, and is
            // borrowed as the kernel uses it.
            unsafe { #shape.#run }
        }
    }
}
