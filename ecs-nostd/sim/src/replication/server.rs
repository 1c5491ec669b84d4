//! The sending end.

use ecs_nostd::frame;

use super::outbox::Outbox;
use super::wire::{
    ACKNOWLEDGEMENT_BYTES, Acknowledgement, Header, Receiver, STRIKES, TO_CLIENT, TO_SERVER,
};
use super::{BitWriter, Interest, NetId, Replicated};
use crate::Error;

/// Once in so many frames, a slot is sent that the client should have. That mends what a stale
/// acknowledgement from before a restart has hidden.
const REFRESH: u16 = 4;

/// How a client stands, as far as its server knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Report {
    /// Whether it has answered in this session.
    pub is_connected: bool,
    /// The entities in its bubble.
    pub entities: usize,
    /// Those that would be, if both ends had more slots.
    pub left_out: usize,
    /// The slots that it has yet to confirm.
    pub unconfirmed: usize,
    /// The entities that its world has had no room for.
    pub missing: usize,
    /// Its frames that were damaged. It wraps.
    pub refused_frames: u32,
}

impl Report {
    /// Not connected, and with every count at zero.
    pub const fn new() -> Self {
        Self {
            is_connected: false,
            entities: 0,
            left_out: 0,
            unconfirmed: 0,
            missing: 0,
            refused_frames: 0,
        }
    }
}

impl Default for Report {
    fn default() -> Self {
        Self::new()
    }
}

/// Keeps one client's mirror of up to `SLOTS` entities, in frames of up to `FRAME` bytes.
///
/// In each tick, call [`update`](Self::update) and [`write`](Self::write), and pass what the client
/// sends to [`receive`](Self::receive). A slot takes about 22 bytes and a `T`.
#[derive(Clone)]
pub struct Server<T, const SLOTS: usize, const FRAME: usize> {
    outbox: Outbox<T, SLOTS>,
    receiver: Receiver<ACKNOWLEDGEMENT_BYTES>,
    peer: Peer,
    left_out: usize,
    refreshed: usize,
}

opaque_format!([T, const SLOTS: usize, const FRAME: usize] Server<T, SLOTS, FRAME>, "Server");

#[derive(Clone, Debug)]
struct Peer {
    /// That of the next frame.
    header: Header,
    /// The acknowledgements in a row from a client with no session.
    strikes: u8,
    missing: u16,
}

impl Peer {
    fn hear<T: Replicated, const SLOTS: usize>(
        &mut self,
        heard: &Acknowledgement,
        outbox: &mut Outbox<T, SLOTS>,
    ) {
        outbox.limit(heard.slots.into());
        let is_sent = |sequence: u16| self.header.sequence.wrapping_sub(sequence).cast_signed() > 0;
        match heard.taken {
            Some(taken) if taken.session == self.header.session && is_sent(taken.newest) => {
                (self.header.is_opening, self.strikes, self.missing) = (false, 0, heard.missing);
                outbox.confirm(&taken);
            }
            None if !self.header.is_opening => self.strikes += 1,
            _ => {}
        }
        if self.strikes == STRIKES {
            (self.header.session, self.header.is_opening) =
                (self.header.session.wrapping_add(1), true);
            self.strikes = 0;
            outbox.start_over();
        }
    }
}

impl<T: Replicated, const SLOTS: usize, const FRAME: usize> Server<T, SLOTS, FRAME> {
    /// `protocol` is your number for the layout of `T`, which the client must have too.
    ///
    /// Give another `session` after each reset, such as a count of boots or a random byte, and the
    /// client replaces its entities at once. With the same, it may take `4 × SLOTS` frames to mend, and
    /// may update an entity where it should replace it.
    pub const fn new(protocol: u16, session: u8) -> Self {
        let header = Header {
            protocol,
            session,
            is_opening: true,
            sequence: 0,
        };
        Self {
            outbox: Outbox::new(),
            receiver: Receiver::new(),
            peer: Peer {
                header,
                strikes: 0,
                missing: 0,
            },
            left_out: 0,
            refreshed: 0,
        }
    }

    /// Takes all that is relevant to the client now. What is not among it leaves the bubble.
    ///
    /// If there are more than slots, those of the least rank get them, up to 8 in a call.
    pub fn update(&mut self, entities: impl IntoIterator<Item = (NetId, Interest, T)>) {
        self.left_out = self.outbox.update(entities);
    }

    /// Writes the next frame, and returns its length. The length of `out` is this tick's budget.
    ///
    /// Changes that do not fit wait, and those that have waited longest for their period go first.
    /// A frame takes 13 bytes, and a record about 2 and its `T`. To sort them takes 8 bytes of stack for
    /// each slot on a microcontroller.
    ///
    /// # Errors
    ///
    /// [`Error::Full`] if not even one record fits. That one goes to the back, and nothing is lost.
    pub fn write(&mut self, out: &mut [u8]) -> Result<usize, Error> {
        let (header, budget) = (self.peer.header, out.len().min(FRAME));
        let full = Error::Full {
            what: "bytes in the frame",
            limit: budget,
        };
        let mut contents = [0; FRAME];
        let room = budget.saturating_sub(frame::frame_bytes(budget) - budget);
        let mut bits = BitWriter::new(contents.get_mut(..room).unwrap_or_default());
        if !bits.try_put(|bits| header.pack(bits)) {
            return Err(full);
        }
        if header.sequence.is_multiple_of(REFRESH) {
            self.refreshed = if self.refreshed + 1 < SLOTS {
                self.refreshed + 1
            } else {
                0
            };
            self.outbox.doubt(self.refreshed);
        }
        self.outbox.age(header.sequence);
        self.peer.header.sequence = header.sequence.wrapping_add(1);
        if !self.outbox.write(header.sequence, &mut bits) {
            return Err(full);
        }
        bits.put_flag(false);
        bits.finish()
            .and_then(|contents| frame::encode(TO_CLIENT, &[contents], out))
            .ok_or(full)
    }

    /// Takes bytes from the client, in pieces of any size.
    pub fn receive(&mut self, bytes: &[u8]) {
        self.receiver.feed(TO_SERVER, bytes, |contents| {
            let heard = Acknowledgement::decode(contents);
            heard
                .inspect(|heard| self.peer.hear(heard, &mut self.outbox))
                .is_some()
        });
    }

    /// Whether an entity is in the bubble.
    pub fn contains(&self, id: NetId) -> bool {
        self.outbox.find(id).is_some()
    }

    /// How the client stands.
    pub fn report(&self) -> Report {
        Report {
            is_connected: !self.peer.header.is_opening,
            entities: self.outbox.len(),
            left_out: self.left_out,
            unconfirmed: self.outbox.unconfirmed(),
            missing: self.peer.missing.into(),
            refused_frames: self.receiver.refused,
        }
    }
}
