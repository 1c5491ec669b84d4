//! The text of one `asm!` block, and the operands that it names.

use proc_macro2::TokenStream;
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

    /// The statement, with those of the `named` operands that the text uses. It overwrites so many
    /// `d` registers, from the first: Rust has no names for Helium's, but each is two of those.
    pub fn finish(
        self,
        named: Vec<(String, TokenStream)>,
        explicit: TokenStream,
        doubles: usize,
    ) -> TokenStream {
        let used = named
            .into_iter()
            .filter(|(name, _)| self.mentions(&format!("{{{name}}}")));
        let named = used.map(|(name, operand)| {
            let name = format_ident!("{name}");
            quote!(#name = #operand,)
        });
        let found = self.mentions("r12").then(|| quote!(inout("r12") found,));
        let link = self.mentions(" lr,").then(|| quote!(out("lr") _,));
        let (lines, clobbers) = (&self.lines, (0..doubles).map(|d| format!("d{d}")));
        quote!(::core::arch::asm!(#(#lines,)* #(#named)* #explicit #found #link #(out(#clobbers) _,)*);)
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
