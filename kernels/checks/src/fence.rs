//! Runs a kernel right beside memory that faults.

use core::array;

use crate::cases::{Case, MAX_COLUMNS};
use crate::inputs::{Number, Pattern, Rng};
use crate::{Failure, ensure};

/// Past two words, and past every unrolled loop but AVX-512's for q15.
const MAX_LEN: usize = 70;

#[inline(never)]
pub fn run<T: Number>(case: &Case<T>, fenced: &mut [u32]) -> Result<(), Failure> {
    let fenced: &mut [T] = bytemuck::cast_slice_mut(fenced);
    let mut rng = Rng::new(0);
    let mut others = [[T::default(); MAX_LEN]; MAX_COLUMNS];
    let uniforms = array::from_fn(|_| T::from_random(rng.word()));
    for len in 0..=MAX_LEN {
        for column in 0..case.columns {
            for start in [0, fenced.len() - len] {
                for pattern in [Pattern::None, Pattern::Full, Pattern::Random] {
                    let mut on = [0; MAX_LEN.div_ceil(32)];
                    let mut out = on;
                    pattern.fill(&mut on, len, &mut rng);
                    let mask = (pattern != Pattern::None).then_some(&on[..]);
                    let mut columns = others.each_mut().map(|other| &mut other[..len]);
                    columns[column] = &mut fenced[start..][..len];
                    let result = (case.run)(columns, &uniforms, mask, &mut out);
                    ensure(result.is_ok(), "a valid call was refused", len, column)?;
                }
            }
        }
    }
    Ok(())
}
