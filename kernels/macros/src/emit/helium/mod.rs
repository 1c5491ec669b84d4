//! Loops for Helium, the vector extension of Armv8.1-M.
//!
//! | In the text | What it holds |
//! | --- | --- |
//! | `{c0}`, `{c1}`.. | a pointer into each column |
//! | `{table}`, `{s0}`, `{s1}`.. | a pointer to the invariants, and those that stay in registers |
//! | `{count}` or `{bits}` | which elements to work on |
//! | `lr` | the loop's counter, or the predicate under a mask |
//! | `{t}` | scratch |

mod instructions;
mod plan;

use proc_macro2::TokenStream;
use quote::quote;

use self::instructions::Emitter;
use self::plan::{Plan, VECTOR_BYTES};
use super::assembly::emit;
use crate::program::{Op, Program};

/// A body is repeated up to four times, while the loop stays within this many instructions.
const UNROLLED_LENGTH: usize = 32;
/// The instructions that start and end a loop reach 4,094 bytes, and any other takes at most four.
const MAX_LOOP_LINES: usize = 1000;
/// The reach of an immediate offset from `sp`, or from the table.
const MAX_BYTES: usize = 4080;
/// A load that widens or a store that narrows takes only these. Rust reserves the last two.
const LOW_REGISTERS: [&str; 8] = ["r0", "r1", "r2", "r3", "r4", "r5", "r6", "r7"];
const FREE_LOW_REGISTERS: usize = 6;

/// The two blocks that run a kernel, and what they read. They expect a mutable `found` in scope.
pub struct Blocks {
    /// Words for `self.table` to point to.
    pub table: Vec<TokenStream>,
    /// A loop over `count` elements, or over 32 for a test.
    pub dense: TokenStream,
    /// A loop over the elements whose `bits` are set, of which there is at least one.
    pub mixed: TokenStream,
    pub lanes: usize,
    /// The instructions for one vector.
    pub length: usize,
}

pub fn compile(program: &Program, bits: u32) -> Result<Blocks, String> {
    let plan = Plan::new(program, bits);
    let table = plan.table();
    if (plan.allocation.slots * VECTOR_BYTES).max(4 * table.len()) > MAX_BYTES {
        return Err("this kernel has too many values in use at once: split it".into());
    }
    let mut probe = Block::new(&plan).emitter;
    probe.out.lines.clear();
    probe.body(None);
    let length = probe.out.lines.len();
    let is_test = program.has(|op| matches!(op, Op::Gather | Op::GatherIf(..)));
    let dense = Block::new(&plan);
    Ok(Blocks {
        table,
        dense: if is_test {
            dense.word(length)
        } else {
            dense.run(length)
        },
        mixed: Block::new(&plan).mixed(is_test),
        lanes: plan.lanes(),
        length,
    })
}

struct Block<'a> {
    emitter: Emitter<'a>,
    /// The columns that must be in low registers.
    narrow: Vec<usize>,
}

impl<'a> Block<'a> {
    fn new(plan: &'a Plan) -> Self {
        let kinds = &plan.program.columns;
        let narrow: Vec<usize> = (0..kinds.len())
            .filter(|&column| kinds[column].bits() < plan.bits)
            .collect();
        let register = |column| match narrow.iter().position(|&other| other == column) {
            Some(nth) => LOW_REGISTERS[nth].to_owned(),
            None => format!("{{c{column}}}"),
        };
        let mut emitter = Emitter::new(plan, (0..kinds.len()).map(register).collect());
        for (column, register) in narrow.iter().zip(LOW_REGISTERS).skip(FREE_LOW_REGISTERS) {
            emit!(emitter.out, "mov {register}, {{c{column}}}");
        }
        emitter.setup();
        Self { emitter, narrow }
    }

    fn repeats(length: usize, most: usize) -> usize {
        let fits = |&repeats: &usize| repeats <= most && repeats * length <= UNROLLED_LENGTH;
        [4, 2].into_iter().find(fits).unwrap_or(1)
    }

    /// An unrolled loop over whole blocks, then a predicated one over the rest.
    fn run(mut self, length: usize) -> TokenStream {
        let this = &mut self.emitter;
        let (bits, lanes, repeats) = (this.plan.bits, this.plan.lanes(), Self::repeats(length, 4));
        // A tail-predicated loop masks every instruction by bytes, and would cut a long product.
        let has_long_lanes = this.plan.program.has(|op| matches!(op, Op::MulLong { .. }));
        let is_in_reach = length <= MAX_LOOP_LINES;
        if repeats > 1 || (has_long_lanes && is_in_reach) {
            let block = repeats * lanes;
            emit!(this.out, "lsr lr, {{count}}, #{}", block.ilog2());
            emit!(this.out, "and {{count}}, {{count}}, #{}", block - 1);
            emit!(this.out, "wls lr, lr, 3f");
            emit!(this.out, "2:");
            (0..repeats).for_each(|_| this.body(None));
            emit!(this.out, "le lr, 2b");
            emit!(this.out, "3:");
        }
        if is_in_reach && !has_long_lanes {
            emit!(this.out, "wlstp.{bits} lr, {{count}}, 5f");
            emit!(this.out, "4:");
            this.body(None);
            emit!(this.out, "letp lr, 4b");
        } else {
            emit!(this.out, "cmp {{count}}, #0");
            emit!(this.out, "beq 5f");
            emit!(this.out, "4:");
            this.body(Some(format!("vctp.{bits} {{count}}")));
            emit!(this.out, "subs {{count}}, #{lanes}");
            emit!(this.out, "bhi 4b");
        }
        emit!(this.out, "5:");
        self.finish()
    }

