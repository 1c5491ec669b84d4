//! What a device and a file have in common.

use ecs_nostd::Entity;
use ecs_nostd::inspect::protocol::Refusal;

use crate::model::{Archetype, Details, Health, Id, Memory, Page, Query, Reading, Value, World};
use crate::{Device, Error};

/// Where a world is read from. Each method fails with what is wrong with the source or its arguments.
pub trait Source: Send {
    /// The name of the world that is read.
    fn name(&self) -> &str;
    /// All its worlds.
    fn worlds(&mut self) -> Result<Vec<World>, Error>;
    /// The world's use of memory.
    fn memory(&mut self) -> Result<Memory, Error>;
    /// Its archetypes, in visiting order.
    fn archetypes(&mut self) -> Result<Vec<Archetype>, Error>;
    /// Some of its entities, from the slot `from` on. Following [`Page::next`] comes to an end.
    fn entities(&mut self, query: &Query, from: u32) -> Result<Page, Error>;
    /// One of them.
    fn entity(&mut self, id: Id) -> Result<Details, Error>;
    /// The names of its components.
    fn component_names(&mut self) -> Result<Vec<String>, Error>;
    /// The value that each of these entities has of one of them.
    fn values(&mut self, component: &str, entities: &[Entity]) -> Result<Vec<Reading>, Error>;
    /// The first target that each has by a relation.
    fn first_targets(
        &mut self,
        relation: &str,
        entities: &[Entity],
    ) -> Result<Vec<Option<Entity>>, Error>;
    /// Its resources.
    fn resources(&mut self) -> Result<Vec<Value>, Error>;
    /// The bytes of a snapshot of it, which are yet to be checked.
    fn snapshot(&mut self) -> Result<Vec<u8>, Error>;
    /// The device, if it is one.
    fn as_device(&mut self) -> Option<&mut Device>;

    /// Its pools and, on a device, its systems and queues.
    fn health(&mut self) -> Result<Health, Error> {
        let (systems, queues) = match self.as_device() {
            None => Default::default(),
            Some(device) => match device.systems() {
                Err(Error::Refused(Refusal::NoSchedule)) => (Vec::new(), device.queues()?),
                systems => (systems?, device.queues()?),
            },
        };
        let memory = self.memory()?;
        Ok(Health {
            systems,
            memory,
            queues,
        })
    }

    /// The device, or an error that ends "a snapshot file" with `lack`.
    fn device(&mut self, lack: &str) -> Result<&mut Device, Error> {
        let error = || Error::Unable(format!("a snapshot file {lack}: that takes a device"));
        self.as_device().ok_or_else(error)
    }
}

/// For a name that is not among those `known`.
pub(crate) fn unknown<'k>(what: &str, name: &str, known: impl Iterator<Item = &'k str>) -> Error {
    let known = known.collect::<Vec<_>>().join(", ");
    Error::Unable(match known.as_str() {
        "" => format!("there is no {what} `{name}`, nor any other"),
        _ => format!("there is no {what} `{name}`, only {known}"),
    })
}

/// Why a chunk component shows no value.
pub(crate) const PER_CHUNK: &str = "its value is the chunk's";
/// Why a resource shows no value.
pub(crate) const ABSENT: &str = "absent";
