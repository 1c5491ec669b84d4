use ecs_sim::math::{Fix, Number, Px, Real, Vec2, fix};

use crate::rig::{Dice, assert_near, float};

const STEP: f64 = 1.0 / 4096.0;

#[test]
fn fixed_point_rounds_to_the_nearest() {
    let mut dice = Dice::new(1);
    for _ in 0..10_000 {
        let [a, b, c] = [(); 3].map(|()| fix(dice.within(700.0)));
        let [x, y, z] = [a, b, c].map(float);
        let limit = float(Fix::MAX);
        for (found, exact) in [(a * b, x * y), (a / b, x / y), (a.scale(b, c), x * y / z)] {
            assert!(
                (float(found) - exact.clamp(-limit, limit)).abs() <= STEP / 2.0,
                "{a} {b} {c}"
            );
        }
        let excess = float(Vec2::new(a, b).length()) - x.hypot(y);
        assert!((-1e-9..STEP).contains(&excess), "{a} {b}");
    }
}

#[test]
fn fixed_point_saturates() {
    let least = Fix::from_bits(i32::MIN);
    assert_eq!(
        [
            Fix::MAX + Fix::ONE,
            least * least,
            -least,
            Fix::ONE / Fix::ZERO
        ],
        [Fix::MAX; 4]
    );
    assert_eq!(
        (Fix::ZERO / Fix::ZERO, -Fix::ONE / Fix::ZERO),
        (Fix::ZERO, -Fix::MAX)
    );
    assert_eq!(Vec2::new(least, least).length(), Fix::MAX);
    assert_eq!(
        [Px::from_fix(Fix::MAX), Px::from_fix(least)],
        [Px::MAX, Px::MIN]
    );
    assert_eq!(
        [f32::NAN.to_fix(), f32::INFINITY.to_fix(), fix(1e30)],
        [Fix::ZERO, Fix::MAX, Fix::MAX]
    );
}

#[test]
fn fixed_point_prints_as_a_decimal() {
    let texts =
        [fix(-1.5), Fix::from_bits(4095), Fix::from_bits(i32::MIN)].map(|value| value.to_string());
    assert_eq!(texts, ["-1.5000", "0.9998", "-524288.0000"]);
}

fn a_quarter_turn_is_to_the_right<N: Number>() {
    for eighths in -9..20 {
        let angle = f64::from(eighths) * std::f64::consts::FRAC_PI_4;
        let turned = Vec2::<N::Real>::from_turns(fix(f64::from(eighths) / 8.0).into());
        assert_near(turned, [angle.cos(), angle.sin()], 0.002);
        assert_near(turned.right(), [-angle.sin(), angle.cos()], 0.002);
    }
    assert_eq!(
        [-0.5, 0.5, -2.0].map(|value| <N::Real>::from(fix(value)).floor()),
        [-1, 0, -2]
    );
}

in_each_number!(a_quarter_turn_is_to_the_right);
