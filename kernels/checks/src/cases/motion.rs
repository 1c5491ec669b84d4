//! Kernels that move things.

use ecs_kernels::{
    Coordinate, I16F16, Px, Q15, accelerate, bounce, coarse, damp, fast, limit_speed, wrap,
};

use super::geometry::{is_longer, set_length};
use crate::case::{Table, cases, instances};
use crate::reference::{ROOT_RANGE, Row, SUM_BOUND, Value, length};

pub fn add(table: &mut Table<'_>) {
    instances!(table, axes: [f32] [Q15] [Px] [I16F16]);
    instances!(table, vectors: [f32, 2] [f32, 3] [Q15, 2] [Q15, 3] [Px, 2] [Px, 3] [I16F16, 2]);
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
    r.c[1] = (r.c[1] + r.c[2] * r.u[0]).rounded();
    r.c[0] = r.c[0] + r.c[1] * r.u[0];
}

pub fn damped(r: &mut Row) {
    let (mut slowed, mut rest) = ((r.c[0] * r.u[0]).rounded(), r.u[1]);
    if rest.format().is_float() {
        rest = rest.at_least(rest.literal(f32::MIN_POSITIVE));
    } else {
        let most = (r.c[0].abs().steps() - 1).max(0);
        slowed = Value::wrapping(rest.format(), slowed.steps().clamp(-most, most));
    }
    r.c[0] = if slowed.abs() <= rest {
        slowed.zero()
    } else {
        slowed
    };
}

pub fn wrapped(r: &mut Row) {
    let (position, [min, max, ..]) = (r.c[0], r.u);
    let (size, is_float) = (max.wrapping_sub(min), min.format().is_float());
    if position < min {
        let moved = position.wrapping_add(size);
        r.c[0] = if is_float && moved >= max { min } else { moved };
    } else if position >= max {
        let moved = position.wrapping_sub(size);
        r.c[0] = if is_float { moved.at_least(min) } else { moved };
    }
}

pub fn bounced(r: &mut Row) {
    let [min, max, restitution, ..] = r.u;
    let speed = (r.c[1].abs().rounded() * restitution).rounded();
    if r.c[0] < min {
        [r.c[0], r.c[1]] = [min, speed];
    } else if r.c[0] > max {
        [r.c[0], r.c[1]] = [max, -speed];
    }
}

fn limited(r: &mut Row) {
    let max = r.u[0].at_least(r.u[0].zero());
    if !r.is_loose() {
        if is_longer(&r.c[..r.columns], max) {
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
