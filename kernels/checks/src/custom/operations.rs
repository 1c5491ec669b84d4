//! Each operation on single numbers.

use ecs_kernels::{Coordinate, Element, Px, Q7, Q15, kernel};

use crate::case::{Table, cases, instances};
use crate::reference::{ROOT_RANGE, Row, Value};

pub fn add(table: &mut Table<'_>) {
    instances!(table, elements: [f32] [Q15] [Px] [Q7] [u8]);
    instances!(table, coordinates: [f32] [Q15] [Px]);
    table.format = "f32";
    cases! { table:
        [quotients] (writes(f32; 3), read(f32), uniform(f32)) => quotients_reference;
        [roots, roots_fast, roots_coarse] (write(f32), write(f32), read(f32)) => roots_reference;
        [functions] (write(f32), write(f32), write(f32)) => functions_reference;
        [polynomial_fast] (write(f32), uniforms(f32; 4)) => polynomial_reference;
    }
    table.format = "Q15";
    cases! { table:
        [average] (write(Q15), read(Q15)) => average_reference;
    }
}

fn elements<T: Element>(table: &mut Table<'_>) {
    cases! { table:
        [sums] (writes(T; 6), read(T), read(T)) => sums_reference;
        [products] (writes(T; 3), read(T), read(T::Ratio), uniform(T::Ratio)) => products_reference;
        [long_sums]
            (writes(T; 3), read(T), read(T), read(T::Ratio), uniform(T::Ratio))
            => long_sums_reference;
        [between] (write(T), read(T), read(T), read(T::Ratio)) => between_reference;
        [outweighs]
            (read(T), read(T), read(T::Ratio), uniform(T::Ratio); out) => outweighs_reference;
        [constants] (write(T), write(T)) => constants_reference;
        [hoisted]
            (write(T), write(T), uniform(T), uniform(T), uniform(T::Ratio)) => hoisted_reference;
    }
}

fn coordinates<T: Coordinate>(table: &mut Table<'_>) {
    cases! { table:
        [root] (write(T)) => |r| r.c[0] = r.c[0].sqrt();
        [spring] (write(T), read(T), uniform(T), uniform(T::Ratio); out) => spring_reference;
        [amplify] (writes(T; 3), read(T), read(T::Gain), uniform(T::Gain)) => products_reference;
    }
}

#[kernel]
fn sums<T: Element>(out: [&mut T; 6], a: &T, b: &T) {
    out = [
        *a + *b,
        *a - *b,
        -*a,
        b.abs(),
        a.wrapping_add(*b),
        a.wrapping_sub(*b),
    ];
}

pub fn sums_reference(r: &mut Row) {
    let [.., a, b] = r.c;
    r.c = [
        a + b,
        a - b,
        -a,
        b.abs(),
        a.wrapping_add(b),
        a.wrapping_sub(b),
        a,
        b,
    ];
}

#[kernel]
fn products<T: Element>(out: [&mut T; 3], a: &T, b: &T::Ratio, k: T::Ratio) {
    out[0] += *a * *b;
    out[1] -= *a * k;
    out[2] = out[2] * *b * k;
}

#[kernel]
fn amplify<T: Coordinate>(out: [&mut T; 3], a: &T, b: &T::Gain, k: T::Gain) {
    out[0] = *a * *b + out[0];
    out[1] = out[1] - *a * k;
    out[2] = out[2] * *b * k;
}

pub fn products_reference(r: &mut Row) {
    let ([x, y, z, a, b, ..], k) = (r.c, r.u[0]);
    r.c[..3].copy_from_slice(&[x + a * b, y - a * k, z * b * k]);
}

#[kernel]
fn long_sums<T: Element>(out: [&mut T; 3], a: &T, b: &T, c: &T::Ratio, k: T::Ratio) {
    out[0] = out[0] - *b * *c + *a * *c + *b * k + *a * k - *b * k - *a * *c;
    out[1] = *a * *c - *b * k + out[1];
    out[2] = *b * *c - out[2];
}

fn long_sums_reference(r: &mut Row) {
    let ([x, y, z, a, b, c, ..], k) = (r.c, r.u[0]);
    r.c[..3].copy_from_slice(&[
        x - b * c + a * c + b * k + a * k - b * k - a * c,
        a * c - b * k + y,
        b * c - z,
    ]);
}

#[kernel]
fn between<T: Element>(value: &mut T, low: &T, high: &T, fraction: &T::Ratio) {
    *value = value.at_least(*low).lerp(high.at_most(*value), *fraction);
}

fn between_reference(r: &mut Row) {
    let [value, low, high, fraction, ..] = r.c;
    r.c[0] = value.at_least(low).lerp(high.at_most(value), fraction);
}

