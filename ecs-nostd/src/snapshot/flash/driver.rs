//! Reading and writing any bytes of the range, through a driver that takes whole words.

use ecs_nostd_macros::also_blocking;
use embedded_storage::nor_flash::{NorFlash, NorFlashError, NorFlashErrorKind};
#[cfg(feature = "async")]
use embedded_storage_async::nor_flash::NorFlash as AsyncNorFlash;

#[cfg(feature = "async")]
use super::AsyncFlash;
use super::Flash;
use super::ring::{Save, Seal};
use crate::checksum::Digest;
use crate::snapshot::Error;
use crate::target::keep_rolled;

/// How often a read is tried before it counts as failed.
const TRIES: u8 = 3;

/// The [`Error`]s that the log itself can have. One of these fits a register, where each `await` would copy 48 bytes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fault {
    Flash(NorFlashErrorKind),
    NotWritten,
    Truncated,
    NoRoom,
    Unread,
}

impl From<Fault> for Error {
    #[inline(never)]
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Flash(kind) => Self::Flash(kind),
            Fault::NotWritten => Self::NotWritten,
            Fault::Truncated => Self::Truncated,
            Fault::NoRoom => Self::NoRoom,
            Fault::Unread => Self::Unread,
        }
    }
}

pub(super) fn failed(error: impl NorFlashError) -> Fault {
    Fault::Flash(error.kind())
}

/// Some drivers want their buffers aligned.
#[repr(align(8))]
pub(super) struct Page<const BYTES: usize>(pub [u8; BYTES]);

impl<const BYTES: usize> Page<BYTES> {
    pub fn start(&mut self, len: usize) -> &mut [u8] {
        self.0.get_mut(..len).unwrap_or_default()
    }

    /// The seal, or the two words of a mark, that it starts with.
    pub fn words(&self) -> Seal {
        let (words, _) = self.0.as_chunks();
        core::array::from_fn(|n| words.get(n).map_or(0, |&word| u32::from_le_bytes(word)))
    }
}

/// What a part of the flash holds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Seen {
    Blank,
    Written,
    /// This is not blank either: on a flash with ECC, a write has been cut short there.
    Unread(NorFlashErrorKind),
}

impl Seen {
    pub fn is_blank(self) -> bool {
        matches!(self, Self::Blank)
    }

    pub fn is_read(self) -> bool {
        self.read().is_ok()
    }

    pub fn read(self) -> Result<Self, Fault> {
        match self {
            Self::Unread(kind) => Err(Fault::Flash(kind)),
            _ => Ok(self),
        }
    }
}

// Each `await` costs flash, and each call of a small async function more. So there are few of those, and they
// leave what they have read in the page.
#[also_blocking]
impl<F: AsyncNorFlash, const PAGE: usize> AsyncFlash<F, PAGE> {
    /// Reads `len` bytes from the start of a word on, up to the first page of them that is not blank.
    pub(super) async fn look(&mut self, mut address: u32, mut len: u32) -> Seen {
        let mut tries = 0;
        while len != 0 {
            let count = PAGE.min(len as usize);
            let piece = self.page.start(count.next_multiple_of(F::READ_SIZE));
            match self.flash.read(self.ring.start + address, piece).await {
                Err(error) if tries + 1 == TRIES => return Seen::Unread(error.kind()),
                Err(_) => tries += 1,
                Ok(()) if self.page.start(count).iter().any(|&byte| byte != 0xff) => {
                    return Seen::Written;
                }
                Ok(()) => (address, len, tries) = (address + count as u32, len - count as u32, 0),
            }
        }
        Seen::Blank
    }

    /// Reads the bytes of a save's snapshot from `offset` to `end`.
    pub(super) async fn scan(
        &mut self,
        save: &Save,
        mut offset: u32,
        end: u32,
        mut target: Target<'_>,
    ) -> Result<(), Fault> {
        while offset < end {
            let (address, count @ 1..) = self.ring.locate(save, offset) else {
                return Err(Fault::Truncated);
            };
            let skip = address % F::READ_SIZE as u32;
            let len = (skip + count.min(end - offset)).min(PAGE as u32);
            offset += len - skip;
            self.look(address - skip, len).await.read()?;
            let bytes = self.page.start(len as usize).get(skip as usize..);
            target.take(bytes.unwrap_or_default());
        }
        Ok(())
    }

    /// Writes up to a page of bytes, padded to whole words, and reads them back.
    pub(super) async fn program(&mut self, address: u32, bytes: &[u8]) -> Result<(), Fault> {
        let piece = self
            .page
            .start(self.ring.words(bytes.len() as u32) as usize);
        for (n, place) in piece.iter_mut().enumerate() {
            keep_rolled();
            *place = bytes.get(n).map_or(0xff, |&byte| byte);
        }
        let written = self.flash.write(self.ring.start + address, piece).await;
        written.map_err(failed)?;
        self.look(address, bytes.len() as u32).await.read()?;
        let is_same = self
            .page
            .0
            .iter()
            .zip(bytes)
            .all(|(read, byte)| read == byte);
        is_same.then_some(()).ok_or(Fault::NotWritten)
    }
}

/// Where the bytes of a snapshot go.
pub(super) enum Target<'t> {
    Digest(&'t mut Digest),
    Buffer(&'t mut [u8]),
}

impl Target<'_> {
    fn take(&mut self, bytes: &[u8]) {
        match self {
            Self::Digest(digest) => digest.update(bytes),
            Self::Buffer(rest) => {
                if let Some(places) = rest.split_off_mut(..bytes.len()) {
                    places.copy_from_slice(bytes);
                }
            }
        }
    }
}
