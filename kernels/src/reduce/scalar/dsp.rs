//! Loops over whole groups: fixed point in pairs with the DSP instructions, and `f32` with `vldm`.

use core::arch::asm;

use super::folds::{Bounds, Exact, Extreme, Rounded};
use super::walk::{GROUP, Groups};

// Each loop below takes 16 elements a round.
const _: () = assert!(GROUP == 16);

/// Runs `each_four` on the groups of `columns`, and `each_group` after every group.
///
/// Before `each_four`, each column's next four elements are loaded into its two named registers.
macro_rules! pairs {
    (columns: [$($column:ident: $first:ident $second:ident),+], $($rest:tt)*) => {{
        let groups = usize::MAX $(.min($column.len()))+;
        // `ldr` takes any address, but `ldrd` faults on an unaligned one.
        if groups == 0 {
        } else if (0 $(| $column.as_ptr().addr())+) % 4 == 0 {
            pairs!(@ groups, [$($column: $first $second),+], concat!($(
                "ldrd {", stringify!($first), "}, {", stringify!($second), "}, [{",
                stringify!($column), "}], #8\n"
            ),+), $($rest)*);
        } else {
            pairs!(@ groups, [$($column: $first $second),+], concat!($(
                "ldr {", stringify!($second), "}, [{", stringify!($column), "}, #4]\n",
                "ldr {", stringify!($first), "}, [{", stringify!($column), "}], #8\n"
            ),+), $($rest)*);
        }
    }};
    (
        @ $groups:ident, [$($column:ident: $first:ident $second:ident),+], $load:expr,
        each_four: [$($four:expr),+],
        each_group: [$($group:expr),*],
        $($operand:tt)*
    ) => {
        // SAFETY: the core has the DSP instructions. Every column has `groups` groups, which is
        // not zero, and the loads suit their alignment. The block writes its operands and flags.
        unsafe {
            asm!(
                "2:",
                $load, $($four,)+
                $load, $($four,)+
                $load, $($four,)+
                $load, $($four,)+
                $($group,)*
                "subs {groups}, #1",
                "bne 2b",
                $(
                    $column = inout(reg) $column.as_ptr() => _,
                    $first = out(reg) _,
                    $second = out(reg) _,
                )+
                groups = inout(reg) $groups => _,
                $($operand)*
                options(readonly, nostack),
            )
        }
    };
}

/// Lines that keep in each half of `$best` the lesser or greater of it and that half of `$new`.
#[rustfmt::skip]
macro_rules! keep {
    (min $best:literal, $new:literal) => { keep!($best, $new, $best, $new) };
    (max $best:literal, $new:literal) => { keep!($best, $new, $new, $best) };
    ($best:literal, $new:literal, $a:literal, $b:literal) => {
        concat!("ssub16 {t}, ", $a, ", ", $b, "\nsel ", $best, ", ", $new, ", ", $best)
    };
}

/// A pair that has `key` in both halves.
#[inline(always)]
fn splat(key: i32) -> i32 {
    key << 16 | key & 0xffff
}

impl<const DOT: bool> Groups<i16> for Exact<DOT> {
    #[inline(always)]
    fn groups(&mut self, a: &[[i16; GROUP]], b: &[[i16; GROUP]]) {
        let (mut low, mut high) = (self.total as u32, (self.total >> 32) as i32);
        if DOT {
            pairs!(
                columns: [a: a0 a1, b: b0 b1],
                each_four: ["smlald {low}, {high}, {a0}, {b0}", "smlald {low}, {high}, {a1}, {b1}"],
                each_group: [],
                low = inout(reg) low,
                high = inout(reg) high,
            );
        } else {
            pairs!(
                columns: [a: a0 a1],
                each_four: [
                    "smlald {low}, {high}, {a0}, {one}",
                    "smlald {low}, {high}, {a1}, {one}"
                ],
                each_group: [],
                low = inout(reg) low,
                high = inout(reg) high,
                one = in(reg) splat(1),
            );
        }
        self.total = i64::from(high) << 32 | i64::from(low);
    }
}

