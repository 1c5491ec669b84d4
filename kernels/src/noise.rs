//! Smooth noise, for flames, clouds and flicker.

use crate::kernel;

/// Writes the value noise at each point of one, two or three dimensions.
///
/// Each point with whole coordinates has a level that looks random and depends on `seed`, and the levels
/// between those change smoothly. For a strip that moves, let one axis be the place and another the time.
///
/// ```
/// use ecs_kernels::{I16F16, noise};
///
/// let (mut levels, places) = ([0; 3], ["7", "7.01", "9"].map(I16F16::lit));
/// noise(&mut levels, [&places], 1, None)?;
/// assert!(levels[0].abs_diff(levels[1]) <= 1 && levels[0] != levels[2]);
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
#[kernel(N = [1, 2, 3])]
pub fn noise<const N: usize>(levels: &mut u8, points: [&I16F16; N], seed: u32) {
    const PRIMES: [i32; 3] = [0x2c1b_3c6d, 0x297a_2d39, 0x6eed_0e9d];
    let mut corners = [(seed as i32).wrapping_mul(0x5bd1_e995); 1 << N];
    for axis in 0..N {
        let cell = (points[axis].to_bits() >> 16).wrapping_mul(PRIMES[axis]);
        for corner in 0..1 << N {
            corners[corner] = corners[corner]
                .wrapping_add(cell)
                .wrapping_add(PRIMES[axis] * (corner >> axis & 1));
        }
    }
    for corner in 0..1 << N {
        let mixed = (corners[corner] ^ corners[corner] >> 15 & 0x1_ffff).wrapping_mul(0x7feb_352d);
        corners[corner] = (mixed ^ mixed >> 15 & 0x1_ffff).wrapping_mul(0x46ca_68b5) >> 16 & 0xffff;
    }
    for axis in 0..N {
        // From 0 to 4,096, by 3t² − 2t³.
        let t = points[axis].to_bits() >> 4 & 0xfff;
        let weight = (t * t >> 8) * (0x3000 - 2 * t) >> 16;
        for pair in 0..1 << (N - 1 - axis) {
            let [near, far] = [corners[2 * pair], corners[2 * pair + 1]];
            corners[pair] = near.wrapping_add(far.wrapping_sub(near).wrapping_mul(weight) >> 12);
        }
    }
    *levels = (corners[0] >> 8) as u8;
}
