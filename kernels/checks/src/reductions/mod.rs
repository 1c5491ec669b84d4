//! Checks every reduction against a plain reference.

mod reference;

use bytemuck::{bytes_of, cast_slice_mut};
use ecs_kernels::reduce::{self, fast};
use ecs_kernels::{Error, I16F16, Mask, Px, Q15, Q31};

use crate::inputs::{Pattern, Rng};
use crate::{Failure, Outcome, ensure};
use reference::{Format, first_best, on};

const KERNELS: [&str; 8] = [
    "sum",
    "dot",
    "fast::sum",
    "fast::dot",
    "min",
    "max",
    "bounds",
    "count",
];
const PATTERNS: [Pattern; 7] = [
    Pattern::None,
    Pattern::Full,
    Pattern::Exact,
    Pattern::Empty,
    Pattern::Sparse,
    Pattern::Random,
    Pattern::Runs,
];
const LONG_LENGTHS: [usize; 5] = [255, 256, 257, 384, MAX_LEN];
const MAX_LEN: usize = 547;
/// A slice starts fewer than this many elements into its buffer.
const OFFSETS: usize = 4;

// The checks compare bits, so this is what shows that those have the right scale.
const _: () = {
    assert!(<Q15 as reduce::Reducible>::Sum::FRAC_NBITS == Q15::FRAC_NBITS);
    assert!(<Q15 as reduce::Reducible>::Product::FRAC_NBITS == 2 * Q15::FRAC_NBITS);
    assert!(<Px as reduce::Reducible>::Sum::FRAC_NBITS == Px::FRAC_NBITS);
    assert!(<Px as reduce::Reducible>::Product::FRAC_NBITS == 2 * Px::FRAC_NBITS);
    assert!(
        <Q31 as reduce::Reducible>::Sum::FRAC_NBITS == 31
            && <Q31 as reduce::Reducible>::Product::FRAC_NBITS == 62
    );
    assert!(
        <I16F16 as reduce::Reducible>::Sum::FRAC_NBITS == 16
            && <I16F16 as reduce::Reducible>::Product::FRAC_NBITS == 32
    );
};

/// Runs every check of the reductions but [`at_fences`], and hands each outcome to `report`.
pub fn run(report: &mut dyn FnMut(Outcome)) {
    run_format::<f32>(report);
    run_format::<Q15>(report);
    run_format::<Px>(report);
    run_format::<Q31>(report);
    #[cfg(not(target_os = "none"))]
    {
        run_format::<u32>(report);
        check::<Q15>("a million", report, |found| {
            million(found, [Q15::MIN, Q15::MAX])
        });
        check::<Q31>("a million", report, |found| {
            million(found, [Q31::MIN, Q31::MAX])
        });
        check::<u32>("a million", report, |found| {
            million(found, [0xffff, u32::MAX])
        });
    }
}

/// Runs every reduction with each slice, and then the mask, at either end of `fenced`, which has at
/// least 128 words. The caller makes the memory on both sides of it fault.
pub fn at_fences(fenced: &mut [u32], report: &mut dyn FnMut(Outcome)) {
    check::<f32>("fences", report, |found| fences::<f32>(found, fenced));
    check::<Q15>("fences", report, |found| fences::<Q15>(found, fenced));
    check::<Px>("fences", report, |found| fences::<Px>(found, fenced));
    check::<Q31>("fences", report, |found| fences::<Q31>(found, fenced));
}

fn run_format<T: Format>(report: &mut dyn FnMut(Outcome)) {
    check::<T>("sweep", report, sweep::<T>);
    check::<T>("every place", report, every_place::<T>);
    check::<T>("refusals", report, refusals::<T>);
}

/// The first failure of each of [`KERNELS`].
struct Findings([Result<(), Failure>; KERNELS.len()]);

fn check<T: Format>(
    check: &'static str,
    report: &mut dyn FnMut(Outcome),
    run: impl FnOnce(&mut Findings),
) {
    let mut findings = Findings([const { Ok(()) }; KERNELS.len()]);
    run(&mut findings);
    for (kernel, result) in KERNELS.into_iter().zip(findings.0) {
        report(Outcome {
            check,
            kernel,
            format: T::NAME,
            result,
        });
    }
}

impl Findings {
    fn record(&mut self, holds: [bool; KERNELS.len()], what: &'static str, len: usize) {
        for (result, holds) in self.0.iter_mut().zip(holds) {
            if result.is_ok() {
                *result = ensure(holds, what, len, 0);
            }
        }
    }

