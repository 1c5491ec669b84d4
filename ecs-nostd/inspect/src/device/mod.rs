//! A running device as a source.

mod control;
mod edit;
mod members;
mod read;
mod structure;
mod ticks;
mod transfer;

use ecs_nostd::inspect::protocol::{EntityInfo, Refusal, Request, Status, WorldInfo};

use crate::Error;
use crate::client::{Client, take, take_all};
use crate::model::{Id, Marked, World};
use crate::source::unknown;
use members::Members;
pub(crate) use members::is_component;
pub(crate) use ticks::WATCHED;

/// How often one thing is begun on a device that keeps restarting.
const ATTEMPTS: usize = 3;

/// One world of a device. It remembers names and types, until the device restarts.
///
/// Each method fails with a refusal, a fault of the link or of the device, or what is wrong with its
/// arguments.
pub struct Device {
    client: Client,
    /// The name of the world, once that is known. Other firmware may have it at another position.
    name: Option<String>,
    /// The device's answer to the last hello, unless it has restarted since.
    greeting: Option<Status>,
    /// The world's limit of entities.
    slots: u32,
    members: Option<Members>,
}

impl Device {
    /// Greets the device, and picks the world of this name, or else the first.
    pub fn connect(client: Client, world: Option<&str>) -> Result<Self, Error> {
        let name = world.map(String::from);
        let mut device = Self {
            client,
            name,
            greeting: None,
            slots: 0,
            members: None,
        };
        device.attached(|_| Ok(()))?;
        Ok(device)
    }

    /// Goes on with the world of this name.
    pub fn switch_to(&mut self, world: &str) -> Result<(), Error> {
        let before = self.name.replace(world.into());
        self.greeting = None;
        self.attached(|_| Ok(()))
            .inspect_err(|_| self.name = before)
    }

    /// Does `work`, and after a restart greets the device and begins again.
    fn attached<T>(
        &mut self,
        mut work: impl FnMut(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        for _ in 0..ATTEMPTS {
            match self.attach().and_then(|()| work(self)) {
                Err(Error::Refused(Refusal::Restarted)) => self.greeting = None,
                outcome => return outcome,
            }
        }
        Err(Refusal::Restarted.into())
    }

    fn attach(&mut self) -> Result<(), Error> {
        if self.greeting.is_some() {
            return Ok(());
        }
        let (status, mut others) = (self.client.greet()?, Vec::new());
        for index in 0..status.worlds {
            let (world, slots) = self.world_at(index)?;
            if *self.name.get_or_insert_with(|| world.name.clone()) == world.name {
                self.client.world = index;
                (self.greeting, self.slots, self.members) = (Some(status), slots, None);
                return Ok(());
            }
            others.push(world.name);
        }
        Err(match &self.name {
            Some(name) => unknown("world", name, others.iter().map(String::as_str)),
            None => Refusal::NoSuchWorld.into(),
        })
    }

    /// A world, and its limit of entities.
    fn world_at(&mut self, index: u8) -> Result<(World, u32), Error> {
        let own = std::mem::replace(&mut self.client.world, index);
        let answer = self.client.ask(Request::World);
        self.client.world = own;
        let answer = answer?;
        let WorldInfo {
            name,
            entities: [entities, _, limit],
            ..
        } = take(&mut &answer[..])?;
        Ok((
            World {
                name: name.into(),
                entities,
            },
            limit,
        ))
    }

    /// The members, which are asked for when they are first needed.
    fn members(&mut self) -> Result<(&mut Members, &mut Client), Error> {
        let members = match self.members.take() {
            Some(members) => members,
            None => Members::ask(&mut self.client)?,
        };
        Ok((self.members.insert(members), &mut self.client))
    }

    /// An entity, and its components with their enabled bits.
    fn find(&mut self, id: Id) -> Result<(Marked, Vec<(u8, bool)>), Error> {
        let answer = match self.client.ask(Request::Entity(id.slot)) {
            Err(Error::Refused(Refusal::NoSuchEntity)) => return Err(id.missing()),
            answer => answer?,
        };
        let mut rest = &answer[..];
        let found = marked(take(&mut rest)?);
        id.check(found.entity)?;
        Ok((
            found,
            members::rising(take_all(rest)?, |&(member, _)| member)?,
        ))
    }
}

fn marked(
    EntityInfo {
        entity,
        is_enabled,
        is_prefab,
    }: EntityInfo,
) -> Marked {
    Marked {
        entity,
        is_enabled,
        is_prefab,
    }
}
