//! Columns of truths and of arrays, tables, many columns, and results of a whole call.

use core::array::from_fn;

use ecs_kernels::*;

use super::{LEN, MASK, Scenario, agreed, expect, is_on};
use crate::Failure;
use crate::inputs::Rng;

pub const ALL: &[Scenario] = &[
    ("exact bodies", exact_bodies),
    ("truths", truths),
    ("twelve columns", twelve_columns),
    ("folds", folds),
    ("hsv_to_rgb", hues),
    ("gamma", tables),
    ("noise", noises),
    ("fir", windows),
];

fn exact_bodies() -> Result<(), Failure> {
    #[kernel]
    fn clarke(out: [&mut Q15; 2], a: Q15, b: Q15) {
        out = [
            a * 0.57735027 + b * 1.1547005,
            b * 1.1547005 + a * 0.57735027,
        ];
    }
    #[kernel]
    fn reach(x: &mut Px, y: &Px) -> bool {
        let is_small = *x - *y < 0.01;
        *x = (*x * *x + *y * *y).at_least(1.0).sqrt();
        is_small
    }
    #[kernel]
    fn levels(level: &mut u8, share: &mut f32, gain: u8) {
        *share = f32::from_level(*level) * 0.0001;
        *level = level.scale(gain);
    }
    const TENTHS: Q15 = Q15::lit("0.3");
    #[kernel]
    fn stores(a: &mut Q15, b: &mut Q15) {
        let (mut x, y): (Q15, Q15) = (*a, *b);
        x += y;
        *a = x - y;
        *b = TENTHS + TENTHS * 3 - -TENTHS * TENTHS - Q15::lit("0.5");
    }
    let [mut a, mut b] = [[Q15::lit("0.75")]; 2];
    expect(
        stores(&mut a, &mut b, None).is_ok() && [a[0], b[0]].map(Q15::to_bits) == [8191, 25885],
    )?;
    let [mut first, mut second] = [[Q15::ZERO]; 2];
    expect(
        clarke(
            [&mut first, &mut second],
            Q15::lit("-0.5"),
            Q15::lit("0.95"),
            None,
        )
        .is_ok(),
    )?;
    expect(first == second && first[0].dist(Q15::lit("0.80829")) <= Q15::DELTA)?;
    let (forty, mut bits) = ([Px::lit("40"); LEN], [0; 2]);
    let mut x = forty;
    expect(reach(&mut x, &forty, MASK, &mut bits).is_ok() && Some(&bits[..]) == MASK)?;
    expect(agreed(x, forty[0])? == Px::lit("56.5625"))?;
    let (mut level, mut share) = ([255], [0.0]);
    expect(levels(&mut level, &mut share, 51, None).is_ok() && (level, share) == ([51], [0.0001]))
}

fn truths() -> Result<(), Failure> {
    const PICKS: [[u8; 3]; 2] = [[1, 2, 3], [4, 5, 6]];
    #[kernel]
    fn blink(is_lit: &mut bool, is_armed: &bool, has_power: bool) {
        *is_lit = has_power && *is_lit ^ *is_armed;
    }
    #[kernel]
    fn paint(pixel: &mut [u8; 3], is_lit: &bool) -> bool {
        let was_dark = pixel[1] == 0;
        *pixel = PICKS[*is_lit as usize];
        was_dark
    }
    let (mut lit, armed): ([bool; LEN], [bool; LEN]) =
        (from_fn(|at| at % 2 == 0), from_fn(|at| at % 3 == 0));
    let expected = from_fn(|at| lit[at] ^ (armed[at] && is_on(at)));
    expect(blink(&mut lit, &armed, true, MASK).is_ok() && lit == expected)?;
    let (mut pixels, mut bits) = ([[9, 0, 9]; LEN], [0; 2]);
    expect(paint(&mut pixels, &lit, MASK, &mut bits).is_ok() && Some(&bits[..]) == MASK)?;
    expect(
        pixels
            == from_fn(|at| {
                if is_on(at) {
                    PICKS[usize::from(lit[at])]
                } else {
                    [9, 0, 9]
                }
            }),
    )?;
    expect(paint(&mut pixels, &lit, None, &mut bits).is_ok() && bits == [0x0008_ff00, 0x0e])?;
    expect(blink(&mut lit, &armed, false, None).is_ok() && lit == [false; LEN])
}

