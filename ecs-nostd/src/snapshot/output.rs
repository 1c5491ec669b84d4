//! From records and values to checksummed blocks.

use serde::Serialize;

use super::format::{BLOCK_BYTES, CRC, Digest, FORMAT_VERSION, MAGIC, MAX_VALUE_BYTES, Summary};
use super::{Error, Type};

/// A value that could not be encoded or decoded.
pub(crate) struct Refused;

type Sink<'s> = &'s mut dyn FnMut(&[u8]);

/// Takes encoded bytes and counts them. A sink that can fail remembers that itself.
pub(crate) struct Output<'o> {
    sink: Option<Sink<'o>>,
    pub len: usize,
}

impl<'o> Output<'o> {
    pub fn new(sink: Sink<'o>) -> Self {
        let sink = Some(sink);
        Self { sink, len: 0 }
    }

    /// One that only counts.
    pub fn counter() -> Self {
        Self { sink: None, len: 0 }
    }

    pub fn put(&mut self, bytes: &[u8]) {
        self.len = self.len.saturating_add(bytes.len());
        if let Some(sink) = &mut self.sink {
            sink(bytes);
        }
    }

    pub fn try_write<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Refused> {
        value.serialize(self).map_err(|_| Refused)
    }

    /// For this crate's own types, which never refuse.
    pub fn write<T: Serialize + ?Sized>(&mut self, value: &T) {
        let _ = self.try_write(value);
    }

    /// Writes a value of the format. `encode` runs twice: first to measure it.
    pub fn value(
        &mut self,
        enabled: bool,
        encode: &dyn Fn(&mut Output<'_>) -> Result<(), Refused>,
    ) -> Result<(), Refused> {
        let mut measure = Output::counter();
        encode(&mut measure)?;
        if measure.len > MAX_VALUE_BYTES {
            return Err(Refused);
        }
        self.write(&((measure.len as u32) << 1 | u32::from(!enabled)));
        let start = self.len;
        encode(self)?;
        (self.len - start == measure.len)
            .then_some(())
            .ok_or(Refused)
    }

    /// Writes the nodes of a type.
    pub fn describe(&mut self, ty: &'static Type) {
        ty.nodes().for_each(|node| self.write(&node));
    }
}

/// Where whole blocks go.
pub(crate) type Emit<'e> = &'e mut dyn FnMut(&[u8]) -> Result<(), Error>;

/// Cuts the contents of a snapshot into blocks.
pub(crate) struct Blocks {
    /// Room for a length, the contents and a checksum.
    block: [u8; 1 + BLOCK_BYTES + 4],
    len: u8,
    digest: Digest,
    written: u64,
    /// After the first failure nothing more is emitted.
    pub outcome: Result<(), Error>,
}

impl Blocks {
    pub fn new() -> Self {
        Self {
            block: [0; _],
            len: 0,
            digest: CRC.digest(),
            written: 0,
            outcome: Ok(()),
        }
    }

    pub fn put(&mut self, bytes: &[u8], emit: Emit<'_>) {
        for &byte in bytes {
            self.block[1 + usize::from(self.len)] = byte;
            self.len = self.len.wrapping_add(1);
            if usize::from(self.len) == BLOCK_BYTES {
                self.close_block(emit);
            }
        }
    }

    fn close_block(&mut self, emit: Emit<'_>) {
        let end = 1 + usize::from(self.len);
        self.block[0] = core::mem::take(&mut self.len);
        self.digest.update(&self.block[1..end]);
        let checksum = self.digest.clone().finalize();
        self.block[end..end + 4].copy_from_slice(&checksum.to_le_bytes());

        let ([a, b, c, d], [low, high]) = (MAGIC, FORMAT_VERSION.to_le_bytes());
        let start: &[u8] = if self.written == 0 {
            &[a, b, c, d, low, high]
        } else {
            &[]
        };
        for bytes in [start, &self.block[..end + 4]] {
            if self.outcome.is_ok() && !bytes.is_empty() {
                self.outcome = emit(bytes);
            }
            self.written += bytes.len() as u64;
        }
    }

    /// Emits the last block. It is called once.
    pub fn finish(&mut self, emit: Emit<'_>) -> Result<Summary, Error> {
        self.close_block(emit);
        self.outcome.map(|()| Summary {
            bytes: self.written,
            checksum: self.digest.clone().finalize(),
        })
    }
}
