//! `#[entities]` on the fields of a component.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Attribute, Data, DeriveInput, Error, Fields, Generics, Result};

fn mark(attributes: &[Attribute]) -> Option<&Attribute> {
    attributes
        .iter()
        .find(|attribute| attribute.path().is_ident("entities"))
}

fn refuse_mark(attributes: &[Attribute]) -> Result<()> {
    let message = "`#[entities]` goes on a field of a struct or of a variant";
    mark(attributes).map_or(Ok(()), |mark| Err(Error::new(mark.path().span(), message)))
}

/// The arm of a `match` that maps the marked fields of a struct or a variant, if it has any.
fn arm(path: TokenStream, fields: &Fields) -> Result<Option<TokenStream>> {
    let (mut bindings, mut calls) = (Vec::new(), Vec::new());
    for (field, member) in fields.iter().zip(fields.members()) {
        if let Some(mark) = mark(&field.attrs) {
            mark.meta.require_path_only()?;
            let name = format_ident!("__field{}", bindings.len());
            bindings.push(quote!(#member: #name));
            // A method call, so that it reaches through `Deref` to a slice.
            calls.push(quote_spanned!(field.ty.span()=> #name.map_entities));
        }
    }
    Ok((!calls.is_empty()).then(|| quote!(#path { #(#bindings,)* .. } => { #(#calls(__map);)* })))
}

/// The impl of `MapEntities`, if any field is marked.
pub fn map_entities(input: &DeriveInput, generics: &Generics) -> Result<Option<TokenStream>> {
    refuse_mark(&input.attrs)?;
    let mut arms = Vec::new();
    match &input.data {
        Data::Struct(data) => arms.extend(arm(quote!(Self), &data.fields)?),
        Data::Enum(data) => {
            for syn::Variant {
                attrs,
                ident,
                fields,
                ..
            } in &data.variants
            {
                refuse_mark(attrs)?;
                arms.extend(arm(quote!(Self::#ident), fields)?);
            }
        }
        Data::Union(data) => data
            .fields
            .named
            .iter()
            .try_for_each(|field| refuse_mark(&field.attrs))?,
    }
    let (ident, (parameters, arguments, bounds)) = (&input.ident, generics.split_for_impl());
    Ok((!arms.is_empty()).then(|| {
        quote! {
            impl #parameters ::ecs_nostd::MapEntities for #ident #arguments #bounds {
                fn map_entities(
                    &mut self,
                    __map: &mut dyn ::core::ops::FnMut(::ecs_nostd::Entity) -> ::ecs_nostd::Entity,
                ) {
                    use ::ecs_nostd::MapEntities as _;
                    match self {
                        #(#arms)*
                        _ => {}
                    }
                }
            }
        }
    }))
}
