//! Kernels over the levels of colours.

use crate::{Error, Homogeneous, Mask, kernel};

/// Multiplies each level by `brightness`. In `u8`, 255 changes nothing and 0 gives black.
///
/// A `u8` is rounded down, as `level * (brightness + 1) / 256`, and a subnormal float becomes zero, so
/// fading again and again ends in black.
///
/// ```
/// let mut leds = [[255_u8, 100, 0]];
/// ecs_kernels::fade(&mut leds, 51, None)?;
/// assert_eq!(leds, [[51, 20, 0]]);
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
#[kernel(fields)]
pub fn fade<T: Channel>(levels: &mut T, brightness: T) {
    if T::IS_FLOAT {
        let dimmed = *levels * brightness;
        *levels = if dimmed.abs() < f32::MIN_POSITIVE {
            0
        } else {
            dimmed
        };
    } else {
        *levels = (*levels as u16 * (brightness as u16 + 1) >> 8) as u8;
    }
}

/// Adds light: `level + source * opacity`, but at most 1, which is 255 in `u8`.
/// [`lerp`](crate::lerp) is the blend that covers.
///
/// ```
/// let mut leds = [[200_u8, 100, 0]];
/// ecs_kernels::blend(&mut leds, &[[255, 255, 255]], 100, None)?;
/// assert_eq!(leds, [[255, 200, 100]]);
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
#[kernel(fields)]
pub fn blend<T: Channel>(levels: &mut T, sources: &T, opacity: T) {
    *levels = (*levels + *sources * opacity).at_most(1.0);
}

/// Packs the top five, six and five bits of `[red, green, blue]` into pixels, red highest.
/// An `f32` level is first [`convert`](crate::convert)ed to `u8`.
///
/// ```
/// let mut pixels = [0];
/// ecs_kernels::pack_rgb565(&mut pixels, [&[255_u8], &[0], &[255]], None)?;
/// assert_eq!(pixels, [0xf81f]);
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
#[kernel]
pub fn pack_rgb565<T: Channel>(pixels: &mut u16, colours: [&T; 3]) {
    let bits = |level| u8::from(level) as u16;
    let [red, green, blue] = colours;
    *pixels = (bits(red) >> 3 << 6 | bits(green) >> 2) << 5 | bits(blue) >> 3;
}

/// Turns each `[hue, saturation, value]` into `[red, green, blue]`, within two levels.
///
/// The hue goes once round from 0 to 256: red is 0, green 85 and blue 171.
///
/// ```
/// let mut leds = [[0; 3]; 2];
/// ecs_kernels::hsv_to_rgb(&mut leds, &[[0, 255, 200], [128, 255, 255]], None)?;
/// assert_eq!(leds, [[200, 0, 0], [0, 255, 255]]);
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
#[kernel]
pub fn hsv_to_rgb(colours: &mut [u8; 3], sources: &[u8; 3]) {
    let [hue, saturation, value] = *sources;
    let (sixths, chroma) = (hue as u16 * 6, value.scale(saturation));
    let (low, part) = (
        value.wrapping_sub(chroma),
        (chroma as u16 * (sixths & 0xff) + 128 >> 8) as u8,
    );
    let (rising, falling) = (low.wrapping_add(part), value.wrapping_sub(part));
    *colours = match sixths >> 8 {
        0 => [value, rising, low],
        1 => [falling, value, low],
        2 => [low, value, rising],
        3 => [low, falling, value],
        4 => [rising, low, value],
        _ => [value, low, falling],
    };
}

/// Replaces each level with the item of `table` at that index, or else with its last.
///
/// ```
/// let mut leds = [[0_u8, 1, 200]];
/// ecs_kernels::look_up(&mut leds, &[9, 8, 7], None)?;
/// assert_eq!(leds, [[9, 8, 7]]);
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
#[kernel(fields)]
pub fn look_up(levels: &mut u8, table: &[u8]) {
    *levels = table[*levels as usize];
}

/// The nearest level to each level to the power of 2.2.
const GAMMA: [u8; 256] = {
    let (mut table, mut level) = ([0; 256], 1);
    while level < 256 {
        // Newton's method finds the fifth root.
        let (x, mut root, mut round) = (level as f64 / 255.0, 1.0, 0);
        while round < 12 {
            (root, round) = (
                0.8 * root + 0.2 * x / (root * root * root * root),
                round + 1,
            );
        }
        (table[level], level) = ((255.0 * x * x * root + 0.5) as u8, level + 1);
    }
    table
};

/// Raises each level to the power of 2.2, so that equal steps look equal on an LED. For another curve, give
/// [`look_up`] a table.
///
/// # Errors
///
/// If the mask is short.
///
/// ```
/// let mut leds = [[0_u8, 128, 255]];
/// ecs_kernels::gamma(&mut leds, None)?;
/// assert_eq!(leds, [[0, 56, 255]]);
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
#[inline]
pub fn gamma(levels: &mut [impl Homogeneous<Field = u8>], mask: Mask<'_>) -> Result<(), Error> {
    look_up(levels, &GAMMA, mask)
}

/// Writes the colour at each position of a gradient, within a level. Position 0 has the first of the
/// `stops`, 255 the last, and the others lie evenly between. At most 256 count, and none give black.
///
/// ```
/// let (mut leds, fire) = ([[0; 3]; 3], [[0, 0, 0], [255, 0, 0], [255, 255, 0]]);
/// ecs_kernels::palette(&mut leds, &[0, 51, 255], &fire, None)?;
/// assert_eq!(leds, [[0, 0, 0], [102, 0, 0], [255, 255, 0]]);
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
#[kernel]
pub fn palette(colours: &mut [u8; 3], positions: &u8, stops: &[[u8; 3]]) {
    // It has 16 bits after the point.
    let spans = stops.len().clamp(1, 256) as u32 - 1;
    let place = *positions as u32 * (((spans << 16) + 254) / 255);
    let (index, weight) = ((place >> 16) as usize, (place & 0xffff) as i32);
    let [near, far] = [stops[index], stops[index + 1]];
    for channel in 0..3 {
        let step = (far[channel] as i32 - near[channel] as i32) * weight + 0x8000 >> 16;
        colours[channel] = near[channel].wrapping_add(step as u8);
    }
}
