//! Kernels from outside the library, in a crate that forbids `unsafe`. They reach the parts of
//! `#[kernel]` that the library's own kernels do not.

use ecs_kernels::lanes::kernel;

/// Writes and tests, and on Helium overwrites the predicate between a load and a store.
#[kernel]
pub fn count_down<T: Element>(left: &mut T, step: &T, floor: T) -> bool {
    *left = (*left + *step).at_least(floor);
    *left <= floor
}

/// Has more uniforms than there are core registers, and needs columns that it has overwritten.
#[kernel]
pub fn transform<T: Element>(
    x: &mut T,
    y: &mut T,
    z: &mut T,
    xx: T,
    xy: T,
    xz: T,
    x0: T,
    yx: T,
    yy: T,
    yz: T,
    y0: T,
    zx: T,
    zy: T,
    zz: T,
    z0: T,
) {
    let a = *x;
    let b = *y;
    *x = x0 + xx * a + xy * b + xz * *z;
    *y = y0 + yx * a + yy * b + yz * *z;
    *z = z0 + zx * a + zy * b + zz * *z;
}

/// Has more values in use than there are vector registers. `b` is written without being read.
#[kernel]
pub fn crowded<T: Element>(a: &mut T, b: &mut T, c: &T, k: T) {
    let p0 = *a + *c * k;
    let p1 = *a + p0 * k;
    let p2 = *a + p1 * k;
    let p3 = *a + p2 * k;
    let p4 = *a + p3 * k;
    let p5 = *a + p4 * k;
    let p6 = *a + p5 * k;
    let p7 = *a + p6 * k;
    let p8 = *a + p7 * k;
    let p9 = *a + p8 * k;
    *a = p9;
    *b = p9 + p8 * k + p7 * k + p6 * k + p5 * k + p4 * k + p3 * k + p2 * k + p1 * k + p0 * k;
}

/// Has as many columns and uniforms as a test can keep in core registers, and only one format.
#[kernel]
pub fn mix_exceeds(
    sum: &mut Q15,
    a: &Q15,
    b: &Q15,
    c: &Q15,
    d: &Q15,
    limit: &Q15,
    gain: Q15,
) -> bool {
    *sum = *sum + *a * gain + *b * gain + *c * gain + *d * gain;
    *sum > *limit
}
