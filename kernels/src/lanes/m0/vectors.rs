//! A word as lanes. Its functions have the meaning of the compiler's operations of the same names.

#![allow(missing_docs, clippy::missing_safety_doc)]

macro_rules! words {
    ($lanes:literal, $ones:literal) => {
        use core::arch::asm;

        use crate::lanes::Access;

        pub const LANES: usize = $lanes;

        #[inline(always)]
        pub fn splat(bits: u32) -> u32 {
            (bits & u32::MAX / $ones) * $ones
        }

        #[inline(always)]
        pub unsafe fn load<T>(_: Access, at: &mut *mut T, advances: bool) -> u32 {
            let word;
            // SAFETY: the caller promises an aligned word.
            unsafe {
                if !advances {
                    return at.cast::<u32>().read();
                }
                asm!("ldm {at}!, {{{word}}}", at = inout(reg) *at, word = out(reg) word, options(readonly, nostack, preserves_flags));
            }
            word
        }

        #[inline(always)]
        pub unsafe fn store<T>(_: Access, at: &mut *mut T, advances: bool, lanes: u32) {
            // SAFETY: the caller promises an aligned word.
            unsafe {
                if !advances {
                    return at.cast::<u32>().write(lanes);
                }
                asm!("stm {at}!, {{{lanes}}}", at = inout(reg) *at, lanes = in(reg) lanes, options(nostack, preserves_flags));
            }
        }
    };
}

pub mod signed8 {
    words!(4, 0x0101_0101);
}

pub mod signed16 {
    words!(2, 0x0001_0001);

    /// Each half in turn is rotated to the top, where the flags tell of its overflow. The carry is
    /// then set if the result is too low, and one more than the greatest number is the least.
    macro_rules! top_half {
        ($instruction:literal) => {
            concat!(
                $instruction,
                " {a}, {a}, {t}\n",
                "bvc 2f\n",
                "uxth {a}, {a}\n",
                "adcs {t}, {max}\n",
                "lsls {t}, {t}, #16\n",
                "orrs {a}, {t}\n",
                "2:\n",
                "rors {a}, {sixteen}",
            )
        };
    }

    macro_rules! saturating {
        ($($name:ident: $instruction:literal),*) => {$(
            #[inline(always)]
            pub fn $name(mut a: u32, b: u32) -> u32 {
                // SAFETY: the block writes only its operands and flags.
                unsafe {
                    asm!(
                        "lsrs {t}, {b}, #16",
                        "lsls {t}, {t}, #16",
                        top_half!($instruction),
                        "lsls {t}, {b}, #16",
                        top_half!($instruction),
                        a = inout(reg) a,
                        b = in(reg) b,
                        t = out(reg) _,
                        max = in(reg) 0x7fff,
                        sixteen = in(reg) 16,
                        options(pure, nomem, nostack),
                    );
                }
                a
            }
        )*};
    }

    saturating!(add_saturating: "adds", sub_saturating: "subs");
}
