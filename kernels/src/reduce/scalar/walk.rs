//! The loops that take a [`Fold`] over the elements that are on.

#[cfg(target_arch = "arm")]
use core::arch::asm;
use core::slice;

use crate::reduce::WORD;
use crate::reduce::input::{Input, last_bits};

/// The elements of one round of an unrolled loop.
pub const GROUP: usize = 16;

/// The state of a reduction.
pub trait Fold<T>: Copy {
    /// Whether `step` needs its `lane`.
    const HAS_LANES: bool = false;

    /// Takes in one element of both slices. `lane` is its index modulo 4, and is known at compile
    /// time; `address` is where `a` came from.
    fn step(&mut self, lane: usize, a: T, b: T, address: usize);

    /// Follows at most 32 steps.
    #[inline(always)]
    fn settle(&mut self) {}

    /// Renumbers the lanes, so that lane 1 becomes lane 0.
    #[inline(always)]
    fn rotate(&mut self) {}
}

/// Runs `$body` with `$name` as each of the numbers, since opt-level "s" unrolls nothing.
macro_rules! unrolled {
    ($name:ident in [$($number:literal)*] $body:block) => { $({ let $name = $number; $body })* };
}

/// A fold's loop over elements that are all on.
pub trait Groups<T: Copy>: Fold<T> {
    /// Takes in the groups of `a` and `b`, of which there are equally many.
    #[inline(always)]
    fn groups(&mut self, a: &[[T; GROUP]], b: &[[T; GROUP]]) {
        self.one_by_one(a, b);
    }

    /// The same, but with `+strict-align` it loads no pairs from slices that start within a word.
    #[inline(always)]
    fn any_groups(&mut self, a: &[[T; GROUP]], b: &[[T; GROUP]]) {
        match cfg!(strict_align) && !(a.as_ptr().addr() | b.as_ptr().addr()).is_multiple_of(4) {
            true => self.one_by_one(a, b),
            false => self.groups(a, b),
        }
    }

    #[inline(always)]
    fn one_by_one(&mut self, a: &[[T; GROUP]], b: &[[T; GROUP]]) {
        let mut at = Cursor::<T>(a.as_ptr().cast(), b.as_ptr().cast());
        let end = at.skip(GROUP * a.len().min(b.len()));
        while at.0 != end.0 {
            unrolled!(index in [0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15] {
                // SAFETY: both slices have a whole group before `end`.
                unsafe { at.step(self, index % 4, index) };
            });
            self.settle();
            at = at.skip(GROUP).hidden();
        }
    }
}

#[cfg(not(backend = "dsp"))]
impl<T: Copy, F: Fold<T>> Groups<T> for F {}

#[inline(always)]
fn step<T: Copy>(state: &mut impl Fold<T>, lane: usize, a: &T, b: &T) {
    let load = |from: &T| match cfg!(idle_helium) {
        // SAFETY: it is a reference. Volatile keeps the compiler from vectorising: its own Helium
        // code would flush subnormals.
        true => unsafe { (&raw const *from).read_volatile() },
        false => *from,
    };
    state.step(lane, load(a), load(b), (&raw const *a).addr());
}

/// Marks a path as seldom taken, and keeps it behind a branch. Arm's conditional instructions would
/// take their time on every element.
#[inline(always)]
pub fn seldom() {
    core::hint::cold_path();
    #[cfg(target_arch = "arm")]
    // SAFETY: the block is empty.
    unsafe {
        asm!("", options(nomem, nostack))
    };
}

/// `state`, once it has taken in every element that is on.
#[inline(always)]
pub fn fold<T: Copy, F: Groups<T>>(input: Input<'_, T>, mut state: F) -> F {
    let (a, b, selection) = input.parts();
    let at = Cursor(a.as_ptr(), b.as_ptr());
    // SAFETY: `Input` promises that both slices and the selection have one length.
    unsafe {
        match selection.words {
            None => dense(&mut state, at, a.len()),
            Some(words) => masked(&mut state, at, a.len(), words, selection.last),
        }
    }
    state
}

/// A place in both slices.
#[derive(Clone, Copy)]
struct Cursor<T>(*const T, *const T);

impl<T: Copy> Cursor<T> {
    #[inline(always)]
    fn skip(self, count: usize) -> Self {
        Self(self.0.wrapping_add(count), self.1.wrapping_add(count))
    }

