//! Kernels over the levels of colours.

use crate::{Channel, Error, Homogeneous, Mask, kernel, scale};

/// Dims each level: [`scale`] by `brightness`. In `u8`, 255 changes nothing and 0 gives black.
///
/// # Errors
///
/// If the mask is short.
///
/// ```
/// let mut leds = [[255_u8, 100, 0]];
/// ecs_kernels::fade(&mut leds, 51, None)?;
/// assert_eq!(leds, [[51, 20, 0]]);
/// # Ok::<(), ecs_kernels::Error>(())
/// ```
#[inline]
pub fn fade<T: Channel>(
    levels: &mut [impl Homogeneous<Field = T>],
    brightness: T,
    mask: Mask<'_>,
) -> Result<(), Error> {
    scale(levels, brightness, mask)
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
