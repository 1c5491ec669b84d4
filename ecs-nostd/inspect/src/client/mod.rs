//! Requests and their whole answers, as bytes.

mod wire;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use ecs_nostd::inspect::protocol::{self, PAGE, Refusal, Request, Status, VERSION};
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::link::Link;
use wire::Wire;

/// The longest answer that is taken.
const MAX_ANSWER_BYTES: usize = 1 << 20;
/// The most that all the answers of one call may take.
const MAX_TOTAL_BYTES: usize = 1 << 24;
/// The smallest frames have room for more of an answer than this.
const MIN_PIECE_BYTES: usize = 32;
/// With these, the frame of a batch fits the 64 bytes that a UART's buffer often has.
const BATCH_BYTES: usize = 46;
/// With these, it fits a FIFO of 32 bytes.
const NARROW_BATCH_BYTES: usize = 14;
/// How often a long answer is read before it counts as [`Error::Unsteady`].
const READINGS: usize = 4;

/// How long to wait for a device.
#[derive(Clone, Debug)]
pub struct Patience {
    /// For each reply, and for each step.
    pub timeout: Duration,
    /// Once it is set, waiting ends with [`Error::Interrupted`].
    pub interrupt: Arc<AtomicBool>,
}

impl Patience {
    /// With an interrupt of its own.
    pub fn new(timeout: Duration) -> Self {
        let interrupt = Arc::default();
        Self { timeout, interrupt }
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        if self.interrupt.load(Ordering::Relaxed) {
            return Err(Error::Interrupted);
        }
        Ok(())
    }
}

/// What one of several requests has come to: its answer, or an [`Error::Refused`] or
/// [`Error::Unsteady`].
pub type Answer = Result<Vec<u8>, Error>;

/// The host's end of the [`protocol`]. Whatever a device sends, each call ends, and takes bounded memory.
pub struct Client {
    wire: Wire,
    /// The position of the world that requests are for.
    pub world: u8,
}

pub(crate) fn encoded(value: &impl Serialize) -> Vec<u8> {
    postcard::to_extend(value, Vec::new()).expect("the protocol's types have postcard forms")
}

/// Takes a value from the front of an answer.
pub(crate) fn take<'b, T: Deserialize<'b>>(bytes: &mut &'b [u8]) -> Result<T, Error> {
    let taken = postcard::take_from_bytes(bytes);
    let (value, rest) =
        taken.map_err(|_| Error::Protocol("an answer has the form of its request"))?;
    *bytes = rest;
    Ok(value)
}

/// The values that fill an answer.
pub(crate) fn take_all<'b, T: Deserialize<'b>>(mut bytes: &'b [u8]) -> Result<Vec<T>, Error> {
    std::iter::from_fn(|| (!bytes.is_empty()).then(|| take(&mut bytes))).collect()
}

impl Client {
    /// It sends nothing yet.
    pub fn new(link: Box<dyn Link>, patience: Patience) -> Self {
        let wire = Wire::new(link, patience);
        Self { wire, world: 0 }
    }

    /// Numbers the packets from `id`, and not from a random one, so that a run can be repeated.
    #[must_use]
    pub fn with_first_id(mut self, id: u32) -> Self {
        self.wire.next_id = id;
        self
    }

    pub(crate) fn patience(&mut self) -> &mut Patience {
        &mut self.wire.patience
    }

    /// Says hello, as is needed first and after each [`Refusal::Restarted`].
    ///
    /// # Errors
    ///
    /// [`Error::Version`], and those of [`ask`](Self::ask).
    pub fn greet(&mut self) -> Result<Status, Error> {
        let answer = self.ask(Request::Hello)?;
        if let Some(&version) = answer.first().filter(|&&version| version != VERSION) {
            return Err(Error::Version(version));
        }
        let status: Status = take(&mut &answer[..])?;
        self.wire.frame_bytes = (status.frame_bytes as usize).max(64);
        Ok(status)
    }

