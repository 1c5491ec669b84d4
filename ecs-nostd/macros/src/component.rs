//! `#[derive(Component)]`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Fields, Generics, Result, Type, parse_quote};

#[derive(Default)]
struct Options {
    by_field: bool,
    enableable: bool,
    group: Option<Type>,
}

impl Options {
    fn parse(input: &DeriveInput) -> Result<Self> {
        let mut options = Self::default();
        let attributes = input.attrs.iter();
        for attribute in attributes.filter(|attribute| attribute.path().is_ident("component")) {
            attribute.parse_nested_meta(|option| {
                let repeated = if option.path.is_ident("by_field") {
                    std::mem::replace(&mut options.by_field, true)
                } else if option.path.is_ident("enableable") {
                    std::mem::replace(&mut options.enableable, true)
                } else if option.path.is_ident("group") {
                    options.group.replace(option.value()?.parse()?).is_some()
                } else {
                    return Err(option.error("expected `by_field`, `enableable` or `group = ..`"));
                };
                if repeated {
                    return Err(option.error("this option is given twice"));
                }
                Ok(())
            })?;
        }
        Ok(options)
    }
}

pub fn derive(input: DeriveInput) -> Result<TokenStream> {
    let options = Options::parse(&input)?;
    let ident = &input.ident;
    let name = ident.unraw().to_string();
    let mut generics = crate::all_static(&input.generics);
    let mut output = TokenStream::new();

    let layout = if options.by_field {
        if !generics.params.is_empty() {
            let (_, arguments, _) = input.generics.split_for_impl();
            let copy = parse_quote!(#ident #arguments: ::core::marker::Copy);
            generics.make_where_clause().predicates.push(copy);
        }
        output.extend(by_field(&input, &generics)?);
        quote!(::ecs_nostd::Split)
    } else {
        quote!(::ecs_nostd::Whole)
    };

    if let Some(group) = &options.group {
        // A group may list only some instances of a generic type. Just those are components.
        let listed = parse_quote!(#group: ::ecs_nostd::Includes<Self>);
        generics.make_where_clause().predicates.push(listed);
    }

    let (parameters, arguments, bounds) = generics.split_for_impl();
    let this = quote!(#ident #arguments #bounds);
    let enableable = options.enableable;
    if enableable {
        output.extend(quote!(unsafe impl #parameters ::ecs_nostd::Enableable for #this {}));
    }

    let (group, index) = match &options.group {
        Some(group) => (
            quote!(#group),
            quote!(<<Self as ::ecs_nostd::Component>::Group as ::ecs_nostd::Includes<Self>>::BASE),
        ),
        None => {
            output.extend(quote! {
                unsafe impl #parameters ::ecs_nostd::Group for #this {
                    const COMPONENTS: &'static [::ecs_nostd::__private::ComponentInfo] =
                        &[::ecs_nostd::__private::ComponentInfo::of::<Self>()];
                }
            });
            (quote!(Self), quote!(0))
        }
    };
    output.extend(quote! {
        unsafe impl #parameters ::ecs_nostd::Component for #this {
            type Layout = #layout;
            type Group = #group;
            const NAME: &'static ::core::primitive::str = #name;
            const ENABLEABLE: ::core::primitive::bool = #enableable;
            const INDEX: ::core::primitive::usize = #index;
        }
    });
    Ok(output)
}

/// Declares the struct of field views, and implements `ByField`.
fn by_field(input: &DeriveInput, generics: &Generics) -> Result<TokenStream> {
    let DeriveInput { ident, vis, .. } = input;
    let fields = match &input.data {
        Data::Struct(data) if !data.fields.is_empty() => &data.fields,
        _ => {
            return Err(Error::new(
                ident.span(),
                "`by_field` needs a struct with fields",
            ));
        }
    };
    if let Some(lifetime) = generics.lifetimes().next() {
        let message = "`by_field` takes no lifetime parameter: write `'static` in the field";
        return Err(Error::new(lifetime.span(), message));
    }

    let views = format_ident!("{}Fields", ident);
    let doc = format!(
        "The fields of [`{}`], each as a reference or a slice.",
        ident.unraw()
    );
    let mut view_generics = generics.clone();
    view_generics
        .params
        .insert(0, parse_quote!(__View: ::ecs_nostd::View));
    let (_, view_arguments, _) = view_generics.split_for_impl();
    let (parameters, arguments, bounds) = generics.split_for_impl();

    let declarations = fields.iter().map(|field| {
        let syn::Field {
            vis,
            ident,
            colon_token,
            ty,
            ..
        } = field;
        let docs = field
            .attrs
            .iter()
            .filter(|attribute| attribute.path().is_ident("doc"));
        quote!(#(#docs)* #vis #ident #colon_token <__View as ::ecs_nostd::View>::Of<#ty>)
    });
    let body = match fields {
        Fields::Named(_) => quote!(#bounds { #(#declarations,)* }),
        _ => quote!((#(#declarations,)*) #bounds;),
    };
    let members: Vec<_> = fields.members().collect();
    // The unsafe code takes each field's type from the struct itself. The tokens of that type could
    // mean another here, where `__View` and `Self` have other meanings.
    let fields = members
        .iter()
        .map(|member| quote!(|__this: &Self| &raw const __this.#member));
    let fields: Vec<_> = fields.collect();
    let private = quote!(::ecs_nostd::__private);

    Ok(quote! {
        #[doc = #doc]
        #[allow(dead_code)]
        #vis struct #views #view_generics #body

        unsafe impl #parameters ::ecs_nostd::ByField for #ident #arguments #bounds {
            type Fields<__View: ::ecs_nostd::View> = #views #view_arguments;

            const COLUMNS: &'static [::core::alloc::Layout] =
                &[#(#private::field_layout(#fields)),*];

            #[inline(always)]
            unsafe fn fields<__View: ::ecs_nostd::View>(
                mut __columns: #private::Column,
                __at: ::core::primitive::usize,
            ) -> Self::Fields<__View> {
                unsafe {
                    #views {
                        #(#members: #private::view_field::<__View, Self, _>(#fields, &mut __columns, __at),)*
                    }
                }
            }

            #[inline(always)]
            unsafe fn gather(
                mut __columns: #private::Column,
                __row: ::core::primitive::usize,
            ) -> Self {
                unsafe {
                    Self {
                        #(#members: #private::read_field(&mut __columns, __row),)*
                    }
                }
            }

            #[inline(always)]
            unsafe fn scatter(
                mut __columns: #private::Column,
                __row: ::core::primitive::usize,
                __value: Self,
            ) {
                unsafe {
                    #(#private::write_field(&mut __columns, __row, __value.#members);)*
                }
            }
        }
    })
}
