//! Frames in, frames out, and what is the same for every world.

use embedded_io::{Read, ReadReady, Write, WriteReady};

use super::Inspect;
use super::protocol::{
    self, Direction, Field, PAGE, Packet, Place, Refusal, Reply, Request, Status,
};
use super::save::Saving;
use super::ticks::{Breakpoint, Ticks, with_field};
use super::trace::Trace;
use crate::checksum::Digest;
use crate::snapshot::output::Output;

/// The most that a [`Reply`] takes.
const REPLY_BYTES: usize = 16;
/// The most that a batch adds to an answer.
const BATCHED_BYTES: usize = 4;

/// A link that can tell whether reading or writing would block, such as a buffered UART.
pub trait Link: Read + ReadReady + Write + WriteReady {}

impl<L: Read + ReadReady + Write + WriteReady> Link for L {}

/// A service that answers `ecs-inspect`. It changes nothing unless the firmware allows it, and it
/// trusts whoever has the link.
///
/// It has two buffers of `FRAME` bytes, which also bounds a value that can be edited, and 16 bytes for
/// each of the `TRACED` entities, components and relations that can be traced at once.
pub struct Inspector<L, const FRAME: usize = 256, const TRACED: usize = 32> {
    link: L,
    received: heapless::Vec<u8, FRAME>,
    /// Whether the frame that is coming in is too long, and is dropped.
    is_overrun: bool,
    /// The last reply, and how much of it has gone out.
    reply: [u8; FRAME],
    reply_len: usize,
    sent: usize,
    last_id: Option<u32>,
    is_greeted: bool,
    allows_pause: bool,
    allows_edits: bool,
    ticks: Ticks,
    trace: Trace<TRACED>,
    saving: Option<(u8, Saving)>,
}

crate::util::opaque_format!([L, const FRAME: usize, const TRACED: usize] Inspector<L, FRAME, TRACED>, "Inspector");

impl<L: Link> Inspector<L> {
    /// A service that only reads.
    pub const fn new(link: L) -> Self {
        Self::with_capacities(link)
    }
}

impl<L: Link, const FRAME: usize, const TRACED: usize> Inspector<L, FRAME, TRACED> {
    /// The most bytes of an answer in one frame.
    const PIECE: usize = {
        assert!(
            FRAME >= 64 && FRAME <= protocol::MAX_FRAME_BYTES,
            "a frame has 64 bytes to 64 KiB"
        );
        FRAME - (protocol::frame_bytes(FRAME) - FRAME) - REPLY_BYTES
    };

    /// [`new`](Inspector::new) with other capacities.
    pub const fn with_capacities(link: L) -> Self {
        Self {
            link,
            received: heapless::Vec::new(),
            is_overrun: false,
            reply: [0; FRAME],
            reply_len: 0,
            sent: 0,
            last_id: None,
            is_greeted: false,
            allows_pause: false,
            allows_edits: false,
            ticks: Ticks::RUNNING,
            trace: Trace::new(),
            saving: None,
        }
    }

    /// Lets the host pause, step and set a breakpoint, by way of [`should_tick`](Self::should_tick). It
    /// needs that to save a world that is running. A pause ends by itself when the host goes away.
    #[must_use]
    pub const fn allow_pause(mut self) -> Self {
        self.allows_pause = true;
        self
    }

    /// Lets the host change values and enabled bits, and despawn entities. It can also spawn, insert and
    /// remove what a view [lists](super::View::with_insertable).
    #[must_use]
    pub const fn allow_edits(mut self) -> Self {
        self.allows_edits = true;
        self
    }

    /// Call it when a tick is due, and run that only if this is true. It uses up one of the host's steps.
    /// Go on calling it during a pause: the service has no clock, and tells by these calls how long the
    /// host has been silent.
    pub fn should_tick(&mut self) -> bool {
        self.ticks.should_tick()
    }

    /// The link, such as to clear a fault of it.
    pub fn link_mut(&mut self) -> &mut L {
        &mut self.link
    }

