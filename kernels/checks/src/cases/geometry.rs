//! Kernels over vectors and angles.

use core::array;
use core::f64::consts::PI;

use ecs_kernels::{
    Coordinate, Px, Q15, Sample, coarse, distance, dot, fast, length, normalize, sin_cos, transform,
};

use crate::case::{Mode, Table, cases, instances};
use crate::reference::{self, ROOT_RANGE, Row, Value};

/// The greatest angle for which the bounds hold, in radians.
pub const MAX_ANGLE: f64 = 10_000.0;

pub fn add(table: &mut Table<'_>) {
    instances!(table, vectors: [f32, 2] [f32, 3] [Q15, 2] [Q15, 3] [Px, 2] [Px, 3]);
    instances!(table, angles: [f32] [Q15]);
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
    r.c[0] = r.root(square(&r.c[1..r.columns]));
}

pub fn measured_from(r: &mut Row) {
    r.c[0] = r.root(squared_distance(&r.c[1..r.columns], &r.u));
}

pub fn square(vector: &[Value]) -> Value {
    reference::dot(vector, vector)
}

pub fn squared_distance(point: &[Value], to: &[Value]) -> Value {
    let last = point.len() - 1;
    let offset: [Value; 4] = array::from_fn(|axis| point[axis.min(last)] - to[axis.min(last)]);
    square(&offset[..=last])
}

pub fn normalized(r: &mut Row) {
    let square = square(&r.c[..r.columns]);
    if square.is_positive() {
        set_length(r, r.u[0]);
    }
}

/// Gives the vector in the columns, which is not zero, this length.
pub fn set_length(r: &mut Row, length: Value) {
    let (is_loose, bound) = (r.is_loose(), r.root_bound());
    let vector = &mut r.c[..r.columns];
    if length.format().is_float() && !is_loose {
        let factor = length / square(vector).sqrt();
        return vector.iter_mut().for_each(|field| *field = *field * factor);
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
        _ if !r.c[2].format().is_float() => (angle * (PI / 32768.0), 32768.0, 1.0),
        Mode::Coarse => (angle, 1.0, 0.001),
        Mode::Fast => (angle, 1.0, 6e-7),
        Mode::Strict => (angle, 1.0, 3e-7),
    };
    let is_promised = radians.abs() <= MAX_ANGLE;
    let (sine, cosine) = libm::sincos(if is_promised { radians } else { 0.0 });
    [r.c[0], r.c[1]] =
        [sine, cosine].map(|x| Value::near(x * one, 1.0, bound).only_if(is_promised));
}
