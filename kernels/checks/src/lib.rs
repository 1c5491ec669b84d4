//! Checks every kernel of `ecs-kernels` against a plain reference.
//!
//! The same checks run in the host's tests and in a firmware image, so they need no heap.
//! `cases` and `custom` list the kernels, each with a reference in the arithmetic of `reference`.
//! A `batch` compares the two, and the other modules are the checks.

#![no_std]
#![forbid(unsafe_code)]

mod batch;
mod case;
mod cases;
mod checksums;
mod custom;
mod exhaustive;
mod fence;
mod format;
mod inputs;
mod literals;
mod outcome;
pub mod reductions;
mod reference;
mod refusals;
mod scenarios;
mod sweep;

pub use outcome::{Accuracy, Failure, Inputs, Outcome};

use batch::Batch;
use case::{Case, Mode, Table};
use inputs::Rng;
use outcome::ensure;

/// Room for the columns of the widest case at every short length.
pub type Pool = [u32; 10_500];

/// How much the checks try. At any effort they cover every length from 0 to 130.
#[derive(Clone, Copy, Debug)]
pub struct Effort {
    /// How many of the eleven pairings of a mask with offsets each length gets, in rotation.
    pub calls_per_len: usize,
    /// How many lengths share their uniforms and elements.
    pub lens_per_batch: usize,
    /// The longest slice beside a fence.
    pub max_fenced_len: usize,
    /// How many batches of 37 elements measure an approximation.
    pub accuracy_batches: u32,
}

impl Effort {
    /// For a desktop.
    pub const NATIVE: Self = Self {
        calls_per_len: 11,
        lens_per_batch: 1,
        max_fenced_len: 130,
        accuracy_batches: 2000,
    };

    /// As much as an emulator does in some seconds.
    pub const EMULATED: Self = Self {
        calls_per_len: 3,
        lens_per_batch: 4,
        max_fenced_len: 67,
        accuracy_batches: 100,
    };
}

/// Checks results, guards, refusals and checksums, and hands each outcome to `report`.
pub fn run(effort: Effort, pool: &mut Pool, report: &mut dyn FnMut(Outcome)) {
    let mut literals = 0;
    each_case(&mut |case| {
        report(outcome("sweep", case, sweep::run(case, effort, pool)));
        report(outcome("refusals", case, refusals::run(case, pool)));
        for literal in literals::of(case) {
            report(outcome("literals", case, literals::run(case, literal)));
            literals += 1;
        }
        if checksums::applies(case) {
            report(outcome("checksum", case, checksums::run(case)));
        }
    });
    let all_ran = literals == literals::LITERALS.len();
    report(Outcome {
        check: "literals",
        kernel: "any",
        format: "any",
        result: ensure(all_ran, "a literal names no case", 0, literals),
    });
    scenarios::run(report);
    reductions::run(report);
}

/// Runs every kernel with each slice in turn at either end of `fenced`, which has at least 1024
/// words. The caller makes the memory on both sides of it fault, which catches even a stray read.
pub fn at_fences(
    effort: Effort,
    fenced: &mut [u32],
    pool: &mut Pool,
    report: &mut dyn FnMut(Outcome),
) {
    each_case(&mut |case| {
        report(outcome(
            "fences",
            case,
            fence::run(case, effort, fenced, pool),
        ))
    });
    reductions::at_fences(fenced, report);
}

/// Tries every 16-bit value, or every pair of 8-bit ones, on each kernel with at most three inputs
/// whose name `is_wanted`.
pub fn exhaust(is_wanted: fn(&str, &str) -> bool, report: &mut dyn FnMut(Outcome)) {
    each_case(&mut |case| {
        if is_wanted(case.name, case.format)
            && let Some(result) = exhaustive::run(&mut Batch::new(case))
        {
            report(outcome("exhaustive", case, result));
        }
    });
}

/// Measures the worst error of each of the library's approximations, which must keep its bound.
pub fn measure(effort: Effort, show: &mut dyn FnMut(Accuracy), report: &mut dyn FnMut(Outcome)) {
    let mut visit = |case: &Case| {
        let is_fast_float = case.mode != Mode::Strict && case.columns()[0].is_float();
        if !(is_fast_float || case.mode == Mode::Strict && checksums::applies(case)) {
            return;
        }
        let (mut batch, mut rng) = (Batch::new(case), Rng::new(4));
        let result = (0..effort.accuracy_batches).try_for_each(|_| {
            batch.draw(&mut rng);
            batch.check()
        });
        let (bound, error) = batch.tally.bound_and_error;
        if bound > 0.0 {
            show(Accuracy {
                kernel: case.name,
                format: case.format,
                error: error as f32,
                bound: bound as f32,
            });
        }
        report(outcome("accuracy", case, result));
    };
    cases::add_all(&mut Table::new(&mut visit));
}

/// Hands `show` each kernel that `checksums.txt` should list, its format and its checksum.
pub fn checksums(mut show: impl FnMut(&str, &str, Result<u32, Failure>)) {
    cases::add_all(&mut Table::new(&mut |case| {
        if case.mode == Mode::Strict && checksums::applies(case) {
            show(case.name, case.format, checksums::compute(case));
        }
    }));
}

fn each_case(visit: &mut dyn FnMut(&Case)) {
    let table = &mut Table::new(visit);
    cases::add_all(table);
    cases::structs::add(table);
    custom::add_all(table);
}

fn outcome(check: &'static str, case: &Case, result: Result<(), Failure>) -> Outcome {
    Outcome {
        check,
        kernel: case.name,
        format: case.format,
        result,
    }
}
