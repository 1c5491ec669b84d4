//! Kernels that step a filter or a controller.

use ecs_kernels::{
    Q15, Sample, biquad, calibrate, coarse, fast, low_pass, pid, running_bounds, running_mean,
    running_rms,
};

use super::arithmetic::lerped;
use crate::case::{Table, cases, instances};
use crate::reference::{Row, Value};

pub fn add(table: &mut Table<'_>) {
    instances!(table, samples: [f32] [Q15]);
}

fn samples<T: Sample>(table: &mut Table<'_>) {
    cases! { table:
        [calibrate] (write(T), read(T), read(T::Gain)) => |r| r.c[0] = (r.c[0] - r.c[1]) * r.c[2];
        [low_pass] (write(T), read(T), uniform(T)) => lerped;
        [biquad, fast::biquad]
            (write(T), writes(T; 4), uniforms(T::Coefficient; 3), uniforms(T::Coefficient; 2))
            => filtered;
        [pid, fast::pid]
            (write(T), writes(T; 2), read(T), uniforms(T::Gain; 3), uniform(T), uniform(T))
            => controlled;
        [running_bounds] (write(T), write(T), read(T)) => bounded;
        [running_mean, fast::running_mean] (write(T), write(T::Fine), read(T), uniform(T)) => mean;
        [running_rms, fast::running_rms, coarse::running_rms]
            (write(T), write(T::Fine), read(T), uniform(T)) => rms;
    }
}

fn filtered(r: &mut Row) {
    let ([x, x1, x2, y1, y2, ..], [b0, b1, b2, a1, a2, ..]) = (r.c, r.u);
    let y = x * b0 + x1 * b1 + x2 * b2 - y1 * a1 - y2 * a2;
    r.c[..5].copy_from_slice(&[y, x, x1, y, y1]);
}

fn controlled(r: &mut Row) {
    let ([_, integral, last_error, error, ..], [kp, ki, kd, min, max, ..]) = (r.c, r.u);
    let clamp = |value: Value| value.at_least(min).at_most(max);
    let integral = clamp(integral + error * ki);
    let output = clamp(integral + error * kp + (error - last_error) * kd);
    r.c[..3].copy_from_slice(&[output, integral, error]);
}

fn bounded(r: &mut Row) {
    [r.c[0], r.c[1]] = [r.c[0].at_most(r.c[2]), r.c[1].at_least(r.c[2])];
}

fn take_into_state(r: &mut Row, input: Value) {
    let state = r.c[1];
    r.c[1] = (state + (input.converted(state.format()) - state) * r.u[0]).rounded();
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
