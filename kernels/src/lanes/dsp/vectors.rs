//! Two words as lanes, so that one `ldrd` or `strd` moves them all. The functions have the meaning
//! of the compiler's operations of the same names.

#![allow(missing_docs, clippy::missing_safety_doc)]

use core::ops::{BitAnd, BitOr, BitXor};

use super::Access;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Words(u32, u32);

/// The `{out}` of instructions on core registers, which must read every input before they write it.
/// They may use `{t}` at any time, if that is declared.
macro_rules! instructions {
    ($($line:expr),+; $($input:ident = $value:expr),+ $(; $scratch:ident)?) => {{
        $(let $input: u32 = $value;)+
        let out: u32;
        // SAFETY: the core has the DSP instructions, which write only their operands and flags.
        unsafe {
            core::arch::asm!(
                $($line,)+
                $($input = in(reg) $input,)+
                $($scratch = out(reg) _,)?
                out = lateout(reg) out,
                options(pure, nomem, nostack),
            );
        }
        out
    }};
}

/// Functions that do the same to each word of their arguments.
macro_rules! each_word {
    ($(fn $name:ident $(<$shift:ident>)? ($($input:ident),+) $body:block)*) => {$(
        #[inline(always)]
        pub fn $name $(<const $shift: u32>)? ($($input: Words),+) -> Words {
            Words({ $(let $input = $input.0;)+ $body }, { $(let $input = $input.1;)+ $body })
        }
    )*};
}

macro_rules! bitwise {
    ($($operator:ident::$method:ident),*) => {$(
        impl $operator for Words {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(self.0.$method(other.0), self.1.$method(other.1))
            }
        }
    )*};
}

bitwise!(BitAnd::bitand, BitOr::bitor, BitXor::bitxor);

/// One load or store at `{at}`, which moves on by `$bytes` if it `$advances`. The compiler would
/// seldom choose these forms.
macro_rules! transfer {
    ($instruction:literal, $at:ident, $advances:ident, $bytes:literal, $($operands:tt)*) => {
        if $advances {
            core::arch::asm!(concat!($instruction, ", [{at}], #", $bytes), at = inout(reg) *$at, $($operands)*);
        } else {
            core::arch::asm!(concat!($instruction, ", [{at}]"), at = in(reg) *$at, $($operands)*);
        }
    };
}

impl Access {
    #[inline(always)]
    unsafe fn read_word<T>(self, at: &mut *mut T, advances: bool) -> u32 {
        let word;
        // SAFETY: the caller promises four bytes.
        unsafe {
            transfer!("ldr {a}", at, advances, 4, a = out(reg) word, options(readonly, nostack, preserves_flags))
        };
        word
    }

    #[inline(always)]
    unsafe fn write_word<T>(self, at: &mut *mut T, advances: bool, word: u32) {
        // SAFETY: the caller promises four bytes.
        unsafe {
            transfer!("str {a}", at, advances, 4, a = in(reg) word, options(nostack, preserves_flags))
        };
    }

    #[inline(always)]
    unsafe fn read<T>(self, at: &mut *mut T, advances: bool) -> Words {
        // SAFETY: the caller promises eight bytes, and `is_aligned` their alignment.
        unsafe {
            if !self.is_aligned {
                let words = at.cast::<Words>().read_unaligned();
                *at = at.byte_add(usize::from(advances) * size_of::<Words>());
                return words;
            }
            let (a, b);
            transfer!("ldrd {a}, {b}", at, advances, 8, a = out(reg) a, b = out(reg) b, options(readonly, nostack, preserves_flags));
            Words(a, b)
        }
    }

    #[inline(always)]
    unsafe fn write<T>(self, at: &mut *mut T, advances: bool, words: Words) {
        // SAFETY: the caller promises eight bytes, and `is_aligned` their alignment.
        unsafe {
            if !self.is_aligned {
                at.cast::<Words>().write_unaligned(words);
                return *at = at.byte_add(usize::from(advances) * size_of::<Words>());
            }
            transfer!("strd {a}, {b}", at, advances, 8, a = in(reg) words.0, b = in(reg) words.1, options(nostack, preserves_flags));
        }
    }
}

