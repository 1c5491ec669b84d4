//! Runs a mixed word of a mask that has one bit for all the fields of a struct.

use super::call::fields;
use super::masks::update_all;
use super::{Kernel, backend, each_set_bit};
use crate::Homogeneous;

/// A struct of more fields is a loop of its own.
const MAX_SMALL: usize = 8;

/// Runs on the structs from `start` whose `bits` are set.
///
/// # Safety
///
/// `kernel` is no test, and is valid for `count` structs from `start`. `bits` is not zero, and has
/// none set beyond those.
#[inline(always)]
pub unsafe fn mixed<K: Kernel, V: Homogeneous>(kernel: K, start: usize, count: usize, bits: u32) {
    let fields = const { fields::<V>() };
    // SAFETY: the caller's promise.
    unsafe {
        match fields {
            1 => _ = backend::mixed(kernel, start, count, bits, 0),
            ..=MAX_SMALL if cfg!(any(backend = "wide", backend = "helium")) => {
                by_field(kernel, fields, start, count, bits)
            }
            _ => each_set_bit(
                start,
                bits,
                false,
                #[inline(always)]
                |index| match (kernel.skip(index * fields), fields) {
                    (kernel, ..=MAX_SMALL) => _ = backend::dense(kernel, fields, 0),
                    (kernel, _) => update_all(kernel, fields),
                },
            ),
        }
    }
}

/// Makes masks with a bit for each field, for as many structs at a time as fit in a word.
///
/// # Safety
///
/// As for [`mixed`], and `fields` is from 2 to 8.
#[inline(always)]
unsafe fn by_field<K: Kernel>(
    kernel: K,
    fields: usize,
    mut start: usize,
    mut left: usize,
    mut bits: u32,
) {
    let group = super::WORD / fields.next_power_of_two();
    while bits != 0 {
        let own = bits & super::low_bits(group);
        if own != 0 {
            let spread = spread(own, fields, group).wrapping_mul(super::low_bits(fields));
            // SAFETY: these are the fields of structs that are on, and `left` are still to come.
            unsafe { backend::mixed(kernel, start * fields, left.min(group) * fields, spread, 0) };
        }
        start += group;
        left = left.wrapping_sub(group);
        bits >>= group;
    }
}

/// Moves bit `i` to bit `i * stride`, for each `i` below `count`, which is 4, 8 or 16. Each step
/// moves the upper half of every block of bits to its place, and so halves the blocks.
#[inline(always)]
fn spread(bits: u32, stride: usize, count: usize) -> u32 {
    let step = super::inlined(
        #[inline(always)]
        |bits: u32, block: usize| {
            if block >= count {
                return bits;
            }
            // A one at the start of each block.
            let starts = super::low_bits(count * stride) / super::low_bits(block * stride);
            (bits | bits << (block * (stride - 1))) & (starts * super::low_bits(block))
        },
    );
    step(step(step(step(bits, 8), 4), 2), 1)
}
