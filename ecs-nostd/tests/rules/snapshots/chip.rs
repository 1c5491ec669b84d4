//! NOR flash that loses its power at any byte. The fuzz targets use it too.

use embedded_storage::nor_flash::{
    ErrorType, NorFlash, NorFlashErrorKind, ReadNorFlash, check_erase, check_read, check_write,
};

pub const SECTOR: usize = 512;
pub const CHIP_BYTES: usize = 8 * SECTOR;
/// A sector that is not ours, then two halves of three, then another.
pub const RANGE: std::ops::Range<u32> = 512..3584;

/// It reads `R` bytes at once and writes `W`, each word once per erasure. With `ECC`, a word that a cut
/// has left half done cannot be read.
#[derive(Clone)]
pub struct Chip<const R: usize, const W: usize, const ECC: bool> {
    pub bytes: Vec<u8>,
    pub is_erased: Vec<bool>,
    pub is_torn: Vec<bool>,
    /// The bytes that it writes or erases before the cut.
    pub power: usize,
    pub erasures: usize,
    /// A byte that does not take a write.
    pub worn: Option<usize>,
}

pub type Plain = Chip<1, 4, false>;

impl<const R: usize, const W: usize, const ECC: bool> Chip<R, W, ECC> {
    pub fn new() -> Self {
        Self {
            bytes: vec![0x5a; CHIP_BYTES],
            is_erased: vec![false; CHIP_BYTES],
            is_torn: vec![false; CHIP_BYTES],
            power: usize::MAX,
            erasures: 0,
            worn: None,
        }
    }

    pub fn holding(bytes: &[u8]) -> Self {
        Self {
            bytes: bytes.to_vec(),
            ..Self::new()
        }
    }

    fn set(&mut self, at: usize, byte: u8) -> Result<(), NorFlashErrorKind> {
        assert!(RANGE.contains(&(at as u32)));
        self.is_torn[at] = self.power == 0;
        if self.is_torn[at] {
            // Some of its bits have got there.
            self.bytes[at] ^= (self.bytes[at] ^ byte) & (at * 37) as u8;
            return Err(NorFlashErrorKind::Other);
        }
        (self.bytes[at], self.power) = (byte, self.power - 1);
        Ok(())
    }
}

impl<const R: usize, const W: usize, const ECC: bool> ErrorType for Chip<R, W, ECC> {
    type Error = NorFlashErrorKind;
}

impl<const R: usize, const W: usize, const ECC: bool> ReadNorFlash for Chip<R, W, ECC> {
    const READ_SIZE: usize = R;

    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), NorFlashErrorKind> {
        check_read(self, offset, bytes.len()).unwrap();
        let range = offset as usize..offset as usize + bytes.len();
        if ECC && self.is_torn[range.clone()].contains(&true) {
            return Err(NorFlashErrorKind::Other);
        }
        bytes.copy_from_slice(&self.bytes[range]);
        Ok(())
    }

    fn capacity(&self) -> usize {
        self.bytes.len()
    }
}

impl<const R: usize, const W: usize, const ECC: bool> NorFlash for Chip<R, W, ECC> {
    const WRITE_SIZE: usize = W;
    const ERASE_SIZE: usize = SECTOR;

    fn erase(&mut self, from: u32, to: u32) -> Result<(), NorFlashErrorKind> {
        check_erase(self, from, to).unwrap();
        self.erasures += (to - from) as usize / SECTOR;
        // From the end, so that a cut can leave an old seal before a damaged snapshot.
        for at in (from as usize..to as usize).rev() {
            self.set(at, 0xff)?;
        }
        self.is_erased[from as usize..to as usize].fill(true);
        Ok(())
    }

    fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), NorFlashErrorKind> {
        check_write(self, offset, bytes.len()).unwrap();
        for (at, &byte) in (offset as usize..).zip(bytes) {
            assert!(
                std::mem::take(&mut self.is_erased[at]),
                "byte {at} is not erased"
            );
            self.set(at, if self.worn == Some(at) { !byte } else { byte })?;
        }
        Ok(())
    }
}
