//! Kernels over many ticks, and those whose columns the other checks have no shape for.
//!
//! Each runs on channels that are all alike, of which a mask leaves some off.

mod columns;
mod settling;

use crate::{Failure, Outcome, ensure};

/// More than a word of a mask, and no multiple of a vector.
const LEN: usize = 37;
const MASK: ecs_kernels::Mask<'static> = Some(&[0xfff7_00ff, 0x11]);

type Scenario = (&'static str, fn() -> Result<(), Failure>);

pub fn run(report: &mut dyn FnMut(Outcome)) {
    for &(kernel, scenario) in settling::ALL.iter().chain(columns::ALL) {
        report(Outcome {
            check: "scenario",
            kernel,
            format: "any",
            result: scenario(),
        });
    }
}

fn is_on(index: usize) -> bool {
    MASK.is_some_and(|words| crate::inputs::bit(words, index))
}

/// The value of the channels that are on, if they agree and the others are still at `start`.
#[track_caller]
fn agreed<T: Copy + PartialEq>(column: [T; LEN], start: T) -> Result<T, Failure> {
    let is_right = |index: usize| column[index] == if is_on(index) { column[0] } else { start };
    expect((0..LEN).all(is_right)).map(|()| column[0])
}

/// A failure has the line for its index.
#[track_caller]
fn expect(holds: bool) -> Result<(), Failure> {
    ensure(
        holds,
        "the line with this index fails",
        LEN,
        core::panic::Location::caller().line() as usize,
    )
}
