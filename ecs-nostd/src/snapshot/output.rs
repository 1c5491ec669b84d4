//! From records and values to checksummed blocks.

use serde::Serialize;

use super::Error;
use super::format::{BLOCK_BYTES, MAX_VALUE_BYTES, PREAMBLE, Summary};
use crate::checksum::Digest;

/// A value that could not be encoded or decoded. Whoever knows more has noted that.
#[derive(Debug)]
pub(crate) struct Refused;

type Sink<'s> = &'s mut dyn FnMut(&[u8]);
/// Writes one value, and the same each time.
pub(crate) type Encode<'e> = &'e dyn Fn(&mut Output<'_>) -> Result<(), Refused>;

/// Takes encoded bytes and counts them. A sink that can fail remembers that itself.
pub(crate) struct Output<'o> {
    /// It has at most 255 bytes. The sink gets only the whole of it, once that is full and more bytes come.
    buffer: &'o mut [u8],
    pub filled: u8,
    /// The bytes before those of the buffer.
    passed: usize,
    sink: Option<Sink<'o>>,
}

impl<'o> Output<'o> {
    /// Hands `sink` all that `write` writes, and returns how many bytes that was.
    pub fn through<R>(sink: Sink<'_>, write: impl FnOnce(&mut Output<'_>) -> R) -> (R, usize) {
        let mut buffer = [0; 32];
        let mut out = Output::buffered(&mut buffer, 0, sink);
        let (outcome, len, filled) = (write(&mut out), out.len(), out.filled);
        sink(buffer.get(..filled.into()).unwrap_or_default());
        (outcome, len)
    }

    pub fn buffered(buffer: &'o mut [u8], filled: u8, sink: Sink<'o>) -> Self {
        Self {
            buffer,
            filled,
            passed: 0,
            sink: Some(sink),
        }
    }

    /// One that only counts.
    pub fn counter() -> Self {
        Self {
            buffer: &mut [],
            filled: 0,
            passed: 0,
            sink: None,
        }
    }

    pub fn len(&self) -> usize {
        self.passed.wrapping_add(self.filled.into())
    }

    /// [`put`](Self::put) for a few bytes, without a call as long as they fit the buffer.
    #[inline]
    pub fn put_array<const N: usize>(&mut self, bytes: [u8; N]) {
        let end = usize::from(self.filled) + N;
        match self
            .buffer
            .get_mut(..end)
            .and_then(|all| all.last_chunk_mut())
        {
            Some(place) => (*place, self.filled) = (bytes, end as u8),
            None => self.put(&{ bytes }),
        }
    }

    #[inline(never)]
    pub fn put(&mut self, mut bytes: &[u8]) {
        let Some(sink) = &mut self.sink else {
            self.passed = self.passed.saturating_add(bytes.len());
            return;
        };
        while let [byte, rest @ ..] = bytes {
            match self.buffer.get_mut(usize::from(self.filled)) {
                Some(place) => {
                    (*place, bytes, self.filled) = (*byte, rest, self.filled.wrapping_add(1))
                }
                None => {
                    sink(self.buffer);
                    self.passed = self
                        .passed
                        .wrapping_add(core::mem::take(&mut self.filled).into());
                }
            }
        }
    }

    /// Writes seven bits to a byte, the lowest first.
    #[inline(never)]
    pub fn number(&mut self, mut value: u32) {
        loop {
            let rest = value >> 7;
            self.put_array([value as u8 & 0x7f | u8::from(rest != 0) << 7]);
            if rest == 0 {
                return;
            }
            value = rest;
        }
    }

    #[inline(never)]
    pub fn numbers(&mut self, values: &[u32]) {
        values.iter().for_each(|&value| self.number(value));
    }

    /// Says which of `count` rows are meant, after a flag has said whether any is.
    pub fn mask(&mut self, count: u32, rows: u32) {
        if count > 1 && rows != 0 {
            self.number(rows);
        }
    }

    pub fn try_write<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Refused> {
        value.serialize(self)
    }

    /// For this crate's own types, which never refuse.
    pub fn write<T: Serialize + ?Sized>(&mut self, value: &T) {
        let _ = self.try_write(value);
    }

    /// The length of a value.
    pub fn measure(encode: Encode<'_>) -> Result<u32, Refused> {
        let mut counter = Output::counter();
        encode(&mut counter)?;
        (counter.passed <= MAX_VALUE_BYTES)
            .then_some(counter.passed as u32)
            .ok_or(Refused)
    }

    /// Writes what has been measured as `len` bytes.
    pub fn exactly(&mut self, len: u32, encode: Encode<'_>) -> Result<(), Refused> {
        let end = self.len().wrapping_add(len as usize);
        encode(self)?;
        (self.len() == end).then_some(()).ok_or(Refused)
    }

    /// Writes a value of the format that stands alone.
    #[inline(never)]
    pub fn value(&mut self, encode: Encode<'_>) -> Result<(), Refused> {
        let len = Self::measure(encode)?;
        self.number(len << 1);
        self.exactly(len, encode)
    }
}

/// Where the bytes of a snapshot go.
pub(crate) type Emit<'e> = &'e mut dyn FnMut(&[u8]) -> Result<(), Error>;

/// Makes blocks of the contents of a snapshot.
pub(crate) struct Blocks {
    digest: Digest,
    written: u64,
    /// After the first failure nothing more is emitted.
    pub outcome: Result<(), Error>,
}

impl Blocks {
    pub fn new() -> Self {
        Self {
            digest: Digest::NEW,
            written: 0,
            outcome: Ok(()),
        }
    }

    /// Emits a block. Only the last may be less than full, and it must be.
    #[inline(never)]
    pub fn put(&mut self, contents: &[u8], emit: Emit<'_>) {
        debug_assert!(contents.len() <= BLOCK_BYTES);
        self.digest.update(contents);
        let checksum = self.summary().checksum.to_le_bytes();
        let start: &[u8] = if self.written == 0 { &PREAMBLE } else { &[] };
        for bytes in &[start, &[contents.len() as u8], contents, &checksum] {
            if self.outcome.is_ok()
                && !bytes.is_empty()
                && let Err(error) = emit(bytes)
            {
                self.outcome = Err(error);
            }
            self.written += bytes.len() as u64;
        }
    }

    pub fn summary(&self) -> Summary {
        Summary {
            bytes: self.written,
            checksum: self.digest.finalize(),
            is_outdated: false,
        }
    }
}
