//! The answers that change nothing.

use core::iter::successors;

use super::View;
use super::protocol::{
    ArchetypeInfo, EntityInfo, Entry, MemberInfo, PAGE, Place, PoolInfo, QueueInfo, Refusal,
    Request, SLOTS_PER_PAGE, WorldInfo,
};
use super::view::Subject;
use crate::checksum::Digest;
use crate::entity::Entity;
use crate::raw::RowRef;
use crate::schema::{Kind as Storage, Schema, Signature};
use crate::snapshot::item::Get;
use crate::snapshot::output::Output;
use crate::snapshot::{Item, Kind};
use crate::store::{PoolUsage, Walk};

/// Whose value of an item is meant: that of the first entity, or of the edge from it to the second.
type Ends = [Entity; 2];

/// The most that one [`Entry`] of each kind takes, without the members.
const ENTRY_BYTES: usize = 3 + 13 + 6;

fn pool(usage: PoolUsage) -> PoolInfo {
    [usage.used, usage.peak, usage.limit]
}

fn members_of<S: Schema>(signature: S::Signature) -> impl Iterator<Item = u8> {
    (0..=u8::MAX)
        .take(S::SHAPES.len())
        .filter(move |&member| signature.has(member))
}

fn has<S: Schema>(row: RowRef<'_, S>, member: u8) -> bool {
    usize::from(member) < S::SHAPES.len() && row.signature().has(member)
}

fn entity_info<S: Schema>(row: RowRef<'_, S>) -> EntityInfo {
    EntityInfo {
        entity: row.entity(),
        is_enabled: row.is_entity_enabled(),
        is_prefab: row.is_prefab(),
    }
}

