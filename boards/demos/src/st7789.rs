//! An ST7789 display of 240 × 240 pixels, alone on its SPI bus, to which a board sends strips.

use core::convert::Infallible;

use embedded_hal::delay::DelayNs;
use embedded_hal::digital::OutputPin;
use embedded_hal::spi::SpiBus;
use mipidsi::interface::Interface;
use mipidsi::options::{ColorInversion, Orientation, Rotation};
use mipidsi::{Builder, models};

use crate::Error;
use crate::screen::SIDE;

const WRITE_MEMORY: u8 = 0x2c;

/// The display's bus, and its pin that is low for a command. Its chip select stays low.
pub struct Link<'a, B, P>(pub &'a mut B, pub &'a mut P);

impl<B: SpiBus<Error = Infallible>, P: OutputPin<Error = Infallible>> Link<'_, B, P> {
    /// Resets and wakes the display, which takes 0.3 s, and makes all of it the place for pixels.
    pub fn start(self, reset: &mut impl OutputPin, delay: &mut impl DelayNs) -> Result<(), Error> {
        let side = SIDE as u16;
        let builder = Builder::new(models::ST7789, self)
            .display_size(side, side)
            .orientation(Orientation::new().rotate(Rotation::Deg90))
            .invert_colors(ColorInversion::Inverted)
            .reset_pin(reset);
        let mut display = builder.init(delay).map_err(|_| Error::Display)?;
        let Ok(()) = display.set_pixels(0, 0, side - 1, side - 1, []);
        Ok(())
    }

    /// Makes the next bytes on the bus the pixels from the top left.
    pub fn start_frame(mut self) {
        let Ok(()) = self.send_command(WRITE_MEMORY, &[]);
    }
}

impl<B: SpiBus<Error = Infallible>, P: OutputPin<Error = Infallible>> Interface for Link<'_, B, P> {
    type Word = u8;
    type Error = Infallible;

    /// The pin changes only while the bus is idle. A DMA transfer ends before its last bytes have left.
    fn send_command(&mut self, command: u8, arguments: &[u8]) -> Result<(), Infallible> {
        let Self(bus, pin) = self;
        bus.flush()?;
        pin.set_low()?;
        bus.write(&[command])?;
        bus.flush()?;
        pin.set_high()?;
        bus.write(arguments)
    }

    fn send_pixels<const N: usize>(
        &mut self,
        pixels: impl IntoIterator<Item = [u8; N]>,
    ) -> Result<(), Infallible> {
        pixels
            .into_iter()
            .try_for_each(|pixel| self.0.write(&pixel))
    }

    fn send_repeated_pixel<const N: usize>(
        &mut self,
        pixel: [u8; N],
        count: u32,
    ) -> Result<(), Infallible> {
        self.send_pixels((0..count).map(|_| pixel))
    }
}
