//! The `#[kernel]` attribute of `ecs-kernels`, which documents it.
//!
//! It is a small compiler. There is one entry point for each back end, and `ecs-kernels` exports
//! the one that its build has chosen.
//!
//! - `signature` reads the options and parameters, and lists the formats to compile for.
//! - `body` runs the maths in each format, and records it as a `program` without branches.
//! - `lower` moves uniform work out of the loop, and fits the rest to the back end's lanes.
//! - `emit` writes the result as Rust or as assembly, and `expand` puts a function round it.

mod body;
mod emit;
mod expand;
mod format;
mod lower;
mod names;
mod program;
mod signature;
mod target;
#[cfg(test)]
mod tests;

use proc_macro::TokenStream;
use target::Target;

macro_rules! attributes {
    ($($name:ident: $target:ident),*) => {$(
        #[allow(missing_docs)]
        #[proc_macro_attribute]
        pub fn $name(options: TokenStream, function: TokenStream) -> TokenStream {
            expand::expand(Target::$target, options.into(), function.into())
                .unwrap_or_else(syn::Error::into_compile_error)
                .into()
        }
    )*};
}

attributes!(plain: Plain, m0: M0, dsp: Dsp, dsp_fpu: DspFpu, wide: Wide, helium: Helium);

fn refuse<T>(tokens: impl quote::ToTokens, message: impl std::fmt::Display) -> syn::Result<T> {
    Err(syn::Error::new_spanned(tokens, message))
}

fn text(tokens: impl quote::ToTokens) -> String {
    tokens.into_token_stream().to_string()
}