impl<S: Schema, E> View<'_, S, E> {
    pub(super) fn read(
        &mut self,
        request: Request<'_>,
        room: usize,
        out: &mut Output<'_>,
    ) -> Result<(), Refusal> {
        match request {
            Request::World => out.write(&self.world_info()),
            Request::Member(member) => self.member(member, out).ok_or(Refusal::Missing)?,
            Request::Description(member) => {
                self.item(member)
                    .and_then(|item| item.ty)
                    .ok_or(Refusal::NotListed)?
                    .describe(out);
            }
            Request::Archetype(index) => {
                let usage = self.world.archetypes().nth(index as usize);
                let usage = usage.ok_or(Refusal::Missing)?;
                out.write(&ArchetypeInfo {
                    entities: usage.entities,
                    chunks: usage.chunks,
                    rows_per_chunk: usage.rows_per_chunk,
                    wasted_bytes: usage.wasted_bytes,
                });
                members_of::<S>(usage.signature).for_each(|member| out.write(&member));
            }
            Request::Entities {
                from,
                with,
                without,
                hidden,
            } => {
                self.page(from, room, out, &|row| {
                    let is_on = |&member: &u8| has(row, member) && row.is_enabled(member);
                    let is_shown = hidden || row.is_entity_enabled() && !row.is_prefab();
                    is_shown && with.iter().all(is_on) && !without.iter().any(is_on)
                });
            }
            Request::Entity(slot) => {
                let row = self
                    .world
                    .store
                    .row_ref(slot)
                    .ok_or(Refusal::NoSuchEntity)?;
                out.write(&entity_info(row));
                members_of::<S>(row.signature())
                    .for_each(|member| out.write(&(member, row.is_enabled(member))));
            }
            Request::Targets {
                source,
                member,
                after,
            } => {
                self.row_of(source)?;
                self.edges(source, member, after)
                    .for_each(|[_, target]| out.write(&target));
            }
            Request::Value(member, place) => _ = self.value(member, place, out)?,
            Request::Queue(index) => out.write(&self.queue(index).ok_or(Refusal::Missing)?),
            Request::System(index) => {
                let schedule = self.schedule.as_mut().ok_or(Refusal::NoSchedule)?;
                schedule
                    .describe(index.into(), out)
                    .ok_or(Refusal::Missing)?;
            }
            Request::LastError(index) => {
                let schedule = self.schedule.as_mut().ok_or(Refusal::NoSchedule)?;
                schedule
                    .describe_error(index.into(), out)
                    .ok_or(Refusal::Missing)?;
            }
            Request::Dot => {
                let schedule = self.schedule.as_mut().ok_or(Refusal::NoSchedule)?;
                schedule.write_dot(out).map_err(|_| Refusal::NoSchedule)?;
            }
            _ => return Err(Refusal::Unknown),
        }
        Ok(())
    }

    fn world_info(&self) -> WorldInfo<'_> {
        let store = &self.world.store;
        let (usage, bytes, (chunk_bytes, _)) = (
            store.usage(),
            store.region_bytes(),
            store.archetype_pool().chunk_format(),
        );
        WorldInfo {
            name: self.name,
            bytes,
            chunk_bytes,
            entities: pool(usage.entities),
            chunks: pool(usage.chunks),
            archetypes: pool(usage.archetypes),
            edges: usage.edges.map(pool),
            shared_values: usage.shared_values.map(pool),
        }
    }

    fn queue(&self, index: u16) -> Option<QueueInfo<'_>> {
        let mut index = usize::from(index);
        for member in self.world.usage_by_member() {
            let Some(later) = index.checked_sub(1) else {
                return Some(QueueInfo {
                    name: member.name,
                    usage: pool(member.usage),
                    timers: member.timers.map(pool),
                    refused: None,
                });
            };
            index = later;
        }
        let &(name, inbox) = self.inboxes.get(index)?;
        let (usage, refused) = inbox.read();
        Some(QueueInfo {
            name,
            usage: pool(usage),
            timers: None,
            refused: Some(refused),
        })
    }

    fn member(&self, member: u8, out: &mut Output<'_>) -> Option<()> {
        let (shape, item) = (S::SHAPES.get(usize::from(member))?, self.item(member));
        let unlisted = match shape.kind {
            Storage::Row => Kind::Component {
                enableable: shape.enableable,
            },
            Storage::Shared => Kind::Shared,
            Storage::PerChunk => Kind::PerChunk,
            Storage::Relation | Storage::ChildOf => Kind::Relation {
                exclusive: false,
                acyclic: false,
            },
            _ if self.world.store.backlog(member).is_some() => Kind::Signals,
            _ => Kind::Resource,
        };
        out.write(&MemberInfo {
            name: self.member_name(member)?,
            kind: item.map_or(unlisted, |item| item.kind()),
            is_listed: item.is_some(),
            is_built_in: matches!(
                shape.kind,
                Storage::Commands | Storage::Observers | Storage::Prefabs
            ),
        });
        Some(())
    }

    /// Only a first entity can exceed `room`. Pieces of a running world's answer would not agree.
    fn page(
        &self,
        from: u32,
        room: usize,
        out: &mut Output<'_>,
        passes: &dyn Fn(RowRef<'_, S>) -> bool,
    ) {
        let (store, mut slot, mut last) = (&self.world.store, from, None::<S::Signature>);
        let end = store.used_slots().min(from.saturating_add(SLOTS_PER_PAGE));
        while slot < end {
            if let Some(row) = store.row_ref(slot).filter(|&row| passes(row)) {
                let signature = row.signature();
                let is_new = last.is_none_or(|last| !last.same(&signature));
                let count = if is_new {
                    members_of::<S>(signature).count()
                } else {
                    0
                };
                if last.is_some() && out.len() + count + ENTRY_BYTES > room {
                    break;
                }
                if is_new {
                    out.write(&Entry::Components(count as u16));
                    members_of::<S>(signature).for_each(|member| out.write(&member));
                }
                out.write(&Entry::Entity(entity_info(row)));
                last = Some(signature);
            }
            slot += 1;
        }
        if slot < store.used_slots() {
            out.write(&Entry::Next(slot));
        }
    }

    pub(super) fn row_of(&self, entity: Entity) -> Result<RowRef<'_, S>, Refusal> {
        let row = self.world.store.row_ref(entity.index());
        row.filter(|row| row.entity() == entity)
            .ok_or(Refusal::NoSuchEntity)
    }

    /// A page of the edges from an entity.
    fn edges(
        &self,
        source: Entity,
        member: u8,
        after: Option<Entity>,
    ) -> impl Iterator<Item = Ends> {
        let next = move |last| {
            self.world
                .store
                .next_edge(member, Walk::Outgoing, source.index(), last)
        };
        successors(next(after.map(|target| [source, target])), move |&last| {
            next(Some(last))
        })
        .take(PAGE)
    }

    /// What has the value that a request names, unless that is a resource which is absent.
    pub(super) fn locate(
        &self,
        member: u8,
        place: Place,
    ) -> Result<(&'static Item<S>, Ends), Refusal> {
        let item = self.item(member).ok_or(Refusal::NotListed)?;
        let ends = match (item.kind(), place) {
            (Kind::Component { .. } | Kind::Shared, Place::Component(entity)) => {
                has(self.row_of(entity)?, member).then_some([entity; 2])
            }
            (Kind::Relation { .. }, Place::Edge(source, target)) => self
                .row_of(source)
                .and(self.row_of(target))
                .map(|_| Some([source, target]))?,
            (Kind::Resource, Place::Resource) => Some([Entity::PLACEHOLDER; 2]),
            _ => None,
        };
        Ok((item, ends.ok_or(Refusal::Missing)?))
    }

    pub(super) fn encode(&self, item: &Item<S>, ends: Ends, out: &mut Output<'_>) -> Option<()> {
        let store = &self.world.store;
        let get = match item.kind() {
            Kind::Relation { .. } => Get::Edge(store, ends),
            Kind::Resource => Get::Resource(store),
            _ => Get::Rows(store.locate(ends[0]).ok()?, 1),
        };
        (item.encode)(get, out).ok()
    }

    pub(super) fn state_digest(&self, entity: Entity, member: Option<u8>) -> Option<u32> {
        let (row, mut digest) = (self.row_of(entity).ok()?, Digest::NEW);
        let Some(member) = member else {
            return Some(u32::from(row.is_entity_enabled()) | u32::from(row.is_prefab()) << 1);
        };
        let own = has(row, member).then_some([entity; 2]);
        let mut sink = |bytes: &[u8]| digest.update(bytes);
        let ((), len) = Output::through(&mut sink, |out| {
            for ends in own.into_iter().chain(self.edges(entity, member, None)) {
                out.write(&(ends, row.is_enabled(member)));
                // A value that cannot be written counts as unchanged.
                let _ = self.item(member).map(|item| self.encode(item, ends, out));
            }
        });
        (len != 0).then(|| digest.finalize())
    }
}
