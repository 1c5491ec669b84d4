//! Checks a call's lengths, and walks its mask.

use super::{Kernel, WORD, backend, low_bits};
use crate::{Element, Error, Mask};

/// Refuses a column whose length is not that of the first.
#[inline(always)]
pub fn check_length(expected: usize, found: usize) -> Result<(), Error> {
    if expected == found {
        Ok(())
    } else {
        Err(Error::UnequalLengths { expected, found })
    }
}

/// The words that hold `len` bits. A slice's length is too small to overflow here.
#[inline(always)]
fn words_for(len: usize) -> usize {
    len.wrapping_add(WORD - 1) / WORD
}

/// The words of `mask` that stand for `len` elements.
#[inline(always)]
fn trim(mask: &[u32], len: usize) -> Result<&[u32], Error> {
    let (needed_words, found_words) = (words_for(len), mask.len());
    mask.get(..needed_words).ok_or(Error::ShortMask {
        needed_words,
        found_words,
    })
}

/// Runs a kernel that has no result on the elements that are on.
///
/// # Safety
///
/// `kernel` is valid for `len` elements.
#[inline(always)]
pub unsafe fn update<T: Element, K: Kernel<T>>(
    kernel: K,
    len: usize,
    mask: Mask<'_>,
) -> Result<(), Error> {
    match mask {
        // SAFETY: the caller's promise.
        None => unsafe { update_all(kernel, len) },
        Some(mask) => {
            let words = trim(mask, len)?;
            // SAFETY: the caller's promise.
            unsafe { update_masked(kernel, len, words) }
        }
    }
    Ok(())
}

/// Out of line, so that an image has one copy of each kernel's main loop.
///
/// # Safety
///
/// `kernel` is valid for `len` elements.
#[inline(never)]
unsafe fn update_all<T: Element, K: Kernel<T>>(kernel: K, len: usize) {
    // SAFETY: the caller's promise.
    unsafe { backend::dense(kernel, len) };
}

/// # Safety
///
/// `kernel` is valid for `left` elements.
#[inline(never)]
unsafe fn update_masked<T: Element, K: Kernel<T>>(mut kernel: K, mut left: usize, words: &[u32]) {
    let mut words = words.iter();
    while left > 0 {
        // Full words in a row become one run, and so does a last word that is on to the end.
        let mut run = 0;
        let mut bits = loop {
            match words.next() {
                Some(&u32::MAX) => run += WORD,
                Some(&word) => break word,
                None => break 0,
            }
        };
        let mut count = WORD;
        if run + WORD > left {
            run = run.min(left);
            count = left - run;
            let inside = !u32::MAX.wrapping_shl(count as u32);
            bits &= inside;
            if bits == inside {
                (run, count, bits) = (left, 0, 0);
            }
        }
        if run > 0 {
            // SAFETY: `run` is at most `left`.
            unsafe { update_all(kernel, run) };
            kernel = kernel.skip(run);
            left -= run;
        }
        if bits != 0 {
            // SAFETY: `count` is at most `left` and 32, and `bits` has none set from `count` on.
            unsafe { backend::mixed(kernel, count, bits) };
        }
        kernel = kernel.skip(count);
        left -= count;
    }
}

/// Runs a test on the elements that are on, and writes their bits to `out`.
///
/// # Safety
///
/// `kernel` is valid for `len` elements.
#[inline(always)]
pub unsafe fn test<T: Element, K: Kernel<T>>(
    kernel: K,
    len: usize,
    mask: Mask<'_>,
    out: &mut [u32],
) -> Result<(), Error> {
    let words = match mask {
        Some(mask) => trim(mask, len)?,
        None => &[],
    };
    let (needed_words, found_words) = (words_for(len), out.len());
    let out = out.get_mut(..needed_words).ok_or(Error::ShortOutput {
        needed_words,
        found_words,
    })?;
    // SAFETY: the caller's promise, and `out` has just the words that `len` elements need.
    unsafe { test_words(kernel, len, words, out) };
    Ok(())
}

/// Where `words` has run out, every element is on.
///
/// # Safety
///
/// `kernel` is valid for `left` elements, and `out` has no word beyond those that they need.
#[inline(never)]
unsafe fn test_words<T: Element, K: Kernel<T>>(
    mut kernel: K,
    mut left: usize,
    words: &[u32],
    out: &mut [u32],
) {
    let mut words = words.iter();
    for out in out {
        let count = left.min(WORD);
        let inside = low_bits(count);
        let bits = words.next().map_or(inside, |word| word & inside);
        if bits != 0 {
            let is_dense = bits == inside
                || (!K::WRITES && (backend::DENSE_TEST_FROM..).contains(&bits.count_ones()));
            // SAFETY: `count` is from 1 to 32 and at most `left`, and `bits` has none set beyond.
            let found = unsafe {
                if is_dense {
                    backend::dense(kernel, count)
                } else {
                    backend::mixed(kernel, count, bits)
                }
            };
            *out = (*out & !bits) | (found & bits);
        }
        kernel = kernel.skip(WORD);
        left -= count;
    }
}
