//! Kernels that run out of registers.

use core::array;

use ecs_kernels::{Element, Px, Q7, Q15, kernel};

use crate::case::{Table, cases, instances};
use crate::reference::{Row, Value};

pub fn add(table: &mut Table<'_>) {
    instances!(table, elements: [f32] [Q15] [Px] [Q7] [u8]);
}

fn elements<T: Element>(table: &mut Table<'_>) {
    cases! { table:
        [crowded] (write(T), write(T), read(T), uniform(T::Ratio)) => crowded_reference;
        [eight_columns] (writes(T; 8), uniform(T)) => eight_columns_reference;
        [seven_columns]
            (writes(T; 2), reads(T; 5), uniform(T::Ratio); out) => seven_columns_reference;
        [many_uniforms] (write(T), write(T), uniforms(T; 32)) => many_uniforms_reference;
    }
}

/// Has more values in use than any core has registers. `b` is written without being read.
#[kernel]
fn crowded<T: Element>(a: &mut T, b: &mut T, c: &T, k: T::Ratio) {
    let mut chain = [*c; 20];
    for i in 1..20 {
        chain[i] = a.wrapping_sub(chain[i - 1] * k);
    }
    let mut sum = chain[19];
    for i in 1..20 {
        sum = chain[19 - i].wrapping_sub(sum * k);
    }
    *a = chain[19];
    *b = sum;
}

fn crowded_reference(r: &mut Row) {
    let ([a, _, c, ..], k) = (r.c, r.u[0]);
    let mut chain = [c; 20];
    for i in 1..20 {
        chain[i] = a.wrapping_sub(chain[i - 1] * k);
    }
    r.c[0] = chain[19];
    r.c[1] = chain[..19]
        .iter()
        .rfold(chain[19], |sum, link| link.wrapping_sub(sum * k));
}

/// Needs columns that it has overwritten.
#[kernel]
fn eight_columns<T: Element>(ring: [&mut T; 8], floor: T) {
    let old = ring;
    for i in 0..7 {
        ring[i] = (old[i + 1] - old[i]).at_least(floor);
    }
    ring[7] = old[0] + old[7];
}

fn eight_columns_reference(r: &mut Row) {
    let old = r.c;
    r.c = array::from_fn(|i| match old.get(i + 1) {
        Some(&next) => (next - old[i]).at_least(r.u[0]),
        None => old[0] + old[7],
    });
}

#[kernel]
fn seven_columns<T: Element>(sums: [&mut T; 2], terms: [&T; 5], gain: T::Ratio, was: bool) -> bool {
    sums[0] = sums[0] + terms[0] * gain + terms[1] * gain;
    sums[1] = if was { terms[2] - terms[3] } else { sums[1] };
    sums[0] > terms[4] && sums[1] >= terms[0]
}

fn seven_columns_reference(r: &mut Row) {
    let [sum, _, a, b, c, d, limit, _] = r.c;
    r.c[0] = (sum + a * r.u[0] + b * r.u[0]).rounded();
    if r.was {
        r.c[1] = (c - d).rounded();
    }
    r.passes_if(r.c[0] > limit && r.c[1] >= a);
}

#[kernel]
fn many_uniforms<T: Element>(a: &mut T, b: &mut T, steps: [T; 32]) {
    for i in 0..16 {
        *a = steps[2 * i].wrapping_sub(*a);
        *b = steps[2 * i + 1].wrapping_sub(*b);
    }
}

fn many_uniforms_reference(r: &mut Row) {
    for (i, step) in r.u.iter().enumerate() {
        r.c[i % 2] = Value::wrapping_sub(*step, r.c[i % 2]);
    }
}