fn twelve_columns() -> Result<(), Failure> {
    #[kernel]
    fn delay<T: Sample>(line: [&mut T; 12]) {
        for at in 0..11 {
            line[11 - at] = line[10 - at];
        }
        line[0] = -line[0];
    }
    fn delays<T: Sample>(of: fn(i16) -> T) -> Result<(), Failure> {
        let mut line: [[T; LEN]; 12] = from_fn(|at| [of(at as i16 + 1); LEN]);
        expect(delay(line.each_mut().map(|column| &mut column[..]), MASK).is_ok())?;
        (0..12).try_for_each(|at| {
            expect(agreed(line[at as usize], of(at + 1))? == of(if at == 0 { -1 } else { at }))
        })
    }
    delays(f32::from).and(delays(Q15::from_bits))
}

fn folds() -> Result<(), Failure> {
    #[kernel]
    fn energy<T: Coordinate>(speed: &T, mass: T) -> Sum<T> {
        *speed * *speed * mass / 2
    }
    #[kernel]
    fn charge(count: &mut u32, step: u32) -> Sum<u32> {
        *count += step;
        *count
    }
    #[kernel]
    fn nearest(x: &f32, to: f32) -> Min<f32> {
        (*x - to).abs()
    }
    #[kernel]
    fn brightest(pixel: &[u8; 3]) -> Max<u8> {
        pixel[0].max(pixel[1]).max(pixel[2])
    }
    let on = || (0..LEN).filter(|&at| is_on(at));
    let total = on().map(|at| at * at).sum::<usize>();
    let mut floats: [f32; LEN] = from_fn(|at| at as f32);
    expect(energy(&floats, 2.0, MASK) == Ok(total as f32))?;
    expect(
        energy(&floats.map(I16F16::from_num), I16F16::lit("2"), MASK).is_ok_and(|sum| sum == total),
    )?;
    expect(
        charge(&mut [u32::MAX - 1; LEN], 5, MASK) == Ok(on().count() as u64 * u64::from(u32::MAX)),
    )?;
    floats[0] = f32::NAN;
    expect(
        nearest(&floats, 10.0, MASK) == Ok(Some(3.0))
            && nearest(&floats[..1], 0.0, None) == Ok(None),
    )?;
    expect(
        brightest(
            &from_fn::<_, LEN, _>(|at| [3, 200 - at.abs_diff(10) as u8, 7]),
            MASK,
        ) == Ok(Some(197)),
    )
}

fn hues() -> Result<(), Failure> {
    let rng = &mut Rng::new(5);
    for _ in 0..30 {
        let (mut colours, sources) = (
            [[0; 3]; LEN],
            from_fn::<_, LEN, _>(|_| from_fn(|_| rng.word() as u8)),
        );
        expect(hsv_to_rgb(&mut colours, &sources, None).is_ok())?;
        for (colour, [hue, saturation, value]) in
            colours.into_iter().zip(sources.map(|it| it.map(f32::from)))
        {
            for (level, offset) in colour.into_iter().zip([5.0, 3.0, 1.0]) {
                let sixths = (offset + hue * (6.0 / 256.0)) % 6.0;
                let exact =
                    value * (1.0 - saturation / 255.0 * sixths.min(4.0 - sixths).clamp(0.0, 1.0));
                expect((f32::from(level) - exact).abs() <= 2.0)?;
            }
        }
    }
    Ok(())
}

