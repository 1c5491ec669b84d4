//! `schema!` and `group!`: a name for a list of components.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Attribute, Error, Generics, Ident, Result, Token, Type, Visibility};

/// `#[attributes] pub Name<Generics>: Entry, Entry`
pub struct List {
    attributes: Vec<Attribute>,
    visibility: Visibility,
    name: Ident,
    generics: Generics,
    entries: Vec<Type>,
}

impl Parse for List {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let attributes = input.call(Attribute::parse_outer)?;
        let (visibility, name, generics) = (input.parse()?, input.parse()?, input.parse()?);
        input.parse::<Token![:]>()?;
        let entries = Punctuated::<Type, Token![,]>::parse_terminated(input)?;
        Ok(Self {
            attributes,
            visibility,
            name,
            generics: crate::all_static(&generics),
            entries: entries.into_iter().collect(),
        })
    }
}

impl List {
    /// The type itself. Its field makes it `Send` and `Sync` just if its entries are.
    fn declaration(&self) -> TokenStream {
        let Self {
            attributes,
            visibility,
            name,
            generics,
            entries,
        } = self;
        quote! {
            #(#attributes)*
            #visibility struct #name #generics(::core::marker::PhantomData<(#(#entries,)*)>);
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
    let groups = list.entries.iter();
    let groups = groups
        .map(|entry| quote_spanned!(entry.span()=> <#entry as ::ecs_nostd::Group>::COMPONENTS));
    let declaration = list.declaration();
    let positions = list.positions(|index| quote!(::ecs_nostd::__private::base(__GROUPS, #index)));
    Ok(quote! {
        #declaration

        const _: () = {
            const __GROUPS: &[&[::ecs_nostd::__private::ComponentInfo]] = &[#(#groups),*];
            const __COUNT: ::core::primitive::usize =
                ::ecs_nostd::__private::base(__GROUPS, __GROUPS.len());
            const __COMPONENTS: [::ecs_nostd::__private::ComponentInfo; __COUNT] =
                ::ecs_nostd::__private::concat(__GROUPS);

            unsafe impl ::ecs_nostd::Schema for #name {
                type Signature = [::core::primitive::u32; __COUNT.div_ceil(32)];
                const COMPONENTS: &'static [::ecs_nostd::__private::ComponentInfo] = &__COMPONENTS;
                const SHAPES: &'static [::ecs_nostd::__private::Shape] =
                    &::ecs_nostd::__private::shapes::<__COUNT>(&__COMPONENTS);
            }

            #positions
        };
    })
}

pub fn group(list: List) -> Result<TokenStream> {
    let name = &list.name;
    let (parameters, arguments, _) = list.generics.split_for_impl();
    let members = list.entries.iter();
    let members = members.map(
        |entry| quote_spanned!(entry.span()=> ::ecs_nostd::__private::member::<Self, #entry>()),
    );
    let declaration = list.declaration();
    let positions = list.positions(|index| quote!(#index));
    Ok(quote! {
        #declaration

        unsafe impl #parameters ::ecs_nostd::Group for #name #arguments {
            const COMPONENTS: &'static [::ecs_nostd::__private::ComponentInfo] = &[#(#members),*];
        }

        #positions
    })
}
