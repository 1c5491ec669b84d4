//! Checks every kernel against its plain reference, on AArch64 with NEON.

#![no_std]
#![no_main]

mod start;

use ecs_kernels::{BACKEND, Backend};
use ecs_kernels_checks::{Effort, Outcome};
use semihosting::{println, process};

const _: () = assert!(matches!(BACKEND, Backend::Wide));

extern "C" fn main() -> ! {
    println!("back end: {BACKEND}");
    let (mut passed, mut failed) = (0, 0);
    let mut report = |outcome: Outcome| match outcome.result {
        Ok(()) => passed += 1,
        Err(_) => {
            println!("{outcome:?}");
            failed += 1;
        }
    };

    ecs_kernels_checks::run(Effort::EMULATED, &mut [0; _], &mut report);
    let mut show = |accuracy| println!("{accuracy}");
    ecs_kernels_checks::measure(Effort::EMULATED, &mut show, &mut report);
    println!("not checked for stray reads: the MMU is off");
    println!("{passed} passed, {failed} failed");
    process::exit(i32::from(passed == 0 || failed > 0))
}
