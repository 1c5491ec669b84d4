//! A link and a flash that may answer anything, also more bytes than they were asked for.

use core::hint::black_box;

use embedded_io::{ErrorKind, ErrorType, Read, ReadReady, Seek, SeekFrom, Write, WriteReady};
use embedded_storage::nor_flash::{self, NorFlash, NorFlashErrorKind, ReadNorFlash};

fn anything<T: Default, E>(arguments: impl Sized) -> Result<T, E> {
    black_box(arguments);
    black_box(Ok(T::default()))
}

pub struct Port;

impl ErrorType for Port {
    type Error = ErrorKind;
}

impl Read for Port {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, ErrorKind> {
        anything(buffer)
    }
}

impl ReadReady for Port {
    fn read_ready(&mut self) -> Result<bool, ErrorKind> {
        anything(())
    }
}

impl Write for Port {
    fn write(&mut self, bytes: &[u8]) -> Result<usize, ErrorKind> {
        anything(bytes)
    }

    fn flush(&mut self) -> Result<(), ErrorKind> {
        anything(())
    }
}

impl WriteReady for Port {
    fn write_ready(&mut self) -> Result<bool, ErrorKind> {
        anything(())
    }
}

impl Seek for Port {
    fn seek(&mut self, place: SeekFrom) -> Result<u64, ErrorKind> {
        anything(place)
    }
}

pub struct Chip<const READ: usize, const WRITE: usize>;

impl<const READ: usize, const WRITE: usize> nor_flash::ErrorType for Chip<READ, WRITE> {
    type Error = NorFlashErrorKind;
}

impl<const READ: usize, const WRITE: usize> ReadNorFlash for Chip<READ, WRITE> {
    const READ_SIZE: usize = READ;

    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), Self::Error> {
        anything((offset, bytes))
    }

    fn capacity(&self) -> usize {
        black_box(0)
    }
}

impl<const READ: usize, const WRITE: usize> NorFlash for Chip<READ, WRITE> {
    const WRITE_SIZE: usize = WRITE;
    const ERASE_SIZE: usize = 4096;

    fn erase(&mut self, from: u32, to: u32) -> Result<(), Self::Error> {
        anything((from, to))
    }

    fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), Self::Error> {
        anything((offset, bytes))
    }
}
