//! The formats that no bound covers, and kernels that mix widths.

use ecs_kernels::{Element, Px, Q7, Q12, Q14, Q15, Q30, kernel};

use super::control::relations_reference;
use super::operations::{products_reference, sums_reference};
use crate::case::{Table, cases, instances};
use crate::format::Format;
use crate::reference::Row;

/// Defines and adds the kernels that suit any format.
macro_rules! any_format {
    ($table:ident: $($format:ident)+) => {$({
        #[kernel]
        fn sums(out: [&mut $format; 6], a: &$format, b: &$format) {
            out = [*a + *b, *a - *b, -*a, b.abs(), a.wrapping_add(*b), a.wrapping_sub(*b)];
        }

        #[kernel]
        fn relations(flags: &mut u16, a: &$format, b: &$format) {
            let holds = [*a < *b, *a <= *b, *a > *b, *a >= *b, *a == *b, *a != *b];
            for relation in 0..6 {
                *flags = if holds[relation] { *flags << 1 | 1 } else { *flags << 1 };
            }
        }

        #[kernel]
        fn confine(value: &mut $format, low: &$format, high: $format) -> bool {
            *value = value.at_least(*low).at_most(high);
            *value < high
        }

        $table.format = stringify!($format);
        cases! { $table:
            [sums] (writes($format; 6), read($format), read($format)) => sums_reference;
            [relations] (write(u16), read($format), read($format)) => relations_reference;
            [confine] (write($format), read($format), uniform($format); out) => confine_reference;
        }
    })+};
}

/// Defines and adds the kernels for a fixed-point format, with factors of another.
macro_rules! fixed_point {
    ($table:ident: $($format:ident * $factor:ident),+) => {$({
        #[kernel]
        fn products(out: [&mut $format; 3], a: &$format, b: &$factor, k: $factor) {
            out = [out[0] + *a * *b, out[1] - *a * k, out[2] * *b * k];
        }

        #[kernel]
        fn exchange(own: &mut $format, float: &mut f32, sample: &mut Q15, byte: &mut Q7) {
            let old = *own;
            *own = $format::from(*float).at_least($format::from(*sample)) - $format::from(*byte);
            *float = f32::from(old);
            *sample = Q15::from(old);
            *byte = Q7::from(old);
        }

        $table.format = stringify!($format, $factor);
        cases! { $table:
            [products]
                (writes($format; 3), read($format), read($factor), uniform($factor))
                => products_reference;
            [exchange] (write($format), write(f32), write(Q15), write(Q7)) => exchange_reference;
        }
    })+};
}

pub fn add(table: &mut Table<'_>) {
    any_format!(table: Q12 Q14 Q30 i16 u16 i32);
    fixed_point!(table: Q12 * Q12, Q14 * Q15, Q30 * Q15);
    instances!(table, pairs: [f32, u8] [u8, f32] [Px, f32] [Q7, Px] [Q15, u8]);
    table.format = "mixed";
    cases! { table:
        [roots] (write(Q12), write(Q14), write(Q7), write(Q30)) => roots_reference;
        [torque] (write(Px), write(Q7), reads(Px; 2), reads(Q12; 2); out) => torque_reference;
        [particle]
            (write(Px), write(u8), write(f32), read(Q7), read(Q15), uniform(Q15), uniform(u8); out)
            => particle_reference;
    }
}

fn pairs<A: Element, B: Element>(table: &mut Table<'_>) {
    cases! { table:
        [steer] (write(A), write(B), uniform(A), uniform(B); out) => steer_reference;
    }
}

fn confine_reference(r: &mut Row) {
    r.c[0] = r.c[0].at_least(r.c[1]).at_most(r.u[0]);
    r.passes_if(r.c[0] < r.u[0]);
}

fn exchange_reference(r: &mut Row) {
    let old = r.c[0];
    let [float, sample, byte] = [1, 2, 3].map(|column| r.c[column].converted(old.format()));
    r.c[0] = float.at_least(sample) - byte;
    for other in &mut r.c[1..4] {
        *other = old.converted(other.format());
    }
}

#[kernel]
fn roots(gain: &mut Q12, coefficient: &mut Q14, byte: &mut Q7, fine: &mut Q30) {
    *gain = gain.sqrt();
    *coefficient = coefficient.sqrt();
    *byte = byte.sqrt();
    *fine = Q30::from(fine.sqrt());
}

fn roots_reference(r: &mut Row) {
    r.c[3] = r.c[3].root_in(Format::Q15).converted(r.c[3].format());
    for value in &mut r.c[..3] {
        *value = value.sqrt();
    }
}

/// Only its products need 32 bits, so Helium keeps it in lanes of 16.
#[kernel]
fn torque(turn: &mut Px, lean: &mut Q7, arm: [&Px; 2], force: [&Q12; 2]) -> bool {
    *turn = arm[0] * force[1] - arm[1] * force[0];
    *lean = -*lean;
    *turn > 0
}

fn torque_reference(r: &mut Row) {
    let [_, lean, x, y, force_x, force_y, ..] = r.c;
    r.c[0] = (x * force_y - y * force_x).rounded();
    r.c[1] = -lean;
    r.passes_if(r.c[0].is_positive());
}

/// A condition of each width chooses a value of the other.
#[kernel]
fn steer<A: Element, B: Element>(a: &mut A, b: &mut B, a_step: A, b_step: B) -> bool {
    if *b > b_step {
        *a += a_step;
    }
    if *a < a_step {
        *b -= b_step;
    }
    *a > 0 && *b > 0
}

fn steer_reference(r: &mut Row) {
    if r.c[1] > r.u[1] {
        r.c[0] = (r.c[0] + r.u[0]).rounded();
    }
    if r.c[0] < r.u[0] {
        r.c[1] = r.c[1] - r.u[1];
    }
    r.passes_if(r.c[0].is_positive() && r.c[1].is_positive());
}

/// Has columns of all three widths, and narrow maths in wide lanes.
#[kernel]
fn particle(
    x: &mut Px,
    glow: &mut u8,
    heat: &mut f32,
    wind: &Q7,
    drag: &Q15,
    dt: Q15,
    keep: u8,
) -> bool {
    *x += *x * Q15::from(Q15::from(*wind) - *drag * dt);
    *glow = glow.lerp(u8::from(*heat), keep);
    *heat += f32::from(*x) * f32::from_level(*glow);
    *glow > keep || *wind < 0
}

fn particle_reference(r: &mut Row) {
    let ([x, glow, heat, wind, drag, ..], [dt, keep, ..]) = (r.c, r.u);
    let x = (x + x * (wind.converted(drag.format()) - drag * dt).rounded()).rounded();
    let glow = glow.lerp(heat.converted(glow.format()), keep);
    let heat = heat + x.converted(heat.format()) * glow.converted(heat.format());
    r.c[..3].copy_from_slice(&[x, glow, heat]);
    r.passes_if(glow > keep || wind < wind.zero());
}
