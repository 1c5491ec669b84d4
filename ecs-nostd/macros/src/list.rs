//! `schema!` and `group!`: a name for a list of components.
//!
//! The `unsafe` impls are sound only if they are for the struct declared beside them, and if each
//! entry means the same type wherever it is pasted. So no attribute may remove the struct alone,
//! and the expansion declares no name that an entry could refer to.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::parse::{Parse, ParseStream};
use syn::spanned::Spanned;
use syn::token::Bracket;
use syn::{
    Attribute, Error, ExprArray, Generics, Ident, Result, Token, Type, Visibility, parse_quote,
};

use crate::entities::{listed, plain_arguments};

/// Attributes that cannot replace the struct. `cfg` goes on the impls too.
const ATTRIBUTES: [&str; 8] = [
    "doc",
    "cfg",
    "deprecated",
    "allow",
    "expect",
    "warn",
    "deny",
    "forbid",
];

/// `#[attributes] pub Name<Generics>: Entry, Entry[capacity]`
pub struct List {
    attributes: Vec<Attribute>,
    visibility: Visibility,
    name: Ident,
    generics: Generics,
    entries: Vec<Type>,
    /// For each entry, the numbers in brackets after it.
    capacities: Vec<Option<ExprArray>>,
}

impl Parse for List {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let attributes = input.call(Attribute::parse_outer)?;
        let is_known = |attribute: &&Attribute| {
            ATTRIBUTES
                .iter()
                .any(|name| attribute.path().is_ident(name))
        };
        if let Some(other) = attributes.iter().find(|attribute| !is_known(attribute)) {
            let message = "expected docs, `cfg`, `deprecated` or a lint level";
            return Err(Error::new(other.path().span(), message));
        }
        let (visibility, name, generics) = (input.parse()?, input.parse()?, input.parse()?);
        input.parse::<Token![:]>()?;
        let entry = |input: ParseStream<'_>| {
            Ok((
                input.parse()?,
                input.peek(Bracket).then(|| input.parse()).transpose()?,
            ))
        };
        let (entries, capacities) = input
            .parse_terminated(entry, Token![,])?
            .into_iter()
            .unzip();
        Ok(Self {
            attributes,
            visibility,
            name,
            generics: crate::all_static(&generics),
            entries,
            capacities,
        })
    }
}

impl List {
    /// The type and its `impls`. Its field makes it `Send` and `Sync` just if its entries are.
    fn declare(&self, impls: TokenStream) -> TokenStream {
        let Self {
            attributes,
            visibility,
            name,
            generics,
            entries,
            ..
        } = self;
        let conditions = attributes
            .iter()
            .filter(|attribute| attribute.path().is_ident("cfg"));
        quote! {
            #(#attributes)*
            #visibility struct #name #generics(::core::marker::PhantomData<(#(#entries,)*)>);

            #(#conditions)*
            const _: () = { #impls };
        }
    }

    /// Says where each entry stands in the list.
    fn positions(&self, position: impl Fn(usize) -> TokenStream) -> TokenStream {
        let name = &self.name;
        let (parameters, arguments, _) = self.generics.split_for_impl();
        let each = self.entries.iter().enumerate().map(|(index, entry)| {
            let base = position(index);
            quote! {
                unsafe impl #parameters ::ecs_nostd::Includes<#entry> for #name #arguments {
                    const BASE: ::core::primitive::usize = #base;
                }
            }
        });
        each.collect()
    }
}

pub fn schema(list: List) -> Result<TokenStream> {
    if !list.generics.params.is_empty() {
        let message = "a schema has no parameters: make a generic `group!`, and list that";
        return Err(Error::new(list.generics.span(), message));
    }
    let name = &list.name;
    let groups = list.entries.iter().zip(&list.capacities).map(|(entry, capacity)| {
        let members = quote_spanned!(entry.span()=> <#entry as ::ecs_nostd::Group>::COMPONENTS);
        let members = listed(entry, members);
        match capacity {
            Some(capacity) => quote_spanned!(entry.span()=> &::ecs_nostd::__private::with_capacity(#members, &#capacity)),
            None => members,
        }
    });
    let private = quote!(::ecs_nostd::__private);
    let this = quote!(<#name as ::ecs_nostd::Schema>);
    let count = quote!({ #private::count(#this::GROUPS) });
    let positions = list.positions(|index| quote!(#private::base(#this::GROUPS, #index)));
    let entries = list
        .entries
        .iter()
        .map(|entry| quote!(#entry).to_string().replace(' ', ""));
    let write_groups = list.entries.iter();
    let write_groups = write_groups.map(|entry| quote_spanned!(entry.span()=> <#entry as ::ecs_nostd::__private::WriteGroups<#name>>::SETS));
    Ok(list.declare(quote! {
        unsafe impl ::ecs_nostd::Schema for #name {
            type Signature = [::core::primitive::u32; #private::signature_words(#this::GROUPS)];
            const GROUPS: &'static [&'static [#private::ComponentInfo]] = &[#(#groups),*];
            const ENTRIES: &'static [&'static ::core::primitive::str] = &[#(#entries),*];
            const COMPONENTS: &'static [#private::ComponentInfo] = &#private::concat::<#count>(#this::GROUPS);
            const SHAPES: &'static [#private::Shape] = &#private::shapes::<#count>(#this::COMPONENTS);
            const NAMES: &'static [&'static ::core::primitive::str] = &#private::names::<#count>(#this::COMPONENTS);
            const COPIERS: &'static [#private::Copier] = &#private::copiers::<#count>(#this::COMPONENTS);
            const PLACEMENTS: &'static [#private::Placement] =
                &#private::placements::<{ #private::placement_count(#this::COMPONENTS) }>(#this::COMPONENTS);
            const WRITE_GROUPS: &'static [&'static [#private::ComponentSet]] = &[#(#write_groups),*];
        }

        #positions
    }))
}

pub fn group(list: List) -> Result<TokenStream> {
    if let Some(capacity) = list.capacities.iter().flatten().next() {
        return Err(Error::new(
            capacity.span(),
            "what takes a capacity goes in the schema, not in a group",
        ));
    }
    let name = &list.name;
    let (parameters, arguments, _) = list.generics.split_for_impl();
    let members = list.entries.iter();
    let members = members.map(|entry| {
        let own = quote_spanned!(entry.span()=> &const { [::ecs_nostd::__private::member::<Self, #entry>()] });
        let listed = listed(entry, own);
        quote!((#listed)[0])
    });
    let members = quote!(&[#(#members),*]);
    let all = list.generics.type_params().map(|it| &it.ident).collect();
    let plain = plain_arguments(name, &list.generics, all, members.clone());

    // This impl is safe, so it does no harm that an entry could name its parameter.
    let mut placed = list.generics.clone();
    placed.params.push(parse_quote!(__Schema));
    let (placed_parameters, _, _) = placed.split_for_impl();
    let write_groups = quote!(::ecs_nostd::__private::WriteGroups<__Schema>);
    let entries = &list.entries;

    let positions = list.positions(|index| quote!(#index));
    Ok(list.declare(quote! {
        unsafe impl #parameters ::ecs_nostd::Group for #name #arguments {
            const COMPONENTS: &'static [::ecs_nostd::__private::ComponentInfo] = #members;
        }

        #plain

        #[allow(private_bounds)]
        impl #placed_parameters #write_groups for #name #arguments where #(#entries: #write_groups),* {
            const SETS: &'static [::ecs_nostd::__private::ComponentSet] =
                &[#(<#entries as #write_groups>::SETS[0]),*];
        }

        #positions
    }))
}
