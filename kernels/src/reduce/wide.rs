//! The desktop back end: `wide`, at the widest lanes that the build allows.

use core::hint::{black_box, cold_path};

use bytemuck::{Pod, cast, cast_slice, pod_read_unaligned};
use wide::f32x4;

use super::WORD;
use super::format::{Raw, Reductions, add_partial_sums};
use super::input::Input;
use crate::inlined::{select, splat};

cfg_select! {
    target_feature = "avx512f" => { use wide::{f32x16 as F32s, i32x16 as F32Bits}; }
    target_feature = "avx" => { use wide::{f32x8 as F32s, i32x8 as F32Bits}; }
    _ => { use wide::{f32x4 as F32s, i32x4 as F32Bits}; }
}

cfg_select! {
    target_feature = "avx512bw" => { use wide::{i16x32 as I16s, i32x16 as I32s}; }
    target_feature = "avx2" => { use wide::{i16x16 as I16s, i32x8 as I32s}; }
    _ => { use wide::{i16x8 as I16s, i32x4 as I32s}; }
}

/// After so many words, the 32-bit lanes of a fixed-point sum are emptied. They have room for
/// fewer than 2¹⁵ vectors, and a word has at most four.
const WORDS_PER_BATCH: usize = 1 << 12;

/// 32 elements of both slices.
#[derive(Clone, Copy)]
struct Word<'a, T> {
    /// The index of the first.
    start: usize,
    a: &'a [T; WORD],
    b: &'a [T; WORD],
    /// Which are on, unless all are.
    bits: Option<u32>,
}

impl<T: Pod> Word<'_, T> {
    /// Calls `step` with the number of each vector, its lanes from both slices, and its mask.
    /// The calls are written out, since opt-level "s" unrolls nothing.
    #[inline(always)]
    fn each_vector<V: Pod>(self, mut step: impl FnMut(usize, V, V, Option<u32>)) {
        let lanes = size_of::<V>() / size_of::<T>();
        macro_rules! steps {
            ($($number:literal)*) => {$(
                let (from, to) = ($number * lanes, $number * lanes + lanes);
                if let (Some(a), Some(b)) = (self.a.get(from..to), self.b.get(from..to)) {
                    let a = pod_read_unaligned(cast_slice(a));
                    let b = pod_read_unaligned(cast_slice(b));
                    step($number, a, b, self.bits.map(|bits| bits >> from));
                }
            )*};
        }
        steps!(0 1 2 3 4 5 6 7);
    }
}

/// Calls `step` on each word of which any element is on. The last is a copy, padded with zeros.
#[inline(always)]
fn each_word<T: Raw>(input: Input<'_, T>, mut step: impl FnMut(Word<'_, T>)) {
    let (a, b, selection) = input.parts();
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<WORD>(), b.as_chunks::<WORD>());
    let word = |start, a, b, bits| Word { start, a, b, bits };
    let whole = a.len().min(b.len());
    for index in 0..whole {
        let (start, a, b) = (index * WORD, &a[index], &b[index]);
        match selection.words.and_then(|words| words.get(index)) {
            None | Some(&u32::MAX) => step(word(start, a, b, None)),
            Some(0) => {}
            Some(&bits) => step(word(start, a, b, Some(bits))),
        }
    }
    if selection.last != 0 {
        let (a, b) = (padded(a_rest), padded(b_rest));
        step(Word {
            start: whole * WORD,
            a: &a,
            b: &b,
            bits: Some(selection.last),
        });
    }
}

#[inline(always)]
fn padded<T: Pod>(rest: &[T]) -> [T; WORD] {
    let mut word = [T::zeroed(); WORD];
    if let Some(start) = word.get_mut(..rest.len()) {
        start.copy_from_slice(rest);
    }
    word
}

