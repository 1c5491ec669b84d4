//! The `#[kernel]` attribute of `ecs-kernels`.
//!
//! `parse` turns a function into a `Program`: a list of operations without branches. `expand`
//! writes that program out as Rust over the lane traits, and as assembly for the register files
//! that stable Rust cannot reach: `allocate` assigns the registers, and `helium` and `vfp` choose
//! the instructions.

mod allocate;
mod assembly;
mod expand;
mod helium;
mod parse;
mod program;
mod vfp;

use proc_macro::TokenStream;

/// Turns the maths of one element into a function over slices and a mask.
///
/// | In the function | In the kernel |
/// | --- | --- |
/// | `name: &mut T` | `name: &mut [T]`, a column that is written |
/// | `name: &T` | `name: &[T]`, a column that is read |
/// | `name: T` | `name: T`, a uniform: one value for all elements |
/// | | then `mask: Mask<'_>` |
/// | `-> bool` | then `out: &mut [u32]`, which receives the bit of each element that is on |
/// | `const FAST: bool`, if present | chooses between fast and strict floats; strict without it |
///
/// `T` is `f32`, `Q15`, or a parameter `T: Element`. The kernel returns `Result<(), Error>`.
///
/// The body has `let` bindings and assignments to `*column`, and ends in a comparison if it
/// returns `bool`. Its expressions are:
///
/// | Expression | Formats | Meaning |
/// | --- | --- | --- |
/// | `a + b` | all | saturates in q15 |
/// | `a + b * c` | all | one operation: it saturates once in q15, and may fuse in fast mode |
/// | `a.at_least(b)` | all | `b` if `b > a`, or else `a` |
/// | `a.at_most(b)` | all | `b` if `a > b`, or else `a` |
/// | `a * b` | `f32` | |
/// | `a - b * c` | `f32` | may fuse in fast mode |
/// | `a.inverse_sqrt()` | `f32` | `1 / sqrt(a)`; may be approximate in fast mode |
///
/// In q15, `b` or `c` of `a + b * c` must be a uniform. A kernel has at most eight columns, or six
/// if it returns `bool`, and about 1,000 operations. These limits come from Cortex-M, and are
/// enforced on every target.
#[proc_macro_attribute]
pub fn kernel(arguments: TokenStream, function: TokenStream) -> TokenStream {
    syn::parse_macro_input!(arguments as syn::parse::Nothing);
    let function = syn::parse_macro_input!(function as syn::ItemFn);
    parse::parse(&function)
        .and_then(|kernel| expand::expand(&function, &kernel))
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}
