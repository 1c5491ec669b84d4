//! Checks every kernel of `ecs-kernels` against a plain reference.
//!
//! The same checks run in the host's tests and in a firmware image, so they need no heap, and
//! with the smallest pool they fit in 16 KB of RAM.

#![no_std]
#![forbid(unsafe_code)]

mod cases;
mod custom;
mod fence;
mod inputs;
mod literals;
pub mod reductions;
mod reference;
mod refusals;
mod sweep;

use cases::{Case, F32_CASES, MAX_COLUMNS, Q15_CASES};
use inputs::Number;

/// The smallest pool that holds the widest kernel at every short length.
pub const MIN_POOL: usize = 1120;

/// What went wrong, and where.
#[derive(Debug, Default)]
pub struct Failure {
    /// What was not as it should be.
    pub what: &'static str,
    /// The length of the slices.
    pub len: usize,
    /// The element, word or column at fault.
    pub index: usize,
    /// For a wrong result, the bits of that element in each column, before and after the call.
    pub columns: [[u32; 2]; MAX_COLUMNS],
    /// For a wrong result, the bits of the first uniform.
    pub uniform: u32,
}

/// The result of one check of one kernel.
#[derive(Debug)]
pub struct Outcome {
    /// The kind of check.
    pub check: &'static str,
    /// The kernel.
    pub kernel: &'static str,
    /// Its number format.
    pub format: &'static str,
    /// The first failure, if any. Runs are deterministic, so it recurs.
    pub result: Result<(), Failure>,
}

/// Runs every check but [`at_fences`], and hands each outcome to `report`.
///
/// A kernel's columns share `POOL` elements, of which two copies go on the stack. Each of the
/// `rounds` draws new inputs. Returns a checksum of q15 results that depends on neither number.
pub fn run<const POOL: usize>(rounds: u32, report: &mut dyn FnMut(Outcome)) -> u32 {
    const { assert!(POOL >= MIN_POOL) };
    static CRC: crc::Crc<u32> = crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC);
    let mut checksum = CRC.digest();
    let mut record = |bytes: &[u8]| checksum.update(bytes);
    each_case("sweep", Q15_CASES, report, |case| {
        sweep::run::<_, POOL>(case, rounds, &mut record)
    });
    each_case("sweep", F32_CASES, report, |case| {
        sweep::run::<_, POOL>(case, rounds, &mut |_| ())
    });
    each_case("refusals", Q15_CASES, report, refusals::run);
    each_case("refusals", F32_CASES, report, refusals::run);
    literals::run(report);
    reductions::run(report);
    checksum.finalize()
}

/// Runs every kernel with each column in turn at either end of `fenced`, which has at least 128
/// words. The caller makes the memory on both sides of it fault, which catches even a stray read.
pub fn at_fences(fenced: &mut [u32], report: &mut dyn FnMut(Outcome)) {
    each_case("fences", Q15_CASES, report, |case| fence::run(case, fenced));
    each_case("fences", F32_CASES, report, |case| fence::run(case, fenced));
    reductions::at_fences(fenced, report);
}

fn each_case<T: Number>(
    check: &'static str,
    cases: &[Case<T>],
    report: &mut dyn FnMut(Outcome),
    mut run: impl FnMut(&Case<T>) -> Result<(), Failure>,
) {
    for case in cases {
        report(Outcome {
            check,
            kernel: case.name,
            format: T::NAME,
            result: run(case),
        });
    }
}

fn ensure(holds: bool, what: &'static str, len: usize, index: usize) -> Result<(), Failure> {
    if holds {
        Ok(())
    } else {
        Err(Failure {
            what,
            len,
            index,
            ..Failure::default()
        })
    }
}
