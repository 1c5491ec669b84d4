//! `#[derive(Signal)]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, Error, Result};

pub fn derive(input: DeriveInput) -> Result<TokenStream> {
    let names = match &input.data {
        Data::Enum(data)
            if data.variants.len() <= 32
                && data.variants.iter().all(|name| name.fields.is_empty()) =>
        {
            data.variants
                .iter()
                .map(|syn::Variant { ident, .. }| quote!(Self::#ident))
                .collect()
        }
        Data::Struct(data) if data.fields.is_empty() => vec![quote!(Self)],
        _ => {
            let message =
                "a signal is an enum of up to 32 variants without fields, or a unit struct";
            return Err(Error::new(input.ident.span(), message));
        }
    };
    let masks = (0..names.len()).map(|index| 1_u32 << index);
    let (ident, (parameters, arguments, bounds)) = (&input.ident, input.generics.split_for_impl());
    Ok(quote! {
        impl #parameters ::ecs_nostd::Signal for #ident #arguments #bounds {
            #[inline]
            fn mask(self) -> ::core::primitive::u32 {
                match self { #(#names {} => #masks,)* }
            }
        }
    })
}
