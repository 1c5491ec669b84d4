//! Kernels over the levels of colours.

use core::ops::Range;

use crate::case::case;
use crate::harness::Bench;
use crate::plain::{Arithmetic, byte};

const LEVELS: Range<f32> = 0.0..1.0;

/// A fifth of the blends saturate.
pub fn cases(bench: &mut Bench) {
    case! { bench, element_wise "fade" u8;
        writes(levels: u8 = LEVELS) uniforms(brightness: u8 = 0.7);
        ours [Strict 0.0] fade(levels, brightness);
        plain { *levels = levels.times(brightness) }
    }
    case! { bench, element_wise "fade_rgb" u8;
        writes(colours: [u8; 3] = LEVELS) uniforms(brightness: u8 = 0.7);
        ours [Strict 0.0] fade(colours, brightness);
        plain {
            for level in colours {
                *level = level.times(brightness);
            }
        }
    }
    case! { bench, element_wise "blend" u8;
        writes(levels: u8 = LEVELS) reads(sources: u8 = LEVELS) uniforms(opacity: u8 = 0.4);
        ours [Strict 0.0] blend(levels, sources, opacity);
        plain { *levels = levels.plus_product(sources, opacity) }
    }
    case! { bench, general "pack_rgb565" u8;
        writes(pixels: u16 = LEVELS) reads(red: u8 = LEVELS, green: u8 = LEVELS, blue: u8 = LEVELS);
        ours [Strict 0.0] pack_rgb565(pixels, [red, green, blue]);
        plain { *pixels = pack(red, green, blue) }
    }
    case! { bench, element_wise "fade" f32;
        writes(levels: f32 = LEVELS) uniforms(brightness: f32 = 0.7);
        ours [Strict 0.0] fade(levels, brightness);
        plain { *levels *= brightness }
    }
    case! { bench, element_wise "blend" f32;
        writes(levels: f32 = LEVELS) reads(sources: f32 = LEVELS) uniforms(opacity: f32 = 0.4);
        ours [Strict 0.0] blend(levels, sources, opacity);
        plain { *levels = (*levels + sources * opacity).at_most(1.0) }
    }
    case! { bench, general "pack_rgb565" f32;
        writes(pixels: u16 = LEVELS)
        reads(red: f32 = LEVELS, green: f32 = LEVELS, blue: f32 = LEVELS);
        ours [Strict 0.0] pack_rgb565(pixels, [red, green, blue]);
        plain { *pixels = pack(byte(red), byte(green), byte(blue)) }
    }
}

#[inline(always)]
fn pack(red: u8, green: u8, blue: u8) -> u16 {
    u16::from(red >> 3) << 11 | u16::from(green >> 2) << 5 | u16::from(blue >> 3)
}