    /// Does what can be done without waiting: it moves at most a frame each way, answers at most one
    /// request, and looks at what is traced and at the breakpoint. Call it between ticks, with the worlds in the same order.
    ///
    /// A request takes at most the work of a value, of a schedule's description, of 256 entities, of a
    /// step for each chunk, or of four frames of a snapshot. The host can batch 16 of the small ones.
    ///
    /// # Errors
    ///
    /// Those of the link. The service stays usable.
    pub fn poll(&mut self, worlds: &mut [&mut dyn Inspect]) -> Result<(), L::Error> {
        self.trace.update(worlds);
        if self.ticks.breakpoint.is_some() {
            self.ticks.watch::<FRAME>(worlds);
        }
        if self.sent == self.reply_len && self.receive()? {
            self.answer_frame(worlds);
        }
        while let Some(rest @ [_, ..]) = self.reply.get(self.sent..self.reply_len)
            && self.link.write_ready()?
        {
            match self.link.write(rest)?.min(rest.len()) {
                0 => break,
                taken => self.sent += taken,
            }
        }
        Ok(())
    }

    /// Returns whether a frame has ended.
    fn receive(&mut self) -> Result<bool, L::Error> {
        for _ in 0..FRAME {
            let mut byte = [0];
            if !self.link.read_ready()? || self.link.read(&mut byte)? == 0 {
                break;
            }
            match byte {
                [0] if core::mem::take(&mut self.is_overrun) => self.received.clear(),
                [0] if self.received.is_empty() => {}
                [0] => return Ok(true),
                [byte] => self.is_overrun |= self.received.push(byte).is_err(),
            }
        }
        Ok(false)
    }

    #[inline(never)]
    fn answer_frame(&mut self, worlds: &mut [&mut dyn Inspect]) {
        let mut frame = core::mem::take(&mut self.received);
        let contents = protocol::decode_frame(Direction::ToDevice, &mut frame).unwrap_or_default();
        let Ok((id, _)) = postcard::take_from_bytes::<u32>(contents) else {
            return;
        };
        (self.sent, self.ticks.unheard) = (0, 0);
        if self.last_id.replace(id) == Some(id) {
            return;
        }

        let packet = postcard::from_bytes::<Packet<'_>>(contents).map_err(|_| Refusal::Unknown);
        let (mut piece, mut digest) = (heapless::Vec::<u8, FRAME>::new(), Digest::NEW);
        let mut skip = packet.map_or(0, |packet| packet.offset as usize);
        let mut sink = |bytes: &[u8]| {
            digest.update(bytes);
            let room = Self::PIECE.saturating_sub(piece.len());
            let rest = bytes.get(skip..).unwrap_or_default();
            let _ = piece.extend_from_slice(rest.get(..room).unwrap_or(rest));
            skip = skip.saturating_sub(bytes.len());
        };
        let (outcome, len) = Output::through(&mut sink, |out| self.answer(packet?, worlds, out));
        let outcome = outcome.map(|()| (len as u32, digest.finalize()));

        let mut reply = heapless::Vec::<u8, REPLY_BYTES>::new();
        Output::through(&mut |bytes| _ = reply.extend_from_slice(bytes), |out| {
            out.write(&Reply { id, outcome })
        });
        let piece = if outcome.is_ok() { &piece[..] } else { &[] };
        self.reply_len =
            protocol::encode_frame(Direction::ToHost, &[&reply, piece], &mut self.reply)
                .unwrap_or(0);
    }

