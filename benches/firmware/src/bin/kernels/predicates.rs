//! Kernels that yield a mask. Every other bit of it is set beforehand.

use core::ops::Range;

use ecs_kernels::{Comparison, Px, Q7, Q15};

use crate::case::case;
use crate::formats::{PlainCoordinate, PlainElement};
use crate::geometry::POINTS;
use crate::harness::{Bench, FULL, FUSES};
use crate::plain::{Arithmetic, Geometry};

const SIZES: Range<f32> = 0.02..0.1;

pub fn cases(bench: &mut Bench) {
    values::<Q15>(bench);
    shapes::<Q15>(bench);
    shapes::<Px>(bench);
    values::<Q7>(bench);
    values::<u8>(bench);
    values::<f32>(bench);
    shapes::<f32>(bench);
}

fn values<T: PlainElement>(bench: &mut Bench) {
    // Half pass each of these two.
    case! { bench, test "compare" T;
        reads(values: T = FULL) uniforms(limit: T = T::FORMAT.quantile(0.5));
        ours [Strict 0.0] compare(values, Comparison::Less, limit);
        plain { values < limit }
    }
    case! { bench, test "in_range" T;
        reads(values: T = FULL)
        uniforms(min: T = T::FORMAT.quantile(0.25), max: T = T::FORMAT.quantile(0.75));
        ours [Strict 0.0] in_range(values, min, max);
        plain { values >= min && values <= max }
    }
    // A fifth are between the two thresholds.
    case! { bench, test "threshold" T;
        reads(values: T = FULL)
        uniforms(low: T = T::FORMAT.quantile(0.4), high: T = T::FORMAT.quantile(0.6));
        ours [Strict 0.0] threshold(values, low, high);
        plain(was_set) { if was_set { values > low } else { values >= high } }
    }
    // A tenth expire.
    case! { bench, test "countdown" T;
        writes(timers: T = 0.0..1.0) uniforms(elapsed: T = 0.1);
        ours [Strict 0.0] countdown(timers, elapsed);
        plain {
            let zero = T::Raw::default();
            let left = timers.minus(elapsed);
            let has_expired = left <= zero;
            *timers = if has_expired { zero } else { left };
            has_expired
        }
    }
}

fn shapes<T: PlainCoordinate>(bench: &mut Bench) {
    // The circle holds 20%, and the sphere 7%.
    case! { bench, test "in_radius2" T;
        reads(x: T = POINTS, y: T = POINTS)
        uniforms(centre: [T; 2] = [0.1, -0.05], radius: T = 0.25);
        ours [Fast 0.0, Strict 0.0 if FUSES] in_radius([x, y], centre, radius);
        plain { is_within([x.minus(centre[0]), y.minus(centre[1])], radius) }
    }
    case! { bench, test "in_radius3" T;
        reads(x: T = POINTS, y: T = POINTS, z: T = POINTS)
        uniforms(centre: [T; 3] = [0.1, -0.05, 0.05], radius: T = 0.25);
        ours [Fast 0.0, Strict 0.0 if FUSES] in_radius([x, y, z], centre, radius);
        plain { is_within([x.minus(centre[0]), y.minus(centre[1]), z.minus(centre[2])], radius) }
    }
    // On each axis 46% overlap: so 21% in 2D, and 10% in 3D.
    case! { bench, test "overlaps2" T;
        reads(x: T = POINTS, y: T = POINTS, width: T = SIZES, height: T = SIZES)
        uniforms(min: [T; 2] = [-0.2; 2], max: [T; 2] = [0.2; 2]);
        ours [Strict 0.0] overlaps([x, y], [width, height], min, max);
        plain { x < max[0] && x.plus(width) > min[0] && y < max[1] && y.plus(height) > min[1] }
    }
    case! { bench, test "overlaps3" T;
        reads(
            x: T = POINTS, y: T = POINTS, z: T = POINTS,
            width: T = SIZES, height: T = SIZES, depth: T = SIZES
        )
        uniforms(min: [T; 3] = [-0.2; 3], max: [T; 3] = [0.2; 3]);
        ours [Strict 0.0] overlaps([x, y, z], [width, height, depth], min, max);
        plain {
            x < max[0] && x.plus(width) > min[0]
                && y < max[1] && y.plus(height) > min[1]
                && z < max[2] && z.plus(depth) > min[2]
        }
    }
}

#[inline(always)]
fn is_within<R: Geometry, const N: usize>(offset: [R; N], radius: R) -> bool {
    R::square(offset) < R::square([radius])
}
