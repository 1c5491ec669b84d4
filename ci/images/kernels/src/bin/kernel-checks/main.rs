//! Checks every kernel against its plain reference, on this board's back end.

#![no_std]
#![no_main]

mod fence;

use defmt::{Debug2Format, Display2Format};
use ecs_kernels::{BACKEND, Backend};
use ecs_kernels_checks::{self as checks, Effort, Outcome, Pool};

const EFFORT: Effort = match BACKEND {
    // It does floats in software, the reference's too.
    Backend::M0 => Effort {
        calls_per_len: 2,
        lens_per_batch: 8,
        accuracy_batches: 20,
        ..Effort::EMULATED
    },
    _ => Effort::EMULATED,
};

/// The kernels that get every narrow input, since each back end has its own way to round them.
fn is_exhausted(kernel: &str, format: &str) -> bool {
    match kernel {
        "convert" => {
            matches!(format, "u8, Q15" | "u8, Px" | "Q7, Q15" | "Px, Q15") || format.ends_with("u8")
        }
        "multiply" | "lerp" => matches!(format, "u8" | "Q7"),
        _ => kernel == "sin_cos",
    }
}

#[cortex_m_rt::entry]
fn main() -> ! {
    defmt::println!("back end: {}", BACKEND);
    let (mut passed, mut failed) = (0, 0);
    let mut report = |outcome: Outcome| match outcome.result {
        Ok(()) => passed += 1,
        Err(_) => {
            defmt::error!("{}", Debug2Format(&outcome));
            failed += 1;
        }
    };

    let pool: &mut Pool = &mut [0; _];
    checks::run(EFFORT, pool, &mut report);
    checks::exhaust(is_exhausted, &mut report);
    let mut show = |accuracy| defmt::println!("{}", Display2Format(&accuracy));
    checks::measure(EFFORT, &mut show, &mut report);
    match fence::with_fenced_memory(|fenced| checks::at_fences(EFFORT, fenced, pool, &mut report)) {
        Some(()) => {}
        None if matches!(BACKEND, Backend::M0 | Backend::Plain) => {
            defmt::println!("not checked for stray reads: this core has no MPU");
        }
        None => ecs_emulated::fail("the check for stray reads needs an MPU"),
    }

    defmt::println!("{=u32} passed, {=u32} failed", passed, failed);
    if failed > 0 {
        ecs_emulated::fail("a kernel differs from its reference");
    }
    ecs_emulated::exit()
}
