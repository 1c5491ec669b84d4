//! The reductions of 32-bit integers, which are the same on every back end.

use super::format::{Raw, Reductions};
use super::input::{Input, Selection};
use crate::WORD;

/// The most elements whose products are summed before the sums are joined.
const RUN: usize = 4096;

/// Calls `visit` with the index and the elements of each run that is on, in order.
#[inline(always)]
fn each_run<T>(input: Input<'_, T>, mut visit: impl FnMut(usize, &[T], &[T])) {
    let (a, b, Selection { words, last }) = input.parts();
    let (mut index, mut word) = (0, 0_u32);
    while index < a.len() {
        let mut len = RUN.min(a.len() - index);
        if let Some(words) = words {
            if index % WORD == 0 {
                word = *words.get(index / WORD).unwrap_or(&last);
            }
            if word == 0 {
                index = (index / WORD + 1) * WORD;
                continue;
            }
            let off = word.trailing_zeros();
            index += off as usize;
            len = (word >> off).trailing_ones() as usize;
            word = (word >> off).unbounded_shr(len as u32);
        }
        if let (Some(a), Some(b)) = (a.get(index..index + len), b.get(index..index + len)) {
            visit(index, a, b);
        }
        index += len;
    }
}

macro_rules! long {
    ($($raw:ty),*) => {$(
        impl Raw for $raw {
            type Total = i128;
            type Sum = i64;
            const LOWEST: Self = Self::MIN;
            const HIGHEST: Self = Self::MAX;

            #[inline(always)]
            fn sum_of(total: i128) -> i64 {
                total as i64
            }
        }

        impl Reductions for $raw {
            fn total<const DOT: bool, const FAST: bool>(input: Input<'_, Self>) -> i128 {
                let mut total = 0_i128;
                each_run(input, |_, a, b| {
                    // The sum in 64 bits wraps. That of the upper halves' products is near enough to tell how often.
                    let (mut low, mut rough) = (0_i64, 0_i64);
                    for (&a, &b) in a.iter().zip(b) {
                        low = low.wrapping_add(i64::from(a).wrapping_mul(if DOT { b.into() } else { 1 }));
                        if DOT {
                            rough = rough.wrapping_add(i64::from(a >> 16).wrapping_mul((b >> 16).into()));
                        }
                    }
                    let rough = i128::from(rough) << 32;
                    total = total.wrapping_add(rough).wrapping_add(low.wrapping_sub(rough as i64).into());
                });
                total
            }

            fn extreme<const MAX: bool>(input: Input<'_, Self>) -> (usize, Self) {
                let mut found = (0, Self::worst::<MAX>());
                each_run(input, |index, a, _| {
                    let best = a.iter().fold(found.1, |best, &a| if MAX { best.max(a) } else { best.min(a) });
                    if best != found.1 {
                        found = (index, best);
                    }
                });
                found
            }

            fn bounds(input: Input<'_, Self>) -> (Self, Self) {
                let mut bounds = (Self::MAX, Self::MIN);
                each_run(input, |_, a, _| bounds = a.iter().fold(bounds, |(low, high), &a| (low.min(a), high.max(a))));
                bounds
            }
        }
    )*};
}

long!(i32, u32);
