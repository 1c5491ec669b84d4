//! The operations on one element that have no operator, or whose operator is slow on some core.

/// Reads an element.
///
/// # Safety
///
/// `from` points to one.
#[inline(always)]
pub unsafe fn load<T: Copy>(from: *const T) -> T {
    // SAFETY: the caller's promise.
    unsafe {
        // This keeps the compiler from vectorising. Its own Helium code would flush subnormals,
        // and some of its comparisons are true for NaN.
        if cfg!(any(idle_helium, backend = "helium")) {
            from.read_volatile()
        } else {
            from.read()
        }
    }
}

/// `pointer`, from where the compiler cannot see. On Cortex-M it would keep one index for all the
/// columns of a loop, and add that to each of them again and again.
#[inline(always)]
pub fn conceal<T>(pointer: *mut T) -> *mut T {
    cfg_select! {
        target_arch = "arm" => {
            let mut pointer = pointer;
            // SAFETY: it has no instruction, so the pointer is the same.
            unsafe { core::arch::asm!("/* {0} */", inout(reg) pointer, options(nostack, preserves_flags)) };
            pointer
        }
        _ => pointer,
    }
}

/// In a constant, it fails the build unless these are the limits of an integer of 8 or 16 bits.
///
/// ```
/// assert_eq!(ecs_kernels::lanes::scalar::saturate::<0, 255, 0>(300), 255);
/// ```
///
/// ```compile_fail,E0080
/// ecs_kernels::lanes::scalar::saturate::<1, 256, 0>(0);
/// ```
pub(super) const fn require_range(min: i32, max: i32) {
    assert!(
        matches!(
            (min, max),
            (0, 0xff | 0xffff) | (-0x80, 0x7f) | (-0x8000, 0x7fff)
        ),
        "these are not the limits of an integer of 8 or 16 bits"
    );
}

#[cfg(backend = "dsp")]
pub use super::backend::saturate;

/// `value >> SHIFT`, clamped to the integer of 8 or 16 bits that goes from `MIN` to `MAX`.
#[cfg(not(backend = "dsp"))]
#[inline(always)]
pub fn saturate<const MIN: i32, const MAX: i32, const SHIFT: u32>(value: i32) -> i32 {
    const { require_range(MIN, MAX) };
    #[cfg(backend = "m0")]
    if MIN < 0 {
        return super::backend::scalar::saturate::<MAX>(value >> SHIFT);
    }
    (value >> SHIFT).max(MIN).min(MAX)
}

/// The magnitude of a number above `i32::MIN`.
#[inline(always)]
pub fn abs(value: i32) -> i32 {
    cfg_select! {
        backend = "dsp" => super::backend::abs(value),
        backend = "m0" => super::backend::scalar::abs(value),
        _ => value.wrapping_abs(),
    }
}

/// `a` times the q15 number `b`, rounded and saturated.
#[inline(always)]
pub fn scale(a: i32, b: i32) -> i32 {
    let product = i64::from(a) * i64::from(b << 16);
    let (high, low) = ((product >> 32) as i32, product as u32);
    high.saturating_add(high + (((low >> 30) + 1) >> 1).cast_signed())
}

/// The product in 64 bits. In a loop, the compiler would widen a uniform first, and then take three products.
#[inline(always)]
pub fn product(a: i32, b: i32) -> i64 {
    cfg_select! {
        any(backend = "dsp", backend = "helium") => {
            let (low, high): (u32, i32);
            // SAFETY: the instruction writes only its operands.
            unsafe {
                core::arch::asm!("smull {}, {}, {}, {}", lateout(reg) low, lateout(reg) high, in(reg) a, in(reg) b, options(pure, nomem, nostack, preserves_flags));
            }
            i64::from(high) << 32 | i64::from(low)
        }
        // The routine that the compiler calls is for two factors of 64 bits. No sum here overflows.
        no_clz => {
            let ([a0, b0], [a1, b1]) = ([a & 0xffff, b & 0xffff], [a >> 16, b >> 16]);
            let first = a1 * b0 + (a0.wrapping_mul(b0).cast_unsigned() >> 16).cast_signed();
            let second = a0 * b1 + (first & 0xffff);
            i64::from(a1 * b1 + (first >> 16) + (second >> 16)) << 32 | i64::from(a.wrapping_mul(b).cast_unsigned())
        }
        _ => i64::from(a) * i64::from(b),
    }
}