fn tables() -> Result<(), Failure> {
    let all: [u8; 256] = from_fn(|at| at as u8);
    let mut levels = all;
    expect(gamma(&mut levels, None).is_ok())?;
    expect(
        levels
            == all.map(|level| libm::round(255.0 * libm::pow(f64::from(level) / 255.0, 2.2)) as u8),
    )?;
    expect(look_up(&mut levels, &[], None).is_ok() && levels == [0; 256])?;

    let (mut colours, rng) = ([[1; 3]; 256], &mut Rng::new(6));
    let stops: [[u8; 3]; 256] = from_fn(|_| from_fn(|_| rng.word() as u8));
    expect(palette(&mut colours, &all, &[], None).is_ok() && colours == [[0; 3]; 256])?;
    for len in [1, 2, 3, 16, 200, 256] {
        expect(palette(&mut colours, &all, &stops[..len], None).is_ok())?;
        expect((colours[0], colours[255]) == (stops[0], stops[len - 1]))?;
        for (position, colour) in colours.iter().enumerate() {
            let (index, rest) = (
                position * (len - 1) / 255,
                (position * (len - 1) % 255) as i32,
            );
            let [near, far] = [index, (len - 1).min(index + 1)].map(|at| i32::from(stops[at][1]));
            expect((i32::from(colour[1]) * 255 - near * 255 - (far - near) * rest).abs() <= 383)?;
        }
    }
    Ok(())
}

fn noises() -> Result<(), Failure> {
    let (mut levels, mut other) = ([0; 256], [0; 256]);
    let line = |start: i32, step: i32| {
        from_fn::<_, 256, _>(|at| I16F16::from_bits(start.wrapping_add(at as i32 * step)))
    };
    // It is smooth across whole numbers, on each axis.
    let (slow, still) = (line(-0x2_0000, 0x400), line(0x5_4321, 0));
    for points in [
        [&slow, &still, &still],
        [&still, &slow, &still],
        [&still, &still, &slow],
    ] {
        expect(noise(&mut levels, points.map(|axis| &axis[..]), 7, None).is_ok())?;
        expect(levels.is_sorted_by(|a, b| a.abs_diff(*b) <= 7) && levels != [levels[0]; 256])?;
    }
    // At whole numbers, each eighth of the levels has about its share, and the seed changes them.
    let whole = line(-0x80_0000, 0x1_0000);
    expect(
        noise(&mut levels, [&whole], 7, None)
            .and(noise(&mut other, [&whole], 8, None))
            .is_ok(),
    )?;
    expect((0..8).all(|eighth| {
        (16..48).contains(&levels.iter().filter(|&&level| level >> 5 == eighth).count())
    }))?;
    expect(levels.iter().zip(other).filter(|(a, b)| *a == b).count() < 8)
}

fn windows() -> Result<(), Failure> {
    fn run<T: Reading + reduce::Reducible>(
        inputs: [T; 3],
        taps: [T::Ratio; 3],
        expected: [T; 2],
    ) -> Result<(), Failure> {
        let (zero, [mut first, mut second]) = (T::default(), [[[T::default(); 3]; LEN]; 2]);
        let [mut weighted, mut means] = [[zero; LEN]; 2];
        for input in inputs {
            [weighted, means] = [[input; LEN]; 2];
            expect(
                fir(&mut weighted, &mut first, &taps, MASK)
                    .and(moving_average(&mut means, &mut second, MASK))
                    .is_ok(),
            )?;
        }
        expect(first == second && agreed(first, [zero; 3])? == [inputs[2], inputs[1], inputs[0]])?;
        expect([agreed(weighted, inputs[2])?, agreed(means, inputs[2])?] == expected)?;
        expect(
            moving_average(&mut means[1..], &mut second, None).is_err()
                && fir(&mut means, &mut first, &taps, Some(&[1])).is_err(),
        )
    }
    let taps = ["0.5", "-0.25", "-1"];
    run([1.0, 2.0, 6.0], [0.5, -0.25, -1.0], [1.5, 3.0])?;
    run(
        [Q15::MIN, Q15::MIN, Q15::from_bits(-3)],
        taps.map(Q15::lit),
        [Q15::MAX, Q15::from_bits(-21846)],
    )?;
    run([-1, -2, -5], taps.map(Q31::lit), [-1, -3])?;
    run(
        [1, u32::MAX, u32::MAX],
        taps.map(Q31::lit),
        [(1 << 30) - 1, 0xaaaa_aaaa],
    )?;
    run([Q31::MIN; 3], [Q31::MIN; 3], [Q31::MAX, Q31::MIN])
}
