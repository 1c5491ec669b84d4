//! Vectors, angles and quaternions of one element.

use core::f32::consts::FRAC_2_PI;

use super::arithmetic::{Arithmetic, ROUNDER, round, saturate};

/// The kernels' geometry on a raw coordinate.
pub trait Geometry: Arithmetic {
    /// A squared length.
    type Square: PartialOrd + Default + Copy;

    fn wrapping_plus(self, other: Self) -> Self;
    fn wrapping_minus(self, other: Self) -> Self;
    fn negated(self) -> Self;
    /// `a · b + addend`, where `b` has `fraction_bits`.
    fn dot<const N: usize>(
        a: [Self; N],
        b: [Self; N],
        addend: Option<Self>,
        fraction_bits: u32,
    ) -> Self;
    fn square<const N: usize>(vector: [Self; N]) -> Self::Square;
    fn root(square: Self::Square) -> Self;
    /// Gives `length` to a vector whose `square` is above zero.
    fn resize<const N: usize>(vector: [&mut Self; N], square: Self::Square, length: Self);
    fn sine_and_cosine(self) -> [Self; 2];
}

impl Geometry for f32 {
    type Square = Self;

    #[inline(always)]
    fn wrapping_plus(self, other: Self) -> Self {
        self + other
    }

    #[inline(always)]
    fn wrapping_minus(self, other: Self) -> Self {
        self - other
    }

    #[inline(always)]
    fn negated(self) -> Self {
        -self
    }

    #[inline(always)]
    fn dot<const N: usize>(a: [Self; N], b: [Self; N], addend: Option<Self>, _: u32) -> Self {
        let mut sum = a[0] * b[0];
        for axis in 1..N {
            sum += a[axis] * b[axis];
        }
        addend.map_or(sum, |addend| sum + addend)
    }

    #[inline(always)]
    fn square<const N: usize>(vector: [Self; N]) -> Self {
        Self::dot(vector, vector, None, 0)
    }

    /// `core` has no square root. This is the FPU's where there is one. It costs four moves,
    /// since `asm!` refuses float operands on the Cortex-M4F.
    #[inline(always)]
    fn root(square: Self) -> Self {
        cfg_select! {
            target_abi = "eabihf" => {
                let mut bits = square.to_bits();
                // SAFETY: the target has an FPU, and this writes only its operand, `s0` and flags.
                unsafe {
                    core::arch::asm!(
                        "vmov s0, {0}",
                        "vsqrt.f32 s0, s0",
                        "vmov {0}, s0",
                        inout(reg) bits,
                        out("s0") _,
                        options(pure, nomem, nostack),
                    );
                }
                Self::from_bits(bits)
            }
            _ => libm::sqrtf(square),
        }
    }

    #[inline(always)]
    fn resize<const N: usize>(vector: [&mut Self; N], square: Self, length: Self) {
        let scale = length / Self::root(square);
        for field in vector {
            *field *= scale;
        }
    }

    /// The polynomials of Cephes, within an eighth of a turn of the nearest axis.
    #[inline(always)]
    fn sine_and_cosine(self) -> [Self; 2] {
        let biased = self * FRAC_2_PI + ROUNDER;
        let quarters = biased - ROUNDER;
        // A quarter turn in two parts, of which the first has exact multiples.
        let x = self - quarters * 1.570_312_5 - quarters * 4.838_268e-4;
        let x = if x.abs() > 1.6 { 0.0 } else { x };
        let z = x * x;
        let sine = x + x * z * (-0.166_666_55 + z * (8.332_161e-3 - z * 1.951_529_6e-4));
        let cosine =
            1.0 + z * (-0.5 + z * (4.166_664_6e-2 + z * (-1.388_731_6e-3 + z * 2.443_315_7e-5)));
        turned(sine, cosine, biased.to_bits())
    }
}

impl Geometry for i16 {
    type Square = u32;

    #[inline(always)]
    fn wrapping_plus(self, other: Self) -> Self {
        self.wrapping_add(other)
    }

    #[inline(always)]
    fn wrapping_minus(self, other: Self) -> Self {
        self.wrapping_sub(other)
    }

    #[inline(always)]
    fn negated(self) -> Self {
        self.saturating_neg()
    }

    /// Two products can overflow 32 bits, so their sum saturates. Three need 64 bits to be exact.
    #[inline(always)]
    fn dot<const N: usize>(
        a: [Self; N],
        b: [Self; N],
        addend: Option<Self>,
        fraction_bits: u32,
    ) -> Self {
        let product = |axis: usize| i32::from(a[axis]) * i32::from(b[axis]);
        let start = (i32::from(addend.unwrap_or(0)) << fraction_bits) + (1 << (fraction_bits - 1));
        if N == 2 {
            return saturate((start + product(0)).saturating_add(product(1)) >> fraction_bits);
        }
        let sum = (0..N).fold(i64::from(start), |sum, axis| sum + i64::from(product(axis)));
        saturate((sum >> fraction_bits) as i32)
    }

    #[inline(always)]
    fn square<const N: usize>(vector: [Self; N]) -> u32 {
        let mut sum = 0;
        for field in vector {
            sum += (i32::from(field) * i32::from(field)).cast_unsigned();
        }
        sum
    }

    #[inline(always)]
    fn root(square: u32) -> Self {
        let floor = square.isqrt();
        (floor + u32::from(square - floor * floor > floor)).min(0x7fff) as Self
    }

    /// A short vector is scaled up first, so that its root has 16 bits.
    #[inline(always)]
    fn resize<const N: usize>(vector: [&mut Self; N], square: u32, length: Self) {
        let shift = square.leading_zeros() / 2;
        let scale = (i32::from(length) << 16) / (square << (2 * shift)).isqrt().cast_signed();
        for field in vector {
            *field = round((i32::from(*field) << shift) * scale, 16) as Self;
        }
    }

    /// Polynomials with 17-bit coefficients, within an eighth of a turn of the nearest axis.
    #[inline(always)]
    fn sine_and_cosine(self) -> [Self; 2] {
        let quarters = round(self.into(), 14);
        let x = i32::from(self) - (quarters << 14);
        let z = (x * x) >> 11;
        let series = |a: i32, b: i32, c: i32| a - (((b - ((c * z) >> 15)) * z) >> 15);
        let sine = round(x * series(102_943, 10_579, 318), 15);
        let cosine = 0x8000 - round(z * series(40_426, 2_077, 42), 17);
        let [sine, cosine] = turned(sine, cosine, quarters.cast_unsigned());
        [saturate(sine), saturate(cosine)]
    }
}

/// The sine and cosine of an angle that is greater by `quarters` of a turn.
#[inline(always)]
fn turned<T: core::ops::Neg<Output = T>>(sine: T, cosine: T, quarters: u32) -> [T; 2] {
    match quarters % 4 {
        0 => [sine, cosine],
        1 => [cosine, -sine],
        2 => [-sine, -cosine],
        _ => [-cosine, sine],
    }
}

#[inline(always)]
pub fn unit([x, y, z, w]: [f32; 4]) -> [f32; 4] {
    let scale = 1.0 / f32::root(x * x + y * y + z * z + w * w);
    [x * scale, y * scale, z * scale, w * scale]
}

#[inline(always)]
pub fn quaternion_product([x, y, z, w]: [f32; 4], [rx, ry, rz, rw]: [f32; 4]) -> [f32; 4] {
    [
        w * rx + x * rw + y * rz - z * ry,
        w * ry - x * rz + y * rw + z * rx,
        w * rz + x * ry - y * rx + z * rw,
        w * rw - x * rx - y * ry - z * rz,
    ]
}
