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
        plain { *levels = dimmed(*levels, brightness) }
    }
    case! { bench, element_wise "fade_rgb" u8;
        writes(colours: [u8; 3] = LEVELS) uniforms(brightness: u8 = 0.7);
        ours [Strict 0.0] fade(colours, brightness);
        plain {
            for level in colours {
                *level = dimmed(*level, brightness);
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
    case! { bench, general "hsv_to_rgb" u8;
        writes(colours: [u8; 3] = LEVELS) reads(sources: [u8; 3] = LEVELS);
        ours [Strict 0.0] hsv_to_rgb(colours, sources);
        plain {
            let [hue, saturation, value] = sources;
            let (sixths, chroma) = (u32::from(hue) * 6, value.times(saturation));
            let (low, part) = (value - chroma, ((u32::from(chroma) * (sixths & 0xff) + 128) >> 8) as u8);
            *colours = match sixths >> 8 {
                0 => [value, low + part, low],
                1 => [value - part, value, low],
                2 => [low, value, low + part],
                3 => [low, value - part, value],
                4 => [low + part, low, value],
                _ => [value, low, value - part],
            };
        }
    }
    case! { bench, element_wise "fade" f32;
        writes(levels: f32 = LEVELS) uniforms(brightness: f32 = 0.7);
        ours [Strict 0.0] fade(levels, brightness);
        plain {
            let dimmed = *levels * brightness;
            *levels = if dimmed.abs() < f32::MIN_POSITIVE { 0.0 } else { dimmed };
        }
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
fn dimmed(level: u8, brightness: u8) -> u8 {
    ((u16::from(level) * (u16::from(brightness) + 1)) >> 8) as u8
}

#[inline(always)]
fn pack(red: u8, green: u8, blue: u8) -> u16 {
    u16::from(red >> 3) << 11 | u16::from(green >> 2) << 5 | u16::from(blue >> 3)
}
