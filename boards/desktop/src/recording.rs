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
    size: [u16; 2],
    frame: Duration,
    /// The picture before, as indices of the palette.
    shown: Vec<u8>,
}

/// The index of a pixel that stays as it is. A frame that is mostly these is small.
const UNCHANGED: u8 = 216;

fn cannot_write(path: &Path) -> String {
    format!("cannot write the GIF to {path:?}")
}

impl<'p> Recording<'p> {
    /// For pictures of this width and height, each of which lasts for `frame`.
    pub fn create(path: &'p Path, size: [u16; 2], frame: Duration) -> Result<Self> {
        let start = || {
            let cube = (0..216).flat_map(|index| [index / 36, index / 6 % 6, index % 6]);
            let palette: Vec<u8> = cube.map(|level| level * 51).collect();
            let file = BufWriter::new(File::create(path)?);
            let mut encoder = Encoder::new(file, size[0], size[1], &palette)?;
            encoder.set_repeat(Repeat::Infinite)?;
            anyhow::Ok(Self {
                encoder,
                path,
                size,
                frame,
                shown: vec![UNCHANGED; usize::from(size[0]) * usize::from(size[1])],
            })
        };
        start().with_context(|| cannot_write(path))
    }

    /// Adds a picture of its size.
    pub fn add(&mut self, picture: &Picture) -> Result<()> {
        let indices = picture.colours.iter().copied().map(cube_index);
        let changed = |(index, shown)| {
            if std::mem::replace(shown, index) == index {
                UNCHANGED
            } else {
                index
            }
        };
        let pixels: Vec<u8> = indices.zip(&mut self.shown).map(changed).collect();
        let mut frame =
            Frame::from_indexed_pixels(self.size[0], self.size[1], pixels, Some(UNCHANGED));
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
