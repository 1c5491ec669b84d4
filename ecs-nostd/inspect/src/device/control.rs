//! Telling a device's firmware what to watch.

use ecs_nostd::Entity;
use ecs_nostd::inspect::protocol::{Refusal, Request};

use super::Device;
use crate::Error;
use crate::error::unable;
use crate::model::{Id, Traced};

impl Device {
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
