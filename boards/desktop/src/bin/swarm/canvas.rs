//! A display on which light adds up, since many particles share a pixel.

use std::convert::Infallible;

use ecs_desktop::Picture;
use embedded_graphics::pixelcolor::{Rgb888, RgbColor};
use embedded_graphics::prelude::{DrawTarget, OriginDimensions, Pixel, Size};

pub struct Canvas {
    size: Size,
    light: Vec<[u32; 3]>,
    /// The light at which a channel is half bright.
    half: f32,
}

impl Canvas {
    /// A black canvas, exposed for this many particles.
    pub fn new(size: Size, particles: usize) -> Self {
        let pixels = size.width as usize * size.height as usize;
        Self {
            size,
            light: vec![[0; 3]; pixels],
            half: (500.0 * particles as f32 / pixels as f32).max(60.0),
        }
    }

    pub fn picture(&self) -> Picture {
        let level = |light: u32| (255.0 * light as f32 / (light as f32 + self.half)) as u8;
        Picture {
            width: self.size.width as usize,
            colours: self.light.iter().map(|pixel| pixel.map(level)).collect(),
        }
    }
}

impl OriginDimensions for Canvas {
    fn size(&self) -> Size {
        self.size
    }
}

impl DrawTarget for Canvas {
    type Color = Rgb888;
    type Error = Infallible;

    fn draw_iter<I>(&mut self, pixels: I) -> Result<(), Infallible>
    where
        I: IntoIterator<Item = Pixel<Rgb888>>,
    {
        let Size { width, height } = self.size;
        pixels.into_iter().for_each(|Pixel(point, colour)| {
            if let Ok((x, y)) = <(u32, u32)>::try_from(point)
                && x < width
                && y < height
            {
                let pixel = &mut self.light[y as usize * width as usize + x as usize];
                for (light, channel) in pixel.iter_mut().zip([colour.r(), colour.g(), colour.b()]) {
                    *light = light.saturating_add(channel.into());
                }
            }
        });
        Ok(())
    }
}
