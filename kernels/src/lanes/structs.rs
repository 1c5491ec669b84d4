//! Walks a mask that has one bit for all the fields of a struct.

use super::call::fields;
use super::masks::{Part, update_all, walk};
use super::{Kernel, backend, each_set_bit};
use crate::Fields;

/// A struct of more fields is a loop of its own.
const MAX_SMALL: usize = 8;

/// # Safety
///
/// `kernel` is valid for the fields of `len` structs, and is no test. `words` are just those that
/// they need.
#[inline(never)]
pub unsafe fn update_masked<K: Kernel, V: Fields>(kernel: K, len: usize, words: &[u32]) {
    let fields = const { fields::<V>() };
    walk(
        len,
        words,
        true,
        #[inline(always)]
        // SAFETY: the caller's promise, and the walk hands over only structs below `len`.
        |start, part| unsafe {
            match part {
                Part::Run(count) => update_all(kernel.skip(start * fields), count * fields),
                Part::Mixed(_, bits) | Part::Sparse(_, bits) if fields > MAX_SMALL => {
                    each_set_bit(bits, |index| {
                        update_all(kernel.skip((start + index) * fields), fields)
                    });
                }
                Part::Mixed(count, bits) | Part::Sparse(count, bits) => {
                    mixed(kernel, fields, start, count, bits)
                }
            }
        },
    );
}

/// Goes from struct to struct.
///
/// # Safety
///
/// `kernel` is valid for `count` structs of `fields` from `start`, and `bits` has none set beyond those.
#[cfg(not(any(backend = "wide", backend = "helium")))]
#[inline(always)]
unsafe fn mixed<K: Kernel>(kernel: K, fields: usize, start: usize, _count: usize, bits: u32) {
    each_set_bit(
        bits,
        #[inline(always)]
        // SAFETY: this struct's bit is set.
        |index| _ = unsafe { backend::dense(kernel.skip((start + index) * fields), fields, 0) },
    );
}

/// Makes masks with a bit for each field, for as many structs at a time as fit in a word.
///
/// # Safety
///
/// `kernel` is valid for `left` structs from `start`, and `bits` has none set beyond those. They
/// have from 2 to 8 `fields`.
#[cfg(any(backend = "wide", backend = "helium"))]
#[inline(always)]
unsafe fn mixed<K: Kernel>(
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
#[cfg(any(backend = "wide", backend = "helium"))]
#[inline(always)]
fn spread(bits: u32, stride: usize, count: usize) -> u32 {
    let step = |bits: u32, block: usize| {
        if block >= count {
            return bits;
        }
        // As many ones as there are blocks, one at the start of each.
        let starts = super::low_bits(count * stride) / super::low_bits(block * stride);
        (bits | bits << (block * (stride - 1))) & (starts * super::low_bits(block))
    };
    step(step(step(step(bits, 8), 4), 2), 1)
}
