//! SIMD kernels over slices and bit masks.

#![no_std]

mod error;

pub use error::Error;

/// Which elements a kernel works on: all, or those whose bit is set.
pub type Mask<'a> = Option<&'a [u32]>;

/// A fixed-point number from -1 to just under 1.
pub type Q15 = fixed::types::I1F15;

/// A set of instructions that the kernels can be built for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Backend {
    /// One element at a time.
    Plain,
}

impl core::fmt::Display for Backend {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.write_str("plain")
    }
}

/// The back end of this build.
pub const BACKEND: Backend = Backend::Plain;

mod sealed {
    pub trait Sealed {
        fn sum(self, other: Self) -> Self;
        fn add_product(self, a: Self, b: Self) -> Self;
    }
}

/// A number that the kernels work on: `f32` or [`Q15`].
pub trait Element: Copy + Default + PartialOrd + Send + Sync + 'static + sealed::Sealed {}

impl Element for f32 {}
impl Element for Q15 {}

impl sealed::Sealed for f32 {
    fn sum(self, other: Self) -> Self {
        self + other
    }
    fn add_product(self, a: Self, b: Self) -> Self {
        self + a * b
    }
}

impl sealed::Sealed for Q15 {
    fn sum(self, other: Self) -> Self {
        self.saturating_add(other)
    }
    fn add_product(self, a: Self, b: Self) -> Self {
        let product = (i32::from(a.to_bits()) * i32::from(b.to_bits()) + 0x4000) >> 15;
        Self::from_bits((i32::from(self.to_bits()) + product).clamp(-0x8000, 0x7fff) as i16)
    }
}

/// How [`compare`] tests a value against its threshold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Comparison {
    /// `value < threshold`
    Less,
    /// `value <= threshold`
    LessOrEqual,
    /// `value > threshold`
    Greater,
    /// `value >= threshold`
    GreaterOrEqual,
    /// `value == threshold`
    Equal,
    /// `value != threshold`
    NotEqual,
}

fn check(expected: usize, found: usize, mask: Mask<'_>) -> Result<(), Error> {
    let needed_words = expected.div_ceil(32);
    match mask {
        _ if expected != found => Err(Error::UnequalLengths { expected, found }),
        Some(words) if words.len() < needed_words => Err(Error::ShortMask {
            needed_words,
            found_words: words.len(),
        }),
        _ => Ok(()),
    }
}

fn enabled<I: Iterator>(items: I, mask: Mask<'_>) -> impl Iterator<Item = (usize, I::Item)> {
    items.enumerate().filter(move |(i, _)| {
        mask.is_none_or(|words| {
            words
                .get(i / 32)
                .is_some_and(|word| word >> (i % 32) & 1 != 0)
        })
    })
}

/// `value += rate * dt`, saturating in q15.
pub fn integrate<T: Element>(
    values: &mut [T],
    rates: &[T],
    dt: T,
    mask: Mask<'_>,
) -> Result<(), Error> {
    check(values.len(), rates.len(), mask)?;
    for (_, (value, rate)) in enabled(values.iter_mut().zip(rates), mask) {
        *value = value.add_product(*rate, dt);
    }
    Ok(())
}

/// `value += addend`, saturating in q15.
pub fn add<T: Element>(values: &mut [T], addends: &[T], mask: Mask<'_>) -> Result<(), Error> {
    check(values.len(), addends.len(), mask)?;
    for (_, (value, addend)) in enabled(values.iter_mut().zip(addends), mask) {
        *value = value.sum(*addend);
    }
    Ok(())
}

/// Raises each value to `min`, then lowers it to `max`.
pub fn clamp<T: Element>(values: &mut [T], min: T, max: T, mask: Mask<'_>) -> Result<(), Error> {
    check(values.len(), values.len(), mask)?;
    for (_, value) in enabled(values.iter_mut(), mask) {
        let raised = if *value < min { min } else { *value };
        *value = if raised > max { max } else { raised };
    }
    Ok(())
}

/// Writes to `out` whether each enabled value passes the comparison, and leaves its other bits.
pub fn compare<T: Element>(
    values: &[T],
    comparison: Comparison,
    threshold: T,
    mask: Mask<'_>,
    out: &mut [u32],
) -> Result<(), Error> {
    check(values.len(), values.len(), mask)?;
    let needed_words = values.len().div_ceil(32);
    if out.len() < needed_words {
        return Err(Error::ShortOutput {
            needed_words,
            found_words: out.len(),
        });
    }
    for (i, &value) in enabled(values.iter(), mask) {
        let passes = match comparison {
            Comparison::Less => value < threshold,
            Comparison::LessOrEqual => value <= threshold,
            Comparison::Greater => value > threshold,
            Comparison::GreaterOrEqual => value >= threshold,
            Comparison::Equal => value == threshold,
            Comparison::NotEqual => value != threshold,
        };
        if let Some(word) = out.get_mut(i / 32) {
            *word = *word & !(1 << (i % 32)) | u32::from(passes) << (i % 32);
        }
    }
    Ok(())
}
