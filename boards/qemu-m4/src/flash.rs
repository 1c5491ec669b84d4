//! A file of the host as NOR flash, since the machine has none.

use core::ffi::CStr;

use embedded_storage::nor_flash::{
    ErrorType, NorFlash, NorFlashErrorKind, ReadNorFlash, check_erase, check_read, check_write,
};
use semihosting::fs::File;
use semihosting::io::{self, Read, Seek, SeekFrom, Write};

const PIECE_BYTES: usize = 256;

/// Two sectors like the last of an STM32F405, which outlast the run. A write only clears bits.
pub struct FileFlash(File);

fn failed(_: io::Error) -> NorFlashErrorKind {
    NorFlashErrorKind::Other
}

impl FileFlash {
    /// Its size.
    pub const BYTES: u32 = 2 * Self::ERASE_SIZE as u32;

    /// Opens a file in QEMU's folder. One that is missing, or of another size, starts erased.
    pub fn open(name: &CStr) -> Result<Self, NorFlashErrorKind> {
        let mut options = File::options();
        if let Ok(file) = options.read(true).write(true).open(name)
            && file.metadata().map_err(failed)?.len() == u64::from(Self::BYTES)
        {
            return Ok(Self(file));
        }
        let mut flash = Self(
            options
                .create(true)
                .truncate(true)
                .open(name)
                .map_err(failed)?,
        );
        flash.erase(0, Self::BYTES)?;
        Ok(flash)
    }

    fn at(&mut self, offset: u32) -> Result<&mut File, NorFlashErrorKind> {
        self.0
            .seek(SeekFrom::Start(offset.into()))
            .map_err(failed)?;
        Ok(&mut self.0)
    }
}

impl ErrorType for FileFlash {
    type Error = NorFlashErrorKind;
}

impl ReadNorFlash for FileFlash {
    const READ_SIZE: usize = 1;

    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), Self::Error> {
        check_read(self, offset, bytes.len())?;
        self.at(offset)?.read_exact(bytes).map_err(failed)
    }

    fn capacity(&self) -> usize {
        Self::BYTES as usize
    }
}

impl NorFlash for FileFlash {
    const WRITE_SIZE: usize = 1;
    const ERASE_SIZE: usize = 128 * 1024;

    fn erase(&mut self, from: u32, to: u32) -> Result<(), Self::Error> {
        check_erase(self, from, to)?;
        let (file, mut pieces) = (self.at(from)?, (from..to).step_by(PIECE_BYTES));
        pieces.try_for_each(|_| file.write_all(&[0xff; PIECE_BYTES]).map_err(failed))
    }

    fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), Self::Error> {
        check_write(self, offset, bytes.len())?;
        for (piece, at) in bytes
            .chunks(PIECE_BYTES)
            .zip((offset..).step_by(PIECE_BYTES))
        {
            let cells = &mut [0; PIECE_BYTES][..piece.len()];
            self.read(at, cells)?;
            cells
                .iter_mut()
                .zip(piece)
                .for_each(|(cell, byte)| *cell &= byte);
            self.at(at)?.write_all(cells).map_err(failed)?;
        }
        Ok(())
    }
}
