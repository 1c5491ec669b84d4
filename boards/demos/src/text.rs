//! A display for boards that have only a log.

use core::convert::Infallible;

use embedded_graphics::pixelcolor::Rgb888;
use embedded_graphics::prelude::{DrawTarget, OriginDimensions, Pixel, Size};

const COLUMNS: usize = 48;
const ROWS: usize = 16;
/// A cell's character by how often it was drawn on.
const SHADES: &[u8] = b" .:-=+*#%@";

/// A small screen of characters, each denser the more pixels were drawn on it.
pub struct TextScreen([[u8; COLUMNS]; ROWS]);

impl Default for TextScreen {
    fn default() -> Self {
        Self([[0; COLUMNS]; ROWS])
    }
}

impl TextScreen {
    /// Calls `print` with each line, from the top.
    pub fn print(&self, mut print: impl FnMut(&str)) {
        for row in &self.0 {
            let mut line = [b'|'; COLUMNS + 2];
            for (character, &hits) in line.iter_mut().skip(1).zip(row) {
                *character = *SHADES.get(usize::from(hits)).unwrap_or(&b'@');
            }
            if let Ok(line) = core::str::from_utf8(&line) {
                print(line);
            }
        }
    }
}

impl OriginDimensions for TextScreen {
    fn size(&self) -> Size {
        Size::new(COLUMNS as u32, ROWS as u32)
    }
}

impl DrawTarget for TextScreen {
    type Color = Rgb888;
    type Error = Infallible;

    fn draw_iter<I>(&mut self, pixels: I) -> Result<(), Infallible>
    where
        I: IntoIterator<Item = Pixel<Rgb888>>,
    {
        for Pixel(point, _) in pixels {
            let row = self.0.get_mut(point.y as usize);
            if let Some(hits) = row.and_then(|row| row.get_mut(point.x as usize)) {
                *hits = hits.saturating_add(1);
            }
        }
        Ok(())
    }
}
