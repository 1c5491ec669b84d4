//! Bad arguments give the right error, and change nothing.

use ecs_kernels::{Error, Mask};

use crate::batch::Batch;
use crate::case::{Case, MAX_COLUMNS, no_columns};
use crate::inputs::Rng;
use crate::{Failure, ensure};

pub fn run(case: &Case, pool: &mut [u32]) -> Result<(), Failure> {
    let mut batch = Batch::new(case);
    batch.draw(&mut Rng::new(1));
    let mut expect =
        |lens, mask: Mask<'_>, out_words, error| expect(&batch, pool, lens, mask, out_words, error);
    for (len, needed_words) in [(1, 1), (32, 1), (33, 2), (65, 3)] {
        let (lens, found_words) = ([len; MAX_COLUMNS], needed_words - 1);
        let error = Error::ShortMask {
            needed_words,
            found_words,
        };
        let full = &[u32::MAX; 3];
        expect(lens, Some(&full[..found_words]), needed_words, error)?;
        if case.signature.is_test {
            let error = Error::ShortOutput {
                needed_words,
                found_words,
            };
            expect(lens, None, found_words, error)?;
            expect(lens, Some(full), found_words, error)?;
        }
    }
    if case.columns().len() == 1 {
        return Ok(());
    }
    for column in 0..case.columns().len() {
        for (len, odd) in [(0, 1), (1, 0), (8, 9), (33, 32)] {
            let mut lens = [len; MAX_COLUMNS];
            lens[column] = odd;
            let (expected, found) = (lens[0], lens[column.max(1)]);
            for mask in [None, Some(&[u32::MAX; 2][..])] {
                expect(lens, mask, 2, Error::UnequalLengths { expected, found })?;
            }
        }
    }
    Ok(())
}

fn expect(
    batch: &Batch<'_>,
    pool: &mut [u32],
    lens: [usize; MAX_COLUMNS],
    mask: Mask<'_>,
    out_words: usize,
    error: Error,
) -> Result<(), Failure> {
    const OUT: [u32; 3] = [0x5555_5555; 3];
    let case = batch.case;
    let (mut columns, mut rest, mut out) = (no_columns(), pool, OUT);
    for (column, format) in case.columns().iter().enumerate() {
        let bytes = case.bytes(column, lens[column]);
        let words = rest
            .split_off_mut(..bytes.div_ceil(4))
            .expect("room in the pool");
        columns[column] = &mut bytemuck::cast_slice_mut(words)[..bytes];
        format.store(columns[column], &batch.before[column], 0);
    }

    let lent = columns.each_mut().map(|column| &mut **column);
    let result = case.call(lent, &batch.uniforms, mask, &mut out[..out_words]);
    ensure(result == Err(error), "not the expected error", lens[0], 0)?;
    ensure(out == OUT, "a refused call wrote bits", lens[0], 0)?;
    for (column, format) in case.columns().iter().enumerate() {
        let mut before = batch.before[column].iter().cycle();
        let changed = format.find_refused(columns[column], |bits| before.next() == Some(&bits));
        ensure(
            changed.is_none(),
            "a refused call wrote to this column",
            lens[0],
            column,
        )?;
    }
    Ok(())
}
