//! Refuses slices of unequal length, short masks and short outputs.

use crate::{Error, WORD};

/// Refuses a slice whose length is not that of the first.
#[inline(always)]
pub fn length(expected: usize, found: usize) -> Result<(), Error> {
    if expected == found {
        Ok(())
    } else {
        Err(Error::UnequalLengths { expected, found })
    }
}

/// The words of `mask` that stand for `len` elements. `len` may be any number at all, since
/// `count` has no slice.
#[inline(always)]
pub fn trim(mask: &[u32], len: usize) -> Result<&[u32], Error> {
    let (needed_words, found_words) = (len.div_ceil(WORD), mask.len());
    mask.get(..needed_words).ok_or(Error::ShortMask {
        needed_words,
        found_words,
    })
}

/// The words of `out` that stand for `len` elements.
#[inline(always)]
pub fn trim_output(out: &mut [u32], len: usize) -> Result<&mut [u32], Error> {
    let (needed_words, found_words) = (len.div_ceil(WORD), out.len());
    out.get_mut(..needed_words).ok_or(Error::ShortOutput {
        needed_words,
        found_words,
    })
}