/// One `ldm` or `stm` of four words, in the registers of the first column or of the second. Their order is
/// that of their numbers, so the compiler cannot choose them.
macro_rules! four {
    ($instruction:literal, $column:ident, $at:ident, $direction:tt $words:ident, $($option:ident)?) => {
        if const { $column == 0 } {
            four!(@ $instruction, $at, $direction $words, ["r0", "r1", "r2", "r3"], $($option)?)
        } else {
            four!(@ $instruction, $at, $direction $words, ["r4", "r5", "r8", "r9"], $($option)?)
        }
    };
    (@ $instruction:literal, $at:ident, $direction:tt $words:ident, [$a:tt, $b:tt, $c:tt, $d:tt], $($option:ident)?) => {
        core::arch::asm!(
            concat!($instruction, ", {{", $a, ", ", $b, ", ", $c, ", ", $d, "}}"),
            at = inout(reg) *$at,
            $direction($a) $words[0], $direction($b) $words[1], $direction($c) $words[2], $direction($d) $words[3],
            options($($option,)? nostack, preserves_flags),
        )
    };
}

#[inline(always)]
pub unsafe fn load_four<const COLUMN: usize, T>(at: &mut *mut T, advances: bool) -> [u32; 4] {
    let mut words = [0; 4];
    // SAFETY: the caller promises four aligned words.
    unsafe {
        match advances {
            true => four!("ldm {at}!", COLUMN, at, out words, readonly),
            false => four!("ldm {at}", COLUMN, at, out words, readonly),
        }
    }
    words
}

#[inline(always)]
pub unsafe fn store_four<const COLUMN: usize, T>(at: &mut *mut T, words: [u32; 4]) {
    // SAFETY: the caller promises four aligned words.
    unsafe { four!("stm {at}!", COLUMN, at, in words,) }
}

/// What every kind of lane has. An instruction's name is a prefix, an operation and the width.
macro_rules! lanes {
    ($width:literal, $plain:literal, $saturating:literal) => {
        use super::{Access, Words};

        pub const LANES: usize = 64 / $width;
        /// The lowest bit of each lane.
        const ONES: u32 = u32::MAX / ((1 << $width) - 1);

        #[inline(always)]
        pub fn splat(bits: u32) -> Words {
            let word = (bits & u32::MAX / ONES) * ONES;
            Words(word, word)
        }

        #[inline(always)]
        pub unsafe fn load<T>(access: Access, at: &mut *mut T, advances: bool) -> Words {
            // SAFETY: the caller promises a vector.
            unsafe { access.read(at, advances) }
        }

        #[inline(always)]
        pub unsafe fn store<T>(access: Access, at: &mut *mut T, advances: bool, lanes: Words) {
            // SAFETY: the caller promises a vector.
            unsafe { access.write(at, advances, lanes) }
        }

        // A comparison and its selection are one block, since the compiler keeps no flags between two.
        each_word! {
            fn add(a, b) { instructions!(concat!($plain, "add", $width, " {out}, {a}, {b}"); a = a, b = b) }
            fn sub(a, b) { instructions!(concat!($plain, "sub", $width, " {out}, {a}, {b}"); a = a, b = b) }
            fn add_saturating(a, b) {
                instructions!(concat!($saturating, "add", $width, " {out}, {a}, {b}"); a = a, b = b)
            }
            fn sub_saturating(a, b) {
                instructions!(concat!($saturating, "sub", $width, " {out}, {a}, {b}"); a = a, b = b)
            }
            fn if_greater_or_equal(no, yes, a, b) {
                instructions!(
                    concat!($plain, "sub", $width, " {t}, {a}, {b}"), "sel {out}, {yes}, {no}";
                    a = a, b = b, yes = yes, no = no; t
                )
            }
            // Only zero can be taken from zero without a borrow.
            fn if_equal(no, yes, a, b) {
                instructions!(
                    concat!("usub", $width, " {t}, {zero}, {difference}"), "sel {out}, {yes}, {no}";
                    zero = 0, difference = a ^ b, yes = yes, no = no; t
                )
            }
        }

        #[inline(always)]
        pub fn if_greater(no: Words, yes: Words, a: Words, b: Words) -> Words {
            if_greater_or_equal(yes, no, b, a)
        }

        #[inline(always)]
        pub fn min(a: Words, b: Words) -> Words {
            if_greater_or_equal(a, b, a, b)
        }

        #[inline(always)]
        pub fn max(a: Words, b: Words) -> Words {
            if_greater_or_equal(b, a, a, b)
        }

        #[inline(always)]
        pub fn abs(a: Words) -> Words {
            max(a, sub_saturating(splat(0), a))
        }
    };
}

