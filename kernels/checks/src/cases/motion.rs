//! Kernels that move things.

use ecs_kernels::{Coordinate, Px, Q15, accelerate, bounce, coarse, damp, fast, limit_speed, wrap};

use super::geometry::{set_length, square};
use crate::case::{Table, cases, instances};
use crate::reference::{ROOT_RANGE, Row, SUM_BOUND, Value, length};

pub fn add(table: &mut Table<'_>) {
    instances!(table, axes: [f32] [Q15] [Px]);
    instances!(table, vectors: [f32, 2] [f32, 3] [Q15, 2] [Q15, 3] [Px, 2] [Px, 3]);
}

fn axes<T: Coordinate>(table: &mut Table<'_>) {
    cases! { table:
        [accelerate, fast::accelerate]
            (write(T), write(T), read(T), uniform(T::Ratio)) => accelerated;
        [damp] (write(T), uniform(T::Ratio), uniform(T)) => damped;
        [wrap] (write(T), uniform(T), uniform(T)) => wrapped;
        [bounce] (write(T), write(T), uniform(T), uniform(T), uniform(T::Ratio)) => bounced;
    }
}

fn vectors<T: Coordinate, const N: usize>(table: &mut Table<'_>) {
    cases! { table:
        [limit_speed, fast::limit_speed, coarse::limit_speed] (writes(T; N), uniform(T)) => limited;
    }
}

pub fn accelerated(r: &mut Row) {
    r.c[1] = r.c[1] + r.c[2] * r.u[0];
    r.c[0] = r.c[0] + r.c[1] * r.u[0];
}

pub fn damped(r: &mut Row) {
    let slowed = r.c[0] * r.u[0];
    r.c[0] = if slowed.abs() <= r.u[1] {
        slowed.zero()
    } else {
        slowed
    };
}

pub fn wrapped(r: &mut Row) {
    let (position, [min, max, ..]) = (r.c[0], r.u);
    if position < min {
        r.c[0] = position.wrapping_add(max.wrapping_sub(min));
    } else if position >= max {
        r.c[0] = position.wrapping_sub(max.wrapping_sub(min));
    }
}

pub fn bounced(r: &mut Row) {
    let [min, max, restitution, ..] = r.u;
    let speed = r.c[1].abs() * restitution;
    if r.c[0] < min {
        [r.c[0], r.c[1]] = [min, speed];
    } else if r.c[0] > max {
        [r.c[0], r.c[1]] = [max, -speed];
    }
}

fn limited(r: &mut Row) {
    let max = r.u[0].at_least(r.u[0].zero());
    if !r.is_loose() {
        if square(&r.c[..r.columns]) > max * max {
            set_length(r, max);
        }
        return;
    }
    let speed = length(&r.c[..r.columns]);
    if speed > 0.0 && !ROOT_RANGE.contains(&speed) {
        r.c.fill(Value::UNSPECIFIED);
    } else if speed > max.real() * (1.0 - SUM_BOUND) {
        // Just below the limit, a vector may count as too long.
        set_length(r, Value::near(speed.min(max.real()), 0.0, 0.0));
    }
}