    /// Compares every reduction with its reference.
    #[inline(never)]
    fn compare<T: Format>(&mut self, a: &[T], b: &[T], mask: Mask<'_>) {
        let values = || on(a.len(), mask).map(|index| (index, a[index], None));
        let products = || on(a.len(), mask).map(|index| (index, a[index], Some(b[index])));
        let (min, max) = (first_best(a, mask, T::lt), first_best(a, mask, T::gt));
        let bounds = min
            .zip(max)
            .map(|(min, max)| (min.1.compared(), max.1.compared()));
        let is_same = |a: T, b: T| bytes_of(&a) == bytes_of(&b);
        let is_same_element = |a: (usize, T), b: (usize, T)| a.0 == b.0 && is_same(a.1, b.1);
        let holds = [
            reduce::sum(a, mask).is_ok_and(|sum| T::is_strict(sum, values())),
            reduce::dot(a, b, mask).is_ok_and(|dot| T::is_strict(dot, products())),
            fast::sum(a, mask).is_ok_and(|sum| T::is_near(sum, values())),
            fast::dot(a, b, mask).is_ok_and(|dot| T::is_near(dot, products())),
            agrees(reduce::min(a, mask), min, is_same_element),
            agrees(reduce::max(a, mask), max, is_same_element),
            agrees(reduce::bounds(a, mask), bounds, |a, b| {
                is_same(a.0, b.0) && is_same(a.1, b.1)
            }),
            reduce::count(a.len(), mask) == Ok(on(a.len(), mask).count()),
        ];
        self.record(holds, "the result differs from the reference", a.len());
    }
}

fn agrees<R>(
    found: Result<Option<R>, Error>,
    expected: Option<R>,
    is_same: impl Fn(R, R) -> bool,
) -> bool {
    match (found, expected) {
        (Ok(Some(found)), Some(expected)) => is_same(found, expected),
        (Ok(None), None) => true,
        _ => false,
    }
}

/// The kinds of value in the elements that are on.
#[derive(Clone, Copy)]
enum Values {
    Usual,
    Tiny,
    /// Usual ones, with an extreme one here and there.
    Spiked,
    /// One extreme value throughout.
    Constant,
    /// Two extreme values, so that there are ties.
    Two,
}

impl Values {
    /// Fills `buffer`, and returns `len` elements from a random offset. Those that are off, and
    /// those around them, get extreme values, which would show in any result.
    fn fill<'a, T: Format>(
        self,
        buffer: &'a mut [T],
        len: usize,
        mask: Mask<'_>,
        rng: &mut Rng,
    ) -> &'a [T] {
        let extreme = |bits: u32| T::EXTREMES[(bits >> 8) as usize % T::EXTREMES.len()];
        let (start, two) = (
            rng.word() as usize % OFFSETS,
            [extreme(rng.word()), extreme(rng.word())],
        );
        buffer[..len + 2 * OFFSETS].fill_with(|| extreme(rng.word()));
        let values = &mut buffer[start..][..len];
        for index in on(len, mask) {
            let bits = rng.word();
            values[index] = match self {
                Self::Spiked if bits.is_multiple_of(16) => extreme(bits),
                Self::Usual | Self::Spiked => T::usual(bits),
                Self::Tiny => T::tiny(bits),
                Self::Constant => two[0],
                Self::Two => two[bits as usize % 2],
            };
        }
        values
    }
}

#[inline(never)]
fn sweep<T: Format>(findings: &mut Findings) {
    const UNUSUAL: [Values; 4] = [Values::Tiny, Values::Spiked, Values::Constant, Values::Two];
    let rng = &mut Rng::new(T::NAME.len() as u64);
    let [a, b] = &mut [[T::default(); MAX_LEN + 2 * OFFSETS]; 2];
    let mut words = [0; MAX_LEN.div_ceil(32) + 1];
    for len in (0..=130).chain(LONG_LENGTHS) {
        for (number, pattern) in PATTERNS.into_iter().enumerate() {
            // Half of the masks have a word to spare.
            let words = &mut words[..len.div_ceil(32) + rng.word() as usize % 2];
            pattern.fill(words, len, rng);
            let mask = (pattern != Pattern::None).then_some(&*words);
            for values in [
                Values::Usual,
                UNUSUAL[(len + len / 4 + number) % UNUSUAL.len()],
            ] {
                // Tiny times tiny is always zero.
                let factors = match values {
                    Values::Tiny => Values::Usual,
                    _ => values,
                };
                let (a, b) = (
                    values.fill(a, len, mask, rng),
                    factors.fill(b, len, mask, rng),
                );
                findings.compare(a, b, mask);
            }
        }
    }
}

