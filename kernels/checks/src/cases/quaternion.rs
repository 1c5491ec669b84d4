//! Kernels over quaternions.

use core::array;

use ecs_kernels::{
    coarse, fast, multiply_quaternions, normalize_multiply, normalize_quaternions, sin_cos, spin,
};

use super::geometry::{MAX_ANGLE, square};
use crate::case::{Mode, Table, cases};
use crate::reference::{ROOT_RANGE, Row, Value, dot, length};

type Quaternion = [Value; 4];

pub fn add(table: &mut Table<'_>) {
    table.format = "f32";
    cases! { table:
        [normalize_quaternions, fast::normalize_quaternions, coarse::normalize_quaternions]
            (writes(f32; 4)) => normalized;
        [multiply_quaternions, fast::multiply_quaternions]
            (writes(f32; 4), reads(f32; 4)) => multiplied;
        [normalize_multiply, fast::normalize_multiply, coarse::normalize_multiply]
            (writes(f32; 4), reads(f32; 4)) => normalized_and_multiplied;
        [spin, fast::spin, coarse::spin]
            (writes(f32; 4), read(f32), uniforms(f32; 3), uniform(f32)) => spun;
    }
}

fn quaternion(fields: &[Value]) -> Quaternion {
    array::from_fn(|field| fields[field])
}

fn product([x, y, z, w]: Quaternion, [rx, ry, rz, rw]: Quaternion) -> Quaternion {
    let matrix = [
        [rx, rw, rz, -ry],
        [ry, -rz, rw, rx],
        [rz, ry, -rx, rw],
        [rw, -rx, -ry, -rz],
    ];
    matrix.map(|row| dot(&[w, x, y, z], &row))
}

fn strict_unit(q: Quaternion) -> Quaternion {
    let factor = square(&q).inverse_sqrt();
    q.map(|field| field * factor)
}

/// `turned`, divided by the length of `q`, to within `bound * unit`.
fn near_unit(q: Quaternion, turned: Quaternion, unit: f64, bound: f64) -> Quaternion {
    let length = length(&q);
    let is_promised = ROOT_RANGE.contains(&length) && ROOT_RANGE.contains(&unit);
    turned.map(|field| Value::near(field.real() / length, unit, bound).only_if(is_promised))
}

fn normalized(r: &mut Row) {
    let q = quaternion(&r.c);
    let result = match r.mode {
        Mode::Strict => strict_unit(q),
        _ => near_unit(q, q, 1.0, r.root_bound()),
    };
    r.c[..4].copy_from_slice(&result);
}

fn multiplied(r: &mut Row) {
    let result = product(quaternion(&r.c), quaternion(&r.c[4..]));
    r.c[..4].copy_from_slice(&result);
}

pub fn normalized_and_multiplied(r: &mut Row) {
    let (q, factor) = (quaternion(&r.c), quaternion(&r.c[4..]));
    let result = match r.mode {
        Mode::Strict => product(strict_unit(q), factor),
        _ => near_unit(q, product(q, factor), length(&factor), r.root_bound()),
    };
    r.c[..4].copy_from_slice(&result);
}

fn spun(r: &mut Row) {
    let (q, [x, y, z, dt, ..]) = (quaternion(&r.c), r.u);
    let angle = r.c[4].strict() * (dt.strict() * dt.strict().literal(0.5));
    let turn = |[sine, cosine]: [Value; 2]| [sine * x, sine * y, sine * z, cosine];
    let result = if r.mode == Mode::Strict {
        // The documentation defines this by the library's `sin_cos`, which has checks of its own.
        let (mut sine, mut cosine) = ([0.0], [0.0]);
        sin_cos(&mut sine, &mut cosine, &[angle.float()], None).expect("equal lengths");
        product(strict_unit(q), turn([sine[0], cosine[0]].map(Value::of)))
    } else if angle.real().abs() <= MAX_ANGLE {
        let exact = <[f64; 2]>::from(libm::sincos(angle.real()));
        let turned = product(q, turn(exact.map(|x| Value::near(x, 0.0, 0.0))));
        near_unit(
            q,
            turned,
            1.0,
            if r.mode == Mode::Fast { 2e-6 } else { 0.004 },
        )
    } else {
        [Value::UNSPECIFIED; 4]
    };
    r.c[..4].copy_from_slice(&result);
}
