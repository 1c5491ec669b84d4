//! Kernels over vectors and angles.

use core::array;
use core::f64::consts::PI;

use ecs_kernels::{
    Coordinate, I16F16, Px, Q15, Q31, Sample, atan2, coarse, distance, dot, fast, length,
    normalize, sin_cos, transform,
};

use crate::case::{Mode, Table, cases, instances};
use crate::format::Format;
use crate::reference::{self, ROOT_RANGE, Row, Value};

/// The greatest angle for which the bounds hold, in radians.
pub const MAX_ANGLE: f64 = 10_000.0;

pub fn add(table: &mut Table<'_>) {
    instances!(table, vectors: [f32, 2] [f32, 3] [Q15, 2] [Q15, 3] [Px, 2] [Px, 3] [I16F16, 3]);
    #[cfg(not(target_os = "none"))]
    instances!(table, vectors: [I16F16, 2] [Q31, 2] [Q31, 3]);
    instances!(table, angles: [f32] [Q15] [Q31]);
    table.format = "f32";
    cases! { table:
        [atan2, fast::atan2] (write(f32), read(f32), read(f32)) => angle;
    }
}

fn angle(r: &mut Row) {
    let [y, x] = [r.c[1], r.c[2]].map(|it| {
        if r.is_loose() {
            it.real() + 0.0
        } else {
            it.float().into()
        }
    });
    let is_promised = !r.is_loose() || ROOT_RANGE.contains(&libm::hypot(x, y));
    r.c[0] = Value::near(
        libm::atan2(y, x),
        1.0,
        if r.is_loose() { 2e-5 } else { 5e-7 },
    )
    .only_if(is_promised);
}

fn vectors<T: Coordinate, const N: usize>(table: &mut Table<'_>) {
    cases! { table:
        [dot, fast::dot] (write(T), reads(T; N), reads(T; N)) => dotted;
        [length, fast::length, coarse::length] (write(T), reads(T; N)) => measured;
        [distance, fast::distance, coarse::distance]
            (write(T), reads(T; N), uniforms(T; N)) => measured_from;
        [normalize, fast::normalize, coarse::normalize] (writes(T; N), uniform(T)) => normalized;
        [transform, fast::transform]
            (writes(T; N), matrix(T::Gain; N), uniforms(T; N)) => transformed;
    }
}

fn angles<T: Sample>(table: &mut Table<'_>) {
    cases! { table:
        [sin_cos, fast::sin_cos, coarse::sin_cos] (write(T), write(T), read(T)) => sine_and_cosine;
    }
}

fn dotted(r: &mut Row) {
    let (a, b) = r.c[1..r.columns].split_at(r.columns / 2);
    r.c[0] = reference::dot(a, b);
}

fn measured(r: &mut Row) {
    r.c[0] = length_of(r, &r.c[1..r.columns]);
}

pub fn measured_from(r: &mut Row) {
    r.c[0] = length_of(r, &offset(&r.c[1..r.columns], &r.u)[..r.columns - 1]);
}

fn length_of(r: &Row, vector: &[Value]) -> Value {
    let (scaled, factor) = squarable(vector);
    let root = r.root(square(&scaled[..vector.len()]));
    factor.map_or(root, |factor| root * root.literal(1.0 / factor))
}

/// A vector of strict floats times the power of two that keeps its squares in range, and that.
fn squarable(vector: &[Value]) -> ([Value; 4], Option<f32>) {
    let factor = match square(vector) {
        Value::Float(square) if square.value > 1e30 => Some(libm::ldexpf(1.0, -80)),
        Value::Float(square) if square.value < 1e-30 => Some(libm::ldexpf(1.0, 90)),
        _ => None,
    };
    let field = |axis: usize| vector[axis.min(vector.len() - 1)];
    (
        array::from_fn(|axis| factor.map_or(field(axis), |factor| field(axis) * Value::of(factor))),
        factor,
    )
}

pub fn is_longer(vector: &[Value], length: Value) -> bool {
    let (scaled, factor) = squarable(vector);
    let length = factor.map_or(length, |factor| length * Value::of(factor));
    square(&scaled[..vector.len()]) > length * length
}

pub fn square(vector: &[Value]) -> Value {
    reference::dot(vector, vector)
}

pub fn offset(point: &[Value], to: &[Value]) -> [Value; 4] {
    let last = point.len() - 1;
    array::from_fn(|axis| (point[axis.min(last)] - to[axis.min(last)]).rounded())
}

pub fn normalized(r: &mut Row) {
    let vector = &r.c[..r.columns];
    if square(&squarable(vector).0[..r.columns]).is_positive() {
        set_length(r, r.u[0]);
    }
}

/// Gives the vector in the columns, which is not zero, this length.
pub fn set_length(r: &mut Row, length: Value) {
    let (is_loose, bound) = (r.is_loose(), r.root_bound());
    let vector = &mut r.c[..r.columns];
    if length.format().is_float() && !is_loose {
        let scaled = squarable(vector).0;
        let factor = length / square(&scaled[..vector.len()]).sqrt();
        return vector
            .iter_mut()
            .zip(scaled)
            .for_each(|(field, scaled)| *field = scaled * factor);
    }
    let (old, new) = (reference::length(vector), length.real());
    let is_promised = ROOT_RANGE.contains(&old) && (new == 0.0 || ROOT_RANGE.contains(&new.abs()));
    for field in vector {
        let exact = field.real() / old * new;
        *field = if is_loose {
            Value::near(exact, new.abs(), bound).only_if(is_promised)
        } else {
            Value::near(exact, 1.0, 2.0)
        };
    }
}

fn transformed(r: &mut Row) {
    let (n, old) = (r.columns, r.c);
    for axis in 0..n {
        r.c[axis] = reference::dot(&old[..n], &r.u[axis * n..]) + r.u[n * n + axis];
    }
}

pub fn sine_and_cosine(r: &mut Row) {
    let angle = r.c[2].real();
    let (radians, one, bound) = match r.mode {
        _ if let Format {
            one: one @ 1..,
            bytes,
            ..
        } = r.c[2].format() =>
        {
            (
                angle * (PI / f64::from(one)),
                one.into(),
                f64::from(bytes - 1),
            )
        }
        Mode::Coarse => (angle, 1.0, 0.001),
        Mode::Fast => (angle, 1.0, 6e-7),
        Mode::Strict => (angle, 1.0, 3e-7),
    };
    let is_promised = radians.abs() <= MAX_ANGLE;
    let (sine, cosine) = libm::sincos(if is_promised { radians } else { 0.0 });
    [r.c[0], r.c[1]] =
        [sine, cosine].map(|x| Value::near(x * one, 1.0, bound).only_if(is_promised));
}
