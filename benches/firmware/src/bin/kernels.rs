//! Counts the instructions of each kernel, and of the plain Rust loop that does the same.
//!
//! Each line of the log is `<case> <impl> <instructions> <elements>`. A case without a suffix has
//! no mask; `_100`, `_95`, `_50` and `_5` give the percentage of elements that a mask has on. The
//! count covers the whole call, with its checks. Floats are in fast mode, but for `_strict`.

#![no_std]
#![no_main]

use core::array;
use core::hint::black_box;

use ecs_emulated::{InstructionCounter, fail};
use ecs_kernels::{self as kernels, Comparison, Error, Mask, Q15, fast};
use rand_xoshiro::Xoshiro128PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

const ELEMENTS: usize = 512;
const WORDS: usize = ELEMENTS / 32;
/// The columns of the quaternion case do not fit a Cortex-M0's 16 KB at full length.
const QUATERNIONS: usize = if cfg!(target_abi = "eabihf") {
    ELEMENTS
} else {
    128
};

/// Word-aligned, as the columns of a chunk are.
#[derive(Clone, Copy)]
#[repr(align(4))]
struct Aligned<T>(T);

/// A case's name, its length, what it starts from, and whether two of its results agree.
type Workload<'a, S> = (&'a str, usize, &'a S, fn(&S, &S) -> bool);

struct Bench {
    counter: InstructionCounter,
    rng: Xoshiro128PlusPlus,
}

#[cortex_m_rt::entry]
fn main() -> ! {
    let mut bench = Bench {
        counter: InstructionCounter::new(cortex_m::Peripherals::take().unwrap().SYST),
        rng: Xoshiro128PlusPlus::seed_from_u64(1),
    };
    q15_cases(&mut bench);
    f32_cases(&mut bench);
    quaternion_cases(&mut bench);
    ecs_emulated::exit()
}

#[inline(never)]
fn q15_cases(bench: &mut Bench) {
    let (values, others) = (bench.q15_column(), bench.q15_column());
    let others = black_box(&others.0[..]);
    let [dt, min, max] = black_box([546, -0x4000, 0x4000].map(Q15::from_bits));
    let is_same = |a: &Aligned<[Q15; ELEMENTS]>, b: &Aligned<[Q15; ELEMENTS]>| a.0 == b.0;

    bench.case(
        ("add_q15", ELEMENTS, &values, is_same),
        |values, len, mask| kernels::add(&mut values.0[..len], others, mask),
        |values, len, mask| {
            each(
                values.0[..len].iter_mut().zip(others),
                mask,
                |(value, addend)| {
                    *value = Q15::from_bits(value.to_bits().saturating_add(addend.to_bits()));
                },
            );
        },
    );
    bench.case(
        ("integrate_q15", ELEMENTS, &values, is_same),
        |values, len, mask| kernels::integrate(&mut values.0[..len], others, dt, mask),
        |values, len, mask| {
            each(
                values.0[..len].iter_mut().zip(others),
                mask,
                |(value, rate)| {
                    let step = (i32::from(rate.to_bits()) * i32::from(dt.to_bits()) + 0x4000) >> 15;
                    let sum = i32::from(value.to_bits()) + step;
                    *value = Q15::from_bits(sum.clamp(-0x8000, 0x7fff) as i16);
                },
            );
        },
    );
    bench.case(
        ("clamp_q15", ELEMENTS, &values, is_same),
        |values, len, mask| kernels::clamp(&mut values.0[..len], min, max, mask),
        |values, len, mask| {
            each(values.0[..len].iter_mut(), mask, |value| {
                *value = Q15::from_bits(value.to_bits().max(min.to_bits()).min(max.to_bits()));
            });
        },
    );
    bench.case(
        (
            "compare_q15",
            ELEMENTS,
            &[0x5555_5555; WORDS],
            PartialEq::eq,
        ),
        |out, _, mask| kernels::compare(others, Comparison::Less, dt, mask, out),
        |out, _, mask| test_each(others, mask, out, |value| value.to_bits() < dt.to_bits()),
    );
}