/// Puts each extreme value at each index in turn, among usual ones.
#[inline(never)]
fn every_place<T: Format>(findings: &mut Findings) {
    const LEN: usize = 32 + 16 + 3;
    let rng = &mut Rng::new(1);
    let usual: [T; LEN] = core::array::from_fn(|_| T::usual(rng.word()));
    for &extreme in T::EXTREMES {
        for index in 0..LEN {
            let mut values = usual;
            values[index] = extreme;
            let words = [rng.word() | rng.word(), rng.word() | rng.word()];
            findings.compare(&values, &usual, None);
            findings.compare(&values, &usual, Some(&words));
        }
    }
}

/// Enough of the greatest terms to overflow 32 bits in every lane of the widest vector.
#[cfg(not(target_os = "none"))]
fn million<T: Format>(findings: &mut Findings, ends: [T; 2]) {
    extern crate std;

    const LEN: usize = (1 << 20) + (1 << 16) + 5;
    let [least, greatest] = ends.map(|value| std::vec![value; LEN]);
    findings.compare(&least, &least, None);
    findings.compare(
        &greatest,
        &greatest,
        Some(&std::vec![u32::MAX; LEN.div_ceil(32)]),
    );
    findings.compare(&least, &greatest, Some(&std::vec![!1; LEN.div_ceil(32)]));
}

#[inline(never)]
fn refusals<T: Format>(findings: &mut Findings) {
    let (values, words) = ([T::default(); 66], [u32::MAX; 3]);
    for len in [1, 31, 32, 33, 64, 65] {
        let (a, needed_words) = (&values[..len], len.div_ceil(32));
        for found_words in 0..needed_words {
            let mask = Some(&words[..found_words]);
            let errors = [
                reduce::sum(a, mask).err(),
                reduce::dot(a, a, mask).err(),
                fast::sum(a, mask).err(),
                fast::dot(a, a, mask).err(),
                reduce::min(a, mask).err(),
                reduce::max(a, mask).err(),
                reduce::bounds(a, mask).err(),
                reduce::count(len, mask).err(),
            ];
            let expected = Some(Error::ShortMask {
                needed_words,
                found_words,
            });
            findings.record(
                errors.map(|error| error == expected),
                "a short mask passed",
                len,
            );
        }
        for (found, mask) in [(0, None), (len - 1, Some(&words[..])), (len + 1, None)] {
            let (b, expected) = (&values[..found], len);
            let expected = Some(Error::UnequalLengths { expected, found });
            let holds = KERNELS.map(|kernel| match kernel {
                "dot" => reduce::dot(a, b, mask).err() == expected,
                "fast::dot" => fast::dot(a, b, mask).err() == expected,
                _ => true,
            });
            findings.record(holds, "unequal lengths passed", len);
        }
    }
    let holds =
        KERNELS.map(|kernel| kernel != "count" || reduce::count(usize::MAX, Some(&words)).is_err());
    findings.record(holds, "the number of words overflowed", usize::MAX);
}

#[inline(never)]
fn fences<T: Format>(findings: &mut Findings, fenced: &mut [u32]) {
    /// Past two words.
    const MAX_LEN: usize = 70;
    let rng = &mut Rng::new(2);
    let unfenced: [T; MAX_LEN] = core::array::from_fn(|_| T::usual(rng.word()));
    for len in 0..=MAX_LEN {
        for pattern in [Pattern::None, Pattern::Full, Pattern::Random] {
            let words = &mut [0; MAX_LEN.div_ceil(32)][..len.div_ceil(32)];
            pattern.fill(words, len, rng);
            let mask = (pattern != Pattern::None).then_some(&*words);

            let values: &mut [T] = cast_slice_mut(fenced);
            let end = values.len() - len;
            values[..len].copy_from_slice(&unfenced[..len]);
            values[end..].copy_from_slice(&unfenced[..len]);
            findings.compare(&values[..len], &values[end..], mask);
            findings.compare(&values[end..], &values[..len], mask);

            for start in [0, fenced.len() - words.len()] {
                let fenced = &mut fenced[start..][..words.len()];
                fenced.copy_from_slice(words);
                findings.compare(&unfenced[..len], &unfenced[..len], Some(fenced));
            }
        }
    }
}
