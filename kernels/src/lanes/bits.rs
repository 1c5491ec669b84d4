//! Loops and tests over the bits of a word.

use core::num::NonZero;

use super::WORD;

/// Arm counts zeros only from the top and rotates only downwards, so it is quicker to reverse a word.
pub const IS_REVERSED: bool = cfg!(all(target_arch = "arm", not(no_clz)));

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

/// `value`, from where the compiler cannot see, so it has to be computed here and not later.
#[inline(always)]
pub fn opaque(value: usize) -> usize {
    cfg_select! {
        target_arch = "arm" => {
            let mut value = value;
            // SAFETY: it has no instruction.
            unsafe { core::arch::asm!("/* {0} */", inout(reg) value, options(nomem, nostack, preserves_flags)) };
            value
        }
        _ => value,
    }
}

#[cfg(backend = "m0")]
use super::backend::take_lowest;

/// The position of the lowest set bit, and the other bits.
#[cfg(not(backend = "m0"))]
#[inline(always)]
fn take_lowest(bits: NonZero<u32>) -> (u32, u32) {
    (bits.trailing_zeros(), bits.get() & (bits.get() - 1))
}

/// Calls `visit` with `first` plus the position of each set bit, from the lowest.
/// If `visit` `is_crowded`, an instruction is spent to leave it one more register.
///
/// # Safety
///
/// `bits` is not zero.
#[inline(always)]
pub unsafe fn each_set_bit(
    first: usize,
    bits: u32,
    is_crowded: bool,
    mut visit: impl FnMut(usize),
) {
    let mut left = if IS_REVERSED {
        bits.reverse_bits()
    } else {
        bits
    };
    let mut index = first;
    loop {
        as_written();
        // SAFETY: `left` is not zero, by the caller's promise or the test below.
        let nonzero = unsafe { NonZero::new_unchecked(left) };
        if IS_REVERSED {
            index += nonzero.leading_zeros() as usize;
            left = left << nonzero.leading_zeros() & u32::MAX >> 1;
            if is_crowded {
                left = opaque(left as usize) as u32;
            }
        } else {
            let position;
            (position, left) = take_lowest(nonzero);
            index = first + position as usize;
        }
        visit(index);
        if left == 0 {
            return;
        }
    }
}