#[inline(never)]
fn f32_cases(bench: &mut Bench) {
    let (values, others) = (
        bench.f32_column::<ELEMENTS>(),
        bench.f32_column::<ELEMENTS>(),
    );
    let others = black_box(&others[..]);
    let [dt, min, max] = black_box([1.0 / 60.0, -0.5, 0.5]);
    let plain_integrate = |values: &mut [f32; ELEMENTS], len: usize, mask: Mask<'_>| {
        each(
            values[..len].iter_mut().zip(others),
            mask,
            |(value, rate)| *value += rate * dt,
        );
    };

    bench.case(
        ("add_f32", ELEMENTS, &values, PartialEq::eq),
        |values, len, mask| kernels::add(&mut values[..len], others, mask),
        |values, len, mask| {
            each(
                values[..len].iter_mut().zip(others),
                mask,
                |(value, addend)| *value += addend,
            );
        },
    );
    bench.case(
        ("integrate_f32", ELEMENTS, &values, |a, b| is_near(a, b)),
        |values, len, mask| fast::integrate(&mut values[..len], others, dt, mask),
        plain_integrate,
    );
    bench.case(
        ("integrate_f32_strict", ELEMENTS, &values, PartialEq::eq),
        |values, len, mask| kernels::integrate(&mut values[..len], others, dt, mask),
        plain_integrate,
    );
    bench.case(
        ("clamp_f32", ELEMENTS, &values, PartialEq::eq),
        |values, len, mask| kernels::clamp(&mut values[..len], min, max, mask),
        |values, len, mask| {
            each(values[..len].iter_mut(), mask, |value| {
                let raised = if *value < min { min } else { *value };
                *value = if raised > max { max } else { raised };
            });
        },
    );
    bench.case(
        (
            "compare_f32",
            ELEMENTS,
            &[0x5555_5555; WORDS],
            PartialEq::eq,
        ),
        |out, _, mask| kernels::compare(others, Comparison::Less, dt, mask, out),
        |out, _, mask| test_each(others, mask, out, |value| value < dt),
    );
}

type Quaternions = [[f32; QUATERNIONS]; 4];

#[inline(never)]
fn quaternion_cases(bench: &mut Bench) {
    let [q, r]: [Quaternions; 2] = array::from_fn(|_| array::from_fn(|_| bench.f32_column()));
    let r = black_box(r.each_ref().map(|field| &field[..]));
    let plain = |[qx, qy, qz, qw]: &mut Quaternions, len: usize, mask: Mask<'_>| {
        let [qx, qy, qz, qw] = [qx, qy, qz, qw].map(|field| &mut field[..len]);
        let [rx, ry, rz, rw] = r.map(|field| &field[..len]);
        each(0..len, mask, |i| {
            let scale = 1.0 / sqrt(qx[i] * qx[i] + qy[i] * qy[i] + qz[i] * qz[i] + qw[i] * qw[i]);
            let (x, y, z, w) = (qx[i] * scale, qy[i] * scale, qz[i] * scale, qw[i] * scale);
            let (rx, ry, rz, rw) = (rx[i], ry[i], rz[i], rw[i]);
            qx[i] = w * rx + x * rw + y * rz - z * ry;
            qy[i] = w * ry - x * rz + y * rw + z * rx;
            qz[i] = w * rz + x * ry - y * rx + z * rw;
            qw[i] = w * rw - x * rx - y * ry - z * rz;
        });
    };

    bench.case(
        ("quat_f32", QUATERNIONS, &q, |a, b| {
            is_near(a.as_flattened(), b.as_flattened())
        }),
        |q, len, mask| fast::normalize_multiply(fields(q, len), r, mask),
        plain,
    );
    bench.case(
        ("quat_f32_strict", QUATERNIONS, &q, PartialEq::eq),
        |q, len, mask| kernels::normalize_multiply(fields(q, len), r, mask),
        plain,
    );
}

