//! Conditions, branches, loops and closures.

use ecs_kernels::{Element, Px, Q7, Q15, kernel};

use crate::case::{Table, cases, instances};
use crate::format::Format;
use crate::reference::{Row, Value};

pub fn add(table: &mut Table<'_>) {
    instances!(table, elements: [f32] [Q15] [Px] [Q7] [u8]);
}

fn elements<T: Element>(table: &mut Table<'_>) {
    cases! { table:
        [relations] (write(u16), read(T), read(T)) => relations_reference;
        [logic] (read(T), read(T), uniform(T); out) => logic_reference;
        [branches] (write(T), write(T), read(T), uniform(T)) => branches_reference;
        [latch] (write(T), read(T), uniform(T); out) => latch_reference;
        [sort] (writes(T; 4)) => sort_reference;
        [by_format] (write(T), read(T)) => by_format_reference;
        [swap] (write_structs([T; 3]), write_structs([T; 3])) => |r| r.c.swap(0, 1);
    }
}

#[kernel]
fn relations<T: Element>(flags: &mut u16, a: &T, b: &T) {
    let holds = [*a < *b, *a <= *b, *a > *b, *a >= *b, *a == *b, *a != *b];
    for relation in 0..6 {
        *flags = *flags << 1;
        if holds[relation] {
            *flags = *flags | 1;
        }
    }
}

pub fn relations_reference(r: &mut Row) {
    let [flags, a, b, ..] = r.c;
    let holds = [a < b, a <= b, a > b, a >= b, a == b, a != b];
    let flags = holds
        .iter()
        .fold(flags.steps(), |flags, &bit| 2 * flags + i64::from(bit));
    r.c[0] = Value::wrapping(Format::U16, flags);
}

/// With NaN, `!(a < b)` is not `a >= b`.
#[kernel]
fn logic<T: Element>(a: &T, b: &T, limit: T, was: bool) -> bool {
    let is_odd = !(*a < *b) && (*a == limit || !was);
    is_odd || !(*b >= limit || *a != *a) && was
}

#[allow(clippy::neg_cmp_op_on_partial_ord, clippy::eq_op)]
fn logic_reference(r: &mut Row) {
    let ([a, b, ..], limit) = (r.c, r.u[0]);
    let is_odd = !(a < b) && (a == limit || !r.was);
    r.passes_if(is_odd || !(b >= limit || a != a) && r.was);
}

#[kernel]
fn branches<T: Element>(a: &mut T, b: &mut T, c: &T, limit: T) {
    let mut spare = *c;
    if *a < limit {
        if *b < *c {
            *a = *b;
            spare = limit;
        } else if *b > limit {
            *b -= *a;
        }
    } else if *c <= *a {
        let spare = *a - *c;
        *a = if spare > *b { spare } else { *c };
    } else {
        spare = *b;
        *b = limit;
    }
    if spare != *c {
        *b += spare;
    }
}

fn branches_reference(r: &mut Row) {
    let ([mut a, mut b, c, ..], limit) = (r.c, r.u[0]);
    let mut spare = c;
    match (a < limit, b < c) {
        (true, true) => (a, spare) = (b, limit),
        (true, false) if b > limit => b = (b - a).rounded(),
        (true, false) => {}
        _ if c <= a => a = if a - c > b { a - c } else { c },
        _ => (spare, b) = (b, limit),
    }
    [r.c[0], r.c[1]] = [a, if spare != c { b + spare } else { b }];
}

/// Writes by its old bit, and on Helium overwrites the predicate between a load and a store.
#[kernel]
fn latch<T: Element>(level: &mut T, step: &T, limit: T, was_rising: bool) -> bool {
    if was_rising {
        *level += *step;
    } else {
        *level -= *step;
    }
    if *level >= limit {
        false
    } else {
        was_rising || *level <= 0
    }
}

fn latch_reference(r: &mut Row) {
    let level = if r.was {
        r.c[0] + r.c[1]
    } else {
        r.c[0] - r.c[1]
    }
    .rounded();
    r.c[0] = level;
    r.passes_if(if level >= r.u[0] {
        false
    } else {
        r.was || level <= level.zero()
    });
}

#[kernel]
fn sort<T: Element>(values: [&mut T; 4]) {
    let ordered = |a, b| if b < a { [b, a] } else { [a, b] };
    for _ in 0..3 {
        for i in 0..3 {
            let [low, high] = ordered(values[i], values[i + 1]);
            values[i] = low;
            values[i + 1] = high;
        }
    }
}

fn sort_reference(r: &mut Row) {
    for i in [0, 1, 2].into_iter().cycle().take(9) {
        if r.c[i + 1] < r.c[i] {
            r.c.swap(i, i + 1);
        }
    }
}

#[kernel]
fn by_format<T: Element>(a: &mut T, b: &T) {
    *a = if T::IS_FLOAT {
        *a / *b
    } else {
        a.wrapping_sub(*b)
    };
}

fn by_format_reference(r: &mut Row) {
    let [a, b, ..] = r.c;
    r.c[0] = if a.format().is_float() {
        a / b
    } else {
        a.wrapping_sub(b)
    };
}

#[kernel(fields)]
fn swap<T: Element>(a: &mut T, b: &mut T) {
    let old = *a;
    *a = *b;
    *b = old;
}
