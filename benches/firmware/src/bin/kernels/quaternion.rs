//! Kernels over quaternions, whose lengths here are anything up to 2.

use crate::case::case;
use crate::harness::{Bench, DT, ESTIMATES, FULL, FUSES};
use crate::plain::{Geometry, quaternion_product, unit};

pub fn cases(bench: &mut Bench) {
    case! { bench, general "normalize_quaternions" f32;
        writes(x: f32 = FULL, y: f32 = FULL, z: f32 = FULL, w: f32 = FULL);
        ours [Fast 2e-6, Strict 0.0 if FUSES, Coarse 2e-3 if ESTIMATES]
            normalize_quaternions([x, y, z, w]);
        plain { [*x, *y, *z, *w] = unit([*x, *y, *z, *w]) }
    }
    case! { bench, general "multiply_quaternions" f32;
        writes(x: f32 = FULL, y: f32 = FULL, z: f32 = FULL, w: f32 = FULL)
        reads(rx: f32 = FULL, ry: f32 = FULL, rz: f32 = FULL, rw: f32 = FULL);
        ours [Fast 2e-6, Strict 0.0 if FUSES] multiply_quaternions([x, y, z, w], [rx, ry, rz, rw]);
        plain { [*x, *y, *z, *w] = quaternion_product([*x, *y, *z, *w], [rx, ry, rz, rw]) }
    }
    case! { bench, general "quat" f32;
        writes(x: f32 = FULL, y: f32 = FULL, z: f32 = FULL, w: f32 = FULL)
        reads(rx: f32 = FULL, ry: f32 = FULL, rz: f32 = FULL, rw: f32 = FULL);
        ours [Fast 2e-6, Strict 0.0 if FUSES, Coarse 4e-3 if ESTIMATES]
            normalize_multiply([x, y, z, w], [rx, ry, rz, rw]);
        plain { [*x, *y, *z, *w] = quaternion_product(unit([*x, *y, *z, *w]), [rx, ry, rz, rw]) }
    }
    // Up to three turns a second.
    case! { bench, general "spin" f32;
        writes(x: f32 = FULL, y: f32 = FULL, z: f32 = FULL, w: f32 = FULL)
        reads(speeds: f32 = -19.0..19.0)
        uniforms(axis: [f32; 3] = [0.36, 0.48, 0.8], dt: f32 = DT);
        ours [Fast 3e-6, Strict 1e-6 if FUSES, Coarse 4e-3] spin([x, y, z, w], speeds, axis, dt);
        plain {
            let [sine, cosine] = (speeds * (dt * 0.5)).sine_and_cosine();
            let turn = [sine * axis[0], sine * axis[1], sine * axis[2], cosine];
            [*x, *y, *z, *w] = quaternion_product(unit([*x, *y, *z, *w]), turn);
        }
    }
}
