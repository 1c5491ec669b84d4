//! Kernels that yield a mask.

use ecs_kernels::{
    Comparison, Coordinate, Element, Error, I16F16, Mask, Px, Q7, Q15, compare, countdown, fast,
    in_radius, in_range, overlaps, threshold,
};

use super::geometry::{offset, square};
use crate::case::{Table, cases, instances};
use crate::reference::{Row, SUM_BOUND};

pub fn add(table: &mut Table<'_>) {
    instances!(table, numbers: [f32] [Q15] [Px] [Q7] [u8] [u32]);
    #[cfg(not(target_os = "none"))]
    instances!(table, numbers: [I16F16] [i32]);
    instances!(table, vectors: [f32, 2] [f32, 3] [Q15, 2] [Q15, 3] [Px, 2] [Px, 3] [I16F16, 2]);
}

macro_rules! comparisons {
    ($($name:ident: $comparison:ident),+) => {$(
        fn $name<T: Element>(
            values: &[T],
            threshold: T,
            mask: Mask<'_>,
            out: &mut [u32],
        ) -> Result<(), Error> {
            compare(values, Comparison::$comparison, threshold, mask, out)
        }
    )+};
}

comparisons!(
    compare_less: Less,
    compare_less_or_equal: LessOrEqual,
    compare_greater: Greater,
    compare_greater_or_equal: GreaterOrEqual,
    compare_equal: Equal,
    compare_not_equal: NotEqual
);

fn numbers<T: Element>(table: &mut Table<'_>) {
    cases! { table:
        [compare_less] (read(T), uniform(T); out) => |r| r.passes_if(r.c[0] < r.u[0]);
        [compare_less_or_equal] (read(T), uniform(T); out) => |r| r.passes_if(r.c[0] <= r.u[0]);
        [compare_greater] (read(T), uniform(T); out) => |r| r.passes_if(r.c[0] > r.u[0]);
        [compare_greater_or_equal] (read(T), uniform(T); out) => |r| r.passes_if(r.c[0] >= r.u[0]);
        [compare_equal] (read(T), uniform(T); out) => |r| r.passes_if(r.c[0] == r.u[0]);
        [compare_not_equal] (read(T), uniform(T); out) => |r| r.passes_if(r.c[0] != r.u[0]);
        [in_range] (read(T), uniform(T), uniform(T); out) => is_in_range;
        [threshold] (read(T), uniform(T), uniform(T); out) => is_over_threshold;
        [countdown] (write(T), uniform(T); out) => has_expired;
    }
}

fn vectors<T: Coordinate, const N: usize>(table: &mut Table<'_>) {
    cases! { table:
        [in_radius, fast::in_radius] (reads(T; N), uniforms(T; N), uniform(T); out) => is_in_radius;
        [overlaps]
            (reads(T; N), reads(T; N), uniforms(T; N), uniforms(T; N); out) => is_overlapping;
    }
}

fn is_in_range(r: &mut Row) {
    r.passes_if(r.u[0] <= r.c[0] && r.c[0] <= r.u[1]);
}

fn is_over_threshold(r: &mut Row) {
    r.passes_if(if r.was {
        r.c[0] > r.u[0]
    } else {
        r.c[0] >= r.u[1]
    });
}

fn has_expired(r: &mut Row) {
    let zero = r.c[0].zero();
    r.c[0] = (r.c[0] - r.u[0]).at_least(zero);
    r.passes_if(r.c[0] == zero);
}

fn is_in_radius(r: &mut Row) {
    let (square, radius) = (
        square(&offset(&r.c[..r.columns], &r.u)[..r.columns]),
        r.u[r.columns],
    );
    r.passes_if(radius.is_positive() && square < radius * radius);
    if r.is_loose() && radius.is_positive() {
        let margin = (square - radius * radius).estimate();
        if !margin.unit.is_finite() || margin.exact.abs() <= SUM_BOUND * square.real() {
            r.bit = r.bit.filter(|_| margin.exact.is_nan());
        }
    }
}

fn is_overlapping(r: &mut Row) {
    let n = r.columns / 2;
    let overlaps_on = |i: usize| r.c[i] < r.u[n + i] && (r.c[i] + r.c[n + i]).rounded() > r.u[i];
    r.passes_if((0..n).all(overlaps_on));
}
