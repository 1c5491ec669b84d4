//! `#[derive(Relation)]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{DeriveInput, Result};

use crate::entities::Entities;
use crate::member::{Member, parse_options};

pub fn derive(input: DeriveInput) -> Result<TokenStream> {
    let (mut exclusive, mut hierarchy, mut despawn_sources, mut group) =
        (false, false, false, None);
    parse_options(&input, "relation", |key, option| {
        match key {
            "exclusive" => exclusive = true,
            "hierarchy" => (exclusive, hierarchy) = (true, true),
            "despawn_sources" => despawn_sources = true,
            "group" => group = Some(option.value()?.parse()?),
            _ => {
                let known = "expected `exclusive`, `hierarchy`, `despawn_sources` or `group = ..`";
                return Err(option.error(known));
            }
        }
        Ok(())
    })?;

    let mut member = Member::new(&input, group);
    member.require(quote!(::core::marker::Copy));
    let mut output = member.finish(
        |handles| quote!(::ecs_nostd::__private::ComponentInfo::relation::<Self>(#handles)),
        &Entities::find(&input)?,
        &[],
    );
    output.extend(member.implement(
        quote!(Relation),
        quote! {
            const EXCLUSIVE: ::core::primitive::bool = #exclusive;
            const ACYCLIC: ::core::primitive::bool = #hierarchy;
            const DESPAWNS_SOURCES: ::core::primitive::bool = #despawn_sources;
        },
    ));
    if hierarchy {
        output.extend(member.implement(quote!(Hierarchy), quote!()));
    }
    Ok(output)
}
