//! One packet and its reply, over a link that loses, repeats and garbles bytes.

use std::hash::{BuildHasher, RandomState};
use std::io::{self, ErrorKind};
use std::time::{Duration, Instant};

use ecs_nostd::inspect::protocol::{self, Direction, MAX_FRAME_BYTES, Packet, Reply, Request};

use super::{Patience, encoded};
use crate::Error;
use crate::link::Link;

/// What a packet waits beyond twice the time of the slowest recent reply, before it is sent again.
const SLACK: Duration = Duration::from_millis(40);
/// That time, before any reply.
const FIRST_GUESS: Duration = Duration::from_millis(150);
/// What a device can surely take between two of its polls.
const FIFO_BYTES: usize = 32;

/// Part of an answer.
pub(super) struct Piece {
    /// The length and the checksum of the whole.
    pub whole: (u32, u32),
    pub bytes: Vec<u8>,
}

pub(super) struct Wire {
    link: Box<dyn Link>,
    pub patience: Patience,
    pub next_id: u32,
    /// The longest frame that the device takes.
    pub frame_bytes: usize,
    /// The bytes since the last zero, as far as a frame can have them.
    received: Vec<u8>,
    /// What a failed exchange has left of its frame is of no use, so this is only the current one's.
    unsent: Vec<u8>,
    round_trip: Duration,
    /// Whether a frame has only come through in pieces that fit a FIFO, with time for a poll between them.
    pub is_narrow: bool,
}

/// The bytes moved, or `None` if the link would block.
fn moved(outcome: io::Result<usize>) -> Result<Option<usize>, Error> {
    match outcome {
        Ok(0) => Err(Error::Lost(io::Error::other("the other end has closed it"))),
        Ok(len) => Ok(Some(len)),
        Err(error) => match error.kind() {
            ErrorKind::WouldBlock | ErrorKind::TimedOut | ErrorKind::Interrupted => Ok(None),
            _ => Err(Error::Lost(error)),
        },
    }
}

impl Wire {
    pub fn new(link: Box<dyn Link>, patience: Patience) -> Self {
        Self {
            link,
            patience,
            // The device still knows the last id of the program before.
            next_id: RandomState::new().hash_one(()) as u32,
            frame_bytes: MAX_FRAME_BYTES,
            received: Vec::new(),
            unsent: Vec::new(),
            round_trip: FIRST_GUESS,
            is_narrow: false,
        }
    }

    pub fn exchange(
        &mut self,
        world: u8,
        offset: u32,
        request: Request<'_>,
    ) -> Result<Piece, Error> {
        let id = self.next_id;
        self.next_id = id.wrapping_add(1);
        let frame = self.frame(&Packet {
            id,
            world,
            offset,
            request,
        })?;

        let (start, mut due, mut sends, mut stray_bytes) =
            (Instant::now(), Duration::ZERO, 0, 0_usize);
        // The pieces of the frame that are yet to be sent, and the time that pieces have added to the timeout.
        let (mut later, mut grace) = (&[][..], Duration::ZERO);
        let (mut is_in_pieces, mut was_in_pieces) = (false, false);
        self.unsent.clear();
        loop {
            self.patience.check()?;
            let waited = start.elapsed();
            if waited >= due && self.unsent.is_empty() {
                if later.is_empty() {
                    (sends, later, was_in_pieces) = (sends + 1, &frame, is_in_pieces);
                    is_in_pieces = frame.len() > FIFO_BYTES && (self.is_narrow || sends > 1);
                }
                let len = if is_in_pieces {
                    FIFO_BYTES.min(later.len())
                } else {
                    later.len()
                };
                self.unsent
                    .extend(later.split_off(..len).unwrap_or_default());
                let wait = (2 * self.round_trip + SLACK).saturating_mul(sends);
                let wait = wait.min(self.patience.timeout / 4);
                due = waited + wait;
                if !later.is_empty() && !was_in_pieces {
                    grace += wait;
                }
            }
            while !self.unsent.is_empty()
                && let Some(len) = moved(self.link.write(&self.unsent))?
            {
                self.unsent.drain(..len);
                if start.elapsed() >= self.patience.timeout {
                    break;
                }
            }

            let mut bytes = [0; 4096];
            let len = moved(self.link.read(&mut bytes))?.unwrap_or(0);
            stray_bytes = stray_bytes.saturating_add(len);
            if let Some((reply, bytes)) = self.take_in(&bytes[..len], id) {
                // A reply before the last piece is one to an earlier sending.
                self.is_narrow |= is_in_pieces && later.is_empty();
                if !is_in_pieces || !later.is_empty() {
                    self.learn(start.elapsed(), sends);
                }
                return Ok(Piece {
                    whole: reply.outcome?,
                    bytes,
                });
            }
            // After a last read, so that a host that was held up does not blame the device.
            if waited >= self.patience.timeout + grace {
                return Err(Error::Silent {
                    waited: self.patience.timeout,
                    stray_bytes,
                });
            }
        }
    }

    fn frame(&self, packet: &Packet<'_>) -> Result<Vec<u8>, Error> {
        let contents = encoded(packet);
        let mut frame = vec![0; protocol::frame_bytes(contents.len())];
        let len = protocol::encode_frame(Direction::ToDevice, &[&contents], &mut frame);
        // The device does not keep the zeros.
        match len.filter(|len| len - 2 <= self.frame_bytes) {
            Some(len) => Ok(frame[..len].to_vec()),
            None => Err(Error::Unable(format!(
                "that takes {} bytes, and the device's frames have {}",
                frame.len() - 2,
                self.frame_bytes
            ))),
        }
    }

    /// Returns the reply with this id, if these bytes end it.
    fn take_in(&mut self, bytes: &[u8], id: u32) -> Option<(Reply, Vec<u8>)> {
        let mut found = None;
        for &byte in bytes {
            if byte != 0 {
                if self.received.len() < MAX_FRAME_BYTES {
                    self.received.push(byte);
                }
                continue;
            }
            if let Some(contents) = protocol::decode_frame(Direction::ToHost, &mut self.received)
                && let Ok((reply, piece)) = postcard::take_from_bytes::<Reply>(contents)
                && reply.id == id
            {
                found = Some((reply, piece.to_vec()));
            }
            self.received.clear();
        }
        found
    }

    /// Each needless repeat costs a slow device a poll, so this follows the slowest recent reply.
    /// After a repeat the time may be that of a loss, so it counts only in part.
    fn learn(&mut self, took: Duration, sends: u32) {
        self.round_trip = match sends {
            1 => took.max(self.round_trip * 3 / 4),
            _ => took.min(self.round_trip * 3 / 2 + SLACK / 4),
        };
    }
}
