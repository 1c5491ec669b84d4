//! The functions over arrays and angles.

use ecs_kernels::{Coordinate, Px, Q15, Sample, kernel};

use crate::case::{Table, cases, instances};
use crate::cases::geometry::{measured_from, normalized, sine_and_cosine};
use crate::cases::quaternion::normalized_and_multiplied;

pub fn add(table: &mut Table<'_>) {
    instances!(table, points: [f32, 1] [f32, 4] [Q15, 1] [Q15, 4] [Px, 4]);
    instances!(table, pairs: [f32] [Q15] [Px]);
    instances!(table, angles: [f32] [Q15]);
    table.format = "f32";
    cases! { table:
        [orient, orient_coarse] (writes(f32; 4), reads(f32; 4)) => normalized_and_multiplied;
    }
}

fn points<T: Coordinate, const N: usize>(table: &mut Table<'_>) {
    cases! { table:
        [range] (write(T), reads(T; N), uniforms(T; N)) => measured_from;
    }
}

fn pairs<T: Coordinate>(table: &mut Table<'_>) {
    cases! { table:
        [aim] (write(T), write(T), uniform(T)) => normalized;
    }
}

fn angles<T: Sample>(table: &mut Table<'_>) {
    cases! { table:
        [heading] (writes(T; 2), read(T)) => sine_and_cosine;
    }
}

#[kernel(N = [1, 4])]
fn range<T: Coordinate, const N: usize>(out: &mut T, point: [&T; N], to: [T; N]) {
    let measure = |vector| length(vector);
    *out = measure(difference(point, to));
}

#[kernel]
fn aim<T: Coordinate>(x: &mut T, y: &mut T, speed: T) {
    let velocity = [*x, *y];
    if !T::IS_FLOAT || is_longer(velocity, T::ZERO) {
        let [new_x, new_y] = with_length(velocity, speed);
        *x = new_x;
        *y = new_y;
    }
}

#[kernel]
fn heading<T: Sample>(direction: [&mut T; 2], angle: &T) {
    direction = sin_cos(*angle);
}

#[kernel(strict, coarse)]
fn orient(rotation: [&mut f32; 4], turn: [&f32; 4]) {
    let normal = unit(rotation);
    rotation = quaternion_product(normal, turn);
}
