//! The text of one `asm!` block, and the operands that it names.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};

use crate::program::Relation;

/// Appends a formatted instruction to an [`Assembly`].
macro_rules! emit {
    ($assembly:expr, $($format:tt)*) => { $assembly.lines.push(format!($($format)*)) };
}
pub(crate) use emit;

/// An `asm!` block under construction. A test has its bits in `r12`, which is the variable `found`,
/// and rotates them right by one for each lane that it has done.
#[derive(Default)]
pub struct Assembly {
    /// LLVM takes the size of a block from its number of lines, so none may expand to more, as
    /// `.rept` would.
    pub lines: Vec<String>,
}

impl Assembly {
    /// Whether any line so far contains `text`.
    pub fn mentions(&self, text: &str) -> bool {
        self.lines.iter().any(|line| line.contains(text))
    }

    /// Puts one instruction before the block and one after it.
    pub fn enclose(&mut self, first: String, last: String) {
        self.lines.insert(0, first);
        self.lines.push(last);
    }

    /// The statement, with those of `operands` that the text uses, and `link` for `lr`. It overwrites
    /// so many `d` registers, from the first: Rust has no names for Helium's, but each is two of those.
    pub fn finish(
        mut self,
        operands: Vec<Operand>,
        link: TokenStream,
        doubles: usize,
    ) -> TokenStream {
        let found = self.mentions("r12").then(|| quote!(inout("r12") found,));

        let (mut named, mut explicit) = (Vec::new(), Vec::new());
        for Operand {
            name,
            direction,
            value,
            register,
        } in operands
        {
            let (placeholder, direction) = (
                format!("{{{name}}}"),
                Ident::new(direction, Span::call_site()),
            );
            match register {
                _ if !self.mentions(&placeholder) => {}
                Some(register) => {
                    self.lines
                        .iter_mut()
                        .for_each(|line| *line = line.replace(&placeholder, register));
                    explicit.push(quote!(#direction(#register) #value,));
                }
                None => {
                    let name = format_ident!("{name}");
                    let class = (direction != "sym").then(|| quote!((reg)));
                    named.push(quote!(#name = #direction #class #value,));
                }
            }
        }
        let (lines, clobbers) = (&self.lines, (0..doubles).map(|d| format!("d{d}")));
        quote!(::core::arch::asm!(#(#lines,)* #(#named)* #(#explicit)* #found #link #(out(#clobbers) _,)*);)
    }
}

/// What `{name}` in the text stands for.
pub struct Operand {
    pub name: String,
    /// `in`, `out`, `inout` or `sym`.
    pub direction: &'static str,
    pub value: TokenStream,
    /// The compiler chooses one if there is none.
    pub register: Option<&'static str>,
}

impl Operand {
    pub fn new(name: impl ToString, direction: &'static str, value: TokenStream) -> Self {
        Self {
            name: name.to_string(),
            direction,
            value,
            register: None,
        }
    }

    /// A pointer into each column, which the block may advance.
    pub fn columns(count: usize) -> Vec<Self> {
        let columns = (0..count).map(super::column);
        columns
            .map(|name| Self::new(&name, "inout", quote!(self.#name => _)))
            .collect()
    }
}

/// Arm's code for a relation of signed numbers or floats, or for its opposite, which NaN meets.
pub fn condition(relation: Relation, holds: bool) -> &'static str {
    let codes = match relation {
        Relation::Greater => ["le", "gt"],
        Relation::GreaterOrEqual => ["lt", "ge"],
        Relation::Equal => ["ne", "eq"],
    };
    codes[usize::from(holds)]
}
