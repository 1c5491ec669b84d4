//! The Cortex-M0 back end: sums in pairs, and saturation by a branch that is seldom taken.

pub mod vectors;

use core::arch::asm;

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
        if K::LANES > 1 && kernel.address_bits().is_multiple_of(4) {
            pass.vectors(Access, true);
        }
        pass.finish(true)
    }
}

/// Clamps `value` to the signed integer whose greatest value is `MAX`.
#[inline(always)]
pub fn saturate<const MAX: i32>(value: i32) -> i32 {
    let mut result = if MAX == i32::from(i8::MAX) {
        (value as i8).into()
    } else {
        (value as i16).into()
    };
    // SAFETY: the block writes only its operand and flags.
    unsafe {
        asm!(
            "cmp {result}, {value}",
            "beq 2f",
            "asrs {result}, {value}, #31",
            "eors {result}, {max}",
            "2:",
            result = inout(reg) result,
            value = in(reg) value,
            max = in(reg) MAX,
            options(pure, nomem, nostack),
        );
    }
    result
}

macro_rules! saturating {
    ($($name:ident: $instruction:literal),*) => {$(
        /// It saturates. A result that has overflowed has the wrong sign.
        #[inline(always)]
        pub fn $name(mut a: i32, b: i32) -> i32 {
            // SAFETY: the block writes only its operands and flags.
            unsafe {
                asm!(
                    concat!($instruction, " {a}, {a}, {b}"),
                    "bvc 2f",
                    "asrs {b}, {a}, #31",
                    "movs {a}, #1",
                    "lsls {a}, {a}, #31",
                    "eors {a}, {b}",
                    "2:",
                    a = inout(reg) a,
                    b = inout(reg) b => _,
                    options(pure, nomem, nostack),
                );
            }
            a
        }
    )*};
}

saturating!(add_saturating: "adds", sub_saturating: "subs");
