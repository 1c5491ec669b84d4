//! The DSP back end: narrow numbers side by side in the core registers, and `f32` on the scalar FPU.

pub mod vectors;

use super::Kernel;
use super::pass::Pass;
pub use super::pass::{LISTS_SPARSE_WORDS, picked as mixed, prefers_dense};

/// Whether every column starts at a multiple of four bytes. `ldr` and `str` take any address, but
/// `ldrd` and `strd` fault on an unaligned one.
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
    // SAFETY: the caller's promise. Aligned vectors follow a check of every column, and the FPU's
    // loop gets a positive multiple of its lanes.
    unsafe {
        let mut pass = Pass::new(kernel, count, was);
        #[cfg(vfp)]
        if K::FPU_LANES > 0 {
            if let whole @ 1.. = count & K::FPU_LANES.wrapping_neg() {
                pass.step(
                    whole,
                    #[inline(always)]
                    |kernel, was| kernel.fpu_loop(whole, was).rotate_left(whole as u32),
                );
            }
            return pass.finish(false);
        }
        if K::LANES > 1 {
            if kernel.address_bits().is_multiple_of(4) {
                pass.vectors(Access { is_aligned: true }, true);
            }
            pass.vectors(Access { is_aligned: false }, false);
        }
        pass.finish(K::LANES == 1)
    }
}
