//! Bad arguments give the right error, and change nothing.

use core::array;

use ecs_kernels::{Error, Mask};

use crate::cases::{Case, MAX_COLUMNS};
use crate::inputs::{Number, Rng};
use crate::{Failure, ensure};

const ROOM: usize = 66;

#[inline(never)]
pub fn run<T: Number>(case: &Case<T>) -> Result<(), Failure> {
    for (len, needed_words) in [(1, 1), (32, 1), (33, 2), (65, 3)] {
        let (lens, found_words) = ([len; MAX_COLUMNS], needed_words - 1);
        let short = &[u32::MAX; 2][..found_words];
        let error = Error::ShortMask {
            needed_words,
            found_words,
        };
        expect(case, lens, Some(short), needed_words, error)?;
        if case.is_test {
            let error = Error::ShortOutput {
                needed_words,
                found_words,
            };
            expect(case, lens, None, found_words, error)?;
        }
        for column in 1..case.columns {
            for found in [0, len - 1, len + 1] {
                let mut lens = lens;
                lens[column] = found;
                expect(
                    case,
                    lens,
                    None,
                    3,
                    Error::UnequalLengths {
                        expected: len,
                        found,
                    },
                )?;
            }
        }
    }
    Ok(())
}

fn expect<T: Number>(
    case: &Case<T>,
    lens: [usize; MAX_COLUMNS],
    mask: Mask<'_>,
    out_words: usize,
    error: Error,
) -> Result<(), Failure> {
    const OUT: [u32; 3] = [0x5555_5555; 3];
    let mut rng = Rng::new(0);
    let mut random = || T::from_random(rng.word());
    let before: [[T; ROOM]; MAX_COLUMNS] = array::from_fn(|_| array::from_fn(|_| random()));
    let uniforms = array::from_fn(|_| random());
    let (mut after, mut out) = (before, OUT);
    let mut whole = after.iter_mut();
    let columns = lens.map(|len| &mut whole.next().expect("one for each length")[..len]);

    let result = (case.run)(columns, &uniforms, mask, &mut out[..out_words]);
    ensure(result == Err(error), "not the expected error", lens[0], 0)?;
    let mut pairs = before.as_flattened().iter().zip(after.as_flattened());
    let is_unchanged = pairs.all(|(before, after)| before.bits() == after.bits()) && out == OUT;
    ensure(is_unchanged, "a refused call wrote something", lens[0], 0)
}
