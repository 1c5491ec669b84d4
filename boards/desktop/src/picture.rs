//! A frame of a demo.

use std::convert::Infallible;

use embedded_graphics::pixelcolor::{Rgb888, RgbColor};
use embedded_graphics::prelude::{DrawTarget, OriginDimensions, Pixel, Size};

/// Red, green and blue.
pub type Colour = [u8; 3];

/// The index of a colour in a cube of six levels per channel.
pub fn cube_index(colour: Colour) -> u8 {
    let level = |channel: u8| ((u16::from(channel) + 25) / 51) as u8;
    colour
        .into_iter()
        .fold(0, |index, channel| index * 6 + level(channel))
}

/// A frame of a demo.
pub struct Picture {
    /// The pixels of a row.
    pub width: usize,
    /// Its pixels, row by row.
    pub colours: Vec<Colour>,
}

impl Picture {
    /// One of a single colour.
    pub fn filled(width: usize, height: usize, colour: Colour) -> Self {
        Self {
            width,
            colours: vec![colour; width * height],
        }
    }

    /// A square picture with a smaller `side`. Each pixel is the brightest of those that it stands
    /// for, so that nothing small is lost.
    pub fn shrunk(&self, side: usize) -> Self {
        let mut colours = vec![[0; 3]; side * side];
        let brightness = |colour: Colour| colour.map(u16::from).iter().sum::<u16>();
        for (index, &colour) in self.colours.iter().enumerate() {
            let [x, y] = [index % self.width, index / self.width].map(|at| at * side / self.width);
            let pixel = &mut colours[y * side + x];
            *pixel = std::cmp::max_by_key(*pixel, colour, |&colour| brightness(colour));
        }
        Self {
            width: side,
            colours,
        }
    }
}

impl OriginDimensions for Picture {
    fn size(&self) -> Size {
        Size::new(self.width as u32, (self.colours.len() / self.width) as u32)
    }
}

impl DrawTarget for Picture {
    type Color = Rgb888;
    type Error = Infallible;

    fn draw_iter<I: IntoIterator<Item = Pixel<Rgb888>>>(
        &mut self,
        pixels: I,
    ) -> Result<(), Infallible> {
        for Pixel(point, colour) in pixels {
            if let (Ok(x), Ok(y)) = (usize::try_from(point.x), usize::try_from(point.y))
                && x < self.width
                && let Some(pixel) = self.colours.get_mut(y * self.width + x)
            {
                *pixel = [colour.r(), colour.g(), colour.b()];
            }
        }
        Ok(())
    }
}