    /// The same place. Since the compiler cannot tell, it neither unrolls the loop further nor
    /// gives it an index, for which a Cortex-M0 has no register to spare.
    #[inline(always)]
    fn hidden(self) -> Self {
        #[cfg(target_arch = "arm")]
        let hide = |mut pointer| {
            // SAFETY: the block is empty.
            unsafe { asm!("/* {} */", inout(reg) pointer, options(pure, readonly, nostack)) };
            pointer
        };
        #[cfg(not(target_arch = "arm"))]
        let hide = |pointer| pointer;
        Self(hide(self.0), hide(self.1))
    }

    /// # Safety
    ///
    /// Both slices have an element `index` places on.
    #[inline(always)]
    unsafe fn step(self, state: &mut impl Fold<T>, lane: usize, index: usize) {
        // SAFETY: the caller's promise.
        unsafe { step(state, lane, &*self.0.add(index), &*self.1.add(index)) }
    }
}

/// Takes in `len` elements from lane 0 on. Unless `len` is a multiple of four, it leaves the lanes
/// rotated. It is out of line, so that its loop has the registers to itself, and one copy.
///
/// # Safety
///
/// Both slices have `len` elements from `at` on.
#[inline(never)]
unsafe fn dense<T: Copy, F: Groups<T>>(result: &mut F, at: Cursor<T>, len: usize) {
    // SAFETY: the caller's promise.
    let (a, b) = unsafe {
        (
            slice::from_raw_parts(at.0, len),
            slice::from_raw_parts(at.1, len),
        )
    };
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks(), b.as_chunks());
    let mut state = *result;
    state.any_groups(a, b);
    for (a, b) in a_rest.iter().zip(b_rest) {
        step(&mut state, 0, a, b);
        state.rotate();
    }
    state.settle();
    *result = state;
}

/// # Safety
///
/// Both slices have `len` elements from `at` on, and `words` and `last` are a selection of those.
#[inline(never)]
unsafe fn masked<T: Copy, F: Groups<T>>(
    state: &mut F,
    mut at: Cursor<T>,
    len: usize,
    words: &[u32],
    last: u32,
) {
    let (mut words, mut is_last) = (words.iter(), false);
    while !is_last {
        // Full words in a row become one run, and so do last bits that are all on.
        let mut run = 0;
        let bits = loop {
            match words.next() {
                Some(&u32::MAX) => run += WORD,
                Some(&word) => break word,
                None => {
                    is_last = true;
                    if last != last_bits(len) {
                        break last;
                    }
                    run += len % WORD;
                    break 0;
                }
            }
        };
        if run > 0 {
            // SAFETY: the selection has a bit for each element of the run.
            unsafe { dense(state, at, run) };
            at = at.skip(run);
        }
        if bits != 0 {
            // SAFETY: these are the selection's bits for the elements from `at` on.
            unsafe { mixed(state, at, bits) };
        }
        at = at.skip(WORD);
    }
}

/// Takes in the elements whose `bits` are set, from lane 0 on.
///
/// # Safety
///
/// Both slices have an element for each bit that is set.
#[inline(always)]
unsafe fn mixed<T: Copy, F: Fold<T>>(result: &mut F, mut at: Cursor<T>, mut bits: u32) {
    let mut state = *result;
    if cfg!(no_clz) {
        while bits != 0 {
            if bits << 28 != 0 {
                unrolled!(lane in [0 1 2 3] {
                    if bits & 1 << lane != 0 {
                        // SAFETY: this element's bit is set.
                        unsafe { at.step(&mut state, lane, lane) };
                    }
                });
            }
            (at, bits) = (at.skip(4), bits >> 4);
        }
    } else {
        // Reversed, the next element is a count of leading zeros away.
        let reversed = bits.reverse_bits();
        unrolled!(lane in [0 1 2 3] {
            let mut left = match (F::HAS_LANES, lane) {
                (true, _) => reversed & 0x8888_8888 >> lane,
                (false, 0) => reversed,
                (false, _) => 0,
            };
            while left != 0 {
                let index = left.leading_zeros();
                // SAFETY: this element's bit is set.
                unsafe { at.step(&mut state, lane, index as usize) };
                left ^= 1 << 31 >> index;
            }
        });
    }
    state.settle();
    *result = state;
}
