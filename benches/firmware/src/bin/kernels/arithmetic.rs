//! Element-wise kernels and conversions.

use ecs_kernels::{Px, Q7, Q15, Q31};

use crate::case::case;
use crate::formats::PlainElement;
use crate::harness::{Bench, FULL, FUSES};
use crate::plain::{Arithmetic, byte, nearest, saturate};

pub fn cases(bench: &mut Bench) {
    signed::<Q15>(bench);
    signed::<Q7>(bench);
    // A level is its own magnitude, so there is nothing to measure in `abs`.
    any::<u8>(bench);
    signed::<f32>(bench);
    conversions(bench);
    case! { bench, element_wise "add" Q31;
        writes(values: Q31 = FULL) reads(addends: Q31 = FULL);
        ours [Strict 0.0] add(values, addends);
        plain { *values = values.saturating_add(addends) }
    }
    case! { bench, element_wise "exp" f32;
        writes(values: f32 = -4.0..1.0);
        ours [Fast 3e-5] exp(values);
        plain { *values = libm::expf(*values) }
    }
    case! { bench, element_wise "add_xy" Q15;
        writes(values: [Q15; 2] = FULL) reads(addends: [Q15; 2] = FULL);
        ours [Strict 0.0] add(values, addends);
        plain { *values = [values[0].plus(addends[0]), values[1].plus(addends[1])] }
    }
}

fn signed<T: PlainElement>(bench: &mut Bench) {
    any::<T>(bench);
    case! { bench, element_wise "abs" T;
        writes(values: T = FULL);
        ours [Strict 0.0] abs(values);
        plain { *values = values.magnitude() }
    }
}

/// In fixed point, a quarter of the sums saturate, or half in `u8`. `min` and `max` replace half.
fn any<T: PlainElement>(bench: &mut Bench) {
    case! { bench, element_wise "add" T;
        writes(values: T = FULL) reads(addends: T = FULL);
        ours [Strict 0.0] add(values, addends);
        plain { *values = values.plus(addends) }
    }
    case! { bench, element_wise "subtract" T;
        writes(values: T = FULL) reads(subtrahends: T = FULL);
        ours [Strict 0.0] subtract(values, subtrahends);
        plain { *values = values.minus(subtrahends) }
    }
    case! { bench, element_wise "offset" T;
        writes(values: T = FULL) uniforms(addend: T = 0.125);
        ours [Strict 0.0] offset(values, addend);
        plain { *values = values.plus(addend) }
    }
    case! { bench, element_wise "multiply" T;
        writes(values: T = FULL) reads(factors: T::Ratio = FULL);
        ours [Strict 0.0] multiply(values, factors);
        plain { *values = values.times(factors) }
    }
    case! { bench, element_wise "scale" T;
        writes(values: T = FULL) uniforms(factor: T::Ratio = 0.7);
        ours [Strict 0.0] scale(values, factor);
        plain { *values = values.times(factor) }
    }
    case! { bench, element_wise "multiply_add" T;
        writes(values: T = FULL) reads(terms: T = FULL, factors: T::Ratio = FULL);
        ours [Fast 2e-6, Strict 0.0 if FUSES] multiply_add(values, terms, factors);
        plain { *values = values.plus_product(terms, factors) }
    }
    case! { bench, element_wise "lerp" T;
        writes(values: T = FULL) reads(targets: T = FULL) uniforms(fraction: T::Ratio = 0.3);
        ours [Fast 2e-6, Strict 0.0 if FUSES] lerp(values, targets, fraction);
        plain { *values = values.towards(targets, fraction) }
    }
    case! { bench, element_wise "min_each" T;
        writes(values: T = FULL) reads(others: T = FULL);
        ours [Strict 0.0] min(values, others);
        plain { *values = values.at_most(others) }
    }
    case! { bench, element_wise "max_each" T;
        writes(values: T = FULL) reads(others: T = FULL);
        ours [Strict 0.0] max(values, others);
        plain { *values = values.at_least(others) }
    }
    case! { bench, element_wise "fill" T;
        writes(values: T = FULL) uniforms(value: T = 0.3);
        ours [Strict 0.0] fill(values, value);
        plain { *values = value }
    }
}

fn conversions(bench: &mut Bench) {
    macro_rules! conversions {
        ($($name:literal $to:ty, $value:ident: $from:ty = $range:expr => $plain:expr;)*) => {$(
            case! { bench, element_wise $name $to;
                writes(out: $to = FULL) reads($value: $from = $range);
                ours [Strict 0.0] convert(out, $value);
                plain { *out = $plain }
            }
        )*};
    }
    conversions! {
        "convert_q7_to" Q15, x: Q7 = FULL => i16::from(x) << 8;
        "convert_q15_to" Q7, x: Q15 = FULL => (saturate(i32::from(x) + 0x80) >> 8) as i8;
        "convert_u8_to" Q15, x: u8 = FULL => saturate((i32::from(x) * 257 + 1) >> 1);
        "convert_q15_to" u8, x: Q15 = FULL => ((i32::from(x.max(0)) * 255 + 0x4000) >> 15) as u8;
        "convert_q15_to" f32, x: Q15 = FULL => f32::from(x) * (1.0 / 32768.0);
        "convert_f32_to" Q15, x: f32 = FULL => saturate(nearest(x * 32768.0));
        "convert_px_to" f32, x: Px = FULL => f32::from(x) * (1.0 / 32.0);
        "convert_f32_to" Px, x: f32 = -512.0..512.0 => saturate(nearest(x * 32.0));
        "convert_u8_to" f32, x: u8 = FULL => f32::from(x) * (1.0 / 255.0);
        "convert_f32_to" u8, x: f32 = 0.0..1.0 => byte(x);
    }
}
