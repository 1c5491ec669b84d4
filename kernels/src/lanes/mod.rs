//! What [`kernel`] compiles to, and what runs the result. It is public only because the generated
//! code names it.
//!
//! - `contract` is what a generated kernel and the loops know of each other.
//! - `call` checks a call's slices, and `masks` and `structs` walk its mask: they split it into runs
//!   that are all on and words that are mixed.
//! - A back end runs those two: its `dense` and its `mixed`. `pass` has the loops that several share.
//! - `scalar`, and a back end's `vectors`, have the operations that Rust has no operator for.

#[allow(unsafe_code)]
mod call;
#[allow(unsafe_code)]
mod contract;
#[allow(unsafe_code)]
mod masks;
#[allow(unsafe_code)]
#[cfg(not(backend = "helium"))]
mod pass;
#[allow(unsafe_code)]
pub mod scalar;
#[allow(unsafe_code)]
mod structs;

#[allow(unsafe_code)]
#[cfg_attr(backend = "plain", path = "plain.rs")]
#[cfg_attr(backend = "m0", path = "m0/mod.rs")]
#[cfg_attr(backend = "wide", path = "wide/mod.rs")]
#[cfg_attr(backend = "dsp", path = "dsp/mod.rs")]
#[cfg_attr(backend = "helium", path = "helium/mod.rs")]
mod backend;

pub use call::{Elements, Structs, bits_of, format_index};
pub use contract::Kernel;

cfg_select! {
    backend = "plain" => { pub use ecs_kernels_macros::plain as kernel; }
    backend = "m0" => { pub use ecs_kernels_macros::m0 as kernel; }
    backend = "wide" => { pub use ecs_kernels_macros::wide as kernel; }
    backend = "helium" => { pub use ecs_kernels_macros::helium as kernel; }
    vfp => { pub use ecs_kernels_macros::dsp_fpu as kernel; }
    _ => { pub use ecs_kernels_macros::dsp as kernel; }
}

#[cfg(not(any(backend = "plain", backend = "helium")))]
pub use backend::{Access, vectors};
#[cfg(backend = "helium")]
pub use backend::{HALFWORD_PREDICATES, WORD_PREDICATES, repeat};

use crate::WORD;

/// A word whose lowest `count` bits are set, for a `count` from 1 to 32.
#[inline(always)]
const fn low_bits(count: usize) -> u32 {
    u32::MAX.wrapping_shr(WORD.wrapping_sub(count) as u32)
}

/// Calls `visit` with the position of each set bit, from the lowest. There is at least one.
#[inline(always)]
fn each_set_bit(bits: u32, mut visit: impl FnMut(usize)) {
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
    let mut left = if is_reversed {
        bits.reverse_bits()
    } else {
        bits
    };
    loop {
        let lowest = left & left.wrapping_neg();
        let (position, bit) = if is_reversed {
            (
                left.leading_zeros(),
                (1_u32 << 31).wrapping_shr(left.leading_zeros()),
            )
        } else if cfg!(no_clz) {
            (
                POSITIONS[(lowest.wrapping_mul(DE_BRUIJN) >> 27) as usize].into(),
                lowest,
            )
        } else {
            (left.trailing_zeros(), lowest)
        };
        visit(position as usize);
        left ^= bit;
        if left == 0 {
            return;
        }
    }
}