pub mod unsigned8 {
    lanes!(8, "u", "uq");
}

pub mod unsigned16 {
    lanes!(16, "u", "uq");
}

pub mod signed8 {
    lanes!(8, "s", "q");

    #[inline(always)]
    pub fn lane_bits() -> Words {
        Words(0x0804_0201, 0x8040_2010)
    }

    #[inline(always)]
    pub fn gather(lanes: Words) -> u32 {
        instructions!("usad8 {out}, {bits}, {zero}"; bits = lanes.0 | lanes.1, zero = 0)
    }
}

pub mod signed16 {
    lanes!(16, "s", "q");

    #[inline(always)]
    pub fn lane_bits() -> Words {
        Words(0x0002_0001, 0x0008_0004)
    }

    #[inline(always)]
    pub fn gather(lanes: Words) -> u32 {
        super::signed8::gather(lanes)
    }

    #[inline(always)]
    pub fn from_bitmask(bits: u32) -> Words {
        splat(bits) & lane_bits()
    }

    // The instructions that extend bytes take every other one. So in a kernel that has bytes, the
    // first word has the elements 0 and 2, and the second 1 and 3.

    #[inline(always)]
    pub unsafe fn load_u8<T>(access: Access, at: &mut *mut T, advances: bool) -> Words {
        // SAFETY: the caller promises four bytes.
        let bytes = unsafe { access.read_word(at, advances) };
        Words(
            instructions!("uxtb16 {out}, {a}"; a = bytes),
            instructions!("uxtb16 {out}, {a}, ror #8"; a = bytes),
        )
    }

    #[inline(always)]
    pub unsafe fn load_i8<T>(access: Access, at: &mut *mut T, advances: bool) -> Words {
        // SAFETY: the caller promises four bytes.
        let bytes = unsafe { access.read_word(at, advances) };
        Words(
            instructions!("sxtb16 {out}, {a}"; a = bytes),
            instructions!("sxtb16 {out}, {a}, ror #8"; a = bytes),
        )
    }

    #[inline(always)]
    pub unsafe fn store_8<T>(access: Access, at: &mut *mut T, advances: bool, lanes: Words) {
        // SAFETY: the caller promises four bytes.
        unsafe { store_8_small(access, at, advances, lanes & splat(0xff)) }
    }

    #[inline(always)]
    pub unsafe fn store_8_small<T>(access: Access, at: &mut *mut T, advances: bool, lanes: Words) {
        // SAFETY: the caller promises four bytes.
        unsafe { access.write_word(at, advances, lanes.0 | lanes.1 << 8) }
    }

    #[inline(always)]
    pub unsafe fn store_high_bytes<T>(access: Access, at: &mut *mut T, lanes: Words) {
        let bytes = instructions!("uxtab16 {out}, {odd}, {even}, ror #8"; odd = lanes.1 & 0xff00_ff00, even = lanes.0);
        // SAFETY: the caller promises four bytes.
        unsafe { access.write_word(at, true, bytes) }
    }

    #[inline(always)]
    pub unsafe fn load_as_bytes_do<T>(access: Access, at: &mut *mut T, advances: bool) -> Words {
        // SAFETY: the caller promises a vector.
        transposed(unsafe { load(access, at, advances) })
    }

    #[inline(always)]
    pub unsafe fn store_as_bytes_do<T>(
        access: Access,
        at: &mut *mut T,
        advances: bool,
        lanes: Words,
    ) {
        // SAFETY: the caller promises a vector.
        unsafe { store(access, at, advances, transposed(lanes)) }
    }

    #[inline(always)]
    fn transposed(Words(a, b): Words) -> Words {
        Words(bottoms(a, b), tops(a, b))
    }

    #[inline(always)]
    fn bottoms(low: u32, high: u32) -> u32 {
        instructions!("pkhbt {out}, {low}, {high}, lsl #16"; low = low, high = high)
    }

    #[inline(always)]
    fn tops(low: u32, high: u32) -> u32 {
        instructions!("pkhtb {out}, {high}, {low}, asr #16"; low = low, high = high)
    }

