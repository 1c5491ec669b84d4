//! Walks a mask.

use super::{Kernel, WORD, backend, low_bits};

/// Out of line, so that an image has one copy of each kernel's main loop.
///
/// # Safety
///
/// `kernel` is valid for `len` elements, and is no test.
#[inline(never)]
pub unsafe fn update_all<K: Kernel>(kernel: K, len: usize) {
    // SAFETY: the caller's promise.
    unsafe { backend::dense(kernel, len, 0) };
}

/// # Safety
///
/// `kernel` is valid for `len` elements, and is no test. `words` are just those that they need.
#[inline(never)]
pub unsafe fn update_masked<K: Kernel>(kernel: K, len: usize, words: &[u32]) {
    // SAFETY: the caller's promise, and the walk hands over only elements below `len`.
    unsafe {
        walk(
            kernel,
            (len, 1),
            words,
            #[inline(always)]
            |kernel, count, bits| _ = backend::mixed(kernel, count, bits, 0),
        );
    }
}

/// Runs `kernel` on each run of full words. For each other word that has a bit set, it calls `mixed`
/// with the kernel at its first item, the items that it has, and its bits for those.
///
/// # Safety
///
/// `kernel` is valid for `left` items of `fields` elements each, and is no test. `words` are just
/// those that the items need.
#[inline(always)]
pub unsafe fn walk<K: Kernel>(
    mut kernel: K,
    (mut left, fields): (usize, usize),
    words: &[u32],
    mixed: impl Fn(K, usize, u32),
) {
    let mut words = words.iter();
    while let Some(&word) = words.next() {
        let (mut bits, mut count) = (word, WORD);
        if left < WORD {
            (bits, count) = (word & low_bits(left), left);
        }
        // A last word that is on to the end is a run too.
        if bits == low_bits(count) {
            while let [u32::MAX, rest @ ..] = words.as_slice() {
                (words, count) = (rest.iter(), count + WORD);
            }
            count = count.min(left);
            // SAFETY: `count` is at most `left`.
            unsafe { update_all(kernel, count.wrapping_mul(fields)) };
        } else if bits != 0 {
            mixed(kernel, count, bits);
        }
        kernel = kernel.skip(count.wrapping_mul(fields));
        left -= count;
    }
}

/// Where `words` has run out, every element is on.
///
/// # Safety
///
/// `kernel` is a test that is valid for `left` elements, and `out` has just the words that they need.
#[inline(never)]
pub unsafe fn test_words<K: Kernel>(
    mut kernel: K,
    mut left: usize,
    words: &[u32],
    out: &mut [u32],
) {
    let mut words = words.iter();
    for out in out {
        let (mut bits, mut count) = (words.next().copied().unwrap_or(u32::MAX), WORD);
        if left < WORD {
            (bits, count) = (bits & low_bits(left), left);
        }
        if bits != 0 {
            let is_dense = bits == u32::MAX
                || (!K::WRITES && count == WORD && backend::prefers_dense::<K>(bits));
            // SAFETY: `count` is from 1 to 32 and at most `left`, and `bits` has none set beyond.
            let found = unsafe {
                if is_dense {
                    backend::dense(kernel, WORD, *out)
                } else {
                    backend::mixed(kernel, count, bits, *out)
                }
            };
            *out ^= (*out ^ found) & bits;
        }
        kernel = kernel.skip(WORD);
        left = left.wrapping_sub(WORD);
    }
}