/// An array whose items are `$item` of each `$lane`, made at compile time.
macro_rules! table {
    (|$lane:ident| $item:expr; $len:expr) => {{
        let (mut table, mut $lane) = ([0; $len], 0);
        while $lane < $len {
            table[$lane] = $item;
            $lane += 1;
        }
        table
    }};
}

#[inline(always)]
fn i16_splat(value: i16) -> I16s {
    splat(u32::from(value.cast_unsigned()) * 0x0001_0001)
}

#[inline(always)]
fn f32_splat(value: f32) -> F32s {
    splat(value.to_bits())
}

/// The least of `lanes`, or with `MAX` the greatest. For `f32`, `wide`'s own has an SSE instruction
/// that stalls some processors for hundreds of cycles amid AVX code.
#[inline(always)]
fn best_lane<const MAX: bool, T: Raw>(lanes: &[T]) -> T {
    let better = |old, &new| {
        if if MAX { new > old } else { new < old } {
            new
        } else {
            old
        }
    };
    lanes.iter().fold(T::worst::<MAX>(), better)
}

/// `lanes` where their `bits` are set, and `off` elsewhere.
#[inline(always)]
fn i16_or(lanes: I16s, bits: Option<u32>, off: i16) -> I16s {
    const LANES: usize = size_of::<I16s>() / size_of::<i16>();
    const OWN_BIT: I16s = I16s::from_array(table!(|lane| 1 << (lane % 16); LANES));
    const IS_HIGH: I16s = I16s::from_array(table!(|lane| -((lane / 16) as i16); LANES));
    let Some(bits) = bits else { return lanes };
    let half = select(
        IS_HIGH,
        i16_splat((bits >> 16) as i16),
        i16_splat(bits as i16),
    );
    let on = (half & OWN_BIT).simd_eq(OWN_BIT);
    select(on, lanes, i16_splat(off))
}

/// Defines the same as [`i16_or`] for a vector of `f32`.
macro_rules! define_f32_or {
    ($name:ident, $vector:ty, $bits:ty) => {
        #[inline(always)]
        fn $name(lanes: $vector, bits: Option<u32>, off: f32) -> $vector {
            const LANES: usize = size_of::<$vector>() / size_of::<f32>();
    const OWN_BIT: $bits = <$bits>::from_array(table!(|lane| 1 << lane; LANES));
            let Some(bits) = bits else { return lanes };
            let on = (splat::<$bits>(bits) & OWN_BIT).simd_eq(OWN_BIT);
            select(cast(on), lanes, splat(off.to_bits()))
        }
    };
}

define_f32_or!(f32_or, F32s, F32Bits);
define_f32_or!(f32x4_or, f32x4, wide::i32x4);

/// `extreme` and `bounds`, which are the same for both types.
macro_rules! extremes {
    ($splat:ident, $or:ident) => {
        #[inline(never)]
        fn extreme<const MAX: bool>(input: Input<'_, Self>) -> (usize, Self) {
            let worst = Self::worst::<MAX>();
            let (mut from, mut best) = (0, worst);
            each_word(input, #[inline(always)] |word| {
                let before = $splat(best);
                let mut bests = before;
                word.each_vector(#[inline(always)] |_, lanes, _, bits| {
                    bests = extremes!(@better MAX, $or(lanes, bits, worst), bests);
                });
                if !bests.simd_eq(before).all() {
                    cold_path();
                    from = word.start;
                    best = best_lane::<MAX, _>(bests.as_array());
                }
            });
            (from, best)
        }

        #[inline(never)]
        fn bounds(input: Input<'_, Self>) -> (Self, Self) {
            // Against a constant, the compiler would use NEON's `min` and `max` after all.
            let none = black_box(($splat(Self::HIGHEST), $splat(Self::LOWEST)));
            let (mut lows, mut highs) = none;
            each_word(input, #[inline(always)] |word| {
                // Each word starts afresh, so that it need not wait for the one before.
                let (mut low, mut high) = none;
                word.each_vector(#[inline(always)] |_, lanes, _, bits| {
                    low = extremes!(@better false, $or(lanes, bits, Self::HIGHEST), low);
                    high = extremes!(@better true, $or(lanes, bits, Self::LOWEST), high);
                });
                lows = extremes!(@better false, low, lows);
                highs = extremes!(@better true, high, highs);
            });
            (best_lane::<false, _>(lows.as_array()), best_lane::<true, _>(highs.as_array()))
        }
    };
    // NaN fails either comparison. NEON's `min` and `max` would let a signalling one through.
    (@better $max:expr, $new:expr, $old:expr) => {{
        let new = $new;
        select(if $max { new.simd_gt($old) } else { new.simd_lt($old) }, new, $old)
    }};
}

