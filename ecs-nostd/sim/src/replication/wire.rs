//! What the two ends send, in frames of `ecs_nostd::frame`.
//!
//! Both have the same array of slots. A server's frame is a [`Header`] and records, each after a 1
//! bit, and then a 0 bit. A record is the whole truth about one slot: its index, and its id and state
//! or no id. So no frame depends on another, and a client drops any that is older than its newest.

use ecs_nostd::frame;
use heapless::Vec;

use super::{BitReader, BitWriter, NetId, Replicated};

/// The kind of a server's frames. Another layout gets another kind.
pub(super) const TO_CLIENT: u8 = 0x61;
/// That of a client's.
pub(super) const TO_SERVER: u8 = 0x62;
/// How many frames before its newest a client reports on.
pub(super) const HISTORY: u16 = 32;
/// So many frames in a row that make no sense mean that the other end has started again.
pub(super) const STRIKES: u8 = 4;

const ACK_CONTENTS: usize = 12;
/// The most bytes that a client sends at once.
pub const ACKNOWLEDGEMENT_BYTES: usize = frame::frame_bytes(ACK_CONTENTS);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Header {
    pub protocol: u16,
    pub session: u8,
    /// Whether the server has yet to hear from a client in this session.
    pub is_opening: bool,
    pub sequence: u16,
}

impl Replicated for Header {
    fn pack(&self, out: &mut BitWriter<'_>) {
        out.put_short(self.protocol.into());
        out.put(self.session.into(), 8);
        out.put(self.sequence.into(), 16);
        out.put_flag(self.is_opening);
    }

    fn unpack(input: &mut BitReader<'_>) -> Option<Self> {
        Some(Self {
            protocol: input.take_short()?.try_into().ok()?,
            session: input.take(8)? as u8,
            sequence: input.take(16)? as u16,
            is_opening: input.take_flag()?,
        })
    }
}

pub(super) struct Record<T> {
    pub slot: usize,
    pub content: Option<(NetId, T)>,
}

impl<T: Replicated> Record<T> {
    pub fn pack(&self, out: &mut BitWriter<'_>) {
        out.put_flag(true);
        out.put_short(self.slot as u32);
        self.content.map(|(id, _)| id).pack(out);
        if let Some((_, state)) = &self.content {
            state.pack(out);
        }
    }

    /// Visits the records of a frame, and returns `None` where one is malformed.
    pub fn unpack_all(mut input: BitReader<'_>, mut visit: impl FnMut(Self)) -> Option<()> {
        while input.take_flag()? {
            let slot = input.take_short()? as usize;
            let content = match Option::<NetId>::unpack(&mut input)? {
                Some(id) => Some((id, T::unpack(&mut input)?)),
                None => None,
            };
            visit(Self { slot, content });
        }
        Some(())
    }
}

/// Which frames a client has taken.
#[derive(Clone, Copy, Debug)]
pub(super) struct Taken {
    pub session: u8,
    pub newest: u16,
    /// Bit 0 is for the frame before the newest.
    pub history: u32,
}

impl Taken {
    /// Whether that frame was taken, or `None` if it may yet be.
    pub fn has(&self, sequence: u16) -> Option<bool> {
        match self.newest.wrapping_sub(sequence).cast_signed() {
            ..0 => None,
            0 => Some(true),
            age => Some(self.history.unbounded_shr(age as u32 - 1) & 1 != 0),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Acknowledgement {
    /// None while the client has no session.
    pub taken: Option<Taken>,
    /// How many slots it has.
    pub slots: u16,
    /// The entities that its world has refused.
    pub missing: u16,
}

impl Acknowledgement {
    pub fn encode<'b>(&self, out: &'b mut [u8; ACKNOWLEDGEMENT_BYTES]) -> Option<&'b [u8]> {
        let mut contents = [0; ACK_CONTENTS];
        let mut bits = BitWriter::new(&mut contents);
        bits.put(self.slots.into(), 16);
        bits.put(self.missing.into(), 16);
        bits.put_flag(self.taken.is_some());
        if let Some(taken) = self.taken {
            bits.put(taken.session.into(), 8);
            bits.put(taken.newest.into(), 16);
            bits.put(taken.history, HISTORY.into());
        }
        let len = frame::encode(TO_SERVER, &[bits.finish()?], out)?;
        out.get(..len)
    }

    pub fn decode(contents: &[u8]) -> Option<Self> {
        let mut bits = BitReader::new(contents);
        let (slots, missing) = (bits.take(16)? as u16, bits.take(16)? as u16);
        let taken = match bits.take_flag()? {
            true => Some(Taken {
                session: bits.take(8)? as u8,
                newest: bits.take(16)? as u16,
                history: bits.take(HISTORY.into())?,
            }),
            false => None,
        };
        Some(Self {
            taken,
            slots,
            missing,
        })
    }
}

/// Finds frames in a stream of bytes.
#[derive(Clone, Debug)]
pub(super) struct Receiver<const BYTES: usize> {
    bytes: Vec<u8, BYTES>,
    /// The frames that were too long, damaged or of another kind.
    pub refused: u32,
}

impl<const BYTES: usize> Receiver<BYTES> {
    pub const fn new() -> Self {
        Self {
            bytes: Vec::new(),
            refused: 0,
        }
    }

    /// Visits the contents of each frame that ends in `bytes`. `visit` says whether it was sound.
    pub fn feed(&mut self, kind: u8, bytes: &[u8], mut visit: impl FnMut(&[u8]) -> bool) {
        for &byte in bytes {
            if byte != 0 {
                // One that is cut short fails its checksum.
                _ = self.bytes.push(byte);
            } else if !self.bytes.is_empty() {
                let is_sound = frame::decode(kind, &mut self.bytes).is_some_and(&mut visit);
                self.refused = self.refused.wrapping_add((!is_sound).into());
                self.bytes.clear();
            }
        }
    }
}
