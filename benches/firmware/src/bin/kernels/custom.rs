//! Kernels that are not in the library, as a user would write them.

use ecs_kernels::{Q15, kernel};

use crate::case::case;
use crate::formats::PlainSample;
use crate::harness::{Bench, DT, FULL};
use crate::plain::Arithmetic;

/// One step of a mass on a spring.
#[kernel(fast)]
fn spring<T: Sample>(places: &mut T, speeds: &mut T, anchors: &T, pull: T, dt: T) {
    *speeds += anchors.saturating_sub(*places) * pull;
    *places += *speeds * dt;
}

/// One step of a note's envelope, whose stage is attack, decay, sustain or release.
#[kernel]
fn envelope(level: &mut i16, stage: &mut u8, attack: i16, sustain: i16) {
    match *stage >> 6 {
        0 => {
            *level += attack;
            if *level == i16::MAX {
                *stage = 0x40;
            }
        }
        1 => {
            *level -= *level >> 4;
            if *level <= sustain {
                (*level, *stage) = (sustain, 0x80);
            }
        }
        2 => {}
        _ => *level -= *level >> 6,
    }
}

#[kernel]
fn average(mean: &mut u16, sample: &u16) {
    *mean = *mean - (*mean >> 4) + (*sample >> 4);
}

pub fn cases(bench: &mut Bench) {
    case! { bench, general "custom_envelope" i16;
        writes(level: i16 = 0.0..1.0, stage: u8 = 0.0..1.0) uniforms(attack: i16 = 0.1, sustain: i16 = 0.2);
        ours [Strict 0.0] self::envelope(level, stage, attack, sustain);
        plain {
            match *stage >> 6 {
                0 => {
                    *level = level.saturating_add(attack);
                    if *level == i16::MAX {
                        *stage = 0x40;
                    }
                }
                1 => {
                    *level -= *level >> 4;
                    if *level <= sustain {
                        (*level, *stage) = (sustain, 0x80);
                    }
                }
                2 => {}
                _ => *level -= *level >> 6,
            }
        }
    }
    case! { bench, general "custom_average" u16;
        writes(mean: u16 = 0.0..0.9) reads(sample: u16 = 0.0..1.0);
        ours [Strict 0.0] self::average(mean, sample);
        plain { *mean = *mean - (*mean >> 4) + (sample >> 4) }
    }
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
