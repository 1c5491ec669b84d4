//! The Helium back end. `#[kernel]` writes its assembly; this decides what that runs on.

use super::{Kernel, low_bits};
use crate::{Element, Q15};

// No lanes pass through Rust here.
pub use super::Lanes as VectorLanes;
pub type F32Lanes = f32;
pub type Q15Lanes = Q15;

const VECTOR_BYTES: usize = 16;

static F32_PREDICATES: [u16; 1 << 4] = predicates(size_of::<f32>());
static Q15_PREDICATES: [u16; 1 << 8] = predicates(size_of::<Q15>());

/// For each set of lanes, the predicate: a mask has one bit per element, and Helium one per byte.
const fn predicates<const SETS: usize>(lane_bytes: usize) -> [u16; SETS] {
    let mut table = [0; SETS];
    let mut set = 1;
    while set < SETS {
        let first_lane = (set & 1) as u16 * low_bits(lane_bytes) as u16;
        table[set] = table[set >> 1] << lane_bytes | first_lane;
        set += 1;
    }
    table
}

/// With this many of a word's elements on, it is quicker to test them all than to pick them out.
pub const DENSE_TEST_FROM: u32 = 0;

/// Runs on `count` elements, and returns a test's bits.
///
/// # Safety
///
/// `kernel` is valid for `count` elements.
#[inline(always)]
pub unsafe fn dense<T: Element, K: Kernel<T>>(kernel: K, count: usize) -> u32 {
    let lanes = VECTOR_BYTES / size_of::<T>();
    let padded = count.wrapping_add(lanes - 1) & !(lanes - 1);
    // SAFETY: the caller's promise.
    unsafe { kernel.helium_run(count) }.rotate_left(padded as u32)
}

/// Runs on the elements whose `bits` are set, and returns a test's bits for them.
///
/// # Safety
///
/// `kernel` is valid for `count` elements, and `bits` has none set beyond those.
#[inline(always)]
pub unsafe fn mixed<T: Element, K: Kernel<T>>(mut kernel: K, _count: usize, mut bits: u32) -> u32 {
    let lanes = VECTOR_BYTES / size_of::<T>();
    let (mut found, mut done) = (0, 0);
    while bits != 0 {
        let set = (bits & low_bits(lanes)) as usize;
        done += lanes as u32;
        if set != 0 {
            let predicate = match T::IS_F32 {
                true => F32_PREDICATES[set % F32_PREDICATES.len()],
                false => Q15_PREDICATES[set % Q15_PREDICATES.len()],
            };
            // SAFETY: the predicate has only lanes whose bits are set.
            found |= unsafe { kernel.helium_step(predicate.into()) }.rotate_left(done);
        }
        kernel = kernel.skip(lanes);
        bits >>= lanes;
    }
    found
}
