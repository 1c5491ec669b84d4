//! Operations on `wide`'s vectors, in forms that stay a few instructions at opt-level "s".

use core::ops::{BitAnd, BitOr, Not};

use bytemuck::{Pod, cast_slice, pod_read_unaligned};

/// A vector with `x` in every 32 bits. At opt-level "s", `wide`'s own `splat` is a loop of stores,
/// as is any array expression whose items are all the same.
#[inline(always)]
pub fn splat<V: Pod>(x: u32) -> V {
    let mut widest = [0; 16];
    macro_rules! set {
        ($($lane:literal)*) => { $(widest[$lane] = x;)* };
    }
    set!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
    pod_read_unaligned(&cast_slice(&widest)[..size_of::<V>()])
}

/// `yes` where `mask` is all ones, and `no` elsewhere. At opt-level "s", `wide`'s own `select` is
/// a call on SSE2.
#[inline(always)]
pub fn select<V>(mask: V, yes: V, no: V) -> V
where
    V: Copy + BitAnd<Output = V> + BitOr<Output = V> + Not<Output = V>,
{
    (mask & yes) | (!mask & no)
}
