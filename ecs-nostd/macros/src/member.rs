//! What the derives of components and relations have in common.

use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::meta::ParseNestedMeta;
use syn::{DeriveInput, Generics, Result, Type, parse_quote};

use crate::entities::{Entities, plain_arguments};

/// Calls `parse` with each option in the attributes called `name`, and refuses one that repeats.
pub fn parse_options(
    input: &DeriveInput,
    name: &str,
    mut parse: impl FnMut(&str, &ParseNestedMeta<'_>) -> Result<()>,
) -> Result<()> {
    let mut seen = Vec::new();
    for attribute in input
        .attrs
        .iter()
        .filter(|attribute| attribute.path().is_ident(name))
    {
        attribute.parse_nested_meta(|option| {
            let key = option
                .path
                .get_ident()
                .map(ToString::to_string)
                .unwrap_or_default();
            if seen.contains(&key) {
                return Err(option.error("this option is given twice"));
            }
            parse(&key, &option)?;
            seen.push(key);
            Ok(())
        })?;
    }
    Ok(())
}

/// A type that is to be a member of schemas.
pub struct Member<'a> {
    pub input: &'a DeriveInput,
    pub generics: Generics,
    pub group: Option<Type>,
}

impl<'a> Member<'a> {
    pub fn new(input: &'a DeriveInput, group: Option<Type>) -> Self {
        let generics = crate::all_static(&input.generics);
        Self {
            input,
            generics,
            group,
        }
    }

    /// Makes a generic type a member only where it meets `bounds`.
    pub fn require(&mut self, bounds: TokenStream) {
        if !self.generics.params.is_empty() {
            let (ident, (_, arguments, _)) =
                (&self.input.ident, self.input.generics.split_for_impl());
            self.generics
                .make_where_clause()
                .predicates
                .push(parse_quote!(#ident #arguments: #bounds));
        }
    }

    /// An `unsafe` impl of the trait `name`.
    pub fn implement(&self, name: TokenStream, items: TokenStream) -> TokenStream {
        let generics = self.listed_generics();
        let (ident, (parameters, arguments, bounds)) =
            (&self.input.ident, generics.split_for_impl());
        quote!(unsafe impl #parameters ::ecs_nostd::component::#name for #ident #arguments #bounds { #items })
    }

    fn listed_generics(&self) -> Generics {
        let mut generics = self.generics.clone();
        if let Some(group) = &self.group {
            // A group may list only some instances of a generic type. Just those are members.
            let listed = parse_quote!(#group: ::ecs_nostd::Includes<Self>);
            generics.make_where_clause().predicates.push(listed);
        }
        generics
    }

    /// Implements `Member`, `WriteGroups`, and for one that names no group `Group`.
    pub fn finish(
        &self,
        info: impl FnOnce(TokenStream) -> TokenStream,
        entities: &Entities,
        write_groups: &[Type],
    ) -> TokenStream {
        let private = quote!(::ecs_nostd::__private);
        let this = quote!(<Self as ::ecs_nostd::component::Member>);
        let name = self.input.ident.unraw().to_string();
        let (group, index, mut output) = match &self.group {
            Some(group) => (
                quote!(#group),
                quote!(<#this::Group as ::ecs_nostd::Includes<Self>>::BASE),
                TokenStream::new(),
            ),
            None => (
                quote!(Self),
                quote!(0),
                self.implement(
                    quote!(Group),
                    quote!(const COMPONENTS: &'static [#private::ComponentInfo] = &[#this::INFO];),
                ),
            ),
        };
        let (info, map_handles) = (info(entities.handles()), entities.map_handles());
        output.extend(
            entities
                .is_marked
                .then(|| entities.implement(self.input, &self.generics)),
        );
        let parameters = entities.searched_parameters(&self.generics);
        output.extend(plain_arguments(
            &self.input.ident,
            &self.listed_generics(),
            parameters,
            quote!(&[#info]),
        ));
        output.extend(self.implement(
            quote!(Member),
            quote! {
                type Group = #group;
                const NAME: &'static ::core::primitive::str = #name;
                const INDEX: ::core::primitive::usize = #index;
                #[allow(deprecated)]
                const INFO: #private::ComponentInfo = #info;
                #map_handles
            },
        ));

        let mut placed = self.generics.clone();
        placed.params.push(parse_quote!(__Schema));
        for target in write_groups {
            let predicates = &mut placed.make_where_clause().predicates;
            predicates.push(parse_quote!(#target: ::ecs_nostd::Component));
            predicates.push(parse_quote!(__Schema: ::ecs_nostd::Has<#target>));
        }
        let (parameters, _, bounds) = placed.split_for_impl();
        let (ident, (_, arguments, _)) = (&self.input.ident, self.generics.split_for_impl());
        let quiet = write_groups
            .iter()
            .take(1)
            .map(|_| quote!(#[allow(private_bounds)]));
        output.extend(quote! {
            #(#quiet)*
            impl #parameters #private::WriteGroups<__Schema> for #ident #arguments #bounds {
                const SETS: &'static [#private::ComponentSet] = &[#private::ComponentSet::of_all(
                    &[#(<__Schema as ::ecs_nostd::Has<#write_groups>>::ID),*],
                )];
            }
        });
        output
    }
}
