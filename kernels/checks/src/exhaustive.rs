//! Tries every value of 16 bits of a kernel's input, with the rest of it random.

use crate::Failure;
use crate::batch::{Batch, ROWS};
use crate::case::Case;
use crate::inputs::Rng;

/// Where the upper eight of those bits go. The lower eight go in the last column.
#[derive(Clone, Copy)]
enum Upper {
    SameColumn,
    ColumnBefore,
    Uniform,
    Nowhere,
}

/// Checks a kernel that has few inputs and ends in a narrow column, and returns `None` for others.
pub fn run(batch: &mut Batch<'_>) -> Option<Result<(), Failure>> {
    let upper = upper(batch.case)?;
    let last = batch.case.columns().len() - 1;
    let highs = if matches!(upper, Upper::Nowhere) {
        1
    } else {
        256
    };
    let mut rng = Rng::new(2);
    Some((0..highs).try_for_each(|high| {
        (0..256).step_by(ROWS).try_for_each(|first| {
            batch.draw(&mut rng);
            let mut base = 0;
            match upper {
                Upper::SameColumn => base = high << 8,
                Upper::ColumnBefore => batch.before[last - 1].fill(high),
                Upper::Uniform => batch.uniforms[0] = high,
                Upper::Nowhere => {}
            }
            for (cell, low) in batch.before[last].iter_mut().zip(first..) {
                *cell = base | low & 0xff;
            }
            batch.check()
        })
    }))
}

fn upper(case: &Case) -> Option<Upper> {
    let (columns, uniforms) = (case.columns(), case.uniforms());
    if columns.len() + uniforms.len() > 3 || case.signature.fields > 1 {
        return None;
    }
    Some(match (columns, uniforms) {
        ([.., last], _) if last.bytes == 4 => return None,
        ([.., last], _) if last.bytes == 2 => Upper::SameColumn,
        (_, [first, ..]) if first.bytes == 1 => Upper::Uniform,
        ([.., before, _], _) if before.bytes == 1 => Upper::ColumnBefore,
        _ => Upper::Nowhere,
    })
}