    fn word(mut self, length: usize) -> TokenStream {
        let this = &mut self.emitter;
        let vectors = 32 / this.plan.lanes();
        let repeats = Self::repeats(length, vectors);
        if repeats < vectors {
            emit!(this.out, "mov lr, #{}", vectors / repeats);
            emit!(this.out, "2:");
        }
        (0..repeats).for_each(|_| this.body(None));
        if length > MAX_LOOP_LINES {
            emit!(this.out, "subs lr, #1");
            emit!(this.out, "bne 2b");
        } else if repeats < vectors {
            emit!(this.out, "le lr, 2b");
        }
        self.finish()
    }

    /// It steps over each vector that has no element on, and stops after the last that has one.
    fn mixed(mut self, is_test: bool) -> TokenStream {
        let this = &mut self.emitter;
        let (lanes, has_spare) = (this.plan.lanes(), this.plan.has_spare_register);
        let predicates = if has_spare { "{predicates}" } else { "lr" };
        let address = [("movw", "lower"), ("movt", "upper")]
            .map(|(op, half)| format!("{op} {predicates}, #:{half}16:{{PREDICATES}}"));
        if has_spare && lanes < 16 {
            this.out.lines.extend(address.clone());
        }
        emit!(this.out, "b 2f");
        emit!(this.out, "3:");
        for column in 0..this.columns.len() {
            let stride = this.stride(column);
            emit!(this.out, "add {}, #{stride}", this.columns[column]);
        }
        if is_test {
            emit!(this.out, "ror r12, r12, #{lanes}");
        }
        emit!(this.out, "lsr {{bits}}, {{bits}}, #{lanes}");
        emit!(this.out, "2:");
        if lanes == 16 {
            emit!(this.out, "lsls {{t}}, {{bits}}, #16");
            emit!(this.out, "beq 3b");
            emit!(this.out, "lsr lr, {{t}}, #16");
        } else {
            emit!(this.out, "ands {{t}}, {{bits}}, #{}", (1 << lanes) - 1);
            emit!(this.out, "beq 3b");
            this.out
                .lines
                .extend(address.into_iter().filter(|_| !has_spare));
            emit!(this.out, "ldrh lr, [{predicates}, {{t}}, lsl #1]");
        }
        this.body(Some("vmsr p0, lr".into()));
        emit!(this.out, "lsrs {{bits}}, {{bits}}, #{lanes}");
        emit!(this.out, "bne 2b");
        self.finish()
    }

    fn finish(self) -> TokenStream {
        let Emitter { plan, mut out, .. } = self.emitter;
        let frame = plan.allocation.slots * VECTOR_BYTES;
        if frame > 0 {
            out.enclose(
                format!("subw sp, sp, #{frame}"),
                format!("addw sp, sp, #{frame}"),
            );
        }
        // Rust has no name for Helium's predicate register, so it cannot be declared as clobbered,
        // and the compiler's own vector code may have a value in it. The block puts that back.
        if ["vpt", "vpst", "vcmp"]
            .iter()
            .any(|mnemonic| out.mentions(mnemonic))
        {
            out.enclose("vstr p0, [sp, #-8]!".into(), "vldr p0, [sp], #8".into());
        }
        if self.narrow.len() > FREE_LOW_REGISTERS {
            out.enclose("push {{r6, r7}}".into(), "pop {{r6, r7}}".into());
        }

        let columns = (0..plan.program.columns.len()).map(super::column);
        let mut named: Vec<_> = columns
            .map(|name| (name.to_string(), quote!(inout(reg) self.#name => _)))
            .collect();
        named.extend((0..plan.residents.len()).map(|nth| (format!("s{nth}"), quote!(out(reg) _))));
        let predicates = if plan.bits == 16 {
            quote!(HALFWORD_PREDICATES)
        } else {
            quote!(WORD_PREDICATES)
        };
        let others = [
            ("table", quote!(in(reg) self.table)),
            ("count", quote!(inout(reg) count => _)),
            ("bits", quote!(inout(reg) bits => _)),
            ("t", quote!(out(reg) _)),
            ("predicates", quote!(out(reg) _)),
            ("PREDICATES", quote!(sym __lanes::#predicates)),
        ];
        named.extend(others.map(|(name, operand)| (name.to_owned(), operand)));
        let low = self
            .narrow
            .iter()
            .zip(LOW_REGISTERS)
            .take(FREE_LOW_REGISTERS)
            .map(|(&column, register)| {
                let name = super::column(column);
                quote!(inout(#register) self.#name => _,)
            });
        out.finish(named, low.collect(), 2 * plan.allocation.registers)
    }
}
