//! What is called every tick arrives where it should.

use ecs_kernels::*;

use super::{LEN, MASK, Scenario, agreed, expect};
use crate::Failure;

pub const ALL: &[Scenario] = &[
    ("fade", fades),
    ("damp", damps),
    ("lerp", lerps),
    ("biquad", biquads),
    ("pid", integrals),
    ("pid", limits),
    ("running_mean", means),
    ("running_rms", levels),
    ("integrate", slow_motion),
    ("wrap", edges),
];

/// The value of one channel after so many ticks. The last is on a whole column, under the mask.
fn after<T: Copy + PartialEq>(
    ticks: u32,
    start: T,
    tick: impl Fn(&mut [T], Mask<'_>) -> Result<(), Error>,
) -> Result<T, Failure> {
    let mut one = [start];
    expect((1..ticks).all(|_| tick(&mut one, None).is_ok()))?;
    let mut all = [one[0]; LEN];
    expect(tick(&mut all, MASK).is_ok())?;
    agreed(all, one[0])
}

/// The output of a filter whose input and `N` states are constant and zero at first.
fn filtered<T: Copy + PartialEq + Default, State: Copy + PartialEq + Default, const N: usize>(
    ticks: u32,
    tick: impl Fn(&mut [T], [&mut [State]; N], Mask<'_>) -> Result<(), Error>,
) -> Result<T, Failure> {
    let (mut output, mut states) = ([T::default()], [[State::default()]; N]);
    expect(
        (1..ticks)
            .all(|_| tick(&mut output, states.each_mut().map(|it| &mut it[..]), None).is_ok()),
    )?;
    let (mut outputs, mut all) = ([output[0]; LEN], states.map(|[state]| [state; LEN]));
    expect(tick(&mut outputs, all.each_mut().map(|it| &mut it[..]), MASK).is_ok())?;
    all.into_iter()
        .zip(states)
        .try_for_each(|(all, [state])| agreed(all, state).map(drop))?;
    agreed(outputs, output[0])
}

fn fades() -> Result<(), Failure> {
    expect(after(255, 255_u8, |levels, mask| fade(levels, 254, mask))? == 0)?;
    expect(after(9, 200_u8, |levels, mask| fade(levels, 255, mask))? == 200)?;
    expect(after(900, 1.0, |levels, mask| fade(levels, 0.9, mask))? == 0.0)
}

fn damps() -> Result<(), Failure> {
    fn stops<T: Coordinate>(start: T, keep: T::Ratio) -> Result<(), Failure> {
        expect(
            after(2500, start, |speeds, mask| {
                damp(speeds, keep, T::default(), mask)
            })? == T::default(),
        )
    }
    stops(Q15::MIN, Q15::lit("0.99"))?;
    stops(Px::lit("40"), Q15::MAX)?;
    stops(I16F16::lit("-300"), Q31::lit("0.99"))?;
    stops(Q31::MAX, Q31::lit("-0.99"))?;
    stops(-1000.0, 0.95)
}

fn lerps() -> Result<(), Failure> {
    fn arrives<T: Element>(ends: [T; 2], fraction: T::Ratio) -> Result<(), Failure> {
        for [from, to] in [ends, [ends[1], ends[0]]] {
            let towards = |values: &mut [T], fraction, mask: Mask<'_>| {
                lerp(values, &[to; LEN][..values.len()], fraction, mask)
            };
            expect(after(2000, from, |values, mask| towards(values, fraction, mask))? == to)?;
            expect(
                after(2, from, |values, mask| {
                    towards(values, T::Ratio::default(), mask)
                })? == from,
            )?;
        }
        Ok(())
    }
    arrives([0_u8, 255], 1)?;
    arrives([Q7::MIN, Q7::MAX], Q7::DELTA)?;
    arrives([Q15::MIN, Q15::MAX], Q15::lit("0.01"))?;
    arrives([Px::lit("-3"), Px::lit("240")], Q15::lit("0.01"))?;
    arrives([I16F16::MIN, I16F16::ONE], Q31::lit("0.02"))?;
    arrives([5, u32::MAX], Q31::lit("0.02"))?;
    arrives([0.0, 240.0], 0.1)
}

fn biquads() -> Result<(), Failure> {
    fn high_pass<T: Reading>(input: T, of: fn(i16) -> T::Coefficient) -> Result<T, Failure> {
        filtered(3000, |samples, history, mask| {
            let old = samples[0];
            (0..samples.len()).for_each(|at| {
                samples[at] = if mask.is_none() || super::is_on(at) {
                    input
                } else {
                    old
                }
            });
            biquad(
                samples,
                history,
                [16233, -32466, 16233].map(of),
                [-32465, 16083].map(of),
                mask,
            )
        })
    }
    let long = |steps| Q30::from_num(Q14::from_bits(steps));
    expect(
        high_pass(Q15::from_bits(100), Q14::from_bits)?
            .to_bits()
            .abs()
            <= 1,
    )?;
    expect(high_pass(Q31::from_bits(100), long)?.to_bits().abs() <= 1)?;
    expect(high_pass(-8_000_000_i32, long)?.abs() <= 1)
}

fn integrals() -> Result<(), Failure> {
    fn integrated<T: Reading>(error: T, ki: T::Gain, [min, max]: [T; 2]) -> Result<T, Failure> {
        let ki = bytemuck::cast_slice(core::slice::from_ref(&ki))[0];
        let gains = [T::Gain::default(), ki, T::Gain::default()];
        filtered(10_000, |outputs, state, mask| {
            pid(
                outputs,
                state,
                &[error; LEN][..outputs.len()],
                gains,
                min,
                max,
                mask,
            )
        })
    }
    // 0.001 is 4 steps of a `Q12`.
    expect(
        integrated(Q15::from_bits(500), Q12::lit("0.001"), [Q15::MIN, Q15::MAX])?.to_bits() == 4883,
    )?;
    expect(
        integrated(
            Q31::from_bits(-500),
            Q24::lit("0.001"),
            [Q31::MIN, Q31::MAX],
        )?
        .to_bits()
            == -5000,
    )?;
    expect(integrated(500, Q24::lit("0.001"), [0, 9000])? == 5000)?;
    expect(integrated(500_u32, Q24::lit("0.001"), [0, 4000])? == 4000)
}

fn limits() -> Result<(), Failure> {
    let [mut output, mut integral, mut last] = [[0.0]; 3];
    let mut step = |error: f32, gains, min| {
        let result = pid(
            &mut output,
            [&mut integral, &mut last],
            &[error],
            gains,
            min,
            1.0,
            None,
        );
        result.map_or(f32::NAN, |()| output[0])
    };
    expect(step(0.1, [2.0, 0.0, 0.0], 0.2) == 0.2)?;
    // The error alone holds the output at its limit, so it leaves that as soon as the error shrinks.
    expect((0..100).all(|_| step(1.0, [2.0, 0.5, 0.0], -1.0) == 1.0))?;
    expect(step(0.125, [2.0, 0.5, 0.0], -1.0) == 0.3125)?;
    expect(
        [f32::NAN, f32::INFINITY]
            .iter()
            .all(|&error| step(error, [2.0, 0.5, 0.0], -1.0) == 0.3125),
    )?;
    expect(step(0.125, [2.0, 0.5, 1.0], -1.0) == 0.375)
}

fn means() -> Result<(), Failure> {
    fn reaches<T: Reading>(input: T, weight: T::Ratio) -> Result<(), Failure> {
        let tick = |means: &mut [T], [states]: [&mut [T::Fine]; 1], mask: Mask<'_>| {
            running_mean(means, states, &[input; LEN][..means.len()], weight, mask)
        };
        expect(filtered(3000, tick)? == input)
    }
    reaches(Q15::from_bits(20), Q15::lit("0.01"))?;
    reaches(Q31::MIN, Q31::lit("0.01"))?;
    reaches(-8_388_607, Q31::lit("0.01"))?;
    reaches(u32::MAX, Q31::lit("0.01"))
}

