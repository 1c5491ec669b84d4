//! Loops and tests over the bits of a word.

use super::WORD;

/// A word whose lowest `count` bits are set, for a `count` from 1 to 32.
#[inline(always)]
pub const fn low_bits(count: usize) -> u32 {
    u32::MAX.wrapping_shr(WORD.wrapping_sub(count) as u32)
}

/// Whether `LEN` bits in a row are set, for a `LEN` from 2 to 8. It tells a dense word from a sparse
/// one in fewer instructions than a count of its bits.
#[cfg(not(backend = "wide"))]
#[inline(always)]
pub fn has_run<const LEN: u32>(bits: u32) -> bool {
    let twos = bits & bits >> 1;
    let fours = twos & twos >> 2;
    if LEN > 4 {
        fours & fours >> (LEN - 4) != 0
    } else {
        twos & twos >> (LEN - 2) != 0
    }
}

/// Keeps the compiler from unrolling the loop round it. On Cortex-M it would do that to nearly every
/// loop, which multiplies a kernel's size and spills its registers.
#[inline(always)]
pub fn as_written() {
    #[cfg(target_arch = "arm")]
    // SAFETY: it has no instruction.
    unsafe {
        core::arch::asm!("", options(nomem, nostack, preserves_flags));
    }
}

/// Calls `visit` with `first` plus the position of each set bit, from the lowest.
///
/// # Safety
///
/// `bits` is not zero.
#[inline(always)]
pub unsafe fn each_set_bit(first: usize, bits: u32, mut visit: impl FnMut(usize)) {
    // Arm counts zeros only from the top, so it is quicker to reverse the word once.
    let is_reversed = cfg!(all(target_arch = "arm", not(no_clz)));
    let mut left = if is_reversed {
        bits.reverse_bits()
    } else {
        bits
    };
    let mut index = first.wrapping_sub(usize::from(cfg!(backend = "m0")));
    loop {
        as_written();
        // SAFETY: `left` is not zero, by the caller's promise or the test below. So the shifts of the
        // assembly reach a set bit, and it writes only its operands and flags.
        unsafe {
            cfg_select! {
                // This core cannot count zeros, so it steps over four at a time, and then one by one.
                backend = "m0" => core::arch::asm!(
                    "lsls {t}, {left}, #28",
                    "bne 3f",
                    "2:",
                    "adds {index}, #4",
                    "lsrs {left}, {left}, #4",
                    "lsls {t}, {left}, #28",
                    "beq 2b",
                    "3:",
                    "adds {index}, #1",
                    "lsrs {left}, {left}, #1",
                    "bcc 3b",
                    left = inout(reg) left,
                    index = inout(reg) index,
                    t = out(reg) _,
                    options(pure, nomem, nostack),
                ),
                _ => {
                    let nonzero = core::num::NonZero::new_unchecked(left);
                    if is_reversed {
                        index += nonzero.leading_zeros() as usize;
                        left = left << nonzero.leading_zeros() & u32::MAX >> 1;
                    } else {
                        index = first + nonzero.trailing_zeros() as usize;
                        left &= left - 1;
                    }
                }
            }
        }
        visit(index);
        if left == 0 {
            return;
        }
    }
}