impl<const MAX: bool> Groups<i16> for Extreme<i16, MAX> {
    #[inline(always)]
    fn groups(&mut self, a: &[[i16; GROUP]], _: &[[i16; GROUP]]) {
        let mut best = splat(self.best);
        macro_rules! extreme {
            ($which:ident) => {
                pairs!(
                    columns: [a: a0 a1],
                    each_four: [keep!($which "{best}", "{a0}"), keep!($which "{best}", "{a1}")],
                    each_group: [
                        "cmp {best}, {before}",
                        "beq 3f",
                        // This group has a new best value. It goes into both halves.
                        "ror {a0}, {best}, #16",
                        keep!($which "{best}", "{a0}"),
                        "mov {before}, {best}",
                        "sub {address}, {a}, #32",
                        "3:"
                    ],
                    best = inout(reg) best,
                    before = inout(reg) best => _,
                    address = inout(reg) self.address,
                    t = out(reg) _,
                )
            };
        }
        if MAX {
            extreme!(max)
        } else {
            extreme!(min)
        }
        self.best = best >> 16;
    }
}

impl Groups<i16> for Bounds<i16> {
    #[inline(always)]
    fn groups(&mut self, a: &[[i16; GROUP]], _: &[[i16; GROUP]]) {
        let (mut low, mut high) = (splat(self.low), splat(self.high));
        pairs!(
            columns: [a: a0 a1],
            each_four: [
                keep!(min "{low}", "{a0}"),
                keep!(max "{high}", "{a0}"),
                keep!(min "{low}", "{a1}"),
                keep!(max "{high}", "{a1}")
            ],
            each_group: [],
            low = inout(reg) low,
            high = inout(reg) high,
            t = out(reg) _,
        );
        self.low = (low >> 16).min((low as i16).into());
        self.high = (high >> 16).max((high as i16).into());
    }
}

// The FPU compares one value at a time, so these have little to gain.
impl<const MAX: bool> Groups<f32> for Extreme<f32, MAX> {}
impl Groups<f32> for Bounds<f32> {}

impl<const DOT: bool> Groups<f32> for Rounded<DOT> {
    /// The compiler loads floats one by one. Nothing fuses even in fast mode: on the Cortex-M4,
    /// `vfma` takes longer than `vmul` and `vadd` together.
    #[cfg(vfp)]
    #[inline(always)]
    fn groups(&mut self, a: &[[f32; GROUP]], b: &[[f32; GROUP]]) {
        macro_rules! sums {
            ([$($column:ident),+], $($four:literal),+) => {{
                let groups @ 1.. = usize::MAX $(.min($column.len()))+ else { return };
                // SAFETY: the core has an FPU, and every column has `groups` groups, which is not
                // zero. The block writes the four sums, the registers that it declares, and flags.
                unsafe {
                    asm!(
                        "vldmia {sums}, {{s0-s3}}",
                        "2:",
                        $($four,)+ sums!(@add),
                        $($four,)+ sums!(@add),
                        $($four,)+ sums!(@add),
                        $($four,)+ sums!(@add),
                        "subs {groups}, #1",
                        "bne 2b",
                        "vstmia {sums}, {{s0-s3}}",
                        $($column = inout(reg) $column.as_ptr() => _,)+
                        groups = inout(reg) groups => _,
                        sums = in(reg) &raw mut self.0,
                        out("d0") _, out("d1") _, out("d2") _,
                        out("d3") _, out("d4") _, out("d5") _,
                        options(nostack),
                    );
                }
            }};
            (@add) => {
                "vadd.f32 s0, s0, s4
                 vadd.f32 s1, s1, s5
                 vadd.f32 s2, s2, s6
                 vadd.f32 s3, s3, s7"
            };
        }
        if DOT {
            sums!(
                [a, b],
                "vldmia {a}!, {{s4-s7}}",
                "vldmia {b}!, {{s8-s11}}",
                "vmul.f32 s4, s4, s8",
                "vmul.f32 s5, s5, s9",
                "vmul.f32 s6, s6, s10",
                "vmul.f32 s7, s7, s11"
            );
        } else {
            sums!([a], "vldmia {a}!, {{s4-s7}}");
        }
    }
}
