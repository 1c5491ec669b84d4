//! The Helium back end: each reduction is one block of assembly, mask and tail included.

use core::arch::asm;

use super::WORD;
use super::format::{Raw, Reductions};
use super::input::Input;

// Times a mask, each lane of these has its own bit of that mask as its sign.
static I16_FACTORS: [u32; 4] = [0x4000_8000, 0x1000_2000, 0x0400_0800, 0x0100_0200];
static F32_FACTORS: [u32; 4] = [1 << 31, 1 << 30, 1 << 29, 1 << 28];

/// Lines of assembly, once for each vector of a word's 32 elements. LLVM takes the size of a block
/// from its number of lines, so `.rept` will not do.
macro_rules! per_vector {
    (8, $lines:expr) => {
        concat!($lines, $lines, $lines, $lines)
    };
    (4, $lines:expr) => {
        per_vector!(8, concat!($lines, $lines))
    };
}

/// Runs `each_vector` on the elements of an [`Input`] that are on, and `each_word` after every 32
/// of which any is on.
///
/// `each_vector` is up to four instructions, split where the `t` of predication goes, after the
/// `vpt` that covers so many. It loads one vector through each of `columns`, and advances that.
/// The caller's lines may keep values in `q0` and `q1`, and use `q2` and `{bits}` as scratch, but
/// `each_vector` must leave `{bits}` alone.
macro_rules! reduce {
    (i16, $($rest:tt)*) => { reduce!(@ 8, 16, I16_FACTORS, $($rest)*) };
    (f32, $($rest:tt)*) => { reduce!(@ 4, 32, F32_FACTORS, $($rest)*) };
    (
        @ $lanes:tt, $width:literal, $factors:ident, $input:ident,
        columns: [$($column:ident),+],
        setup: [$($setup:expr),*],
        each_vector: $vpt:literal [$($mnemonic:literal $operands:literal),+],
        each_word: [$($each_word:expr),*],
        finish: [$($finish:expr),*],
        $($operand:tt)*
    ) => {{
        let (a, b, selection) = $input.parts();
        let (full, words) = selection.words.map_or((a.len() / WORD, &[][..]), |words| (0, words));
        let [$($column,)+ ..] = [a.as_ptr(), b.as_ptr()];
        // SAFETY: the core has Helium. `Input` promises 32 elements for each of the `full` words
        // and of `words`, and one for each bit of `last`. A lane that is off is not accessed. The
        // block declares every register that it writes but `p0`, which Rust cannot name, and
        // which it puts back.
        unsafe {
            asm!(
                "vstr p0, [sp, #-8]!",
                "vldrw.u32 q3, [{bits}]",
                $($setup,)*
                "wls lr, lr, 3f",
                "2:", // `lr` words that are all on.
                per_vector!($lanes, concat!($($mnemonic, $operands, "\n"),+)),
                $($each_word,)*
                "le lr, 2b",
                "3:", // The next word of the mask.
                "cmp {word}, {end}",
                "beq 6f",
                "ldr {bits}, [{word}], #4",
                "rsbs lr, {bits}, #0",
                "bne 4f",
                $(concat!("add {", stringify!($column), "}, #4 * ", $width),)+
                "b 3b",
                "4:", // All ones, negated, are a count of one.
                "cmp lr, #1",
                "beq 2b",
                "5:", // A word that is partly on.
                per_vector!($lanes, concat!(
                    "vmul.i", $width, " q2, q3, {bits}\n",
                    "lsr {bits}, {bits}, #", $lanes, "\n",
                    $vpt, ".s", $width, " lt, q2, zr\n",
                    $($mnemonic, "t", $operands, "\n"),+
                )),
                $($each_word,)*
                "b 3b",
                "6:", // The last bits, once.
                "movs {bits}, {last}",
                "mov {last}, #0",
                "bne 5b",
                $($finish,)*
                "vldr p0, [sp], #8",
                $($column = inout(reg) $column => _,)+
                word = inout(reg) words.as_ptr() => _,
                end = in(reg) words.as_ptr_range().end,
                last = inout(reg) selection.last => _,
                bits = inout(reg) &$factors => _,
                $($operand)*
                inout("lr") full => _,
                out("d0") _, out("d1") _, out("d2") _, out("d3") _,
                out("d4") _, out("d5") _, out("d6") _, out("d7") _,
            );
        }
    }};
}

/// The body of [`Reductions::extreme`], as bits. `q0` has the best of each lane, and `across` folds
/// those into `{best}`. `q1` is zero.
macro_rules! extreme {
    ($format:tt, $input:ident, $worst:expr, $dup:literal, $across:literal, $($vector:tt)+) => {{
        let mut best: i32 = $worst;
        let start = $input.parts().0.as_ptr().wrapping_add(WORD).addr();
        // The end of the last word that changed `best`.
        let mut after = start;
        reduce!(
            $format, $input,
            columns: [a],
            setup: [concat!($dup, " q0, {best}"), "vmov.i32 q1, #0"],
            each_vector: $($vector)+,
            each_word: [
                "mov {bits}, {best}",
                concat!($across, " {best}, q0"),
                "cmp {bits}, {best}",
                "it ne",
                "movne {after}, {a}"
            ],
            finish: [],
            best = inout(reg) best,
            after = inout(reg) after,
        );
        (after.wrapping_sub(start) / size_of::<$format>(), best)
    }};
}

