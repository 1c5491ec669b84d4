//! Fetching a snapshot from a device.

use ecs_nostd::inspect::protocol::{Refusal, Request, WorldInfo};
use ecs_nostd::snapshot::json::seal;

use super::Device;
use crate::Error;
use crate::client::take;
use crate::error::unable;
use crate::file::MAX_SNAPSHOT_BYTES;

/// What a world's memory allows its save to take. A device that never ends one exceeds it.
struct Allowance {
    bytes: u64,
    /// Apart from those that bring bytes. A device looks through its slots for each relation, and then
    /// does all again to compare, and meanwhile has nothing to send.
    requests: u64,
}

impl Allowance {
    fn new(world: &WorldInfo<'_>, relations: usize) -> Self {
        let memory = world.bytes.min(MAX_SNAPSHOT_BYTES);
        let slots = u64::from(world.entities[2]).min(memory);
        Self {
            // The fixed part is for descriptions, and for values on a heap.
            bytes: ((1 << 20) + 16 * memory).min(MAX_SNAPSHOT_BYTES),
            requests: 256 + memory / 256 + slots * relations as u64 / 8,
        }
    }

    fn covers(&self, bytes: usize, requests: u64) -> bool {
        bytes as u64 <= self.bytes && requests <= self.requests + bytes as u64 / 8
    }
}

impl Device {
    /// A restart ends it with an error: the world that was asked for is gone.
    pub(super) fn transfer(&mut self) -> Result<Vec<u8>, Error> {
        let allowance = self.attached(|device| {
            let answer = device.client.ask(Request::World)?;
            let world: WorldInfo<'_> = take(&mut &answer[..])?;
            let is_relation = |kind| matches!(kind, ecs_nostd::snapshot::Kind::Relation { .. });
            let relations = match world.edges {
                Some(_) => device.members()?.0.of(is_relation).count(),
                None => 0,
            };
            Ok(Allowance::new(&world, relations))
        })?;
        match self.holding(|device| device.contents(&allowance)) {
            Err(Error::Refused(Refusal::Moving))
                if !self.greeting.is_some_and(|status| status.allows_pause) =>
            {
                unable!("{}, and {}", Refusal::Moving, Refusal::NoPause)
            }
            contents => Ok(seal(&contents?)),
        }
    }

    fn contents(&mut self, allowance: &Allowance) -> Result<Vec<u8>, Error> {
        self.client.ask(Request::StartSave)?;
        let (mut contents, mut requests) = (Vec::new(), 0);
        while allowance.covers(contents.len(), requests) {
            let answer = self.client.ask(Request::ContinueSave)?;
            let mut rest = &answer[..];
            let has_ended = take(&mut rest)?;
            contents.extend_from_slice(rest);
            if has_ended {
                return Ok(contents);
            }
            requests += 1;
        }
        Err(Error::Protocol(
            "a snapshot ends, and is in proportion to its world",
        ))
    }
}