#[kernel]
fn root<T: Coordinate>(value: &mut T) {
    *value = value.sqrt();
}

/// Compares two exact products.
#[kernel]
fn outweighs<T: Element>(a: &T, b: &T, weight: &T::Ratio, k: T::Ratio) -> bool {
    *a * *weight > *b * k
}

fn outweighs_reference(r: &mut Row) {
    r.passes_if(r.c[0] * r.c[2] > r.c[1] * r.u[0]);
}

#[kernel]
fn constants<T: Element>(a: &mut T, b: &mut T) {
    *a = (*a + 0.25).at_most(0.75);
    *b = if 0.125 < *b { *b - 0.125 } else { 0 };
}

fn constants_reference(r: &mut Row) {
    let [a, b, ..] = r.c;
    r.c[0] = (a + a.literal(0.25)).at_most(a.literal(0.75));
    r.c[1] = if b > b.literal(0.125) {
        b - b.literal(0.125)
    } else {
        b.zero()
    };
}

#[kernel]
fn average(a: &mut Q15, b: &Q15) {
    *a = *a * 0.75 + *b * -0.25;
}

fn average_reference(r: &mut Row) {
    let [a, b, ..] = r.c;
    r.c[0] = a * a.literal(0.75) + b * b.literal(-0.25);
}

/// Most of it depends on uniforms alone.
#[kernel]
fn hoisted<T: Element>(a: &mut T, b: &mut T, low: T, high: T, k: T::Ratio) {
    *a += (high - low).abs().at_least(low.lerp(high, k));
    *b = if low < high { low + high * k } else { *b };
}

fn hoisted_reference(r: &mut Row) {
    let [low, high, k, ..] = r.u;
    r.c[0] = r.c[0] + (high - low).abs().at_least(low.lerp(high, k));
    if low < high {
        r.c[1] = low + high * k;
    }
}

/// The example in the attribute's documentation, which writes and tests.
#[kernel]
fn spring<T: Coordinate>(velocity: &mut T, position: &T, anchor: T, pull: T::Ratio) -> bool {
    let stretch = anchor - *position;
    *velocity += stretch * pull;
    stretch.abs() > 0.5
}

fn spring_reference(r: &mut Row) {
    let stretch = r.u[0] - r.c[1];
    r.c[0] = r.c[0] + stretch * r.u[1];
    r.passes_if(stretch.abs() > stretch.literal(0.5));
}

#[kernel]
fn quotients(out: [&mut f32; 3], divisor: &f32, k: f32) {
    out = [out[0] / *divisor, out[1] / k, k / out[2]];
}

fn quotients_reference(r: &mut Row) {
    let ([x, y, z, divisor, ..], k) = (r.c, r.u[0]);
    r.c[..3].copy_from_slice(&[x / divisor, y / k, k / z]);
}

#[kernel(strict, fast, coarse)]
fn roots(root: &mut f32, inverse: &mut f32, value: &f32) {
    *root = value.abs().sqrt();
    *inverse = value.abs().inverse_sqrt();
}

fn roots_reference(r: &mut Row) {
    let square = r.c[2].abs();
    r.c[0] = r.root(square);
    r.c[1] = if r.is_loose() {
        let inverse = 1.0 / libm::sqrt(square.real());
        Value::near(inverse, inverse, r.root_bound()).only_if(ROOT_RANGE.contains(&inverse))
    } else {
        square.inverse_sqrt()
    };
}

/// No back end has these in lanes, so nothing is flushed.
#[kernel]
fn functions(a: &mut f32, b: &mut f32, c: &mut f32) {
    (*a, *b, *c) = (
        a.sin() + b.exp(),
        b.atan2(*a) + *a % 1.5,
        c.abs().powf(2.2) - c.ln(),
    );
}

fn functions_reference(r: &mut Row) {
    use libm::{atan2f, expf, logf, powf, sinf};
    let [a, b, c] = [0, 1, 2].map(|column| r.c[column].float());
    let results = [
        sinf(a) + expf(b),
        atan2f(b, a) + a % 1.5,
        powf(c.abs(), 2.2) - logf(c),
    ];
    r.c[..3].copy_from_slice(&results.map(|it| {
        if it.is_nan() {
            Value::Nan
        } else {
            Value::of(it)
        }
    }));
}

/// Has one mode, and so no suffix but its own.
#[kernel(fast)]
fn polynomial_fast(x: &mut f32, coefficients: [f32; 4]) {
    let mut sum = coefficients[0];
    for power in 1..4 {
        sum = sum * *x + coefficients[power];
    }
    *x = sum;
}

fn polynomial_reference(r: &mut Row) {
    r.c[0] = (1..4).fold(r.u[0], |sum, power| sum * r.c[0] + r.u[power]);
}
