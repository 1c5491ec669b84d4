//! Recording frames as an animated GIF.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};

use gif::{Encoder, Frame, Repeat};

use crate::picture::{Picture, cube_index};

/// A GIF that is being written.
pub struct Recording<'p> {
    encoder: Encoder<BufWriter<File>>,
    path: &'p Path,
    side: u16,
    frame: Duration,
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write the GIF to {path:?}")
}

impl<'p> Recording<'p> {
    /// For square pictures, each of which lasts for `frame`.
    pub fn create(path: &'p Path, side: u16, frame: Duration) -> Result<Self> {
        let start = || {
            let cube = (0..216).flat_map(|index| [index / 36, index / 6 % 6, index % 6]);
            let palette: Vec<u8> = cube.map(|level| level * 51).collect();
            let file = BufWriter::new(File::create(path)?);
            let mut encoder = Encoder::new(file, side, side, &palette)?;
            encoder.set_repeat(Repeat::Infinite)?;
            anyhow::Ok(Self {
                encoder,
                path,
                side,
                frame,
            })
        };
        start().with_context(|| cannot_write(path))
    }

    /// Adds a picture of its size.
    pub fn add(&mut self, picture: &Picture) -> Result<()> {
        let pixels: Vec<u8> = picture.colours.iter().copied().map(cube_index).collect();
        let mut frame = Frame::from_indexed_pixels(self.side, self.side, pixels, None);
        frame.delay = (self.frame.as_millis() / 10) as u16;
        let written = self.encoder.write_frame(&frame);
        written.with_context(|| cannot_write(self.path))
    }

    /// Ends the file.
    pub fn finish(self) -> Result<()> {
        let Self { encoder, path, .. } = self;
        let end = || anyhow::Ok(encoder.into_inner()?.flush()?);
        end().with_context(|| cannot_write(path))
    }
}
