//! Kernels that take one step on many channels.

use core::ops::Range;

use ecs_kernels::Q15;

use crate::case::case;
use crate::formats::PlainSample;
use crate::harness::{Bench, ESTIMATES, FULL, FUSES};
use crate::plain::{Arithmetic, Filters};

/// Samples with room for a filter's gain.
const QUIET: Range<f32> = -0.25..0.25;

pub fn cases(bench: &mut Bench) {
    filters::<Q15>(bench);
    filters::<f32>(bench);
}

fn filters<T: PlainSample>(bench: &mut Bench) {
    case! { bench, general "calibrate" T;
        writes(samples: T = FULL) reads(offsets: T = -0.05..0.05, gains: T::Gain = 0.9..1.1);
        ours [Strict 0.0] calibrate(samples, offsets, gains);
        plain { *samples = samples.calibrated(offsets, gains) }
    }
    case! { bench, element_wise "low_pass" T;
        writes(outputs: T = FULL) reads(samples: T = FULL) uniforms(alpha: T = 0.1);
        ours [Strict 0.0] low_pass(outputs, samples, alpha);
        plain { *outputs = outputs.towards(samples, alpha) }
    }
    // A Butterworth low-pass at a tenth of the sampling rate.
    case! { bench, general "biquad" T;
        writes(samples: T = QUIET, x1: T::Fine = QUIET, x2: T::Fine = QUIET, y1: T::Fine = QUIET, y2: T::Fine = QUIET)
        uniforms(
            b: [T::Coefficient; 3] = [0.0675, 0.1349, 0.0675],
            a: [T::Coefficient; 2] = [-1.143, 0.4128]
        );
        ours [Fast 5e-7, Strict 0.0 if FUSES] biquad(samples, [x1, x2, y1, y2], b, a);
        plain { *samples = samples.biquad([x1, x2, y1, y2], b, a) }
    }
    // About a tenth of the outputs are at a limit.
    case! { bench, general "pid" T;
        writes(outputs: T = FULL, integrals: T::Fine = QUIET, last_errors: T::Fine = QUIET)
        reads(errors: T = QUIET)
        uniforms(gains: [T::Gain; 3] = [1.5, 0.05, 0.25], min: T = -0.5, max: T = 0.5);
        ours [Fast 1e-6, Strict 1e-7 if FUSES]
            pid(outputs, [integrals, last_errors], errors, gains, min, max);
        plain { errors.pid(outputs, [integrals, last_errors], gains, min, max) }
    }
    // A tenth of the samples set a record.
    case! { bench, general "running_bounds" T;
        writes(lowest: T = -1.0..-0.8, highest: T = 0.8..1.0) reads(samples: T = FULL);
        ours [Strict 0.0] running_bounds(lowest, highest, samples);
        plain {
            if samples < *lowest {
                *lowest = samples;
            }
            if samples > *highest {
                *highest = samples;
            }
        }
    }
    case! { bench, general "running_mean" T;
        writes(means: T = FULL, states: T::Fine = QUIET) reads(samples: T = FULL)
        uniforms(weight: T = 0.05);
        ours [Fast 5e-7, Strict 0.0 if FUSES] running_mean(means, states, samples, weight);
        plain { *means = samples.running_mean(states, weight) }
    }
    case! { bench, general "running_rms" T;
        writes(levels: T = FULL, states: T::Square = 0.0..0.5) reads(samples: T = FULL)
        uniforms(weight: T = 0.05);
        ours [Fast 1e-6, Strict 0.0 if FUSES, Coarse 2e-3 if ESTIMATES]
            running_rms(levels, states, samples, weight);
        plain { *levels = samples.running_rms(states, weight) }
    }
}
