//! The Helium back end. `#[kernel]` writes its assembly; this decides what that runs on.

mod sparse;

pub use self::sparse::{stays_mixed, test_words, update_words};
use super::{Kernel, low_bits};

/// For each set of four 32-bit lanes, the predicate.
pub static WORD_PREDICATES: [u16; 1 << 4] = predicates(4);
/// For each set of eight 16-bit lanes, the predicate.
pub static HALFWORD_PREDICATES: [u16; 1 << 8] = predicates(2);

/// A mask has one bit per element, and a predicate one per byte.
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

/// A word that is full of copies of the low `WIDTH` bits.
#[inline(always)]
pub fn repeat<const WIDTH: u32>(bits: u32) -> u32 {
    let lane = low_bits(WIDTH as usize);
    (bits & lane) * (u32::MAX / lane)
}

/// Whether it is quicker to test all of a word's elements than those whose `bits` are set. A word
/// that is not sparse has few vectors to skip.
#[inline(always)]
pub fn prefers_dense<K: Kernel>(_bits: u32) -> bool {
    K::LANES > 1
}

/// Runs on `count` elements, and returns a test's bits.
///
/// # Safety
///
/// `kernel` is valid for `count` elements, which for a test are 32.
#[inline(always)]
pub unsafe fn dense<K: Kernel>(kernel: K, count: usize, was: u32) -> u32 {
    // SAFETY: the caller's promise.
    unsafe { kernel.dense(count, was) }
}

/// Runs on the elements from `start` whose `bits` are set, and returns a test's bits for them.
///
/// # Safety
///
/// `kernel` is valid for those elements, of which there is at least one.
#[inline(always)]
pub unsafe fn mixed<K: Kernel>(kernel: K, start: usize, _count: usize, bits: u32, was: u32) -> u32 {
    // SAFETY: the caller's promise.
    let found = unsafe { kernel.skip(start).mixed(bits, was) };
    rotated_back::<K>(found, u32::BITS - bits.leading_zeros())
}

/// A test's bits in their place, after a loop over the vectors that hold `count` elements.
#[inline(always)]
fn rotated_back<K: Kernel>(found: u32, count: u32) -> u32 {
    let lanes = K::LANES as u32;
    found.rotate_left((count + lanes - 1) & !(lanes - 1))
}
