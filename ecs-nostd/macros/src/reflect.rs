//! `#[derive(Reflect)]`. It follows what serde's derives make of the same attributes.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{
    Attribute, Data, DeriveInput, Error, Expr, Fields, LitStr, Meta, Result, Token, Type,
    parse_quote,
};

/// Options of serde that change no byte of postcard.
const HARMLESS: [&str; 10] = [
    "bound",
    "crate",
    "default",
    "deny_unknown_fields",
    "expecting",
    "other",
    "rename",
    "rename_all",
    "rename_all_fields",
    "transparent",
];
/// Those that write another type in a value's place.
const CONVERSIONS: [&str; 6] = [
    "deserialize_with",
    "from",
    "into",
    "serialize_with",
    "try_from",
    "with",
];

/// What the attributes of a type, a variant or a field say.
#[derive(Default)]
struct Options {
    is_skipped: bool,
    stored_as: Option<Type>,
    /// The name that a type keeps in snapshots.
    name: Option<LitStr>,
    aliases: Vec<Expr>,
    has_default: bool,
    is_transparent: bool,
}

fn options_of(attributes: &[Attribute], name: &str) -> Result<Vec<Meta>> {
    let mut all = Vec::new();
    for attribute in attributes.iter().filter(|each| each.path().is_ident(name)) {
        all.extend(attribute.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated)?);
    }
    Ok(all)
}

pub fn is_packed(input: &DeriveInput) -> Result<bool> {
    Ok(options_of(&input.attrs, "repr")?
        .iter()
        .any(|it| it.path().is_ident("packed")))
}

impl Options {
    fn parse(attributes: &[Attribute]) -> Result<Self> {
        let mut options = Self::default();
        for attribute in attributes.iter().filter(|it| it.path().is_ident("reflect")) {
            attribute.parse_nested_meta(|option| {
                if option.path.is_ident("as") {
                    options.stored_as = Some(option.value()?.parse()?);
                } else if option.path.is_ident("name") {
                    options.name = Some(option.value()?.parse()?);
                } else {
                    return Err(option.error("expected `as = Type`, or `name = \"Name\"`"));
                }
                Ok(())
            })?;
        }
        for option in options_of(attributes, "serde")? {
            let is_in = |names: &[&str]| names.iter().any(|name| option.path().is_ident(name));
            let refuse = |message| Err(Error::new(option.path().span(), message));
            options.has_default |= is_in(&["default"]);
            options.is_transparent |= is_in(&["transparent"]);
            if is_in(&["alias"]) {
                options
                    .aliases
                    .push(option.require_name_value()?.value.clone());
            } else if is_in(&["skip"]) {
                options.is_skipped = true;
            } else if is_in(&CONVERSIONS) {
                if options.stored_as.is_none() {
                    return refuse("say what this is stored as, with `#[reflect(as = Type)]`");
                }
            } else if !is_in(&HARMLESS) {
                return refuse("a snapshot cannot hold a type with this option of serde");
            }
        }
        Ok(options)
    }

