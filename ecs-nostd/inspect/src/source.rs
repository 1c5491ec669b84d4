//! What a device and a file have in common.

use crate::model::{Archetype, Details, Id, Memory, Page, Query, Value, World};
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
    /// Its resources.
    fn resources(&mut self) -> Result<Vec<Value>, Error>;
    /// The bytes of a snapshot of it, which are yet to be checked.
    fn snapshot(&mut self) -> Result<Vec<u8>, Error>;
    /// The device, if it is one.
    fn as_device(&mut self) -> Option<&mut Device>;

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
