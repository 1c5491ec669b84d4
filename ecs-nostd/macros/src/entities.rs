//! Finding the handles in a type's fields, for `#[derive(MapEntities)]` and the derives of members.

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{
    Attribute, Data, DeriveInput, Error, Fields, GenericArgument, Generics, Meta, PathArguments,
    Result, Type, parse_quote,
};

/// Types that need no look. To skip them only saves time.
const PLAIN: [&str; 17] = [
    "bool",
    "char",
    "str",
    "f32",
    "f64",
    "u8",
    "u16",
    "u32",
    "u64",
    "usize",
    "i8",
    "i16",
    "i32",
    "i64",
    "isize",
    "Duration",
    "PhantomData",
];

/// Pointers to a value that a copy shares with its original.
const SHARED: [&str; 4] = ["Rc", "Arc", "Weak", "NonNull"];

/// Types that hold nothing but values of their first argument.
const WRAPPERS: [&str; 5] = ["Option", "Vec", "Box", "Cell", "RefCell"];

fn mark(attributes: &[Attribute]) -> Option<&Attribute> {
    attributes
        .iter()
        .find(|attribute| attribute.path().is_ident("entities"))
}

fn refuse_mark(attributes: &[Attribute]) -> Result<()> {
    let message = "`#[entities]` goes on a field of a struct or of a variant";
    mark(attributes).map_or(Ok(()), |mark| Err(Error::new(mark.path().span(), message)))
}

/// What is known of the handles in a type.
struct Search {
    /// A constant of the type `Handles`.
    handles: TokenStream,
    /// Statements that map those behind `__value`.
    map: TokenStream,
    /// Whether the type is written with an `Entity` in it.
    names_entity: bool,
}

