//! Walks a mask, which has a bit for each item: for an element, or for all the fields of a struct.
//!
//! The work is in functions that are not inlined, so that an image has one copy of each loop, and
//! each loop has the registers to itself.

use super::call::fields;
use super::{Kernel, WORD, as_written, backend, low_bits, structs};
use crate::Homogeneous;

/// Words of a mask, and the items that they stand for.
#[derive(Clone, Copy)]
pub struct Words<'a> {
    /// There is at least one, and the first is not full.
    pub words: &'a [u32],
    /// The items of each word. It is below 32 only for a last word that is alone, and that has no
    /// bit set beyond them.
    pub count: usize,
}

impl Words<'_> {
    /// Calls `visit` with the first item's index and the bits of each word that has any set. It stops
    /// before one for which that returns `false`, and returns how many it has passed.
    #[inline(always)]
    pub fn each_while(self, mut visit: impl FnMut(usize, u32) -> bool) -> usize {
        let mut start = 0;
        for &bits in self.words {
            as_written();
            if bits != 0 && !visit(start, bits) {
                break;
            }
            start += WORD;
        }
        start / WORD
    }
}

enum Part<'a> {
    /// So many items that are all on.
    Run(usize),
    Mixed(Words<'a>),
}

/// Splits `len` items into parts, and calls `visit` with each and the index of its first item. Of
/// mixed words, that does at least one, and returns how many.
///
/// `words` are just those that the items need. A run takes in a last, shorter word if `joins_tail`.
#[inline(always)]
fn walk(
    len: usize,
    words: &[u32],
    joins_tail: bool,
    mut visit: impl FnMut(usize, Part<'_>) -> usize,
) {
    let (whole, rest) = (words.get(..len / WORD).unwrap_or_default(), len % WORD);
    let mut tail = words
        .get(whole.len())
        .map_or(0, |last| last & low_bits(rest));
    let mut done = 0;
    while let Some(words @ [first, ..]) = whole.get(done..) {
        as_written();
        let start = done * WORD;
        if *first != u32::MAX {
            done += visit(start, Part::Mixed(Words { words, count: WORD }));
            continue;
        }
        let is_full = |&&word: &&u32| {
            as_written();
            word == u32::MAX
        };
        done += words.iter().take_while(is_full).count();
        let mut end = done * WORD;
        if joins_tail && done == whole.len() && tail == low_bits(rest) {
            (end, tail) = (len, 0);
        }
        visit(start, Part::Run(end - start));
    }
    if tail != 0 {
        visit(
            len - rest,
            Part::Mixed(Words {
                words: &[tail],
                count: rest,
            }),
        );
    }
}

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
/// `kernel` is valid for `len` items that have the fields of `V`, and is no test. `words` are just
/// those that they need.
#[inline(never)]
pub unsafe fn update_masked<K: Kernel, V: Homogeneous>(kernel: K, len: usize, words: &[u32]) {
    let fields = const { fields::<V>() };
    walk(
        len,
        words,
        true,
        #[inline(always)]
        |start, part| {
            let kernel = kernel.skip(start * fields);
            // SAFETY: the caller's promise, and the walk hands over only items below `len`.
            unsafe {
                match part {
                    Part::Run(count) => update_all(kernel, count * fields),
                    Part::Mixed(words) => return backend::update_words::<K, V>(kernel, words),
                }
            }
            0
        },
    );
}

/// Runs a kernel on words until one that the back end has a better loop for. Returns how many.
///
/// # Safety
///
/// `kernel` is valid for their items, which have the fields of `V`, and is no test.
#[inline(never)]
pub unsafe fn update_words<K: Kernel, V: Homogeneous>(kernel: K, words: Words<'_>) -> usize {
    words.each_while(
        #[inline(always)]
        |start, bits| {
            let is_mixed = backend::stays_mixed::<K, V>(bits);
            if is_mixed {
                // SAFETY: the caller's promise.
                unsafe { structs::mixed::<K, V>(kernel, start, words.count, bits) };
            }
            is_mixed
        },
    )
}

/// Runs a test on whole words of elements, and keeps its bits for those that are `on`.
///
/// # Safety
///
/// `kernel` is a test that is valid for 32 elements for each word of `out`. It writes to no column,
/// unless `on` is full.
#[inline(never)]
unsafe fn test_whole<K: Kernel>(mut kernel: K, on: u32, out: &mut [u32]) {
    for out in out {
        as_written();
        // SAFETY: the caller's promise.
        *out ^= (*out ^ unsafe { backend::dense(kernel, WORD, *out) }) & on;
        kernel = kernel.skip(WORD);
    }
}

/// As [`update_words`], for a test.
///
/// # Safety
///
/// `kernel` is a test that is valid for the words' elements, and `out` has a bit for each.
#[inline(never)]
pub unsafe fn test_words<K: Kernel>(kernel: K, words: Words<'_>, out: &mut [u32]) -> usize {
    words.each_while(
        #[inline(always)]
        |start, bits| {
            // Where a full word would count as dense, a sparse one needs no second look.
            let is_dense = !K::WRITES && backend::prefers_dense::<K>(bits);
            let may_leave = is_dense || K::WRITES || !backend::prefers_dense::<K>(u32::MAX);
            if may_leave && !backend::stays_mixed::<K, u8>(bits) {
                return false;
            }
            // SAFETY: the caller's promise.
            unsafe {
                let out = out.get_unchecked_mut(start / WORD);
                if is_dense && words.count == WORD {
                    test_whole(kernel.skip(start), bits, core::slice::from_mut(out));
                } else {
                    let found = backend::mixed(kernel, start, words.count, bits, *out);
                    // Only vectors change the bits of elements that are off.
                    *out = match cfg!(any(backend = "wide", backend = "helium")) {
                        true => *out & !bits | found & bits,
                        false => found,
                    };
                }
            }
            true
        },
    )
}

/// # Safety
///
/// `kernel` is a test that is valid for `len` elements. `words` and `out` are just those that they
/// need.
#[inline(never)]
pub unsafe fn test_masked<K: Kernel>(kernel: K, len: usize, words: &[u32], out: &mut [u32]) {
    walk(
        len,
        words,
        false,
        #[inline(always)]
        |start, part| {
            // SAFETY: the caller's promise. The walk hands over only elements below `len`, and runs
            // of whole words.
            unsafe {
                let (kernel, out) = (kernel.skip(start), out.get_unchecked_mut(start / WORD..));
                match part {
                    Part::Run(count) => {
                        test_whole(kernel, u32::MAX, out.get_unchecked_mut(..count / WORD))
                    }
                    Part::Mixed(words) => return backend::test_words(kernel, words, out),
                }
            }
            0
        },
    );
}

/// # Safety
///
/// `kernel` is a test that is valid for `len` elements, and `out` has just the words that they need.
#[inline(always)]
pub unsafe fn test_all<K: Kernel>(kernel: K, len: usize, out: &mut [u32]) {
    // SAFETY: the caller's promise.
    unsafe {
        let (whole, last) = out.split_at_mut_unchecked(len / WORD);
        test_whole(kernel, u32::MAX, whole);
        if let count @ 1.. = len % WORD {
            backend::test_words(
                kernel.skip(len - count),
                Words {
                    words: &[low_bits(count)],
                    count,
                },
                last,
            );
        }
    }
}