    /// Has the device carry out a request once, and returns the whole answer.
    ///
    /// # Errors
    ///
    /// A refusal, a fault of the link or of the device, or [`Error::Unsteady`].
    pub fn ask(&mut self, request: Request<'_>) -> Result<Vec<u8>, Error> {
        'reading: for _ in 0..READINGS {
            let mut piece = self.wire.exchange(self.world, 0, request)?;
            let (whole @ (len, checksum), mut answer) = (piece.whole, Vec::new());
            if len as usize > MAX_ANSWER_BYTES {
                return Err(Error::Protocol("an answer has at most 1 MiB"));
            }
            loop {
                answer.extend_from_slice(&piece.bytes);
                if answer.len() >= len as usize {
                    let is_sound =
                        answer.len() == len as usize && protocol::checksum(&answer) == checksum;
                    return is_sound
                        .then_some(answer)
                        .ok_or(Error::Protocol("an answer has its checksum"));
                }
                let is_repeatable = request.is_batchable()
                    || matches!(request, Request::Dot | Request::Entities { .. });
                if piece.bytes.len() < MIN_PIECE_BYTES || !is_repeatable {
                    return Err(Error::Protocol(
                        "a frame holds as much of an answer as it can",
                    ));
                }
                piece = self
                    .wire
                    .exchange(self.world, answer.len() as u32, request)?;
                if piece.whole != whole {
                    continue 'reading;
                }
            }
        }
        Err(Error::Unsteady)
    }

    /// Asks for several things that [may be batched](Request::is_batchable), in few round trips.
    /// There is an answer for each.
    ///
    /// # Errors
    ///
    /// A fault of the link or of the device.
    pub fn ask_all(&mut self, requests: &[Request<'_>]) -> Result<Vec<Answer>, Error> {
        let (mut answers, mut room) = (Vec::new(), MAX_TOTAL_BYTES);
        while answers.len() < requests.len() {
            let rest = requests[answers.len()..].iter().copied();
            answers.extend(self.ask_first(rest, &mut room)?);
        }
        Ok(answers)
    }

    /// The answers to `request(0)`, `request(1)` and so on, until one is [missing](Refusal::Missing)
    /// or there are `most`.
    ///
    /// # Errors
    ///
    /// Those of [`ask`](Self::ask).
    pub fn list(
        &mut self,
        most: u32,
        request: fn(u32) -> Request<'static>,
    ) -> Result<Vec<Vec<u8>>, Error> {
        let (mut answers, mut room) = (Vec::new(), MAX_TOTAL_BYTES);
        while answers.len() < most as usize {
            for answer in self.ask_first((answers.len() as u32..most).map(request), &mut room)? {
                match answer {
                    Err(Error::Refused(Refusal::Missing)) => return Ok(answers),
                    answer => answers.push(answer?),
                }
            }
        }
        Ok(answers)
    }

    /// Answers at least the first, and takes the bytes from `room`.
    fn ask_first<'r>(
        &mut self,
        requests: impl Iterator<Item = Request<'r>>,
        room: &mut usize,
    ) -> Result<Vec<Answer>, Error> {
        let (mut batch, mut asked) = (Vec::new(), Vec::new());
        let most = if self.wire.is_narrow {
            NARROW_BATCH_BYTES
        } else {
            BATCH_BYTES
        };
        for request in requests.take(PAGE) {
            let bytes = encoded(&request);
            if !asked.is_empty() && batch.len() + bytes.len() > most {
                break;
            }
            batch.extend(bytes);
            asked.push(request);
        }

        let mut answers = Vec::new();
        if asked.len() > 1 {
            let answer = self.ask(Request::Batch(&batch))?;
            let each = take_all::<Result<&[u8], Refusal>>(&answer)?.into_iter();
            answers.extend(each.take(asked.len()).map(|answer| Ok(answer?.to_vec())));
        }
        if let (true, Some(&first)) = (answers.is_empty(), asked.first()) {
            answers.push(match self.ask(first) {
                Err(Error::Refused(refusal)) if refusal != Refusal::Restarted => {
                    Err(refusal.into())
                }
                Err(Error::Unsteady) => Err(Error::Unsteady),
                outcome => Ok(outcome?),
            });
        }
        let left = room.checked_sub(answers.iter().flatten().map(Vec::len).sum());
        *room = left.ok_or(Error::Protocol("a list has at most 16 MiB"))?;
        Ok(answers)
    }
}
