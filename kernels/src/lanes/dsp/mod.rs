//! The DSP back end: narrow numbers side by side in the core registers, and `f32` on the scalar FPU.

pub mod vectors;

use super::Kernel;
pub use super::masks::{test_words, update_words};
use super::pass::Pass;
pub use super::pass::{picked as mixed, prefers_dense, stays_mixed};

/// Whether every column starts at a multiple of four bytes. `ldr` and `str` take any address unless the build
/// has `+strict-align`, but /// `ldrd` and `strd` fault on an unaligned one.
#[derive(Clone, Copy)]
pub struct Access {
    is_aligned: bool,
}

/// Runs on `count` elements, and returns a test's bits.
///
/// # Safety
///
/// `kernel` is valid for `count` elements.
#[inline(always)]
pub unsafe fn dense<K: Kernel>(kernel: K, count: usize, was: u32) -> u32 {
    // SAFETY: the caller's promise. Aligned vectors follow a check of every column.
    unsafe {
        let mut pass = Pass::new(kernel, count, was);
        #[cfg(vfp)]
        if const { K::FPU_LANES > 0 } {
            pass.fpu_loop();
            return pass.finish::<false>();
        }
        if const { K::LANES == 1 } {
            return pass.finish::<true>();
        }
        let is_aligned = kernel.address_bits().is_multiple_of(4);
        if is_aligned {
            pass.vectors::<true>(Access { is_aligned: true });
        }
        if is_aligned || !cfg!(strict_align) {
            pass.vectors::<false>(Access {
                is_aligned: cfg!(strict_align),
            });
        }
        pass.finish::<false>()
    }
}

/// The magnitude, in two instructions. The compiler takes three, or four if `value` is used again.
#[inline(always)]
pub fn abs(value: i32) -> i32 {
    let result;
    // SAFETY: the block writes only its operand.
    unsafe {
        core::arch::asm!(
            "eor {result}, {value}, {value}, asr #31",
            "sub {result}, {result}, {value}, asr #31",
            result = out(reg) result,
            value = in(reg) value,
            options(pure, nomem, nostack, preserves_flags),
        );
    }
    result
}

/// `value >> SHIFT`, clamped to the integer of 8 or 16 bits that goes from `MIN` to `MAX`.
#[inline(always)]
pub fn saturate<const MIN: i32, const MAX: i32, const SHIFT: u32>(value: i32) -> i32 {
    const { super::scalar::require_range(MIN, MAX) };
    let result;
    macro_rules! by {
        ($line:literal) => {
            // SAFETY: the instruction writes only its operand and a flag.
            unsafe {
                core::arch::asm!(
                    $line,
                    result = lateout(reg) result,
                    value = in(reg) value,
                    BITS = const (MAX - MIN).count_ones(),
                    SHIFT = const SHIFT,
                    options(pure, nomem, nostack),
                )
            }
        };
    }
    // An instruction with a shift that it cannot have must not reach the assembler.
    if const { MIN == 0 && SHIFT == 0 } {
        by!("usat {result}, #{BITS}, {value}, lsl #{SHIFT}")
    } else if const { MIN == 0 } {
        by!("usat {result}, #{BITS}, {value}, asr #{SHIFT}")
    } else if const { SHIFT == 0 } {
        by!("ssat {result}, #{BITS}, {value}, lsl #{SHIFT}")
    } else {
        by!("ssat {result}, #{BITS}, {value}, asr #{SHIFT}")
    }
    // SAFETY: that is what the instruction does, for the limits of such an integer.
    unsafe { core::hint::assert_unchecked((MIN..=MAX).contains(&result)) };
    result
}
