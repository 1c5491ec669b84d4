//! Kernels that step a filter or a controller.

use ecs_kernels::{
    Q15, Q31, Reading, biquad, calibrate, coarse, fast, low_pass, pid, running_bounds,
    running_mean, running_rms,
};

use super::arithmetic::lerped;
use crate::case::{Table, cases, instances};
use crate::reference::{Row, Value};

pub fn add(table: &mut Table<'_>) {
    instances!(table, readings: [f32] [Q15] [Q31] [u32]);
    instances!(table, filters: [f32] [Q15]);
    table.format = "f32";
    cases! { table:
        [running_rms, fast::running_rms, coarse::running_rms] (write(f32), write(f32), read(f32), uniform(f32)) => rms;
    }
}

fn readings<T: Reading>(table: &mut Table<'_>) {
    cases! { table:
        [calibrate] (write(T), read(T), read(T::Gain)) => calibrated;
        [low_pass] (write(T), read(T), uniform(T::Ratio)) => lerped;
        [running_bounds] (write(T), write(T), read(T)) => bounded;
    }
}

/// `scenarios` has those with states of 64 bits.
fn filters<T: Reading>(table: &mut Table<'_>) {
    cases! { table:
        [biquad, fast::biquad]
            (write(T), writes(T::Fine; 4), uniforms(T::Coefficient; 3), uniforms(T::Coefficient; 2))
            => filtered;
        [pid, fast::pid]
            (write(T), writes(T::Fine; 2), read(T), uniforms(T::Gain; 3), uniform(T), uniform(T))
            => controlled;
        [running_mean, fast::running_mean] (write(T), write(T::Fine), read(T), uniform(T::Ratio)) => mean;
    }
}

fn calibrated(r: &mut Row) {
    let [sample, offset, gain, ..] = r.c;
    let one = |value: Value| {
        if value.format().one == 1 {
            value * gain.dyadic(1, 0)
        } else {
            value
        }
    };
    r.c[0] = (one(sample) - offset) * gain;
}

fn filtered(r: &mut Row) {
    let ([sample, x1, x2, y1, y2, ..], [b0, b1, b2, a1, a2, ..]) = (r.c, r.u);
    let x = sample.converted(x1.format());
    let y = (x * b0 + x1 * b1 + x2 * b2 - y1 * a1 - y2 * a2).rounded();
    r.c[..5].copy_from_slice(&[y.converted(sample.format()), x, x1, y, y1]);
}

fn controlled(r: &mut Row) {
    let ([output, old, last_error, error, ..], [kp, ki, kd, min, max, ..]) = (r.c, r.u);
    if !error.real().is_finite() {
        return;
    }
    let (fine, coarse) = (
        |it: Value| it.converted(old.format()),
        |it: Value| it.converted(output.format()),
    );
    let direct = fine(error * kp + (error - coarse(last_error)) * kd);
    let integral = (old + fine(error * ki))
        .rounded()
        .at_least(fine(min.at_most(min.zero())))
        .at_most(fine(max.at_least(max.zero())));
    let sum = (integral + direct).rounded();
    let limited = sum.at_least(fine(min)).at_most(fine(max));
    let room = limited - direct;
    let is_promised = !r.is_loose() || direct.estimate().unit.is_finite();
    let kept = integral
        .at_least(old.at_most(room))
        .at_most(old.at_least(room));
    r.c[..3].copy_from_slice(&[
        coarse(limited),
        if limited == sum { integral } else { kept }.only_if(is_promised),
        fine(error),
    ]);
}

fn bounded(r: &mut Row) {
    [r.c[0], r.c[1]] = [r.c[0].at_most(r.c[2]), r.c[1].at_least(r.c[2])];
}

fn take_into_state(r: &mut Row, input: Value) {
    let state = r.c[1];
    r.c[1] = (state + ((input.converted(state.format()) - state).rounded() * r.u[0]).rounded())
        .rounded();
}

fn mean(r: &mut Row) {
    take_into_state(r, r.c[2]);
    r.c[0] = r.c[1].converted(r.c[0].format());
}

fn rms(r: &mut Row) {
    take_into_state(r, r.c[2] * r.c[2]);
    r.c[0] = if r.is_loose() {
        r.root(r.found[1].at_least(r.found[1].zero()))
    } else {
        r.c[1].at_least(r.c[1].zero()).root_in(r.c[0].format())
    };
}
