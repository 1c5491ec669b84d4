//! Runs a kernel over lengths, offsets and masks, and checks every element and its surroundings.

use core::array;

use crate::cases::{Case, Columns, MAX_COLUMNS, Observed, Uniforms};
use crate::inputs::{Number, Pattern, Rng, bit};
use crate::{Failure, ensure};

const MAX_SHORT_LEN: usize = 130;
const MAX_LEN: usize = 2040;
/// The longest mask, and a word that must be ignored.
const WORDS: usize = MAX_LEN.div_ceil(32) + 1;

/// The elements before a column's first offset, and after its last, that must not change.
const GUARD: usize = 2;
const MAX_OFFSET: usize = 3;

#[derive(Clone, Copy)]
enum Offsets {
    /// Every column is word-aligned.
    Zero,
    /// No q15 column is.
    One,
    Random,
}

const SCENARIOS: [(Pattern, Offsets); 9] = [
    (Pattern::None, Offsets::Zero),
    (Pattern::None, Offsets::One),
    (Pattern::None, Offsets::Random),
    (Pattern::Full, Offsets::Random),
    (Pattern::Exact, Offsets::Zero),
    (Pattern::Empty, Offsets::Random),
    (Pattern::Sparse, Offsets::Random),
    (Pattern::Random, Offsets::Random),
    (Pattern::Runs, Offsets::Random),
];

#[repr(align(4))]
struct Pool<T, const POOL: usize> {
    before: [T; POOL],
    after: [T; POOL],
}

/// Sweeps `case`, and hands `record` the results of the first round's short lengths.
#[inline(never)]
pub fn run<T: Number, const POOL: usize>(
    case: &Case<T>,
    rounds: u32,
    record: &mut dyn FnMut(&[u8]),
) -> Result<(), Failure> {
    let mut pool = Pool {
        before: [T::default(); POOL],
        after: [T::default(); POOL],
    };
    let longest = (POOL / case.columns - stride(0) - 1).min(MAX_LEN);
    let long = [longest / 32 * 32, longest - 1, longest];
    for round in 0..rounds {
        let mut rng = Rng::new(round.into());
        for (nth, len) in (0..=MAX_SHORT_LEN).chain(long).enumerate() {
            for scenario in SCENARIOS {
                let (after, out) = pool.call(case, len, scenario, &mut rng)?;
                if round == 0 && nth <= MAX_SHORT_LEN {
                    record(bytemuck::cast_slice(after));
                    record(bytemuck::cast_slice(&out[..len.div_ceil(32)]));
                }
            }
        }
    }
    Ok(())
}

/// The elements from one column's guard to the next one's. It is even, to keep q15 aligned.
fn stride(len: usize) -> usize {
    (len + MAX_OFFSET + 2 * GUARD).next_multiple_of(2)
}

impl<T: Number, const POOL: usize> Pool<T, POOL> {
    /// Makes and checks one call. Returns the columns with their guards, and the output.
    fn call(
        &mut self,
        case: &Case<T>,
        len: usize,
        (pattern, offsets): (Pattern, Offsets),
        rng: &mut Rng,
    ) -> Result<(&[T], [u32; WORDS]), Failure> {
        let stride = stride(len);
        let before = &mut self.before[..case.columns * stride];
        let after = &mut self.after[..case.columns * stride];
        before.fill_with(|| T::from_random(rng.word()));
        let uniforms: Uniforms<T> = array::from_fn(|_| T::from_random(rng.word()));
        // Random values would seldom be equal to a bound or a threshold.
        for _ in 0..len / 16 {
            before[rng.word() as usize % before.len()] = uniforms[0];
        }
        after.copy_from_slice(before);

        let starts: [usize; MAX_COLUMNS] = array::from_fn(|_| match offsets {
            Offsets::Zero => GUARD,
            Offsets::One => GUARD + 1,
            Offsets::Random => GUARD + rng.word() as usize % (MAX_OFFSET + 1),
        });
        let mut strides = after.chunks_mut(stride);
        let columns: Columns<'_, T> = starts.map(|start| match strides.next() {
            Some(stride) => &mut stride[start..][..len],
            None => &mut [],
        });

        // Half of the calls get a mask and an output with a word to spare.
        let words = len.div_ceil(32) + rng.word() as usize % 2;
        let (mut on, mut out_before) = ([0; WORDS], [0; WORDS]);
        pattern.fill(&mut on[..words], len, rng);
        out_before[..len.div_ceil(32) + 1].fill_with(|| rng.word());
        let mut out = out_before;
        let mask = (pattern != Pattern::None).then_some(&on[..words]);
        let result = (case.run)(columns, &uniforms, mask, &mut out[..words]);
        ensure(result.is_ok(), "a valid call was refused", len, 0)?;

        // Each right result is copied to `before`, so that any other change shows as a difference.
        for index in (0..len).filter(|&index| bit(&on, index)) {
            let mut observed = Observed {
                before: Default::default(),
                after: Default::default(),
                uniforms: &uniforms,
                bit: bit(&out, index),
            };
            for (column, start) in starts.iter().enumerate().take(case.columns) {
                let at = column * stride + start + index;
                (observed.before[column], observed.after[column]) = (before[at], after[at]);
                if column < case.written {
                    before[at] = after[at];
                }
            }
            if !(case.is_right)(&observed) {
                return Err(Failure {
                    what: "a wrong result",
                    len,
                    index,
                    columns: array::from_fn(|c| {
                        [observed.before[c].bits(), observed.after[c].bits()]
                    }),
                    uniform: uniforms[0].bits(),
                });
            }
            if case.is_test && observed.bit != bit(&out_before, index) {
                out_before[index / 32] ^= 1 << (index % 32);
            }
        }
        for (at, (before, after)) in before.iter().zip(&*after).enumerate() {
            let what = "a guard, an input or a masked-off element changed";
            ensure(before.bits() == after.bits(), what, len, at)?;
        }
        for word in 0..=len.div_ceil(32) {
            let what = "an output bit changed that should have been left";
            ensure(out[word] == out_before[word], what, len, word)?;
        }
        Ok((after, out))
    }
}
