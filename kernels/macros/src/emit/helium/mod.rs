//! Loops for Helium, the vector extension of Armv8.1-M.
//!
//! | In the text | What it holds |
//! | --- | --- |
//! | `{c0}`, `{c1}`.. | a pointer into each column |
//! | `{table}`, `{s0}`, `{s1}`.. | a pointer to the invariants, and those that stay in registers |
//! | `{count}`, `{bits}` or `{list}` | which elements to work on |
//! | `lr` | the loop's counter, or the predicate under a mask |
//! | `{t}` | scratch |

mod instructions;
mod plan;

use proc_macro2::TokenStream;
use quote::quote;

use self::instructions::Emitter;
use self::plan::{Plan, VECTOR_BYTES};
use super::assembly::{Operand, emit};
use crate::program::{Op, Program};

/// A body is repeated up to four times, while the loop stays within this many instructions.
const UNROLLED_LENGTH: usize = 40;
/// The instructions that start and end a loop reach 4,094 bytes, and any other takes at most four.
const MAX_LOOP_LINES: usize = 1000;
/// One instruction moves `sp` by at most this many slots.
const MAX_SLOTS_AT_ONCE: usize = 255;
/// A load that widens or a store that narrows takes only these. Rust reserves the last two.
const LOW_REGISTERS: [&str; 8] = ["r0", "r1", "r2", "r3", "r4", "r5", "r6", "r7"];
const FREE_LOW_REGISTERS: usize = 6;
const HIGH_REGISTERS: [&str; 5] = ["r8", "r9", "r10", "r11", "r12"];

/// The blocks that run a kernel, and what they read. They expect a mutable `found` in scope.
pub struct Blocks {
    /// Words for `self.table` to point to.
    pub table: Vec<TokenStream>,
    /// A loop over `count` elements, or over 32 for a test.
    pub dense: TokenStream,
    /// A loop over the elements whose `bits` are set, of which there is at least one.
    pub mixed: TokenStream,
    /// A loop over the `count` elements whose indices are at `list`.
    pub listed: TokenStream,
    pub lanes: usize,
    /// The instructions for one vector.
    pub length: usize,
}

pub fn compile(program: &Program, bits: u32) -> Blocks {
    let plan = Plan::new(program, bits);
    let is_test = program.has(|op| matches!(op, Op::Gather | Op::GatherIf(..)));
    let dense = Block::new(&plan, false);
    let length = dense.length;
    Blocks {
        table: plan.table(),
        dense: if is_test { dense.word() } else { dense.run() },
        mixed: Block::new(&plan, false).mixed(is_test),
        listed: Block::new(&plan, true).listed(),
        lanes: plan.lanes(),
        length,
    }
}

struct Block<'a> {
    emitter: Emitter<'a>,
    /// The columns that must be in low registers.
    narrow: Vec<usize>,
    /// The instructions for one vector, without predication.
    length: usize,
}

impl<'a> Block<'a> {
    fn new(plan: &'a Plan, gathers: bool) -> Self {
        let kinds = &plan.program.columns;
        let is_narrow = |&column: &usize| !gathers && kinds[column].bits() < plan.bits;
        let narrow: Vec<usize> = (0..kinds.len()).filter(is_narrow).collect();
        let mut columns: Vec<String> = (0..kinds.len())
            .map(|column| format!("{{c{column}}}"))
            .collect();
        let reserved = narrow.iter().zip(LOW_REGISTERS).skip(FREE_LOW_REGISTERS);
        let moves = reserved.map(|(&column, register)| {
            let operand = std::mem::replace(&mut columns[column], register.into());
            format!("mov {register}, {operand}")
        });
        let moves = moves.collect();
        let mut emitter = Emitter::new(plan, columns, gathers);
        emitter.body(None);
        let length = std::mem::replace(&mut emitter.out.lines, moves).len();
        emitter.setup();
        Self {
            emitter,
            narrow,
            length,
        }
    }

    fn repeats(&self, most: usize) -> usize {
        let fits = |&repeats: &usize| repeats <= most && repeats * self.length <= UNROLLED_LENGTH;
        [4, 2].into_iter().find(fits).unwrap_or(1)
    }

    /// A tail-predicated loop masks every instruction by bytes, and would cut a long product.
    fn has_long_lanes(&self) -> bool {
        self.emitter
            .plan
            .program
            .has(|op| matches!(op, Op::MulLong { .. }))
    }

