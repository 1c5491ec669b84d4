//! Bringing the second core out of reset.

use core::arch::global_asm;
use core::cell::Cell;
use core::sync::atomic::{AtomicBool, Ordering};

use critical_section::Mutex;
use ecs_nostd::Worker;

/// Reads as the number of the core that reads it.
const CPU_IDENTITY: *const u32 = 0x5001_f000 as _;
/// Where the second core finds its vector table when it leaves reset.
const INITSVTOR1: *mut u32 = 0x5002_1114 as _;
/// A bit for each core that is held in reset.
const CPUWAIT: *mut u32 = 0x5002_1118 as _;

type Main = fn(Worker) -> !;

static LAUNCHED: AtomicBool = AtomicBool::new(false);
static ORDERS: Mutex<Cell<Option<(Main, Worker)>>> = Mutex::new(Cell::new(None));

/// The core that calls this: 0 or 1.
pub fn this_core() -> usize {
    // SAFETY: the register exists on this machine, and reading it has no effect.
    unsafe { CPU_IDENTITY.read_volatile() as usize }
}

/// Makes the second core call `main(worker)`. A second call fails the run.
pub fn launch(main: Main, worker: Worker) {
    unsafe extern "C" {
        static second_vectors: [u32; 2];
    }

    if LAUNCHED.swap(true, Ordering::Relaxed) {
        ecs_emulated::fail("the second core is already running");
    }
    critical_section::with(|section| ORDERS.borrow(section).set(Some((main, worker))));
    cortex_m::asm::dsb();
    // SAFETY: the core is still in reset, and the table gives it a stack that nothing else uses.
    unsafe {
        INITSVTOR1.write_volatile(&raw const second_vectors as u32);
        CPUWAIT.write_volatile(0);
    }
}

extern "C" fn enter() -> ! {
    match critical_section::with(|section| ORDERS.borrow(section).take()) {
        Some((main, worker)) => main(worker),
        None => ecs_emulated::fail("the second core started by itself"),
    }
}

// The first core has set up the statics. Each core has its own system registers, and compiled code
// may use the FPU at any point, so these are set before any runs.
global_asm!(
    ".section .rodata.second_vectors, \"a\"",
    ".balign 128",
    ".global second_vectors",
    "second_vectors:",
    ".word _second_stack_start, second_reset",
    "",
    ".section .text.second_reset, \"ax\"",
    ".type second_reset, %function",
    ".thumb_func",
    "second_reset:",
    // VTOR: from here on, faults go to the first core's handlers.
    "ldr r0, =0xe000ed08",
    "ldr r1, =__vector_table",
    "str r1, [r0]",
    // CPACR: full access to the FPU.
    "ldr r0, =0xe000ed88",
    "ldr r1, =0x00f00000",
    "str r1, [r0]",
    // An overflow faults, before it reaches the first core's stack.
    "ldr r0, =_second_stack_end",
    "msr MSPLIM, r0",
    "dsb",
    "isb",
    "bl {enter}",
    ".ltorg",
    enter = sym enter,
);
