//! A crate's public API as text, from rustdoc's JSON.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use anyhow::{Context, Result};
use public_api::tokens::Token;
use public_api::{Builder, PublicItem};

/// Traits that the compiler implements, and that are unstable or concern only pinning and
/// unwinding. `Send` and `Sync` are listed.
const UNLISTED_TRAITS: [&str; 6] = [
    "Freeze",
    "StructuralPartialEq",
    "Unpin",
    "UnsafeUnpin",
    "core::panic::unwind_safe::RefUnwindSafe",
    "core::panic::unwind_safe::UnwindSafe",
];

/// The modules whose names every reader knows without their paths.
const FAMILIAR_MODULES: [&str; 9] = [
    "core::clone::",
    "core::cmp::",
    "core::convert::",
    "core::default::",
    "core::iter::traits::iterator::",
    "core::marker::",
    "core::ops::function::",
    "core::option::",
    "core::result::",
];

/// One line for each item, and no line twice.
pub fn of(json: &Path) -> Result<String> {
    let api = Builder::from_rustdoc_json(json)
        .omit_blanket_impls(true)
        .build()
        .with_context(|| {
            format!(
                "cannot read {}: `public-api` in ci/xtask/Cargo.toml must suit this version of Rust",
                json.display()
            )
        })?;
    let has = |item: &PublicItem, token: Token| item.tokens().any(|other| *other == token);
    let trait_impls = api.items().filter(|item| {
        let line = item.to_string();
        has(item, Token::Keyword("impl".into())) && line.contains(" for ") && !line.contains("pub ")
    });
    let trait_impls: HashSet<_> = trait_impls.map(PublicItem::id).collect();
    // The trait has fixed the signatures of its methods.
    let repeats_trait = |item: &PublicItem| {
        item.parent_id().is_some_and(|id| trait_impls.contains(&id))
            && has(item, Token::Kind("fn".into()))
    };
    let items = api.items().filter(|item| !repeats_trait(item));
    Ok(condense(items.map(|item| shorten(item.to_string()))))
}

fn shorten(line: String) -> String {
    let modules = FAMILIAR_MODULES.into_iter();
    modules.fold(line, |line, module| line.replace(module, ""))
}

/// `impl<T> Trait for Type` in its three parts, if the trait has no arguments.
fn split_impl(line: &str) -> Option<(&str, &str, &str)> {
    let (start, subject) = line.split_once(" for ")?;
    let (head, name) = start.rsplit_once(' ')?;
    (head.starts_with("impl") && !name.contains('>')).then_some((head, name, subject))
}

/// Drops repeats and unlisted traits, and puts a type's traits from other crates on one line.
fn condense(lines: impl Iterator<Item = String>) -> String {
    let mut seen = HashSet::new();
    // Each line's start and end. More traits may come between them.
    let mut rows: Vec<(String, String)> = Vec::new();
    let mut row_of: HashMap<(String, String), usize> = HashMap::new();
    for line in lines.filter(|line| seen.insert(line.clone())) {
        match split_impl(&line) {
            Some((_, name, _)) if UNLISTED_TRAITS.contains(&name.trim_start_matches('!')) => {}
            Some((head, name, subject)) if !name.starts_with("ecs_") => {
                let row = *row_of
                    .entry((head.into(), subject.into()))
                    .or_insert(rows.len());
                match rows.get_mut(row) {
                    Some((start, _)) => *start += &format!(", {name}"),
                    None => rows.push((format!("{head} {name}"), format!(" for {subject}"))),
                }
            }
            _ => rows.push((line, String::new())),
        }
    }
    let rows = rows.into_iter();
    rows.map(|(start, end)| format!("{start}{end}\n")).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_traits_with_the_same_bounds_share_a_line() {
        let lines = [
            "impl<T> Clone for A<T>",
            "impl<T> From<(u8, T)> for A<T>",
            "impl<T> Clone for A<T>",
            "impl<T> !Freeze for A<T>",
            "impl<T> Send for A<T> where T: Send",
            "impl<T> !Sync for A<T>",
        ];
        assert_eq!(
            super::condense(lines.into_iter().map(String::from)),
            "impl<T> Clone, !Sync for A<T>\n\
             impl<T> From<(u8, T)> for A<T>\n\
             impl<T> Send for A<T> where T: Send\n"
        );
    }
}
