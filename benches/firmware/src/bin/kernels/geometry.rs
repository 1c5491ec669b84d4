//! Kernels over 2D and 3D vectors, and angles.

use core::f32::consts::PI;
use core::ops::Range;

use ecs_kernels::{Px, Q15};

use crate::case::case;
use crate::formats::{Number, PlainCoordinate, PlainSample};
use crate::harness::{Bench, ESTIMATES, FULL, FUSES};
use crate::plain::{Arithmetic, Geometry};

/// No length or distance among these saturates.
pub const POINTS: Range<f32> = -0.5..0.5;

pub fn cases(bench: &mut Bench) {
    vectors::<Q15>(bench);
    angles::<Q15>(bench);
    vectors::<Px>(bench);
    vectors::<f32>(bench);
    angles::<f32>(bench);
    case! { bench, general "atan2" f32;
        writes(angles: f32 = FULL) reads(y: f32 = POINTS, x: f32 = POINTS);
        ours [Fast 2e-5] atan2(angles, y, x);
        plain { *angles = libm::atan2f(y, x) }
    }
}

/// From -1 to 1 even in pixels, where the product of two points would saturate.
const fn directions<T: Number>() -> Range<f32> {
    let one = (1 << T::FORMAT.fraction_bits) as f32 / T::FORMAT.unit;
    -one..one
}

fn vectors<T: PlainCoordinate>(bench: &mut Bench) {
    case! { bench, general "dot2" T;
        writes(out: T = FULL)
        reads(x: T = POINTS, y: T = POINTS, u: T = directions::<T>(), v: T = directions::<T>());
        ours [Fast 1e-6, Strict 0.0 if FUSES] dot(out, [x, y], [u, v]);
        plain { *out = Geometry::dot([x, y], [u, v], None, T::FORMAT.fraction_bits) }
    }
    case! { bench, general "dot3" T;
        writes(out: T = FULL)
        reads(
            x: T = POINTS, y: T = POINTS, z: T = POINTS,
            u: T = directions::<T>(), v: T = directions::<T>(), w: T = directions::<T>()
        );
        ours [Fast 1e-6, Strict 0.0 if FUSES] dot(out, [x, y, z], [u, v, w]);
        plain { *out = Geometry::dot([x, y, z], [u, v, w], None, T::FORMAT.fraction_bits) }
    }
    case! { bench, general "length2" T;
        writes(out: T = FULL) reads(x: T = POINTS, y: T = POINTS);
        ours [Fast 1e-6, Strict 0.0 if FUSES, Coarse 2e-3 if ESTIMATES] length(out, [x, y]);
        plain { *out = length([x, y]) }
    }
    case! { bench, general "length3" T;
        writes(out: T = FULL) reads(x: T = POINTS, y: T = POINTS, z: T = POINTS);
        ours [Fast 1e-6, Strict 0.0 if FUSES, Coarse 2e-3 if ESTIMATES] length(out, [x, y, z]);
        plain { *out = length([x, y, z]) }
    }
    case! { bench, general "distance2" T;
        writes(out: T = FULL) reads(x: T = POINTS, y: T = POINTS)
        uniforms(to: [T; 2] = [0.1, -0.05]);
        ours [Fast 1e-6, Strict 0.0 if FUSES, Coarse 2e-3 if ESTIMATES] distance(out, [x, y], to);
        plain { *out = length([x.minus(to[0]), y.minus(to[1])]) }
    }
    case! { bench, general "distance3" T;
        writes(out: T = FULL) reads(x: T = POINTS, y: T = POINTS, z: T = POINTS)
        uniforms(to: [T; 3] = [0.1, -0.05, 0.05]);
        ours [Fast 1e-6, Strict 0.0 if FUSES, Coarse 2e-3 if ESTIMATES]
            distance(out, [x, y, z], to);
        plain { *out = length([x.minus(to[0]), y.minus(to[1]), z.minus(to[2])]) }
    }
    case! { bench, general "normalize2" T;
        writes(x: T = POINTS, y: T = POINTS) uniforms(length: T = 0.5);
        ours [Fast 6e-7, Strict 1e-7 if FUSES, Coarse 1e-3 if ESTIMATES]
            normalize([x, y], length) within 4;
        plain { normalize(Geometry::square([*x, *y]), [x, y], length) }
    }
    case! { bench, general "normalize3" T;
        writes(x: T = POINTS, y: T = POINTS, z: T = POINTS) uniforms(length: T = 0.5);
        ours [Fast 6e-7, Strict 1e-7 if FUSES, Coarse 1e-3 if ESTIMATES]
            normalize([x, y, z], length) within 4;
        plain { normalize(Geometry::square([*x, *y, *z]), [x, y, z], length) }
    }
    // Both matrices are rotations.
    case! { bench, general "transform2" T;
        writes(x: T = POINTS, y: T = POINTS)
        uniforms(
            matrix: [[T::Gain; 2]; 2] = [[0.8, -0.6], [0.6, 0.8]],
            shift: [T; 2] = [0.1, -0.05]
        );
        ours [Fast 1e-6, Strict 0.0 if FUSES] transform([x, y], matrix, shift);
        plain {
            let point = [*x, *y];
            *x = transform::<T, 2>(point, matrix[0], shift[0]);
            *y = transform::<T, 2>(point, matrix[1], shift[1]);
        }
    }
    case! { bench, general "transform3" T;
        writes(x: T = POINTS, y: T = POINTS, z: T = POINTS)
        uniforms(
            matrix: [[T::Gain; 3]; 3] =
                [[0.36, 0.48, -0.8], [-0.8, 0.6, 0.0], [0.48, 0.64, 0.6]],
            shift: [T; 3] = [0.1, -0.05, 0.05]
        );
        ours [Fast 1e-6, Strict 0.0 if FUSES] transform([x, y, z], matrix, shift);
        plain {
            let point = [*x, *y, *z];
            *x = transform::<T, 3>(point, matrix[0], shift[0]);
            *y = transform::<T, 3>(point, matrix[1], shift[1]);
            *z = transform::<T, 3>(point, matrix[2], shift[2]);
        }
    }
}

/// A whole turn: fixed point holds no more of this range than that.
fn angles<T: PlainSample>(bench: &mut Bench) {
    case! { bench, general "sin_cos" T;
        writes(sines: T = FULL, cosines: T = FULL) reads(angles: T = -PI..PI);
        ours [Fast 5e-7, Strict 5e-7 if FUSES, Coarse 1e-3]
            sin_cos(sines, cosines, angles) within 2;
        plain { [*sines, *cosines] = angles.sine_and_cosine() }
    }
}

#[inline(always)]
fn length<R: Geometry, const N: usize>(vector: [R; N]) -> R {
    R::root(R::square(vector))
}

#[inline(always)]
fn normalize<R: Geometry, const N: usize>(square: R::Square, vector: [&mut R; N], length: R) {
    if square > R::Square::default() {
        R::resize(vector, square, length);
    }
}

/// One field of a transformed point.
#[inline(always)]
fn transform<T: PlainCoordinate, const N: usize>(
    point: [T::Raw; N],
    row: [T::Raw; N],
    shift: T::Raw,
) -> T::Raw {
    Geometry::dot(point, row, Some(shift), T::Gain::FORMAT.fraction_bits)
}
