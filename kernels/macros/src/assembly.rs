//! The text of one `asm!` block, and the operands that it names.
//!
//! | In the text | What it holds |
//! | --- | --- |
//! | `{c0}`, `{c1}`.. | a pointer into each column |
//! | `{u0}`, `{u1}`.. | the bits of each uniform, if the core registers suffice |
//! | `{uniforms}` | otherwise, a pointer to those bits |
//! | `{count}` or `{predicate}` | which elements to work on |
//! | `{lane_bits}` | a pointer to each lane's bit in a mask |
//! | `r12` | the results of a test, rotated right by one bit per element |
//! | `{t}`, `lr` | scratch, and Helium's loop counter |

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use crate::allocate::Allocation;
use crate::parse::Kernel;
use crate::program::Format;

/// The sixteen core registers, less `sp`, `pc`, the frame pointer and LLVM's base pointer.
const CORE_REGISTERS: usize = 12;
/// The offset of a vector load or store reaches 508 bytes.
const MAX_SLOTS: usize = 32;
/// The bytes of a spill slot, and of a vector.
pub const VECTOR_BYTES: usize = 16;

/// Appends a formatted instruction to an [`Assembly`].
macro_rules! emit {
    ($assembly:expr, $($format:tt)*) => { $assembly.push(format!($($format)*)) };
}
pub(crate) use emit;

/// The core registers that are left for columns and uniforms.
fn free_registers(kernel: &Kernel) -> usize {
    // `{count}`, `{t}` and `lr`; and for a test, `{lane_bits}` and `r12`.
    CORE_REGISTERS - 3 - 2 * usize::from(kernel.is_test)
}

/// An `asm!` block under construction.
pub struct Assembly<'a> {
    kernel: &'a Kernel,
    allocation: &'a Allocation,
    lines: Vec<String>,
}

impl<'a> Assembly<'a> {
    /// An empty block, or why the kernel does not fit a Cortex-M.
    pub fn new(kernel: &'a Kernel, allocation: &'a Allocation) -> Result<Self, String> {
        let max_columns = free_registers(kernel) - 1;
        if kernel.columns > max_columns {
            let columns = kernel.columns;
            return Err(format!(
                "this kernel has {columns} columns, and Cortex-M has registers for {max_columns}"
            ));
        }
        if allocation.slots > MAX_SLOTS {
            return Err("this kernel has too many values in use at once: split it".to_owned());
        }
        Ok(Self {
            kernel,
            allocation,
            lines: Vec::new(),
        })
    }

    /// Appends one instruction or label. LLVM takes the size of a block from its number of lines,
    /// so nothing here may expand to more, as `.rept` would.
    pub fn push(&mut self, line: String) {
        self.lines.push(line);
    }

    /// Appends `op destination, sources..` for each of the four `s` registers of those vectors.
    pub fn each_lane(&mut self, op: &str, vectors: &[usize]) {
        for lane in 0..4 {
            let registers = vectors.iter().map(|q| format!("s{}", 4 * q + lane));
            emit!(self, "{op} {}", registers.collect::<Vec<_>>().join(", "));
        }
    }

    /// The core register that holds `uniform`, which is loaded first if need be.
    pub fn uniform(&mut self, uniform: usize) -> String {
        if self.kernel.columns + self.kernel.uniforms <= free_registers(self.kernel) {
            return format!("{{u{uniform}}}");
        }
        emit!(self, "ldr {{t}}, [{{uniforms}}, #{}]", 4 * uniform);
        "{t}".to_owned()
    }

    /// A core register into which `bits` have been put.
    pub fn constant(&mut self, bits: u32) -> String {
        emit!(self, "movw {{t}}, #{:#x}", bits & 0xffff);
        emit!(self, "movt {{t}}, #{:#x}", bits >> 16);
        "{t}".to_owned()
    }

    /// The number of lines so far.
    pub fn lines(&self) -> usize {
        self.lines.len()
    }

    /// Whether any line so far contains `text`.
    pub fn mentions(&self, text: &str) -> bool {
        self.lines.iter().any(|line| line.contains(text))
    }

    /// The statement. It expects `self`, `count` or `predicate`, and a mutable `found` in scope.
    pub fn finish(mut self, format: Format) -> TokenStream {
        let frame = self.allocation.slots * VECTOR_BYTES;
        if frame > 0 {
            self.lines.insert(0, format!("sub sp, #{frame}"));
            emit!(self, "add sp, #{frame}");
        }
        // Rust has no name for Helium's predicate register, so it cannot be declared as clobbered,
        // and the compiler's own vector code may have a value in it. The block puts that back.
        if self.mentions("vpt") || self.mentions("vpst") {
            self.lines.insert(0, "vstr p0, [sp, #-8]!".to_owned());
            emit!(self, "vldr p0, [sp], #8");
        }
        let (lines, operands) = (&self.lines, self.operands(format));
        // `q` registers have no names either, but each is two `d` registers.
        let clobbers = (0..2 * self.allocation.registers).map(|d| format!("d{d}"));
        quote!(::core::arch::asm!(#(#lines,)* #(#operands,)* #(out(#clobbers) _,)*);)
    }

    fn operands(&self, format: Format) -> Vec<TokenStream> {
        let is_loop = self.mentions("{count}");
        let mut named = Vec::new();
        for column in (0..self.kernel.columns).map(|c| format_ident!("c{c}")) {
            let operand = match is_loop {
                true => quote!(inout(reg) self.#column => _),
                false => quote!(in(reg) self.#column),
            };
            named.push((column, operand));
        }
        let mut uniforms = Vec::new();
        for uniform in (0..self.kernel.uniforms).map(|u| format_ident!("u{u}")) {
            let bits = quote!(__lanes::register_bits(self.#uniform));
            named.push((uniform, quote!(in(reg) #bits)));
            uniforms.push(bits);
        }
        let lane_bits = match format {
            Format::F32 => quote!([1_u32, 2, 4, 8]),
            Format::Q15 => quote!([1_u16, 2, 4, 8, 16, 32, 64, 128]),
        };
        named.extend(
            [
                ("uniforms", quote!(in(reg) &[#(#uniforms),*])),
                ("lane_bits", quote!(in(reg) &#lane_bits)),
                ("count", quote!(inout(reg) count => _)),
                ("predicate", quote!(in(reg) predicate)),
                ("t", quote!(out(reg) _)),
            ]
            .map(|(name, operand)| (format_ident!("{name}"), operand)),
        );
        named.retain(|(name, _)| self.mentions(&format!("{{{name}}}")));

        let named = named.iter().map(|(name, rest)| quote!(#name = #rest));
        let found = self.mentions("r12").then(|| quote!(inout("r12") found));
        let counter = self.mentions(" lr,").then(|| quote!(out("lr") _));
        named.chain(found).chain(counter).collect()
    }
}
