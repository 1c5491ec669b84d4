//! A screen of 240 × 240 pixels that is drawn in strips, so that no board needs a framebuffer.

use core::convert::Infallible;
use core::ops::Range;

use ecs_nostd::{Dispatch, par_slice};
use embedded_graphics::pixelcolor::Rgb565;
use embedded_graphics::pixelcolor::raw::ToBytes;
use embedded_graphics::prelude::{DrawTarget, OriginDimensions, Pixel, Size};

/// The width and the height of the screen.
pub const SIDE: usize = 240;
/// The height of a strip.
pub const STRIP_ROWS: usize = 16;
/// The size of a strip.
pub const STRIP_BYTES: usize = 2 * SIDE * STRIP_ROWS;

/// The pixels of a strip, row by row, in RGB565 with the high byte first.
pub type Strip = [u8; STRIP_BYTES];

/// A display with two strips: one is drawn while the other is sent.
pub trait Screen {
    /// The strip that is not being sent.
    fn spare(&mut self) -> &mut Strip;

    /// Waits until the other strip has left, and starts to send the spare one: to the top of the
    /// screen if it `is_first`, and otherwise below the last.
    fn send_spare(&mut self, is_first: bool);
}

/// Sends a whole picture. Each core calls `draw` for its part of each strip.
pub fn show(screen: &mut impl Screen, cores: &mut dyn Dispatch, draw: impl Fn(&mut Band) + Sync) {
    for top in (0..SIDE).step_by(STRIP_ROWS) {
        let rows = screen.spare().as_chunks_mut().0.as_chunks_mut().0;
        par_slice(rows).for_each_batch(cores, |_, first, rows: &mut [Row]| {
            rows.as_flattened_mut().as_flattened_mut().fill(0);
            let top = (top + first) as i32;
            draw(&mut Band { top, rows });
        });
        screen.send_spare(top == 0);
    }
}

type Row = [[u8; 2]; SIDE];

/// Some rows of the screen, which start black. What is drawn outside them is dropped.
pub struct Band<'a> {
    top: i32,
    rows: &'a mut [Row],
}

impl Band<'_> {
    /// Whether any of these rows is in it.
    #[inline]
    pub fn meets(&self, rows: Range<i32>) -> bool {
        rows.end > self.top && rows.start < self.top + self.rows.len() as i32
    }

    /// Colours one pixel.
    #[inline]
    pub fn set(&mut self, x: i32, y: i32, colour: Rgb565) {
        let row = self.rows.get_mut(y.wrapping_sub(self.top) as usize);
        if let Some(pixel) = row.and_then(|row| row.get_mut(x as usize)) {
            *pixel = colour.to_be_bytes();
        }
    }
}

impl OriginDimensions for Band<'_> {
    fn size(&self) -> Size {
        Size::new_equal(SIDE as u32)
    }
}

impl DrawTarget for Band<'_> {
    type Color = Rgb565;
    type Error = Infallible;

    fn draw_iter<I>(&mut self, pixels: I) -> Result<(), Infallible>
    where
        I: IntoIterator<Item = Pixel<Rgb565>>,
    {
        let set = |Pixel(point, colour): Pixel<Rgb565>| self.set(point.x, point.y, colour);
        pixels.into_iter().for_each(set);
        Ok(())
    }
}
