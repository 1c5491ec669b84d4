//! Runs a kernel right beside memory that faults.

use crate::batch::Batch;
use crate::case::{Case, no_columns};
use crate::inputs::{Pattern, Rng};
use crate::{Effort, Failure, ensure};

const PATTERNS: [Pattern; 3] = [Pattern::None, Pattern::Full, Pattern::Random];

/// Puts each slice in turn at the start of `fenced`, with the next one at its end.
pub fn run(
    case: &Case,
    effort: Effort,
    fenced: &mut [u32],
    pool: &mut [u32],
) -> Result<(), Failure> {
    let mut rng = Rng::new(0);
    let mut batch = Batch::new(case);
    batch.draw(&mut rng);
    fenced.fill_with(|| rng.word());
    let (front, back) = fenced.split_at_mut(fenced.len() / 2);

    // The columns come first, then the mask and the output.
    let count = case.columns().len();
    let slices = count + 1 + usize::from(case.signature.is_test);
    let widest = (0..count).fold(1, |widest, column| case.bytes(column, 1).max(widest));
    let max_len = (size_of_val(front) / widest).min(effort.max_fenced_len);
    let stride = (widest * max_len).div_ceil(4);
    pool[..(count + 2) * stride].fill_with(|| rng.word());

    for len in 0..=max_len {
        for first in 0..slices {
            for pattern in PATTERNS {
                let (mut front, mut back) = (Some(&mut *front), Some(&mut *back));
                let mut unfenced = pool.chunks_mut(stride);
                let mut place = |slice: usize, bytes: usize| -> &mut [u8] {
                    if let Some(back) = back.take_if(|_| slice == (first + 1) % slices) {
                        let start = size_of_val(back) - bytes;
                        return &mut bytemuck::cast_slice_mut(back)[start..];
                    }
                    let words = front
                        .take_if(|_| slice == first)
                        .or_else(|| unfenced.next());
                    &mut bytemuck::cast_slice_mut(words.expect("room in the pool"))[..bytes]
                };
                let mut columns = no_columns();
                for (column, bytes) in columns.iter_mut().enumerate().take(count) {
                    *bytes = place(column, case.bytes(column, len));
                }
                let [on, out] = [count, count + 1]
                    .map(|slice| bytemuck::cast_slice_mut(place(slice, 4 * len.div_ceil(32))));
                pattern.fill(on, len, &mut rng);
                let mask = (pattern != Pattern::None).then_some(&*on);
                let result = case.call(columns, &batch.uniforms, mask, out);
                ensure(result.is_ok(), "a valid call was refused", len, first)?;
            }
        }
    }
    Ok(())
}
