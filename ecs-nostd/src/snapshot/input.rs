//! From blocks to bytes and values. No byte is used before its block has passed its checksum, and
//! none is read past the last block.
//!
//! After a failure every byte reads as 0, so a caller needs to ask only once, when it has read a whole
//! record or value.

use super::format::{
    BLOCK_BYTES, FORMAT_VERSION, MAGIC, MAX_RUN, MAX_VALUE_BYTES, PREAMBLE, Summary,
};
use super::output::Refused;
use super::{Error, Source};
use crate::checksum::Digest;
use crate::entity::Entity;

/// What a merge makes of each handle.
pub(crate) type Map<'m> = &'m dyn Fn(Entity) -> Entity;

/// The values of a column that are yet to come.
#[derive(Clone, Copy, Default)]
pub(crate) struct Column {
    left: u32,
    /// So many of the last come with their own lengths. Each other one has `len` bytes.
    unknown: u32,
    len: u32,
}

impl Column {
    /// Starts the next value, if there is any, and returns the position at which it ends.
    #[inline(always)]
    pub fn next_value(&mut self, input: &mut Input<'_>) -> Option<usize> {
        self.left = self.left.checked_sub(1)?;
        if self.left < self.unknown {
            self.len = input.number();
            input.ok().ok()?;
        }
        Some(input.position().wrapping_add(self.len as usize))
    }
}

/// The contents of a snapshot.
pub(crate) struct Input<'i> {
    /// The bytes of the block from `at` to `end` are yet to be taken.
    at: u8,
    end: u8,
    /// The contents of the blocks before this one, which may wrap.
    passed: usize,
    pub column: Column,
    /// The number in the catalog of the item that is being decoded.
    pub item: u8,
    pub map: Option<Map<'i>>,
    /// The keys of the fields that the snapshot lacks, and then zeros.
    pub added: &'i mut [u32],
    source: &'i mut dyn Source,
    offset: u64,
    /// `None` in a reading of bytes that have been checked, and cannot change.
    digest: Option<Digest>,
    /// The first failure.
    pub fault: Option<Error>,
    block: [u8; BLOCK_BYTES + 4],
}

impl<'i> Input<'i> {
    #[inline(always)]
    pub fn new(source: &'i mut dyn Source, added: &'i mut [u32]) -> Self {
        Self {
            at: BLOCK_BYTES as u8,
            end: BLOCK_BYTES as u8,
            passed: 0,
            column: Column::default(),
            item: 0,
            map: None,
            added,
            source,
            offset: 0,
            digest: None,
            fault: None,
            block: [0; _],
        }
    }

    /// Reads what comes before the first block, and returns the version of the format.
    pub fn start(&mut self) -> u16 {
        let is_checked = self.offset != 0 && self.source.is_constant();
        self.digest = (!is_checked).then_some(Digest::NEW);
        (self.at, self.end, self.offset) = (BLOCK_BYTES as u8, BLOCK_BYTES as u8, 0);
        let _ = self.read(PREAMBLE.len());
        let [a, b, c, d, low, high, ..] = self.block;
        let version = u16::from_le_bytes([low, high]);
        if [a, b, c, d] != MAGIC || version == 0 {
            self.fail(Error::NotASnapshot);
        } else if version > FORMAT_VERSION {
            self.fail(Error::Newer(version));
        }
        version
    }

    /// Notes a failure, unless there has been one.
    #[cold]
    #[inline(never)]
    pub fn fail(&mut self, error: Error) -> Refused {
        if self.fault.is_none() {
            // No value ends where it should any more.
            (self.fault, self.at, self.passed) = (Some(error), self.end, self.passed ^ 1 << 30);
        }
        Refused
    }

    #[cold]
    #[inline(never)]
    pub fn malformed(&mut self, rule: &'static str) -> Refused {
        self.fail(Error::Malformed(rule))
    }

    #[inline]
    pub fn require(&mut self, holds: bool, rule: &'static str) -> Result<(), Refused> {
        if holds {
            Ok(())
        } else {
            Err(self.malformed(rule))
        }
    }