    /// An unrolled loop over whole blocks, then a predicated one over the rest.
    fn run(mut self) -> TokenStream {
        let repeats = self.repeats(4);
        if repeats > 1 || (self.has_long_lanes() && self.length <= MAX_LOOP_LINES) {
            let this = &mut self.emitter;
            let block = repeats * this.plan.lanes();
            emit!(this.out, "lsr lr, {{count}}, #{}", block.ilog2());
            emit!(this.out, "and {{count}}, {{count}}, #{}", block - 1);
            emit!(this.out, "wls lr, lr, 3f");
            emit!(this.out, "2:");
            (0..repeats).for_each(|_| this.body(None));
            emit!(this.out, "le lr, 2b");
            emit!(this.out, "3:");
        }
        self.predicated("{count}");
        self.finish()
    }

    /// The list takes the register that the count has in the other loops, so the count comes in `lr`.
    fn listed(mut self) -> TokenStream {
        self.predicated("lr");
        self.finish()
    }

    /// A loop over any number of elements, which is in the register `count`.
    fn predicated(&mut self, count: &str) {
        let is_automatic = self.length <= MAX_LOOP_LINES && !self.has_long_lanes();
        let this = &mut self.emitter;
        let (bits, lanes) = (this.plan.bits, this.plan.lanes());
        if is_automatic {
            emit!(this.out, "wlstp.{bits} lr, {count}, 5f");
            emit!(this.out, "4:");
            this.body(None);
            emit!(this.out, "letp lr, 4b");
        } else {
            emit!(this.out, "cmp {count}, #0");
            emit!(this.out, "beq 5f");
            emit!(this.out, "4:");
            this.body(Some(format!("vctp.{bits} {count}")));
            emit!(this.out, "subs {count}, #{lanes}");
            emit!(this.out, "bhi 4b");
        }
        emit!(this.out, "5:");
    }

    fn word(mut self) -> TokenStream {
        let vectors = 32 / self.emitter.plan.lanes();
        let repeats = self.repeats(vectors);
        let this = &mut self.emitter;
        if repeats < vectors {
            emit!(this.out, "mov lr, #{}", vectors / repeats);
            emit!(this.out, "2:");
        }
        (0..repeats).for_each(|_| this.body(None));
        if self.length > MAX_LOOP_LINES {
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
        let Emitter {
            plan,
            mut out,
            allocation,
            gathers,
            ..
        } = self.emitter;
        for first in (0..allocation.slots).step_by(MAX_SLOTS_AT_ONCE) {
            let frame = (allocation.slots - first).min(MAX_SLOTS_AT_ONCE) * VECTOR_BYTES;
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

        let mut operands = Operand::columns(plan.program.columns.len());
        for (&column, register) in self
            .narrow
            .iter()
            .zip(LOW_REGISTERS)
            .take(FREE_LOW_REGISTERS)
        {
            operands[column].register = Some(register);
        }
        operands.extend(
            (0..plan.residents.len()).map(|nth| Operand::new(format!("s{nth}"), "out", quote!(_))),
        );
        operands.extend([
            Operand::new("table", "in", quote!(self.table)),
            Operand::new("count", "inout", quote!(count => _)),
            Operand::new("bits", "inout", quote!(bits => _)),
            Operand::new("list", "inout", quote!(list => _)),
            Operand::new("t", "out", quote!(_)),
            Operand::new("predicates", "out", quote!(_)),
        ]);
        operands.retain(|operand| out.mentions(&format!("{{{}}}", operand.name)));
        if self.narrow.len() > FREE_LOW_REGISTERS {
            // The compiler may choose `r6` although Rust cannot name it, so it is left no choice.
            out.enclose("push {{r6, r7}}".into(), "pop {{r6, r7}}".into());
            let unplaced = operands
                .iter_mut()
                .filter(|operand| operand.register.is_none());
            let mut high = HIGH_REGISTERS.into_iter();
            unplaced.for_each(|operand| {
                operand.register = Some(high.next().expect("the plan has counted them"))
            });
        }
        let predicates = if plan.bits == 16 {
            quote!(HALFWORD_PREDICATES)
        } else {
            quote!(WORD_PREDICATES)
        };
        operands.push(Operand::new(
            "PREDICATES",
            "sym",
            quote!(__lanes::#predicates),
        ));
        let link = if gathers {
            quote!(inout("lr") count => _,)
        } else {
            quote!(out("lr") _,)
        };
        out.finish(
            operands,
            link,
            2 * (allocation.registers + usize::from(gathers)),
        )
    }
}
