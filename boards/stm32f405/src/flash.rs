//! The chip's own flash, as a place for snapshots.

use core::ops::Range;

use ecs_nostd::snapshot::{self, Catalog, Flash};
use ecs_nostd::{Schema, World};
use embedded_storage::nor_flash::{ErrorType, NorFlash, ReadNorFlash};
use stm32f4xx_hal::flash::{Error, FlashExt};
use stm32f4xx_hal::pac::FLASH;

/// Sectors 1 and 2, from the start of the flash. They are of the smallest size, which is the quickest to erase.
/// `memory.x` leaves them out.
pub const SNAPSHOTS: Range<u32> = 16 * 1024..48 * 1024;
/// Sectors 10 and 11, where release 0.1 keeps its snapshots. They are only read, and `memory.x` leaves them out too.
const OLD_SNAPSHOTS: Range<u32> = 768 * 1024..1024 * 1024;

/// Opens [`SNAPSHOTS`]. If it has no save and release 0.1 has left one, that is copied by way of `world`,
/// which takes an erasure.
pub fn open<S: Schema>(
    chip: Internal,
    catalog: &Catalog<S>,
    world: &mut World<S>,
) -> Result<Flash<Internal>, snapshot::Error> {
    let flash = Flash::open(chip, SNAPSHOTS)?;
    if flash.newest().is_some() {
        return Ok(flash);
    }
    let mut old = Flash::open(flash.release(), OLD_SNAPSHOTS)?;
    let restored = old.restore(catalog, world);
    let mut flash = Flash::open(old.release(), SNAPSHOTS)?;
    match restored.map(|summary| summary.map(|_| flash.save(catalog.saver(world)))) {
        Ok(None) => {}
        Ok(Some(Ok(_))) => defmt::println!("copied the save of release 0.1"),
        Ok(Some(Err(error))) => defmt::error!("the save of release 0.1 is not copied: {}", error),
        Err(error) => defmt::error!("the save of release 0.1 does not load: {}", error),
    }
    Ok(flash)
}

/// The flash, of which only [`SNAPSHOTS`] can be changed. The chip has one bank, so the core and its
/// interrupts stand still meanwhile. DMA into SRAM goes on.
///
/// It erases and writes 32 bits at a time, which needs a supply of at least 2.7 V. The HAL's 8 are slower.
pub struct Internal(pub FLASH);

impl Internal {
    /// Unlocks the flash for a `change` of `range`.
    fn change(
        &mut self,
        range: Range<u32>,
        change: impl FnOnce(&FLASH) -> Result<(), Error>,
    ) -> Result<(), Error> {
        if range.start < SNAPSHOTS.start || range.end > SNAPSHOTS.end || range.start > range.end {
            return Err(Error::WriteProtection);
        }
        let flash = &self.0;
        // These stay set, so one failure would count against all that follows.
        flash.sr().write(|w| {
            w.pgserr().clear().pgperr().clear().pgaerr().clear();
            w.wrperr().clear().operr().clear()
        });
        for key in [0x4567_0123, 0xcdef_89ab] {
            flash.keyr().write(|w| w.key().set(key));
        }
        let outcome = change(flash);
        flash.cr().write(|w| w.lock().set_bit());
        // The data cache may hold the old bytes, and can be reset only while it is off.
        let (acr, was_on) = (flash.acr(), flash.acr().read().dcen().bit());
        acr.modify(|_, w| w.dcen().clear_bit());
        acr.modify(|_, w| w.dcrst().set_bit());
        acr.modify(|_, w| w.dcrst().clear_bit());
        acr.modify(|_, w| w.dcen().bit(was_on));
        outcome
    }
}

/// Waits for the end of an erasure or a write.
fn finish(flash: &FLASH) -> Result<(), Error> {
    cortex_m::asm::dsb();
    while flash.sr().read().bsy().bit() {}
    let status = flash.sr().read();
    let errors = [
        (status.pgserr().bit(), Error::ProgrammingSequence),
        (status.pgperr().bit(), Error::ProgrammingParallelism),
        (status.pgaerr().bit(), Error::ProgrammingAlignment),
        (status.wrperr().bit(), Error::WriteProtection),
        (status.operr().bit(), Error::Operation),
    ];
    let error = errors.into_iter().find(|&(is_set, _)| is_set);
    error.map_or(Ok(()), |(_, error)| Err(error))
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
    const WRITE_SIZE: usize = 4;
    const ERASE_SIZE: usize = 16 * 1024;

    fn erase(&mut self, from: u32, to: u32) -> Result<(), Error> {
        const SECTOR: u32 = Internal::ERASE_SIZE as u32;
        if !(from | to).is_multiple_of(SECTOR) {
            return Err(Error::ProgrammingAlignment);
        }
        self.change(from..to, |flash| {
            (from / SECTOR..to / SECTOR).try_for_each(|sector| {
                flash.cr().write(|w| {
                    w.lock().clear_bit().psize().psize32().ser().set_bit();
                    // SAFETY: `change` has found this sector in `SNAPSHOTS`, which holds nothing of the program.
                    unsafe { w.snb().bits(sector as u8) }
                });
                flash.cr().modify(|_, w| w.strt().set_bit());
                finish(flash)
            })
        })
    }

    fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), Error> {
        let ((words, []), 0) = (bytes.as_chunks(), offset % 4) else {
            return Err(Error::ProgrammingAlignment);
        };
        let end = offset.saturating_add(bytes.len() as u32);
        self.change(offset..end, |flash| {
            let control = flash.cr();
            control.write(|w| w.lock().clear_bit().psize().psize32().pg().set_bit());
            let places = (flash.address() + offset as usize..).step_by(4);
            places.zip(words).try_for_each(|(place, &word)| {
                // SAFETY: this is an aligned word of `SNAPSHOTS`, and `self` holds the only way to borrow those.
                unsafe { (place as *mut u32).write_volatile(u32::from_le_bytes(word)) };
                finish(flash)
            })
        })
    }
}