    /// Notes the error of a step, if any.
    #[inline]
    pub fn check<T>(&mut self, outcome: Result<T, impl Into<Error>>) -> Result<T, Refused> {
        outcome.map_err(|error| self.fail_with(error))
    }

    #[cold]
    #[inline(never)]
    fn fail_with(&mut self, error: impl Into<Error>) -> Refused {
        self.fail(error.into())
    }

    #[inline]
    pub fn ok(&self) -> Result<(), Refused> {
        if self.fault.is_none() {
            Ok(())
        } else {
            Err(Refused)
        }
    }

    /// Reads the next bytes of the source into the block.
    #[inline(never)]
    fn read(&mut self, len: usize) -> Result<(), Refused> {
        let outcome = self
            .source
            .read_at(self.offset, self.block.get_mut(..len).unwrap_or_default());
        self.offset += len as u64;
        self.check(outcome)
    }

    #[inline(never)]
    fn next_block(&mut self) -> Result<(), Refused> {
        self.ok()?;
        self.require(usize::from(self.end) == BLOCK_BYTES, UNDECODABLE)?;
        let start = self.offset;
        self.read(1)?;
        let len = self.block[0];
        self.read(usize::from(len) + 4)?;
        if let Some(digest) = &mut self.digest {
            let (contents, rest) = self.block.split_at(len.into());
            digest.update(contents);
            if rest.first_chunk() != Some(&digest.finalize().to_le_bytes()) {
                return Err(self.fail(Error::Corrupt(start)));
            }
        }
        (self.at, self.end, self.passed) = (0, len, self.passed.wrapping_add(BLOCK_BYTES));
        Ok(())
    }

    /// How far it has come. Only differences mean anything.
    #[inline]
    pub fn position(&self) -> usize {
        self.passed.wrapping_add(self.at.into())
    }

    #[inline(never)]
    pub fn byte(&mut self) -> u8 {
        while self.at == self.end {
            if self.next_block().is_err() {
                return 0;
            }
        }
        let byte = self.block[usize::from(self.at)];
        self.at = self.at.wrapping_add(1);
        byte
    }

    #[inline(never)]
    pub fn fill(&mut self, buffer: &mut [u8]) {
        buffer.iter_mut().for_each(|place| *place = self.byte());
    }

    /// A few bytes, without a call as long as they lie within the block.
    #[inline]
    pub fn array<const N: usize>(&mut self) -> [u8; N] {
        let end = usize::from(self.at) + N;
        match self.block.get(..end).and_then(|all| all.last_chunk()) {
            Some(&bytes) if end <= usize::from(self.end) => {
                self.at = end as u8;
                bytes
            }
            _ => {
                let mut bytes = [0; N];
                self.fill(&mut bytes);
                bytes
            }
        }
    }