    /// The description of a field or a variant. With a default, it has this `place` in its type.
    fn part(&self, name: &str, ty: TokenStream, place: Option<[u32; 2]>) -> Result<TokenStream> {
        if let Some(name) = &self.name {
            let message = "`name` is for a type: a field or a variant takes `#[serde(alias = ..)]`";
            return Err(Error::new(name.span(), message));
        }
        let (aliases, part) = (
            &self.aliases,
            quote!(::ecs_nostd::snapshot::Part::new(#name, #ty)),
        );
        let default = match place {
            None if aliases.is_empty() => return Ok(part),
            None => quote!(None),
            Some([variant, position]) => {
                quote!(Some((::core::any::type_name::<Self>, [#variant, #position])))
            }
        };
        let leeway = quote!(::ecs_nostd::snapshot::Leeway { aliases: &[#(#aliases),*], default: ::core::option::Option::#default });
        Ok(quote!(#part.with(&#leeway)))
    }
}

/// The type of a struct or a variant, and the arm of a `match` that visits its entities.
fn describe(
    (path, variant): (TokenStream, u32),
    fields: &Fields,
    whole: &Options,
    is_packed: bool,
) -> Result<[TokenStream; 2]> {
    let snapshot = quote!(::ecs_nostd::snapshot);
    let (mut parts, mut bindings, mut visits) = (Vec::new(), Vec::new(), Vec::new());
    let mut skipped = Vec::new();
    for (field, member) in fields.iter().zip(fields.members()) {
        let options = Options::parse(&field.attrs)?;
        if options.is_skipped {
            skipped.push(&field.ty);
            continue;
        }
        let name = field.ident.as_ref().map(|name| name.unraw().to_string());
        let (name, ty) = (name.unwrap_or_default(), &field.ty);
        // Serde reads the field of a newtype without asking whether it is there.
        let is_newtype = whole.is_transparent || field.ident.is_none() && fields.len() == 1;
        let has_default = (options.has_default || whole.has_default) && !is_newtype;
        let place = has_default.then_some([variant, parts.len() as u32]);
        if let Some(other) = &options.stored_as {
            parts.push(options.part(
                &name,
                quote!(#snapshot::Type::stand_in::<#other>()),
                place,
            )?);
            continue;
        }
        let reflect = quote_spanned!(ty.span()=> <#ty as ::ecs_nostd::snapshot::Reflect>);
        parts.push(options.part(&name, quote!(#reflect::TYPE), place)?);
        let binding = format_ident!("__field{}", parts.len());
        if is_packed {
            visits.push(quote! {
                let mut #binding = self.#member;
                #reflect::visit_entities(&mut #binding, __visit);
                self.#member = #binding;
            });
        } else {
            bindings.push(quote!(#member: ref mut #binding));
            visits.push(quote!(#reflect::visit_entities(#binding, __visit);));
        }
    }
    let form = match fields {
        Fields::Named(_) => quote!(structure),
        _ => quote!(tuple),
    };
    Ok([
        quote!(#snapshot::Type::#form(&[#(#parts),*]) #(.skipping::<#skipped>(!#is_packed))*),
        quote!(#path { #(#bindings,)* .. } => { #(#visits)* }),
    ])
}

pub fn derive(input: DeriveInput) -> Result<TokenStream> {
    let snapshot = quote!(::ecs_nostd::snapshot);
    let whole = Options::parse(&input.attrs)?;
    let own_name = input.ident.unraw().to_string();
    let name = whole.name.as_ref().map_or(own_name.clone(), LitStr::value);
    let (ty, arms) = match (&whole.stored_as, &input.data) {
        (Some(other), _) => (
            quote!(#snapshot::Type::stand_in::<#other>()),
            vec![quote!(_ => {})],
        ),
        (None, Data::Struct(data)) => {
            let [ty, arm] = describe((quote!(Self), 0), &data.fields, &whole, is_packed(&input)?)?;
            (quote!(&#ty.named(#name)), vec![arm])
        }
        (None, Data::Enum(data)) => {
            let (mut parts, mut arms) = (Vec::new(), Vec::new());
            for (variant, index) in data.variants.iter().zip(0..) {
                let (options, ident) = (Options::parse(&variant.attrs)?, &variant.ident);
                if options.is_skipped || options.stored_as.is_some() {
                    let message = "a snapshot cannot skip or convert a whole variant";
                    return Err(Error::new(ident.span(), message));
                }
                let [ty, arm] = describe(
                    (quote!(Self::#ident), index),
                    &variant.fields,
                    &whole,
                    false,
                )?;
                parts.push(options.part(&ident.unraw().to_string(), quote!(&#ty), None)?);
                arms.push(arm);
            }
            (
                quote!(&#snapshot::Type::enumeration(&[#(#parts),*]).named(#name)),
                arms,
            )
        }
        (None, Data::Union(_)) => {
            let message = "say what a union is stored as, with `#[reflect(as = Type)]`";
            return Err(Error::new(input.ident.span(), message));
        }
    };

    let mut skipped = Vec::new();
    if let (None, Data::Struct(data), false) = (&whole.stored_as, &input.data, is_packed(&input)?) {
        for (field, member) in data.fields.iter().zip(data.fields.members()) {
            skipped.extend(Options::parse(&field.attrs)?.is_skipped.then_some(member));
        }
    }
    let take_skipped = (!skipped.is_empty()).then(|| {
        quote! {
            fn take_skipped(&mut self, __old: &mut Self) {
                #(::core::mem::swap(&mut self.#skipped, &mut __old.#skipped);)*
            }
        }
    });

    let mut generics = input.generics.clone();
    for parameter in generics.type_params_mut() {
        parameter.bounds.push(parse_quote!(#snapshot::Reflect));
    }
    let (ident, (parameters, arguments, bounds)) = (&input.ident, generics.split_for_impl());
    Ok(quote! {
        impl #parameters #snapshot::Reflect for #ident #arguments #bounds {
            const TYPE: &'static #snapshot::Type = #ty;
            const ORIGIN: &'static ::core::primitive::str = ::core::concat!(::core::module_path!(), "::", #own_name);

            #[inline]
            fn visit_entities(&mut self, __visit: &mut dyn ::core::ops::FnMut(&mut ::ecs_nostd::Entity)) {
                match *self { #(#arms)* }
            }

            #take_skipped
        }
    })
}