/// `None` if the type plainly has none.
fn search(ty: &Type) -> Option<Search> {
    let (mut names_entity, mut has_more_than_items, mut inner) = (false, false, None);
    match ty {
        Type::Group(group) => return search(&group.elem),
        Type::Paren(paren) => return search(&paren.elem),
        Type::Tuple(tuple) => return search_tuple(tuple.elems.iter()),
        Type::Array(array) => inner = Some((&*array.elem, search(&array.elem)?)),
        Type::Path(path) => {
            let last = path.path.segments.last()?;
            let is_among = |names: &[&str]| names.iter().any(|name| last.ident == name);
            if is_among(&PLAIN) {
                return None;
            }
            names_entity = last.ident == "Entity";
            if let PathArguments::AngleBracketed(list) = &last.arguments {
                let arguments = list.args.iter().filter_map(|argument| match argument {
                    GenericArgument::Type(ty) => Some((ty, search(ty))),
                    _ => None,
                });
                for (index, (part, found)) in arguments.enumerate() {
                    if index == 0 && found.is_none() && is_among(&WRAPPERS) {
                        return None;
                    }
                    let Some(found) = found else { continue };
                    names_entity |= found.names_entity;
                    has_more_than_items |= index != 0 && found.names_entity;
                    if index == 0 && is_composite(part) {
                        inner = Some((part, found));
                    }
                }
                if is_among(&SHARED) && !names_entity {
                    return None;
                }
            }
        }
        Type::Slice(slice) => names_entity = search(&slice.elem)?.names_entity,
        Type::Macro(_) | Type::TraitObject(_) => {}
        _ => return None,
    }
    let mut whole =
        quote!(__probe::either(__probe::ByTrait::<#ty>::FOUND, __probe::ByReflect::<#ty>::FOUND));
    if !has_more_than_items {
        whole = quote!(__probe::either(#whole, __probe::ByItems::<#ty>::FOUND));
    }
    let (mut parts, mut map_parts) = (quote!(::core::option::Option::None), quote!());
    if let Some((part, found)) = inner.filter(|_| !has_more_than_items) {
        let (handles, map) = (found.handles, found.map);
        let each = quote!(__probe::Each::<#ty, #part>::FOUND);
        names_entity |= found.names_entity;
        parts = quote!((#handles).within(#each.is_some()));
        map_parts = quote! {
            else if let ::core::option::Option::Some(__each) = const { #each } {
                __each(__value, &mut |__value| { #map });
            }
        };
    }
    let has_entity = quote!(#names_entity || __probe::Cleared::<#ty>::FOUND.is_none());
    Some(Search {
        handles: quote!(__probe::Handles::of(#whole.is_some(), #parts, #has_entity)),
        map: quote! {
            if let ::core::option::Option::Some(__whole) = const { #whole } {
                __whole(__value, __map);
            } #map_parts
        },
        names_entity,
    })
}

/// Whether a generic argument is made of other types. A bare name may be that of a constant.
fn is_composite(ty: &Type) -> bool {
    match ty {
        Type::Group(group) => is_composite(&group.elem),
        Type::Path(path) => path
            .path
            .segments
            .last()
            .is_some_and(|last| !last.arguments.is_none()),
        _ => matches!(ty, Type::Tuple(_) | Type::Array(_)),
    }
}

fn search_tuple<'t>(parts: impl Iterator<Item = &'t Type>) -> Option<Search> {
    let found = parts.enumerate().filter_map(|(index, part)| {
        let (
            index,
            Search {
                handles,
                map,
                names_entity,
            },
        ) = (syn::Index::from(index), search(part)?);
        let map = quote!({ let __value = &mut __value.#index; #map });
        Some(Search {
            handles,
            map,
            names_entity,
        })
    });
    found.reduce(
        |Search {
             handles,
             map,
             names_entity,
         },
         next| {
            let (more, map_more) = (next.handles, next.map);
            Search {
                handles: quote!(#handles.and(#more)),
                map: quote!(#map #map_more),
                names_entity: names_entity | next.names_entity,
            }
        },
    )
}

/// The handles of a whole type.
#[derive(Default)]
pub struct Entities {
    /// The type of each unmarked field that may have handles, and what is found in it.
    unmarked: Vec<(TokenStream, TokenStream)>,
    /// Statements that map those behind `__this`.
    map: Vec<TokenStream>,
    /// Whether a field has `#[entities]`, and whether one has `#[entities(keep)]`.
    pub is_marked: bool,
    keeps: bool,
}

impl Entities {
    pub fn find(input: &DeriveInput) -> Result<Self> {
        refuse_mark(&input.attrs)?;
        let mut all = Self::default();
        match &input.data {
            Data::Struct(data) => all.add(
                quote!(Self),
                &data.fields,
                crate::reflect::is_packed(input)?,
            )?,
            Data::Enum(data) => {
                for syn::Variant {
                    attrs,
                    ident,
                    fields,
                    ..
                } in &data.variants
                {
                    refuse_mark(attrs)?;
                    all.add(quote!(Self::#ident), fields, false)?;
                }
            }
            Data::Union(data) => data
                .fields
                .named
                .iter()
                .try_for_each(|field| refuse_mark(&field.attrs))?,
        }
        Ok(all)
    }

    /// Adds the fields of a struct or a variant.
    fn add(&mut self, path: TokenStream, fields: &Fields, is_packed: bool) -> Result<()> {
        for (field, member) in fields.iter().zip(fields.members()) {
            let (ty, found) = (&field.ty, search(&field.ty));
            let map = match (mark(&field.attrs).map(|mark| &mark.meta), found) {
                (None, None) => continue,
                (None, Some(Search { handles, map, .. })) => {
                    self.unmarked.push((quote!(#ty), handles));
                    map
                }
                (Some(Meta::Path(_)), _) => {
                    self.is_marked = true;
                    // A method call, so that it reaches through `Deref` to a slice.
                    let (value, map) = (format_ident!("__value"), format_ident!("__map"));
                    quote_spanned!(ty.span()=> #value.map_entities(#map);)
                }
                (Some(Meta::List(list)), found) if list.tokens.to_string() == "keep" => {
                    self.keeps = true;
                    let map = found.map(|found| found.map);
                    quote!(let __map = &mut __probe::only_pending(__map); #map)
                }
                (Some(other), _) => {
                    return Err(Error::new(
                        other.span(),
                        "expected `#[entities]` or `#[entities(keep)]`",
                    ));
                }
            };
            self.map.push(if is_packed {
                quote! {
                    if let ::core::option::Option::Some(__lend) = const { __probe::Unaligned::<#ty>::FOUND } {
                        unsafe { __lend(&raw mut __this.#member, &mut |__value| { #map }) }
                    }
                }
            } else {
                quote!(if let #path { #member: __value, .. } = __this { #map })
            });
        }
        Ok(())
    }

    /// An impl of `MapEntities`.
    pub fn implement(&self, input: &DeriveInput, generics: &Generics) -> TokenStream {
        let (ident, (parameters, arguments, bounds)) = (&input.ident, generics.split_for_impl());
        let (map, imports, body) = (map_type(), imports(), &self.map);
        quote! {
            #[allow(irrefutable_let_patterns, deprecated)]
            impl #parameters ::ecs_nostd::MapEntities for #ident #arguments #bounds {
                fn map_entities(&mut self, __map: #map) {
                    let __this = self;
                    #imports
                    #(#body)*
                }
            }
        }
    }

    /// The type's parameters that occur in its unmarked fields.
    pub fn searched_parameters<'g>(&self, generics: &'g Generics) -> Vec<&'g Ident> {
        let all = generics.type_params().map(|parameter| &parameter.ident);
        all.filter(|name| self.unmarked.iter().any(|(ty, _)| mentions(ty, name)))
            .collect()
    }

    /// The type's own `MapEntities`, which counts if no field has a mark.
    fn own(&self) -> TokenStream {
        match self.is_marked || self.keeps {
            true => quote!(::core::option::Option::<__probe::Mapper<Self>>::None),
            false => quote!(__probe::ByTrait::<Self>::FOUND),
        }
    }

    /// A constant of the type `Handles`, by what the bounds prove where it stands.
    pub fn handles(&self) -> TokenStream {
        let (own, imports, is_marked) = (self.own(), imports(), self.is_marked);
        let handles = self.unmarked.iter().map(|(_, handles)| handles);
        quote!({
            #imports
            let __marked = __probe::Handles::of(#is_marked, ::core::option::Option::None, false);
            if #own.is_some() { __probe::Handles::Mapped } else { __marked #(.and(#handles))* }
        })
    }

    /// That method of `Member`.
    pub fn map_handles(&self) -> TokenStream {
        let own = self.own();
        let (map, imports, body) = (map_type(), imports(), &self.map);
        quote! {
            #[inline]
            #[allow(irrefutable_let_patterns, deprecated)]
            fn map_handles(__this: &mut Self, __map: #map) {
                #imports
                if let ::core::option::Option::Some(__own) = const { #own } {
                    return __own(__this, __map);
                }
                #(#body)*
            }
        }
    }
}

fn mentions(tokens: &TokenStream, name: &Ident) -> bool {
    tokens.clone().into_iter().any(|token| match token {
        TokenTree::Group(group) => mentions(&group.stream(), name),
        TokenTree::Ident(ident) => ident == *name,
        _ => false,
    })
}

/// An impl of `PlainArguments`, if there are `parameters` to clear. Its bounds let the probes in
/// `members` find more than they do in the type's own entries.
pub fn plain_arguments(
    name: &Ident,
    generics: &Generics,
    parameters: Vec<&Ident>,
    members: TokenStream,
) -> Option<TokenStream> {
    let mut generics = generics.clone();
    let predicates = &mut generics.make_where_clause().predicates;
    for parameter in &parameters {
        predicates.push(parse_quote!(#parameter: ::core::panic::UnwindSafe));
    }
    let (own, arguments, bounds) = generics.split_for_impl();
    (!parameters.is_empty()).then(|| quote! {
        #[allow(deprecated)]
        unsafe impl #own ::ecs_nostd::__private::probe::PlainArguments for #name #arguments #bounds {
            const MEMBERS: &'static [::ecs_nostd::__private::ComponentInfo] = #members;
        }
    })
}

/// What a schema or a group has for `entry`, whose own `members` do not know its arguments.
pub fn listed(entry: &Type, members: TokenStream) -> TokenStream {
    let probe = quote!(::ecs_nostd::__private::probe);
    quote!({
        use #probe::NotFound as _;
        #probe::or(#probe::ByArguments::<#entry>::FOUND, #members)
    })
}

fn imports() -> TokenStream {
    quote!(
        use ::ecs_nostd::{
            MapEntities as _,
            __private::probe::{self as __probe, NotFound as _},
        };
    )
}

fn map_type() -> TokenStream {
    quote!(&mut dyn ::core::ops::FnMut(::ecs_nostd::Entity) -> ::ecs_nostd::Entity)
}

pub fn derive(input: DeriveInput) -> Result<TokenStream> {
    let mut entities = Entities::find(&input)?;
    // Marks on some fields say that the generic ones without a mark have no handles.
    let parameters = entities.searched_parameters(&input.generics);
    let is_generic = |ty| parameters.iter().any(|name| mentions(ty, name));
    let checked = entities.unmarked.iter();
    let checked = checked.filter(|(ty, _)| !(entities.is_marked && is_generic(ty)));
    let handles = checked.map(|(_, handles)| handles);
    let check = quote!(const { __probe::Handles::None #(.and(#handles))*.refuse_hidden() });
    entities.map.push(check);
    Ok(entities.implement(&input, &input.generics))
}
