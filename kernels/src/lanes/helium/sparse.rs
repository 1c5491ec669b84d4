//! Walks a mask, and lists the elements of its sparse words. Gathered into full vectors, they take a
//! fraction of the instructions of one predicated vector each.

use core::marker::PhantomData;
use core::mem::MaybeUninit;

use super::super::masks::{Part, test_part, update_all, walk};
use super::super::{Kernel, WORD, each_set_bit};
use super::{mixed, rotated_back};

/// The list is emptied when it has this many, so it has room for these and for a word more.
const BATCH: usize = 32;

type Room = MaybeUninit<[u32; BATCH + WORD]>;

/// Indices of elements, each as wide as a lane of `K`.
struct List<'a, K> {
    start: *mut u8,
    end: *mut u8,
    room: PhantomData<(&'a mut Room, K)>,
}

impl<'a, K: Kernel> List<'a, K> {
    const INDEX_BYTES: usize = 16 / K::LANES;

    #[inline(always)]
    fn new(room: &'a mut Room) -> Self {
        let start = room.as_mut_ptr().cast();
        Self {
            start,
            end: start,
            room: PhantomData,
        }
    }

    #[inline(always)]
    fn len(&self) -> usize {
        (self.end.addr() - self.start.addr()) / Self::INDEX_BYTES
    }

    #[inline(always)]
    fn is_full(&self) -> bool {
        self.end >= self.start.wrapping_add(BATCH * Self::INDEX_BYTES)
    }

    /// Appends `first` plus the position of each set bit.
    ///
    /// # Safety
    ///
    /// It is not full, and `bits` is not zero.
    #[inline(always)]
    unsafe fn extend(&mut self, first: usize, bits: u32) {
        each_set_bit(
            bits,
            #[inline(always)]
            // SAFETY: there is room for a word more, and `end` is a multiple of the width.
            |position| unsafe {
                match Self::INDEX_BYTES {
                    1 => self.end.write((first + position) as u8),
                    2 => self.end.cast::<u16>().write((first + position) as u16),
                    _ => self.end.cast::<u32>().write((first + position) as u32),
                }
                self.end = self.end.add(Self::INDEX_BYTES);
            },
        );
    }

    /// The word of `out` that has the bit of the `nth` element, and that bit's position.
    ///
    /// # Safety
    ///
    /// `nth` is below the length, and `out` has a bit for every listed element.
    #[inline(always)]
    unsafe fn place<'o>(&self, nth: usize, out: &'o mut [u32]) -> (&'o mut u32, usize) {
        // SAFETY: the caller's promise.
        unsafe {
            let index = match Self::INDEX_BYTES {
                1 => self.start.add(nth).read().into(),
                2 => self.start.cast::<u16>().add(nth).read().into(),
                _ => self.start.cast::<u32>().add(nth).read() as usize,
            };
            (out.get_unchecked_mut(index / WORD), index % WORD)
        }
    }

    /// Runs a kernel that is no test on the listed elements, and forgets them.
    ///
    /// # Safety
    ///
    /// It is valid for them.
    #[inline(always)]
    unsafe fn update(&mut self, kernel: K) {
        // SAFETY: the caller's promise.
        unsafe { listed(kernel, self.start, self.len(), 0) };
        self.end = self.start;
    }

    /// Runs a test on the listed elements, and forgets them. Their bits of `out` are clear already,
    /// unless the test reads them.
    ///
    /// # Safety
    ///
    /// It is valid for them, and `out` has a bit for each.
    #[inline(always)]
    unsafe fn test(&mut self, kernel: K, out: &mut [u32]) {
        // SAFETY: the caller's promise, and each `nth` is below the length.
        unsafe {
            for first in (0..self.len()).step_by(WORD) {
                let (count, mut was) = ((self.len() - first).min(WORD), 0);
                for nth in 0..if K::READS_OUTPUT { count } else { 0 } {
                    let (word, position) = self.place(first + nth, out);
                    was |= (*word >> position & 1) << nth;
                }
                let found = listed(
                    kernel,
                    self.start.add(first * Self::INDEX_BYTES),
                    count,
                    was,
                );
                let changed =
                    (rotated_back::<K>(found, count as u32) ^ was) & super::low_bits(count);
                if changed != 0 {
                    each_set_bit(changed, |nth| {
                        let (word, position) = self.place(first + nth, out);
                        *word ^= 1 << position;
                    });
                }
            }
        }
        self.end = self.start;
    }
}

/// Out of line, so that an image has one copy.
///
/// # Safety
///
/// As for [`Kernel::listed`].
#[inline(never)]
unsafe fn listed<K: Kernel>(kernel: K, list: *const u8, count: usize, was: u32) -> u32 {
    // SAFETY: the caller's promise.
    unsafe { kernel.listed(list, count, was) }
}

/// Calls `visit` with each span of the elements whose indices fit in a lane: with the kernel at its
/// start, its length, and the range of its words.
#[inline(always)]
fn each_span<K: Kernel>(
    mut kernel: K,
    mut left: usize,
    mut visit: impl FnMut(K, usize, core::ops::Range<usize>),
) {
    let longest = 1_usize
        .checked_shl(128 / K::LANES as u32)
        .unwrap_or(usize::MAX);
    let mut first = 0;
    loop {
        let len = left.min(longest);
        visit(kernel, len, first..first + len.div_ceil(WORD));
        if left <= longest {
            return;
        }
        (kernel, left, first) = (kernel.skip(len), left - len, first + len / WORD);
    }
}

/// # Safety
///
/// `kernel` is valid for `len` elements, and is no test. `words` are just those that they need.
#[inline(never)]
pub unsafe fn update_masked<K: Kernel>(kernel: K, len: usize, words: &[u32]) {
    let mut room = Room::uninit();
    let mut list = List::new(&mut room);
    each_span(
        kernel,
        len,
        #[inline(always)]
        // SAFETY: the caller's promise. The walk hands over each element once, and only those of the span.
        |kernel, len, span| unsafe {
            walk(
                len,
                words.get_unchecked(span),
                true,
                #[inline(always)]
                |start, part| match part {
                    Part::Run(count) => update_all(kernel.skip(start), count),
                    Part::Mixed(count, bits) => _ = mixed(kernel, start, count, bits, 0),
                    Part::Sparse(_, bits) => {
                        list.extend(start, bits);
                        if list.is_full() {
                            core::hint::cold_path();
                            list.update(kernel);
                        }
                    }
                },
            );
            list.update(kernel);
        },
    );
}

/// # Safety
///
/// `kernel` is a test that is valid for `len` elements. `words` and `out` are just those that they
/// need.
#[inline(never)]
pub unsafe fn test_masked<K: Kernel>(kernel: K, len: usize, words: &[u32], out: &mut [u32]) {
    let mut room = Room::uninit();
    let mut list = List::new(&mut room);
    each_span(
        kernel,
        len,
        #[inline(always)]
        // SAFETY: the caller's promise. The walk hands over each element once, and only those of the span.
        |kernel, len, span| unsafe {
            let out = out.get_unchecked_mut(span.clone());
            walk(
                len,
                words.get_unchecked(span),
                false,
                #[inline(always)]
                |start, part| {
                    let Part::Sparse(_, bits) = part else {
                        return test_part(kernel, start, part, out);
                    };
                    if !K::READS_OUTPUT {
                        *out.get_unchecked_mut(start / WORD) &= !bits;
                    }
                    list.extend(start, bits);
                    if list.is_full() {
                        core::hint::cold_path();
                        list.test(kernel, out);
                    }
                },
            );
            list.test(kernel, out);
        },
    );
}
