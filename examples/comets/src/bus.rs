//! QEMU has no SPI for the micro:bit. On a real one, the `SpiBus` of its HAL takes this one's place.

use core::convert::Infallible;

use embedded_hal::spi::{ErrorType, SpiBus};

/// A bus that sums up what it is sent, and reads zeros.
#[derive(Default)]
pub struct Bus {
    pub writes: u32,
    pub bytes: usize,
    pub checksum: u32,
}

impl ErrorType for Bus {
    type Error = Infallible;
}

impl SpiBus for Bus {
    fn write(&mut self, words: &[u8]) -> Result<(), Infallible> {
        self.writes += 1;
        self.bytes += words.len();
        for &word in words {
            self.checksum = self.checksum.wrapping_mul(31).wrapping_add(word.into());
        }
        Ok(())
    }

    fn read(&mut self, words: &mut [u8]) -> Result<(), Infallible> {
        words.fill(0);
        Ok(())
    }

    fn transfer(&mut self, read: &mut [u8], write: &[u8]) -> Result<(), Infallible> {
        self.write(write)?;
        self.read(read)
    }

    fn transfer_in_place(&mut self, words: &mut [u8]) -> Result<(), Infallible> {
        self.write(words)?;
        self.read(words)
    }

    fn flush(&mut self) -> Result<(), Infallible> {
        Ok(())
    }
}
