//! A kernel that is not in the library, as a user would write it.

use ecs_kernels::{Q15, kernel};

use crate::case::case;
use crate::formats::PlainSample;
use crate::harness::{Bench, DT, FULL};
use crate::plain::Arithmetic;

/// One step of a mass on a spring.
#[kernel(fast)]
fn spring<T: Sample>(places: &mut T, speeds: &mut T, anchors: &T, pull: T, dt: T) {
    *speeds += (*anchors - *places) * pull;
    *places += *speeds * dt;
}

pub fn cases(bench: &mut Bench) {
    springs::<Q15>(bench);
    springs::<f32>(bench);
}

fn springs<T: PlainSample>(bench: &mut Bench) {
    case! { bench, general "custom_spring" T;
        writes(places: T = FULL, speeds: T = FULL) reads(anchors: T = FULL)
        uniforms(pull: T = 0.1, dt: T = DT);
        ours [Fast 2e-6] self::spring(places, speeds, anchors, pull, dt);
        plain {
            *speeds = speeds.plus_product(anchors.minus(*places), pull);
            *places = places.plus_product(*speeds, dt);
        }
    }
}
