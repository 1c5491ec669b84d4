//! Spawning and despawning on a device, and inserting and removing components.

use ecs_nostd::Entity;
use ecs_nostd::inspect::protocol::{Refusal, Request};

use super::Device;
use crate::client::take;
use crate::error::unable;
use crate::model::Id;
use crate::{Error, field};

impl Device {
    /// The member and the bytes of `Name=VALUE`, or of the `Name` of a tag.
    fn component_of(&mut self, text: &str) -> Result<(u8, Vec<u8>), Error> {
        let (name, value) = text
            .split_once('=')
            .map_or((text, None), |(name, value)| (name, Some(value)));
        let (members, client) = self.members()?;
        let member = members.component(name.trim())?;
        members.describe(client, [member].into_iter())?;
        let bytes = members.description(member).map_err(Error::Unable);
        let bytes = bytes.and_then(|ty| match value {
            Some(value) => field::parsed(ty, value.trim()),
            None => ty
                .decode(&[])
                .map(|_| Vec::new())
                .or_else(|_| unable!("give it a value, as in `{name}=..`")),
        });
        Ok((
            member,
            bytes.or_else(|error| unable!("cannot insert `{name}`: {error}"))?,
        ))
    }

    /// Gives components such as `Health=9` to an entity, or to a new one, and returns that. A device that can
    /// be paused runs no tick between them. A new entity that cannot have them all is despawned again.
    pub fn insert(&mut self, id: Option<Id>, components: &[String]) -> Result<Entity, Error> {
        self.attached(|device| {
            let old = id.map(|id| device.handle(id)).transpose()?;
            let values = components.iter().map(|text| device.component_of(text));
            let values = values.collect::<Result<Vec<_>, _>>()?;
            let insert = |device: &mut Self| {
                let mut entity = old;
                for (done, (member, bytes)) in values.iter().enumerate() {
                    match device.client.ask(Request::Insert(*member, entity, bytes)) {
                        Ok(answer) => entity = Some(take(&mut &answer[..])?),
                        Err(Error::Refused(refusal)) if refusal != Refusal::Restarted => {
                            if let Some(new) = entity.filter(|_| old.is_none()) {
                                device.client.ask(Request::Despawn(new))?;
                            }
                            let kept = if old.is_some() && done != 0 {
                                ". Those before it are inserted"
                            } else {
                                ""
                            };
                            unable!("cannot insert `{}`: {refusal}{kept}", components[done]);
                        }
                        Err(error) => return Err(error),
                    }
                }
                entity.ok_or_else(|| Error::Unable("give at least one component".into()))
            };
            if values.len() > 1 {
                device.holding(insert)
            } else {
                insert(device)
            }
        })
    }

    /// Takes a component from an entity, or without one despawns it. Returns the entity.
    pub fn remove(&mut self, id: Id, component: Option<&str>) -> Result<Entity, Error> {
        self.attached(|device| {
            let entity = device.handle(id)?;
            let request = match component {
                Some(name) => Request::Remove(device.members()?.0.component(name)?, entity),
                None => Request::Despawn(entity),
            };
            match (device.client.ask(request), component) {
                (Err(Error::Refused(Refusal::Missing)), Some(name)) => {
                    unable!("{entity} has no `{name}`")
                }
                (outcome, _) => outcome.map(|_| entity),
            }
        })
    }
}