impl Reductions for i16 {
    #[inline(never)]
    fn total<const DOT: bool, const FAST: bool>(input: Input<'_, Self>) -> i64 {
        let (mut total, mut batch) = (0_i64, Batch::default());
        each_word(
            input,
            #[inline(always)]
            |word| {
                word.each_vector(
                    #[inline(always)]
                    |_, a, b, bits| {
                        batch.add::<DOT>(i16_or(a, bits, 0), b);
                    },
                );
                batch.words += 1;
                if batch.words == WORDS_PER_BATCH {
                    cold_path();
                    total = total.wrapping_add(core::mem::take(&mut batch).total::<DOT>());
                }
            },
        );
        total.wrapping_add(batch.total::<DOT>())
    }

    extremes!(i16_splat, i16_or);
}

/// Part of a fixed-point sum, in 32-bit lanes.
#[derive(Default)]
struct Batch {
    words: usize,
    /// The sums. Those of a dot product are negated, and wrap.
    sums: I32s,
    /// For a dot product, the sums of the terms' high halves, which tell how often `sums` wrapped.
    highs: I32s,
}

impl Batch {
    #[inline(always)]
    fn add<const DOT: bool>(&mut self, a: I16s, b: I16s) {
        if DOT {
            // Twice -1 × -1 does not fit in a lane, but every negated pair of products does.
            let negated = -a.dot(b);
            self.sums += negated;
            self.highs += negated >> 16;
        } else {
            self.sums += a.dot(i16_splat(1));
        }
    }

    #[inline(always)]
    fn total<const DOT: bool>(self) -> i64 {
        let widen = |lanes: I32s| lanes.as_array().iter().map(|&lane| i64::from(lane)).sum();
        if DOT {
            let lows: i64 = widen(self.sums - (self.highs << 16));
            -((widen(self.highs) << 16) + lows)
        } else {
            widen(self.sums)
        }
    }
}

// An element that is off adds `+0.0`. That changes nothing, since no partial sum is ever `-0.0`.
impl Reductions for f32 {
    #[inline(never)]
    fn total<const DOT: bool, const FAST: bool>(input: Input<'_, Self>) -> Self {
        if FAST {
            let mut sums = const { [F32s::ZERO; 4] };
            each_word(
                input,
                #[inline(always)]
                |word| {
                    word.each_vector(
                        #[inline(always)]
                        |number, a, b, bits| {
                            let (a, b) = (f32_or(a, bits, 0.0), f32_or(b, bits, 0.0));
                            let sum = &mut sums[number % 4];
                            *sum = if DOT { a.mul_add(b, *sum) } else { *sum + a };
                        },
                    );
                },
            );
            ((sums[0] + sums[1]) + (sums[2] + sums[3])).reduce_add()
        } else {
            let mut sums = f32x4::ZERO;
            each_word(
                input,
                #[inline(always)]
                |word| {
                    word.each_vector(
                        #[inline(always)]
                        |_, a: f32x4, b, bits| {
                            sums += f32x4_or(if DOT { a * b } else { a }, bits, 0.0);
                        },
                    );
                },
            );
            add_partial_sums(sums.to_array())
        }
    }

    extremes!(f32_splat, f32_or);
}
