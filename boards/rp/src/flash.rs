//! The sectors of the board's flash that `memory.x` sets aside.

use core::arch::naked_asm;

use embedded_storage::nor_flash::{
    ErrorType, NorFlash, NorFlashErrorKind, ReadNorFlash, check_erase, check_read, check_write,
};

use crate::park;

/// Where the flash is mapped.
const MAPPED_AT: usize = 0x1000_0000;
/// The ROM programs whole pages.
const PAGE_BYTES: usize = 256;
/// The flash chip's command that erases a sector.
const ERASE_SECTOR: usize = 0x20;

unsafe extern "C" {
    static _saves_start: u8;
    static _saves_end: u8;
}

/// The boot ROM's functions for the flash, as the HAL's `rom_data` finds them.
pub struct Rom {
    /// `connect_internal_flash`
    pub connect: unsafe extern "C" fn(),
    /// `flash_exit_xip`
    pub unmap: unsafe extern "C" fn(),
    /// `flash_range_erase`
    pub erase: unsafe extern "C" fn(u32, usize, u32, u8),
    /// `flash_range_program`
    pub program: unsafe extern "C" fn(u32, *const u8, usize),
    /// `flash_flush_cache`
    pub flush_cache: unsafe extern "C" fn(),
    /// The code that has mapped the flash at its full speed after the reset. It runs from a copy.
    pub map: *const [u32; 64],
}

/// The sectors for saves, with offsets from the first of them. It stays on the first core.
///
/// Both cores and their interrupts stand still during an erasure or a write. DMA goes on, and must not
/// read the flash. The second core must be able to take an interrupt, so do not write from a critical
/// section that it may be waiting for with its interrupts masked.
pub struct Flash(Rom);

/// A function's four arguments, and its address.
#[repr(C)]
struct Call([usize; 4], usize);

impl Flash {
    /// The flash of a chip with this ROM.
    ///
    /// # Safety
    ///
    /// `rom` is this chip's, the caller is the first core, the second [listens](crate::listen) or is about to,
    /// and there is no other `Flash`.
    pub unsafe fn new(rom: Rom) -> Self {
        Self(rom)
    }

    fn address(offset: u32) -> usize {
        (&raw const _saves_start).addr() + offset as usize
    }

    /// Calls one of the ROM's functions with the place of `offset` in the whole flash, and three more arguments.
    ///
    /// # Safety
    ///
    /// With these arguments, `function` changes nothing but the sectors for saves, and reads only RAM.
    unsafe fn change(&mut self, function: usize, offset: u32, [b, c, d]: [usize; 3]) {
        let Self(rom) = self;
        // SAFETY: `new` was given the address of this code, which nothing changes.
        let map = unsafe { rom.map.read() };
        let plain = |function| Call([0; 4], function);
        let calls = [
            plain(rom.connect as usize),
            plain(rom.unmap as usize),
            Call([Self::address(offset) - MAPPED_AT, b, c, d], function),
            plain(rom.flush_cache as usize),
            // The lowest bit marks Thumb code.
            plain(map.as_ptr().expose_provenance() | 1),
        ];
        let calls = calls.as_ptr_range();
        // SAFETY: this is the sequence that the data sheets give. Neither core runs from the flash or takes
        // an interrupt until its last call has mapped the flash again.
        park::during(|| unsafe { call_from_ram(calls.start, calls.end) });
    }
}

/// Makes each of the calls from `first` up to `end`.
///
/// # Safety
///
/// There is at least one, and each is sound.
#[unsafe(naked)]
#[unsafe(link_section = ".data.ecs_rp.call_from_ram")]
unsafe extern "C" fn call_from_ram(first: *const Call, end: *const Call) {
    naked_asm!(
        "push {{r4, r5, r6, lr}}
         movs r5, r0
         movs r6, r1
         dsb
         isb
      2: ldmia r5!, {{r0, r1, r2, r3, r4}}
         blx r4
         cmp r5, r6
         bne 2b
         pop {{r4, r5, r6, pc}}"
    )
}

impl ErrorType for Flash {
    type Error = NorFlashErrorKind;
}

impl ReadNorFlash for Flash {
    const READ_SIZE: usize = 1;

    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), NorFlashErrorKind> {
        check_read(self, offset, bytes.len())?;
        for (address, byte) in (Self::address(offset)..).zip(bytes) {
            // SAFETY: the address is in the sectors for saves, which are mapped except during `change`.
            *byte = unsafe { (address as *const u8).read_volatile() };
        }
        Ok(())
    }

    fn capacity(&self) -> usize {
        (&raw const _saves_end).addr() - Self::address(0)
    }
}

impl NorFlash for Flash {
    const WRITE_SIZE: usize = 1;
    const ERASE_SIZE: usize = 4096;

    fn erase(&mut self, from: u32, to: u32) -> Result<(), NorFlashErrorKind> {
        check_erase(self, from, to)?;
        for sector in (from..to).step_by(Self::ERASE_SIZE) {
            let arguments = [Self::ERASE_SIZE, Self::ERASE_SIZE, ERASE_SECTOR];
            // SAFETY: `check_erase` has found this to be a whole one of the sectors for saves.
            unsafe { self.change(self.0.erase as usize, sector, arguments) };
        }
        Ok(())
    }

    fn write(&mut self, mut offset: u32, mut bytes: &[u8]) -> Result<(), NorFlashErrorKind> {
        check_write(self, offset, bytes.len())?;
        while !bytes.is_empty() {
            let within = offset as usize % PAGE_BYTES;
            let (part, rest) = bytes.split_at(bytes.len().min(PAGE_BYTES - within));
            // Programming 0xff leaves a byte as it is.
            let mut page = [0xff; PAGE_BYTES];
            page[within..][..part.len()].copy_from_slice(part);
            let arguments = [page.as_ptr().expose_provenance(), PAGE_BYTES, 0];
            // SAFETY: `check_write` has found this page in the sectors for saves, and its bytes are on the stack.
            unsafe { self.change(self.0.program as usize, offset - within as u32, arguments) };
            (offset, bytes) = (offset + part.len() as u32, rest);
        }
        Ok(())
    }
}