    /// Reads seven bits from each byte, the lowest first. `None` is a number of more than 32 bits.
    #[inline(never)]
    pub fn try_number(&mut self) -> Option<u32> {
        let (mut number, mut shift) = (0, 0);
        loop {
            let [byte] = self.array();
            if shift == 28 && byte > 0xf {
                return None;
            }
            number |= u32::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(number);
            }
            shift += 7;
        }
    }

    /// One of the format's own numbers.
    #[inline(never)]
    pub fn number(&mut self) -> u32 {
        self.try_number().unwrap_or_else(|| {
            self.malformed(UNDECODABLE);
            0
        })
    }

    /// Which of `count` rows are meant, after a flag has said whether `any` is.
    pub fn mask(&mut self, count: u32, any: bool) -> u32 {
        if any && count > 1 {
            self.number()
        } else {
            any.into()
        }
    }

    /// Starts a column of `count` values, and returns the rows in which the component is disabled.
    pub fn open_column(&mut self, count: u32) -> u32 {
        let prefix = self.number();
        let disabled = self.mask(count, prefix & 1 != 0);
        let is_uniform = count > 1 && self.byte() != 0;
        self.expect_values(
            if self.fault.is_none() { count } else { 0 },
            prefix >> 1,
            is_uniform,
        );
        disabled
    }

    /// Starts `count` values, of which the first has `len` bytes.
    pub fn expect_values(&mut self, count: u32, len: u32, is_uniform: bool) {
        self.column = Column {
            left: count,
            len,
            unknown: if is_uniform {
                0
            } else {
                count.saturating_sub(1)
            },
        };
    }

    /// [`Column::next_value`] of its own column.
    #[inline(never)]
    pub fn next_value(&mut self) -> Option<usize> {
        let mut column = self.column;
        let end = column.next_value(self);
        self.column = column;
        end
    }

    /// Skips the values that are left of the column.
    pub fn skip_values(&mut self) {
        if self.column.left == 0 {
            return;
        }
        if self.column.unknown == 0
            && let Some(len) = self.column.left.checked_mul(self.column.len)
        {
            self.skip_to(self.position().wrapping_add(len as usize));
            self.column.left = 0;
        }
        while let Some(end) = self.next_value() {
            self.skip_to(end);
        }
    }

    pub fn skip_to(&mut self, end: usize) {
        let mut left = end.wrapping_sub(self.position());
        if left > MAX_VALUE_BYTES * MAX_RUN as usize {
            self.malformed(UNDECODABLE);
        }
        while let Some(rest) = left.checked_sub(usize::from(self.end.wrapping_sub(self.at)) + 1) {
            if self.next_block().is_err() {
                return;
            }
            left = rest + 1;
        }
        self.at = self.at.wrapping_add(left as u8);
    }

    /// Checks that the snapshot ends here. If this reading has checked the blocks, it returns what they
    /// came to.
    pub fn finish(&mut self) -> Result<Option<Summary>, Refused> {
        if usize::from(self.at) == BLOCK_BYTES {
            self.next_block()?;
        }
        self.ok()?;
        self.require(self.at == self.end, UNDECODABLE)?;
        Ok(self.digest.map(|digest| Summary {
            bytes: self.offset,
            checksum: digest.finalize(),
            is_outdated: self.source.is_outdated(),
        }))
    }
}

/// Checks the blocks of what should start with a whole snapshot, and returns what that comes to.
pub(super) fn measure_whole(mut bytes: &[u8]) -> Result<Summary, Error> {
    let input = &mut Input::new(&mut bytes, &mut []);
    input.start();
    if input.byte() != 0 {
        return Err(NOT_WHOLE);
    }
    while usize::from(input.end) == BLOCK_BYTES && input.next_block().is_ok() {}
    input.at = input.end;
    let summary = input.finish().ok().flatten();
    summary.ok_or(input.fault.unwrap_or(Error::Truncated))
}

pub(super) const NOT_WHOLE: Error = Error::Misuse("the flash keeps whole snapshots only");
pub(crate) const UNDECODABLE: &str = "its records can be decoded";

/// Lends an input that has just one value, of these bytes.
#[cfg(any(feature = "inspect", feature = "json"))]
pub(crate) fn with_value<R>(
    bytes: &[u8],
    added: &mut [u32],
    work: impl FnOnce(&mut Input<'_>) -> R,
) -> R {
    /// Gives the bytes as blocks, without checksums.
    struct Bare<'b>(&'b [u8]);

    impl Source for Bare<'_> {
        fn read_at(&mut self, _: u64, buffer: &mut [u8]) -> Result<(), Error> {
            match buffer {
                [len] => *len = self.0.len().min(BLOCK_BYTES) as u8,
                [contents @ .., _, _, _, _] => {
                    contents.fill_with(|| self.0.split_off_first().map_or(0, |&byte| byte))
                }
                _ => {}
            }
            Ok(())
        }
    }

    let source = &mut Bare(bytes);
    let input = &mut Input::new(source, added);
    input.expect_values(1, bytes.len() as u32, true);
    work(input)
}