    /// The halves that are bits 15 to 30 of each.
    #[inline(always)]
    fn fractions(low: u32, high: u32) -> u32 {
        instructions!("pkhtb {out}, {high}, {low}, asr #15"; low = low, high = high << 1)
    }

    /// The products of the bottom halves and of the top ones, each plus `bias`.
    #[inline(always)]
    fn products(a: u32, b: u32, bias: u32) -> (u32, u32) {
        (
            instructions!("smlabb {out}, {a}, {b}, {c}"; a = a, b = b, c = bias),
            instructions!("smlatt {out}, {a}, {b}, {c}"; a = a, b = b, c = bias),
        )
    }

    #[inline(always)]
    fn saturated<const SHIFT: u32>(long: u32) -> u32 {
        super::super::saturate::<-0x8000, 0x7fff, SHIFT>(long.cast_signed()).cast_unsigned()
    }

    const HALF: u32 = 1 << 14;

    each_word! {
        fn add_small(a, b) { a.wrapping_add(b) }
        fn mul_small(a, b) { a.wrapping_mul(b & 0xffff) }
        fn mul_add_small(a, b, c) { instructions!("mla {out}, {a}, {b}, {c}"; a = a, b = b & 0xffff, c = c) }
        fn add_high_bytes(a, b) { instructions!("uxtab16 {out}, {a}, {b}, ror #8"; a = a, b = b) }
        // `c` is the same in both halves.
        fn mul_add(a, b, c) {
            let (low, high) = products(a, b, c);
            bottoms(low, high)
        }
        fn shl_small<SHIFT>(a) { a << SHIFT }
        fn shl<SHIFT>(a) { (a & ((0xffff >> SHIFT) * ONES)) << SHIFT }
        fn shr_logical<SHIFT>(a) {
            match SHIFT {
                8 => instructions!("uxtb16 {out}, {a}, ror #8"; a = a),
                _ => a >> SHIFT & ((0xffff >> SHIFT) * ONES),
            }
        }
        fn shr<SHIFT>(a) {
            match SHIFT {
                8 => instructions!("sxtb16 {out}, {a}, ror #8"; a = a),
                _ => bottoms((a as i16 >> SHIFT) as u32, (a as i32 >> 16 >> SHIFT) as u32),
            }
        }
        fn saturate_i8(a) { instructions!("ssat16 {out}, #8, {a}"; a = a) }
        fn saturate_u8(a) { instructions!("usat16 {out}, #8, {a}"; a = a) }

        fn mul(a, b) {
            bottoms(
                instructions!("smulbb {out}, {a}, {b}"; a = a, b = b),
                instructions!("smultt {out}, {a}, {b}"; a = a, b = b),
            )
        }
        fn scale<SHIFT>(a, b) {
            let (low, high) = products(a, b, 1 << SHIFT >> 1);
            bottoms(saturated::<SHIFT>(low), saturated::<SHIFT>(high))
        }
        fn scale_small(a, b) {
            let (low, high) = products(a, b, HALF);
            fractions(low, high)
        }
        // -1 × -1 does not fit in a half, but every negated product does, so those are subtracted.
        // With one half of a factor cleared, `smlsd` and `smlsdx` give `bias - product`. Rounding a
        // negated tie down rounds the tie itself up.
        fn scale_add(sum, a, b) {
            let low = instructions!("smlsdx {out}, {b}, {a}, {c}"; b = b << 16, a = a, c = HALF - 1);
            let high = instructions!("smlsd {out}, {b}, {a}, {c}"; b = b & 0xffff_0000, a = a, c = HALF - 1);
            instructions!("qsub16 {out}, {sum}, {negated}"; sum = sum, negated = fractions(low, high))
        }
        // `smlsd` gives `to * t - from * t`. The step may not fit in a half, but the sum does.
        fn lerp(from, to, t) {
            let low = instructions!("smlsd {out}, {ends}, {t}, {c}"; ends = bottoms(to, from), t = bottoms(t, t), c = HALF);
            let high = instructions!("smlsd {out}, {ends}, {t}, {c}"; ends = tops(to, from), t = tops(t, t), c = HALF);
            instructions!("sadd16 {out}, {from}, {step}"; from = from, step = fractions(low, high))
        }
    }
}
