//! Writes lowered programs out. The text names the kernel as `self`, with a pointer `c0`, `c1`..
//! into each column, the uniforms `u0`, `u1`.. and the tables `t0`, `t1`.., and the library's `lanes` as `__lanes`.

mod allocate;
mod assembly;
mod blocks;
mod helium;
mod scalar;
pub mod variant;
mod vector;
mod vfp;

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use crate::format::Kind;
use crate::program::{Node, Op, Value};

fn column(column: usize) -> Ident {
    format_ident!("c{column}")
}

fn uniform(uniform: usize) -> Ident {
    format_ident!("u{uniform}")
}

fn table(table: usize) -> Ident {
    format_ident!("t{table}")
}

fn variable(value: Value) -> Ident {
    format_ident!("v{value}")
}

/// The `u32` that has the bits of a uniform or a constant.
fn invariant_bits(node: &Node) -> TokenStream {
    match node.op {
        Op::Uniform(nth) => {
            let field = uniform(nth);
            match node.kind {
                Kind::F32 => quote!(self.#field.to_bits()),
                _ => quote!(self.#field.cast_unsigned()),
            }
        }
        Op::Constant(bits) => {
            let bits = bits as u32;
            quote!(#bits)
        }
        op => unreachable!("{op:?} is in no core register"),
    }
}
