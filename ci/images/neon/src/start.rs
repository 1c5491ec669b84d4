//! From reset to `main`, and from any exception to a failed run.

use core::arch::{asm, global_asm};

global_asm!(
    ".global _start",
    "_start:",
    // FPEN: the vector registers trap until it is set.
    "mov x0, #3 << 20",
    "msr cpacr_el1, x0",
    "adr x0, 2f",
    "msr vbar_el1, x0",
    "isb",
    "ldr x0, =_stack_start",
    "mov sp, x0",
    "b {main}",
    // The sixteen exception vectors. The stack may be what failed.
    ".balign 2048",
    "2:",
    ".rept 16",
    "ldr x0, =_stack_start",
    "mov sp, x0",
    "b {fault}",
    ".balign 128",
    ".endr",
    main = sym crate::main,
    fault = sym fault,
);

extern "C" fn fault() -> ! {
    let (address, syndrome): (u64, u64);
    // SAFETY: the image runs at EL1, where both registers can be read.
    unsafe { asm!("mrs {}, elr_el1", "mrs {}, esr_el1", out(reg) address, out(reg) syndrome) };
    panic!("an exception at {address:#x}, with the syndrome {syndrome:#x}")
}
