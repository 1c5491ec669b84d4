//! Recording frames as an animated GIF.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result};
use embedded_graphics::prelude::Size;
use gif::{Encoder, Frame, Repeat};

use crate::FRAME;
use crate::canvas::{Canvas, cube_index};

const SIDE: u16 = 320;

pub struct Recording<'p> {
    encoder: Encoder<BufWriter<File>>,
    path: &'p Path,
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write the GIF to {path:?}")
}

impl<'p> Recording<'p> {
    pub const SIZE: Size = Size::new_equal(SIDE as u32);

    pub fn create(path: &'p Path) -> Result<Self> {
        let start = || {
            let cube = (0..216).flat_map(|index| [index / 36, index / 6 % 6, index % 6]);
            let palette: Vec<u8> = cube.map(|level| level * 51).collect();
            let file = BufWriter::new(File::create(path)?);
            let mut encoder = Encoder::new(file, SIDE, SIDE, &palette)?;
            encoder.set_repeat(Repeat::Infinite)?;
            anyhow::Ok(Self { encoder, path })
        };
        start().with_context(|| cannot_write(path))
    }

    /// Adds a canvas of [`SIZE`](Self::SIZE).
    pub fn add(&mut self, canvas: &Canvas) -> Result<()> {
        let pixels: Vec<u8> = canvas.colours().map(cube_index).collect();
        let mut frame = Frame::from_indexed_pixels(SIDE, SIDE, pixels, None);
        frame.delay = (FRAME.as_millis() / 10) as u16;
        let written = self.encoder.write_frame(&frame);
        written.with_context(|| cannot_write(self.path))
    }

    pub fn finish(self) -> Result<()> {
        let Self { encoder, path } = self;
        let end = || anyhow::Ok(encoder.into_inner()?.flush()?);
        end().with_context(|| cannot_write(path))
    }
}
