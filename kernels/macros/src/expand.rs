//! Writes a kernel out as a function over slices, or as one for each mode.
//!
//! The function chooses a variant by its generics, checks the lengths, and hands that variant to the
//! library's loops. The author's names and constants appear only in the signature and in safe
//! statements, and the author's types not at all, so nothing that the author writes ends up inside
//! an `unsafe` block.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};
use syn::{Error, ItemFn, Result};

use crate::body::{External, Recording};
use crate::emit::variant::{self, Variant};
use crate::format::{BOOL, F32, USIZE};
use crate::lower::lower;
use crate::program::{Fold, Op};
use crate::signature::{Instance, Leaf, Mode, Role, Signature};
use crate::target::Target;
use crate::{body, names, refuse, text};

/// An instance with what it takes from outside, or why it cannot be called.
type Compiled = std::result::Result<(Variant, [Vec<External>; 2]), String>;

pub fn expand(target: Target, options: TokenStream, function: TokenStream) -> Result<TokenStream> {
    let function: ItemFn = syn::parse2(function)?;
    let signature = Signature::parse(options, &function)?;
    let expander = Expander {
        target,
        instances: signature.instances(),
        function: &function,
        signature: &signature,
        names: names::check(&function)?,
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
    /// The [check](names::check) of its names.
    names: TokenStream,
}

impl Expander<'_> {
    fn variants(&self, mode: Mode) -> Result<Vec<Compiled>> {
        let parameters = &self.signature.parameters;
        let mut unused: Vec<&Ident> = parameters.iter().map(|parameter| &parameter.name).collect();
        let mut variants = Vec::new();
        for instance in &self.instances {
            let recording = body::record(
                self.signature,
                instance,
                mode,
                self.target,
                &self.function.block,
            );
            let Recording {
                program,
                constants,
                tables,
            } = match recording {
                Ok(recording) => recording,
                Err(error) => {
                    variants.push(self.refused(error, instance)?);
                    continue;
                }
            };
            let [columns, uniforms] =
                [true, false].map(|columns| self.signature.leaves(instance, columns));
            for node in &program.nodes {
                let name = match node.op {
                    Op::Load(column) | Op::Store(column) => &columns[column].parameter.name,
                    Op::Uniform(nth) if let Some(uniform) = uniforms.get(nth) => {
                        &uniform.parameter.name
                    }
                    Op::Lookup(nth, _)
                        if let Some(table) =
                            parameters.iter().filter(|p| p.role == Role::Table).nth(nth) =>
                    {
                        &table.name
                    }
                    _ => continue,
                };
                unused.retain(|unused| *unused != name);
            }
            let formats = uniforms
                .iter()
                .map(|leaf| leaf.format)
                .chain(constants.iter().map(|it| it.format));
            let stride = |leaf: &Leaf<'_>| match leaf.parameter.lengths[..] {
                [length] if leaf.parameter.is_interleaved => {
                    (instance.length(length), leaf.indices[0])
                }
                _ => (1, 0),
            };
            let strides: Vec<_> = columns.iter().map(stride).collect();
            let variant = Variant {
                lowered: lower(
                    &program,
                    self.target,
                    mode,
                    strides.iter().all(|&(stride, _)| stride == 1),
                ),
                parameters: formats.map(|format| format.kind).collect(),
                tables: tables
                    .iter()
                    .map(|table| (table.format.kind, table.fields.unwrap_or(1)))
                    .collect(),
                strides,
                fold: self
                    .signature
                    .fold
                    .as_ref()
                    .map(|(fold, format)| (*fold, instance.format(format).kind)),
            };
            variants.push(
                match variant
                    .lowered
                    .obstacle
                    .filter(|_| self.signature.needs_lanes)
                {
                    Some(cause) => {
                        let error = Error::new_spanned(
                            &self.function.sig.ident,
                            format!("this runs one element at a time, because of {cause}"),
                        );
                        self.refused(error, instance)?
                    }
                    None => Ok((variant, [constants, tables])),
                },
            );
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

    /// Most generic kernels are not meant for 32 bits of fixed point or of an integer, so only a call with those fails the build.
    fn refused(&self, error: Error, instance: &Instance) -> Result<Compiled> {
        let error = self.in_instance(error, instance);
        match instance
            .formats
            .iter()
            .any(|&format| format != F32 && format.kind.bits() == 32)
        {
            true => Ok(Err(error.to_string())),
            false => Err(error),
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
    fn function(&self, modes: &[Vec<Compiled>]) -> TokenStream {
        let (own, earlier) = modes.split_last().expect("there is a mode");
        let (mut declared, mut items, mut branches) = (Vec::new(), Vec::new(), Vec::new());
        for (nth, (instance, compiled)) in self.instances.iter().zip(own).enumerate() {
            let twin = earlier.iter().position(|other| other[nth] == *compiled);
            let is_visible = |&mode: &usize| {
                self.signature
                    .parameters
                    .iter()
                    .all(|p| p.name != self.name(mode))
            };
            let condition = self.condition(instance);
            let call = match (twin.filter(is_visible), compiled) {
                (_, Err(reason)) => quote! {
                    const { ::core::assert!(!(#condition), "{}", #reason) };
                    ::core::unreachable!()
                },
                (Some(mode), _) => self.forward(mode),
                (None, Ok((variant, externals))) => {
                    let index = declared
                        .iter()
                        .position(|&other| other == variant)
                        .unwrap_or(declared.len());
                    let name = format_ident!("__Variant{index}");
                    if index == declared.len() {
                        declared.push(variant);
                        items.push(variant::declare(&name, variant, self.target));
                    }
                    self.call(&name, instance, variant, externals)
                }
            };
            branches.push(quote!(if const { #condition } { #call } else));
        }

        let (visibility, name) = (&self.function.vis, self.name(earlier.len()));
        let (attributes, generics, parameters) = (
            self.attributes(earlier.len()),
            self.generics(),
            self.parameters(),
        );
        items.extend(earlier.is_empty().then(|| self.names.clone()));
        let dimensions = &self.signature.dimensions;
        let message = format!("`{name}` takes arrays whose length is one of {dimensions:?}");
        let check = (!dimensions.is_empty())
            .then(|| quote!(const { ::core::assert!(#(N == #dimensions)||*, #message) };));
        let (output, bound) = match &self.signature.fold {
            None => (quote!(()), quote!()),
            Some((fold, format)) => match (
                fold,
                self.signature.path(format),
                quote!(::ecs_kernels::reduce::Reducible),
            ) {
                (Fold::Sum, format, bound) => (
                    quote!(<#format as #bound>::Sum),
                    quote!(where #format: #bound),
                ),
                (_, format, _) => (quote!(::core::option::Option<#format>), quote!()),
            },
        };
        quote! {
            #attributes
            #[inline]
            #[allow(unused, clippy::too_many_arguments, clippy::multiple_bound_locations)]
            #visibility fn #name<#generics>(#(#parameters),*) -> ::core::result::Result<#output, ::ecs_kernels::Error> #bound {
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
                let in_arrays = |item: TokenStream| {
                    parameter
                        .lengths
                        .iter()
                        .rfold(item, |item, length| match length {
                            Some(length) => quote!([#item; #length]),
                            None => quote!([#item; N]),
                        })
                };
                let slice = |item: TokenStream| match parameter.role {
                    Role::Written => quote!(&mut [#item]),
                    _ => quote!(&[#item]),
                };
                let ty = match parameter.role {
                    Role::Uniform => in_arrays(format),
                    Role::Table => slice(in_arrays(format)),
                    _ if parameter.is_interleaved => slice(in_arrays(element)),
                    _ => in_arrays(slice(element)),
                };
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

    fn call(
        &self,
        name: &Ident,
        instance: &Instance,
        variant: &Variant,
        [constants, tables]: &[Vec<External>; 2],
    ) -> TokenStream {
        let place = |leaf: &Leaf<'_>| {
            let indices = leaf
                .indices
                .iter()
                .filter(|_| !leaf.parameter.is_interleaved);
            let name = &leaf.parameter.name;
            quote!(#name #([#indices])*)
        };
        let [columns, uniforms] =
            [true, false].map(|columns| self.signature.leaves(instance, columns));
        let (first, others) = (place(&columns[0]), columns[1..].iter().map(place));
        let [mask, out, shape, kernel, table, total, value] =
            ["mask", "out", "shape", "kernel", "table", "total", "value"].map(hygienic);

        let firsts = columns
            .iter()
            .zip(&variant.strides)
            .filter(|(_, stride)| stride.1 == 0);
        let pointers = firsts.map(|(leaf, _)| match (leaf.parameter.role, place(leaf)) {
            (Role::Written, place) => quote!(<[_]>::as_mut_ptr(#place).cast()),
            (_, place) => quote!(<[_]>::as_ptr(#place).cast_mut().cast()),
        });
        let constants = constants.iter().map(
            |External {
                 expression, format, ..
             }| {
                let ty = format.path();
                // What would panic then fails the build. Only the length of a table is no constant.
                let is_length = matches!(**expression, syn::Expr::Call(ref call) if text(&call.func).ends_with("len"));
                let constant = (!is_length).then(|| quote!(const));
                (quote!({ let #value: #ty = #constant { #expression }; #value }), *format)
            },
        );
        let uniforms = uniforms
            .iter()
            .map(|leaf| (place(leaf), leaf.format))
            .chain(constants);
        let uniforms = uniforms.map(|(uniform, format)| match format {
            BOOL => quote!(#uniform as u8),
            USIZE => quote!(<u32 as ::core::convert::TryFrom<usize>>::try_from(#uniform).unwrap_or(u32::MAX)),
            _ => quote!(__lanes::bits_of(#uniform)),
        });
        let names: Vec<Ident> = (0..tables.len())
            .map(|nth| hygienic(&format!("items{nth}")))
            .collect();
        let tables = tables.iter().map(
            |External {
                 expression,
                 format,
                 fields,
             }| {
                let (is_parameter, ty) = (
                    self.signature
                        .parameters
                        .iter()
                        .any(|p| p.name == text(expression)),
                    format.path(),
                );
                let ty = fields.map_or(ty.clone(), |fields| quote!([#ty; #fields]));
                match is_parameter {
                    true => quote!(__lanes::table_of(#expression)),
                    false => {
                        quote!(__lanes::table_of::<#ty, _>(const { #expression.split_at(0).1 }))
                    }
                }
            },
        );
        let start = variant
            .total()
            .map(|ty| quote!(let mut #total: #ty = ::core::default::Default::default();));
        let folded = start.as_ref().map(|_| quote!(&raw mut #total));
        let point =
            (self.target == Target::Helium && variant.lowered.vector.is_some()).then(|| {
                quote! {
                    let #table = #kernel.table();
                    let #kernel = #name { table: <[u32]>::as_ptr(&#table), ..#kernel };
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
        let result = variant.fold.map(|(fold, _)| match fold {
            Fold::Sum => quote!(.map(|()| __lanes::bits_of(#total))),
            _ => quote!(.map(|()| #total.map(__lanes::bits_of))),
        });
        quote! {
            let #shape = __lanes::#shape_of::of(#first);
            #(#shape.check(#others)?;)*
            #(let #names = #tables;)*
            #start
            let #kernel = #name::new(#(#pointers,)* #(#uniforms,)* #(#names,)* #folded);
            #point
            // SAFETY: each column has the shape and the format that the variant is for, and is
            // borrowed as the kernel uses it, as are the tables and the total.
            let #value = unsafe { #shape.#run };
            #value #result
        }
    }
}
