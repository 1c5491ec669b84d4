//! The DSP back end: q15 in pairs in the core registers, and `f32` on the scalar FPU.

use core::arch::asm;

use bytemuck::{Pod, Zeroable};

use super::pass::{Aligned, Pass, Unaligned, each_set_bit};
use super::{Kernel, Lanes};
use crate::{Element, Q15};

pub use super::Lanes as VectorLanes;
pub type F32Lanes = f32;

/// Two pairs of q15, so that one `ldrd` or `strd` moves them all.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Q15Lanes(u32, u32);

// SAFETY: two integers, without padding.
unsafe impl Zeroable for Q15Lanes {}
// SAFETY: as above.
unsafe impl Pod for Q15Lanes {}

/// With this many of a word's elements on, it is quicker to test them all than to pick them out.
pub const DENSE_TEST_FROM: u32 = 16;

/// Runs on `count` elements, and returns a test's bits.
///
/// # Safety
///
/// `kernel` is valid for `count` elements.
#[inline(always)]
pub unsafe fn dense<T: Element, K: Kernel<T>>(kernel: K, count: usize) -> u32 {
    // SAFETY: the caller's promise. The first `Aligned` follows a check of every column, and the
    // second is for one element, which is aligned wherever it is.
    unsafe {
        let mut pass = Pass::new(kernel, count);
        if T::IS_F32 {
            #[cfg(vfp)]
            if let fours @ 1.. = count & !3 {
                pass.skip(fours, kernel.vfp_run(fours).rotate_left(fours as u32));
            }
        } else {
            // `ldr` and `str` take any address, but `ldrd` and `strd` fault on an unaligned one.
            if kernel.address_bits() % align_of::<Q15Lanes>() == 0 {
                pass.unrolled_steps::<T::VectorLanes>(Aligned);
            }
            pass.steps::<T::VectorLanes>(Unaligned);
        }
        pass.steps::<T::ScalarLanes>(Aligned);
        pass.finish()
    }
}

/// Runs on the elements whose `bits` are set, and returns a test's bits for them.
///
/// # Safety
///
/// `kernel` is valid for `count` elements, and `bits` has none set beyond those.
#[inline(always)]
pub unsafe fn mixed<T: Element, K: Kernel<T>>(kernel: K, _count: usize, bits: u32) -> u32 {
    // SAFETY: the caller's promise.
    unsafe { each_set_bit(kernel, bits) }
}

/// The FPU's square root, which `core` does not offer.
#[cfg(vfp)]
#[inline(always)]
pub fn sqrt(value: f32) -> f32 {
    let mut bits = value.to_bits();
    // SAFETY: the target has an FPU, and the block writes only its operand, `s0` and flags.
    unsafe {
        asm!(
            "vmov s0, {bits}",
            "vsqrt.f32 s0, s0",
            "vmov {bits}, s0",
            bits = inout(reg) bits,
            out("s0") _,
            options(pure, nomem, nostack),
        );
    }
    f32::from_bits(bits)
}

/// The `{out}` of instructions on core registers, which must read every input before they write it.
/// They may use `{t}` at any time, if that is declared.
macro_rules! instructions {
    ($($line:literal),+; $($input:ident = $value:expr),+ $(; $scratch:ident)?) => {{
        $(let $input: u32 = $value;)+
        let out: u32;
        // SAFETY: the core has the DSP instructions, which write only their operands and flags.
        unsafe {
            asm!(
                $($line,)+
                $($input = in(reg) $input,)+
                $($scratch = out(reg) _,)?
                out = lateout(reg) out,
                options(pure, nomem, nostack),
            );
        }
        out
    }};
}

/// Each half of `yes` where that half of `a` is at least that of `b`, and of `no` elsewhere.
/// It is one block, since the compiler does not keep the flags between two.
#[inline(always)]
fn select_at_least(a: u32, b: u32, yes: u32, no: u32) -> u32 {
    instructions!(
        "ssub16 {t}, {a}, {b}", "sel {out}, {yes}, {no}";
        a = a, b = b, yes = yes, no = no; t
    )
}

#[inline(always)]
fn add_product(sum: u32, a: u32, b: u32) -> u32 {
    // -1 × -1 does not fit in a half, but every negated product does, so those are subtracted.
    // With one half of a factor cleared, `smlsd` and `smlsdx` give `bias - product`. Rounding a
    // negated tie down rounds the tie itself up.
    let bias = (1 << (Q15::FRAC_NBITS - 1)) - 1;
    let low = instructions!("smlsdx {out}, {b}, {a}, {c}"; b = b << 16, a = a, c = bias);
    let high = instructions!("smlsd {out}, {b}, {a}, {c}"; b = b & 0xffff_0000, a = a, c = bias);
    let negated = instructions!("pkhtb {out}, {high}, {low}, asr #15"; high = high << 1, low = low);
    instructions!("qsub16 {out}, {sum}, {negated}"; sum = sum, negated = negated)
}

impl Q15Lanes {
    #[inline(always)]
    fn zip(self, other: Self, pair: impl Fn(u32, u32) -> u32) -> Self {
        Self(pair(self.0, other.0), pair(self.1, other.1))
    }

    /// Gathers the bits that `test` keeps of its third argument, which has each lane's own bit.
    #[inline(always)]
    fn bits(self, other: Self, test: impl Fn(u32, u32, u32) -> u32) -> u32 {
        let halves = test(self.0, other.0, 0x0002_0001) | test(self.1, other.1, 0x0008_0004);
        (halves | halves >> 16) & 0b1111
    }
}

impl Lanes for Q15Lanes {
    type Element = Q15;

    #[inline(always)]
    fn splat(element: Q15) -> Self {
        let half = u32::from(element.to_bits().cast_unsigned());
        Self(half << 16 | half, half << 16 | half)
    }

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        self.zip(
            other,
            |a, b| instructions!("qadd16 {out}, {a}, {b}"; a = a, b = b),
        )
    }

    #[inline(always)]
    fn add_product<const FAST: bool>(self, a: Self, b: Self) -> Self {
        Self(add_product(self.0, a.0, b.0), add_product(self.1, a.1, b.1))
    }

    #[inline(always)]
    fn at_least(self, bound: Self) -> Self {
        self.zip(bound, |a, b| select_at_least(a, b, a, b))
    }

    #[inline(always)]
    fn at_most(self, bound: Self) -> Self {
        self.zip(bound, |a, b| select_at_least(a, b, b, a))
    }

    #[inline(always)]
    fn greater(self, other: Self) -> u32 {
        self.bits(other, |a, b, bits| select_at_least(b, a, 0, bits))
    }

    #[inline(always)]
    fn greater_or_equal(self, other: Self) -> u32 {
        self.bits(other, |a, b, bits| select_at_least(a, b, bits, 0))
    }

    #[inline(always)]
    fn equal(self, other: Self) -> u32 {
        // Only zero can be taken from zero without a borrow.
        self.bits(other, |a, b, bits| {
            instructions!(
                "usub16 {t}, {zero}, {difference}", "sel {out}, {bits}, {zero}";
                zero = 0, difference = a ^ b, bits = bits; t
            )
        })
    }
}
