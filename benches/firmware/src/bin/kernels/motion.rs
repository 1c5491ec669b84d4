//! Kernels that move things.

use core::ops::Range;

use ecs_kernels::{Px, Q7, Q15, Q31};

use crate::case::case;
use crate::formats::{PlainCoordinate, PlainElement};
use crate::harness::{Bench, DT, ESTIMATES, FULL, FUSES};
use crate::plain::{Arithmetic, Geometry};

/// Of these, 9% are outside a box from -0.5 to 0.5.
const PLACES: Range<f32> = -0.55..0.55;
const SPEEDS: Range<f32> = -0.25..0.25;

pub fn cases(bench: &mut Bench) {
    coordinates::<Q15>(bench);
    coordinates::<Px>(bench);
    elements::<Q7>(bench);
    elements::<u8>(bench);
    coordinates::<f32>(bench);
    case! { bench, element_wise "integrate" Q31;
        writes(values: Q31 = FULL) reads(rates: Q31 = FULL) uniforms(dt: Q31 = DT);
        ours [Strict 0.0] integrate(values, rates, dt);
        plain { *values = values.saturating_add(((i64::from(rates) * i64::from(dt) + (1 << 30)) >> 31) as i32) }
    }
    case! { bench, element_wise "integrate_xyz" f32;
        writes(values: [f32; 3] = FULL) reads(rates: [f32; 3] = FULL) uniforms(dt: f32 = DT);
        ours [Fast 1e-6] integrate(values, rates, dt);
        plain {
            for (value, rate) in values.iter_mut().zip(rates) {
                *value += rate * dt;
            }
        }
    }
}

fn elements<T: PlainElement>(bench: &mut Bench) {
    case! { bench, element_wise "integrate" T;
        writes(values: T = FULL) reads(rates: T = FULL) uniforms(dt: T::Ratio = DT);
        ours [Fast 1e-6, Strict 0.0 if FUSES] integrate(values, rates, dt);
        plain { *values = values.plus_product(rates, dt) }
    }
    // Half are outside.
    case! { bench, element_wise "clamp" T;
        writes(values: T = FULL)
        uniforms(min: T = T::FORMAT.quantile(0.25), max: T = T::FORMAT.quantile(0.75));
        ours [Strict 0.0] clamp(values, min, max);
        plain { *values = values.at_least(min).at_most(max) }
    }
}

fn coordinates<T: PlainCoordinate>(bench: &mut Bench) {
    elements::<T>(bench);
    case! { bench, element_wise "accelerate" T;
        writes(places: T = PLACES, speeds: T = SPEEDS) reads(pulls: T = FULL)
        uniforms(dt: T::Ratio = DT);
        ours [Fast 1e-6, Strict 0.0 if FUSES] accelerate(places, speeds, pulls, dt);
        plain {
            *speeds = speeds.plus_product(pulls, dt);
            *places = places.plus_product(*speeds, dt);
        }
    }
    // A tenth come to rest.
    case! { bench, element_wise "damp" T;
        writes(speeds: T = SPEEDS) uniforms(keep: T::Ratio = 0.95, rest: T = 0.024);
        ours [Strict 0.0] damp(speeds, keep, rest);
        plain {
            let slowed = speeds.slowed_to(speeds.times(keep));
            *speeds = if slowed.magnitude() <= rest { T::Raw::default() } else { slowed };
        }
    }
    case! { bench, element_wise "wrap" T;
        writes(places: T = PLACES) uniforms(min: T = -0.5, max: T = 0.5);
        ours [Strict 0.0] wrap(places, min, max);
        plain {
            if *places < min {
                let moved = places.wrapping_plus(max.wrapping_minus(min));
                *places = if T::FORMAT.is_float() && moved >= max { min } else { moved };
            } else if *places >= max {
                let moved = places.wrapping_minus(max.wrapping_minus(min));
                *places = if T::FORMAT.is_float() { moved.at_least(min) } else { moved };
            }
        }
    }
    case! { bench, element_wise "bounce" T;
        writes(places: T = PLACES, speeds: T = SPEEDS)
        uniforms(min: T = -0.5, max: T = 0.5, restitution: T::Ratio = 0.8);
        ours [Strict 0.0] bounce(places, speeds, min, max, restitution);
        plain {
            if *places < min {
                *places = min;
                *speeds = speeds.magnitude().times(restitution);
            } else if *places > max {
                *places = max;
                *speeds = speeds.magnitude().times(restitution).negated();
            }
        }
    }
    // In both, a quarter are too fast.
    case! { bench, general "limit_speed2" T;
        writes(x: T = SPEEDS, y: T = SPEEDS) uniforms(max: T = 0.244);
        ours [Fast 4e-7, Strict 1e-7 if FUSES, Coarse 5e-4 if ESTIMATES]
            limit_speed([x, y], max) within 4;
        plain { limit_speed(Geometry::square([*x, *y]), [x, y], max) }
    }
    case! { bench, general "limit_speed3" T;
        writes(x: T = SPEEDS, y: T = SPEEDS, z: T = SPEEDS) uniforms(max: T = 0.29);
        ours [Fast 4e-7, Strict 1e-7 if FUSES, Coarse 6e-4 if ESTIMATES]
            limit_speed([x, y, z], max) within 4;
        plain { limit_speed(Geometry::square([*x, *y, *z]), [x, y, z], max) }
    }
}

#[inline(always)]
fn limit_speed<R: Geometry, const N: usize>(square: R::Square, velocity: [&mut R; N], max: R) {
    if square > R::square([max]) {
        R::resize(velocity, square, max);
    }
}