    fn answer(
        &mut self,
        packet: Packet<'_>,
        worlds: &mut [&mut dyn Inspect],
        out: &mut Output<'_>,
    ) -> Result<(), Refusal> {
        let count = u8::try_from(worlds.len()).unwrap_or(u8::MAX);
        let world = worlds
            .get_mut(usize::from(packet.world))
            .ok_or(Refusal::NoSuchWorld);
        self.is_greeted |= matches!(packet.request, Request::Hello);
        match packet.request {
            _ if !self.is_greeted => return Err(Refusal::Restarted),
            Request::Hello | Request::Status => out.write(&Status {
                version: protocol::VERSION,
                frame_bytes: FRAME as u32,
                worlds: count,
                allows_pause: self.allows_pause,
                allows_edits: self.allows_edits,
                steps: self.ticks.steps,
                ticks: self.ticks.run,
                due: self.ticks.due,
                has_breakpoint: self.ticks.breakpoint.is_some(),
                is_hit: self.ticks.is_hit,
            }),
            Request::Pause
            | Request::Resume
            | Request::Step(_)
            | Request::Lease(_)
            | Request::Continue
            | Request::Break(_)
                if !self.allows_pause =>
            {
                return Err(Refusal::NoPause);
            }
            Request::Pause => self.ticks.steps = Some(0),
            Request::Resume => self.ticks.resume(),
            Request::Step(count) => {
                let steps = self.ticks.steps.unwrap_or(0).saturating_add(count);
                (self.ticks.steps, self.ticks.is_hit) = (Some(steps), false);
            }
            Request::Continue => (self.ticks.steps, self.ticks.is_hit) = (None, false),
            Request::Lease(ticks) => self.ticks.lease = ticks,
            Request::Break(trigger) => {
                let breakpoint = Breakpoint::new::<FRAME>(packet.world, *world?, trigger)?;
                self.ticks.resume();
                self.ticks.breakpoint = Some(breakpoint);
            }
            request if request.is_edit() && !self.allows_edits => return Err(Refusal::ReadOnly),
            Request::SetField(field, new) => Self::set_field(*world?, field, new)?,
            Request::Trace { first, count } => {
                self.trace.start(packet.world, *world?, first, count)?
            }
            Request::StartSave => self.saving = Some((packet.world, world?.start_save()?)),
            Request::ContinueSave => {
                let saving = self.saving.as_mut().filter(|(own, _)| *own == packet.world);
                let (_, saving) = saving.ok_or(Refusal::Missing)?;
                world?.continue_save(saving, Self::PIECE, out)?;
            }
            Request::Batch(requests) => Self::answer_batch(requests, *world?, out)?,
            request => world?.answer(request, Self::PIECE, out)?,
        }
        Ok(())
    }

    /// The other fields are read and written back within this poll, so no tick comes between.
    #[inline(never)]
    fn set_field(world: &mut dyn Inspect, field: Field<'_>, new: &[u8]) -> Result<(), Refusal> {
        let ty = world.value(field.member, field.place, &mut Output::counter())?;
        if ty.has_skipped && !(ty.takes_skipped && field.place == Place::Resource) {
            return Err(Refusal::HasSkipped);
        }
        with_field::<FRAME, _>(world, field, |world, _, [before, _, after]| {
            let mut value = heapless::Vec::<u8, FRAME>::new();
            for part in [before, new, after] {
                value.extend_from_slice(part).map_err(|_| Refusal::Full)?;
            }
            let set = Request::Set(field.member, field.place, &value);
            world.answer(set, 0, &mut Output::counter())
        })?
    }

    /// Its buffer is on the stack only while it runs.
    #[inline(never)]
    fn answer_batch(
        mut requests: &[u8],
        world: &mut dyn Inspect,
        out: &mut Output<'_>,
    ) -> Result<(), Refusal> {
        for _ in 0..PAGE {
            if requests.is_empty() {
                break;
            }
            let taken = postcard::take_from_bytes::<Request<'_>>(requests).ok();
            let taken = taken.filter(|(request, _)| request.is_batchable());
            let (request, later) = taken.ok_or(Refusal::Unknown)?;
            requests = later;

            let mut bytes = heapless::Vec::<u8, FRAME>::new();
            let mut sink = |more: &[u8]| _ = bytes.extend_from_slice(more);
            let (outcome, len) = Output::through(&mut sink, |answer| {
                world.answer(request, Self::PIECE, answer)
            });
            if len.saturating_add(out.len() + BATCHED_BYTES) > Self::PIECE {
                break;
            }
            out.write(&outcome.map(|()| bytes.as_slice()));
        }
        Ok(())
    }
}
