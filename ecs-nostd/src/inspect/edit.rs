//! The requests that change a world. Each counts as a write, as the same call of the firmware would.

use super::protocol::{Place, Refusal};
use super::{Insertable, View};
use crate::entity::Entity;
use crate::raw::{Bits, Id, OpenRows};
use crate::schema::{Schema, Uses};
use crate::snapshot::input::{UNDECODABLE, with_value};
use crate::snapshot::item::Put;
use crate::snapshot::{Error, Kind};
use crate::world::On;

impl From<crate::error::Error> for Refusal {
    fn from(error: crate::error::Error) -> Self {
        match error {
            crate::error::Error::NoSuchEntity(_) => Self::NoSuchEntity,
            crate::error::Error::Full { .. } => Self::Full,
            crate::error::Error::DuplicateKey(_) => Self::KeyTaken,
            _ => Self::Missing,
        }
    }
}

impl<'v, S: Schema, E> View<'v, S, E> {
    pub(super) fn insertable(&self, member: u8) -> Result<&'v Insertable<S>, Refusal> {
        let found = self.insertable.iter().find(|it| it.member == member);
        found.ok_or(Refusal::NotInsertable)
    }

    pub(super) fn set(&mut self, member: u8, place: Place, value: &[u8]) -> Result<(), Refusal> {
        let (item, ends @ [entity, _]) = self.locate(member, place)?;
        if Uses::<S>::KEY_IDS.contains(member) {
            return Err(Refusal::IsKey);
        }
        let is_disabled = self.row_of(entity).is_ok_and(|row| !row.is_enabled(member));
        let decode = |put: Put<'_, '_, S>| {
            with_value(value, &mut [], |input| {
                let decoded = (item.decode)(input, put);
                // The input has no fault of its own, unless the value is too short.
                let is_missing =
                    matches!(input.fault, Some(Error::Malformed(rule)) if rule != UNDECODABLE);
                decoded.map_err(|_| {
                    if is_missing {
                        Refusal::Missing
                    } else {
                        Refusal::BadValue
                    }
                })
            })
        };
        self.world.store.with_loader(|loader| {
            match item.kind() {
                Kind::Component { .. } => loader.edit(entity, |rows| {
                    rows.start(member);
                    decode(Put::Rows(rows))
                        .map(|()| rows.switch(Bits::Component(member), is_disabled.into()))
                })??,
                Kind::Shared => {
                    loader.index_shared(|id, row| self.catalog.hash_shared(id, row));
                    loader.reshare(entity, |loader| decode(Put::Store(loader)))?;
                }
                Kind::Relation { .. } => return decode(Put::Edge(loader, ends, false)),
                _ if item.ty.is_some_and(|ty| ty.has_skipped) => return decode(Put::Over(loader)),
                _ => return decode(Put::Store(loader)),
            }
            loader.notify(On::Set, entity, |id| id == member);
            Ok(())
        })
    }

    pub(super) fn set_enabled(
        &mut self,
        member: Option<u8>,
        entity: Entity,
        enabled: bool,
    ) -> Result<(), Refusal> {
        let Some(member) = member else {
            return Ok(self.world.set_entity_enabled(entity, enabled)?);
        };
        let row = self.row_of(entity)?.row();
        Id::new(member)
            .and_then(|id| row.chunk().enabled_words(id))
            .ok_or(Refusal::Missing)?;
        let switch =
            |rows: &mut OpenRows<'_, S>| rows.switch(Bits::Component(member), u32::from(!enabled));
        Ok(self
            .world
            .store
            .load(|mut loader| loader.edit(entity, switch))?)
    }
}
