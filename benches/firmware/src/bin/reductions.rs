//! Counts the instructions of each reduction, and of the plain Rust loop that does the same.
//!
//! Each line of the log is `<case> <impl> <instructions> <count>`. A case without a suffix has
//! no mask; `_100`, `_50` and `_5` give the percentage of elements that a mask has on. The count
//! covers the whole call, with its checks. Floats are in fast mode, but for `_strict`. Values are
//! random, but for `_falling`, where each is a new minimum. `Px` runs the same code as q15.
//!
//! The row `overhead` is what `ours` takes more, if its elements are split between two calls.

#![no_std]
#![no_main]

use core::array;
use core::hint::black_box;
use core::ops::Range;

use ecs_emulated::{InstructionCounter, fail};
use ecs_kernels::reduce::{self, Reducible, fast};
use ecs_kernels::{Error, Mask, Q15, Q31};
use rand_xoshiro::Xoshiro128PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

const ELEMENTS: usize = 512;
const WORDS: usize = ELEMENTS / 32;

/// Word-aligned, as the columns of a chunk are.
#[repr(align(4))]
struct Column<T>([T; ELEMENTS]);

struct Bench {
    counter: InstructionCounter,
    /// Each suffix, and its mask.
    masks: [(&'static str, Option<[u32; WORDS]>); 4],
}

#[cortex_m_rt::entry]
fn main() -> ! {
    let rng = &mut Xoshiro128PlusPlus::seed_from_u64(1);
    let mut mask = |percent| {
        let mut bit = |bit: u32| u32::from(rng.next_u32() % 100 < percent) << bit;
        Some(array::from_fn(|_| (0..32).map(&mut bit).sum()))
    };
    let bench = &mut Bench {
        counter: InstructionCounter::new(cortex_m::Peripherals::take().unwrap().SYST),
        masks: [
            ("", None),
            ("_100", mask(100)),
            ("_50", mask(50)),
            ("_5", mask(5)),
        ],
    };
    q15_cases(bench, rng);
    f32_cases(bench, rng);
    q31_cases(bench, rng);
    let len = black_box(ELEMENTS);
    bench.case(
        "count",
        PartialEq::eq,
        [&[(); ELEMENTS]],
        |[elements], mask| reduce::count(elements.len(), mask),
        |mask| {
            let Some(words) = mask else { return len };
            let last = words
                .get(len / 32)
                .map_or(0, |word| word & !(u32::MAX << (len % 32)));
            let whole: u32 = words[..len / 32].iter().map(|word| word.count_ones()).sum();
            (whole + last.count_ones()) as usize
        },
    );
    ecs_emulated::exit()
}

#[inline(never)]
fn q15_cases(bench: &mut Bench, rng: &mut impl Rng) {
    let mut column = || Column(array::from_fn(|_| Q15::from_bits(rng.next_u32() as i16)));
    let (mut a_column, b_column) = (column(), column());
    let (a, b) = black_box((&a_column.0[..], &b_column.0[..]));
    bench.case(
        "sum_q15",
        PartialEq::eq,
        [a],
        |[a], mask| Ok(reduce::sum(a, mask)?.to_bits()),
        |mask| fold(a.iter(), mask, 0, |sum, a| sum + i64::from(a.to_bits())),
    );
    let product = |a: &Q15, b: &Q15| i64::from(i32::from(a.to_bits()) * i32::from(b.to_bits()));
    bench.case(
        "dot_q15",
        PartialEq::eq,
        [a, b],
        |[a, b], mask| Ok(reduce::dot(a, b, mask)?.to_bits()),
        |mask| fold(a.iter().zip(b), mask, 0, |sum, (a, b)| sum + product(a, b)),
    );
    let (key, limits) = (Q15::to_bits, (Q15::MIN, Q15::MAX));
    extreme_cases(bench, ["min_q15", "max_q15", "bounds_q15"], a, key, limits);
    a_column.0 = array::from_fn(|index| Q15::from_bits(256 - index as i16));
    min_case(
        bench,
        "min_q15_falling",
        black_box(&a_column.0),
        key,
        Q15::MAX,
    );
}

#[inline(never)]
fn q31_cases(bench: &mut Bench, rng: &mut impl Rng) {
    let mut column = || Column(array::from_fn(|_| Q31::from_bits(rng.next_u32() as i32)));
    let (a_column, b_column) = (column(), column());
    let (a, b) = black_box((&a_column.0[..], &b_column.0[..]));
    let long = |value: &Q31| i64::from(value.to_bits());
    bench.case(
        "sum_q31",
        PartialEq::eq,
        [a],
        |[a], mask| Ok(reduce::sum(a, mask)?.to_bits()),
        |mask| fold(a.iter(), mask, 0, |sum, a| sum + long(a)),
    );
    bench.case(
        "dot_q31",
        PartialEq::eq,
        [a, b],
        |[a, b], mask| Ok(reduce::dot(a, b, mask)?.to_bits()),
        |mask| {
            fold(a.iter().zip(b), mask, 0, |sum, (a, b)| {
                sum + i128::from(long(a) * long(b))
            })
        },
    );
}

#[inline(never)]
fn f32_cases(bench: &mut Bench, rng: &mut impl Rng) {
    // From -1 to 1.
    let mut value = |_| rng.next_u32().cast_signed() as f32 / i32::MAX as f32;
    let mut a_column = Column(array::from_fn(&mut value));
    let b_column = Column(array::from_fn(&mut value));
    let (a, b) = black_box((&a_column.0[..], &b_column.0[..]));
    // The plain loops have one sum, and so another order.
    let is_near = |a: &f32, b: &f32| (a - b).abs() < 1e-4;
    let sum = |mask: Mask<'_>| fold(a.iter(), mask, 0.0, |sum, a| sum + a);
    let dot = |mask: Mask<'_>| fold(a.iter().zip(b), mask, 0.0, |sum, (a, b)| sum + a * b);
    bench.case("sum_f32", is_near, [a], |[a], mask| fast::sum(a, mask), sum);
    bench.case(
        "sum_f32_strict",
        is_near,
        [a],
        |[a], mask| reduce::sum(a, mask),
        sum,
    );
    bench.case(
        "dot_f32",
        is_near,
        [a, b],
        |[a, b], mask| fast::dot(a, b, mask),
        dot,
    );
    bench.case(
        "dot_f32_strict",
        is_near,
        [a, b],
        |[a, b], mask| reduce::dot(a, b, mask),
        dot,
    );
    let (key, limits) = (|value: f32| value, (f32::NEG_INFINITY, f32::INFINITY));
    extreme_cases(bench, ["min_f32", "max_f32", "bounds_f32"], a, key, limits);
    a_column.0 = array::from_fn(|index| 256.0 - index as f32);
    min_case(
        bench,
        "min_f32_falling",
        black_box(&a_column.0),
        key,
        f32::INFINITY,
    );
}

/// The plain loops compare the `key` of each value. They start from the format's limits, and so
/// are spared the case of a value that is at one.
fn extreme_cases<T: Reducible, K: PartialOrd>(
    bench: &mut Bench,
    [min, max, bounds]: [&str; 3],
    values: &[T],
    key: impl Fn(T) -> K + Copy,
    (lowest, highest): (T, T),
) {
    min_case(bench, min, values, key, highest);
    bench.case(
        max,
        PartialEq::eq,
        [values],
        |[values], mask| reduce::max(values, mask),
        |mask| first_best(values, mask, lowest, |new, old| key(new) > key(old)),
    );
    bench.case(
        bounds,
        PartialEq::eq,
        [values],
        |[values], mask| reduce::bounds(values, mask),
        |mask| {
            let (low, high) = fold(
                values.iter(),
                mask,
                (highest, lowest),
                |(low, high), &new| {
                    (
                        if key(new) < key(low) { new } else { low },
                        if key(new) > key(high) { new } else { high },
                    )
                },
            );
            (key(low) <= key(high)).then_some((low, high))
        },
    );
}

fn min_case<T: Reducible, K: PartialOrd>(
    bench: &mut Bench,
    name: &str,
    values: &[T],
    key: impl Fn(T) -> K,
    highest: T,
) {
    bench.case(
        name,
        PartialEq::eq,
        [values],
        |[values], mask| reduce::min(values, mask),
        |mask| first_best(values, mask, highest, |new, old| key(new) < key(old)),
    );
}

impl Bench {
    /// Measures both implementations under each mask, and fails the run unless they `agree` on a
    /// result other than that of no elements. The compiler sees neither the length nor the mask.
    #[inline(never)]
    fn case<T, R: Default, const N: usize>(
        &mut self,
        name: &str,
        agree: fn(&R, &R) -> bool,
        columns: [&[T]; N],
        ours: impl Fn([&[T]; N], Mask<'_>) -> Result<R, Error>,
        plain: impl Fn(Mask<'_>) -> R,
    ) {
        for (suffix, words) in &self.masks {
            let mask = black_box(words.as_ref().map(|words| &words[..]));
            let (mut by_ours, mut by_plain) = (R::default(), R::default());
            let mut count = |words: Range<usize>| {
                let columns = columns.map(|column| &column[words.start * 32..words.end * 32]);
                let mask = mask.map(|mask| &mask[words]);
                self.counter.count(|| match ours(columns, mask) {
                    Ok(result) => by_ours = result,
                    Err(error) => fail(error),
                })
            };
            let in_halves = count(0..WORDS / 2) + count(WORDS / 2..WORDS);
            let ours = count(0..WORDS);
            let plain = self.counter.count(|| by_plain = plain(mask));
            if !agree(&by_ours, &by_plain) || agree(&by_ours, &R::default()) {
                defmt::error!("{=str}{=str}", name, suffix);
                fail("the result is wrong");
            }
            for (implementation, total, count) in [
                ("ours", ours, ELEMENTS),
                ("overhead", in_halves.saturating_sub(ours), 1),
                ("plain", plain, ELEMENTS),
            ] {
                defmt::println!(
                    "{=str}{=str} {=str} {} {}",
                    name,
                    suffix,
                    implementation,
                    total,
                    count
                );
            }
        }
    }
}

/// The plain loop: over every item, or testing the bit of each.
#[inline(always)]
fn fold<I: Iterator, S>(
    mut items: I,
    mask: Mask<'_>,
    mut state: S,
    step: impl Fn(S, I::Item) -> S,
) -> S {
    let Some(words) = mask else {
        return items.fold(state, step);
    };
    for &word in words {
        let mut word = word;
        for item in items.by_ref().take(32) {
            if word & 1 == 1 {
                state = step(state, item);
            }
            word >>= 1;
        }
    }
    state
}

#[inline(always)]
fn first_best<T: Copy>(
    values: &[T],
    mask: Mask<'_>,
    worst: T,
    beats: impl Fn(T, T) -> bool,
) -> Option<(usize, T)> {
    let items = values.iter().copied().enumerate();
    let best = fold(items, mask, (usize::MAX, worst), |old, new| {
        if beats(new.1, old.1) { new } else { old }
    });
    (best.0 != usize::MAX).then_some(best)
}
