//! Checks every kernel against its plain reference, on this board's back end.

#![no_std]
#![no_main]

mod fence;

use defmt::Debug2Format;
use ecs_kernels::{BACKEND, Backend};
use ecs_kernels_checks::{MIN_POOL, Outcome};

/// The board with the plain back end has 16 KB of RAM.
const POOL: usize = match BACKEND {
    Backend::Plain => MIN_POOL,
    _ => 4 * MIN_POOL,
};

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

    let checksum = ecs_kernels_checks::run::<POOL>(1, &mut report);
    defmt::println!("q15 checksum: {=u32:#010x}", checksum);
    match fence::with_fenced_memory(|fenced| ecs_kernels_checks::at_fences(fenced, &mut report)) {
        Some(()) => {}
        None if BACKEND == Backend::Plain => {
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