/// `sum + a * b`, which wraps.
#[inline(always)]
pub fn add_product(sum: i64, a: i32, b: i32) -> i64 {
    cfg_select! {
        any(backend = "dsp", backend = "helium") => {
            let (mut low, mut high) = (sum as u32, (sum >> 32) as i32);
            // SAFETY: the instruction writes only its operands.
            unsafe {
                core::arch::asm!("smlal {}, {}, {}, {}", inout(reg) low, inout(reg) high, in(reg) a, in(reg) b, options(pure, nomem, nostack, preserves_flags));
            }
            i64::from(high) << 32 | i64::from(low)
        }
        _ => sum.wrapping_add(product(a, b)),
    }
}

/// The item at `index`, or else the last. An empty table gives zero.
#[inline(always)]
pub fn look_up<T: bytemuck::Pod>(table: &[T], index: u32) -> T {
    table
        .get(index as usize)
        .or(table.last())
        .copied()
        .unwrap_or(T::zeroed())
}

/// Keeps the least number that is not NaN, or with `MAX` the greatest.
#[inline(always)]
pub fn improve<const MAX: bool, T: Copy + PartialOrd>(best: &mut Option<T>, value: T) {
    let is_better = match *best {
        Some(best) if MAX => value > best,
        Some(best) => value < best,
        None => value.partial_cmp(&value).is_some(),
    };
    if is_better {
        *best = Some(value);
    }
}

/// A sum over the elements of a call.
pub trait Total {
    /// Adds one element's value.
    fn add(&mut self, value: Self);
}

impl Total for f32 {
    #[inline(always)]
    fn add(&mut self, value: Self) {
        *self = add(*self, value);
    }
}

impl Total for i64 {
    #[inline(always)]
    fn add(&mut self, value: Self) {
        *self = self.wrapping_add(value);
    }
}

/// The integers that exact fixed point is computed in.
pub trait Long {
    /// The nearest integer to the quotient, a tie upwards, or zero if there is none. Both have two bits to spare.
    #[must_use]
    fn nearest_quotient(self, divisor: Self) -> Self;

    /// The nearest integer to the root of its bits without a sign.
    #[must_use]
    fn nearest_root(self) -> Self;
}

macro_rules! long {
    ($($long:ty),*) => {$(
        impl Long for $long {
            #[inline]
            fn nearest_quotient(self, divisor: Self) -> Self {
                let dividend = if divisor < 0 { self.wrapping_neg() } else { self };
                let divisor = divisor.wrapping_abs();
                dividend.wrapping_add(divisor >> 1).checked_div_euclid(divisor).unwrap_or(0)
            }

            #[inline]
            fn nearest_root(self) -> Self {
                let below = self.cast_unsigned().isqrt();
                let is_above = self.cast_unsigned().wrapping_sub(below.wrapping_mul(below)) > below;
                below.wrapping_add(is_above.into()).cast_signed()
            }
        }
    )*};
}

long!(i32, i64, i128);

/// Operations that the M0 back end has its own forms of.
macro_rules! operators {
    ($($name:ident($a:ident, $b:ident: $input:ty) -> $output:ty = $result:expr;)*) => {$(
        #[cfg(backend = "m0")]
        pub use super::backend::scalar::$name;

        #[cfg(not(backend = "m0"))]
        #[doc = stringify!($result)]
        #[inline(always)]
        pub fn $name($a: $input, $b: $input) -> $output {
            $result
        }
    )*};
}

