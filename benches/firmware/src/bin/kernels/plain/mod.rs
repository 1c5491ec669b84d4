//! What one would write without the library: loops, and the maths of one element on raw numbers.
//!
//! All of it is inlined into the loop, as if it were written there.

mod arithmetic;
mod filters;
mod geometry;

use core::sync::atomic::{Ordering, compiler_fence};

use ecs_kernels::Mask;

pub use arithmetic::{Arithmetic, byte, nearest, saturate};
pub use filters::Filters;
pub use geometry::{Geometry, quaternion_product, unit};

/// Runs `step` on each index that is on. The unused parameters are those of [`test_each`].
#[inline(always)]
pub fn each(len: usize, mask: Mask<'_>, _: &mut [u32], mut step: impl FnMut(usize, bool)) {
    let Some(words) = mask else {
        for index in 0..len {
            step(index, false);
        }
        return;
    };
    for (word, &on) in words.iter().enumerate() {
        let mut left = on;
        while left != 0 {
            let index = word * 32 + left.trailing_zeros() as usize;
            if index >= len {
                return;
            }
            step(index, false);
            left &= left - 1;
        }
    }
}

/// Replaces the bit in `out` of each index that is on, by a `test` of that index and its old bit.
#[inline(always)]
pub fn test_each(
    len: usize,
    mask: Mask<'_>,
    out: &mut [u32],
    mut test: impl FnMut(usize, bool) -> bool,
) {
    let Some(words) = mask else {
        for (word, out) in out.iter_mut().enumerate() {
            let (mut bit, mut found) = (1_u32, 0);
            for index in word * 32..len.min(word * 32 + 32) {
                if test(index, *out & bit != 0) {
                    found |= bit;
                }
                bit <<= 1;
            }
            *out = *out & bit.wrapping_neg() | found;
        }
        return;
    };
    for (word, (&on, out)) in words.iter().zip(out).enumerate() {
        let (mut left, mut found) = (on, 0);
        while left != 0 {
            let bit = left & left.wrapping_neg();
            let index = word * 32 + left.trailing_zeros() as usize;
            if index >= len {
                break;
            }
            if test(index, *out & bit != 0) {
                found |= bit;
            }
            left ^= bit;
        }
        *out = *out & !(on ^ left) | found;
    }
}

/// Keeps the loop around it from being vectorised. It is no instruction, and unlike an empty `asm!`
/// it lets the compiler unroll the loop and use `le`.
#[inline(always)]
pub fn stay_scalar() {
    compiler_fence(Ordering::SeqCst);
}