impl Reductions for i16 {
    // This block is short enough to copy, and so quick that a call would show.
    #[inline]
    fn total<const DOT: bool, const FAST: bool>(input: Input<'_, Self>) -> i64 {
        let (mut low, mut high) = (0_u32, 0_i32);
        macro_rules! total {
            ($($parts:tt)*) => {
                // The two halves must be in an even and an odd register.
                reduce!(
                    i16, input, $($parts)*, each_word: [], finish: [],
                    inout("r0") low, inout("r1") high,
                )
            };
        }
        if DOT {
            total!(columns: [a, b], setup: [], each_vector: "vpttt" [
                "vldrh" ".u16 q1, [{a}], #16",
                "vldrh" ".u16 q2, [{b}], #16",
                "vmlaldava" ".s16 r0, r1, q1, q2"
            ]);
        } else {
            total!(columns: [a], setup: ["vmov.i16 q1, #1"], each_vector: "vptt" [
                "vldrh" ".u16 q2, [{a}], #16",
                "vmlaldava" ".s16 r0, r1, q1, q2"
            ]);
        }
        i64::from(high) << 32 | i64::from(low)
    }

    #[inline(never)]
    fn extreme<const MAX: bool>(input: Input<'_, Self>) -> (usize, Self) {
        let worst = Self::worst::<MAX>().into();
        let (from, best) = if MAX {
            extreme!(i16, input, worst, "vdup.16", "vmaxv.s16", "vptt" [
                "vldrh" ".u16 q2, [{a}], #16",
                "vmax" ".s16 q0, q0, q2"
            ])
        } else {
            extreme!(i16, input, worst, "vdup.16", "vminv.s16", "vptt" [
                "vldrh" ".u16 q2, [{a}], #16",
                "vmin" ".s16 q0, q0, q2"
            ])
        };
        (from, best as Self)
    }

    #[inline(never)]
    fn bounds(input: Input<'_, Self>) -> (Self, Self) {
        let (mut low, mut high) = (Self::HIGHEST, Self::LOWEST);
        reduce!(
            i16, input,
            columns: [a],
            setup: ["vdup.16 q0, {low}", "vdup.16 q1, {high}"],
            each_vector: "vpttt" [
                "vldrh" ".u16 q2, [{a}], #16",
                "vmin" ".s16 q0, q0, q2",
                "vmax" ".s16 q1, q1, q2"
            ],
            each_word: [],
            finish: ["vminv.s16 {low}, q0", "vmaxv.s16 {high}, q1"],
            low = inout(reg) low,
            high = inout(reg) high,
        );
        (low, high)
    }
}

// `vminnm` and `vmaxnm` ignore only a quiet NaN. Adding zero first makes a signalling one quiet.
impl Reductions for f32 {
    #[inline(never)]
    fn total<const DOT: bool, const FAST: bool>(input: Input<'_, Self>) -> Self {
        let total;
        macro_rules! total {
            ($columns:tt, $($vector:tt)+) => {
                reduce!(
                    f32, input,
                    columns: $columns,
                    setup: ["vmov.i32 q0, #0"],
                    each_vector: $($vector)+,
                    each_word: [],
                    // `(s0 + s2) + (s1 + s3)`, in vectors, so that this flushes as the rest does.
                    finish: [
                        "vmov.f32 s4, s2",
                        "vmov.f32 s5, s3",
                        "vadd.f32 q0, q0, q1",
                        "vmov.f32 s4, s1",
                        "vadd.f32 q0, q0, q1",
                        "vmov {total}, s0"
                    ],
                    total = lateout(reg) total,
                )
            };
        }
        match (DOT, FAST) {
            (false, _) => total!([a], "vptt" [
                "vldrw" ".u32 q2, [{a}], #16",
                "vadd" ".f32 q0, q0, q2"
            ]),
            (true, false) => total!([a, b], "vptttt" [
                "vldrw" ".u32 q1, [{a}], #16",
                "vldrw" ".u32 q2, [{b}], #16",
                "vmul" ".f32 q2, q1, q2",
                "vadd" ".f32 q0, q0, q2"
            ]),
            (true, true) => total!([a, b], "vpttt" [
                "vldrw" ".u32 q1, [{a}], #16",
                "vldrw" ".u32 q2, [{b}], #16",
                "vfma" ".f32 q0, q1, q2"
            ]),
        }
        total
    }

    #[inline(never)]
    fn extreme<const MAX: bool>(input: Input<'_, Self>) -> (usize, Self) {
        let worst = Self::worst::<MAX>().to_bits().cast_signed();
        let (from, best) = if MAX {
            extreme!(f32, input, worst, "vdup.32", "vmaxnmv.f32", "vpttt" [
                "vldrw" ".u32 q2, [{a}], #16",
                "vadd" ".f32 q2, q2, q1",
                "vmaxnm" ".f32 q0, q0, q2"
            ])
        } else {
            extreme!(f32, input, worst, "vdup.32", "vminnmv.f32", "vpttt" [
                "vldrw" ".u32 q2, [{a}], #16",
                "vadd" ".f32 q2, q2, q1",
                "vminnm" ".f32 q0, q0, q2"
            ])
        };
        (from, Self::from_bits(best.cast_unsigned()))
    }

    #[inline(never)]
    fn bounds(input: Input<'_, Self>) -> (Self, Self) {
        let (mut low, mut high) = (Self::HIGHEST, Self::LOWEST);
        reduce!(
            f32, input,
            columns: [a],
            setup: ["vdup.32 q0, {low}", "vdup.32 q1, {high}"],
            each_vector: "vptttt" [
                "vldrw" ".u32 q2, [{a}], #16",
                "vadd" ".f32 q2, q2, {zero}",
                "vminnm" ".f32 q0, q0, q2",
                "vmaxnm" ".f32 q1, q1, q2"
            ],
            each_word: [],
            finish: ["vminnmv.f32 {low}, q0", "vmaxnmv.f32 {high}, q1"],
            low = inout(reg) low,
            high = inout(reg) high,
            zero = in(reg) 0,
        );
        (low, high)
    }
}
