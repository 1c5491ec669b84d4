//! Pausing and stepping a device, and telling its firmware what to watch.

use std::thread;
use std::time::{Duration, Instant};

use ecs_nostd::Entity;
use ecs_nostd::inspect::protocol::{Refusal, Request, Status};

use super::Device;
use crate::Error;
use crate::client::take;
use crate::error::unable;
use crate::model::{Id, Traced};

/// The time between two looks at a device that is stepping.
const STEP_POLL: Duration = Duration::from_millis(10);

impl Device {
    /// Whether it runs, and what it allows.
    pub fn status(&mut self) -> Result<Status, Error> {
        self.attached(Self::ask_status)
    }

    fn ask_status(&mut self) -> Result<Status, Error> {
        take(&mut &self.client.ask(Request::Status)?[..])
    }

    /// Holds the ticks of all its worlds, or lets them run.
    pub fn set_paused(&mut self, is_paused: bool) -> Result<Status, Error> {
        self.attached(|device| {
            device.client.ask(if is_paused {
                Request::Pause
            } else {
                Request::Resume
            })?;
            device.ask_status()
        })
    }

    /// Returns when so many ticks have run and it is paused.
    pub fn step(&mut self, count: u32) -> Result<Status, Error> {
        self.attached(|device| device.client.ask(Request::Step(count)))?;
        self.await_steps()
    }

    fn await_steps(&mut self) -> Result<Status, Error> {
        let (mut fewest, mut since) = (None, Instant::now());
        loop {
            let status = self.ask_status()?;
            match status.steps {
                Some(0) => return Ok(status),
                None => unable!("the device has been resumed before its steps had run"),
                Some(left) if fewest.is_none_or(|fewest| left < fewest) => {
                    (fewest, since) = (Some(left), Instant::now());
                }
                Some(left) if since.elapsed() >= self.client.patience().timeout => {
                    unable!(
                        "the device answers but runs no tick, with {left} to go: does its firmware call `should_tick`?"
                    )
                }
                Some(_) => {}
            }
            thread::sleep(STEP_POLL);
        }
    }

    /// Does `work` while the device stands still, if it can be paused, and leaves it as it was.
    pub(super) fn holding<T>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        if !self.greeting.is_some_and(|status| status.allows_pause) {
            return work(self);
        }
        match self.ask_status()?.steps {
            None => {}
            Some(0) => return work(self),
            Some(_) => return self.await_steps().and_then(|_| work(self)),
        }
        // Even a pause without a reply may have been carried out.
        let outcome = self.client.ask(Request::Pause).and_then(|_| work(self));
        let interrupt = std::mem::take(&mut self.client.patience().interrupt);
        let resumed = self.client.ask(Request::Resume);
        self.client.patience().interrupt = interrupt;
        match resumed {
            Ok(_) | Err(Error::Refused(Refusal::Restarted)) => outcome,
            Err(error) => unable!("{}; it may still be paused", outcome.err().unwrap_or(error)),
        }
    }

    /// Tells the firmware's callback which entity is looked at, and returns that.
    pub fn select(&mut self, id: Option<Id>) -> Result<Option<Entity>, Error> {
        self.attached(|device| {
            let entity = id.map(|id| device.handle(id)).transpose()?;
            device.client.ask(Request::Select(entity)).map(|_| entity)
        })
    }

    /// [`select`](Self::select) for an entity that is shown anyway: it is no failure if the firmware
    /// has no callback, or if the entity has just gone.
    pub(crate) fn look_at(&mut self, entity: Entity) -> Result<(), Error> {
        match self.attached(|device| device.client.ask(Request::Select(Some(entity)))) {
            Err(Error::Refused(Refusal::NoCallback | Refusal::NoSuchEntity)) => Ok(()),
            outcome => outcome.map(drop),
        }
    }

    /// Has the firmware's callback told of changes, in place of those traced so far.
    pub fn trace(&mut self, traced: &Traced) -> Result<(), Error> {
        self.attached(|device| {
            let (first, count) = match traced {
                Traced::Entity(id) => (device.handle(*id)?.index(), 1),
                Traced::Slots(slots) => (slots.start, slots.len() as u32),
            };
            match device.client.ask(Request::Trace { first, count }) {
                Err(Error::Refused(Refusal::Full)) => {
                    unable!("the device has no room to trace so much, and now traces nothing")
                }
                outcome => outcome.map(drop),
            }
        })
    }

    pub(super) fn handle(&mut self, id: Id) -> Result<Entity, Error> {
        Ok(self.find(id)?.0.entity)
    }
}