fn levels() -> Result<(), Failure> {
    fn reaches<T: Sample>(input: T, level: T, weight: T) -> Result<(), Failure> {
        let tick = |levels: &mut [T], [states]: [&mut [T::Square]; 1], mask: Mask<'_>| {
            running_rms(levels, states, &[input; LEN][..levels.len()], weight, mask)
        };
        expect(filtered(4000, tick)? == level)
    }
    reaches(Q15::from_bits(20), Q15::from_bits(20), Q15::from_bits(33))?;
    reaches(Q15::from_bits(-1), Q15::DELTA, Q15::from_bits(33))?;
    reaches(Q15::MIN, Q15::MAX, Q15::lit("0.01"))?;
    reaches(
        Q31::from_bits(-5120),
        Q31::from_bits(5120),
        Q31::lit("0.01"),
    )?;
    reaches(Q31::lit("0.75"), Q31::lit("0.75"), Q31::lit("0.01"))
}

fn slow_motion() -> Result<(), Failure> {
    for (speed, way) in
        [("1", "10"), ("2.75", "27.5")].map(|(a, b)| (I16F16::lit(a), I16F16::lit(b)))
    {
        let dt = const { Q31::lit("0.016666666667") };
        let place = after(600, I16F16::ZERO, |places, mask| {
            integrate(places, &[speed; LEN][..places.len()], dt, mask)
        })?;
        expect(place.dist(way) < I16F16::lit("0.005"))?;
    }
    Ok(())
}

fn edges() -> Result<(), Failure> {
    expect(after(1, -1e-6, |places, mask| wrap(places, 0.0, 240.0, mask))? == 0.0)?;
    for size in [2e19, 1e38, 6.0] {
        let (mut x, mut y, mut out) = ([size], [0.0], [0.0]);
        expect(length(&mut out, [&x, &y], None).is_ok() && out == [size])?;
        expect(
            limit_speed([&mut x, &mut y], 5.0, None).is_ok()
                && (x[0] - 5.0_f32).abs() < 1e-6
                && y == [0.0],
        )?;
    }
    let (mut x, mut y) = ([3e-30], [-4e-30]);
    expect(normalize([&mut x, &mut y], 5.0, None).is_ok() && (x[0] - 3.0_f32).abs() < 1e-6)?;
    for function in [sin_cos::<f32>, fast::sin_cos, coarse::sin_cos] {
        for angle in [1e9, -3.3e7, 1.3e7, 7e20, f32::MAX] {
            let (mut sine, mut cosine) = ([0.0], [0.0]);
            expect(
                function(&mut sine, &mut cosine, &[angle], None).is_ok()
                    && sine[0].abs() <= 1.0
                    && cosine[0].abs() <= 1.0,
            )?;
        }
    }
    Ok(())
}
