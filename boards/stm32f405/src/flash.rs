//! The chip's own flash, as a place for snapshots.

use core::ops::Range;

use embedded_storage::nor_flash::{ErrorType, NorFlash, ReadNorFlash};
use stm32f4xx_hal::flash::{Error, FlashExt, UnlockedFlash};
use stm32f4xx_hal::pac::FLASH;

/// Sectors 10 and 11, from the start of the flash. `memory.x` leaves them out.
pub const SNAPSHOTS: Range<u32> = 768 * 1024..1024 * 1024;

/// The flash, which is locked except while it is erased or written. The chip has one bank, so the
/// core and its interrupts stand still meanwhile. DMA into SRAM goes on.
pub struct Internal(pub FLASH);

impl Internal {
    fn change(
        &mut self,
        change: impl FnOnce(&mut UnlockedFlash<'_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        // The HAL never clears these, so one failure would count against all that follows.
        self.0.sr().write(|w| {
            w.pgserr().clear().pgperr().clear().pgaerr().clear();
            w.wrperr().clear().operr().clear()
        });
        let outcome = change(&mut self.0.unlocked());
        // Nor does it empty the data cache, which can be reset only while it is off.
        let (acr, was_on) = (self.0.acr(), self.0.acr().read().dcen().bit());
        acr.modify(|_, w| w.dcen().clear_bit());
        acr.modify(|_, w| w.dcrst().set_bit());
        acr.modify(|_, w| w.dcrst().clear_bit());
        acr.modify(|_, w| w.dcen().bit(was_on));
        outcome
    }
}

impl ErrorType for Internal {
    type Error = Error;
}

impl ReadNorFlash for Internal {
    const READ_SIZE: usize = 1;

    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), Error> {
        let rest = FlashExt::read(&self.0).get(offset as usize..);
        let stored = rest.and_then(|rest| rest.get(..bytes.len()));
        bytes.copy_from_slice(stored.ok_or(Error::Operation)?);
        Ok(())
    }

    fn capacity(&self) -> usize {
        self.0.len()
    }
}

impl NorFlash for Internal {
    const WRITE_SIZE: usize = UnlockedFlash::WRITE_SIZE;
    const ERASE_SIZE: usize = UnlockedFlash::ERASE_SIZE;

    fn erase(&mut self, from: u32, to: u32) -> Result<(), Error> {
        self.change(|flash| NorFlash::erase(flash, from, to))
    }

    fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), Error> {
        self.change(|flash| flash.write(offset, bytes))
    }
}