operators! {
    add_saturating(a, b: i32) -> i32 = a.saturating_add(b);
    sub_saturating(a, b: i32) -> i32 = a.saturating_sub(b);
    min(a, b: i32) -> i32 = a.min(b);
    max(a, b: i32) -> i32 = a.max(b);
    add(a, b: f32) -> f32 = a + b;
    sub(a, b: f32) -> f32 = a - b;
    mul(a, b: f32) -> f32 = a * b;
    greater(a, b: f32) -> bool = a > b;
    greater_or_equal(a, b: f32) -> bool = a >= b;
    equal(a, b: f32) -> bool = a == b;
}

#[cfg(backend = "wide")]
#[inline(always)]
fn first_lane(value: f32) -> wide::f32x4 {
    wide::f32x4::from_array([value, 0.0, 0.0, 0.0])
}

/// `a + b * c`, which is fused exactly where the vectors fuse it.
#[cfg(backend = "wide")]
#[inline(always)]
pub fn fma(a: f32, b: f32, c: f32) -> f32 {
    first_lane(b)
        .mul_add(first_lane(c), first_lane(a))
        .to_array()[0]
}

/// The bits that one instruction of the FPU makes of `value`. `core` does not offer these.
#[cfg(vfp)]
macro_rules! on_the_fpu {
    ($instruction:literal, $value:expr) => {{
        let mut bits = $value.to_bits();
        // SAFETY: the target has an FPU, and the block writes only its operand, `s0` and flags.
        unsafe {
            core::arch::asm!(
                "vmov s0, {bits}",
                concat!($instruction, " s0, s0"),
                "vmov {bits}, s0",
                bits = inout(reg) bits,
                out("s0") _,
                options(pure, nomem, nostack),
            );
        }
        bits
    }};
}

/// The square root of one number, correctly rounded. It is one instruction where there is an FPU,
/// which `libm` does not use on Cortex-M.
#[inline(always)]
pub fn sqrt(value: f32) -> f32 {
    cfg_select! {
        vfp => f32::from_bits(on_the_fpu!("vsqrt.f32", value)),
        backend = "wide" => first_lane(value).sqrt().to_array()[0],
        _ => libm::sqrtf(value),
    }
}

/// The nearest integer, or the even one of two. It saturates, and NaN becomes zero.
#[inline(always)]
pub fn round_to_even(value: f32) -> i32 {
    cfg_select! {
        vfp => on_the_fpu!("vcvtr.s32.f32", value).cast_signed(),
        backend = "wide" => first_lane(value).round_int().to_array()[0],
        _ => round_by_bits(value),
    }
}

/// Without an FPU, this takes a fraction of the instructions of one addition.
#[cfg(any(test, not(any(vfp, backend = "wide"))))]
#[inline]
fn round_by_bits(value: f32) -> i32 {
    let bits = value.to_bits();
    // The magnitude is `mantissa` shifted right by `shift`.
    let (mantissa, shift) = (
        bits & 0x7f_ffff | 0x80_0000,
        150_u32.wrapping_sub(bits << 1 >> 24),
    );
    let magnitude = match shift {
        1..=24 => (mantissa + (mantissa >> shift & 1) + (1 << (shift - 1)) - 1) >> shift,
        25..=150 => 0,
        // It is a whole number, or no number.
        _ => return value as i32,
    };
    if value.is_sign_negative() {
        -magnitude.cast_signed()
    } else {
        magnitude.cast_signed()
    }
}

#[cfg(test)]
mod tests {
    extern crate std;

    #[test]
    fn rounding_by_bits_agrees_with_the_standard_library() {
        let ties = (-2000..2000).map(|halves| halves as f32 / 2.0);
        for value in (0..=u32::MAX).step_by(4099).map(f32::from_bits).chain(ties) {
            assert_eq!(
                super::round_by_bits(value),
                value.round_ties_even() as i32,
                "{value}"
            );
        }
    }
}