impl Bench {
    fn q15_column(&mut self) -> Aligned<[Q15; ELEMENTS]> {
        Aligned(array::from_fn(|_| {
            Q15::from_bits(self.rng.next_u32() as i16)
        }))
    }

    /// From -1 to 1.
    fn f32_column<const LEN: usize>(&mut self) -> [f32; LEN] {
        array::from_fn(|_| self.rng.next_u32().cast_signed() as f32 / i32::MAX as f32)
    }

    fn mask(&mut self, percent: u32) -> [u32; WORDS] {
        let mut bit = |bit: u32| u32::from(self.rng.next_u32() % 100 < percent) << bit;
        array::from_fn(|_| (0..32).map(&mut bit).sum())
    }

    /// Measures both implementations from the same `start` under each mask, and fails the run
    /// unless they `agree` with each other and have changed something. The compiler sees neither
    /// the length nor the mask.
    #[inline(never)]
    fn case<S: Copy>(
        &mut self,
        (name, len, start, agree): Workload<'_, S>,
        ours: impl Fn(&mut S, usize, Mask<'_>) -> Result<(), Error>,
        plain: impl Fn(&mut S, usize, Mask<'_>),
    ) {
        for (suffix, percent) in [
            ("", 100),
            ("_100", 100),
            ("_95", 95),
            ("_50", 50),
            ("_5", 5),
        ] {
            let words = self.mask(percent);
            let (len, mask) = black_box((len, (!suffix.is_empty()).then_some(&words[..])));
            let (mut by_ours, mut by_plain) = (*start, *start);
            let ours = self.counter.count(|| {
                if let Err(error) = ours(&mut by_ours, len, mask) {
                    fail(error);
                }
            });
            let plain = self.counter.count(|| plain(&mut by_plain, len, mask));
            if !agree(&by_ours, &by_plain) || agree(&by_ours, start) {
                defmt::error!("{=str}{=str}", name, suffix);
                fail("the result is wrong");
            }
            for (implementation, count) in [("ours", ours), ("plain", plain)] {
                defmt::println!(
                    "{=str}{=str} {=str} {} {}",
                    name,
                    suffix,
                    implementation,
                    count,
                    len
                );
            }
        }
    }
}

#[inline(always)]
fn fields([x, y, z, w]: &mut Quaternions, len: usize) -> [&mut [f32]; 4] {
    [&mut x[..len], &mut y[..len], &mut z[..len], &mut w[..len]]
}

fn is_near(a: &[f32], b: &[f32]) -> bool {
    a.iter().zip(b).all(|(a, b)| (a - b).abs() < 2e-6)
}

/// The plain loop: over every item, or testing the bit of each.
#[inline(always)]
fn each<I: Iterator>(mut items: I, mask: Mask<'_>, mut work: impl FnMut(I::Item)) {
    let Some(words) = mask else {
        return items.for_each(work);
    };
    for &word in words {
        let mut word = word;
        for item in items.by_ref().take(32) {
            if word & 1 == 1 {
                work(item);
            }
            word >>= 1;
        }
    }
}

/// The plain comparison, which builds each word in a register.
#[inline(always)]
fn test_each<T: Copy>(values: &[T], mask: Mask<'_>, out: &mut [u32], test: impl Fn(T) -> bool) {
    for (word, (values, out)) in values.chunks(32).zip(out).enumerate() {
        let on = mask.map_or(u32::MAX, |words| words[word]) & (u32::MAX >> (32 - values.len()));
        let bits = values.iter().enumerate();
        let found = bits.fold(0, |found, (bit, &value)| {
            found | u32::from(test(value)) << bit
        });
        *out = (*out & !on) | (found & on);
    }
}

/// `core` has no square root. The plain loop gets the FPU's where there is one, to be a fair peer.
#[inline(always)]
fn sqrt(value: f32) -> f32 {
    cfg_select! {
        target_abi = "eabihf" => {
            let mut bits = value.to_bits();
            // SAFETY: the target has an FPU, and the block writes only its operand, `s0` and flags.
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
            f32::from_bits(bits)
        }
        _ => libm::sqrtf(value),
    }
}
