//! The Cortex-M0 back end: sums in pairs, saturation by a branch that is seldom taken, and its own
//! routines for `f32`.

pub mod scalar;
pub mod vectors;

use core::num::NonZero;

use super::Kernel;
pub use super::masks::{test_words, update_words};
use super::pass::Pass;
pub use super::pass::{picked as mixed, prefers_dense, stays_mixed};

/// Every column starts at a multiple of four bytes, as this core requires of a word.
#[derive(Clone, Copy)]
pub struct Access;

/// Runs on `count` elements, and returns a test's bits.
///
/// # Safety
///
/// `kernel` is valid for `count` elements.
#[inline(always)]
pub unsafe fn dense<K: Kernel>(kernel: K, count: usize, was: u32) -> u32 {
    // SAFETY: the caller's promise, and the vectors follow a check of every column.
    unsafe {
        let mut pass = Pass::new(kernel, count, was);
        if const { K::LANES > 1 } && kernel.address_bits().is_multiple_of(4) {
            pass.vectors::<true>(Access);
        }
        pass.finish::<true>()
    }
}

/// The position of the lowest set bit, and the other bits. This core cannot count zeros.
#[inline(always)]
pub fn take_lowest(bits: NonZero<u32>) -> (u32, u32) {
    /// Each shift of a de Bruijn sequence has other top five bits. These are the shifts by those
    /// bits, and the sequence.
    #[repr(C)]
    struct Table([u8; 32], u32);
    static TABLE: Table = {
        let (mut table, mut shift) = (Table([0; 32], 0x077c_b531), 0);
        while shift < 32 {
            table.0[(table.1 << shift >> 27) as usize] = shift;
            shift += 1;
        }
        table
    };
    let (position, rest): (u32, u32);
    // SAFETY: the block reads the table by an index of five bits, and writes only its operands and
    // flags. The table's entries are below 32.
    unsafe {
        core::arch::asm!(
            "negs {position}, {bits}",
            "ands {position}, {bits}",
            "eors {bits}, {position}",
            "ldr {t}, [{table}, #32]",
            "muls {position}, {t}, {position}",
            "lsrs {position}, {position}, #27",
            "ldrb {position}, [{table}, {position}]",
            bits = inout(reg) bits.get() => rest,
            table = in(reg) &TABLE,
            position = out(reg) position,
            t = out(reg) _,
            options(pure, readonly, nostack),
        );
        core::hint::assert_unchecked(position < 32);
    }
    (position, rest)
}
