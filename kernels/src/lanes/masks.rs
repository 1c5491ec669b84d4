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

/// What a word of a mask, or several that are full, has on.
pub enum Part {
    /// So many items in a row.
    Run(usize),
    /// Of so many items, those whose bits are set. There is at least one.
    Mixed(usize, u32),
    /// The same, and no three in a row.
    Sparse(usize, u32),
}

impl Part {
    /// The word `bits`, which is not zero and has none set from `count` on.
    #[inline(always)]
    fn of(count: usize, bits: u32) -> Self {
        let pairs = bits & bits >> 1;
        match bits {
            _ if backend::LISTS_SPARSE_WORDS && pairs & pairs >> 1 == 0 => {
                Self::Sparse(count, bits)
            }
            u32::MAX => Self::Run(WORD),
            _ => Self::Mixed(count, bits),
        }
    }
}

/// Calls `visit` with each part of `len` items that has any on, and with the index of its first.
/// `words` are just those that the items need. A run takes in a last, shorter word if `joins_tail`.
///
/// `visit` is inlined once, so it has one copy of a kernel's maths.
#[inline(always)]
pub fn walk(len: usize, words: &[u32], joins_tail: bool, mut visit: impl FnMut(usize, Part)) {
    let rest = len % WORD;
    let (mut tail, whole) = match words {
        [whole @ .., last] if rest > 0 => (last & low_bits(rest), whole),
        _ => (0, words),
    };
    let (mut words, mut start) = (whole.iter(), 0_usize.wrapping_sub(WORD));
    loop {
        start = start.wrapping_add(WORD);
        let (count, bits) = match words.next() {
            Some(0) => continue,
            Some(&word) => (WORD, word),
            None if tail == 0 => return,
            None => (rest, core::mem::take(&mut tail)),
        };
        let (first, mut part) = (start, Part::of(count, bits));
        if let Part::Run(run) = &mut part {
            core::hint::cold_path();
            while let [u32::MAX, later @ ..] = words.as_slice() {
                (words, start) = (later.iter(), start + WORD);
            }
            *run += start - first;
            if joins_tail && words.len() == 0 && tail == low_bits(rest) {
                (*run, tail) = (*run + rest, 0);
            }
        }
        visit(first, part);
    }
}

/// # Safety
///
/// `kernel` is valid for `len` elements, and is no test. `words` are just those that they need.
#[cfg(not(backend = "helium"))]
#[inline(never)]
pub unsafe fn update_masked<K: Kernel>(kernel: K, len: usize, words: &[u32]) {
    walk(
        len,
        words,
        true,
        #[inline(always)]
        // SAFETY: the caller's promise, and the walk hands over only elements below `len`.
        |start, part| unsafe {
            match part {
                Part::Run(count) => update_all(kernel.skip(start), count),
                Part::Mixed(count, bits) | Part::Sparse(count, bits) => {
                    _ = backend::mixed(kernel, start, count, bits, 0)
                }
            }
        },
    );
}

/// Runs a test on so many whole words of elements, which are on if `on` has their bits.
///
/// # Safety
///
/// `kernel` is a test that is valid for 32 elements for each word of `out`. It writes to no column,
/// unless `on` is full.
#[inline(never)]
pub unsafe fn test_whole<K: Kernel>(mut kernel: K, on: u32, out: &mut [u32]) {
    for out in out {
        // SAFETY: the caller's promise.
        merge(out, on, unsafe { backend::dense(kernel, WORD, *out) });
        kernel = kernel.skip(WORD);
    }
}

/// Replaces the bits of `word` that are `on`.
#[inline(always)]
pub fn merge(word: &mut u32, on: u32, found: u32) {
    *word ^= (*word ^ found) & on;
}

/// Runs a test on one part of a walk that does not join the tail.
///
/// # Safety
///
/// `kernel` is a test that is valid for the walk's elements, and `out` has a bit for each.
#[inline(always)]
pub unsafe fn test_part<K: Kernel>(kernel: K, start: usize, part: Part, out: &mut [u32]) {
    // SAFETY: the caller's promise.
    unsafe {
        let (words, on) = match part {
            Part::Run(count) => (count / WORD, u32::MAX),
            Part::Mixed(WORD, bits) if !K::WRITES && backend::prefers_dense::<K>(bits) => (1, bits),
            Part::Mixed(count, bits) | Part::Sparse(count, bits) => {
                let word = out.get_unchecked_mut(start / WORD);
                return merge(
                    word,
                    bits,
                    backend::mixed(kernel, start, count, bits, *word),
                );
            }
        };
        test_whole(
            kernel.skip(start),
            on,
            out.get_unchecked_mut(start / WORD..)
                .get_unchecked_mut(..words),
        );
    }
}

/// # Safety
///
/// `kernel` is a test that is valid for `len` elements. `words` and `out` are just those that they
/// need.
#[cfg(not(backend = "helium"))]
#[inline(never)]
pub unsafe fn test_masked<K: Kernel>(kernel: K, len: usize, words: &[u32], out: &mut [u32]) {
    walk(
        len,
        words,
        false,
        #[inline(always)]
        // SAFETY: the caller's promise.
        |start, part| unsafe { test_part(kernel, start, part, out) },
    );
}

#[cfg(backend = "helium")]
pub use backend::{test_masked, update_masked};

/// The elements after the last whole word are a mask of their own.
///
/// # Safety
///
/// `kernel` is a test that is valid for `len` elements, and `out` has just the words that they need.
#[inline(always)]
pub unsafe fn test_all<K: Kernel>(kernel: K, len: usize, out: &mut [u32]) {
    // SAFETY: the caller's promise.
    unsafe {
        let (whole, last) = out.split_at_mut_unchecked(len / WORD);
        test_whole(kernel, u32::MAX, whole);
        if !last.is_empty() {
            test_masked(kernel.skip(len - len % WORD), len % WORD, &[u32::MAX], last);
        }
    }
}
