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
    /// The top five bits of its product with each power of two are different.
    const DE_BRUIJN: u32 = 0x077c_b531;
    static POSITIONS: [u8; WORD] = {
        let (mut positions, mut position) = ([0; WORD], 0);
        while position < WORD {
            positions[(DE_BRUIJN << position >> 27) as usize] = position as u8;
            position += 1;
        }
        positions
    };
    // Arm counts zeros only from the top, so it is quicker to reverse the word once.
    let is_reversed = cfg!(all(target_arch = "arm", not(no_clz)));
    let (mut left, mut index) = (
        if is_reversed {
            bits.reverse_bits()
        } else {
            bits
        },
        first,
    );
    loop {
        as_written();
        // SAFETY: the caller's promise, or the test below.
        let nonzero = unsafe { core::num::NonZero::new_unchecked(left) };
        if is_reversed {
            index += nonzero.leading_zeros() as usize;
            left = left << nonzero.leading_zeros() & u32::MAX >> 1;
        } else if cfg!(no_clz) {
            let lowest = left & left.wrapping_neg();
            index = first + usize::from(POSITIONS[(lowest.wrapping_mul(DE_BRUIJN) >> 27) as usize]);
            left ^= lowest;
        } else {
            index = first + nonzero.trailing_zeros() as usize;
            left &= left - 1;
        }
        visit(index);
        if left == 0 {
            return;
        }
    }
}
