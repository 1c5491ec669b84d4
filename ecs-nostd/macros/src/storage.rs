//! `storage!`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::parse::{Parse, ParseStream};
use syn::{Attribute, Error, Expr, Ident, LitStr, Result, Token, Type, Visibility};

/// The methods of `Config`.
const SETTINGS: [&str; 7] = [
    "chunks",
    "entities",
    "chunk_bytes",
    "column_align",
    "archetypes",
    "edges",
    "shared_values",
];

/// `#[attributes] pub static NAME: Schema, key = value, key = value`
pub struct Declaration {
    attributes: Vec<Attribute>,
    visibility: Visibility,
    name: Ident,
    schema: Type,
    config: Option<Expr>,
    section: Option<LitStr>,
    settings: Vec<(Ident, Expr)>,
}

impl Parse for Declaration {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let attributes = input.call(Attribute::parse_outer)?;
        let visibility = input.parse()?;
        input.parse::<Token![static]>()?;
        let name = input.parse()?;
        input.parse::<Token![:]>()?;
        let mut this = Self {
            attributes,
            visibility,
            name,
            schema: input.parse()?,
            config: None,
            section: None,
            settings: Vec::new(),
        };

        let mut keys = Vec::new();
        while !input.is_empty() {
            input.parse::<Token![,]>()?;
            if input.is_empty() {
                break;
            }
            let key: Ident = input.parse()?;
            if keys.contains(&key) {
                return Err(Error::new(key.span(), format!("`{key}` is given twice")));
            }
            keys.push(key.clone());
            input.parse::<Token![=]>()?;
            if key == "config" {
                this.config = Some(input.parse()?);
            } else if key == "section" {
                this.section = Some(section(input.parse()?)?);
            } else if SETTINGS.iter().any(|setting| key == setting) {
                this.settings.push((key, input.parse()?));
            } else {
                let known = SETTINGS.join("`, `");
                let message = format!("expected `{known}`, `config` or `section`");
                return Err(Error::new(key.span(), message));
            }
        }
        let is_given = |name: &&str| keys.iter().any(|key| key == name || key == "config");
        match ["entities", "chunks"]
            .into_iter()
            .find(|name| !is_given(name))
        {
            Some(name) => Err(Error::new(
                this.name.span(),
                format!("`{name} = ..` is missing"),
            )),
            None => Ok(this),
        }
    }
}

/// A section such as `.text` or `.init_array` would let safe code break the program.
fn section(name: LitStr) -> Result<LitStr> {
    if name.value() == ".uninit" || name.value().starts_with(".uninit.") {
        return Ok(name);
    }
    let message = "the section must be `.uninit`, or start with `.uninit.`";
    Err(Error::new(name.span(), message))
}

pub fn declare(declaration: Declaration) -> Result<TokenStream> {
    let Declaration {
        attributes,
        visibility,
        name,
        schema,
        ..
    } = &declaration;
    let config = match &declaration.config {
        Some(config) => quote!(::core::convert::identity::<::ecs_nostd::Config>(#config)),
        None => quote!(::ecs_nostd::Config::new()),
    };
    let settings = declaration.settings.iter();
    let settings = settings.map(|(key, value)| quote!(.#key(#value)));
    let section = declaration.section.iter();
    // The user's expressions stand outside the block of the statics, so they cannot name those.
    Ok(quote! {
        #(#attributes)*
        #visibility static #name: ::ecs_nostd::Storage<#schema> = {
            type __Schema = #schema;
            const __CONFIG: ::ecs_nostd::Config = #config #(#settings)*;
            {
                #(#[unsafe(link_section = #section)])*
                static REGION: ::ecs_nostd::__private::Region<
                    { ::ecs_nostd::__private::region_bytes::<__Schema>(__CONFIG) },
                > = ::ecs_nostd::__private::Region::zeroed();
                static TAKEN: ::ecs_nostd::__private::Taken = ::ecs_nostd::__private::Taken::no();
                ::ecs_nostd::Storage::new(unsafe {
                    ::ecs_nostd::__private::StaticRegion::new(&REGION, &TAKEN, __CONFIG)
                })
            }
        };
    })
}
