//! `f32` for the Cortex-M0, with the results of the compiler's routines in about half their
//! instructions. Numbers near either end of the range are left to those.

#[inline(always)]
fn exponent(bits: u32) -> u32 {
    bits << 1 >> 24
}

/// The float whose sign and exponent, less one, are `head`. The significand has its leading one in
/// the top bit, and its lowest bit stands for all that has been lost.
#[inline(always)]
fn rounded(head: u32, significand: u32) -> f32 {
    // The leading one carries into the exponent, and so may the rounding. A tie goes to even.
    let truncated = (head << 23) + (significand >> 8);
    f32::from_bits(truncated + (((significand & 0xff) + (truncated & 1) + 0x7f) >> 8))
}

/// `a + b`
#[inline(never)]
pub fn add(a: f32, b: f32) -> f32 {
    let (mut large, mut small) = (a.to_bits(), b.to_bits());
    if large << 1 < small << 1 {
        (large, small) = (small, large);
    }
    // Within these, a sum cannot overflow, and nothing that counts can be subnormal.
    if !(32..254).contains(&exponent(large)) {
        return f32::from_bits(large) + f32::from_bits(small);
    }
    let distance = exponent(large) - exponent(small);
    if distance > 25 {
        return f32::from_bits(large);
    }

    // One bit of room above, and seven below, of which the last stands for all that is lost.
    let significand = |bits: u32| (bits << 8 | 1 << 31) >> 1;
    let mut addend = significand(small) >> distance;
    if addend << distance != significand(small) {
        addend |= 1;
    }
    if (large ^ small) >> 31 == 1 {
        addend = addend.wrapping_neg();
    }
    let mut sum = significand(large).wrapping_add(addend);
    if sum == 0 {
        return 0.0;
    }
    let mut sign_and_exponent = large >> 23;
    while sum >> 31 == 0 {
        sum <<= 1;
        sign_and_exponent -= 1;
    }
    rounded(sign_and_exponent, sum)
}

/// `a * b`
#[inline(never)]
pub fn mul(a: f32, b: f32) -> f32 {
    let (x, y) = (a.to_bits(), b.to_bits());
    // Within these, a product can neither overflow nor be subnormal.
    if !(64..190).contains(&exponent(x)) || !(64..190).contains(&exponent(y)) {
        return a * b;
    }
    // The 48 bits of the product come from the top 16 and the low 8 of each factor.
    let high = |bits: u32| (bits << 8 | 1 << 31) >> 16;
    let middle = high(x) * (y & 0xff) + (x & 0xff) * high(y) + (((x & 0xff) * (y & 0xff)) >> 8);
    let mut product = high(x) * high(y) + (middle >> 8);
    let mut head = ((x ^ y) >> 31 << 8) + exponent(x) + exponent(y) - 127;
    if product >> 31 == 0 {
        product <<= 1;
        head -= 1;
    }
    rounded(head, product | u32::from(x.wrapping_mul(y) << 16 != 0))
}

/// Integers that are in the order of `a` and `b`, unless one of those is NaN.
#[inline(always)]
pub fn ordered(a: f32, b: f32) -> Option<(i32, i32)> {
    let key = |value: f32| {
        let (magnitude, sign) = (
            value.to_bits() << 1 >> 1,
            value.to_bits().cast_signed() >> 31,
        );
        (magnitude <= f32::INFINITY.to_bits()).then(|| (magnitude.cast_signed() ^ sign) - sign)
    };
    key(a).zip(key(b))
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_pair_of_exponents_gives_what_the_processor_does() {
        let fractions = [
            0, 1, 2, 0x7f, 0x2a_aaab, 0x3f_ffff, 0x40_0000, 0x40_0001, 0x7f_fffe, 0x7f_ffff,
        ];
        let numbers =
            || (0..512).flat_map(|head| fractions.map(|bits| f32::from_bits(head << 23 | bits)));
        for a in numbers() {
            for b in numbers() {
                for (found, expected) in [(super::add(a, b), a + b), (super::mul(a, b), a * b)] {
                    let is_same = found.to_bits() == expected.to_bits();
                    assert!(
                        is_same || (found.is_nan() && expected.is_nan()),
                        "{a:e}, {b:e}"
                    );
                }
                let order = super::ordered(a, b).map(|(a, b)| a.cmp(&b));
                assert_eq!(order, a.partial_cmp(&b), "{a:e}, {b:e}");
            }
        }
    }

    #[test]
    fn products_of_scattered_significands_round_as_the_processor_does() {
        let scattered = |nth: u32| f32::from_bits(0x3f80_0000 | nth.wrapping_mul(0x9e37_79b9) >> 9);
        for nth in 0..1_000_000 {
            // Short significands make ties.
            let a = f32::from_bits(scattered(nth).to_bits() >> (nth % 23) << (nth % 23));
            let b = scattered(nth ^ 0x5555_5555);
            assert_eq!(super::mul(a, b), a * b, "{a:e}, {b:e}");
        }
    }
}
