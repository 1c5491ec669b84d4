//! The reductions of 32-bit integers, which are the same on every back end.

use super::format::{Raw, Reductions};
use super::input::{Input, Selection};
use crate::WORD;

/// Only the M0's own form is quicker than what the compiler makes of a loop of these.
#[inline(always)]
fn long_product(a: i32, b: i32) -> i64 {
    if cfg!(no_clz) {
        crate::lanes::scalar::product(a, b)
    } else {
        i64::from(a) * i64::from(b)
    }
}

/// The most elements that are summed before the sums are joined, and the same for products, of which Helium's
/// sum has 72 bits.
const RUN: usize = 1 << 16;
const DOT_RUN: usize = if cfg!(backend = "helium") { 256 } else { 4096 };

/// Calls `visit` with each run of elements that are all on and the index of its first, and with those of any other
/// word and its bits.
#[inline(always)]
fn each_run<T>(
    input: Input<'_, T>,
    longest: usize,
    mut visit: impl FnMut(usize, &[T], &[T], Option<u32>),
) {
    let (a, b, Selection { words, last }) = input.parts();
    let len = if words.is_some() { WORD } else { longest };
    let (mut start, mut nth) = (0, 0);
    while start < a.len() {
        let end = a.len().min(start + len);
        let bits = words.map(|words| *words.get(nth).unwrap_or(&last));
        if let (Some(a), Some(b), None | Some(1..)) = (a.get(start..end), b.get(start..end), bits) {
            visit(start, a, b, bits.filter(|&bits| bits != u32::MAX));
        }
        (start, nth) = (end, nth + 1);
    }
}

/// Takes the elements of such a run into `state`.
#[inline(always)]
fn fold<T: Copy, S>(
    a: &[T],
    b: &[T],
    bits: Option<u32>,
    mut state: S,
    step: impl Fn(S, T, T) -> S,
) -> S {
    let Some(mut bits) = bits else {
        return a
            .iter()
            .zip(b)
            .fold(state, |state, (&a, &b)| step(state, a, b));
    };
    if cfg!(no_clz) {
        for (&a, &b) in a.iter().zip(b) {
            if bits & 1 == 1 {
                state = step(state, a, b);
                if bits == 1 {
                    break;
                }
            }
            bits >>= 1;
        }
        return state;
    }
    let b = b.get(..a.len()).unwrap_or_default();
    while let at = bits.trailing_zeros() as usize
        && at < a.len().min(b.len()).min(WORD)
    {
        (state, bits) = (step(state, a[at], b[at]), bits & (bits - 1));
    }
    state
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
                each_run(input, if DOT { DOT_RUN } else { RUN }, |_, a, b, bits| {
                    // The sum in 64 bits wraps. That of the upper halves' products is near enough to tell how often.
                    let (start, done) = cfg_select! {
                        any(backend = "dsp", backend = "helium") => match DOT && Self::MIN != 0 && bits.is_none() {
                            true => super::long_dot::groups(bytemuck::cast_slice(a), bytemuck::cast_slice(b)),
                            false => ([0; 2], 0),
                        },
                        _ => ([0; 2], 0),
                    };
                    let [a, b] = [a, b].map(|all| all.get(done..).unwrap_or_default());
                    let [low, rough] = fold(a, b, bits, start, |[low, rough]: [i64; 2], a, b| match DOT {
                        true => [
                            low.wrapping_add(match Self::MIN {
                                0 => i64::from(a).wrapping_mul(b.into()),
                                _ => long_product(bytemuck::cast(a), bytemuck::cast(b)),
                            }),
                            rough.wrapping_add(((a >> 16).wrapping_mul(b >> 16)).into()),
                        ],
                        false => [low.wrapping_add(a.into()), 0],
                    });
                    let rough = i128::from(rough) << 32;
                    total = total.wrapping_add(rough).wrapping_add(low.wrapping_sub(rough as i64).into());
                });
                total
            }

            fn extreme<const MAX: bool>(input: Input<'_, Self>) -> (usize, Self) {
                let mut found = (0, Self::worst::<MAX>());
                each_run(input, RUN, |index, a, _, bits| {
                    let best = fold(a, a, bits, found.1, |best, a, _| if MAX { best.max(a) } else { best.min(a) });
                    if best != found.1 {
                        found = (index, best);
                    }
                });
                found
            }

            fn bounds(input: Input<'_, Self>) -> (Self, Self) {
                let mut bounds = (Self::MAX, Self::MIN);
                each_run(input, RUN, |_, a, _, bits| bounds = fold(a, a, bits, bounds, |(low, high), a, _| (low.min(a), high.max(a))));
                bounds
            }
        }
    )*};
}

long!(i32, u32);
