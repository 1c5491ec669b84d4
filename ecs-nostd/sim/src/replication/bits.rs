//! Packing fields into as few bits as they need.

use crate::math::{Fix, Real};

/// What is sent of one entity: the fields that you choose, already quantised, so that a change too
/// small to show is not sent. An `enum` serves for several kinds of entity.
pub trait Replicated: Copy + PartialEq {
    /// Writes it.
    fn pack(&self, out: &mut BitWriter<'_>);

    /// Reads what [`pack`](Self::pack) wrote. `None` refuses the whole frame.
    fn unpack(input: &mut BitReader<'_>) -> Option<Self>;
}

/// Writes bits, the lowest first.
#[derive(Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct BitWriter<'b> {
    bytes: &'b mut [u8],
    /// It goes on counting beyond the bytes.
    len: usize,
}

/// The bits of a group of a short number.
const GROUP: u32 = 7;

fn lowest(value: u32, bits: u32) -> u32 {
    value & !u32::MAX.unbounded_shl(bits)
}

impl<'b> BitWriter<'b> {
    /// From the start of `bytes`.
    pub const fn new(bytes: &'b mut [u8]) -> Self {
        Self { bytes, len: 0 }
    }

    /// Writes the lowest `bits` of `value`, up to 32.
    pub fn put(&mut self, value: u32, bits: u32) {
        let mut left = bits.min(u32::BITS);
        let mut value = lowest(value, left);
        while left > 0 {
            let used = (self.len % 8) as u32;
            if let Some(byte) = self.bytes.get_mut(self.len / 8) {
                *byte = (lowest((*byte).into(), used) | value << used) as u8;
            }
            let taken = left.min(8 - used);
            (value, left, self.len) = (
                value >> taken,
                left - taken,
                self.len.saturating_add(taken as usize),
            );
        }
    }

    /// Writes one bit.
    pub fn put_flag(&mut self, flag: bool) {
        self.put(flag.into(), 1);
    }

    /// Writes a number that is mostly small, in 8 bits for each 7 that it has.
    pub fn put_short(&mut self, mut value: u32) {
        while value >> GROUP != 0 {
            self.put(value | 1 << GROUP, GROUP + 1);
            value >>= GROUP;
        }
        self.put(value, GROUP + 1);
    }

    /// The bytes that it has filled, or `None` if they did not suffice.
    pub fn finish(self) -> Option<&'b [u8]> {
        self.bytes.get(..self.len.div_ceil(8))
    }

    /// Keeps what `write` writes only if one more bit fits after it.
    pub(super) fn try_put(&mut self, write: impl FnOnce(&mut Self)) -> bool {
        let before = self.len;
        write(self);
        let fits = self.len / 8 < self.bytes.len();
        if !fits {
            self.len = before;
        }
        fits
    }
}

/// Reads what a [`BitWriter`] wrote. Each method gives `None` past the end.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct BitReader<'b> {
    bytes: &'b [u8],
    at: usize,
}

impl<'b> BitReader<'b> {
    /// From the start of `bytes`.
    pub const fn new(bytes: &'b [u8]) -> Self {
        Self { bytes, at: 0 }
    }

    /// Reads up to 32 bits.
    pub fn take(&mut self, bits: u32) -> Option<u32> {
        let (bits, mut value, mut done) = (bits.min(u32::BITS), 0, 0);
        while done < bits {
            let used = (self.at % 8) as u32;
            value |= u32::from(*self.bytes.get(self.at / 8)?) >> used << done;
            let taken = (bits - done).min(8 - used);
            (done, self.at) = (done + taken, self.at + taken as usize);
        }
        Some(lowest(value, bits))
    }

    /// Reads one bit.
    pub fn take_flag(&mut self) -> Option<bool> {
        Some(self.take(1)? != 0)
    }

    /// Reads what [`BitWriter::put_short`] wrote.
    pub fn take_short(&mut self) -> Option<u32> {
        let mut value = 0;
        for group in 0..u32::BITS.div_ceil(GROUP) {
            let bits = self.take(GROUP + 1)?;
            value |= lowest(bits, GROUP) << (group * GROUP);
            if bits >> GROUP == 0 {
                return Some(value);
            }
        }
        None
    }
}

/// Turns the numbers of a range into codes of a few bits, and back. Its step is a power of two, so
/// that needs no division.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Quantiser {
    min: Fix,
    bits: u32,
    shift: u32,
}

impl Quantiser {
    /// With the finest step at which `bits`, from 1 to 32, reach from `min` to within a step of
    /// `max`.
    pub const fn new(min: Fix, max: Fix, bits: u32) -> Self {
        let bits = if bits == 0 {
            1
        } else if bits > u32::BITS {
            u32::BITS
        } else {
            bits
        };
        let range_bits = u32::BITS - max.to_bits().abs_diff(min.to_bits()).leading_zeros();
        let min = if max.to_bits() < min.to_bits() {
            max
        } else {
            min
        };
        Self {
            min,
            bits,
            shift: range_bits.saturating_sub(bits),
        }
    }

    /// The bits of a code.
    pub const fn bits(&self) -> u32 {
        self.bits
    }

    /// Between the values of two codes.
    pub const fn step(&self) -> Fix {
        Fix::saturated(1 << self.shift)
    }

    /// The code of the nearest value.
    #[inline]
    pub fn encode<R: Real>(&self, value: R) -> u32 {
        let above = value
            .to_fix()
            .max(self.min)
            .to_bits()
            .abs_diff(self.min.to_bits());
        (above.saturating_add((1 << self.shift) / 2) >> self.shift).min(lowest(u32::MAX, self.bits))
    }

    /// The value of a code.
    #[inline]
    pub fn decode<R: Real>(&self, code: u32) -> R {
        Fix::from_bits(
            self.min
                .to_bits()
                .saturating_add_unsigned(lowest(code, self.bits) << self.shift),
        )
        .into()
    }
}
