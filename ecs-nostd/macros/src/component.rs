//! `#[derive(Component)]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{DeriveInput, Error, Result, Token, Type};

use crate::entities::Entities;
use crate::member::{Member, parse_options};

#[derive(Clone, Copy, Default, PartialEq)]
enum Layout {
    #[default]
    Whole,
    ByField,
    Shared,
    PerChunk,
}

#[derive(Default)]
struct Options {
    layout: Layout,
    enableable: bool,
    clone: bool,
    /// For a key, whether it is unique.
    key: Option<bool>,
    write_groups: Vec<Type>,
    group: Option<Type>,
}

impl Options {
    fn parse(input: &DeriveInput) -> Result<Self> {
        let mut options = Self::default();
        parse_options(input, "component", |key, option| {
            match key {
                "by_field" | "shared" | "per_chunk" if options.layout != Layout::Whole => {
                    return Err(
                        option.error("give only one of `by_field`, `shared` and `per_chunk`")
                    );
                }
                "by_field" => options.layout = Layout::ByField,
                "shared" => options.layout = Layout::Shared,
                "per_chunk" => options.layout = Layout::PerChunk,
                "enableable" => options.enableable = true,
                "key" | "multi_key" if options.key.is_some() => {
                    return Err(option.error("give only one of `key` and `multi_key`"));
                }
                "key" | "multi_key" => options.key = Some(key == "key"),
                "clone" => options.clone = true,
                "group" => options.group = Some(option.value()?.parse()?),
                "write_group" => {
                    let targets;
                    syn::parenthesized!(targets in option.input);
                    let targets = targets.parse_terminated(syn::parse::Parse::parse, Token![,])?;
                    options.write_groups = targets.into_iter().collect();
                }
                _ => {
                    return Err(option.error(
                        "expected `by_field`, `shared`, `per_chunk`, `enableable`, `key`, `multi_key`, `clone`, \
                         `write_group(..)` or `group = ..`",
                    ));
                }
            }
            Ok(())
        })?;
        Ok(options)
    }
}

pub fn derive(input: DeriveInput) -> Result<TokenStream> {
    let Options {
        layout,
        enableable,
        clone,
        key,
        write_groups,
        group,
    } = Options::parse(&input)?;
    if key.is_some()
        && (enableable || group.is_some() || matches!(layout, Layout::Shared | Layout::PerChunk))
    {
        let message = "a key cannot be `enableable`, `shared` or `per_chunk`, or be in a group";
        return Err(Error::new(input.ident.span(), message));
    }
    let mut member = Member::new(&input, group);
    if key.is_some() {
        member.require(quote!(::core::cmp::Eq + ::core::hash::Hash));
    }
    let mut output = TokenStream::new();
    let copy = quote!(::core::marker::Copy);
    let layout_type = match layout {
        Layout::Whole => quote!(Whole),
        Layout::ByField => {
            member.require(copy);
            output.extend(crate::fields::by_field(&input, &member.generics)?);
            quote!(Split)
        }
        Layout::Shared => {
            member.require(quote!(#copy + ::core::cmp::PartialEq));
            quote!(Shared)
        }
        Layout::PerChunk => {
            member.require(quote!(#copy + ::core::default::Default));
            quote!(OncePerChunk)
        }
    };
    let entities = Entities::find(&input)?;
    if layout == Layout::PerChunk && entities.is_marked {
        let message = "a copy gets no `per_chunk` value of its own, so `#[entities]` has no effect";
        return Err(Error::new(input.ident.span(), message));
    }
    if matches!(layout, Layout::Shared | Layout::PerChunk) && enableable {
        let message = "`enableable` needs a value for each entity, which `shared` and `per_chunk` do not keep";
        return Err(Error::new(input.ident.span(), message));
    }

    let private = quote!(::ecs_nostd::__private);
    let cloner = if clone {
        member.require(quote!(::core::clone::Clone));
        quote!(#private::Cloner::<Self>::FOUND)
    } else {
        quote!({
            use #private::NoClone as _;
            #private::Cloner::<Self>::FOUND
        })
    };
    let key_calls = key.map(|is_unique| {
        output.extend(member.implement(quote!(Key), quote!()));
        quote! {
            const KEY: ::core::option::Option<#private::KeyCalls<Self>> =
                ::core::option::Option::Some(#private::KeyCalls::new(#is_unique));
        }
    });
    output.extend(member.finish(
        |handles| quote!(#private::ComponentInfo::of::<Self>(#cloner, #handles)),
        &entities,
        &write_groups,
    ));
    output.extend(member.implement(
        quote!(Component),
        quote! {
            type Layout = ::ecs_nostd::component::#layout_type;
            const ENABLEABLE: ::core::primitive::bool = #enableable;
            #key_calls
        },
    ));
    if enableable {
        output.extend(member.implement(quote!(Enableable), quote!()));
    }
    Ok(output)
}
