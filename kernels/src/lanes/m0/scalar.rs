//! Operations on one element, in fewer instructions than the compiler takes on this core.

use core::arch::asm;

use crate::soft;
pub use crate::soft::{add, mul};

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

macro_rules! extremes {
    ($($name:ident: $keep:literal),*) => {$(
        /// It needs no third register.
        #[inline(always)]
        pub fn $name(mut a: i32, b: i32) -> i32 {
            // SAFETY: the block writes only its operand and flags.
            unsafe {
                asm!(
                    "cmp {a}, {b}",
                    concat!($keep, " 2f"),
                    "mov {a}, {b}",
                    "2:",
                    a = inout(reg) a,
                    b = in(reg) b,
                    options(pure, nomem, nostack),
                );
            }
            a
        }
    )*};
}

extremes!(min: "ble", max: "bge");

/// The magnitude, by one branch. The compiler would copy the code after it into both arms.
#[inline(always)]
pub fn abs(value: i32) -> i32 {
    let result;
    // SAFETY: the block writes only its operand and flags.
    unsafe {
        asm!(
            "movs {result}, {value}",
            "bpl 2f",
            "negs {result}, {result}",
            "2:",
            result = lateout(reg) result,
            value = in(reg) value,
            options(pure, nomem, nostack),
        );
    }
    result
}

/// `a - b`
#[inline(always)]
pub fn sub(a: f32, b: f32) -> f32 {
    add(a, -b)
}

macro_rules! relations {
    ($($name:ident: $operator:tt),*) => {$(
        /// It is false for NaN.
        #[inline(always)]
        pub fn $name(a: f32, b: f32) -> bool {
            matches!(soft::ordered(a, b), Some((a, b)) if a $operator b)
        }
    )*};
}

relations!(greater: >, greater_or_equal: >=, equal: ==);
