//! Products, quotients and roots of 64 bits, in the words of a 32-bit core.

/// Whether this is a Cortex-M0, which has neither a long multiplication nor a division. The compiler's
/// routines for those take any two numbers of 64 bits, and so are slower than the ones here.
pub const IS_NARROW: bool = cfg!(all(target_arch = "arm", not(target_has_atomic = "32")));

#[inline(always)]
const fn product_of_halves(a: i32, b: i32) -> i64 {
    let ([a_high, a_low], [b_high, b_low]) = ([a >> 16, a & 0xffff], [b >> 16, b & 0xffff]);
    let low = a_low.cast_unsigned() * b_low.cast_unsigned();
    let middle = a_high * b_low + (low >> 16).cast_signed();
    let rest = a_low * b_high + (middle & 0xffff);
    let high = a_high * b_high + (middle >> 16) + (rest >> 16);
    (high as i64) << 32 | (rest.cast_unsigned() << 16 | low & 0xffff) as i64
}

/// The exact product.
#[inline(always)]
pub const fn product(a: i32, b: i32) -> i64 {
    if IS_NARROW {
        product_of_halves(a, b)
    } else {
        a as i64 * b as i64
    }
}

/// Long division, for a divisor below 2³¹ and a quotient of at most `BITS` bits.
#[inline(always)]
const fn divided<const BITS: u32>(dividend: u64, divisor: u32) -> u32 {
    // The dividend's bits leave this word at the top, and the quotient's enter at the bottom.
    let mut word = (dividend as u32) << (32 - BITS);
    let (mut rest, mut left) = ((dividend >> BITS) as u32, BITS);
    while left > 0 {
        (rest, word, left) = (rest << 1 | word >> 31, word << 1, left - 1);
        if rest >= divisor {
            (rest, word) = (rest - divisor, word + 1);
        }
    }
    word
}

/// The same for any quotient that fits an `i32`. Most are short, and so take few rounds.
#[inline(never)]
const fn quotient_by_bits(dividend: u64, divisor: u32) -> u32 {
    match divisor as u64 {
        by if dividend >> 12 < by => divided::<12>(dividend, divisor),
        by if dividend >> 15 < by => divided::<15>(dividend, divisor),
        by if dividend >> 18 < by => divided::<18>(dividend, divisor),
        _ => divided::<31>(dividend, divisor),
    }
}

/// The quotient, rounded down, or `None` if it does not fit or the divisor is zero.
#[inline]
pub const fn quotient(dividend: u64, divisor: u64) -> Option<i32> {
    if dividend >> 31 >= divisor {
        return None;
    }
    if dividend < divisor {
        return Some(0);
    }
    if IS_NARROW && divisor >> 31 == 0 {
        return Some(quotient_by_bits(dividend, divisor as u32) as i32);
    }
    match dividend.checked_div(divisor) {
        Some(bits) => Some(bits as i32),
        None => None,
    }
}

/// The square root, rounded up. It goes digit by digit, since `isqrt` divides in 64 bits.
#[inline(never)]
pub const fn root_up(square: u64) -> u64 {
    // The first 28 digits fit a word, with their remainder.
    let (mut root, mut rest) = (0_u32, 0_u32);
    let mut bits = match square {
        0 => return 0,
        _ if square >> 56 == 0 => square << 8,
        _ => square,
    };
    let mut bytes = 7;
    while bits >> 56 == 0 {
        (bits, bytes) = (bits << 8, bytes - 1);
    }
    while bytes > 0 {
        let (mut word, mut left) = ((bits >> 32) as u32, 4);
        (bits, bytes) = (bits << 8, bytes - 1);
        while left > 0 {
            (rest, word, left) = (rest << 2 | word >> 30, word << 2, left - 1);
            let trial = root << 2 | 1;
            root <<= 1;
            if rest >= trial {
                (rest, root) = (rest - trial, root + 1);
            }
        }
    }
    if square >> 56 == 0 {
        return root as u64 + (rest != 0) as u64;
    }
    // The last four digits of a greater one are found by trial.
    let mut root = (root as u64) << 4;
    while root >> 32 == 0 && root * root < square {
        root += 1;
    }
    root
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sizes() -> impl Iterator<Item = u64> {
        let patterns = |bits| {
            [
                u64::MAX,
                1 << 63,
                (1 << 63) + (1 << 20),
                0x9e37_79b9_7f4a_7c15,
            ]
            .map(|it| it >> bits)
        };
        (0..64).flat_map(patterns).chain([0])
    }

    #[test]
    fn halves_give_the_exact_product() {
        let values = || sizes().flat_map(|size| [size as i32, !size as i32]);
        for (a, b) in values().flat_map(|a| values().map(move |b| (a, b))) {
            assert_eq!(product_of_halves(a, b), i64::from(a) * i64::from(b));
        }
    }

    #[test]
    fn long_division_is_exact() {
        for divisor in sizes().filter(|size| size >> 31 == 0) {
            for dividend in sizes().filter(|size| size >> 31 < divisor) {
                assert_eq!(
                    u64::from(quotient_by_bits(dividend, divisor as u32)),
                    dividend / divisor
                );
            }
        }
    }

    #[test]
    fn a_root_is_rounded_up() {
        for square in sizes() {
            let root = square.isqrt();
            assert_eq!(root_up(square), root + u64::from(root * root < square));
        }
    }
}
