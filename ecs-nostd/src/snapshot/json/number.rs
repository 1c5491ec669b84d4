//! Numbers as text, without loss. No number passes through another type on its way: an `f64` would
//! round a `u64`, and round an `f32` twice.

use alloc::format;
use alloc::string::String;

use super::Json;

/// A decimal with more fractional digits than this is no tie between two fixed-point numbers.
const FRACTION_DIGITS: usize = 65;

/// A number as its sign, and a count of units that are each 2 to the minus so many bits.
pub(super) struct Scaled {
    pub is_negative: bool,
    pub units: u128,
    pub is_exact: bool,
}

impl Scaled {
    /// Rounds a JSON number to the nearest unit, and a tie to the even one. `None` is overflow.
    pub fn parse(number: &str, fraction_bits: u32) -> Option<Self> {
        let unsigned = number.trim_start_matches('-');
        let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
        let beyond = if exponent.starts_with('-') {
            i32::MIN
        } else {
            i32::MAX
        };
        let exponent: i32 = exponent.parse().unwrap_or(beyond);
        let (before, after) = mantissa.split_once('.').unwrap_or((mantissa, ""));

        let (mut units, mut fraction, mut has_more) = (0_u128, [0_u8; FRACTION_DIGITS], false);
        let mut power = before.len() as i64 + i64::from(exponent);
        for digit in before
            .bytes()
            .chain(after.bytes())
            .map(|digit| digit - b'0')
        {
            power -= 1;
            if digit == 0 {
                continue;
            }
            if power >= 0 {
                let place = 10_u128.checked_pow(power.try_into().ok()?)?;
                units = units.checked_add(place.checked_mul(digit.into())?)?;
            } else if -power <= FRACTION_DIGITS as i64 {
                fraction[(-power - 1) as usize] = digit;
            } else {
                has_more = true;
            }
        }

        let used = fraction
            .iter()
            .rposition(|&digit| digit != 0)
            .map_or(0, |last| last + 1);
        let fraction = &mut fraction[..used];
        for _ in 0..fraction_bits {
            units = units.checked_mul(2)? | u128::from(double(fraction));
        }
        let has_half = double(fraction) == 1;
        has_more |= fraction.iter().any(|&digit| digit != 0);
        Some(Self {
            is_negative: number.starts_with('-'),
            units: units.checked_add((has_half && (has_more || units % 2 == 1)).into())?,
            is_exact: !has_half && !has_more,
        })
    }
}

/// Doubles the decimal digits of a fraction, and returns the carry.
fn double(digits: &mut [u8]) -> u8 {
    digits.iter_mut().rev().fold(0, |carry, digit| {
        let twice = *digit * 2 + carry;
        *digit = twice % 10;
        twice / 10
    })
}

/// All the digits of a number with up to 64 fractional bits.
pub(super) fn decimal(is_negative: bool, units: u128, fraction_bits: u32) -> String {
    let sign = if is_negative { "-" } else { "" };
    let mut text = format!("{sign}{}", units >> fraction_bits);
    let mask = (1 << fraction_bits) - 1;
    let mut rest = units & mask;
    if rest != 0 {
        text.push('.');
    }
    while rest != 0 {
        rest *= 10;
        text.push(char::from(b'0' + (rest >> fraction_bits) as u8));
        rest &= mask;
    }
    text
}

/// The largest magnitudes of an integer: below zero, and above.
pub(super) fn limits(is_signed: bool, bits: u32) -> [u128; 2] {
    let all = u128::MAX >> (128 - bits);
    if is_signed {
        [all / 2 + 1, all / 2]
    } else {
        [0, all]
    }
}

/// `f32` or `f64`, whose values are given by their bits.
#[derive(Clone, Copy)]
pub(super) struct Float {
    sign: u64,
    infinity: u64,
    /// The quiet one without a payload. `f32::NAN` does not promise to be that.
    nan: u64,
    is_single: bool,
}

impl Float {
    pub fn with_bits(bits: u32) -> Self {
        let is_single = bits == 32;
        let (infinity, nan) = if is_single {
            (0xff << 23, 0x1ff << 22)
        } else {
            (0x7ff << 52, 0xfff << 51)
        };
        Self {
            sign: 1 << (bits - 1),
            infinity,
            nan,
            is_single,
        }
    }

    pub fn show(self, bits: u64) -> Json {
        let sign = if bits & self.sign == 0 { "" } else { "-" };
        match bits & !self.sign {
            rest if rest == self.infinity => Json::Text(format!("{sign}inf")),
            rest if rest == self.nan => Json::Text(format!("{sign}NaN")),
            rest if rest > self.infinity => Json::Text(format!("NaN({bits:#x})")),
            // `Debug` gives the fewest digits that read back the same, and an exponent where due.
            _ if self.is_single => Json::Number(format!("{:?}", f32::from_bits(bits as u32))),
            _ => Json::Number(format!("{:?}", f64::from_bits(bits))),
        }
    }

    /// The nearest to a JSON number, unless that is infinite.
    pub fn parse(self, number: &str) -> Option<u64> {
        let bits = if self.is_single {
            number.parse::<f32>().ok()?.to_bits().into()
        } else {
            number.parse::<f64>().ok()?.to_bits()
        };
        (bits & !self.sign < self.infinity).then_some(bits)
    }

    /// One that JSON has no number for.
    pub fn named(self, name: &str) -> Option<u64> {
        if let Some(digits) = name.strip_prefix("NaN(0x") {
            let bits = u64::from_str_radix(digits.strip_suffix(')')?, 16).ok()?;
            return (self.infinity + 1..self.sign)
                .contains(&(bits & !self.sign))
                .then_some(bits);
        }
        let (sign, name) = match name.strip_prefix('-') {
            Some(name) => (self.sign, name),
            None => (0, name.strip_prefix('+').unwrap_or(name)),
        };
        match name.to_ascii_lowercase().as_str() {
            "nan" => Some(sign | self.nan),
            "inf" | "infinity" => Some(sign | self.infinity),
            _ => None,
        }
    }
}
